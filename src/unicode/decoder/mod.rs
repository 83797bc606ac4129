//! The decoder's output: a row for each segment of a text, and a summary of the whole text.

mod batch;
mod clusters;
mod flag;
mod row;
mod summary;
mod table;

pub(crate) use batch::RowBatch;
pub use flag::Flag;
pub use row::{Column, Row};
pub use summary::{NormalForm, Summary, TextAnalyzer};
pub use table::{TableLayout, TableWriter};

use super::iter_segments;

/// Iterates over the rows of `text`. Cells are computed on demand.
pub fn iter_rows(text: &[u8]) -> impl Iterator<Item = Row<'_>> {
    let mut cluster_counter = clusters::ClusterCounter::default();
    iter_segments(text).map(move |segment| {
        cluster_counter.push(segment.scalar.ok());
        Row { segment, grapheme_number: cluster_counter.count(), is_utf8: true }
    })
}
