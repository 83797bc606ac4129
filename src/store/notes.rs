//! Inserts and reads notes.

use rusqlite::{Connection, params, params_from_iter};

use super::columns::Json;
use super::connection::Store;
use super::entity::Note;
use super::query::query_all_rows;
use super::row_ids::get_session_row_id;
use crate::model::error::Result;
use crate::model::ids::SessionId;

/// Inserts `note`, or replaces a version of it that is not newer.
pub(super) fn upsert_note(connection: &Connection, note: &Note) -> Result<()> {
    let Note {
        id,
        session,
        case: case_index,
        kind,
        text,
        attachments,
        author,
        written_at,
        changed_at,
    } = note;
    let sql = "INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET (kind, text, attachments, changed) =
                   (excluded.kind, excluded.text, excluded.attachments, excluded.changed)
               WHERE excluded.changed >= changed AND (kind, text, attachments, changed)
                   <> (excluded.kind, excluded.text, excluded.attachments, excluded.changed)";
    let (session_row_id, attachments) =
        (get_session_row_id(connection, session)?, Json(attachments));
    let row = params![
        id,
        session_row_id,
        case_index,
        kind,
        text,
        attachments,
        author,
        written_at,
        changed_at
    ];
    connection.prepare_cached(sql)?.execute(row)?;
    Ok(())
}

impl Store {
    /// Commits a new note, or an edit of one with a later `changed_at`.
    pub fn save_note(&self, note: &Note) -> Result<()> {
        self.run_write_transaction(|connection| upsert_note(connection, note))
    }

    /// Returns the notes of `session`, or of all sessions, oldest first.
    pub fn list_notes(&self, session: Option<&SessionId>) -> Result<Vec<Note>> {
        let condition = if session.is_some() { "WHERE sessions.uid = ?" } else { "" };
        let sql = format!(
            "SELECT notes.uid, sessions.uid, case_number, notes.kind, text, attachments, author, written, changed
             FROM notes JOIN sessions ON session = sessions.id {condition} ORDER BY written, notes.rowid"
        );
        query_all_rows(self.get_connection(), &sql, params_from_iter(session), |row| {
            let (
                id,
                session,
                case_index,
                kind,
                text,
                Json(attachments),
                author,
                written_at,
                changed_at,
            ) = row.try_into()?;
            Ok(Note {
                id,
                session,
                case: case_index,
                kind,
                text,
                attachments,
                author,
                written_at,
                changed_at,
            })
        })
    }
}
