//! Determines which values a [`Cause`] covers.

use std::cmp::Ordering;

use bstr::ByteSlice;
use itertools::Itertools;
use rust_decimal::Decimal;

use super::space::{Atom, SearchSpace, Text, decode_atoms, encode_value};
use crate::generate::Domain;
use crate::model::cause::{Cause, MatchPosition, Spacing, ValueRange};
use crate::model::value::{Kind, Value};
use crate::unicode::{CharSet, Unit};

impl ValueRange {
    pub(super) fn new(from: &Value, to: &Value) -> Self {
        let (kind, from, to) = (from.kind(), Value::text(from.bytes()), Value::text(to.bytes()));
        Self { kind, from, to, is_unbounded_below: false, is_unbounded_above: false }
    }

    pub(super) fn is_closed(&self) -> bool {
        !self.is_unbounded_above && !self.is_unbounded_below
    }

    /// Returns this range with both bounds closed, so that it covers no value beyond the partition.
    pub(super) fn to_closed(&self) -> Self {
        Self { is_unbounded_below: false, is_unbounded_above: false, ..self.clone() }
    }

    fn contains(&self, value: &Value, domain: &Domain) -> bool {
        let parse_number = |value: &Value| value.as_str()?.parse::<Decimal>().ok();
        let compare_to_bound = |bound: &Value| match value.kind() {
            _ if value.bytes() == bound.bytes() => Some(Ordering::Equal),
            Kind::Number => Some(parse_number(value)?.cmp(&parse_number(bound)?)),
            Kind::Date => Some(
                domain.find_rank(value)?.cmp(&domain.find_rank(&Value::date(bound.as_str()?))?),
            ),
            Kind::Text => None,
        };
        (self.is_unbounded_below || compare_to_bound(&self.from).is_some_and(Ordering::is_ge))
            && (self.is_unbounded_above || compare_to_bound(&self.to).is_some_and(Ordering::is_le))
    }
}

impl MatchPosition {
    /// Returns true if `is_match` accepts the windows of `window_length` atoms that this position
    /// selects in `text`.
    fn matches_window(
        self,
        text: &[Atom],
        window_length: usize,
        is_match: impl Fn(&[Atom]) -> bool,
    ) -> bool {
        let mut windows = text.windows(window_length.max(1));
        let (first_window, last_window) = (windows.clone().next(), windows.clone().next_back());
        match self {
            Self::Anywhere => windows.any(is_match),
            Self::First => first_window.is_some_and(is_match),
            Self::Last => last_window.is_some_and(is_match),
            Self::FirstOrLast => first_window.into_iter().chain(last_window).any(is_match),
            Self::Alone => text.len() == window_length && is_match(text),
            Self::Throughout => first_window.is_some() && windows.all(is_match),
        }
    }
}

impl Cause {
    /// Creates a cause that covers only `value`.
    pub fn from_value(value: &Value) -> Self {
        Self::Values(vec![ValueRange::new(value, value)])
    }

    /// Creates a cause that covers every value of `domain`.
    pub fn from_domain(domain: &Domain) -> Self {
        Self::WholePartition {
            members: blake3::hash(domain.definition().as_bytes()).to_hex()[..16].into(),
        }
    }

    /// Returns true if this cause could explain a failure of `value`, which belongs to `domain`.
    pub fn covers(&self, value: &Value, domain: &Domain) -> bool {
        let decode_text = || decode_atoms(value.bytes());
        let measure_length = |unit: &Option<Unit>| unit.unwrap_or_default().measure(value.bytes());
        match self {
            Self::Values(ranges) => ranges.iter().any(|range| range.contains(value, domain)),
            Self::WholePartition { .. } => {
                *self == Self::from_domain(domain) && domain.contains(value)
            }
            _ if value.kind() != Kind::Text => false,
            Self::Characters { position, .. } => {
                position.matches_window(&decode_text(), 1, |window| self.is_triggered_by(window[0]))
            }
            Self::Sequence { texts, wildcard_indexes, spacing, position } => {
                let text = decode_text();
                texts.iter().any(|sequence| {
                    contains_sequence(
                        &text,
                        &decode_atoms(sequence.bytes()),
                        wildcard_indexes,
                        *spacing,
                        *position,
                    )
                })
            }
            Self::IllFormed => value.as_str().is_none(),
            Self::Length { from, to, unit, .. } => {
                (*from..=to.unwrap_or(usize::MAX)).contains(&measure_length(unit))
            }
            Self::Periodic { period, from, to, unit } => {
                let remainder =
                    measure_length(unit).checked_sub(*from).filter(|_| measure_length(unit) > 0);
                remainder
                    .and_then(|remainder| remainder.checked_rem(*period))
                    .is_some_and(|remainder| from + remainder <= *to)
            }
            Self::Alignment { offset, unit, repeats: is_periodic } => {
                has_split_character(&decode_text(), *offset, *unit, *is_periodic)
            }
            Self::Long { texts, min_byte_count } => {
                value.bytes().len() >= *min_byte_count
                    && texts.iter().any(|text| value.bytes().contains_str(text.bytes()))
            }
            Self::Masked { cause, masking_char } => {
                cause.covers(value, domain)
                    && masking_char.is_none_or(|masking_char| {
                        !decode_text().contains(&Atom::Char(masking_char))
                    })
            }
            Self::Undetermined => false,
        }
    }

    /// Returns a minimally changed `failing_value` that this cause does not cover, if `domain` has
    /// one. If the result still fails, this cause was masking another.
    pub fn remove_trigger_from_value(
        &self,
        failing_value: &Value,
        domain: &Domain,
    ) -> Option<Value> {
        let space = SearchSpace::from_failing_value(failing_value, domain)?;
        let text = decode_atoms(failing_value.bytes());
        let padding_atoms =
            [space.padding_atom].into_iter().chain(space.iter_other_padding_atoms());
        let substituted_texts = padding_atoms
            .filter(|&padding_atom| !self.is_triggered_by(padding_atom))
            .map(|padding_atom| {
                text.iter()
                    .map(|&atom| if self.is_triggered_by(atom) { padding_atom } else { atom })
                    .collect_vec()
            });
        let halved_lengths =
            std::iter::successors(Some(text.len()), |length| (*length > 1).then_some(length / 2));
        let truncated_candidates = [text.len().saturating_sub(1)].into_iter().chain(halved_lengths);
        let truncated_candidates =
            truncated_candidates.map(|length| space.pad_text_end(&text[..length]));
        let is_uncovered = |candidate: &Text| {
            space.contains(candidate) && !self.covers(&encode_value(candidate), domain)
        };
        substituted_texts
            .chain(truncated_candidates)
            .find(is_uncovered)
            .map(|candidate| encode_value(&candidate))
    }

    /// Returns this cause weakened so that `passed_value` does not contradict it, or `None` if
    /// there is no contradiction.
    pub fn weaken_cause_for_pass(&self, passed_value: &Value, domain: &Domain) -> Option<Self> {
        let build_masked_cause =
            |cause: &Self| Self::Masked { cause: Box::new(cause.clone()), masking_char: None };
        match self {
            Self::Masked { masking_char: None, .. } => None,
            Self::Sequence { texts, spacing, position, .. } => {
                let (spacing, position) = (*spacing, *position);
                let exact_cause = Self::Sequence {
                    texts: texts.clone(),
                    wildcard_indexes: Vec::new(),
                    spacing,
                    position,
                };
                exact_cause.covers(passed_value, domain).then(|| build_masked_cause(self))
            }
            _ if !self.covers(passed_value, domain) => None,
            Self::Masked { cause, .. } => Some(build_masked_cause(cause)),
            Self::Characters { .. } | Self::IllFormed | Self::Alignment { .. } => {
                Some(build_masked_cause(self))
            }
            _ => Some(Self::Undetermined),
        }
    }

    /// Weakens this cause for `passed_value` as [`Cause::weaken_cause_for_pass`] does, but the
    /// result still covers the failures assigned to this cause.
    pub fn amend_cause_for_pass(&self, passed_value: &Value, domain: &Domain) -> Option<Self> {
        let cause = match self {
            // These causes apply only to padding characters, so a non-ASCII value does not
            // contradict them.
            Self::Length { unit: None, .. }
            | Self::Periodic { unit: None, .. }
            | Self::Long { .. }
                if !passed_value.bytes().is_ascii() =>
            {
                return None;
            }
            _ => self.weaken_cause_for_pass(passed_value, domain)?,
        };
        Some(match cause {
            Self::Undetermined => {
                Self::Masked { cause: Box::new(self.to_closed()), masking_char: None }
            }
            weakened_cause => weakened_cause,
        })
    }

    /// Returns true if this cause predicts that certain values always fail.
    pub fn can_be_contradicted(&self) -> bool {
        !matches!(self, Self::Undetermined | Self::Masked { masking_char: None, .. })
    }

    /// Returns the values and ranges that this cause lists.
    pub fn get_ranges(&self) -> &[ValueRange] {
        match self {
            Self::Values(ranges) => ranges,
            Self::Masked { cause, .. } => cause.get_ranges(),
            _ => &[],
        }
    }

    /// Returns this cause with each open-ended threshold converted to a closed range.
    pub(super) fn to_closed(&self) -> Self {
        match self {
            Self::Values(ranges) => {
                Self::Values(ranges.iter().map(ValueRange::to_closed).collect())
            }
            other_cause => other_cause.clone(),
        }
    }

    /// Returns the characters that fail at any position.
    pub fn get_failing_characters(&self) -> CharSet {
        match self {
            Self::Characters { listed_chars, class, position: MatchPosition::Anywhere } => class
                .as_ref()
                .map_or_else(|| listed_chars.clone(), |class| class.members.union(listed_chars)),
            Self::Masked { cause, .. } => cause.get_failing_characters(),
            _ => CharSet::default(),
        }
    }

    /// Returns true if removing every occurrence of `atom` is a way to remove this cause from a
    /// value.
    pub(super) fn is_triggered_by(&self, atom: Atom) -> bool {
        match self {
            Self::Characters { listed_chars, class, .. } => atom.as_char().is_some_and(|c| {
                listed_chars.contains(c)
                    || class.as_ref().is_some_and(|class| class.members.contains(c))
            }),
            Self::Sequence { texts, wildcard_indexes, .. } => texts.iter().any(|sequence| {
                let sequence = decode_atoms(sequence.bytes());
                (0..sequence.len())
                    .rfind(|index| !wildcard_indexes.contains(index))
                    .map(|index| sequence[index])
                    == Some(atom)
            }),
            Self::IllFormed => atom.as_char().is_none(),

            Self::Masked { cause, .. } => cause.is_triggered_by(atom),
            _ => false,
        }
    }
}

fn contains_sequence(
    text: &[Atom],
    sequence: &[Atom],
    wildcard_indexes: &[usize],
    spacing: Spacing,
    position: MatchPosition,
) -> bool {
    let mut remaining_atoms = text.iter();
    match spacing {
        Spacing::Adjacent => position.matches_window(text, sequence.len(), |window| {
            window.iter().zip(sequence).enumerate().all(|(index, (text_atom, sequence_atom))| {
                text_atom == sequence_atom || wildcard_indexes.contains(&index)
            })
        }),
        Spacing::InOrder => {
            sequence.iter().all(|expected_atom| remaining_atoms.contains(expected_atom))
        }
        Spacing::AnyOrder => {
            sequence.iter().counts().into_iter().all(|(expected_atom, required_count)| {
                text.iter().filter(|&atom| atom == expected_atom).count() >= required_count
            })
        }
    }
}

fn has_split_character(text: &[Atom], offset: usize, unit: Unit, is_periodic: bool) -> bool {
    let count_code_units = |atom: &Atom| match unit {
        Unit::Utf16 => atom.as_char().map_or(1, char::len_utf16),
        _ => atom.len_utf8(),
    };
    let is_boundary =
        |position: usize| position == offset || is_periodic && position.is_multiple_of(offset);
    let end_offsets = text.iter().scan(0, |end, atom| {
        *end += count_code_units(atom);
        Some(*end)
    });
    [0].into_iter()
        .chain(end_offsets)
        .tuple_windows()
        .any(|(start, end)| (start + 1..end).any(is_boundary))
}
