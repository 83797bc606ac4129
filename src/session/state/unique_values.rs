//! The values that the target has already stored in `unique` fields. A rejection of such a value is
//! inconclusive.

use std::collections::HashMap;
use std::hash::BuildHasher;

use crate::model::case::{Case, Record};
use crate::model::observation::{Expected, Observed};
use crate::plan::Plan;

/// The outcome of the case that used a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UseOutcome {
    /// The case passed in this session, so a sample that repeats the value needs no retry.
    Passed,
    /// The case did not pass, or belongs to an earlier session.
    Other,
}

/// The values that have been used in `unique` fields. The default instance tracks no field.
#[derive(Default)]
pub struct UsedUniqueValues {
    field_names: Vec<String>,
    /// The outcome of each use, keyed by the hash of the field name and the value.
    outcomes: HashMap<u64, UseOutcome>,
}

impl UsedUniqueValues {
    /// Tracks the unique fields of `plan`.
    pub fn new(plan: &Plan) -> Self {
        let field_names = iter_unique_fields(plan).map(str::to_owned).collect();
        Self { field_names, outcomes: HashMap::new() }
    }

    /// Adds the unique values of `record` if the target may have stored them.
    pub fn track_record(&mut self, record: &Record, outcome: UseOutcome) {
        let may_be_stored = match record.get_observation().map(|observation| observation.observed) {
            Some(Observed::Accepted | Observed::Broke) => true,
            Some(Observed::Blocked) => record.case.expectation.expected == Expected::Accept,
            _ => false,
        };
        for field_name in self.field_names.iter().filter(|_| may_be_stored) {
            if let Some(value) = record.case.input.values.get(field_name) {
                let key = self.outcomes.hasher().hash_one((field_name.as_str(), value));
                self.outcomes.insert(key, outcome);
            }
        }
    }

    /// Finds an earlier use of a value that `case` tests: its focus, or any field of a combination.
    pub fn find_earlier_use(&self, case: &Case) -> Option<UseOutcome> {
        let is_tested = |field_name: &&str| match case.get_focus_field() {
            Some(focus_field) => focus_field == *field_name && !case.is_baseline(),
            None => !case.cells.is_empty(),
        };
        self.field_names.iter().map(String::as_str).filter(is_tested).find_map(|field_name| {
            let key =
                self.outcomes.hasher().hash_one((field_name, case.input.values.get(field_name)?));
            self.outcomes.get(&key).copied()
        })
    }
}

/// Returns the names of the `unique` fields of `plan`.
pub fn iter_unique_fields(plan: &Plan) -> impl Iterator<Item = &str> {
    plan.fields.iter().filter(|field| field.is_unique).map(|field| field.name.as_str())
}

pub fn has_unique_field(plan: &Plan) -> bool {
    iter_unique_fields(plan).next().is_some()
}

pub fn has_unique_focus(plan: &Plan, case: &Case) -> bool {
    iter_unique_fields(plan).any(|field| case.get_focus_field() == Some(field))
}
