//! The append-only log of review and void events on sessions.

use rusqlite::{Connection, params};

use super::clock::get_timestamp_after;
use super::connection::Store;
use super::entity::{ReviewAction, ReviewEvent, trim_nonempty_text};
use super::finding_history::recompute_session_statuses;
use super::query::query_all_rows;
use super::row_ids::get_session_row_id;
use super::totals::recount_samples;
use crate::model::error::{Error, Result};
use crate::model::ids::SessionId;

/// Inserts `event` unless the store has it. If that voids or restores the session, recomputes the
/// evidence.
pub(super) fn insert_review_event(
    connection: &Connection,
    session_row_id: i64,
    event: &ReviewEvent,
) -> Result<()> {
    let ReviewEvent { action, author, reason, timestamp } = event;
    connection.execute(
        "INSERT OR IGNORE INTO rulings VALUES (?, ?, ?, ?, ?)",
        params![session_row_id, timestamp, author, action, reason],
    )?;
    let sql = "WITH latest(reason) AS (VALUES ((
                   SELECT iif(act = 'voided', ifnull(reason, ''), NULL) FROM rulings
                   WHERE session = ?1 AND act IN ('voided', 'restored') ORDER BY at DESC, act DESC, author LIMIT 1)))
               UPDATE sessions SET voided = reason FROM latest WHERE id = ?1 AND voided IS NOT reason";
    if connection.execute(sql, [session_row_id])? > 0 {
        recount_samples(connection, session_row_id)?;
        recompute_session_statuses(connection, session_row_id)?;
    }
    Ok(())
}

impl Store {
    /// Records `action` on `session`. Voiding requires a `reason`.
    pub fn record_review_event(
        &self,
        session: &SessionId,
        action: ReviewAction,
        author: &str,
        reason: Option<&str>,
    ) -> Result<()> {
        let reason = reason.and_then(trim_nonempty_text);
        if action == ReviewAction::Voided && reason.is_none() {
            return Err(Error::new("voiding a session requires a reason")
                .with_help("specify why the session's results are invalid"));
        }
        self.run_write_transaction(|connection| {
            let timestamp = get_timestamp_after(
                self.list_review_events(session)?.last().map(|event| event.timestamp),
            );
            let event = ReviewEvent { action, author: author.to_owned(), reason, timestamp };
            insert_review_event(connection, get_session_row_id(connection, session)?, &event)
        })
    }

    /// Returns the review events of `session`, oldest first.
    pub fn list_review_events(&self, session: &SessionId) -> Result<Vec<ReviewEvent>> {
        let connection = self.get_connection();
        let sql = "SELECT act, author, reason, at FROM rulings WHERE session = ? ORDER BY at, author, act";
        query_all_rows(connection, sql, [get_session_row_id(connection, session)?], |row| {
            let (action, author, reason, timestamp) = row.try_into()?;
            Ok(ReviewEvent { action, author, reason, timestamp })
        })
    }
}
