//! Draws bordered panels, dialogs and their text content.

use ratatui::Frame;
use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear};

use super::wrap_text;
use crate::tui::theme::{ACCENT, BOLD, DIM, HEADING};

/// The width of a dialog in a wide terminal, limited for readability.
const DIALOG_WIDTH: u16 = 84;

/// Returns the content area of a panel drawn in `area`.
pub fn compute_inner_area(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

/// Draws a panel with `title` on the left and, if both fit, `annotation` on the right. Returns the
/// content area.
pub fn draw_panel<'a>(
    frame: &mut Frame,
    area: Rect,
    title: impl Into<Line<'a>>,
    annotation: impl Into<Line<'a>>,
) -> Rect {
    draw_box(frame, area, title.into().patch_style(BOLD), annotation.into(), DIM)
}

fn draw_box(
    frame: &mut Frame,
    area: Rect,
    title: Line,
    annotation: Line,
    border_style: Style,
) -> Rect {
    let has_annotation_space = title.width() + annotation.width() + 8 <= area.width.into();
    frame.render_widget(
        Block::bordered().border_type(BorderType::Rounded).border_style(border_style),
        area,
    );
    let top_area = Rect { height: area.height.min(1), ..area }.inner(Margin::new(1, 0));
    let labels = [Some(title), has_annotation_space.then(|| annotation.right_aligned())];
    for mut label in labels.into_iter().flatten().filter(|label| label.width() > 0) {
        // A line's style would also apply to the adjacent border, so it is moved to the spans.
        let base_style = Style::reset().patch(std::mem::take(&mut label.style));
        label.spans.insert(0, Span::raw(" "));
        label.spans.push(Span::raw(" "));
        label.spans.iter_mut().for_each(|span| span.style = base_style.patch(span.style));
        draw_lines(frame, top_area, [label]);
    }
    compute_inner_area(area)
}

/// Returns the centred rectangle in `area` for a dialog with `row_count` content rows.
pub fn compute_dialog_area(area: Rect, row_count: usize) -> Rect {
    // The dialog uses the full width if each side margin would be under 6 columns.
    let width = if area.width < DIALOG_WIDTH + 12 { area.width } else { DIALOG_WIDTH };
    let height = u16::try_from(row_count).unwrap_or(u16::MAX).saturating_add(2);
    area.centered(Constraint::Length(width), Constraint::Length(height))
}

/// Clears `area` and draws a dialog border in it. Returns the content area.
pub fn draw_dialog(frame: &mut Frame, area: Rect, title: String, annotation: String) -> Rect {
    // Also clears one column on each side, as a wide character there would overlap the border.
    if let Some(left_x) = area.x.checked_sub(1) {
        frame.render_widget(Clear, Rect { x: left_x, width: area.width.saturating_add(2), ..area });
    }
    frame.render_widget(Clear, area);
    let border_style = ACCENT.remove_modifier(Modifier::DIM);
    draw_box(frame, area, Line::styled(title, HEADING), Line::styled(annotation, DIM), border_style)
}

/// Draws as many of `lines` as fit, from the top of `area`.
pub fn draw_lines<'a>(frame: &mut Frame, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
    for (row, line) in area.intersection(frame.area()).rows().zip(lines) {
        match line.alignment {
            Some(_) => frame.render_widget(line, row),
            // Rendering a `Line` as a widget allots one column to a ligature such as lam-alef, and
            // drops a letter.
            None => _ = frame.buffer_mut().set_line(row.x, row.y, &line, row.width),
        }
    }
}

/// Draws `message` centred in an otherwise empty `area`.
pub fn draw_placeholder(frame: &mut Frame, area: Rect, message: &str) {
    let wrapped_lines: Vec<String> =
        message.lines().flat_map(|line| wrap_text(line, usize::from(area.width).min(64))).collect();
    let area = area.centered_vertically(Constraint::Length(wrapped_lines.len() as u16));
    draw_lines(
        frame,
        area,
        wrapped_lines.iter().map(|line| Line::styled(line.trim_end(), DIM).centered()),
    );
}
