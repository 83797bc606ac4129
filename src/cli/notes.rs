//! `sortie notes`: lists and searches notes.

use super::run_flags::build_enum_parser;
use super::sessions::{FilterFlags, print_rows};
use super::{Exit, Globals};
use crate::model::error::Result;
use crate::report::{SessionFilter, tables};
use crate::store::NoteKind;

/// List and search notes, oldest first
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie notes password reset\n  sortie notes --kind question --since 7d"
)]
pub struct Args {
    /// Words that a note must all contain, ignoring case
    words: Vec<String>,
    /// Only notes of these kinds
    #[arg(long, value_name = "KIND,…", value_delimiter = ',', ignore_case = true, value_parser = build_enum_parser::<NoteKind>())]
    kind: Vec<NoteKind>,
    /// Only the notes of this session: a unique prefix of its id, or `last`
    #[arg(long)]
    session: Option<String>,
    #[command(flatten)]
    filter: FilterFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let session = args.session.map(|name| store.get_session(&name)).transpose()?;
    let mut notes = SessionFilter::from(args.filter).list_notes(&store, &args.words.join(" "))?;
    notes.retain(|note| args.kind.is_empty() || args.kind.contains(&note.kind));
    notes.retain(|note| session.as_ref().is_none_or(|info| info.id == note.session));
    print_rows(&notes, "notes", globals, tables::build_note_table)
}
