//! Resends a failure without its known cause, so that a common defect does not mask a rare one.

use super::probe_runner::{MinimizationMode, ProbeRunner};
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::ids::FindingId;
use crate::model::provenance::Origin;
use crate::model::value::Value;
use crate::plan::Plan;
use crate::session::context::SessionContext;
use crate::session::finding_tracker::matching::find_tested_value;
use crate::session::state::SessionState;

/// Maximum number of failures per finding that are resent.
const MAX_UNMASKINGS: u32 = 300;

/// Sends `failure` without the cause of the finding `id`. If it still fails, it is queued for triage.
pub async fn probe_failure_without_cause(
    context: &SessionContext,
    failure: &Record,
    id: &FindingId,
) -> Result<()> {
    // A sweep already continues after each failing character.
    if failure.case.get_origin() == Origin::Sweep || !context.policy.triage.analyzes_new_failures {
        return Ok(());
    }
    let masked_value = context.with_state(|state| {
        let masked_value = build_masked_value(state, &context.plan, failure, id)?;
        *state.triage.unmasking_counts.entry(id.clone()).or_default() += 1;
        Some(masked_value)
    });
    let Some((partition_index, value)) = masked_value else { return Ok(()) };
    let mut runner = ProbeRunner::new(context, failure, MinimizationMode::Unrestricted);
    runner.probe_value(&failure.case, partition_index, &value).await;
    let failures = runner.into_matching_failures()?;
    context.with_state(|state| state.triage.untriaged_failures.extend(failures));
    Ok(())
}

/// Returns the partition index and the value of `failure` with the cause of the finding `id`
/// removed.
fn build_masked_value(
    state: &SessionState,
    plan: &Plan,
    failure: &Record,
    id: &FindingId,
) -> Option<(usize, Value)> {
    if state.triage.unmasking_counts.get(id).is_some_and(|&count| count >= MAX_UNMASKINGS) {
        return None;
    }
    let details = &state.findings().get(id)?.details;
    let (partition_index, value) =
        find_tested_value(plan, &failure.case, details.minimal_case.get_focus_field()?)?;
    Some((
        partition_index,
        details
            .cause
            .as_ref()?
            .remove_trigger_from_value(value, &plan.partitions[partition_index].domain)?,
    ))
}
