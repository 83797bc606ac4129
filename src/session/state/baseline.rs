//! The verification state of a session's setup, derived from the baselines so far.

use crate::model::case::Record;
use crate::model::observation::Verdict;

#[derive(Default)]
pub struct BaselineState {
    /// The index after the last passing baseline, or 0 if the setup is not verified.
    pub verified_case_count: u64,
    /// The number of consecutive blocked attempts of the current baseline.
    pub blocked_attempt_count: u32,
    /// The first case since the last passing baseline that failed or was blocked.
    pub first_non_passing_record: Option<Record>,
}

impl BaselineState {
    /// Keeps `record` if it is the first that may have damaged the target.
    pub fn track_record(&mut self, record: &Record) {
        if matches!(record.get_verdict(), Some(Verdict::Fail | Verdict::Blocked))
            && !record.case.is_baseline()
        {
            self.first_non_passing_record.get_or_insert_with(|| record.clone());
        }
    }
}
