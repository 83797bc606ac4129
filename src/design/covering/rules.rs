//! Compiles constraints into rules that can be evaluated quickly on complete or partial rows.

use super::model::{Formula, Model};

/// The index of a level within its column.
pub(super) type Cell = u16;

/// The value of an unassigned cell.
pub(super) const FREE: Cell = Cell::MAX;

/// The maximum number of cell changes in a repair that does not call the SAT solver.
pub(super) const MAX_REPAIR_CHANGES: usize = 12;

/// A formula in negation normal form, so only a cell that fails one of its column tests can violate
/// it.
#[derive(Debug, Clone)]
pub(super) enum Rule {
    Is { column_index: usize, is_allowed: Box<[bool]> },
    All(Vec<Rule>),
    Any(Vec<Rule>),
    AllButOne(Vec<Rule>),
}

impl Rule {
    /// Compiles `formula`, negated if `polarity` is false. `domains` lists the model levels that
    /// are available in each column.
    pub fn from_formula(formula: &Formula, polarity: bool, domains: &[Vec<usize>]) -> Self {
        let compile_parts = |parts: &[Formula]| {
            parts.iter().map(|part| Self::from_formula(part, polarity, domains)).collect()
        };
        match formula {
            Formula::Const(value) => Self::from_constant(*value == polarity),
            Formula::In { parameter_index, values } => {
                let Some(domain) = domains.get(*parameter_index) else {
                    return Self::from_constant(!polarity);
                };
                let mut is_allowed = vec![!polarity; domain.len()];
                for cell in
                    values.iter().filter_map(|level_index| domain.binary_search(level_index).ok())
                {
                    is_allowed[cell] = polarity;
                }
                Self::from_column_test(*parameter_index, is_allowed.into())
            }
            Formula::Not(inner_formula) => Self::from_formula(inner_formula, !polarity, domains),
            Formula::And(parts) => Self::join_parts(polarity, compile_parts(parts)),
            Formula::Or(parts) => Self::join_parts(!polarity, compile_parts(parts)),
        }
    }

    /// Returns the rule that a row contains at most one negative level.
    pub fn limit_negative_levels(model: &Model) -> Self {
        let tests: Vec<Self> = (model.parameters.iter().enumerate())
            .filter(|(_, parameter)| parameter.values.iter().any(|level| level.is_negative))
            .map(|(column_index, parameter)| Self::Is {
                column_index,
                is_allowed: parameter.values.iter().map(|level| !level.is_negative).collect(),
            })
            .collect();
        if tests.len() < 2 { Self::from_constant(true) } else { Self::AllButOne(tests) }
    }

    /// Returns the rule that no row contains all of `cells`.
    pub fn forbid_cells(cells: &[(usize, Cell)], level_counts: &[usize]) -> Self {
        let exclude_cell = |&(column_index, cell): &(usize, Cell)| Self::Is {
            column_index,
            is_allowed: (0..level_counts[column_index])
                .map(|level_index| level_index != usize::from(cell))
                .collect(),
        };
        Self::Any(cells.iter().map(exclude_cell).collect())
    }

    fn from_constant(value: bool) -> Self {
        if value { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    fn from_column_test(column_index: usize, is_allowed: Box<[bool]>) -> Self {
        match (is_allowed.contains(&true), is_allowed.contains(&false)) {
            (true, true) => Self::Is { column_index, is_allowed },
            (allows_any, _) => Self::from_constant(allows_any),
        }
    }

    /// Returns the conjunction or disjunction of `parts`, flattened and with constants folded.
    fn join_parts(is_conjunction: bool, parts: Vec<Self>) -> Self {
        let mut flattened_parts = Vec::with_capacity(parts.len());
        for part in parts {
            match (part, is_conjunction) {
                (Self::All(nested_parts), true) | (Self::Any(nested_parts), false) => {
                    flattened_parts.extend(nested_parts)
                }
                (Self::All(nested_parts) | Self::Any(nested_parts), _)
                    if nested_parts.is_empty() =>
                {
                    return Self::from_constant(!is_conjunction);
                }
                (part, _) => flattened_parts.push(part),
            }
        }
        match <[Self; 1]>::try_from(flattened_parts) {
            Ok([single_part]) => single_part,
            Err(flattened_parts) if is_conjunction => Self::All(flattened_parts),
            Err(flattened_parts) => Self::Any(flattened_parts),
        }
    }

    /// Returns whether `row` satisfies the rule. A test of a free cell counts as true.
    #[inline]
    pub fn allows_row(&self, row: &[Cell]) -> bool {
        match self {
            Self::Is { column_index, is_allowed } => {
                is_allowed.get(usize::from(row[*column_index])) != Some(&false)
            }
            _ => self.evaluate_parts(row),
        }
    }

    fn evaluate_parts(&self, row: &[Cell]) -> bool {
        match self {
            Self::Is { .. } => self.allows_row(row),
            Self::All(parts) => parts.iter().all(|part| part.allows_row(row)),
            Self::Any(parts) => parts.iter().any(|part| part.allows_row(row)),
            Self::AllButOne(parts) => parts.iter().filter(|part| !part.allows_row(row)).count() < 2,
        }
    }

    /// Searches the first four disjuncts for a test of a column other than `watched_column_index`,
    /// and returns it in the format of `Watch::blocker`.
    fn find_blocker(&self, watched_column_index: usize) -> Option<(usize, u64)> {
        let Self::Any(parts) = self else { return None };
        parts.iter().take(4).find_map(|part| match part {
            Self::Is { column_index, is_allowed }
                if *column_index != watched_column_index && is_allowed.len() <= FREE_BIT.into() =>
            {
                let cells =
                    is_allowed.iter().rev().fold(0, |bits, &bit| bits << 1 | u64::from(bit));
                Some((*column_index, cells | 1 << FREE_BIT))
            }
            _ => None,
        })
    }

    /// Calls `visit` with the column and the allowed levels of each column test in the rule.
    pub fn visit_tests(&self, visit: &mut impl FnMut(usize, &[bool])) {
        match self {
            Self::Is { column_index, is_allowed } => visit(*column_index, is_allowed),
            Self::All(parts) | Self::Any(parts) | Self::AllButOne(parts) => {
                parts.iter().for_each(|part| part.visit_tests(visit));
            }
        }
    }
}

/// A watch-list entry: a rule that assigning a particular level can violate.
#[derive(Debug, Clone, Copy)]
struct Watch {
    rule_index: usize,
    /// Another column, and a bit for each of its levels that satisfies the rule by itself. Checking
    /// this mask skips the evaluation of most rules.
    blocker: (usize, u64),
}

/// The bit of a blocker mask that represents a free cell. A column with more than `FREE_BIT` levels
/// cannot be a blocker.
const FREE_BIT: Cell = 63;

/// The rules of one problem, indexed by the cells that can violate them.
#[derive(Debug, Clone)]
pub(super) struct Rules {
    pub list: Vec<Rule>,
    /// The number of levels in each column.
    pub level_counts: Vec<usize>,
    /// Whether any rule tests the column.
    pub is_constrained: Vec<bool>,
    /// The watch list and its evaluation cost, by column and level. Empty for an unconstrained
    /// column.
    watches: Vec<Vec<(Vec<Watch>, u64)>>,
}

impl Rules {
    pub fn new(level_counts: Vec<usize>) -> Self {
        let (is_constrained, watches) =
            (vec![false; level_counts.len()], vec![Vec::new(); level_counts.len()]);
        Self { list: Vec::new(), level_counts, is_constrained, watches }
    }

    /// Compiles the constraints of `model`. `domains` lists the model levels that are available in
    /// each column.
    pub fn from_model(model: &Model, domains: &[Vec<usize>]) -> Self {
        let mut rules = Self::new(domains.iter().map(Vec::len).collect());
        for constraint in &model.constraints {
            rules.add_rule(Rule::from_formula(&constraint.formula, true, domains));
        }
        rules
    }

    pub fn add_rule(&mut self, rule: Rule) {
        if let Rule::All(parts) = rule {
            return parts.into_iter().for_each(|part| self.add_rule(part));
        }
        let (rule_index, mut test_count) = (self.list.len(), 0);
        rule.visit_tests(&mut |_, _| test_count += 1);
        rule.visit_tests(&mut |column_index, is_allowed| {
            self.is_constrained[column_index] = true;
            self.watches[column_index].resize(is_allowed.len(), Default::default());
            let watch = Watch {
                rule_index,
                blocker: rule.find_blocker(column_index).unwrap_or((column_index, 0)),
            };
            for ((watches, cost), is_allowed) in
                self.watches[column_index].iter_mut().zip(is_allowed)
            {
                if !is_allowed
                    && watches.last().is_none_or(|last_watch| last_watch.rule_index != rule_index)
                {
                    watches.push(watch);
                    *cost += 2 * test_count;
                }
            }
        });
        self.list.push(rule);
    }

    /// Returns a rule that `row` violates, among the rules that watch its cell at `column_index`.
    pub fn find_violated_rule(&self, row: &[Cell], column_index: usize) -> Option<&Rule> {
        let (watches, _) = self.watches[column_index].get(usize::from(row[column_index]))?;
        (watches.iter())
            .filter(|Watch { blocker: (blocker_column_index, blocker_bits), .. }| {
                blocker_bits >> row[*blocker_column_index].min(FREE_BIT) & 1 == 0
            })
            .map(|watch| &self.list[watch.rule_index])
            .find(|rule| !rule.allows_row(row))
    }

    /// Returns the cost of `find_violated_rule` for `cell` at `column_index`, in work units.
    pub fn get_check_cost(&self, column_index: usize, cell: Cell) -> u64 {
        self.watches[column_index].get(usize::from(cell)).map_or(0, |(_, cost)| *cost)
    }

    /// Returns the best single-cell change to repair the violated `rule`, and the number of work
    /// units used. A change that leaves no rule violated is preferred to a cheaper one. `get_cost`
    /// returns `None` for a column that must not change, and `choose_first_level` maps a level
    /// count to the level to try first.
    pub fn find_repair(
        &self,
        rule: &Rule,
        row: &mut [Cell],
        get_cost: impl Fn(usize) -> Option<i64>,
        mut choose_first_level: impl FnMut(usize) -> usize,
    ) -> (Option<(usize, Cell)>, u64) {
        let (mut best_repair, mut work_unit_count) = (None::<((bool, i64), (usize, Cell))>, 0);
        rule.visit_tests(&mut |column_index, is_allowed| {
            let old_cell = row[column_index];
            work_unit_count += 10;
            let Some(cost) = get_cost(column_index).filter(|_| !is_allowed[usize::from(old_cell)])
            else {
                return;
            };
            let first_level_index = choose_first_level(is_allowed.len());
            for level_index in (first_level_index..is_allowed.len())
                .chain(0..first_level_index)
                .filter(|&level_index| is_allowed[level_index])
            {
                if best_repair.is_some_and(|(rank, _)| rank <= (false, cost)) {
                    break;
                }
                row[column_index] = level_index as Cell;
                work_unit_count += 20 + self.get_check_cost(column_index, row[column_index]);
                let rank = (
                    !rule.allows_row(row) || self.find_violated_rule(row, column_index).is_some(),
                    cost,
                );
                if best_repair.is_none_or(|(best_repair, _)| rank < best_repair) {
                    best_repair = Some((rank, (column_index, row[column_index])));
                }
            }
            row[column_index] = old_cell;
        });
        (best_repair.map(|(_, change)| change), work_unit_count)
    }

    pub fn allows_row(&self, row: &[Cell]) -> bool {
        self.list.iter().all(|rule| rule.allows_row(row))
    }
}
