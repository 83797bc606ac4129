//! The cursor and the filter of a list.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::report::contains_words;
use crate::report::format::format_integer;
use crate::tui::keys::Movement;
use crate::tui::screen::SharedState;
use crate::tui::theme::{BOLD, HEADING};

/// An index into a list. Each method takes the current row count, so the list may change between
/// calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor(pub usize);

impl Cursor {
    /// The width of the selection marker that [`Cursor::draw_rows`] prepends to each row.
    pub const GUTTER_WIDTH: usize = 2;

    /// Returns the index clamped to `row_count` rows, or `None` if `row_count` is 0.
    pub fn clamp_index(self, row_count: usize) -> Option<usize> {
        row_count.checked_sub(1).map(|last_index| self.0.min(last_index))
    }

    /// Returns the selected element of `rows`.
    pub fn get_selected_item<T>(self, rows: &[T]) -> Option<&T> {
        rows.get(self.clamp_index(rows.len())?)
    }

    pub fn apply_movement(&mut self, movement: Movement, row_count: usize, shared: &SharedState) {
        let (index, page_size) =
            (self.clamp_index(row_count).unwrap_or(0), usize::from(shared.body.height / 2).max(1));
        let new_index = match movement {
            Movement::Up => index.saturating_sub(1),
            Movement::Down => index + 1,
            Movement::PageUp => index.saturating_sub(page_size),
            Movement::PageDown => index + page_size,
            Movement::First => 0,
            Movement::Last => row_count,
        };
        self.0 = new_index.min(row_count.saturating_sub(1));
    }

    /// Returns the range of rows visible in `height` lines, centred on the cursor where possible.
    pub fn compute_visible_range(self, row_count: usize, height: usize) -> Range<usize> {
        let start = self.0.saturating_sub(height / 2).min(row_count.saturating_sub(height));
        start..row_count.min(start + height)
    }

    /// Formats the position, such as `3 of 40`. Returns an empty string if `row_count` is 0.
    pub fn format_position(self, row_count: usize) -> String {
        let format_index = |index: usize| {
            format!("{} of {}", format_integer(index as u64 + 1), format_integer(row_count as u64))
        };
        self.clamp_index(row_count).map(format_index).unwrap_or_default()
    }

    /// Draws the visible rows, and marks the selected row. Calls `build_row` only for visible rows.
    pub fn draw_rows<'a>(
        self,
        frame: &mut Frame,
        area: Rect,
        row_count: usize,
        mut build_row: impl FnMut(usize) -> Line<'a>,
    ) {
        let build_marked_row = |index| {
            let (mut line, is_selected) =
                (build_row(index), self.clamp_index(row_count) == Some(index));
            line.spans.insert(0, Span::styled(if is_selected { "▸ " } else { "  " }, HEADING));
            if is_selected { line.patch_style(BOLD) } else { line }
        };
        super::draw_lines(
            frame,
            area,
            self.compute_visible_range(row_count, area.height.into()).map(build_marked_row),
        );
    }
}

/// A list of words that a row must all contain, ignoring case.
#[derive(Debug, Clone, Default)]
pub struct TextFilter(String);

impl TextFilter {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    /// Returns true if each word of the filter occurs in one of `texts`.
    pub fn matches<S: AsRef<str>>(&self, texts: impl IntoIterator<Item = S>) -> bool {
        contains_words(texts, &self.0)
    }
}
