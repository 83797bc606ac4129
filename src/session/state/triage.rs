//! The failures that await triage, and the probe counts and results of triage so far.

use std::collections::{HashMap, VecDeque};

use crate::model::case::Record;
use crate::model::cause::Cause;
use crate::model::ids::FindingId;

#[derive(Default)]
pub struct TriageState {
    pub untriaged_failures: VecDeque<Record>,
    /// The number of cases that all analyses have sent.
    pub probe_count: u64,
    /// For each finding, the number of its failures that were sent again without its cause.
    pub unmasking_counts: HashMap<FindingId, u32>,
    /// One entry for each analysis that ended without a general cause.
    pub inconclusive_finding_ids: Vec<FindingId>,
    /// The failures of each finding whose cause is undetermined. They are triaged again when the
    /// cause is determined.
    pub undetermined_failures: HashMap<FindingId, Vec<Record>>,
    pub reviewed_causes: HashMap<FindingId, ReviewedCause>,
}

/// A cause that has been checked against the passes before `end_index`.
pub struct ReviewedCause {
    pub cause: Cause,
    pub end_index: u64,
}
