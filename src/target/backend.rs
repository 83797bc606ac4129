//! The interface that each kind of target implements.

use super::classifier::CodeKind;
use super::job::Job;
use super::reply::{CallResult, Reply};
use crate::model::case::Input;

/// Sends inputs to one kind of target. All job threads share one instance.
pub trait Backend: Send + Sync {
    /// Returns the meaning of `code` in this backend's observations.
    fn get_code_kind(&self) -> CodeKind;

    /// Processes work items on the current thread until the queue of `job` is closed.
    ///
    /// State that belongs to one job, such as a child process, is local to this call.
    /// [`Job::run_cases_sequentially`] provides the loop, with rate limiting, hooks and
    /// classification.
    fn run_job(&self, job: &Job);
}

/// Fails with a skipped reply if `input` has steps. Backends that cannot perform steps call this
/// function.
pub fn require_no_steps(input: &Input) -> CallResult<()> {
    match input.steps.is_empty() {
        true => Ok(()),
        false => Err(Reply::from_skip_reason(
            "only a worker or a tester can perform the steps of a path",
        )),
    }
}
