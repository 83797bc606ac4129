//! `sortie export`: writes sessions to a bundle.

use std::path::PathBuf;

use super::destination::{Content, write_output};
use super::sessions::FilterFlags;
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::ids::SessionId;
use crate::report::SessionFilter;
use crate::report::format::format_count;

/// Write sessions as a bundle, to commit or to import into another store
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie export last -o sessions/names.jsonl
  sortie export --build 1.4 -o sessions/1.4.jsonl
  sortie export --all | gzip > everything.jsonl.gz")]
pub struct Args {
    /// Unique prefixes of the session ids, or `last`
    sessions: Vec<String>,
    /// Export every session and the charter queue
    #[arg(long, conflicts_with = "sessions")]
    all: bool,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let (store, filter) = (globals.open_store()?, SessionFilter::from(args.filter));
    if args.sessions.is_empty() && !args.all && filter == SessionFilter::default() {
        return Err(Error::new("no session is selected")
            .with_help("pass session ids, a filter flag, or --all"));
    }
    let requested_ids: Vec<SessionId> =
        args.sessions.iter().map(|name| Ok(store.get_session(name)?.id)).collect::<Result<_>>()?;
    let selected_ids = filter.list_sessions(&store)?.into_iter().map(|row| row.info.id);
    let selected_ids: Vec<SessionId> =
        selected_ids.filter(|id| requested_ids.is_empty() || requested_ids.contains(id)).collect();
    if selected_ids.is_empty() && (!args.all || store.list_charters()?.is_empty()) {
        return Err(Error::new("no stored session matches the session ids and filter flags")
            .with_help("`sortie sessions` lists the stored sessions"));
    }
    let export_counts = write_output(args.output.as_deref(), Content::Bundle, &store, |writer| {
        store.export_bundle(&selected_ids, args.all, writer)
    })?;
    if globals.json && args.output.is_some() {
        output::print_json(&export_counts)?;
    } else {
        output::print_stderr(format_args!(
            "exported {} with {}",
            format_count(export_counts.session_count, "session"),
            format_count(export_counts.case_count, "case")
        ));
    }
    Ok(Exit::Success)
}
