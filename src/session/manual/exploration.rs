//! The operations by which a tester chooses the next case. They are unavailable in a replay.

use std::rc::Rc;

use super::typed_value::build_typed_case;
use crate::model::case::Case;
use crate::model::error::{Error, Result};
use crate::model::ids::{FindingId, shorten_id};
use crate::model::job::{Options, Task};
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::plan::Plan;
use crate::session::context::SessionContext;
use crate::session::current_case::{close_session, present_next_case, withdraw_current_case};
use crate::session::engine::Session;
use crate::session::preferences::{TesterPreferences, update_preferences};
use crate::session::query::load_stored_records;
use crate::session::recheck::{Recheck, rebuild_pending_case};
use crate::session::scheduler::AnyScheduler;
use crate::session::scheduler::manual::ManualScheduler;
use crate::session::state::queue::PendingCase;
use crate::store::Store;

/// A manual session in which the tester may choose the cases.
pub struct Exploration<'a> {
    context: &'a Rc<SessionContext>,
    scheduler: &'a mut ManualScheduler,
}

impl Session {
    /// Returns the operations that choose cases, or `None` if the session's task decides every
    /// case.
    pub fn as_exploration(&mut self) -> Option<Exploration<'_>> {
        match &mut self.scheduler {
            AnyScheduler::Manual(scheduler) => {
                Some(Exploration { context: &self.context, scheduler })
            }
            AnyScheduler::Scripted(_) => None,
        }
    }
}

impl Exploration<'_> {
    /// Restricts the session to the partition at `partition_index`. With `None`, all partitions
    /// alternate.
    pub fn pin_partition(&mut self, partition_index: Option<usize>) -> Result<()> {
        let id = partition_index.and_then(|partition_index| {
            Some(self.context.plan.partitions.get(partition_index)?.name.clone())
        });
        self.scheduler.pinned_partition_index = partition_index.filter(|_| id.is_some());
        update_preferences(self.context, |preferences| preferences.pinned_partition = id)?;
        self.return_to_planned_cases()
    }

    /// Makes a case current that has `value` in the field at `field_index`. `seed` is recorded with a
    /// value that came from the generator.
    pub fn add_typed_case(
        &mut self,
        field_index: usize,
        value: Value,
        seed: Option<Seed>,
    ) -> Result<()> {
        let case = build_typed_case(self.context, field_index, value)?;
        self.replace_current_case(Case { seed, ..case }.into())
    }

    /// Sets the current case to the minimal input of the finding `id` from an earlier session.
    pub fn recheck_finding(&mut self, id: &FindingId) -> Result<()> {
        let finding_index = self.context.job.findings.iter().position(|finding| finding.id == *id);
        let recheck =
            finding_index.and_then(|finding_index| Recheck::new(self.context, finding_index));
        let pending_case =
            recheck.map(|recheck| recheck.build_minimal_case()).transpose()?.flatten();
        self.replace_current_case(pending_case.ok_or_else(|| {
            Error::new(format!("cannot recheck finding {} in this session", shorten_id(id))).with_help(
                "it is newer than the session, is not a bug, or uses a field that the plan lacks",
            )
        })?)
    }

    /// Starts to minimize the latest failure of the finding `id` or, if `id` is `None`, the latest
    /// unminimized failure. The tester enters the verdicts of the probes. Returns the index of that
    /// failure.
    pub fn start_minimization(&mut self, id: Option<&FindingId>) -> Result<u64> {
        let SessionContext { store, info, .. } = &**self.context;
        let findings = store.list_findings(Some(&info.plan))?;
        let is_requested = |candidate: &FindingId| match id {
            Some(id) => id == candidate,
            None => findings
                .iter()
                .any(|finding| finding.id == *candidate && !finding.details.is_investigated),
        };
        let failure = (load_stored_records(store, &info.id)?.into_iter())
            .rfind(|record| record.finding.as_ref().is_some_and(is_requested))
            .ok_or_else(|| Error::new("this session has no such failure to minimize"))?;
        let failure_index = failure.index;
        withdraw_current_case(self.context, self.scheduler)?;
        let records = load_stored_records(store, &info.id)?;
        self.scheduler.start_minimization(self.context, &records, failure)?;
        present_next_case(self.context, self.scheduler).map(|()| failure_index)
    }

    /// Drops the current case, abandons any minimization, and presents the next planned case.
    pub fn return_to_planned_cases(&mut self) -> Result<()> {
        withdraw_current_case(self.context, self.scheduler)?;
        present_next_case(self.context, self.scheduler)
    }

    /// Closes this session, and starts a session of the edited `plan` with the same charter and
    /// build. The new session repeats no fixed case that this session tested.
    pub fn start_successor_session(&mut self, store: Store, plan: Plan) -> Result<Session> {
        let SessionContext { info, job, .. } = &**self.context;
        let (build, previous_session_id) = (Some(info.build.clone()), Some(info.id.clone()));
        let options = Options { seed: None, build, previous_session_id, ..job.options.clone() };
        let successor = Session::start_session(store, plan, Task::Explore, options)?;
        if TesterPreferences::load_preferences(self.context)?.auto_copy {
            update_preferences(&successor.context, |preferences| preferences.auto_copy = true)?;
        }
        close_session(self.context, self.scheduler)?;
        Ok(successor)
    }

    /// Makes a copy of the stored `case` current.
    pub(super) fn repeat_case(&mut self, case: Case) -> Result<()> {
        self.replace_current_case(rebuild_pending_case(self.context, case)?)
    }

    fn replace_current_case(&mut self, pending_case: PendingCase) -> Result<()> {
        withdraw_current_case(self.context, self.scheduler)?;
        self.context.with_state(|state| state.queue.enqueue_case(pending_case));
        present_next_case(self.context, self.scheduler)
    }
}
