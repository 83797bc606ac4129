//! Builds the boundary and out-of-range values of a text partition, and pads fragments to a valid
//! length.

use super::padder::LengthPadder;
use super::{TextGenerator, iter_chars_simplest_first, list_simplest_char_per_width};
use crate::generate::generator::ValueGenerator;
use crate::generate::spec::Style;
use crate::model::value::Value;
use crate::unicode::{CharSet, Unit};

/// The smallest lengths that overflow `u8` and `u16`.
const OVERFLOW_LENGTHS: [usize; 2] = [256, 65_536];

/// Maximum length of a character in any unit, and so the maximum gap between fillable lengths.
pub(super) const MAX_CHAR_WIDTH: usize = 4;

impl TextGenerator {
    /// Returns the simplest string of `length`, which need not be a member.
    pub fn build_simplest_text(&self, length: usize) -> Option<Value> {
        self.sources.padder.build_padding(length).map(Value::text)
    }

    pub(super) fn validate_member(&self, text: impl Into<Vec<u8>>) -> Option<Value> {
        Some(Value::text(text)).filter(|value| self.contains(value))
    }

    /// Returns a member that contains `fragment` between at least `prefix_length` and
    /// `suffix_length` of padding. Padding needed to reach the minimum length is added to the
    /// suffix, unless only `prefix_length` is nonzero.
    pub(super) fn pad_fragment(
        &self,
        fragment: &str,
        prefix_length: usize,
        suffix_length: usize,
    ) -> Option<Value> {
        if !self.has_only_allowed_chars(fragment) {
            return None;
        }
        let padder = &self.sources.padder;
        let list_lengths_from_min =
            |length: usize| padder.list_fillable_lengths(length..=length + 2 * MAX_CHAR_WIDTH);
        let extends_suffix = prefix_length == 0 || suffix_length > 0;
        let (fixed_length, min_variable_length) = if extends_suffix {
            (prefix_length, suffix_length)
        } else {
            (suffix_length, prefix_length)
        };
        let fixed_length = list_lengths_from_min(fixed_length).next()?;
        let missing_length =
            self.length.min().saturating_sub(fixed_length + self.unit.measure(fragment.as_bytes()));
        list_lengths_from_min(missing_length.max(min_variable_length)).take(3).find_map(
            |variable_length| {
                let (prefix_length, suffix_length) = if extends_suffix {
                    (fixed_length, variable_length)
                } else {
                    (variable_length, fixed_length)
                };
                self.validate_member(
                    [
                        padder.build_padding(prefix_length)?.as_str(),
                        fragment,
                        &padder.build_padding(suffix_length)?,
                    ]
                    .concat(),
                )
            },
        )
    }

    /// Returns `prefix_length` of padding followed by as many copies of `fragment` as fit in
    /// `max_length`, which is clamped to the partition's length range.
    pub(super) fn repeat_fragment(
        &self,
        fragment: &str,
        prefix_length: usize,
        max_length: usize,
    ) -> Option<Value> {
        let max_length = max_length.clamp(self.length.min(), self.length.max());
        let repeat_count = max_length
            .checked_sub(prefix_length)?
            .checked_div(self.unit.measure(fragment.as_bytes()))?;
        self.pad_fragment(
            &(self.sources.padder.build_padding(prefix_length)? + &fragment.repeat(repeat_count)),
            0,
            0,
        )
    }

    /// Returns a member of exactly `byte_count` bytes that ends in `suffix`, using the narrowest
    /// characters that the length range allows.
    pub(super) fn build_value_with_byte_count(
        &self,
        byte_count: usize,
        suffix: &str,
    ) -> Option<Value> {
        let prefix_byte_count = byte_count
            .checked_sub(suffix.len())
            .filter(|&prefix_byte_count| prefix_byte_count <= MAX_CHAR_WIDTH * self.length.max())?;
        let padding_chars = list_simplest_char_per_width(&self.sources.stable_chars);
        let byte_padder = LengthPadder::new(&self.sources.stable_chars, Unit::Bytes);
        self.validate_member(byte_padder.build_padding(prefix_byte_count)? + suffix).or_else(|| {
            padding_chars.iter().find_map(|wide_char| {
                let max_count = prefix_byte_count / wide_char.len_utf8();
                let mut counts = (0..=max_count).rev().take(MAX_CHAR_WIDTH);
                let repeat_count = counts.find(|repeat_count| {
                    byte_padder
                        .can_fill_length(prefix_byte_count - repeat_count * wide_char.len_utf8())
                })?;
                let prefix = byte_padder
                    .build_padding(prefix_byte_count - repeat_count * wide_char.len_utf8())?;
                self.validate_member(prefix + &wide_char.to_string().repeat(repeat_count) + suffix)
            })
        })
    }

    pub(super) fn build_boundary_values(&self) -> Vec<Value> {
        let (chars, list_lengths) = (&self.sources.chars, || {
            self.sources.padder.list_fillable_lengths(self.length.to_range())
        });
        let boundary_lengths = [
            list_lengths().next(),
            list_lengths().next_back(),
            list_lengths().nth(1),
            list_lengths().nth_back(1),
        ];
        let mut values: Vec<Option<Value>> =
            boundary_lengths.into_iter().map(|length| self.build_simplest_text(length?)).collect();
        let widest_char = list_simplest_char_per_width(&self.sources.stable_chars).pop();
        values.push(widest_char.and_then(|c| self.repeat_fragment(&c.to_string(), 0, usize::MAX)));
        let extreme_chars = [chars.iter().next(), chars.iter().next_back()];
        values.extend(extreme_chars.map(|c| self.pad_fragment(&c?.to_string(), 0, 0)));
        let sizes = OVERFLOW_LENGTHS
            .into_iter()
            .flat_map(|overflow_length| [overflow_length - 1, overflow_length]);
        for size in sizes.filter(|&size| size <= MAX_CHAR_WIDTH * self.length.max()) {
            values.push(self.build_value_with_byte_count(size, ""));
            let simplest_char = iter_chars_simplest_first(&self.sources.stable_chars).next();
            values
                .push(simplest_char.and_then(|c| self.validate_member(c.to_string().repeat(size))));
            values.push(
                self.length
                    .to_range()
                    .contains(&size)
                    .then(|| self.build_simplest_text(size))
                    .flatten(),
            );
        }
        if self.style == Some(Style::Every) {
            values.push(Some(Value::text(String::from_iter(chars.iter()))));
        }
        values.into_iter().flatten().collect()
    }

    pub(super) fn build_out_of_range_values(&self) -> Vec<Value> {
        let (padder, max) = (&self.sources.padder, self.length.max());
        let shorter_length = self
            .length
            .min()
            .checked_sub(1)
            .and_then(|end| padder.list_fillable_lengths(0..=end).next_back());
        let longer_length = padder.list_fillable_lengths(max + 1..=max + MAX_CHAR_WIDTH).next();
        let lengths = [shorter_length, longer_length, Some(0)].into_iter().flatten();
        let simplest_text =
            padder.build_padding(self.compute_simplest_length()).unwrap_or_default();
        let prefix: String = simplest_text.chars().skip(1).collect();
        let values_with_invalid_char =
            list_adjacent_chars(&self.sources.chars).map(|c| Value::text(format!("{prefix}{c}")));
        lengths
            .filter_map(|length| self.build_simplest_text(length))
            .chain(values_with_invalid_char)
            .collect()
    }
}

/// Yields the code points just below and just above `set`, if they are printable.
pub(in crate::generate) fn list_adjacent_chars(set: &CharSet) -> impl Iterator<Item = char> {
    let preceding_code_point =
        set.iter().next().and_then(|min_char| u32::from(min_char).checked_sub(1));
    let following_code_point = set.iter().next_back().map(|max_char| u32::from(max_char) + 1);
    [preceding_code_point, following_code_point]
        .into_iter()
        .flatten()
        .filter_map(char::from_u32)
        .filter(|&c| CharSet::printable().contains(c))
}
