//! Every parameter in which the kinds of session differ, apart from the order of their cases.
//!
//! Shared code reads these parameters. It never tests the task, or whether the plan has a target.

use crate::model::job::{Job, SearchTask, Task};
use crate::plan::Plan;

/// The number of consecutive blocked cases after which the target is considered unreachable.
pub const MAX_CONSECUTIVE_BLOCKED: u32 = 10;

/// The parameters of one session.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub mode: Mode,
    /// Whether the session halts at the first failure that makes the exit code nonzero.
    pub stops_at_first_failure: bool,
    pub baseline: BaselinePolicy,
    pub retry: RetryPolicy,
    pub recheck: RecheckPolicy,
    pub triage: TriagePolicy,
}

/// The source of the observations, and of the order of the cases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// A program is the target, and the task decides the order.
    Automatic,
    /// A tester enters the verdicts, and the task decides the order, as in a replay.
    ManualScripted,
    /// A tester enters the verdicts, and may choose the next case.
    ManualExploration,
}

#[derive(Debug, Clone, Copy)]
pub struct BaselinePolicy {
    /// Whether each checkpoint sends the baseline again. A tester notices a broken setup without it.
    pub repeats_at_checkpoints: bool,
    pub on_failure: BaselineFailureAction,
}

/// The action after a baseline that did not pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaselineFailureAction {
    /// The session ends, and the cases since the last passing baseline become blocked.
    Abort,
    /// The baseline is sent again, until it passes or the tester skips it.
    Repeat,
}

#[derive(Debug, Clone, Copy)]
pub struct RetryPolicy {
    /// Whether a skipped sample is retried, like a blocked one. A program would skip it again.
    pub retries_skipped: bool,
    /// The number of consecutive blocked cases that aborts the session, if any does.
    pub max_consecutive_blocked: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub struct RecheckPolicy {
    /// Whether a single pass marks a non-flaky finding as fixed.
    pub accepts_single_pass: bool,
    /// Whether a second failing input must pass too.
    pub sends_second_input: bool,
    /// Whether fixed findings are rechecked too.
    pub includes_resolved: bool,
    /// Whether findings that have already failed on this build are rechecked too.
    pub includes_failed_on_build: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct TriagePolicy {
    /// Whether failures with no known cause are analyzed without a request from the user.
    pub analyzes_new_failures: bool,
    /// Whether a search may spend extra probes on a more precise cause.
    pub has_cheap_probes: bool,
    /// Whether the baseline must pass after each analysis.
    pub verifies_baseline: bool,
    /// Whether the probes for a crash on a typed value may be rejected without failing.
    pub allows_rejection_after_crash: bool,
    /// The minimum number of probes that test whether a cause repeats, or `None` to send none.
    pub min_flakiness_probes: Option<u64>,
    /// The number of attempts that measure the failure rate of a flaky input.
    pub flaky_attempt_count: usize,
    pub extra_rounds: ExtraRounds,
}

/// The condition under which a failure is minimized again when the cause found does not cover it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExtraRounds {
    Never,
    /// Minimizes again only if the previous round ended on a known cause.
    IfCauseWasKnown,
    /// Minimizes again until the session's probe budget is exhausted.
    WithinBudget,
}

impl Policy {
    pub fn new(plan: &Plan, job: &Job) -> Self {
        let mode = match (&plan.target, &job.task) {
            (Some(_), _) => Mode::Automatic,
            (None, Task::Explore) => Mode::ManualExploration,
            (None, _) => Mode::ManualScripted,
        };
        let is_automatic = mode == Mode::Automatic;
        let is_exploration = mode == Mode::ManualExploration;
        Self {
            mode,
            stops_at_first_failure: job.options.stop_at_first_failure && !is_exploration,
            baseline: BaselinePolicy {
                repeats_at_checkpoints: is_automatic,
                on_failure: match is_exploration {
                    true => BaselineFailureAction::Repeat,
                    false => BaselineFailureAction::Abort,
                },
            },
            retry: RetryPolicy {
                retries_skipped: !is_automatic,
                max_consecutive_blocked: is_automatic.then_some(MAX_CONSECUTIVE_BLOCKED),
            },
            recheck: RecheckPolicy {
                accepts_single_pass: !is_automatic,
                sends_second_input: !is_exploration,
                includes_resolved: !is_exploration,
                // In a successor session, the tester has just seen these findings fail.
                includes_failed_on_build: !is_exploration
                    || job.options.previous_session_id.is_none(),
            },
            triage: TriagePolicy::new(job, is_automatic),
        }
    }
}

impl TriagePolicy {
    fn new(job: &Job, is_automatic: bool) -> Self {
        let is_search = matches!(job.task, Task::Search(_));
        Self {
            analyzes_new_failures: !job.options.no_isolation,
            has_cheap_probes: is_automatic,
            // The target of a search may accept only values like the given ones, and no baseline.
            verifies_baseline: is_automatic && !is_search,
            // Minimizing a file produces intermediate inputs that the target may correctly reject.
            allows_rejection_after_crash: is_search,
            // A search has a documented call budget, and a run has none.
            min_flakiness_probes: is_automatic.then_some(if is_search { 1 } else { 8 }),
            flaky_attempt_count: if is_automatic { 20 } else { 2 },
            extra_rounds: match job.task {
                Task::Search(SearchTask::Isolate { .. }) => ExtraRounds::Never,
                _ if is_automatic => ExtraRounds::WithinBudget,
                _ => ExtraRounds::IfCauseWasKnown,
            },
        }
    }
}
