//! Sessions that consist of one search: minimizing a value, a sweep, or finding a length limit.

mod oracle;
pub mod sweep;

use super::baseline::verify_baseline;
use super::context::SessionContext;
use super::coroutine::{EarlyExit, StepResult};
use super::finding_tracker::matching::is_explained;
use super::triage::{assign_established_cause, diagnose_failure, triage_failures};
use crate::isolate;
use crate::model::case::Record;
use crate::model::cause::Cause;
use crate::model::job::SearchTask;
use crate::model::observation::Verdict;
use crate::model::provenance::{FixedKind, Provenance};
use crate::model::session::EndReason;
use crate::model::unit::Unit;
use crate::model::value::Value;
use oracle::PartitionOracle;
use sweep::run_sweep_session;

/// Runs `search`, and records its result as the session attribute [`SearchTask::RESULT_ATTRIBUTE`].
pub async fn run_search(context: &SessionContext, search: &SearchTask) -> StepResult<()> {
    match *search {
        SearchTask::Isolate { partition_index, ref value } => {
            isolate_value(context, partition_index, value).await
        }
        SearchTask::Sweep { partition_index, max_call_count: call_budget } => {
            run_sweep_session(context, partition_index, call_budget).await
        }
        SearchTask::Longest { partition_index } => {
            find_longest_value(context, partition_index).await
        }
    }
}

async fn isolate_value(
    context: &SessionContext,
    partition_index: usize,
    value: &Value,
) -> StepResult<()> {
    let case =
        PartitionOracle::new(context, partition_index, Provenance::Typed).build_case(value)?;
    let record = context.run_case(case).await;
    match record.get_verdict() {
        Some(Verdict::Fail) => {}
        Some(Verdict::Pass) => return Ok(()),
        _ => {
            return Err(abort_search(
                context,
                record.get_observation().map_or("", |observation| &observation.message),
            ));
        }
    }
    let Some(diagnosis) = diagnose_failure(context, record.clone()).await? else { return Ok(()) };
    let mut text = diagnosis.explanation.to_string();
    if !is_explained(&context.plan, &diagnosis, &record.case) {
        text += ". That does not cover the given input, which may have a second fault";
    }
    let data = serde_json::json!({
        "minimal": diagnosis.minimal_case.get_focus_value(),
        "observed": diagnosis.observation.observed,
        "symptom": diagnosis.observation.symptom,
    });
    context.with_state(|state| {
        state.recorder.record_attribute(SearchTask::RESULT_ATTRIBUTE, text, data)
    });
    Ok(())
}

async fn find_longest_value(context: &SessionContext, partition_index: usize) -> StepResult<()> {
    verify_baseline(context).await?;
    let mut oracle = PartitionOracle::new(context, partition_index, FixedKind::Boundary.into())
        .with_acceptance_test();
    let longest_result =
        isolate::find_max_length(&context.plan.partitions[partition_index].domain, &mut oracle)
            .await;
    let mut failures = oracle.into_failures()?;
    verify_baseline(context).await?;
    let Some(longest_result) = longest_result else {
        return Err(abort_search(
            context,
            "the target does not accept the shortest simple text of the partition",
        ));
    };
    let (length, unit) = (longest_result.length, longest_result.unit);
    let is_one_longer = |failure: &&mut Record| {
        let value = failure.case.get_focus_value();
        value.is_some_and(|value| unit.unwrap_or_default().measure(value.bytes()) == length + 1)
    };
    if let Some(failure) = failures.iter_mut().find(is_one_longer) {
        let cause =
            Cause::Length { from: length + 1, to: None, unit, passing_length: Some(length) };
        assign_established_cause(context, failure, cause);
    }
    let data = serde_json::json!({
        "length": length, "unit": unit, "limited": longest_result.is_limited,
        "bytes": Unit::Bytes.measure(longest_result.value.bytes()),
    });
    context.with_state(|state| {
        state.recorder.record_attribute(
            SearchTask::RESULT_ATTRIBUTE,
            longest_result.to_string(),
            data,
        );
        state.triage.untriaged_failures.extend(failures);
    });
    triage_failures(context).await
}

/// Records `reason`, and returns the exit that ends the session as blocked.
fn abort_search(context: &SessionContext, reason: &str) -> EarlyExit {
    context.with_state(|state| state.recorder.record_abort_reason(reason.to_owned()));
    EarlyExit::Ended(EndReason::Blocked)
}
