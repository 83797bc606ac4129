//! Applies a plan's `constraints` and `when` keys to a condition search.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::design::conditions::ExternalConstraints;
use crate::expression::Expression;
use crate::model::value::Value;
use crate::plan::input::{Cell, InputModel, find_field_index};

/// Returns the constraints on the variables of `expression`, or `None` if none is constrained.
pub fn build_external_constraints<'a>(
    inputs: InputModel<'a>,
    expression: &Expression,
) -> Option<ExternalConstraints<'a>> {
    let (slot_indexes, field_indexes): (Vec<usize>, Vec<usize>) = (expression.variables().iter())
        .enumerate()
        .filter_map(|(slot_index, name)| {
            Some((slot_index, find_field_index(inputs.fields, name).ok()?))
        })
        .filter(|&(_, field_index)| inputs.constraints.is_constrained(field_index))
        .unzip();
    let cache = RefCell::new(HashMap::<Vec<Cell>, _>::new());
    let get_presence = move |values: &[Option<Value>]| {
        let cells = (field_indexes.iter().zip(values))
            .map(|(&index, value)| (index, inputs.find_level(index, value.as_ref())))
            .collect();
        let mut cache = cache.borrow_mut();
        cache.entry(cells).or_insert_with_key(|cells| compute_presence(inputs, cells)).clone()
    };
    (!slot_indexes.is_empty()).then(|| ExternalConstraints {
        slots: slot_indexes,
        check_presence: Box::new(get_presence),
    })
}

/// Returns for each of `cells` whether it is kept in a valid row. An optional field becomes absent
/// if its cell conflicts with the others. Returns `None` if there is still no valid row.
fn compute_presence(inputs: InputModel, cells: &[Cell]) -> Option<Vec<bool>> {
    let is_feasible = |cells: &[Cell]| {
        inputs.constraints.complete_row(cells, inputs.build_default_row()).is_some()
    };
    let (optional_cells, mut retained_cells): (Vec<Cell>, Vec<Cell>) =
        cells.iter().partition(|&&(field_index, _)| inputs.fields[field_index].is_optional);
    for (field_index, level) in optional_cells {
        retained_cells.push((field_index, level));
        if !is_feasible(&retained_cells) {
            retained_cells.pop();
            retained_cells.push((field_index, inputs.fields[field_index].get_absent_level()));
        }
    }
    is_feasible(&retained_cells)
        .then(|| cells.iter().map(|cell| retained_cells.contains(cell)).collect())
}
