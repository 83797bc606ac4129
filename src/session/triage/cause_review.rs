//! Checks the causes of a session against all its passes, since a search uses only its own probes.

use itertools::Itertools;

use crate::model::case::{Case, Record};
use crate::model::cause::Cause;
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::ids::FindingId;
use crate::model::observation::Verdict;
use crate::plan::Plan;
use crate::session::context::SessionContext;
use crate::session::finding_tracker::matching::find_focus;
use crate::session::state::SessionState;
use crate::session::state::triage::ReviewedCause;

/// Maximum number of earlier cases that a new cause is checked against. The check blocks the run.
const MAX_REVIEWED_CASES: u64 = 50_000;

/// The cause of one finding during a review.
struct CauseReview {
    finding_id: FindingId,
    minimal_case: Case,
    cause: Cause,
    /// The index of the first case that `cause` has not been checked against.
    start_index: u64,
    is_weakened: bool,
}

/// Weakens each cause that a pass of this session contradicts.
pub fn review_causes(context: &SessionContext) -> Result<()> {
    context.with_state(|state| {
        let findings = state.findings().iter_confirmed_findings();
        let mut reviews =
            findings.filter_map(|finding| CauseReview::new(finding, state)).collect_vec();
        let Some(start_index) = reviews.iter().map(|review| review.start_index).min() else {
            return Ok(());
        };
        let mut check_pass = |pass: &Record| {
            reviews.iter_mut().for_each(|review| review.check_pass(&context.plan, pass));
        };
        // The store of a resumed session also has later passes, which must not affect its decisions.
        let end_index = state.queue.next_index();
        context.store.for_each_case_with_verdict(
            &context.info.id,
            Verdict::Pass,
            start_index,
            |pass| {
                let is_earlier = pass.index < end_index;
                if is_earlier {
                    check_pass(&pass);
                }
                Ok(is_earlier)
            },
        )?;
        let uncommitted_records = state.recorder.iter_records();
        uncommitted_records
            .filter(|record| record.get_verdict() == Some(Verdict::Pass))
            .for_each(check_pass);

        let mut weakened_causes = Vec::new();
        for CauseReview { finding_id, cause, is_weakened, .. } in reviews {
            weakened_causes.extend(is_weakened.then(|| (finding_id.clone(), cause.clone())));
            state.triage.reviewed_causes.insert(finding_id, ReviewedCause { cause, end_index });
        }
        state.update_findings(|findings| findings.replace_causes(&weakened_causes));
        Ok(())
    })
}

impl CauseReview {
    /// Creates the review of `finding`. Returns `None` if no case since the last review could
    /// contradict its cause.
    fn new(finding: &Finding, state: &SessionState) -> Option<Self> {
        let cause = finding.details.cause.clone().filter(Cause::can_be_contradicted)?;
        let end_index = state.queue.next_index();
        let start_index = match state.triage.reviewed_causes.get(&finding.id) {
            Some(reviewed_cause) if reviewed_cause.cause == cause => reviewed_cause.end_index,
            _ => end_index.saturating_sub(MAX_REVIEWED_CASES),
        };
        (start_index < end_index).then(|| Self {
            finding_id: finding.id.clone(),
            minimal_case: finding.details.minimal_case.clone(),
            cause,
            start_index,
            is_weakened: false,
        })
    }

    fn check_pass(&mut self, plan: &Plan, pass: &Record) {
        if pass.index >= self.start_index
            && is_comparable(plan, &self.minimal_case, &pass.case)
            && let Some((partition_index, value)) = find_focus(plan, &pass.case)
            && let Some(weaker_cause) =
                self.cause.amend_cause_for_pass(value, &plan.partitions[partition_index].domain)
        {
            (self.cause, self.is_weakened) = (weaker_cause, true);
        }
    }
}

/// Returns whether `minimal_case` and `pass` differ only in the value under test. A case that
/// passes by being rejected, or with other values in the other fields, does not contradict a cause.
fn is_comparable(plan: &Plan, minimal_case: &Case, pass: &Case) -> bool {
    let mut other_fields = plan
        .fields
        .iter()
        .filter(|field| !field.is_unique && minimal_case.get_focus_field() != Some(&field.name));
    // The minimal input may lie just outside the partition that its cause describes.
    let has_default_expectation = |(partition_index, _): (usize, _)| {
        plan.partitions[partition_index].expectation == pass.expectation
    };
    minimal_case.get_focus_field() == pass.get_focus_field()
        && (minimal_case.expectation == pass.expectation
            || minimal_case.focus == pass.focus
                && find_focus(plan, pass).is_some_and(has_default_expectation))
        && other_fields.all(|field| {
            minimal_case.input.values.get(&field.name) == pass.input.values.get(&field.name)
        })
}
