//! A keyed permutation of `0..size` in constant memory, for sampling without replacement.

use super::stream::RandomStream;

/// Maximum size of a permutation that is stored as a shuffled table. A Feistel network over so few
/// bits is not uniform.
const MAX_TABLE_SIZE: u128 = 256;
const ROUND_COUNT: usize = 12;

#[derive(Debug, Clone)]
pub(super) enum Permutation {
    Table(Vec<u8>),
    /// A Feistel network with cycle walking (Black and Rogaway, "Ciphers with Arbitrary Finite Domains").
    Feistel {
        size: u128,
        keys: [u64; ROUND_COUNT],
    },
}

impl Permutation {
    /// Creates a permutation of `0..size` with randomness from `stream`. Requires `size >= 1`.
    pub fn new(size: u128, stream: &mut RandomStream) -> Self {
        if size > MAX_TABLE_SIZE {
            let keys = std::array::from_fn(|_| stream.sample_u128_below(1 << 64) as u64);
            return Self::Feistel { size, keys };
        }
        let mut elements: Vec<u8> = (0..=u8::MAX).take(size as usize).collect();
        stream.shuffle_items(&mut elements);
        Self::Table(elements)
    }

    /// Returns the element at `index` modulo the size.
    pub fn get(&self, index: u64) -> u128 {
        match self {
            Self::Table(elements) => elements[(index % elements.len() as u64) as usize].into(),
            Self::Feistel { size, keys } => {
                let bit_count = u128::BITS - (size - 1).leading_zeros();
                let mut element = u128::from(index) % size;
                loop {
                    element = apply_feistel_network(element, bit_count, keys);
                    if element < *size {
                        return element;
                    }
                }
            }
        }
    }
}

/// Maps `number` by a permutation of the `bit_count`-bit integers. `bit_count` is in `2..=128`.
fn apply_feistel_network(number: u128, bit_count: u32, keys: &[u64; ROUND_COUNT]) -> u128 {
    let low_bit_count = bit_count / 2;
    let (low_mask, high_mask) =
        (u64::MAX >> (64 - low_bit_count), u64::MAX >> (64 - (bit_count - low_bit_count)));
    let (mut high_half, mut low_half) =
        ((number >> low_bit_count) as u64, number as u64 & low_mask);
    for [high_key, low_key] in keys.as_chunks().0 {
        high_half = high_half.wrapping_add(mix_bits(low_half ^ high_key)) & high_mask;
        low_half = low_half.wrapping_add(mix_bits(high_half ^ low_key)) & low_mask;
    }
    u128::from(high_half) << low_bit_count | u128::from(low_half)
}

/// Applies the SplitMix64 finalizer to `bits`.
fn mix_bits(mut bits: u64) -> u64 {
    bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ bits >> 31
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn build_permutation(size: u128, seed: u64) -> Permutation {
        Permutation::new(size, RandomStream::new(seed, "", "").seek_case(0))
    }

    #[test]
    fn each_element_occurs_once_per_cycle() {
        for size in [1, 2, 3, 255, 256, 257, 512, 513, 3275] {
            let permutation = build_permutation(size.into(), 7);
            assert!((0..size).map(|i| permutation.get(i)).sorted().eq(0..size.into()), "{size}");
            assert_eq!(permutation.get(size), permutation.get(0));
        }
    }

    #[test]
    fn the_largest_permutation_covers_its_whole_range() {
        let permutation = build_permutation(u128::MAX, 7);
        assert_eq!((0..200).map(|i| permutation.get(i) >> 125).unique().count(), 8);
    }

    #[test]
    fn the_first_two_elements_are_independent_and_uniform_over_seeds() {
        for size in [5, 300] {
            let get_quintile = |element: u128| element * 5 / size;
            let pair_counts = (0..5000)
                .map(|seed| build_permutation(size, seed))
                .map(|permutation| {
                    (get_quintile(permutation.get(0)), get_quintile(permutation.get(1)))
                })
                .counts();
            let cell_count = if size == 5 { 20 } else { 25 };
            let expected_count = 5000.0 / cell_count as f64;
            let chi_squared: f64 = pair_counts
                .values()
                .map(|&n| (n as f64 - expected_count).powi(2) / expected_count)
                .sum();
            assert!(pair_counts.len() == cell_count && chi_squared < 52.0, "{size}: {chi_squared}");
        }
    }
}
