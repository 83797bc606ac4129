//! Findings: failures that share one cause, and their status.

use crate::model::case::Case;
use crate::model::cause::Cause;
use crate::model::ids::FindingId;
use crate::model::observation::Observation;
use crate::model::string_enum;

string_enum! {
    /// The triage status of a finding.
    pub enum FindingStatus {
        Open,
        /// The failure does not reproduce on every attempt.
        Flaky,
        /// The finding has a ticket. It does not fail a CI job, but its partitions remain failing.
        Known,
        Fixed,
        NotABug,
    }
}

impl FindingStatus {
    /// Returns true if the finding's partitions remain failing.
    pub fn is_unresolved(self) -> bool {
        matches!(self, Self::Open | Self::Flaky | Self::Known)
    }

    /// Returns true if a run in which the finding fails exits with code 1.
    pub fn should_fail_job(self) -> bool {
        !matches!(self, Self::Known | Self::NotABug)
    }
}

string_enum! {
    /// The result of a finding in one session.
    pub enum OccurrenceKind {
        New,
        /// The finding was fixed, and fails again.
        Returned,
        StillFailing,
        Fixed,
    }
}

/// The minimal input, the observation and the cause of a finding.
#[derive(Debug, Clone, PartialEq)]
pub struct FailureDetails {
    /// The minimal failing case. For a combination, its `cells` are the partitions that the failure
    /// requires.
    pub minimal_case: Case,
    /// The observation of `minimal_case`.
    pub observation: Observation,
    /// The cause as a sentence.
    pub explanation: String,
    /// The rule that selects the failing values of the focus field, if the failure was minimized.
    pub cause: Option<Cause>,
    /// Whether the failure has been analyzed. Until then, the finding only groups its cases.
    pub is_investigated: bool,
    /// For a flaky failure, the number of failures and the number of attempts.
    pub repeat_counts: Option<(u32, u32)>,
}

/// A group of failures with one cause.
#[derive(Debug, Clone, PartialEq)]
pub struct Finding {
    pub id: FindingId,
    pub plan: String,
    pub status: FindingStatus,
    pub ticket: Option<String>,
    pub opened_at: i64,
    /// The time at which `status` was last set.
    pub changed_at: i64,
    pub details: FailureDetails,
}
