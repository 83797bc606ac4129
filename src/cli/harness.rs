//! `sortie harness`: generates a standalone test file for a library.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::run_flags::{CaseFlags, build_enum_parser};
use super::{Exit, Globals, output};
use crate::harness::{self, Harness, HarnessConfig, Template};
use crate::model::error::{Error, Result};
use crate::model::seed::Seed;
use crate::plan::Plan;
use crate::report::format::format_count;
use crate::session::query::{check_plan_name_conflict, load_stored_plan};
use crate::textfile;
use crate::unicode::Language;

/// The maximum number of omitted cases that are listed on stderr.
const MAX_LISTED_OMISSIONS: usize = 10;

/// Generate a standalone test file that runs cases against a library
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie harness plan.toml --lang python --prelude imports.py --call 'clean(name)' > test_names.py
  sortie harness last --lang java --prelude setup.txt --call 'db.put(index, name)' --fetch 'db.get(index)'
  sortie harness --findings plan.toml --lang rust --call 'names::parse(name)' > tests/findings.rs")]
#[command(mut_arg("seed", |seed| seed.help("N, or N@START to begin at case START [default: a random seed]")))]
#[command(mut_arg("only", |only| only.help("Include only cases of these origins")))]
pub struct Args {
    /// A plan file, a unique prefix of a session id, or `last`
    #[arg(value_name = "PLAN|SESSION", required_unless_present_any = ["findings", "print_template"])]
    source: Option<PathBuf>,
    /// Use the minimal case of each finding of this plan instead
    #[arg(long, value_name = "PLAN", conflicts_with_all = ["source", "seed", "samples", "only"])]
    findings: Option<PathBuf>,
    /// The language of the file
    #[arg(long, value_parser = build_enum_parser::<Language>(), ignore_case = true)]
    lang: Language,
    /// The expression to test, over the field names and `index`; an error is a rejection
    #[arg(
        long,
        value_name = "EXPR",
        required_unless_present = "print_template",
        allow_hyphen_values = true
    )]
    call: Option<String>,
    /// Store every record with --call first, then read each back with this expression
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    fetch: Option<String>,
    /// The field that the output must equal [default: the plan's `echo`]
    #[arg(long, value_name = "FIELD")]
    echo: Option<String>,
    /// Source code that the expressions need, such as imports
    #[arg(long, value_name = "FILE")]
    prelude: Option<PathBuf>,
    /// A Jinja template to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    template: Option<PathBuf>,
    /// Print the built-in template, as a starting point for your own
    #[arg(long, conflicts_with_all = ["source", "findings", "call", "template"])]
    print_template: bool,
    #[command(flatten)]
    case_flags: CaseFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let template = args
        .template
        .as_deref()
        .map_or_else(|| Template::from_language(args.lang), Template::from_file)?;
    if args.print_template {
        return output::print_stdout(template.text().trim_end()).map(|()| Exit::Success);
    }
    let config = HarnessConfig {
        language: args.lang,
        call: args.call.unwrap_or_default(),
        fetch: args.fetch,
        prelude: args.prelude.as_deref().map(textfile::read_text).transpose()?.unwrap_or_default(),
        echo: args.echo,
        template,
    };
    if config.fetch.iter().chain([&config.call]).any(|expression| expression.trim().is_empty()) {
        return Err(Error::new("the --call or --fetch expression is empty"));
    }
    let harness = match (args.findings, args.source.unwrap_or_default()) {
        (Some(path), _) => {
            let (plan, store) = (Plan::load(&path)?, globals.open_store()?);
            check_plan_name_conflict(&store, &plan)?;
            let entries = harness::load_finding_entries(&store, &plan)?;
            harness::generate_harness(&plan, entries.into_iter().map(Ok), &config)?
        }
        // A session id contains neither a dot nor a slash.
        (None, path) if path.is_file() || path.to_string_lossy().contains(['.', '/']) => {
            generate_harness_from_plan(&path, args.case_flags, &config)?
        }
        (None, name) => generate_harness_from_session(
            &name.to_string_lossy(),
            &args.case_flags,
            &config,
            globals,
        )?,
    };
    print_harness(&harness, globals)?;
    Ok(Exit::Success)
}

fn generate_harness_from_plan(
    path: &Path,
    case_flags: CaseFlags,
    config: &HarnessConfig,
) -> Result<Harness> {
    let plan = Arc::new(Plan::load(path)?);
    let seed = case_flags.seed.map_or_else(Seed::generate_random, Ok)?;
    output::print_stderr(format_args!("seed {seed}"));
    harness::generate_harness(
        &plan,
        harness::generate_entries(plan.clone(), seed, &case_flags.into_options())?,
        config,
    )
}

fn generate_harness_from_session(
    name: &str,
    case_flags: &CaseFlags,
    config: &HarnessConfig,
    globals: &Globals,
) -> Result<Harness> {
    if case_flags.seed.is_some() || case_flags.samples.is_some() {
        return Err(Error::new("cannot regenerate the stored cases of a session")
            .with_help("--seed and -n require a plan"));
    }
    let store = globals.open_store()?;
    let session = store.get_session(name)?;
    let plan = load_stored_plan(&store, &session.id)?;
    let entries =
        harness::load_session_entries(&store, &session, &plan)?.into_iter().filter(|entry| {
            case_flags.only.is_empty()
                || entry.case.is_baseline()
                || case_flags.only.contains(&entry.case.get_original_origin())
        });
    harness::generate_harness(&plan, entries.map(Ok), config)
}

fn print_harness(harness: &Harness, globals: &Globals) -> Result<()> {
    let Harness { text, record_count, omitted_cases, notes } = harness;
    if globals.json {
        return output::print_json(
            &json!({ "records": record_count, "left_out": omitted_cases, "notes": notes, "source": text }),
        );
    }
    output::print_stdout(text.strip_suffix('\n').unwrap_or(text))?;
    notes.iter().for_each(|note| output::print_stderr(format_args!("note: {note}")));
    omitted_cases
        .iter()
        .take(MAX_LISTED_OMISSIONS)
        .for_each(|case| output::print_stderr(format_args!("omitted {case}")));
    let records_text = format_count(*record_count as u64, "record");
    match omitted_cases.len() {
        0 => output::print_stderr(format_args!("wrote {records_text}")),
        omitted_count => output::print_stderr(format_args!(
            "wrote {records_text}, and omitted {omitted_count}; --json lists them"
        )),
    }
    Ok(())
}
