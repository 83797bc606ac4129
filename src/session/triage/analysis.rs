//! Confirms, minimizes and explains one failure, and assigns it to a finding whose cause covers it.
//!
//! Minimization preserves only the symptom, so it can converge on another fault with that symptom.
//! That fault is real, but does not explain the original failure, which then needs another round.

use super::budget::{count_inconclusive_analysis, has_remaining_probes, lacks_general_cause};
use super::cause_review::review_causes;
use super::combination::minimize_combination;
use super::flakiness::{detect_flaky_input, measure_failure_rate};
use super::probe_runner::{MinimizationMode, ProbeRunner};
use crate::isolate::ProbeOutcome;
use crate::model::case::{Record, Step};
use crate::model::cause::Cause;
use crate::model::error::Result;
use crate::model::ids::FindingId;
use crate::session::baseline::verify_baseline;
use crate::session::context::SessionContext;
use crate::session::coroutine::StepResult;
use crate::session::diagnosis::Diagnosis;
use crate::session::diagnosis::explanation::Explanation;
use crate::session::finding_tracker::FindingTracker;
use crate::session::finding_tracker::matching::{find_failing_step, find_focus, is_explained};
use crate::session::policy::ExtraRounds;
use crate::session::state::SessionState;
use crate::session::state::progress::Phase;

/// Maximum number of minimization rounds per failure: one for each padding character.
const MAX_ROUNDS: u32 = 6;

/// The result of a round of analysis, before it is assigned to a finding.
pub struct FailureAnalysis<'a> {
    context: &'a SessionContext,
    pub failure: Record,
    diagnosis: Diagnosis,
    /// The probes that failed with the same symptom, and are still in a placeholder finding.
    unassigned_probes: Vec<Record>,
}

/// Runs one round of analysis on `failure`. Returns `None` if it has no result.
pub async fn analyze_failure(
    context: &SessionContext,
    failure: Record,
    mode: MinimizationMode,
) -> StepResult<Option<FailureAnalysis<'_>>> {
    let Some(initial_diagnosis) = Diagnosis::from_failure(&failure) else { return Ok(None) };
    let first_index = context.get_next_index();
    let mut runner = ProbeRunner::new(context, &failure, mode);
    context.set_phase(Phase::Confirming);
    let diagnosis = if runner.probe_case(&failure.case).await == ProbeOutcome::Passes {
        measure_failure_rate(&mut runner, initial_diagnosis).await
    } else {
        let minimized_diagnosis = minimize_input(&mut runner, initial_diagnosis).await;
        match detect_flaky_input(&mut runner, &minimized_diagnosis).await {
            Some(flaky_diagnosis) => measure_failure_rate(&mut runner, flaky_diagnosis).await,
            None => minimized_diagnosis,
        }
    };
    let unassigned_probes = runner.into_matching_failures()?;
    if context.policy.triage.verifies_baseline {
        verify_baseline(context).await?;
    }
    context.with_state(|state| state.triage.probe_count += state.queue.next_index() - first_index);
    Ok(Some(FailureAnalysis { context, failure, diagnosis, unassigned_probes }))
}

/// Minimizes the cells of a combination, then the value in the focus field.
async fn minimize_input(runner: &mut ProbeRunner<'_>, mut diagnosis: Diagnosis) -> Diagnosis {
    if !diagnosis.minimal_case.cells.is_empty() {
        diagnosis = minimize_combination(runner, diagnosis).await;
    }
    if let Some((partition_index, _)) = find_focus(&runner.context.plan, &diagnosis.minimal_case) {
        let (minimized_diagnosis, cause) = runner.minimize_value(diagnosis, partition_index).await;
        return minimized_diagnosis.with_cause(cause);
    }
    if diagnosis.minimal_case.cells.is_empty() {
        let step = find_failing_step(&diagnosis.minimal_case, &diagnosis.observation).cloned();
        diagnosis.explanation = step
            .map_or(Explanation::WholeInput, |Step { from, action, to, .. }| {
                Explanation::Transition { from, action, to }
            });
    }
    diagnosis
}

impl FailureAnalysis<'_> {
    /// Records the diagnosis, and runs further rounds while no cause covers the failure. Probes that
    /// no cause covers are queued for triage. Returns the last diagnosis.
    pub async fn complete_analysis(mut self) -> StepResult<Diagnosis> {
        let context = self.context;
        for round_number in 2.. {
            let is_new_failure = self.is_new_failure();
            if self.record_diagnosis()? || !self.can_run_extra_round(is_new_failure) {
                break;
            }
            let mode = MinimizationMode::ExcludeKnownCauses;
            let Some(next_analysis) = analyze_failure(context, self.failure.clone(), mode).await?
            else {
                break;
            };
            self.diagnosis = next_analysis.diagnosis;
            self.unassigned_probes.extend(next_analysis.unassigned_probes);
            if !self.is_explained(&self.failure)
                && (round_number == MAX_ROUNDS || !self.extends_known_cause())
            {
                self.set_cause_undetermined();
            }
        }
        context.with_state(|state| {
            state.timeouts.track_failure(&self.failure);
            state.triage.untriaged_failures.extend(self.unassigned_probes);
            state.progress.phase = Phase::Running;
        });
        Ok(self.diagnosis)
    }

    /// Finds or creates the finding for the diagnosis, and assigns each record that a cause now
    /// covers. Returns whether the original failure is among them.
    fn record_diagnosis(&mut self) -> Result<bool> {
        let mut records = std::mem::take(&mut self.unassigned_probes);
        records.push(self.failure.clone());
        // The original failure is preferred, since it may match a finding from an earlier session.
        let Some(example) = records.iter_mut().rfind(|record| self.is_explained(record)) else {
            return Ok(false);
        };
        let context = self.context;
        let id = context.with_state(|state| {
            state.update_findings(|findings| self.find_or_create_finding(findings, example))
        });
        let is_assigned = context.with_state(|state| self.assign_records(state, records, id));
        review_causes(context).map(|()| is_assigned)
    }

    /// Returns the id of a finding with a more severe symptom that covers the diagnosis. If there
    /// is none, finds or creates the finding for the diagnosis, and assigns `example` to it.
    fn find_or_create_finding(
        &self,
        findings: &mut FindingTracker,
        example: &mut Record,
    ) -> FindingId {
        let more_severe_id = (findings.find_covering_finding(&self.build_minimal_record()))
            .filter(|finding| {
                !finding.details.observation.has_same_symptom(&self.diagnosis.observation)
            })
            .map(|finding| finding.id.clone());
        more_severe_id.unwrap_or_else(|| findings.apply_diagnosis(example, self.diagnosis.clone()))
    }

    /// Assigns each of `records` to the finding `id` or to another that covers it. Returns whether
    /// the original failure was assigned.
    fn assign_records(
        &mut self,
        state: &mut SessionState,
        records: Vec<Record>,
        id: FindingId,
    ) -> bool {
        let is_undetermined = self.diagnosis.get_cause() == Some(&Cause::Undetermined);
        let mut undetermined_failures =
            state.triage.undetermined_failures.remove(&id).unwrap_or_default();
        if !is_undetermined {
            // The finding now has a cause, which need not cover all of its earlier failures.
            state.triage.untriaged_failures.extend(undetermined_failures.drain(..));
        }
        // Analyzing each probe of a failure with no general cause would only produce more such
        // probes.
        let accepts_any_probe = (state.findings().get(&id)).is_some_and(|finding| {
            finding.status.should_fail_job() && lacks_general_cause(&finding.details)
        });
        let mut is_failure_assigned = false;
        for mut record in records {
            let is_original = record.index == self.failure.index;
            let covering_id =
                state.findings().find_covering_finding(&record).map(|finding| finding.id.clone());
            let belongs_to_diagnosis = match (is_original, &covering_id) {
                (true, _) => self.is_explained(&record),
                (false, Some(_)) => false,
                (false, None) => accepts_any_probe || self.is_explained(&record),
            };
            let Some(target_id) = belongs_to_diagnosis.then(|| id.clone()).or(covering_id) else {
                self.unassigned_probes.extend((!is_original).then_some(record));
                continue;
            };
            state.update_findings(|findings| findings.assign_failure(&mut record, &target_id));
            if belongs_to_diagnosis && is_undetermined {
                undetermined_failures.push(record.clone());
            }
            if is_original {
                (self.failure, is_failure_assigned) = (record, true);
            }
        }
        state.triage.undetermined_failures.insert(id.clone(), undetermined_failures);
        count_inconclusive_analysis(state, id);
        is_failure_assigned
    }

    fn can_run_extra_round(&self, is_new_failure: bool) -> bool {
        match self.context.policy.triage.extra_rounds {
            ExtraRounds::Never => false,
            ExtraRounds::IfCauseWasKnown => !is_new_failure,
            ExtraRounds::WithinBudget => {
                self.context.with_state(|state| has_remaining_probes(state))
            }
        }
    }

    /// Sets the cause to undetermined, and keeps the minimal input that no other finding covers.
    fn set_cause_undetermined(&mut self) {
        let original_diagnosis =
            Diagnosis::from_failure(&self.failure).filter(|_| !self.is_new_failure());
        let diagnosis = original_diagnosis.unwrap_or_else(|| self.diagnosis.clone());
        self.diagnosis = diagnosis.with_cause(Cause::Undetermined);
    }

    /// Returns whether the diagnosis is new and its cause merges with a known one. Any other cause
    /// that is found while the known ones are excluded may be an artifact of that exclusion.
    fn extends_known_cause(&self) -> bool {
        let focus = find_focus(&self.context.plan, &self.diagnosis.minimal_case);
        self.is_new_failure()
            && self.diagnosis.get_cause().zip(focus).is_some_and(|(cause, (partition_index, _))| {
                let known_causes =
                    self.context.with_state(|state| state.findings().list_causes(partition_index));
                known_causes.iter().any(|known_cause| known_cause.merge_cause(cause).is_some())
            })
    }

    /// Returns whether no finding covers the minimal input.
    fn is_new_failure(&self) -> bool {
        let record = self.build_minimal_record();
        self.context.with_state(|state| state.findings().find_covering_finding(&record).is_none())
    }

    fn is_explained(&self, record: &Record) -> bool {
        is_explained(&self.context.plan, &self.diagnosis, &record.case)
    }

    /// Returns the original failure with the minimal input.
    fn build_minimal_record(&self) -> Record {
        Record { case: self.diagnosis.minimal_case.clone(), ..self.failure.clone() }
    }
}
