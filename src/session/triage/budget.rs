//! Limits the probes of triage, in total and for failures that yield no general cause.

use crate::model::case::Record;
use crate::model::cause::Cause;
use crate::model::finding::FailureDetails;
use crate::model::ids::FindingId;
use crate::session::state::SessionState;

/// Maximum number of probes per session. Later failures with no known cause stay in placeholder
/// findings.
const MAX_PROBES: u64 = 4_000;

/// The number of inconclusive analyses of one finding after which similar failures are assigned to
/// it unanalyzed.
const MAX_INCONCLUSIVE_ANALYSES: usize = 3;

/// Maximum length up to which a list of scattered values or ranges is extended.
const MAX_LISTED_SPANS: usize = 24;

/// The number of probes after which no list of scattered values or ranges is extended. Each range
/// of 64-bit numbers requires hundreds of probes.
const MAX_LISTING_PROBES: u64 = MAX_PROBES / 2;

pub fn has_remaining_probes(state: &SessionState) -> bool {
    state.triage.probe_count < MAX_PROBES
}

/// Returns whether `details` cannot predict which values fail.
pub fn lacks_general_cause(details: &FailureDetails) -> bool {
    let is_not_general =
        |cause: &Cause| *cause == Cause::Undetermined || cause.exceeds_range_limit();
    details.repeat_counts.is_some() || details.cause.as_ref().is_some_and(is_not_general)
}

/// Counts an analysis that ended in the finding `id` as inconclusive if further analyses are
/// unlikely to improve its cause.
pub fn count_inconclusive_analysis(state: &mut SessionState, id: FindingId) {
    let Some(details) = state.findings().get(&id).map(|finding| &finding.details) else { return };
    let should_extend = |cause: &Cause| {
        cause.exceeds_range_limit()
            && cause.get_ranges().len() <= MAX_LISTED_SPANS
            && state.triage.probe_count < MAX_LISTING_PROBES
    };
    if lacks_general_cause(details) && !details.cause.as_ref().is_some_and(should_extend) {
        state.triage.inconclusive_finding_ids.push(id);
    }
}

/// Finds a finding with [`MAX_INCONCLUSIVE_ANALYSES`] inconclusive analyses of failures like
/// `failure`. While probes remain, a finding that does not fail the job is excluded, since it would
/// mask a regression.
pub fn find_inconclusive_finding(state: &SessionState, failure: &Record) -> Option<FindingId> {
    let observation = failure.get_observation()?;
    let is_similar = |id: &&FindingId| {
        state.findings().get(id).is_some_and(|finding| {
            (finding.status.should_fail_job() || !has_remaining_probes(state))
                && lacks_general_cause(&finding.details)
                && finding.details.observation.has_same_symptom(observation)
                && finding.details.minimal_case.get_focus_field() == failure.case.get_focus_field()
        })
    };
    let mut similar_ids = state.triage.inconclusive_finding_ids.iter().filter(is_similar);
    similar_ids.nth(MAX_INCONCLUSIVE_ANALYSES - 1).cloned()
}
