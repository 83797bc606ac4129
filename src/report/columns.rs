//! Measures and pads the columns of text tables, for the command line and the TUI.

use crate::unicode::measure_width;

/// The number of spaces between two columns.
pub const COLUMN_GAP: usize = 2;

/// The width and the alignment of one column. Widths are in terminal cells.
#[derive(Debug, Clone, Copy)]
pub struct ColumnLayout {
    pub width: usize,
    pub is_right_aligned: bool,
}

impl ColumnLayout {
    /// Returns the narrowest layout in which all of `cells` fit.
    pub fn from_cells<S: AsRef<str>>(
        cells: impl IntoIterator<Item = S>,
        is_right_aligned: bool,
    ) -> Self {
        let width = cells.into_iter().map(|cell| measure_width(cell.as_ref())).max().unwrap_or(0);
        Self { width, is_right_aligned }
    }

    /// Returns `text` aligned in the column and followed by `COLUMN_GAP`. It is not truncated.
    pub fn pad_cell(self, text: &str) -> String {
        let padding = self.width.saturating_sub(measure_width(text));
        let indent = if self.is_right_aligned { padding } else { 0 };
        format!("{}{text}{}", " ".repeat(indent), " ".repeat(padding - indent + COLUMN_GAP))
    }
}

/// Formats one row of `cells` in `layouts`, with no trailing whitespace.
pub fn format_row<S: AsRef<str>>(
    layouts: &[ColumnLayout],
    cells: impl IntoIterator<Item = S>,
) -> String {
    let padded_cells =
        layouts.iter().zip(cells).map(|(layout, cell)| layout.pad_cell(cell.as_ref()));
    padded_cells.collect::<String>().trim_end().to_owned()
}
