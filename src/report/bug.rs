//! Renders a finding as a Markdown bug report for an issue tracker.

use std::fmt::Write;

use itertools::Itertools;
use strum::VariantArray;

use super::format::{self, format_timestamp};
use super::markdown::escape_markdown;
use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::ids::shorten_id;
use crate::model::observation::{Expectation, Expected};
use crate::model::session::SessionInfo;
use crate::model::value::{Kind, Value};
use crate::store::Store;
use crate::unicode::decoder::{self, Column};
use crate::unicode::{Unit, escape_and_truncate, escape_message, escape_to_ascii_and_truncate};

/// The maximum number of rows in the code point table. A run of equal code points is one row.
const MAX_NAMED_CODE_POINTS: usize = 32;
/// The width at which values and messages are truncated. A replay uses the full values.
const MAX_TEXT_WIDTH: usize = 2_000;
/// The maximum number of lines of the target's message.
const MAX_MESSAGE_LINES: usize = 40;
/// The maximum number of cases in one scan for the minimal case.
const MAX_SEARCHED_CASES: usize = 20_000;

/// Renders the bug report of `finding`, from the latest session in which it failed.
pub fn render_markdown(store: &Store, finding: &Finding) -> Result<String> {
    let (details, case) = (&finding.details, &finding.details.minimal_case);
    let subject = case
        .get_focus_field()
        .map(|field| format!(" in {}", format_untrusted_code(field)))
        .unwrap_or_default();
    let title = format!(
        "## {}{subject}: {}",
        capitalize_first_letter(&escape_text(&details.observation.format_outcome())),
        escape_text(&details.explanation)
    );
    let mut properties = vec![
        ("Expected", format_expectation(&case.expectation)),
        ("Observed", escape_text(&details.observation.format_outcome())),
    ];
    let session = find_latest_failing_session(store, finding)?;
    if let Some(session_info) = &session {
        properties
            .push(("Build", format_untrusted_code(format::format_session_build(session_info))));
        let session_summary = format!(
            "{} by {}, {}, seed {}",
            shorten_id(&session_info.id),
            session_info.tester,
            format_timestamp(session_info.started_at),
            session_info.seed
        );
        properties.push(("Session", escape_text(&session_summary)));
    }
    properties.push((
        "Finding",
        format!(
            "{} of the plan {}",
            format_untrusted_code(shorten_id(&finding.id)),
            format_untrusted_code(&finding.plan)
        ),
    ));
    properties.extend(finding.ticket.iter().map(|ticket| ("Ticket", escape_text(ticket))));
    let mut parts = vec![
        title,
        properties.iter().map(|(label, value)| format!("- **{label}:** {value}")).join("\n"),
    ];
    parts.push(
        if details.cause.is_some() { "### Minimal failing input" } else { "### Failing input" }
            .into(),
    );
    parts.extend(format_input(case));
    if !details.observation.message.trim().is_empty() {
        let message_lines = details
            .observation
            .message
            .trim()
            .lines()
            .take(MAX_MESSAGE_LINES)
            .map(|line| escape_message(line, MAX_TEXT_WIDTH));
        parts.extend([
            "### Message".into(),
            format_code_block(&message_lines.format("\n").to_string()),
        ]);
    }
    if let Some(output) = &details.observation.output {
        parts.extend([
            "### Output".into(),
            format_code_block(&escape_and_truncate(output.bytes(), MAX_TEXT_WIDTH)),
        ]);
    }
    if let Some(session_info) = &session {
        let selector = find_minimal_case_index(store, session_info, finding)?
            .map_or("--failures".into(), |index| format!("--case {index}"));
        parts.extend([
            "### To reproduce".into(),
            format_code_block(&format!(
                "sortie replay {} {selector}",
                escape_and_truncate(shorten_id(&session_info.id), 8)
            )),
        ]);
    }
    Ok(parts.join("\n\n") + "\n")
}

fn find_latest_failing_session(store: &Store, finding: &Finding) -> Result<Option<SessionInfo>> {
    for session_info in
        store.list_sessions()?.into_iter().filter(|session_info| session_info.plan == finding.plan)
    {
        if store
            .list_occurrences(&session_info.id)?
            .iter()
            .any(|occurrence| occurrence.failure_count > 0 && occurrence.finding.id == finding.id)
        {
            return Ok(Some(session_info));
        }
    }
    Ok(None)
}

/// Returns the index of the case of the session `session_info` that failed with the minimal input
/// of `finding`.
fn find_minimal_case_index(
    store: &Store,
    session_info: &SessionInfo,
    finding: &Finding,
) -> Result<Option<u64>> {
    let minimal_case = &finding.details.minimal_case;
    // A minimization probe follows the failure that it minimizes, and a recheck is near index 0.
    for start_index in minimal_case.provenance.get_minimized_index().into_iter().chain([0]) {
        let (mut case_index, mut searched_count) = (None, 0);
        store.for_each_case(&session_info.id, start_index, |record| {
            searched_count += 1;
            case_index = (record.finding.as_ref() == Some(&finding.id)
                && record.case.input == minimal_case.input)
                .then_some(record.index);
            Ok(case_index.is_none() && searched_count < MAX_SEARCHED_CASES)
        })?;
        if case_index.is_some() {
            return Ok(case_index);
        }
    }
    Ok(None)
}

fn format_expectation(Expectation { expected, rejection }: &Expectation) -> String {
    let mut text = match expected {
        Expected::Accept => "accepted",
        Expected::Reject => "rejected",
        Expected::Either => "accepted or rejected",
    }
    .to_owned();
    if let Some(rejection) = rejection {
        text.extend(rejection.code.map(|code| format!(", with code {code}")));
        text.extend(rejection.message.iter().map(|message| {
            format!(", with a message containing {}", format_untrusted_code(message))
        }));
    }
    text
}

/// Formats the focus value of `case` in detail, then its other fields and its steps.
fn format_input(case: &Case) -> Vec<String> {
    let format_field = |(name, value): (&str, Option<&Value>)| {
        Some(format!(
            "{} = {}",
            format_untrusted_code(name),
            format_code_span(&format::format_value(value?, MAX_TEXT_WIDTH))
        ))
    };
    let other_fields = case
        .input
        .values
        .iter()
        .filter(|(name, _)| case.get_focus_field() != Some(name))
        .filter_map(format_field);
    let other_fields = other_fields.map(|field| format!("- {field}")).join("\n");
    let steps = (1..).zip(&case.input.steps).map(|(step_number, step)| {
        format!(
            "{step_number}. {} {}",
            escape_text(&step.action),
            step.values.iter().filter_map(format_field).join(", ")
        )
        .trim_end()
        .to_owned()
    });
    let mut parts = case.get_focus_value().map(format_focus_value).unwrap_or_default();
    parts.extend(
        (!parts.is_empty() && !other_fields.is_empty()).then(|| "The other fields:".to_owned()),
    );
    parts.extend(
        [other_fields, steps.format("\n").to_string()].into_iter().filter(|part| !part.is_empty()),
    );
    parts
}

fn format_focus_value(value: &Value) -> Vec<String> {
    let bytes = value.bytes();
    if bytes.is_empty() {
        return vec!["The field is empty.".into()];
    }
    let value_block = format_code_block(&escape_and_truncate(bytes, MAX_TEXT_WIDTH));
    if value.kind() != Kind::Text {
        return vec![value_block];
    }
    let lengths =
        Unit::VARIANTS.iter().map(|unit| unit.format_length(unit.measure(bytes))).join(", ");
    let escaped_text =
        format_code_span(&format!("\"{}\"", escape_to_ascii_and_truncate(bytes, MAX_TEXT_WIDTH)));
    let mut runs =
        decoder::iter_rows(bytes).dedup_by_with_count(|a, b| a.segment.bytes == b.segment.bytes);
    let mut table = String::from("| Code point | Name | UTF-8 |\n|---|---|---|");
    for (repeat_count, row) in runs.by_ref().take(MAX_NAMED_CODE_POINTS) {
        let [code_point, name, utf8] =
            [Column::CodePoint, Column::Name, Column::Utf8].map(|column| row.format_cell(column));
        let repeat_suffix =
            if repeat_count > 1 { format!(" ({repeat_count} times)") } else { String::new() };
        _ = write!(table, "\n| {code_point} | {}{repeat_suffix} | {utf8} |", escape_text(&name));
    }
    table.extend(runs.next().map(|_| "\n| | and more | |"));
    vec![value_block, format!("Escaped: {escaped_text} ({lengths})"), table]
}

fn capitalize_first_letter(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

/// Escapes untrusted `text` to one line, with no Markdown or issue tracker markup.
fn escape_text(text: &str) -> String {
    escape_markdown(&escape_message(text, MAX_TEXT_WIDTH))
}

fn format_untrusted_code(text: &str) -> String {
    format_code_span(&escape_and_truncate(text, MAX_TEXT_WIDTH))
}

/// Returns a run of at least `min_length` backticks that is longer than any run in `text`.
fn make_fence(text: &str, min_length: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(min_length, usize::max))
}

fn format_code_span(text: &str) -> String {
    let (fence, padding) = (make_fence(text, 1), if text.contains('`') { " " } else { "" });
    format!("{fence}{padding}{text}{padding}{fence}")
}

fn format_code_block(text: &str) -> String {
    let fence = make_fence(text, 3);
    format!("{fence}text\n{text}\n{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_in_a_value_do_not_end_its_code_span() {
        assert_eq!(format_code_span("a``b"), "``` a``b ```");
        assert_eq!(format_code_block("```"), "````text\n```\n````");
    }

    #[test]
    fn markup_in_prose_is_escaped() {
        assert_eq!(escape_text("<b>[x](y)\n@a"), r"&lt;b\>\[x\](y)\\n\@a");
    }

    #[test]
    fn equal_code_points_share_a_row() {
        let table = format_focus_value(&Value::text("aaa\u{202E}")).pop().unwrap();
        assert!(table.contains("| U+0061 | LATIN SMALL LETTER A (3 times) | 61 |\n| U+202E | RIGHT-TO-LEFT OVERRIDE |"), "{table}");
    }
}
