//! The session handle, and the two steps that drive every session: take an input, submit an
//! observation.

use std::rc::Rc;

use super::context::SessionContext;
use super::policy::Mode;
use super::preferences::TesterPreferences;
use super::scheduler::AnyScheduler;
use super::scheduler::manual::predecessors::list_predecessor_ids;
use super::state::progress::Progress;
use crate::evidence::PartitionStatus;
use crate::model::case::{Input, Record};
use crate::model::error::Result;
use crate::model::ids::SessionId;
use crate::model::observation::Observation;
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::store::{EvidenceScope, Store};

/// A session that is being recorded. It stays on the thread that created it.
pub struct Session {
    pub(super) context: Rc<SessionContext>,
    pub(super) scheduler: AnyScheduler,
    pub(super) evidence_scopes: Vec<EvidenceScope>,
}

impl Session {
    /// Returns the session's row as it was when the session was opened.
    pub fn info(&self) -> &SessionInfo {
        &self.context.info
    }

    pub fn plan(&self) -> &Plan {
        &self.context.plan
    }

    pub fn store(&self) -> &Store {
        &self.context.store
    }

    /// Returns whether a tester enters the verdicts.
    pub fn is_manual(&self) -> bool {
        self.context.policy.mode != Mode::Automatic
    }

    pub fn get_progress(&self) -> Progress {
        self.context.with_state(|state| state.progress.clone())
    }

    /// Returns the oldest case that waits for an observation.
    pub fn get_current_case(&self) -> Option<Record> {
        self.context.with_state(|state| state.queue.build_current_record())
    }

    /// Returns the index of the partition that the tester has restricted the session to.
    pub fn get_pinned_partition(&self) -> Option<usize> {
        match &self.scheduler {
            AnyScheduler::Manual(scheduler) => scheduler.pinned_partition_index,
            AnyScheduler::Scripted(_) => None,
        }
    }

    /// Returns whether the tester has each new case copied to the clipboard.
    pub fn is_auto_copy_enabled(&self) -> Result<bool> {
        Ok(TesterPreferences::load_preferences(&self.context)?.auto_copy)
    }

    /// Returns the status of each partition on this build, over all sessions, as last committed.
    pub fn load_partition_statuses(&self) -> Result<Vec<PartitionStatus>> {
        let info = self.info();
        self.store().compute_partition_statuses(
            &info.plan,
            &info.build,
            &self.evidence_scopes,
            &self.plan().goal,
        )
    }

    /// Returns the total milliseconds of the sessions that this one succeeds.
    pub fn sum_predecessor_time_ms(&self) -> Result<u64> {
        let load_time_ms =
            |id: &SessionId| Ok(self.store().get_session(id)?.time.compute_total_ms());
        list_predecessor_ids(&self.context)?.iter().map(load_time_ms).sum()
    }

    /// Dispatches the next case and returns its input. There is none at the end, or while the
    /// scheduler waits for an observation.
    pub(super) fn take_next_input(&mut self) -> Result<Option<Input>> {
        self.scheduler.as_dyn().schedule_next_case(&self.context)?;
        Ok(self.context.with_state(|state| Some(state.queue.dispatch_case()?.input.clone())))
    }

    /// Evaluates `observation` for the oldest case in flight. The next commit stores the result.
    pub(super) fn submit_observation(&mut self, observation: Observation) -> Result<()> {
        self.context.record_observation(observation);
        self.scheduler.as_dyn().schedule_next_case(&self.context)
    }
}
