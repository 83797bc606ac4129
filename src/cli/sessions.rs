//! `sortie sessions`: lists sessions, and defines the session filter flags that other commands
//! share.

use std::io::Write;

use serde::Serialize;

use super::run_flags::build_enum_parser;
use super::{Exit, Globals, output};
use crate::model::error::Result;
use crate::model::observation::Verdict;
use crate::report::{
    SessionFilter, Table, parse_day_end, parse_day_start, sum_time_by_area, tables,
};

/// List sessions, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie sessions --verdict fail --since 7d
  sortie sessions --unreviewed --area accounts
  sortie sessions --by-area --build 1.4")]
pub struct Args {
    /// Sum the session time by area instead: setup, testing and investigation
    #[arg(long)]
    by_area: bool,
    #[command(flatten)]
    filter: FilterFlags,
}

/// The flags that filter sessions.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Session filters")]
pub struct FilterFlags {
    /// Only sessions of the plan with this name
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
    /// Only sessions of this tester
    #[arg(long, value_name = "NAME")]
    tester: Option<String>,
    /// Only sessions whose plan has this area
    #[arg(long, value_name = "NAME")]
    area: Option<String>,
    /// Only sessions on this build
    #[arg(long, value_name = "LABEL")]
    build: Option<String>,
    /// Only sessions started on or after this day: 2027-01-31, today, yesterday or 7d
    #[arg(long, value_name = "DAY", value_parser = parse_day_start)]
    since: Option<i64>,
    /// Only sessions started on or before this day
    #[arg(long, value_name = "DAY", value_parser = parse_day_end)]
    until: Option<i64>,
    /// Only sessions started on this day
    #[arg(long, value_name = "DAY", conflicts_with_all = ["since", "until"], value_parser = parse_day_range)]
    date: Option<(i64, i64)>,
    /// Only sessions with a case that has this verdict; for `pass`, sessions in which every case
    /// passed
    #[arg(long, ignore_case = true, value_parser = build_enum_parser::<Verdict>())]
    verdict: Option<Verdict>,
    /// Only sessions that are not marked as reviewed
    #[arg(long)]
    unreviewed: bool,
}

fn parse_day_range(text: &str) -> Result<(i64, i64)> {
    Ok((parse_day_start(text)?, parse_day_end(text)?))
}

impl From<FilterFlags> for SessionFilter {
    fn from(flags: FilterFlags) -> Self {
        let FilterFlags { plan, tester, area, build, since, until, date, verdict, unreviewed } =
            flags;
        let (since, until) = date.map_or((since, until), |(start, end)| (Some(start), Some(end)));
        Self { plan, tester, area, build, since, until, verdict, unreviewed }
    }
}

/// Prints `rows` as JSON Lines, or as the table from `build_table`. If `rows` is empty, prints "no
/// `description`" to stderr.
pub fn print_rows<T: Serialize>(
    rows: &[T],
    description: &str,
    globals: &Globals,
    build_table: impl FnOnce(&[T]) -> Table,
) -> Result<Exit> {
    if rows.is_empty() {
        output::print_stderr(format_args!("no {description}"));
    } else if globals.json {
        let mut writer = output::open_stdout();
        rows.iter().try_for_each(|row| output::write_json(&mut writer, row))?;
        writer.flush()?;
    } else {
        output::print_stdout(build_table(rows).remove_columns(&[]).to_string())?;
    }
    Ok(Exit::Success)
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let rows = SessionFilter::from(args.filter).list_sessions(&globals.open_store()?)?;
    if args.by_area {
        return print_rows(&sum_time_by_area(&rows), "sessions", globals, tables::build_time_table);
    }
    print_rows(&rows, "sessions", globals, |rows| {
        tables::build_session_table(rows).remove_columns(&["kind", "seed", "charter"])
    })
}
