//! The cases between the scheduler and the target: one that is queued, and those in flight.

use std::collections::VecDeque;

use crate::model::case::{Case, Record};
use crate::model::ids::FindingId;
use crate::model::observation::Observation;
use crate::model::session::EndReason;
use crate::store::get_timestamp;

/// A case that has no observation yet.
pub struct PendingCase {
    pub case: Case,
    /// The finding that the case belongs to if it fails with that finding's symptom.
    pub finding_id: Option<FindingId>,
    /// For a unique value that is sent again, its first observation. A rejection with another symptom
    /// may only mean that the value is already in use, so it is inconclusive.
    pub original_observation: Option<Observation>,
}

impl From<Case> for PendingCase {
    fn from(case: Case) -> Self {
        Self { case, finding_id: None, original_observation: None }
    }
}

/// The queued case and the cases in flight. Observations arrive in the order in which the cases
/// were dispatched.
#[derive(Default)]
pub struct CaseQueue {
    queued_case: Option<PendingCase>,
    in_flight_cases: VecDeque<PendingCase>,
    next_index: u64,
    /// Whether a coroutine waits for the record of the only case in the queue.
    is_record_awaited: bool,
    awaited_record: Option<Record>,
    halt_reason: Option<EndReason>,
}

impl CaseQueue {
    /// Returns the index of the next record, which is that of the oldest case in flight.
    pub fn next_index(&self) -> u64 {
        self.next_index
    }

    /// Returns the reason why no more planned cases are accepted, if the queue is halted.
    pub fn halt_reason(&self) -> Option<EndReason> {
        self.halt_reason
    }

    pub fn count_in_flight_cases(&self) -> usize {
        self.in_flight_cases.len()
    }

    pub fn has_queued_case(&self) -> bool {
        self.queued_case.is_some()
    }

    pub fn is_idle(&self) -> bool {
        self.queued_case.is_none() && self.in_flight_cases.is_empty()
    }

    pub fn is_record_awaited(&self) -> bool {
        self.is_record_awaited
    }

    pub fn enqueue_case(&mut self, pending_case: PendingCase) {
        self.queued_case = Some(pending_case);
    }

    /// Queues a case whose record goes to [`Self::take_awaited_record`]. The queue must be idle.
    pub fn enqueue_awaited_case(&mut self, pending_case: PendingCase) {
        self.is_record_awaited = true;
        self.enqueue_case(pending_case);
    }

    /// Moves the queued case, if there is one, to the cases in flight.
    pub fn dispatch_case(&mut self) -> Option<&Case> {
        self.in_flight_cases.push_back(self.queued_case.take()?);
        self.in_flight_cases.back().map(|pending_case| &pending_case.case)
    }

    /// Returns the oldest case in flight, as a record with no result.
    pub fn build_current_record(&self) -> Option<Record> {
        let case = self.in_flight_cases.front()?.case.clone();
        Some(Record {
            index: self.next_index,
            case,
            result: None,
            finding: None,
            timestamp: get_timestamp(),
        })
    }

    pub fn get_oldest_case_mut(&mut self) -> Option<&mut PendingCase> {
        self.in_flight_cases.front_mut()
    }

    /// Removes the oldest case in flight, and returns it with its index.
    pub fn pop_oldest_case(&mut self) -> Option<(u64, PendingCase)> {
        let pending_case = self.in_flight_cases.pop_front()?;
        self.next_index += 1;
        Some((self.next_index - 1, pending_case))
    }

    pub fn set_awaited_record(&mut self, record: Record) {
        self.awaited_record = Some(record);
    }

    pub fn take_awaited_record(&mut self) -> Option<Record> {
        let record = self.awaited_record.take()?;
        self.is_record_awaited = false;
        Some(record)
    }

    /// Drops every pending case, and sets the index of the next record to `next_index`.
    pub fn reset_queue(&mut self, next_index: u64) {
        *self = Self { next_index, halt_reason: self.halt_reason, ..Self::default() };
    }

    /// Stops accepting planned cases, and drops the pending ones. An awaited case stays, so that a
    /// search can finish. The first `reason` is kept.
    pub fn halt_queue(&mut self, reason: EndReason) {
        self.halt_reason.get_or_insert(reason);
        if !self.is_record_awaited {
            self.reset_queue(self.next_index);
        }
    }
}
