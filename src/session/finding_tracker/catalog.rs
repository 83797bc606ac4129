//! The findings of a plan and their occurrences in one session. Each update is logged for the store.

use std::collections::HashMap;

use crate::model::finding::{FailureDetails, Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::FindingId;
use crate::store::{Change, get_timestamp};

pub struct FindingCatalog {
    /// The findings of the plan, oldest first.
    findings: Vec<Finding>,
    occurrences: HashMap<FindingId, OccurrenceKind>,
    changes: Vec<Change>,
}

impl FindingCatalog {
    pub fn new(findings: Vec<Finding>) -> Self {
        Self { findings, occurrences: HashMap::new(), changes: Vec::new() }
    }

    /// Returns all findings, oldest first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    pub fn get(&self, id: &FindingId) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == *id)
    }

    /// Returns the findings that have failed in this session.
    pub fn iter_failing_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| {
            self.occurrences.get(&finding.id).is_some_and(|kind| *kind != OccurrenceKind::Fixed)
        })
    }

    pub fn count_failing_findings(&self) -> usize {
        self.occurrences.values().filter(|kind| **kind != OccurrenceKind::Fixed).count()
    }

    pub fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }

    /// Sets the occurrence `kind` of the finding `id` without logging a change, because it is
    /// already stored.
    pub fn restore_occurrence(&mut self, id: FindingId, kind: OccurrenceKind) {
        self.occurrences.insert(id, kind);
    }

    /// Adds a finding that is new in this session, unless `id` is in use.
    pub fn create_finding(&mut self, id: &FindingId, plan_name: &str, details: FailureDetails) {
        if self.get(id).is_some() {
            return;
        }
        let opened_at = get_timestamp();
        let finding = Finding {
            id: id.clone(),
            plan: plan_name.to_owned(),
            status: choose_open_status(&details),
            ticket: None,
            opened_at,
            changed_at: opened_at,
            details,
        };
        self.changes.push(Change::Finding(finding.clone()));
        self.findings.push(finding);
        self.record_occurrence(id, OccurrenceKind::New, None);
    }

    /// Removes the finding `id`, which has no remaining failures. No change is logged, because the
    /// store deletes such findings automatically.
    pub fn remove_finding(&mut self, id: &FindingId) {
        self.occurrences.remove(id);
        self.findings.retain(|finding| finding.id != *id);
    }

    pub fn set_details(&mut self, id: &FindingId, details: FailureDetails) {
        if let Some(finding) = self.findings.iter_mut().find(|finding| finding.id == *id) {
            finding.details = details;
            self.changes.push(Change::Finding(finding.clone()));
        }
    }

    /// Logs that the recorded failure at `case_index` now belongs to the finding `id`.
    pub fn record_assignment(&mut self, case_index: u64, id: &FindingId) {
        self.changes.push(Change::Assign { index: case_index, finding: id.clone() });
    }

    /// Records that the finding `id` has failed in this session, and reopens it if it was fixed.
    pub fn mark_finding_failing(&mut self, id: &FindingId) {
        let Some(finding) = self.get(id) else { return };
        let open_status = choose_open_status(&finding.details);
        let (kind, status) = match (self.occurrences.get(id), finding.status) {
            // The fix that this session recorded was partial, so the ticket still applies.
            (Some(OccurrenceKind::Fixed), _) if finding.ticket.is_some() => {
                (OccurrenceKind::StillFailing, Some(FindingStatus::Known))
            }
            (Some(OccurrenceKind::Fixed), _) => (OccurrenceKind::StillFailing, Some(open_status)),
            (Some(_), _) => return,
            (None, FindingStatus::Fixed) => (OccurrenceKind::Returned, Some(open_status)),
            (None, _) => (OccurrenceKind::StillFailing, None),
        };
        self.record_occurrence(id, kind, status);
    }

    /// Records that the finding `id` is fixed, unless it is resolved or has occurred in this session.
    pub fn mark_finding_fixed(&mut self, id: &FindingId) {
        if !self.occurrences.contains_key(id)
            && self.get(id).is_some_and(|finding| finding.status.is_unresolved())
        {
            self.record_occurrence(id, OccurrenceKind::Fixed, Some(FindingStatus::Fixed));
        }
    }

    fn record_occurrence(
        &mut self,
        id: &FindingId,
        kind: OccurrenceKind,
        status: Option<FindingStatus>,
    ) {
        let finding = self.findings.iter_mut().find(|finding| finding.id == *id);
        if let Some((finding, status)) = finding.zip(status) {
            finding.status = status;
        }
        self.occurrences.insert(id.clone(), kind);
        self.changes.push(Change::Occurrence { finding: id.clone(), kind, status });
    }
}

fn choose_open_status(details: &FailureDetails) -> FindingStatus {
    if details.repeat_counts.is_some() { FindingStatus::Flaky } else { FindingStatus::Open }
}
