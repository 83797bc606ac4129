//! The random number generator of the array search, reproducible across platforms.

use crate::generate::RandomStream;

pub(super) struct SearchRng(RandomStream);

impl SearchRng {
    pub fn new(seed: u64) -> Self {
        let mut stream = RandomStream::new(seed, "covering array", "");
        stream.seek_case(0);
        Self(stream)
    }

    /// Returns a random number below `bound`. The limits on rows, levels and tuples keep `bound`
    /// within 32 bits.
    pub fn next_below(&mut self, bound: usize) -> usize {
        self.0.sample_integer_below(bound as u32) as usize
    }

    /// Returns a random index into `weights`, with probability proportional to its weight.
    pub fn sample_weighted_index(&mut self, weights: &[u32]) -> usize {
        let total_weight: u128 = weights.iter().map(|&weight| u128::from(weight)).sum();
        let mut remaining_weight =
            u128::from(self.0.sample_integer_below(u32::MAX)) * total_weight / u128::from(u32::MAX);
        let is_selected = |&weight: &u32| {
            remaining_weight
                .checked_sub(weight.into())
                .map(|difference| remaining_weight = difference)
                .is_none()
        };
        weights.iter().position(is_selected).unwrap_or(0)
    }
}
