//! Assigns every failure to a finding from the moment that it is recorded.
//!
//! A failure that a known cause covers goes to that finding. Any other goes to a placeholder finding,
//! with the failures of the same partition and symptom, until triage has analyzed it.

mod catalog;
pub mod matching;
mod merging;
mod untriaged;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::diagnosis::identity::{
    compute_alternative_id, compute_finding_id, compute_placeholder_id,
};
use super::diagnosis::{Diagnosis, build_placeholder_details, replace_cause};
use crate::model::case::{Case, Record};
use crate::model::cause::Cause;
use crate::model::finding::{FailureDetails, Finding, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};
use crate::plan::Plan;
use crate::store::{Change, FindingOccurrence};
use catalog::FindingCatalog;
use matching::{has_same_signature, is_covered, is_determined_by, is_predicted};
use merging::merge_details;
use untriaged::{Removal, UntriagedGroups};

/// Maximum number of failures of a finding that can still be merged into another finding.
const MAX_MOVABLE_FAILURES: usize = 100_000;

pub struct FindingTracker {
    plan: Arc<Plan>,
    session_id: SessionId,
    catalog: FindingCatalog,
    untriaged_groups: UntriagedGroups,
    /// The case indexes of each finding whose cause is new in this session. Only these findings can
    /// be merged into another.
    movable_failures: HashMap<FindingId, Vec<u64>>,
    /// The findings whose minimal input has passed in this session, which invalidates their cause.
    outdated_ids: HashSet<FindingId>,
}

impl FindingTracker {
    pub fn new(plan: Arc<Plan>, session_id: SessionId, findings: Vec<Finding>) -> Self {
        Self {
            plan,
            session_id,
            catalog: FindingCatalog::new(findings),
            untriaged_groups: UntriagedGroups::default(),
            movable_failures: HashMap::new(),
            outdated_ids: HashSet::new(),
        }
    }

    /// Restores the `occurrences` and `records` that the store has for this session.
    pub fn restore_session(&mut self, occurrences: &[FindingOccurrence], records: &[Record]) {
        for FindingOccurrence { finding, kind, .. } in occurrences {
            self.catalog.restore_occurrence(finding.id.clone(), *kind);
            if *kind == OccurrenceKind::New && !finding.details.is_investigated {
                self.untriaged_groups.create_group(finding.id.clone());
            }
        }
        for record in records {
            if let Some(id) = &record.finding {
                self.untriaged_groups.add_failure(id, record);
            }
        }
    }

    /// Removes and returns the changes for the store, oldest first.
    pub fn take_changes(&mut self) -> Vec<Change> {
        self.catalog.take_changes()
    }

    pub fn get(&self, id: &FindingId) -> Option<&Finding> {
        self.catalog.get(id)
    }

    /// Returns the number of findings that have failed in this session.
    pub fn count_failing_findings(&self) -> usize {
        self.catalog.count_failing_findings()
    }

    /// Returns the causes of the findings that have failed in this session in the field of the
    /// partition at `partition_index`.
    pub fn list_causes(&self, partition_index: usize) -> Vec<Cause> {
        let field_name =
            self.plan.fields[self.plan.partitions[partition_index].field_index].name.as_str();
        let field_findings = self
            .catalog
            .iter_failing_findings()
            .filter(|finding| finding.details.minimal_case.get_focus_field() == Some(field_name));
        field_findings.filter_map(|finding| finding.details.cause.clone()).collect()
    }

    /// Returns the findings that have failed in this session and whose cause is not outdated.
    pub fn iter_confirmed_findings(&self) -> impl Iterator<Item = &Finding> {
        self.catalog
            .iter_failing_findings()
            .filter(|finding| !self.outdated_ids.contains(&finding.id))
    }

    /// Returns whether `failure` makes a run exit with a failure status.
    pub fn should_fail_job(&self, failure: &Record) -> bool {
        let finding = failure.finding.as_ref().and_then(|id| self.get(id));
        finding.is_none_or(|finding| finding.status.should_fail_job())
    }

    /// Finds the oldest analyzed finding that accounts for `failure`.
    pub fn find_covering_finding(&self, failure: &Record) -> Option<&Finding> {
        self.catalog.findings().iter().find(|finding| {
            finding.details.is_investigated
                && !self.outdated_ids.contains(&finding.id)
                && is_covered(&self.plan, finding, failure)
        })
    }

    /// Returns whether the cause of one of the findings `ids` predicts that `case` fails.
    pub fn is_predicted_by(&self, ids: &HashSet<FindingId>, case: &Case) -> bool {
        ids.iter()
            .filter_map(|id| self.get(id))
            .any(|finding| is_predicted(&self.plan, &finding.details, case))
    }

    /// Returns the finding for a `failure` that is not recorded yet: `expected_id` if that has the
    /// same symptom, else one that covers it, else a placeholder.
    pub fn add_failure(
        &mut self,
        failure: &Record,
        expected_id: Option<&FindingId>,
    ) -> Option<FindingId> {
        let observation = failure.get_observation()?;
        let expected_finding = expected_id.and_then(|id| self.get(id));
        let expected_finding = expected_finding
            .filter(|finding| finding.details.observation.has_same_symptom(observation));
        let id = match expected_finding.or_else(|| self.find_covering_finding(failure)) {
            Some(finding) => finding.id.clone(),
            None => self.find_or_create_placeholder(failure)?,
        };
        self.untriaged_groups.add_failure(&id, failure);
        self.catalog.mark_finding_failing(&id);
        self.add_case_index(&id, failure.index);
        Some(id)
    }

    /// Moves the recorded `failure` to the finding `id`.
    pub fn assign_failure(&mut self, failure: &mut Record, id: &FindingId) {
        if failure.finding.as_ref() == Some(id) {
            return;
        }
        self.catalog.mark_finding_failing(id);
        self.catalog.record_assignment(failure.index, id);
        self.remove_placeholder_failure(failure);
        let previous_id = failure.finding.replace(id.clone());
        if let Some(indexes) = previous_id.and_then(|id| self.movable_failures.get_mut(&id)) {
            indexes.retain(|&index| index != failure.index);
        }
        self.add_case_index(id, failure.index);
    }

    /// Moves `failure`, and each untriaged failure with the same cause, to the finding for
    /// `diagnosis`. Returns the id of that finding.
    pub fn apply_diagnosis(&mut self, failure: &mut Record, diagnosis: Diagnosis) -> FindingId {
        let id = self.find_or_create_finding(failure, diagnosis);
        self.assign_failure(failure, &id);
        let id = self.merge_related_findings(id);
        failure.finding = Some(id.clone());
        let mut covered_records: Vec<Record> = (self.untriaged_groups.iter_cached_records())
            .filter(|record| {
                self.find_covering_finding(record).is_some_and(|finding| finding.id == id)
            })
            .cloned()
            .collect();
        covered_records.sort_by_key(|record| record.index);
        covered_records.iter_mut().for_each(|record| self.assign_failure(record, &id));
        id
    }

    /// Replaces the cause of each finding in `causes`, then merges findings that now share a cause.
    pub fn replace_causes(&mut self, causes: &[(FindingId, Cause)]) {
        for (id, cause) in causes {
            if let Some(finding) = self.get(id) {
                let details = replace_cause(finding.details.clone(), cause.clone());
                self.catalog.set_details(id, details);
            }
        }
        for (id, _) in causes {
            self.merge_related_findings(id.clone());
        }
    }

    /// Records that the recheck of the finding `id` has passed. It is fixed unless it has also failed
    /// in this session.
    pub fn mark_finding_fixed(&mut self, id: &FindingId) {
        if self.get(id).is_some_and(|finding| finding.details.cause.is_some()) {
            self.outdated_ids.insert(id.clone());
        }
        self.catalog.mark_finding_fixed(id);
    }

    /// Removes `failure` from its finding if that is a placeholder. If `failure` was the
    /// placeholder's example, the remaining failure with the minimal input replaces it.
    pub fn remove_placeholder_failure(&mut self, failure: &Record) {
        let Some(id) = &failure.finding else { return };
        match self.untriaged_groups.remove_failure(id, failure.index) {
            Removal::NotFound => {}
            Removal::GroupDeleted => self.catalog.remove_finding(id),
            Removal::GroupRemains { minimal_failure } => {
                if self
                    .catalog
                    .get(id)
                    .is_some_and(|finding| finding.details.minimal_case == failure.case)
                    && let Some(details) = minimal_failure.and_then(build_placeholder_details)
                {
                    self.catalog.set_details(id, details);
                }
            }
        }
    }

    fn find_or_create_placeholder(&mut self, failure: &Record) -> Option<FindingId> {
        let observation = failure.get_observation()?;
        let placeholder = self.catalog.findings().iter().find(|finding| {
            self.untriaged_groups.has_group(&finding.id)
                && finding.details.minimal_case.focus == failure.case.focus
                && finding.details.observation.has_same_symptom(observation)
        });
        let Some(placeholder) = placeholder else {
            let id = compute_placeholder_id(&self.session_id, failure.index, observation.observed);
            self.untriaged_groups.create_group(id.clone());
            self.catalog.create_finding(
                &id,
                &self.plan.metadata.name,
                build_placeholder_details(failure)?,
            );
            return Some(id);
        };
        let id = placeholder.id.clone();
        if failure.case.input.values.count_bytes()
            < placeholder.details.minimal_case.input.values.count_bytes()
        {
            self.catalog.set_details(&id, build_placeholder_details(failure)?);
        }
        Some(id)
    }

    /// Returns the finding that `diagnosis` updates, or else creates one whose id follows from it.
    fn find_or_create_finding(&mut self, failure: &Record, diagnosis: Diagnosis) -> FindingId {
        let Diagnosis { minimal_case, observation, explanation } = &diagnosis;
        let field_name = minimal_case.get_focus_field().unwrap_or_default();
        let mut id =
            compute_finding_id(&self.plan.metadata.name, field_name, observation, explanation);
        let details = diagnosis.into_details();
        if let Some(known_id) = self.update_matching_finding(failure, &details) {
            return known_id;
        }
        // A finding keeps its id when its cause is replaced, and two causes may have one encoding.
        while self
            .get(&id)
            .is_some_and(|other_finding| other_finding.details.cause != details.cause)
        {
            id = compute_alternative_id(&id, details.cause.as_ref());
        }
        if self.get(&id).is_none() && details.cause.is_some() {
            self.movable_failures.insert(id.clone(), Vec::new());
        }
        self.catalog.create_finding(&id, &self.plan.metadata.name, details);
        id
    }

    /// Updates the oldest finding that describes the same defect as `new_details`, the analysis of
    /// `failure`.
    fn update_matching_finding(
        &mut self,
        failure: &Record,
        new_details: &FailureDetails,
    ) -> Option<FindingId> {
        let plan = &*self.plan;
        let findings = self.catalog.findings().iter();
        let mut candidates =
            findings.filter(|finding| has_same_signature(&finding.details, new_details));
        let (id, details) = candidates.find_map(|finding| {
            let (id, existing_details) = (&finding.id, &finding.details);
            let merged_details = merge_details(plan, finding, new_details);
            let is_related = merged_details.is_some()
                || is_predicted(plan, existing_details, &new_details.minimal_case);
            // The cause that remains after a partial fix replaces the outdated cause.
            if is_related && self.outdated_ids.remove(id) {
                return Some((id.clone(), new_details.clone()));
            }
            let is_earlier_placeholder = !existing_details.is_investigated
                && failure.finding.as_ref() == Some(id)
                && !self.untriaged_groups.has_group(id);
            let is_replaced =
                is_earlier_placeholder || is_determined_by(plan, existing_details, new_details);
            Some((id.clone(), merged_details.or_else(|| is_replaced.then(|| new_details.clone()))?))
        })?;
        self.catalog.set_details(&id, details);
        Some(id)
    }

    fn add_case_index(&mut self, id: &FindingId, case_index: u64) {
        match self.movable_failures.get_mut(id) {
            Some(indexes) if indexes.len() < MAX_MOVABLE_FAILURES => indexes.push(case_index),
            _ => drop(self.movable_failures.remove(id)),
        }
    }

    /// Merges the finding `id` with each finding that shares its cause, always into the older of the
    /// two. Returns the id that remains.
    fn merge_related_findings(&mut self, mut id: FindingId) -> FindingId {
        while let Some((older_id, newer_id, details)) = self.find_mergeable_finding(&id) {
            self.catalog.set_details(&older_id, details);
            self.catalog.mark_finding_failing(&older_id);
            for case_index in self.movable_failures.remove(&newer_id).unwrap_or_default() {
                self.catalog.record_assignment(case_index, &older_id);
                self.add_case_index(&older_id, case_index);
            }
            self.catalog.remove_finding(&newer_id);
            id = older_id;
        }
        id
    }

    /// Finds a pair that includes the finding `id`. Returns the older id, the newer id and the merged
    /// details.
    fn find_mergeable_finding(
        &self,
        id: &FindingId,
    ) -> Option<(FindingId, FindingId, FailureDetails)> {
        let findings = self.catalog.findings();
        let index = findings.iter().position(|finding| finding.id == *id)?;
        (0..findings.len()).filter(|&other_index| other_index != index).find_map(|other_index| {
            let (older_finding, newer_finding) =
                (&findings[index.min(other_index)], &findings[index.max(other_index)]);
            if !self.movable_failures.contains_key(&newer_finding.id)
                || self.outdated_ids.contains(&older_finding.id)
            {
                return None;
            }
            let details = merge_details(&self.plan, older_finding, &newer_finding.details)?;
            Some((older_finding.id.clone(), newer_finding.id.clone(), details))
        })
    }
}
