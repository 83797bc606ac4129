//! `sortie note`: adds a note to a session.

use std::path::PathBuf;

use super::run_flags::build_enum_parser;
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::session::SessionKind;
use crate::session::get_tester_name;
use crate::store::{Note, NoteKind};

/// Add a note to your active session, linked to its current case
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie note 'The form forgets the name after an error'
  sortie note --kind bug --attach shot.png 'The greeting is cut short'")]
pub struct Args {
    /// The text of the note
    #[arg(required = true)]
    text: Vec<String>,
    /// The kind of note
    #[arg(long, default_value = "note", ignore_case = true, value_parser = build_enum_parser::<NoteKind>())]
    kind: NoteKind,
    /// A unique prefix of the session id [default: your newest open manual session, else the last]
    #[arg(long)]
    session: Option<String>,
    /// The index of the case to link the note to [default: the case that awaits a verdict]
    #[arg(long, value_name = "INDEX")]
    case: Option<u64>,
    /// A file to attach; only its path is stored
    #[arg(long, value_name = "FILE")]
    attach: Vec<PathBuf>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let (store, author, text) = (globals.open_store()?, get_tester_name(), args.text.join(" "));
    if text.trim().is_empty() {
        return Err(Error::new("the note is empty"));
    }
    let tester_sessions =
        store.list_sessions()?.into_iter().filter(|info| info.tester == author && !info.imported);
    let active_session = tester_sessions
        .filter(|info| info.kind == SessionKind::Manual && info.end_reason.is_none())
        .max_by_key(|info| info.updated_at);
    let session = match (&args.session, active_session) {
        (None, Some(info)) => info.id,
        (name, _) => store.get_session(name.as_deref().unwrap_or("last"))?.id,
    };
    let case = match args.case {
        Some(index) => Some(store.get_case(&session, index)?),
        None => store
            .list_latest_cases(&session, 1)?
            .pop()
            .filter(|last_record| last_record.result.is_none()),
    };
    let attachments = args
        .attach
        .iter()
        .map(|path| Note::resolve_attachment_path(path))
        .collect::<Result<_>>()?;
    let note = Note {
        case: case.map(|case| case.index),
        attachments,
        ..Note::new(&session, args.kind, text, author)?
    };
    store.save_note(&note)?;
    if globals.json {
        output::print_json(&note)?;
    } else {
        let case = note.case.map(|index| format!(", case {index}")).unwrap_or_default();
        output::print_stderr(format_args!("noted in session {}{case}", shorten_id(&session)));
    }
    Ok(Exit::Success)
}
