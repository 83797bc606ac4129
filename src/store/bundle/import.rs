//! Merges bundles into a store.
//!
//! A newer copy of a session replaces all that the session recorded, and any other copy changes
//! none of it. Notes, reviews, decisions and charters are merged. Totals and statuses are recomputed.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::BufRead;

use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;

use super::export::strip_directory;
use super::frame::make_corruption_error;
use super::prefetch::prefetch_items;
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::finding::FailureDetails;
use crate::model::ids::{FindingId, SessionId, is_id, shorten_id};
use crate::model::session::{SessionInfo, TimeSpent};
use crate::store::case_writer::CaseWriter;
use crate::store::charters::upsert_charter;
use crate::store::columns::Json;
use crate::store::connection::Store;
use crate::store::finding_history::{insert_decision, recompute_status};
use crate::store::findings::{delete_finding_if_orphaned, upsert_occurrence};
use crate::store::format::item::{Item, SessionHeader};
use crate::store::notes::upsert_note;
use crate::store::query::query_all_rows;
use crate::store::reviews::insert_review_event;
use crate::store::row_ids::{ALL_CASE_INDEXES, compute_case_row_bounds, find_finding_row_id};
use crate::store::sessions::{insert_session, upsert_attribute};
use crate::store::totals::{TotalsBuffer, recount_samples};

/// The result of an import.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct ImportCounts {
    /// The number of sessions that the store did not have.
    #[serde(rename = "added")]
    pub added_count: u64,
    /// The number of sessions that a newer copy replaced.
    #[serde(rename = "updated")]
    pub updated_count: u64,
    /// The number of sessions whose cases the store already had.
    #[serde(rename = "unchanged")]
    pub unchanged_count: u64,
    /// The number of cases in the added and updated sessions.
    #[serde(rename = "cases")]
    pub case_count: u64,
    /// Whether any row of the store changed.
    #[serde(rename = "changed")]
    pub has_changes: bool,
}

impl Store {
    /// Merges `bundles` atomically. Each is paired with the name that error messages use for it.
    pub fn import_bundles<R: BufRead + Send + 'static>(
        &self,
        bundles: impl IntoIterator<Item = Result<(String, R)>>,
    ) -> Result<ImportCounts> {
        self.run_write_transaction(|connection| {
            let initial_change_count = connection.total_changes();
            let mut importer = Importer {
                store: self,
                connection,
                current_session: None,
                affected_finding_row_ids: BTreeSet::new(),
                counts: ImportCounts::default(),
            };
            for bundle in bundles {
                let (name, input) = bundle?;
                prefetch_items(input, |line_number, item| {
                    item.and_then(|item| importer.import_item(item))
                        .map_err(|error| error.with_context(format!("{name}, line {line_number}")))
                })?;
            }
            let transient_change_count = importer.recompute_findings()?;
            let change_count = connection.total_changes() - initial_change_count;
            Ok(ImportCounts {
                has_changes: change_count > transient_change_count,
                ..importer.counts
            })
        })
    }
}

struct Importer<'a> {
    store: &'a Store,
    connection: &'a Connection,
    current_session: Option<CurrentSession<'a>>,
    /// The findings whose history may have changed.
    affected_finding_row_ids: BTreeSet<i64>,
    counts: ImportCounts,
}

/// The session whose lines are being read.
struct CurrentSession<'a> {
    id: SessionId,
    row_id: i64,
    next_case_index: u64,
    /// The writers of the session's cases and totals, or `None` if the store's copy of the session
    /// is at least as new.
    writers: Option<(CaseWriter<'a>, TotalsBuffer<'a>)>,
}

impl<'a> Importer<'a> {
    fn import_item(&mut self, item: Item) -> Result<()> {
        let connection = self.connection;
        match item {
            Item::Finding { id, plan, opened_at, described_at, details } => {
                self.import_finding(&id, &plan, opened_at, described_at, &details)
            }
            Item::Decision { finding_id, timestamp, decision } => {
                let finding_row_id = self.get_finding_row_id(&finding_id)?;
                insert_decision(connection, finding_row_id, timestamp, &decision)
            }
            Item::Session(header) => self.begin_session(*header),
            Item::Case(record) => self.import_case(&record),
            Item::Occurrence { finding_id, kind, status, timestamp } => {
                let finding_row_id = self.get_finding_row_id(&finding_id)?;
                self.get_writable_session_row_id()?.map_or(Ok(()), |row_id| {
                    upsert_occurrence(connection, row_id, finding_row_id, kind, status, timestamp)
                })
            }
            Item::Attribute { name, content } => self
                .get_writable_session_row_id()?
                .map_or(Ok(()), |row_id| upsert_attribute(connection, row_id, &name, &content)),
            Item::Note(note) if note.session == self.get_current_session()?.id => {
                upsert_note(connection, &note)
            }
            Item::Note(_) => {
                Err(make_corruption_error("the note does not belong to the preceding session"))
            }
            Item::Review(event) => {
                insert_review_event(connection, self.get_current_session()?.row_id, &event)
            }
            Item::Charter(charter) => upsert_charter(connection, &charter),
            Item::End { .. } => self.finish_session(),
        }
    }

    fn get_current_session(&mut self) -> Result<&mut CurrentSession<'a>> {
        let session = self.current_session.as_mut();
        session
            .ok_or_else(|| make_corruption_error("the `session` line before this line is missing"))
    }

    /// Returns the row id of the current session, unless the store's copy of it is at least as new.
    fn get_writable_session_row_id(&mut self) -> Result<Option<i64>> {
        let session = self.get_current_session()?;
        Ok(session.writers.is_some().then_some(session.row_id))
    }

    fn get_finding_row_id(&self, id: &FindingId) -> Result<i64> {
        find_finding_row_id(self.connection, id)?
            .ok_or_else(|| make_corruption_error(format!("the line of finding {id} is missing")))
    }

    /// Inserts a finding. Of two versions of its details, it keeps the minimized one, then the one
    /// with the smaller input, then the newer one.
    fn import_finding(
        &mut self,
        id: &FindingId,
        plan: &str,
        opened_at: i64,
        described_at: i64,
        details: &FailureDetails,
    ) -> Result<()> {
        if !is_id(id) {
            return Err(make_corruption_error("a finding's id must be 16 hexadecimal digits"));
        }
        let compute_rank = |details: &FailureDetails, described_at: i64| {
            let input_size = details.minimal_case.input.values.count_bytes();
            (details.is_investigated.then_some(Reverse(input_size)), described_at)
        };
        let sql = "SELECT described, fault FROM findings WHERE uid = ?";
        let existing_row: Option<(i64, Json<FailureDetails>)> =
            self.connection.query_row(sql, [id], |row| row.try_into()).optional()?;
        let existing_rank =
            existing_row.map(|(described_at, Json(details))| compute_rank(&details, described_at));
        if Some(compute_rank(details, described_at)) > existing_rank {
            let sql = "INSERT INTO findings (uid, plan, status, changed, opened, described, fault)
                       VALUES (?1, ?2, 'open', ?3, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET described = ?4, fault = ?5";
            self.connection
                .execute(sql, params![id, plan, opened_at, described_at, Json(details)])?;
        }
        let sql = "UPDATE findings SET opened = ?1 WHERE uid = ?2 AND opened > ?1";
        self.connection.execute(sql, params![opened_at, id])?;
        self.affected_finding_row_ids.insert(self.get_finding_row_id(id)?);
        Ok(())
    }

    fn begin_session(&mut self, header: SessionHeader) -> Result<()> {
        self.finish_session()?;
        let (connection, info) = (self.connection, &header.info);
        if !is_id(&info.id) {
            return Err(make_corruption_error("a session's id must be 16 hexadecimal digits"));
        }
        let sql = "SELECT id, updated FROM sessions WHERE uid = ?";
        let existing_row: Option<(i64, i64)> =
            connection.query_row(sql, [&info.id], |row| row.try_into()).optional()?;
        let (row_id, is_newer) = match existing_row {
            None => {
                let info =
                    SessionInfo { imported: true, trusted: false, voided: None, ..info.clone() };
                let (snapshot, job_json) = (&header.snapshot, header.job_json.to_string());
                self.counts.added_count += 1;
                (insert_session(connection, &info, snapshot, &job_json, &header.scopes)?, true)
            }
            Some((row_id, updated_at)) if info.updated_at > updated_at => {
                self.check_same_configuration(&header)?;
                self.reset_session(row_id, info)?;
                self.counts.updated_count += 1;
                (row_id, true)
            }
            Some((row_id, _)) => {
                self.counts.unchanged_count += 1;
                (row_id, false)
            }
        };
        let case_writer = is_newer.then(|| CaseWriter::new(connection, row_id)).transpose()?;
        let writers = case_writer.map(|writer| (writer, TotalsBuffer::new(connection, row_id)));
        self.current_session =
            Some(CurrentSession { id: header.info.id, row_id, next_case_index: 0, writers });
        Ok(())
    }

    /// Checks that `header` has the stored session's plan and job, which the user may have trusted.
    fn check_same_configuration(&self, header: &SessionHeader) -> Result<()> {
        let SessionHeader { info, snapshot, job_json, .. } = header;
        let existing_info = self.store.get_session(&info.id)?;
        let is_same = (&existing_info.plan, &existing_info.build, existing_info.seed)
            == (&info.plan, &info.build, info.seed)
            && strip_directory(self.store.get_snapshot(&info.id)?)
                == strip_directory(snapshot.clone())
            && self.store.read_job_json(&info.id)? == *job_json;
        if !is_same {
            return Err(make_corruption_error(format!(
                "session {} has another plan, build or seed in this store",
                shorten_id(&info.id)
            )));
        }
        Ok(())
    }

    /// Deletes what a session has recorded, and updates its row from the newer `info`.
    fn reset_session(&mut self, row_id: i64, info: &SessionInfo) -> Result<()> {
        let connection = self.connection;
        let case_bounds = compute_case_row_bounds(row_id, &ALL_CASE_INDEXES);
        connection.execute("DELETE FROM cases WHERE id >= ? AND id < ?", case_bounds)?;
        connection.execute("DELETE FROM tallies WHERE session = ?", [row_id])?;
        connection.execute("DELETE FROM conclusions WHERE session = ?", [row_id])?;
        let sql = "DELETE FROM sightings WHERE session = ? RETURNING finding";
        let finding_row_ids: Vec<i64> =
            query_all_rows(connection, sql, [row_id], |row| row.get(0))?;
        self.affected_finding_row_ids.extend(finding_row_ids);
        let sql = "UPDATE sessions SET (updated, ending, setup_ms, testing_ms, investigating_ms) = (?, ?, ?, ?, ?) WHERE id = ?";
        let TimeSpent { setup_ms, testing_ms, investigating_ms } = info.time;
        connection.execute(
            sql,
            params![
                info.updated_at,
                info.end_reason,
                setup_ms,
                testing_ms,
                investigating_ms,
                row_id
            ],
        )?;
        recount_samples(connection, row_id)
    }

    fn import_case(&mut self, record: &Record) -> Result<()> {
        let (session, index) = (self.get_current_session()?, record.index);
        if index < session.next_case_index {
            return Err(make_corruption_error(format!("case {index} is repeated or out of order")));
        }
        session.next_case_index = index.saturating_add(1);
        if let Some((case_writer, totals)) = &mut session.writers {
            case_writer.insert_record(record)?.map_or(Ok(()), |case| totals.add_case(case))?;
            self.counts.case_count += 1;
        }
        Ok(())
    }

    fn finish_session(&mut self) -> Result<()> {
        let writers = self.current_session.take().and_then(|session| session.writers);
        writers.map_or(Ok(()), |(_, mut totals)| totals.flush_totals())
    }

    /// Recomputes the statuses, and deletes the findings that occur only in an outdated copy of a
    /// session. Returns the number of row changes that inserted and deleted those findings.
    fn recompute_findings(&self) -> Result<u64> {
        let mut transient_change_count = 0;
        for &row_id in &self.affected_finding_row_ids {
            let previous_count = self.connection.total_changes();
            if delete_finding_if_orphaned(self.connection, row_id)? {
                transient_change_count += 2 * (self.connection.total_changes() - previous_count);
            } else {
                recompute_status(self.connection, row_id)?;
            }
        }
        Ok(transient_change_count)
    }
}
