//! `sortie conditions`: derives test values for a boolean expression.

use std::path::PathBuf;

use serde_json::{Map, Value as Json, json};

use super::{Exit, Globals, output};
use crate::design::conditions::{self, ConditionSuite, ConditionTest};
use crate::expression::Expression;
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use crate::plan::Plan;
use crate::report::{Cell, Table, format};

/// The maximum width of a value in the table, in terminal columns.
const MAX_VALUE_WIDTH: usize = 24;

/// List test values that distinguish a boolean expression from its likely mistakes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie conditions 'x < 9 && y == z'
  sortie conditions 'age >= 18 || escorted' --json
  sortie conditions --plan plan.toml 'age >= 21'")]
pub struct Args {
    /// The expression [default: the plan's `conditions`]
    #[arg(required_unless_present = "plan", allow_hyphen_values = true)]
    expression: Option<String>,
    /// Take each variable's values from the field of that name
    #[arg(long, value_name = "PLAN")]
    plan: Option<PathBuf>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = args.plan.as_deref().map(Plan::load).transpose()?;
    let rule = match (
        &args.expression,
        plan.as_ref().and_then(|plan| plan.conditions.expression().cloned()),
    ) {
        (Some(source), _) if source.ends_with(".toml") => {
            return Err(Error::new("the EXPRESSION argument is a plan file name")
                .with_help("pass the plan file with --plan"));
        }
        (Some(source), _) => Expression::parse(source)?,
        (None, Some(rule)) => rule,
        (None, None) => {
            return Err(
                Error::new("the plan has no `conditions`").with_help("pass an EXPRESSION argument")
            );
        }
    };
    let suite = match &plan {
        Some(plan) => plan.as_condition_search().derive_suite(&rule)?,
        None => conditions::derive_tests(&rule, |_| None, None)?,
    };
    if globals.json {
        suite
            .tests
            .iter()
            .try_for_each(|test| output::print_json(&build_test_json(&suite, test)))?;
    } else {
        output::print_stdout(build_table(&rule, &suite))?;
    }
    for unmet_goal in &suite.unmet_goals {
        let line =
            format!("cannot be satisfied: `{}` {}", unmet_goal.condition, unmet_goal.problem);
        output::print_stderr(output::escape_controls(&line));
    }
    Ok(Exit::Success)
}

fn parse_boolean(suite: &ConditionSuite, name: &str, value: Option<&Value>) -> Option<bool> {
    value
        .filter(|_| suite.boolean_variables.iter().any(|variable| variable == name))?
        .as_str()?
        .parse()
        .ok()
}

fn build_test_json(suite: &ConditionSuite, test: &ConditionTest) -> Json {
    let build_entry = |(name, value): (&str, _)| {
        (
            name.to_owned(),
            parse_boolean(suite, name, value).map_or_else(|| json!(value), Json::Bool),
        )
    };
    let values: Map<_, _> = test.values.iter().map(build_entry).collect();
    json!({ "values": values, "result": test.result, "shows": test.purposes })
}

fn build_table(rule: &Expression, suite: &ConditionSuite) -> Table {
    let format_cell =
        |(name, value): (&str, Option<&Value>)| match (parse_boolean(suite, name, value), value) {
            (Some(boolean), _) => boolean.to_string(),
            (None, Some(value)) => format::format_value(value, MAX_VALUE_WIDTH),
            (None, None) => "null".into(),
        };
    let build_row = |test: &ConditionTest| {
        let purposes = output::escape_controls(&test.purposes.join("; "));
        test.values
            .iter()
            .map(format_cell)
            .chain([test.result.to_string(), purposes])
            .map(Cell::from_escaped)
            .collect()
    };
    // `Table` requires `'static` headings. The leak is harmless, because the process exits after
    // printing.
    let names = rule.variables().iter().map(|name| &*name.clone().leak());
    Table {
        title: "Conditions",
        columns: names.chain(["result", "shows"]).collect(),
        rows: suite.tests.iter().map(build_row).collect(),
    }
}
