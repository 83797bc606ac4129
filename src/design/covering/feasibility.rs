//! Assigns cells of partial rows while ensuring that each row can be completed.

use super::rules::{Cell, FREE, MAX_REPAIR_CHANGES, Rule, Rules};
use super::sat::SatEncoding;
use crate::model::error::Result;

/// The maximum size of an unsatisfiable core that is cached. Larger cores rarely recur.
const MAX_LEARNT_RULE_CELLS: usize = 3;

/// A partial row, with a valid complete row (`witness`) that proves it feasible.
#[derive(Clone)]
pub(super) struct PartialRow {
    pub cells: Vec<Cell>,
    /// A valid complete row that contains `cells`. Empty if there are no rules.
    witness: Vec<Cell>,
}

/// Checks whether cells can be added to a partial row. Calls the SAT solver only if local repair of
/// `witness` fails and no single rule rejects the assignment.
pub(super) struct FeasibilityChecker {
    pub rules: Rules,
    pub sat: SatEncoding,
    /// Cached unsatisfiable cores from the solver, which avoid repeated queries. `rules` implies
    /// them.
    learnt_rules: Rules,
    empty_row: PartialRow,
    /// The column, previous cell and previous witness cell of each tentative change.
    undo_log: Vec<(usize, Cell, Cell)>,
}

impl FeasibilityChecker {
    /// Creates a checker for `rules`. Returns `None` if no row is valid.
    pub fn new(rules: Rules) -> Result<Option<Self>> {
        let mut sat = SatEncoding::new(&rules);
        let cells = vec![FREE; rules.level_counts.len()];
        if rules.level_counts.contains(&0) || !sat.is_feasible(&cells)? {
            return Ok(None);
        }
        let mut witness = vec![0; if rules.list.is_empty() { 0 } else { cells.len() }];
        sat.write_witness(&mut witness);
        let learnt_rules = Rules::new(rules.level_counts.clone());
        Ok(Some(Self {
            rules,
            sat,
            learnt_rules,
            empty_row: PartialRow { cells, witness },
            undo_log: Vec::new(),
        }))
    }

    pub fn create_empty_row(&self) -> PartialRow {
        self.empty_row.clone()
    }

    /// Assigns `cells` in `row` and returns true if the result is feasible. Otherwise leaves `row`
    /// unchanged and returns false.
    pub fn try_assign_cells(
        &mut self,
        row: &mut PartialRow,
        cells: &[(usize, Cell)],
    ) -> Result<bool> {
        if !cells.iter().any(|&(column_index, _)| self.rules.is_constrained[column_index]) {
            cells.iter().for_each(|&(column_index, cell)| row.cells[column_index] = cell);
            return Ok(true);
        }
        self.undo_log.clear();
        for &(column_index, cell) in cells {
            self.undo_log.push((column_index, row.cells[column_index], row.witness[column_index]));
            (row.cells[column_index], row.witness[column_index]) = (cell, cell);
        }
        let is_violated = |rules: &Rules, row| {
            cells.iter().any(|&(c, _)| rules.find_violated_rule(row, c).is_some())
        };
        if !is_violated(&self.rules, &row.witness) {
            return Ok(true);
        }
        let is_forbidden =
            is_violated(&self.rules, &row.cells) || is_violated(&self.learnt_rules, &row.cells);
        if !is_forbidden && (self.repair_witness(row) || self.find_witness_with_solver(row)?) {
            return Ok(true);
        }
        for &(column_index, cell, witness) in &self.undo_log {
            (row.cells[column_index], row.witness[column_index]) = (cell, witness);
        }
        Ok(false)
    }

    /// Tries to make `row.witness` valid by changing columns that are free in `row`, up to
    /// `MAX_REPAIR_CHANGES` changes in total.
    fn repair_witness(&mut self, row: &mut PartialRow) -> bool {
        let mut checked_count = 0;
        while let Some(&(column_index, ..)) = self.undo_log.get(checked_count) {
            let Some(rule) = self.rules.find_violated_rule(&row.witness, column_index) else {
                checked_count += 1;
                continue;
            };
            let is_unchanged =
                |column_index| self.undo_log.iter().all(|entry| entry.0 != column_index);
            let get_cost = |column_index: usize| {
                (row.cells[column_index] == FREE && is_unchanged(column_index)).then_some(0)
            };
            match self.rules.find_repair(rule, &mut row.witness, get_cost, |_| 0) {
                (Some((column_index, cell)), _) if self.undo_log.len() < MAX_REPAIR_CHANGES => {
                    self.undo_log.push((
                        column_index,
                        FREE,
                        std::mem::replace(&mut row.witness[column_index], cell),
                    ));
                }
                _ => return false,
            }
        }
        true
    }

    fn find_witness_with_solver(&mut self, row: &mut PartialRow) -> Result<bool> {
        let is_feasible = self.sat.is_feasible(&row.cells)?;
        if is_feasible {
            self.sat.write_witness(&mut row.witness);
        } else {
            let unsat_core: Vec<_> = iter_assigned_cells(&row.cells)
                .filter(|&cell| self.sat.is_cell_in_unsat_core(cell))
                .collect();
            if unsat_core.len() <= MAX_LEARNT_RULE_CELLS {
                self.learnt_rules
                    .add_rule(Rule::forbid_cells(&unsat_core, &self.rules.level_counts));
            }
        }
        Ok(is_feasible)
    }

    /// Returns whether some valid row contains all of `cells`.
    pub fn is_feasible(&mut self, cells: &[(usize, Cell)]) -> Result<bool> {
        let placeholder = PartialRow { cells: Vec::new(), witness: Vec::new() };
        let mut empty_row = std::mem::replace(&mut self.empty_row, placeholder);
        let is_feasible = self.try_assign_cells(&mut empty_row, cells);
        cells.iter().for_each(|&(column_index, _)| empty_row.cells[column_index] = FREE);
        self.empty_row = empty_row;
        is_feasible
    }
}

/// Iterates over the (column, cell) pairs of `row` that are not `FREE`.
pub(super) fn iter_assigned_cells(row: &[Cell]) -> impl Iterator<Item = (usize, Cell)> {
    row.iter().copied().enumerate().filter(|&(_, cell)| cell != FREE)
}
