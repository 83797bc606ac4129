//! The recheck policy: which inputs of a known finding are sent again, and when it is marked as
//! fixed.

use std::collections::BTreeMap;

use super::attempts::Attempts;
use super::context::SessionContext;
use super::query::load_stored_plan;
use super::state::queue::PendingCase;
use super::state::unique_values::has_unique_focus;
use crate::evidence::compute_sample_size_for_rate;
use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::finding::{Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};
use crate::model::job::RecheckContext;
use crate::model::observation::{Observed, Verdict};
use crate::model::provenance::Provenance;
use crate::plan::Plan;
use crate::store::{FindingEventKind, Store};

/// The number of passes that mark a deterministic finding as fixed. It exceeds 1 to detect a
/// finding that is actually flaky.
const DETERMINISTIC_PASS_COUNT: u64 = 3;

/// Minimum number of passes that mark a flaky finding as fixed.
const MIN_FLAKY_PASS_COUNT: u64 = 10;

/// The outcome of the attempts of a recheck.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecheckOutcome {
    Passed,
    /// The finding stays unresolved regardless of the verdicts. The string is the reason.
    Inconclusive(&'static str),
    /// An attempt did not pass, or more attempts are required.
    NotPassed,
}

/// The recheck of one finding of the session's job.
pub struct Recheck<'a> {
    context: &'a SessionContext,
    pub finding_index: usize,
    pub finding: &'a Finding,
}

impl<'a> Recheck<'a> {
    /// Returns the recheck of the job's finding at `finding_index`, if there is one.
    pub fn new(context: &'a SessionContext, finding_index: usize) -> Option<Self> {
        let finding = context.job.findings.get(finding_index)?;
        Some(Self { context, finding_index, finding })
    }

    /// Returns the recheck that `case` belongs to, if any.
    pub fn from_case(context: &'a SessionContext, case: &Case) -> Option<Self> {
        match case.provenance {
            Provenance::Recheck { finding_index } => Self::new(context, finding_index),
            _ => None,
        }
    }

    /// Returns the rechecks that the session runs without a request from the user.
    pub fn iter_scheduled_rechecks(context: &'a SessionContext) -> impl Iterator<Item = Self> {
        let policy = context.policy.recheck;
        let rechecks = (0..).map_while(|finding_index| Self::new(context, finding_index));
        rechecks.filter(move |recheck| {
            (policy.includes_resolved || recheck.finding.status.is_unresolved())
                && (policy.includes_failed_on_build || !recheck.has_failed_on_build())
        })
    }

    /// Builds the case for the minimal input, unless the finding is not a bug or one of its fields
    /// was removed from the plan.
    pub fn build_minimal_case(&self) -> Result<Option<PendingCase>> {
        self.build_case(&self.finding.details.minimal_case)
    }

    /// Builds the case that follows `attempts`, unless they already decide the recheck.
    pub fn build_next_case(&self, attempts: Attempts) -> Result<Option<PendingCase>> {
        match self.get_next_input(attempts) {
            Some(input) if attempts.has_only_passes() => self.build_case(input),
            _ => Ok(None),
        }
    }

    pub fn evaluate_attempts(&self, attempts: Attempts) -> RecheckOutcome {
        let has_passed = self.get_next_input(attempts).is_none();
        let reason =
            match has_required_fields(&self.context.plan, &self.finding.details.minimal_case) {
                true => self.find_inconclusive_reason().filter(|_| has_passed),
                false => Some("one of its fields has left the plan"),
            };
        match reason {
            Some(reason) if self.finding.status.is_unresolved() => {
                RecheckOutcome::Inconclusive(reason)
            }
            _ if has_passed => RecheckOutcome::Passed,
            _ => RecheckOutcome::NotPassed,
        }
    }

    /// Returns the input that must pass next: the minimal input several times, then the second
    /// failing input, if any.
    fn get_next_input(&self, attempts: Attempts) -> Option<&'a Case> {
        match attempts.pass_count.checked_sub(self.count_required_passes()) {
            None => Some(&self.finding.details.minimal_case),
            Some(0) if self.context.policy.recheck.sends_second_input => {
                self.get_recheck_context()?.other_failing_case.as_ref()
            }
            Some(_) => None,
        }
    }

    /// Returns the number of passes that the minimal input requires. For a flaky finding, that many
    /// attempts detect half its measured failure rate with a probability of 99%.
    fn count_required_passes(&self) -> u64 {
        let Finding { status, details, .. } = self.finding;
        match details.repeat_counts {
            _ if *status == FindingStatus::Fixed => 1,
            Some((failure_count, attempt_count)) => {
                let failure_rate =
                    f64::from(failure_count.max(1)) / f64::from(attempt_count.max(1));
                compute_sample_size_for_rate(failure_rate / 2.0, None, 0.99)
                    .max(MIN_FLAKY_PASS_COUNT)
            }
            None if *status == FindingStatus::Flaky => MIN_FLAKY_PASS_COUNT,
            None if self.context.policy.recheck.accepts_single_pass => 1,
            None if has_unique_focus(&self.context.plan, &details.minimal_case) => 1,
            // A finding that both fails and passes on one build is flaky.
            None if self.has_failed_on_build() => MIN_FLAKY_PASS_COUNT,
            None => DETERMINISTIC_PASS_COUNT,
        }
    }

    /// Returns the reason why passing attempts cannot show that the finding is fixed, if any.
    fn find_inconclusive_reason(&self) -> Option<&'static str> {
        let SessionContext { plan, job, .. } = self.context;
        let is_unsent =
            |field| plan.target.as_ref().is_some_and(|target| !target.field_usage().is_sent(field));
        if job.options.has_target_override {
            Some("it passes on this target, which is not the plan's own")
        } else if self
            .get_recheck_context()
            .is_some_and(|recheck_context| recheck_context.has_removed_checks)
        {
            Some("it passes, but the plan no longer checks the output")
        } else if self.finding.details.minimal_case.get_focus_field().is_some_and(is_unsent) {
            Some("it passes, but its field no longer reaches the target")
        } else {
            None
        }
    }

    fn build_case(&self, input: &Case) -> Result<Option<PendingCase>> {
        let Self { context, finding_index, finding } = *self;
        if finding.status == FindingStatus::NotABug || !has_required_fields(&context.plan, input) {
            return Ok(None);
        }
        let case = context.refresh_unique_values(input, context.get_next_index())?;
        Ok(Some(PendingCase {
            case: Case { provenance: Provenance::Recheck { finding_index }, ..case },
            finding_id: Some(finding.id.clone()),
            original_observation: has_unique_focus(&context.plan, input)
                .then(|| finding.details.observation.clone()),
        }))
    }

    fn get_recheck_context(&self) -> Option<&'a RecheckContext> {
        self.context.job.recheck_contexts.get(&self.finding.id)
    }

    fn has_failed_on_build(&self) -> bool {
        self.context.job.failed_on_build_ids.contains(&self.finding.id)
    }
}

/// Rebuilds the pending case for a stored `case`. A recheck case is linked to its finding.
pub fn rebuild_pending_case(context: &SessionContext, case: Case) -> Result<PendingCase> {
    let recheck = Recheck::from_case(context, &case);
    Ok(match recheck.map(|recheck| recheck.build_minimal_case()).transpose()?.flatten() {
        Some(pending_case) => PendingCase { case, ..pending_case },
        None => case.into(),
    })
}

/// Returns whether `plan` has each field that `case` tests, or all its fields if it tests none in
/// particular.
fn has_required_fields(plan: &Plan, case: &Case) -> bool {
    let has_field = |name: &str| plan.fields.iter().any(|field| field.name == name);
    if case.focus.is_none() && case.cells.is_empty() {
        case.input.values.iter().all(|(name, _)| has_field(name))
    } else {
        case.focus.iter().chain(&case.cells).all(|partition| has_field(partition.get_field_name()))
    }
}

/// Loads the recheck context of each of `findings` from the last session in which it failed.
pub fn load_recheck_contexts(
    store: &Store,
    plan: &Plan,
    findings: &[Finding],
) -> Result<BTreeMap<FindingId, RecheckContext>> {
    let checks_output = |plan: &Plan| plan.target.as_ref().map(|target| target.checks_output());
    let mut contexts = BTreeMap::new();
    for finding in findings {
        let Some((session_id, kind)) = find_last_occurrence(store, &finding.id)? else { continue };
        let details = &finding.details;
        let has_removed_checks = details.observation.observed == Observed::Broke
            && checks_output(plan) == Some(false)
            && checks_output(&load_stored_plan(store, &session_id)?) == Some(true);
        let other_failing_case =
            match kind != OccurrenceKind::New && details.repeat_counts.is_none() {
                true => find_second_input(store, &session_id, finding)?,
                false => None,
            };
        if has_removed_checks || other_failing_case.is_some() {
            contexts.insert(
                finding.id.clone(),
                RecheckContext { other_failing_case, has_removed_checks },
            );
        }
    }
    Ok(contexts)
}

/// Finds the last session in which the finding `id` failed.
fn find_last_occurrence(
    store: &Store,
    id: &FindingId,
) -> Result<Option<(SessionId, OccurrenceKind)>> {
    Ok(store.list_finding_events(id)?.into_iter().rev().find_map(|event| match event.kind {
        FindingEventKind::Occurrence { session, kind: occurrence_kind, .. }
            if occurrence_kind != OccurrenceKind::Fixed =>
        {
            Some((session, occurrence_kind))
        }
        _ => None,
    }))
}

/// Returns the first failure of `finding` in a session, unless it has the minimal value.
fn find_second_input(
    store: &Store,
    session_id: &SessionId,
    finding: &Finding,
) -> Result<Option<Case>> {
    let (minimal_case, mut second_input) = (&finding.details.minimal_case, None);
    store.for_each_case_with_verdict(session_id, Verdict::Fail, 0, |record| {
        let is_match = record.finding.as_ref() == Some(&finding.id)
            && record.case.get_focus_field() == minimal_case.get_focus_field();
        if is_match && record.case.get_focus_value() != minimal_case.get_focus_value() {
            second_input = Some(record.case);
        }
        Ok(!is_match)
    })?;
    Ok(second_input)
}
