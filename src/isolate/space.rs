//! The search space of a text partition, and the padding from which candidates are built.

use std::ops::RangeInclusive;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::generate::{Domain, Shape};
use crate::model::value::{Kind, Value};
use crate::unicode::{self, CharSet, Unit};

/// Characters that programs rarely treat specially, in order of preference within each UTF-8 width.
const PREFERRED_PADDING: &str = "a0Zxb1A\u{E9}\u{416}\u{4E2D}\u{3042}\u{1F600}\u{20BB7}";
/// The code point ranges whose UTF-8 encodings have 1, 2, 3 and 4 bytes.
const RANGES_BY_UTF8_WIDTH: [RangeInclusive<u32>; 4] =
    [0..=0x7F, 0x80..=0x7FF, 0x800..=0xFFFF, 0x1_0000..=0x10_FFFF];
/// Maximum number of members per UTF-8 width that are scanned for letters and digits.
const MAX_LETTER_CANDIDATES: usize = 256;

/// The smallest unit of a string that a search adds or removes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Atom {
    Char(char),
    /// One byte of an invalid UTF-8 sequence.
    Byte(u8),
}

pub(super) type Text = Vec<Atom>;

impl Atom {
    pub fn len_utf8(self) -> usize {
        self.as_char().map_or(1, char::len_utf8)
    }

    pub fn as_char(self) -> Option<char> {
        match self {
            Self::Char(c) => Some(c),
            Self::Byte(_) => None,
        }
    }
}

pub(super) fn decode_atoms(bytes: &[u8]) -> Text {
    let mut text = Text::with_capacity(bytes.len());
    for chunk in ByteSlice::utf8_chunks(bytes) {
        text.extend(chunk.valid().chars().map(Atom::Char));
        text.extend(chunk.invalid().iter().copied().map(Atom::Byte));
    }
    text
}

pub(super) fn collect_atoms(chars: impl IntoIterator<Item = char>) -> Text {
    chars.into_iter().map(Atom::Char).collect()
}

pub(super) fn encode_value(text: &[Atom]) -> Value {
    let mut bytes = Vec::with_capacity(text.len());
    for &atom in text {
        match atom {
            Atom::Char(c) => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Atom::Byte(byte) => bytes.push(byte),
        }
    }
    Value::text(bytes)
}

pub(super) fn count_bytes(text: &[Atom]) -> usize {
    text.iter().map(|atom| atom.len_utf8()).sum()
}

/// Returns `text` with the atom at `index` replaced by `replacement`.
pub(super) fn replace_atom(text: &[Atom], index: usize, replacement: &[Atom]) -> Text {
    [&text[..index], replacement, &text[index + 1..]].concat()
}

#[derive(Debug, Clone)]
pub(super) struct SearchSpace<'a> {
    pub domain: &'a Domain,
    pub chars: &'a CharSet,
    pub length_range: RangeInclusive<usize>,
    pub unit: Unit,
    /// The atom that replaces characters irrelevant to the failure.
    pub padding_atom: Atom,
    /// The partition's candidate padding characters, in ascending UTF-8 width.
    padding_chars: Vec<char>,
    scope: SearchScope,
}

#[derive(Debug, Clone, PartialEq)]
enum SearchScope {
    Members,
    /// The failing value is outside the partition, as a static value can be. Its characters that
    /// the partition lacks are treated as padding in membership tests.
    WithNonMembers(CharSet),
    /// Strings of the partition's characters, without its maximum length.
    Unbounded,
}

impl<'a> SearchSpace<'a> {
    /// Returns the space of the members of `domain`, or `None` if they are not strings.
    pub fn new(domain: &'a Domain) -> Option<Self> {
        let Shape::Text { chars, length: length_range, unit } = domain.get_shape() else {
            return None;
        };
        let padding_chars = select_padding_chars(chars);
        let padding_atom = Atom::Char(*padding_chars.first()?);
        Some(Self {
            domain,
            chars,
            length_range,
            unit,
            padding_atom,
            padding_chars,
            scope: SearchScope::Members,
        })
    }

    /// Returns the space in which `failing_value` is minimized, or `None` if it is not text.
    pub fn from_failing_value(failing_value: &Value, domain: &'a Domain) -> Option<Self> {
        let mut space = Self::new(domain).filter(|_| failing_value.kind() == Kind::Text)?;
        if !domain.contains(failing_value) {
            let value_chars: CharSet = failing_value.bytes().chars().unique().collect();
            space.scope = SearchScope::WithNonMembers(value_chars.difference(space.chars));
        }
        Some(space)
    }

    /// Replaces the partition's maximum length with `max_length` code points.
    pub fn with_max_length(self, max_length: usize) -> Self {
        let length_range = *self.length_range.start()..=max_length;
        Self { length_range, unit: Unit::CodePoints, scope: SearchScope::Unbounded, ..self }
    }

    pub fn contains(&self, text: &[Atom]) -> bool {
        match &self.scope {
            SearchScope::Members => self.domain.contains(&encode_value(text)),
            SearchScope::WithNonMembers(non_members) => {
                let replace_non_member = |&atom: &Atom| match atom {
                    Atom::Char(c) if !non_members.contains(c) => atom,
                    _ => self.padding_atom,
                };
                self.domain
                    .contains(&encode_value(&text.iter().map(replace_non_member).collect_vec()))
            }
            SearchScope::Unbounded => self.length_range.contains(&text.len()),
        }
    }

    /// Returns the candidate padding characters other than `padding_atom`.
    pub fn iter_other_padding_atoms(&self) -> impl Iterator<Item = Atom> + Clone + '_ {
        self.padding_chars.iter().map(|&c| Atom::Char(c)).filter(|&atom| atom != self.padding_atom)
    }

    /// Returns the preferred padding character with a UTF-8 encoding of `width` bytes.
    pub fn find_padding_atom(&self, width: usize) -> Option<Atom> {
        [self.padding_atom]
            .into_iter()
            .chain(self.iter_other_padding_atoms())
            .find(|atom| atom.len_utf8() == width)
    }

    pub fn build_padding(&self, atom_count: usize) -> Text {
        vec![self.padding_atom; atom_count]
    }

    /// Returns the number of copies of `atom` that can be added to `text` within the maximum
    /// length.
    pub fn count_free_slots(&self, text: &[Atom], atom: Atom) -> usize {
        self.length_range.end().saturating_sub(self.measure_length(text))
            / self.measure_length(&[atom]).max(1)
    }

    /// Appends padding to `text` up to the minimum length.
    pub fn pad_text_end(&self, text: &[Atom]) -> Text {
        [text, &self.build_padding(self.count_missing_atoms(text))].concat()
    }

    /// Prepends padding to `text` up to the minimum length.
    pub fn pad_text_start(&self, text: &[Atom]) -> Text {
        // A leading combining mark forms one grapheme with the last padding character, so a second
        // pass may be needed.
        let padded_text = [&self.build_padding(self.count_missing_atoms(text)), text].concat();
        [self.build_padding(self.count_missing_atoms(&padded_text)), padded_text].concat()
    }

    /// Adds one padding atom at each end of `text`, then pads to the minimum length.
    pub fn pad_both_ends(&self, text: &[Atom]) -> Text {
        self.pad_text_end(&[&[self.padding_atom], text, &[self.padding_atom]].concat())
    }

    /// Builds the shortest padding of at least `byte_count` bytes that fits before `tail` within
    /// the maximum length. Wider characters are used only if copies of `padding_atom` would exceed
    /// that length.
    pub fn build_padding_bytes(&self, byte_count: usize, tail: &[Atom]) -> Text {
        let padding_width = self.padding_atom.len_utf8();
        let mut text = self.build_padding(
            byte_count.div_ceil(padding_width).min(self.count_free_slots(tail, self.padding_atom)),
        );
        let mut missing_byte_count = byte_count.saturating_sub(text.len() * padding_width);
        let max_width = match self.unit {
            Unit::Bytes => padding_width,
            Unit::Utf16 => 3,
            Unit::CodePoints | Unit::Graphemes => 4,
        };
        let wider_atoms =
            (padding_width + 1..=max_width).filter_map(|width| self.find_padding_atom(width));
        let wider_atoms = wider_atoms.collect_vec();
        for slot in &mut text {
            let sufficient_atom = wider_atoms
                .iter()
                .find(|atom| atom.len_utf8() - padding_width >= missing_byte_count);
            let Some(&atom) =
                sufficient_atom.or(wider_atoms.last()).filter(|_| missing_byte_count > 0)
            else {
                break;
            };
            *slot = atom;
            missing_byte_count = missing_byte_count.saturating_sub(atom.len_utf8() - padding_width);
        }
        text
    }

    /// Returns `text` with a simpler character at `index`, or `None` if the search space has no
    /// such string.
    pub fn simplify_atom(&self, text: &[Atom], index: usize) -> Option<Text> {
        let atom = text[index];
        [self.padding_atom]
            .into_iter()
            .chain(
                self.iter_other_padding_atoms()
                    .filter(|other_atom| other_atom.len_utf8() <= atom.len_utf8()),
            )
            .take_while(|&simpler_atom| simpler_atom != atom)
            .map(|simpler_atom| replace_atom(text, index, &[simpler_atom]))
            .find(|candidate| self.contains(candidate))
    }

    fn measure_length(&self, text: &[Atom]) -> usize {
        self.unit.measure(encode_value(text).bytes())
    }

    fn count_missing_atoms(&self, text: &[Atom]) -> usize {
        let missing_length = self.length_range.start().saturating_sub(self.measure_length(text));
        missing_length.div_ceil(self.measure_length(&[self.padding_atom]).max(1))
    }
}

/// Selects up to 4 members of `chars` per UTF-8 width, preferring letters and digits.
fn select_padding_chars(chars: &CharSet) -> Vec<char> {
    let is_alphanumeric = |c: &char| unicode::category(*c).starts_with(['L', 'N']);
    let members_by_width = RANGES_BY_UTF8_WIDTH
        .map(|code_point_range| chars.intersection(&CharSet::from_ranges([code_point_range])));
    let select_members = |members: &CharSet| {
        let preferred_chars = PREFERRED_PADDING.chars().filter(|&c| members.contains(c));
        let alphanumerics = members.iter().take(MAX_LETTER_CANDIDATES).filter(is_alphanumeric);
        let fallback_ranks = [members.len() / 2, members.len().saturating_sub(1), 0];
        let fallbacks = fallback_ranks.into_iter().filter_map(|rank| members.nth(rank));
        preferred_chars.chain(alphanumerics).chain(fallbacks).unique().take(4).collect_vec()
    };
    members_by_width.iter().flat_map(select_members).collect()
}
