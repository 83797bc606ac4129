//! Decides whether a finding is unresolved on one build.
//!
//! A failure or a fix that was first observed on a later build does not apply to it.

use std::collections::HashMap;

use rusqlite::Connection;

use super::finding_history::{FindingEventKind, compute_next_status, read_events};
use super::query::query_all_rows;
use super::row_ids::find_finding_row_id;
use crate::model::error::Result;
use crate::model::finding::{Finding, FindingStatus, OccurrenceKind};

/// The period in which one build of a plan was tested. An untested build is after all others.
pub(super) struct BuildTimeWindow {
    /// The start of the first session on each build of the plan.
    start_by_build: HashMap<String, i64>,
    start: i64,
    end: i64,
}

impl BuildTimeWindow {
    pub fn load_window(connection: &Connection, plan: &str, build: &str) -> Result<Self> {
        let sql =
            "SELECT build, min(started), max(updated) FROM sessions WHERE plan = ? GROUP BY build";
        let windows: Vec<(String, i64, i64)> =
            query_all_rows(connection, sql, [plan], |row| row.try_into())?;
        let window = windows.iter().find(|(label, ..)| label == build);
        let (start, end) = window.map_or((i64::MAX, i64::MAX), |&(_, start, end)| (start, end));
        let start_by_build = windows.into_iter().map(|(label, start, _)| (label, start)).collect();
        Ok(Self { start_by_build, start, end })
    }

    /// Returns whether `finding` makes its partitions fail on this build.
    pub fn is_unresolved(&self, connection: &Connection, finding: &Finding) -> Result<bool> {
        if finding.changed_at <= self.end {
            return Ok(finding.status.is_unresolved());
        }
        let Some(row_id) = find_finding_row_id(connection, &finding.id)? else { return Ok(false) };
        let (mut status, mut failed_on_later_build) = (None, false);
        for event in read_events(connection, row_id)? {
            let is_applicable = match &event.kind {
                FindingEventKind::Occurrence { build, kind, .. } => {
                    let build_start = self.start_by_build.get(build).copied().unwrap_or(i64::MIN);
                    let is_failure = *kind != OccurrenceKind::Fixed;
                    let is_applicable = event.timestamp <= self.end
                        || build_start == self.start
                        || (build_start < self.start && is_failure);
                    failed_on_later_build |= !is_applicable && is_failure;
                    is_applicable
                }
                // After a failure on a later build, a decision can only close the finding here.
                FindingEventKind::Decision(decision) => {
                    !failed_on_later_build || !decision.status.is_unresolved()
                }
            };
            if is_applicable {
                let previous_status = status.unwrap_or(FindingStatus::Open);
                status =
                    Some(compute_next_status(previous_status, &event.kind, FindingStatus::Open));
            }
        }
        Ok(status.is_some_and(FindingStatus::is_unresolved))
    }
}
