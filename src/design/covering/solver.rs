//! Feasibility queries on the rows of a model.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;

use super::model::{Model, format_single_line};
use super::rules::{Cell, FREE, Rule, Rules};
use super::sat::SatEncoding;
use crate::model::error::{Error, Result};

/// Finds valid rows of a model whose constraints are satisfiable.
#[derive(Debug, Clone)]
pub struct Solver(Arc<SolverState>);

#[derive(Debug)]
struct SolverState {
    rules: Rules,
    negative_cells: Vec<(usize, Cell)>,
    sat: Mutex<SatEncoding>,
}

impl Solver {
    /// Creates a solver for `model`. If no row is valid, the error lists a conflicting subset of
    /// the constraints.
    pub fn new(model: &Model) -> Result<Self> {
        model.check_parameters()?;
        let domains: Vec<Vec<usize>> = model
            .parameters
            .iter()
            .map(|parameter| (0..parameter.values.len()).collect())
            .collect();
        let mut rules = Rules::from_model(model, &domains);
        rules.add_rule(Rule::limit_negative_levels(model));
        let mut sat = SatEncoding::new(&rules);
        if !sat.is_feasible(&vec![FREE; domains.len()])? {
            return Err(build_contradiction_error(model, &domains, &rules)?);
        }
        let negative_cells = (domains.iter().enumerate())
            .flat_map(|(column_index, levels)| {
                levels.iter().map(move |&level_index| (column_index, level_index))
            })
            .filter(|&(column_index, level_index)| {
                model.parameters[column_index].values[level_index].is_negative
            })
            .map(|(column_index, level_index)| (column_index, level_index as Cell))
            .collect();
        Ok(Self(Arc::new(SolverState { rules, negative_cells, sat: Mutex::new(sat) })))
    }

    /// Returns the valid row that contains `fixed_cells` and differs from `preferred_levels` only
    /// where necessary, or `None` if there is none. In order of priority, it avoids adding a
    /// negative level, keeps the preferred levels of earlier parameters, and assigns each changed
    /// parameter its lowest feasible level.
    pub fn find_nearest_row(
        &self,
        fixed_cells: &[(usize, usize)],
        preferred_levels: &[usize],
    ) -> Option<Vec<usize>> {
        let SolverState { rules, negative_cells, .. } = &*self.0;
        let fixed_cells = self.build_partial_row(fixed_cells)?;
        let choose_cell =
            |(column_index, &cell): (usize, &Cell)| match preferred_levels.get(column_index) {
                _ if cell != FREE => cell,
                Some(&level_index) if level_index < rules.level_counts[column_index] => {
                    level_index as Cell
                }
                _ => 0,
            };
        let mut row: Vec<Cell> = fixed_cells.iter().enumerate().map(choose_cell).collect();
        if !rules.allows_row(&row) {
            let should_avoid = |&(column_index, cell): &(usize, Cell)| {
                fixed_cells[column_index] == FREE && row[column_index] != cell
            };
            let avoided_cells: Vec<_> =
                negative_cells.iter().copied().filter(should_avoid).collect();
            row = self
                .lock_sat_encoding()
                .find_nearest_row(&fixed_cells, &avoided_cells, &row)
                .ok()??;
        }
        Some(row.into_iter().map(usize::from).collect())
    }

    /// Returns whether some valid row contains all the (parameter, level) pairs in `cells`.
    pub fn is_feasible(&self, cells: &[(usize, usize)]) -> bool {
        self.build_partial_row(cells).is_some_and(|row| {
            self.0.rules.allows_row(&row)
                && (!row.contains(&FREE)
                    || self.lock_sat_encoding().is_feasible(&row).unwrap_or(false))
        })
    }

    /// Converts `cells` to a partial row. Returns `None` if a pair is out of range or two pairs
    /// conflict.
    fn build_partial_row(&self, cells: &[(usize, usize)]) -> Option<Vec<Cell>> {
        let level_counts = &self.0.rules.level_counts;
        let mut row = vec![FREE; level_counts.len()];
        for &(column_index, level_index) in cells {
            if level_index >= *level_counts.get(column_index)?
                || ![FREE, level_index as Cell].contains(&row[column_index])
            {
                return None;
            }
            row[column_index] = level_index as Cell;
        }
        Some(row)
    }

    fn lock_sat_encoding(&self) -> MutexGuard<'_, SatEncoding> {
        self.0.sat.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn build_contradiction_error(
    model: &Model,
    domains: &[Vec<usize>],
    rules: &Rules,
) -> Result<Error> {
    let candidates: Vec<Rule> = (model.constraints.iter())
        .map(|constraint| Rule::from_formula(&constraint.formula, true, domains))
        .chain([Rule::limit_negative_levels(model)])
        .collect();
    let core = SatEncoding::find_unsat_core(rules, &candidates)?;
    let format_constraint = |&i: &usize| match model.constraints.get(i) {
        Some(constraint) => format_single_line(&constraint.text),
        None => "(a row may contain at most one invalid value)".into(),
    };
    let reason = match core.len() {
        1 => "this constraint is unsatisfiable",
        _ => "these constraints contradict each other",
    };
    let constraint_list = core.iter().map(format_constraint).join("\n  ");
    Ok(Error::new(format!("no row is valid, since {reason}:\n  {constraint_list}"))
        .with_help("relax or remove a constraint in this list"))
}
