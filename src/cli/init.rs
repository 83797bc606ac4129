//! `sortie init`: creates a plan file, or prints the plan schema.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use itertools::Itertools;

use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::plan::presets::{BUILTIN_PLAN, FIELD_PRESETS, STARTER_PLAN};
use crate::plan::{self, edit};
use crate::unicode::display;

/// The target table that is prepended to the built-in plan, so that the plan runs unmodified.
const ECHO_TARGET: &str =
    "[target]\ncommand = [\"cat\"]\nstdin = \"{value}\"\necho = \"value\"\n\n";
/// The comment that is prepended to a plan of preset fields.
const MANUAL_PLAN_HEADER: &str = "# With no [target], each case is tested manually. Adjust the limits below to match the product.\n";

/// Write a commented plan to start from
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie init
  sortie init signup.toml --field name,email,password
  sortie init unicode.toml --builtin
  sortie init --schema > plan.schema.json")]
pub struct Args {
    /// The file to create, or - for standard output. An existing file is never overwritten
    #[arg(default_value = "plan.toml")]
    file: PathBuf,
    /// Write out the plan that `sortie run -- CMD` uses: all of Unicode
    #[arg(long, group = "content")]
    builtin: bool,
    /// Write a plan of preset fields, for manual testing
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', group = "content", value_parser = build_field_parser())]
    field: Vec<String>,
    /// Print the JSON Schema of plans, for an editor
    #[arg(long, group = "content", conflicts_with = "file")]
    schema: bool,
}

fn build_field_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(
        FIELD_PRESETS.map(|field| PossibleValue::new(field.name).help(field.description)),
    )
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let text = match &args.field[..] {
        _ if args.schema => plan::generate_schema(),
        _ if args.builtin => format!("{ECHO_TARGET}{BUILTIN_PLAN}"),
        [] => STARTER_PLAN.to_owned(),
        names => build_manual_plan(names)?,
    };
    if args.schema || args.file == Path::new("-") {
        output::print_stdout(text.trim_end())?;
        return Ok(Exit::Success);
    }
    create_plan_file(&args.file, &text)?;
    let file = args.file.to_string_lossy();
    if globals.json {
        output::print_json(&serde_json::json!({ "file": file }))?;
    }
    let quoted_path = display(shlex::try_quote(&file).map_err(Error::new)?.as_bytes());
    let next_command = if args.field.is_empty() { "run" } else { "open" };
    output::print_stderr(format_args!(
        "Wrote {quoted_path}. Next: `sortie check {quoted_path}`, then `sortie {next_command} {quoted_path}`."
    ));
    Ok(Exit::Success)
}

fn build_manual_plan(names: &[String]) -> Result<String> {
    let mut presets = names
        .iter()
        .unique()
        .filter_map(|name| FIELD_PRESETS.iter().find(|preset| preset.name == name));
    let fields = presets
        .try_fold(String::new(), |text, preset| edit::set_field(&text, preset.name, preset.body))?;
    Ok(format!("{MANUAL_PLAN_HEADER}\n{fields}"))
}

fn create_plan_file(path: &Path, text: &str) -> Result<()> {
    let directory_result = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    directory_result
        .map_err(|error| Error::from_file_operation("create the directory of", path, error))?;
    match File::create_new(path).and_then(|mut file| file.write_all(text.as_bytes())) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Error::new(format!("{} already exists", path.display()))
                .with_help("pass a different path: sortie init FILE"))
        }
        result => result.map_err(|error| Error::from_file_operation("write", path, error)),
    }
}
