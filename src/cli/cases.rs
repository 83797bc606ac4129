//! `sortie cases`: lists the recorded cases of a session.

use std::io::Write;

use serde::Serialize;

use super::run_flags::build_enum_parser;
use super::{Exit, Globals, output};
use crate::model::case::{Record, Step};
use crate::model::error::Result;
use crate::model::ids::PartitionId;
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::Origin;
use crate::model::value::{Value, Values};
use crate::report::format::format_case_input;
use crate::unicode::escape_and_truncate;

/// List a session's cases, in order
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie cases last --verdict fail\n  sortie cases 3fa9 --only random --json"
)]
pub struct Args {
    /// A unique prefix of the session id, or `last`
    #[arg(default_value = "last")]
    session: String,
    /// Only cases with these verdicts
    #[arg(long, value_name = "VERDICT,…", value_delimiter = ',', ignore_case = true, value_parser = build_enum_parser::<Verdict>())]
    verdict: Vec<Verdict>,
    /// Only cases of these origins
    #[arg(long, value_name = "ORIGIN,…", value_delimiter = ',', ignore_case = true, value_parser = build_enum_parser::<Origin>())]
    only: Vec<Origin>,
}

#[derive(Serialize)]
struct CaseJson<'a> {
    index: u64,
    origin: Origin,
    focus: Option<&'a str>,
    values: &'a Values,
    expected: Expected,
    observed: Option<Observed>,
    verdict: Option<Verdict>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    partitions: &'a [PartitionId],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    steps: &'a [Step],
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    symptom: Option<String>,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<&'a str>,
}

impl<'a> From<&'a Record> for CaseJson<'a> {
    fn from(record: &'a Record) -> Self {
        let (case, observation) = (&record.case, record.get_observation());
        Self {
            index: record.index,
            origin: case.get_origin(),
            focus: case.focus.as_deref(),
            values: &case.input.values,
            expected: case.expectation.expected,
            observed: observation.map(|observation| observation.observed),
            verdict: record.get_verdict(),
            partitions: &case.cells,
            steps: &case.input.steps,
            step: observation.and_then(|observation| observation.step),
            symptom: observation
                .filter(|observation| !observation.symptom.is_none())
                .map(|observation| observation.symptom.to_string()),
            message: observation.map_or("", |observation| &observation.message),
            output: observation.and_then(|observation| observation.output.as_ref()),
            finding: record.finding.as_deref(),
        }
    }
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let mut writer = output::open_stdout();
    store.for_each_case(&store.get_session(&args.session)?.id, 0, |record| {
        let matches_verdict = args.verdict.is_empty()
            || record.get_verdict().is_some_and(|verdict| args.verdict.contains(&verdict));
        if matches_verdict
            && (args.only.is_empty() || args.only.contains(&record.case.get_origin()))
        {
            if globals.json {
                output::write_json(&mut writer, &CaseJson::from(&record))?
            } else {
                write_row(&mut writer, &record)?
            }
        }
        Ok(true)
    })?;
    writer.flush()?;
    Ok(Exit::Success)
}

fn write_row(writer: &mut impl Write, record: &Record) -> Result<()> {
    let CaseJson { index, origin, focus, observed, verdict, .. } = record.into();
    let (verdict, observed): (&str, &str) =
        (verdict.map_or("waiting", Into::into), observed.map_or("", Into::into));
    let focus = escape_and_truncate(focus.unwrap_or("-"), 40);
    Ok(writeln!(
        writer,
        "{index:>6}  {verdict:<7}  {observed:<8}  {origin:<11}  {focus:<20}  {}",
        format_case_input(&record.case, 48)
    )?)
}
