//! The mutable state of a session, and how each result updates its parts.

pub mod baseline;
pub mod progress;
pub mod queue;
pub mod timeouts;
pub mod triage;
pub mod unique_values;

use super::finding_tracker::FindingTracker;
use super::policy::Policy;
use super::recorder::Recorder;
use super::retry::RetryQueue;
use crate::model::case::{Case, CaseResult, Record};
use crate::model::ids::FindingId;
use crate::model::observation::Verdict;
use crate::model::session::EndReason;
use crate::store::{Change, get_timestamp};
use crate::unicode::escape_message;
use baseline::BaselineState;
use progress::Progress;
use queue::CaseQueue;
use timeouts::TimeoutTracker;
use triage::TriageState;
use unique_values::{UseOutcome, UsedUniqueValues};

pub struct SessionState {
    pub queue: CaseQueue,
    pub recorder: Recorder,
    pub baseline: BaselineState,
    pub retries: RetryQueue,
    pub unique_values: UsedUniqueValues,
    pub triage: TriageState,
    pub timeouts: TimeoutTracker,
    pub progress: Progress,
    /// The finding tracker. It is private, so that each change to a finding is passed to the
    /// recorder.
    findings: FindingTracker,
    stops_at_first_failure: bool,
}

impl SessionState {
    pub fn new(findings: FindingTracker, policy: &Policy) -> Self {
        Self {
            queue: CaseQueue::default(),
            recorder: Recorder::default(),
            baseline: BaselineState::default(),
            retries: RetryQueue::new(policy.retry),
            unique_values: UsedUniqueValues::default(),
            triage: TriageState::default(),
            timeouts: TimeoutTracker::default(),
            progress: Progress {
                finding_count: findings.count_failing_findings(),
                ..Progress::default()
            },
            findings,
            stops_at_first_failure: policy.stops_at_first_failure,
        }
    }

    pub fn findings(&self) -> &FindingTracker {
        &self.findings
    }

    /// Calls `apply_update` on the finding tracker, and records the changes that it makes.
    pub fn update_findings<T>(&mut self, apply_update: impl FnOnce(&mut FindingTracker) -> T) -> T {
        let output = apply_update(&mut self.findings);
        for change in self.findings.take_changes() {
            self.recorder.record_change(change);
        }
        self.progress.finding_count = self.findings.count_failing_findings();
        output
    }

    /// Records `result` for the oldest case in flight.
    pub fn record_result(&mut self, result: CaseResult) {
        let Some((index, pending_case)) = self.queue.pop_oldest_case() else { return };
        let (case, verdict) = (pending_case.case, result.verdict);
        let mut record =
            Record { index, case, result: Some(result), finding: None, timestamp: get_timestamp() };
        self.progress.verdicts.add_cases(verdict, 1);
        self.retries.count_verdict(verdict);
        let outcome = if verdict == Verdict::Pass { UseOutcome::Passed } else { UseOutcome::Other };
        self.unique_values.track_record(&record, outcome);
        if verdict == Verdict::Fail {
            self.assign_new_failure(&mut record, pending_case.finding_id.as_ref());
        }
        self.baseline.track_record(&record);
        if self.queue.is_record_awaited() {
            self.queue.set_awaited_record(record.clone());
        } else {
            self.handle_planned_result(&record, verdict);
        }
        self.recorder.record_case(record);
    }

    /// Assigns `failure` to a finding: `expected_id` if that finding has the same symptom. A
    /// baseline tests the setup, so it is assigned to no finding.
    pub fn assign_new_failure(&mut self, failure: &mut Record, expected_id: Option<&FindingId>) {
        if !failure.case.is_baseline() {
            failure.finding =
                self.update_findings(|findings| findings.add_failure(failure, expected_id));
        }
    }

    /// Halts the session if `failure` fails the job and the policy stops at the first such failure.
    pub fn halt_session_on_first_failure(&mut self, failure: &Record) {
        if self.stops_at_first_failure && self.findings.should_fail_job(failure) {
            self.queue.halt_queue(EndReason::FirstFailure);
        }
    }

    /// Returns whether to skip the planned `case` because of earlier timeouts. A skipped case
    /// counts as completed.
    pub fn should_skip_case(&mut self, case: &Case) -> bool {
        let should_skip = self.timeouts.should_skip_case(case, &self.findings);
        self.progress.completed_count += u64::from(should_skip);
        should_skip
    }

    pub fn end_session(&mut self, reason: EndReason) {
        self.progress.end_reason = Some(reason);
        self.recorder.record_change(Change::End(Some(reason)));
    }

    /// Acts on the `verdict` of a case whose record no coroutine awaits.
    fn handle_planned_result(&mut self, record: &Record, verdict: Verdict) {
        if verdict == Verdict::Fail {
            self.triage.untriaged_failures.push_back(record.clone());
            self.halt_session_on_first_failure(record);
        } else if let Some(limit) = self.retries.find_reached_limit() {
            let message = record.get_observation().map_or("", |observation| &observation.message);
            let message = escape_message(message, 200);
            self.recorder
                .record_abort_reason(format!("{limit} cases in a row were blocked: {message}"));
            self.queue.halt_queue(EndReason::Blocked);
        } else {
            self.retries.push_retryable_case(&record.case, verdict);
        }
    }
}
