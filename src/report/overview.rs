//! Computes the status of builds against their goals, by partition, plan and area. An aggregate has
//! the worst state of its members.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::ReportSubject;
use super::format::format_percent;
use crate::evidence::{PartitionState, PartitionStatus};
use crate::model::error::Result;
use crate::model::ids::FindingId;
use crate::plan::{Goal, SampleSizeRule};
use crate::session::query::{Coverage, compute_coverage, list_evidence_scopes};
use crate::store::Store;

/// The status of one plan on one build.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PlanStatus {
    pub plan: String,
    pub build: Option<String>,
    pub areas: Vec<String>,
    pub goal: Goal,
    /// The worst state of any partition, and at best `thin` while required coverage is not met.
    pub state: PartitionState,
    /// The status of each partition, worst first.
    pub partitions: Vec<PartitionStatus>,
    /// The coverage measures. Only the required ones affect `state`.
    pub coverage: Vec<Coverage>,
    /// The ids of the findings that fail the plan but belong to none of its partitions.
    #[serde(rename = "loose_findings")]
    pub unscoped_finding_ids: Vec<FindingId>,
}

/// The aggregate status of the plans in one area.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct AreaStatus {
    pub area: String,
    pub state: PartitionState,
    pub plans: Vec<String>,
    /// The number of partitions in each state.
    pub states: BTreeMap<PartitionState, u64>,
}

/// The statuses of plans and of their areas, each sorted worst first.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Overview {
    pub plans: Vec<PlanStatus>,
    pub areas: Vec<AreaStatus>,
}

/// Counts `partitions` by state.
pub(super) fn count_states<'a>(
    partitions: impl IntoIterator<Item = &'a PartitionStatus>,
) -> BTreeMap<PartitionState, u64> {
    let counts = partitions.into_iter().counts_by(|status| status.state);
    counts.into_iter().map(|(state, partitions)| (state, partitions as u64)).collect()
}

/// Returns the worst of `states`, or `Untested` if there are none.
fn find_worst_state(states: impl IntoIterator<Item = PartitionState>) -> PartitionState {
    states.into_iter().min().unwrap_or(PartitionState::Untested)
}

/// Returns the worst state of `partitions`. An unscoped finding counts as `Failing`, and unmet
/// required `coverage` as `Thin`.
pub(super) fn compute_plan_state(
    partitions: &[PartitionStatus],
    unscoped_finding_ids: &[FindingId],
    coverage: &[Coverage],
) -> PartitionState {
    let finding_state = (!unscoped_finding_ids.is_empty()).then_some(PartitionState::Failing);
    let coverage_state = coverage
        .iter()
        .any(|measure| measure.required && !measure.met)
        .then_some(PartitionState::Thin);
    find_worst_state(
        partitions.iter().map(|status| status.state).chain(coverage_state).chain(finding_state),
    )
}

impl PlanStatus {
    /// Computes the status of `plan` on `build`.
    pub fn from_subject(
        store: &Store,
        ReportSubject { plan, build }: &ReportSubject,
    ) -> Result<Self> {
        let label = build.as_deref().unwrap_or_default();
        let scopes = list_evidence_scopes(plan);
        let mut partitions =
            store.compute_partition_statuses(&plan.metadata.name, label, &scopes, &plan.goal)?;
        partitions.sort_by_key(|status| {
            (status.state, std::cmp::Reverse((status.counts.failures, status.needed)))
        });
        let (coverage, unscoped_finding_ids) = (
            compute_coverage(store, plan, label)?,
            store.list_unscoped_findings(&plan.metadata.name, label, &scopes)?,
        );
        Ok(Self {
            plan: plan.metadata.name.clone(),
            build: build.clone(),
            areas: plan.metadata.areas.iter().unique().cloned().collect(),
            goal: plan.goal,
            state: compute_plan_state(&partitions, &unscoped_finding_ids, &coverage),
            partitions,
            coverage,
            unscoped_finding_ids,
        })
    }

    /// Formats the goal as a phrase.
    pub fn format_goal(&self) -> String {
        let confidence = format_percent(self.goal.confidence);
        match self.goal.sample_size_rule {
            SampleSizeRule::FailureRate(rate) => {
                format!("under {} of values fail, at {confidence} confidence", format_percent(rate))
            }
            SampleSizeRule::Margin(margin) => {
                format!("a margin of ±{}, at {confidence} confidence", format_percent(margin))
            }
        }
    }

    /// Counts the plan's partitions by state.
    pub fn count_states(&self) -> BTreeMap<PartitionState, u64> {
        count_states(&self.partitions)
    }
}

impl Overview {
    /// Computes the status of each of `subjects`, and of their areas.
    pub fn from_subjects(store: &Store, subjects: &[ReportSubject]) -> Result<Self> {
        let mut plans: Vec<PlanStatus> = store.run_read_transaction(|| {
            subjects.iter().map(|subject| PlanStatus::from_subject(store, subject)).collect()
        })?;
        plans.sort_by_key(|plan| plan.state);
        let compute_area_status = |area: &String| {
            let iter_area_plans = || plans.iter().filter(|plan| plan.areas.contains(area));
            AreaStatus {
                area: area.clone(),
                state: find_worst_state(iter_area_plans().map(|plan| plan.state)),
                plans: iter_area_plans().map(|plan| plan.plan.clone()).collect(),
                states: count_states(iter_area_plans().flat_map(|plan| &plan.partitions)),
            }
        };
        // `plans` is sorted worst first, so the areas are too.
        let areas =
            plans.iter().flat_map(|plan| &plan.areas).unique().map(compute_area_status).collect();
        Ok(Self { plans, areas })
    }

    /// Returns a sentence that states whether every goal is met.
    pub fn format_verdict(&self) -> &'static str {
        if self.compute_state() == PartitionState::Met {
            "The goal is met"
        } else {
            "The goal is not met"
        }
    }

    /// Returns the worst state of any plan, or `Untested` if there are no plans.
    pub fn compute_state(&self) -> PartitionState {
        find_worst_state(self.plans.iter().map(|plan| plan.state))
    }

    /// Counts the partitions of all plans by state.
    pub fn count_states(&self) -> BTreeMap<PartitionState, u64> {
        count_states(self.plans.iter().flat_map(|plan| &plan.partitions))
    }
}
