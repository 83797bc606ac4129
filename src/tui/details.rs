//! Formats cases, findings and values for all screens.

use itertools::Itertools;
use strum::VariantArray;

use super::theme::{self, DIM};
use super::widgets::Entry;
use crate::model::case::{Case, Input, Record};
use crate::model::finding::Finding;
use crate::model::observation::{Expectation, Expected, Observation};
use crate::model::value::{Value, Values};
use crate::report::format::format_timestamp;
use crate::unicode::Unit;

/// Formats the length of `value` in code points, in bytes, and in each other unit whose count
/// differs from the code point count.
pub fn format_lengths(value: &Value) -> String {
    let lengths =
        Unit::VARIANTS.iter().map(|&unit| (unit, unit.measure(value.bytes()))).collect_vec();
    let code_point_count = lengths.first().map(|(_, length)| *length);
    let is_reported = |(unit, length): &&(Unit, usize)| {
        matches!(unit, Unit::CodePoints | Unit::Bytes) || Some(*length) != code_point_count
    };
    lengths.iter().filter(is_reported).map(|(unit, length)| unit.format_length(*length)).join(", ")
}

/// Formats `expectation` as a predicate, such as `should be accepted`.
pub fn format_expectation(expectation: &Expectation) -> &'static str {
    match expectation.expected {
        Expected::Accept => "should be accepted",
        Expected::Reject => "should be rejected",
        Expected::Either => "may be accepted or rejected",
    }
}

/// Formats the expected rejection code and message, if `expectation` has a rejection.
pub fn format_rejection(expectation: &Expectation) -> Option<String> {
    let rejection = expectation.rejection.as_ref()?;
    let code = rejection.code.map(|code| format!("code {code}"));
    Some(
        code.into_iter()
            .chain(rejection.message.iter().map(|message| format!("\"{message}\"")))
            .join(", "),
    )
}

/// Returns the fields of `case` that have a value, with the focus field first. For a path, returns
/// the fields of its steps.
pub fn list_field_values(case: &Case) -> Vec<(&str, &Value)> {
    let Input { values, steps } = &case.input;
    let value_sets =
        steps.iter().map(|step| &step.values).chain(steps.is_empty().then_some(values));
    let mut fields = value_sets
        .flat_map(Values::iter)
        .filter_map(|(name, value)| Some((name, value?)))
        .collect_vec();
    fields.sort_by_key(|(name, _)| case.get_focus_field() != Some(name));
    fields
}

/// Returns a numbered entry for each step of `case`, followed by the step's values.
pub fn build_step_entries(case: &Case) -> impl Iterator<Item = Entry> {
    (1..).zip(&case.input.steps).flat_map(|(step_number, step)| {
        let values = step
            .values
            .iter()
            .filter_map(|(name, value)| Some(Entry::Value(format!("  {name}"), value?.clone())));
        [Entry::new_property(
            format!("Step {step_number}"),
            format!("{} (to {})", step.action, step.to),
        )]
        .into_iter()
        .chain(values)
    })
}

fn build_input_entries(case: &Case) -> impl Iterator<Item = Entry> {
    list_field_values(case)
        .into_iter()
        .filter(|_| case.input.steps.is_empty())
        .map(|(name, value)| Entry::Value(name.to_owned(), value.clone()))
        .chain(build_step_entries(case))
}

/// Returns entries for the message and the output of `observation`, omitting empty ones.
fn build_output_entries(observation: &Observation) -> impl Iterator<Item = Entry> {
    let message = Some(observation.message.trim())
        .filter(|message| !message.is_empty())
        .map(|message| Entry::new_property("Message", message));
    message.into_iter().chain(
        observation
            .output
            .clone()
            .filter(|output| !output.bytes().is_empty())
            .map(|output| Entry::Value("Output".into(), output)),
    )
}

/// Returns entries for the result, input and origin of `record`.
pub fn build_case_entries(record: &Record) -> Vec<Entry> {
    let case = &record.case;
    let expectation_text = format_expectation(&case.expectation);
    let result = match &record.result {
        Some(case_result) => Entry::Property(
            "Result".into(),
            format!(
                "{}: {}; it {expectation_text}",
                case_result.verdict,
                case_result.observation.format_outcome()
            ),
            theme::get_verdict_style(case_result.verdict),
        ),
        None => Entry::Property("Result".into(), format!("none yet; it {expectation_text}"), DIM),
    };
    let seed = case.seed.map(|seed| format!("seed {seed}"));
    let origin =
        [Some(case.get_origin().to_string()), case.focus.as_deref().map(String::from), seed]
            .into_iter()
            .flatten()
            .join(", ");
    let output_entries = record.get_observation().into_iter().flat_map(build_output_entries);
    [result]
        .into_iter()
        .chain(output_entries)
        .chain(build_input_entries(case))
        .chain([Entry::new_property("Origin", origin)])
        .collect()
}

/// Returns entries for the cause, minimal input and status of `finding`.
pub fn build_finding_entries(finding: &Finding) -> Vec<Entry> {
    let (details, case) = (&finding.details, &finding.details.minimal_case);
    let ticket = finding.ticket.as_ref().map(|ticket| format!(", {ticket}")).unwrap_or_default();
    let mut entries = vec![
        Entry::new_property("Cause", &details.explanation),
        Entry::new_property(
            "Observed",
            format!(
                "{}; it {}",
                details.observation.format_outcome(),
                format_expectation(&case.expectation)
            ),
        ),
    ];
    entries.extend(build_input_entries(case).chain(build_output_entries(&details.observation)));
    entries.push(Entry::new_property(
        "Status",
        format!("{}{ticket}; first seen {}", finding.status, format_timestamp(finding.opened_at)),
    ));
    entries
}

/// Formats `finding` on one line: its field or partition, and the explanation.
pub fn format_headline(finding: &Finding) -> String {
    let details = &finding.details;
    match details.minimal_case.focus.as_deref().zip(details.minimal_case.get_focus_field()) {
        Some((partition, _)) if !details.is_investigated => {
            format!(
                "{partition}: {}, {}",
                details.observation.format_outcome(),
                details.explanation
            )
        }
        Some((_, field)) => format!("{field}: {}", details.explanation),
        None => details.explanation.clone(),
    }
}
