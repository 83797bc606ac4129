//! Pipelines cases to a fast worker, and attributes a worker failure to one of the in-flight cases.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::process::WorkerFailure;
use super::supervisor::WorkerSupervisor;
use crate::model::observation::{Observation, Observed};
use crate::target::job::Job;
use crate::target::queue::WorkItem;
use crate::target::reply::Reply;
use crate::unicode::format_escaped_json;

/// The intended processing time of the items that one job has taken. It is short, so that a slow
/// worker does not reserve items that another job could process.
const BACKLOG_DURATION: Duration = Duration::from_millis(20);

const MAX_DEPTH: usize = 1024;

/// The minimum `depth` at which the job sleeps for `BATCH_DELAY` and reads responses in batches,
/// because a wakeup per response takes longer than the worker takes to process the case.
const MIN_BATCHING_DEPTH: usize = 32;
const BATCH_DELAY: Duration = Duration::from_micros(500);

struct Pipeline<'a, 'w> {
    worker: &'a mut WorkerSupervisor<'w>,
    job: &'a Job,
    /// Items that are taken from the queue but not sent.
    unsent_items: VecDeque<WorkItem>,
    /// Items that await a response, oldest first.
    in_flight_items: VecDeque<WorkItem>,
    completed_results: Vec<(u64, Observation)>,
    /// The item of the latest response. It may be the cause of a failure after that response.
    last_responded_item: Option<WorkItem>,
    /// The maximum number of items in flight.
    depth: usize,
    /// The time of the latest response, or of the first request after an idle period.
    measurement_start: Instant,
}

/// Processes work items until the queue of `job` is closed.
pub fn run_pipeline(worker: &mut WorkerSupervisor, job: &Job) {
    let mut pipeline = Pipeline {
        worker,
        job,
        unsent_items: VecDeque::new(),
        in_flight_items: VecDeque::new(),
        completed_results: Vec::new(),
        last_responded_item: None,
        depth: 1,
        measurement_start: Instant::now(),
    };
    while pipeline.take_items() {
        pipeline.send_requests();
        pipeline.receive_responses();
        let has_results = !pipeline.completed_results.is_empty();
        job.executor.queue.complete_items(std::mem::take(&mut pipeline.completed_results));
        if has_results && pipeline.depth >= MIN_BATCHING_DEPTH {
            std::thread::sleep(BATCH_DELAY);
        }
    }
}

impl Pipeline<'_, '_> {
    /// Takes items up to `depth`, and blocks only if idle. Returns false if the queue is closed.
    fn take_items(&mut self) -> bool {
        let queue = &self.job.executor.queue;
        let capacity =
            self.depth.saturating_sub(self.unsent_items.len() + self.in_flight_items.len());
        let items = match capacity == self.depth {
            true => queue.wait_for_items(capacity),
            false => Some(queue.take_pending_items(capacity)),
        };
        items.map(|items| self.unsent_items.extend(items)).is_some()
    }

    fn send_requests(&mut self) {
        if self.in_flight_items.is_empty() {
            self.measurement_start = Instant::now();
        }
        while self.in_flight_items.len() < self.depth {
            let Some(item) = self.unsent_items.pop_front() else { return };
            let result = match item.prepare_input() {
                _ if self.job.is_cancelled() => Err(Reply::new_cancelled()),
                Some(input) => self.worker.send_request(item.id, &input),
                None => Err(Reply::new_dropped()),
            };
            match result {
                Ok(()) => self.in_flight_items.push_back(item),
                Err(reply) => self.complete_item(&item, reply),
            }
        }
    }

    fn receive_responses(&mut self) {
        if self.in_flight_items.is_empty() {
            return;
        }
        let mut responses = Vec::new();
        let result = self.worker.poll_responses(&mut responses);
        self.adjust_depth(responses.len());
        for (id, observation) in responses {
            let index = self.in_flight_items.iter().position(|item| item.id == id);
            if let Some(item) = index.and_then(|index| self.in_flight_items.remove(index)) {
                self.complete_item(&item, Reply::Response(observation));
                self.last_responded_item = Some(item);
            }
        }
        if let Err(failure) = result {
            self.set_depth(1);
            self.attribute_failure(failure);
        }
    }

    /// Moves `depth` towards the number of cases that the worker processes in `BACKLOG_DURATION`,
    /// by at most a factor of two.
    fn adjust_depth(&mut self, response_count: usize) {
        if response_count == 0 {
            return;
        }
        let elapsed_time = std::mem::replace(&mut self.measurement_start, Instant::now()).elapsed();
        let time_per_case = elapsed_time / response_count as u32;
        let ideal_depth = (BACKLOG_DURATION.as_nanos() / time_per_case.as_nanos().max(1)) as usize;
        let max_depth = (self.depth + response_count.min(self.depth)).min(MAX_DEPTH);
        self.set_depth(ideal_depth.clamp(self.depth.div_ceil(2), max_depth));
    }

    fn set_depth(&mut self, depth: usize) {
        self.depth = depth;
        self.job.executor.pipeline_depth.store(depth, Ordering::Relaxed);
    }

    /// Reruns the in-flight items one at a time on a new process, until one reproduces a failure.
    /// The oldest item need not be the cause: a worker may read ahead, or exit with responses still
    /// in its output buffer.
    fn attribute_failure(&mut self, WorkerFailure { reply, is_clean_exit }: WorkerFailure) {
        let mut failure_reply = *reply;
        let mut candidates = std::mem::take(&mut self.in_flight_items);
        let (last_responded_item, mut reruns) = (self.last_responded_item.take(), Vec::new());
        let mut is_explained = is_clean_exit || self.job.is_cancelled();
        if !is_explained && candidates.len() == 1 {
            return self.complete_item(&candidates[0], failure_reply);
        }
        while !is_explained {
            let Some(item) = candidates.pop_front() else { break };
            let reply = match item.prepare_input() {
                Some(input) => self.worker.run_single_case(item.id, &input),
                None => Reply::new_dropped(),
            };
            is_explained = matches!(reply, Reply::Final(_));
            reruns.push((item, reply));
        }
        // A failure that no case reproduces must still be reported, so it is attributed to the
        // oldest case.
        if let Some((_, oldest_reply)) = reruns.first_mut().filter(|_| !is_explained)
            && failure_reply.observation().observed == Observed::Broke
        {
            let message = &mut failure_reply.observation_mut().message;
            *message += "\nthis was the oldest case in flight, and none failed when rerun alone";
            if let Some(item) = last_responded_item {
                let values = format_escaped_json(&item.input.values, 200);
                *message += &format!("; the last response was for {values}");
            }
            *oldest_reply = failure_reply;
        }
        for (item, reply) in reruns {
            self.complete_item(&item, reply);
        }
        candidates.append(&mut self.unsent_items);
        self.unsent_items = candidates;
    }

    fn complete_item(&mut self, item: &WorkItem, reply: Reply) {
        self.completed_results.push((item.id, self.job.evaluate_reply(item, reply)));
    }
}
