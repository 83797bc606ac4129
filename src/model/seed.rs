//! Seeds, as users write them: `N`, or `N@START` to begin at a later case.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::model::error::{Error, Result};

/// The maximum value of `start`, chosen so that later case numbers fit in SQLite's signed integers.
const MAX_START: u64 = 1 << 62;

/// The parameters that reproduce a sequence of generated data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(into = "String")]
pub struct Seed {
    /// Selects the sequence of cases.
    pub key: u64,
    /// The number of the first case to generate.
    pub start: u64,
}

impl Seed {
    /// Generates a seed of at most 12 digits from the system's random source.
    pub fn generate_random() -> Result<Self> {
        let bits = getrandom::u64()
            .map_err(|error| Error::new(format!("cannot generate a seed: {error}")))?;
        Ok(Self::from(bits % 1_000_000_000_000))
    }
}

impl From<u64> for Seed {
    fn from(key: u64) -> Self {
        Self { key, start: 0 }
    }
}

impl FromStr for Seed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (key, start) = text.trim().split_once('@').unwrap_or((text.trim(), "0"));
        match (key.parse(), start.parse()) {
            (Ok(key), Ok(start)) if start <= MAX_START => Ok(Self { key, start }),
            _ => Err(Error::new(format!(
                "`{text}` is not a valid seed: expected N or N@START, with N below 2^64 and START at most 2^62"
            ))),
        }
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.start {
            0 => write!(f, "{}", self.key),
            start => write!(f, "{}@{start}", self.key),
        }
    }
}

impl From<Seed> for String {
    fn from(seed: Seed) -> Self {
        seed.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_seed_round_trips_through_its_text() {
        for text in ["7", "7@344", "18446744073709551615@1"] {
            assert_eq!(text.parse::<Seed>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_malformed_or_out_of_range_seed_is_rejected() {
        for text in
            ["", "-1", "7@", "@1", "7@1@2", "18446744073709551616", "1@18446744073709551615"]
        {
            assert!(text.parse::<Seed>().is_err(), "{text}");
        }
    }
}
