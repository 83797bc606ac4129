//! Reads from the running totals the counts that determine the status of a partition.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rusqlite::{OptionalExtension, params};

use super::build_window::BuildTimeWindow;
use super::connection::Store;
use super::entity::EvidenceScope;
use super::query::query_all_rows;
use super::unverified_rejections::UnverifiedRejections;
use crate::evidence::{PartitionCounts, PartitionStatus, compute_required_sample_count};
use crate::model::error::Result;
use crate::model::finding::{Finding, FindingStatus};
use crate::model::ids::{FindingId, PartitionId};
use crate::model::observation::Verdict;
use crate::model::provenance::Origin;
use crate::plan::Goal;

impl Store {
    /// Returns the status of each of `scopes` against `goal` on `build`, in the same order.
    pub fn compute_partition_statuses(
        &self,
        plan: &str,
        build: &str,
        scopes: &[EvidenceScope],
        goal: &Goal,
    ) -> Result<Vec<PartitionStatus>> {
        self.run_read_transaction(|| {
            let connection = self.get_connection();
            let findings = self.list_findings(Some(plan))?;
            let unresolved_ids = self.group_unresolved_findings(plan, build, &findings)?;
            let unfocused_failures = self.count_unfocused_failures(plan, build, &findings)?;
            let rejections = UnverifiedRejections::load_rejections(connection, plan, build)?;
            let compute_status = |scope: &EvidenceScope| {
                let (row_id, mut counts) = self.read_partition_counts(plan, build, scope)?;
                if scope.is_unsent {
                    counts = PartitionCounts {
                        unsent: true,
                        samples: 0,
                        has_stale_evidence: false,
                        ..counts
                    };
                }
                let surplus_count = counts
                    .samples
                    .checked_sub(compute_required_sample_count(goal, scope.population_size));
                if let Some((row_id, surplus_count)) = row_id.zip(surplus_count) {
                    counts.unverified_count =
                        rejections.count_samples(connection, row_id, surplus_count)?;
                }
                counts.open_findings =
                    unresolved_ids.get(&scope.name).map_or(0, |ids| ids.len() as u64);
                for (finding, case_count) in &unfocused_failures {
                    let minimal = &finding.details.minimal_case;
                    if minimal.cells.iter().chain(&minimal.focus).contains(&scope.name) {
                        add_failures(&mut counts, Some(finding.status), *case_count);
                    }
                }
                Ok(PartitionStatus::new(&scope.name, counts, scope.population_size, goal))
            };
            scopes.iter().map(compute_status).collect()
        })
    }

    /// Returns the row id of `scope` on `build`, if it has one, and its counts.
    fn read_partition_counts(
        &self,
        plan: &str,
        build: &str,
        scope: &EvidenceScope,
    ) -> Result<(Option<i64>, PartitionCounts)> {
        let (connection, mut counts) = (self.get_connection(), PartitionCounts::default());
        let sql =
            "SELECT id, samples, (SELECT count(*) FROM draws WHERE pool = id AND owed IS NOT NULL)
             FROM pools WHERE (plan, name, definition, build) = (?, ?, ?, ?)";
        let scope_row: Option<(i64, u64, u64)> = connection
            .prepare_cached(sql)?
            .query_row(params![plan, scope.name, scope.definition, build], |row| row.try_into())
            .optional()?;
        if let Some((row_id, sample_count, retry_count)) = scope_row {
            (counts.samples, counts.pending_retry_count) = (sample_count, retry_count);
            self.add_case_counts(row_id, &mut counts)?;
        }
        let sql = "SELECT 1 FROM pools WHERE plan = ? AND name = ? AND (samples > 0 OR EXISTS (
                       SELECT 1 FROM tallies JOIN sessions ON session = sessions.id
                       WHERE pool = pools.id AND origin = 'static' AND verdict = 'pass' AND voided IS NULL))";
        counts.has_stale_evidence =
            counts.samples == 0 && connection.prepare_cached(sql)?.exists([plan, &scope.name])?;
        Ok((scope_row.map(|(row_id, ..)| row_id), counts))
    }

    fn add_case_counts(&self, scope_row_id: i64, counts: &mut PartitionCounts) -> Result<()> {
        let sql = "SELECT origin, verdict, (SELECT status FROM findings WHERE id = finding), cases
                   FROM tallies JOIN sessions ON session = sessions.id WHERE pool = ? AND voided IS NULL";
        let rows: Vec<(Origin, Verdict, Option<FindingStatus>, u64)> =
            query_all_rows(self.get_connection(), sql, [scope_row_id], |row| row.try_into())?;
        for (origin, verdict, status, case_count) in rows {
            let random_count = if origin == Origin::Random { case_count } else { 0 };
            match verdict {
                Verdict::Pass => counts.random_counts.0 += random_count,
                Verdict::Fail => {
                    counts.random_counts.0 += random_count;
                    counts.random_counts.1 += random_count;
                    add_failures(counts, status, case_count);
                }
                Verdict::Blocked => counts.blocked += case_count,
                Verdict::Skipped => counts.skipped += case_count,
            }
        }
        Ok(())
    }

    /// Groups the ids of those `findings` that are unresolved on `build` by partition, under any
    /// definition of the partition.
    fn group_unresolved_findings<'a>(
        &self,
        plan: &str,
        build: &str,
        findings: &'a [Finding],
    ) -> Result<HashMap<PartitionId, HashSet<&'a FindingId>>> {
        let connection = self.get_connection();
        let window = BuildTimeWindow::load_window(connection, plan, build)?;
        let mut ids_by_partition: HashMap<_, HashSet<_>> = HashMap::new();
        for finding in findings {
            if window.is_unresolved(connection, finding)? {
                for partition in self.list_failing_partitions(finding)? {
                    ids_by_partition.entry(partition).or_default().insert(&finding.id);
                }
            }
        }
        Ok(ids_by_partition)
    }

    /// Returns the ids of the findings that count against `build` but belong to none of `scopes`:
    /// those of paths and conditions, which have no focus, and those of a renamed or removed
    /// partition.
    pub fn list_unscoped_findings(
        &self,
        plan: &str,
        build: &str,
        scopes: &[EvidenceScope],
    ) -> Result<Vec<FindingId>> {
        let connection = self.get_connection();
        let window = BuildTimeWindow::load_window(connection, plan, build)?;
        let findings = self.list_findings(Some(plan))?;
        let unfocused_failures = self.count_unfocused_failures(plan, build, &findings)?;
        let mut ids = Vec::new();
        for finding in findings.iter().filter(|finding| finding.status != FindingStatus::NotABug) {
            let partitions = self.list_failing_partitions(finding)?;
            let failed_on_build = partitions.is_empty()
                && unfocused_failures
                    .iter()
                    .any(|(other_finding, _)| other_finding.id == finding.id);
            if scopes.iter().all(|scope| !partitions.contains(&scope.name))
                && (failed_on_build || window.is_unresolved(connection, finding)?)
            {
                ids.push(finding.id.clone());
            }
        }
        Ok(ids)
    }

    /// Returns the partitions in which `finding` has failed.
    pub fn list_failing_partitions(&self, finding: &Finding) -> Result<Vec<PartitionId>> {
        let sql = "SELECT DISTINCT name FROM findings JOIN tallies ON finding = findings.id AND finding > 0
                   JOIN pools ON pool = pools.id WHERE uid = ? ORDER BY name";
        let focuses: Vec<PartitionId> =
            query_all_rows(self.get_connection(), sql, [&finding.id], |row| row.get(0))?;
        let cells = finding.details.minimal_case.cells.iter().cloned();
        Ok(focuses.into_iter().chain(cells).unique().collect())
    }

    /// Returns each of `findings` that failed on `build` of `plan`, with its number of failing
    /// cases that have no focus partition.
    fn count_unfocused_failures<'a>(
        &self,
        plan: &str,
        build: &str,
        findings: &'a [Finding],
    ) -> Result<Vec<(&'a Finding, u64)>> {
        let sql = "SELECT findings.uid, sum(cases) FROM sessions JOIN tallies ON session = sessions.id AND pool = 0
                   JOIN findings ON finding = findings.id
                   WHERE sessions.plan = ? AND build = ? AND voided IS NULL GROUP BY 1";
        let rows = query_all_rows(self.get_connection(), sql, [plan, build], |row| row.try_into())?;
        let counts: HashMap<FindingId, u64> = rows.into_iter().collect();
        Ok(findings
            .iter()
            .filter_map(|finding| Some((finding, *counts.get(&finding.id)?)))
            .collect())
    }
}

fn add_failures(counts: &mut PartitionCounts, status: Option<FindingStatus>, case_count: u64) {
    counts.failures += case_count;
    if status == Some(FindingStatus::NotABug) {
        counts.not_a_bug_count += case_count;
    }
}
