//! Inserts the cases of one session.

use std::collections::BTreeMap;

use rusqlite::{CachedStatement, Connection, params};

use super::columns::Json;
use super::format::v1::case::StoredProvenance;
use super::query::query_all_rows;
use super::row_ids::{ALL_CASE_INDEXES, compute_case_row_id, find_finding_row_id};
use super::totals::CountedCase;
use crate::model::case::Record;
use crate::model::error::{Error, Result};
use crate::model::ids::PartitionId;
use crate::model::provenance::Origin;
use crate::model::value::Value;

/// Inserts case rows. The caller updates the running totals.
pub(super) struct CaseWriter<'a> {
    connection: &'a Connection,
    insert_statement: CachedStatement<'a>,
    session_row_id: i64,
    scope_row_ids: BTreeMap<PartitionId, i64>,
}

impl<'a> CaseWriter<'a> {
    pub fn new(connection: &'a Connection, session_row_id: i64) -> Result<Self> {
        let sql = "SELECT name, id FROM pools JOIN session_pools ON pool = id WHERE session = ?";
        let scope_row_ids =
            query_all_rows(connection, sql, [session_row_id], |row| row.try_into())?;
        Ok(Self {
            connection,
            insert_statement: connection.prepare_cached(
                "INSERT OR IGNORE INTO cases (id, origin, source, focus, pool, draw, sample, fields, steps, cells,
                     expected, refusal, observed, verdict, symptom, code, message, output, step, finding, at, seed)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?,
            session_row_id,
            scope_row_ids: scope_row_ids.into_iter().collect(),
        })
    }

    /// Inserts `record`. If it has a verdict, returns the columns that the running totals depend
    /// on.
    pub fn insert_record(&mut self, record: &Record) -> Result<Option<CountedCase>> {
        if !ALL_CASE_INDEXES.contains(&record.index) {
            let limit = ALL_CASE_INDEXES.end;
            return Err(Error::new(format!("a session can have at most {limit} cases")));
        }
        let (case, observation) = (&record.case, record.get_observation());
        let StoredProvenance { origin, source, draw } = case.provenance.into();
        let row_id = compute_case_row_id(self.session_row_id, record.index);
        let focus = case.focus.as_ref().filter(|_| !case.is_baseline());
        let scope_row_id = focus.and_then(|focus| self.scope_row_ids.get(focus)).copied();
        let finding_row_id = match &record.finding {
            Some(id) => find_finding_row_id(self.connection, id)?,
            None => None,
        };
        let sample = if origin == Origin::Static {
            case.get_focus_value().map(hash_static_value)
        } else {
            case.sample
        };
        let inserted_count = self.insert_statement.execute(params![
            row_id,
            origin,
            source,
            case.focus,
            scope_row_id,
            draw,
            sample,
            Json(&case.input.values),
            (!case.input.steps.is_empty()).then_some(Json(&case.input.steps)),
            (!case.cells.is_empty()).then_some(Json(&case.cells)),
            case.expectation.expected,
            case.expectation.rejection.as_ref().map(Json),
            observation.map(|observation| observation.observed),
            record.get_verdict(),
            observation
                .map(|observation| &observation.symptom)
                .filter(|symptom| !symptom.is_none()),
            observation.and_then(|observation| observation.code),
            observation
                .map(|observation| &observation.message)
                .filter(|message| !message.is_empty()),
            observation.and_then(|observation| observation.output.as_ref()).map(Json),
            observation.and_then(|observation| observation.step),
            finding_row_id,
            record.timestamp,
            case.seed,
        ])?;
        if inserted_count == 0 {
            let index = record.index;
            return Err(Error::new(format!("case {index} of this session is already recorded"))
                .with_help("another sortie process may have the session open"));
        }
        Ok(record.get_verdict().map(|verdict| CountedCase {
            row_id,
            scope_row_id,
            origin,
            verdict,
            finding_row_id,
            sample,
            draw,
        }))
    }
}

/// Returns the `sample` column of a static case, by which distinct static values are counted.
fn hash_static_value(value: &Value) -> i64 {
    let digest = *blake3::hash(value.bytes()).as_bytes();
    i64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}
