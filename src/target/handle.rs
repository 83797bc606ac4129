//! The handle of a running target: owns its job threads, and runs its setup and teardown.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::JoinHandle;
use std::time::Duration;

use super::backends::create_backend;
use super::environment::ProcessEnvironment;
use super::executor::Executor;
use super::fault_injector::FaultInjector;
use super::hook::run_hook;
use super::job::Job;
use super::sanitize::{make_escaped_error, sanitize_observation};
use super::timeout::CancelCheck;
use crate::model::case::Input;
use crate::model::error::{Error, Result};
use crate::model::observation::Observation;
use crate::model::value::Values;
use crate::plan::target::spec::{Hook, TargetSpec};
use crate::platform::{self, Process, Watchdog};

/// The maximum job count. Each job uses four file descriptors, and a common limit is 1,024.
pub const MAX_JOBS: usize = 128;

/// A running target. Dropping it kills every child process and runs the `teardown` hook.
#[derive(Debug)]
pub struct Target {
    executor: Arc<Executor>,
    /// The environment of the `setup` and `teardown` hooks.
    environment: ProcessEnvironment,
    job_threads: Vec<JoinHandle<()>>,
    completed_results: VecDeque<Observation>,
    fault_injector: Option<Arc<dyn FaultInjector>>,
    /// The `teardown` hook, or `None` after it has run.
    teardown: Option<Hook>,
    /// The processes of `setup`, whose background servers must outlive the teardown.
    hook_processes: Vec<Process>,
    /// Keeps the watchdog alive between cases, so that it is started only once.
    _watchdog: Arc<Watchdog>,
}

impl Target {
    /// Runs the `setup` hook in `directory`, and starts `job_count` jobs. An error means that no
    /// case can be run.
    pub fn start_jobs(spec: &TargetSpec, directory: &Path, job_count: usize) -> Result<Self> {
        if !(1..=MAX_JOBS).contains(&job_count) {
            return Err(Error::new(format!("the number of jobs must be from 1 to {MAX_JOBS}")));
        }
        let (backend, settings) = (create_backend(spec), spec.settings());
        let mut target = Self {
            executor: Arc::new(Executor::new(settings.clone(), backend.get_code_kind())?),
            environment: ProcessEnvironment::new(directory, settings.env.clone())?,
            job_threads: Vec::new(),
            completed_results: VecDeque::new(),
            fault_injector: None,
            teardown: Some(settings.teardown.clone()),
            hook_processes: Vec::new(),
            _watchdog: Watchdog::get_or_start_instance()?,
        };
        target.run_session_hook(&settings.setup, &platform::is_interrupted)?;
        for job_number in 1..=job_count {
            let backend = Arc::clone(&backend);
            let job = Job {
                executor: Arc::clone(&target.executor),
                environment: target.environment.with_job_number(job_number),
            };
            let thread = std::thread::Builder::new().name(format!("job {job_number}"));
            target.job_threads.push(thread.spawn(move || backend.run_job(&job))?);
        }
        Ok(target)
    }

    /// Returns the number of in-flight inputs that keeps all jobs busy. It grows with the measured
    /// throughput of a worker.
    pub fn compute_window_size(&self) -> usize {
        2 * self.job_threads.len() * self.executor.pipeline_depth.load(Ordering::Relaxed)
    }

    /// Sets or removes the fault injector for inputs that are sent after this call.
    pub fn set_fault_injector(&mut self, fault_injector: Option<Arc<dyn FaultInjector>>) {
        self.fault_injector = fault_injector;
    }

    /// Queues `input` for the target, without blocking.
    pub fn send_input(&mut self, input: Input) {
        self.executor.queue.push(input, self.fault_injector.clone());
    }

    /// Waits up to `timeout` for the observation of the oldest in-flight input. Returns `None`
    /// immediately if no input is in flight.
    pub fn receive_observation(&mut self, timeout: Duration) -> Option<Observation> {
        if self.completed_results.is_empty() {
            self.executor.queue.drain_completed_results(&mut self.completed_results, timeout);
        }
        self.completed_results.pop_front()
    }

    /// Discards all in-flight inputs and kills their processes. The target stays usable.
    pub fn cancel_inputs(&mut self) {
        self.completed_results.clear();
        self.executor.queue.cancel_items();
    }

    /// Terminates every child process and runs the `teardown` hook.
    pub fn finish_session(mut self) -> Result<()> {
        self.shut_down_jobs()
    }

    fn shut_down_jobs(&mut self) -> Result<()> {
        let Some(teardown) = self.teardown.take() else { return Ok(()) };
        self.cancel_inputs();
        self.executor.queue.close_queue();
        for thread in self.job_threads.drain(..) {
            // The panic hook has already reported a job's panic, and the teardown must still run.
            let _ = thread.join();
        }
        self.run_session_hook(&teardown, &|| false)
    }

    fn run_session_hook(&mut self, hook: &Hook, is_cancelled: CancelCheck) -> Result<()> {
        let no_values = Values::default();
        let renderer = self.executor.create_renderer(&no_values);
        run_hook(hook, &self.environment, &renderer, &mut self.hook_processes, is_cancelled)
            .map_err(|reply| {
                let secrets = &self.executor.secrets;
                let observation =
                    sanitize_observation(reply.into_observation(), &no_values, secrets);
                make_escaped_error(&observation.message)
            })
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // A teardown error is discarded here. Only `finish_session` can return it.
        let _ = self.shut_down_jobs();
    }
}
