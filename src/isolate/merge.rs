//! Merges two causes with the same symptom if they describe one fault.

use itertools::Itertools;

use super::hypothesis::CharacterGroup;
use super::space::{Atom, decode_atoms};
use crate::model::cause::{Cause, CharacterClass, Spacing, ValueRange};
use crate::model::value::Value;
use crate::unicode::CharSet;

/// Maximum size of a small class. A larger class is a separate fault and merges with no non-member.
const MAX_SMALL_CLASS_SIZE: u32 = 64;

/// Maximum number of sequences, values or ranges in a short list. A longer list is a sample of a
/// general rule, and each run finds different items.
const MAX_SHORT_LIST_LENGTH: usize = 4;

impl Cause {
    /// Returns true if this cause lists at most `MAX_SMALL_CLASS_SIZE` characters or
    /// `MAX_SHORT_LIST_LENGTH` other items, so that an additional item is significant.
    pub fn is_short_list(&self) -> bool {
        match self {
            Self::Characters { listed_chars, .. } => listed_chars.len() <= MAX_SMALL_CLASS_SIZE,
            Self::Values(ranges) => ranges.len() <= MAX_SHORT_LIST_LENGTH,
            Self::Sequence { texts, .. } | Self::Long { texts, .. } => {
                texts.len() <= MAX_SHORT_LIST_LENGTH
            }
            Self::Masked { cause, .. } => cause.is_short_list(),
            _ => false,
        }
    }

    /// Returns true if this cause lists more than `MAX_SHORT_LIST_LENGTH` ranges, which are then
    /// only examples.
    pub fn exceeds_range_limit(&self) -> bool {
        self.get_ranges().len() > MAX_SHORT_LIST_LENGTH
    }

    /// Returns a cause that combines `self` and `other`, or `None` if they appear to be different
    /// faults.
    pub fn merge_cause(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            _ if self == other => Some(self.clone()),
            (
                Self::Characters { listed_chars, class, position },
                Self::Characters {
                    listed_chars: other_chars,
                    class: other_class,
                    position: other_position,
                },
            ) if position == other_position => {
                let (listed_chars, class) =
                    merge_character_sets((listed_chars, class), (other_chars, other_class))?;
                Some(Self::Characters { listed_chars, class, position: *position })
            }
            (
                Self::Sequence { texts, wildcard_indexes, spacing, position },
                Self::Sequence {
                    texts: other_texts,
                    wildcard_indexes: other_wildcard_indexes,
                    spacing: other_spacing,
                    position: other_position,
                },
            ) if (spacing, position) == (other_spacing, other_position) => {
                let wildcard_indexes = wildcard_indexes
                    .iter()
                    .chain(other_wildcard_indexes)
                    .copied()
                    .sorted()
                    .dedup()
                    .collect_vec();
                let mut pairs = texts.iter().cartesian_product(other_texts);
                pairs.any(|(a, b)| are_similar_sequences(a, b, &wildcard_indexes, *spacing)).then(
                    || Self::Sequence {
                        texts: texts.iter().chain(other_texts).unique().cloned().collect(),
                        wildcard_indexes,
                        spacing: *spacing,
                        position: *position,
                    },
                )
            }
            (
                Self::Length { from, to, unit, .. },
                Self::Length { from: other_from, to: other_to, unit: other_unit, .. },
            ) if (from, to) == (other_from, other_to)
                && (unit.is_none() || other_unit.is_none()) =>
            {
                Some(if unit.is_some() { self } else { other }.clone())
            }
            (
                Self::Long { texts, min_byte_count: byte_count },
                Self::Long { texts: other_texts, min_byte_count: other_byte_count },
            ) if byte_count.abs_diff(*other_byte_count) < char::MAX.len_utf8() => {
                let texts = texts.iter().chain(other_texts).unique().cloned().collect();
                Some(Self::Long { texts, min_byte_count: *byte_count.max(other_byte_count) })
            }
            (Self::Values(ranges), Self::Values(other_ranges)) => {
                merge_ranges(ranges, other_ranges)
            }
            (
                Self::Masked { cause, masking_char },
                Self::Masked { cause: other_cause, masking_char: other_masking_char },
            ) => {
                let masking_char = masking_char.filter(|_| masking_char == other_masking_char);
                Some(Self::Masked {
                    cause: Box::new(cause.merge_cause(other_cause)?),
                    masking_char,
                })
            }
            (Self::Masked { cause, masking_char }, unmasked)
            | (unmasked, Self::Masked { cause, masking_char }) => Some(Self::Masked {
                cause: Box::new(cause.merge_cause(unmasked)?),
                masking_char: *masking_char,
            }),
            _ => None,
        }
    }
}

type ListedAndClass<'a> = (&'a CharSet, &'a Option<CharacterClass>);

fn merge_character_sets(
    a: ListedAndClass,
    b: ListedAndClass,
) -> Option<(CharSet, Option<CharacterClass>)> {
    let is_subset = |a: &CharSet, b: &CharSet| a.difference(b).is_empty();
    let class = match (a.1, b.1) {
        (Some(a), Some(b)) if is_subset(&b.members, &a.members) => Some(a),
        (Some(a), Some(b)) if is_subset(&a.members, &b.members) => Some(b),
        (Some(_), Some(_)) => return None,
        (a, b) => a.as_ref().or(b.as_ref()),
    };
    let list_groups = |(listed_chars, class): ListedAndClass| {
        let small_class = class
            .iter()
            .map(|class| &class.members)
            .filter(|set| set.len() <= MAX_SMALL_CLASS_SIZE);
        small_class
            .chain([listed_chars])
            .flat_map(CharSet::iter)
            .map(CharacterGroup::from_char)
            .dedup()
            .collect_vec()
    };
    let is_within_class = |(listed_chars, _): ListedAndClass| {
        class.is_some_and(|class| is_subset(listed_chars, &class.members))
    };
    let are_related = is_within_class(a) && is_within_class(b)
        || list_groups(a).iter().any(|group| list_groups(b).contains(group));
    let listed_chars = a.0.union(b.0);
    let listed_chars =
        class.map_or_else(|| listed_chars.clone(), |class| listed_chars.difference(&class.members));
    are_related.then(|| (listed_chars, class.cloned()))
}

/// Returns true if `a` and `b` have equal or same-group characters at every index outside
/// `wildcard_indexes`. ASCII letters and punctuation often form syntax, so they must be equal
/// unless both sequences repeat a single character. Any two ASCII digits match.
fn are_similar_sequences(
    a: &Value,
    b: &Value,
    wildcard_indexes: &[usize],
    spacing: Spacing,
) -> bool {
    let (mut a, mut b) = (decode_atoms(a.bytes()), decode_atoms(b.bytes()));
    if spacing == Spacing::AnyOrder {
        a.sort_by_key(|atom| atom.as_char());
        b.sort_by_key(|atom| atom.as_char());
    }
    let are_runs = a.iter().all_equal() && b.iter().all_equal();
    let is_similar_at_index = |index: usize| match (a[index], b[index]) {
        (Atom::Char(a), Atom::Char(b)) if are_runs => {
            CharacterGroup::from_char(a) == CharacterGroup::from_char(b)
        }
        (Atom::Char(a), Atom::Char(b)) if a.is_ascii_digit() => b.is_ascii_digit(),
        (Atom::Char(a), Atom::Char(b)) => {
            a == b || !a.is_ascii() && CharacterGroup::from_char(a) == CharacterGroup::from_char(b)
        }
        (a, b) => a.as_char() == b.as_char(),
    };
    let fixed_indexes =
        (0..a.len()).filter(|index| !wildcard_indexes.contains(index)).collect_vec();
    a.len() == b.len()
        && !fixed_indexes.is_empty()
        && fixed_indexes.into_iter().all(is_similar_at_index)
}

/// Merges the closed `ranges` and `other_ranges` into one list. An open-ended range merges only
/// with a range that has the same threshold, regardless of the partition bounds.
fn merge_ranges(ranges: &[ValueRange], other_ranges: &[ValueRange]) -> Option<Cause> {
    let has_same_threshold = |a: &ValueRange, b: &ValueRange| {
        a.is_unbounded_above && b.is_unbounded_above && a.from == b.from
            || a.is_unbounded_below && b.is_unbounded_below && a.to == b.to
    };
    match (ranges, other_ranges) {
        ([a], [b]) if has_same_threshold(a, b) => Some(Cause::Values(ranges.to_vec())),
        _ if ranges.iter().chain(other_ranges).all(ValueRange::is_closed) => {
            let new_ranges = other_ranges.iter().filter(|range| !ranges.contains(range));
            Some(Cause::Values(ranges.iter().chain(new_ranges).cloned().collect()))
        }
        _ => None,
    }
}
