//! One covering problem: a subset of a model's levels, the rules over them, and the required
//! tuples.

use itertools::Itertools;

use super::feasibility::FeasibilityChecker;
use super::model::{Group, Model};
use super::rules::{Cell, FREE, Rule, Rules};
use super::search_rng::SearchRng;
use super::tuples::{Block, Tuples};
use crate::model::error::Result;

pub(super) type Row = Vec<Cell>;

/// The subset of a model's valid rows that a problem may use.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RowScope {
    /// Rows with no negative level.
    Positive,
    /// Rows that contain this negative (parameter, level) pair.
    Negative(usize, usize),
    /// All valid rows.
    All,
}

impl RowScope {
    fn build_domains(self, model: &Model) -> Vec<Vec<usize>> {
        let is_available = |column_index: usize, level_index: usize| match self {
            Self::All => true,
            Self::Negative(parameter_index, negative_level_index)
                if parameter_index == column_index =>
            {
                level_index == negative_level_index
            }
            _ => !model.parameters[column_index].values[level_index].is_negative,
        };
        let list_levels = |column_index: usize| 0..model.parameters[column_index].values.len();
        (0..model.parameters.len())
            .map(|c| list_levels(c).filter(|&level_index| is_available(c, level_index)).collect())
            .collect()
    }

    /// Returns the parameter of the negative level. Every tuple includes it, so the blocks omit it.
    fn get_anchor_parameter(self) -> Option<usize> {
        match self {
            Self::Negative(parameter_index, _) => Some(parameter_index),
            _ => None,
        }
    }
}

pub(super) struct Problem {
    /// For each column, the model level index of each cell value.
    domains: Vec<Vec<usize>>,
    pub weights: Vec<Vec<u32>>,
    pub checker: FeasibilityChecker,
    pub tuples: Tuples,
    /// Whether each tuple still needs coverage, by tuple index: false if it is excluded, already
    /// covered or found to be infeasible.
    pub is_required: Vec<bool>,
    /// The first rows of the array. Their assigned cells never change.
    pub seed_rows: Vec<Row>,
}

impl Problem {
    /// Creates the problem of covering `groups` within `scope`. Returns `None` if `scope` has no
    /// valid row.
    pub fn new(model: &Model, scope: RowScope, groups: &[Group]) -> Result<Option<Self>> {
        let domains = scope.build_domains(model);
        let mut rules = Rules::from_model(model, &domains);
        if scope == RowScope::All {
            rules.add_rule(Rule::limit_negative_levels(model));
        }
        let tuples = match scope.get_anchor_parameter() {
            Some(anchor_index) => {
                Tuples::new(&remove_anchor_parameter(groups, anchor_index), &rules.level_counts)?
            }
            None => Tuples::new(groups, &rules.level_counts)?,
        };
        let Some(checker) = FeasibilityChecker::new(rules)? else { return Ok(None) };
        let weights = (domains.iter().zip(&model.parameters))
            .map(|(levels, parameter)| {
                levels.iter().map(|&level_index| parameter.values[level_index].weight).collect()
            })
            .collect();
        let is_required = vec![true; tuples.tuple_count];
        let mut problem =
            Self { domains, weights, checker, tuples, is_required, seed_rows: Vec::new() };
        problem.exclude_absent_levels(model);
        problem.exclude_weak_sub_model_tuples(model, scope.get_anchor_parameter());
        Ok(Some(problem))
    }

    fn exclude_absent_levels(&mut self, model: &Model) {
        if model
            .parameters
            .iter()
            .flat_map(|parameter| &parameter.values)
            .any(|level| level.is_absent)
        {
            let is_absent = |(column_index, cell): (usize, Cell)| {
                model.parameters[column_index].values[self.domains[column_index][usize::from(cell)]]
                    .is_absent
            };
            for (tuple_index, is_required) in self.is_required.iter_mut().enumerate() {
                *is_required &= !self.tuples.decode_tuple(tuple_index).any(is_absent);
            }
        }
    }

    /// Excludes each tuple that has more parameters of a weak sub-model than that sub-model's
    /// strength, unless a stronger sub-model or group contains the whole tuple. A sub-model is weak
    /// if its strength is below the model's.
    fn exclude_weak_sub_model_tuples(&mut self, model: &Model, anchor_index: Option<usize>) {
        let weak_sub_models = model.sub_models.iter().filter(|sub_model| {
            sub_model.strength < model.strength.min(sub_model.parameters.len())
        });
        if weak_sub_models.clone().next().is_none() {
            return;
        }
        for (tuple_index, is_required) in self.is_required.iter_mut().enumerate() {
            let columns = self
                .tuples
                .decode_tuple(tuple_index)
                .map(|(c, _)| c)
                .chain(anchor_index)
                .collect_vec();
            let count_shared_columns = |sub_model: &Group| {
                columns.iter().filter(|c| sub_model.parameters.contains(c)).count()
            };
            let covers_tuple = |sub_model: &Group| {
                count_shared_columns(sub_model) == columns.len()
                    && count_shared_columns(sub_model) <= sub_model.strength
            };
            *is_required &= weak_sub_models
                .clone()
                .all(|sub_model| count_shared_columns(sub_model) <= sub_model.strength)
                || model.sub_models.iter().chain(&model.groups).any(covers_tuple);
        }
    }

    /// Converts the (parameter, level) pairs in `levels` to a row of this problem. Returns `None`
    /// if a level is outside its column's domain.
    pub fn encode_row(&self, levels: impl IntoIterator<Item = (usize, usize)>) -> Option<Row> {
        let mut row = vec![FREE; self.domains.len()];
        for (column_index, level_index) in levels {
            row[column_index] =
                self.domains[column_index].binary_search(&level_index).ok()? as Cell;
        }
        Some(row)
    }

    /// Converts the complete `row` to model level indexes.
    pub fn decode_row(&self, row: &[Cell]) -> Vec<usize> {
        row.iter().zip(&self.domains).map(|(&cell, levels)| levels[usize::from(cell)]).collect()
    }

    /// Marks the tuples of `row` as no longer required.
    pub fn mark_tuples_covered(&mut self, row: &[Cell]) {
        self.tuples.visit_row_tuples(row, |tuple_index| self.is_required[tuple_index] = false);
    }

    /// Fills the free cells of the feasible `row` by weighted sampling, subject to the rules.
    pub fn complete_row(&mut self, row: &[Cell], rng: &mut SearchRng) -> Result<Row> {
        let sample_cell = |(&cell, weights): (&Cell, &Vec<u32>)| match cell {
            FREE => rng.sample_weighted_index(weights) as Cell,
            _ => cell,
        };
        let sampled_row: Row = row.iter().zip(&self.weights).map(sample_cell).collect();
        if sampled_row == row || self.checker.rules.allows_row(&sampled_row) {
            return Ok(sampled_row);
        }
        Ok(self.checker.sat.find_nearest_row(row, &[], &sampled_row)?.unwrap_or(sampled_row))
    }

    /// Returns a lower bound on the row count: a row covers only one tuple of each column set. Only
    /// sets of the first `strength + EXTRA_COLUMNS` columns are counted, since those have the most
    /// levels.
    pub fn compute_lower_bound(&self) -> usize {
        const EXTRA_COLUMNS: usize = 3;
        let mut lower_bound = self.seed_rows.len();
        for block in &self.tuples.blocks {
            let column_count = block.columns.len().min(block.strength + EXTRA_COLUMNS);
            for column_set in (0..column_count).combinations(block.strength) {
                let count_levels = |&position: &usize| {
                    block.literal_starts[position + 1] - block.literal_starts[position]
                };
                if column_set.iter().map(count_levels).product::<usize>() > lower_bound {
                    lower_bound = lower_bound.max(self.count_required_tuples(
                        block,
                        &column_set,
                        block.offset,
                    ));
                }
            }
        }
        lower_bound
    }

    fn count_required_tuples(
        &self,
        block: &Block,
        positions: &[usize],
        base_index: usize,
    ) -> usize {
        let Some((&last_position, remaining_positions)) = positions.split_last() else {
            return self.is_required[base_index].into();
        };
        let ranks = &block.ranks[remaining_positions.len()]
            [block.literal_starts[last_position]..block.literal_starts[last_position + 1]];
        ranks
            .iter()
            .map(|rank| self.count_required_tuples(block, remaining_positions, base_index + rank))
            .sum()
    }
}

/// Returns the groups that contain the parameter at `anchor_index`, with that parameter removed and
/// the strength reduced by 1.
fn remove_anchor_parameter(groups: &[Group], anchor_index: usize) -> Vec<Group> {
    let remove_anchor_from_group = |group: &Group| Group {
        parameters: group
            .parameters
            .iter()
            .copied()
            .filter(|&parameter_index| parameter_index != anchor_index)
            .collect(),
        strength: group.strength - 1,
    };
    groups
        .iter()
        .filter(|group| group.parameters.contains(&anchor_index))
        .map(remove_anchor_from_group)
        .collect()
}
