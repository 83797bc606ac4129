//! `sortie charter`: lists and edits the charter queue.

use super::sessions::print_rows;
use super::{Exit, Globals, output};
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::report::tables;
use crate::session::get_tester_name;
use crate::store::{Charter, CharterStage};
use crate::unicode::display;

/// List, add, take or drop queued charters
#[derive(Debug, clap::Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "Examples:
  sortie charter add 'Right-to-left names in the greeting' --plan signup.toml
  sortie charter
  sortie open signup.toml --charter \"$(sortie charter take)\""
)]
pub struct Args {
    /// Also list taken and dropped charters
    #[arg(long)]
    all: bool,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// Queue a charter
    Add {
        /// The goal of the session
        #[arg(required = true)]
        text: Vec<String>,
        /// The plan to use for the charter
        #[arg(long)]
        plan: Option<String>,
        /// The tester to assign the charter to [default: anyone]
        #[arg(long, value_name = "NAME")]
        tester: Option<String>,
    },
    /// Take a charter and print it; your next session with that charter is linked to it
    Take {
        /// A unique prefix of the charter id [default: the oldest that is available to you]
        charter: Option<String>,
    },
    /// Remove a charter from the queue
    Drop {
        /// A unique prefix of the charter id
        charter: String,
    },
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let charter = match args.action {
        None => {
            let mut charters = globals.open_store()?.list_charters()?;
            charters.retain(|charter| args.all || charter.stage == CharterStage::Queued);
            return print_rows(
                &charters,
                "charters are queued",
                globals,
                tables::build_charter_table,
            );
        }
        Some(Action::Add { text, plan, tester: assignee }) => {
            let charter = Charter {
                plan,
                tester: assignee,
                ..Charter::new(&text.join(" "), &get_tester_name())?
            };
            globals.create_store()?.queue_charter(&charter)?;
            charter
        }
        Some(Action::Take { charter }) => {
            globals.open_store()?.take_charter(charter.as_deref(), &get_tester_name())?
        }
        Some(Action::Drop { charter }) => globals.open_store()?.drop_charter(&charter)?,
    };
    let plan = charter
        .plan
        .as_ref()
        .map(|plan| format!("; its plan is {}", display(plan)))
        .unwrap_or_default();
    output::print_stderr(format_args!(
        "charter {} is {}{plan}",
        shorten_id(&charter.id),
        charter.stage
    ));
    if globals.json {
        output::print_json(&charter)?;
    } else if charter.stage == CharterStage::Taken {
        output::print_stdout(output::escape_if_terminal(&charter.text))?;
    }
    Ok(Exit::Success)
}
