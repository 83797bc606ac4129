//! Maps tuples to consecutive indexes without a table of column sets.
//!
//! The levels of a block's columns are numbered consecutively as *literals*, and tuples are ranked
//! in colexicographic order. A rank is then a sum with one term per literal, as in the
//! combinatorial number system, so iterating over the tuples of a row costs one addition per tuple.

use std::cmp::Reverse;

use super::model::Group;
use super::rules::{Cell, FREE};
use crate::model::error::{Error, Result};

/// The maximum number of tuples in a model, including infeasible ones.
pub const MAX_TUPLES: usize = 200_000_000;

/// All tuples of size `strength` over `columns`.
#[derive(Debug)]
pub(super) struct Block {
    pub columns: Vec<usize>,
    pub strength: usize,
    /// The global index of the block's first tuple.
    pub offset: usize,
    /// The first literal of each column, followed by the total literal count.
    pub literal_starts: Vec<usize>,
    /// `ranks[j][l]` counts the tuples of `j + 1` literals that are all below `l`.
    pub ranks: Vec<Vec<usize>>,
    /// For each literal, the position of its column in `columns`.
    positions: Vec<usize>,
}

impl Block {
    fn new(columns: Vec<usize>, strength: usize, offset: usize, level_counts: &[usize]) -> Self {
        let (mut literal_starts, mut positions) = (vec![0], Vec::new());
        let mut ranks = vec![vec![0usize]; strength];
        for (position, &column_index) in columns.iter().enumerate() {
            let first_literal = positions.len();
            for j in 0..strength {
                let prefix_count = if j == 0 { 1 } else { ranks[j - 1][first_literal] };
                for literal in first_literal..first_literal + level_counts[column_index] {
                    let next_rank = ranks[j][literal].saturating_add(prefix_count);
                    ranks[j].push(next_rank);
                }
            }
            positions.resize(first_literal + level_counts[column_index], position);
            literal_starts.push(positions.len());
        }
        Self { columns, strength, offset, literal_starts, ranks, positions }
    }

    /// Returns the number of tuples of `length` literals in the columns before `position`.
    pub fn count_tuples_before_position(&self, length: usize, position: usize) -> usize {
        if length == 0 { 1 } else { self.ranks[length - 1][self.literal_starts[position]] }
    }

    pub fn len(&self) -> usize {
        self.count_tuples_before_position(self.strength, self.columns.len())
    }

    /// Returns the index of the first tuple whose last cell is `cell` in the column at `position`.
    pub fn get_first_tuple_index(&self, position: usize, cell: Cell) -> usize {
        self.offset
            + self.ranks[self.strength - 1][self.literal_starts[position] + usize::from(cell)]
    }

    /// Overwrites `literals` with the literals of the assigned cells of `row` before
    /// `end_position`.
    pub fn collect_literals(&self, row: &[Cell], end_position: usize, literals: &mut Vec<usize>) {
        literals.resize(end_position, 0);
        let mut literal_count = 0;
        for (&column_index, first_literal) in
            self.columns[..end_position].iter().zip(&self.literal_starts)
        {
            literals[literal_count] = first_literal + usize::from(row[column_index]);
            literal_count += usize::from(row[column_index] != FREE);
        }
        literals.truncate(literal_count);
    }

    /// Enumerates `base_index` plus the rank of each `length`-element subset of `literals`. Each
    /// call of `visit` receives a run: a base index, and the offset of each tuple from that base.
    pub fn visit_runs(
        &self,
        literals: &[usize],
        length: usize,
        base_index: usize,
        visit: &mut impl FnMut(usize, &[usize]),
    ) {
        match length {
            0 => visit(base_index, &[0]),
            1 => visit(base_index, literals),
            _ => {
                for last_index in length - 1..literals.len() {
                    let base_index = base_index + self.ranks[length - 1][literals[last_index]];
                    self.visit_runs(&literals[..last_index], length - 1, base_index, visit);
                }
            }
        }
    }

    /// Calls `visit` with the index and the columns of every tuple.
    pub fn visit_tuples(&self, visit: &mut impl FnMut(usize, &[usize])) {
        let literal_count = self.positions.len();
        self.visit_tuples_below_literal(
            &mut vec![0; self.strength],
            self.strength,
            literal_count,
            self.offset,
            visit,
        );
    }

    fn visit_tuples_below_literal(
        &self,
        columns: &mut [usize],
        length: usize,
        end_literal: usize,
        base_index: usize,
        visit: &mut impl FnMut(usize, &[usize]),
    ) {
        for literal in self.literal_starts[length - 1]..end_literal {
            let (position, base_index) =
                (self.positions[literal], base_index + self.ranks[length - 1][literal]);
            columns[length - 1] = self.columns[position];
            match length {
                1 => visit(base_index, columns),
                _ => self.visit_tuples_below_literal(
                    columns,
                    length - 1,
                    self.literal_starts[position],
                    base_index,
                    visit,
                ),
            }
        }
    }

    /// Returns the (column, cell) pairs of the tuple at `tuple_index`, last column first.
    pub fn decode_tuple(&self, tuple_index: usize) -> impl Iterator<Item = (usize, Cell)> {
        let mut rank = tuple_index - self.offset;
        self.ranks.iter().enumerate().rev().map(move |(index, ranks)| {
            let literal = if index == 0 {
                rank
            } else {
                ranks.partition_point(|&first_rank| first_rank <= rank) - 1
            };
            rank -= ranks[literal];
            let position = self.positions[literal];
            (self.columns[position], (literal - self.literal_starts[position]) as Cell)
        })
    }

    /// Returns the number of tuples that a complete row covers.
    pub fn count_tuples_per_row(&self) -> u64 {
        let column_count = self.columns.len() as u64;
        let factor_count =
            (self.strength as u64).min(column_count.saturating_sub(self.strength as u64));
        (0..factor_count).fold(1u64, |combination_count, i| {
            combination_count.saturating_mul(column_count - i) / (i + 1)
        })
    }
}

/// The blocks of one problem, with consecutive tuple indexes.
#[derive(Debug)]
pub(super) struct Tuples {
    pub blocks: Vec<Block>,
    /// The column order of every block: by descending strength, then by descending level count.
    pub column_order: Vec<usize>,
    /// For each column, its (block index, position) pair in each block that contains it.
    pub column_positions: Vec<Vec<(usize, usize)>>,
    pub tuple_count: usize,
}

impl Tuples {
    pub fn new(groups: &[Group], level_counts: &[usize]) -> Result<Self> {
        let groups =
            groups.iter().filter(|group| (1..=group.parameters.len()).contains(&group.strength));
        let mut strengths = vec![0; level_counts.len()];
        for group in groups.clone() {
            for &column_index in &group.parameters {
                strengths[column_index] = group.strength.max(strengths[column_index]);
            }
        }
        let get_sort_key = |&column_index: &usize| {
            (Reverse((strengths[column_index], level_counts[column_index])), column_index)
        };
        let mut column_order: Vec<usize> =
            (0..level_counts.len()).filter(|&c| strengths[c] > 0).collect();
        column_order.sort_by_key(get_sort_key);
        let column_positions = vec![Vec::new(); level_counts.len()];
        let mut tuples =
            Self { blocks: Vec::new(), column_order, column_positions, tuple_count: 0 };
        for group in groups {
            let mut columns = group.parameters.clone();
            columns.sort_by_key(get_sort_key);
            tuples.push_block(Block::new(
                columns,
                group.strength,
                tuples.tuple_count,
                level_counts,
            ))?;
        }
        Ok(tuples)
    }

    fn push_block(&mut self, block: Block) -> Result<()> {
        self.tuple_count = self.tuple_count.saturating_add(block.len());
        if self.tuple_count > MAX_TUPLES {
            return Err(Error::new(format!(
                "strength {} over {} parameters makes too many combinations: the limit is {} million",
                block.strength,
                block.columns.len(),
                MAX_TUPLES / 1_000_000
            ))
            .with_help("lower the strength, and raise it only for a group of parameters"));
        }
        for (position, &column_index) in block.columns.iter().enumerate() {
            self.column_positions[column_index].push((self.blocks.len(), position));
        }
        self.blocks.push(block);
        Ok(())
    }

    pub fn decode_tuple(&self, tuple_index: usize) -> impl Iterator<Item = (usize, Cell)> {
        self.blocks[self.blocks.partition_point(|block| block.offset <= tuple_index) - 1]
            .decode_tuple(tuple_index)
    }

    /// Calls `visit` with the index of each tuple in the assigned cells of `row`.
    pub fn visit_row_tuples(&self, row: &[Cell], mut visit: impl FnMut(usize)) {
        let mut literals = Vec::new();
        for block in &self.blocks {
            block.collect_literals(row, block.columns.len(), &mut literals);
            block.visit_runs(&literals, block.strength, block.offset, &mut |base_index, run| {
                run.iter().for_each(|literal| visit(base_index + literal));
            });
        }
    }

    /// Returns the number of tuples that a complete row covers.
    pub fn count_tuples_per_row(&self) -> u64 {
        self.blocks.iter().map(Block::count_tuples_per_row).sum()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_tuple_has_a_unique_index_that_decodes_to_its_cells() {
        let level_counts = [2, 4, 1, 3, 2];
        let groups = [(vec![0, 1, 2, 3, 4], 2), (vec![4, 0, 3, 2], 3), (vec![1], 1)]
            .map(|(parameters, strength)| Group { parameters, strength });
        let tuples = Tuples::new(&groups, &level_counts).unwrap();
        assert_eq!(tuples.tuple_count, 55 + 28 + 4);
        let mut is_visited = vec![false; tuples.tuple_count];
        for row in
            level_counts.iter().map(|&level_count| 0..level_count as Cell).multi_cartesian_product()
        {
            let mut tuple_count = 0;
            tuples.visit_row_tuples(&row, |tuple_index| {
                assert!(
                    tuples
                        .decode_tuple(tuple_index)
                        .all(|(column_index, cell)| row[column_index] == cell)
                );
                is_visited[tuple_index] = true;
                tuple_count += 1;
            });
            assert_eq!(tuple_count, tuples.count_tuples_per_row());
        }
        assert!(is_visited.iter().all(|&is_visited| is_visited));
    }
}
