//! Counts the rejections that were recorded after the last passing baseline.
//!
//! A target that has lost its database rejects every input, and so passes every `reject` case. The
//! next baseline detects that, but a run that is interrupted, blocked or in progress has none yet.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, OptionalExtension, params};

use super::query::query_all_rows;
use super::row_ids::{ALL_CASE_INDEXES, compute_case_row_bounds};
use crate::model::error::Result;

/// The unverified rejections of the unfinished runs on one build.
#[derive(Default)]
pub(super) struct UnverifiedRejections {
    /// For each such run, the row id of its first case after the last passing baseline.
    first_unverified_row_ids: HashMap<i64, i64>,
    /// For each row of `pools`, the samples that passed by an unverified rejection.
    samples_by_scope: HashMap<i64, HashSet<i64>>,
}

impl UnverifiedRejections {
    pub fn load_rejections(connection: &Connection, plan: &str, build: &str) -> Result<Self> {
        let mut rejections = Self::default();
        let sql = "SELECT id FROM sessions
                   WHERE plan = ? AND build = ? AND kind = 'run' AND voided IS NULL
                       AND (ending IS NULL OR ending = 'blocked')";
        for session_row_id in query_all_rows(connection, sql, [plan, build], |row| row.get(0))? {
            rejections.add_session(connection, session_row_id)?;
        }
        Ok(rejections)
    }

    fn add_session(&mut self, connection: &Connection, session_row_id: i64) -> Result<()> {
        let [start, end] = compute_case_row_bounds(session_row_id, &ALL_CASE_INDEXES);
        let sql = "SELECT id + 1 FROM cases WHERE id >= ? AND id < ? AND origin = 'baseline' AND verdict = 'pass'
                   ORDER BY id DESC";
        let first_unverified_row_id =
            connection.prepare_cached(sql)?.query_row([start, end], |row| row.get(0)).optional()?;
        let start = first_unverified_row_id.unwrap_or(start);
        let sql = "SELECT pool, sample FROM cases WHERE id >= ? AND id < ? AND origin = 'random'
                       AND observed = 'rejected' AND verdict = 'pass' AND pool NOTNULL AND sample NOTNULL";
        for (scope_row_id, sample) in
            query_all_rows(connection, sql, [start, end], |row| row.try_into())?
        {
            self.samples_by_scope.entry(scope_row_id).or_default().insert(sample);
        }
        self.first_unverified_row_ids.insert(session_row_id, start);
        Ok(())
    }

    /// Counts the samples of a scope that passed only by an unverified rejection. Returns 0 as soon
    /// as the count is known to be at most `surplus_count`.
    pub fn count_samples(
        &self,
        connection: &Connection,
        scope_row_id: i64,
        surplus_count: u64,
    ) -> Result<u64> {
        let mut unverified_samples =
            self.samples_by_scope.get(&scope_row_id).cloned().unwrap_or_default();
        let mut select_statement = connection.prepare_cached(
            "SELECT sample FROM cases WHERE id >= ? AND id < ? AND pool = ? AND origin = 'random'
                 AND verdict = 'pass' AND sample NOTNULL",
        )?;
        let sql = "SELECT id FROM sessions JOIN session_pools ON session = id WHERE pool = ? AND voided IS NULL";
        for session_row_id in query_all_rows(connection, sql, [scope_row_id], |row| row.get(0))? {
            let [start, end] = compute_case_row_bounds(session_row_id, &ALL_CASE_INDEXES);
            let end = self.first_unverified_row_ids.get(&session_row_id).unwrap_or(&end);
            let mut rows = select_statement.query(params![start, end, scope_row_id])?;
            while unverified_samples.len() as u64 > surplus_count {
                let Some(row) = rows.next()? else { break };
                unverified_samples.remove(&row.get(0)?);
            }
        }
        Ok(Some(unverified_samples.len() as u64)
            .filter(|&count| count > surplus_count)
            .unwrap_or(0))
    }
}
