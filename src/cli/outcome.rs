//! Reports the outcome of a session as text, as JSON and as an exit code.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Exit, Globals, output};
use crate::evidence::{BOUND_CAVEAT, PartitionState};
use crate::model::error::Result;
use crate::model::finding::OccurrenceKind;
use crate::model::ids::shorten_id;
use crate::model::observation::Verdict;
use crate::model::session::{EndReason, SessionKind};
use crate::report::format::{format_case_input, format_count, format_percent, format_result};
use crate::session::query::{
    Difference, Summary, for_each_verdict_change, list_evidence_scopes, load_stored_plan,
};
use crate::store::{FindingOccurrence, Store};
use crate::target::extract_error_summary;
use crate::unicode::{escape_and_truncate, escape_message, format_escaped_json};

/// The maximum number of a replay's verdict changes in JSON output.
const MAX_LISTED_CHANGES: usize = 1000;

/// The maximum number of a replay's verdict changes in text output.
const MAX_PRINTED_CHANGES: usize = 20;

pub fn compute_exit_code(summary: &Summary) -> Exit {
    match summary.info.end_reason {
        None => Exit::Interrupted,
        Some(EndReason::BaselineFailed | EndReason::Blocked) => Exit::CouldNotTest,
        Some(_) if summary.should_fail_job() => Exit::Failures,
        Some(_) if !summary.has_tested_case => Exit::CouldNotTest,
        Some(_) => Exit::Success,
    }
}

/// Prints the outcome to stdout. If the session ended early, prints the reason to stderr.
pub fn print_outcome(store: &Store, summary: &Summary, globals: &Globals) -> Result<()> {
    if globals.json {
        output::print_json(&build_json(store, summary)?)
    } else {
        output::print_stdout(format_outcome(store, summary)?)
    }?;
    let id = shorten_id(&summary.info.id);

    match summary.info.end_reason {
        None => output::print_stderr(format_args!("`sortie resume {id}` continues the session")),
        Some(EndReason::BaselineFailed | EndReason::Blocked) => {
            report_could_not_test(summary.get_abort_reason().unwrap_or_default());
        }
        Some(EndReason::TimeUp) => output::print_stderr("stopped: the time limit was reached"),
        Some(EndReason::FirstFailure) => output::print_stderr("stopped at the first failure"),
        Some(EndReason::Complete) => {}
    }
    if matches!(summary.info.end_reason, Some(EndReason::Complete | EndReason::TimeUp))
        && !summary.has_tested_case
    {
        report_could_not_test("no case but the baseline passed or failed");
    }
    Ok(())
}

/// Prints `reason` to stderr and returns `Exit::CouldNotTest`.
pub fn report_could_not_test(reason: &str) -> Exit {
    output::print_stderr(format_args!("could not test: {}", escape_message(reason, 2000)));
    Exit::CouldNotTest
}

/// Returns the first `MAX_LISTED_CHANGES` verdict changes of a replay, and the total count.
fn list_verdict_changes(
    store: &Store,
    summary: &Summary,
) -> Result<(Vec<Difference<Option<Verdict>>>, u64)> {
    let (mut changes, mut change_count) = (Vec::new(), 0);
    for_each_verdict_change(store, &summary.info.id, |change| {
        change_count += 1;
        if changes.len() < MAX_LISTED_CHANGES {
            changes.push(change);
        }
    })?;
    Ok((changes, change_count))
}

pub fn build_json(store: &Store, summary: &Summary) -> Result<Json> {
    let build_finding_json =
        |FindingOccurrence { finding, kind, failure_count }: &FindingOccurrence| {
            let details = &finding.details;
            json!({
                "id": finding.id, "minimal": details.minimal_case.input.values, "cause": details.explanation,
                "focus": details.minimal_case.focus, "expected": details.minimal_case.expectation.expected,
                "observed": details.observation.observed, "symptom": details.observation.symptom,
                "status": finding.status, "ticket": finding.ticket, "news": kind, "failures": failure_count,
            })
        };
    let (fixed_occurrences, failing_occurrences): (Vec<_>, Vec<_>) =
        summary.occurrences.iter().partition(|occurrence| occurrence.kind == OccurrenceKind::Fixed);
    let mut json = serde_json::to_value(&summary.info)?;
    json["verdicts"] = json!(summary.verdicts);
    json["origins"] = summary
        .origins
        .iter()
        .map(|(origin, verdicts)| (origin.to_string(), json!(verdicts)))
        .collect();
    json["findings"] = failing_occurrences.into_iter().map(build_finding_json).collect();
    json["fixed"] = fixed_occurrences.into_iter().map(build_finding_json).collect();
    json["conclusions"] =
        summary.attributes.iter().map(|(name, attribute)| (name, json!(attribute))).collect();
    if summary.info.kind == SessionKind::Replay {
        let (changes, change_count) = list_verdict_changes(store, summary)?;
        (json["changed"], json["changes"]) = (json!(change_count), json!(changes));
    }
    Ok(json)
}

pub fn format_outcome(store: &Store, summary: &Summary) -> Result<String> {
    let mut paragraphs: Vec<String> = summary.occurrences.iter().map(format_occurrence).collect();
    paragraphs.push(summary.iter_remarks().map(|remark| escape_message(remark, 400)).join("\n"));
    match summary.info.kind {
        SessionKind::Replay => paragraphs.push(format_verdict_changes(store, summary)?),
        SessionKind::Run | SessionKind::Manual if summary.has_tested_case => {
            paragraphs.push(format_evidence(store, summary)?)
        }
        _ => {}
    }
    let findings =
        summary.occurrences.iter().counts_by(|occurrence| occurrence.kind).into_iter().sorted();
    let findings = findings
        .map(|(kind, finding_count)| {
            format!("{finding_count} {}", kind.to_string().replace('-', " "))
        })
        .join(", ");
    let findings =
        if findings.is_empty() { "no findings".into() } else { format!("findings: {findings}") };
    paragraphs.push(format!("{}; {findings}", summary.verdicts));
    Ok(paragraphs.iter().filter(|paragraph| !paragraph.is_empty()).join("\n\n"))
}

fn format_occurrence(
    FindingOccurrence { finding, kind, failure_count }: &FindingOccurrence,
) -> String {
    let (details, case) = (&finding.details, &finding.details.minimal_case);
    let ticket = finding
        .ticket
        .as_ref()
        .map(|ticket| format!(" {}", escape_and_truncate(ticket, 40)))
        .unwrap_or_default();
    let status = if finding.status.should_fail_job() {
        String::new()
    } else {
        format!(" ({}{ticket})", finding.status)
    };
    let location = case
        .focus
        .as_ref()
        .map(|focus| format!(" in {}", escape_and_truncate(&**focus, 60)))
        .unwrap_or_default();
    let kind = kind.to_string().replace('-', " ");
    let mut text = format!("finding {}{location}: {kind}{status}", shorten_id(&finding.id));
    let mut append_line = |label: &str, content: String| {
        if !content.is_empty() {
            let _ = write!(text, "\n  {label:<9} {content}");
        }
    };
    append_line("cause", escape_message(&details.explanation, 400));
    append_line("minimal", format_case_input(case, 80));
    append_line("result", format_result(details));
    append_line(
        "message",
        escape_message(extract_error_summary(&details.observation.message), 160),
    );
    append_line(
        "seen in",
        if *failure_count > 0 { format_count(*failure_count, "case") } else { String::new() },
    );
    text
}

fn format_verdict_changes(store: &Store, summary: &Summary) -> Result<String> {
    let (changes, change_count) = list_verdict_changes(store, summary)?;
    let format_verdict = |verdict: Option<Verdict>| verdict.map_or("unjudged", Into::into);
    let mut lines = changes.iter().take(MAX_PRINTED_CHANGES).map(|change| {
        let values = format_escaped_json(&change.values, 60);
        format!(
            "\n  case {}: {} -> {}  {values}",
            change.index,
            format_verdict(change.was),
            format_verdict(change.now)
        )
    });
    Ok(if change_count == 0 {
        String::new()
    } else {
        format!("{} changed{}", format_count(change_count, "verdict"), lines.join(""))
    })
}

/// Formats the number of partitions in each state on the session's build, and the largest
/// failure-rate bound among those that meet the goal.
fn format_evidence(store: &Store, summary: &Summary) -> Result<String> {
    let (info, plan) = (&summary.info, load_stored_plan(store, &summary.info.id)?);
    let statuses = store.compute_partition_statuses(
        &info.plan,
        &info.build,
        &list_evidence_scopes(&plan),
        &plan.goal,
    )?;
    let states = statuses.iter().counts_by(|status| status.state).into_iter().sorted();
    let mut text = format!(
        "partitions: {}",
        states.map(|(state, partition_count)| format!("{partition_count} {state}")).join(", ")
    );
    let met_statuses = statuses.iter().filter(|status| status.state == PartitionState::Met);
    if let Some(bound) = met_statuses.filter_map(|status| status.bound).reduce(f64::max) {
        let (bound, confidence) = (format_percent(bound), format_percent(plan.goal.confidence));
        let _ = write!(
            text,
            "; where met, at most {bound} of values fail, at {confidence} confidence\n{BOUND_CAVEAT}"
        );
    }
    Ok(text)
}
