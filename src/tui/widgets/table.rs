//! Draws a table with a heading row and a cursor.
//!
//! ratatui's `Table` renders text as widgets, which drops a letter of ligatures such as lam-alef.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::list::Cursor;
use super::panel::draw_lines;
use crate::report::columns::ColumnLayout;
use crate::tui::theme::DIM;

/// A visible column. `key` identifies it to the caller.
pub struct TableColumn<K> {
    pub key: K,
    pub heading: String,
    pub layout: ColumnLayout,
}

/// Returns the part of `area` that is below the heading row.
pub fn compute_table_body(area: Rect) -> Rect {
    Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area }
}

/// Draws the headings, and the rows around `cursor`. `format_cell` takes a row index and a column,
/// and returns escaped text that fits the column's width.
pub fn draw_table<K>(
    frame: &mut Frame,
    area: Rect,
    columns: &[TableColumn<K>],
    cursor: Cursor,
    row_count: usize,
    format_cell: impl Fn(usize, &TableColumn<K>) -> (String, Style),
) {
    let headings: String =
        columns.iter().map(|column| column.layout.pad_cell(&column.heading)).collect();
    let gutter = Span::raw(" ".repeat(Cursor::GUTTER_WIDTH));
    draw_lines(frame, area, [Line::from(vec![gutter, Span::styled(headings, DIM)])]);
    cursor.draw_rows(frame, compute_table_body(area), row_count, |row_index| {
        let build_span = |column: &TableColumn<K>| {
            let (text, style) = format_cell(row_index, column);
            Span::styled(column.layout.pad_cell(&text), style)
        };
        columns.iter().map(build_span).collect()
    });
}
