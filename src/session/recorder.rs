//! Buffers a session's changes until they are committed to the store.

use std::time::Duration;

use crate::model::case::Record;
use crate::model::observation::Verdict;
use crate::model::session::Activity;
use crate::store::{Change, SessionAttribute};

/// The name of the session attribute that stores the abort reason.
pub const ABORT_REASON_ATTRIBUTE: &str = "ending";

/// The total size of buffered values above which a commit is due.
const MAX_BUFFERED_BYTES: usize = 8 << 20;

/// The changes that are not in the store yet, oldest first.
#[derive(Default)]
pub struct Recorder {
    changes: Vec<Change>,
    buffered_bytes: usize,
    has_urgent_change: bool,
}

impl Recorder {
    /// Buffers `change`, and makes a commit due.
    pub fn record_change(&mut self, change: Change) {
        self.has_urgent_change = true;
        self.changes.push(change);
    }

    /// Buffers `record`. Only a failure makes a commit due.
    pub fn record_case(&mut self, record: Record) {
        self.has_urgent_change |= record.get_verdict() == Some(Verdict::Fail);
        self.buffered_bytes += record.case.input.values.count_bytes();
        self.changes.push(Change::Case(record));
    }

    /// Buffers `elapsed_time` as time spent on `activity`, without making a commit due.
    pub fn record_time(&mut self, activity: Activity, elapsed_time: Duration) {
        self.changes.push(Change::Time(activity, elapsed_time.as_millis() as u64));
    }

    /// Buffers the session attribute `name`, with `text` for users and `data` for programs.
    pub fn record_attribute(&mut self, name: &str, text: String, data: impl serde::Serialize) {
        let data = serde_json::to_value(data).unwrap_or_default();
        self.record_change(Change::Attribute(name.to_owned(), SessionAttribute { text, data }));
    }

    /// Buffers the `reason` why the session could not test. It does not end the session.
    pub fn record_abort_reason(&mut self, reason: String) {
        self.record_attribute(ABORT_REASON_ATTRIBUTE, reason, ());
    }

    pub fn is_commit_due(&self) -> bool {
        self.has_urgent_change || self.buffered_bytes > MAX_BUFFERED_BYTES
    }

    /// Returns the buffered records, oldest first.
    pub fn iter_records(&self) -> impl DoubleEndedIterator<Item = &Record> {
        self.changes.iter().filter_map(|change| match change {
            Change::Case(record) => Some(record),
            _ => None,
        })
    }

    /// Removes and returns the oldest `change_count` changes, unless that would empty the buffer.
    pub fn take_oldest_changes(&mut self, change_count: usize) -> Option<Vec<Change>> {
        (self.changes.len() > change_count).then(|| self.changes.drain(..change_count).collect())
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(self).changes
    }
}
