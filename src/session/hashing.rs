//! The hash function for nonces, sample numbers and ids, and the encoding of each of its inputs.
//!
//! Seeded output and finding ids depend on these bytes, so no encoding may change. None uses text
//! that is only displayed, so wording can change.

use std::borrow::Cow;

use crate::model::job::Shard;
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::store::format::identity::{encode_observed, encode_origin};

/// The byte that terminates each input. It cannot occur in UTF-8, so input boundaries are
/// unambiguous.
const TERMINATOR: u8 = 0xFF;

/// A value with a frozen text encoding.
pub trait HashInput {
    fn encode_text(&self) -> Cow<'_, str>;
}

/// Hashes `inputs` to a number that is the same on every platform and in every release.
pub fn compute_hash(inputs: &[&dyn HashInput]) -> u64 {
    let mut hasher = blake3::Hasher::new();
    for input in inputs {
        hasher.update(input.encode_text().as_bytes()).update(&[TERMINATOR]);
    }
    let digest = *hasher.finalize().as_bytes();
    u64::from_le_bytes(std::array::from_fn(|index| digest[index]))
}

/// Formats the result of [`compute_hash`] as 16 hexadecimal digits.
pub fn compute_hex_hash(inputs: &[&dyn HashInput]) -> String {
    format!("{:016x}", compute_hash(inputs))
}

/// Returns the nonce offset that makes the unique values of `shard` distinct from those of the
/// other shards.
pub fn compute_shard_offset(shard: Option<Shard>) -> u64 {
    shard.map_or(0, |shard| compute_hash(&[&shard]))
}

impl HashInput for &str {
    fn encode_text(&self) -> Cow<'_, str> {
        Cow::Borrowed(self)
    }
}

impl HashInput for u64 {
    fn encode_text(&self) -> Cow<'_, str> {
        self.to_string().into()
    }
}

impl HashInput for usize {
    fn encode_text(&self) -> Cow<'_, str> {
        self.to_string().into()
    }
}

impl HashInput for Seed {
    fn encode_text(&self) -> Cow<'_, str> {
        match self.start {
            0 => self.key.encode_text(),
            start => format!("{}@{start}", self.key).into(),
        }
    }
}

impl HashInput for Shard {
    fn encode_text(&self) -> Cow<'_, str> {
        // `K/N` is the syntax of `--shard` and of stored jobs, and the test below pins it.
        self.to_string().into()
    }
}

impl HashInput for Origin {
    fn encode_text(&self) -> Cow<'_, str> {
        Cow::Borrowed(encode_origin(*self))
    }
}

impl HashInput for Observed {
    fn encode_text(&self) -> Cow<'_, str> {
        Cow::Borrowed(encode_observed(*self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structured_inputs_hash_as_their_frozen_text() {
        let shard: Shard = "2/3".parse().unwrap();
        let (seed, offset_seed) = (Seed::from(7), Seed { key: 7, start: 40 });
        assert_eq!(
            compute_hash(&[
                &seed,
                &offset_seed,
                &shard,
                &Origin::Isolate,
                &Observed::Broke,
                &9_u64
            ]),
            compute_hash(&[&"7", &"7@40", &"2/3", &"isolate", &"broke", &"9"]),
        );
    }

    #[test]
    fn the_boundary_between_inputs_changes_the_hash() {
        assert_ne!(compute_hash(&[&"ab", &"c"]), compute_hash(&[&"a", &"bc"]));
    }
}
