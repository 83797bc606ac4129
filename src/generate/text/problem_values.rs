//! Builds the known problem values that are members of a text partition.

use itertools::Itertools;

use super::boundaries::MAX_CHAR_WIDTH;
use super::{TextGenerator, list_simplest_char_per_width, pairs};
use crate::generate::catalogue::{CatalogueEntry, Placement, TEXT_ENTRIES};
use crate::model::value::Value;

/// Number of catalogue entries that are listed before the generated runs, pairs and lengths.
const PRIORITY_ENTRY_COUNT: usize = 34;
/// Maximum number of packed strings per kind of fragment.
const MAX_PACKED_STRINGS: usize = 4;
/// Target length of a packed string, adjusted to the partition's length range.
const PACKED_STRING_LENGTH: usize = 1_000;
/// Maximum length of a run of one character, slightly above the largest of `BUFFER_SIZES`.
const MAX_RUN_LENGTH: usize = 70_000;
/// Maximum total size of all problem values. It is reached only if the minimum length is very
/// large.
const MAX_TOTAL_BYTES: usize = 64 << 20;

/// Common buffer sizes in bytes, each also reduced by 1 for a NUL terminator.
const BUFFER_SIZES: [usize; 6] = [255, 256, 4_095, 4_096, 65_535, 65_536];
/// Common line-wrapping widths and round length limits.
const COMMON_LENGTH_LIMITS: [usize; 6] = [72, 76, 80, 100, 998, 1_000];

impl TextGenerator {
    pub(super) fn build_problem_values(&self) -> Vec<Value> {
        let (priority_entries, other_entries) = TEXT_ENTRIES.split_at(PRIORITY_ENTRY_COUNT);
        let chars = self.get_chars();
        let build_packed_values = |fragments: Vec<String>| self.pack_fragments(&fragments);
        let values = (self.embed_entries(priority_entries))
            .chain(self.build_long_runs())
            .chain(
                [pairs::list_interacting_pairs, pairs::list_class_representatives]
                    .into_iter()
                    .flat_map(|list_fragments| build_packed_values(list_fragments(chars))),
            )
            .chain(self.build_limit_length_values())
            .chain(self.embed_entries(other_entries))
            .chain(build_packed_values(pairs::list_digraphs(chars)));
        let mut total_byte_count = 0;
        values
            .take_while(|value| {
                total_byte_count += value.bytes().len();
                total_byte_count <= MAX_TOTAL_BYTES
            })
            .collect()
    }

    fn embed_entries(&self, entries: &'static [CatalogueEntry]) -> impl Iterator<Item = Value> {
        let candidates = entries
            .iter()
            .flat_map(|entry| entry.placements.iter().map(|placement| (entry.text, placement)));
        candidates.filter_map(|(text, placement)| {
            let padded_value = match placement {
                Placement::Whole => None,
                Placement::Prefix => self.pad_fragment(text, 0, 1),
                Placement::Infix => {
                    self.pad_fragment(text, 1, 1).or_else(|| self.pad_fragment(text, 0, 1))
                }
                Placement::Suffix => self.pad_fragment(text, 1, 0),
            };
            padded_value.or_else(|| self.validate_member(text))
        })
    }

    /// Builds long runs. Multibyte characters at two alignments span every byte offset, and
    /// characters that need escaping maximize the encoded size.
    fn build_long_runs(&self) -> impl Iterator<Item = Value> {
        let wide_chars: Vec<String> = list_simplest_char_per_width(&self.sources.stable_chars)
            .into_iter()
            .filter(|c| !c.is_ascii())
            .map(String::from)
            .collect();
        let straddling_values =
            wide_chars.last().cloned().into_iter().cartesian_product(BUFFER_SIZES);
        let straddling_values = straddling_values.filter_map(|(wide_char, size)| {
            self.build_value_with_byte_count(size - 1 + wide_char.len(), &wide_char)
        });
        let aligned_values = wide_chars.into_iter().cartesian_product([1, 0]);
        let aligned_values = aligned_values.filter_map(|(wide_char, prefix_length)| {
            self.repeat_fragment(&wide_char, prefix_length, MAX_RUN_LENGTH)
        });
        let expanding_values = ["aaaa ", "\"", "\n"]
            .into_iter()
            .filter_map(|fragment| self.repeat_fragment(fragment, 1, PACKED_STRING_LENGTH));
        aligned_values.chain(straddling_values).chain(expanding_values)
    }

    /// Builds simple strings whose lengths equal common buffer and line limits, and differ by 1
    /// from the most common ones.
    fn build_limit_length_values(&self) -> impl Iterator<Item = Value> {
        let powers = (3..=15).map(|exponent| 1 << exponent);
        let lengths_near_powers = [16, 32, 64, 128, 256, 1_024, 4_096, 65_536]
            .into_iter()
            .flat_map(|size| [size - 1, size + 1]);
        let lengths = COMMON_LENGTH_LIMITS.into_iter().chain(powers).chain(lengths_near_powers);
        lengths
            .filter(|length| self.length.to_range().contains(length))
            .filter_map(|length| self.build_simplest_text(length))
    }

    /// Returns the first of `fragments` as a separate value, then the other fragments concatenated
    /// into at most `MAX_PACKED_STRINGS` strings.
    fn pack_fragments(&self, fragments: &[String]) -> Vec<Value> {
        let max_length =
            self.length.max().min(PACKED_STRING_LENGTH.max(self.length.min() + MAX_CHAR_WIDTH));
        let mut remaining_fragments = fragments
            .iter()
            .filter(|fragment| self.unit.measure(fragment.as_bytes()) <= max_length)
            .peekable();
        let first_fragment = remaining_fragments.next().cloned();
        let packed_strings = std::iter::from_fn(|| {
            let mut packed_string = remaining_fragments.next()?.clone();
            let mut length = self.unit.measure(packed_string.as_bytes());
            while let Some(fragment) = remaining_fragments
                .next_if(|fragment| length + self.unit.measure(fragment.as_bytes()) <= max_length)
            {
                length += self.unit.measure(fragment.as_bytes());
                packed_string.push_str(fragment);
            }
            Some(packed_string)
        });
        first_fragment
            .into_iter()
            .chain(packed_strings.take(MAX_PACKED_STRINGS))
            .filter_map(|packed_string| self.pad_fragment(&packed_string, 0, 0))
            .collect()
    }
}
