//! Loads the pages of the History screen from the store.

use itertools::Itertools;

use crate::model::error::Result;
use crate::model::ids::{FindingId, SessionId, shorten_id};
use crate::model::observation::Verdict;
use crate::report::format::{
    format_build_label, format_session_build, format_time_spent, format_timestamp,
};
use crate::report::{
    self, Diff, FindingRow, Link, PlanStatus, ReportSubject, Table, sum_time_by_area, tables,
};
use crate::session::query::Summary;
use crate::store::Store;
use crate::tui::details;
use crate::tui::event::Event;
use crate::tui::theme::{self, WARNING};
use crate::tui::widgets::{Entry, TextViewer};

/// The number of cases loaded for one page of a session.
pub const CASES_PER_PAGE: u64 = 500;

/// The maximum width of a value in a table, in columns.
const MAX_VALUE_WIDTH: usize = 48;

/// Identifies a page.
#[derive(Debug, Clone, PartialEq)]
pub enum PageId {
    Sessions(report::SessionFilter),
    Build {
        plan: String,
        build: String,
    },
    /// A session, and the index of the first case to list.
    Session(SessionId, u64),
    Finding(FindingId),
    /// A comparison of two sessions, or of two builds of a plan.
    Diff {
        from: String,
        to: String,
        plan: Option<String>,
    },
}

/// The unfiltered session list.
impl Default for PageId {
    fn default() -> Self {
        Self::Sessions(report::SessionFilter::default())
    }
}

/// The loaded contents of a page.
pub struct Page {
    pub id: PageId,
    pub title: String,
    pub properties: Vec<Entry>,
    pub tables: Vec<Table>,
    /// True if the session has cases after those on this page.
    pub has_more_cases: bool,
}

/// Returns a short label for the target of `link`.
pub fn format_link(link: &Link) -> String {
    match link {
        Link::Build { build, .. } => format!("Build {}", format_build_label(build)),
        Link::Session(id) => format!("Session {}", shorten_id(id)),
        Link::Case { index, .. } => format!("Case {index}"),
        Link::Finding(id) => format!("Finding {}", shorten_id(id)),
    }
}

/// Returns the event that opens `link`: a dialog for a case, and otherwise the result of
/// `build_event` for the linked page.
pub fn resolve_link(
    store: &Store,
    link: Link,
    build_event: impl FnOnce(Page) -> Event,
) -> Result<Event> {
    let page_id = match link {
        Link::Build { plan, build } => PageId::Build { plan, build },
        Link::Session(id) => PageId::Session(id, 0),
        Link::Finding(id) => PageId::Finding(id),
        Link::Case { ref session, index } => {
            let notes = store
                .list_notes(Some(session))?
                .into_iter()
                .filter(|note| note.case == Some(index));
            let mut entries = details::build_case_entries(&store.get_case(session, index)?);
            entries.extend(notes.map(|note| Entry::new_property(note.kind.to_string(), note.text)));
            return Ok(Event::from_dialog(TextViewer::new(
                format!("{} of session {}", format_link(&link), shorten_id(session)),
                entries,
            )));
        }
    };
    Page::load_contents(store, page_id).map(build_event)
}

/// Returns the name of the user who marked `session` as reviewed.
pub fn find_reviewer(store: &Store, session: &SessionId) -> Result<Option<String>> {
    let row = store.list_session_rows()?.into_iter().find(|row| row.info.id == *session);
    Ok(row.and_then(|row| row.reviewer))
}

/// Returns the partition, finding, coverage and session tables for the plan and build of `status`.
pub fn build_tables(store: &Store, status: &PlanStatus) -> Result<Vec<Table>> {
    let (plan, build) = (&status.plan, status.build.as_deref().unwrap_or_default());
    let filter = report::SessionFilter {
        plan: Some(plan.clone()),
        build: Some(build.into()),
        ..Default::default()
    };
    let (failed_ids, findings) = (
        store.list_findings_on_build(plan, build)?,
        FindingRow::load_finding_rows(store, Some(plan))?,
    );
    let tables = [
        tables::build_partition_table(plan, Some(build), &status.partitions),
        tables::build_finding_table(
            findings.iter().filter(|row| failed_ids.contains(&row.finding.id)),
            MAX_VALUE_WIDTH,
        ),
        tables::build_coverage_table(status),
        tables::build_session_table(&filter.list_sessions(store)?).remove_columns(&["build"]),
    ];
    Ok(tables.map(|table| table.remove_columns(&["plan"])).into())
}

impl Page {
    pub fn load_contents(store: &Store, page_id: PageId) -> Result<Self> {
        let mut page = Self {
            id: page_id,
            title: String::new(),
            properties: Vec::new(),
            tables: Vec::new(),
            has_more_cases: false,
        };
        store.run_read_transaction(|| match page.id.clone() {
            PageId::Sessions(filter) => page.load_sessions(store, &filter),
            PageId::Build { plan, build } => page.load_build(store, plan, build),
            PageId::Session(id, start_index) => page.load_session(store, id, start_index),
            PageId::Finding(id) => page.load_finding(store, id),
            PageId::Diff { from, to, plan } => {
                let plan_suffix =
                    plan.as_ref().map(|plan| format!(" in {plan}")).unwrap_or_default();
                page.title = format!(
                    "What changed{plan_suffix} from {} to {}",
                    format_build_label(&from),
                    format_build_label(&to)
                );
                page.tables = tables::build_diff_tables(&Diff::from_side_names(
                    store,
                    &from,
                    &to,
                    plan.as_deref(),
                )?);
                Ok(())
            }
        })?;
        Ok(page)
    }

    fn load_sessions(&mut self, store: &Store, filter: &report::SessionFilter) -> Result<()> {
        if *filter != report::SessionFilter::default() {
            self.title = format!("Only {filter}");
        }
        let sessions = filter.list_sessions(store)?;
        let notes = filter.list_notes(store, "")?.into_iter().rev().collect_vec();
        let tables = [
            tables::build_session_table(&sessions),
            tables::build_note_table(&notes),
            tables::build_time_table(&sum_time_by_area(&sessions)),
            tables::build_charter_table(&store.list_charters()?),
        ];
        self.tables = tables.map(|table| table.remove_columns(&[])).into();
        Ok(())
    }

    fn load_build(&mut self, store: &Store, plan: String, build: String) -> Result<()> {
        let status = PlanStatus::from_subject(
            store,
            &ReportSubject::from_stored_plan(store, &plan, Some(&build))?,
        )?;
        self.title = format!("Build {} of {plan}", format_build_label(&build));
        self.properties = vec![
            Entry::Property(
                "State".into(),
                status.state.to_string(),
                theme::get_cell_style(status.state),
            ),
            Entry::new_property("Goal", status.format_goal()),
        ];
        self.tables = build_tables(store, &status)?;
        self.tables.rotate_right(1);
        Ok(())
    }

    fn load_session(&mut self, store: &Store, id: SessionId, start_index: u64) -> Result<()> {
        let Summary { info, verdicts, occurrences, .. } = Summary::load_summary(store, &id)?;
        self.title = format!("Session {} of {}", shorten_id(&id), info.plan);
        self.properties.extend(
            info.voided
                .as_ref()
                .map(|reason| Entry::Property("Voided".into(), reason.clone(), WARNING)),
        );
        self.properties
            .extend(info.charter.as_ref().map(|charter| Entry::new_property("Charter", charter)));
        let review_suffix = find_reviewer(store, &id)?
            .map(|name| format!("; reviewed by {name}"))
            .unwrap_or_default();
        self.properties.extend([
            Entry::new_property("Result", format!("{verdicts}{review_suffix}")),
            Entry::new_property(
                "By",
                format!(
                    "{}, {}, build {}, seed {}",
                    info.tester,
                    format_timestamp(info.started_at),
                    format_session_build(&info),
                    info.seed
                ),
            ),
            Entry::new_property("Time", format_time_spent(info.time)),
        ]);
        let findings = FindingRow::load_finding_rows(store, Some(&info.plan))?;
        let session_findings = findings.iter().filter(|row| {
            occurrences.iter().any(|occurrence| occurrence.finding.id == row.finding.id)
        });
        let cases = store.list_cases(&id, start_index, CASES_PER_PAGE as usize)?;
        let failures = store.list_cases_with_verdict(
            &id,
            Verdict::Fail,
            start_index,
            CASES_PER_PAGE as usize,
        )?;
        self.has_more_cases = !store.list_cases(&id, start_index + CASES_PER_PAGE, 1)?.is_empty();
        let tables = [
            tables::build_finding_table(session_findings, MAX_VALUE_WIDTH),
            tables::build_note_table(&store.list_notes(Some(&id))?),
            tables::build_verdict_table(&store.count_verdicts_by_partition(&id)?),
            Table {
                title: "Failures",
                ..tables::build_case_table(&id, &failures, MAX_VALUE_WIDTH)
            },
            tables::build_case_table(&id, &cases, MAX_VALUE_WIDTH),
        ];
        self.tables = tables.map(|table| table.remove_columns(&["session", "plan"])).into();
        Ok(())
    }

    fn load_finding(&mut self, store: &Store, id: FindingId) -> Result<()> {
        let finding = store.get_finding(&id)?;
        self.title = format!("Finding {} of {}", shorten_id(&id), finding.plan);
        self.properties = details::build_finding_entries(&finding);
        self.tables = vec![
            tables::build_history_table(&finding.plan, &store.list_finding_events(&id)?)
                .remove_columns(&[]),
        ];
        Ok(())
    }
}
