//! The interface through which a search tests candidates and reports progress.

use crate::model::value::Value;

/// The result of testing one candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProbeOutcome {
    /// The candidate fails with the same symptom as the input being minimized.
    Fails,
    /// The candidate passes.
    Passes,
    /// The candidate fails with a different symptom.
    FailsOtherwise,
    /// The test was blocked or skipped.
    Unknown,
}

impl ProbeOutcome {
    /// Returns true for a failure with any symptom.
    pub(super) fn is_failure(self) -> bool {
        matches!(self, Self::Fails | Self::FailsOtherwise)
    }
}

/// The progress of a search, reported before each probe.
#[derive(Debug)]
pub struct SearchProgress<'a, C: ?Sized = Value> {
    /// The estimated number of remaining probes, including the next one.
    pub remaining_probe_count: u32,
    /// The smallest candidate that has failed so far.
    pub minimal_input: &'a C,
    /// Whether minimization is complete, so the remaining probes only determine the cause.
    pub is_explaining: bool,
}

/// Tests candidates, by calling a target or by prompting a tester.
pub trait Oracle<C: ?Sized = Value> {
    /// Tests `candidate` and returns its outcome.
    async fn test_candidate(&mut self, candidate: &C) -> ProbeOutcome;

    /// Receives the search's progress before each probe.
    fn report_progress(&mut self, _progress: SearchProgress<'_, C>) {}

    /// Returns true if no further candidate may be tested. The search then returns its current
    /// result.
    fn has_stopped(&self) -> bool {
        false
    }

    /// Returns true if probes are inexpensive, so that extra probes may be used to confirm a cause.
    /// Manual tests are expensive.
    fn is_cheap(&self) -> bool {
        false
    }
}
