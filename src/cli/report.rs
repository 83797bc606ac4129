//! `sortie report`: writes an HTML, Markdown, JUnit or XLSX report.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::destination::{Content, write_output};
use super::sessions::FilterFlags;
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::ids::SessionId;
use crate::report::{self, ReportContents, ReportSubject, SessionFilter};
use crate::store::Store;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum ReportFormat {
    /// One self-contained page with charts
    #[value(alias = "htm")]
    Html,
    /// Session sheets in Markdown
    #[value(alias = "markdown")]
    Md,
    /// JUnit XML, for a CI server
    #[value(alias = "xml")]
    Junit,
    /// An Excel workbook
    Xlsx,
}

/// Write a report on plans or on sessions
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie report -o report.html
  sortie report signup.toml --build 1.4 --format junit -o junit.xml
  sortie report last --format md")]
pub struct Args {
    /// Plan files, names of stored plans, or sessions [default: every plan in the store]
    #[arg(value_name = "PLAN|SESSION")]
    names: Vec<String>,
    /// The report format [default: from the extension of -o, else html]
    #[arg(long, ignore_case = true)]
    format: Option<ReportFormat>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    filter: FilterFlags,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let infer_format =
        || clap::ValueEnum::from_str(args.output.as_ref()?.extension()?.to_str()?, true).ok();
    let format = args.format.or_else(infer_format).unwrap_or(ReportFormat::Html);
    if globals.json {
        return Err(Error::new("`sortie report` does not support --json")
            .with_help("`sortie status --trend --json` prints the report data as JSON"));
    }
    if args.output.is_none()
        && stdout().is_terminal()
        && matches!(format, ReportFormat::Html | ReportFormat::Xlsx)
    {
        return Err(Error::new("cannot write the html or xlsx format to a terminal")
            .with_help("pass -o FILE or --format md"));
    }
    let (store, mut filter) = (globals.open_store()?, SessionFilter::from(args.filter));
    // `--build` selects the build to evaluate but does not filter sessions, because the charts link
    // to sessions of other builds.
    let build = filter.build.take();
    let bytes = store.run_read_transaction(|| {
        let (subjects, sessions) =
            resolve_subjects(&store, &args.names, build.as_deref(), &filter)?;
        let contents = ReportContents::from_subjects(&store, &subjects, &sessions, &filter)?;
        match format {
            ReportFormat::Html => report::render_html(&contents).map(String::into_bytes),
            ReportFormat::Md => report::render_markdown(&contents).map(String::into_bytes),
            ReportFormat::Junit => report::render_junit(&contents).map(String::into_bytes),
            ReportFormat::Xlsx => report::render_xlsx(&contents),
        }
    })?;
    write_output(args.output.as_deref(), Content::Report, &store, |writer| {
        Ok(writer.write_all(&bytes)?)
    })?;
    if let Some(path) = args.output.filter(|path| path != Path::new("-")) {
        output::print_stderr(format_args!(
            "wrote {}",
            crate::unicode::display(path.as_os_str().as_encoded_bytes())
        ));
    }
    Ok(Exit::Success)
}

/// Resolves `names` to plans and session ids. A session also selects its plan, on the session's
/// build unless `build` is set.
fn resolve_subjects(
    store: &Store,
    names: &[String],
    build: Option<&str>,
    filter: &SessionFilter,
) -> Result<(Vec<ReportSubject>, Vec<SessionId>)> {
    let (mut subjects, mut sessions) = (Vec::new(), Vec::new());
    for name in names {
        match store.get_session(name).ok().filter(|_| !Path::new(name).is_file()) {
            Some(info) => {
                subjects.push(ReportSubject::from_stored_plan(
                    store,
                    &info.plan,
                    build.or(Some(&info.build)),
                )?);
                sessions.push(info.id);
            }
            None => subjects.push(ReportSubject::from_name(store, name, build)?),
        }
    }
    if names.is_empty() {
        let plans = filter
            .list_sessions(store)?
            .into_iter()
            .map(|row| row.info.plan)
            .unique()
            .collect_vec();
        subjects = ReportSubject::load_all_subjects(store, build)?
            .into_iter()
            .filter(|subject| plans.contains(&subject.plan.metadata.name))
            .collect();
    }
    if subjects.is_empty() {
        return Err(Error::new("there is nothing to report on")
            .with_help("`sortie sessions` lists the stored sessions"));
    }
    Ok((
        subjects
            .into_iter()
            .unique_by(|subject| (subject.plan.metadata.name.clone(), subject.build.clone()))
            .collect(),
        sessions,
    ))
}
