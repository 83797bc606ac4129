//! The failures in a session's placeholder findings, which move once their cause is known.

use std::collections::{BTreeMap, HashMap};

use crate::model::case::Record;
use crate::model::ids::FindingId;

/// Maximum number of cached records per placeholder finding.
const MAX_CACHED_RECORDS: usize = 256;

#[derive(Default)]
struct UntriagedGroup {
    failure_count: u64,
    /// The cached failure records, keyed by case index.
    cached_records: BTreeMap<u64, Record>,
}

/// The state of a group after a failure has been removed from it.
pub enum Removal<'a> {
    /// The failure was in no group.
    NotFound,
    /// The failure was the last in its group, so the group was deleted.
    GroupDeleted,
    /// Other failures remain. `minimal_failure` is the cached failure with the shortest input.
    GroupRemains { minimal_failure: Option<&'a Record> },
}

/// One group for each placeholder finding that this session has created.
#[derive(Default)]
pub struct UntriagedGroups {
    groups: HashMap<FindingId, UntriagedGroup>,
}

impl UntriagedGroups {
    pub fn has_group(&self, id: &FindingId) -> bool {
        self.groups.contains_key(id)
    }

    pub fn create_group(&mut self, id: FindingId) {
        self.groups.insert(id, UntriagedGroup::default());
    }

    /// Returns the cached records of all groups, in no particular order.
    pub fn iter_cached_records(&self) -> impl Iterator<Item = &Record> {
        self.groups.values().flat_map(|group| group.cached_records.values())
    }

    /// Adds `failure` to the group of the finding `id`, if that is a placeholder.
    pub fn add_failure(&mut self, id: &FindingId, failure: &Record) {
        let Some(group) = self.groups.get_mut(id) else { return };
        group.failure_count += 1;
        if group.cached_records.len() < MAX_CACHED_RECORDS {
            let record = Record { finding: Some(id.clone()), ..failure.clone() };
            group.cached_records.insert(failure.index, record);
        }
    }

    /// Removes the failure at `case_index` from the group of the finding `id`.
    pub fn remove_failure(&mut self, id: &FindingId, case_index: u64) -> Removal<'_> {
        let Some(group) = self.groups.get_mut(id) else { return Removal::NotFound };
        // If every failure is cached and `case_index` is not, that failure has already been
        // reassigned.
        if group.cached_records.remove(&case_index).is_none()
            && group.failure_count == group.cached_records.len() as u64
        {
            return Removal::NotFound;
        }
        group.failure_count -= 1;
        if group.failure_count == 0 {
            self.groups.remove(id);
            return Removal::GroupDeleted;
        }
        let records =
            self.groups.get(id).into_iter().flat_map(|group| group.cached_records.values());
        Removal::GroupRemains {
            minimal_failure: records.min_by_key(|record| record.case.input.values.count_bytes()),
        }
    }
}
