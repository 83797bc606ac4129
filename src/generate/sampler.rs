//! Seeded random-access sampling of the values of a partition.

use super::domain::Domain;
use super::permutation::Permutation;
use super::stream::RandomStream;
use crate::model::error::Result;
use crate::model::value::Value;

/// One sampled value of a partition.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Draw {
    /// The generated value.
    pub value: Value,
    /// The rank of `value` among the members, if the partition is sampled without replacement.
    pub rank: Option<u128>,
}

/// A seeded sampler. Each case depends only on its index, the seed, and the partition's name and
/// definition.
#[derive(Debug, Clone)]
pub struct Sampler {
    domain: Domain,
    stream: RandomStream,
    permutation: Option<Permutation>,
}

impl Sampler {
    pub(super) fn new(domain: Domain, seed: u64, partition_name: &str) -> Self {
        let mut stream = RandomStream::new(seed, partition_name, domain.definition());
        let permutation =
            domain.deck_size().map(|size| Permutation::new(size, stream.seek_case(0)));
        Self { domain, stream, permutation }
    }

    /// Generates the case at `case_index`, at a cost independent of the index. Sampling without
    /// replacement repeats its sequence after every member has been returned.
    pub fn draw(&mut self, case_index: u64) -> Result<Draw> {
        let generator = self.domain.generator();
        let rank = self.permutation.as_ref().map(|permutation| permutation.get(case_index));
        let value = match rank {
            Some(rank) => generator.get_value_by_rank(rank),
            None => generator.sample_value(self.stream.seek_case(case_index)),
        };
        value.map(|value| Draw { value, rank }).ok_or_else(|| generator.make_sampling_error())
    }
}
