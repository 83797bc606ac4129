//! Measures the distance of values from satisfying a rule, within a budget of steps.

use super::MAX_INITIAL_SEARCH_STEPS;
use crate::expression::Expression;
use crate::model::error::{Error, Result};
use crate::model::value::{Value, Values};

/// The name of the variable that a rule uses for the candidate value.
pub(super) const VALUE_VARIABLE: &str = "value";

/// Number of value bytes that cost one extra step per evaluation, so that the step budget bounds
/// the run time for any value length.
const BYTES_PER_STEP: usize = 128;
/// Number of loop and regex operations allowed per step, so that an expensive rule exhausts the
/// step budget sooner.
const OPERATIONS_PER_STEP: usize = 1_000;

pub(super) struct DistanceEvaluator<'a> {
    rule: &'a Expression,
    remaining_step_count: usize,
    remaining_operation_count: usize,
    /// The first evaluation error. It is reported only if no evaluation succeeds.
    first_error: Option<Error>,
    has_evaluated: bool,
}

impl<'a> DistanceEvaluator<'a> {
    pub fn new(rule: &'a Expression, max_step_count: usize) -> Self {
        let remaining_operation_count =
            max_step_count.max(MAX_INITIAL_SEARCH_STEPS).saturating_mul(OPERATIONS_PER_STEP);
        Self {
            rule,
            remaining_step_count: max_step_count,
            remaining_operation_count,
            first_error: None,
            has_evaluated: false,
        }
    }

    /// Returns 0 if `value` satisfies the rule, and infinity if `value` is `None` or evaluation
    /// fails. Returns `None` once the budget is exhausted.
    pub fn measure_distance(&mut self, value: Option<&Value>) -> Option<f64> {
        self.remaining_step_count = self.remaining_step_count.checked_sub(1)?;
        self.consume_steps(value.map_or(0, |value| value.bytes().len() / BYTES_PER_STEP));
        let Some(value) = value else { return Some(f64::INFINITY) };
        let mut operation_count = 0;
        let distance = self.rule.compute_distance(&bind_value(value), &mut operation_count);
        self.remaining_operation_count =
            self.remaining_operation_count.checked_sub(operation_count)?;
        match distance {
            Ok(distance) => {
                self.has_evaluated = true;
                Some(distance)
            }
            Err(error) => {
                self.first_error.get_or_insert(error);
                Some(f64::INFINITY)
            }
        }
    }

    /// Deducts `step_count` from the step budget, for operations other than rule evaluation.
    pub fn consume_steps(&mut self, step_count: usize) {
        self.remaining_step_count = self.remaining_step_count.saturating_sub(step_count);
    }

    /// Returns the first evaluation error if no evaluation succeeded.
    pub fn into_error(self) -> Option<Error> {
        self.first_error.filter(|_| !self.has_evaluated)
    }
}

/// Returns the error if evaluating `rule` on `value` fails after many operations, as when it
/// exceeds an expression limit. A search would repeat that cost for every candidate.
pub(super) fn reject_expensive_rule(rule: &Expression, value: &Value) -> Result<()> {
    let mut operation_count = 0;
    match rule.compute_distance(&bind_value(value), &mut operation_count) {
        Err(error) if operation_count > MAX_INITIAL_SEARCH_STEPS * OPERATIONS_PER_STEP / 10 => {
            Err(error)
        }
        _ => Ok(()),
    }
}

pub(super) fn bind_value(value: &Value) -> Values {
    Values::from_iter([(VALUE_VARIABLE, Some(value.clone()))])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expensive_loops_and_patterns_exhaust_the_budget_sooner() {
        let count_evaluations = |rule: &str| {
            let (rule, value) = (Expression::parse(rule).unwrap(), Value::text("a".repeat(100)));
            let mut evaluator = DistanceEvaluator {
                remaining_operation_count: 20 * OPERATIONS_PER_STEP,
                ..DistanceEvaluator::new(&rule, 20)
            };
            std::iter::from_fn(|| evaluator.measure_distance(Some(&value))).count()
        };
        assert_eq!(count_evaluations("chars(value).exists(c, c > 'a')"), 20);
        assert_eq!(count_evaluations("chars(value).all(c, chars(value).exists(d, d > c))"), 0);
        assert_eq!(count_evaluations("value.matches('^[a-z]{80}@')"), 2);
    }
}
