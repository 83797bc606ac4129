//! `sortie replay`: reruns the stored cases of a session, or the findings of a plan.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::run_flags::{CommandFlags, SessionFlags};
use super::{Exit, Globals, headless, open, outcome, output};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::job::{Options, Selection, Task};
use crate::model::session::SessionInfo;
use crate::plan::{BuildSpec, Plan, TargetTable};
use crate::report::format::format_count;
use crate::session::Session;
use crate::session::query::verify_cases_against_seed;
use crate::store::Store;
use crate::tui::Launch;
use crate::unicode::{display, format_escaped_json};

/// The maximum number of mismatches that `--verify` prints.
const MAX_LISTED_DIFFERENCES: usize = 20;

/// Send a session's stored cases again, or a plan's findings, and show what changed
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie replay last --verify
  sortie replay 3fa9 --failures --build v1.5
  sortie replay 3fa9 --case 17 --echo -- ./other-program
  sortie replay --findings plan.toml")]
pub struct Args {
    /// A unique prefix of the session id, or `last`
    #[arg(required_unless_present = "findings")]
    session: Option<String>,
    /// Recheck every finding of this plan instead
    #[arg(long, value_name = "PLAN", conflicts_with_all = ["session", "case", "failures", "plan", "verify"])]
    findings: Option<PathBuf>,
    /// Only the case with this index
    #[arg(long, value_name = "INDEX", conflicts_with = "failures")]
    case: Option<u64>,
    /// Only the cases that failed
    #[arg(long)]
    failures: bool,
    /// Use this plan's target and build, in place of the stored ones
    #[arg(long, value_name = "PLAN")]
    plan: Option<PathBuf>,
    /// Also regenerate the cases from the seed, and report any that differ
    #[arg(long)]
    verify: bool,
    /// Run the target of an imported session without asking
    #[arg(long)]
    trust: bool,
    #[command(flatten)]
    flags: SessionFlags,
    #[command(flatten)]
    command: CommandFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let target = args.command.build_target();
    let options = args
        .flags
        .apply_to_options(Options { has_target_override: target.is_some(), ..Options::default() });
    let source = args.session.as_deref().map(|name| store.get_session(name)).transpose()?;
    let plan_file = args.findings.as_ref().or(args.plan.as_ref());
    let mut plan = match (plan_file, &source) {
        (Some(path), _) => Plan::load(path)?,
        (None, Some(source)) => restore_plan(&store, source, target.is_some())?,
        (None, None) => return Err(Error::new("pass a SESSION argument or --findings PLAN")),
    };
    match (target, &source) {
        (Some(target), _) => plan = plan.with_target(&adapt_target(target, &plan)?)?,
        (None, Some(source)) if plan_file.is_none() => {
            confirm_trust(&store, source, &plan, args.trust)?
        }
        _ => {}
    }
    let task = match &source {
        Some(source) => Task::Replay {
            session: source.id.clone(),
            selection: build_selection(&store, source, &args)?,
        },
        None if store.list_findings(Some(&plan.metadata.name))?.is_empty() => {
            return Ok(outcome::report_could_not_test("the plan has no findings"));
        }
        None => Task::Recheck,
    };
    let verification =
        source.filter(|_| args.verify).map(|source| verify_session(&store, &source)).transpose()?;
    let job_count = args.flags.get_job_count();
    if plan.target.is_none() {
        if !open::has_terminal() || globals.json {
            return Ok(outcome::report_could_not_test(
                "these cases were tested manually, so they are skipped; replay them on a terminal, or specify a target with --plan",
            ));
        }
        let launch = Launch::Start { plan: plan.into(), task, options: options.into() };
        return open::launch_tui(&globals.locate_store()?, launch, job_count, globals);
    }
    let mut session = Session::start_session(store, plan, task, options)?;
    headless::print_session_header(&session);
    let summary = headless::run_session(&mut session, job_count)?;
    match &verification {
        Some(verification) if globals.json => {
            let mut json = outcome::build_json(session.store(), &summary)?;
            json["verify"] = json!({ "compared": verification.compared_count, "different": verification.different_count });
            output::print_json(&json)?;
        }
        _ => outcome::print_outcome(session.store(), &summary, globals)?,
    }
    Ok(match outcome::compute_exit_code(&summary) {
        Exit::Success
            if verification.is_some_and(|verification| verification.different_count > 0) =>
        {
            Exit::Failures
        }
        exit => exit,
    })
}

/// Adapts `target`, the command after `--`, to the fields of `plan`. The command references fields
/// as `{FIELD}`. If `plan` has a single field that is not referenced, its value is sent on stdin.
fn adapt_target(target: TargetTable, plan: &Plan) -> Result<TargetTable> {
    let base_target = TargetTable { stdin: None, ..target };
    let field_usage = base_target.analyze_field_usage();
    let is_sent = plan.fields.iter().any(|field| field_usage.is_sent(&field.name));
    match &plan.fields[..] {
        [field] => Ok(TargetTable {
            stdin: (!is_sent).then(|| format!("{{{}}}", field.name)),
            echo: base_target.echo.as_ref().map(|_| field.name.clone()),
            ..base_target
        }),
        _ if is_sent && base_target.echo.is_none() => Ok(base_target),
        _ => Err(Error::new(
            "the plan has several fields, so the field to send on stdin or to echo is ambiguous",
        )
        .with_help(
            "reference each field in the command as {FIELD}, or specify a target with --plan",
        )),
    }
}

fn build_selection(store: &Store, source: &SessionInfo, args: &Args) -> Result<Selection> {
    Ok(match args.case {
        Some(index) => Selection::Case(store.get_case(&source.id, index)?.index),
        None if args.failures => Selection::Failures,
        None => Selection::All,
    })
}

/// Restores the plan of the session `source`. The current directory replaces the stored one if
/// `has_target_override` is true, the session is imported, or the stored directory does not exist.
fn restore_plan(store: &Store, source: &SessionInfo, has_target_override: bool) -> Result<Plan> {
    let mut snapshot = store.get_snapshot(&source.id)?;
    if has_target_override || source.imported || !Path::new(&snapshot.directory).is_dir() {
        snapshot.directory = std::env::current_dir()?.to_string_lossy().into_owned();
    }
    Plan::from_snapshot(&snapshot)
}

struct VerificationCounts {
    compared_count: u64,
    different_count: usize,
}

fn verify_session(store: &Store, source: &SessionInfo) -> Result<VerificationCounts> {
    let mut different_count = 0;
    let format_values = |values| format_escaped_json(&values, 100);
    let compared_count = verify_cases_against_seed(store, source, |difference| {
        different_count += 1;
        if different_count <= MAX_LISTED_DIFFERENCES {
            let (stored_values, regenerated_values) =
                (format_values(difference.was), format_values(difference.now));
            output::print_stderr(format_args!(
                "case {} was stored as {stored_values}, and the seed now generates {regenerated_values}",
                difference.index
            ));
        }
    })?;
    let seed = source.seed;
    output::print_stderr(format_args!(
        "verified {} against seed {seed}: {different_count} differ",
        format_count(compared_count, "case")
    ));
    Ok(VerificationCounts { compared_count, different_count })
}

/// Prints the target and build commands of an untrusted session, and marks the session as trusted.
/// Fails unless `has_trust_flag` is true or the user confirms.
fn confirm_trust(
    store: &Store,
    source: &SessionInfo,
    plan: &Plan,
    has_trust_flag: bool,
) -> Result<()> {
    let mut commands = plan.target.as_ref().map_or("", |target| target.description()).to_owned();
    if let Some(BuildSpec::Command { command }) = &plan.build {
        commands += &format!("\nbuild: {}", command.join(" "));
    }
    if source.trusted || commands.is_empty() {
        return Ok(());
    }
    output::print_stderr(format_args!(
        "session {} was imported from a bundle. In {}, it runs:",
        shorten_id(&source.id),
        display(plan.source.directory.as_os_str().as_encoded_bytes())
    ));
    commands.lines().for_each(|line| output::print_stderr(format_args!("  {}", display(line))));
    if !has_trust_flag {
        let mut answer = String::new();
        if std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
            output::print_stderr("Run this? [y/N]");
            std::io::stdin().read_line(&mut answer)?;
        }
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Err(Error::new("the imported session is not trusted, so no command was run")
                .with_help("if you trust the commands listed above, add --trust"));
        }
    }
    store.mark_session_trusted(&source.id)
}
