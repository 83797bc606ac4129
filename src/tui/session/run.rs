//! The Session screen of an automated session: live progress and findings.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{dialogs, panels};
use crate::model::finding::Finding;
use crate::model::session::EndReason;
use crate::report::format::{self, format_duration, format_integer};
use crate::session::{Phase, RunControl};
use crate::tui::engine::{Command, SessionView};
use crate::tui::event::Event;
use crate::tui::keys::{Binding, Movement, bind_keys};
use crate::tui::screen::{Screen, ScreenContext, SharedState};
use crate::tui::theme::{ACCENT, BOLD, DIM, ERROR, SUCCESS, TerminalCapabilities, WARNING};
use crate::tui::widgets::{
    Cursor, Entry, TextViewer, build_progress_bar, draw_entries, draw_lines, draw_panel,
    draw_placeholder,
};
use crate::tui::{Launch, details, findings};

#[derive(Default)]
pub struct RunScreen {
    cursor: Cursor,
}

#[derive(Clone, Copy)]
pub enum Action {
    Pause,
    Continue,
    Cancel,
    ViewFinding,
    CopyReport,
    Decode,
    ListCases,
}

impl RunScreen {
    fn get_selected_finding<'a>(&self, view: &'a SessionView) -> Option<&'a Finding> {
        self.cursor.get_selected_item(&view.occurrences).map(|occurrence| &occurrence.finding)
    }

    fn draw_findings(
        &self,
        frame: &mut Frame,
        area: Rect,
        view: &SessionView,
        capabilities: TerminalCapabilities,
    ) {
        let finding_count = view.occurrences.len();
        let inner_area = draw_panel(
            frame,
            area,
            "Findings",
            Line::styled(self.cursor.format_position(finding_count), DIM),
        );
        let width = usize::from(inner_area.width);
        let Some(finding) = self.get_selected_finding(view) else {
            let attributes: Vec<Entry> = view
                .attributes
                .iter()
                .map(|(_, attribute)| Entry::Text(attribute.text.clone()))
                .collect();
            return match (attributes.is_empty(), view.info.end_reason) {
                (false, Some(_)) => draw_entries(frame, inner_area, &attributes, capabilities),
                (_, Some(_)) => draw_placeholder(frame, inner_area, "Nothing failed"),
                (_, None) => draw_placeholder(
                    frame,
                    inner_area,
                    "None so far. Each failure is minimized and listed here.",
                ),
            };
        };
        let list_height = if inner_area.height < 7 {
            inner_area.height
        } else {
            (finding_count as u16).min(inner_area.height / 2)
        };
        let gap = u16::from(list_height < inner_area.height);
        let constraints =
            [Constraint::Length(list_height), Constraint::Length(gap), Constraint::Fill(1)];
        let [list_area, _, details_area] = Layout::vertical(constraints).areas(inner_area);
        self.cursor.draw_rows(frame, list_area, finding_count, |index| {
            panels::build_finding_line(
                &view.occurrences[index],
                width.saturating_sub(Cursor::GUTTER_WIDTH),
                capabilities,
            )
        });
        draw_entries(frame, details_area, &details::build_finding_entries(finding), capabilities);
    }
}

/// Returns the label and style of the run's current phase or end reason.
fn format_run_state(view: &SessionView) -> (String, Style) {
    let phase_text = match &view.progress.phase {
        Phase::Running => "Running".into(),
        Phase::Rechecking => "Rechecking findings".into(),
        Phase::Sweeping => "Sweeping characters".into(),
        Phase::Confirming => "Confirming a failure".into(),
        Phase::Minimizing(minimization) => {
            format!("Minimizing {}", format::format_value(&minimization.minimal_value, 20))
        }
    };
    match (view.info.end_reason, view.signal) {
        (Some(EndReason::Complete), _) => {
            ("Finished".into(), if view.progress.verdicts.fail > 0 { ACCENT } else { SUCCESS })
        }
        (Some(EndReason::TimeUp), _) => ("Time is up".into(), WARNING),
        (Some(EndReason::FirstFailure), _) => ("Stopped at the first failure".into(), ERROR),
        (Some(EndReason::BaselineFailed), _) => {
            ("Could not test: the baseline failed".into(), ERROR)
        }
        (Some(EndReason::Blocked), _) => ("Could not test: blocked".into(), ERROR),
        (None, RunControl::Pause) => ("Paused".into(), WARNING),
        (None, RunControl::Stop) => ("Cancelled".into(), WARNING),
        (None, RunControl::Continue) => (phase_text, ACCENT),
    }
}

/// Formats the throughput in cases per second, or in cases per minute if below 120 cases per
/// minute.
fn format_rate(case_count: u64, elapsed_ms: u64) -> String {
    match case_count.saturating_mul(60_000) / elapsed_ms {
        cases_per_minute @ ..120 => format!("{cases_per_minute} cases/min"),
        cases_per_minute => format!("{} cases/s", format_integer(cases_per_minute / 60)),
    }
}

fn draw_progress(
    frame: &mut Frame,
    area: Rect,
    view: &SessionView,
    capabilities: TerminalCapabilities,
) {
    let (progress, elapsed_ms) = (&view.progress, view.info.time.compute_total_ms().max(1));
    let (title, style) = format_run_state(view);
    let title = Line::styled(
        capabilities.escape_prose(&title, usize::from(area.width).saturating_sub(4)),
        style,
    );
    let inner_area = draw_panel(frame, area, title, "");
    let planned_count = progress.planned_count.max(progress.completed_count);
    let progress_text = format!(
        " {} of {} planned",
        format_integer(progress.completed_count),
        format_integer(planned_count)
    );
    let mut progress_spans = build_progress_bar(
        progress.completed_count,
        planned_count,
        usize::from(inner_area.width).saturating_sub(progress_text.len()),
        style,
    )
    .to_vec();
    progress_spans.push(Span::styled(progress_text, BOLD));
    let mut rate_text =
        format!(" · {}", format_rate(progress.verdicts.count_all_cases(), elapsed_ms));
    if view.signal == RunControl::Continue && progress.completed_count > 0 {
        let remaining_ms = elapsed_ms as f64 * (planned_count - progress.completed_count) as f64
            / progress.completed_count as f64;
        rate_text += &format!(" · about {} left", format_duration(remaining_ms as u64));
    }
    draw_lines(
        frame,
        inner_area,
        [
            Line::from(progress_spans),
            Line::from(vec![
                Span::raw(progress.verdicts.to_string()),
                Span::styled(rate_text, DIM),
            ]),
        ],
    );
}

impl Screen for RunScreen {
    type Action = Action;
    const TITLE: &'static str = "Session, with a target";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys("p Space", Action::Pause, "pause", "Pause the run"),
        bind_keys("p Space", Action::Continue, "resume", "Resume a paused or cancelled run"),
        bind_keys("x", Action::Cancel, "cancel", "Cancel the run, and end the target's processes"),
        bind_keys(
            "Enter",
            Action::ViewFinding,
            "output",
            "Read the finding, with the target's output",
        ),
        bind_keys(
            "y R",
            Action::CopyReport,
            "copy report",
            "Copy the finding as a Markdown bug report",
        ),
        bind_keys("c", Action::ListCases, "cases", "List the latest cases, with their output"),
        bind_keys("d", Action::Decode, "decode", "Decode the finding's minimal value"),
    ];

    fn is_enabled(&self, action: Action, shared: &SharedState) -> bool {
        shared.session.as_deref().is_some_and(|view| match action {
            Action::Pause => view.signal == RunControl::Continue,
            Action::Continue => {
                view.signal != RunControl::Continue && view.info.end_reason.is_none()
            }
            Action::Cancel => view.signal != RunControl::Stop,
            Action::ViewFinding | Action::CopyReport => self.get_selected_finding(view).is_some(),
            Action::Decode => self
                .get_selected_finding(view)
                .is_some_and(|finding| finding.details.minimal_case.get_focus_value().is_some()),
            Action::ListCases => !view.recent_records.is_empty(),
        })
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let Some(view) = context.shared.session.as_deref() else { return };
        match (action, self.get_selected_finding(view)) {
            (Action::Pause, _) => {
                context.send_command(Command::Signal(RunControl::Pause));
                context.show_message("No more cases are sent; p resumes");
            }
            (Action::Continue, _) if view.signal == RunControl::Stop => {
                context.send_command(Command::Open(Launch::Resume(view.info.id.clone())))
            }
            (Action::Continue, _) => context.send_command(Command::Signal(RunControl::Continue)),
            (Action::Cancel, _) => {
                context.send_command(Command::Signal(RunControl::Stop));
                context.show_message("Finished cases are kept; p or `sortie resume` continues");
            }
            (Action::ListCases, _) => dialogs::open_case_list(view, context),
            (Action::ViewFinding, Some(finding)) => context
                .open_dialog(TextViewer::new("Finding", details::build_finding_entries(finding))),
            (Action::CopyReport, Some(finding)) => findings::copy_report(finding.clone(), context),
            (Action::Decode, Some(finding)) => context.events.extend(
                finding.details.minimal_case.get_focus_value().cloned().map(Event::Inspect),
            ),
            (_, None) => {}
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let Some(view) = shared.session.as_deref() else { return };
        let [top_area, remaining_area] =
            Layout::vertical([Constraint::Length(4), Constraint::Fill(1)]).areas(area);
        draw_progress(frame, top_area, view, shared.capabilities);
        let partitions_height = view.partition_statuses.len().clamp(4, 99) as u16 + 2;
        if area.width >= panels::MIN_WIDE_LAYOUT_WIDTH {
            let [left_area, right_area] =
                Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)])
                    .areas(remaining_area);
            let [upper_area, lower_area] = Layout::vertical([
                Constraint::Length(partitions_height.min(remaining_area.height * 3 / 4)),
                Constraint::Fill(1),
            ])
            .areas(right_area);
            self.draw_findings(frame, left_area, view, shared.capabilities);
            panels::draw_partitions(frame, upper_area, view, shared);
            panels::draw_recent_cases(frame, lower_area, view, shared);
        } else {
            let list_height = view.occurrences.len().clamp(2, 6) as u16 + 2;
            let lower_height =
                partitions_height.min(remaining_area.height.saturating_sub(list_height)).max(3);
            let [upper_area, lower_area] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length(lower_height)])
                    .areas(remaining_area);
            self.draw_findings(frame, upper_area, view, shared.capabilities);
            panels::draw_bottom_row(frame, lower_area, view, shared);
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.cursor.apply_movement(
            movement,
            context.shared.session.as_ref().map_or(0, |view| view.occurrences.len()),
            context.shared,
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rate_is_per_minute_for_a_slow_target_and_per_second_otherwise() {
        assert_eq!(
            [format_rate(10, 30_000), format_rate(5_000, 2_000)],
            ["20 cases/min", "2,500 cases/s"]
        );
    }
}
