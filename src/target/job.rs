//! One job thread: runs the hooks, the backend call and the output checks for each work item.

use std::borrow::Cow;
use std::sync::Arc;

use super::classifier::CodeKind;
use super::environment::ProcessEnvironment;
use super::executor::Executor;
use super::hook::run_hook;
use super::output_checks::{check_output, compare_with_reference, trim_newline};
use super::program::run_program;
use super::queue::WorkItem;
use super::renderer::TemplateRenderer;
use super::reply::{CallResult, Reply};
use super::sanitize::sanitize_observation;
use crate::model::case::Input;
use crate::model::observation::{Observation, Observed};
use crate::model::value::Values;
use crate::plan::target::spec::CommandLine;

/// The context that a backend receives on each job thread.
#[derive(Debug)]
pub struct Job {
    pub executor: Arc<Executor>,
    pub environment: ProcessEnvironment,
}

impl Job {
    /// Returns true while the work items in flight are being cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.executor.queue.is_cancelling()
    }

    /// Returns true if the target has no case hooks, rate limit or reference, so that several cases
    /// may be in flight at once.
    pub fn allows_pipelining(&self) -> bool {
        let settings = &self.executor.settings;
        settings.case_setup.commands.is_empty()
            && settings.case_teardown.commands.is_empty()
            && settings.rate.is_none()
            && settings.reference.is_none()
    }

    /// Processes one work item at a time until the queue is closed. `call_target` receives the id
    /// of the item, the input to send, and a renderer for the values of that input.
    pub fn run_cases_sequentially(
        &self,
        mut call_target: impl FnMut(u64, &Input, &TemplateRenderer) -> CallResult<Reply>,
    ) {
        let queue = &self.executor.queue;
        while let Some(items) = queue.wait_for_items(1) {
            let results = items.iter().map(|item| (item.id, self.run_case(item, &mut call_target)));
            queue.complete_items(results.collect());
        }
    }

    /// Runs `command_line` to completion in this job's environment, with the timeout of a case.
    pub fn run_command(
        &self,
        command_line: &CommandLine,
        renderer: &TemplateRenderer,
    ) -> CallResult<Reply> {
        let timeout = self.executor.settings.timeout;
        run_program(command_line, &self.environment, renderer, timeout, &|| self.is_cancelled())
    }

    fn run_case(
        &self,
        item: &WorkItem,
        call_target: &mut impl FnMut(u64, &Input, &TemplateRenderer) -> CallResult<Reply>,
    ) -> Observation {
        let Self { executor, environment } = self;
        let is_cancelled = || self.is_cancelled();
        executor.rate_limiter.acquire_slot(&is_cancelled);
        if is_cancelled() {
            return self.evaluate_reply(item, Reply::new_cancelled());
        }
        let renderer = executor.create_renderer(&item.input.values);
        let (setup, teardown) = (&executor.settings.case_setup, &executor.settings.case_teardown);
        let mut processes = Vec::new();
        let setup_result = run_hook(setup, environment, &renderer, &mut processes, &is_cancelled);
        let (Ok(reply) | Err(reply)) = setup_result.and_then(|()| match item.prepare_input() {
            Some(Cow::Borrowed(input)) => call_target(item.id, input, &renderer),
            Some(Cow::Owned(input)) => {
                call_target(item.id, &input, &executor.create_renderer(&input.values))
            }
            None => Ok(Reply::new_dropped()),
        });
        let observation = self.evaluate_reply(item, reply);
        // The teardown also runs for a cancelled case. A teardown failure never replaces the case's
        // own failure.
        match run_hook(teardown, environment, &renderer, &mut processes, &|| false) {
            Err(failure) if is_normal_outcome(&observation) => self.evaluate_reply(item, failure),
            _ => observation,
        }
    }

    /// Applies the rules and output checks to `reply`, and returns the observation to store. The
    /// checks use `item.input`, even if a fault injector sent a different input.
    pub fn evaluate_reply(&self, item: &WorkItem, mut reply: Reply) -> Observation {
        let Executor { settings, secrets, .. } = &*self.executor;
        let values = &item.input.values;
        trim_newline(reply.observation_mut(), settings);
        if let (Some(injector), Reply::Response(observation)) = (&item.fault_injector, &mut reply) {
            let output = observation.output.take();
            observation.output = output.map(|output| injector.mutate_output(&item.input, output));
        }
        let mut observation = self.executor.create_classifier().classify_reply(reply);
        // A path has values for each step, so only the worker can determine its expected output.
        if item.input.steps.is_empty() {
            check_output(&mut observation, values, settings, secrets);
            self.check_reference(&mut observation, values);
        }
        sanitize_observation(observation, values, secrets)
    }

    /// Runs the reference, if the plan has one, and updates `observation` if the two disagree.
    fn check_reference(&self, observation: &mut Observation, values: &Values) {
        let executor = &self.executor;
        let Some(reference) = &executor.settings.reference else { return };
        if !is_normal_outcome(observation) {
            return;
        }
        let (Ok(mut reply) | Err(mut reply)) =
            self.run_command(reference, &executor.create_renderer(values));
        trim_newline(reply.observation_mut(), &executor.settings);
        // The reference is a command, so the rules apply to its reply only if `code_kind` is
        // `ExitCode`.
        let expected = match executor.code_kind {
            CodeKind::ExitCode => executor.create_classifier().classify_reply(reply),
            _ => reply.into_observation(),
        };
        compare_with_reference(observation, &expected, &executor.secrets);
    }
}

fn is_normal_outcome(observation: &Observation) -> bool {
    matches!(observation.observed, Observed::Accepted | Observed::Rejected)
}
