//! Sets of scalar values, numbered in code point order.

use std::fmt::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

/// The ranges of scalar values: all code points except the surrogates.
const SCALARS: [(u32, u32); 2] = [(0, 0xD7FF), (0xE000, 0x10_FFFF)];

/// A set of scalar values. It is cheap to clone, and is formatted as a class that
/// [`CharSet::parse`] accepts.
///
/// ```
/// use sortie::unicode::CharSet;
///
/// let capitals = CharSet::named("Greek")?.intersection(&CharSet::parse(r"\p{Lu}")?);
/// assert!(capitals.contains('Ω') && !capitals.contains('ω'));
/// # Ok::<(), sortie::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct CharSet(Arc<[CodePointRange]>);

/// An inclusive range. The ranges of a set are sorted, non-adjacent and free of surrogates, so
/// equal sets have equal ranges.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CodePointRange {
    first: u32,
    last: u32,
    /// The number of members below `first`.
    start_rank: u32,
}

impl CharSet {
    /// Returns the set of all 1,112,064 scalar values.
    pub fn all() -> Self {
        Self::from_ranges([0..=u32::from(char::MAX)])
    }

    /// Collects the scalar values in `ranges`, which may overlap and be unsorted.
    pub fn from_ranges(ranges: impl IntoIterator<Item = RangeInclusive<u32>>) -> Self {
        let merged_ranges = ranges
            .into_iter()
            .flat_map(|range| {
                SCALARS.map(|(low, high)| (low.max(*range.start()), high.min(*range.end())))
            })
            .filter(|(first, last)| first <= last)
            .sorted()
            .coalesce(|a, b| if b.0 <= a.1 + 1 { Ok((a.0, a.1.max(b.1))) } else { Err((a, b)) })
            .scan(0, |member_count, (first, last)| {
                let start_rank = *member_count;
                *member_count += last - first + 1;
                Some(CodePointRange { first, last, start_rank })
            });
        Self(merged_ranges.collect())
    }

    /// Iterates over the members as ascending, non-adjacent ranges without surrogates.
    pub fn iter_ranges(
        &self,
    ) -> impl DoubleEndedIterator<Item = RangeInclusive<u32>> + ExactSizeIterator + Clone + '_ {
        self.0.iter().map(|range| range.first..=range.last)
    }

    /// Iterates over the members in ascending order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = char> + Clone + '_ {
        self.iter_ranges().flatten().filter_map(char::from_u32)
    }

    /// Returns the number of members.
    pub fn len(&self) -> u32 {
        self.0.last().map_or(0, |range| range.start_rank + range.last - range.first + 1)
    }

    /// Returns true if the set has no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the member at the zero-based index `rank`.
    pub fn nth(&self, rank: u32) -> Option<char> {
        let range = self.0[..self.0.partition_point(|range| range.start_rank <= rank)].last()?;
        let code_point = range
            .first
            .checked_add(rank - range.start_rank)
            .filter(|&code_point| code_point <= range.last)?;
        char::from_u32(code_point)
    }

    /// Returns the zero-based index of `c`, or `None` if `c` is not a member.
    pub fn find_rank(&self, c: char) -> Option<u32> {
        let code_point = u32::from(c);
        let range = self.0.get(self.0.partition_point(|range| range.last < code_point))?;
        Some(range.start_rank + code_point.checked_sub(range.first)?)
    }

    /// Returns true if `c` is a member.
    pub fn contains(&self, c: char) -> bool {
        self.find_rank(c).is_some()
    }

    /// Returns the characters that are in `self` or in `other`.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self::from_ranges(self.iter_ranges().chain(other.iter_ranges()))
    }

    /// Returns the characters that are in both `self` and `other`.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self::from_ranges(self.0.iter().flat_map(|left| {
            other.0[other.0.partition_point(|right| right.last < left.first)..]
                .iter()
                .take_while(|right| right.first <= left.last)
                .map(|right| left.first.max(right.first)..=left.last.min(right.last))
        }))
    }

    /// Returns the members that are not in `other`.
    #[must_use]
    pub fn difference(&self, other: &Self) -> Self {
        self.intersection(&other.complement())
    }

    /// Returns the scalar values that are not members.
    #[must_use]
    pub fn complement(&self) -> Self {
        let starts = std::iter::once(0).chain(self.0.iter().map(|range| range.last + 1));
        let ends = self.0.iter().map(|range| range.first).chain([u32::MAX]);
        Self::from_ranges(
            starts.zip(ends).filter_map(|(start, end)| Some(start..=end.checked_sub(1)?)),
        )
    }
}

impl FromIterator<char> for CharSet {
    fn from_iter<I: IntoIterator<Item = char>>(chars: I) -> Self {
        Self::from_ranges(chars.into_iter().map(|c| u32::from(c)..=u32::from(c)))
    }
}

impl FromIterator<CharSet> for CharSet {
    fn from_iter<I: IntoIterator<Item = CharSet>>(sets: I) -> Self {
        Self::from_ranges(sets.into_iter().flat_map(|set| set.iter_ranges().collect_vec()))
    }
}

impl fmt::Display for CharSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str(r"[^\x{0}-\x{10FFFF}]");
        }
        let write_code_point =
            |f: &mut fmt::Formatter<'_>, code_point: u32| match char::from_u32(code_point) {
                Some(c) if c.is_ascii_alphanumeric() => f.write_char(c),
                _ => write!(f, r"\x{{{code_point:X}}}"),
            };
        f.write_char('[')?;
        for range in self.0.iter() {
            write_code_point(f, range.first)?;
            if range.last > range.first {
                f.write_char('-')?;
                write_code_point(f, range.last)?;
            }
        }
        f.write_char(']')
    }
}

impl fmt::Debug for CharSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
