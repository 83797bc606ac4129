//! The only path by which a running session changes the store.

use std::ops::Range;

use rusqlite::{Connection, params};

use super::case_writer::CaseWriter;
use super::clock::get_timestamp;
use super::connection::Store;
use super::entity::SessionAttribute;
use super::findings::{delete_empty_occurrences, record_occurrence, upsert_finding};
use super::row_ids::{
    ALL_CASE_INDEXES, compute_case_row_bounds, compute_case_row_id, get_session_row_id,
};
use super::sessions::upsert_attribute;
use super::totals::{TotalsBuffer, adjust_case_counts, recount_samples};
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::finding::{Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};
use crate::model::session::{Activity, EndReason};

/// The time in milliseconds after its last change for which a manual session counts as active.
const MANUAL_IDLE_TIMEOUT_MS: i64 = 10 * 60 * 1000;

/// One change that a session records.
#[derive(Debug, Clone)]
pub enum Change {
    /// Appends a case. It replaces a case with the same index that has no verdict.
    Case(Record),
    /// Replaces or removes the verdict of a recorded case.
    Correct(Record),
    /// Deletes the case at this index if it has no verdict and no note.
    Withdraw(u64),
    /// Marks the tested cases from index `from` on as blocked, because the baseline has failed.
    Block { from: u64, reason: String },
    /// Inserts a finding, or replaces the details of an existing one.
    Finding(Finding),
    /// Moves the failure at `index` to `finding`.
    Assign { index: u64, finding: FindingId },
    /// Records an occurrence of `finding`, with its new status if that changes.
    Occurrence { finding: FindingId, kind: OccurrenceKind, status: Option<FindingStatus> },
    /// Inserts a session attribute, or replaces the one with the same name.
    Attribute(String, SessionAttribute),
    /// Adds milliseconds to an activity.
    Time(Activity, u64),
    /// Ends the session or, with `None`, reopens it.
    End(Option<EndReason>),
}

impl Store {
    /// Commits `changes` to `session` atomically, and syncs them to disk.
    pub fn record_changes(&self, session: &SessionId, changes: &[Change]) -> Result<()> {
        self.run_write_transaction(|connection| apply_changes(connection, session, changes))
    }

    /// Commits `changes` as [`Store::record_changes`] does. They are synced to disk by the next
    /// call of that method.
    pub fn record_changes_without_sync(
        &self,
        session: &SessionId,
        changes: &[Change],
    ) -> Result<()> {
        self.run_unsynced_write_transaction(|connection| {
            apply_changes(connection, session, changes)
        })
    }

    /// Returns whether a manual session is open and has changed in the last ten minutes.
    pub fn has_active_manual_session(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM sessions WHERE kind = 'manual' AND ending IS NULL AND updated > ?";
        Ok(self
            .get_connection()
            .prepare_cached(sql)?
            .exists([get_timestamp() - MANUAL_IDLE_TIMEOUT_MS])?)
    }
}

fn apply_changes(connection: &Connection, session: &SessionId, changes: &[Change]) -> Result<()> {
    let session_row_id = get_session_row_id(connection, session)?;
    let mut batch = ChangeBatch {
        connection,
        session_row_id,
        case_writer: CaseWriter::new(connection, session_row_id)?,
        totals: TotalsBuffer::new(connection, session_row_id),
        may_have_pending_row: true,
    };
    changes.iter().try_for_each(|change| batch.apply_change(change))?;
    batch.totals.flush_totals()?;
    delete_empty_occurrences(connection, session_row_id)?;
    let sql = "UPDATE sessions SET updated = max(?, updated + 1) WHERE id = ?";
    connection.prepare_cached(sql)?.execute([get_timestamp(), session_row_id])?;
    Ok(())
}

struct ChangeBatch<'a> {
    connection: &'a Connection,
    session_row_id: i64,
    case_writer: CaseWriter<'a>,
    totals: TotalsBuffer<'a>,
    /// Whether the next case may already have a row without a verdict.
    may_have_pending_row: bool,
}

impl ChangeBatch<'_> {
    fn apply_change(&mut self, change: &Change) -> Result<()> {
        let (connection, session_row_id) = (self.connection, self.session_row_id);
        match change {
            Change::Case(record) => self.append_case(record),
            Change::Correct(record) => self.correct_case(record),
            Change::Withdraw(index) => self.withdraw_case(*index),
            Change::Block { from: start_index, reason } => self.block_cases(*start_index, reason),
            Change::Finding(finding) => upsert_finding(connection, finding),
            Change::Assign { index, finding } => self.assign_case(*index, finding),
            Change::Occurrence { finding, kind, status } => {
                record_occurrence(connection, session_row_id, finding, *kind, *status)
            }
            Change::Attribute(name, attribute) => {
                upsert_attribute(connection, session_row_id, name, attribute)
            }
            Change::Time(activity, milliseconds) => self.add_time(*activity, *milliseconds),
            Change::End(reason) => {
                let sql = "UPDATE sessions SET ending = ? WHERE id = ?";
                Ok(connection.execute(sql, params![reason, session_row_id]).map(drop)?)
            }
        }
    }

    fn append_case(&mut self, record: &Record) -> Result<()> {
        if self.may_have_pending_row {
            let sql = "DELETE FROM cases WHERE id = ? AND verdict IS NULL";
            let row_id = compute_case_row_id(self.session_row_id, record.index);
            self.connection.prepare_cached(sql)?.execute([row_id])?;
        }
        self.may_have_pending_row = record.result.is_none();
        self.case_writer.insert_record(record)?.map_or(Ok(()), |case| self.totals.add_case(case))
    }

    fn correct_case(&mut self, record: &Record) -> Result<()> {
        let row_id = compute_case_row_id(self.session_row_id, record.index);
        self.update_cases(record.index..record.index + 1, |batch| {
            batch.connection.execute("DELETE FROM cases WHERE id = ?", [row_id])?;
            batch.case_writer.insert_record(record).map(drop)
        })?;
        recount_samples(self.connection, self.session_row_id)
    }

    fn withdraw_case(&self, index: u64) -> Result<()> {
        let sql = "DELETE FROM cases WHERE id = ?3 AND verdict IS NULL
                   AND NOT EXISTS (SELECT 1 FROM notes WHERE session = ?1 AND case_number = ?2)";
        let row_id = compute_case_row_id(self.session_row_id, index);
        self.connection.execute(sql, params![self.session_row_id, index, row_id])?;
        Ok(())
    }

    fn block_cases(&mut self, start_index: u64, reason: &str) -> Result<()> {
        let sql = "UPDATE cases SET observed = 'blocked', verdict = 'blocked', finding = NULL,
                       message = ?3 || ' (it was ' || observed || ')' || ifnull(char(10) || message, '')
                   WHERE id >= ?1 AND id < ?2 AND verdict IN ('pass', 'fail')
                       AND ifnull(source, origin) <> 'baseline'";
        let case_indexes = start_index..ALL_CASE_INDEXES.end;
        let [start, end] = compute_case_row_bounds(self.session_row_id, &case_indexes);
        self.update_cases(case_indexes, |batch| {
            Ok(batch.connection.execute(sql, params![start, end, reason]).map(drop)?)
        })?;
        recount_samples(self.connection, self.session_row_id)
    }

    fn assign_case(&mut self, index: u64, finding: &FindingId) -> Result<()> {
        let sql = "UPDATE cases SET finding = (SELECT id FROM findings WHERE uid = ?) WHERE id = ?";
        let row_id = compute_case_row_id(self.session_row_id, index);
        self.update_cases(index..index + 1, |batch| {
            Ok(batch.connection.prepare_cached(sql)?.execute(params![finding, row_id]).map(drop)?)
        })
    }

    fn add_time(&self, activity: Activity, milliseconds: u64) -> Result<()> {
        let column = match activity {
            Activity::Setup => "setup_ms",
            Activity::Testing => "testing_ms",
            Activity::Investigating => "investigating_ms",
        };
        let sql = format!("UPDATE sessions SET {column} = {column} + ? WHERE id = ?");
        self.connection
            .prepare_cached(&sql)?
            .execute(params![milliseconds, self.session_row_id])?;
        Ok(())
    }

    /// Calls `apply_update`, which modifies the recorded cases at `case_indexes`, and keeps their
    /// counts consistent.
    fn update_cases(
        &mut self,
        case_indexes: Range<u64>,
        apply_update: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.totals.flush_totals()?;
        self.may_have_pending_row = true;
        adjust_case_counts(self.connection, self.session_row_id, &case_indexes, -1)?;
        apply_update(self)?;
        adjust_case_counts(self.connection, self.session_row_id, &case_indexes, 1)
    }
}
