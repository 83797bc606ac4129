//! Generates rows for a plan, with a newly sampled value in every field.
//!
//! The *k* partitions of a field are used round-robin, shuffled in each round, so row *i* contains
//! case *i* / *k* of one partition. Constraints can override that order, so a constrained field
//! contains case *i*.

use std::collections::HashSet;

use itertools::Itertools;

use super::selection::PartitionSelection;
use crate::design::covering::{Constraint, Formula, Model, Solver};
use crate::generate::{RandomStream, Sampler};
use crate::model::error::{Error, Result};
use crate::model::observation::Expected;
use crate::model::value::{Value, Values};
use crate::plan::Plan;

/// The maximum number of attempts to generate a row that satisfies `conditions`, or an unused value
/// for a `unique` field.
const MAX_ATTEMPTS: usize = 100_000;

pub(super) struct RecordGenerator<'a> {
    plan: &'a Plan,
    field_samplers: Vec<FieldSampler>,
    /// The plan's model, restricted to the selected partitions.
    model: Model,
    solver: Solver,
    /// The random source of replacement row indexes for rejected candidates.
    retry_stream: RandomStream,
    must_be_accepted: bool,
}

struct FieldSampler {
    /// Indexed by level. `None` for partitions that are not selected.
    samplers: Vec<Option<Sampler>>,
    selected_levels: Vec<usize>,
    /// The level that represents an absent value, if the field may be absent.
    absent_level: Option<usize>,
    is_constrained: bool,
    shuffle_stream: RandomStream,
    /// The index of the most recent round, and its permutation of `selected_levels`.
    cached_round: Option<(u64, Vec<usize>)>,
    /// The hashes of the generated values, if the field is `unique`.
    used_hashes: Option<HashSet<blake3::Hash>>,
}

impl FieldSampler {
    fn new(
        selection: &PartitionSelection,
        field_index: usize,
        seed_key: u64,
        is_constrained: bool,
    ) -> Self {
        let (plan, field_spec) = (selection.plan, &selection.plan.fields[field_index]);
        let selected_levels: Vec<usize> = selection
            .list_field_partitions(field_index)
            .iter()
            .map(|&partition_index| field_spec.get_level(partition_index))
            .collect();
        let samplers = plan.partitions.get_field_partitions(field_index).iter().enumerate().map(
            |(level_index, partition)| {
                selected_levels
                    .binary_search(&level_index)
                    .is_ok()
                    .then(|| partition.domain.dealer(seed_key, &partition.name))
            },
        );
        Self {
            samplers: samplers.collect(),
            absent_level: plan.constraints.model().parameters[field_index].values.iter().position(
                |level| level.is_absent && !selection.has_requested_partition(field_index),
            ),
            selected_levels,
            is_constrained,
            shuffle_stream: RandomStream::new(seed_key, &field_spec.name, "turns"),
            cached_round: None,
            used_hashes: field_spec.is_unique.then(HashSet::new),
        }
    }

    /// Iterates over the selected levels, starting with the one scheduled for `row_index`, and then
    /// `absent_level`.
    fn iter_preferred_levels(&mut self, row_index: u64) -> impl Iterator<Item = usize> {
        let level_count = self.selected_levels.len();
        let (round_index, offset) =
            (row_index / level_count as u64, (row_index % level_count as u64) as usize);
        self.cached_round
            .take_if(|(cached_index, _)| *cached_index != round_index && level_count > 1);
        let (_, level_order) = self.cached_round.get_or_insert_with(|| {
            let mut level_order = self.selected_levels.clone();
            self.shuffle_stream.seek_case(round_index).shuffle_items(&mut level_order);
            (round_index, level_order)
        });
        level_order[offset..].iter().chain(&level_order[..offset]).copied().chain(self.absent_level)
    }

    fn sample_value(&mut self, level_index: usize, row_index: u64) -> Result<Option<Value>> {
        let case_index = if self.is_constrained {
            row_index
        } else {
            row_index / self.selected_levels.len() as u64
        };
        let sampler = self.samplers.get_mut(level_index).and_then(Option::as_mut);
        sampler.map(|sampler| Ok(sampler.draw(case_index)?.value)).transpose()
    }

    fn is_used(&self, value: Option<&Value>) -> bool {
        self.used_hashes
            .as_ref()
            .zip(value)
            .is_some_and(|(used_hashes, value)| used_hashes.contains(&blake3::hash(value.bytes())))
    }
}

impl<'a> RecordGenerator<'a> {
    pub fn new(selection: &PartitionSelection<'a>, seed_key: u64) -> Result<Self> {
        let (plan, mut model) = (selection.plan, selection.plan.constraints.model().clone());
        let constrained_fields: HashSet<usize> = model
            .constraints
            .iter()
            .flat_map(|constraint| list_formula_fields(&constraint.formula))
            .collect();
        let field_samplers: Vec<FieldSampler> = (0..plan.fields.len())
            .map(|field_index| {
                FieldSampler::new(
                    selection,
                    field_index,
                    seed_key,
                    constrained_fields.contains(&field_index),
                )
            })
            .collect();
        for (parameter_index, field_sampler) in field_samplers.iter().enumerate() {
            model.parameters[parameter_index]
                .values
                .iter_mut()
                .for_each(|level| level.is_negative = false);
            let names = field_sampler.selected_levels.iter().map(|&level_index| {
                plan.partitions.get_field_partitions(parameter_index)[level_index].short_name()
            });
            let text = format!("{} is {}", plan.fields[parameter_index].name, names.format(" or "));
            let values = field_sampler
                .selected_levels
                .iter()
                .copied()
                .chain(field_sampler.absent_level)
                .collect();
            model.constraints.extend(
                field_sampler.is_constrained.then_some(Constraint {
                    text,
                    formula: Formula::In { parameter_index, values },
                }),
            );
        }
        let solver = Solver::new(&model)
            .map_err(|error| error.with_context("no row has the selected partitions"))?;
        let must_be_accepted =
            plan.conditions.expression().is_some() && selection.is_every_partition_accepted();
        Ok(Self {
            plan,
            field_samplers,
            model,
            solver,
            retry_stream: RandomStream::new(seed_key, "", "spare rows"),
            must_be_accepted,
        })
    }

    /// Generates the row at `row_index`. The result depends on earlier rows only if a `unique`
    /// field would repeat a value.
    pub fn generate_row(&mut self, row_index: u64) -> Result<Values> {
        self.retry_stream.seek_case(row_index);
        let mut candidate_index = row_index;
        for _ in 0..MAX_ATTEMPTS {
            let values = self.generate_candidate(candidate_index)?;
            if !self.must_be_accepted
                || self.plan.as_classifier().classify_values(&values).expected == Expected::Accept
            {
                self.mark_values_used(&values);
                return Ok(values);
            }
            candidate_index = self.retry_stream.sample_case_index();
        }
        Err(Error::new(format!("none of {MAX_ATTEMPTS} rows satisfies the plan's `conditions`"))
            .with_help("restrict the partitions to values that `conditions` accepts"))
    }

    fn generate_candidate(&mut self, row_index: u64) -> Result<Values> {
        let (plan, level_indexes) = (self.plan, self.select_levels(row_index));
        let cells = plan.fields.iter().zip(level_indexes).enumerate();
        cells
            .map(|(field_index, (field, level_index))| {
                Ok((
                    field.name.as_str(),
                    self.sample_unused_value(field_index, level_index, row_index)?,
                ))
            })
            .collect()
    }

    /// Selects, for each field in order, the first preferred level that keeps the constraints
    /// satisfiable.
    fn select_levels(&mut self, row_index: u64) -> Vec<usize> {
        let mut level_indexes: Vec<usize> = self
            .field_samplers
            .iter_mut()
            .map(|field_sampler| field_sampler.iter_preferred_levels(row_index).next().unwrap_or(0))
            .collect();
        if self
            .model
            .constraints
            .iter()
            .all(|constraint| constraint.formula.is_satisfied_by(&level_indexes))
        {
            return level_indexes;
        }
        let mut assigned_cells = Vec::new();
        for (field_index, field_sampler) in self
            .field_samplers
            .iter_mut()
            .enumerate()
            .filter(|(_, field_sampler)| field_sampler.is_constrained)
        {
            let is_possible = |&level_index: &usize| {
                self.solver
                    .is_feasible(&[&assigned_cells[..], &[(field_index, level_index)]].concat())
            };
            level_indexes[field_index] =
                field_sampler.iter_preferred_levels(row_index).find(is_possible).unwrap_or(0);
            assigned_cells.push((field_index, level_indexes[field_index]));
        }
        level_indexes
    }

    fn sample_unused_value(
        &mut self,
        field_index: usize,
        mut level_index: usize,
        mut row_index: u64,
    ) -> Result<Option<Value>> {
        let field_sampler = &mut self.field_samplers[field_index];
        for _ in 0..MAX_ATTEMPTS {
            let value = field_sampler.sample_value(level_index, row_index)?;
            if !field_sampler.is_used(value.as_ref()) {
                return Ok(value);
            }
            row_index = self.retry_stream.sample_case_index();
            if !field_sampler.is_constrained {
                level_index = self
                    .retry_stream
                    .choose_item(&field_sampler.selected_levels)
                    .copied()
                    .unwrap_or(level_index);
            }
        }
        let (name, used_count) = (
            &self.plan.fields[field_index].name,
            field_sampler.used_hashes.as_ref().map_or(0, HashSet::len),
        );
        Err(Error::new(format!(
            "the unique field `{name}` has run out of values after {used_count}"
        ))
        .with_help("reduce -n, or add values to the partitions of the field"))
    }

    fn mark_values_used(&mut self, values: &Values) {
        for (field_sampler, (_, value)) in self.field_samplers.iter_mut().zip(values.iter()) {
            if let Some((used_hashes, value)) = field_sampler.used_hashes.as_mut().zip(value) {
                used_hashes.insert(blake3::hash(value.bytes()));
            }
        }
    }
}

fn list_formula_fields(formula: &Formula) -> Vec<usize> {
    match formula {
        Formula::Const(_) => Vec::new(),
        Formula::In { parameter_index: parameter, .. } => vec![*parameter],
        Formula::Not(operand) => list_formula_fields(operand),
        Formula::And(operands) | Formula::Or(operands) => {
            operands.iter().flat_map(list_formula_fields).collect()
        }
    }
}
