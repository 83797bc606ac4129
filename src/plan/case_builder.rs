//! Builds the field values of cases: around one focus value, from a row, or from a condition test.
//!
//! Each `nonce` parameter selects the values of `unique` fields. Distinct nonces produce distinct
//! values until the partition is exhausted.

use super::baseline::{Baseline, Override};
use super::classifier::Classifier;
use super::condition_search::{ConditionSearch, vary_value};
use super::input::{InputModel, Partition, PartitionKind, find_field_index};
use super::syntax::Outside;
use crate::generate::Shape;
use crate::model::case::{Case, Input};
use crate::model::error::{Error, Result};
use crate::model::observation::Expectation;
use crate::model::provenance::FixedKind;
use crate::model::value::{Value, Values};

/// A value at a boundary of a partition, or just outside it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoundaryValue {
    /// The index of the partition that contains `value`, or else of the partition that `value` is
    /// adjacent to.
    pub partition_index: usize,
    pub value: Value,
    /// The expectation of the containing partitions, or `either` if there are none.
    pub expectation: Expectation,
}

/// Builds cases from a plan's input model and baseline.
#[derive(Clone, Copy)]
pub struct CaseBuilder<'a> {
    inputs: InputModel<'a>,
    baseline: &'a Baseline,
}

impl<'a> CaseBuilder<'a> {
    pub(super) fn new(inputs: InputModel<'a>, baseline: &'a Baseline) -> Self {
        Self { inputs, baseline }
    }

    /// Returns the baseline values, with a new value in each `unique` field.
    pub fn build_baseline_values(self, nonce: u64) -> Result<Values> {
        self.build_values(self.baseline.focus_index(), None, nonce)
    }

    /// Returns the values that test `value` of the partition at `partition_index`. Other fields
    /// have their baseline values, the nearest ones that the constraints allow, or new ones if
    /// `unique`.
    pub fn build_focus_values(
        self,
        partition_index: usize,
        value: Value,
        nonce: u64,
    ) -> Result<Values> {
        self.build_values(partition_index, Some(value), nonce)
    }

    fn build_values(
        self,
        partition_index: usize,
        focus_value: Option<Value>,
        nonce: u64,
    ) -> Result<Values> {
        let InputModel { fields, partitions, defaults, .. } = self.inputs;
        let focus_partition = &partitions[partition_index];
        let Some(overrides) = self.baseline.get_overrides(partition_index) else {
            return Err(Error::new(format!(
                "the constraints allow no case of {}",
                focus_partition.name
            )));
        };
        let mut values = self.baseline.values().clone();
        for &Override { field_index, partition_index } in overrides {
            let value = partition_index.map(|index| defaults.values[index].clone());
            values.set(&fields[field_index].name, value);
        }
        let fixed_field_index = focus_value.is_some().then_some(focus_partition.field_index);
        if focus_value.is_some() {
            values.set(&fields[focus_partition.field_index].name, focus_value);
        }
        for (field_index, field) in fields.iter().enumerate() {
            if !field.is_unique || fixed_field_index == Some(field_index) {
                continue;
            }
            let source_index = match overrides
                .iter()
                .find(|field_override| field_override.field_index == field_index)
            {
                Some(field_override) => field_override.partition_index,
                None => Some(defaults.partition_indexes[field_index]),
            };
            if let Some(source_index) = source_index {
                self.refresh_unique_value(&mut values, source_index, nonce)?;
            }
        }
        Ok(values)
    }

    /// Rebuilds a stored `case` for resending; the result is not a sample. `unique` fields other
    /// than the focus field get new values, and fields that `case` lacks get baseline values.
    pub fn rebuild_stored_case(self, case: &Case, nonce: u64) -> Result<Case> {
        let InputModel { fields, partitions, defaults, .. } = self.inputs;
        let mut values = self.build_baseline_values(nonce)?;
        let mut stale_field_indexes = Vec::new();
        for (name, value) in case.input.values.iter() {
            let Ok(field_index) = find_field_index(fields, name) else { continue };
            values.set(name, value.cloned());
            if fields[field_index].is_unique && case.get_focus_field() != Some(name) {
                stale_field_indexes.push(field_index);
            }
        }
        for field_index in stale_field_indexes {
            // A combination case also tests the partition of a unique field, so the new value comes
            // from the same partition.
            let partition_index = (case.cells.iter())
                .filter_map(|cell| partitions.find_index(cell.as_str()))
                .find(|&index| partitions[index].field_index == field_index)
                .unwrap_or(defaults.partition_indexes[field_index]);
            self.refresh_unique_value(&mut values, partition_index, nonce)?;
        }
        let input = Input { values, steps: case.input.steps.clone() };
        Ok(Case { sample: None, input, ..case.clone() })
    }

    /// Samples a value for each cell of `row` from the seed's `key` and `nonce`, and adjusts the
    /// values to satisfy `conditions` if possible.
    pub fn sample_row_values(self, row: &[usize], key: u64, nonce: u64) -> Result<Values> {
        let sample_value = |index: usize| {
            let partition = &self.inputs.partitions[index];
            if self.inputs.fields[partition.field_index].is_unique || partition.is_choice() {
                return self.generate_unique_value(index, nonce);
            }
            // A separate stream, so that rows do not repeat the partition's random samples.
            // Its name is an input to the seed, and must not change.
            let stream_name = format!("combination {}", partition.name);
            Ok(partition.domain.dealer(key, &stream_name).draw(nonce)?.value)
        };
        let entries = self.inputs.fields.iter().zip(row).map(|(field, &level)| {
            let value = field.get_partition_index(level).map(sample_value).transpose()?;
            Ok((field.name.as_str(), value))
        });
        let mut values = entries.collect::<Result<Values>>()?;
        ConditionSearch::new(self.inputs).satisfy_conditions(row, &mut values);
        Ok(values)
    }

    /// Returns the case that tests `values` together, with the partitions of `row` as its cells.
    pub fn build_row_case(self, kind: FixedKind, row: &[usize], values: Values) -> Case {
        let indexes = self.inputs.list_row_partitions(row);
        let cells = indexes.map(|index| self.inputs.partitions[index].name.clone()).collect();
        let expectation = Classifier::new(self.inputs).classify_values(&values);
        Case { cells, ..Case::new(kind, values, expectation) }
    }

    /// Returns the cases that test the plan's `conditions`, with baseline values in the fields that
    /// it does not read. Case `i` uses the nonce `first_nonce + i`.
    pub fn build_condition_cases(self, first_nonce: u64) -> Result<Vec<Case>> {
        let Some(expression) = self.inputs.conditions.expression() else { return Ok(Vec::new()) };
        let suite = ConditionSearch::new(self.inputs).derive_suite(expression)?;
        (suite.tests.iter().zip(0..))
            .map(|(test, index)| {
                self.build_condition_case(&test.values, first_nonce.wrapping_add(index))
            })
            .collect()
    }

    fn build_condition_case(self, test_values: &Values, nonce: u64) -> Result<Case> {
        let inputs = self.inputs;
        let cells = inputs.find_cells(test_values)?;
        let row = [self.baseline.row().to_vec(), inputs.build_default_row()]
            .into_iter()
            .find_map(|start_row| inputs.constraints.complete_row(&cells, start_row))
            .ok_or_else(|| {
                Error::new("the constraints allow no case for a test of `conditions`")
            })?;
        let mut values = inputs.build_default_values(&row);
        test_values.iter().for_each(|(name, value)| values.set(name, value.cloned()));
        for partition_index in inputs.list_row_partitions(&row) {
            self.refresh_unique_value(&mut values, partition_index, nonce)?;
        }
        Ok(self.build_row_case(FixedKind::Boundary, &row, values))
    }

    /// Returns the boundary values of the partition at `partition_index`, then the values just
    /// outside it. Adjacent partitions have some of these values in common.
    pub fn list_boundary_values(self, partition_index: usize) -> Vec<BoundaryValue> {
        let InputModel { fields, partitions, defaults, .. } = self.inputs;
        let partition = &partitions[partition_index];
        let field_index = partition.field_index;
        let inside_values = partition.domain.list_boundary_values().into_iter().map(|value| {
            BoundaryValue { partition_index, value, expectation: partition.expectation.clone() }
        });
        let has_outside_values = match partition.kind {
            PartitionKind::Generated => true,
            // The outside values of one choice represent those of all choices of the field.
            PartitionKind::Choice => partition_index == defaults.partition_indexes[field_index],
            PartitionKind::StaticOnly => false,
        };
        let outside_values = if has_outside_values {
            partition.domain.list_out_of_range_values()
        } else {
            Vec::new()
        };
        let outside_values = outside_values.into_iter().filter_map(|value| {
            let containing_indexes = partitions.find_containing_partitions(field_index, &value);
            let is_tested = !containing_indexes.is_empty()
                || is_outside_value_tested(fields[field_index].outside, &value, partition);
            is_tested.then(|| BoundaryValue {
                partition_index: containing_indexes.first().copied().unwrap_or(partition_index),
                value,
                expectation: Classifier::new(self.inputs).merge_expectations(&containing_indexes),
            })
        });
        (inside_values.chain(outside_values))
            .filter(|boundary| self.baseline.is_reachable(boundary.partition_index))
            .collect()
    }

    /// If the field of the partition is `unique` and present in `values`, replaces its value with a
    /// new member of that partition for which each condition has the same result.
    fn refresh_unique_value(
        self,
        values: &mut Values,
        partition_index: usize,
        nonce: u64,
    ) -> Result<()> {
        let partition = &self.inputs.partitions[partition_index];
        let field = &self.inputs.fields[partition.field_index];
        if !field.is_unique || values.get(&field.name).is_none() {
            return Ok(());
        }
        let candidate = self.generate_unique_value(partition_index, nonce)?;
        match self.inputs.conditions.get_equivalence_checker(&field.name) {
            Some(checker) => {
                let results = checker.evaluate_probes(values);
                let is_equivalent =
                    |trial_values: &Values| checker.evaluate_probes(trial_values) == results;
                vary_value(values, &field.name, partition, candidate, is_equivalent);
            }
            None => values.set(&field.name, Some(candidate)),
        }
        Ok(())
    }

    /// Returns the simple member of a partition that `nonce` selects. A choice has only one.
    fn generate_unique_value(self, partition_index: usize, nonce: u64) -> Result<Value> {
        match &self.inputs.partitions[partition_index] {
            choice if choice.is_choice() => {
                Ok(self.inputs.defaults.values[partition_index].clone())
            }
            partition => partition.domain.generate_simple_value(nonce),
        }
    }
}

/// Returns whether the `outside` setting includes `value`, which is adjacent to `partition` and in
/// no other.
fn is_outside_value_tested(outside: Outside, value: &Value, partition: &Partition) -> bool {
    match (outside, partition.domain.get_shape(), value.as_str()) {
        (Outside::Lengths, Shape::Text { chars, .. }, Some(text)) => {
            text.chars().all(|c| chars.contains(c))
        }
        _ => outside == Outside::All,
    }
}
