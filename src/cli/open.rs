//! `sortie`, `sortie open` and `sortie resume`: the commands that launch the TUI.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use super::run_flags::{CaseFlags, JobsFlag, SessionFlags};
use super::{Exit, Globals, headless, outcome};
use crate::model::error::{Error, Result};
use crate::model::job::Task;
use crate::model::session::SessionKind;
use crate::plan::Plan;
use crate::platform;
use crate::session::Session;
use crate::session::query::Summary;
use crate::store::Store;
use crate::tui::{self, Launch};

/// Open a plan in the TUI: test its cases manually, or watch its target run
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  sortie open plan.toml --build v1.4")]
pub struct Args {
    /// The plan to open
    plan: PathBuf,
    #[command(flatten)]
    case_flags: CaseFlags,
    #[command(flatten)]
    session: SessionFlags,
}

/// Resume a session at the case where it stopped
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  sortie resume\n  sortie resume 3fa9 --headless")]
pub struct ResumeArgs {
    /// A unique prefix of the session id [default: the newest that has not ended]
    session: Option<String>,
    /// Run an automatic session without the TUI; implied if there is no terminal
    #[arg(long)]
    headless: bool,
    #[command(flatten)]
    jobs: JobsFlag,
}

/// Returns true if stdin and stdout are both terminals, as the TUI requires.
pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

/// Runs the TUI on the store at `store_path`, then prints the outcome of the session that was open,
/// if any.
pub fn launch_tui(
    store_path: &Path,
    launch: Launch,
    job_count: usize,
    globals: &Globals,
) -> Result<Exit> {
    if !has_terminal() {
        return Err(Error::new("the TUI requires a terminal on stdin and stdout").with_help(
            "`sortie run` tests a program without a terminal, and `sortie --help` lists every command",
        ));
    }
    if let Some(session) = tui::run_interface(store_path, launch, job_count)? {
        let store = Store::open_store(store_path)?;
        outcome::print_outcome(&store, &Summary::load_summary(&store, &session)?, globals)?;
    }
    let is_interrupted = platform::install_interrupt_handler()?.load(Ordering::Relaxed);
    Ok(if is_interrupted { Exit::Interrupted } else { Exit::Success })
}

pub fn open_home_screen(globals: &Globals) -> Result<Exit> {
    launch_tui(&globals.locate_store()?, Launch::Home, 1, globals)
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let (plan, options) = (
        Plan::load(&args.plan)?.into(),
        args.session.apply_to_options(args.case_flags.into_options()).into(),
    );
    let launch = Launch::Start { plan, task: Task::Explore, options };
    launch_tui(&globals.locate_store()?, launch, args.session.get_job_count(), globals)
}

pub fn resume_session(args: ResumeArgs, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let find_unfinished_session = || {
        store.list_sessions().map(|sessions| {
            sessions.into_iter().find(|info| info.end_reason.is_none() && !info.imported)
        })
    };
    let info = match &args.session {
        Some(name) => store.get_session(name)?,
        None => find_unfinished_session()?.map_or_else(|| store.get_session("last"), Ok)?,
    };
    if info.kind == SessionKind::Manual || (has_terminal() && !args.headless && !globals.json) {
        return launch_tui(
            &globals.locate_store()?,
            Launch::Resume(info.id),
            args.jobs.get_job_count(),
            globals,
        );
    }
    headless::run_and_report_session(
        Session::resume_session(store, &info.id)?,
        args.jobs.get_job_count(),
        globals,
    )
}
