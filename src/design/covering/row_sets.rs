//! A bitset of rows for each level of each column, with 64 rows per word.

use super::rules::Cell;

pub(super) struct RowSets {
    /// The first slot of each column, which stores the rows whose cell is `FREE`.
    first_slots: Vec<usize>,
    slot_count: usize,
    bits: Vec<u64>,
}

impl RowSets {
    pub fn new(level_counts: &[usize]) -> Self {
        let mut slot_count = 0;
        let allocate_slots = |level_count: &usize| {
            slot_count += level_count + 1;
            slot_count - level_count - 1
        };
        let first_slots = level_counts.iter().map(allocate_slots).collect();
        Self { first_slots, slot_count, bits: Vec::new() }
    }

    fn compute_word_index(&self, word_index: usize, column_index: usize, cell: Cell) -> usize {
        word_index * self.slot_count
            + self.first_slots[column_index]
            + usize::from(cell.wrapping_add(1))
    }

    /// Inserts the row with `row_index` and `cells`, or removes the row if it is present.
    pub fn toggle_row(&mut self, row_index: usize, cells: &[Cell]) {
        self.bits.resize(self.bits.len().max((row_index / 64 + 1) * self.slot_count), 0);
        cells
            .iter()
            .enumerate()
            .for_each(|(column_index, &cell)| self.toggle_cell(row_index, column_index, cell));
    }

    pub fn change_cell(
        &mut self,
        row_index: usize,
        column_index: usize,
        old_cell: Cell,
        new_cell: Cell,
    ) {
        self.toggle_cell(row_index, column_index, old_cell);
        self.toggle_cell(row_index, column_index, new_cell);
    }

    fn toggle_cell(&mut self, row_index: usize, column_index: usize, cell: Cell) {
        let index = self.compute_word_index(row_index / 64, column_index, cell);
        self.bits[index] ^= 1 << (row_index % 64);
    }

    pub fn count_words(&self) -> usize {
        self.bits.len() / self.slot_count
    }

    /// Returns the bitmask of the 64 rows from index `64 * word_index` that have `cell` at
    /// `column_index`.
    pub fn select_rows_with_cell(&self, word_index: usize, column_index: usize, cell: Cell) -> u64 {
        self.bits[self.compute_word_index(word_index, column_index, cell)]
    }
}

/// Iterates over the row indexes of the set `bits` in the word at `word_index`.
pub(super) fn iter_row_indexes(word_index: usize, mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest_bit = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(word_index * 64 + lowest_bit)
    })
}
