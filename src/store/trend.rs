//! Compares generated and static data across builds, using only the running totals.

use std::collections::HashMap;

use serde::Serialize;

use super::connection::Store;
use super::query::query_all_rows;
use crate::model::ids::{FindingId, PartitionId, SessionId};
use crate::model::provenance::Origin;

use crate::model::error::Result;

/// The results of generated or of static data on one build, in sessions that are not voided.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct DataResults {
    /// The number of cases that passed or failed.
    #[serde(rename = "cases")]
    pub case_count: u64,
    /// The number of distinct samples, or distinct static values, in those cases.
    #[serde(rename = "values")]
    pub value_count: u64,
    #[serde(rename = "failures")]
    pub failure_count: u64,
    /// The number of findings that those failures belong to.
    #[serde(rename = "findings")]
    pub finding_count: u64,
}

/// The session in which a finding was first seen.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FirstOccurrence {
    #[serde(rename = "session")]
    pub session: SessionId,
    #[serde(rename = "build")]
    pub build: String,
    /// The origin of the case that found the finding.
    #[serde(rename = "origin")]
    pub origin: Option<Origin>,
}

/// One session's use of one partition's static values.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StaticRun {
    pub partition: PartitionId,
    pub session: SessionId,
    /// Whether the session is one shard of a run.
    pub is_shard: bool,
    /// Whether the values found a finding that no earlier session had, or one that had been fixed.
    pub has_new_finding: bool,
}

impl Store {
    /// Returns the results of generated data and of static data on each build of `plan`. Generated
    /// data includes typed values, and excludes baselines, replayed cases and minimization probes.
    pub fn compute_data_results(
        &self,
        plan: &str,
    ) -> Result<HashMap<String, (DataResults, DataResults)>> {
        let sql = "SELECT build, origin = 'static', sum(cases), sum(cases * (verdict = 'fail')), count(DISTINCT nullif(finding, 0))
                   FROM sessions JOIN tallies ON session = id
                   WHERE plan = ? AND voided IS NULL AND verdict IN ('pass', 'fail')
                       AND origin NOT IN ('baseline', 'replay', 'isolate') GROUP BY 1, 2";
        let mut results: HashMap<String, (DataResults, DataResults)> = HashMap::new();
        for (build, is_static, case_count, failure_count, finding_count) in
            query_all_rows(self.get_connection(), sql, [plan], |row| row.try_into())?
        {
            let (generated_results, static_results) = results.entry(build).or_default();
            *(if is_static { static_results } else { generated_results }) =
                DataResults { case_count, value_count: 0, failure_count, finding_count };
        }
        let sql =
            "SELECT build, sum(samples), sum(statics) FROM pools WHERE plan = ? GROUP BY build";
        for (build, sample_count, static_count) in
            query_all_rows(self.get_connection(), sql, [plan], |row| row.try_into())?
        {
            let (generated_results, static_results) = results.entry(build).or_default();
            (generated_results.value_count, static_results.value_count) =
                (sample_count, static_count);
        }
        Ok(results)
    }

    /// Returns the ids of the findings that sessions which are not voided have shown fixed on a
    /// build of `plan`.
    pub fn list_findings_fixed_on_build(&self, plan: &str, build: &str) -> Result<Vec<FindingId>> {
        let sql =
            "SELECT DISTINCT findings.uid FROM sessions JOIN sightings ON session = sessions.id
                   JOIN findings ON finding = findings.id
                   WHERE sessions.plan = ? AND build = ? AND news = 'fixed' AND voided IS NULL";
        query_all_rows(self.get_connection(), sql, [plan, build], |row| row.get(0))
    }

    /// Returns the first occurrence of each finding, by its id. A session sends static values
    /// first, so `static` takes precedence as the origin.
    pub fn list_first_occurrences(&self) -> Result<HashMap<FindingId, FirstOccurrence>> {
        let sql = "SELECT findings.uid, sessions.uid, build,
                       (SELECT origin FROM tallies WHERE session = sessions.id AND finding = findings.id
                        ORDER BY origin <> 'static', origin IN ('isolate', 'replay'), origin <> 'random', origin LIMIT 1)
                   FROM findings JOIN sessions ON sessions.id = (
                       SELECT session FROM sightings WHERE finding = findings.id AND news <> 'fixed' ORDER BY at LIMIT 1)";
        let first_occurrences = query_all_rows(self.get_connection(), sql, [], |row| {
            let (finding, session, build, origin) = row.try_into()?;
            Ok((finding, FirstOccurrence { session, build, origin }))
        })?;
        Ok(first_occurrences.into_iter().collect())
    }

    /// Returns each use of a partition's static values in a session of `plan` that is not voided,
    /// newest first.
    pub fn list_static_runs(&self, plan: &str) -> Result<Vec<StaticRun>> {
        let sql = "SELECT name, uid, job ->> '$.options.shard' IS NOT NULL, max(finding > 0 AND EXISTS (
                       SELECT 1 FROM sightings own WHERE own.session = sessions.id AND own.finding = tallies.finding
                           AND (news = 'returned' OR NOT EXISTS (
                               SELECT 1 FROM sightings WHERE finding = own.finding AND at < own.at))))
                   FROM sessions JOIN tallies ON session = sessions.id JOIN pools ON pool = pools.id
                   WHERE sessions.plan = ? AND voided IS NULL AND origin = 'static' AND verdict IN ('pass', 'fail')
                   GROUP BY sessions.id, name ORDER BY started DESC, sessions.id DESC";
        query_all_rows(self.get_connection(), sql, [plan], |row| {
            let (partition, session, is_shard, has_new_finding) = row.try_into()?;
            Ok(StaticRun { partition, session, is_shard, has_new_finding })
        })
    }
}
