//! Checks the output of a case against `echo`, `check` and the result of `reference`.

use rust_decimal::Decimal;

use super::reply::{get_output_or_empty, make_observation};
use super::sanitize::format_redacted_error;
use super::secrets::Secrets;
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::{Kind, Value, Values};
use crate::plan::target::spec::TargetSettings;
use crate::platform::is_launch_failure_code;
use crate::unicode;

/// Removes one trailing line feed from the output, if the plan sets `newline`.
pub fn trim_newline(observation: &mut Observation, settings: &TargetSettings) {
    if let Some(output) = observation.output.as_mut().filter(|_| settings.trims_newline)
        && let Some(line) = output.bytes().strip_suffix(b"\n")
    {
        *output = Value::text(line);
    }
}

/// Changes an accepted `observation` to broke if its output fails `echo` or `check`.
pub fn check_output(
    observation: &mut Observation,
    values: &Values,
    settings: &TargetSettings,
    secrets: &Secrets,
) {
    if observation.observed != Observed::Accepted {
        return;
    }
    if let Some(field) = &settings.echo
        && let Some(expected) = values.get(field)
        && let Some(difference) = find_difference(expected, observation.output.as_ref(), secrets)
    {
        return mark_outcome_broke(observation, Symptom::WrongOutput, &difference);
    }
    let Some(check) = &settings.check else { return };
    let mut variables = values.clone();
    variables.set("output", Some(get_output_or_empty(observation)));
    let reason = match check.holds(&variables) {
        Ok(true) => return,
        Ok(false) => format!("`{}` is false", check.source()),
        Err(error) => format_redacted_error(&error, observation, secrets),
    };
    mark_outcome_broke(observation, Symptom::CheckFailed, &reason);
}

/// Changes an accepted or rejected `observation` to broke if it differs from `reference`, and to
/// blocked or skipped if `reference` has no usable result.
pub fn compare_with_reference(
    observation: &mut Observation,
    reference: &Observation,
    secrets: &Secrets,
) {
    let only_reference_failed_to_launch =
        reference.code.is_some_and(is_launch_failure_code) && reference.code != observation.code;
    match (observation.observed, reference.observed) {
        (Observed::Accepted, Observed::Accepted) => {
            let (expected, actual) = (get_output_or_empty(reference), observation.output.as_ref());
            if let Some(difference) = find_difference(&expected, actual, secrets) {
                mark_outcome_broke(observation, Symptom::OutputDiffersFromReference, &difference);
            }
        }
        (_, Observed::Rejected) if only_reference_failed_to_launch => {
            *observation = make_reference_failure(reference);
        }
        (Observed::Rejected, Observed::Rejected) => {}
        (_, Observed::Rejected) => {
            mark_outcome_broke(observation, Symptom::AcceptedUnlikeReference, &reference.message);
        }
        (_, Observed::Accepted) => {
            mark_outcome_broke(observation, Symptom::RejectedUnlikeReference, &reference.message);
        }
        (_, Observed::Skipped) => *observation = reference.clone(),
        (_, Observed::Broke | Observed::Blocked) => {
            *observation = make_reference_failure(reference)
        }
    }
}

fn make_reference_failure(reference: &Observation) -> Observation {
    let message = format!("the reference failed: {}\n{}", reference.symptom, reference.message);
    make_observation(Observed::Blocked, Symptom::ReferenceFailed, message)
}

fn mark_outcome_broke(observation: &mut Observation, symptom: Symptom, reason: &str) {
    observation.observed = Observed::Broke;
    observation.symptom = symptom;
    observation.message = format!("{reason}\n{}", observation.message).trim().into();
}

/// Describes how `output` differs from `expected`. Returns `None` if they are equal.
fn find_difference(expected: &Value, output: Option<&Value>, secrets: &Secrets) -> Option<String> {
    let actual = output.map_or(&[][..], Value::bytes);
    if expected.bytes() == actual || output.is_some_and(|output| is_same_number(expected, output)) {
        return None;
    }
    let (expected, actual) = (secrets.redact_bytes(expected.bytes()), secrets.redact_bytes(actual));
    Some(if output.is_none() {
        "the target produced no output".into()
    } else if actual.strip_suffix(b"\n") == Some(&expected) {
        "the output ends in an extra line break; if every output does, set `newline` (--newline)"
            .into()
    } else {
        let difference = unicode::find_difference(&expected, &actual);
        difference.map_or_else(
            || "the output differs in a secret".into(),
            |difference| difference.to_string(),
        )
    })
}

/// Returns whether `expected` and `output` are numbers of equal value. JSON libraries reformat
/// numbers, so the text is not compared.
fn is_same_number(expected: &Value, output: &Value) -> bool {
    let parse_decimal = |value: &Value| {
        let digits = value.as_str()?;
        Decimal::from_str_exact(digits).or_else(|_| Decimal::from_scientific(digits)).ok()
    };
    (expected.kind(), output.kind()) == (Kind::Number, Kind::Number)
        && parse_decimal(expected).is_some_and(|expected| Some(expected) == parse_decimal(output))
}
