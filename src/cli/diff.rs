//! `sortie diff`: compares two builds or two sessions.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Exit, Globals, output};
use crate::model::error::Result;
use crate::report::format::format_count;
use crate::report::{CaseChange, Diff, FindingChange, tables};
use crate::unicode::escape_and_truncate;

/// The maximum number of changed cases in text output.
const MAX_PRINTED_CASES: usize = 20;

/// Show what changed between two builds or two sessions
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  sortie diff 1.4 1.5 --plan signup\n  sortie diff 3fa9 last")]
pub struct Args {
    /// A build's label, a unique prefix of a session's id, or `last`
    from: String,
    /// The build or session to compare with FROM
    to: String,
    /// Compare only the builds of the plan with this name
    #[arg(long, value_name = "NAME")]
    plan: Option<String>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let mut diff =
        Diff::from_side_names(&globals.open_store()?, &args.from, &args.to, args.plan.as_deref())?;
    if globals.json {
        return output::print_json(&build_json(&diff)).map(|()| Exit::Success);
    }
    diff.cases.truncate(MAX_PRINTED_CASES);
    let mut paragraphs =
        tables::build_diff_tables(&diff).iter().map(ToString::to_string).collect_vec();
    let omitted_count = diff.changed_case_count - diff.cases.len() as u64;
    paragraphs.extend(
        (omitted_count > 0)
            .then(|| format!("and {}", format_count(omitted_count, "more changed case"))),
    );
    let changes = if paragraphs.is_empty() {
        ": nothing changed".into()
    } else {
        format!("\n\n{}", paragraphs.join("\n\n"))
    };
    output::print_stdout(format_args!(
        "from {} to {}{changes}",
        escape_and_truncate(&diff.from, 80),
        escape_and_truncate(&diff.to, 80)
    ))?;
    Ok(Exit::Success)
}

fn build_json(diff: &Diff) -> Json {
    let build_finding_json = |FindingChange { finding, change }: &FindingChange| {
        let details = &finding.details;
        json!({ "id": finding.id, "change": change, "minimal": details.minimal_case.input.values, "cause": details.explanation })
    };
    let build_case_json = |CaseChange {
                               session,
                               index,
                               case,
                               before: previous_verdict,
                               after: current_verdict,
                           }: &CaseChange| json!({ "session": session, "index": index, "focus": case.focus, "values": case.input.values, "was": previous_verdict, "now": current_verdict });
    json!({
        "from": diff.from, "to": diff.to, "facts": diff.properties, "partitions": diff.partitions,
        "findings": diff.findings.iter().map(build_finding_json).collect::<Json>(),
        "cases": diff.cases.iter().map(build_case_json).collect::<Json>(), "changed_cases": diff.changed_case_count,
    })
}
