//! Parsing and sampling of length ranges.

use std::borrow::Cow;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::stream::RandomStream;
use crate::model::error::{Error, Result};

/// Maximum length of a string. At four bytes per character, it is within the size limit of a value.
pub const MAX_LENGTH: usize = 16_000_000;

/// Maximum number of lengths in a range that is sampled uniformly.
const MAX_UNIFORM_RANGE_SIZE: usize = 256;

/// An inclusive range of lengths, written `8` or `1..64`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Length {
    min: usize,
    max: usize,
}

impl Length {
    /// The length range of a text spec that omits `length`.
    pub const DEFAULT: Self = Self { min: 1, max: 64 };

    /// Creates the range `min..=max`. Fails if `min` exceeds `max` or `max` exceeds 16,000,000.
    pub fn new(min: usize, max: usize) -> Result<Self> {
        if min > max {
            return Err(Error::new(format!(
                "the length `{min}..{max}` has its minimum above its maximum: write `{max}..{min}`"
            )));
        }
        if max > MAX_LENGTH {
            return Err(Error::new(format!("the length {max} is over the limit of {MAX_LENGTH}")));
        }
        Ok(Self { min, max })
    }

    /// Returns the minimum length.
    pub fn min(self) -> usize {
        self.min
    }

    /// Returns the maximum length.
    pub fn max(self) -> usize {
        self.max
    }

    /// Returns `min..=max`.
    pub fn to_range(self) -> RangeInclusive<usize> {
        self.min..=self.max
    }

    /// Samples a length. In a large range, half of the samples are uniform. The other half first
    /// choose the bit count of `length - min`, so that every order of magnitude occurs.
    #[inline]
    pub(super) fn sample_length(self, stream: &mut RandomStream) -> usize {
        let range_size = self.max - self.min + 1;
        if range_size == 1 {
            return self.min;
        }
        if range_size <= MAX_UNIFORM_RANGE_SIZE || stream.sample_bernoulli(2) {
            return self.min + stream.sample_index(range_size);
        }
        let bit_count = stream.sample_integer_below((range_size - 1).ilog2() + 2);
        let (start, end) = ((1 << bit_count) / 2, range_size.min(1 << bit_count));
        self.min + start + stream.sample_index(end - start)
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (min, max) =
            text.split_once("..=").or_else(|| text.split_once("..")).unwrap_or((text, text));
        let parse_bound = |digits: &str| digits.trim().replace('_', "").parse();
        match (parse_bound(min), parse_bound(max)) {
            (Ok(min), Ok(max)) => Self::new(min, max),
            _ => Err(Error::new(format!("`{text}` is not a length: write N or A..B, as in 1..64"))),
        }
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { min, max } if min == max => write!(f, "{min}"),
            Self { min, max } => write!(f, "{min}..{max}"),
        }
    }
}

impl Serialize for Length {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::scalar::deserialize_literal(deserializer, "a length such as 8 or \"1..64\"")?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Length {
    fn schema_name() -> Cow<'static, str> {
        "Length".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": ["integer", "string"],
            "minimum": 0,
            "maximum": MAX_LENGTH,
            "pattern": r"^\s*[0-9_]+\s*(\.\.=?\s*[0-9_]+\s*)?$",
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn sample_lengths(length: &str) -> Vec<usize> {
        let (length, mut stream) =
            (length.parse::<Length>().unwrap(), RandomStream::new(1, "", ""));
        (0..8000).map(|case_index| length.sample_length(stream.seek_case(case_index))).collect()
    }

    #[test]
    fn a_length_parses_from_a_number_or_a_closed_range() {
        for (text, expected) in [("8", "8"), ("0..3", "0..3"), (" 1 ..= 100_000", "1..100000")] {
            assert_eq!(text.parse::<Length>().unwrap().to_string(), expected);
        }
        for text in ["", "..", "1..", "-1", "5..2", "1.5", "1-8", "16000001"] {
            assert!(text.parse::<Length>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_small_range_is_sampled_uniformly() {
        let counts = sample_lengths("3..10").into_iter().counts();
        assert!((3..=10).all(|length| (900..1100).contains(&counts[&length])), "{counts:?}");
    }

    #[test]
    fn a_large_range_yields_both_short_and_long_lengths() {
        let lengths = sample_lengths("1..10000");
        let compute_percentage = |range: RangeInclusive<usize>| {
            lengths.iter().filter(|length| range.contains(length)).count() * 100 / lengths.len()
        };
        assert_eq!(compute_percentage(1..=10_000), 100);
        assert!((15..=18).contains(&compute_percentage(1..=16)));
        assert!((29..=33).contains(&compute_percentage(5001..=10_000)));
    }
}
