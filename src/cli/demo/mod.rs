//! `sortie demo`: runs a regular session against a built-in target with injected faults.

pub mod service;

use super::run_flags::{CaseFlags, SessionFlags};
use super::{Exit, Globals, headless, open};
use crate::model::error::Result;
use crate::model::job::Task;
use crate::plan::Plan;
use crate::session::Session;
use crate::store::Store;
use crate::tui::Launch;

const PLAN: &str = include_str!("../../../sessions/demo.toml");

/// Watch sortie find and explain the faults injected into a small sign-up service
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  sortie demo\n  sortie demo --headless --seed 7")]
pub struct Args {
    /// Run without the TUI; implied if there is no terminal
    #[arg(long)]
    headless: bool,
    #[command(flatten)]
    case_flags: CaseFlags,
    #[command(flatten)]
    session: SessionFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let temp_directory = tempfile::tempdir()?;
    // Ignore `SORTIE_STORE`, which points to real data. Use a persistent store only if `--store`
    // specifies one.
    let explicit_path = globals
        .store
        .clone()
        .filter(|path| std::env::var_os("SORTIE_STORE").is_none_or(|env_path| *path != env_path));
    let store_path = explicit_path.unwrap_or_else(|| temp_directory.path().join("demo.db"));
    let plan = Plan::parse(PLAN, "demo.toml", temp_directory.path())?;
    let (options, job_count) = (
        args.session.apply_to_options(args.case_flags.into_options()),
        args.session.get_job_count(),
    );
    if open::has_terminal() && !args.headless && !globals.json {
        let launch =
            Launch::Start { plan: plan.into(), task: Task::Explore, options: options.into() };
        return open::launch_tui(&store_path, launch, job_count, globals);
    }
    let session = Session::start_session(
        Store::open_or_create_store(&store_path)?,
        plan,
        Task::Explore,
        options,
    )?;
    Ok(match headless::run_and_report_session(session, job_count, globals)? {
        // The demo is expected to find the injected faults.
        Exit::Failures => Exit::Success,
        exit => exit,
    })
}
