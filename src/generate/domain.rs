//! The set of values of one partition: membership, size, sampling and special values.

use std::sync::Arc;

use itertools::Itertools;

use super::date::DateGenerator;
use super::fitness::FilteredGenerator;
use super::generator::{Shape, ValueGenerator};
use super::list::ListGenerator;
use super::malformed::MalformedGenerator;
use super::number::NumberGenerator;
use super::pattern::PatternGenerator;
use super::population::Population;
use super::sampler::Sampler;
use super::spec::Spec;
use super::text;
use crate::expression::Expression;
use crate::model::error::Result;
use crate::model::value::Value;

/// The set of values of one partition. Clones share the underlying data.
#[derive(Debug, Clone)]
pub struct Domain(Arc<DomainInner>);

#[derive(Debug)]
struct DomainInner {
    generator: Box<dyn ValueGenerator>,
    definition: String,
}

impl Domain {
    /// Creates the set of values that `spec` describes and that satisfy `rule`, an expression over
    /// `value`.
    pub fn new(spec: &Spec, rule: Option<Expression>) -> Result<Self> {
        let generator: Box<dyn ValueGenerator> = match spec {
            Spec::Text(spec) => text::build_generator(spec)?,
            Spec::Number(spec) => Box::new(NumberGenerator::new(spec)?),
            Spec::Date(spec) => Box::new(DateGenerator::new(spec)?),
            Spec::Pattern(source) => Box::new(PatternGenerator::new(source)?),
            Spec::List(values) => Box::new(ListGenerator::new(values)?),
            Spec::Malformed(spec) => Box::new(MalformedGenerator::new(spec)?),
        };
        let generator = match rule {
            Some(rule) => Box::new(FilteredGenerator::new(generator, rule)?),
            None => generator,
        };
        Ok(Self(Arc::new(DomainInner { definition: generator.format_definition(), generator })))
    }

    pub(super) fn generator(&self) -> &dyn ValueGenerator {
        &*self.0.generator
    }

    /// Returns a canonical encoding that is equal for equivalent specs. It must not change: it is
    /// an input to seeded samples, definition hashes and finding ids.
    pub(crate) fn definition(&self) -> &str {
        &self.0.definition
    }

    /// Returns the number of members.
    pub fn compute_population(&self) -> Population {
        self.generator().compute_population()
    }

    /// Returns the number of members if the partition is sampled without replacement.
    pub fn deck_size(&self) -> Option<u128> {
        self.generator().count_members()
    }

    /// Creates the sampler for `seed` and `partition_name`.
    pub fn dealer(&self, seed: u64, partition_name: &str) -> Sampler {
        Sampler::new(self.clone(), seed, partition_name)
    }

    /// Returns whether `value` is a member. Compares its bytes and ignores its kind.
    pub fn contains(&self, value: &Value) -> bool {
        self.generator().contains(value)
    }

    /// Returns the simplest member, which is the least likely to cause a failure.
    pub fn find_simplest_value(&self) -> Result<Value> {
        self.generator().find_simplest_value().ok_or_else(|| self.generator().make_sampling_error())
    }

    /// Generates a simple member for `nonce`. Different nonces produce different values while
    /// enough simple members exist.
    pub(crate) fn generate_simple_value(&self, nonce: u64) -> Result<Value> {
        self.generator()
            .generate_simple_value(nonce)
            .ok_or_else(|| self.generator().make_sampling_error())
    }

    /// Returns the members at the boundaries of the partition.
    pub fn list_boundary_values(&self) -> Vec<Value> {
        self.generator()
            .list_boundary_values()
            .into_iter()
            .unique()
            .filter(|value| self.contains(value))
            .collect()
    }

    /// Returns values just outside the partition, and values of the wrong type.
    pub fn list_out_of_range_values(&self) -> Vec<Value> {
        self.generator()
            .list_out_of_range_values()
            .into_iter()
            .unique()
            .filter(|value| !self.contains(value))
            .collect()
    }

    /// Returns the members that are known problem values, most likely to fail first. Excludes
    /// boundary values.
    pub fn list_problem_values(&self) -> Vec<Value> {
        let boundaries = self.generator().list_boundary_values();
        let candidates = self
            .generator()
            .list_problem_values()
            .into_iter()
            .unique()
            .filter(|value| !boundaries.contains(value));
        candidates.filter(|value| self.contains(value)).collect()
    }

    /// Returns the structure of the partition, for searches that are restricted to its members.
    pub(crate) fn get_shape(&self) -> Shape<'_> {
        self.generator().get_shape()
    }

    /// Returns the value at `rank` in a [`Shape::Ordered`] partition. The value may violate a
    /// `where` rule.
    pub(crate) fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        self.generator().get_value_by_rank(rank)
    }

    /// Returns the rank of `value` in a [`Shape::Ordered`] partition.
    pub(crate) fn find_rank(&self, value: &Value) -> Option<u128> {
        self.generator().find_rank(value)
    }
}
