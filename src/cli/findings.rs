//! `sortie findings`: lists findings, shows one, or sets its status.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::run_flags::build_enum_parser;
use super::sessions::print_rows;
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::model::finding::FindingStatus;
use crate::model::ids::{FindingId, shorten_id};
use crate::report::{FindingRow, ReportSubject, format, tables};
use crate::session::get_tester_name;
use crate::store::Store;

/// List findings, show one with its history, or set its status
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie findings --status open,flaky
  sortie findings 7c1e
  sortie findings 7c1e --set known --ticket SHOP-412
  sortie findings 7c1e --set not-a-bug --reason 'Names are trimmed on purpose'")]
pub struct Args {
    /// A unique prefix of one finding's id
    finding: Option<String>,
    /// List only the findings of this plan (a file or a name)
    #[arg(long, conflicts_with = "finding")]
    plan: Option<String>,
    /// List only the findings that failed on this build
    #[arg(long, value_name = "LABEL", conflicts_with = "finding")]
    build: Option<String>,
    /// List only the findings with these statuses
    #[arg(long, value_name = "STATUS,…", value_delimiter = ',', ignore_case = true, value_parser = build_enum_parser::<FindingStatus>(), conflicts_with = "finding")]
    status: Vec<FindingStatus>,
    /// Set the finding's status; `known` does not fail a job, and requires a ticket
    #[arg(long, value_name = "STATUS", requires = "finding", ignore_case = true, value_parser = build_enum_parser::<FindingStatus>())]
    set: Option<FindingStatus>,
    /// The finding's ticket; without --set, it sets the status to `known`
    #[arg(long, requires = "finding")]
    ticket: Option<String>,
    /// The reason to record in the finding's history
    #[arg(long, value_name = "TEXT", requires = "set")]
    reason: Option<String>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let Some(prefix) = &args.finding else {
        let rows = select_findings(&store, &args)?;
        let build_table =
            |_: &[Json]| tables::build_finding_table(&rows, 32).remove_columns(&["partitions"]);
        return print_rows(
            &rows.iter().map(build_finding_json).collect_vec(),
            "findings",
            globals,
            build_table,
        );
    };
    let status = args.set.or(args.ticket.as_ref().map(|_| FindingStatus::Known));
    let finding = match status {
        Some(status) => store.record_decision(
            prefix,
            status,
            args.ticket.as_deref(),
            &get_tester_name(),
            args.reason.as_deref(),
        )?,
        None => store.get_finding(prefix)?,
    };
    let row = FindingRow::load_finding_rows(&store, Some(&finding.plan))?
        .into_iter()
        .find(|row| row.finding.id == finding.id);
    let row =
        row.ok_or_else(|| Error::new("the finding was concurrently merged into another finding"))?;
    let history = store.list_finding_events(&finding.id)?;
    if globals.json {
        let mut json = build_finding_json(&row);
        json["history"] = json!(history);
        output::print_json(&json)?;
    } else if status.is_some() {
        output::print_stderr(format_args!(
            "finding {} is {}",
            shorten_id(&finding.id),
            finding.status
        ));
    } else {
        let attributes = format::list_finding_properties(&row)
            .into_iter()
            .map(|(label, value)| format!("{label:<10} {value}"))
            .join("\n");
        output::print_stdout(format_args!(
            "{attributes}\n\n{}",
            tables::build_history_table(&finding.plan, &history).remove_columns(&[])
        ))?;
    }
    Ok(Exit::Success)
}

fn select_findings(store: &Store, args: &Args) -> Result<Vec<FindingRow>> {
    // Pass a placeholder build to skip resolving the plan's build label, which the list does not
    // use.
    let plan = args
        .plan
        .as_ref()
        .map(|name| ReportSubject::from_name(store, name, Some("any")))
        .transpose()?;
    let mut rows = FindingRow::load_finding_rows(
        store,
        plan.as_ref().map(|subject| subject.plan.metadata.name.as_str()),
    )?;
    rows.retain(|row| args.status.is_empty() || args.status.contains(&row.finding.status));
    if let Some(build) = &args.build {
        let plans = rows.iter().map(|row| &row.finding.plan).unique();
        let failed_ids: Vec<FindingId> = plans
            .map(|plan| store.list_findings_on_build(plan, build))
            .flatten_ok()
            .try_collect()?;
        rows.retain(|row| failed_ids.contains(&row.finding.id));
    }
    Ok(rows)
}

fn build_finding_json(FindingRow { finding, partitions, first_occurrence }: &FindingRow) -> Json {
    let details = &finding.details;
    json!({
        "id": finding.id, "plan": finding.plan, "status": finding.status, "ticket": finding.ticket,
        "minimal": details.minimal_case.input.values, "cause": details.explanation, "focus": details.minimal_case.focus,
        "partitions": partitions, "expected": details.minimal_case.expectation.expected, "observed": details.observation.observed,
        "symptom": details.observation.symptom, "message": details.observation.message, "opened": finding.opened_at,
        "changed": finding.changed_at, "first": first_occurrence,
    })
}
