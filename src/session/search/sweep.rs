//! Sweeps the characters of a text partition, as part of a run or as a separate session.

use super::oracle::PartitionOracle;
use crate::generate::Shape;
use crate::isolate::{self, SweepResult};
use crate::model::case::Record;
use crate::model::cause::Cause;
use crate::model::charset::CharSet;
use crate::model::error::Result;
use crate::model::job::SearchTask;
use crate::model::observation::Verdict;
use crate::model::provenance::Provenance;
use crate::model::value::Value;
use crate::plan::{Partition, Plan};
use crate::session::baseline::{run_baseline, verify_baseline};
use crate::session::context::SessionContext;
use crate::session::coroutine::StepResult;
use crate::session::state::progress::Phase;
use crate::session::state::timeouts::MAX_SEARCH_TIMEOUTS;
use crate::session::triage::{assign_established_cause, diagnose_failure, triage_failures};
use crate::unicode::display;

/// Maximum number of batches in a partition that a run sweeps completely.
const MAX_COMPLETE_SWEEP_BATCHES: u32 = 200;

/// The number of extra calls for isolating failures in a completely swept partition. It is also the
/// total call budget that all larger partitions share.
const SPARE_CALL_COUNT: u32 = 300;

/// The minimum share of [`SPARE_CALL_COUNT`] for a partition that is too large to sweep completely.
const MIN_CALL_COUNT: u32 = 32;

/// Minimum number of characters for which a run reports a complete sweep with no failure.
const MIN_REPORTED_CHARACTERS: u32 = 1_000;

/// Maximum number of failing values that are resent to confirm their failure.
const MAX_CONFIRMED_VALUES: usize = 65;

/// The number of repeated failures that confirm a value on a flaky target.
const FLAKY_CONFIRMATION_COUNT: usize = 15;

/// Sweeps the partition at `partition_index` within the call budget of a run. Skips the partition
/// if [`compute_call_budget`] returns `None`.
pub async fn sweep_partition_in_run(
    context: &SessionContext,
    partition_index: usize,
) -> StepResult<()> {
    let list_causes = || context.with_state(|state| state.findings().list_causes(partition_index));
    let known_causes = list_causes();
    let Some(call_budget) = compute_call_budget(&context.plan, partition_index, &known_causes)
    else {
        return Ok(());
    };
    let (sweep_result, mut failures) = run_sweep(
        context,
        partition_index,
        &known_causes,
        Some(call_budget),
        Some(MAX_SEARCH_TIMEOUTS),
    )
    .await?;
    verify_baseline(context).await?;
    for (value, cause) in &sweep_result.failures {
        let is_uncovered = |failure: &Record| {
            failure.case.get_focus_value() == Some(value)
                && context
                    .with_state(|state| state.findings().find_covering_finding(failure).is_none())
        };
        let Some(index) = failures.iter().position(is_uncovered) else { continue };
        let mut failure = failures.swap_remove(index);
        // Only a full analysis detects a character class with few members, so the first failure of
        // each kind of cause is analyzed.
        if !list_causes().iter().any(|known_cause| known_cause.merge_cause(cause).is_some())
            && matches!(cause, Cause::Characters { class: None, .. })
            && context.policy.triage.analyzes_new_failures
        {
            diagnose_failure(context, failure).await?;
        } else {
            assign_established_cause(context, &mut failure, cause.clone());
        }
    }
    if !sweep_result.is_exact
        || !sweep_result.failing_chars.is_empty()
        || sweep_result.total_count >= MIN_REPORTED_CHARACTERS
    {
        let id = &context.plan.partitions[partition_index].name;
        let title = format!("sweep of {}", display(id));
        record_sweep(context, &format!("sweep {}", id.as_str()), &title, &sweep_result);
    }
    context.with_state(|state| state.triage.untriaged_failures.extend(failures));
    triage_failures(context).await
}

/// Runs a session that only sweeps the partition at `partition_index`, in at most `call_budget`
/// calls.
pub async fn run_sweep_session(
    context: &SessionContext,
    partition_index: usize,
    call_budget: Option<u32>,
) -> StepResult<()> {
    let mut baseline = context.generator.generate_baseline(0)?;
    // Every character of the partition may fail. The setup is valid if an ASCII letter passes.
    if context.run_case(baseline.clone()).await.get_verdict() != Some(Verdict::Pass) {
        let field_name =
            &context.plan.fields[context.plan.partitions[partition_index].field_index].name;
        baseline.input.values.set(field_name, Some(Value::text("a")));
        run_baseline(context, || Ok(baseline.clone().into())).await?;
    }
    let (sweep_result, mut failures) =
        run_sweep(context, partition_index, &[], call_budget, None).await?;
    run_baseline(context, || Ok(baseline.clone().into())).await?;
    for (value, cause) in &sweep_result.failures {
        if let Some(index) =
            failures.iter().position(|failure| failure.case.get_focus_value() == Some(value))
        {
            assign_established_cause(context, &mut failures.swap_remove(index), cause.clone());
        }
    }
    record_sweep(context, SearchTask::RESULT_ATTRIBUTE, "sweep", &sweep_result);
    context.with_state(|state| state.triage.untriaged_failures.extend(failures));
    triage_failures(context).await?;
    context.exit_if_halted()
}

/// Returns the maximum number of calls for sweeping the partition at `partition_index` in a run.
/// Returns `None` if the partition is not text, is unreachable, is in a unique field, is known to
/// fail entirely, or has a superset that is swept.
fn compute_call_budget(plan: &Plan, partition_index: usize, known_causes: &[Cause]) -> Option<u32> {
    let partition = &plan.partitions[partition_index];
    let batch_count = count_batches(partition)?;
    // Every sweep sends the same values, which a unique field would reject the second time.
    let is_skipped = plan.fields[partition.field_index].is_unique
        || !plan.baseline.is_reachable(partition_index)
        || known_causes.contains(&Cause::from_domain(&partition.domain))
        || is_swept_by_superset(plan, partition);
    (!is_skipped).then(|| match batch_count {
        ..=MAX_COMPLETE_SWEEP_BATCHES => 2 * batch_count + SPARE_CALL_COUNT,
        _ => (SPARE_CALL_COUNT / plan.partitions.len() as u32).max(MIN_CALL_COUNT),
    })
}

/// Returns the number of maximum-length values that cover all characters of `partition`, if it is
/// text.
fn count_batches(partition: &Partition) -> Option<u32> {
    let Shape::Text { chars, length, .. } = partition.domain.get_shape() else { return None };
    Some(chars.len() / u32::try_from(*length.end()).unwrap_or(u32::MAX).max(1))
}

/// Returns whether a larger partition of the same field contains `partition`, and is swept
/// completely.
fn is_swept_by_superset(plan: &Plan, partition: &Partition) -> bool {
    let Shape::Text { chars, .. } = partition.domain.get_shape() else { return false };
    let boundary_values = partition.domain.list_boundary_values();
    plan.fields[partition.field_index].partition_indexes.clone().any(|other_index| {
        let other_partition = &plan.partitions[other_index];
        let Shape::Text { chars: other_chars, .. } = other_partition.domain.get_shape() else {
            return false;
        };
        other_chars.len() > chars.len()
            && chars.difference(other_chars).is_empty()
            && other_partition.expectation == partition.expectation
            && plan.baseline.is_reachable(other_index)
            && count_batches(other_partition)
                .is_some_and(|count| count <= MAX_COMPLETE_SWEEP_BATCHES)
            && boundary_values.iter().all(|value| other_partition.domain.contains(value))
    })
}

/// Returns the confirmed result of the sweep, and the records that failed in it.
async fn run_sweep(
    context: &SessionContext,
    partition_index: usize,
    known_causes: &[Cause],
    call_budget: Option<u32>,
    max_timeouts: Option<u32>,
) -> Result<(SweepResult, Vec<Record>)> {
    context.set_phase(Phase::Sweeping);
    let mut oracle = PartitionOracle::new(context, partition_index, Provenance::Sweep)
        .with_max_timeouts(max_timeouts);
    let domain = &context.plan.partitions[partition_index].domain;
    let mut sweep_result =
        isolate::sweep_characters(domain, known_causes, call_budget, &mut oracle).await;
    confirm_failures(&mut oracle, &mut sweep_result).await;
    context.set_phase(Phase::Running);
    Ok((sweep_result, oracle.into_failures()?))
}

/// Resends the first failing batch and the failing values of `sweep_result`. If one passes, the
/// target is flaky, and only the values that fail repeatedly remain in `sweep_result`.
async fn confirm_failures(oracle: &mut PartitionOracle<'_>, sweep_result: &mut SweepResult) {
    let first_batch = oracle.failures().first().and_then(|failure| failure.case.get_focus_value());
    let values =
        first_batch.into_iter().chain(sweep_result.failures.iter().map(|(value, _)| value));
    let values: Vec<Value> = values.take(MAX_CONFIRMED_VALUES).cloned().collect();
    if !oracle.test_values_until_pass(&values).await {
        return;
    }
    sweep_result.is_exact = false;
    for (value, cause) in std::mem::take(&mut sweep_result.failures) {
        if !oracle.test_values_until_pass(&vec![value.clone(); FLAKY_CONFIRMATION_COUNT]).await {
            sweep_result.failures.push((value, cause));
        }
    }
    let confirmed_chars =
        sweep_result.failures.iter().map(|(_, cause)| cause.get_failing_characters()).collect();
    sweep_result.failing_chars = sweep_result.failing_chars.intersection(&confirmed_chars);
}

fn record_sweep(
    context: &SessionContext,
    attribute_name: &str,
    title: &str,
    sweep_result: &SweepResult,
) {
    let list_ranges =
        |set: &CharSet| set.iter_ranges().map(|range| range.into_inner()).collect::<Vec<_>>();
    let data = serde_json::json!({
        "failing": list_ranges(&sweep_result.failing_chars), "untested": list_ranges(&sweep_result.untested_chars),
        "exact": sweep_result.is_exact, "tried": sweep_result.covered_count, "total": sweep_result.total_count,
    });
    let text = format!("{title}: {sweep_result}");
    context.with_state(|state| state.recorder.record_attribute(attribute_name, text, data));
}
