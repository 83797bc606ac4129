//! Runs a session against a program: moves inputs and observations, keeps time, and commits.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::context::SessionContext;
use super::engine::Session;
use super::state::progress::Phase;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::session::{Activity, EndReason};
use crate::platform;
use crate::target::{FaultInjector, Target};

/// The interval between calls of the monitor, and so the latency of its instructions.
const MONITOR_INTERVAL: Duration = Duration::from_millis(25);

/// The maximum time for which a pass stays uncommitted.
const COMMIT_INTERVAL: Duration = Duration::from_millis(200);

/// The number of changes per transaction while a manual session shares the store. The store has one
/// writer at a time, so a large commit would delay the tester's verdict.
const SHARED_STORE_BATCH_SIZE: usize = 500;

/// The name of the session attribute that stores the error of a failed teardown.
const TEARDOWN_ATTRIBUTE: &str = "tear-down";

/// An instruction from the monitor to the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunControl {
    Continue,
    /// Send no further case until the instruction changes.
    Pause,
    /// Commit the finished cases and return. The session can be resumed.
    Stop,
}

impl Session {
    /// Runs the session against its plan's target, `job_count` cases at a time, until it ends or
    /// `monitor` stops it. In every case, finished cases are committed and no process is left.
    pub fn run_session(
        &mut self,
        job_count: usize,
        monitor: impl FnMut(&Self) -> RunControl,
    ) -> Result<()> {
        self.run_session_with_fault_injector(job_count, None, monitor)
    }

    /// Runs the session like [`Self::run_session`], with `fault_injector` between the session and
    /// the target.
    pub fn run_session_with_fault_injector(
        &mut self,
        job_count: usize,
        fault_injector: Option<Arc<dyn FaultInjector>>,
        monitor: impl FnMut(&Self) -> RunControl,
    ) -> Result<()> {
        let plan = self.plan();
        let spec =
            plan.target.as_ref().ok_or_else(|| Error::new("the plan has no [target] to run"))?;
        let mut target = match Target::start_jobs(spec, &plan.source.directory, job_count) {
            Ok(target) => target,
            Err(error) => return handle_start_error(&self.context, error),
        };
        target.set_fault_injector(fault_injector);
        let run_result = self.run_cases(&mut target, monitor);
        target.cancel_inputs();
        let commit_result = self.context.commit_changes();
        if let Err(error) = target.finish_session() {
            self.context.with_state(|state| {
                state.recorder.record_attribute(TEARDOWN_ATTRIBUTE, error.to_string(), ());
            });
        }
        run_result.and(commit_result).and_then(|()| self.context.commit_changes())
    }

    fn run_cases(
        &mut self,
        target: &mut Target,
        mut monitor: impl FnMut(&Self) -> RunControl,
    ) -> Result<()> {
        let mut clock = RunClock::new(&self.context);
        let mut committer = Committer { last_commit: Instant::now(), is_store_shared: false };
        let mut control = monitor(self);
        // A halt drops the cases in flight from the queue, so the two counts can differ.
        let mut sent_count = 0;
        while !self.scheduler.as_dyn().is_finished() && control != RunControl::Stop {
            while control == RunControl::Continue && sent_count < target.compute_window_size() {
                let Some(input) = self.take_next_input()? else { break };
                target.send_input(input);
                sent_count += 1;
            }
            // All observations that are ready share one commit, so that a series of failures is not
            // limited by the disk.
            let mut timeout = MONITOR_INTERVAL;
            while sent_count > 0 && sent_count == self.count_in_flight_cases() {
                let Some(observation) = target.receive_observation(std::mem::take(&mut timeout))
                else {
                    break;
                };
                sent_count -= 1;
                self.submit_observation(observation)?;
            }
            if control == RunControl::Pause && sent_count == 0 {
                std::thread::sleep(timeout);
            }
            if clock.last_tick.elapsed() >= MONITOR_INTERVAL {
                clock.record_elapsed_time(&self.context, control);
                control = monitor(self);
                committer.is_store_shared = self.store().has_active_manual_session()?;
            }
            if sent_count > self.count_in_flight_cases() {
                target.cancel_inputs();
                sent_count = 0;
            }
            committer.commit_due_changes(&self.context)?;
        }
        clock.record_elapsed_time(&self.context, control);
        Ok(())
    }

    fn count_in_flight_cases(&self) -> usize {
        self.context.with_state(|state| state.queue.count_in_flight_cases())
    }
}

/// Handles the `error` from starting the target. A new session ends as blocked. A resumed session
/// stays open, so that it can continue after the setup is fixed.
fn handle_start_error(context: &SessionContext, error: Error) -> Result<()> {
    if platform::install_interrupt_handler()?.load(Ordering::Relaxed) {
        return Ok(());
    }
    if context.get_next_index() > 0 {
        return Err(error.with_kind(ErrorKind::SetupFailed));
    }
    context.with_state(|state| {
        state.recorder.record_abort_reason(error.to_string());
        state.end_session(EndReason::Blocked);
    });
    context.commit_changes()
}

/// Measures the duration of a run, without its pauses.
struct RunClock {
    last_tick: Instant,
    /// The total run time, including the time before the session was resumed.
    total_time: Duration,
}

impl RunClock {
    fn new(context: &SessionContext) -> Self {
        let total_time = Duration::from_millis(context.info.time.compute_total_ms());
        Self { last_tick: Instant::now(), total_time }
    }

    /// Records the time since the last call, and halts the session if its time budget is spent.
    fn record_elapsed_time(&mut self, context: &SessionContext, control: RunControl) {
        let elapsed_time = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed();
        if control == RunControl::Pause {
            return;
        }
        self.total_time += elapsed_time;
        let is_time_up = context
            .job
            .options
            .time_limit
            .is_some_and(|time_budget| self.total_time >= time_budget);
        context.with_state(|state| {
            let activity = match state.progress.phase {
                Phase::Confirming | Phase::Minimizing(_) => Activity::Investigating,
                _ => Activity::Testing,
            };
            state.recorder.record_time(activity, elapsed_time);
            if is_time_up && state.queue.halt_reason().is_none() {
                state.queue.halt_queue(EndReason::TimeUp);
            }
        });
    }
}

/// Decides when a run writes its buffered changes.
struct Committer {
    last_commit: Instant,
    /// Whether a manual session is writing to the same store.
    is_store_shared: bool,
}

impl Committer {
    fn commit_due_changes(&mut self, context: &SessionContext) -> Result<()> {
        if context.with_state(|state| state.recorder.is_commit_due())
            || self.last_commit.elapsed() >= COMMIT_INTERVAL
        {
            self.last_commit = Instant::now();
            context.commit_changes()?;
        } else if self.is_store_shared
            && let Some(batch) = context
                .with_state(|state| state.recorder.take_oldest_changes(SHARED_STORE_BATCH_SIZE))
        {
            context.store.record_changes_without_sync(&context.info.id, &batch)?;
        }
        Ok(())
    }
}
