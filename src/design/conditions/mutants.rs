//! Generates mutants of a subexpression that model common programming errors.

use itertools::Itertools;

use crate::expression::{Datum, Node, Number, Operator, Relation};

/// Returns the mutants of `node` that swap `&&` and `||`: all operators at once, and each single
/// operator, both regrouped by precedence and with the original grouping.
pub fn mutate_logical_operators(node: &Node) -> Vec<Node> {
    type JoinFunction = fn(Vec<Node>) -> Node;
    let (parts, join_with_original_operator, join_with_mutated_operator): (
        _,
        JoinFunction,
        JoinFunction,
    ) = match node {
        Node::And(parts) => (parts, Node::And, Node::Or),
        Node::Or(parts) => (parts, Node::Or, Node::And),
        _ => return Vec::new(),
    };
    let mut mutants = vec![join_with_mutated_operator(parts.clone())];
    for split_index in (1..parts.len()).filter(|_| parts.len() > 2) {
        let (left_parts, right_parts) = parts.split_at(split_index);
        let leading_group = join_with_mutated_operator(vec![
            join_with_original_operator(left_parts.to_vec()),
            right_parts[0].clone(),
        ]);
        let adjacent_pair =
            join_with_mutated_operator(parts[split_index - 1..=split_index].to_vec());
        mutants.extend([
            join_with_mutated_operator(vec![
                join_with_original_operator(left_parts.to_vec()),
                join_with_original_operator(right_parts.to_vec()),
            ]),
            join_with_original_operator([&[leading_group], &right_parts[1..]].concat()),
            join_with_original_operator(
                [&left_parts[..split_index - 1], &[adjacent_pair], &right_parts[1..]].concat(),
            ),
        ]);
    }
    mutants
}

/// Returns the mutants of `node` that swap `<` with `<=` or `>` with `>=` in one comparison.
fn mutate_relations(node: &Node) -> Vec<Node> {
    let mutate_relation = |part: &Node| {
        let Node::Compare(relation, operands) = part else { return None };
        let replacement = match relation {
            Relation::Less => Relation::AtMost,
            Relation::AtMost => Relation::Less,
            Relation::Greater => Relation::AtLeast,
            Relation::AtLeast => Relation::Greater,
            Relation::Equal | Relation::Unequal => return None,
        };
        Some(node.with_replacement(part, Node::Compare(replacement, operands.clone())))
    };
    node.iter_preorder().filter_map(mutate_relation).collect()
}

/// Returns the mutants that shift a boundary of `node`.
pub fn mutate_boundaries(node: &Node) -> impl Iterator<Item = Node> {
    mutate_constants(node).into_iter().map(|(mutant, _)| mutant).chain(mutate_relations(node))
}

/// Returns the mutants of `condition` that change a number by 1 or remove a list element, each with
/// a description.
pub fn mutate_constants(condition: &Node) -> Vec<(Node, String)> {
    let mut mutants = Vec::new();
    for part in condition.iter_preorder() {
        match part {
            Node::Constant(Datum::Number(number)) => {
                let neighbour_values = [-1, 1]
                    .map(|delta| number.apply_operator(Operator::Add, Number::Integer(delta)));
                mutants.extend(neighbour_values.into_iter().flatten().map(|neighbour| {
                    let mutant =
                        condition.with_replacement(part, Node::Constant(Datum::Number(neighbour)));
                    (mutant, format!("{number} is not {neighbour}"))
                }));
            }
            Node::List(elements) => {
                mutants.extend(elements.iter().enumerate().map(|(index, element)| {
                    let remaining_elements = [&elements[..index], &elements[index + 1..]].concat();
                    (
                        condition.with_replacement(part, Node::List(remaining_elements)),
                        format!("{element} is listed"),
                    )
                }))
            }
            _ => {}
        }
    }
    mutants
}

/// Returns the constants to substitute for a variable in a comparison whose operands evaluate to
/// `operand_values`.
pub fn list_replacement_constants(operand_values: Vec<Datum>) -> Vec<Node> {
    let list_neighbours = |datum: Datum| match datum {
        Datum::Number(number) => [0, -1, 1]
            .into_iter()
            .flat_map(|delta| number.apply_operator(Operator::Add, Number::Integer(delta)))
            .map(Datum::Number)
            .collect(),
        _ => {
            datum.as_bytes().map(|text| Datum::Text(text.to_vec().into())).into_iter().collect_vec()
        }
    };
    operand_values
        .into_iter()
        .flat_map(list_neighbours)
        .unique_by(Datum::to_string)
        .map(Node::Constant)
        .collect()
}

/// Returns a formula that is true if `a` and `b` have different results.
pub fn build_xor(a: &Node, b: &Node) -> Node {
    Node::Or(vec![Node::And(vec![a.clone(), !b.clone()]), Node::And(vec![!a.clone(), b.clone()])])
}
