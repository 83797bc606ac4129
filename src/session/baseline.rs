//! The baseline policy: when the known-good case is due, and how its result affects the session.

use super::context::SessionContext;
use super::coroutine::{EarlyExit, StepResult};
use super::policy::BaselineFailureAction;
use super::state::baseline::BaselineState;
use super::state::queue::PendingCase;
use super::state::unique_values::has_unique_field;
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::observation::Verdict;
use crate::model::session::EndReason;
use crate::plan::Plan;
use crate::store::Change;
use crate::unicode::{escape_message, format_escaped_json};

/// Maximum number of attempts for a blocked baseline, such as a rate-limited one, before the
/// session is aborted.
const MAX_BLOCKED_ATTEMPTS: u32 = 3;

/// The effect of a baseline result on the session.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BaselineOutcome {
    Verified,
    Repeat,
    Aborted(EndReason),
}

/// Returns whether a baseline must be sent before the session continues. No case may be in flight.
pub fn is_baseline_due(context: &SessionContext) -> bool {
    context.with_state(|state| {
        let verified_case_count = state.baseline.verified_case_count;
        let has_unverified_cases = verified_case_count != state.queue.next_index();
        verified_case_count == 0
            || has_unverified_cases && context.policy.baseline.repeats_at_checkpoints
    })
}

/// Generates the baseline that is the session's next case.
pub fn generate_next_baseline(context: &SessionContext) -> Result<PendingCase> {
    Ok(context.generator.generate_baseline(context.get_next_index())?.into())
}

/// Updates the state with the `record` of a baseline. An abort records its reason, and blocks the
/// cases since the last passing baseline.
pub fn apply_baseline_result(context: &SessionContext, record: &Record) -> BaselineOutcome {
    use BaselineFailureAction::{Abort, Repeat};
    context.with_state(|state| {
        let baseline = &mut state.baseline;
        let end_reason = match (record.get_verdict(), context.policy.baseline.on_failure) {
            (Some(Verdict::Pass), _) | (Some(Verdict::Skipped), Repeat) => {
                let verified_case_count = record.index + 1;
                *baseline = BaselineState { verified_case_count, ..BaselineState::default() };
                return BaselineOutcome::Verified;
            }
            (_, Repeat) => {
                baseline.verified_case_count = 0;
                return BaselineOutcome::Repeat;
            }
            (Some(Verdict::Blocked), Abort)
                if baseline.blocked_attempt_count + 1 < MAX_BLOCKED_ATTEMPTS =>
            {
                baseline.blocked_attempt_count += 1;
                return BaselineOutcome::Repeat;
            }
            (Some(Verdict::Fail), Abort) => EndReason::BaselineFailed,
            (_, Abort) => EndReason::Blocked,
        };
        state.recorder.record_abort_reason(format_abort_reason(&context.plan, baseline, record));
        state.recorder.record_change(Change::Block {
            from: baseline.verified_case_count,
            reason: "the next baseline did not pass".into(),
        });
        BaselineOutcome::Aborted(end_reason)
    })
}

/// Waits for all cases in flight, then runs the plan's baseline if one is due.
pub async fn verify_baseline(context: &SessionContext) -> StepResult<()> {
    context.wait_until_idle().await;
    if is_baseline_due(context) {
        run_baseline(context, || generate_next_baseline(context)).await?;
    }
    Ok(())
}

/// Sends the cases from `build_baseline` until the setup is verified or the session is aborted.
pub async fn run_baseline(
    context: &SessionContext,
    build_baseline: impl Fn() -> Result<PendingCase>,
) -> StepResult<()> {
    context.wait_until_idle().await;
    loop {
        let record = context.run_case(build_baseline()?).await;
        match apply_baseline_result(context, &record) {
            BaselineOutcome::Verified => return Ok(()),
            BaselineOutcome::Repeat => {}
            BaselineOutcome::Aborted(reason) => return Err(EarlyExit::Ended(reason)),
        }
    }
}

fn format_abort_reason(plan: &Plan, baseline: &BaselineState, record: &Record) -> String {
    let (values, result) = format_record(record);
    let mut reason = format!("the baseline {values} should pass, but the result was: {result}");
    if let Some(index) = baseline.verified_case_count.checked_sub(1) {
        reason +=
            &format!("; it passed as case {index}, so a later case may have damaged the target");
        if let Some(first_record) = &baseline.first_non_passing_record {
            let (index, (values, result)) = (first_record.index, format_record(first_record));
            reason +=
                &format!("; the first that did not pass was case {index}, {values}: {result}");
        }
    }
    if record.get_verdict() == Some(Verdict::Fail) && has_unique_field(plan) {
        reason +=
            "; each baseline has a new value in each unique field, which may cause the failure";
    }
    reason
}

/// Formats the values of `record`, and its outcome with the target's message.
fn format_record(record: &Record) -> (String, String) {
    let result = record.get_observation().map(|observation| match observation.message.trim() {
        "" => observation.format_outcome(),
        message => format!("{}: {}", observation.format_outcome(), escape_message(message, 400)),
    });
    (format_escaped_json(&record.case.input.values, 200), result.unwrap_or_default())
}
