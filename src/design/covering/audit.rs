//! Measures the tuple coverage of existing tests.

use itertools::Itertools;

use super::cover::{classify_cells, list_known_cells};
use super::model::Model;
use super::problem::{Problem, RowScope};
use super::rules::Cell;
use super::solver::Solver;
use crate::model::error::Result;

/// The maximum length of `missing_tuples`. The counts include the unlisted tuples.
const MAX_LISTED_TUPLES: usize = 100_000;

/// The tuple coverage of a set of tests.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TupleCoverage {
    pub covered_count: usize,
    /// The number of tuples that occur in some valid row.
    pub feasible_count: usize,
    /// Up to `MAX_LISTED_TUPLES` uncovered feasible tuples, each as sorted (parameter, level)
    /// pairs.
    pub missing_tuples: Vec<Vec<(usize, usize)>>,
    /// The indexes of the tests that violate a constraint or contain two negative levels. These
    /// tests cover no tuples.
    pub invalid_test_indexes: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TupleStatus {
    Uncovered,
    /// Covered only by tests that contain a negative level.
    Masked,
    Covered,
}

/// Measures the coverage of `tests`. Each test has one level per parameter, or `None` for an
/// unknown level.
pub fn measure_coverage<C: Copy + Into<Option<usize>>>(
    model: &Model,
    tests: &[Vec<C>],
) -> Result<TupleCoverage> {
    let solver = Solver::new(model)?;
    let mut coverage = TupleCoverage::default();
    let Some(mut problem) = Problem::new(model, RowScope::All, &model.list_required_groups()?)?
    else {
        return Ok(coverage);
    };
    let mut statuses = vec![TupleStatus::Uncovered; problem.tuples.tuple_count];
    for (test_index, test) in tests.iter().enumerate() {
        let cells = list_known_cells(test);
        if !solver.is_feasible(&cells) {
            coverage.invalid_test_indexes.push(test_index);
            continue;
        }
        let status = if classify_cells(model, &cells) == RowScope::Positive {
            TupleStatus::Covered
        } else {
            TupleStatus::Masked
        };
        let row = problem.encode_row(cells).unwrap_or_default();
        problem.tuples.visit_row_tuples(&row, |tuple_index| {
            statuses[tuple_index] = status.max(statuses[tuple_index])
        });
    }
    exclude_duplicate_tuples(&mut problem);
    let mut positive_problem = Problem::new(model, RowScope::Positive, &[])?;
    let mut cells = Vec::new();
    for tuple_index in (0..statuses.len()).filter(|&tuple_index| problem.is_required[tuple_index]) {
        if statuses[tuple_index] != TupleStatus::Covered {
            cells.clear();
            cells.extend(problem.tuples.decode_tuple(tuple_index));
        }
        let is_covered = match statuses[tuple_index] {
            TupleStatus::Uncovered if !problem.checker.is_feasible(&cells)? => continue,
            TupleStatus::Uncovered => false,
            TupleStatus::Masked => !is_feasible_in_problem(positive_problem.as_mut(), &cells)?,
            TupleStatus::Covered => true,
        };
        coverage.feasible_count += 1;
        coverage.covered_count += usize::from(is_covered);
        if !is_covered && coverage.missing_tuples.len() < MAX_LISTED_TUPLES {
            coverage.missing_tuples.push(
                cells
                    .iter()
                    .map(|&(parameter_index, cell)| (parameter_index, cell.into()))
                    .sorted()
                    .collect(),
            );
        }
    }
    coverage
        .missing_tuples
        .sort_by_cached_key(|cells| cells.iter().map(|cell| cell.0).collect_vec());
    Ok(coverage)
}

/// Excludes duplicate tuples, so that a tuple that two groups require is counted once.
fn exclude_duplicate_tuples(problem: &mut Problem) {
    let blocks = &problem.tuples.blocks;
    for (i, block) in blocks.iter().enumerate() {
        for previous_block in
            blocks[..i].iter().filter(|previous_block| previous_block.strength == block.strength)
        {
            let is_shared = |column_index: &usize| previous_block.columns.contains(column_index);
            if block.columns.iter().filter(|column_index| is_shared(column_index)).count()
                >= block.strength
            {
                block.visit_tuples(&mut |tuple_index, columns| {
                    problem.is_required[tuple_index] &= !columns.iter().all(is_shared);
                });
            }
        }
    }
}

/// Returns whether a valid row of `problem` contains `cells`, which use model level indexes.
fn is_feasible_in_problem(problem: Option<&mut Problem>, cells: &[(usize, Cell)]) -> Result<bool> {
    let Some(problem) = problem else { return Ok(false) };
    let Some(row) =
        problem.encode_row(cells.iter().map(|&(column_index, cell)| (column_index, cell.into())))
    else {
        return Ok(false);
    };
    problem.checker.is_feasible(
        &cells.iter().map(|&(column_index, _)| (column_index, row[column_index])).collect_vec(),
    )
}
