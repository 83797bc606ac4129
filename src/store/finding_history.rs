//! The event history of a finding, and the status that is derived from it.
//!
//! A status is never copied between stores. It is recomputed from occurrences and decisions, so
//! stores with the same events agree, in whatever order they imported them.

use rusqlite::{Connection, params};
use serde::Serialize;

use super::clock::get_timestamp_after;
use super::connection::Store;
use super::entity::Decision;
use super::query::query_all_rows;
use super::row_ids::find_finding_row_id;
use crate::model::error::Result;
use crate::model::finding::{FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};

/// The kind of an event in the history of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "event")]
pub enum FindingEventKind {
    /// The finding failed, or was shown fixed, in a session.
    #[serde(rename = "sighted")]
    Occurrence {
        #[serde(rename = "session")]
        session: SessionId,
        #[serde(rename = "build")]
        build: String,
        #[serde(rename = "tester")]
        tester: String,
        #[serde(rename = "news")]
        kind: OccurrenceKind,
        #[serde(rename = "voided")]
        voided: bool,
        /// The status that the session assigned.
        #[serde(skip)]
        status: Option<FindingStatus>,
    },
    #[serde(rename = "decided")]
    Decision(Decision),
}

/// One event in the history of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct FindingEvent {
    #[serde(rename = "at")]
    pub timestamp: i64,
    #[serde(flatten)]
    pub kind: FindingEventKind,
}

/// Reads the events of a finding, oldest first. Ties are ordered by content, so all stores agree.
pub(super) fn read_events(
    connection: &Connection,
    finding_row_id: i64,
) -> Result<Vec<FindingEvent>> {
    let sql = "SELECT at, uid, build, tester, news, voided IS NOT NULL, status
               FROM sightings JOIN sessions ON session = id WHERE finding = ? ORDER BY at, news <> 'fixed', uid";
    let mut events = query_all_rows(connection, sql, [finding_row_id], |row| {
        let (timestamp, session, build, tester, kind, voided, status) = row.try_into()?;
        Ok(FindingEvent {
            timestamp,
            kind: FindingEventKind::Occurrence { session, build, tester, kind, voided, status },
        })
    })?;
    let decisions = read_decisions(connection, finding_row_id)?.into_iter();
    events.extend(decisions.map(|(timestamp, decision)| FindingEvent {
        timestamp,
        kind: FindingEventKind::Decision(decision),
    }));
    events.sort_by_key(|event| event.timestamp);
    Ok(events)
}

/// Reads the decisions on a finding with their timestamps, oldest first.
pub(super) fn read_decisions(
    connection: &Connection,
    finding_row_id: i64,
) -> Result<Vec<(i64, Decision)>> {
    let sql = "SELECT at, author, status, ticket, reason FROM decisions WHERE finding = ? ORDER BY at, author, status";
    query_all_rows(connection, sql, [finding_row_id], |row| {
        let (timestamp, author, status, ticket, reason) = row.try_into()?;
        Ok((timestamp, Decision { author, status, ticket, reason }))
    })
}

/// Inserts `decision`, unless the store already has it.
pub(super) fn insert_decision(
    connection: &Connection,
    finding_row_id: i64,
    timestamp: i64,
    decision: &Decision,
) -> Result<()> {
    let Decision { author, status, ticket, reason } = decision;
    connection
        .prepare_cached("INSERT OR IGNORE INTO decisions VALUES (?, ?, ?, ?, ?, ?)")?
        .execute(params![finding_row_id, timestamp, author, status, ticket, reason])?;
    Ok(())
}

/// Returns the status that follows `status` after `event`. A fixed finding that fails again has
/// `initial_status`, unless the session assigned another.
pub(super) fn compute_next_status(
    status: FindingStatus,
    event: &FindingEventKind,
    initial_status: FindingStatus,
) -> FindingStatus {
    use FindingStatus::{Fixed, Flaky, Open};
    match (event, status) {
        (FindingEventKind::Decision(decision), _) => decision.status,
        (FindingEventKind::Occurrence { kind: OccurrenceKind::Fixed, voided, .. }, _) => {
            if !voided && status.is_unresolved() { Fixed } else { status }
        }
        (FindingEventKind::Occurrence { status: assigned_status, .. }, Fixed) => {
            assigned_status.filter(|status| status.is_unresolved()).unwrap_or(initial_status)
        }
        (FindingEventKind::Occurrence { status: Some(Flaky), .. }, Open) => Flaky,
        (FindingEventKind::Occurrence { .. }, _) => status,
    }
}

/// Returns a timestamp that orders a new event after every event of the finding.
pub(super) fn get_next_event_timestamp(
    connection: &Connection,
    finding_row_id: i64,
) -> Result<i64> {
    let sql = "SELECT max(at) FROM (SELECT at FROM sightings WHERE finding = ?1
                                    UNION ALL SELECT at FROM decisions WHERE finding = ?1)";
    let newest_timestamp =
        connection.prepare_cached(sql)?.query_row([finding_row_id], |row| row.get(0))?;
    Ok(get_timestamp_after(newest_timestamp))
}

/// Recomputes the status and the ticket of a finding from its events.
pub(super) fn recompute_status(connection: &Connection, finding_row_id: i64) -> Result<()> {
    let sql = "SELECT iif(fault ->> 'repeats' IS NULL, 'open', 'flaky'), opened FROM findings WHERE id = ?";
    let (initial_status, mut changed_at): (FindingStatus, i64) =
        connection.prepare_cached(sql)?.query_row([finding_row_id], |row| row.try_into())?;
    let (mut status, mut ticket) = (initial_status, None);
    for event in read_events(connection, finding_row_id)? {
        let next_status = compute_next_status(status, &event.kind, initial_status);
        if next_status != status {
            (status, changed_at) = (next_status, event.timestamp);
        }
        if let FindingEventKind::Decision(decision) = event.kind {
            ticket = decision.ticket.or(ticket);
        }
    }
    let sql = "UPDATE findings SET (status, ticket, changed) = (?1, ?2, ?3)
               WHERE id = ?4 AND (status, ticket, changed) IS NOT (?1, ?2, ?3)";
    connection.prepare_cached(sql)?.execute(params![status, ticket, changed_at, finding_row_id])?;
    Ok(())
}

/// Recomputes the status of every finding that has an occurrence in the session.
pub(super) fn recompute_session_statuses(
    connection: &Connection,
    session_row_id: i64,
) -> Result<()> {
    let sql = "SELECT finding FROM sightings WHERE session = ?";
    let finding_row_ids = query_all_rows(connection, sql, [session_row_id], |row| row.get(0))?;
    finding_row_ids.into_iter().try_for_each(|row_id| recompute_status(connection, row_id))
}

impl Store {
    /// Returns the events of `finding`, oldest first.
    pub fn list_finding_events(&self, finding: &FindingId) -> Result<Vec<FindingEvent>> {
        let connection = self.get_connection();
        let row_id = find_finding_row_id(connection, finding)?;
        row_id.map_or(Ok(Vec::new()), |row_id| read_events(connection, row_id))
    }
}
