//! Maps public ids to row ids, which are local to one store.

use std::ops::Range;

use rusqlite::{Connection, OptionalExtension};

use super::query::query_all_rows;
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::ids::{FindingId, SessionId};

/// Every case index that a session can have.
pub(super) const ALL_CASE_INDEXES: Range<u64> = 0..u32::MAX as u64;

/// Returns the row id of a case. A session's rows are contiguous and ordered, so they need no SQL
/// index.
pub(super) fn compute_case_row_id(session_row_id: i64, case_index: u64) -> i64 {
    (session_row_id << 32) + case_index.min(ALL_CASE_INDEXES.end) as i64
}

/// Returns the first row id of the cases at `case_indexes`, and the row id after the last.
pub(super) fn compute_case_row_bounds(session_row_id: i64, case_indexes: &Range<u64>) -> [i64; 2] {
    [case_indexes.start, case_indexes.end].map(|index| compute_case_row_id(session_row_id, index))
}

pub(super) fn get_session_row_id(connection: &Connection, id: &SessionId) -> Result<i64> {
    let mut statement = connection.prepare_cached("SELECT id FROM sessions WHERE uid = ?")?;
    let row_id = statement.query_row([id], |row| row.get(0)).optional()?;
    row_id.ok_or_else(|| Error::new(format!("session {id} is not in this store")))
}

pub(super) fn find_finding_row_id(connection: &Connection, id: &FindingId) -> Result<Option<i64>> {
    let mut statement = connection.prepare_cached("SELECT id FROM findings WHERE uid = ?")?;
    Ok(statement.query_row([id], |row| row.get(0)).optional()?)
}

/// A table whose rows users select by a prefix of their id.
#[derive(Clone, Copy)]
pub(super) enum IdTable {
    Sessions,
    Findings,
    Charters,
}

/// Returns the only id in `table` that starts with `prefix`.
pub(super) fn resolve_id_prefix(
    connection: &Connection,
    table: IdTable,
    prefix: &str,
) -> Result<String> {
    let (table_name, noun, list_command) = match table {
        IdTable::Sessions => ("sessions", "session", "sessions"),
        IdTable::Findings => ("findings", "finding", "findings"),
        IdTable::Charters => ("charters", "charter", "charter --all"),
    };
    let sql = format!(
        "SELECT uid FROM {table_name} WHERE substr(uid, 1, length(?1)) = lower(?1) AND ?1 <> '' LIMIT 2"
    );
    let ids: Vec<String> = query_all_rows(connection, &sql, [prefix], |row| row.get(0))?;
    match &ids[..] {
        [id] => Ok(id.clone()),
        [] => Err(Error::new(format!("no {noun} has an id that starts with `{prefix}`"))
            .with_kind(ErrorKind::NotFound)
            .with_help(format!("`sortie {list_command}` lists them"))),
        _ => Err(Error::new(format!("more than one {noun} has an id that starts with `{prefix}`"))
            .with_help("specify a longer prefix")),
    }
}
