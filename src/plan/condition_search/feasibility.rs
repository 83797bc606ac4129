//! Determines in which combinations of partitions an expression can be true.

use itertools::Itertools;

use super::axis::{AxisBuilder, MAX_LIST_MEMBERS};
use crate::design::conditions;
use crate::design::covering::{Constraint, Formula, Model, Solver};
use crate::expression::{Expression, Node};
use crate::generate::Shape;
use crate::model::value::Values;
use crate::plan::input::{Cell, InputModel, Partition, find_field_index};

/// The maximum number of level combinations to search. A condition with more is assumed to be
/// satisfiable in all of them.
const MAX_COMBINATIONS: usize = 4_096;

/// Searches the partitions of `cells` for values that make `expression` true.
pub fn find_witness(inputs: InputModel, expression: &Expression, cells: &[Cell]) -> Option<Values> {
    let axis_builder = AxisBuilder { inputs, expression };
    let build_axis = |name: &str| {
        let cell = cells.iter().find(|&&(field_index, _)| inputs.fields[field_index].name == name);
        cell.map(|&(field_index, level)| axis_builder.build_level_axis(field_index, level))
    };
    conditions::find_satisfying_values(expression, build_axis).ok().flatten()
}

/// Returns the plan's model without the rows in which `expression` is false for all values, or
/// `None` if no row remains. Rows with a negative level are retained, since they are expected to be
/// rejected.
pub fn build_feasible_model(inputs: InputModel, expression: &Expression) -> Option<Model> {
    let mut model = Model { required_rows: Vec::new(), ..inputs.constraints.model().clone() };
    let negative_tests = model.parameters.iter().enumerate().map(|(index, parameter)| {
        let values = parameter.values.iter().positions(|level| level.is_negative).collect();
        Formula::In { parameter_index: index, values }
    });
    let is_feasible = build_formula(inputs, expression.root(), true);
    let formula = Formula::Or(negative_tests.chain([is_feasible]).collect());
    model.constraints.push(Constraint { text: expression.source().into(), formula });
    Solver::new(&model).is_ok().then_some(model)
}

/// Returns a formula for the rows in which `node` may evaluate to `result`. It overapproximates,
/// since each condition is considered independently.
fn build_formula(inputs: InputModel, node: &Node, result: bool) -> Formula {
    let build_children =
        || node.get_children().iter().map(|child| build_formula(inputs, child, result)).collect();
    match (node, result) {
        (Node::Not(operand), _) => build_formula(inputs, operand, !result),
        (Node::And(_), true) | (Node::Or(_), false) => Formula::And(build_children()),
        (Node::And(_) | Node::Or(_), _) => Formula::Or(build_children()),
        (_, true) => build_truth_table(inputs, node),
        (_, false) => build_truth_table(inputs, &!node.clone()),
    }
}

/// Returns a formula for the level combinations in which `condition` may be true.
fn build_truth_table(inputs: InputModel, condition: &Node) -> Formula {
    let InputModel { fields, partitions, .. } = inputs;
    let Ok(condition) = Expression::parse(&condition.to_string()) else {
        return Formula::Const(true);
    };
    let cells_by_field = (condition.variables().iter())
        .filter_map(|name| find_field_index(fields, name).ok())
        .map(|index| fields[index].list_levels().map(move |level| (index, level)));
    let combination_count =
        cells_by_field.clone().fold(1, |product, cells| cells.len().saturating_mul(product));
    if combination_count > MAX_COMBINATIONS {
        return Formula::Const(true);
    }
    let may_be_true = |cells: &Vec<Cell>| {
        let is_search_complete = (cells.iter())
            .filter_map(|&(field_index, level)| {
                partitions.get_field_partitions(field_index).get(level)
            })
            .all(is_fully_searchable);
        !is_search_complete || find_witness(inputs, &condition, cells).is_some()
    };
    let build_term = |cells: Vec<Cell>| {
        Formula::And(
            cells.iter().map(|&(index, level)| Formula::from_level(index, level)).collect(),
        )
    };
    let combinations = cells_by_field.multi_cartesian_product();
    Formula::Or(combinations.filter(may_be_true).map(build_term).collect())
}

/// Returns whether an axis has every member of `partition`, so that a failed search is conclusive.
fn is_fully_searchable(partition: &Partition) -> bool {
    let domain = &partition.domain;
    partition.get_range_length().is_some()
        || domain.get_shape() == Shape::Listed
            && domain.deck_size().is_some_and(|size| size <= MAX_LIST_MEMBERS)
}
