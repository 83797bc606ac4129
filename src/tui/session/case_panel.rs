//! Draws the panel that shows the current case of a manual session.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::manual::StoredValueComparison;
use crate::model::case::Record;
use crate::model::observation::Expected;
use crate::model::provenance::{Origin, Provenance};
use crate::model::value::{Kind, Value};
use crate::report::format;
use crate::session::Phase;
use crate::tui::details;
use crate::tui::engine::SessionView;
use crate::tui::keys::KeyHelp;
use crate::tui::theme::{
    ACCENT, BOLD, DIM, ERROR, HEADING, PLAIN, SUCCESS, TerminalCapabilities, WARNING,
};
use crate::tui::widgets::{
    self, Cursor, Entry, build_entry_lines, build_hint_line, compute_inner_area, draw_panel,
    draw_placeholder, pad_text_to_width, wrap_text,
};
use crate::unicode::decoder::{self, Column};
use crate::unicode::measure_width;

pub struct CasePanel<'a> {
    pub view: &'a SessionView,
    pub capabilities: TerminalCapabilities,
    pub field_cursor: Cursor,
    pub comparison: Option<&'a StoredValueComparison>,
    pub verdict_keys: Vec<KeyHelp>,
}

impl CasePanel<'_> {
    pub fn draw_case(&self, frame: &mut Frame, area: Rect) {
        let Some(record) = &self.view.current_record else {
            let inner_area = draw_panel(frame, area, "No planned cases remain", "");
            return draw_placeholder(
                frame,
                inner_area,
                "C closes the session, t tries a value of your own,\nand P adds a partition.",
            );
        };
        let (width, height) = (
            usize::from(compute_inner_area(area).width),
            usize::from(compute_inner_area(area).height),
        );
        let fields = details::list_field_values(&record.case);
        let steps = self.build_step_entries(record);
        let has_steps = !steps.is_empty();
        let instructions = steps.into_iter().chain(self.build_minimal_entry(width)).collect_vec();
        let (instructions, comparison_lines) = (
            build_entry_lines(&instructions, width, self.capabilities),
            self.build_comparison_lines(width),
        );
        let mut lines = vec![self.build_expectation_line(record, width)];
        let has_spare_rows =
            height > fields.len() + instructions.len() + comparison_lines.len() + 5;
        let build_spacer = || has_spare_rows.then(Line::default);
        lines.extend(build_spacer());
        let max_line_count = height
            .saturating_sub(lines.len() + comparison_lines.len() + usize::from(has_steps))
            .max(1);
        lines.extend(self.build_field_lines(&fields, width, max_line_count));
        let position = (fields.len() >= max_line_count && fields.len() > 1)
            .then(|| format!("field {}", self.field_cursor.format_position(fields.len())));
        let annotation = Line::styled(position.unwrap_or_default(), DIM);
        let inner_area =
            draw_panel(frame, area, self.build_title(record, area.width.into()), annotation);
        for section in
            [comparison_lines, instructions].into_iter().filter(|section| !section.is_empty())
        {
            lines.extend(build_spacer().into_iter().chain(section));
        }
        if let Some((_, value)) = self
            .field_cursor
            .get_selected_item(&fields)
            .filter(|(_, value)| value.kind() == Kind::Text)
        {
            lines.extend(build_spacer());
            lines.extend(self.build_code_point_lines(
                value,
                width,
                height.saturating_sub(lines.len()),
            ));
        }
        if has_steps && lines.len() > height && height > 3 {
            lines[height - 1] = Line::styled("… S shows every step", DIM);
        }
        widgets::draw_lines(frame, inner_area, lines);
        self.draw_verdict_keys(frame, area);
    }

    fn build_title(&self, record: &Record, width: usize) -> Line<'static> {
        let case = &record.case;
        let origin = match case.get_origin() {
            Origin::Isolate => "minimizing".into(),
            Origin::Replay if matches!(case.provenance, Provenance::Recheck { .. }) => {
                "recheck of a finding".into()
            }
            origin => origin.to_string(),
        };
        // A value typed by the tester may belong to no partition.
        let focus = if case.get_origin() == Origin::Typed {
            case.get_focus_field()
        } else {
            case.focus.as_deref()
        };
        let focus = focus.iter().filter(|_| !case.is_baseline()).map(|focus| format!(" · {focus}"));
        let description = self
            .capabilities
            .escape_prose(&format!("{} · {origin}", focus.format("")), width.saturating_sub(16));
        Line::from(vec![
            Span::raw(format!("Case {}", record.index)),
            Span::styled(description, Style::reset()),
        ])
    }

    fn build_expectation_line(&self, record: &Record, width: usize) -> Line<'static> {
        let expectation = &record.case.expectation;
        let style = match expectation.expected {
            Expected::Accept => SUCCESS,
            Expected::Reject => WARNING,
            Expected::Either => ACCENT,
        };
        let expectation_span = Span::styled(
            format!("This {}", details::format_expectation(expectation)),
            style.patch(BOLD),
        );
        let suffix = match &self.view.progress.phase {
            Phase::Confirming => " · confirming the failure".into(),
            Phase::Minimizing(minimization) => {
                let stage =
                    if minimization.is_explaining { "probing the cause" } else { "minimizing" };
                format!(" · {stage}, ~{} more tries", minimization.remaining_probe_count.max(2))
            }
            _ if record.case.is_baseline() => " · a known-good case checks the setup".into(),
            _ => details::format_rejection(expectation)
                .map(|rejection| format!(" with {rejection}"))
                .unwrap_or_default(),
        };
        let suffix = Span::raw(
            self.capabilities.escape_prose(&suffix, width.saturating_sub(expectation_span.width())),
        );
        Line::from(vec![expectation_span, suffix])
    }

    /// Formats `fields` in at most `max_line_count` lines. The selected value is wrapped and
    /// followed by its lengths.
    fn build_field_lines(
        &self,
        fields: &[(&str, &Value)],
        width: usize,
        max_line_count: usize,
    ) -> Vec<Line<'static>> {
        let format_label = |name: &str| self.capabilities.escape_prose(name, width / 4);
        let indent =
            fields.iter().map(|(name, _)| measure_width(&format_label(name))).max().unwrap_or(0)
                + 2;
        let (selected_index, width) = (
            self.field_cursor.clamp_index(fields.len()),
            width.saturating_sub(indent + Cursor::GUTTER_WIDTH).max(3),
        );
        let max_value_lines = (max_line_count.saturating_sub(fields.len()) / 2).clamp(1, 4);
        let mut lines = Vec::new();
        for field_index in self.field_cursor.compute_visible_range(
            fields.len(),
            max_line_count.saturating_sub(max_value_lines).max(1),
        ) {
            let (name, value) = fields[field_index];
            if Some(field_index) != selected_index {
                let name = Span::styled(
                    format!("  {}", pad_text_to_width(&format_label(name), indent)),
                    DIM,
                );
                lines.push(Line::from(
                    [vec![name], self.capabilities.format_value(value, width, PLAIN)].concat(),
                ));
                continue;
            }
            let escaped_text = self.capabilities.format_value(
                value,
                width * max_value_lines - (max_value_lines - 1),
                BOLD,
            );
            let build_margin = || Span::raw(pad_text_to_width("", indent + Cursor::GUTTER_WIDTH));
            let prefix = Span::styled(
                format!("▸ {}", pad_text_to_width(&format_label(name), indent)),
                HEADING,
            );
            let text: String = escaped_text.iter().map(|span| &*span.content).collect();
            if measure_width(&text) <= width {
                lines.push(Line::from([vec![prefix], escaped_text].concat()));
            } else {
                let prefixes = [prefix].into_iter().chain(std::iter::repeat_with(build_margin));
                lines.extend(
                    prefixes
                        .zip(wrap_text(&text, width))
                        .map(|(prefix, row)| Line::from(vec![prefix, Span::styled(row, BOLD)])),
                );
            }
            let lengths = self
                .view
                .length_labels
                .iter()
                .find(|(field, _)| field == name)
                .map(|(_, lengths)| lengths.clone());
            lines.push(Line::from(vec![
                build_margin(),
                Span::styled(lengths.unwrap_or_default(), DIM),
            ]));
        }
        lines
    }

    fn build_comparison_lines(&self, width: usize) -> Vec<Line<'static>> {
        let build_entry =
            |StoredValueComparison { field, difference, .. }: &StoredValueComparison| {
                match difference {
                    Some(difference) => Entry::Property(
                        "Pasted back".into(),
                        format!("{field}: {difference}"),
                        ERROR,
                    ),
                    None => Entry::Property(
                        "Pasted back".into(),
                        format!("{field} matches what was sent"),
                        SUCCESS,
                    ),
                }
            };
        build_entry_lines(
            &self.comparison.map(build_entry).into_iter().collect_vec(),
            width,
            self.capabilities,
        )
    }

    /// Returns the setup steps, path steps and teardown steps of `record`.
    fn build_step_entries(&self, record: &Record) -> Vec<Entry> {
        let instructions = &self.view.plan.metadata.instructions;
        let build_entry = |label: &str, steps: &[String]| {
            (!steps.is_empty()).then(|| Entry::new_property(label, steps.join("\n")))
        };
        let setup_entries = [
            build_entry("Setup", &instructions.setup).filter(|_| record.case.is_baseline()),
            build_entry("Before", &instructions.case_setup),
        ];
        let teardown_entry = build_entry("After", &instructions.case_teardown);
        setup_entries
            .into_iter()
            .flatten()
            .chain(details::build_step_entries(&record.case))
            .chain(teardown_entry)
            .collect()
    }

    /// Returns the minimal failing value found so far, if a minimization is in progress.
    fn build_minimal_entry(&self, width: usize) -> Option<Entry> {
        let Phase::Minimizing(minimization) = &self.view.progress.phase else { return None };
        Some(Entry::new_property(
            "Minimal",
            format::format_value(&minimization.minimal_value, width / 2),
        ))
    }

    /// Returns one line per code point of `value` if all fit in `max_line_count` lines, and
    /// otherwise as many code point numbers as fit.
    fn build_code_point_lines(
        &self,
        value: &Value,
        width: usize,
        max_line_count: usize,
    ) -> Vec<Line<'static>> {
        let max_count = max_line_count * width / 7;
        let rows = decoder::iter_rows(value.bytes()).take(max_count + 1).collect_vec();
        let format_number = |row: &decoder::Row| {
            row.segment
                .to_code_point()
                .map_or_else(|| row.segment.to_hex(), |_| row.format_cell(Column::CodePoint))
        };
        if rows.len() <= max_line_count {
            let build_line = |row: &decoder::Row| {
                let (escaped_text, name) = (
                    self.capabilities.escape_bytes(row.segment.bytes, 10),
                    self.capabilities
                        .escape_prose(&row.format_cell(Column::Name), width.saturating_sub(21)),
                );
                Line::from(vec![
                    Span::styled(pad_text_to_width(&format_number(row), 10), ACCENT),
                    Span::raw(pad_text_to_width(&escaped_text, 11)),
                    Span::styled(name, DIM),
                ])
            };
            return rows.iter().map(build_line).collect();
        }
        let mut numbers = wrap_text(&rows.iter().map(format_number).join(" "), width);
        if let Some(last_index) = max_line_count
            .checked_sub(1)
            .filter(|_| numbers.len() > max_line_count || rows.len() > max_count)
        {
            const TRUNCATION_HINT: &str = "… d decodes all";
            numbers.resize(max_line_count, String::new());
            numbers[last_index] = format!(
                "{}{TRUNCATION_HINT}",
                wrap_text(&numbers[last_index], width.saturating_sub(TRUNCATION_HINT.len()))[0]
            );
        }
        numbers.into_iter().take(max_line_count).map(|line| Line::styled(line, DIM)).collect()
    }

    /// Draws the verdict keys on the bottom border of `area`.
    fn draw_verdict_keys(&self, frame: &mut Frame, area: Rect) {
        let Some(border) = area.rows().next_back().map(|row| row.inner(Margin::new(1, 0))) else {
            return;
        };
        let mut key_line =
            build_hint_line(&self.verdict_keys, usize::from(border.width).saturating_sub(2));
        key_line.spans.insert(0, Span::raw(" "));
        key_line.spans.push(Span::raw(" "));
        key_line.spans.iter_mut().for_each(|span| span.style = Style::reset().patch(span.style));
        let mode_label = Line::raw(" auto-copy ").right_aligned();
        if self.view.auto_copy && key_line.width() + mode_label.width() <= border.width.into() {
            frame.render_widget(mode_label, border);
        }
        frame.render_widget(key_line, border);
    }
}
