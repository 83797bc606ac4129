//! Computes the status of a partition on one build from its stored case counts.

use serde::Serialize;

use super::bound::{
    compute_failure_interval, compute_sample_size_for_margin, compute_sample_size_for_rate,
    compute_upper_bound,
};
use crate::model::ids::PartitionId;
use crate::model::string_enum;
use crate::plan::{Goal, SampleSizeRule};

string_enum! {
    /// The state of a partition, ordered from worst to best.
    pub enum PartitionState {
        /// The partition failed on this build, or has a finding that is neither fixed nor closed.
        Failing,
        /// The partition has no samples.
        Untested,
        /// The only evidence is from other builds, an older definition or static data.
        Stale,
        /// The partition has too few verified samples, pending retries, or only failures marked as
        /// not a bug.
        Thin,
        /// The sampling goal is met.
        Met,
    }
}

/// The stored case counts for one partition definition on one build.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct PartitionCounts {
    /// Number of distinct random draws that passed or failed.
    pub samples: u64,
    /// Number of failing cases of any origin.
    pub failures: u64,
    /// Number of failures that a user marked as not a bug.
    #[serde(rename = "excused")]
    pub not_a_bug_count: u64,
    /// The numbers of tested and of failed random cases, including repeats.
    #[serde(skip)]
    pub random_counts: (u64, u64),
    pub skipped: u64,
    pub blocked: u64,
    /// Number of draws that were skipped or blocked and are pending a retry.
    #[serde(rename = "owed")]
    pub pending_retry_count: u64,
    /// Number of samples that are rejections with no later passing baseline, and so do not count
    /// towards the goal.
    #[serde(skip)]
    pub unverified_count: u64,
    /// Number of findings that are neither verified as fixed nor closed.
    pub open_findings: u64,
    /// Whether static data passed, or samples exist for another build or partition definition.
    #[serde(skip)]
    pub has_stale_evidence: bool,
    /// Whether the field is never sent to the target, so that no case counts as a sample.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unsent: bool,
}

/// The evaluation of a partition against a goal.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct PartitionStatus {
    /// The partition's name, as `FIELD.PARTITION`.
    pub name: PartitionId,
    pub state: PartitionState,
    /// The upper confidence bound of the failure rate. `None` after a failure or with no verified
    /// samples.
    pub bound: Option<f64>,
    /// Total number of samples that the goal requires.
    pub goal: u64,
    /// Number of samples that remain to be tested.
    pub needed: u64,
    /// The observed failure rate with its lower and upper bounds, if any random case failed.
    pub observed_rate: Option<[f64; 3]>,
    #[serde(flatten)]
    pub counts: PartitionCounts,
}

/// Returns the number of samples that `goal` requires in a partition of `population_size` values.
pub fn compute_required_sample_count(goal: &Goal, population_size: Option<u128>) -> u64 {
    match goal.sample_size_rule {
        SampleSizeRule::FailureRate(rate) => {
            compute_sample_size_for_rate(rate, population_size, goal.confidence)
        }
        SampleSizeRule::Margin(margin) => {
            compute_sample_size_for_margin(margin, population_size, goal.confidence)
        }
    }
}

impl PartitionStatus {
    /// Evaluates the partition `name` against `goal`. `population_size` is its size, if it is
    /// sampled without replacement.
    pub fn new(
        name: &PartitionId,
        counts: PartitionCounts,
        population_size: Option<u128>,
        goal: &Goal,
    ) -> Self {
        let required_count = compute_required_sample_count(goal, population_size);
        let verified_count = counts.samples.saturating_sub(counts.unverified_count);
        let state = match counts {
            _ if counts.failures > counts.not_a_bug_count || counts.open_findings > 0 => {
                PartitionState::Failing
            }
            PartitionCounts { samples: 0, has_stale_evidence: true, .. } => PartitionState::Stale,
            PartitionCounts { samples: 0, .. } => PartitionState::Untested,
            // A failure marked as not a bug still invalidates the bound, because the plan's
            // expectation is wrong.
            _ if verified_count < required_count
                || counts.pending_retry_count > 0
                || counts.failures > 0 =>
            {
                PartitionState::Thin
            }
            _ => PartitionState::Met,
        };
        let has_bound =
            state != PartitionState::Failing && counts.failures == 0 && verified_count > 0;
        let (tested_count, failed_count) = counts.random_counts;
        Self {
            name: name.clone(),
            state,
            bound: has_bound
                .then(|| compute_upper_bound(verified_count, population_size, goal.confidence)),
            goal: required_count,
            needed: required_count.saturating_sub(verified_count).max(counts.pending_retry_count),
            observed_rate: (failed_count > 0).then(|| {
                let (lower_bound, upper_bound) =
                    compute_failure_interval(failed_count, tested_count, goal.confidence);
                [failed_count as f64 / tested_count as f64, lower_bound, upper_bound]
            }),
            counts,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_status(counts: PartitionCounts) -> PartitionStatus {
        PartitionStatus::new(&"f.p".into(), counts, None, &Goal::default())
    }

    fn create_sufficient_counts() -> PartitionCounts {
        PartitionCounts { samples: 299, ..PartitionCounts::default() }
    }

    #[test]
    fn goal_is_met_only_at_the_required_sample_count() {
        assert_eq!(compute_status(create_sufficient_counts()).state, PartitionState::Met);
        let status = compute_status(PartitionCounts { samples: 298, ..create_sufficient_counts() });
        assert_eq!((status.state, status.needed), (PartitionState::Thin, 1));
    }

    #[test]
    fn failure_or_open_finding_sets_the_failing_state_and_removes_the_bound() {
        for counts in [
            PartitionCounts { failures: 1, ..create_sufficient_counts() },
            PartitionCounts { open_findings: 1, ..create_sufficient_counts() },
        ] {
            let status = compute_status(counts);
            assert_eq!((status.state, status.bound), (PartitionState::Failing, None));
        }
    }

    #[test]
    fn a_failure_that_is_not_a_bug_is_neither_failing_nor_met() {
        let status = compute_status(PartitionCounts {
            failures: 2,
            not_a_bug_count: 2,
            ..create_sufficient_counts()
        });
        assert_eq!((status.state, status.bound), (PartitionState::Thin, None));
    }

    #[test]
    fn pending_retry_keeps_the_state_thin() {
        let status = compute_status(PartitionCounts {
            samples: 5000,
            pending_retry_count: 2,
            ..create_sufficient_counts()
        });
        assert_eq!((status.state, status.needed), (PartitionState::Thin, 2));
    }

    #[test]
    fn state_without_samples_is_stale_with_old_evidence_and_otherwise_untested() {
        assert_eq!(
            compute_status(PartitionCounts {
                has_stale_evidence: true,
                ..PartitionCounts::default()
            })
            .state,
            PartitionState::Stale
        );
        assert_eq!(compute_status(PartitionCounts::default()).state, PartitionState::Untested);
    }

    #[test]
    fn failing_samples_yield_an_observed_rate_with_an_interval() {
        let [rate, lower_bound, upper_bound] = compute_status(PartitionCounts {
            failures: 5,
            random_counts: (100, 5),
            ..create_sufficient_counts()
        })
        .observed_rate
        .unwrap();
        assert!(lower_bound < rate && rate == 0.05 && rate < upper_bound);
    }
}
