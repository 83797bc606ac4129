//! Draws a form. If the height is insufficient, the hint is truncated first, and then the intro.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::{FieldInput, Form, FormField};
use crate::tui::theme::{DIM, HEADING, PLAIN, SELECTED, TerminalCapabilities};
use crate::tui::widgets::{
    Cursor, build_entry_lines, compute_dialog_area, compute_inner_area, draw_dialog, draw_lines,
    wrap_text,
};

/// The maximum number of option lines visible per field.
const MAX_OPTION_LINES: usize = 4;

pub fn draw_form(form: &Form, frame: &mut Frame, area: Rect, capabilities: TerminalCapabilities) {
    let fields = &form.values.0;
    let width = usize::from(compute_inner_area(compute_dialog_area(area, 1)).width);
    let indent = fields.iter().map(|field| field.label.len()).max().unwrap_or(0) + 2;
    let measure_height = |field: &FormField| match field.input {
        FieldInput::Text { line_count, .. } => line_count.min(area.height / 3).max(1),
        FieldInput::Options { .. } => {
            build_option_lines(&field.input, false, width.saturating_sub(indent), capabilities)
                .len()
                .min(MAX_OPTION_LINES) as u16
        }
    };
    let heights: Vec<u16> = fields.iter().map(measure_height).collect();
    let fields_height: u16 = heights.iter().sum();
    let wrap_hint =
        |field: &FormField| wrap_text(&capabilities.escape_prose(&field.hint, width * 3), width);
    let hinted_fields = fields.iter().filter(|field| !field.hint.is_empty());
    let hint_height = hinted_fields.map(|field| wrap_hint(field).len() + 1).max().unwrap_or(0);
    let mut intro = build_entry_lines(&form.intro, width, capabilities);
    intro.extend((!intro.is_empty()).then(Line::default));

    let area = compute_dialog_area(area, intro.len() + usize::from(fields_height) + hint_height);
    let inner_area =
        draw_dialog(frame, area, capabilities.escape_prose(&form.title, width), String::new());
    let spare_height = usize::from(inner_area.height.saturating_sub(fields_height));
    if intro.len() > spare_height + 1 {
        intro.truncate(spare_height.saturating_sub(1));
        intro.push(Line::styled("…", DIM));
    }
    let constraints = [
        Constraint::Length(intro.len().min(spare_height) as u16),
        Constraint::Length(fields_height),
        Constraint::Fill(1),
    ];
    let [top_area, middle_area, bottom_area] = Layout::vertical(constraints).areas(inner_area);
    draw_lines(frame, top_area, intro);
    for (index, &row) in Layout::vertical(heights).split(middle_area).iter().enumerate() {
        draw_field(&fields[index], frame, row, indent as u16, index == form.cursor.0, capabilities);
    }
    let hint = form.cursor.get_selected_item(fields).map(wrap_hint).unwrap_or_default();
    let gap = (usize::from(bottom_area.height) > hint.len()).then(Line::default);
    draw_lines(
        frame,
        bottom_area,
        gap.into_iter().chain(hint.into_iter().map(|line| Line::styled(line, DIM))),
    );
}

fn draw_field(
    field: &FormField,
    frame: &mut Frame,
    area: Rect,
    indent: u16,
    is_focused: bool,
    capabilities: TerminalCapabilities,
) {
    let [label_area, input_area] =
        Layout::horizontal([Constraint::Length(indent), Constraint::Fill(1)]).areas(area);
    draw_lines(
        frame,
        label_area,
        [Line::styled(field.label, if is_focused { HEADING } else { DIM })],
    );
    match &field.input {
        FieldInput::Text { editor, .. } if editor.bytes().is_empty() && !is_focused => {
            draw_lines(frame, input_area, [Line::styled("–", DIM)]);
        }
        FieldInput::Text { editor, .. } => {
            editor.draw_text(frame, input_area, capabilities, is_focused)
        }
        FieldInput::Options { selected_index, .. } => {
            let rows =
                build_option_lines(&field.input, is_focused, input_area.width.into(), capabilities);
            let mut option_count = 0;
            let contains_cursor = |row: &Line| {
                option_count += row.spans.len().div_ceil(2);
                option_count > *selected_index
            };
            let cursor = Cursor(rows.iter().position(contains_cursor).unwrap_or(0));
            let first_row_index =
                cursor.compute_visible_range(rows.len(), input_area.height.into()).start;
            draw_lines(frame, input_area, rows.into_iter().skip(first_row_index));
        }
    }
}

/// Wraps the options of `input` into lines of `width` columns.
fn build_option_lines(
    input: &FieldInput,
    is_focused: bool,
    width: usize,
    capabilities: TerminalCapabilities,
) -> Vec<Line<'static>> {
    let FieldInput::Options { options, selected_index, checkbox_states } = input else {
        return Vec::new();
    };
    let mut rows: Vec<Line> = Vec::new();
    for (index, option) in options.iter().enumerate() {
        let is_checked = checkbox_states
            .as_ref()
            .map_or(index == *selected_index, |checkbox_states| checkbox_states[index]);
        let marker = [["( )", "(•)"], ["[ ]", "[x]"]][usize::from(checkbox_states.is_some())]
            [usize::from(is_checked)];
        let style = if is_focused && index == *selected_index {
            SELECTED
        } else if is_checked {
            PLAIN
        } else {
            DIM
        };
        let span = Span::styled(
            format!("{marker} {}", capabilities.escape_prose(option, width.saturating_sub(4))),
            style,
        );
        match rows.last_mut().filter(|row| row.width() + 2 + span.width() <= width) {
            Some(row) => row.spans.extend([Span::raw("  "), span]),
            None => rows.push(span.into()),
        }
    }
    rows
}
