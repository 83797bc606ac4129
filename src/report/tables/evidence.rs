//! Tables of evidence: partition status, coverage, trends and comparisons.

use itertools::Itertools;

use super::{make_build_cell, make_build_link, make_finding_cell, make_session_cell};
use crate::evidence::{PartitionState, PartitionStatus};
use crate::model::ids::shorten_id;
use crate::report::format::{
    format_case_input, format_count, format_day, format_percent, format_state_counts,
};
use crate::report::{Cell, Diff, Link, Overview, PlanStatus, PropertyChange, Table, Tone, Trend};
use crate::store::get_timestamp;

/// Formats the reasons for a partition's state that the numeric columns do not show.
pub fn format_remark(
    PartitionStatus { state, counts, observed_rate, .. }: &PartitionStatus,
) -> String {
    let rate = observed_rate.map(|[rate, lower_bound, upper_bound]| {
        format!(
            "{} of random cases fail ({} to {})",
            format_percent(rate),
            format_percent(lower_bound),
            format_percent(upper_bound)
        )
    });
    let remarks = [
        (counts.open_findings > 0).then(|| format_count(counts.open_findings, "open finding")),
        rate,
        (*state == PartitionState::Failing && counts.open_findings == 0)
            .then(|| "failed on this build".into()),
        (counts.not_a_bug_count > 0).then(|| {
            format!(
                "{} not a bug: correct the plan",
                format_count(counts.not_a_bug_count, "failure")
            )
        }),
        (counts.pending_retry_count > 0)
            .then(|| format!("{} pending", format_count(counts.pending_retry_count, "sample"))),
        counts.unsent.then(|| "its field never reaches the target".into()),
        (*state == PartitionState::Stale).then(|| "only older or static evidence".into()),
    ];
    remarks.into_iter().flatten().join("; ")
}

/// Builds the table of `statuses`. Non-zero counts link to `build` of `plan`.
pub fn build_partition_table(
    plan: &str,
    build: Option<&str>,
    statuses: &[PartitionStatus],
) -> Table {
    let link = build.map(|build| make_build_link(plan, build));
    let make_row = |status: &PartitionStatus| {
        let make_count_cell =
            |count: u64| Cell::from(count).with_link(link.clone().filter(|_| count > 0));
        [
            plan.into(),
            status.name.as_str().into(),
            status.state.into(),
            make_count_cell(status.counts.samples),
            make_count_cell(status.counts.failures).with_tone_if_nonzero(Tone::Failure),
            Cell::from_fraction(status.bound),
            make_count_cell(status.counts.skipped).with_tone_if_nonzero(Tone::Warning),
            make_count_cell(status.counts.blocked).with_tone_if_nonzero(Tone::Warning),
            status.needed.into(),
            Cell::from_escaped(format_remark(status)),
        ]
    };
    let columns = [
        "plan",
        "partition",
        "state",
        "samples",
        "failures",
        "bound",
        "skipped",
        "blocked",
        "needed",
        "remark",
    ];
    Table::new("Partitions", columns, statuses.iter().map(make_row))
}

/// Builds the table of a plan's coverage measures and its findings outside any partition.
pub fn build_coverage_table(status: &PlanStatus) -> Table {
    let rows = status.coverage.iter().map(|coverage| {
        let state = match (coverage.met, coverage.required) {
            (true, _) => PartitionState::Met.into(),
            (false, true) => PartitionState::Thin.into(),
            (false, false) => Cell::from_escaped("partial").with_tone(Tone::Muted),
        };
        [
            status.plan.as_str().into(),
            coverage.name.into(),
            state,
            Cell::from_prose(&coverage.text, 400),
        ]
    });
    let finding_rows = status.unscoped_finding_ids.iter().map(|id| {
        let detail = Cell::from_escaped(format!(
            "finding {} belongs to no partition of the plan",
            shorten_id(id)
        ));
        [
            status.plan.as_str().into(),
            "finding".into(),
            PartitionState::Failing.into(),
            detail.with_link(Link::Finding(id.clone())),
        ]
    });
    Table::new("Coverage", ["plan", "measure", "state", "detail"], finding_rows.chain(rows))
}

/// Builds the table of the aggregate state of each plan.
pub fn build_plan_table(overview: &Overview) -> Table {
    let rows = overview.plans.iter().map(|status| {
        let build = status
            .build
            .as_ref()
            .map_or_else(Cell::new_placeholder, |label| make_build_cell(&status.plan, label));
        [
            Cell::from_untrusted(&status.plan, 60),
            status.state.into(),
            build,
            Cell::from_escaped(format_state_counts(&status.count_states())),
        ]
    });
    Table::new("Plans", ["plan", "state", "build", "partitions"], rows)
}

/// Builds the table of the aggregate state of each area.
pub fn build_area_table(overview: &Overview) -> Table {
    let rows = overview.areas.iter().map(|status| {
        [
            status.area.as_str().into(),
            status.state.into(),
            Cell::from_escaped(format_state_counts(&status.states)),
            status.plans.join(", ").as_str().into(),
        ]
    });
    Table::new("Areas", ["area", "state", "partitions", "plans"], rows)
}

/// Builds the table of the builds in `trend`, oldest first.
pub fn build_trend_table(trend: &Trend) -> Table {
    let rows = trend.builds.iter().map(|point| {
        let make_count_cell =
            |count: u64| Cell::from(count).with_link(make_build_link(&trend.plan, &point.build));
        [
            trend.plan.as_str().into(),
            make_build_cell(&trend.plan, &point.build),
            Cell::from_escaped(format_day(point.first_started_at)),
            point.state.into(),
            Cell::from_fraction(point.bound),
            make_count_cell(point.sessions.len() as u64),
            make_count_cell(point.generated_results.value_count),
            make_count_cell(point.static_results.value_count),
            make_count_cell(point.generated_results.finding_count)
                .with_tone_if_nonzero(Tone::Failure),
            make_count_cell(point.static_results.finding_count).with_tone_if_nonzero(Tone::Failure),
            point.mutation_score.map(|score| Cell::from_fraction(Some(score))).unwrap_or_default(),
        ]
    });
    let columns = [
        "plan",
        "build",
        "date",
        "state",
        "bound",
        "sessions",
        "fresh values",
        "static values",
        "fresh findings",
        "static findings",
        "mutants killed",
    ];
    Table::new("Builds", columns, rows)
}

/// Builds the table of the age and usage of each static set in `trend`.
pub fn build_static_set_table(trend: &Trend) -> Table {
    const DAY_MS: i64 = 24 * 3600 * 1000;
    let rows = trend.static_sets.iter().map(|static_set| {
        let age = static_set.since.map(|first_run_timestamp| {
            format_count(
                (get_timestamp().saturating_sub(first_run_timestamp) / DAY_MS).max(0) as u64,
                "day",
            )
        });
        let last_new_finding = static_set.last_new_finding.as_ref().map(|(timestamp, id)| {
            Cell::from_escaped(format_day(*timestamp)).with_link(Link::Session(id.clone()))
        });
        let value_fraction = static_set.share.map_or_else(
            || Cell::from_escaped("uncounted").with_tone(Tone::Muted),
            |value_fraction| Cell::from_fraction(Some(value_fraction)),
        );
        let state = match static_set.runs {
            0 => Cell::from_escaped("not run").with_tone(Tone::Muted),
            _ if static_set.stale => PartitionState::Stale.into(),
            _ => Cell::from_escaped("in use"),
        };
        [
            trend.plan.as_str().into(),
            static_set.partition.as_str().into(),
            state,
            static_set.values.into(),
            Cell::from_escaped(&static_set.population),
            value_fraction,
            age.map_or_else(Cell::new_placeholder, Cell::from_escaped),
            static_set.runs.into(),
            last_new_finding.unwrap_or_else(|| Cell::from_escaped("never")),
        ]
    });
    let columns = [
        "plan",
        "static set",
        "state",
        "values",
        "population",
        "share",
        "age",
        "runs",
        "last new finding",
    ];
    Table::new("Static sets", columns, rows)
}

/// Builds a table for each part of `diff` that has changes.
pub fn build_diff_tables(diff: &Diff) -> Vec<Table> {
    let build_change_table = |title, heading, changes: &[PropertyChange]| {
        let make_side_cell =
            |text: &Option<String>| text.as_deref().map_or_else(Cell::new_placeholder, Cell::from);
        Table::new(
            title,
            [heading, "was", "now"],
            changes.iter().map(|change| {
                [
                    change.name.as_str().into(),
                    make_side_cell(&change.was),
                    make_side_cell(&change.now),
                ]
            }),
        )
    };
    let findings = diff.findings.iter().map(|change| {
        let details = &change.finding.details;
        [
            make_finding_cell(&change.finding.id),
            Cell::from_escaped(change.change),
            Cell::from_escaped(format_case_input(&details.minimal_case, 40)),
            Cell::from_prose(&details.explanation, 400),
        ]
    });
    let cases = diff.cases.iter().map(|change| {
        let index = Cell::from(change.index)
            .with_link(Link::Case { session: change.session.clone(), index: change.index });
        [
            make_session_cell(&change.session),
            index,
            change.before.into(),
            change.after.into(),
            Cell::from_escaped(format_case_input(&change.case, 60)),
        ]
    });
    let tables = [
        build_change_table("Sessions", "property", &diff.properties),
        build_change_table("Partitions", "partition", &diff.partitions),
        Table::new("Findings", ["finding", "change", "minimal input", "cause"], findings),
        Table::new("Cases", ["session", "case", "was", "now", "input"], cases),
    ];
    tables.into_iter().filter(|table| !table.rows.is_empty()).collect()
}
