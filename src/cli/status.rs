//! `sortie status`: reports the status of each partition on a build.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Exit, Globals, output};
use crate::evidence::{BOUND_CAVEAT, PartitionState};
use crate::model::error::Result;
use crate::report::format::{format_build_label, format_count, format_state_counts};
use crate::report::{Overview, PlanStatus, ReportSubject, Table, Trend, tables};
use crate::store::Store;
use crate::unicode::escape_and_truncate;

/// Show the status of each partition on a build, worst first; exit 0 only if every goal is met
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie status signup.toml
  sortie status plans/*.toml --build 1.4 --json
  sortie status --trend")]
pub struct Args {
    /// Plan files, or the names of plans in the store [default: every plan in the store]
    plans: Vec<String>,
    /// The build to evaluate [default: the plan file's build, else that of the plan's last session]
    #[arg(long, value_name = "LABEL")]
    build: Option<String>,
    /// Also show the results by build, and the age of the static data
    #[arg(long)]
    trend: bool,
}

/// Resolves `names` to plans, or returns every stored plan if `names` is empty.
fn resolve_subjects(
    store: &Store,
    names: &[String],
    build: Option<&str>,
) -> Result<Vec<ReportSubject>> {
    match names {
        [] => ReportSubject::load_all_subjects(store, build),
        _ => {
            names.iter().unique().map(|name| ReportSubject::from_name(store, name, build)).collect()
        }
    }
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let store = globals.open_store()?;
    let subjects = resolve_subjects(&store, &args.plans, args.build.as_deref())?;
    let overview = Overview::from_subjects(&store, &subjects)?;
    let trends =
        subjects.iter().filter(|_| args.trend).map(|subject| Trend::from_subject(&store, subject));
    let trends: Vec<Trend> = trends.collect::<Result<_>>()?;
    if globals.json {
        output::print_json(&build_json(&overview, &trends))?;
    } else if !overview.plans.is_empty() {
        output::print_stdout(format_status(&overview, &trends))?;
    }
    if overview.plans.is_empty() {
        output::print_stderr(
            "nothing has been tested: the store contains no run or session of a plan",
        );
    }
    Ok(if overview.compute_state() == PartitionState::Met { Exit::Success } else { Exit::Failures })
}

fn build_json(overview: &Overview, trends: &[Trend]) -> Json {
    fn add_plan_key<'a>(
        status: &'a PlanStatus,
        items: &'a [impl serde::Serialize],
    ) -> impl Iterator<Item = Json> + 'a {
        items.iter().map(|item| {
            let mut item = json!(item);
            item["plan"] = json!(status.plan);
            item
        })
    }
    let plans = overview.plans.iter();
    let build_plan_json = |status: &PlanStatus| {
        json!({ "plan": status.plan, "build": status.build, "state": status.state, "states": status.count_states(), "goal": status.goal,
                "loose_findings": status.unscoped_finding_ids })
    };
    let mut json = json!({
        "build": plans.clone().map(|status| &status.build).all_equal_value().ok(),
        "state": overview.compute_state(),
        "partitions": plans.clone().flat_map(|status| add_plan_key(status, &status.partitions)).collect::<Json>(),
        "coverage": plans.clone().flat_map(|status| add_plan_key(status, &status.coverage)).collect::<Json>(),
        "plans": plans.map(build_plan_json).collect::<Json>(),
        "areas": overview.areas,
        "caveat": BOUND_CAVEAT,
    });
    if !trends.is_empty() {
        json["trends"] = json!(trends);
    }
    json
}

fn format_status(overview: &Overview, trends: &[Trend]) -> String {
    let format_table = |table: Table, hidden_columns: &[&str]| {
        (!table.rows.is_empty()).then(|| table.remove_columns(hidden_columns).to_string())
    };
    let mut paragraphs = Vec::new();
    for status in &overview.plans {
        let build = status.build.as_deref().map(|build| {
            format!(" on build {}", escape_and_truncate(format_build_label(build), 60))
        });
        let (plan, build) = (escape_and_truncate(&status.plan, 80), build.unwrap_or_default());
        paragraphs.push(format!("{plan}{build}: {}\ngoal: {}", status.state, status.format_goal()));
        let mut plan_tables = vec![
            tables::build_partition_table(&status.plan, None, &status.partitions),
            tables::build_coverage_table(status),
        ];
        let trend = trends.iter().find(|trend| trend.plan == status.plan);
        plan_tables.extend(trend.into_iter().flat_map(|trend| {
            [tables::build_trend_table(trend), tables::build_static_set_table(trend)]
        }));
        paragraphs
            .extend(plan_tables.into_iter().filter_map(|table| format_table(table, &["plan"])));
        paragraphs.extend(trend.filter(|trend| trend.omitted_build_count > 0).map(|trend| {
            format!("not shown: {}", format_count(trend.omitted_build_count, "build"))
        }));
    }
    paragraphs.extend(
        format_table(tables::build_plan_table(overview), &[]).filter(|_| overview.plans.len() > 1),
    );
    paragraphs.extend(format_table(tables::build_area_table(overview), &[]));
    paragraphs.push(format!(
        "{}: {}.\n{BOUND_CAVEAT}",
        overview.format_verdict(),
        format_state_counts(&overview.count_states())
    ));
    paragraphs.join("\n\n")
}
