//! `sortie longest`: finds the maximum length that a text field accepts.

use std::path::PathBuf;

use serde_json::json;

use super::run_flags::{CommandFlags, SessionFlags};
use super::search;
use super::text_flags::TextFlags;
use super::{Exit, Globals, outcome};
use crate::generate::{Length, MAX_LENGTH, Shape};
use crate::model::error::{Error, Result};
use crate::model::job::SearchTask;
use crate::model::observation::Expected;
use crate::plan::{Partition, Plan};

/// Find the longest value that a field accepts, and the unit of its length limit
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie longest plan.toml --field name
  sortie longest --echo -- head -c 255")]
pub struct Args {
    /// The plan file; without one, pass a command after `--`
    #[arg(conflicts_with_all = CommandFlags::ARGUMENT_IDS, conflicts_with = "TextFlags")]
    plan: Option<PathBuf>,
    /// The field, or FIELD.PARTITION [default: the first that accepts text]
    #[arg(long, value_name = "NAME", requires = "plan")]
    field: Option<String>,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    command: CommandFlags,
    #[command(flatten)]
    text: TextFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = match &args.plan {
        Some(path) => Plan::load(path)?,
        None => args
            .command
            .build_plan(Some(&search::build_text_spec(&args.text, Length::new(1, MAX_LENGTH)?)))?,
    };
    if plan.target.is_none() {
        return Err(Error::new("the plan has no [target] to test"));
    }
    let partition_index = find_text_partition(&plan, args.field.as_deref())?;
    let search_run =
        search::run_search(plan, SearchTask::Longest { partition_index }, &args.session, globals)?;
    let text = outcome::format_outcome(search_run.session.store(), &search_run.summary)?;
    search_run.print_result(json!({}), &text, globals)
}

/// Returns the index of the first text partition that does not expect rejection and whose name or
/// field name is `name`, if `name` is set.
fn find_text_partition(plan: &Plan, name: Option<&str>) -> Result<usize> {
    let is_text = |partition: &Partition| {
        partition.expectation.expected != Expected::Reject
            && matches!(partition.domain.get_shape(), Shape::Text { .. })
    };
    let get_field_name = |partition: &Partition| plan.fields[partition.field_index].name.as_str();
    let matches_name = |partition: &Partition| {
        name.is_none_or(|name| partition.name == name || name == get_field_name(partition))
    };
    plan.partitions
        .iter()
        .position(|partition| is_text(partition) && matches_name(partition))
        .ok_or_else(|| match name {
            Some(name) => Error::from_unknown_name(
                "text field",
                name,
                plan.partitions.iter().filter(|partition| is_text(partition)).map(get_field_name),
            ),
            None => Error::new("the plan has no partition of accepted text"),
        })
}
