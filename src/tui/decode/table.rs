//! The table of a text's code points.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::Rect;

use crate::model::error::Result;
use crate::report::columns::{COLUMN_GAP, ColumnLayout};
use crate::tui::theme::{ACCENT, PLAIN, TerminalCapabilities, WARNING};
use crate::tui::widgets::{Cursor, Entry, TableColumn, TextFilter, compute_table_body, draw_table};
use crate::unicode::decoder::{self, Column, Row, Summary};
use crate::unicode::{Encoding, Segment, iter_segments, measure_width};

/// The columns that are always visible.
pub const FIXED_COLUMNS: [Column; 2] = [Column::Shown, Column::CodePoint];
/// The columns that scroll horizontally.
pub const SCROLLING_COLUMNS: [Column; 14] = [
    Column::Utf8,
    Column::Utf16be,
    Column::Name,
    Column::Flags,
    Column::Utf16le,
    Column::Utf32,
    Column::Utf7,
    Column::Decimal,
    Column::Category,
    Column::Script,
    Column::Block,
    Column::LooksLike,
    Column::Offset,
    Column::Grapheme,
];

/// A text, indexed for random access to the rows of its table.
#[derive(Default)]
pub struct CodePointTable {
    pub text: Vec<u8>,
    /// The byte offset and the grapheme number of each segment that matches the filter.
    pub rows: Vec<(usize, usize)>,
    pub summary: Vec<Entry>,
}

impl CodePointTable {
    pub fn new(input: &[u8], encoding: Encoding, filter: &TextFilter) -> Result<Self> {
        let text = encoding.infer_for_typed_input(input).decode(input)?;
        let searched_columns =
            [Column::Shown, Column::CodePoint, Column::Name, Column::Script, Column::Flags];
        let matching_rows = decoder::iter_rows(&text).filter(|row| {
            filter.matches(searched_columns.iter().map(|&column| row.format_cell(column)))
        });
        let rows = matching_rows.map(|row| (row.segment.offset, row.grapheme_number)).collect();
        let summary = Summary::from_text(&text)
            .list_entries()
            .into_iter()
            .map(|(label, text)| Entry::new_property(label, text))
            .collect();
        Ok(Self { text, rows, summary })
    }

    pub fn get_row(&self, index: usize) -> Option<Row<'_>> {
        let &(offset, grapheme_number) = self.rows.get(index)?;
        let segment = Segment { offset, ..iter_segments(&self.text[offset..]).next()? };
        Some(Row { segment, grapheme_number, is_utf8: true })
    }

    /// Draws the rows around `cursor`, with as many columns from `first_column_index` as fit in
    /// `area`.
    pub fn draw_rows(
        &self,
        frame: &mut Frame,
        area: Rect,
        cursor: Cursor,
        first_column_index: usize,
        capabilities: TerminalCapabilities,
    ) {
        let row_count = self.rows.len();
        let window =
            cursor.compute_visible_range(row_count, compute_table_body(area).height.into());
        let rows = window.clone().filter_map(|index| self.get_row(index)).collect_vec();
        let max_width = usize::from(area.width).saturating_sub(Cursor::GUTTER_WIDTH);
        let visible_columns = fit_columns(&rows, first_column_index, max_width, capabilities);
        draw_table(frame, area, &visible_columns, cursor, row_count, |row_index, column| {
            let row = rows.get(row_index - window.start);
            let text =
                row.map(|row| format_cell(row, column.key, capabilities)).unwrap_or_default();
            let width = column.layout.width;
            let style = match column.key {
                Column::CodePoint => ACCENT,
                Column::Flags => WARNING,
                _ => PLAIN,
            };
            (
                if measure_width(&text) > width {
                    capabilities.escape_prose(&text, width)
                } else {
                    text
                },
                style,
            )
        });
    }
}

fn format_cell(row: &Row, column: Column, capabilities: TerminalCapabilities) -> String {
    match column {
        Column::Shown => capabilities.escape_bytes(row.segment.bytes, 16),
        column => capabilities.escape_prose(&row.format_cell(column), 90),
    }
}

/// Returns the fixed columns and the scrolling columns from `first_column_index` that fit in
/// `remaining_width`.
fn fit_columns(
    rows: &[Row],
    first_column_index: usize,
    mut remaining_width: usize,
    capabilities: TerminalCapabilities,
) -> Vec<TableColumn<Column>> {
    const MIN_NAME_WIDTH: usize = 12;
    let mut visible_columns = Vec::new();
    for &key in FIXED_COLUMNS.iter().chain(&SCROLLING_COLUMNS[first_column_index..]) {
        let heading = key.get_heading().to_owned();
        let cells = rows.iter().map(|row| format_cell(row, key, capabilities));
        let layout = ColumnLayout::from_cells(cells.chain([heading.clone()]), false);
        // Only `Column::Name` may be truncated, because a truncated numeric value is misleading.
        if layout.width > remaining_width
            && (key != Column::Name || remaining_width < MIN_NAME_WIDTH)
        {
            break;
        }
        let width = layout.width.min(remaining_width);
        visible_columns.push(TableColumn {
            key,
            heading,
            layout: ColumnLayout { width, ..layout },
        });
        remaining_width = remaining_width.saturating_sub(layout.width + COLUMN_GAP);
    }
    visible_columns
}
