//! The case that is displayed to the tester. It is stored with no verdict, so the session resumes
//! at it.

use super::context::SessionContext;
use super::engine::Session;
use super::scheduler::interface::Scheduler;
use super::state::progress::Phase;
use crate::model::error::Result;
use crate::model::session::EndReason;
use crate::store::Change;

/// Makes the next case current, unless there is a current case, and commits it with all other changes.
pub fn present_next_case(context: &SessionContext, scheduler: &mut dyn Scheduler) -> Result<()> {
    let schedule_result = scheduler.schedule_next_case(context);
    context.with_state(|state| {
        if state.queue.count_in_flight_cases() == 0 {
            state.queue.dispatch_case();
        }
        if let Some(record) = state.queue.build_current_record() {
            state.recorder.record_case(record);
        }
    });
    context.commit_changes().and(schedule_result)
}

/// Drops the current case and any running coroutine. A case with a note stays in the store, with no
/// verdict.
pub fn withdraw_current_case(
    context: &SessionContext,
    scheduler: &mut dyn Scheduler,
) -> Result<()> {
    if let Some(current_record) = context.with_state(|state| state.queue.build_current_record()) {
        context.with_state(|state| {
            state.recorder.record_change(Change::Withdraw(current_record.index))
        });
        context.commit_changes()?;
    }
    scheduler.cancel_coroutine();
    let last_record = context.store.list_latest_cases(&context.info.id, 1)?.pop();
    context.with_state(|state| {
        state.queue.reset_queue(last_record.map_or(0, |record| record.index + 1))
    });
    context.set_phase(Phase::Running);
    Ok(())
}

/// Withdraws the current case, and ends the session as complete.
pub fn close_session(context: &SessionContext, scheduler: &mut dyn Scheduler) -> Result<()> {
    withdraw_current_case(context, scheduler)?;
    context.with_state(|state| state.end_session(EndReason::Complete));
    context.commit_changes()
}

impl Session {
    /// Ends the session. A manual session can still be resumed.
    pub fn close_session(&mut self) -> Result<()> {
        close_session(&self.context, self.scheduler.as_dyn())
    }
}
