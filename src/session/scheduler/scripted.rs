//! Schedules a session whose task decides every case, by running the task as one coroutine.

use std::rc::Rc;

use super::automatic::{run_plan, run_recheck_session};
use super::interface::Scheduler;
use super::replay::{replay_session, run_cases_against_mutant};
use crate::model::error::Result;
use crate::model::job::Task;
use crate::model::session::EndReason;
use crate::session::context::SessionContext;
use crate::session::coroutine::{Coroutine, EarlyExit, StepResult};
use crate::session::search::run_search;

#[derive(Default)]
pub struct ScriptedScheduler {
    coroutine: Coroutine,
}

impl Scheduler for ScriptedScheduler {
    /// Restarts the task from the first case, because a coroutine cannot be stored.
    fn rewind_state(&mut self, context: &Rc<SessionContext>) -> Result<Option<u64>> {
        context.reset_state(context.create_finding_tracker(context.job.findings.clone()));
        let context = Rc::clone(context);
        self.coroutine = Coroutine::new(async move { run_task(&context).await });
        Ok(Some(0))
    }

    fn schedule_next_case(&mut self, context: &SessionContext) -> Result<()> {
        let end_reason = match self.coroutine.poll_future() {
            None => return Ok(()),
            Some(Ok(())) => EndReason::Complete,
            Some(Err(EarlyExit::Ended(reason))) => reason,
            Some(Err(EarlyExit::Error(error))) => return Err(error),
        };
        context.with_state(|state| state.end_session(end_reason));
        Ok(())
    }

    fn cancel_coroutine(&mut self) {
        self.coroutine = Coroutine::default();
    }

    fn is_finished(&self) -> bool {
        self.coroutine.is_finished()
    }
}

async fn run_task(context: &SessionContext) -> StepResult<()> {
    match &context.job.task {
        Task::Explore => run_plan(context).await,
        Task::Recheck => run_recheck_session(context).await,
        Task::Replay { session, selection } => replay_session(context, session, *selection).await,
        Task::Mutant { session, case_subset: subset } => {
            run_cases_against_mutant(context, session, *subset).await
        }
        Task::Search(search) => run_search(context, search).await,
    }
}
