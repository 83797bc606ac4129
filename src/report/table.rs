//! A table of escaped cells with links and tones, and its plain-text format.

use std::fmt;
use std::iter::once;

use itertools::Itertools;
use serde::Serialize;

use super::columns::{ColumnLayout, format_row};
use super::format::{format_integer, format_percent};
use crate::evidence::PartitionState;
use crate::model::finding::FindingStatus;
use crate::model::ids::{FindingId, SessionId};
use crate::model::observation::Verdict;
use crate::unicode::{escape_and_truncate, escape_message};

/// The default width limit for untrusted text in a cell.
const MAX_CELL_WIDTH: usize = 200;

/// The record that a cell links to.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub enum Link {
    Build { plan: String, build: String },
    Session(SessionId),
    Case { session: SessionId, index: u64 },
    Finding(FindingId),
}

/// The semantic colour of a cell. The cell's text conveys the same information.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    #[default]
    Plain,
    Success,
    Warning,
    Failure,
    Muted,
}

/// One cell. Its text is a single line, escaped by [`crate::unicode::display`].
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Cell {
    pub text: String,
    /// The numeric value of `text`, if it is a number.
    pub number: Option<f64>,
    pub link: Option<Link>,
    pub tone: Tone,
}

impl Cell {
    /// Escapes untrusted `text`, and truncates it to `max_width`.
    pub fn from_untrusted(text: impl AsRef<[u8]>, max_width: usize) -> Self {
        Self::from_escaped(escape_and_truncate(text, max_width))
    }

    /// Truncates a sentence, which may contain escaped text, to `max_width`.
    pub fn from_prose(text: &str, max_width: usize) -> Self {
        Self::from_escaped(escape_message(text, max_width))
    }

    /// Wraps `text` that is already escaped.
    pub fn from_escaped(text: impl ToString) -> Self {
        Self { text: text.to_string(), ..Self::default() }
    }

    /// Formats `fraction` as a percentage, or as a dash if it is `None`.
    pub fn from_fraction(fraction: Option<f64>) -> Self {
        fraction.map_or_else(Self::new_placeholder, |fraction| Self {
            number: Some(fraction),
            ..Self::from_escaped(format_percent(fraction))
        })
    }

    /// Creates a dash, for a value that does not apply.
    pub fn new_placeholder() -> Self {
        Self::from_escaped("-").with_tone(Tone::Muted)
    }

    #[must_use]
    pub fn with_tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// Sets `tone`, unless the value is zero.
    #[must_use]
    pub fn with_tone_if_nonzero(self, tone: Tone) -> Self {
        if self.number == Some(0.0) { self } else { self.with_tone(tone) }
    }

    #[must_use]
    pub fn with_link(self, link: impl Into<Option<Link>>) -> Self {
        Self { link: link.into(), ..self }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::from_untrusted(text, MAX_CELL_WIDTH)
    }
}

impl From<u64> for Cell {
    fn from(number: u64) -> Self {
        let tone = if number == 0 { Tone::Muted } else { Tone::Plain };
        Self { number: Some(number as f64), tone, ..Self::from_escaped(format_integer(number)) }
    }
}

impl From<PartitionState> for Cell {
    fn from(state: PartitionState) -> Self {
        Self::from_escaped(state).with_tone(match state {
            PartitionState::Failing => Tone::Failure,
            PartitionState::Untested | PartitionState::Stale | PartitionState::Thin => {
                Tone::Warning
            }
            PartitionState::Met => Tone::Success,
        })
    }
}

impl From<Verdict> for Cell {
    fn from(verdict: Verdict) -> Self {
        Self::from_escaped(verdict).with_tone(match verdict {
            Verdict::Fail => Tone::Failure,
            Verdict::Blocked | Verdict::Skipped => Tone::Warning,
            Verdict::Pass => Tone::Success,
        })
    }
}

impl From<FindingStatus> for Cell {
    fn from(status: FindingStatus) -> Self {
        Self::from_escaped(status).with_tone(match status {
            FindingStatus::Open | FindingStatus::Flaky => Tone::Failure,
            FindingStatus::Known => Tone::Warning,
            FindingStatus::Fixed => Tone::Success,
            FindingStatus::NotABug => Tone::Muted,
        })
    }
}

/// Rows with column headings. Every row has one cell per column.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Table {
    pub title: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new<const N: usize>(
        title: &'static str,
        columns: [&'static str; N],
        rows: impl IntoIterator<Item = [Cell; N]>,
    ) -> Self {
        Self { title, columns: columns.into(), rows: rows.into_iter().map(Vec::from).collect() }
    }

    /// Concatenates `tables`, which have the same columns.
    pub fn concat_tables(tables: impl IntoIterator<Item = Self>) -> Option<Self> {
        tables.into_iter().reduce(|mut merged_table, table| {
            merged_table.rows.extend(table.rows);
            merged_table
        })
    }

    /// Returns whether the column at `column_index` contains numbers, which are right-aligned.
    pub fn is_numeric_column(&self, column_index: usize) -> bool {
        self.rows.iter().any(|row| row[column_index].number.is_some())
    }

    /// Returns the layouts in which every heading and cell fits.
    pub(crate) fn measure_columns(&self) -> Vec<ColumnLayout> {
        let measure_column = |(index, &heading): (usize, &&str)| {
            let cells = self.rows.iter().map(|row| row[index].text.as_str());
            ColumnLayout::from_cells(cells.chain([heading]), self.is_numeric_column(index))
        };
        self.columns.iter().enumerate().map(measure_column).collect()
    }

    /// Removes the columns with `headings`, and those in which every cell is empty.
    #[must_use]
    pub fn remove_columns(mut self, headings: &[&str]) -> Self {
        for column_index in (0..self.columns.len()).rev() {
            if headings.contains(&self.columns[column_index])
                || self.rows.iter().all(|row| row[column_index].text.is_empty())
            {
                self.columns.remove(column_index);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column_index)));
            }
        }
        self
    }
}

/// Formats the headings and rows in aligned columns, with no trailing newline.
impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layouts = self.measure_columns();
        let rows =
            (self.rows.iter()).map(|row| format_row(&layouts, row.iter().map(|cell| &cell.text)));
        write!(f, "{}", once(format_row(&layouts, &self.columns)).chain(rows).format("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_align_by_display_width_and_numbers_are_right_aligned() {
        let rows =
            [["漢字".into(), 1200.into(), "".into()], ["a\u{1B}".into(), 7.into(), "".into()]];
        let table = Table::new("", ["name", "n", "empty"], rows).remove_columns(&[]);
        assert_eq!(table.to_string(), "name         n\n漢字     1,200\na\\u{1B}      7");
    }
}
