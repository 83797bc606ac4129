//! `sortie sweep`: tests every character of a set and lists the failing ranges.

use serde_json::json;

use super::run_flags::{CommandFlags, SessionFlags};
use super::search;
use super::text_flags::TextFlags;
use super::{Exit, Globals, outcome};
use crate::generate::Length;
use crate::model::error::Result;
use crate::model::job::SearchTask;
use crate::unicode::describe_char;

/// The default maximum value length. It exceeds the length of any batch, so that only the target
/// limits the batch length.
const DEFAULT_MAX_LENGTH: usize = 100_000;
/// The maximum number of failing ranges in text output.
const MAX_PRINTED_RANGES: usize = 100;

/// Test every character of a set, by default all of Unicode, and list those that fail
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie sweep --echo -- ./normalise
  sortie sweep --script Han --length 1..40 --calls 500 -- ./signup {value}")]
pub struct Args {
    /// Stop after this many calls, and report the fraction that was covered
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    calls: Option<u32>,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    command: CommandFlags,
    #[command(flatten)]
    text: TextFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = args.command.build_plan(Some(&search::build_text_spec(
        &args.text,
        Length::new(1, DEFAULT_MAX_LENGTH)?,
    )))?;
    let search_run = search::run_search(
        plan,
        SearchTask::Sweep { partition_index: 0, max_call_count: args.calls },
        &args.session,
        globals,
    )?;
    let Some(result) = &search_run.result else {
        return search_run.print_result(json!({ "failing": [], "exact": false }), "", globals);
    };
    let failing_ranges: Vec<(u32, u32)> = serde_json::from_value(result.data["failing"].clone())?;
    let mut lines: Vec<String> =
        failing_ranges.iter().take(MAX_PRINTED_RANGES).map(format_range).collect();
    if failing_ranges.len() > MAX_PRINTED_RANGES {
        lines.push(format!(
            "and {} more ranges, which --json lists",
            failing_ranges.len() - MAX_PRINTED_RANGES
        ));
    }
    lines.push(outcome::format_outcome(search_run.session.store(), &search_run.summary)?);
    Ok(match search_run.print_result(json!({}), &lines.join("\n"), globals)? {
        Exit::Success if result.data["tried"] == 0 => {
            outcome::report_could_not_test("the sweep ended before it had covered any character")
        }
        exit => exit,
    })
}

fn format_range(&(first_code_point, last_code_point): &(u32, u32)) -> String {
    match char::from_u32(first_code_point).filter(|_| first_code_point == last_code_point) {
        Some(c) => describe_char(c),
        None => format!("U+{first_code_point:04X}..U+{last_code_point:04X}"),
    }
}
