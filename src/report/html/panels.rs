//! Builds the template data for the detail panel of each build, session and finding.

use std::collections::HashSet;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{HtmlPage, MAX_VALUE_WIDTH, format_anchor, take_prefix};
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::model::observation::Verdict;
use crate::report::format::{self, format_build_label, format_day, format_integer};
use crate::report::{BuildPoint, FindingRow, Link, ReportContents, tables};
use crate::store::SessionRow;
use crate::unicode::escape_and_truncate;

/// The maximum numbers of non-passing cases, cases with a note, and passing cases in a session's
/// panel.
const MAX_NON_PASSING_CASES: usize = 20;
const MAX_CASES_WITH_NOTES: usize = 30;
const MAX_PASSING_CASES: usize = 5;

/// The maximum number of events in a finding's panel. The newest are shown.
const MAX_EVENTS: usize = 30;

/// Returns the cases for the panel of the session `row`, sorted by index.
pub(super) fn list_panel_cases(contents: &ReportContents, row: &SessionRow) -> Result<Vec<Record>> {
    let (store, id) = (contents.store, &row.info.id);
    let mut cases = contents.list_non_passing_cases(row, MAX_NON_PASSING_CASES)?;
    if row.verdicts.pass > 0 {
        cases.extend(store.list_cases_with_verdict(
            id,
            Verdict::Pass,
            0,
            MAX_PASSING_CASES.min(row.verdicts.pass as usize),
        )?);
    }
    for case_index in contents
        .list_session_notes(id)
        .iter()
        .filter_map(|note| note.case)
        .unique()
        .take(MAX_CASES_WITH_NOTES)
    {
        cases.extend(store.list_cases(id, case_index, 1)?);
    }
    cases.sort_by_key(|record| record.index);
    cases.dedup_by_key(|record| record.index);
    Ok(cases)
}

/// Returns the links that have a target element on the page.
pub(super) fn collect_link_targets(
    contents: &ReportContents,
    sessions: &[SessionRow],
    cases: &[Vec<Record>],
    findings: &[FindingRow],
) -> HashSet<Link> {
    let mut targets: HashSet<Link> =
        findings.iter().map(|row| Link::Finding(row.finding.id.clone())).collect();
    for trend in &contents.trends {
        targets.extend(
            trend.builds.iter().map(|point| tables::make_build_link(&trend.plan, &point.build)),
        );
    }
    for (row, cases) in sessions.iter().zip(cases) {
        targets.insert(Link::Session(row.info.id.clone()));
        targets.extend(
            cases
                .iter()
                .map(|record| Link::Case { session: row.info.id.clone(), index: record.index }),
        );
    }
    targets
}

impl HtmlPage<'_> {
    pub(super) fn make_build_panels(&self, sessions: &[SessionRow]) -> Vec<Json> {
        let points = self
            .contents
            .trends
            .iter()
            .flat_map(|trend| trend.builds.iter().map(|point| (&trend.plan, point)));
        points
            .unique_by(|(plan, point)| (*plan, &point.build))
            .map(|(plan, point)| self.make_build_panel(plan, point, sessions))
            .collect()
    }

    fn make_build_panel(&self, plan: &str, point: &BuildPoint, sessions: &[SessionRow]) -> Json {
        let sessions = sessions
            .iter()
            .filter(|row| row.info.plan == plan && row.info.build == point.build)
            .cloned()
            .collect_vec();
        let findings =
            self.contents.findings.iter().filter(|row| point.findings.contains(&row.finding.id));
        let partitions =
            point.partitions.iter().cloned().sorted_by_key(|status| status.state).collect_vec();
        let omitted_count = point.sessions.len().saturating_sub(sessions.len());
        json!({
            "id": format_anchor(&tables::make_build_link(plan, &point.build)),
            "title": format!("{} on build {}", escape_and_truncate(plan, 80), escape_and_truncate(format_build_label(&point.build), 60)),
            "properties": [("state", point.state.to_string()), ("tested", [format_day(point.first_started_at), format_day(point.last_started_at)].iter().dedup().join(" to "))],
            "tables": [
                self.build_table(tables::build_partition_table(plan, None, &partitions), &["plan"]),
                self.build_table(tables::build_finding_table(findings, MAX_VALUE_WIDTH), &["plan"]),
                self.build_table(tables::build_session_table(&sessions), &["plan", "build", "kind", "seed"]),
            ],
            "remark": (omitted_count > 0).then(|| format!("{omitted_count} more sessions of this build are not in this report.")),
        })
    }

    pub(super) fn make_session_panel(&self, row: &SessionRow, cases: &[Record]) -> Result<Json> {
        let (contents, id) = (self.contents, &row.info.id);
        let mut case_table =
            self.build_table(tables::build_case_table(id, cases, MAX_VALUE_WIDTH), &["session"]);
        case_table["ids"] = cases
            .iter()
            .map(|record| format_anchor(&Link::Case { session: id.clone(), index: record.index }))
            .collect();
        let (listed_count, total_count) = (cases.len() as u64, row.verdicts.count_all_cases());
        Ok(json!({
            "id": format_anchor(&Link::Session(id.clone())),
            "title": format!("Session {}", shorten_id(id)),
            "properties": format::list_session_properties(contents.store, row)?,
            "tables": [
                self.build_table(tables::build_finding_table(contents.list_session_findings(id)?, MAX_VALUE_WIDTH), &["plan"]),
                self.build_table(tables::build_note_table(take_prefix(&contents.list_session_notes(id), super::MAX_NOTES)), &["session"]),
                self.build_table(tables::build_verdict_table(&contents.store.count_verdicts_by_partition(id)?), &[]),
                case_table,
            ],
            "remark": (listed_count < total_count).then(|| format!(
                "These are {listed_count} of {} cases: up to {MAX_NON_PASSING_CASES} that did not pass, {MAX_CASES_WITH_NOTES} with a note, and the \
                 first {MAX_PASSING_CASES} passes. `sortie cases {}` lists all.",
                format_integer(total_count),
                shorten_id(id)
            )),
        }))
    }

    pub(super) fn make_finding_panel(&self, row: &FindingRow) -> Result<Json> {
        let (finding, events) =
            (&row.finding, self.contents.store.list_finding_events(&row.finding.id)?);
        let omitted_count = events.len().saturating_sub(MAX_EVENTS);
        Ok(json!({
            "id": format_anchor(&Link::Finding(finding.id.clone())),
            "title": format!("Finding {}", shorten_id(&finding.id)),
            "properties": format::list_finding_properties(row),
            "tables": [self.build_table(tables::build_history_table(&finding.plan, &events[omitted_count..]), &[])],
            "remark": (omitted_count > 0).then(|| format!("`sortie findings {}` has {omitted_count} earlier events.", shorten_id(&finding.id))),
        }))
    }
}
