//! The searches that a plan runs for an expression: its tests, a baseline, and combination rows.

use itertools::Itertools;

use super::axis::AxisBuilder;
use super::external_constraints::build_external_constraints;
use super::feasibility::{build_feasible_model, find_witness};
use super::variation::vary_value;
use crate::design::conditions::{self, ConditionSuite};
use crate::design::covering::Model;
use crate::expression::Expression;
use crate::model::error::Result;
use crate::model::value::Values;
use crate::plan::input::{Cell, InputModel, find_field_index};

/// Finds values within a plan's partitions and constraints for expressions over its fields.
#[derive(Clone, Copy)]
pub struct ConditionSearch<'a> {
    inputs: InputModel<'a>,
}

impl<'a> ConditionSearch<'a> {
    pub(in crate::plan) fn new(inputs: InputModel<'a>) -> Self {
        Self { inputs }
    }

    /// Derives the tests of `expression`, whose variables must be fields. The tests take values
    /// from the partitions, and satisfy the constraints and each `when`.
    pub fn derive_suite(self, expression: &Expression) -> Result<ConditionSuite> {
        let inputs = self.inputs;
        expression.check_variables(&inputs.fields.iter().map(|field| &field.name).collect_vec())?;
        let axis_builder = AxisBuilder { inputs, expression };
        let build_axis = |name: &str| {
            Some(axis_builder.build_full_axis(find_field_index(inputs.fields, name).ok()?))
        };
        let constraints = build_external_constraints(inputs, expression);
        conditions::derive_tests(expression, build_axis, constraints.as_ref())
    }

    /// Returns the covering-array model without the rows that `conditions` always rejects, since
    /// those exercise none of their pairs. Returns `None` without `conditions`, or if no row
    /// remains.
    pub fn get_feasible_model(self) -> Option<&'a Model> {
        let conditions = self.inputs.conditions;
        conditions
            .get_or_build_model(|| build_feasible_model(self.inputs, conditions.expression()?))
    }

    /// Searches for non-rejected values that satisfy `conditions`, for the fields that the
    /// expression reads. A field that has an example retains that value.
    pub(in crate::plan) fn find_baseline_values(self) -> Result<Option<Values>> {
        let inputs = self.inputs;
        let Some(expression) = inputs.conditions.expression() else { return Ok(None) };
        let axis_builder = AxisBuilder { inputs, expression };
        let build_axis = |name: &str| {
            Some(axis_builder.build_baseline_axis(find_field_index(inputs.fields, name).ok()?))
        };
        let constraints = build_external_constraints(inputs, expression);
        conditions::find_interior_values(expression, build_axis, constraints.as_ref())
    }

    /// Changes `values` within the partitions of `row` so that they satisfy `conditions`. Leaves
    /// them unchanged if they already do, or if no such values are found.
    pub(in crate::plan) fn satisfy_conditions(self, row: &[usize], values: &mut Values) {
        let InputModel { fields, partitions, conditions, .. } = self.inputs;
        let Some(expression) = conditions.expression() else { return };
        if conditions.is_satisfied_by(values) {
            return;
        }
        let cells: Vec<Cell> = (expression.variables().iter())
            .filter_map(|name| find_field_index(fields, name).ok())
            .map(|field_index| (field_index, row[field_index]))
            .collect();
        let search_for_witness = || {
            let witness = find_witness(self.inputs, expression, &cells)?;
            cells.iter().all(|&cell| self.is_within_cell(&witness, cell)).then_some(witness)
        };
        let Some(witness) = conditions.get_or_find_witness(&cells, search_for_witness) else {
            return;
        };
        let sampled_values = values.clone();
        witness.iter().for_each(|(name, value)| values.set(name, value.cloned()));
        // The witness is cached, so its values are varied with the row's `sampled_values` to keep
        // rows distinct.
        for (field_index, level) in cells {
            let name = &fields[field_index].name;
            let partition = partitions.get_field_partitions(field_index).get(level);
            if let Some((partition, sample)) = partition.zip(sampled_values.get(name)) {
                let is_acceptable =
                    |trial_values: &Values| conditions.is_satisfied_by(trial_values);
                vary_value(values, name, partition, sample.clone(), is_acceptable);
            }
        }
    }

    /// Returns whether the partition of the cell, if any, contains its field's entry in `values`,
    /// if any.
    fn is_within_cell(self, values: &Values, (field_index, level): Cell) -> bool {
        let partition = self.inputs.partitions.get_field_partitions(field_index).get(level);
        let value = values.get(&self.inputs.fields[field_index].name);
        partition.zip(value).is_none_or(|(partition, value)| partition.contains(value))
    }
}
