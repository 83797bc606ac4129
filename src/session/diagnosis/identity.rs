//! Computes finding ids. Separate stores and releases must agree on them, so this file is frozen.
//!
//! The encoding of an explanation reads as English, but it is only ever hashed.

use itertools::Itertools;

use super::explanation::Explanation;
use crate::model::cause::Cause;
use crate::model::ids::{FindingId, SessionId};
use crate::model::observation::{Observation, Observed};
use crate::session::hashing::compute_hex_hash;
use crate::store::format::identity::{encode_cause, encode_cause_json, encode_symptom};
use crate::unicode::display;

/// Returns the id of an analyzed finding. `field_name` names its focus field, or is empty if it has
/// none.
pub fn compute_finding_id(
    plan_name: &str,
    field_name: &str,
    observation: &Observation,
    explanation: &Explanation,
) -> FindingId {
    let symptom_key = encode_symptom(&observation.symptom);
    let explanation_key = encode_explanation(explanation);
    let (symptom_key, explanation_key) = (&*symptom_key, explanation_key.as_str());
    compute_hex_hash(&[
        &plan_name,
        &field_name,
        &observation.observed,
        &symptom_key,
        &explanation_key,
    ])
    .into()
}

/// Returns the id to try next when `used_id` belongs to a finding with a cause other than `cause`.
pub fn compute_alternative_id(used_id: &FindingId, cause: Option<&Cause>) -> FindingId {
    compute_hex_hash(&[&used_id.as_str(), &encode_cause_json(cause).as_str()]).into()
}

/// Returns the id of the placeholder finding that the failure at `case_index` of a session opens.
pub fn compute_placeholder_id(
    session_id: &SessionId,
    case_index: u64,
    observed: Observed,
) -> FindingId {
    compute_hex_hash(&[&session_id.as_str(), &case_index, &observed]).into()
}

fn encode_explanation(explanation: &Explanation) -> String {
    match explanation {
        Explanation::Untriaged => "not narrowed yet".into(),
        Explanation::Cause(cause) => encode_cause(cause),
        Explanation::Combination { partitions, causes } => {
            let mut key = format!("Fails on {}", partitions.iter().map(display).join(" with "));
            for (partition, cause) in causes {
                key += &format!(". In {}: {}", display(partition), encode_cause(cause));
            }
            key
        }
        Explanation::Transition { from: from_state, action, to: to_state } => {
            match [from_state, action, to_state].map(display) {
                [from_state, action, to_state] if action.is_empty() => {
                    format!("Fails on the way from {from_state} to {to_state}")
                }
                [from_state, action, to_state] => {
                    format!("Fails at {action}, on the way from {from_state} to {to_state}")
                }
            }
        }
        Explanation::WholeInput => "Fails on this input, which has no one field to narrow".into(),
        // The measured rate differs from run to run.
        Explanation::Flaky { .. } => "flaky".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_explanation_keeps_its_frozen_encoding() {
        let build_transition = |action: &str| Explanation::Transition {
            from: "cart".into(),
            action: action.into(),
            to: "paid".into(),
        };
        let length = Cause::Length { from: 8, to: None, unit: None, passing_length: Some(7) };
        let combination = Explanation::Combination {
            partitions: vec!["a.long".into(), "b.on".into()],
            causes: vec![("a.long".into(), length)],
        };
        let expected_encodings = [
            (Explanation::Untriaged, "not narrowed yet"),
            (Explanation::WholeInput, "Fails on this input, which has no one field to narrow"),
            (Explanation::Flaky { failure_count: 3, attempt_count: 20 }, "flaky"),
            (build_transition(""), "Fails on the way from cart to paid"),
            (build_transition("pay"), "Fails at pay, on the way from cart to paid"),
            (
                combination,
                "Fails on a.long with b.on. In a.long: \
                 Fails at a length of 8 characters or more; 7 passes",
            ),
        ];
        for (explanation, expected) in expected_encodings {
            assert_eq!(encode_explanation(&explanation), expected);
        }
    }
}
