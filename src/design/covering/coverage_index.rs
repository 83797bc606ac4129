//! Indexes from a tuple to the rows that cover it: a table of counts, or bitsets of rows.

use super::problem::Row;
use super::rules::Cell;
use super::tuples::Tuples;

/// The rows that cover a tuple.
pub(super) enum CoveringRows {
    None,
    One(usize),
    Many,
}

/// Finds the rows that cover a tuple. A traversal intersects one `RowSet` per selected cell, and
/// queries the index when the tuple is complete.
pub(super) trait CoverageIndex {
    type RowSet: Copy;
    /// The maximum number of rows that the index supports.
    const MAX_ROWS: usize;
    /// The number of work units per visited tuple.
    const VISIT_COST: u64;

    fn new(tuples: &Tuples, level_counts: &[usize], rows: &[Row]) -> Self;
    fn select_all_rows_except(row_index: Option<usize>) -> Self::RowSet;
    fn select_rows_with_cell(&self, column_index: usize, cell: Cell) -> Self::RowSet;
    fn intersect_rows(a: Self::RowSet, b: Self::RowSet) -> Self::RowSet;
    fn find_covering_rows(&self, tuple_index: usize, rows: Self::RowSet) -> CoveringRows;
    /// Records that the row at `row_index` starts (`is_entering`) or stops covering the tuple at
    /// `tuple_index`, and returns the other rows that cover the tuple.
    fn update_tuple(
        &mut self,
        tuple_index: usize,
        other_rows: Self::RowSet,
        row_index: usize,
        is_entering: bool,
    ) -> CoveringRows;
    /// Toggles whether the row at `row_index` has `cell` at `column_index`.
    fn toggle_cell(&mut self, row_index: usize, column_index: usize, cell: Cell);
}

/// For each tuple, the number of covering rows and the XOR of their indexes.
pub(super) struct CountIndex(Vec<(u16, u16)>);

impl CoverageIndex for CountIndex {
    type RowSet = ();
    const MAX_ROWS: usize = u16::MAX as usize;
    const VISIT_COST: u64 = 3;

    fn new(tuples: &Tuples, _: &[usize], rows: &[Row]) -> Self {
        let mut counts = Self(vec![(0, 0); tuples.tuple_count]);
        for (row_index, row) in rows.iter().enumerate() {
            tuples.visit_row_tuples(row, |tuple_index| {
                counts.update_tuple(tuple_index, (), row_index, true);
            });
        }
        counts
    }

    fn select_all_rows_except(_: Option<usize>) {}
    fn select_rows_with_cell(&self, _: usize, _: Cell) {}
    fn intersect_rows((): (), (): ()) {}
    fn toggle_cell(&mut self, _: usize, _: usize, _: Cell) {}

    fn find_covering_rows(&self, tuple_index: usize, (): ()) -> CoveringRows {
        match self.0[tuple_index] {
            (0, _) => CoveringRows::None,
            (1, row_index) => CoveringRows::One(row_index.into()),
            _ => CoveringRows::Many,
        }
    }

    #[inline(always)]
    fn update_tuple(
        &mut self,
        tuple_index: usize,
        (): (),
        row_index: usize,
        is_entering: bool,
    ) -> CoveringRows {
        let (previous_rows, (row_count, rows)) =
            (self.find_covering_rows(tuple_index, ()), self.0[tuple_index]);
        self.0[tuple_index] =
            (if is_entering { row_count + 1 } else { row_count - 1 }, rows ^ row_index as u16);
        if is_entering { previous_rows } else { self.find_covering_rows(tuple_index, ()) }
    }
}

/// A bitset of rows for each level of each column. With few rows it fits in the L1 cache, whereas a
/// `CountIndex` over many columns misses the cache on nearly every tuple.
pub(super) struct BitsetIndex<const WORDS: usize>(Vec<Vec<[u64; WORDS]>>);

impl<const WORDS: usize> CoverageIndex for BitsetIndex<WORDS> {
    type RowSet = [u64; WORDS];
    const MAX_ROWS: usize = 64 * WORDS;
    const VISIT_COST: u64 = 1 + WORDS as u64 / 4;

    fn new(_: &Tuples, level_counts: &[usize], rows: &[Row]) -> Self {
        let mut bits =
            Self(level_counts.iter().map(|&level_count| vec![[0; WORDS]; level_count]).collect());
        for (row_index, row) in rows.iter().enumerate() {
            row.iter()
                .enumerate()
                .for_each(|(column_index, &cell)| bits.toggle_cell(row_index, column_index, cell));
        }
        bits
    }

    fn select_all_rows_except(row_index: Option<usize>) -> Self::RowSet {
        let mut rows = [!0; WORDS];
        if let Some(row_index) = row_index {
            rows[row_index / 64] ^= 1 << (row_index % 64);
        }
        rows
    }

    fn select_rows_with_cell(&self, column_index: usize, cell: Cell) -> Self::RowSet {
        self.0[column_index][usize::from(cell)]
    }

    #[inline(always)]
    fn intersect_rows(a: Self::RowSet, b: Self::RowSet) -> Self::RowSet {
        std::array::from_fn(|word_index| a[word_index] & b[word_index])
    }

    fn toggle_cell(&mut self, row_index: usize, column_index: usize, cell: Cell) {
        self.0[column_index][usize::from(cell)][row_index / 64] ^= 1 << (row_index % 64);
    }

    #[inline(always)]
    fn find_covering_rows(&self, _: usize, rows: Self::RowSet) -> CoveringRows {
        let combined_bits = rows.iter().fold(0, |combined_bits, word| combined_bits | word);
        if combined_bits & combined_bits.wrapping_sub(1) != 0 {
            return CoveringRows::Many;
        }
        let nonzero_words =
            (0..WORDS).fold(0u32, |nonzero_words, i| nonzero_words | u32::from(rows[i] != 0) << i);
        match nonzero_words {
            0 => CoveringRows::None,
            _ if nonzero_words & (nonzero_words - 1) != 0 => CoveringRows::Many,
            _ => CoveringRows::One(
                (nonzero_words.trailing_zeros() * 64 + combined_bits.trailing_zeros()) as usize,
            ),
        }
    }

    #[inline(always)]
    fn update_tuple(
        &mut self,
        tuple_index: usize,
        other_rows: Self::RowSet,
        _: usize,
        _: bool,
    ) -> CoveringRows {
        self.find_covering_rows(tuple_index, other_rows)
    }
}
