//! Builds an initial array one column at a time (IPOG: Lei, Kacker, Kuhn, Okun and Lawrence, 2007).

use std::cmp::Reverse;

use super::feasibility::{FeasibilityChecker, PartialRow, iter_assigned_cells};
use super::problem::{Problem, Row};
use super::row_sets::{RowSets, iter_row_indexes};
use super::rules::{Cell, FREE};
use super::tuples::{Block, Tuples};
use crate::model::error::{Error, Result};

/// The maximum number of rows in an array.
pub const MAX_ROWS: usize = 1_000_000;
/// The maximum product of the row count and the parameter count.
const MAX_CELLS: usize = 50_000_000;

const LANES: usize = size_of::<u64>();

/// Returns rows that cover the required tuples, starting with the seed rows and the cells of
/// `initial_rows` that the rules allow. Unneeded cells stay `FREE`, and infeasible tuples are
/// cleared in `problem.is_required`.
pub(super) fn build_initial_array(problem: &mut Problem, initial_rows: &[Row]) -> Result<Vec<Row>> {
    let Problem { checker, tuples, is_required, seed_rows, .. } = problem;
    let mut rows = Vec::new();
    for cells in seed_rows.iter().chain(initial_rows) {
        let mut row = checker.create_empty_row();
        if !checker.try_assign_cells(&mut row, &iter_assigned_cells(cells).collect::<Vec<_>>())? {
            for cell in iter_assigned_cells(cells) {
                checker.try_assign_cells(&mut row, &[cell])?;
            }
        }
        rows.push(row);
    }
    let mut builder = IpogBuilder { checker, tuples, is_required, rows };
    for step_index in 0..tuples.column_order.len() {
        builder.add_column(step_index)?;
    }
    Ok(builder.rows.into_iter().map(|row| row.cells).collect())
}

/// Returns the maximum number of rows in an array with `column_count` columns.
pub fn compute_max_rows(column_count: usize) -> usize {
    MAX_ROWS.min(MAX_CELLS / column_count.max(1))
}

/// Fails if `row_count` exceeds the limit for `column_count` columns.
pub(super) fn check_array_size(row_count: usize, column_count: usize) -> Result<()> {
    let max_rows = compute_max_rows(column_count);
    if row_count > max_rows {
        return Err(Error::new(format!("the array needs more rows than the limit of {max_rows}"))
            .with_help("lower the strength, or merge equivalent values"));
    }
    Ok(())
}

/// The uncovered tuples of one block that end in the column being added.
struct UncoveredTuples<'a> {
    block: &'a Block,
    position: usize,
    /// The number of prefixes: tuples of `strength - 1` cells in the preceding columns.
    prefix_count: usize,
    /// One byte per level and prefix, packed eight levels per word, so one addition updates eight
    /// counts.
    lanes: Vec<u64>,
    /// The prefixes that the current row covers.
    row_prefixes: Vec<usize>,
}

impl<'a> UncoveredTuples<'a> {
    fn new(block: &'a Block, position: usize, level_count: usize, is_required: &[bool]) -> Self {
        let prefix_count = block.count_tuples_before_position(block.strength - 1, position);
        let mut lanes = vec![0; prefix_count * level_count.div_ceil(LANES)];
        for level_index in 0..level_count {
            let is_required = &is_required
                [block.get_first_tuple_index(position, level_index as Cell)..][..prefix_count];
            for (word, &is_required) in
                lanes[level_index / LANES * prefix_count..].iter_mut().zip(is_required)
            {
                *word |= u64::from(is_required) << (level_index % LANES * 8);
            }
        }
        Self { block, position, prefix_count, lanes, row_prefixes: Vec::new() }
    }

    fn load_row(&mut self, row: &[Cell], literals: &mut Vec<usize>) {
        self.block.collect_literals(row, self.position, literals);
        self.row_prefixes.clear();
        self.block.visit_runs(literals, self.block.strength - 1, 0, &mut |base_index, run| {
            self.row_prefixes.extend(run.iter().map(|literal| base_index + literal));
        });
    }

    fn add_gains(&self, gains: &mut [usize]) {
        for (words, gains) in self.lanes.chunks(self.prefix_count).zip(gains.chunks_mut(LANES)) {
            for prefixes in self.row_prefixes.chunks(u8::MAX.into()) {
                let sums: u64 = prefixes.iter().map(|&prefix_index| words[prefix_index]).sum();
                gains
                    .iter_mut()
                    .zip(sums.to_le_bytes())
                    .for_each(|(gain, lane_sum)| *gain += usize::from(lane_sum));
            }
        }
    }

    fn mark_tuples_covered(&mut self, level_index: usize) {
        let words = &mut self.lanes[level_index / LANES * self.prefix_count..];
        self.row_prefixes
            .iter()
            .for_each(|&prefix_index| words[prefix_index] &= !(1 << (level_index % LANES * 8)));
    }

    fn iter_tuples(&self, level_index: usize) -> impl Iterator<Item = usize> {
        let first_index = self.block.get_first_tuple_index(self.position, level_index as Cell);
        let words =
            self.lanes[level_index / LANES * self.prefix_count..][..self.prefix_count].iter();
        (first_index..)
            .zip(words)
            .filter(move |(_, word)| *word >> (level_index % LANES * 8) & 1 == 1)
            .map(|entry| entry.0)
    }
}

/// The rows that have a free cell in the columns added so far.
struct OpenRows {
    rows: Vec<usize>,
    sets: RowSets,
}

impl OpenRows {
    fn add_row_if_open(&mut self, row_index: usize, cells: &[Cell], columns: &[usize]) {
        if columns.iter().any(|&column_index| cells[column_index] == FREE) {
            self.sets.toggle_row(self.rows.len(), cells);
            self.rows.push(row_index);
        }
    }

    fn covers_tuple(&self, tuple: &[(usize, Cell)]) -> bool {
        let select_covering_rows = |word_index| {
            tuple.iter().fold(!0, |rows, &(c, cell)| {
                rows & self.sets.select_rows_with_cell(word_index, c, cell)
            })
        };
        (0..self.sets.count_words()).any(|word_index| select_covering_rows(word_index) != 0)
    }

    fn select_compatible_rows(&self, word_index: usize, tuple: &[(usize, Cell)]) -> u64 {
        let select_rows_for_cell = |&(c, cell): &_| {
            self.sets.select_rows_with_cell(word_index, c, cell)
                | self.sets.select_rows_with_cell(word_index, c, FREE)
        };
        tuple
            .iter()
            .map(select_rows_for_cell)
            .fold(!0, |rows, compatible_rows| rows & compatible_rows)
    }
}

struct IpogBuilder<'a> {
    checker: &'a mut FeasibilityChecker,
    tuples: &'a Tuples,
    is_required: &'a mut [bool],
    rows: Vec<PartialRow>,
}

impl IpogBuilder<'_> {
    fn add_column(&mut self, step_index: usize) -> Result<()> {
        let tuples = self.tuples;
        let column_index = tuples.column_order[step_index];
        let level_count = self.checker.rules.level_counts[column_index];
        let mut uncovered_tuples: Vec<UncoveredTuples> = (tuples.column_positions[column_index]
            .iter())
        .map(|&(block, position)| (&tuples.blocks[block], position))
        .filter(|(block, position)| position + 1 >= block.strength)
        .map(|(block, position)| {
            UncoveredTuples::new(block, position, level_count, self.is_required)
        })
        .collect();
        uncovered_tuples.sort_by_key(|uncovered_tuples| Reverse(uncovered_tuples.block.strength));
        self.assign_column_levels(column_index, &mut uncovered_tuples)?;
        let remaining_tuples = uncovered_tuples.iter().flat_map(|block_tuples| {
            (0..level_count).flat_map(|level_index| block_tuples.iter_tuples(level_index))
        });
        self.insert_remaining_tuples(remaining_tuples, &tuples.column_order[..=step_index])
    }

    /// Assigns each row the level at `column_index` that covers the most uncovered tuples. Ties are
    /// broken in favour of the least used level.
    fn assign_column_levels(
        &mut self,
        column_index: usize,
        uncovered_tuples: &mut [UncoveredTuples],
    ) -> Result<()> {
        let level_count = self.checker.rules.level_counts[column_index];
        let (mut gains, mut use_counts, mut literals) =
            (vec![0; level_count], vec![0; level_count], Vec::new());
        for row in &mut self.rows {
            uncovered_tuples
                .iter_mut()
                .for_each(|uncovered_tuples| uncovered_tuples.load_row(&row.cells, &mut literals));
            if row.cells[column_index] == FREE {
                gains.fill(0);
                uncovered_tuples
                    .iter()
                    .for_each(|uncovered_tuples| uncovered_tuples.add_gains(&mut gains));
                while let Some(best_level_index) = (0..level_count)
                    .filter(|&level_index| gains[level_index] > 0)
                    .min_by_key(|&level_index| (!gains[level_index], use_counts[level_index]))
                    && !self
                        .checker
                        .try_assign_cells(row, &[(column_index, best_level_index as Cell)])?
                {
                    gains[best_level_index] = 0;
                }
            }
            if let Some(use_count) = use_counts.get_mut(usize::from(row.cells[column_index])) {
                *use_count += 1;
                uncovered_tuples.iter_mut().for_each(|uncovered_tuples| {
                    uncovered_tuples.mark_tuples_covered(row.cells[column_index].into())
                });
            }
        }
        Ok(())
    }

    /// Inserts each of `tuples` into the free cells of an existing row, or else into a new row.
    fn insert_remaining_tuples(
        &mut self,
        tuples: impl Iterator<Item = usize>,
        columns: &[usize],
    ) -> Result<()> {
        let mut tuples = tuples.peekable();
        if tuples.peek().is_none() {
            return Ok(());
        }
        let mut open_rows =
            OpenRows { rows: Vec::new(), sets: RowSets::new(&self.checker.rules.level_counts) };
        self.rows
            .iter()
            .enumerate()
            .for_each(|(i, row)| open_rows.add_row_if_open(i, &row.cells, columns));
        let mut cells = Vec::new();
        for tuple_index in tuples {
            cells.clear();
            cells.extend(self.tuples.decode_tuple(tuple_index));
            if open_rows.covers_tuple(&cells) {
                continue;
            }
            if !self.checker.is_feasible(&cells)? {
                self.is_required[tuple_index] = false;
            } else if !self.insert_tuple_into_open_row(&mut open_rows, &cells)? {
                let mut row = self.checker.create_empty_row();
                self.checker.try_assign_cells(&mut row, &cells)?;
                check_array_size(self.rows.len() + 1, row.cells.len())?;
                open_rows.add_row_if_open(self.rows.len(), &row.cells, columns);
                self.rows.push(row);
            }
        }
        Ok(())
    }

    fn insert_tuple_into_open_row(
        &mut self,
        open_rows: &mut OpenRows,
        tuple: &[(usize, Cell)],
    ) -> Result<bool> {
        for word_index in 0..open_rows.sets.count_words() {
            for slot_index in
                iter_row_indexes(word_index, open_rows.select_compatible_rows(word_index, tuple))
            {
                if self
                    .checker
                    .try_assign_cells(&mut self.rows[open_rows.rows[slot_index]], tuple)?
                {
                    for &(column_index, cell) in tuple {
                        if open_rows.sets.select_rows_with_cell(word_index, column_index, FREE)
                            >> (slot_index % 64)
                            & 1
                            == 1
                        {
                            open_rows.sets.change_cell(slot_index, column_index, FREE, cell);
                        }
                    }
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
