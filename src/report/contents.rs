//! Loads the data of a report, which all output formats share.

use std::collections::HashSet;

use super::{FindingRow, Overview, ReportSubject, SessionFilter, Trend};
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::ids::{FindingId, SessionId};
use crate::model::observation::Verdict;
use crate::store::{Charter, CharterStage, Note, SessionRow, Store};

/// The plans, sessions, findings and notes of one report.
#[derive(Debug)]
pub struct ReportContents<'a> {
    pub(super) store: &'a Store,
    pub(super) overview: Overview,
    /// One trend for each plan, in the order of `overview`.
    pub(super) trends: Vec<Trend>,
    /// The listed sessions, newest first.
    pub(super) sessions: Vec<SessionRow>,
    /// Whether the user selected sessions rather than plans.
    pub(super) is_session_report: bool,
    pub(super) findings: Vec<FindingRow>,
    pub(super) notes: Vec<Note>,
    /// The queued charters.
    pub(super) charters: Vec<Charter>,
}

impl<'a> ReportContents<'a> {
    /// Loads a report on `subjects`. It lists `session_ids` or, if that is empty, the subjects'
    /// sessions that match `filter`. `filter` does not apply to the evidence.
    pub fn from_subjects(
        store: &'a Store,
        subjects: &[ReportSubject],
        session_ids: &[SessionId],
        filter: &SessionFilter,
    ) -> Result<Self> {
        let overview = Overview::from_subjects(store, subjects)?;
        let is_subject = |plan_name: &str| {
            subjects.iter().any(|subject| subject.plan.metadata.name == plan_name)
        };
        let ordered_subjects = overview.plans.iter().filter_map(|status| {
            subjects.iter().find(|subject| {
                subject.plan.metadata.name == status.plan && subject.build == status.build
            })
        });
        let trends = ordered_subjects
            .map(|subject| Trend::from_subject(store, subject))
            .collect::<Result<_>>()?;
        let mut sessions = filter.list_sessions(store)?;
        sessions.retain(|row| {
            if session_ids.is_empty() {
                is_subject(&row.info.plan)
            } else {
                session_ids.contains(&row.info.id)
            }
        });
        let listed_session_ids: HashSet<&SessionId> =
            sessions.iter().map(|row| &row.info.id).collect();
        let notes = store
            .list_notes(None)?
            .into_iter()
            .filter(|note| listed_session_ids.contains(&note.session))
            .collect();
        let findings = FindingRow::load_finding_rows(store, None)?
            .into_iter()
            .filter(|row| is_subject(&row.finding.plan))
            .collect();
        let charters = store
            .list_charters()?
            .into_iter()
            .filter(|charter| charter.stage == CharterStage::Queued)
            .collect();
        Ok(Self {
            store,
            overview,
            trends,
            sessions,
            is_session_report: !session_ids.is_empty(),
            findings,
            notes,
            charters,
        })
    }

    /// Returns up to `max_count` cases of `session` that did not pass, failures first.
    pub(super) fn list_non_passing_cases(
        &self,
        session: &SessionRow,
        max_count: usize,
    ) -> Result<Vec<Record>> {
        let (mut records, counts) = (Vec::new(), session.verdicts);
        for (verdict, case_count) in [
            (Verdict::Fail, counts.fail),
            (Verdict::Blocked, counts.blocked),
            (Verdict::Skipped, counts.skipped),
        ] {
            if case_count > 0 && records.len() < max_count {
                records.extend(self.store.list_cases_with_verdict(
                    &session.info.id,
                    verdict,
                    0,
                    max_count - records.len(),
                )?);
            }
        }
        Ok(records)
    }

    /// Returns the notes of the session `session_id`, oldest first.
    pub(super) fn list_session_notes(&self, session_id: &SessionId) -> Vec<Note> {
        self.notes.iter().filter(|note| note.session == *session_id).cloned().collect()
    }

    /// Returns the findings that failed or were verified as fixed in the session `session_id`.
    pub(super) fn list_session_findings(&self, session_id: &SessionId) -> Result<Vec<&FindingRow>> {
        let finding_ids: HashSet<FindingId> = self
            .store
            .list_occurrences(session_id)?
            .into_iter()
            .map(|occurrence| occurrence.finding.id)
            .collect();
        Ok(self.findings.iter().filter(|row| finding_ids.contains(&row.finding.id)).collect())
    }
}
