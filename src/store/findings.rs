//! Inserts and reads findings and their occurrences in sessions.

use rusqlite::{Connection, Row, params};

use super::clock::get_timestamp;
use super::columns::Json;
use super::connection::Store;
use super::finding_history::{get_next_event_timestamp, recompute_status};
use super::query::query_all_rows;
use super::row_ids::{IdTable, find_finding_row_id, get_session_row_id, resolve_id_prefix};
use crate::model::error::Result;
use crate::model::finding::{Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};

/// The occurrence of a finding in one session.
#[derive(Debug, Clone, PartialEq)]
pub struct FindingOccurrence {
    pub finding: Finding,
    pub kind: OccurrenceKind,
    /// The number of the session's failing cases that belong to `finding`.
    pub failure_count: u64,
}

const FINDING_COLUMNS: &str = "uid, plan, status, ticket, opened, changed, fault";

/// Reads a row that begins with [`FINDING_COLUMNS`].
fn read_finding(row: &Row) -> rusqlite::Result<Finding> {
    let (id, plan, status, ticket, opened_at, changed_at, Json(details)) = row.try_into()?;
    Ok(Finding { id, plan, status, ticket, opened_at, changed_at, details })
}

/// Inserts `finding`, or replaces its details. An existing status is kept: a user may have set it.
pub(super) fn upsert_finding(connection: &Connection, finding: &Finding) -> Result<()> {
    let Finding { id, plan, status, ticket, opened_at, changed_at, details } = finding;
    let sql = format!(
        "INSERT INTO findings ({FINDING_COLUMNS}, described) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET fault = excluded.fault, described = max(excluded.described, described + 1)"
    );
    let mut statement = connection.prepare_cached(&sql)?;
    statement.execute(params![
        id,
        plan,
        status,
        ticket,
        opened_at,
        changed_at,
        Json(details),
        get_timestamp()
    ])?;
    Ok(())
}

pub(super) fn upsert_occurrence(
    connection: &Connection,
    session_row_id: i64,
    finding_row_id: i64,
    kind: OccurrenceKind,
    status: Option<FindingStatus>,
    timestamp: i64,
) -> Result<()> {
    connection
        .prepare_cached("INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)")?
        .execute(params![session_row_id, finding_row_id, kind, status, timestamp])?;
    Ok(())
}

/// Records an occurrence of `finding` as its newest event, and recomputes its status.
pub(super) fn record_occurrence(
    connection: &Connection,
    session_row_id: i64,
    finding: &FindingId,
    kind: OccurrenceKind,
    status: Option<FindingStatus>,
) -> Result<()> {
    let Some(finding_row_id) = find_finding_row_id(connection, finding)? else { return Ok(()) };
    let timestamp = get_next_event_timestamp(connection, finding_row_id)?;
    upsert_occurrence(connection, session_row_id, finding_row_id, kind, status, timestamp)?;
    recompute_status(connection, finding_row_id)
}

/// Deletes the session's occurrences whose failures have all been reassigned, blocked or corrected.
pub(super) fn delete_empty_occurrences(connection: &Connection, session_row_id: i64) -> Result<()> {
    let sql = "DELETE FROM sightings WHERE session = ?1 AND news <> 'fixed'
               AND finding NOT IN (SELECT finding FROM tallies WHERE session = ?1) RETURNING finding";
    for finding_row_id in query_all_rows(connection, sql, [session_row_id], |row| row.get(0))? {
        if !delete_finding_if_orphaned(connection, finding_row_id)? {
            recompute_status(connection, finding_row_id)?;
        }
    }
    Ok(())
}

/// Deletes a finding that has no occurrence, and returns whether it did.
pub(super) fn delete_finding_if_orphaned(
    connection: &Connection,
    finding_row_id: i64,
) -> Result<bool> {
    let sql = "DELETE FROM findings WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM sightings WHERE finding = ?1)";
    Ok(connection.execute(sql, [finding_row_id])? > 0)
}

impl Store {
    /// Returns the findings of `plan`, or of all plans, oldest first.
    pub fn list_findings(&self, plan: Option<&str>) -> Result<Vec<Finding>> {
        let sql = format!(
            "SELECT {FINDING_COLUMNS} FROM findings WHERE ?1 IS NULL OR plan = ?1 ORDER BY opened, id"
        );
        query_all_rows(self.get_connection(), &sql, [plan], read_finding)
    }

    /// Returns the only finding whose id starts with `prefix`.
    pub fn get_finding(&self, prefix: &str) -> Result<Finding> {
        let connection = self.get_connection();
        let id = resolve_id_prefix(connection, IdTable::Findings, prefix)?;
        let sql = format!("SELECT {FINDING_COLUMNS} FROM findings WHERE uid = ?");
        Ok(connection.query_row(&sql, [id], read_finding)?)
    }

    /// Returns the findings that failed or were shown fixed in `session`, oldest first.
    pub fn list_occurrences(&self, session: &SessionId) -> Result<Vec<FindingOccurrence>> {
        let connection = self.get_connection();
        let sql = format!(
            "SELECT {FINDING_COLUMNS}, news,
                 (SELECT ifnull(sum(cases), 0) FROM tallies WHERE session = ?1 AND finding = id) AS failures
             FROM findings JOIN (SELECT finding, news FROM sightings WHERE session = ?1) ON finding = id
             ORDER BY opened, id"
        );
        query_all_rows(connection, &sql, [get_session_row_id(connection, session)?], |row| {
            let (kind, failure_count) = (row.get("news")?, row.get("failures")?);
            Ok(FindingOccurrence { finding: read_finding(row)?, kind, failure_count })
        })
    }

    /// Returns the ids of the findings of `plan` that have failed on `build`.
    pub fn list_findings_on_build(&self, plan: &str, build: &str) -> Result<Vec<FindingId>> {
        let sql = "SELECT DISTINCT findings.uid FROM sessions JOIN sightings ON session = sessions.id
                   JOIN findings ON finding = findings.id WHERE sessions.plan = ? AND build = ? AND news <> 'fixed'";
        query_all_rows(self.get_connection(), sql, [plan, build], |row| row.get(0))
    }
}
