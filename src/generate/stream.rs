//! The random 32-bit words of each case, read from ChaCha8, and their mapping to ranges.
//!
//! A short string needs fewer words than ChaCha generates at a time, so cases share one stream:
//! case *i* uses the slot of 32 words at position 32 *i*. A case that needs more continues in
//! stream *i* of a second key. Any change to this algorithm changes seeded output.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const WORDS_PER_SLOT: usize = 32;

/// Derives the ChaCha key for `purpose` from `seed`, `name` and `definition`.
fn derive_key(purpose: &str, seed: u64, name: &str, definition: &str) -> [u8; 32] {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&seed.to_le_bytes());
    for part in [purpose, name, definition] {
        hasher.update(&(part.len() as u64).to_le_bytes()).update(part.as_bytes());
    }
    hasher.finalize().into()
}

/// A source of random words that seeks to the start of any case in constant time.
#[derive(Debug, Clone)]
pub(crate) struct RandomStream {
    slot_rng: ChaCha8Rng,
    /// The index of the case whose slot `slot_rng` reads next.
    next_slot_index: u64,
    overflow_rng: ChaCha8Rng,
    /// The index of the current case, or `None` once the case reads from `overflow_rng`.
    slot_case_index: Option<u64>,
    words: [[u8; 4]; WORDS_PER_SLOT],
    used_word_count: usize,
}

impl RandomStream {
    /// Creates the stream determined by `seed`, `name` and `definition`.
    pub fn new(seed: u64, name: &str, definition: &str) -> Self {
        let create_rng =
            |purpose| ChaCha8Rng::from_seed(derive_key(purpose, seed, name, definition));
        Self {
            slot_rng: create_rng("slots"),
            next_slot_index: 0,
            overflow_rng: create_rng("overflow"),
            slot_case_index: None,
            words: [[0; 4]; WORDS_PER_SLOT],
            used_word_count: WORDS_PER_SLOT,
        }
    }

    /// Seeks to the first word of the case at `case_index`.
    pub fn seek_case(&mut self, case_index: u64) -> &mut Self {
        if case_index != self.next_slot_index || case_index == 0 {
            self.slot_rng.set_word_pos(u128::from(case_index) * WORDS_PER_SLOT as u128);
        }
        self.slot_rng.fill_bytes(self.words.as_flattened_mut());
        self.next_slot_index = case_index.wrapping_add(1);
        self.slot_case_index = Some(case_index);
        self.used_word_count = 0;
        self
    }

    #[inline(never)]
    fn refill_words(&mut self) {
        if let Some(case_index) = self.slot_case_index.take() {
            self.overflow_rng.set_word_pos(0);
            self.overflow_rng.set_stream(case_index);
        }
        self.overflow_rng.fill_bytes(self.words.as_flattened_mut());
    }

    #[inline]
    pub(super) fn read_word(&mut self) -> u32 {
        if self.used_word_count >= WORDS_PER_SLOT {
            self.refill_words();
            self.used_word_count = 0;
        }
        self.used_word_count += 1;
        u32::from_le_bytes(self.words[self.used_word_count - 1])
    }

    /// Returns a uniform integer in `0..bound`, by Lemire's multiply-and-reject method, or 0 if
    /// `bound` is 0.
    #[inline]
    pub fn sample_integer_below(&mut self, bound: u32) -> u32 {
        loop {
            let (number, fraction) = scale_word(self.read_word(), bound);
            if is_unbiased(fraction, bound) {
                return number;
            }
        }
    }

    /// Returns a uniform integer in `0..bound`. Uses masking and rejection if `bound` exceeds
    /// `u32::MAX`.
    pub(super) fn sample_u128_below(&mut self, bound: u128) -> u128 {
        if let Ok(bound_u32) = u32::try_from(bound) {
            return self.sample_integer_below(bound_u32).into();
        }
        let mask = u128::MAX >> (bound - 1).leading_zeros();
        loop {
            let number = (0..4).fold(0, |bits, _| bits << 32 | u128::from(self.read_word())) & mask;
            if number < bound {
                return number;
            }
        }
    }

    /// Returns a uniform index in `0..len`.
    pub fn sample_index(&mut self, len: usize) -> usize {
        self.sample_u128_below(len as u128) as usize
    }

    /// Returns a random 63-bit case index, which is very unlikely to collide with a sequential one.
    pub fn sample_case_index(&mut self) -> u64 {
        self.sample_u128_below(1 << 63) as u64
    }

    /// Returns true with probability `1 / denominator`.
    pub(super) fn sample_bernoulli(&mut self, denominator: u32) -> bool {
        self.sample_integer_below(denominator) == 0
    }

    /// Shuffles `items` uniformly with the Fisher-Yates algorithm.
    pub fn shuffle_items<T>(&mut self, items: &mut [T]) {
        for last_index in (1..items.len()).rev() {
            items.swap(last_index, self.sample_index(last_index + 1));
        }
    }

    /// Returns a uniformly chosen element of `items`, or `None` if `items` is empty.
    pub fn choose_item<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.sample_index(items.len()))
    }
}

/// Multiplies `word / 2^32` by `bound`, and returns the integer part and the 32-bit fraction.
#[inline]
pub(super) fn scale_word(word: u32, bound: u32) -> (u32, u32) {
    let product = u64::from(word) * u64::from(bound);
    ((product >> 32) as u32, product as u32)
}

/// Returns whether `fraction`, from [`scale_word`], passes Lemire's rejection test for `bound`.
#[inline]
pub(super) fn is_unbiased(fraction: u32, bound: u32) -> bool {
    fraction >= bound || fraction >= bound.wrapping_neg() % bound
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_words(stream: &mut RandomStream, case_index: u64, word_count: usize) -> Vec<u32> {
        stream.seek_case(case_index);
        (0..word_count).map(|_| stream.read_word()).collect()
    }

    #[test]
    fn the_words_of_a_case_do_not_depend_on_earlier_reads() {
        let mut reused_stream = RandomStream::new(1, "a", "b");
        for (case_index, word_count) in
            [(0, 5), (1, 200), (2, 33), (9, 97), (3, 70), (3, 64), (0, 40)]
        {
            let expected = read_words(&mut RandomStream::new(1, "a", "b"), case_index, word_count);
            assert_eq!(
                read_words(&mut reused_stream, case_index, word_count),
                expected,
                "case {case_index}"
            );
        }
    }

    #[test]
    fn cases_share_no_words() {
        let mut stream = RandomStream::new(1, "a", "b");
        let mut words: Vec<u32> =
            (0..20).flat_map(|case_index| read_words(&mut stream, case_index, 100)).collect();
        words.sort_unstable();
        words.dedup();
        assert_eq!(words.len(), 2000);
    }

    #[test]
    fn bounds_that_are_not_powers_of_two_are_sampled_uniformly() {
        let mut stream = RandomStream::new(1, "a", "b");
        stream.seek_case(0);
        let multiple_count =
            (0..9000).filter(|_| stream.sample_integer_below(3 << 30).is_multiple_of(3)).count();
        assert!((2850..3150).contains(&multiple_count), "{multiple_count}");
        let low_count = (0..9000).filter(|_| stream.sample_u128_below(3 << 100) < 1 << 100).count();
        assert!((2850..3150).contains(&low_count), "{low_count}");
    }
}
