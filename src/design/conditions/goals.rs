//! Derives the coverage goals of an expression from Foster's rules and MC/DC.

use itertools::Itertools;

use super::UnmetGoal;
use super::mutants::{self, build_xor};
use super::search::PointSearch;
use super::set_cover::{self, Goal};
use crate::expression::{Datum, Node, Relation};
use crate::unicode::escape_message;

/// The maximum number of rounds that recompute the whole set cover after a constant-replacement
/// mutant survives. Up to `MAX_ROUNDS` further rounds only add points.
const MAX_ROUNDS: usize = 8;
/// The maximum display width of the condition in the description of a constant's goal.
const MAX_CONDITION_WIDTH: usize = 60;

/// The goals of an expression. Each of `goals` has a satisfying point; the others are in
/// `unmet_goals`.
#[derive(Default)]
pub struct CoverageGoals<'n> {
    pub goals: Vec<Goal>,
    pub unmet_goals: Vec<UnmetGoal>,
    /// Each comparison with variables on both sides, and the formula under which it determines the
    /// result.
    comparisons: Vec<(&'n Node, Node)>,
}

/// Returns the atomic conditions of `node`: the operands of `&&`, `||` and `!`.
pub fn list_conditions(node: &Node) -> Vec<&Node> {
    match node {
        Node::And(_) | Node::Or(_) | Node::Not(_) => {
            node.get_children().iter().flat_map(list_conditions).collect()
        }
        condition => vec![condition],
    }
}

/// Returns whether `node` is syntactically boolean.
pub fn is_boolean(node: &Node) -> bool {
    use Node::{And, Compare, Constant, In, Matches, Not, Or};
    matches!(
        node,
        And(_) | Or(_) | Not(_) | Compare(..) | In(_) | Matches(..) | Constant(Datum::Bool(_))
    )
}

fn build_conjunction(context: &Node, operand: Node) -> Node {
    Node::And(vec![context.clone(), operand])
}

fn require_value(node: &Node, value: bool) -> Node {
    if value { node.clone() } else { !node.clone() }
}

/// Returns one canonical assignment of the conditions for which `node` equals `value`. Reusing the
/// assignment lets n conditions share n + 1 tests.
fn require_fixed_assignment(node: &Node, value: bool) -> Node {
    match node {
        Node::Not(operand) => require_fixed_assignment(operand, !value),
        Node::And(parts) | Node::Or(parts) => {
            let identity_value = matches!(node, Node::And(_));
            let values = std::iter::once(value).chain(std::iter::repeat(identity_value));
            Node::And(
                parts
                    .iter()
                    .zip(values)
                    .map(|(part, value)| require_fixed_assignment(part, value))
                    .collect(),
            )
        }
        condition => require_value(condition, value),
    }
}

/// The formulas under which a subexpression determines the result: `loose_formula` allows any
/// assignment of the other conditions, and `strict_formula` requires the canonical one.
#[derive(Clone)]
struct DecisionContext {
    loose_formula: Node,
    strict_formula: Node,
}

impl<'n> CoverageGoals<'n> {
    pub fn new(root: &'n Node, search: &mut PointSearch) -> Self {
        let mut goals = Self::default();
        let tautology = Node::And(Vec::new());
        for value in [true, false] {
            if !goals.try_add_goal(require_value(root, value), None, search) {
                goals.record_unmet_goal(root, format!("is never {value}"));
            }
        }
        goals.visit_node(
            root,
            root,
            &DecisionContext { loose_formula: tautology.clone(), strict_formula: tautology },
            search,
        );
        goals
    }

    /// Returns a small set of points that satisfies every goal and kills the mutants that replace a
    /// variable with a constant.
    pub fn select_points(&mut self, search: &mut PointSearch) -> Vec<usize> {
        let mut selected_points = set_cover::select_points(&mut self.goals, &[], search);
        for round_index in 0..2 * MAX_ROUNDS {
            let previous_goal_count = self.goals.len();
            for (formula, description) in
                self.find_surviving_constant_mutants(&selected_points, search)
            {
                if search.find_point(&formula).is_some() {
                    for &start_point_index in &selected_points {
                        search.find_point_from(&formula, Some(start_point_index));
                    }
                    self.goals.push(Goal::new(formula, Some(description)));
                }
            }
            if self.goals.len() == previous_goal_count {
                break;
            }
            let fixed_points = if round_index < MAX_ROUNDS { &[][..] } else { &selected_points };
            selected_points = set_cover::select_points(&mut self.goals, fixed_points, search);
        }
        selected_points
    }

    fn visit_node(
        &mut self,
        root: &'n Node,
        node: &'n Node,
        context: &DecisionContext,
        search: &mut PointSearch,
    ) {
        match node {
            Node::Not(operand) => self.visit_node(root, operand, context, search),
            Node::And(parts) | Node::Or(parts) => {
                let identity_value = matches!(node, Node::And(_));
                for (index, part) in parts.iter().enumerate() {
                    let add_siblings =
                        |outer_formula: &Node, build_requirement: fn(&Node, bool) -> Node| {
                            let siblings = parts[..index].iter().chain(&parts[index + 1..]);
                            build_conjunction(
                                outer_formula,
                                Node::And(
                                    siblings
                                        .map(|sibling| build_requirement(sibling, identity_value))
                                        .collect(),
                                ),
                            )
                        };
                    let inner_context = DecisionContext {
                        loose_formula: add_siblings(&context.loose_formula, require_value),
                        strict_formula: add_siblings(
                            &context.strict_formula,
                            require_fixed_assignment,
                        ),
                    };
                    self.visit_node(root, part, &inner_context, search);
                }
                for mutant in mutants::mutate_logical_operators(node) {
                    self.try_add_goal(
                        build_conjunction(&context.loose_formula, build_xor(node, &mutant)),
                        None,
                        search,
                    );
                }
            }
            _ if node.iter_slots().next().is_none() => {}
            condition => self.add_condition_goals(root, condition, context, search),
        }
    }

    fn add_condition_goals(
        &mut self,
        root: &'n Node,
        condition: &'n Node,
        context: &DecisionContext,
        search: &mut PointSearch,
    ) {
        let Some(witness_index) = search.find_point(&context.loose_formula) else {
            return self.record_unmet_goal(condition, "never decides the result".into());
        };
        let is_paired = self.add_independence_pair(root, condition, context, search);
        match condition {
            Node::Compare(relation, operands)
                if !relation.is_equality()
                    || search.measure_gap(operands, witness_index).is_some() =>
            {
                self.add_boundary_goals(condition, operands, context, search);
            }
            _ => {
                for value in [true, false] {
                    let description = (!is_paired).then(|| format!("{condition}: {value}"));
                    if !self.try_add_goal(
                        build_conjunction(&context.loose_formula, require_value(condition, value)),
                        description,
                        search,
                    ) {
                        self.record_unmet_goal(
                            condition,
                            format!("is never {value} where it decides the result"),
                        );
                    }
                }
            }
        }
        let excerpt = escape_message(condition.to_string(), MAX_CONDITION_WIDTH);
        for (mutant, description) in mutants::mutate_constants(condition) {
            let formula = build_conjunction(&context.loose_formula, build_xor(condition, &mutant));
            if self.try_add_goal(formula, Some(format!("{excerpt}: {description}")), search) {
                self.goals.last_mut().into_iter().for_each(|goal| goal.is_minor = true);
            }
        }
        if matches!(condition, Node::Compare(_, operands) if operands.iter().all(|operand| operand.iter_slots().next().is_some()))
        {
            self.comparisons.push((condition, context.loose_formula.clone()));
        }
        self.add_distinct_value_goals(condition, &context.loose_formula, search);
        for nested_condition in find_nested_conditions(condition, search, witness_index) {
            let [true_variant, false_variant] = [true, false].map(|value| {
                condition.with_replacement(nested_condition, Node::Constant(Datum::Bool(value)))
            });
            let loose_formula =
                build_conjunction(&context.loose_formula, build_xor(&true_variant, &false_variant));
            self.visit_node(
                nested_condition,
                nested_condition,
                &DecisionContext { strict_formula: loose_formula.clone(), loose_formula },
                search,
            );
        }
    }

    /// Adds goals for two tests that differ only in `condition` (unique-cause MC/DC). Returns false
    /// if no such pair is found.
    fn add_independence_pair(
        &mut self,
        root: &Node,
        condition: &Node,
        context: &DecisionContext,
        search: &mut PointSearch,
    ) -> bool {
        let mut try_add_pair = |strict_formula: &Node, search: &mut PointSearch| {
            let pair = [true, false].map(|value| {
                (build_conjunction(strict_formula, require_value(condition, value)), value)
            });
            let is_feasible = pair.iter().all(|(formula, _)| search.find_point(formula).is_some());
            for (formula, value) in pair.into_iter().filter(|_| is_feasible) {
                let description = format!("{condition}: {value}");
                self.goals.push(Goal { is_minor: true, ..Goal::new(formula, Some(description)) });
            }
            is_feasible
        };
        try_add_pair(&context.strict_formula, search)
            || [true, false].into_iter().any(|value| {
                let Some(point_index) = search.find_point(&build_conjunction(
                    &context.loose_formula,
                    require_value(condition, value),
                )) else {
                    return false;
                };
                let siblings = list_conditions(root)
                    .into_iter()
                    .filter(|sibling| !std::ptr::eq(*sibling, condition));
                let fixed_conditions = siblings.filter_map(|sibling| {
                    Some(require_value(
                        sibling,
                        search.evaluate_node(sibling, point_index)?.as_bool()?,
                    ))
                });
                try_add_pair(
                    &build_conjunction(
                        &context.loose_formula,
                        Node::And(fixed_conditions.collect()),
                    ),
                    search,
                )
            })
    }

    /// Adds goals for the left operand just below, equal to and just above the right operand.
    fn add_boundary_goals(
        &mut self,
        condition: &Node,
        operands: &[Node; 2],
        context: &DecisionContext,
        search: &mut PointSearch,
    ) {
        let [left, right] = operands;
        let relations = [
            (Relation::Equal, "equal to"),
            (Relation::Less, "below"),
            (Relation::Greater, "above"),
        ];
        let mut previous_point_index = None;
        for (relation, relation_text) in relations {
            let comparison = Node::Compare(relation, operands.clone().into());
            let formula = build_conjunction(&context.loose_formula, comparison.clone());
            let Some(found_point_index) = search.find_point(&formula) else {
                self.record_unmet_goal(
                    condition,
                    format!("never has {left} {relation_text} {right} where it decides the result"),
                );
                continue;
            };
            // Searching from several start points adds candidates that may also satisfy the goals
            // of other conditions.
            let strict_formula = build_conjunction(&context.strict_formula, comparison);
            let shared_point_index = (0..search.len())
                .rev()
                .find(|&point_index| search.is_satisfied_at(&strict_formula, point_index));
            let new_point_index = search.find_point_from(&formula, previous_point_index);
            let mut gaps = Vec::new();
            for (formula, point_index) in [
                (&formula, new_point_index),
                (&formula, Some(found_point_index)),
                (&strict_formula, shared_point_index),
            ] {
                let Some(point_index) = point_index else { continue };
                let nearest_point_index = if relation == Relation::Equal {
                    point_index
                } else {
                    search.minimize_gap(formula, operands, point_index)
                };
                gaps.extend(search.measure_gap(operands, nearest_point_index));
            }
            previous_point_index = previous_point_index.or(new_point_index);
            let max_gap =
                gaps.into_iter().min_by(f64::total_cmp).map(|gap| (operands.clone(), gap));
            self.goals.push(Goal {
                max_gap,
                ..Goal::new(formula, Some(format!("{left} {relation_text} {right}")))
            });
        }
    }

    /// Adds a goal of n + 1 distinct values for each variable that occurs n times in an arithmetic
    /// `condition`, since n + 1 values determine a polynomial of degree n. Excludes 0 and 1, which
    /// mask the most faults.
    fn add_distinct_value_goals(
        &mut self,
        condition: &Node,
        context: &Node,
        search: &mut PointSearch,
    ) {
        let variables =
            condition.iter_preorder().filter(|node| matches!(node, Node::Variable { .. }));
        for variable in variables.unique_by(|node| node.iter_slots().next()) {
            let is_variable_slot = |slot: &usize| variable.iter_slots().next() == Some(*slot);
            let arithmetic_nodes =
                condition.iter_preorder().filter(|node| matches!(node, Node::Arithmetic(..)));
            if !arithmetic_nodes.flat_map(Node::iter_slots).any(|slot| is_variable_slot(&slot)) {
                continue;
            }
            let required_count = condition.iter_slots().filter(is_variable_slot).count() + 1;
            let exclude_value = |value| {
                Node::Compare(Relation::Unequal, [variable.clone(), Node::Constant(value)].into())
            };
            let formula =
                Node::And(vec![context.clone(), exclude_value(0.into()), exclude_value(1.into())]);
            let (mut next_formula, mut found_count) = (formula.clone(), 0);
            while let Some(point_index) =
                search.find_point(&next_formula).filter(|_| found_count < required_count)
            {
                let Some(Datum::Number(number)) = search.evaluate_node(variable, point_index)
                else {
                    break;
                };
                (next_formula, found_count) = (
                    build_conjunction(&next_formula, exclude_value(Datum::Number(number))),
                    found_count + 1,
                );
            }
            let is_number = matches!(search.evaluate_node(variable, 0), Some(Datum::Number(_)));
            if is_number && found_count < required_count {
                self.record_unmet_goal(
                    condition,
                    format!(
                        "has {found_count} of the {required_count} values that {variable} needs"
                    ),
                );
            }
            let slot = variable.iter_slots().next();
            let goal = Goal::new(formula, Some(format!("{condition}: another {variable}")));
            self.goals.push(Goal {
                distinct_values: slot.map(|slot| (slot, found_count)),
                is_minor: true,
                ..goal
            });
        }
    }

    /// Finds the mutants that replace a compared variable with a constant and that
    /// `selected_points` do not kill. Returns the kill formula and the description of each.
    fn find_surviving_constant_mutants(
        &self,
        selected_points: &[usize],
        search: &PointSearch,
    ) -> Vec<(Node, String)> {
        let mut survivors = Vec::new();
        for (comparison, context) in &self.comparisons {
            let operands = comparison.get_children();
            let deciding_points = selected_points
                .iter()
                .copied()
                .filter(|&point_index| search.is_satisfied_at(context, point_index))
                .collect_vec();
            for variable in
                operands.iter().filter(|operand| matches!(operand, Node::Variable { .. }))
            {
                let operand_values =
                    operands.iter().cartesian_product(&deciding_points).filter_map(
                        |(operand, &point_index)| search.evaluate_node(operand, point_index),
                    );
                for constant in mutants::list_replacement_constants(operand_values.collect()) {
                    let kill_condition =
                        build_xor(comparison, &comparison.with_replacement(variable, constant));
                    if !deciding_points
                        .iter()
                        .any(|&point_index| search.is_satisfied_at(&kill_condition, point_index))
                    {
                        survivors.push((
                            build_conjunction(context, kill_condition),
                            format!("{variable} is no constant"),
                        ));
                    }
                }
            }
        }
        survivors
    }

    /// Adds a goal for `formula` and returns true if the search finds a satisfying point.
    fn try_add_goal(
        &mut self,
        formula: Node,
        description: Option<String>,
        search: &mut PointSearch,
    ) -> bool {
        let is_feasible = search.find_point(&formula).is_some();
        self.goals.extend(is_feasible.then(|| Goal::new(formula, description)));
        is_feasible
    }

    fn record_unmet_goal(&mut self, condition: &Node, problem: String) {
        self.unmet_goals.push(UnmetGoal { condition: condition.to_string(), problem });
    }
}

/// Returns the outermost boolean subexpressions inside `node`, such as the condition of a `?:`.
fn find_nested_conditions<'n>(
    node: &'n Node,
    search: &PointSearch,
    point_index: usize,
) -> Vec<&'n Node> {
    let parts = if let Node::Loop(..) = node { &[] } else { node.get_children() };
    let is_condition = |part: &Node| {
        is_boolean(part)
            || search
                .evaluate_node(part, point_index)
                .is_some_and(|datum| datum.as_bool().is_some())
    };
    parts
        .iter()
        .flat_map(|part| {
            if is_condition(part) {
                vec![part]
            } else {
                find_nested_conditions(part, search, point_index)
            }
        })
        .collect()
}
