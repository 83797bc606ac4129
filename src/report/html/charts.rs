//! Builds the template data for a plan's charts, which have one column per build, and for its
//! highlighted findings.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::HtmlPage;
use crate::evidence::PartitionStatus;
use crate::model::finding::FindingStatus;
use crate::model::ids::PartitionId;
use crate::plan::SampleSizeRule;
use crate::report::format::{
    format_build_label, format_count, format_day, format_integer, format_percent,
};
use crate::report::{BuildPoint, FindingRow, Link, PlanStatus, Trend, tables};
use crate::unicode::{escape_and_truncate, escape_message};

/// The maximum number of partitions in the grid. Those with the worst state on any build are shown.
const MAX_ROWS: usize = 40;

/// The maximum number of highlighted findings per plan.
const MAX_HIGHLIGHTS: usize = 3;

/// Formats the height of a bar as a percentage of `max_value`. A positive `value` gets at least 2%,
/// so that it is visible.
fn format_bar_height(value: f64, max_value: f64) -> String {
    format!("{:.1}", if value > 0.0 { (100.0 * value / max_value).max(2.0) } else { 0.0 })
}

/// Builds a pair of bars for each of `builds`: generated data, then static data.
fn build_bar_pairs(builds: &[BuildPoint], get_counts: impl Fn(&BuildPoint) -> [u64; 2]) -> Json {
    let max_value = builds.iter().flat_map(&get_counts).max().unwrap_or(0) as f64;
    let build_bar = |count: u64| json!({ "text": format_integer(count), "height": format_bar_height(count as f64, max_value) });
    builds.iter().map(|point| json!(get_counts(point).map(build_bar))).collect()
}

/// Builds a bar for the bound of each of `builds`, and the goal line, on a logarithmic scale.
fn build_bound_bars(builds: &[BuildPoint], rule: SampleSizeRule) -> (Json, Json) {
    let goal = if let SampleSizeRule::FailureRate(rate) = rule { Some(rate) } else { None };
    let plotted_bounds =
        builds.iter().filter_map(|point| point.bound).chain(goal).filter(|bound| *bound > 0.0);
    let (min_bound, max_bound) = plotted_bounds.minmax().into_option().unwrap_or((1.0, 1.0));
    let format_height = |bound: f64| {
        format_bar_height((2.0 * bound / min_bound).ln(), (2.0 * max_bound / min_bound).ln())
    };
    let build_bar = |point: &BuildPoint| {
        let bar = point
            .bound
            .map(|bound| json!({ "text": format_percent(bound), "height": format_height(bound) }));
        json!({ "state": point.state, "bar": bar })
    };
    (
        builds.iter().map(build_bar).collect(),
        json!(
            goal.map(|rate| json!({ "text": format_percent(rate), "height": format_height(rate) }))
        ),
    )
}

fn build_tile(status: &PartitionStatus) -> Json {
    let bound =
        status.bound.map(|bound| format!(", bound {}", format_percent(bound))).unwrap_or_default();
    let (samples_text, failures_text) = (
        format_count(status.counts.samples, "sample"),
        format_count(status.counts.failures, "failure"),
    );
    json!({ "state": status.state, "title": format!("{samples_text}, {failures_text}{bound}") })
}

impl HtmlPage<'_> {
    pub(super) fn build_chart(&self, status: &PlanStatus, trend: &Trend) -> Json {
        let builds = &trend.builds;
        let build_column = |point: &BuildPoint| {
            json!({
                "label": escape_and_truncate(format_build_label(&point.build), 24),
                "day": format_day(point.first_started_at),
                "href": self.format_href(&tables::make_build_link(&trend.plan, &point.build)),
                "current": status.build.as_ref() == Some(&point.build),
            })
        };
        let statuses_by_name = builds
            .iter()
            .flat_map(|point| &point.partitions)
            .into_group_map_by(|partition| &partition.name);
        let find_worst_state = |partitions: &[&PartitionStatus]| {
            partitions.iter().map(|partition| partition.state).min()
        };
        let names = statuses_by_name
            .iter()
            .sorted_by_key(|(name, partitions)| (find_worst_state(partitions), **name))
            .map(|(name, _)| *name);
        let build_row = |name: &PartitionId| {
            let tiles = builds.iter().map(|point| {
                point.partitions.iter().find(|partition| partition.name == *name).map(build_tile)
            });
            json!({ "name": escape_and_truncate(name, 40), "tiles": tiles.collect_vec() })
        };
        let (bounds, goal) = build_bound_bars(builds, status.goal.sample_size_rule);
        let scores =
            builds.iter().map(|point| point.mutation_score.map(format_percent)).collect_vec();
        json!({
            "columns": builds.iter().map(build_column).collect::<Json>(),
            "rows": names.take(MAX_ROWS).map(build_row).collect::<Json>(),
            "bounds": bounds,
            "goal": goal,
            "values": build_bar_pairs(builds, |point| [point.generated_results.value_count, point.static_results.value_count]),
            "findings": build_bar_pairs(builds, |point| [point.generated_results.finding_count, point.static_results.finding_count]),
            "scores": scores.iter().any(Option::is_some).then_some(scores),
            "other_builds": trend.omitted_build_count,
            "other_rows": statuses_by_name.len().saturating_sub(MAX_ROWS),
        })
    }

    /// Builds the highlights of the plan's first findings, each with the build and the kind of data
    /// that found it.
    pub(super) fn build_highlights(&self, trend: &Trend) -> Json {
        let findings = self.contents.findings.iter().filter(|row| row.finding.plan == trend.plan);
        let highlights = findings
            .filter(|row| row.finding.status != FindingStatus::NotABug)
            .take(MAX_HIGHLIGHTS)
            .map(|row| {
                json!({
                    "href": self.format_href(&Link::Finding(row.finding.id.clone())),
                    "status": self.build_cell(&row.finding.status.into()),
                    "cause": escape_message(&row.finding.details.explanation, 200),
                    "history": describe_finding_history(row, trend),
                })
            });
        highlights.collect()
    }
}

fn describe_finding_history(row: &FindingRow, trend: &Trend) -> String {
    let (id, format_build) =
        (&row.finding.id, |build: &str| escape_and_truncate(format_build_label(build), 40));
    let Some(occurrence) = &row.first_occurrence else { return String::new() };
    let mut sentences = vec![format!(
        "Found by {} on build {}.",
        row.describe_origin(),
        format_build(&occurrence.build)
    )];
    let static_data = trend
        .builds
        .iter()
        .find(|point| point.build == occurrence.build)
        .map(|point| point.static_results);
    if let Some(static_data) = static_data
        .filter(|static_data| static_data.value_count > 0 && static_data.failure_count == 0)
    {
        sentences.push(format!(
            "The static data missed it: {} passed there.",
            format_count(static_data.value_count, "value")
        ));
    }
    let fixed_build = trend
        .builds
        .iter()
        .rfind(|point| point.fixed.contains(id))
        .filter(|_| row.finding.status == FindingStatus::Fixed);
    sentences.extend(
        fixed_build.map(|point| format!("Shown fixed on build {}.", format_build(&point.build))),
    );
    sentences.extend(
        row.finding
            .ticket
            .as_ref()
            .map(|ticket| format!("Ticket {}.", escape_and_truncate(ticket, 60))),
    );
    sentences.join(" ")
}
