//! `sortie review`: sets the review status of a session.

use serde_json::json;

use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::session::get_tester_name;
use crate::store::{Note, NoteKind, ReviewAction};

/// Mark a session reviewed, and comment on it
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie review 3fa9
  sortie review 3fa9 --comment 'Try the same names in the address form'
  sortie review 3fa9 --comment 'Which browser was this?' --pending")]
pub struct Args {
    /// A unique prefix of the session id, or `last`
    session: String,
    /// A comment to add to the session's notes
    #[arg(short = 'm', long, value_name = "TEXT")]
    comment: Option<String>,
    /// Keep or mark the session as unreviewed
    #[arg(long)]
    pending: bool,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let (store, author) = (globals.open_store()?, get_tester_name());
    let id = store.get_session(&args.session)?.id;
    if let Some(text) = args.comment {
        if text.trim().is_empty() {
            return Err(Error::new("the comment is empty"));
        }
        store.save_note(&Note::new(&id, NoteKind::Comment, text, author.clone())?)?;
    }
    store.record_review_event(
        &id,
        if args.pending { ReviewAction::Unreviewed } else { ReviewAction::Reviewed },
        &author,
        None,
    )?;
    if globals.json {
        output::print_json(
            &json!({ "session": id, "reviewer": (!args.pending).then_some(author) }),
        )?;
    } else {
        output::print_stderr(format_args!(
            "session {} {}",
            shorten_id(&id),
            if args.pending { "is pending review" } else { "is reviewed" }
        ));
    }
    Ok(Exit::Success)
}
