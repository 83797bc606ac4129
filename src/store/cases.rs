//! Reads the cases of a session.

use std::ops::Range;

use rusqlite::types::FromSqlError;
use rusqlite::{Params, Row, params};

use super::columns::Json;
use super::connection::Store;
use super::format::codec::StoredName;
use super::format::v1::case::StoredProvenance;
use super::query::{query_all_rows, row_struct};
use super::row_ids::{ALL_CASE_INDEXES, compute_case_row_bounds, get_session_row_id};
use crate::model::case::{Case, CaseResult, Input, Record, Step};
use crate::model::error::{Error, Result};
use crate::model::ids::{FindingId, PartitionId, SessionId, shorten_id};
use crate::model::observation::{
    Expectation, Expected, ExpectedRejection, Observation, Observed, Verdict,
};
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};

/// The total size of values in bytes at which a page ends.
const MAX_PAGE_BYTES: usize = 16 << 20;

row_struct! {
    struct CaseRow {
        index: u64 = "id & 0xFFFFFFFF",
        origin: Origin = "origin",
        source: Option<Origin> = "source",
        focus: Option<PartitionId> = "focus",
        draw: Option<u64> = "draw",
        sample: Option<i64> = "iif(origin = 'static', NULL, sample)",
        seed: Option<Seed> = "seed",
        values: Json<Values> = "fields",
        steps: Option<Json<Vec<Step>>> = "steps",
        cells: Option<Json<Vec<PartitionId>>> = "cells",
        expected: Expected = "expected",
        rejection: Option<Json<ExpectedRejection>> = "refusal",
        observed: Option<Observed> = "observed",
        verdict: Option<Verdict> = "verdict",
        symptom: Option<Symptom> = "symptom",
        code: Option<i64> = "code",
        message: Option<String> = "message",
        output: Option<Json<Value>> = "output",
        step: Option<u32> = "step",
        finding: Option<FindingId> =
            "iif(finding IS NULL, NULL, (SELECT uid FROM findings WHERE findings.id = finding))",
        timestamp: i64 = "at",
    }
}

fn read_record(row: &Row) -> rusqlite::Result<Record> {
    let row = CaseRow::from_row(row, 0)?;
    let provenance = StoredProvenance { origin: row.origin, source: row.source, draw: row.draw };
    let steps = row.steps.map_or_else(Vec::new, |json| json.0);
    let case = Case {
        provenance: provenance.try_into().map_err(FromSqlError::other)?,
        focus: row.focus,
        sample: row.sample,
        seed: row.seed,
        input: Input { values: row.values.0, steps },
        cells: row.cells.map_or_else(Vec::new, |json| json.0),
        expectation: Expectation {
            expected: row.expected,
            rejection: row.rejection.map(|json| json.0),
        },
    };
    let result = row.observed.zip(row.verdict).map(|(observed, verdict)| CaseResult {
        observation: Observation {
            observed,
            symptom: row.symptom.unwrap_or_default(),
            code: row.code,
            message: row.message.unwrap_or_default(),
            output: row.output.map(|json| json.0),
            step: row.step,
        },
        verdict,
    });
    Ok(Record { index: row.index, case, result, finding: row.finding, timestamp: row.timestamp })
}

fn build_select_sql(clauses: &str) -> String {
    format!("SELECT {} FROM cases {clauses}", CaseRow::COLUMNS)
}

/// Collects up to `max_count` records from `scan_records`, or fewer at [`MAX_PAGE_BYTES`].
fn collect_page(
    max_count: usize,
    scan_records: impl FnOnce(&mut dyn FnMut(Record) -> Result<bool>) -> Result<()>,
) -> Result<Vec<Record>> {
    let (mut page, mut byte_count) = (Vec::new(), 0);
    scan_records(&mut |record| {
        byte_count += record.case.input.values.count_bytes();
        page.push(record);
        Ok(page.len() < max_count && byte_count < MAX_PAGE_BYTES)
    })?;
    Ok(page)
}

impl Store {
    /// Calls `visit_record` on the cases of `session` from `start_index` on, in order and in
    /// constant memory, until it returns false.
    pub fn for_each_case(
        &self,
        session: &SessionId,
        start_index: u64,
        visit_record: impl FnMut(Record) -> Result<bool>,
    ) -> Result<()> {
        self.scan_cases("", session, start_index, visit_record)
    }

    /// Calls `visit_record` as [`Store::for_each_case`] does, on the cases with `verdict`. A
    /// verdict other than a pass uses an SQL index.
    pub fn for_each_case_with_verdict(
        &self,
        session: &SessionId,
        verdict: Verdict,
        start_index: u64,
        visit_record: impl FnMut(Record) -> Result<bool>,
    ) -> Result<()> {
        // SQLite uses a partial index only if the query repeats its condition.
        let index_condition = if verdict == Verdict::Pass { "" } else { "AND verdict <> 'pass'" };
        let condition = format!("AND verdict = '{}' {index_condition}", verdict.to_stored_name());
        self.scan_cases(&condition, session, start_index, visit_record)
    }

    fn scan_cases(
        &self,
        condition: &str,
        session: &SessionId,
        start_index: u64,
        mut visit_record: impl FnMut(Record) -> Result<bool>,
    ) -> Result<()> {
        let bounds = self.get_case_row_bounds(session, start_index..ALL_CASE_INDEXES.end)?;
        let sql = build_select_sql(&format!("WHERE id >= ? AND id < ? {condition} ORDER BY id"));
        let mut statement = self.get_connection().prepare_cached(&sql)?;
        let mut rows = statement.query(bounds)?;
        while let Some(row) = rows.next()? {
            if !visit_record(read_record(row)?)? {
                break;
            }
        }
        Ok(())
    }

    fn get_case_row_bounds(&self, session: &SessionId, indexes: Range<u64>) -> Result<[i64; 2]> {
        Ok(compute_case_row_bounds(get_session_row_id(self.get_connection(), session)?, &indexes))
    }

    fn query_records(&self, clauses: &str, params: impl Params) -> Result<Vec<Record>> {
        query_all_rows(self.get_connection(), &build_select_sql(clauses), params, read_record)
    }

    /// Returns up to `max_count` cases of `session` from `start_index` on, or fewer if they are
    /// very large.
    pub fn list_cases(
        &self,
        session: &SessionId,
        start_index: u64,
        max_count: usize,
    ) -> Result<Vec<Record>> {
        collect_page(max_count, |visit_record| {
            self.for_each_case(session, start_index, visit_record)
        })
    }

    /// Returns a page as [`Store::list_cases`] does, of the cases with `verdict`.
    pub fn list_cases_with_verdict(
        &self,
        session: &SessionId,
        verdict: Verdict,
        start_index: u64,
        max_count: usize,
    ) -> Result<Vec<Record>> {
        collect_page(max_count, |visit_record| {
            self.for_each_case_with_verdict(session, verdict, start_index, visit_record)
        })
    }

    /// Returns the cases of `session` that have `origin` and a verdict. The scan stops at the last
    /// of them.
    pub fn list_cases_with_origin(
        &self,
        session: &SessionId,
        origin: Origin,
    ) -> Result<Vec<Record>> {
        let session_row_id = get_session_row_id(self.get_connection(), session)?;
        let [start, end] = compute_case_row_bounds(session_row_id, &ALL_CASE_INDEXES);
        self.query_records(
            "WHERE id >= ?1 AND id < ?2 AND origin = ?3 AND verdict IS NOT NULL ORDER BY id
             LIMIT (SELECT ifnull(sum(cases), 0) FROM tallies WHERE session = ?4 AND origin = ?3)",
            params![start, end, origin, session_row_id],
        )
    }

    /// Returns the case of `session` at `index`.
    pub fn get_case(&self, session: &SessionId, index: u64) -> Result<Record> {
        let record =
            self.list_cases(session, index, 1)?.pop().filter(|record| record.index == index);
        record.ok_or_else(|| {
            Error::new(format!("session {} has no case {index}", shorten_id(session)))
        })
    }

    /// Returns the last `max_count` cases of `session`, newest first.
    pub fn list_latest_cases(&self, session: &SessionId, max_count: usize) -> Result<Vec<Record>> {
        let [start, end] = self.get_case_row_bounds(session, ALL_CASE_INDEXES)?;
        let clauses = "WHERE id >= ? AND id < ? ORDER BY id DESC LIMIT ?";
        self.query_records(clauses, params![start, end, max_count])
    }

    /// Returns whether any case of `session` other than a baseline passed or failed.
    pub fn has_tested_cases(&self, session: &SessionId) -> Result<bool> {
        let sql = "SELECT 1 FROM cases
                   WHERE id >= ? AND id < ? AND verdict IN ('pass', 'fail') AND ifnull(source, origin) <> 'baseline'";
        let bounds = self.get_case_row_bounds(session, ALL_CASE_INDEXES)?;
        Ok(self.get_connection().prepare_cached(sql)?.exists(bounds)?)
    }

    /// Returns up to `max_count` skipped or blocked samples of a partition on `build` that have not
    /// been retried, oldest first.
    pub fn list_pending_retries(
        &self,
        plan: &str,
        partition: &str,
        definition: &str,
        build: &str,
        max_count: usize,
    ) -> Result<Vec<Record>> {
        self.query_records(
            "WHERE cases.id IN (
                 SELECT owed FROM draws JOIN pools ON pool = pools.id
                 WHERE (plan, name, definition, build) = (?, ?, ?, ?) AND owed IS NOT NULL ORDER BY owed LIMIT ?)",
            params![plan, partition, definition, build, max_count],
        )
    }
}
