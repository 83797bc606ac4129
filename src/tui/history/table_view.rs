//! A tabbed view of report tables, with a cursor and a filter on the rows of the selected table.

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::report::columns::{COLUMN_GAP, ColumnLayout};
use crate::report::{Cell, Link, Table};
use crate::tui::keys::Movement;
use crate::tui::screen::SharedState;
use crate::tui::theme::{self, DIM, HEADING};
use crate::tui::widgets::{
    Cursor, Entry, TableColumn, TextFilter, draw_panel, draw_placeholder, draw_table,
};

/// The order in which columns are hidden when the table exceeds the available width. Unlisted
/// columns are then hidden from right to left.
const HIDE_ORDER: &[&str] = &[
    "seed",
    "attached",
    "skipped",
    "blocked",
    "kind",
    "notes",
    "expected",
    "population",
    "partitions",
    "ticket",
    "found by",
    "first on",
    "message",
    "charter",
    "findings",
    "pass",
    "plan",
    "tester",
    "author",
    "origin",
    "written",
    "share",
];

/// The minimum width to which columns are truncated before a column is hidden.
const MIN_TRUNCATED_WIDTH: usize = 16;

#[derive(Default)]
pub struct TableView {
    tables: Vec<Table>,
    /// The title of the selected table, which identifies it across reloads.
    title: &'static str,
    /// The indexes of the selected table's rows that match `filter`.
    rows: Vec<usize>,
    /// The untruncated layout of each column of the selected table.
    layouts: Vec<ColumnLayout>,
    cursor: Cursor,
    filter: TextFilter,
}

impl TableView {
    /// Shows the non-empty `tables`. The cursor stays on the selected row if its first cell has a
    /// link and the row still exists.
    pub fn set_tables(&mut self, tables: Vec<Table>) {
        let get_first_cell = |row: &[Cell]| row.first().cloned();
        let selected_cell =
            self.get_selected_row().and_then(get_first_cell).filter(|cell| cell.link.is_some());
        self.tables = tables.into_iter().filter(|table| !table.rows.is_empty()).collect();
        self.update_rows_and_layouts();
        let is_selected =
            |index: usize| self.get_row(index).and_then(get_first_cell) == selected_cell;
        if selected_cell.is_some() && !is_selected(self.cursor.0) {
            self.cursor =
                (0..self.rows.len()).find(|&index| is_selected(index)).map_or(self.cursor, Cursor);
        }
    }

    fn update_rows_and_layouts(&mut self) {
        let Some(table) = self.get_selected_table() else { return self.rows.clear() };
        let matches_filter =
            |row: &Vec<Cell>| self.filter.matches(row.iter().map(|cell| &cell.text));
        (self.rows, self.layouts) =
            (table.rows.iter().positions(matches_filter).collect(), table.measure_columns());
    }

    fn find_selected_index(&self) -> usize {
        self.tables.iter().position(|table| table.title == self.title).unwrap_or(0)
    }

    fn get_selected_table(&self) -> Option<&Table> {
        self.tables.get(self.find_selected_index())
    }

    fn get_row(&self, index: usize) -> Option<&[Cell]> {
        Some(self.get_selected_table()?.rows.get(*self.rows.get(index)?)?)
    }

    fn get_selected_row(&self) -> Option<&[Cell]> {
        self.get_row(self.cursor.clamp_index(self.rows.len())?)
    }

    pub fn has_multiple_tables(&self) -> bool {
        self.tables.len() > 1
    }

    /// Selects the next table if `is_next`, and otherwise the previous table.
    pub fn switch_table(&mut self, is_next: bool) {
        let offset = if is_next { 1 } else { self.tables.len().saturating_sub(1) };
        if let Some(next_index) =
            (self.find_selected_index() + offset).checked_rem(self.tables.len())
        {
            (self.title, self.cursor) = (self.tables[next_index].title, Cursor::default());
            self.update_rows_and_layouts();
        }
    }

    pub fn move_cursor(&mut self, movement: Movement, shared: &SharedState) {
        self.cursor.apply_movement(movement, self.rows.len(), shared);
    }

    pub fn filter(&self) -> &TextFilter {
        &self.filter
    }

    pub fn set_filter(&mut self, filter: TextFilter) {
        (self.filter, self.cursor) = (filter, Cursor::default());
        self.update_rows_and_layouts();
    }

    /// Returns the links of the selected row, with case links first.
    pub fn list_selected_links(&self) -> Vec<Link> {
        let links = self
            .get_selected_row()
            .into_iter()
            .flatten()
            .filter_map(|cell| cell.link.clone())
            .unique();
        links.sorted_by_key(|link| !matches!(link, Link::Case { .. })).collect()
    }

    /// Returns the non-empty cells of the selected row, hidden columns included.
    pub fn build_selected_entries(&self) -> Vec<Entry> {
        let cells = self
            .get_selected_table()
            .zip(self.get_selected_row())
            .into_iter()
            .flat_map(|(table, row)| table.columns.iter().zip(row));
        let non_empty_cells = cells.filter(|(_, cell)| !cell.text.is_empty());
        non_empty_cells
            .map(|(heading, cell)| {
                Entry::Property(
                    (*heading).into(),
                    cell.text.clone(),
                    theme::get_tone_style(cell.tone),
                )
            })
            .collect()
    }

    /// Returns the index and the width of each column that fits in `max_width`.
    fn fit_columns(&self, table: &Table, max_width: usize) -> Vec<(usize, usize)> {
        let mut visible_columns = self
            .layouts
            .iter()
            .map(|layout| layout.width.min(MIN_TRUNCATED_WIDTH))
            .enumerate()
            .collect_vec();
        let sum_widths = |visible_columns: &[(usize, usize)]| {
            visible_columns.iter().map(|(_, width)| width + COLUMN_GAP).sum::<usize>()
        };
        while sum_widths(&visible_columns) > max_width + COLUMN_GAP && visible_columns.len() > 1 {
            let hidden_column_index = HIDE_ORDER.iter().find_map(|name| {
                visible_columns.iter().position(|(index, _)| table.columns[*index] == *name)
            });
            visible_columns.remove(hidden_column_index.unwrap_or(visible_columns.len() - 1));
        }
        // The spare width is shared equally among the truncated columns, narrowest first.
        let mut spare_width = (max_width + COLUMN_GAP).saturating_sub(sum_widths(&visible_columns));
        let truncated_columns = visible_columns
            .iter_mut()
            .filter(|(index, width)| self.layouts[*index].width > *width)
            .sorted_by_key(|(index, _)| self.layouts[*index].width);
        for (wider_column_count, (index, width)) in truncated_columns.rev().enumerate().rev() {
            let extra_width =
                (self.layouts[*index].width - *width).min(spare_width / (wider_column_count + 1));
            (*width, spare_width) = (*width + extra_width, spare_width - extra_width);
        }
        visible_columns
    }

    /// Returns all titles as tabs, or only the selected title if they exceed `max_width`.
    fn build_tabs(&self, max_width: usize) -> Line<'static> {
        let build_tab = |(index, table): (usize, &Table)| {
            Span::styled(
                table.title,
                if index == self.find_selected_index() { HEADING } else { DIM },
            )
        };
        let tabs: Line =
            Itertools::intersperse(self.tables.iter().enumerate().map(build_tab), Span::raw("  "))
                .collect();
        match self.get_selected_table() {
            Some(table) if tabs.width() > max_width => Line::from(vec![
                Span::styled(table.title, HEADING),
                Span::styled(
                    format!(" {}/{}", self.find_selected_index() + 1, self.tables.len()),
                    DIM,
                ),
            ]),
            _ => tabs,
        }
    }

    /// Draws the selected table, or `empty_message` if there is no table.
    pub fn draw_selected_table(
        &self,
        frame: &mut Frame,
        area: Rect,
        shared: &SharedState,
        empty_message: &str,
    ) {
        let position = Line::styled(self.cursor.format_position(self.rows.len()), DIM);
        let inner_area = draw_panel(
            frame,
            area,
            self.build_tabs(usize::from(area.width).saturating_sub(6)),
            position,
        );
        let Some(table) = self.get_selected_table() else {
            return draw_placeholder(frame, inner_area, empty_message);
        };
        if self.rows.is_empty() {
            return draw_placeholder(frame, inner_area, "Nothing matches");
        }
        let max_width = usize::from(inner_area.width).saturating_sub(Cursor::GUTTER_WIDTH);
        let build_column = |(key, width): (usize, usize)| TableColumn {
            key,
            heading: shared.capabilities.escape_prose(table.columns[key], width),
            layout: ColumnLayout { width, ..self.layouts[key] },
        };
        let columns =
            self.fit_columns(table, max_width).into_iter().map(build_column).collect_vec();
        draw_table(
            frame,
            inner_area,
            &columns,
            self.cursor,
            self.rows.len(),
            |row_index, column| {
                let cell = &table.rows[self.rows[row_index]][column.key];
                (
                    shared.capabilities.escape_prose(&cell.text, column.layout.width),
                    theme::get_tone_style(cell.tone),
                )
            },
        );
    }
}
