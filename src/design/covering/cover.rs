//! Generates the array of a model: splits the model into problems, and solves each within a
//! `SearchBudget`.

use itertools::Itertools;

use super::algebra;
use super::effort::Effort;
use super::ipog::{build_initial_array, check_array_size};
use super::minimize::minimize_array;
use super::model::{Constraint, Formula, Group, Level, MAX_LEVELS, Model, Parameter};
use super::problem::{Problem, Row, RowScope};
use super::search_rng::SearchRng;
use super::solver::Solver;
use crate::model::error::{Error, Result};

/// A complete or partial row, as (parameter, level) pairs.
type Cells = Vec<(usize, usize)>;

/// The result of array generation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CoveringArray {
    /// Each row has one level index per parameter. `Model::required_rows` come first, in order.
    pub rows: Vec<Vec<usize>>,
    /// The (parameter, level) pairs that occur in no valid row.
    pub infeasible_levels: Vec<(usize, usize)>,
}

/// Generates valid rows that cover every feasible tuple of `model`. The result is deterministic for
/// a given `seed`.
pub fn generate_array(model: &Model, effort: Effort, seed: u64) -> Result<CoveringArray> {
    ArrayBuilder::new(model, Vec::new(), effort, seed)?.build_array(true)
}

/// Generates the rows to add to `tests` so that every feasible tuple is covered. A `None` cell in a
/// test is an unknown level.
pub fn extend_array<C>(
    model: &Model,
    tests: &[Vec<C>],
    effort: Effort,
    seed: u64,
) -> Result<CoveringArray>
where
    C: Copy + Into<Option<usize>>,
{
    let known_tests = tests.iter().map(|test| list_known_cells(test)).collect();
    ArrayBuilder::new(model, known_tests, effort, seed)?.build_array(false)
}

pub(super) fn list_known_cells<C: Copy + Into<Option<usize>>>(test: &[C]) -> Cells {
    test.iter()
        .enumerate()
        .filter_map(|(column_index, &cell)| Some((column_index, cell.into()?)))
        .collect()
}

/// Returns the scope of the valid partial row `cells`.
pub(super) fn classify_cells(model: &Model, cells: &[(usize, usize)]) -> RowScope {
    let negative_cell = cells.iter().find(|&&(parameter_index, level_index)| {
        model.parameters[parameter_index].values[level_index].is_negative
    });
    negative_cell.map_or(RowScope::Positive, |&(parameter_index, level_index)| {
        RowScope::Negative(parameter_index, level_index)
    })
}

struct ArrayBuilder<'a> {
    model: &'a Model,
    effort: Effort,
    rng: SearchRng,
    /// The existing tests that satisfy the constraints.
    tests: Vec<Cells>,
    /// The required rows. Each is complete once its scope is solved.
    seed_rows: Vec<Cells>,
    added_rows: Vec<Vec<usize>>,
}

impl<'a> ArrayBuilder<'a> {
    fn new(model: &'a Model, mut tests: Vec<Cells>, effort: Effort, seed: u64) -> Result<Self> {
        model.check_parameters()?;
        let mut seed_rows = Vec::new();
        if !(tests.is_empty() && model.required_rows.is_empty()) {
            let solver = Solver::new(model)?;
            tests.retain(|test| solver.is_feasible(test));
            for cells in &model.required_rows {
                if !tests.iter().any(|test| cells.iter().all(|cell| test.contains(cell))) {
                    seed_rows.push(add_forced_negative_level(model, &solver, cells)?);
                }
            }
        }
        Ok(Self {
            model,
            effort,
            rng: SearchRng::new(seed),
            tests,
            seed_rows,
            added_rows: Vec::new(),
        })
    }

    fn build_array(mut self, should_combine_sub_models: bool) -> Result<CoveringArray> {
        let model = self.model;
        let groups = model.list_required_groups()?;
        let negative_cells: Cells =
            model.iter_levels().filter(|entry| entry.1.is_negative).map(|entry| entry.0).collect();
        if should_combine_sub_models && !model.sub_models.is_empty() {
            self.combine_sub_models()?;
        }
        let has_positive_row = self.solve_scope(RowScope::Positive, &groups, 1)?;
        for &(parameter_index, level) in &negative_cells {
            self.solve_scope(
                RowScope::Negative(parameter_index, level),
                &groups,
                4 * negative_cells.len() as u64,
            )?;
        }
        // Some tuples of positive levels may be feasible only in a row with a negative level.
        if !negative_cells.is_empty() && (!has_positive_row || !model.constraints.is_empty()) {
            self.solve_scope(RowScope::All, &groups, 4)?;
        }
        let mut is_used: Vec<_> =
            model.parameters.iter().map(|parameter| vec![false; parameter.values.len()]).collect();
        let seed_rows =
            self.seed_rows.iter().map(|row| row.iter().map(|&(_, level)| level).collect());
        let rows: Vec<Vec<usize>> = seed_rows.chain(self.added_rows).collect();
        for row in &rows {
            is_used.iter_mut().zip(row).for_each(|(is_used, &level)| is_used[level] = true);
        }
        let unused_levels =
            model.iter_levels().filter(|&((parameter_index, level_index), level)| {
                !level.is_absent && !is_used[parameter_index][level_index]
            });
        let mut infeasible_levels: Cells = unused_levels.map(|(cell, _)| cell).collect();
        if !infeasible_levels.is_empty() {
            // If no row is valid, this fails with an error that lists the conflicting constraints.
            let solver = Solver::new(model)?;
            infeasible_levels.retain(|&cell| !solver.is_feasible(&[cell]));
        }
        Ok(CoveringArray { rows, infeasible_levels })
    }

    /// Adds rows for the uncovered tuples of `scope`. Returns false if `scope` has no valid row.
    fn solve_scope(&mut self, scope: RowScope, groups: &[Group], share_count: u64) -> Result<bool> {
        let Some(mut problem) = Problem::new(self.model, scope, groups)? else { return Ok(false) };
        let is_in_scope =
            |cells: &Cells| scope == RowScope::All || classify_cells(self.model, cells) == scope;
        let (complete_seeds, partial_seeds): (Vec<usize>, Vec<usize>) = (0..self.seed_rows.len())
            .filter(|&index| is_in_scope(&self.seed_rows[index]))
            .partition(|&index| self.seed_rows[index].len() == self.model.parameters.len());
        // The scopes solved earlier add no row with this scope's negative level.
        let added_rows =
            if matches!(scope, RowScope::Negative(..)) { &[][..] } else { &self.added_rows };
        let added_rows = added_rows.iter().map(|row| list_known_cells(row)).collect_vec();
        let existing_rows = self.tests.iter().chain(&added_rows).filter(|cells| is_in_scope(cells));
        let mut has_no_rows = partial_seeds.is_empty();
        for cells in existing_rows.chain(complete_seeds.iter().map(|&index| &self.seed_rows[index]))
        {
            problem.mark_tuples_covered(
                &problem.encode_row(cells.iter().copied()).unwrap_or_default(),
            );
            has_no_rows = false;
        }
        let mut rows = self.solve_problem(&mut problem, &partial_seeds, share_count)?;
        // A negative level that occurs in no tuple still gets one row.
        if rows.is_empty() && has_no_rows && scope != RowScope::Positive {
            let empty_row = problem.checker.create_empty_row().cells;
            let row = problem.complete_row(&empty_row, &mut self.rng)?;
            rows.push(problem.decode_row(&row));
        }
        self.store_rows(rows, &partial_seeds);
        Ok(true)
    }

    /// Stores `rows` without their selector columns. The first rows replace the seed rows at
    /// `seed_indexes`, and the others are appended to `added_rows`.
    fn store_rows(&mut self, mut rows: Vec<Vec<usize>>, seed_indexes: &[usize]) {
        rows.iter_mut().for_each(|row| row.truncate(self.model.parameters.len()));
        let mut rows = rows.into_iter();
        seed_indexes
            .iter()
            .zip(&mut rows)
            .for_each(|(&index, row)| self.seed_rows[index] = list_known_cells(&row));
        self.added_rows.extend(rows);
    }

    /// Returns the smallest array found for `problem`, starting from an algebraic construction or
    /// from no rows.
    fn solve_problem(
        &mut self,
        problem: &mut Problem,
        seed_indexes: &[usize],
        share_count: u64,
    ) -> Result<Vec<Vec<usize>>> {
        problem.seed_rows = seed_indexes
            .iter()
            .filter_map(|&index| problem.encode_row(self.seed_rows[index].iter().copied()))
            .collect();
        if problem.checker.rules.list.is_empty() {
            check_array_size(problem.compute_lower_bound(), problem.weights.len())?;
        }
        let greedy_rows = build_initial_array(problem, &[])?;
        let lower_bound = problem.compute_lower_bound();
        let tuple_count =
            problem.tuples.count_tuples_per_row().saturating_mul(greedy_rows.len() as u64);
        let mut initial_arrays = Vec::new();
        if greedy_rows.len() > lower_bound {
            for initial_rows in
                algebra::build_initial_arrays(problem, greedy_rows.len(), &mut self.rng)
            {
                initial_arrays.push(build_initial_array(problem, &initial_rows)?);
            }
        }
        let algebraic_rows = initial_arrays
            .into_iter()
            .min_by_key(Vec::len)
            .filter(|rows| rows.len() < greedy_rows.len());
        let search_budget = self.effort.compute_search_budget(
            tuple_count,
            share_count * (1 + u64::from(algebraic_rows.is_some())),
        );
        let mut best_rows: Option<Vec<Row>> = None;
        for rows in algebraic_rows.into_iter().chain([greedy_rows]) {
            let should_stop = |best_row_count: usize| {
                best_row_count <= lower_bound
                    || !search_budget.can_improve_row_count(rows.len(), best_row_count)
            };
            if best_rows.as_ref().map(Vec::len).is_some_and(should_stop) {
                break;
            }
            let rows =
                rows.iter().map(|row| problem.complete_row(row, &mut self.rng)).try_collect()?;
            let rows = minimize_array(problem, rows, search_budget, &mut self.rng)?;
            best_rows = best_rows.into_iter().chain([rows]).min_by_key(Vec::len);
        }
        Ok(best_rows.iter().flatten().map(|row| problem.decode_row(row)).collect())
    }

    /// Covers each sub-model, turns its rows into the levels of a selector parameter, and combines
    /// the selectors with the parameters outside all sub-models. Tuples that the constraints
    /// exclude from these rows are covered later by `solve_scope`.
    fn combine_sub_models(&mut self) -> Result<()> {
        let model = self.model;
        let seed_indexes = (0..self.seed_rows.len())
            .filter(|&index| classify_cells(model, &self.seed_rows[index]) == RowScope::Positive)
            .collect_vec();
        let share_count = model.sub_models.len() as u64 + 1;
        let mut extended_model = Model { sub_models: Vec::new(), ..model.clone() };
        for sub_model in &model.sub_models {
            let groups = std::slice::from_ref(sub_model);
            let Some(mut problem) = Problem::new(&extended_model, RowScope::Positive, groups)?
            else {
                return Ok(());
            };
            let rows = self.solve_problem(&mut problem, &seed_indexes, share_count)?;
            add_selector_parameter(&mut extended_model, &sub_model.parameters, &rows)?;
        }
        let is_outside_sub_models = |parameter_index: &usize| {
            !model.sub_models.iter().any(|sub_model| sub_model.parameters.contains(parameter_index))
        };
        let parameters =
            extended_model.iter_combined_parameters().filter(is_outside_sub_models).collect_vec();
        let top_level_group = Group { strength: model.strength.min(parameters.len()), parameters };
        if let Some(mut problem) =
            Problem::new(&extended_model, RowScope::Positive, &[top_level_group])?
        {
            let rows = self.solve_problem(&mut problem, &seed_indexes, share_count)?;
            self.store_rows(rows, &seed_indexes);
        }
        Ok(())
    }
}

/// Returns `cells` sorted by parameter, plus the negative level that the constraints force, if any.
fn add_forced_negative_level(model: &Model, solver: &Solver, cells: &Cells) -> Result<Cells> {
    let find_positive_level = |parameter: &Parameter| {
        parameter
            .values
            .iter()
            .position(|candidate_level| !candidate_level.is_negative)
            .unwrap_or(0)
    };
    let preferred_levels = model.parameters.iter().map(find_positive_level).collect_vec();
    let row = solver.find_nearest_row(cells, &preferred_levels).ok_or_else(|| {
        Error::new(format!("no valid row can include {}", model.format_cells(cells)))
            .with_help("a row must satisfy the constraints and contain at most one invalid value")
    })?;
    let is_needed = |&(parameter_index, level_index): &(usize, usize)| {
        model.parameters[parameter_index].values[level_index].is_negative
            || cells.contains(&(parameter_index, level_index))
    };
    Ok(row.into_iter().enumerate().filter(is_needed).collect())
}

/// Adds a parameter to `model` with one level for each distinct projection of `rows` onto
/// `columns`.
fn add_selector_parameter(model: &mut Model, columns: &[usize], rows: &[Vec<usize>]) -> Result<()> {
    let projections = rows.iter().map(|row| {
        columns.iter().map(|&parameter_index| (parameter_index, row[parameter_index])).collect_vec()
    });
    let projections = projections.unique().collect_vec();
    if projections.len() > MAX_LEVELS {
        let row_count = projections.len();
        return Err(Error::new(format!(
            "a sub-model has {row_count} rows: the limit is {MAX_LEVELS}"
        ))
        .with_help("lower the order of the sub-model"));
    }
    for (level_index, cells) in projections.iter().enumerate() {
        let conjunction = Formula::And(
            cells
                .iter()
                .map(|&(parameter_index, level_index)| {
                    Formula::from_level(parameter_index, level_index)
                })
                .collect(),
        );
        let formula = Formula::from_level(model.parameters.len(), level_index).implies(conjunction);
        model.constraints.push(Constraint { text: String::new(), formula });
    }
    let values = vec![Level::new(""); projections.len()];
    model.parameters.push(Parameter { name: String::new(), values });
    Ok(())
}
