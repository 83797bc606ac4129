//! Decides whether a cause or a finding covers a case. It compares structured data only.

use crate::model::case::{Case, Record, Step};
use crate::model::cause::Cause;
use crate::model::finding::{FailureDetails, Finding};
use crate::model::observation::Observation;
use crate::model::symptom::Symptom;
use crate::model::value::Value;
use crate::plan::Plan;
use crate::session::diagnosis::Diagnosis;

/// Returns the index of the partition that `case` tests, and the value in its field.
pub fn find_focus<'a>(plan: &Plan, case: &'a Case) -> Option<(usize, &'a Value)> {
    plan.partitions.find_index(case.focus.as_ref()?).zip(case.get_focus_value())
}

/// Returns the partition index and the value that `case` tests in the field `field_name`, as its
/// focus or in a combination.
pub fn find_tested_value<'a>(
    plan: &Plan,
    case: &'a Case,
    field_name: &str,
) -> Option<(usize, &'a Value)> {
    let partition_id =
        case.focus.iter().chain(&case.cells).find(|id| id.get_field_name() == field_name)?;
    plan.partitions.find_index(partition_id).zip(case.input.values.get(field_name))
}

/// Returns the step of a path `case` at which the target stopped.
pub fn find_failing_step<'a>(case: &'a Case, observation: &Observation) -> Option<&'a Step> {
    case.input.steps.get(observation.step?.checked_sub(1)? as usize)
}

/// Returns whether the target accepted the input of `failure`, and only its output was wrong.
pub fn is_wrong_output(failure: &Record) -> bool {
    failure.get_observation().is_some_and(|observation| observation.symptom == Symptom::WrongOutput)
}

/// Returns whether two failures have the same symptom and the same focus field.
pub fn has_same_signature(a: &FailureDetails, b: &FailureDetails) -> bool {
    a.observation.has_same_symptom(&b.observation)
        && a.minimal_case.get_focus_field() == b.minimal_case.get_focus_field()
}

/// Returns whether the cause in `details` predicts that `case` fails.
pub fn is_predicted(plan: &Plan, details: &FailureDetails, case: &Case) -> bool {
    details
        .cause
        .as_ref()
        .is_some_and(|cause| is_cause_present(plan, cause, &details.minimal_case, case))
}

/// Returns whether `existing_details` has an undetermined cause, and the cause in `new_details`
/// covers its minimal input.
pub fn is_determined_by(
    plan: &Plan,
    existing_details: &FailureDetails,
    new_details: &FailureDetails,
) -> bool {
    existing_details.cause == Some(Cause::Undetermined)
        && new_details
            .cause
            .as_ref()
            .zip(find_focus(plan, &existing_details.minimal_case))
            .is_some_and(|(cause, (partition_index, value))| {
                cause.covers(value, &plan.partitions[partition_index].domain)
            })
}

/// Returns whether `case`, which failed during the analysis that led to `diagnosis`, may be
/// assigned to its finding. A diagnosis with no cause makes no prediction that `case` could
/// contradict.
pub fn is_explained(plan: &Plan, diagnosis: &Diagnosis, case: &Case) -> bool {
    match diagnosis.get_cause() {
        None | Some(Cause::Undetermined) => true,
        Some(cause) => {
            case.input == diagnosis.minimal_case.input
                || is_cause_present(plan, cause, &diagnosis.minimal_case, case)
        }
    }
}

/// Returns whether `finding` accounts for `failure`.
pub fn is_covered(plan: &Plan, finding: &Finding, failure: &Record) -> bool {
    let Some(observation) = failure.get_observation() else { return false };
    let (details, case) = (&finding.details, &failure.case);
    if details.observation.has_same_symptom(observation) {
        let cells = &details.minimal_case.cells;
        return details.minimal_case.input == case.input
            || is_predicted(plan, details, case)
            || cells.len() > 1 && cells.iter().all(|cell| case.cells.contains(cell))
            || has_same_failing_transition(details, case, observation);
    }
    // A character that crashes the target may, in another context, only corrupt the output. A
    // tolerated finding must not mask that wrong output.
    is_wrong_output(failure)
        && finding.status.should_fail_job()
        && matches!(details.cause, Some(Cause::Characters { .. }))
        && is_predicted(plan, details, case)
}

/// Returns whether `cause` covers the value that `case` tests in the focus field of `minimal_case`.
fn is_cause_present(plan: &Plan, cause: &Cause, minimal_case: &Case, case: &Case) -> bool {
    let tested_value = minimal_case
        .get_focus_field()
        .and_then(|field_name| find_tested_value(plan, case, field_name));
    tested_value.is_some_and(|(partition_index, value)| {
        cause.covers(value, &plan.partitions[partition_index].domain)
    })
}

fn has_same_failing_transition(
    details: &FailureDetails,
    case: &Case,
    observation: &Observation,
) -> bool {
    let known_step = find_failing_step(&details.minimal_case, &details.observation);
    (known_step.zip(find_failing_step(case, observation)))
        .is_some_and(|(a, b)| (&a.from, &a.action, &a.to) == (&b.from, &b.action, &b.to))
}
