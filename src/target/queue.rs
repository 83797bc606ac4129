//! Distributes inputs to job threads, and returns their observations in input order.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::fault_injector::FaultInjector;
use crate::model::case::Input;
use crate::model::observation::Observation;

/// A queued input.
#[derive(Debug)]
pub struct WorkItem {
    /// A sequence number that starts at 1 for each target. It is the `id` in a worker request.
    pub id: u64,
    pub input: Input,
    pub fault_injector: Option<Arc<dyn FaultInjector>>,
}

impl WorkItem {
    /// Returns the input after fault injection, or `None` if the call must be dropped.
    pub fn prepare_input(&self) -> Option<Cow<'_, Input>> {
        match &self.fault_injector {
            Some(injector) => injector.mutate_input(&self.input).map(Cow::Owned),
            None => Some(Cow::Borrowed(&self.input)),
        }
    }
}

/// A queue between one owner thread, which pushes inputs and drains observations, and the jobs.
#[derive(Debug, Default)]
pub struct WorkQueue {
    state: Mutex<QueueState>,
    job_wakeup: Condvar,
    owner_wakeup: Condvar,
    is_cancelling: AtomicBool,
}

#[derive(Debug, Default)]
struct QueueState {
    pending_items: VecDeque<WorkItem>,
    /// One slot for each item that has not been drained. The last slot belongs to `last_id`.
    result_slots: VecDeque<Option<Observation>>,
    last_id: u64,
    /// The number of items that jobs have taken and not completed.
    in_progress_count: usize,
    // A notification is a system call, so it is sent only if a thread is waiting.
    waiting_job_count: usize,
    is_owner_waiting: bool,
    is_closed: bool,
}

impl QueueState {
    fn is_oldest_complete(&self) -> bool {
        matches!(self.result_slots.front(), Some(Some(_)))
    }

    fn take_items(&mut self, max_count: usize) -> Vec<WorkItem> {
        let item_count = max_count.min(self.pending_items.len());
        self.in_progress_count += item_count;
        self.pending_items.drain(..item_count).collect()
    }
}

impl WorkQueue {
    fn lock_state(&self) -> MutexGuard<'_, QueueState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn push(&self, input: Input, fault_injector: Option<Arc<dyn FaultInjector>>) {
        let mut state = self.lock_state();
        state.last_id += 1;
        let id = state.last_id;
        state.pending_items.push_back(WorkItem { id, input, fault_injector });
        state.result_slots.push_back(None);
        let should_notify = state.pending_items.len() <= state.waiting_job_count;
        drop(state);
        if should_notify {
            self.job_wakeup.notify_one();
        }
    }

    /// Waits up to `timeout` for the oldest item to complete. Then moves the observations that
    /// precede the first incomplete item to `completed_results`.
    pub fn drain_completed_results(
        &self,
        completed_results: &mut VecDeque<Observation>,
        timeout: Duration,
    ) {
        let mut state = self.lock_state();
        state.is_owner_waiting = true;
        let should_wait =
            |state: &mut QueueState| !state.result_slots.is_empty() && !state.is_oldest_complete();
        (state, _) = (self.owner_wakeup.wait_timeout_while(state, timeout, should_wait))
            .unwrap_or_else(PoisonError::into_inner);
        state.is_owner_waiting = false;
        while state.is_oldest_complete() {
            completed_results.extend(state.result_slots.pop_front().flatten());
        }
    }

    /// Discards every item, and blocks until the jobs have completed those that they took.
    pub fn cancel_items(&self) {
        let mut state = self.lock_state();
        state.pending_items.clear();
        state.result_slots.clear();
        self.is_cancelling.store(true, Ordering::Relaxed);
        drop(self.owner_wakeup.wait_while(state, |state| state.in_progress_count > 0));
        self.is_cancelling.store(false, Ordering::Relaxed);
    }

    /// Notifies the jobs that no more items will be pushed.
    pub fn close_queue(&self) {
        self.lock_state().is_closed = true;
        self.job_wakeup.notify_all();
    }

    pub fn is_cancelling(&self) -> bool {
        self.is_cancelling.load(Ordering::Relaxed)
    }

    /// Blocks until an item is pending, and takes up to `max_count` items. Returns `None` after
    /// `close_queue`.
    pub fn wait_for_items(&self, max_count: usize) -> Option<Vec<WorkItem>> {
        let mut state = self.lock_state();
        state.waiting_job_count += 1;
        let should_wait =
            |state: &mut QueueState| state.pending_items.is_empty() && !state.is_closed;
        state =
            self.job_wakeup.wait_while(state, should_wait).unwrap_or_else(PoisonError::into_inner);
        state.waiting_job_count -= 1;
        (!state.is_closed).then(|| state.take_items(max_count))
    }

    /// Takes up to `max_count` items without blocking.
    pub fn take_pending_items(&self, max_count: usize) -> Vec<WorkItem> {
        self.lock_state().take_items(max_count)
    }

    /// Stores the observation of each item id. Every item that a job takes must be completed, even
    /// if it was cancelled.
    pub fn complete_items(&self, results: Vec<(u64, Observation)>) {
        let mut state = self.lock_state();
        for (id, observation) in results {
            state.in_progress_count -= 1;
            let index_from_end = (state.last_id - id) as usize;
            if let Some(slot) = state.result_slots.iter_mut().nth_back(index_from_end) {
                *slot = Some(observation);
            }
        }
        let should_notify =
            (state.is_owner_waiting && state.is_oldest_complete()) || self.is_cancelling();
        drop(state);
        if should_notify {
            self.owner_wakeup.notify_one();
        }
    }
}
