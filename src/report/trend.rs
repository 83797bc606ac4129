//! Computes a plan's trend: the results of generated and static data on each build, and the age of
//! its static sets.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::overview::compute_plan_state;
use super::subject::is_exploratory;
use super::{PlanStatus, ReportSubject};
use crate::evidence::{PartitionState, PartitionStatus};
use crate::model::error::Result;
use crate::model::ids::{FindingId, PartitionId, SessionId};
use crate::model::session::SessionKind;
use crate::plan::{Partition, Plan};
use crate::session::query::{compute_coverage, load_evidence_scopes, load_stored_plan};
use crate::store::{DataResults, SessionRow, StaticRun, Store};

/// The number of consecutive runs without a new finding after which a static set is stale.
pub const STALE_RUN_COUNT: u64 = 5;

/// The maximum number of builds in a trend. The trend covers the newest range of builds that
/// includes the subject's build.
pub const MAX_BUILDS: usize = 24;

/// The results of a plan on one build.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BuildPoint {
    pub build: String,
    /// The start timestamps of the build's first and last sessions.
    #[serde(rename = "first")]
    pub first_started_at: i64,
    #[serde(rename = "last")]
    pub last_started_at: i64,
    /// The ids of the build's sessions, newest first.
    pub sessions: Vec<SessionId>,
    pub state: PartitionState,
    /// The highest bound of any partition, or `None` unless every partition has a bound.
    pub bound: Option<f64>,
    /// The partitions as the build's last session defined them, sorted by name.
    pub partitions: Vec<PartitionStatus>,
    #[serde(rename = "fresh")]
    pub generated_results: DataResults,
    #[serde(rename = "static")]
    pub static_results: DataResults,
    /// The ids of the findings that failed on the build. `fixed` lists the findings that were
    /// verified as fixed on it.
    pub findings: Vec<FindingId>,
    pub fixed: Vec<FindingId>,
    /// The ids of the findings that were first seen on the build.
    pub new_findings: Vec<FindingId>,
    /// The fraction of mutants that were killed in the build's last mutation session.
    pub mutation_score: Option<f64>,
}

/// The static values of one partition, since they were last changed.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StaticSet {
    pub partition: PartitionId,
    pub values: u64,
    /// The size of the partition, formatted for display.
    pub population: String,
    /// The fraction of the partition that the values cover, if its exact size is known.
    pub share: Option<f64>,
    /// The start timestamp of the first session that ran the values.
    pub since: Option<i64>,
    /// The number of runs of the values. The shards of one run count once.
    pub runs: u64,
    /// The start timestamp and the id of the last session in which the values found a new finding.
    #[serde(rename = "last_new")]
    pub last_new_finding: Option<(i64, SessionId)>,
    /// The number of runs since `last_new_finding`.
    pub idle_runs: u64,
    pub stale: bool,
}

/// The results of one plan across builds.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Trend {
    pub plan: String,
    /// The builds, sorted by their first sessions, oldest first.
    pub builds: Vec<BuildPoint>,
    /// The number of builds that are not in `builds`.
    #[serde(rename = "left_out")]
    pub omitted_build_count: u64,
    pub static_sets: Vec<StaticSet>,
}

impl Trend {
    /// Computes the builds and the static sets of the plan of `subject`.
    pub fn from_subject(store: &Store, subject: &ReportSubject) -> Result<Self> {
        store.run_read_transaction(|| {
            let plan = &subject.plan;
            let sessions: Vec<_> = store
                .list_session_rows()?
                .into_iter()
                .filter(|row| row.info.plan == plan.metadata.name)
                .collect();
            let mut builds: IndexMap<&str, Vec<&SessionRow>> = IndexMap::new();
            sessions
                .iter()
                .rev()
                .for_each(|row| builds.entry(&row.info.build).or_default().push(row));
            builds.retain(|_, sessions| {
                sessions.iter().any(|row| row.info.kind != SessionKind::Mutate)
            });
            let subject_index =
                subject.build.as_deref().and_then(|build| builds.get_index_of(build));
            let skipped_count =
                builds.len().saturating_sub(MAX_BUILDS).min(subject_index.unwrap_or(usize::MAX));
            let (results, first_occurrences) =
                (store.compute_data_results(&plan.metadata.name)?, store.list_first_occurrences()?);
            let findings = store.list_findings(Some(&plan.metadata.name))?;
            let mut points = Vec::new();
            for (&build, sessions) in builds.iter().skip(skipped_count).take(MAX_BUILDS) {
                let (generated_results, static_results) =
                    results.get(build).copied().unwrap_or_default();
                let first_seen_findings = findings.iter().filter(|finding| {
                    first_occurrences
                        .get(&finding.id)
                        .is_some_and(|occurrence| occurrence.build == build)
                });
                let new_findings = first_seen_findings.map(|finding| finding.id.clone()).collect();
                points.push(BuildPoint {
                    generated_results,
                    static_results,
                    new_findings,
                    ..compute_build_point(store, subject, build, sessions)?
                });
            }
            Ok(Self {
                plan: plan.metadata.name.clone(),
                omitted_build_count: (builds.len() - points.len()) as u64,
                builds: points,
                static_sets: list_static_sets(store, plan, &sessions)?,
            })
        })
    }
}

/// Computes the status of `build` from its `sessions`, which are sorted oldest first.
fn compute_build_point(
    store: &Store,
    subject: &ReportSubject,
    build: &str,
    sessions: &[&SessionRow],
) -> Result<BuildPoint> {
    let plan = &subject.plan;
    let defining_session =
        sessions.iter().max_by_key(|row| (is_exploratory(&row.info), row.info.voided.is_none()));
    let (state, mut partitions) =
        match defining_session.filter(|_| subject.build.as_deref() != Some(build)) {
            Some(row) => {
                let scopes = load_evidence_scopes(store, &row.info.id)?;
                let partitions = store.compute_partition_statuses(
                    &plan.metadata.name,
                    build,
                    &scopes,
                    &plan.goal,
                )?;
                let unscoped_finding_ids =
                    store.list_unscoped_findings(&plan.metadata.name, build, &scopes)?;
                // Coverage is slow to compute, so it is skipped unless the goal requires it.
                let coverage = if plan.graph.is_some() || plan.goal.mutation_score.is_some() {
                    compute_coverage(store, &load_stored_plan(store, &row.info.id)?, build)?
                } else {
                    Vec::new()
                };
                (compute_plan_state(&partitions, &unscoped_finding_ids, &coverage), partitions)
            }
            None => PlanStatus::from_subject(store, subject)
                .map(|status| (status.state, status.partitions))?,
        };
    partitions.sort_by(|a, b| a.name.cmp(&b.name));
    let mutation_session = sessions
        .iter()
        .rfind(|row| row.info.kind == SessionKind::Mutate && row.info.voided.is_none());
    let attributes =
        mutation_session.map_or(Ok(Vec::new()), |row| store.list_attributes(&row.info.id))?;
    let get_start_time = |row: Option<&&SessionRow>| row.map_or(0, |row| row.info.started_at);
    Ok(BuildPoint {
        build: build.to_owned(),
        first_started_at: get_start_time(sessions.first()),
        last_started_at: get_start_time(sessions.last()),
        sessions: sessions.iter().rev().map(|row| row.info.id.clone()).collect(),
        state,
        bound: partitions
            .iter()
            .try_fold(0.0, |max_bound, partition| Some(partition.bound?.max(max_bound))),
        partitions,
        generated_results: DataResults::default(),
        static_results: DataResults::default(),
        findings: store.list_findings_on_build(&plan.metadata.name, build)?,
        fixed: store.list_findings_fixed_on_build(&plan.metadata.name, build)?,
        new_findings: Vec::new(),
        mutation_score: attributes
            .iter()
            .find_map(|(_, attribute)| attribute.data["score"].as_f64()),
    })
}

/// The static values of each partition that has any, by its name.
type StaticValues = HashMap<PartitionId, BTreeSet<Vec<u8>>>;

fn collect_static_values(plan: &Plan) -> StaticValues {
    let collect_bytes = |partition: &Partition| {
        partition.static_values.iter().map(|value| value.bytes().to_vec()).collect()
    };
    plan.partitions
        .iter()
        .filter(|partition| !partition.static_values.is_empty())
        .map(|partition| (partition.name.clone(), collect_bytes(partition)))
        .collect()
}

fn list_static_sets(store: &Store, plan: &Plan, sessions: &[SessionRow]) -> Result<Vec<StaticSet>> {
    let sessions: HashMap<&str, &SessionRow> =
        sessions.iter().map(|row| (&*row.info.id, row)).collect();
    let (current_values, runs) =
        (collect_static_values(plan), store.list_static_runs(&plan.metadata.name)?);
    let mut versions: HashMap<i64, StaticValues> = HashMap::new();
    let mut sets = Vec::new();
    for partition in &plan.partitions {
        let Some(values) = current_values.get(&partition.name) else { continue };
        let mut matching_runs = Vec::new();
        for run in runs.iter().filter(|run| run.partition == partition.name) {
            let Some(&row) = sessions.get(&*run.session) else { continue };
            if let Entry::Vacant(version) = versions.entry(row.plan_version) {
                let stored_plan = Plan::from_snapshot(&store.get_snapshot(&run.session)?);
                version.insert(stored_plan.as_ref().map(collect_static_values).unwrap_or_default());
            }
            if versions[&row.plan_version].get(&partition.name) == Some(values) {
                matching_runs.push((run, row));
            }
        }
        sets.push(summarize_static_set(partition, values.len() as u64, &matching_runs));
    }
    sets.sort_by_key(|set| std::cmp::Reverse(set.idle_runs));
    Ok(sets)
}

/// Summarizes a set of `value_count` static values from its `runs`, which are sorted newest first.
fn summarize_static_set(
    partition: &Partition,
    value_count: u64,
    runs: &[(&StaticRun, &SessionRow)],
) -> StaticSet {
    let count_runs = |runs: &[(&StaticRun, &SessionRow)]| {
        let (shards, full_runs): (Vec<_>, Vec<_>) = runs.iter().partition(|(run, _)| run.is_shard);
        (full_runs.len()
            + shards.iter().map(|&&(_, row)| (&row.info.build, row.info.seed)).unique().count())
            as u64
    };
    let last_new_index = runs.iter().position(|(run, _)| run.has_new_finding);
    let idle_run_count = count_runs(&runs[..last_new_index.unwrap_or(runs.len())]);
    let population = partition.domain.compute_population();
    StaticSet {
        partition: partition.name.clone(),
        values: value_count,
        population: population.to_string(),
        share: population.to_exact_count().map(|size| (value_count as f64 / size as f64).min(1.0)),
        since: runs.last().map(|(_, row)| row.info.started_at),
        runs: count_runs(runs),
        last_new_finding: last_new_index
            .map(|index| (runs[index].1.info.started_at, runs[index].1.info.id.clone())),
        idle_runs: idle_run_count,
        stale: idle_run_count >= STALE_RUN_COUNT,
    }
}
