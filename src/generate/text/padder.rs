//! Builds padding of an exact length, in any unit, from the simplest characters of a set.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::unicode::{self, CharSet, Unit};

/// The ranges of code points that UTF-8 encodes in one, two, three and four bytes.
const UTF8_WIDTH_RANGES: [RangeInclusive<u32>; 4] =
    [0..=0x7F, 0x80..=0x7FF, 0x800..=0xFFFF, 0x1_0000..=0x10_FFFF];

/// The least common multiple of all character widths. From this length on, fillability is periodic.
const LENGTH_PERIOD: usize = 12;

/// Yields the members of `set`, simplest first: ASCII letters and digits, other letters, then all
/// others. May yield duplicates.
pub(in crate::generate) fn iter_chars_simplest_first(set: &CharSet) -> impl Iterator<Item = char> {
    /// Number of leading members of the set that are scanned for each category.
    const MAX_SCANNED_CHARS: usize = 1024;
    let preferred_chars = ('a'..='z').chain('A'..='Z').chain('1'..='9').chain("0éж中😀".chars());
    let filter_chars_by_category = |category_prefixes: &'static [&str]| {
        let scanned_chars = set.iter().take(MAX_SCANNED_CHARS);
        scanned_chars.filter(|&c| {
            category_prefixes.iter().any(|prefix| unicode::category(c).starts_with(prefix))
        })
    };
    (preferred_chars.filter(|&c| set.contains(c)))
        .chain(filter_chars_by_category(&["Ll", "Lu", "Lo"]))
        .chain(filter_chars_by_category(&["L", "N", "P", "S"]))
        .chain(set.iter())
}

/// Returns the simplest member of `set` for each UTF-8 width, in ascending order of width.
pub(in crate::generate) fn list_simplest_char_per_width(set: &CharSet) -> Vec<char> {
    let subsets = UTF8_WIDTH_RANGES.map(|range| set.intersection(&CharSet::from_ranges([range])));
    subsets.iter().filter_map(|subset| iter_chars_simplest_first(subset).next()).collect()
}

/// Returns the digits for encoding a nonce: the simplest members of `set`, of one width and class
/// if possible.
pub(in crate::generate) fn select_nonce_digits(set: &CharSet) -> Vec<char> {
    const MAX_DIGITS: usize = 64;
    let classify_char = |c: char| {
        (c.len_utf8(), c.is_ascii_lowercase(), c.is_ascii_uppercase(), c.is_ascii_digit())
    };
    let simplest_chars: Vec<char> =
        iter_chars_simplest_first(set).take(4 * MAX_DIGITS).unique().take(MAX_DIGITS).collect();
    let same_class_chars: Vec<char> = simplest_chars
        .iter()
        .copied()
        .filter(|&c| classify_char(c) == classify_char(simplest_chars[0]))
        .collect();
    if same_class_chars.len() > 1 { same_class_chars } else { simplest_chars }
}

#[derive(Debug, Clone)]
pub(super) struct LengthPadder {
    /// Padding characters and their lengths, simplest first.
    padding_chars: Vec<(char, usize)>,
    is_fillable: [bool; 2 * LENGTH_PERIOD],
}

impl LengthPadder {
    /// Creates a padder that measures lengths in `unit`. Requires that the length of each member of
    /// `set` does not depend on adjacent characters.
    pub fn new(set: &CharSet, unit: Unit) -> Self {
        let padding_chars: Vec<(char, usize)> =
            (iter_chars_simplest_first(set).take(1).chain(list_simplest_char_per_width(set)))
                .map(|c| (c, unit.measure(c.encode_utf8(&mut [0; 4]).as_bytes())))
                .unique_by(|(_, length)| *length)
                .collect();
        let mut is_fillable = [true; 2 * LENGTH_PERIOD];
        for length in 1..is_fillable.len() {
            is_fillable[length] = padding_chars.iter().any(|&(_, char_length)| {
                char_length <= length && is_fillable[length - char_length]
            });
        }
        Self { padding_chars, is_fillable }
    }

    pub fn can_fill_length(&self, length: usize) -> bool {
        self.is_fillable[length.min(LENGTH_PERIOD + length % LENGTH_PERIOD)]
    }

    /// Yields the lengths in `range` that padding can fill exactly.
    pub fn list_fillable_lengths(
        &self,
        range: RangeInclusive<usize>,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let has_padding_chars = !self.padding_chars.is_empty();
        let end = if has_padding_chars { *range.end() } else { 0 };
        (*range.start()..=end).filter(|&length| self.can_fill_length(length))
    }

    /// Returns the simplest character whose length leaves a fillable remainder of
    /// `remaining_length`, and that length.
    pub fn select_padding_char(&self, remaining_length: usize) -> Option<(char, usize)> {
        self.padding_chars.iter().copied().find(|&(_, char_length)| {
            char_length <= remaining_length && self.can_fill_length(remaining_length - char_length)
        })
    }

    pub fn build_padding(&self, length: usize) -> Option<String> {
        let (mut text, mut remaining_length) = (String::with_capacity(length), length);
        while remaining_length > 0 {
            let (padding_char, char_length) = self.select_padding_char(remaining_length)?;
            let repeat_count =
                (remaining_length.saturating_sub(2 * LENGTH_PERIOD) / char_length).max(1);
            text.push_str(&padding_char.to_string().repeat(repeat_count));
            remaining_length -= char_length * repeat_count;
        }
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_and_four_byte_characters_fill_every_length_except_1_2_and_5() {
        let padder = LengthPadder::new(&"中😀".chars().collect(), Unit::Bytes);
        let unfillable_lengths: Vec<usize> =
            (0..200).filter(|&length| !padder.can_fill_length(length)).collect();
        assert_eq!(unfillable_lengths, [1, 2, 5]);
        assert!(
            padder.list_fillable_lengths(0..=200).all(|length| padder
                .build_padding(length)
                .unwrap()
                .len()
                == length)
        );
    }
}
