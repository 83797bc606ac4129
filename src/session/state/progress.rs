//! The progress of a session, as the front ends show it.

use crate::model::observation::Verdicts;
use crate::model::session::EndReason;
use crate::model::value::Value;

/// The progress of minimizing one failure.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MinimizationProgress {
    /// The estimated number of remaining probes.
    pub remaining_probe_count: u32,
    /// The minimal failing value so far.
    pub minimal_value: Value,
    /// Whether `minimal_value` is final, and the probes now test its cause.
    pub is_explaining: bool,
}

/// The current activity of a session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Phase {
    /// The planned cases are being sent.
    #[default]
    Running,
    Rechecking,
    Sweeping,
    /// A failing input is being resent to check that the failure is reproducible.
    Confirming,
    Minimizing(MinimizationProgress),
}

/// The counts and the phase of a session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Progress {
    pub verdicts: Verdicts,
    /// The number of planned cases that have been sent or skipped. Baselines, sweeps and probes are
    /// not planned.
    pub completed_count: u64,
    pub planned_count: u64,
    /// The number of findings that have failed in this session.
    pub finding_count: usize,
    pub phase: Phase,
    pub end_reason: Option<EndReason>,
}
