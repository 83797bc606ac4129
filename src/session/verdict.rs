//! Converts the observation of a case to its result.

use super::state::queue::PendingCase;
use super::state::unique_values::{UseOutcome, UsedUniqueValues};
use crate::model::case::CaseResult;
use crate::model::observation::{Expectation, Observation, Observed, Verdict};
use crate::plan::Plan;
use crate::target::is_launch_failure;

/// Maximum length in bytes of the message that is stored for a passing case, which is sufficient
/// for the reason of a rejection.
const MAX_PASS_MESSAGE_BYTES: usize = 200;

/// Evaluates `observation` against the expectation of `pending_case`. A case that repeats a unique
/// value which has passed in this session stops being a sample, so that no later session retries
/// it.
pub fn evaluate_observation(
    pending_case: &mut PendingCase,
    mut observation: Observation,
    plan: &Plan,
    used_values: &UsedUniqueValues,
) -> CaseResult {
    if observation.observed == Observed::Rejected {
        let earlier_use = used_values.find_earlier_use(&pending_case.case);
        let original_observation = pending_case.original_observation.as_ref();
        if earlier_use.is_some()
            || original_observation.is_some_and(|earlier_observation| {
                !earlier_observation.has_same_symptom(&observation)
            })
        {
            pending_case.case.sample.take_if(|_| earlier_use == Some(UseOutcome::Passed));
            observation.observed = Observed::Skipped;
            observation.message.insert_str(
                0,
                "inconclusive: a unique value was rejected when it was sent again\n",
            );
        }
    }
    let expectation = &pending_case.case.expectation;
    if is_false_pass(expectation, &observation, plan) {
        observation.observed = Observed::Blocked;
    }
    let verdict = expectation.compute_verdict(&observation);
    if verdict == Verdict::Pass {
        observation.output = None;
        let message = &mut observation.message;
        let length = (0..=MAX_PASS_MESSAGE_BYTES).rfind(|&index| message.is_char_boundary(index));
        message.truncate(length.unwrap_or(0));
    }
    CaseResult { observation, verdict }
}

/// Returns whether `observation` would pass although the target never ran. A missing program would
/// otherwise pass every case that may be rejected.
fn is_false_pass(expectation: &Expectation, observation: &Observation, plan: &Plan) -> bool {
    let is_expected_code =
        expectation.rejection.as_ref().is_some_and(|rejection| rejection.code == observation.code);
    !is_expected_code
        && plan.target.as_ref().is_some_and(|target| is_launch_failure(target, observation))
        && expectation.compute_verdict(observation) == Verdict::Pass
}
