//! Snapshots of the open session. Screens have no other access to the session.

use std::sync::Arc;

use crate::evidence::PartitionStatus;
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::provenance::Origin;
use crate::model::session::{Activity, SessionInfo};
use crate::plan::Plan;
use crate::session::{Progress, RunControl, Session};
use crate::store::{FindingOccurrence, SessionAttribute};
use crate::tui::details;
use crate::tui::event::Event;

/// The maximum number of cases in `SessionView::recent_records`.
const MAX_RECENT_CASES: usize = 24;

/// A snapshot of the open session.
#[derive(Debug)]
pub struct SessionView {
    pub info: SessionInfo,
    pub plan: Arc<Plan>,
    /// True if this session is the successor of the previously open session.
    pub is_successor: bool,
    /// The total saved time of all predecessor sessions, in milliseconds.
    pub previous_sessions_ms: u64,
    /// The case that is waiting for the tester's observation.
    pub current_record: Option<Record>,
    /// The field name and formatted lengths of each value in `current_record`.
    pub length_labels: Vec<(String, String)>,
    /// Cases that have a result, newest first.
    pub recent_records: Vec<Record>,
    pub partition_statuses: Vec<PartitionStatus>,
    pub occurrences: Vec<FindingOccurrence>,
    pub attributes: Vec<(String, SessionAttribute)>,
    pub progress: Progress,
    pub pinned_partition_index: Option<usize>,
    /// True if each new case is copied to the clipboard automatically.
    pub auto_copy: bool,
    /// The run state: running, paused or stopped.
    pub signal: RunControl,
}

impl SessionView {
    pub fn is_manual(&self) -> bool {
        self.plan.target.is_none()
    }

    pub fn is_isolating(&self) -> bool {
        self.current_record
            .as_ref()
            .is_some_and(|record| record.case.get_origin() == Origin::Isolate)
    }

    /// Returns the findings with a failure in this session, oldest first.
    pub fn iter_failed_findings(&self) -> impl DoubleEndedIterator<Item = &Finding> {
        self.occurrences
            .iter()
            .filter(|occurrence| occurrence.failure_count > 0)
            .map(|occurrence| &occurrence.finding)
    }

    /// Returns the activity to which time spent on the current case is attributed.
    pub fn classify_activity(&self) -> Activity {
        match &self.current_record {
            Some(record) if record.case.is_baseline() => Activity::Setup,
            _ if self.is_isolating() => Activity::Investigating,
            _ => Activity::Testing,
        }
    }
}

/// The inputs of a [`SessionView`] other than the session.
pub struct ViewContext {
    pub plan: Arc<Plan>,
    pub is_successor: bool,
    pub signal: RunControl,
}

impl ViewContext {
    pub fn build_view_event(&self, session: &Session) -> Result<Event> {
        let (store, id) = (session.store(), &session.info().id);
        let current_record = session.get_current_case().filter(|_| session.is_manual());
        let values = current_record.iter().flat_map(|record| record.case.input.values.iter());
        let length_labels = values
            .filter_map(|(field, value)| Some((field.to_owned(), details::format_lengths(value?))))
            .collect();
        let view = store.run_read_transaction(|| {
            let mut recent_records = store.list_latest_cases(id, MAX_RECENT_CASES)?;
            recent_records.retain(|record| record.result.is_some());
            Ok(SessionView {
                info: store.get_session(id)?,
                plan: self.plan.clone(),
                is_successor: self.is_successor,
                previous_sessions_ms: session.sum_predecessor_time_ms()?,
                current_record,
                length_labels,
                recent_records,
                partition_statuses: session.load_partition_statuses()?,
                occurrences: store.list_occurrences(id)?,
                attributes: store.list_attributes(id)?,
                progress: session.get_progress(),
                pinned_partition_index: session.get_pinned_partition(),
                auto_copy: session.is_auto_copy_enabled()?,
                signal: self.signal,
            })
        })?;
        Ok(Event::Session(Some(Box::new(view))))
    }
}
