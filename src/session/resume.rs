//! Restores a session's state from its stored records, after a restart, an undo or a correction.

use std::rc::Rc;

use super::context::SessionContext;
use super::query::iter_stored_records;
use super::scheduler::interface::Scheduler;
use crate::model::case::Case;
use crate::model::error::{Error, Result};
use crate::model::session::EndReason;

/// Rewinds `scheduler`, and applies the stored results that follow as if they were new.
pub fn restore_session_from_records(
    context: &Rc<SessionContext>,
    scheduler: &mut dyn Scheduler,
) -> Result<()> {
    if let Some(first_index) = scheduler.rewind_state(context)?
        && let Err(error) = apply_stored_results(context, scheduler, first_index)
    {
        scheduler.handle_divergence(context, error)?;
    }
    // The store may have every case and lack only the `End` change, which has just been dropped.
    context.with_state(|state| {
        if let Some(reason) = state.progress.end_reason {
            state.end_session(reason);
        }
    });
    Ok(())
}

/// Applies each stored result from `first_index` up to the first case that has none. The changes that
/// this produces are dropped, since the store has them already.
fn apply_stored_results(
    context: &SessionContext,
    scheduler: &mut dyn Scheduler,
    first_index: u64,
) -> Result<()> {
    for record in iter_stored_records(&context.store, &context.info.id, first_index..u64::MAX) {
        let record = record?;
        let Some(result) = record.result else { break };
        let mut is_match = dispatch_and_compare_case(context, scheduler, &record.case)?;
        // The end of the time budget is the only event that the results do not determine.
        if !is_match && context.job.options.time_limit.is_some() {
            context.with_state(|state| state.queue.halt_queue(EndReason::TimeUp));
            is_match = dispatch_and_compare_case(context, scheduler, &record.case)?;
        }
        if !is_match {
            let (index, version) = (record.index, &context.info.tool_version);
            return Err(Error::new(format!(
                "case {index} of the session does not match the case generated from its seed"
            ))
            .with_help(format!("it was recorded by sortie {version}; start a new session")));
        }
        context.with_state(|state| state.record_result(result));
        scheduler.schedule_next_case(context)?;
        context.with_state(|state| state.recorder.take_changes());
    }
    Ok(())
}

/// Dispatches the next case, and returns whether it has the origin and the input of `stored_case`.
fn dispatch_and_compare_case(
    context: &SessionContext,
    scheduler: &mut dyn Scheduler,
    stored_case: &Case,
) -> Result<bool> {
    scheduler.schedule_next_case(context)?;
    let is_match = |case: &Case| {
        case.get_origin() == stored_case.get_origin() && case.input == stored_case.input
    };
    Ok(context.with_state(|state| state.queue.dispatch_case().is_some_and(is_match)))
}
