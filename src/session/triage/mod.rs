//! Turns failures into findings: decides which to analyze, and in which order.

mod analysis;
mod budget;
mod cause_review;
mod combination;
mod flakiness;
mod probe_runner;
mod unmasking;

use super::context::SessionContext;
use super::coroutine::StepResult;
use super::diagnosis::Diagnosis;
use super::finding_tracker::matching::is_wrong_output;
use super::state::SessionState;
use crate::model::case::Record;
use crate::model::cause::Cause;
use crate::model::ids::FindingId;
use analysis::analyze_failure;
use budget::{find_inconclusive_finding, has_remaining_probes};
use cause_review::review_causes;
use probe_runner::MinimizationMode;
use unmasking::probe_failure_without_cause;

/// The name of the session attribute that counts the cases skipped because of timeouts.
const SKIPPED_CASES_ATTRIBUTE: &str = "withheld";

/// Triages every queued failure, including those that the probes add. No case may be in flight.
pub async fn triage_failures(context: &SessionContext) -> StepResult<()> {
    context.with_state(record_skipped_count);
    context.with_state(sort_untriaged_failures);
    while let Some(mut failure) =
        context.with_state(|state| state.triage.untriaged_failures.pop_front())
    {
        if let Some(id) =
            context.with_state(|state| assign_failure_to_known_finding(state, &mut failure))
        {
            probe_failure_without_cause(context, &failure, &id).await?;
        } else if context.policy.triage.analyzes_new_failures
            && context.with_state(|state| has_remaining_probes(state))
        {
            analyze_failures_by_severity(context, failure).await?;
            context.with_state(sort_untriaged_failures);
        } else {
            context.with_state(|state| state.timeouts.track_failure(&failure));
        }
    }
    Ok(review_causes(context)?)
}

/// Confirms, minimizes and explains `failure`, and assigns it to a finding. Returns the last diagnosis.
pub async fn diagnose_failure(
    context: &SessionContext,
    failure: Record,
) -> StepResult<Option<Diagnosis>> {
    match analyze_failure(context, failure, MinimizationMode::Unrestricted).await? {
        Some(analysis) => analysis.complete_analysis().await.map(Some),
        None => Ok(None),
    }
}

/// Assigns `failure` to the finding for a `cause` that a search has already established.
pub fn assign_established_cause(context: &SessionContext, failure: &mut Record, cause: Cause) {
    let Some(diagnosis) = Diagnosis::from_failure(failure) else { return };
    context.with_state(|state| {
        state.update_findings(|findings| {
            findings.apply_diagnosis(failure, diagnosis.with_cause(cause))
        })
    });
}

/// Analyzes `failure`. If its symptom is wrong output, a queued rejection or crash is diagnosed
/// first, since the two may share a cause.
async fn analyze_failures_by_severity(context: &SessionContext, failure: Record) -> StepResult<()> {
    let Some(analysis) = analyze_failure(context, failure, MinimizationMode::Unrestricted).await?
    else {
        return Ok(());
    };
    if is_wrong_output(&analysis.failure)
        && let Some(more_severe_failure) = context.with_state(take_more_severe_failure)
    {
        diagnose_failure(context, more_severe_failure).await?;
    }
    analysis.complete_analysis().await.map(drop)
}

/// Assigns `failure` without an analysis if a finding covers it, or similar ones were inconclusive.
fn assign_failure_to_known_finding(
    state: &mut SessionState,
    failure: &mut Record,
) -> Option<FindingId> {
    let covering_id =
        state.findings().find_covering_finding(failure).map(|finding| finding.id.clone());
    let id = covering_id.or_else(|| find_inconclusive_finding(state, failure))?;
    state.update_findings(|findings| findings.assign_failure(failure, &id));
    state.timeouts.track_failure(failure);
    Some(id)
}

/// Sorts the untriaged failures by input size. Small inputs take the fewest probes, and their
/// causes often cover the larger ones.
fn sort_untriaged_failures(state: &mut SessionState) {
    let failures = state.triage.untriaged_failures.make_contiguous();
    failures
        .sort_by_key(|failure| (is_wrong_output(failure), failure.case.input.values.count_bytes()));
}

/// Removes and returns the queued rejection or crash with the shortest input that no finding
/// covers.
fn take_more_severe_failure(state: &mut SessionState) -> Option<Record> {
    let (index, _) = (state.triage.untriaged_failures.iter().enumerate())
        .filter(|(_, failure)| {
            !is_wrong_output(failure) && state.findings().find_covering_finding(failure).is_none()
        })
        .min_by_key(|(_, failure)| failure.case.input.values.count_bytes())?;
    state.triage.untriaged_failures.remove(index)
}

fn record_skipped_count(state: &mut SessionState) {
    let skipped_count = state.timeouts.skipped_count();
    if skipped_count > 0 {
        let text = format!("cases not sent, since others like them had timed out: {skipped_count}");
        state.recorder.record_attribute(SKIPPED_CASES_ATTRIBUTE, text, skipped_count);
    }
}
