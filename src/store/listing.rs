//! Reads sessions with their totals, for lists.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::connection::Store;
use super::query::query_all_rows;
use super::row_ids::get_session_row_id;
use super::sessions::{SessionInfoRow, read_session_info};
use crate::model::error::Result;
use crate::model::ids::{FindingId, PartitionId, SessionId};
use crate::model::observation::{Verdict, Verdicts};
use crate::model::session::SessionInfo;

/// A session with its totals.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SessionRow {
    #[serde(flatten)]
    pub info: SessionInfo,
    #[serde(rename = "verdicts")]
    pub verdicts: Verdicts,
    /// The number of findings that failed in the session.
    #[serde(rename = "findings")]
    pub finding_count: u64,
    #[serde(rename = "notes")]
    pub note_count: u64,
    /// The user who marked the session as reviewed.
    #[serde(rename = "reviewer")]
    pub reviewer: Option<String>,
    /// The row id of the plan snapshot, which is equal for sessions with the same snapshot.
    #[serde(skip)]
    pub plan_version: i64,
}

impl Store {
    /// Returns every session with its totals, newest first.
    pub fn list_session_rows(&self) -> Result<Vec<SessionRow>> {
        self.run_read_transaction(|| {
            let verdicts_by_row_id = self.count_verdicts_by_session()?;
            let sql = format!(
                "SELECT id, snapshot,
                     (SELECT count(*) FROM sightings WHERE session = id AND news <> 'fixed'),
                     (SELECT count(*) FROM notes WHERE session = id),
                     (SELECT iif(act = 'reviewed', author, NULL) FROM rulings
                      WHERE session = id AND act IN ('reviewed', 'unreviewed') ORDER BY at DESC LIMIT 1),
                     {}
                 FROM sessions ORDER BY started DESC, id DESC",
                SessionInfoRow::COLUMNS
            );
            const TOTALS_COLUMN_COUNT: usize = 5;
            query_all_rows(self.get_connection(), &sql, [], |row| {
                let (row_id, plan_version, finding_count, note_count, reviewer): (i64, _, _, _, _) =
                    row.try_into()?;
                let info = read_session_info(row, TOTALS_COLUMN_COUNT)?;
                let verdicts = verdicts_by_row_id.get(&row_id).copied().unwrap_or_default();
                Ok(SessionRow { info, verdicts, finding_count, note_count, reviewer, plan_version })
            })
        })
    }

    fn count_verdicts_by_session(&self) -> Result<HashMap<i64, Verdicts>> {
        let sql =
            "SELECT session, sum(cases * (verdict = 'pass')), sum(cases * (verdict = 'fail')),
                       sum(cases * (verdict = 'blocked')), sum(cases * (verdict = 'skipped'))
                   FROM tallies GROUP BY session";
        let rows = query_all_rows(self.get_connection(), sql, [], |row| {
            let (session_row_id, pass_count, fail_count, blocked_count, skipped_count) =
                row.try_into()?;
            Ok((
                session_row_id,
                Verdicts {
                    pass: pass_count,
                    fail: fail_count,
                    blocked: blocked_count,
                    skipped: skipped_count,
                },
            ))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// Returns each distinct pair of a partition and a finding among the failures of `session`.
    pub fn list_findings_by_partition(
        &self,
        session: &SessionId,
    ) -> Result<Vec<(Option<PartitionId>, FindingId)>> {
        let connection = self.get_connection();
        let sql = "SELECT DISTINCT (SELECT name FROM pools WHERE id = pool), uid
                   FROM tallies JOIN findings ON finding = findings.id WHERE session = ?";
        query_all_rows(connection, sql, [get_session_row_id(connection, session)?], |row| {
            row.try_into()
        })
    }

    /// Returns the verdicts of `session` by partition. Cases with no focus partition are under
    /// `None`.
    pub fn count_verdicts_by_partition(
        &self,
        session: &SessionId,
    ) -> Result<BTreeMap<Option<PartitionId>, Verdicts>> {
        let connection = self.get_connection();
        let sql = "SELECT (SELECT name FROM pools WHERE id = pool), verdict, cases FROM tallies
                   WHERE session = ? AND origin <> 'baseline'";
        let session_row_id = get_session_row_id(connection, session)?;
        let counts: Vec<(Option<PartitionId>, Verdict, u64)> =
            query_all_rows(connection, sql, [session_row_id], |row| row.try_into())?;
        let mut verdicts: BTreeMap<_, Verdicts> = BTreeMap::new();
        for (partition, verdict, case_count) in counts {
            verdicts.entry(partition).or_default().add_cases(verdict, case_count);
        }
        Ok(verdicts)
    }
}
