//! Running totals, which are updated in the same transaction as the cases that they count.

use std::collections::BTreeMap;
use std::ops::Range;

use rusqlite::{Connection, params};

use super::connection::Store;
use super::query::query_all_rows;
use super::row_ids::{ALL_CASE_INDEXES, compute_case_row_bounds, get_session_row_id};
use crate::model::error::Result;
use crate::model::ids::SessionId;
use crate::model::observation::{Verdict, Verdicts};
use crate::model::provenance::Origin;

/// The number of samples that are buffered and sorted before insertion, to touch each page once.
const MAX_BUFFERED_SAMPLES: usize = 400_000;

/// The columns of a case with a verdict that the totals depend on.
#[derive(Clone, Copy)]
pub(super) struct CountedCase {
    pub row_id: i64,
    /// The row id of the case's scope in `pools`.
    pub scope_row_id: Option<i64>,
    pub origin: Origin,
    pub verdict: Verdict,
    pub finding_row_id: Option<i64>,
    pub sample: Option<i64>,
    pub draw: Option<u64>,
}

/// Buffers changes to the totals of one session, which is much faster than an update for each case.
pub(super) struct TotalsBuffer<'a> {
    connection: &'a Connection,
    session_row_id: i64,
    /// Increments of `tallies.cases`, by `pool`, `origin`, `verdict` and `finding`.
    count_deltas: BTreeMap<(i64, Origin, Verdict, i64), i64>,
    /// Rows for `draws`: `pool`, `sample` and `owed`.
    sample_rows: Vec<(i64, i64, Option<i64>)>,
    max_draw: Option<u64>,
}

impl<'a> TotalsBuffer<'a> {
    pub fn new(connection: &'a Connection, session_row_id: i64) -> Self {
        Self {
            connection,
            session_row_id,
            count_deltas: BTreeMap::new(),
            sample_rows: Vec::new(),
            max_draw: None,
        }
    }

    pub fn add_case(&mut self, case: CountedCase) -> Result<()> {
        self.adjust_count(case, 1);
        self.add_sample(case)
    }

    fn adjust_count(&mut self, case: CountedCase, delta: i64) {
        let CountedCase { scope_row_id, origin, verdict, finding_row_id, draw: draw_index, .. } =
            case;
        let key = (scope_row_id.unwrap_or(0), origin, verdict, finding_row_id.unwrap_or(0));
        *self.count_deltas.entry(key).or_default() += delta;
        // A retried sample of another session has no `draw`, so only this session's sequence counts.
        self.max_draw = self.max_draw.max(draw_index.filter(|_| origin == Origin::Random));
    }

    /// Adds `case` to the distinct samples of its scope. This is idempotent.
    fn add_sample(&mut self, case: CountedCase) -> Result<()> {
        let Some((scope_row_id, sample)) = case.scope_row_id.zip(case.sample) else {
            return Ok(());
        };
        let is_tested = matches!(case.verdict, Verdict::Pass | Verdict::Fail);
        match case.origin {
            Origin::Random => {
                self.sample_rows.push((scope_row_id, sample, (!is_tested).then_some(case.row_id)))
            }
            Origin::Static if is_tested => self.sample_rows.push((-scope_row_id, sample, None)),
            _ => {}
        }
        if self.sample_rows.len() < MAX_BUFFERED_SAMPLES { Ok(()) } else { self.flush_samples() }
    }

    /// Writes the buffered changes.
    pub fn flush_totals(&mut self) -> Result<()> {
        let (connection, session_row_id) = (self.connection, self.session_row_id);
        for ((scope_row_id, origin, verdict, finding_row_id), delta) in
            std::mem::take(&mut self.count_deltas)
        {
            let sql = "INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?)
                       ON CONFLICT DO UPDATE SET cases = cases + excluded.cases";
            let row = params![session_row_id, scope_row_id, origin, verdict, finding_row_id, delta];
            connection.prepare_cached(sql)?.execute(row)?;
        }
        if let Some(draw_index) = self.max_draw.take() {
            let sql = "UPDATE sessions SET last_draw = max(ifnull(last_draw, 0), ?) WHERE id = ?";
            connection.prepare_cached(sql)?.execute(params![draw_index, session_row_id])?;
        }
        self.flush_samples()
    }

    fn flush_samples(&mut self) -> Result<()> {
        let sql = "SELECT 1 FROM sessions WHERE id = ? AND voided IS NOT NULL";
        if self.connection.prepare_cached(sql)?.exists([self.session_row_id])? {
            self.sample_rows.clear();
        }
        self.sample_rows.sort_unstable();
        for scope_rows in self.sample_rows.chunk_by(|left, right| left.0 == right.0) {
            let mut upsert = self.connection.prepare_cached(
                "INSERT INTO draws VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET owed = NULL WHERE owed IS NOT NULL AND excluded.owed IS NULL",
            )?;
            let mut new_sample_count = 0;
            for &row @ (_, _, untested_row_id) in scope_rows {
                let changed_count = upsert.execute(row)?;
                new_sample_count += if untested_row_id.is_none() { changed_count } else { 0 };
            }
            let sql = "UPDATE pools SET samples = samples + ?1 * (?2 > 0), statics = statics + ?1 * (?2 < 0)
                       WHERE id = abs(?2)";
            let signed_scope_row_id = scope_rows[0].0;
            let mut update = self.connection.prepare_cached(sql)?;
            update.execute(params![new_sample_count, signed_scope_row_id])?;
        }
        self.sample_rows.clear();
        Ok(())
    }
}

/// Calls `count_case` on each case at `case_indexes` that has a verdict, then flushes the buffer.
fn recount_cases(
    connection: &Connection,
    session_row_id: i64,
    case_indexes: &Range<u64>,
    count_case: impl Fn(&mut TotalsBuffer, CountedCase) -> Result<()>,
) -> Result<()> {
    let mut totals = TotalsBuffer::new(connection, session_row_id);
    let mut statement = connection.prepare_cached(
        "SELECT id, pool, origin, verdict, finding, sample, draw FROM cases
         WHERE id >= ? AND id < ? AND verdict IS NOT NULL",
    )?;
    let mut rows = statement.query(compute_case_row_bounds(session_row_id, case_indexes))?;
    while let Some(row) = rows.next()? {
        let (row_id, scope_row_id, origin, verdict, finding_row_id, sample, draw_index) =
            row.try_into()?;
        let case = CountedCase {
            row_id,
            scope_row_id,
            origin,
            verdict,
            finding_row_id,
            sample,
            draw: draw_index,
        };
        count_case(&mut totals, case)?;
    }
    totals.flush_totals()
}

/// Adds `delta`, which is 1 or -1, to the session's counts for each case at `case_indexes`.
pub(super) fn adjust_case_counts(
    connection: &Connection,
    session_row_id: i64,
    case_indexes: &Range<u64>,
    delta: i64,
) -> Result<()> {
    recount_cases(connection, session_row_id, case_indexes, |totals, case| {
        totals.adjust_count(case, delta);
        Ok(())
    })?;
    if delta < 0 {
        let sql = "DELETE FROM tallies WHERE session = ? AND cases = 0";
        connection.prepare_cached(sql)?.execute([session_row_id])?;
    }
    Ok(())
}

/// Recounts the distinct samples of the session's scopes. Removing a sample requires this, because
/// another case may have the same sample.
pub(super) fn recount_samples(connection: &Connection, session_row_id: i64) -> Result<()> {
    const SCOPES: &str = "(SELECT pool FROM session_pools WHERE session = ?1)";
    const SIGNED_SCOPES: &str =
        "(SELECT pool * column1 FROM session_pools, (VALUES (1), (-1)) WHERE session = ?1)";
    let sql = format!("DELETE FROM draws WHERE pool IN {SIGNED_SCOPES}");
    connection.execute(&sql, [session_row_id])?;
    let sql = format!("UPDATE pools SET samples = 0, statics = 0 WHERE id IN {SCOPES}");
    connection.execute(&sql, [session_row_id])?;
    let sql = format!("SELECT DISTINCT session FROM session_pools WHERE pool IN {SCOPES}");
    for row_id in query_all_rows(connection, &sql, [session_row_id], |row| row.get(0))? {
        recount_cases(connection, row_id, &ALL_CASE_INDEXES, |totals, case| {
            totals.add_sample(case)
        })?;
    }
    Ok(())
}

impl Store {
    /// Returns the number of cases of `session` with each verdict.
    pub fn count_verdicts(&self, session: &SessionId) -> Result<Verdicts> {
        let mut verdicts = Verdicts::default();
        for (_, verdict, case_count) in self.count_cases_by_origin(session)? {
            verdicts.add_cases(verdict, case_count);
        }
        Ok(verdicts)
    }

    /// Returns the number of cases of `session` with each origin and verdict.
    pub fn count_cases_by_origin(
        &self,
        session: &SessionId,
    ) -> Result<Vec<(Origin, Verdict, u64)>> {
        let connection = self.get_connection();
        let sql = "SELECT origin, verdict, sum(cases) FROM tallies WHERE session = ? GROUP BY 1, 2";
        query_all_rows(connection, sql, [get_session_row_id(connection, session)?], |row| {
            row.try_into()
        })
    }
}
