//! Samples characters from a set of pools in randomized rotation.

use std::sync::OnceLock;

use crate::generate::stream::{RandomStream, is_unbiased, scale_word};
use crate::unicode::CharSet;

/// Maximum number of pools in a rotation. It exceeds the number of Unicode scripts.
pub(super) const MAX_POOLS: usize = 256;

/// Maximum number of characters in the lookup table. Building a larger table would take longer than
/// most jobs.
const MAX_TABLE_SIZE: u32 = 1 << 18;

/// A list of 1 to [`MAX_POOLS`] non-empty character sets.
#[derive(Debug)]
pub(super) struct Alphabet {
    pools: Vec<CharSet>,
    table_ranges: Vec<TableRange>,
    /// The UTF-8 encoding of each character, pool by pool, zero-padded to four bytes.
    table: OnceLock<Vec<[u8; 4]>>,
}

/// The index range of one pool in the lookup table.
#[derive(Debug, Clone, Copy)]
struct TableRange {
    start: u32,
    len: u32,
}

/// Tracks which pools are eligible for selection. Recently selected pools are in cooldown at the
/// end of `order`, and become eligible again in FIFO order.
pub(super) struct PoolRotation {
    order: [u8; MAX_POOLS],
    /// The index in `order` of the last eligible pool.
    last_eligible_index: u8,
    /// The lower bound of `last_eligible_index`, reached once half of the pools are in cooldown.
    min_last_eligible_index: u8,
    /// The index in `order` to which the next selected pool is moved.
    cooldown_index: u8,
    last_index: u8,
}

impl PoolRotation {
    fn new(pool_count: usize) -> Self {
        const IDENTITY_ORDER: [u8; MAX_POOLS] = {
            let mut order = [0; MAX_POOLS];
            let mut index = 0;
            while index < MAX_POOLS {
                order[index] = index as u8;
                index += 1;
            }
            order
        };
        let last_index = (pool_count - 1) as u8;
        Self {
            order: IDENTITY_ORDER,
            last_eligible_index: last_index,
            min_last_eligible_index: last_index / 2,
            cooldown_index: last_index,
            last_index,
        }
    }

    #[inline]
    fn count_eligible_pools(&self) -> u32 {
        u32::from(self.last_eligible_index) + 1
    }

    #[inline]
    fn select_pool(&mut self, eligible_index: u32) -> usize {
        self.order.swap(usize::from(eligible_index as u8), usize::from(self.cooldown_index));
        let pool_index = self.order[usize::from(self.cooldown_index)];
        self.last_eligible_index -=
            u8::from(self.last_eligible_index > self.min_last_eligible_index);
        self.cooldown_index = if self.cooldown_index > self.min_last_eligible_index + 1 {
            self.cooldown_index - 1
        } else {
            self.last_index
        };
        pool_index.into()
    }
}

impl Alphabet {
    /// Creates an alphabet from the non-empty `pools`, or returns `None` if all are empty.
    pub fn new(pools: impl IntoIterator<Item = CharSet>) -> Option<Self> {
        let pools: Vec<CharSet> = pools.into_iter().filter(|pool| !pool.is_empty()).collect();
        let table_ranges = pools.iter().scan(0, |end, pool| {
            let start = std::mem::replace(end, *end + pool.len());
            Some(TableRange { start, len: pool.len() })
        });
        let table_ranges: Vec<TableRange> = table_ranges.collect();
        (!pools.is_empty()).then_some(Self { pools, table_ranges, table: OnceLock::new() })
    }

    /// Returns the initial rotation state for a new string.
    pub fn start_rotation(&self) -> PoolRotation {
        PoolRotation::new(self.pools.len())
    }

    /// Samples a pool index and a position in that pool. Both are derived from one random word,
    /// unless that word would bias the position.
    #[inline(always)]
    fn sample_position(
        &self,
        rotation: &mut PoolRotation,
        stream: &mut RandomStream,
    ) -> (usize, u32) {
        let eligible_count = rotation.count_eligible_pools();
        let (eligible_index, fraction) = scale_word(stream.read_word(), eligible_count);
        let pool_index = rotation.select_pool(eligible_index);
        let len = self.table_ranges[pool_index].len;
        let (position, fraction) = scale_word(fraction, len);
        (
            pool_index,
            if is_unbiased(fraction, eligible_count * len) {
                position
            } else {
                stream.sample_integer_below(len)
            },
        )
    }

    pub fn sample_char(&self, rotation: &mut PoolRotation, stream: &mut RandomStream) -> char {
        let (pool_index, position) = self.sample_position(rotation, stream);
        self.pools[pool_index].nth(position).unwrap_or_default()
    }

    /// Samples `char_count` characters and returns them as UTF-8.
    pub fn sample_utf8(&self, char_count: usize, stream: &mut RandomStream) -> Vec<u8> {
        let mut rotation = self.start_rotation();
        let Some(table) = self.get_table() else {
            return (0..char_count)
                .map(|_| self.sample_char(&mut rotation, stream))
                .collect::<String>()
                .into();
        };
        let mut bytes = vec![0; char_count * 4];
        let mut end = 0;
        for _ in 0..char_count {
            let (pool_index, position) = self.sample_position(&mut rotation, stream);
            let encoded_char = table[(self.table_ranges[pool_index].start + position) as usize];
            bytes[end..end + 4].copy_from_slice(&encoded_char);
            end += (u32::from_le_bytes(encoded_char) | 1).ilog2() as usize / 8 + 1;
        }
        bytes.truncate(end);
        bytes
    }

    fn get_table(&self) -> Option<&[[u8; 4]]> {
        let size = self
            .table_ranges
            .last()
            .map(|last_range| last_range.start + last_range.len)
            .filter(|size| *size <= MAX_TABLE_SIZE)?;
        let table = self.table.get_or_init(|| {
            let mut table = Vec::with_capacity(size as usize);
            self.pools.iter().flat_map(CharSet::iter).for_each(|c| {
                let mut encoded_char = [0; 4];
                c.encode_utf8(&mut encoded_char);
                table.push(encoded_char);
            });
            table
        });
        Some(table)
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn no_pool_repeats_until_half_of_the_others_are_selected() {
        for pool_count in [1, 2, 3, 4, 5, 8, 177, MAX_POOLS] {
            let (mut rotation, mut stream) =
                (PoolRotation::new(pool_count), RandomStream::new(1, "", ""));
            stream.seek_case(0);
            let selected_indexes: Vec<usize> = (0..3000)
                .map(|_| {
                    rotation
                        .select_pool(stream.sample_integer_below(rotation.count_eligible_pools()))
                })
                .collect();
            assert!(
                selected_indexes
                    .windows(pool_count / 2 + 1)
                    .all(|window| window.iter().all_unique()),
                "{pool_count}"
            );
            assert_eq!(selected_indexes.iter().unique().count(), pool_count);
        }
    }

    #[test]
    fn table_lookup_returns_the_same_characters_as_set_lookup() {
        let pools = [r"[\x00-\x7F]", "[é-ж]", r"[\x{FFF0}-\x{10010}]"];
        let alphabet = Alphabet::new(pools.map(|class| CharSet::parse(class).unwrap())).unwrap();
        let (mut rotation, mut stream) = (alphabet.start_rotation(), RandomStream::new(1, "", ""));
        stream.seek_case(0);
        let expected: String =
            (0..2000).map(|_| alphabet.sample_char(&mut rotation, &mut stream)).collect();
        assert_eq!(alphabet.sample_utf8(2000, stream.seek_case(0)), expected.as_bytes());
    }
}
