//! Records, undoes and corrects verdicts, in any session that has no target.

use crate::model::case::{Case, CaseResult, Record};
use crate::model::error::{Error, Result};
use crate::model::finding::OccurrenceKind;
use crate::model::observation::{Expectation, Expected, Observation, Verdict};
use crate::session::current_case::{present_next_case, withdraw_current_case};
use crate::session::engine::Session;
use crate::session::preferences::update_preferences;
use crate::session::query::load_stored_records;
use crate::session::recheck::rebuild_pending_case;
use crate::session::resume::restore_session_from_records;
use crate::store::Change;

/// A session in which a tester enters the verdicts.
pub struct ManualSession<'a> {
    session: &'a mut Session,
}

impl Session {
    /// Returns the tester's operations, or `None` if the session has a target.
    pub fn as_manual(&mut self) -> Option<ManualSession<'_>> {
        self.is_manual().then_some(ManualSession { session: self })
    }
}

impl ManualSession<'_> {
    /// Evaluates `observation` for the current case, and returns its record.
    pub fn answer_current_case(&mut self, observation: Observation) -> Result<Record> {
        let Session { context, scheduler, .. } = &mut *self.session;
        let index = context.get_next_index();
        context.record_observation(observation);
        let record = context
            .with_state(|state| {
                state.recorder.iter_records().rfind(|record| record.index == index).cloned()
            })
            .ok_or_else(|| Error::new("no case is pending a verdict"))?;
        scheduler.as_dyn().handle_verdict(context, &record);
        // The verdict and the next case share a commit, so that a key press waits for the disk once.
        present_next_case(context, scheduler.as_dyn()).map(|()| record)
    }

    /// Removes the last verdict, so that its case is current again.
    pub fn undo_verdict(&mut self) -> Result<()> {
        let Session { context, scheduler, .. } = &mut *self.session;
        let undone_record = (load_stored_records(&context.store, &context.info.id)?.into_iter())
            .rfind(|record| record.result.is_some())
            .ok_or_else(|| Error::new("there is no verdict to undo"))?;
        withdraw_current_case(context, scheduler.as_dyn())?;
        self.replace_record(
            &undone_record,
            Record { result: None, finding: None, ..undone_record.clone() },
        )?;
        // If a later case stays because it has a note, the undone case is added again after it.
        if self
            .session
            .get_current_case()
            .is_none_or(|current_record| current_record.index != undone_record.index)
            && let Some(mut exploration) = self.session.as_exploration()
        {
            exploration.repeat_case(undone_record.case)?;
        }
        Ok(())
    }

    /// Replaces the observation of the case at `index`, which already has a verdict.
    pub fn correct_observation(&mut self, index: u64, observation: Observation) -> Result<()> {
        let old_record = self.load_record(index)?;
        if old_record.result.is_none() {
            return Err(Error::new(format!("case {index} has no verdict to correct")));
        }
        self.reevaluate_record(&old_record, old_record.case.expectation.clone(), Some(observation))
    }

    /// Replaces the expectation of the case at `index`.
    pub fn correct_expectation(&mut self, index: u64, expected: Expected) -> Result<()> {
        let old_record = self.load_record(index)?;
        self.reevaluate_record(&old_record, expected.into(), old_record.get_observation().cloned())
    }

    /// Sets whether each new case is copied to the clipboard.
    pub fn set_auto_copy(&mut self, auto_copy: bool) -> Result<()> {
        update_preferences(&self.session.context, |preferences| preferences.auto_copy = auto_copy)
    }

    fn load_record(&self, index: u64) -> Result<Record> {
        self.session.store().get_case(&self.session.info().id, index)
    }

    fn reevaluate_record(
        &mut self,
        old_record: &Record,
        expectation: Expectation,
        observation: Option<Observation>,
    ) -> Result<()> {
        let result = observation.map(|observation| CaseResult {
            verdict: expectation.compute_verdict(&observation),
            observation,
        });
        let case = Case { expectation, ..old_record.case.clone() };
        self.replace_record(
            old_record,
            Record { case, result, finding: None, ..old_record.clone() },
        )
    }

    /// Replaces the stored `old_record` with `new_record`, updates the findings, and restores the
    /// state.
    fn replace_record(&mut self, old_record: &Record, mut new_record: Record) -> Result<()> {
        let Session { context, scheduler, .. } = &mut *self.session;
        let rechecked_id = rebuild_pending_case(context, old_record.case.clone())?.finding_id;
        let rechecked_finding =
            context.job.findings.iter().find(|finding| Some(&finding.id) == rechecked_id.as_ref());
        context.with_state(|state| {
            // `old_record` may be the pass that marked the finding as fixed, so the previous status
            // is restored.
            if let Some(finding) = rechecked_finding {
                state.recorder.record_change(Change::Occurrence {
                    finding: finding.id.clone(),
                    kind: OccurrenceKind::StillFailing,
                    status: Some(finding.status),
                });
            }
            state.update_findings(|findings| findings.remove_placeholder_failure(old_record));
            if new_record.get_verdict() == Some(Verdict::Fail) {
                state.assign_new_failure(
                    &mut new_record,
                    rechecked_id.as_ref().or(old_record.finding.as_ref()),
                );
            }
            state.recorder.record_change(Change::Correct(new_record));
        });
        context.commit_changes()?;
        restore_session_from_records(context, scheduler.as_dyn())?;
        present_next_case(context, scheduler.as_dyn())
    }
}
