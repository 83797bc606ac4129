//! The context that a session shares with its scheduler: fixed inputs, mutable state, and case
//! submission.
//!
//! A coroutine reads the state only while no case is in flight. Its sequence of cases then depends on
//! the observations alone, for any number of jobs, and a session can resume from its stored records.

use std::cell::RefCell;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::case_generator::CaseGenerator;
use super::coroutine::{EarlyExit, StepResult};
use super::finding_tracker::FindingTracker;
use super::hashing::{compute_hash, compute_shard_offset};
use super::policy::Policy;
use super::state::SessionState;
use super::state::progress::Phase;
use super::state::queue::PendingCase;
use super::verdict::evaluate_observation;
use crate::model::case::{Case, Record};
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::job::Job;
use crate::model::observation::Observation;
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::store::Store;

pub struct SessionContext {
    pub store: Store,
    /// The session's row as it was when the session was opened.
    pub info: SessionInfo,
    pub plan: Arc<Plan>,
    pub job: Job,
    pub policy: Policy,
    pub generator: CaseGenerator,
    state: RefCell<SessionState>,
}

impl SessionContext {
    pub fn new(store: Store, info: SessionInfo, plan: Arc<Plan>, job: Job) -> Self {
        let policy = Policy::new(&plan, &job);
        let generator = CaseGenerator::new(plan.clone(), info.seed, &job.options);
        let findings = FindingTracker::new(plan.clone(), info.id.clone(), Vec::new());
        let state = RefCell::new(SessionState::new(findings, &policy));
        Self { store, info, plan, job, policy, generator, state }
    }

    /// Calls `access_state` with the state, which has no other accessor. `access_state` is
    /// synchronous, so no borrow can span an `await`. It must not call a method of this context.
    pub fn with_state<T>(&self, access_state: impl FnOnce(&mut SessionState) -> T) -> T {
        access_state(&mut self.state.borrow_mut())
    }

    /// Creates a tracker for this session in which `findings` are known and none has failed.
    pub fn create_finding_tracker(&self, findings: Vec<Finding>) -> FindingTracker {
        FindingTracker::new(self.plan.clone(), self.info.id.clone(), findings)
    }

    /// Replaces the state with that of a session which has no cases. Buffered changes are dropped.
    pub fn reset_state(&self, findings: FindingTracker) {
        self.state.replace(SessionState::new(findings, &self.policy));
    }

    /// Returns the index of the next record.
    pub fn get_next_index(&self) -> u64 {
        self.with_state(|state| state.queue.next_index())
    }

    pub fn set_phase(&self, phase: Phase) {
        self.with_state(|state| state.progress.phase = phase);
    }

    pub fn is_halted(&self) -> bool {
        self.with_state(|state| state.queue.halt_reason().is_some())
    }

    /// Returns the halt reason as an early exit if the session is halted.
    pub fn exit_if_halted(&self) -> StepResult<()> {
        let halt_reason = self.with_state(|state| state.queue.halt_reason());
        halt_reason.map_or(Ok(()), |reason| Err(EarlyExit::Ended(reason)))
    }

    /// Evaluates `observation` for the oldest case in flight, and buffers its record.
    pub fn record_observation(&self, observation: Observation) {
        self.with_state(|state| {
            if let Some(pending_case) = state.queue.get_oldest_case_mut() {
                let result = evaluate_observation(
                    pending_case,
                    observation,
                    &self.plan,
                    &state.unique_values,
                );
                state.record_result(result);
            }
        });
    }

    /// Writes all buffered changes to the store in one transaction.
    pub fn commit_changes(&self) -> Result<()> {
        let changes = self.with_state(|state| state.recorder.take_changes());
        if changes.is_empty() { Ok(()) } else { self.store.record_changes(&self.info.id, &changes) }
    }

    /// Copies `case` to be sent again, with unique values derived from `case_index`. The copy is
    /// not a sample.
    pub fn refresh_unique_values(&self, case: &Case, case_index: u64) -> Result<Case> {
        let nonce = compute_hash(&[&self.info.seed, &self.job.findings.len(), &case_index]);
        self.plan.as_case_builder().rebuild_stored_case(
            case,
            nonce.wrapping_add(compute_shard_offset(self.job.options.shard)),
        )
    }

    /// Sends a planned case without waiting for its observation. If it fails, it is queued for triage.
    /// A halted session sends nothing.
    pub async fn submit_case(&self, pending_case: impl Into<PendingCase>) {
        if !self.is_halted() {
            self.with_state(|state| state.queue.enqueue_case(pending_case.into()));
            self.wait_for_state(|state| (!state.queue.has_queued_case()).then_some(())).await;
            self.with_state(|state| state.progress.completed_count += 1);
        }
    }

    /// Waits for all earlier cases, sends one case alone, and returns its record.
    pub async fn run_case(&self, pending_case: impl Into<PendingCase>) -> Record {
        self.wait_until_idle().await;
        self.with_state(|state| state.queue.enqueue_awaited_case(pending_case.into()));
        self.wait_for_state(|state| state.queue.take_awaited_record()).await
    }

    /// Waits until every submitted case has a result.
    pub async fn wait_until_idle(&self) {
        self.wait_for_state(|state| state.queue.is_idle().then_some(())).await;
    }

    /// Waits until `poll_state` returns a value.
    async fn wait_for_state<T>(&self, poll_state: impl Fn(&mut SessionState) -> Option<T>) -> T {
        poll_fn(|_| self.with_state(&poll_state).map_or(Poll::Pending, Poll::Ready)).await
    }
}
