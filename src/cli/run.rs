//! `sortie run`: runs an automatic session without the TUI.

use std::path::PathBuf;

use super::run_flags::{CaseFlags, CommandFlags, SessionFlags, ShardFlag};
use super::text_flags::TextFlags;
use super::{Exit, Globals, headless};
use crate::model::error::{Error, Result};
use crate::model::job::{Options, Task};
use crate::plan::Plan;
use crate::session::Session;

/// Test a program with generated data, minimize and explain each failure, and record the session
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie run plan.toml --build v1.4
  sortie run --echo -- jq -Rsj .
  sortie run --script Latin,Han --length 1..40 -n 500 -- ./signup {value}")]
pub struct Args {
    /// The plan to run; without one, pass a command after `--`
    #[arg(conflicts_with_all = CommandFlags::ARGUMENT_IDS)]
    plan: Option<PathBuf>,
    #[command(flatten)]
    case_flags: CaseFlags,
    #[command(flatten)]
    shard: ShardFlag,
    #[command(flatten)]
    session: SessionFlags,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    command: CommandFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = match (&args.plan, args.text.to_spec()) {
        (None, text) => args.command.build_plan(text.as_ref())?,
        (Some(path), None) => Plan::load(path)?,
        (Some(_), Some(_)) => {
            return Err(Error::new("text flags cannot be used with a plan")
                .with_help("specify the text in the plan's partitions"));
        }
    };
    if plan.target.is_none() {
        return Err(Error::new("the plan has no [target], so it requires manual testing")
            .with_help("open it with `sortie open`, or add a [target]"));
    }
    let options = args
        .session
        .apply_to_options(Options { shard: args.shard.shard, ..args.case_flags.into_options() });
    let session = Session::start_session(globals.create_store()?, plan, Task::Explore, options)?;
    headless::run_and_report_session(session, args.session.get_job_count(), globals)
}
