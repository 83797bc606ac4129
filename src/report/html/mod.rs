//! Renders a report as one self-contained HTML page. Links open the panel of a build, session or
//! finding with CSS alone, so the page also works with scripts disabled.

mod charts;
mod panels;

use std::collections::HashSet;

use minijinja::{Environment, Value};
use serde_json::{Value as Json, json};

use super::format::{format_build_label, format_count, format_duration, format_timestamp};
use super::{Cell, Link, PlanStatus, ReportContents, Table, Trend, sum_time_by_area, tables};
use crate::evidence::{BOUND_CAVEAT, PartitionState};
use crate::model::error::{Error, Result};
use crate::store::get_timestamp;
use crate::unicode::{display, escape_and_truncate};

/// The maximum numbers of sessions, findings and notes on the page.
const MAX_SESSIONS: usize = 300;
const MAX_FINDINGS: usize = 300;
const MAX_NOTES: usize = 1000;

/// The maximum display width of a value in a table.
const MAX_VALUE_WIDTH: usize = 60;

/// The contents of a report, and the links that have a target on the page.
struct HtmlPage<'a> {
    contents: &'a ReportContents<'a>,
    link_targets: HashSet<Link>,
}

/// Returns the id of the element that `link` opens. The id contains no untrusted text.
fn format_anchor(link: &Link) -> String {
    match link {
        Link::Build { plan, build } => {
            let hash = blake3::Hasher::new()
                .update(plan.as_bytes())
                .update(&[0xFF])
                .update(build.as_bytes())
                .finalize();
            format!("build-{}", hex::encode(&hash.as_bytes()[..8]))
        }
        Link::Session(id) => format!("session-{id}"),
        Link::Case { session, index } => format!("case-{session}-{index}"),
        Link::Finding(id) => format!("finding-{id}"),
    }
}

impl HtmlPage<'_> {
    /// Returns the `href` of `link`, or `None` if the page's limits exclude its target.
    fn format_href(&self, link: &Link) -> Option<String> {
        self.link_targets.contains(link).then(|| format!("#{}", format_anchor(link)))
    }

    fn build_cell(&self, cell: &Cell) -> Json {
        json!({ "text": cell.text, "tone": cell.tone, "href": cell.link.as_ref().and_then(|link| self.format_href(link)) })
    }

    /// Builds the template data of `table` without `hidden_columns`, with a CSS class for each
    /// column.
    fn build_table(&self, table: Table, hidden_columns: &[&str]) -> Json {
        let table = table.remove_columns(hidden_columns);
        let get_css_class = |column_index: usize| match table.columns[column_index] {
            _ if table.is_numeric_column(column_index) => "number",
            "state" | "status" | "verdict" => "badge",
            "input" | "minimal input" => "value",
            "text" | "cause" | "remark" | "charter" | "message" | "attached" | "partitions"
            | "detail" => "prose",
            _ => "word",
        };
        json!({
            "title": table.title,
            "columns": table.columns,
            "classes": (0..table.columns.len()).map(get_css_class).collect::<Json>(),
            "rows": table.rows.iter().map(|row| row.iter().map(|cell| self.build_cell(cell)).collect::<Json>()).collect::<Json>(),
        })
    }

    fn build_plan_section(&self, status: &PlanStatus, trend: &Trend) -> Json {
        let needed_sample_count = status
            .partitions
            .iter()
            .fold(0, |sum: u64, partition| sum.saturating_add(partition.needed));
        json!({
            "name": escape_and_truncate(&status.plan, 100),
            "build": status.build.as_deref().map(|build| escape_and_truncate(format_build_label(build), 40)),
            "state": status.state,
            "states": build_state_counts(status.count_states()),
            "goal": status.format_goal(),
            "highlights": self.build_highlights(trend),
            "chart": self.build_chart(status, trend),
            "partitions": self.build_table(tables::build_partition_table(&status.plan, status.build.as_deref(), &status.partitions), &["plan"]),
            "coverage": self.build_table(tables::build_coverage_table(status), &["plan"]),
            "needed": (needed_sample_count > 0).then(|| format_count(needed_sample_count, "more sample")),
        })
    }

    fn build_time_bars(&self) -> Json {
        let areas = sum_time_by_area(&self.contents.sessions);
        let max_ms = areas.first().map_or(1, |area| area.time.compute_total_ms().max(1)) as f64;
        let build_segment = |duration_ms: u64| json!({ "width": format!("{:.2}", 100.0 * duration_ms as f64 / max_ms), "text": format_duration(duration_ms) });
        let bars = areas.iter().map(|area_time| {
            json!({
                "area": display(area_time.area.as_deref().unwrap_or("(no area)")),
                "total": format_duration(area_time.time.compute_total_ms()),
                "parts": [build_segment(area_time.time.setup_ms), build_segment(area_time.time.testing_ms), build_segment(area_time.time.investigating_ms)],
            })
        });
        bars.collect()
    }
}

fn build_state_counts(states: impl IntoIterator<Item = (PartitionState, u64)>) -> Json {
    states
        .into_iter()
        .map(|(state, partition_count)| json!({ "state": state, "count": partition_count }))
        .collect()
}

fn to_template_value(json: Json) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(flag) => flag.into(),
        Json::Number(number) => {
            number.as_u64().map_or_else(|| number.to_string().into(), Value::from)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(to_template_value).collect(),
        Json::Object(fields) => Value::from_pairs(
            fields.into_iter().map(|(key, field)| (key, to_template_value(field))),
        ),
    }
}

fn take_prefix<T>(items: &[T], max_count: usize) -> &[T] {
    &items[..items.len().min(max_count)]
}

/// Renders `contents` as one HTML page.
pub fn render_html(contents: &ReportContents) -> Result<String> {
    let (sessions, findings) = (
        take_prefix(&contents.sessions, MAX_SESSIONS),
        take_prefix(&contents.findings, MAX_FINDINGS),
    );
    let notes = &contents.notes[contents.notes.len().saturating_sub(MAX_NOTES)..];
    let cases = sessions
        .iter()
        .map(|row| panels::list_panel_cases(contents, row))
        .collect::<Result<Vec<_>>>()?;
    let page = HtmlPage {
        contents,
        link_targets: panels::collect_link_targets(contents, sessions, &cases, findings),
    };
    let overview = &contents.overview;
    let session_panels =
        sessions.iter().zip(&cases).map(|(row, cases)| page.make_session_panel(row, cases));
    let panels = session_panels.chain(findings.iter().map(|row| page.make_finding_panel(row)));
    let context = json!({
        "generated_at": format_timestamp(get_timestamp()),
        "version": env!("CARGO_PKG_VERSION"),
        "caveat": BOUND_CAVEAT,
        "state": overview.compute_state(),
        "verdict": overview.format_verdict(),
        "states": build_state_counts(overview.count_states()),
        "unresolved": contents.findings.iter().filter(|row| row.finding.status.is_unresolved()).count(),
        "stale_sets": contents.trends.iter().flat_map(|trend| &trend.static_sets).filter(|set| set.stale).count(),
        "unreviewed": contents.sessions.iter().filter(|row| row.reviewer.is_none()).count(),
        "plans": overview.plans.iter().zip(&contents.trends).map(|(status, trend)| page.build_plan_section(status, trend)).collect::<Json>(),
        "static_sets": Table::concat_tables(contents.trends.iter().map(tables::build_static_set_table)).map(|table| page.build_table(table, &[])),
        "areas": page.build_table(tables::build_area_table(overview), &[]),
        "findings": page.build_table(tables::build_finding_table(findings, MAX_VALUE_WIDTH), &[]),
        "sessions": page.build_table(tables::build_session_table(sessions), &["kind", "seed", "charter"]),
        "notes": page.build_table(tables::build_note_table(notes), &[]),
        "charters": page.build_table(tables::build_charter_table(&contents.charters), &["charter", "stage"]),
        "time": page.build_time_bars(),
        "totals": { "sessions": contents.sessions.len(), "findings": contents.findings.len(), "notes": contents.notes.len() },
        "panels": page.make_build_panels(sessions).into_iter().map(Ok).chain(panels).collect::<Result<Json>>()?,
        "style": include_str!("page.css"),
    });
    // The `.html` extension enables auto-escaping of every value.
    Environment::new()
        .render_named_str("page.html", include_str!("page.html"), to_template_value(context))
        .map_err(Error::new)
}
