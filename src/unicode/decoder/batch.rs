//! Stores rows with their bytes, so that they can outlive the input or be sent to another thread.

use super::Row;
use crate::unicode::{DecodeError, Segment};

#[derive(Debug)]
struct BatchEntry {
    offset: usize,
    grapheme_number: usize,
    /// The end offset of the row's bytes in `RowBatch::bytes`.
    end: usize,
    scalar: Result<char, DecodeError>,
}

/// A sequence of rows that owns their bytes.
#[derive(Debug, Default)]
pub(crate) struct RowBatch {
    entries: Vec<BatchEntry>,
    bytes: Vec<u8>,
}

impl RowBatch {
    #[inline]
    pub fn push(&mut self, &Row { segment, grapheme_number, .. }: &Row<'_>) {
        self.bytes.extend_from_slice(segment.bytes);
        self.entries.push(BatchEntry {
            offset: segment.offset,
            grapheme_number,
            end: self.bytes.len(),
            scalar: segment.scalar,
        });
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Returns the rows in order. `is_utf8` is whether their source charset is UTF-8.
    pub fn to_rows(&self, is_utf8: bool) -> Vec<Row<'_>> {
        let mut start = 0;
        let build_row = |&BatchEntry { offset, grapheme_number, end, scalar }| {
            let bytes = &self.bytes[std::mem::replace(&mut start, end)..end];
            Row { segment: Segment { offset, bytes, scalar }, grapheme_number, is_utf8 }
        };
        self.entries.iter().map(build_row).collect()
    }
}
