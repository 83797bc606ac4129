//! `sortie show`: prints the details of one session.

use std::fmt::Write;

use itertools::Itertools;

use super::{Exit, Globals, outcome, output};
use crate::model::error::Result;
use crate::report::format::{self, format_timestamp};
use crate::session::query::Summary;
use crate::store::{Note, Store};
use crate::unicode::display;

/// Show one session: its charter, findings and notes
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  sortie show last\n  sortie show 3fa9 --plan > plan.toml")]
pub struct Args {
    /// A unique prefix of the session id, or `last`
    #[arg(default_value = "last")]
    session: String,
    /// Print the session's stored plan instead
    #[arg(long)]
    plan: bool,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let summary = Summary::load_summary(&store, &args.session)?;
    let notes = store.list_notes(Some(&summary.info.id))?;
    if args.plan {
        output::print_stdout(output::escape_if_terminal(
            store.get_snapshot(&summary.info.id)?.text.trim_end(),
        ))?;
    } else if globals.json {
        let mut json = outcome::build_json(&store, &summary)?;
        json["notes"] = serde_json::to_value(notes)?;
        output::print_json(&json)?;
    } else {
        let paragraphs =
            [format_heading(&store, &summary)?, outcome::format_outcome(&store, &summary)?]
                .into_iter()
                .chain(notes.iter().map(format_note));
        output::print_stdout(paragraphs.format("\n\n"))?;
    }
    Ok(Exit::Success)
}

fn format_heading(store: &Store, summary: &Summary) -> Result<String> {
    let info = &summary.info;
    let row = store.list_session_rows()?.into_iter().find(|row| row.info.id == info.id);
    let mut attributes = row
        .map(|row| format::list_session_properties(store, &row))
        .transpose()?
        .unwrap_or_default();
    // Remove the attributes that `format_outcome` also prints.
    attributes.retain(|(label, _)| {
        *label != "verdicts" && (*label != "concluded" || summary.get_abort_reason().is_some())
    });
    let origins = summary
        .origins
        .iter()
        .map(|(origin, verdicts)| format!("{} {origin}", verdicts.count_all_cases()));
    attributes.push(("cases", origins.format(", ").to_string()));
    attributes.push((
        "made by",
        display(format!("sortie {}, Unicode {}", info.tool_version, info.unicode_version)),
    ));
    Ok(attributes.iter().map(|(label, value)| format!("{label:<11} {value}")).join("\n"))
}

fn format_note(note: &Note) -> String {
    let case = note.case.map(|index| format!(" on case {index}")).unwrap_or_default();
    let mut text = format!(
        "{}{case}, by {} at {}",
        note.kind,
        display(&note.author),
        format_timestamp(note.written_at)
    );
    for line in note
        .text
        .lines()
        .map(display)
        .chain(note.attachments.iter().map(|path| format!("attached: {}", display(path))))
    {
        let _ = write!(text, "\n  {line}");
    }
    text
}
