//! Removes rows from a covering array, and restores coverage by local search.
//!
//! Each step covers one uncovered tuple in the row where the change costs least. Tuples that stay
//! uncovered gain weight, as in weighting local search for set cover, and a recently changed cell
//! is tabu. A move that violates a rule is repaired by changing further cells.

use std::hint::select_unpredictable;

use super::coverage_costs::{CoverageCosts, UncoveredTuple};
use super::coverage_index::{BitsetIndex, CountIndex, CoverageIndex};
use super::effort::SearchBudget;
use super::model::MAX_STRENGTH;
use super::problem::{Problem, Row};
use super::row_sets::{RowSets, iter_row_indexes};
use super::rules::{Cell, FREE, MAX_REPAIR_CHANGES};
use super::search_rng::SearchRng;
use crate::model::error::Result;

/// Above this tuple count `CoverageCosts` would need over 500 MB, so minimization is skipped.
const MAX_TUPLES: usize = 64_000_000;
/// Up to this tuple count a `CountIndex` fits in the cache, and is faster than a wide
/// `BitsetIndex`.
const MAX_CACHED_TUPLES: usize = 100_000;
/// The percentage of steps that also evaluate up to `MAX_DISTANT_ROWS` rows that may differ from
/// the tuple in more than one cell.
const DISTANT_SEARCH_PERCENT: usize = 10;
const MAX_DISTANT_ROWS: usize = 64;
/// The maximum number of steps for which a changed cell is tabu.
const MAX_TABU_STEPS: usize = 3;
/// The `tabu_expiry` of a cell that must never change.
const LOCKED: u64 = u64::MAX;

/// Returns the smallest array found within `search_budget` that covers the same required tuples as
/// `rows`, which must be complete and valid.
pub(super) fn minimize_array(
    problem: &mut Problem,
    rows: Vec<Row>,
    search_budget: SearchBudget,
    rng: &mut SearchRng,
) -> Result<Vec<Row>> {
    let lower_bound = problem.compute_lower_bound().max(1);
    let is_within_limits = rows.len() <= CountIndex::MAX_ROWS
        && problem.tuples.tuple_count <= MAX_TUPLES
        && problem.tuples.blocks.iter().all(|block| block.strength <= MAX_STRENGTH);
    if rows.len() <= lower_bound || !is_within_limits {
        return Ok(rows);
    }
    let run_search = match rows.len() {
        row_count if row_count <= BitsetIndex::<1>::MAX_ROWS => run_local_search::<BitsetIndex<1>>,
        row_count if row_count <= BitsetIndex::<2>::MAX_ROWS => run_local_search::<BitsetIndex<2>>,
        row_count
            if row_count <= BitsetIndex::<6>::MAX_ROWS
                && problem.tuples.tuple_count > MAX_CACHED_TUPLES =>
        {
            run_local_search::<BitsetIndex<6>>
        }
        _ => run_local_search::<CountIndex>,
    };
    run_search(problem, rows, lower_bound, search_budget, rng)
}

fn run_local_search<C: CoverageIndex>(
    problem: &mut Problem,
    rows: Vec<Row>,
    lower_bound: usize,
    search_budget: SearchBudget,
    rng: &mut SearchRng,
) -> Result<Vec<Row>> {
    let rows = LocalSearch::<C>::new(problem, rows, rng).remove_rows(lower_bound, search_budget)?;
    let has_weights = problem.weights.iter().flatten().any(|&weight| weight != 1);
    Ok(if has_weights {
        LocalSearch::<C>::new(problem, rows, rng).resample_redundant_cells()
    } else {
        rows
    })
}

/// A set of cell changes in one row.
#[derive(Default)]
struct Move {
    row_index: usize,
    changes: Vec<(usize, Cell)>,
    /// The net weight gained and, as a tie-breaker, the number of steps since the changed cells
    /// were last tabu.
    score: Option<(i64, u64)>,
}

struct LocalSearch<'a, C: CoverageIndex> {
    problem: &'a mut Problem,
    rng: &'a mut SearchRng,
    rows: Vec<Row>,
    /// The indexes of the rows that have not been removed, in ascending order.
    active_rows: Vec<usize>,
    costs: CoverageCosts<C>,
    row_sets: RowSets,
    step: u64,
    /// The step at which each cell may change again.
    tabu_expiry: Vec<Vec<u64>>,
    /// The previous contents of each row that changed since coverage was last complete.
    undo_log: Vec<(usize, Row)>,
    is_in_undo_log: Vec<bool>,
    /// The uncovered tuples that share a cell with the tuple being covered.
    related_tuples: Vec<UncoveredTuple>,
    trial_move: Move,
    best_move: Move,
    /// The previous values of the cells that `trial_move` changed.
    overwritten_cells: Vec<Cell>,
}

impl<'a, C: CoverageIndex> LocalSearch<'a, C> {
    fn new(problem: &'a mut Problem, rows: Vec<Row>, rng: &'a mut SearchRng) -> Self {
        let mut row_sets = RowSets::new(&problem.checker.rules.level_counts);
        rows.iter().enumerate().for_each(|(row_index, row)| row_sets.toggle_row(row_index, row));
        let mut tabu_expiry = vec![vec![0; problem.weights.len()]; rows.len()];
        for (tabu_expiry, seed_row) in tabu_expiry.iter_mut().zip(&problem.seed_rows) {
            *tabu_expiry =
                seed_row.iter().map(|&cell| if cell == FREE { 0 } else { LOCKED }).collect();
        }
        Self {
            costs: CoverageCosts::new(problem, &rows),
            active_rows: (0..rows.len()).collect(),
            is_in_undo_log: vec![false; rows.len()],
            undo_log: Vec::new(),
            related_tuples: Vec::new(),
            trial_move: Move::default(),
            best_move: Move::default(),
            overwritten_cells: Vec::new(),
            step: 0,
            problem,
            rng,
            rows,
            row_sets,
            tabu_expiry,
        }
    }

    fn remove_rows(mut self, lower_bound: usize, search_budget: SearchBudget) -> Result<Vec<Row>> {
        while self.active_rows.len() > lower_bound
            && self.costs.work_unit_count < search_budget.max_total_work_units
        {
            let index = self.find_lowest_loss_row();
            let row_index = self.active_rows.remove(index);
            self.costs.remove_row(&self.problem.tuples, row_index, &self.rows[row_index]);
            self.row_sets.toggle_row(row_index, &self.rows[row_index]);
            let max_work_units = search_budget
                .max_total_work_units
                .min(self.costs.work_unit_count + search_budget.max_work_units_per_row);
            while !self.costs.uncovered_tuples.is_empty()
                && self.costs.work_unit_count < max_work_units
            {
                self.cover_random_tuple()?;
            }
            if !self.costs.uncovered_tuples.is_empty() {
                self.active_rows.insert(index, row_index);
                self.undo_log.drain(..).for_each(|(row_index, cells)| self.rows[row_index] = cells);
                break;
            }
            self.undo_log
                .drain(..)
                .for_each(|(row_index, _)| self.is_in_undo_log[row_index] = false);
        }
        Ok(self
            .active_rows
            .iter()
            .map(|&row_index| std::mem::take(&mut self.rows[row_index]))
            .collect())
    }

    /// Returns the index in `active_rows` of the non-seed row with the lowest total loss.
    fn find_lowest_loss_row(&mut self) -> usize {
        self.costs.work_unit_count +=
            (self.active_rows.len() * self.problem.weights.len() / 2) as u64;
        let compute_loss =
            |&index: &usize| self.costs.get_row_losses(self.active_rows[index]).iter().sum::<i64>();
        (self.problem.seed_rows.len()..self.active_rows.len())
            .rev()
            .min_by_key(compute_loss)
            .unwrap_or(0)
    }

    fn cover_random_tuple(&mut self) -> Result<()> {
        self.step += 1;
        let tuple =
            self.costs.uncovered_tuples[self.rng.next_below(self.costs.uncovered_tuples.len())];
        let is_related = |other_tuple: &&UncoveredTuple| {
            other_tuple.cells().iter().any(|cell| tuple.cells().contains(cell))
        };
        self.related_tuples.clear();
        self.related_tuples.extend(self.costs.uncovered_tuples.iter().filter(is_related));
        self.costs.work_unit_count +=
            60 + 10 * (self.costs.uncovered_tuples.len() + self.row_sets.count_words()) as u64;
        let max_gain = self.related_tuples.iter().map(|tuple| tuple.weight).sum();

        self.best_move.score = None;
        for word_index in 0..self.row_sets.count_words() {
            for row_index in
                iter_row_indexes(word_index, self.select_rows_at_distance_one(word_index, &tuple))
            {
                self.evaluate_move(row_index, &tuple, max_gain);
            }
        }
        if self.best_move.score.is_none() || self.rng.next_below(100) < DISTANT_SEARCH_PERCENT {
            let first_index = self.rng.next_below(self.active_rows.len());
            for index in
                (first_index..self.active_rows.len()).chain(0..first_index).take(MAX_DISTANT_ROWS)
            {
                self.evaluate_move(self.active_rows[index], &tuple, max_gain);
            }
        }
        if self.best_move.score.is_none() {
            self.find_move_with_solver(&tuple)?;
        }
        if let Some((gain, _)) = self.best_move.score {
            for change_index in 0..self.best_move.changes.len() {
                self.apply_change(self.best_move.row_index, self.best_move.changes[change_index]);
            }
            if gain <= 0 {
                self.costs.increase_uncovered_weights();
            }
        }
        Ok(())
    }

    /// Returns the bitmask of the rows in the word at `word_index` that contain all but one cell of
    /// `tuple`. The mask is empty for a tuple of one cell.
    fn select_rows_at_distance_one(&self, word_index: usize, tuple: &UncoveredTuple) -> u64 {
        let (mut matches_all, mut matches_all_but_one, mut matches_any) = (!0, 0, 0);
        for &(column_index, cell) in tuple.cells() {
            let matching_rows = self.row_sets.select_rows_with_cell(word_index, column_index, cell);
            matches_all_but_one =
                matches_all_but_one & matching_rows | matches_all & !matching_rows;
            matches_all &= matching_rows;
            matches_any |= matching_rows;
        }
        matches_all_but_one & matches_any
    }

    /// Evaluates the move that covers `tuple` in the row at `row_index`, and stores it as
    /// `best_move` if it is valid, is not tabu and has the highest score so far.
    fn evaluate_move(&mut self, row_index: usize, tuple: &UncoveredTuple, max_gain: i64) {
        self.costs.work_unit_count += 15;
        let (mut loss, mut latest_expiry) = (0, 0);
        let (cells, losses, tabu_expiry) = (
            &self.rows[row_index],
            self.costs.get_row_losses(row_index),
            &self.tabu_expiry[row_index],
        );
        for &(column_index, cell) in tuple.cells() {
            let is_changed = cells[column_index] != cell;
            loss += select_unpredictable(is_changed, losses[column_index], 0);
            latest_expiry =
                select_unpredictable(is_changed, tabu_expiry[column_index], 0).max(latest_expiry);
        }
        let Some(age) = self.step.checked_sub(latest_expiry) else { return };
        if Some((max_gain - loss, age)) <= self.best_move.score {
            return;
        }
        self.trial_move.changes.clear();
        for &(column_index, cell) in tuple.cells() {
            if self.rows[row_index][column_index] != cell {
                self.apply_trial_change(row_index, (column_index, cell));
            }
        }
        self.costs.work_unit_count += 30 + 5 * self.related_tuples.len() as u64;
        let cells = &self.rows[row_index][..];
        let compute_gain = |tuple: &UncoveredTuple| {
            select_unpredictable(tuple.is_covered_by(cells), tuple.weight, 0)
        };
        let gain = self.related_tuples.iter().map(compute_gain).sum::<i64>() - loss;
        let score = self.repair_trial_move(row_index, tuple, (gain, age));
        for (&(column_index, _), cell) in
            self.trial_move.changes.iter().zip(self.overwritten_cells.drain(..))
        {
            self.rows[row_index][column_index] = cell;
        }
        if score.is_some() {
            (self.trial_move.row_index, self.trial_move.score) = (row_index, score);
            std::mem::swap(&mut self.trial_move, &mut self.best_move);
        }
    }

    /// Writes `cell` at `row_index` and `column_index`, and records the change in `trial_move`.
    fn apply_trial_change(&mut self, row_index: usize, (column_index, cell): (usize, Cell)) {
        self.overwritten_cells
            .push(std::mem::replace(&mut self.rows[row_index][column_index], cell));
        self.trial_move.changes.push((column_index, cell));
    }

    /// Extends `trial_move` until it violates no rule, and returns its score. Returns `None` if the
    /// repair fails or the score cannot exceed that of `best_move`.
    fn repair_trial_move(
        &mut self,
        row_index: usize,
        tuple: &UncoveredTuple,
        (mut gain, age): (i64, u64),
    ) -> Option<(i64, u64)> {
        let mut checked_count = 0;
        while Some((gain, age)) > self.best_move.score
            && self.trial_move.changes.len() <= MAX_REPAIR_CHANGES
        {
            let Some(&(column_index, _)) = self.trial_move.changes.get(checked_count) else {
                return Some((gain, age));
            };
            let rules = &self.problem.checker.rules;
            self.costs.work_unit_count +=
                rules.get_check_cost(column_index, self.rows[row_index][column_index]);
            let Some(rule) = rules.find_violated_rule(&self.rows[row_index], column_index) else {
                checked_count += 1;
                continue;
            };
            let (losses, tabu_expiry) =
                (self.costs.get_row_losses(row_index), &self.tabu_expiry[row_index]);
            let get_cost = |column_index: usize| {
                let mut fixed_cells = tuple.cells().iter().chain(&self.trial_move.changes);
                (tabu_expiry[column_index] <= self.step
                    && fixed_cells.all(|&(c, _)| c != column_index))
                .then(|| losses[column_index])
            };
            let (repair, work_unit_count) =
                rules.find_repair(rule, &mut self.rows[row_index], get_cost, |level_count| {
                    self.rng.next_below(level_count)
                });
            gain -= repair.map_or(0, |(column_index, _)| losses[column_index]);
            self.costs.work_unit_count += work_unit_count;
            self.apply_trial_change(row_index, repair?);
        }
        None
    }

    /// Sets `best_move` to cover `tuple` in a random row, with the additional changes that the SAT
    /// solver finds necessary.
    fn find_move_with_solver(&mut self, tuple: &UncoveredTuple) -> Result<()> {
        let row_index = self.active_rows[self.rng.next_below(self.active_rows.len())];
        let mut fixed_cells = self.problem.seed_rows.get(row_index).cloned().unwrap_or_default();
        fixed_cells.resize(self.rows[row_index].len(), FREE);
        for &(column_index, cell) in tuple.cells() {
            if ![FREE, cell].contains(&std::mem::replace(&mut fixed_cells[column_index], cell)) {
                return Ok(());
            }
        }
        self.costs.work_unit_count += 5000 + 200 * self.problem.checker.rules.list.len() as u64;
        if let Some(cells) =
            self.problem.checker.sat.find_nearest_row(&fixed_cells, &[], &self.rows[row_index])?
        {
            let is_changed =
                |&(column_index, cell): &(usize, Cell)| self.rows[row_index][column_index] != cell;
            let changes = cells.into_iter().enumerate().filter(is_changed).collect();
            self.best_move = Move { row_index, changes, score: Some((0, 0)) };
        }
        Ok(())
    }

    fn apply_change(&mut self, row_index: usize, (column_index, cell): (usize, Cell)) {
        if !std::mem::replace(&mut self.is_in_undo_log[row_index], true) {
            self.undo_log.push((row_index, self.rows[row_index].clone()));
        }
        self.row_sets.change_cell(
            row_index,
            column_index,
            self.rows[row_index][column_index],
            cell,
        );
        self.costs.change_cell(
            &self.problem.tuples,
            row_index,
            &mut self.rows[row_index],
            (column_index, cell),
        );
        self.tabu_expiry[row_index][column_index] =
            self.step + 1 + self.rng.next_below(MAX_TABU_STEPS) as u64;
    }

    /// Resamples, by level weight, each cell that no uniquely covered tuple contains.
    fn resample_redundant_cells(mut self) -> Vec<Row> {
        for row_index in 0..self.rows.len() {
            for column_index in 0..self.rows[row_index].len() {
                if self.tabu_expiry[row_index][column_index] == LOCKED
                    || self.costs.get_row_losses(row_index)[column_index] > 0
                {
                    continue;
                }
                let new_cell =
                    self.rng.sample_weighted_index(&self.problem.weights[column_index]) as Cell;
                let old_cell = std::mem::replace(&mut self.rows[row_index][column_index], new_cell);
                let is_valid = self
                    .problem
                    .checker
                    .rules
                    .find_violated_rule(&self.rows[row_index], column_index)
                    .is_none();
                self.rows[row_index][column_index] = old_cell;
                if is_valid && new_cell != old_cell {
                    self.apply_change(row_index, (column_index, new_cell));
                }
            }
        }
        self.rows
    }
}
