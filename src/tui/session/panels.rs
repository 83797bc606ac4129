//! Draws the Session screen's secondary panels: partitions, recent cases, findings and notes.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::evidence::{PartitionState, PartitionStatus};
use crate::model::case::Record;
use crate::report::format::{format_integer, format_percent};
use crate::store::FindingOccurrence;
use crate::tui::engine::SessionView;
use crate::tui::screen::SharedState;
use crate::tui::theme::{self, ACCENT, DIM, ERROR, HEADING, PLAIN, TerminalCapabilities};
use crate::tui::widgets::{
    Cursor, Entry, build_progress_bar, draw_entries, draw_lines, draw_panel, draw_placeholder,
    pad_text_to_width,
};
use crate::tui::{details, notes};
use crate::unicode::measure_width;

/// The minimum terminal width at which the panels get a separate column.
pub const MIN_WIDE_LAYOUT_WIDTH: u16 = 116;

/// Draws the partition and recent case panels side by side.
pub fn draw_bottom_row(frame: &mut Frame, area: Rect, view: &SessionView, shared: &SharedState) {
    let [left_area, right_area] =
        Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(area);
    draw_partitions(frame, left_area, view, shared);
    draw_recent_cases(frame, right_area, view, shared);
}

/// Draws the partition, finding and note panels in a vertical stack.
pub fn draw_side_column(frame: &mut Frame, area: Rect, view: &SessionView, shared: &SharedState) {
    let notes_height = area.height / 3;
    let list_height = (view.partition_statuses.len().min(999) as u16 + 2)
        .min((area.height - notes_height).saturating_sub(4));
    let [top_area, middle_area, bottom_area] = Layout::vertical([
        Constraint::Length(list_height),
        Constraint::Fill(1),
        Constraint::Length(notes_height),
    ])
    .areas(area);
    draw_partitions(frame, top_area, view, shared);
    let inner_area = draw_panel(frame, middle_area, "Findings", "");
    if view.occurrences.is_empty() {
        draw_placeholder(frame, inner_area, "None so far");
    }
    let build_entry = |FindingOccurrence { finding, kind, .. }: &FindingOccurrence| {
        Entry::new_property(kind.to_string(), details::format_headline(finding))
    };
    let entries: Vec<Entry> =
        view.occurrences.iter().rev().take(inner_area.height.into()).map(build_entry).collect();
    draw_entries(frame, inner_area, &entries, shared.capabilities);
    draw_notes(frame, bottom_area, shared);
}

pub fn draw_partitions(frame: &mut Frame, area: Rect, view: &SessionView, shared: &SharedState) {
    let met_partition_count =
        view.partition_statuses.iter().filter(|status| status.state == PartitionState::Met).count();
    let annotation = match view.pinned_partition_index {
        Some(_) => Line::styled("pinned to one", ACCENT),
        None => Line::styled(
            format!("{met_partition_count} of {} met", view.partition_statuses.len()),
            DIM,
        ),
    };
    let inner_area = draw_panel(frame, area, "Partitions", annotation);
    let (width, height) = (usize::from(inner_area.width), usize::from(inner_area.height));
    let focus_index = view
        .current_record
        .as_ref()
        .filter(|record| !record.case.is_baseline())
        .and_then(|record| view.plan.partitions.find_index(record.case.focus.as_deref()?));
    let mut partition_indexes: Vec<usize> = (0..view.partition_statuses.len()).collect();
    // An automated session has no current case to scroll to, so the worst states are listed first.
    if !view.is_manual() && partition_indexes.len() > height {
        partition_indexes.sort_by_key(|&index| view.partition_statuses[index].state);
    }
    let format_samples = |status: &PartitionStatus| {
        format!("{}/{}", format_integer(status.counts.samples), format_integer(status.goal))
    };
    let samples_width = view
        .partition_statuses
        .iter()
        .map(|status| format_samples(status).len())
        .max()
        .unwrap_or(0);
    let available_width = width.saturating_sub(samples_width + 11);
    let name_width = view
        .partition_statuses
        .iter()
        .map(|status| {
            measure_width(&shared.capabilities.escape_prose(&status.name, available_width))
        })
        .max()
        .unwrap_or(0);
    let bar_width = Some(available_width.saturating_sub(name_width + 1).min(20))
        .filter(|&width| width >= 4)
        .unwrap_or(0);
    let build_line = |index: usize| {
        let status = &view.partition_statuses[partition_indexes[index]];
        let style = theme::get_state_style(status.state);
        let name = pad_text_to_width(
            &shared.capabilities.escape_prose(&status.name, name_width),
            available_width - bar_width,
        );
        let bound = status.bound.map_or_else(
            || status.state.to_string(),
            |bound| format!("{}{}", if bound > 0.0 { "≤" } else { "" }, format_percent(bound)),
        );
        let mut spans = vec![Span::styled(
            name,
            if focus_index == Some(partition_indexes[index]) { HEADING } else { PLAIN },
        )];
        spans.extend(build_progress_bar(
            status.counts.samples,
            status.goal,
            bar_width,
            if style == PLAIN { ACCENT } else { style },
        ));
        spans.extend([
            Span::raw(format!(" {:>samples_width$} ", format_samples(status))),
            Span::styled(format!("{bound:>9}"), style),
        ]);
        Line::from(spans)
    };
    draw_lines(
        frame,
        inner_area,
        Cursor(focus_index.unwrap_or(0))
            .compute_visible_range(partition_indexes.len(), height)
            .map(build_line),
    );
}

pub fn draw_recent_cases(frame: &mut Frame, area: Rect, view: &SessionView, shared: &SharedState) {
    let verdicts = view.progress.verdicts;
    let failure_span = Span::styled(
        format!("{} fail", format_integer(verdicts.fail)),
        if verdicts.fail > 0 { ERROR } else { DIM },
    );
    let inner_area = draw_panel(
        frame,
        area,
        "Latest",
        vec![Span::styled(format!("{} pass, ", format_integer(verdicts.pass)), DIM), failure_span],
    );
    let Some(newest_record) = view.recent_records.first() else {
        return draw_placeholder(frame, inner_area, "No verdicts yet");
    };
    let index_width = newest_record.index.to_string().len() + 1;
    let label_width = view
        .recent_records
        .iter()
        .filter_map(Record::get_verdict)
        .map(|verdict| <&str>::from(verdict).len())
        .max()
        .unwrap_or(0);
    let build_line = |record: &Record| {
        let (label, style) = record
            .get_verdict()
            .map_or(("", DIM), |verdict| (verdict.into(), theme::get_verdict_style(verdict)));
        let mut line = Line::from(vec![
            Span::styled(format!("{:>index_width$} ", format!("#{}", record.index)), DIM),
            Span::styled(format!("{label:<label_width$} "), style),
        ]);
        let available_width = usize::from(inner_area.width).saturating_sub(line.width());
        match record.case.get_focus_value().filter(|_| !record.case.is_baseline()) {
            Some(value) => {
                let field = record.case.get_focus_field().map(|field| {
                    format!("{} ", shared.capabilities.escape_prose(field, available_width / 3))
                });
                let field = Span::styled(
                    field.filter(|_| view.plan.fields.len() > 1).unwrap_or_default(),
                    DIM,
                );
                let value = shared.capabilities.format_value(
                    value,
                    available_width.saturating_sub(field.width()),
                    PLAIN,
                );
                line.spans.extend([field].into_iter().chain(value));
            }
            None => line.spans.push(Span::styled(record.case.get_origin().to_string(), DIM)),
        }
        line
    };
    draw_lines(frame, inner_area, view.recent_records.iter().map(build_line));
}

pub fn build_finding_line(
    FindingOccurrence { finding, kind, failure_count }: &FindingOccurrence,
    width: usize,
    capabilities: TerminalCapabilities,
) -> Line<'static> {
    let kind = Span::styled(format!("{kind} "), theme::get_cell_style(finding.status));
    let count_span = Span::styled(
        if *failure_count > 1 {
            format!(" ({})", format_integer(*failure_count))
        } else {
            String::new()
        },
        DIM,
    );
    let headline = capabilities.escape_prose(
        &details::format_headline(finding),
        width.saturating_sub(kind.width() + count_span.width()),
    );
    Line::from(vec![kind, Span::raw(headline), count_span])
}

fn draw_notes(frame: &mut Frame, area: Rect, shared: &SharedState) {
    let inner_area = draw_panel(frame, area, "Notes", "");
    if shared.notes.is_empty() {
        draw_placeholder(frame, inner_area, "n writes a note, bug, question or idea");
    }
    let build_line = |note: &crate::store::Note| {
        let kind = Span::styled(format!("{} ", note.kind), notes::get_kind_style(note.kind));
        let text = note.text.lines().next().unwrap_or_default();
        let text = shared
            .capabilities
            .escape_prose(text, usize::from(inner_area.width).saturating_sub(kind.width()));
        Line::from(vec![kind, Span::raw(text)])
    };
    draw_lines(frame, inner_area, shared.notes.iter().rev().map(build_line));
}
