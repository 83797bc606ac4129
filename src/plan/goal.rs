//! The `[goal]` table: the evidence that each partition needs.

use serde::{Deserialize, Serialize};

use super::syntax::{GoalTable, SpannedNode};
use crate::model::error::Result;

/// The default failure rate of a plan without a target. It requires 29 samples at 95% confidence,
/// which is feasible in a manual session.
const MANUAL_FAILURE_RATE: f64 = 0.1;
/// Minimum value of each fraction. A failure rate of 1e-9 already needs three billion samples.
const MIN_FRACTION: f64 = 1e-9;

/// The criteria by which a partition is sufficiently tested.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    /// The confidence level, between 0 and 1.
    pub confidence: f64,
    /// The rule that determines the number of samples.
    #[serde(rename = "aim")]
    pub sample_size_rule: SampleSizeRule,
    /// The fraction of mutants that the plan must kill.
    pub mutation_score: Option<f64>,
}

/// A rule that determines the number of samples.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SampleSizeRule {
    /// Enough samples to rule out this failure rate.
    FailureRate(f64),
    /// Enough samples to estimate a rate within this margin of error.
    Margin(f64),
}

impl Default for Goal {
    fn default() -> Self {
        let sample_size_rule = SampleSizeRule::FailureRate(0.01);
        Self { confidence: 0.95, sample_size_rule, mutation_score: None }
    }
}

impl Goal {
    /// Validates `table`. The default failure rate depends on `has_target`.
    pub(super) fn from_table(
        table: &GoalTable,
        has_target: bool,
        node: &SpannedNode,
    ) -> Result<Self> {
        let default_goal = Self::default();
        check_fraction(table.failure_rate, node, "failure_rate")?;
        check_fraction(table.margin, node, "margin")?;
        let sample_size_rule = match (table.failure_rate, table.margin) {
            (Some(_), Some(_)) => {
                let message = "set `failure_rate` or `margin`, not both";
                return Err(node.get_key("margin").make_error(message));
            }
            (Some(rate), None) => SampleSizeRule::FailureRate(rate),
            (None, Some(margin)) => SampleSizeRule::Margin(margin),
            (None, None) if has_target => default_goal.sample_size_rule,
            (None, None) => SampleSizeRule::FailureRate(MANUAL_FAILURE_RATE),
        };
        check_fraction(table.confidence, node, "confidence")?;
        // Unlike the other fractions, a mutation score of exactly 1 is attainable.
        check_fraction(table.mutation_score.filter(|&score| score != 1.0), node, "mutation_score")?;
        Ok(Self {
            confidence: table.confidence.unwrap_or(default_goal.confidence),
            sample_size_rule,
            mutation_score: table.mutation_score,
        })
    }
}

/// Fails if `number`, the value of `key` in `table_node`, is outside `MIN_FRACTION..1.0`.
fn check_fraction(number: Option<f64>, table_node: &SpannedNode, key: &str) -> Result<()> {
    let Some(number) = number.filter(|number| !(MIN_FRACTION..1.0).contains(number)) else {
        return Ok(());
    };
    let help = match number {
        1.0..100.0 => format!("the value is a fraction: for {number}%, write {}", number / 100.0),
        _ => format!("the value must be a fraction of at least {MIN_FRACTION}"),
    };
    let message = format!("`{key}` must be between 0 and 1");
    Err(table_node.get_key(key).make_error(message).with_help(help))
}
