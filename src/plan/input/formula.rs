//! Compiles an expression over partition names to a formula over levels.

use itertools::Itertools;

use super::field::{Field, find_field_index};
use super::partition::{Partition, Partitions};
use crate::design::covering::Formula;
use crate::expression::{Datum, Expression, Node, Scope};
use crate::model::error::{Error, Result};
use crate::unicode::display;

/// Maximum number of level combinations for which one comparison is evaluated.
const MAX_COMBINATIONS: usize = 250_000;

/// Returns the level of `field` that equals `name`: a partition name, a choice, or null for
/// absence.
pub fn find_level_by_name(field: &Field, partitions: &Partitions, name: &Datum) -> Result<usize> {
    let level =
        field.list_levels().find(|&level| get_datum(field, partitions, level).is_equal_to(name));
    level.ok_or_else(|| {
        let name = name.to_text().map_or_else(|_| name.to_string(), display);
        let field_partitions = &partitions[field.partition_indexes.clone()];
        Error::from_unknown_name(
            "partition",
            &name,
            field_partitions.iter().map(Partition::short_name),
        )
        .with_context(format_args!("in `{}`", field.name))
    })
}

/// Returns the value that `field` has in an expression when it is at `level`.
fn get_datum<'a>(field: &Field, partitions: &'a Partitions, level: usize) -> Datum<'a> {
    match field.get_partition_index(level).map(|index| &partitions[index]) {
        Some(choice) if choice.is_choice() => Datum::from(choice.get_representative_value()),
        Some(partition) => Datum::Text(partition.short_name().as_bytes().into()),
        None => Datum::Null,
    }
}

/// If `node` tests a variable with `==`, `!=` or `in`, returns the variable's slot index and the
/// constant operands.
pub fn match_equality_test(node: &Node) -> Option<(usize, Vec<&Datum<'static>>)> {
    let (variable, operands) = match (node, node.get_children()) {
        (Node::Compare(relation, _), _) if !relation.is_equality() => return None,
        (Node::In(_), [variable, Node::List(operands)]) => (variable, &operands[..]),
        (Node::Compare(..), [operand @ Node::Constant(_), variable] | [variable, operand]) => {
            (variable, std::slice::from_ref(operand))
        }
        _ => return None,
    };
    let Node::Variable { slot: slot_index, .. } = variable else { return None };
    let constants = operands.iter().filter_map(|operand| match operand {
        Node::Constant(constant) => Some(constant),
        _ => None,
    });
    Some((*slot_index, constants.collect()))
}

/// An expression whose variables are resolved to fields.
pub struct LevelExpression<'a> {
    fields: &'a [Field],
    partitions: &'a Partitions,
    expression: Expression,
    /// The field index of each variable, by slot.
    pub field_indexes: Vec<usize>,
}

impl<'a> LevelExpression<'a> {
    pub fn parse(source: &str, fields: &'a [Field], partitions: &'a Partitions) -> Result<Self> {
        let expression = Expression::parse(source)?;
        let variables = expression.variables().iter();
        let field_indexes = variables.map(|name| find_field_index(fields, name)).try_collect()?;
        Ok(Self { fields, partitions, expression, field_indexes })
    }

    /// Compiles the expression to a formula: preserves the boolean operators, and replaces each
    /// operand with its truth table.
    pub fn compile_formula(&self) -> Result<Formula> {
        self.compile_node(self.expression.root())
    }

    fn get_field(&self, slot_index: usize) -> &'a Field {
        &self.fields[self.field_indexes[slot_index]]
    }

    fn compile_node(&self, node: &Node) -> Result<Formula> {
        let compile_children = || {
            node.get_children().iter().map(|child| self.compile_node(child)).collect::<Result<_>>()
        };
        match node {
            Node::Not(operand) => Ok(!self.compile_node(operand)?),
            Node::And(_) => compile_children().map(Formula::And),
            Node::Or(_) => compile_children().map(Formula::Or),
            Node::Choice(operands) => {
                let condition = self.compile_node(&operands[0])?;
                let else_branch = (!condition.clone()).implies(self.compile_node(&operands[2])?);
                let then_branch = condition.implies(self.compile_node(&operands[1])?);
                Ok(Formula::And(vec![then_branch, else_branch]))
            }
            _ => self.check_partition_names(node).and_then(|()| self.build_truth_table(node)),
        }
    }

    /// Rejects unknown partition names, which would make a comparison constant without any error.
    fn check_partition_names(&self, node: &Node) -> Result<()> {
        let Some((slot_index, names)) = match_equality_test(node) else { return Ok(()) };
        let field = self.get_field(slot_index);
        names.iter().try_for_each(|name| find_level_by_name(field, self.partitions, name).map(drop))
    }

    /// Evaluates `node` for each combination of levels. An evaluation error, as in `size > 4` with
    /// `size` absent, counts as false unless every combination fails to evaluate.
    fn build_truth_table(&self, node: &Node) -> Result<Formula> {
        let slot_indexes: Vec<usize> = node.iter_slots().unique().collect();
        let Some((&last_slot_index, leading_slot_indexes)) = slot_indexes.split_last() else {
            return Scope::new(Vec::new()).evaluate_bool(node).map(Formula::Const);
        };
        let list_levels = |slot_index: usize| self.get_field(slot_index).list_levels();
        let combination_count = slot_indexes
            .iter()
            .fold(1, |product, &slot_index| list_levels(slot_index).len().saturating_mul(product));
        if combination_count > MAX_COMBINATIONS {
            let message = format!("`{node}` ranges over more than {MAX_COMBINATIONS} combinations");
            return Err(Error::new(message)
                .with_help("split the comparison into subexpressions joined by && and ||"));
        }
        let (mut terms, mut first_error, mut has_result) = (Vec::new(), None, false);
        for prefix in leading_slot_indexes
            .iter()
            .map(|&slot_index| list_levels(slot_index))
            .multi_cartesian_product()
        {
            let is_true = |&last_level: &usize| {
                let mut arguments = vec![Datum::Null; self.field_indexes.len()];
                for (&slot_index, &level) in
                    slot_indexes.iter().zip(prefix.iter().chain([&last_level]))
                {
                    arguments[slot_index] =
                        get_datum(self.get_field(slot_index), self.partitions, level);
                }
                let result = Scope::new(arguments).evaluate_bool(node);
                has_result |= result.is_ok();
                result.map_err(|error| first_error.get_or_insert(error)).unwrap_or(false)
            };
            let values: Vec<usize> = list_levels(last_slot_index).filter(is_true).collect();
            if !values.is_empty() {
                let leading_tests =
                    (leading_slot_indexes.iter().zip(prefix)).map(|(&slot_index, level)| {
                        Formula::from_level(self.field_indexes[slot_index], level)
                    });
                let last_test =
                    Formula::In { parameter_index: self.field_indexes[last_slot_index], values };
                terms.push(Formula::And(leading_tests.chain([last_test]).collect()));
            }
        }
        match first_error.filter(|_| !has_result) {
            None => Ok(Formula::Or(terms)),
            Some(error) => Err(error.with_help(
                "here a field evaluates to the name of its partition; an expression over values goes in `conditions`",
            )),
        }
    }
}
