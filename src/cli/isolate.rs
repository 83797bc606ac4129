//! `sortie isolate`: minimizes one failing input and reports its cause.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::destination::{Content, Destination};
use super::run_flags::{CommandFlags, SessionFlags};
use super::search;
use super::text_flags::TextFlags;
use super::{Exit, Globals, output};
use crate::generate::{Length, MAX_LENGTH};
use crate::model::error::{Error, Result};
use crate::model::job::SearchTask;
use crate::model::value::Value;
use crate::platform::STDIN_PATH;
use crate::report::format::{self, format_count};
use crate::textfile::read_bytes;

/// The lower bound on the maximum probe length, so that a failing length range is detected even for
/// a short input.
const MIN_PROBE_LENGTH_LIMIT: usize = 4_096;

/// Minimize one failing input while it fails the same way, and report the cause
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie isolate --file failing.txt --echo -- jq -Rsj .
  sortie isolate --file crash.json --output minimal.json -- ./import
  sortie isolate --file name.txt --chars '[\\p{L} ]' --length 2..40 -- ./signup {value}")]
pub struct Args {
    /// The input that fails, byte for byte; `-` is standard input
    #[arg(long, value_name = "FILE")]
    file: PathBuf,
    /// Write the minimal input to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    command: CommandFlags,
    #[command(flatten)]
    text: TextFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let value = Value::text(read_bytes(if args.file == Path::new("-") {
        Path::new(STDIN_PATH)
    } else {
        &args.file
    })?);
    let byte_count = value.bytes().len();
    if byte_count > MAX_LENGTH {
        let limit = format::format_integer(MAX_LENGTH as u64);
        return Err(Error::from_file_operation(
            "minimize",
            &args.file,
            format!("it has more than {limit} bytes"),
        ));
    }
    let length_range =
        Length::new(byte_count.min(1), (4 * byte_count).clamp(MIN_PROBE_LENGTH_LIMIT, MAX_LENGTH))?;
    let plan = args.command.build_plan(Some(&search::build_text_spec(&args.text, length_range)))?;
    let destination =
        args.output.as_ref().map(|path| Destination::new(path, Content::Data(Some(&plan))));
    let destination = destination.transpose()?;
    let search_run = search::run_search(
        plan,
        SearchTask::Isolate { partition_index: 0, value },
        &args.session,
        globals,
    )?;
    let Some(result) = &search_run.result else {
        if search_run.exit == Exit::Success {
            output::print_stderr("the input does not fail");
        }
        return search_run.print_result(json!({ "minimal": null, "cause": null }), "", globals);
    };
    let minimal_value: Value = serde_json::from_value(result.data["minimal"].clone())?;
    if let Some(destination) = destination {
        destination.write_file_with(|writer| Ok(writer.write_all(minimal_value.bytes())?))?;
    }
    let (original_size, minimal_size) = (
        format_count(byte_count as u64, "byte"),
        format_count(minimal_value.bytes().len() as u64, "byte"),
    );
    let text = format!(
        "{}\nminimal: {} ({minimal_size}, from {original_size}, in {})",
        result.text,
        format::format_value(&minimal_value, 80),
        format_count(search_run.call_count, "call")
    );
    search_run.print_result(json!({ "cause": result.text }), &text, globals)
}
