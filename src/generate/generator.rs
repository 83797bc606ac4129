//! The interface that each kind of partition implements.

use std::fmt::Debug;
use std::ops::RangeInclusive;

use super::population::Population;
use super::stream::RandomStream;
use crate::model::error::Error;
use crate::model::value::Value;
use crate::unicode::{CharSet, Unit};

/// The structure of a partition, for searches that are restricted to its members.
#[derive(Debug, Clone, PartialEq)]
pub enum Shape<'a> {
    /// Strings. A pattern, style or rule may exclude some strings that satisfy these constraints.
    Text {
        /// All characters that a member can contain.
        chars: &'a CharSet,
        /// The length range of the members.
        length: RangeInclusive<usize>,
        /// The unit of `length`.
        unit: Unit,
    },
    /// Numbers or dates, in ascending order of rank.
    Ordered {
        /// The number of values.
        len: u128,
    },
    /// An unordered list of values.
    Listed,
}

pub(super) trait ValueGenerator: Debug + Send + Sync {
    /// Returns the canonical definition, which is equal for equivalent specs. Seeded output depends
    /// on it.
    fn format_definition(&self) -> String;

    fn compute_population(&self) -> Population;

    fn get_shape(&self) -> Shape<'_>;

    fn contains(&self, value: &Value) -> bool {
        self.find_rank(value).is_some()
    }

    /// Returns the number of members, if they are ranked and equally likely.
    fn count_members(&self) -> Option<u128> {
        None
    }

    /// Returns the member at `rank`.
    fn get_value_by_rank(&self, _rank: u128) -> Option<Value> {
        None
    }

    /// Returns the rank of the given member.
    fn find_rank(&self, _value: &Value) -> Option<u128> {
        None
    }

    /// Samples one member with replacement. Returns `None` if the random search finds no member.
    fn sample_value(&self, stream: &mut RandomStream) -> Option<Value> {
        self.get_value_by_rank(stream.sample_u128_below(self.count_members()?))
    }

    /// Builds the error to report when no member is found.
    fn make_sampling_error(&self) -> Error {
        Error::new("found no value that belongs to the partition")
            .with_help("check that the partition's constraints are satisfiable")
    }

    /// Returns the simplest member, which is the least likely to cause a failure.
    fn find_simplest_value(&self) -> Option<Value>;

    /// Generates a simple member. Different values of `nonce` produce different members where
    /// possible.
    fn generate_simple_value(&self, nonce: u64) -> Option<Value>;

    /// Returns candidate boundary values. The caller removes duplicates and non-members.
    fn list_boundary_values(&self) -> Vec<Value>;

    /// Returns values just outside the partition and values of the wrong type. The caller removes
    /// duplicates and members.
    fn list_out_of_range_values(&self) -> Vec<Value>;

    /// Returns known problem values, most likely to fail first. The caller removes duplicates and
    /// non-members.
    fn list_problem_values(&self) -> Vec<Value>;
}

/// Returns a 128-bit hash of `sets` in hexadecimal, for use in a definition.
pub(super) fn hash_char_sets<'a>(sets: impl IntoIterator<Item = &'a CharSet>) -> String {
    let mut bytes = Vec::new();
    for set in sets {
        let endpoints = set.iter_ranges().flat_map(|range| [*range.start(), *range.end()]);
        bytes.extend(endpoints.chain([u32::MAX]).flat_map(u32::to_le_bytes));
    }
    hex::encode(&blake3::hash(&bytes).as_bytes()[..16])
}
