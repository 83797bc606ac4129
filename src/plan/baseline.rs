//! The baseline: the known valid case, and its overrides for each partition under test.

use super::condition_search::ConditionSearch;
use super::input::{Cell, Defaults, InputModel, find_field_index};
use super::syntax::SpannedNode;
use crate::model::error::Result;
use crate::model::observation::Expected;
use crate::model::value::Values;

/// A case that the target is expected to accept. Other cases are built as changes to it.
#[derive(Debug, Clone)]
pub struct Baseline {
    values: Values,
    row: Vec<usize>,
    focus_index: usize,
    defaults: Defaults,
    /// The overrides of each partition, by partition index. An element is `None` if the constraints
    /// allow no case of that partition.
    overrides: Vec<Option<Vec<Override>>>,
}

/// A field whose level the constraints change from the baseline while a partition is under test.
#[derive(Debug, Clone, Copy)]
pub struct Override {
    pub field_index: usize,
    /// The index of the field's new partition, or `None` if the field becomes absent.
    pub partition_index: Option<usize>,
}

impl Baseline {
    /// Finds the baseline nearest to `inputs.defaults` that satisfies the constraints and, if
    /// possible, the conditions. `root` provides the source spans of errors.
    pub(super) fn from_inputs(inputs: InputModel, root: &SpannedNode) -> Result<Self> {
        let (mut defaults, condition_cells) =
            root.get_key("conditions").with_span(fit_defaults_to_conditions(inputs))?;
        let row = find_baseline_row(InputModel { defaults: &defaults, ..inputs }, &condition_cells);
        let row = row.ok_or_else(|| {
            let message = "the constraints allow no case with only accepted values";
            root.get_key("constraints").make_error(message)
        })?;
        let focus_index = inputs.list_row_partitions(&row).next().ok_or_else(|| {
            root.get_key("fields").make_error("no field is present in the baseline")
        })?;
        for index in inputs.list_row_partitions(&row) {
            defaults.partition_indexes[inputs.partitions[index].field_index] = index;
        }
        let inputs = InputModel { defaults: &defaults, ..inputs };
        let overrides =
            (0..inputs.partitions.len()).map(|index| find_overrides(inputs, &row, index)).collect();
        let values = inputs.build_default_values(&row);
        Ok(Self { values, row, focus_index, defaults, overrides })
    }

    /// Returns each field's example, or else its simplest accepted value.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// Returns the level of each field.
    pub fn row(&self) -> &[usize] {
        &self.row
    }

    /// Returns the index of the partition that a baseline case is attributed to.
    pub fn focus_index(&self) -> usize {
        self.focus_index
    }

    /// Returns whether the constraints allow a case in which only the partition at
    /// `partition_index` is under test.
    pub fn is_reachable(&self, partition_index: usize) -> bool {
        self.overrides[partition_index].is_some()
    }

    pub(super) fn defaults(&self) -> &Defaults {
        &self.defaults
    }

    /// Returns the overrides of other fields that the partition at `partition_index` requires, or
    /// `None` if it is unreachable.
    pub(super) fn get_overrides(&self, partition_index: usize) -> Option<&[Override]> {
        self.overrides[partition_index].as_deref()
    }
}

/// Returns `inputs.defaults` changed to values that satisfy the conditions, and their cells.
fn fit_defaults_to_conditions(inputs: InputModel) -> Result<(Defaults, Vec<Cell>)> {
    let InputModel { fields, partitions, .. } = inputs;
    let solution = ConditionSearch::new(inputs).find_baseline_values()?;
    let (mut defaults, mut cells) = (inputs.defaults.clone(), Vec::new());
    for (name, value) in solution.iter().flat_map(Values::iter) {
        let field_index = find_field_index(fields, name)?;
        let field = &fields[field_index];
        let Some(value) = value else {
            cells.push((field_index, field.get_absent_level()));
            continue;
        };
        let is_valid = |&index: &usize| !partitions[index].has_expected_outcome(Expected::Reject);
        let containing_indexes = partitions.find_containing_partitions(field_index, value);
        if let Some(partition_index) = containing_indexes.into_iter().find(is_valid) {
            defaults.values[partition_index] = value.clone();
            defaults.partition_indexes[field_index] = partition_index;
            cells.push((field_index, field.get_level(partition_index)));
        }
    }
    Ok((defaults, cells))
}

/// Returns the valid row nearest to the defaults. If its values violate the conditions, prefers the
/// nearest row that has `condition_cells`.
fn find_baseline_row(inputs: InputModel, condition_cells: &[Cell]) -> Option<Vec<usize>> {
    let default_row = inputs.build_default_row();
    match find_nearest_row(inputs, &[], &default_row) {
        Some(row) if inputs.conditions.is_satisfied_by(&inputs.build_default_values(&row)) => {
            Some(row)
        }
        fallback_row => find_nearest_row(inputs, condition_cells, &default_row).or(fallback_row),
    }
}

fn find_overrides(
    inputs: InputModel,
    baseline_row: &[usize],
    partition_index: usize,
) -> Option<Vec<Override>> {
    let focus_field_index = inputs.partitions[partition_index].field_index;
    let focus_cell =
        (focus_field_index, inputs.fields[focus_field_index].get_level(partition_index));
    let row = find_nearest_row(inputs, &[focus_cell], baseline_row)?;
    let changed_field_indexes = (0..row.len())
        .filter(|&index| index != focus_field_index && row[index] != baseline_row[index]);
    let build_override = |field_index: usize| Override {
        field_index,
        partition_index: inputs.fields[field_index].get_partition_index(row[field_index]),
    };
    Some(changed_field_indexes.map(build_override).collect())
}

/// Returns the valid row nearest to `start_row` that has `fixed_cells`. Returns `None` if that row
/// has a negative level in another cell, since its rejection would mask the other fields.
fn find_nearest_row(
    inputs: InputModel,
    fixed_cells: &[Cell],
    start_row: &[usize],
) -> Option<Vec<usize>> {
    let InputModel { fields, constraints, .. } = inputs;
    let default_row = inputs.build_default_row();
    let mut row = start_row.to_vec();
    // The first pass determines which fields are present. The second pass sets those fields to
    // their default levels.
    for _ in 0..2 {
        fixed_cells.iter().for_each(|&(field_index, level)| row[field_index] = level);
        for rule in constraints.presence_rules() {
            row[rule.field_index] = if rule.formula.is_satisfied_by(&row) {
                default_row[rule.field_index]
            } else {
                fields[rule.field_index].get_absent_level()
            };
        }
        row = constraints.solver().find_nearest_row(fixed_cells, &row)?;
    }
    let is_masking = |(field_index, &level): (usize, &usize)| {
        constraints.model().parameters[field_index].values[level].is_negative
            && !fixed_cells.contains(&(field_index, level))
    };
    (row.len() == 1 || !row.iter().enumerate().any(is_masking)).then_some(row)
}
