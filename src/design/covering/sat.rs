//! Encodes rules as clauses, and runs feasibility queries on a SAT solver.
//!
//! Rows from `find_nearest_row` depend only on the rules and not on the solver's search order, so
//! replacing the solver does not change seeded arrays.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, SolverOpts, lbool};

use super::rules::{Cell, FREE, Rule, Rules};
use crate::model::error::{Error, Result};

/// The maximum number of conflicts per query.
const MAX_CONFLICTS: u32 = 100_000;

#[derive(Default)]
struct ConflictLimit {
    conflict_count: u32,
}

impl Callbacks for ConflictLimit {
    fn on_start(&mut self) {
        self.conflict_count = 0;
    }

    fn on_new_clause(&mut self, _: &[Lit], _: ClauseKind) {
        self.conflict_count = self.conflict_count.saturating_add(1);
    }

    fn stop(&self) -> bool {
        self.conflict_count > MAX_CONFLICTS
    }
}

pub(super) struct SatEncoding {
    /// The SAT solver. Created lazily, since it allocates megabytes and most models have no rules.
    solver: Option<batsat::Solver<ConflictLimit>>,
    /// A literal for each level of each column that a rule tests.
    level_literals: Vec<Vec<Lit>>,
}

impl std::fmt::Debug for SatEncoding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Sat").finish_non_exhaustive()
    }
}

impl SatEncoding {
    pub fn new(rules: &Rules) -> Self {
        let mut sat = Self::from_columns(rules);
        rules.list.iter().for_each(|rule| sat.encode_rule(rule, None));
        sat
    }

    /// Returns the indexes of a minimal unsatisfiable subset of `candidates`.
    pub fn find_unsat_core(rules: &Rules, candidates: &[Rule]) -> Result<Vec<usize>> {
        let mut sat = Self::from_columns(rules);
        let selectors: Vec<Lit> = candidates.iter().map(|rule| sat.create_selector(rule)).collect();
        let (mut core, mut necessary_count) = (selectors.clone(), 0);
        while necessary_count < core.len() {
            let mut remaining_selectors = core.clone();
            remaining_selectors.remove(necessary_count);
            if sat.solve_with_assumptions(&remaining_selectors)? {
                necessary_count += 1;
            } else {
                remaining_selectors.retain(|&selector| sat.is_in_unsat_core(selector));
                core = remaining_selectors;
            }
        }
        Ok((0..candidates.len()).filter(|&i| core.contains(&selectors[i])).collect())
    }

    fn from_columns(rules: &Rules) -> Self {
        let mut sat = Self { solver: None, level_literals: Vec::new() };
        for (&level_count, &is_constrained) in rules.level_counts.iter().zip(&rules.is_constrained)
        {
            let levels: Vec<Lit> = (0..if is_constrained { level_count } else { 0 })
                .map(|_| sat.create_literal())
                .collect();
            if is_constrained {
                sat.add_clause(levels.clone());
                sat.encode_at_most_one(&levels, None);
            }
            sat.level_literals.push(levels);
        }
        sat
    }

    fn get_solver(&mut self) -> &mut batsat::Solver<ConflictLimit> {
        (self.solver).get_or_insert_with(|| {
            batsat::Solver::new(SolverOpts::default(), ConflictLimit::default())
        })
    }

    fn create_literal(&mut self) -> Lit {
        Lit::new(self.get_solver().new_var_default(), true)
    }

    fn add_clause(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.get_solver().add_clause_reuse(&mut literals.into_iter().collect());
    }

    /// Requires that `guard` is true or at most one of `literals` is. Uses the pairwise encoding up
    /// to `MAX_PAIRWISE_LITERALS` literals, and Sinz's sequential encoding beyond that.
    fn encode_at_most_one(&mut self, literals: &[Lit], guard: Option<Lit>) {
        const MAX_PAIRWISE_LITERALS: usize = 8;
        let mut previous_literals: Vec<Lit> = Vec::new();
        for &literal in literals {
            if previous_literals.len() == MAX_PAIRWISE_LITERALS {
                let auxiliary_literal = self.create_literal();
                previous_literals.drain(..).for_each(|previous_literal| {
                    self.add_clause([!previous_literal, auxiliary_literal])
                });
                previous_literals.push(auxiliary_literal);
            }
            previous_literals.iter().for_each(|&previous_literal| {
                self.add_clause([!previous_literal, !literal].into_iter().chain(guard))
            });
            previous_literals.push(literal);
        }
    }

    /// Returns a new literal that implies `rule` (the Plaisted-Greenbaum encoding).
    fn create_selector(&mut self, rule: &Rule) -> Lit {
        let selector = self.create_literal();
        self.encode_rule(rule, Some(!selector));
        selector
    }

    fn encode_rule(&mut self, rule: &Rule, guard: Option<Lit>) {
        match rule {
            Rule::All(parts) => parts.iter().for_each(|part| self.encode_rule(part, guard)),
            Rule::AllButOne(parts) => {
                let violations: Vec<Lit> =
                    parts.iter().map(|part| !self.create_selector(part)).collect();
                self.encode_at_most_one(&violations, guard);
            }
            Rule::Is { .. } | Rule::Any(_) => {
                let mut clause = Vec::from_iter(guard);
                self.collect_disjuncts(rule, &mut clause);
                self.add_clause(clause);
            }
        }
    }

    fn collect_disjuncts(&mut self, rule: &Rule, clause: &mut Vec<Lit>) {
        match rule {
            Rule::Any(parts) => parts.iter().for_each(|part| self.collect_disjuncts(part, clause)),
            Rule::Is { column_index, is_allowed } => {
                let levels = self.level_literals[*column_index].iter().zip(is_allowed);
                if is_allowed.iter().filter(|is_allowed| !**is_allowed).count() == 1 {
                    clause.extend(
                        levels
                            .filter(|(_, is_allowed)| !**is_allowed)
                            .map(|(&literal, _)| !literal),
                    );
                } else {
                    clause.extend(
                        levels.filter(|(_, is_allowed)| **is_allowed).map(|(&literal, _)| literal),
                    );
                }
            }
            Rule::All(_) | Rule::AllButOne(_) => clause.push(self.create_selector(rule)),
        }
    }

    fn solve_with_assumptions(&mut self, assumptions: &[Lit]) -> Result<bool> {
        let result =
            self.solver.as_mut().map_or(lbool::TRUE, |solver| solver.solve_limited(assumptions));
        if result == lbool::UNDEF {
            return Err(Error::new(format!(
                "cannot solve the constraints within the limit of {MAX_CONFLICTS} SAT conflicts"
            ))
            .with_help("check for constraints that require many parameters to differ but leave too few values"));
        }
        Ok(result == lbool::TRUE)
    }

    /// Returns whether `assumption` is in the unsatisfiable core of the last query.
    fn is_in_unsat_core(&self, assumption: Lit) -> bool {
        self.solver.as_ref().is_some_and(|solver| solver.unsat_core_contains_var(assumption.var()))
    }

    fn get_literal(&self, column_index: usize, cell: Cell) -> Option<Lit> {
        self.level_literals[column_index].get(usize::from(cell)).copied()
    }

    fn list_literals(&self, row: &[Cell]) -> Vec<Lit> {
        row.iter()
            .enumerate()
            .filter_map(|(column_index, &cell)| self.get_literal(column_index, cell))
            .collect()
    }

    /// Returns whether `row` can be completed to a valid row.
    pub fn is_feasible(&mut self, row: &[Cell]) -> Result<bool> {
        self.solve_with_assumptions(&self.list_literals(row))
    }

    /// Returns whether the literal for `cell` at `column_index` is in the unsatisfiable core of the
    /// last query.
    pub fn is_cell_in_unsat_core(&self, (column_index, cell): (usize, Cell)) -> bool {
        self.get_literal(column_index, cell).is_some_and(|literal| self.is_in_unsat_core(literal))
    }

    /// Copies the last satisfying assignment into the constrained columns of `row`.
    pub fn write_witness(&self, row: &mut [Cell]) {
        let Some(solver) = &self.solver else { return };
        for (cell, levels) in row.iter_mut().zip(&self.level_literals) {
            if let Some(level_index) =
                levels.iter().position(|&literal| solver.value_lit(literal) == lbool::TRUE)
            {
                *cell = level_index as Cell;
            }
        }
    }

    /// Returns a valid row that contains the assigned cells of `fixed_cells`. In order of priority,
    /// it excludes each of `avoided_cells`, keeps each cell of `preferred_levels` in column order,
    /// and uses the lowest feasible levels.
    pub fn find_nearest_row(
        &mut self,
        fixed_cells: &[Cell],
        avoided_cells: &[(usize, Cell)],
        preferred_levels: &[Cell],
    ) -> Result<Option<Vec<Cell>>> {
        let mut assumptions = self.list_literals(fixed_cells);
        let is_free = |column_index: &usize| fixed_cells[*column_index] == FREE;
        let avoidance_literals = avoided_cells
            .iter()
            .filter_map(|&(column_index, cell)| Some(!self.get_literal(column_index, cell)?));
        let preferred_literals = (0..fixed_cells.len())
            .filter(is_free)
            .filter_map(|c| self.get_literal(c, preferred_levels[c]));
        let soft_assumptions: Vec<Lit> = avoidance_literals.chain(preferred_literals).collect();
        if !self.add_soft_assumptions(&mut assumptions, &soft_assumptions)? {
            return Ok(None);
        }
        let mut row: Vec<Cell> = (0..fixed_cells.len())
            .map(|c| if is_free(&c) { preferred_levels[c] } else { fixed_cells[c] })
            .collect();
        self.write_witness(&mut row);
        for column_index in (0..fixed_cells.len()).filter(is_free) {
            if row[column_index] != preferred_levels[column_index] {
                self.minimize_level(&mut assumptions, &mut row, column_index)?;
            }
        }
        Ok(Some(row))
    }

    /// Appends to `assumptions` each of `soft_assumptions` that is consistent with the preceding
    /// ones. Returns false if `assumptions` alone is unsatisfiable.
    fn add_soft_assumptions(
        &mut self,
        assumptions: &mut Vec<Lit>,
        soft_assumptions: &[Lit],
    ) -> Result<bool> {
        let hard_count = assumptions.len();
        let mut is_enabled = vec![true; soft_assumptions.len()];
        loop {
            assumptions.truncate(hard_count);
            assumptions.extend(
                soft_assumptions
                    .iter()
                    .zip(&is_enabled)
                    .filter(|(_, is_active)| **is_active)
                    .map(|(&literal, _)| literal),
            );
            if self.solve_with_assumptions(assumptions)? {
                return Ok(true);
            }
            let Some(last_index) = (0..soft_assumptions.len())
                .rfind(|&i| is_enabled[i] && self.is_in_unsat_core(soft_assumptions[i]))
            else {
                return Ok(false);
            };
            // Later soft assumptions may have been disabled only because they conflict with this
            // one.
            is_enabled[last_index..].fill(true);
            is_enabled[last_index] = false;
        }
    }

    /// Sets the cell at `column_index` of the valid `row` to the lowest level that is consistent
    /// with `assumptions`, and appends that level's literal to `assumptions`.
    fn minimize_level(
        &mut self,
        assumptions: &mut Vec<Lit>,
        row: &mut [Cell],
        column_index: usize,
    ) -> Result<()> {
        for cell in 0..=row[column_index] {
            assumptions.extend(self.get_literal(column_index, cell));
            if cell == row[column_index] {
                break;
            }
            if self.solve_with_assumptions(assumptions)? {
                self.write_witness(row);
                break;
            }
            assumptions.pop();
        }
        Ok(())
    }
}
