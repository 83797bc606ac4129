//! Formats numbers, times, cases, sessions and findings for all front ends.

use std::collections::BTreeMap;

use chrono::{DateTime, Local};
use itertools::Itertools;

use super::FindingRow;
use crate::evidence::PartitionState;
use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::finding::FailureDetails;
use crate::model::ids::{is_id, shorten_id};
use crate::model::observation::{Expectation, ExpectedRejection};
use crate::model::session::{SessionInfo, TimeSpent};
use crate::model::value::{Kind, Value};
use crate::store::{SessionRow, Store};
use crate::unicode::{Unit, escape_and_truncate, escape_message};

/// Formats the observed and the expected outcome of `details`.
pub fn format_result(details: &FailureDetails) -> String {
    let Expectation { expected, rejection } = &details.minimal_case.expectation;
    let mut expected_text = expected.to_string();
    if let Some(ExpectedRejection { code, message }) = rejection {
        expected_text.extend(code.map(|code| format!(" with code {code}")));
        expected_text.extend(
            message
                .iter()
                .map(|text| format!(" (message containing \"{}\")", escape_message(text, 100))),
        );
    }
    format!(
        "{}, where {expected_text} was expected",
        escape_message(details.observation.format_outcome(), 200)
    )
}

/// Formats `number` with thousands separators: `3,275`.
pub fn format_integer(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// Formats `item_count` with `noun`, whose plural must end in s: `1 case`, `3,275 cases`.
pub fn format_count(item_count: u64, noun: &str) -> String {
    format!("{} {noun}{}", format_integer(item_count), if item_count == 1 { "" } else { "s" })
}

/// Formats `fraction` as a percentage with three significant digits. It rounds up, so that a bound
/// is never understated.
pub fn format_percent(fraction: f64) -> String {
    let value = fraction * 100.0;
    if !value.is_normal() {
        return "0%".into();
    }
    let decimal_place_count = (2.0 - value.log10().floor()).clamp(0.0, 12.0) as i32;
    let scale = 10_f64.powi(decimal_place_count);
    format!("{}%", (value * scale - 1e-9).ceil() / scale)
}

fn to_local_time(timestamp_ms: i64) -> DateTime<Local> {
    DateTime::from_timestamp_millis(timestamp_ms).unwrap_or_default().with_timezone(&Local)
}

/// Formats `timestamp_ms` to the minute, in the local time zone.
pub fn format_timestamp(timestamp_ms: i64) -> String {
    to_local_time(timestamp_ms).format("%Y-%m-%d %H:%M").to_string()
}

/// Formats the date of `timestamp_ms`, in the local time zone.
pub fn format_day(timestamp_ms: i64) -> String {
    to_local_time(timestamp_ms).format("%Y-%m-%d").to_string()
}

/// Formats the number of partitions in each state, worst first: `1 failing, 4 met`.
pub fn format_state_counts(states: &BTreeMap<PartitionState, u64>) -> String {
    states
        .iter()
        .map(|(state, partition_count)| format!("{} {state}", format_integer(*partition_count)))
        .join(", ")
}

/// Formats `duration_ms` in at most two units: `42s`, `12m 05s`, `1h 30m`.
pub fn format_duration(duration_ms: u64) -> String {
    match duration_ms / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Formats `time` by activity: `42s setup, 12m 05s testing, 0s investigating`.
pub fn format_time_spent(time: TimeSpent) -> String {
    let [setup, testing, investigating] =
        [time.setup_ms, time.testing_ms, time.investigating_ms].map(format_duration);
    format!("{setup} setup, {testing} testing, {investigating} investigating")
}

/// Returns the session's build label, or its short id if the build has no label.
pub fn format_session_build(session_info: &SessionInfo) -> &str {
    if session_info.has_build_label() { &session_info.build } else { shorten_id(&session_info.id) }
}

/// Returns `label`, shortened if it has the form of a session id, as for an unlabelled build.
pub fn format_build_label(label: &str) -> &str {
    if is_id(label) { shorten_id(label) } else { label }
}

/// Returns the non-empty properties of the session `row`, as labels and escaped values.
pub fn list_session_properties(
    store: &Store,
    row: &SessionRow,
) -> Result<Vec<(&'static str, String)>> {
    let session_info = &row.info;
    let attributes = store.list_attributes(&session_info.id)?;
    let results =
        attributes.iter().map(|(_, attribute)| &attribute.text).filter(|text| !text.is_empty());
    let properties = [
        ("session", format!("{} ({})", session_info.id, session_info.kind)),
        ("plan", session_info.plan.clone()),
        ("charter", session_info.charter.clone().unwrap_or_default()),
        ("areas", session_info.areas.join(", ")),
        ("build", format_session_build(session_info).to_owned()),
        ("seed", session_info.seed.to_string()),
        ("tester", session_info.tester.clone()),
        ("started", format_timestamp(session_info.started_at)),
        ("time", format_time_spent(session_info.time)),
        ("verdicts", row.verdicts.to_string()),
        (
            "ending",
            session_info.end_reason.map_or("open".into(), |end_reason| end_reason.to_string()),
        ),
        ("concluded", results.format("; ").to_string()),
        ("reviewed by", row.reviewer.clone().unwrap_or_default()),
        ("voided", session_info.voided.clone().unwrap_or_default()),
    ];
    let non_empty_properties = properties.into_iter().filter(|(_, value)| !value.is_empty());
    Ok(non_empty_properties.map(|(label, value)| (label, escape_message(value, 2000))).collect())
}

/// Returns the non-empty properties of the finding `row`, as labels and escaped values.
pub fn list_finding_properties(row: &FindingRow) -> Vec<(&'static str, String)> {
    const MAX_PROPERTY_WIDTH: usize = 400;
    let (finding, details) = (&row.finding, &row.finding.details);
    let escape_text = |text: &str| escape_message(text, MAX_PROPERTY_WIDTH);
    let first_occurrence = row.first_occurrence.as_ref().map(|first_occurrence| {
        format!(
            "{} on build {}, by {}",
            format_timestamp(finding.opened_at),
            escape_text(format_build_label(&first_occurrence.build)),
            row.describe_origin()
        )
    });
    let properties = [
        ("finding", escape_text(&finding.id)),
        ("status", finding.status.to_string()),
        ("ticket", escape_text(finding.ticket.as_deref().unwrap_or_default())),
        ("plan", escape_text(&finding.plan)),
        ("partitions", escape_text(&row.partitions.join(", "))),
        ("cause", escape_text(&details.explanation)),
        ("minimal", format_case_input(&details.minimal_case, MAX_PROPERTY_WIDTH)),
        ("result", format_result(details)),
        ("message", escape_text(details.observation.message.trim())),
        ("first seen", first_occurrence.unwrap_or_default()),
    ];
    properties.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}

/// Escapes `value` and truncates it to about `max_width`. Text is quoted, and truncated text is
/// followed by its length.
pub fn format_value(value: &Value, max_width: usize) -> String {
    let formatted_text = escape_and_truncate(value.bytes(), max_width);
    match value.kind() {
        Kind::Text if value.bytes().len() > max_width && formatted_text.ends_with('…') => {
            format!(
                "\"{formatted_text}\" ({})",
                Unit::CodePoints.format_length(Unit::CodePoints.measure(value.bytes()))
            )
        }
        Kind::Text => format!("\"{formatted_text}\""),
        Kind::Number | Kind::Date => formatted_text,
    }
}

/// Formats and escapes the steps of `case`. Without steps, formats its focus field, or all fields
/// if it has no focus field.
pub fn format_case_input(case: &Case, max_width: usize) -> String {
    if !case.input.steps.is_empty() {
        return escape_and_truncate(
            case.input.steps.iter().map(|step| &step.action).join(" > "),
            max_width * 2,
        );
    }
    let fields = case
        .input
        .values
        .iter()
        .filter(|(name, _)| case.get_focus_field().is_none_or(|focus| focus == *name));
    fields
        .filter_map(|(name, value)| {
            Some(format!("{} = {}", escape_and_truncate(name, 40), format_value(value?, max_width)))
        })
        .join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentage_is_never_rounded_down() {
        let percentages =
            [0.009_969, 0.95, 0.01, 0.010_001, 1.0, 0.0, 0.000_000_6, 0.999].map(format_percent);
        assert_eq!(
            percentages,
            ["0.997%", "95%", "1%", "1.01%", "100%", "0%", "0.00006%", "99.9%"]
        );
    }

    #[test]
    fn counts_are_grouped_and_agree_in_number() {
        assert_eq!(
            [1, 0, 1_112_064].map(|n| format_count(n, "case")),
            ["1 case", "0 cases", "1,112,064 cases"]
        );
    }

    #[test]
    fn durations_have_at_most_two_units() {
        assert_eq!([999, 725_000, 5_400_000].map(format_duration), ["0s", "12m 05s", "1h 30m"]);
    }
}
