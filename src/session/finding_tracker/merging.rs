//! Merges the details of two findings that have the same cause.

use super::matching::has_same_signature;
use crate::isolate::ValueOrder;
use crate::model::finding::{FailureDetails, Finding, FindingStatus};
use crate::plan::Plan;
use crate::session::diagnosis::replace_cause;

/// Returns details whose cause covers the causes of both `finding` and `new_details`, if the two
/// can be merged. The result has the smaller input or, at equal size, the lower number or earlier
/// date.
pub fn merge_details(
    plan: &Plan,
    finding: &Finding,
    new_details: &FailureDetails,
) -> Option<FailureDetails> {
    let existing_details = &finding.details;
    let existing_cause = existing_details
        .cause
        .as_ref()
        .filter(|_| has_same_signature(existing_details, new_details))?;
    let field_index = plan
        .fields
        .iter()
        .position(|field| existing_details.minimal_case.get_focus_field() == Some(&field.name));
    let partitions =
        field_index.into_iter().flat_map(|index| plan.partitions.get_field_partitions(index));
    let value_order = ValueOrder::new(partitions.map(|partition| &partition.domain));
    let cause = value_order
        .sort_ranges(value_order.merge_causes(existing_cause, new_details.cause.as_ref()?)?);
    // A user tolerated only the values that the finding listed, so it must not absorb a regression.
    if is_tolerated(finding)
        && existing_cause.is_short_list()
        && cause != value_order.sort_ranges(existing_cause.clone())
    {
        return None;
    }
    let compute_rank = |FailureDetails { minimal_case, .. }: &FailureDetails| {
        (
            minimal_case.input.values.count_bytes(),
            minimal_case.get_focus_value().and_then(|value| value_order.get_position(value)),
        )
    };
    let smaller_details = if compute_rank(new_details) < compute_rank(existing_details) {
        new_details
    } else {
        existing_details
    };
    Some(replace_cause(smaller_details.clone(), cause))
}

/// Returns whether a user has decided that `finding` does not fail a job. This includes a fixed
/// finding with a ticket, since its status returns to `Known` if its fix is partial.
fn is_tolerated(finding: &Finding) -> bool {
    !finding.status.should_fail_job()
        || finding.status == FindingStatus::Fixed && finding.ticket.is_some()
}
