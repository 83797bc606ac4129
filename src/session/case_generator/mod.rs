//! Generates the cases of a plan. Each is a pure function of the plan, the seed and its position.

pub mod paths;

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::hashing::{compute_hash, compute_shard_offset};
use crate::design::covering::{self, Effort};
use crate::evidence::compute_required_sample_count;
use crate::generate::Sampler;
use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::ids::PartitionId;
use crate::model::job::Options;
use crate::model::observation::Expected;
use crate::model::provenance::{FixedKind, Origin, Provenance};
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::plan::Plan;
use paths::generate_path_inputs;

/// Maximum number of draws per partition, which keeps `seed.start` plus the count within `u64`.
const MAX_DRAW_COUNT: u128 = 1 << 61;

/// The random draws of one partition.
struct PartitionSampler {
    id: PartitionId,
    draw_range: Range<u64>,
    /// The sampler, which is created on first use because its tables can be large.
    sampler: RefCell<Option<Sampler>>,
    /// The nonce of draw 0. Nonces distinguish samples and unique values.
    nonce_offset: u64,
}

/// Generates every case of a plan for one seed.
pub struct CaseGenerator {
    plan: Arc<Plan>,
    seed: Seed,
    options: Options,
    samplers: Vec<PartitionSampler>,
}

impl CaseGenerator {
    /// Creates a generator. It reads `sample_count` and `origins` from `options`, and `shard` for
    /// the unique values of baselines.
    pub fn new(plan: Arc<Plan>, seed: Seed, options: &Options) -> Self {
        let samplers =
            plan.partitions.iter().enumerate().map(|(index, partition)| PartitionSampler {
                id: partition.name.clone(),
                draw_range: seed.start..seed.start + count_draws(&plan, index, options),
                sampler: RefCell::new(None),
                nonce_offset: compute_hash(&[&seed.key, &partition.name.as_str()]),
            });
        Self { samplers: samplers.collect(), seed, options: options.clone(), plan }
    }

    /// Returns the draw indexes of the planned samples of the partition at `partition_index`. The
    /// range is empty if `partition_index` is out of bounds.
    pub fn get_draw_range(&self, partition_index: usize) -> Range<u64> {
        self.samplers.get(partition_index).map_or(0..0, |sampler| sampler.draw_range.clone())
    }

    /// Returns the partition index and the draw index of every planned sample, in round-robin
    /// order.
    pub fn iter_draws(&self) -> impl Iterator<Item = (usize, u64)> + use<> {
        let mut remaining_ranges: Vec<(usize, Range<u64>)> =
            self.samplers.iter().map(|sampler| sampler.draw_range.clone()).enumerate().collect();
        let mut cursor = 0;
        std::iter::from_fn(move || {
            loop {
                cursor = usize::checked_rem(cursor, remaining_ranges.len())?;
                let (partition_index, draw_range) = &mut remaining_ranges[cursor];
                if let Some(draw_index) = draw_range.next() {
                    cursor += 1;
                    return Some((*partition_index, draw_index));
                }
                remaining_ranges.remove(cursor);
            }
        })
    }

    /// Generates the sample at `draw_index` of the partition at `partition_index`.
    pub fn generate_random_case(&self, partition_index: usize, draw_index: u64) -> Result<Case> {
        let PartitionSampler { id, sampler, nonce_offset, .. } = &self.samplers[partition_index];
        let create_sampler =
            || self.plan.partitions[partition_index].domain.dealer(self.seed.key, id);
        let drawn_sample = sampler.borrow_mut().get_or_insert_with(create_sampler).draw(draw_index);
        let drawn_sample = drawn_sample.map_err(|error| error.with_context(id))?;
        let nonce = nonce_offset.wrapping_add(draw_index);
        // Ranks are folded to 64 bits. A collision counts two samples as one, which is conservative.
        let sample_key =
            drawn_sample.rank.map_or(nonce, |rank| (rank ^ (rank >> 64)) as u64) as i64;
        let provenance = Provenance::Random { draw_index: Some(draw_index) };
        let case = self.build_focus_case(provenance, partition_index, drawn_sample.value, nonce)?;
        Ok(Case { sample: Some(sample_key), ..case })
    }

    /// Generates the known-good case, with unique values derived from `case_index`.
    pub fn generate_baseline(&self, case_index: u64) -> Result<Case> {
        let offset = case_index.wrapping_add(compute_shard_offset(self.options.shard));
        let values = self
            .plan
            .as_case_builder()
            .build_baseline_values(self.compute_nonce(Origin::Baseline, offset))?;
        let expectation = self.plan.as_classifier().classify_values(&values);
        let focus = Some(self.samplers[self.plan.baseline.focus_index()].id.clone());
        Ok(Case { focus, ..Case::new(Provenance::Baseline, values, expectation) })
    }

    /// Builds the static, boundary, combination and path cases, in that order. The boundary cases
    /// include the known problem values if `includes_problem_values` is true.
    pub fn build_fixed_cases(&self, includes_problem_values: bool) -> Result<Vec<Case>> {
        let mut all_cases = Vec::new();
        for kind in
            FixedKind::ALL.into_iter().filter(|kind| self.options.includes_origin(kind.to_origin()))
        {
            let cases = match kind {
                FixedKind::Static => self.build_static_cases()?,
                FixedKind::Boundary => self.build_boundary_cases(includes_problem_values)?,
                FixedKind::Combination => self.build_combination_cases()?,
                FixedKind::Path => self.build_path_cases()?,
            };
            all_cases.extend((0..).zip(cases).map(|(ordinal, case)| Case {
                provenance: Provenance::Fixed { kind, ordinal: Some(ordinal) },
                ..case
            }));
        }
        Ok(all_cases)
    }

    /// Returns the planned cases of an automatic session: all but baselines, rechecks, sweeps and
    /// probes.
    pub fn into_cases(self) -> Result<impl Iterator<Item = Result<Case>>> {
        let fixed_cases = self.build_fixed_cases(true)?.into_iter().map(Ok);
        let planned_draws = self.iter_draws();
        Ok(fixed_cases.chain(planned_draws.map(move |(partition_index, draw_index)| {
            self.generate_random_case(partition_index, draw_index)
        })))
    }

    /// Builds a case with `value` in the field of the partition at `partition_index`, and baseline
    /// values in the other fields.
    pub(super) fn build_focus_case(
        &self,
        provenance: Provenance,
        partition_index: usize,
        value: Value,
        nonce: u64,
    ) -> Result<Case> {
        let values =
            self.plan.as_case_builder().build_focus_values(partition_index, value, nonce)?;
        let expectation = match provenance.get_origin() {
            // A boundary or typed value may be outside the partition, or in another partition too.
            Origin::Boundary | Origin::Typed => self.plan.as_classifier().classify_values(&values),
            _ => self.plan.as_classifier().classify_focus_values(partition_index, &values),
        };
        let focus = Some(self.samplers[partition_index].id.clone());
        Ok(Case { focus, ..Case::new(provenance, values, expectation) })
    }

    /// Returns the nonce for the unique values of the case at `offset` among those of `origin`.
    pub(super) fn compute_nonce(&self, origin: Origin, offset: u64) -> u64 {
        compute_hash(&[&self.seed, &origin]).wrapping_add(offset)
    }

    fn build_static_cases(&self) -> Result<Vec<Case>> {
        let partitions = self.plan.partitions.iter().enumerate();
        let values = partitions
            .filter(|&(index, _)| self.plan.baseline.is_reachable(index))
            .flat_map(|(index, partition)| {
                partition.static_values.iter().map(move |value| (index, value.clone()))
            });
        self.build_focus_cases(FixedKind::Static, values)
    }

    fn build_boundary_cases(&self, includes_problem_values: bool) -> Result<Vec<Case>> {
        let plan = &*self.plan;
        let partitions =
            plan.partitions.iter().enumerate().filter(|&(index, _)| is_sampled(plan, index));
        let boundary_values = (partitions.clone())
            .flat_map(|(index, _)| plan.as_case_builder().list_boundary_values(index))
            .map(|boundary| (boundary.partition_index, boundary.value));
        let problem_values =
            partitions.filter(|_| includes_problem_values).flat_map(|(index, partition)| {
                partition.domain.list_problem_values().into_iter().map(move |value| (index, value))
            });
        let mut used_values = HashSet::new();
        let values = boundary_values.chain(problem_values).filter(|(partition_index, value)| {
            !self.is_only_sample(*partition_index, value)
                && used_values
                    .insert((plan.partitions[*partition_index].field_index, value.clone()))
        });
        let mut cases = self.build_focus_cases(FixedKind::Boundary, values)?;
        let nonce = self.compute_nonce(Origin::Boundary, cases.len() as u64);
        cases.extend(plan.as_case_builder().build_condition_cases(nonce)?);
        Ok(cases)
    }

    /// Returns whether `value` is the only member of the partition at `partition_index`, and is
    /// already sent as its sample.
    fn is_only_sample(&self, partition_index: usize, value: &Value) -> bool {
        let domain = &self.plan.partitions[partition_index].domain;
        domain.deck_size() == Some(1)
            && domain.contains(value)
            && !self.samplers[partition_index].draw_range.is_empty()
    }

    /// Builds a case for each partition index and value in `values`.
    fn build_focus_cases(
        &self,
        kind: FixedKind,
        values: impl Iterator<Item = (usize, Value)>,
    ) -> Result<Vec<Case>> {
        let first_nonce = self.compute_nonce(kind.to_origin(), 0);
        let build_case = |(offset, (partition_index, value))| {
            self.build_focus_case(
                kind.into(),
                partition_index,
                value,
                first_nonce.wrapping_add(offset),
            )
        };
        (0..).zip(values).map(build_case).collect()
    }

    fn build_path_cases(&self) -> Result<Vec<Case>> {
        let nonce = self.compute_nonce(Origin::Path, 0);
        let build_case = |input| Case::new(FixedKind::Path, input, Expected::Accept.into());
        let inputs = generate_path_inputs(&self.plan, self.seed.key, nonce)?;
        Ok(inputs.into_iter().map(build_case).collect())
    }

    fn build_combination_cases(&self) -> Result<Vec<Case>> {
        if self.plan.fields.len() < 2 {
            return Ok(Vec::new());
        }
        let (effort, seed_key) = (Effort::default(), self.seed.key);
        let mut rows =
            covering::generate_array(self.plan.constraints.model(), effort, seed_key)?.rows;
        if let Some(model) = self.plan.as_condition_search().get_feasible_model() {
            rows.extend(covering::extend_array(model, &rows, effort, seed_key)?.rows);
        }
        let first_nonce = self.compute_nonce(Origin::Combination, 0);
        (0..)
            .zip(&rows)
            .map(|(offset, row)| {
                let values = self.plan.as_case_builder().sample_row_values(
                    row,
                    seed_key,
                    first_nonce.wrapping_add(offset),
                )?;
                Ok(self.plan.as_case_builder().build_row_case(FixedKind::Combination, row, values))
            })
            .collect()
    }
}

fn is_sampled(plan: &Plan, partition_index: usize) -> bool {
    plan.baseline.is_reachable(partition_index)
        && !plan.partitions[partition_index].is_static_only()
}

/// Returns the number of planned samples of the partition at `partition_index`.
fn count_draws(plan: &Plan, partition_index: usize, options: &Options) -> u64 {
    if !options.includes_origin(Origin::Random) || !is_sampled(plan, partition_index) {
        return 0;
    }
    let population_size = plan.partitions[partition_index].domain.deck_size();
    let requested_count = options
        .sample_count
        .unwrap_or_else(|| compute_required_sample_count(&plan.goal, population_size));
    u128::from(requested_count).min(population_size.unwrap_or(u128::MAX)).min(MAX_DRAW_COUNT) as u64
}
