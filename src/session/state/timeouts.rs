//! Decides which planned cases to skip because earlier timeouts predict that they would time out.

use std::collections::{HashMap, HashSet};

use crate::model::case::{Case, Record};
use crate::model::ids::{FindingId, PartitionId};
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::model::symptom::Symptom;
use crate::session::finding_tracker::FindingTracker;

/// The number of timeouts after which a search stops with its current result.
pub const MAX_SEARCH_TIMEOUTS: u32 = 40;

/// The number of timeouts after which the samples of a partition are skipped, if the timeout rate
/// reaches the threshold.
const MAX_SAMPLE_TIMEOUTS: u64 = 3;

/// The threshold of the timeout rate, as the number of samples per timeout.
const MAX_SAMPLES_PER_TIMEOUT: u64 = 20;

/// The timeouts of a run. Triage reports them while no case is in flight, so the skipped cases do
/// not depend on the number of jobs.
#[derive(Default)]
pub struct TimeoutTracker {
    sample_counts: HashMap<PartitionId, SampleCounts>,
    /// The partitions in which a case has timed out, or was sent although a timeout was predicted.
    tested_partitions: HashSet<PartitionId>,
    /// The findings that the timeouts belong to.
    finding_ids: HashSet<FindingId>,
    skipped_count: u64,
}

#[derive(Default)]
struct SampleCounts {
    sent_count: u64,
    timeout_count: u64,
}

impl TimeoutTracker {
    /// Returns the number of cases for which [`Self::should_skip_case`] returned true.
    pub fn skipped_count(&self) -> u64 {
        self.skipped_count
    }

    /// Counts `failure` if it is a timeout.
    pub fn track_failure(&mut self, failure: &Record) {
        if let Some(focus) = failure.case.focus.clone().filter(|_| is_timeout(failure)) {
            self.finding_ids.extend(failure.finding.clone());
            self.tested_partitions.insert(focus.clone());
            self.sample_counts.entry(focus).or_default().timeout_count +=
                u64::from(failure.case.get_origin() == Origin::Random);
        }
    }

    /// Counts the planned `case`, and returns whether to skip it: a sample of a partition that
    /// often times out, or a boundary value that the cause of a known timeout covers. Samples are
    /// not chosen by value, so their failure rate stays unbiased.
    pub fn should_skip_case(&mut self, case: &Case, findings: &FindingTracker) -> bool {
        let Some(focus) = &case.focus else { return false };
        let should_skip = match case.get_origin() {
            Origin::Random => {
                let counts = self.sample_counts.entry(focus.clone()).or_default();
                let has_reached_timeout_limit = counts.timeout_count >= MAX_SAMPLE_TIMEOUTS
                    && counts.timeout_count * MAX_SAMPLES_PER_TIMEOUT >= counts.sent_count;
                counts.sent_count += u64::from(!has_reached_timeout_limit);
                has_reached_timeout_limit
            }
            Origin::Boundary => {
                findings.is_predicted_by(&self.finding_ids, case)
                    && !self.tested_partitions.insert(focus.clone())
            }
            _ => false,
        };
        self.skipped_count += u64::from(should_skip);
        should_skip
    }
}

pub fn is_timeout(record: &Record) -> bool {
    record.get_observation().is_some_and(|observation| {
        observation.observed == Observed::Broke && observation.symptom == Symptom::Timeout
    })
}
