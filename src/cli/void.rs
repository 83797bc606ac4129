//! `sortie void`: excludes a session from the evidence, or restores it.

use itertools::Itertools;
use serde_json::json;

use super::{Exit, Globals, output};
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::session::get_tester_name;
use crate::store::ReviewAction;

/// Exclude an invalid session's passes from the evidence; the session and its findings stay stored
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie void 3fa9 --reason 'It ran against the mock server'\n  sortie void 3fa9 --undo"
)]
pub struct Args {
    /// A unique prefix of the session id, or `last`
    session: String,
    /// Why the session is invalid
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Restore a voided session to the evidence
    #[arg(long)]
    undo: bool,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let id = store.get_session(&args.session)?.id;
    store.record_review_event(
        &id,
        if args.undo { ReviewAction::Restored } else { ReviewAction::Voided },
        &get_tester_name(),
        args.reason.as_deref(),
    )?;
    let findings = store.list_occurrences(&id)?.into_iter().map(|occurrence| occurrence.finding);
    let unresolved_ids = findings
        .filter(|finding| finding.status.is_unresolved())
        .map(|finding| finding.id)
        .collect_vec();
    if globals.json {
        output::print_json(
            &json!({ "session": id, "voided": store.get_session(&id)?.voided, "unresolved": unresolved_ids }),
        )?;
    } else if args.undo {
        output::print_stderr(format_args!(
            "session {} is restored to the evidence",
            shorten_id(&id)
        ));
    } else {
        output::print_stderr(format_args!(
            "session {} is voided: its passes are excluded from the evidence",
            shorten_id(&id)
        ));
        if !unresolved_ids.is_empty() {
            output::print_stderr(format_args!(
                "unresolved findings of the session: {}",
                unresolved_ids.iter().map(|id| shorten_id(id)).join(", ")
            ));
        }
    }
    Ok(Exit::Success)
}
