//! Writes the decoder's rows as a table or as JSON Lines.
//!
//! All cells except the position depend only on the character, so they are rendered once and
//! cached.

use std::io::{self, Write};
use std::ops::Range;

use strum::VariantArray;

use super::{Column, Row};
use crate::unicode::measure_width;

/// Maximum total size of the cached rows, in bytes.
const MAX_CACHE_BYTES: usize = 24 << 20;
/// The number of rows whose cache entries are prefetched together.
const PREFETCH_ROW_COUNT: usize = 64;
const CACHE_LINE_BYTES: usize = 64;
/// The number of spaces between columns.
const COLUMN_GAP: usize = 2;
/// The indentation of the continuation lines of a wrapped row.
const INDENT: &str = "        ";

/// The output format of rows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableLayout {
    /// One line of JSON per row.
    Json,
    /// One line per row, below a header line.
    Table,
    /// Like `Table`, but each row is wrapped onto several lines if the table exceeds this width.
    MaxWidth(usize),
}

/// Writes rows in batches, in bounded memory.
#[derive(Debug)]
pub struct TableWriter {
    layout: TableLayout,
    /// The position columns, each paired with its width, as in `character_columns`.
    position_columns: Vec<(Column, usize)>,
    character_columns: Vec<(Column, usize)>,
    cache: Vec<u8>,
    /// The byte range in `cache` for each code point; empty if the code point is not cached.
    cache_spans: Vec<(u32, u32)>,
    cell: String,
    lines: Vec<u8>,
}

impl TableWriter {
    /// Creates a writer. The column of input bytes is included only if `is_utf8` is false.
    pub fn new(layout: TableLayout, is_utf8: bool) -> Self {
        let columns =
            Column::VARIANTS.iter().filter(|&&column| !is_utf8 || column != Column::Bytes);
        let (position_columns, character_columns) =
            columns.map(|&column| (column, column.get_default_width())).partition(|(column, _)| {
                matches!(column, Column::Offset | Column::Grapheme | Column::Bytes)
            });
        let (cache, cache_spans, cell, lines) = Default::default();
        Self { layout, position_columns, character_columns, cache, cache_spans, cell, lines }
    }

    /// Removes the position columns, for rows that do not come from a text.
    #[must_use]
    pub fn without_position_columns(self) -> Self {
        Self { position_columns: Vec::new(), ..self }
    }

    /// Sets each column to the minimum width for `rows`, which must be all rows that will be
    /// written.
    pub fn fit_columns(&mut self, rows: &[Row<'_>]) {
        if self.layout == TableLayout::Json {
            return;
        }
        for columns in [&mut self.position_columns, &mut self.character_columns] {
            columns.retain_mut(|(column, width)| {
                let max_cell_width = rows
                    .iter()
                    .map(|row| measure_width(&row.format_cell(*column)))
                    .max()
                    .unwrap_or(0);
                *width = max_cell_width.max(column.get_heading().len());
                max_cell_width > 0
            });
        }
    }

    /// Writes the header line, if the layout has one.
    pub fn write_header(&mut self, output: &mut impl Write) -> io::Result<()> {
        let iter_columns = || self.position_columns.iter().chain(&self.character_columns);
        let table_width = iter_columns().map(|(_, width)| width + COLUMN_GAP).sum::<usize>();
        if matches!(self.layout, TableLayout::MaxWidth(max_width) if table_width <= max_width + COLUMN_GAP)
        {
            self.layout = TableLayout::Table;
        }
        if self.layout != TableLayout::Table || table_width == 0 {
            return Ok(());
        }
        let mut line = Vec::new();
        iter_columns()
            .for_each(|(column, width)| push_padded_cell(column.get_heading(), *width, &mut line));
        output.write_all(line.trim_ascii_end())?;
        output.write_all(b"\n")
    }

    /// Writes `rows` to `output` in the configured layout.
    pub fn write_rows(&mut self, rows: &[Row<'_>], output: &mut impl Write) -> io::Result<()> {
        if let TableLayout::MaxWidth(max_width) = self.layout {
            return rows.iter().try_for_each(|row| self.write_wrapped_row(row, max_width, output));
        }
        self.lines.clear();
        for row_chunk in rows.chunks(PREFETCH_ROW_COUNT) {
            self.prefetch_cached_rows(row_chunk);
            row_chunk.iter().try_for_each(|row| self.push_row(row))?;
        }
        output.write_all(&self.lines)
    }

    /// Returns the range of `cache` that contains the character cells of `row`, if they are cached.
    #[inline]
    fn find_cached_span(&self, row: &Row<'_>) -> Option<Range<usize>> {
        let &(start, end) = self.cache_spans.get(row.segment.scalar.ok()? as usize)?;
        (end > 0).then_some(start as usize..end as usize)
    }

    /// Reads one byte of each CPU cache line that `rows` need. For ideographs nearly every read is
    /// a cache miss, and these independent reads overlap, whereas the later copies would stall one
    /// by one.
    fn prefetch_cached_rows(&self, rows: &[Row<'_>]) {
        let spans = rows
            .iter()
            .filter(|row| row.segment.bytes.len() > 2)
            .filter_map(|row| self.find_cached_span(row));
        let bytes =
            spans.flat_map(|span| span.step_by(CACHE_LINE_BYTES)).map(|offset| self.cache[offset]);
        std::hint::black_box(bytes.fold(0, |accumulator, byte| accumulator | byte));
    }

    #[inline]
    fn push_row(&mut self, row: &Row<'_>) -> io::Result<()> {
        self.push_position_cells(row)?;
        if let Some(span) = self.find_cached_span(row) {
            self.lines.extend_from_slice(&self.cache[span]);
            return Ok(());
        }
        let start = self.lines.len();
        self.push_character_cells(row)?;
        if let (Ok(c), true) = (row.segment.scalar, self.cache.len() < MAX_CACHE_BYTES) {
            self.cache_spans.resize(self.cache_spans.len().max(c as usize + 1), (0, 0));
            let cache_start = self.cache.len() as u32;
            self.cache.extend_from_slice(&self.lines[start..]);
            self.cache_spans[c as usize] = (cache_start, self.cache.len() as u32);
        }
        Ok(())
    }

    #[inline]
    fn push_position_cells(&mut self, row: &Row<'_>) -> io::Result<()> {
        let is_json = self.layout == TableLayout::Json;
        if is_json {
            self.lines.push(b'{');
        }
        for &(column, width) in &self.position_columns {
            let number =
                if column == Column::Offset { row.segment.offset } else { row.grapheme_number };
            match (column, is_json) {
                (Column::Bytes, true) => {
                    push_json_member(row, column, &mut self.cell, &mut self.lines)?
                }
                (Column::Bytes, false) => {
                    push_padded_cell(&row.format_cell(column), width, &mut self.lines)
                }
                (_, true) => {
                    push_json_key(column, &mut self.lines);
                    push_number(number, 0, &mut self.lines);
                    self.lines.push(b',');
                }
                (_, false) => push_number(number, width + COLUMN_GAP, &mut self.lines),
            }
        }
        Ok(())
    }

    fn push_character_cells(&mut self, row: &Row<'_>) -> io::Result<()> {
        if self.layout == TableLayout::Json {
            for &(column, _) in &self.character_columns {
                push_json_member(row, column, &mut self.cell, &mut self.lines)?;
            }
            self.lines.pop();
            self.lines.push(b'}');
        } else {
            for &(column, width) in &self.character_columns {
                row.format_cell_into_buffer(column, &mut self.cell);
                push_padded_cell(&self.cell, width, &mut self.lines);
            }
            self.lines.truncate(self.lines.trim_ascii_end().len());
        }
        self.lines.push(b'\n');
        Ok(())
    }

    /// Writes the character and its name on one line, then the other cells as `heading: value`,
    /// wrapped to `max_width`.
    fn write_wrapped_row(
        &self,
        row: &Row<'_>,
        max_width: usize,
        output: &mut impl Write,
    ) -> io::Result<()> {
        let mut title = Vec::new();
        let mut lines = vec![String::new()];
        for &(column, width) in self.character_columns.iter().chain(&self.position_columns) {
            let cell = row.format_cell(column);
            if matches!(column, Column::Shown | Column::CodePoint | Column::Name) {
                push_padded_cell(&cell, width.max(INDENT.len() - COLUMN_GAP), &mut title);
            } else if let (false, Some(line)) = (cell.is_empty(), lines.last_mut()) {
                let item = format!("{}: {cell}  ", column.get_heading());
                if INDENT.len() + measure_width(line) + measure_width(&item)
                    > max_width + COLUMN_GAP
                    && !line.is_empty()
                {
                    lines.push(item);
                } else {
                    line.push_str(&item);
                }
            }
        }
        output.write_all(title.trim_ascii_end())?;
        lines.iter().try_for_each(|line| write!(output, "\n{INDENT}{}", line.trim_end()))?;
        output.write_all(b"\n")
    }
}

fn push_padded_cell(cell: &str, width: usize, line: &mut Vec<u8>) {
    let cell_width = if cell.is_ascii() { cell.len() } else { measure_width(cell) };
    line.extend_from_slice(cell.as_bytes());
    line.resize(line.len() + width.saturating_sub(cell_width) + COLUMN_GAP, b' ');
}

/// Appends `number`, padded with spaces to `width`. It avoids `write!`, which would dominate the
/// time to write a cached row.
#[inline]
fn push_number(mut number: usize, width: usize, line: &mut Vec<u8>) {
    let (start, digit_count) = (line.len(), number.checked_ilog10().unwrap_or(0) as usize + 1);
    line.resize(start + if width == 0 { digit_count } else { width.max(digit_count + 1) }, b' ');
    for digit in line[start..start + digit_count].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
}

fn push_json_key(column: Column, line: &mut Vec<u8>) {
    line.push(b'"');
    line.extend_from_slice(<&str>::from(column).as_bytes());
    line.extend_from_slice(b"\":");
}

/// Appends the cell of `row` for `column` to `line`, as the JSON member `"key":value,`.
fn push_json_member(
    row: &Row<'_>,
    column: Column,
    cell: &mut String,
    line: &mut Vec<u8>,
) -> io::Result<()> {
    cell.clear();
    push_json_key(column, line);
    match (row.write_cell(column, cell), column) {
        (None, _) => line.extend_from_slice(b"null"),
        (_, Column::Decimal) => line.extend_from_slice(cell.as_bytes()),
        (_, Column::Flags) => {
            serde_json::to_writer(&mut *line, &Vec::from_iter(cell.split_terminator(',')))?;
        }
        _ => serde_json::to_writer(&mut *line, cell)?,
    }
    line.push(b',');
    Ok(())
}
