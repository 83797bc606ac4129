//! Schedules the cases of a tester who explores: baseline, rechecks, then the planned cases, with a
//! minimization in between on request. All of its state derives from the stored records, so undoing
//! or correcting a verdict only has to change a record.

pub mod predecessors;
mod round_robin;

use std::collections::HashMap;
use std::rc::Rc;

use super::interface::Scheduler;
use crate::model::case::Record;
use crate::model::error::{Error, Result};
use crate::model::provenance::{Origin, Provenance};
use crate::session::attempts::Attempts;
use crate::session::baseline::{apply_baseline_result, generate_next_baseline, is_baseline_due};
use crate::session::context::SessionContext;
use crate::session::coroutine::{Coroutine, EarlyExit};
use crate::session::preferences::TesterPreferences;
use crate::session::query::load_stored_records;
use crate::session::recheck::{Recheck, RecheckOutcome, rebuild_pending_case};
use crate::session::state::progress::Phase;
use crate::session::state::queue::PendingCase;
use crate::session::triage::diagnose_failure;
use round_robin::RoundRobin;

pub struct ManualScheduler {
    /// The index of the partition that the tester has restricted the session to.
    pub pinned_partition_index: Option<usize>,
    planned_cases: RoundRobin,
    /// The attempts of each recheck, keyed by the index of the finding in the job.
    recheck_attempts: HashMap<usize, Attempts>,
    /// The minimization in progress, which schedules every case until it finishes.
    minimization: Coroutine,
}

impl ManualScheduler {
    pub fn new(context: &SessionContext) -> Result<Self> {
        Ok(Self {
            pinned_partition_index: None,
            planned_cases: RoundRobin::new(context)?,
            recheck_attempts: HashMap::new(),
            minimization: Coroutine::default(),
        })
    }

    /// Starts to minimize `failure`, with a state that is derived only from `records`. A resumed
    /// session can then repeat the same probes.
    pub fn start_minimization(
        &mut self,
        context: &Rc<SessionContext>,
        records: &[Record],
        failure: Record,
    ) -> Result<()> {
        self.rebuild_state(context, records)?;
        let context = Rc::clone(context);
        self.minimization =
            Coroutine::new(async move { diagnose_failure(&context, failure).await.map(drop) });
        Ok(())
    }

    /// Rebuilds the state from `records` and the stored findings. No case is pending afterwards.
    fn rebuild_state(&mut self, context: &SessionContext, records: &[Record]) -> Result<()> {
        let SessionContext { store, info, .. } = context;
        let mut findings = context.create_finding_tracker(store.list_findings(Some(&info.plan))?);
        findings.restore_session(&store.list_occurrences(&info.id)?, records);
        context.reset_state(findings);
        context.with_state(|state| {
            state.queue.reset_queue(records.last().map_or(0, |last_record| last_record.index + 1));
            let verdicts = records.iter().filter_map(Record::get_verdict);
            verdicts.for_each(|verdict| state.progress.verdicts.add_cases(verdict, 1));
        });
        self.minimization = Coroutine::default();
        self.planned_cases.clear_verdicts();
        self.recheck_attempts.clear();
        records.iter().for_each(|record| self.add_verdict(context, record));
        Ok(())
    }

    /// Rebuilds the state, and queues the last of `records` again if it has no verdict.
    fn rebuild_state_without_minimization(
        &mut self,
        context: &SessionContext,
        records: &[Record],
    ) -> Result<()> {
        self.rebuild_state(context, records)?;
        if let Some(current_record) =
            records.last().filter(|last_record| last_record.result.is_none())
        {
            let pending_case = rebuild_pending_case(context, current_record.case.clone())?;
            context.with_state(|state| {
                state.queue.reset_queue(current_record.index);
                state.queue.enqueue_case(pending_case);
            });
        }
        Ok(())
    }

    fn add_verdict(&mut self, context: &SessionContext, record: &Record) {
        let Some(verdict) = record.get_verdict() else { return };
        match record.case.provenance {
            Provenance::Baseline => _ = apply_baseline_result(context, record),
            Provenance::Recheck { finding_index } => {
                self.recheck_attempts.entry(finding_index).or_default().add_verdict(verdict);
            }
            Provenance::Random { .. } | Provenance::Fixed { .. } => {
                self.planned_cases.add_verdict(&context.plan, &record.case, verdict);
            }
            _ => {}
        }
    }

    fn get_attempts(&self, recheck: &Recheck<'_>) -> Attempts {
        self.recheck_attempts.get(&recheck.finding_index).copied().unwrap_or_default()
    }

    /// Returns the next case. A pinned partition has the highest priority, and defers the baseline
    /// and the rechecks.
    fn find_next_case(&self, context: &SessionContext) -> Result<Option<PendingCase>> {
        let priority_case = match self.pinned_partition_index {
            Some(partition_index) => self
                .planned_cases
                .find_next_case_in_partition(context, partition_index)?
                .map(Into::into),
            None if is_baseline_due(context) => Some(generate_next_baseline(context)?),
            None => self.find_next_recheck(context)?,
        };
        match priority_case {
            Some(pending_case) => Ok(Some(pending_case)),
            None => Ok(self.planned_cases.find_next_case(context)?.map(Into::into)),
        }
    }

    fn find_next_recheck(&self, context: &SessionContext) -> Result<Option<PendingCase>> {
        Recheck::iter_scheduled_rechecks(context)
            .filter(|_| context.job.options.includes_origin(Origin::Replay))
            .find_map(|recheck| recheck.build_next_case(self.get_attempts(&recheck)).transpose())
            .transpose()
    }
}

impl Scheduler for ManualScheduler {
    /// Rewinds the state. Only the probes of a minimization that is still in progress have to be
    /// applied again.
    fn rewind_state(&mut self, context: &Rc<SessionContext>) -> Result<Option<u64>> {
        let records = load_stored_records(&context.store, &context.info.id)?;
        let pinned_id = TesterPreferences::load_preferences(context)?.pinned_partition;
        self.pinned_partition_index =
            pinned_id.and_then(|id| context.plan.partitions.find_index(&id));
        let Some((earlier_records, failure)) = find_unfinished_minimization(&records) else {
            return self.rebuild_state_without_minimization(context, &records).map(|()| None);
        };
        self.start_minimization(context, earlier_records, failure.clone())?;
        Ok(Some(context.get_next_index()))
    }

    /// Abandons the minimization, which may have chosen other probes after a correction.
    fn handle_divergence(&mut self, context: &SessionContext, _error: Error) -> Result<()> {
        let records = load_stored_records(&context.store, &context.info.id)?;
        self.rebuild_state_without_minimization(context, &records)
    }

    fn schedule_next_case(&mut self, context: &SessionContext) -> Result<()> {
        match self.minimization.poll_future() {
            Some(Err(EarlyExit::Error(error))) => return Err(error),
            Some(_) => context.set_phase(Phase::Running),
            None => {}
        }
        if self.minimization.is_finished()
            && context.with_state(|state| state.queue.is_idle())
            && let Some(pending_case) = self.find_next_case(context)?
        {
            context.with_state(|state| state.queue.enqueue_case(pending_case));
        }
        let counts = self.planned_cases.count_cases(context);
        context.with_state(|state| {
            (state.progress.planned_count, state.progress.completed_count) = counts;
        });
        Ok(())
    }

    fn handle_verdict(&mut self, context: &SessionContext, record: &Record) {
        self.add_verdict(context, record);
        // The tester decides which failures to minimize.
        context.with_state(|state| state.triage.untriaged_failures.clear());
        if let Some(recheck) = Recheck::from_case(context, &record.case)
            && recheck.evaluate_attempts(self.get_attempts(&recheck)) == RecheckOutcome::Passed
        {
            let id = &recheck.finding.id;
            context.with_state(|state| {
                state.update_findings(|findings| findings.mark_finding_fixed(id))
            });
        }
    }

    fn cancel_coroutine(&mut self) {
        self.minimization = Coroutine::default();
    }

    /// Returns false, since the tester can always add a case.
    fn is_finished(&self) -> bool {
        false
    }
}

/// If the last of `records` is a probe with no verdict, returns the records before the probes of its
/// minimization, and the failure that is being minimized.
fn find_unfinished_minimization(records: &[Record]) -> Option<(&[Record], &Record)> {
    let provenance =
        records.last().filter(|last_record| last_record.result.is_none())?.case.provenance;
    let failure_index = provenance.get_minimized_index()?;
    let end_index = records.iter().rposition(|record| record.case.provenance != provenance)?;
    let earlier_records = &records[..=end_index];
    let failure = earlier_records.iter().find(|record| record.index == failure_index)?;
    failure.finding.is_some().then_some((earlier_records, failure))
}
