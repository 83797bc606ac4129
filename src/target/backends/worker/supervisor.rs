//! Starts the worker process of one job on demand, and replaces it after a failure.

use std::time::Duration;

use super::process::{WorkerFailure, WorkerProcess};
use crate::model::case::Input;
use crate::model::observation::Observation;
use crate::plan::target::spec::WorkerSpec;
use crate::target::job::Job;
use crate::target::reply::{CallResult, Reply};

/// The worker of one job, across restarts.
pub struct WorkerSupervisor<'a> {
    spec: &'a WorkerSpec,
    job: &'a Job,
    process: Option<WorkerProcess<'a>>,
    /// The startup timeout: at most three times the last measured startup time, so that a hang is
    /// detected sooner.
    startup_timeout: Duration,
}

impl<'a> WorkerSupervisor<'a> {
    pub fn new(spec: &'a WorkerSpec, job: &'a Job) -> Self {
        Self { spec, job, process: None, startup_timeout: spec.startup_timeout }
    }

    /// Runs one case with no other in flight, so that a worker failure is attributable to it.
    pub fn run_single_case(&mut self, id: u64, input: &Input) -> Reply {
        let mut responses = Vec::new();
        let mut result = self.send_request(id, input).map_err(WorkerFailure::from);
        while result.is_ok() && responses.is_empty() {
            result = self.poll_responses(&mut responses);
        }
        match (responses.pop(), result) {
            (Some((_, observation)), _) => Reply::Response(observation),
            // A clean exit requires an earlier response, so the new process cannot recurse again.
            (None, Err(failure)) if failure.is_clean_exit => self.run_single_case(id, input),
            (None, Err(failure)) => *failure.reply,
            (None, Ok(())) => Reply::new_cancelled(),
        }
    }

    /// Queues a request, and starts the worker process if none is running.
    pub fn send_request(&mut self, id: u64, input: &Input) -> CallResult<()> {
        let process = match &mut self.process {
            Some(process) => process,
            None => self.process.insert(WorkerProcess::spawn(&self.spec.command_line, self.job)?),
        };
        process.queue_request(id, input, self.startup_timeout);
        Ok(())
    }

    /// Polls the worker once, and appends the received responses to `responses`. After an error the
    /// process is terminated, but the appended responses are valid.
    pub fn poll_responses(
        &mut self,
        responses: &mut Vec<(u64, Observation)>,
    ) -> Result<(), WorkerFailure> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let (starting_since, previous_count) = (process.starting_since(), responses.len());
        let result = process.poll_responses(responses);
        if let Some(spawned_at) = starting_since.filter(|_| responses.len() > previous_count) {
            self.startup_timeout = self.spec.startup_timeout.min(3 * spawned_at.elapsed());
        }
        if result.is_err() {
            self.process = None;
        }
        result
    }

    /// Closes the worker's standard input, and waits for the worker to save its state and exit.
    pub fn shut_down_process(self) {
        if let Some(mut process) = self.process {
            process.wait_for_exit(&|| false);
        }
    }
}
