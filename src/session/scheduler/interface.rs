//! The interface between the engine and a scheduler, which decides the order of the cases.

use std::rc::Rc;

use crate::model::case::Record;
use crate::model::error::{Error, Result};
use crate::session::context::SessionContext;

pub trait Scheduler {
    /// Resets the scheduler and the state to the latest point that can be rebuilt directly. Returns
    /// the index from which the stored records must then be applied again, if any must.
    fn rewind_state(&mut self, context: &Rc<SessionContext>) -> Result<Option<u64>>;

    /// Handles the `error` that the stored records no longer match the cases that are scheduled.
    fn handle_divergence(&mut self, _context: &SessionContext, error: Error) -> Result<()> {
        Err(error)
    }

    /// Queues the next case, unless one is queued, an observation is needed first, or none is left.
    fn schedule_next_case(&mut self, context: &SessionContext) -> Result<()>;

    /// Updates the scheduler with the `record` for which a tester has just entered a verdict.
    fn handle_verdict(&mut self, _context: &SessionContext, _record: &Record) {}

    /// Drops the running coroutine, if there is one.
    fn cancel_coroutine(&mut self);

    /// Returns whether no further case can ever be scheduled.
    fn is_finished(&self) -> bool;
}
