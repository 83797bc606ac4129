//! The Findings screen: lists findings with their causes and statuses.

use std::cmp::Reverse;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::details;
use super::engine::{Command, SessionView};
use super::event::Event;
use super::keys::{Binding, Movement, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::theme::{self, DIM};
use super::widgets::{
    Cursor, Entry, Form, TextFilter, TextViewer, draw_entries, draw_panel, draw_placeholder,
    pad_text_to_width,
};
use crate::model::finding::{Finding, FindingStatus};
use crate::model::ids::shorten_id;
use crate::report::bug;
use crate::session::get_tester_name;

const STATUSES: [FindingStatus; 5] = [
    FindingStatus::Open,
    FindingStatus::Known,
    FindingStatus::Flaky,
    FindingStatus::Fixed,
    FindingStatus::NotABug,
];

/// The findings loaded from the store.
pub struct FindingsUpdate(Vec<Finding>);

#[derive(Default)]
pub struct FindingsScreen {
    /// The loaded findings: unresolved findings first, and then in descending order of `opened_at`.
    findings: Vec<Finding>,
    /// True if the findings of all plans are listed even while a session is open.
    shows_all_plans: bool,
    cursor: Cursor,
    filter: TextFilter,
}

#[derive(Clone, Copy)]
pub enum Action {
    CopyReport,
    ViewReport,
    Isolate,
    Recheck,
    SetStatus,
    Decode,
    ToggleAllPlans,
}

/// Copies the bug report of `finding` to the clipboard.
pub fn copy_report(finding: Finding, context: &mut ScreenContext) {
    context.run_blocking_task(move |store| {
        Ok(Event::Copy {
            label: "the bug report".into(),
            text: bug::render_markdown(store, &finding)?,
        })
    });
}

impl FindingsScreen {
    pub fn apply_update(&mut self, FindingsUpdate(mut findings): FindingsUpdate) {
        let selected_id = self.get_selected_finding().map(|finding| finding.id.clone());
        findings
            .sort_by_key(|finding| (!finding.status.is_unresolved(), Reverse(finding.opened_at)));
        self.findings = findings;
        self.cursor = Cursor(
            self.list_visible_findings()
                .iter()
                .position(|finding| Some(&finding.id) == selected_id.as_ref())
                .unwrap_or(0),
        );
    }

    fn list_visible_findings(&self) -> Vec<&Finding> {
        let matches_filter = |finding: &&Finding| {
            let ticket = finding.ticket.as_deref().unwrap_or_default();
            self.filter.matches([
                details::format_headline(finding).as_str(),
                &finding.id,
                &finding.plan,
                ticket,
                finding.status.into(),
                &finding.details.observation.format_outcome(),
            ])
        };
        self.findings.iter().filter(matches_filter).collect()
    }

    fn get_selected_finding(&self) -> Option<&Finding> {
        self.cursor.get_selected_item(&self.list_visible_findings()).copied()
    }

    /// Returns the plan to which the list is restricted, or `None` for all plans.
    fn get_plan_filter<'a>(&self, shared: &'a SharedState) -> Option<&'a String> {
        shared.session.as_ref().filter(|_| !self.shows_all_plans).map(|view| &view.info.plan)
    }
}

fn build_status_form(finding: &Finding) -> Form {
    let id = finding.id.clone();
    let form = Form::new(format!("Finding {}", shorten_id(&id)), move |values, context| {
        let (id, status, ticket) =
            (id.clone(), STATUSES[values.get_choice_index("Status")], values.get_text("Ticket"));
        let reason = values.get_text("Reason");
        context.run_blocking_task(move |store| {
            store.record_decision(
                &id,
                status,
                ticket.as_deref(),
                &get_tester_name(),
                reason.as_deref(),
            )?;
            Ok(Event::Batch(vec![
                Event::FindingsChanged,
                Event::from_message(format!("Finding {} is now {status}", shorten_id(&id))),
            ]))
        });
        Ok(())
    });
    let form = form.with_choice(
        "Status",
        STATUSES,
        STATUSES.iter().position(|status| *status == finding.status).unwrap_or(0),
    );
    let form =
        form.with_hint("A known finding does not fail a job, but its partition stays failing.");
    form.with_text_field("Ticket", finding.ticket.clone().unwrap_or_default())
        .with_hint("The ticket's id or URL in your issue tracker.")
        .with_text_field("Reason", "")
}

impl Screen for FindingsScreen {
    type Action = Action;
    const TITLE: &'static str = "Findings";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys(
            "y R",
            Action::CopyReport,
            "copy report",
            "Copy the finding as a Markdown bug report",
        ),
        bind_keys("i", Action::Isolate, "minimize", "Minimize the finding manually"),
        bind_keys("r", Action::Recheck, "recheck", "Recheck its minimal input in this session"),
        bind_keys("s", Action::SetStatus, "status", "Set its status and ticket"),
        bind_keys("Enter", Action::ViewReport, "read", "Read the bug report"),
        bind_keys("d", Action::Decode, "decode", "Decode its minimal value"),
        bind_keys(
            "a",
            Action::ToggleAllPlans,
            "all plans",
            "Show the findings of every plan, or of this one",
        ),
    ];

    fn is_enabled(&self, action: Action, shared: &SharedState) -> bool {
        match (action, self.get_selected_finding()) {
            (Action::ToggleAllPlans, _) => shared.session.is_some(),
            (_, None) => false,
            (Action::Decode, Some(finding)) => {
                finding.details.minimal_case.get_focus_value().is_some()
            }
            (Action::Isolate | Action::Recheck, Some(finding)) => {
                let view = shared
                    .session
                    .as_ref()
                    .filter(|view| view.is_manual() && view.info.plan == finding.plan);
                let has_failed = |view: &SessionView| {
                    view.iter_failed_findings()
                        .any(|failed_finding| failed_finding.id == finding.id)
                };
                view.is_some_and(|view| has_failed(view) == matches!(action, Action::Isolate))
            }
            _ => true,
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        match (action, self.get_selected_finding().cloned()) {
            (Action::ToggleAllPlans, _) => {
                self.shows_all_plans ^= true;
                self.refresh_data(context);
            }
            (_, None) => {}
            (Action::CopyReport, Some(finding)) => copy_report(finding, context),
            (Action::ViewReport, Some(finding)) => context.run_blocking_task(move |store| {
                Ok(Event::from_dialog(TextViewer::new(
                    "Bug report",
                    vec![Entry::Text(bug::render_markdown(store, &finding)?)],
                )))
            }),
            (Action::Isolate, Some(finding)) => {
                context.send_command(Command::Isolate(Some(finding.id)))
            }
            (Action::Recheck, Some(finding)) => context.send_command(Command::Recheck(finding.id)),
            (Action::SetStatus, Some(finding)) => context.open_dialog(build_status_form(&finding)),
            (Action::Decode, Some(finding)) => context.events.extend(
                finding.details.minimal_case.get_focus_value().cloned().map(Event::Inspect),
            ),
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let (visible_findings, capabilities, plan) =
            (self.list_visible_findings(), shared.capabilities, self.get_plan_filter(shared));
        let title = format!(
            "Findings of {}",
            plan.map_or("every plan".into(), |plan| capabilities.escape_prose(plan, 30))
        );
        let Some(finding) = self.cursor.get_selected_item(&visible_findings) else {
            let inner_area = draw_panel(frame, area, title, "");
            let empty_message = "Nothing has failed yet.\nFailures with the same cause are grouped into one finding, with a minimal input.";
            return draw_placeholder(
                frame,
                inner_area,
                if self.findings.is_empty() { empty_message } else { "Nothing matches" },
            );
        };
        let list_height = (visible_findings.len().min(99) as u16 + 2).min(area.height * 2 / 5);
        let [top_area, bottom_area] =
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]).areas(area);
        let list_area = draw_panel(
            frame,
            top_area,
            title,
            Line::styled(self.cursor.format_position(visible_findings.len()), DIM),
        );
        let indent = visible_findings
            .iter()
            .map(|finding| <&str>::from(finding.status).len())
            .max()
            .unwrap_or(0)
            + 2;
        self.cursor.draw_rows(frame, list_area, visible_findings.len(), |index| {
            let (finding, available_width) = (
                visible_findings[index],
                usize::from(list_area.width).saturating_sub(indent + Cursor::GUTTER_WIDTH),
            );
            let status = Span::styled(
                pad_text_to_width(finding.status.into(), indent),
                theme::get_cell_style(finding.status),
            );
            Line::from(vec![
                status,
                Span::raw(
                    capabilities.escape_prose(&details::format_headline(finding), available_width),
                ),
            ])
        });
        let plan = Line::styled(capabilities.escape_prose(&finding.plan, 30), DIM);
        let details_area = draw_panel(
            frame,
            bottom_area,
            format!("Finding {}", capabilities.escape_bytes(shorten_id(&finding.id), 8)),
            plan,
        );
        draw_entries(frame, details_area, &details::build_finding_entries(finding), capabilities);
    }

    fn refresh_data(&mut self, context: &mut ScreenContext) {
        let plan = self.get_plan_filter(context.shared).cloned();
        context.run_blocking_task(move |store| {
            Ok(Event::Findings(FindingsUpdate(store.list_findings(plan.as_deref())?)))
        });
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.cursor.apply_movement(movement, self.list_visible_findings().len(), context.shared);
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        (self.filter, self.cursor) = (filter, Cursor::default());
    }
}
