//! Tracks the coverage lost by changing each cell, incrementally as cells change and rows are
//! removed.

use super::coverage_index::{CoverageIndex, CoveringRows};
use super::model::MAX_STRENGTH;
use super::problem::{Problem, Row};
use super::rules::Cell;
use super::tuples::{Block, Tuples};

/// A required tuple that no row covers.
#[derive(Clone, Copy)]
pub(super) struct UncoveredTuple {
    tuple_index: usize,
    pub weight: i64,
    cell_count: usize,
    cells: [(usize, Cell); MAX_STRENGTH],
}

impl UncoveredTuple {
    pub fn cells(&self) -> &[(usize, Cell)] {
        &self.cells[..self.cell_count]
    }

    /// Returns whether `row` covers the tuple. Does not short-circuit, since a mispredicted branch
    /// costs more than comparing every cell.
    pub fn is_covered_by(&self, row: &[Cell]) -> bool {
        self.cells().iter().fold(true, |is_covered, &(column_index, cell)| {
            is_covered & (row[column_index] == cell)
        })
    }
}

/// A cell of the row being traversed.
#[derive(Clone, Copy)]
struct SelectedCell<Rows> {
    column_index: usize,
    literal: usize,
    rows: Rows,
}

/// A traversal of the tuples in `block` that the row at `row_index` starts or stops covering.
struct Traversal<'a, Rows> {
    block: &'a Block,
    selected_cells: &'a [SelectedCell<Rows>],
    row_index: usize,
    is_entering: bool,
}

pub(super) struct CoverageCosts<C: CoverageIndex> {
    index: C,
    /// The cost of leaving each tuple uncovered: 0 if the tuple is not required.
    weights: Vec<u32>,
    column_count: usize,
    /// For each cell, the total weight of the tuples that contain the cell and that only its row
    /// covers.
    losses: Vec<i64>,
    pub uncovered_tuples: Vec<UncoveredTuple>,
    /// A deterministic count of work units, each roughly one nanosecond.
    pub work_unit_count: u64,
    selected_cells: Vec<SelectedCell<C::RowSet>>,
    /// The columns of the tuple being visited.
    tuple_columns: [usize; MAX_STRENGTH],
    newly_uncovered_tuples: Vec<usize>,
}

impl<C: CoverageIndex> CoverageCosts<C> {
    /// Computes the costs for `rows`, which must be complete and cover every required tuple.
    pub fn new(problem: &Problem, rows: &[Row]) -> Self {
        let level_counts = &problem.checker.rules.level_counts;
        let mut costs = Self {
            index: C::new(&problem.tuples, level_counts, rows),
            weights: problem.is_required.iter().map(|&is_required| is_required.into()).collect(),
            column_count: level_counts.len(),
            losses: vec![0; rows.len() * level_counts.len()],
            uncovered_tuples: Vec::new(),
            work_unit_count: 0,
            selected_cells: Vec::new(),
            tuple_columns: [0; MAX_STRENGTH],
            newly_uncovered_tuples: Vec::new(),
        };
        for block in &problem.tuples.blocks {
            costs.initialize_losses(
                block,
                block.strength,
                block.columns.len(),
                block.offset,
                C::select_all_rows_except(None),
            );
        }
        costs.work_unit_count = 0;
        costs
    }

    /// Adds the weight of each uniquely covered tuple to the losses of its row. Recursively selects
    /// `length` more cells before `end_position`.
    fn initialize_losses(
        &mut self,
        block: &Block,
        length: usize,
        end_position: usize,
        base_index: usize,
        rows: C::RowSet,
    ) {
        for position in length - 1..end_position {
            let column_index = block.columns[position];
            self.tuple_columns[length - 1] = column_index;
            let literals = block.literal_starts[position]..block.literal_starts[position + 1];
            for (cell, rank) in block.ranks[length - 1][literals].iter().enumerate() {
                let rows = C::intersect_rows(
                    rows,
                    self.index.select_rows_with_cell(column_index, cell as Cell),
                );
                if length > 1 {
                    self.initialize_losses(block, length - 1, position, base_index + rank, rows);
                } else if let CoveringRows::One(row_index) =
                    self.index.find_covering_rows(base_index + rank, rows)
                {
                    self.add_loss(
                        row_index,
                        block.strength,
                        self.weights[base_index + rank].into(),
                    );
                }
            }
        }
    }

    pub fn get_row_losses(&self, row_index: usize) -> &[i64] {
        &self.losses[row_index * self.column_count..][..self.column_count]
    }

    /// Increments the weight of each uncovered tuple, so that the search escapes a local minimum.
    pub fn increase_uncovered_weights(&mut self) {
        for uncovered_tuple in &mut self.uncovered_tuples {
            let weight = &mut self.weights[uncovered_tuple.tuple_index];
            *weight = weight.saturating_add(1);
            uncovered_tuple.weight = (*weight).into();
        }
    }

    pub fn remove_row(&mut self, tuples: &Tuples, row_index: usize, cells: &[Cell]) {
        for block in &tuples.blocks {
            let selected_cells = self.take_selected_cells(block, cells);
            let traversal =
                Traversal { block, selected_cells: &selected_cells, row_index, is_entering: false };
            self.update_tuples_before_position(
                &traversal,
                block.strength,
                selected_cells.len(),
                block.offset,
                C::select_all_rows_except(Some(row_index)),
            );
            self.selected_cells = selected_cells;
        }
        cells.iter().enumerate().for_each(|(column_index, &cell)| {
            self.index.toggle_cell(row_index, column_index, cell)
        });
        self.record_uncovered_tuples(tuples);
    }

    /// Applies the (column, cell) pair `assignment` to `cells`, the contents of the row at
    /// `row_index`, and updates the costs.
    pub fn change_cell(
        &mut self,
        tuples: &Tuples,
        row_index: usize,
        cells: &mut [Cell],
        assignment: (usize, Cell),
    ) {
        let (column_index, old_cell, new_cell) = (assignment.0, cells[assignment.0], assignment.1);
        for &(block, pivot_position) in &tuples.column_positions[column_index] {
            let block = &tuples.blocks[block];
            let mut selected_cells = self.take_selected_cells(block, cells);
            for (cell, is_entering) in [(old_cell, false), (new_cell, true)] {
                selected_cells[pivot_position] = self.select_cell(block, pivot_position, cell);
                let traversal =
                    Traversal { block, selected_cells: &selected_cells, row_index, is_entering };
                let rows = C::intersect_rows(
                    C::select_all_rows_except(Some(row_index)),
                    selected_cells[pivot_position].rows,
                );
                self.update_tuples_with_pivot(
                    &traversal,
                    pivot_position,
                    block.strength,
                    selected_cells.len(),
                    block.offset,
                    rows,
                );
            }
            self.selected_cells = selected_cells;
        }
        self.index.toggle_cell(row_index, column_index, old_cell);
        self.index.toggle_cell(row_index, column_index, new_cell);
        cells[column_index] = new_cell;
        self.uncovered_tuples.retain(|uncovered_tuple| !uncovered_tuple.is_covered_by(cells));
        self.record_uncovered_tuples(tuples);
    }

    fn select_cell(&self, block: &Block, position: usize, cell: Cell) -> SelectedCell<C::RowSet> {
        let (column_index, literal) =
            (block.columns[position], block.literal_starts[position] + usize::from(cell));
        SelectedCell {
            column_index,
            literal,
            rows: self.index.select_rows_with_cell(column_index, cell),
        }
    }

    fn take_selected_cells(
        &mut self,
        block: &Block,
        cells: &[Cell],
    ) -> Vec<SelectedCell<C::RowSet>> {
        let mut selected_cells = std::mem::take(&mut self.selected_cells);
        selected_cells.clear();
        selected_cells.extend(
            block
                .columns
                .iter()
                .enumerate()
                .map(|(position, &c)| self.select_cell(block, position, cells[c])),
        );
        self.work_unit_count += 40 + 2 * selected_cells.len() as u64;
        selected_cells
    }

    /// Updates the tuples formed by selecting `length` more positions before `end_position`,
    /// including `pivot_position`.
    fn update_tuples_with_pivot(
        &mut self,
        traversal: &Traversal<C::RowSet>,
        pivot_position: usize,
        length: usize,
        end_position: usize,
        base_index: usize,
        rows: C::RowSet,
    ) {
        let (ranks, pivot_cell) =
            (&traversal.block.ranks[length - 1], &traversal.selected_cells[pivot_position]);
        self.tuple_columns[length - 1] = pivot_cell.column_index;
        self.update_tuples_before_position(
            traversal,
            length - 1,
            pivot_position,
            base_index + ranks[pivot_cell.literal],
            rows,
        );
        let later_cells = &traversal.selected_cells[pivot_position + 1..end_position];
        if length == 2 {
            self.tuple_columns[0] = pivot_cell.column_index;
            self.update_completed_tuples(
                traversal,
                later_cells,
                1,
                base_index + pivot_cell.literal,
                rows,
            );
        } else if length > 2 {
            for (position, selected_cell) in (pivot_position + 1..).zip(later_cells) {
                self.tuple_columns[length - 1] = selected_cell.column_index;
                let (base_index, rows) = (
                    base_index + ranks[selected_cell.literal],
                    C::intersect_rows(rows, selected_cell.rows),
                );
                self.update_tuples_with_pivot(
                    traversal,
                    pivot_position,
                    length - 1,
                    position,
                    base_index,
                    rows,
                );
            }
        }
    }

    /// Updates the tuples formed by selecting `length` more positions before `end_position`.
    fn update_tuples_before_position(
        &mut self,
        traversal: &Traversal<C::RowSet>,
        length: usize,
        end_position: usize,
        base_index: usize,
        rows: C::RowSet,
    ) {
        match length {
            0 => {
                let other_rows = self.index.update_tuple(
                    base_index,
                    rows,
                    traversal.row_index,
                    traversal.is_entering,
                );
                self.update_losses(traversal, base_index, other_rows);
            }
            1 => self.update_completed_tuples(
                traversal,
                &traversal.selected_cells[..end_position],
                0,
                base_index,
                rows,
            ),
            _ => {
                for (position, selected_cell) in
                    traversal.selected_cells[..end_position].iter().enumerate().skip(length - 1)
                {
                    self.tuple_columns[length - 1] = selected_cell.column_index;
                    let base_index =
                        base_index + traversal.block.ranks[length - 1][selected_cell.literal];
                    self.update_tuples_before_position(
                        traversal,
                        length - 1,
                        position,
                        base_index,
                        C::intersect_rows(rows, selected_cell.rows),
                    );
                }
            }
        }
    }

    /// The innermost loop: updates the tuple that each of `selected_cells` completes at
    /// `tuple_position`.
    #[inline(always)]
    fn update_completed_tuples(
        &mut self,
        traversal: &Traversal<C::RowSet>,
        selected_cells: &[SelectedCell<C::RowSet>],
        tuple_position: usize,
        base_index: usize,
        rows: C::RowSet,
    ) {
        let ranks = &traversal.block.ranks[tuple_position][..];
        self.work_unit_count += 8 + C::VISIT_COST * selected_cells.len() as u64;
        for selected_cell in selected_cells {
            let tuple_index = base_index + ranks.get(selected_cell.literal).unwrap_or(&0);
            let other_rows = self.index.update_tuple(
                tuple_index,
                C::intersect_rows(rows, selected_cell.rows),
                traversal.row_index,
                traversal.is_entering,
            );
            if !matches!(other_rows, CoveringRows::Many) {
                self.tuple_columns[tuple_position] = selected_cell.column_index;
                self.update_losses(traversal, tuple_index, other_rows);
            }
        }
    }

    #[inline(always)]
    fn update_losses(
        &mut self,
        traversal: &Traversal<C::RowSet>,
        tuple_index: usize,
        other_rows: CoveringRows,
    ) {
        let weight = i64::from(self.weights[tuple_index]);
        let gain = if traversal.is_entering { weight } else { -weight };
        match other_rows {
            CoveringRows::None => {
                self.add_loss(traversal.row_index, traversal.block.strength, gain)
            }
            CoveringRows::One(other_row_index) => {
                self.add_loss(other_row_index, traversal.block.strength, -gain)
            }
            CoveringRows::Many => {}
        }
        if matches!(other_rows, CoveringRows::None) && gain < 0 {
            self.newly_uncovered_tuples.push(tuple_index);
        }
    }

    #[inline(always)]
    fn add_loss(&mut self, row_index: usize, strength: usize, weight: i64) {
        for column_index in &self.tuple_columns[..strength] {
            self.losses[row_index * self.column_count + column_index] += weight;
        }
        self.work_unit_count += 14;
    }

    fn record_uncovered_tuples(&mut self, tuples: &Tuples) {
        self.work_unit_count +=
            (4 * self.uncovered_tuples.len() + 50 * self.newly_uncovered_tuples.len()) as u64;
        for tuple_index in self.newly_uncovered_tuples.drain(..) {
            let weight = self.weights[tuple_index].into();
            let mut uncovered_tuple =
                UncoveredTuple { tuple_index, weight, cell_count: 0, cells: Default::default() };
            for cell in tuples.decode_tuple(tuple_index) {
                uncovered_tuple.cells[uncovered_tuple.cell_count] = cell;
                uncovered_tuple.cell_count += 1;
            }
            self.uncovered_tuples.push(uncovered_tuple);
        }
    }
}
