//! Computes the expected outcome of field values from partitions, constraints and conditions.

use itertools::Itertools;

use super::input::InputModel;
use crate::model::observation::{Expectation, Expected};
use crate::model::value::Values;

/// Maps field values to their [`Expectation`].
#[derive(Clone, Copy)]
pub struct Classifier<'a> {
    inputs: InputModel<'a>,
}

impl<'a> Classifier<'a> {
    pub(super) fn new(inputs: InputModel<'a>) -> Self {
        Self { inputs }
    }

    /// Returns the expectation for arbitrary `values`. One rejected value makes it `reject`.
    /// Otherwise a value outside all partitions, or a violated constraint, makes it `either`.
    pub fn classify_values(self, values: &Values) -> Expectation {
        let InputModel { fields, partitions, constraints, .. } = self.inputs;
        let mut row = Vec::new();
        let mut non_accepting_expectations = Vec::new();
        for (field_index, field) in fields.iter().enumerate() {
            let value = values.get(&field.name);
            let containing_indexes =
                value.map(|value| partitions.find_containing_partitions(field_index, value));
            let first_index = containing_indexes.as_ref().and_then(|indexes| indexes.first());
            row.push(first_index.map_or(field.get_absent_level(), |&index| field.get_level(index)));
            let expectation = match containing_indexes {
                Some(indexes) if self.is_decided_by_conditions(field_index, &indexes) => continue,
                Some(indexes) => self.merge_expectations(&indexes),
                None if field.is_optional => continue,
                None => Expected::Either.into(),
            };
            if expectation.expected != Expected::Accept {
                non_accepting_expectations.push((field_index, expectation));
            }
        }
        if !constraints.is_satisfied_by(&row) {
            non_accepting_expectations.push((0, Expected::Either.into()));
        }
        let expectation = match &non_accepting_expectations[..] {
            [] => Expectation::default(),
            [(_, expectation)] => expectation.clone(),
            // The target may report either of two errors, so no specific rejection is required.
            entries if entries.iter().any(|(_, entry)| entry.expected == Expected::Reject) => {
                Expected::Reject.into()
            }
            _ => Expected::Either.into(),
        };
        let field_index =
            non_accepting_expectations.first().map_or(0, |&(field_index, _)| field_index);
        self.apply_conditions(expectation, field_index, values)
    }

    /// Returns the expectation for a case that tests the partition at `partition_index`: that of
    /// the partition, adjusted by the result of `conditions` for `values`.
    pub fn classify_focus_values(self, partition_index: usize, values: &Values) -> Expectation {
        let partition = &self.inputs.partitions[partition_index];
        let field_index = partition.field_index;
        let expectation = if self.is_decided_by_conditions(field_index, &[partition_index]) {
            Expectation::default()
        } else {
            partition.expectation.clone()
        };
        self.apply_conditions(expectation, field_index, values)
    }

    /// Returns the common expectation of the partitions at `indexes`, or `either` if they differ or
    /// `indexes` is empty.
    pub(super) fn merge_expectations(self, indexes: &[usize]) -> Expectation {
        let mut expectations =
            indexes.iter().map(|&index| &self.inputs.partitions[index].expectation);
        let mut outcomes = expectations.clone().map(|expectation| expectation.expected);
        let expected = outcomes.all_equal_value().unwrap_or(Expected::Either);
        expectations.all_equal_value().cloned().unwrap_or_else(|_| expected.into())
    }

    /// Returns whether `conditions` reads the field, and the partitions at `indexes` all expect
    /// `either`.
    fn is_decided_by_conditions(self, field_index: usize, indexes: &[usize]) -> bool {
        let InputModel { fields, partitions, conditions, .. } = self.inputs;
        conditions.reads_field(&fields[field_index].name)
            && !indexes.is_empty()
            && indexes.iter().all(|&index| partitions[index].has_expected_outcome(Expected::Either))
    }

    /// Adjusts `expectation` by the result of `conditions`. A specific rejection in `expectation`
    /// belongs to the field at `field_index`, and is kept only if no other field violates a
    /// condition.
    fn apply_conditions(
        self,
        expectation: Expectation,
        field_index: usize,
        values: &Values,
    ) -> Expectation {
        let InputModel { fields, conditions, defaults, .. } = self.inputs;
        let has_other_violation = || {
            let default_value = &defaults.values[defaults.partition_indexes[field_index]];
            let mut corrected_values = values.clone();
            corrected_values.set(&fields[field_index].name, Some(default_value.clone()));
            !conditions.is_satisfied_by(&corrected_values)
        };
        match conditions.expression().map(|expression| expression.holds(values)) {
            Some(Ok(false)) if expectation.rejection.is_some() && has_other_violation() => {
                Expected::Reject.into()
            }
            _ if expectation.expected == Expected::Reject => expectation,
            None | Some(Ok(true)) => expectation,
            Some(Ok(false)) => Expected::Reject.into(),
            Some(Err(_)) => Expected::Either.into(),
        }
    }
}
