//! Condition testing: small test suites that distinguish a boolean expression from its mutants.
//!
//! `goals` derives coverage goals from Foster's rules and MC/DC, `search` finds points that satisfy
//! the goals, and `set_cover` selects a small subset of those points.

mod axis;
mod goals;
mod infer;
mod mutants;
mod objective;
mod search;
mod set_cover;
#[cfg(test)]
mod tests;

use itertools::Itertools;
use serde::Serialize;

use crate::expression::{Expression, Node, Scope};
use crate::model::error::{Error, Result};
use crate::model::value::Values;
pub use axis::Axis;
pub use infer::list_candidate_texts;
pub use search::ExternalConstraints;
use search::PointSearch;

/// The maximum number of conditions in one expression.
const MAX_CONDITIONS: usize = 64;
/// The maximum number of constants in one expression. Each constant needs separate tests; the limit
/// allows a list of all countries.
const MAX_CONSTANTS: usize = 300;

/// Variable values, with the result of the expression for them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConditionTest {
    pub values: Values,
    pub result: bool,
    /// The descriptions of the goals that this test satisfies, preferring goals that no other test
    /// satisfies.
    pub purposes: Vec<String>,
}

/// The tests derived from one expression.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ConditionSuite {
    pub tests: Vec<ConditionTest>,
    /// The goals for which the search found no values.
    pub unmet_goals: Vec<UnmetGoal>,
    /// The variables that were inferred to be booleans. Their values are the strings `true` and
    /// `false`.
    pub boolean_variables: Vec<String>,
}

/// A coverage goal for which the search found no values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct UnmetGoal {
    /// The source text of the subexpression.
    pub condition: String,
    /// A description of the goal that is unmet for `condition`.
    pub problem: String,
}

/// Derives the tests of `rule`. If `get_axis` returns `None` for a variable, its type is inferred
/// from its uses.
pub fn derive_tests(
    rule: &Expression,
    get_axis: impl Fn(&str) -> Option<Axis>,
    constraints: Option<&ExternalConstraints>,
) -> Result<ConditionSuite> {
    if rule.variables().is_empty() {
        return Err(Error::new(format!("`{rule}` has no variables")));
    }
    if goals::list_conditions(rule.root()).len() > MAX_CONDITIONS {
        let message = format!("the expression exceeds the limit of {MAX_CONDITIONS} conditions");
        return Err(Error::new(message).with_help("test its subexpressions separately"));
    }
    if rule.root().iter_preorder().filter(|node| matches!(node, Node::Constant(_))).count()
        > MAX_CONSTANTS
    {
        let message = format!("the expression exceeds the limit of {MAX_CONSTANTS} constants");
        return Err(Error::new(message)
            .with_help("move a long list of constants into a `list` partition of a plan"));
    }
    let axes = infer::infer_axes(rule, get_axis)?;
    let mut search = PointSearch::new(rule, &axes, constraints)?;
    let mut goals = goals::CoverageGoals::new(rule.root(), &mut search);
    let selected_points = goals.select_points(&mut search);
    let purposes = set_cover::describe_points(&goals.goals, &selected_points, &search);
    let build_test = |(&point_index, purposes): (&usize, Vec<String>)| {
        let values = search.get_values(point_index);
        Ok(ConditionTest { result: rule.holds(&values)?, values, purposes })
    };
    let boolean_variables =
        rule.variables().iter().zip(&axes).filter(|(_, axis)| axis.is_boolean());
    Ok(ConditionSuite {
        tests: selected_points.iter().zip(purposes).map(build_test).collect::<Result<_>>()?,
        unmet_goals: goals.unmet_goals.into_iter().dedup().collect(),
        boolean_variables: boolean_variables.map(|(name, _)| name.clone()).collect(),
    })
}

/// Searches for values that satisfy `rule`, close to the start values of the axes.
pub fn find_satisfying_values(
    rule: &Expression,
    get_axis: impl Fn(&str) -> Option<Axis>,
) -> Result<Option<Values>> {
    let axes = infer::infer_axes(rule, get_axis)?;
    let mut search = PointSearch::new(rule, &axes, None)?;
    Ok(search.find_point(rule.root()).map(|point_index| search.get_values(point_index)))
}

/// Searches for values that satisfy `rule` and, where possible, are not on its boundaries, so that
/// a target with an off-by-one error still accepts them.
pub fn find_interior_values(
    rule: &Expression,
    get_axis: impl Fn(&str) -> Option<Axis>,
    constraints: Option<&ExternalConstraints>,
) -> Result<Option<Values>> {
    let axes = infer::infer_axes(rule, get_axis)?;
    let mut search = PointSearch::new(rule, &axes, constraints)?;
    let Some(mut point_index) = search.find_point(rule.root()) else { return Ok(None) };
    let mut formulas = vec![rule.root().clone()];
    let is_ordering =
        |part: &&Node| matches!(part, Node::Compare(relation, _) if !relation.is_equality());
    for comparison in rule.root().iter_preorder().filter(is_ordering).take(MAX_CONDITIONS) {
        for mutant in mutants::mutate_boundaries(comparison) {
            formulas.push(rule.root().with_replacement(comparison, mutant));
            if formulas
                .last()
                .is_some_and(|last_formula| !search.is_satisfied_at(last_formula, point_index))
            {
                match search.find_point_from(&Node::And(formulas.clone()), Some(point_index)) {
                    Some(interior_point_index) => point_index = interior_point_index,
                    None => drop(formulas.pop()),
                }
            }
        }
    }
    Ok(Some(search.get_values(point_index)))
}

/// Groups values into equivalence classes by the results of each condition and each boundary mutant
/// of a rule.
#[derive(Debug, Clone)]
pub struct EquivalenceChecker {
    rule: Expression,
    probes: Vec<Node>,
}

impl EquivalenceChecker {
    pub fn new(rule: &Expression) -> Self {
        let conditions = goals::list_conditions(rule.root()).into_iter();
        let probes = conditions
            .flat_map(|condition| mutants::mutate_boundaries(condition).chain([condition.clone()]))
            .collect();
        Self { rule: rule.clone(), probes }
    }

    /// Returns the result of each probe for `values`. Equivalent values have equal results.
    pub fn evaluate_probes(&self, values: &Values) -> Vec<Option<bool>> {
        let Ok(data) = self.rule.bind_variables(values) else { return Vec::new() };
        let mut scope = Scope::new(data);
        self.probes.iter().map(|probe| scope.evaluate_bool(probe).ok()).collect()
    }
}
