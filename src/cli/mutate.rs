//! `sortie mutate`: computes the mutation score of a plan.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::headless::create_progress_bar;
use super::run_flags::{CaseFlags, ExecutionFlags, parse_duration};
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::job::Options;
use crate::model::seed::Seed;
use crate::mutate::{
    self, Mutant, MutantState, MutationScore, PatchOptions, ScoreError, ScoreRequest,
};
use crate::plan::Plan;
use crate::session::query::check_plan_name_conflict;
use crate::session::record_mutation_score;
use crate::store::SessionAttribute;
use crate::unicode::{escape_and_truncate, escape_message};

/// Inject faults, and score the plan by how many it detects
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie mutate plan.toml -n 50
  sortie mutate plan.toml --patches mutants.out/diff --build-command 'cargo build'")]
pub struct Args {
    /// The plan to score
    plan: PathBuf,
    /// Use the .diff and .patch files in this directory as mutants, instead of faults injected
    /// between sortie and the target
    #[arg(long, value_name = "DIR")]
    patches: Option<PathBuf>,
    /// The shell command that builds the target, run at the root of a temporary copy of the source
    #[arg(long, value_name = "CMD", requires = "patches")]
    build_command: Option<String>,
    /// The timeout for one build
    #[arg(long, value_name = "TIME", default_value = "20m", value_parser = parse_duration)]
    build_timeout: Duration,
    /// The source tree to patch [default: the current directory if it contains the plan, else the
    /// plan's directory]
    #[arg(long, value_name = "DIR", requires = "patches")]
    source: Option<PathBuf>,
    /// Exclude an equivalent mutant from the score; may be repeated
    #[arg(long, value_name = "NAME")]
    equivalent: Vec<String>,
    #[command(flatten)]
    case_flags: CaseFlags,
    #[command(flatten)]
    execution: ExecutionFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = Plan::load(&args.plan)?;
    if plan.target.is_none() {
        return Err(Error::new("the plan has no [target] to inject faults into"));
    }
    check_plan_name_conflict(&globals.open_store()?, &plan)?;
    let (current_directory, directory) =
        (std::env::current_dir()?, plan.source.directory.canonicalize()?);
    let source = args.source.unwrap_or(if directory.starts_with(&current_directory) {
        current_directory
    } else {
        directory
    });
    let (build_command, build_timeout) = (args.build_command, args.build_timeout);
    let seed = args.case_flags.seed.map_or_else(Seed::generate_random, Ok)?;
    let request = ScoreRequest {
        options: args
            .execution
            .apply_to_options(Options { seed: Some(seed), ..args.case_flags.into_options() }),
        job_count: args.execution.jobs.get_job_count(),
        patches: args.patches.map(|directory| PatchOptions {
            directory,
            source_directory: source,
            build_command,
            build_timeout,
        }),
        equivalent_names: args.equivalent,
    };
    output::print_stderr(format_args!(
        "seed {seed}: {}",
        escape_and_truncate(&plan.metadata.name, 60)
    ));
    let progress_bar = create_progress_bar();
    let result = mutate::score_plan(&plan, &request, |mutant, mutant_count| {
        progress_bar.set_length(mutant_count as u64);
        progress_bar.inc(1);
        progress_bar.set_message(format!(
            "{}: {}",
            escape_and_truncate(&mutant.name, 60),
            mutant.state
        ));
    });
    progress_bar.finish_and_clear();
    let score = match result {
        Ok(score) => score,
        Err(ScoreError::Error(error)) => return Err(error),
        Err(ScoreError::Interrupted) => return Ok(Exit::Interrupted),
        Err(ScoreError::CouldNotTest(reason)) => {
            return Ok(super::outcome::report_could_not_test(&reason));
        }
    };
    if globals.json {
        output::print_json(&score)
    } else {
        output::print_stdout(format_score(&score))
    }?;
    let Some(kill_ratio) = score.score else {
        return Ok(super::outcome::report_could_not_test(
            "every mutant failed to build or is excluded from the score",
        ));
    };
    let attribute =
        SessionAttribute { text: score.to_string(), data: serde_json::to_value(&score)? };
    record_mutation_score(&globals.create_store()?, &plan, &request.options, attribute)?;
    Ok(if plan.goal.mutation_score.is_some_and(|goal| kill_ratio < goal) {
        Exit::Failures
    } else {
        Exit::Success
    })
}

/// Formats one line per mutant, followed by the score. Surviving mutants come last, next to the
/// score.
fn format_score(score: &MutationScore) -> String {
    let format_line = |mutant: &Mutant| {
        let kill_source = match (mutant.state, mutant.by_static, mutant.by_fresh) {
            (_, true, true) => "static, fresh",
            (_, true, false) => "static",
            (_, false, true) => "fresh",
            (MutantState::Killed | MutantState::Trivial, ..) => "boundary",
            _ => "",
        };
        let name = escape_and_truncate(
            [&mutant.name, &mutant.description].iter().filter(|text| !text.is_empty()).join(": "),
            120,
        );
        let detail = match mutant.state {
            MutantState::Survived | MutantState::Stillborn => {
                format!("\n{:27}{}", "", escape_message(&mutant.detail, 200))
            }
            _ => String::new(),
        };
        format!("{:<10}  {kill_source:<13}  {name}{detail}", mutant.state)
    };
    let lines = score
        .mutants
        .iter()
        .sorted_by_key(|mutant| std::cmp::Reverse(mutant.state))
        .map(format_line)
        .join("\n");
    format!("state       killed by      mutant\n{lines}\n\n{score}")
}
