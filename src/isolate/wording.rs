//! Formats each search result as one sentence that states only what the probes showed.

use std::fmt::{self, Display};

use itertools::Itertools;

use super::space::{Atom, decode_atoms};
use super::{MaxLengthResult, SweepResult};
use crate::model::cause::{Cause, CharacterClass, MatchPosition, Spacing, ValueRange};
use crate::model::value::{Kind, Value};
use crate::unicode::{CharSet, Unit, describe_char, escape_and_truncate};

/// Maximum number of characters, sequences or values that are listed individually.
const MAX_NAMED_ITEMS: usize = 4;
/// Maximum number of code point ranges that are listed.
const MAX_LISTED_RANGES: usize = 12;
/// Maximum display width of a quoted value.
const MAX_QUOTED_COLUMNS: usize = 40;

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Characters { listed_chars, class, position } => {
                let alternatives = class
                    .iter()
                    .map(CharacterClass::to_string)
                    .chain(format_characters(listed_chars))
                    .join(", or ");
                write!(f, "Fails when {}", format_position(&alternatives, *position))
            }
            Self::Sequence { texts, wildcard_indexes, spacing, position } => {
                let alternatives = format_sequences(texts, *spacing);
                write!(
                    f,
                    "Fails when {}{}",
                    format_position(&alternatives, *position),
                    format_wildcard_note(texts, wildcard_indexes)
                )
            }
            Self::IllFormed => f.write_str("Fails when the value is not well-formed UTF-8"),
            Self::Length { to: Some(0), .. } => f.write_str("Fails when the value is empty"),
            Self::Length { from, to, unit, passing_length } => {
                match to {
                    None => {
                        write!(f, "Fails at a length of {} or more", format_length(*from, *unit))?
                    }
                    Some(to) if to == from => {
                        write!(f, "Fails at a length of exactly {}", format_length(*to, *unit))?
                    }
                    Some(to) => {
                        write!(f, "Fails at a length of {from} to {}", format_length(*to, *unit))?
                    }
                }
                match (passing_length, to) {
                    (Some(passing_length), None) => write!(f, "; {passing_length} passes"),
                    (Some(passing_length), Some(_)) => {
                        write!(f, "; {passing_length} passes, and so do values just longer")
                    }
                    (None, Some(_)) => f.write_str("; values just longer pass"),
                    (None, None) => Ok(()),
                }
            }
            Self::Periodic { period, from, to, unit } => {
                let remainder = match (from, to) {
                    (0, 0) => String::new(),
                    _ if from == to => format!("{from} more than "),
                    _ => format!("{from} to {to} more than "),
                };
                write!(
                    f,
                    "Fails when the length is {remainder}a multiple of {}",
                    format_length(*period, *unit)
                )
            }
            Self::Alignment { offset, unit, repeats: is_periodic } => {
                let subject = if *unit == Unit::Utf16 {
                    "a surrogate pair"
                } else {
                    "a multi-byte character"
                };
                let boundary = if *is_periodic { "a multiple of" } else { "the boundary after" };
                write!(
                    f,
                    "Fails on alignment, when {subject} straddles {boundary} {}",
                    unit.format_length(*offset)
                )
            }
            Self::Long { texts, min_byte_count: byte_count } => write!(
                f,
                "Fails when a long value contains {}; among plain characters, from a length of {}",
                format_sequences(texts, Spacing::Adjacent),
                Unit::Bytes.format_length(*byte_count)
            ),
            Self::Values(ranges) => {
                write!(
                    f,
                    "Fails when the value is {}",
                    join_alternatives(ranges.iter().map(format_value_range).collect())
                )?;
                if self.exceeds_range_limit() {
                    f.write_str("; the probes do not settle which others fail")?;
                }
                Ok(())
            }
            Self::Masked { cause, masking_char: Some(masking_char) } => {
                write!(f, "{cause}, unless {} masks it", describe_char(*masking_char))
            }
            Self::Masked { cause, masking_char: None } => match format_extent(cause) {
                Some(extent) => {
                    write!(f, "{}: some values fail and some pass {extent}", Self::Undetermined)
                }
                None => write!(f, "{cause}, though not always: some such values pass"),
            },
            Self::WholePartition { .. } => {
                f.write_str("Fails on every value of the partition that was tried")
            }
            Self::Undetermined => f.write_str("The probes do not settle the cause"),
        }
    }
}

impl Display for CharacterClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (all {} that were tried fail)", self.name, self.tested_count)
    }
}

impl Display for SweepResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (failing_count, untested_count) = (self.failing_chars.len(), self.untested_chars.len());
        // Rounded down, so that only a complete sweep is reported as complete.
        let permille = u64::from(self.covered_count) * 1000 / u64::from(self.total_count.max(1));
        match permille {
            1000 => write!(f, "all {} characters covered", self.total_count)?,
            _ => write!(
                f,
                "{}.{}% of {} characters covered",
                permille / 10,
                permille % 10,
                self.total_count
            )?,
        }
        if failing_count > 0 {
            write!(
                f,
                ", {failing_count} failing{}",
                if self.is_exact { "" } else { " (not exact)" }
            )?;
        }
        if untested_count > 0 {
            write!(f, ", {untested_count} could not be sent")?;
        }
        Ok(())
    }
}

impl Display for MaxLengthResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let length = format_length(self.length, self.unit);
        if self.is_limited {
            write!(f, "The longest value that is accepted has {length}")
        } else {
            write!(f, "A value of {length} is accepted, and none longer could be tried")
        }
    }
}

/// Formats the extent of the failures, for a cause that no longer explains them once it has
/// exceptions.
fn format_extent(cause: &Cause) -> Option<String> {
    match cause {
        Cause::Values(ranges) => Some(format!(
            "among these: {}",
            join_alternatives(ranges.iter().map(format_value_range).collect())
        )),
        Cause::Length { from, to: None, unit, .. } => {
            Some(format!("at a length of {} or more", format_length(*from, *unit)))
        }
        Cause::WholePartition { .. } => Some("in the partition".into()),
        _ => None,
    }
}

fn format_position(subject: &str, position: MatchPosition) -> String {
    match position {
        MatchPosition::Anywhere => format!("the value contains {subject}"),
        MatchPosition::First => format!("the value starts with {subject}, in first position"),
        MatchPosition::Last => format!("the value ends with {subject}, in last position"),
        MatchPosition::FirstOrLast => {
            format!("the value starts or ends with {subject}, in first or last position")
        }
        MatchPosition::Throughout => format!("every character of the value is {subject}"),
        MatchPosition::Alone => format!("the value is {subject} alone"),
    }
}

fn format_characters(listed_chars: &CharSet) -> Option<String> {
    if listed_chars.len() as usize <= MAX_NAMED_ITEMS {
        return (!listed_chars.is_empty())
            .then(|| join_alternatives(listed_chars.iter().map(describe_char).collect()));
    }
    let format_range = |range: std::ops::RangeInclusive<u32>| match range.into_inner() {
        (first_code_point, last_code_point) if first_code_point == last_code_point => {
            format!("U+{first_code_point:04X}")
        }
        (first_code_point, last_code_point) => {
            format!("U+{first_code_point:04X}..U+{last_code_point:04X}")
        }
    };
    let suffix =
        if listed_chars.iter_ranges().len() > MAX_LISTED_RANGES { " and more" } else { "" };
    let ranges = listed_chars.iter_ranges().take(MAX_LISTED_RANGES).map(format_range).join(", ");
    Some(format!("any of {} code points: {ranges}{suffix}", listed_chars.len()))
}

fn join_alternatives(mut items: Vec<String>) -> String {
    if items.len() > MAX_NAMED_ITEMS {
        let omitted_items = items.split_off(MAX_NAMED_ITEMS - 1);
        items.push(format!("any of {} more", omitted_items.len()));
    }
    match items.split_last() {
        Some((last_item, [])) => last_item.clone(),
        Some((last_item, other_items)) => format!("{} or {last_item}", other_items.join(", ")),
        None => String::new(),
    }
}

fn format_atom(atom: Atom) -> String {
    match atom {
        Atom::Char(c) => describe_char(c),
        Atom::Byte(byte) => format!("the byte 0x{byte:02X}"),
    }
}

/// Formats the first of `texts` in full and the others in abbreviated form.
fn format_sequences(texts: &[Value], spacing: Spacing) -> String {
    let format_abbreviated_sequence = |text: &Value| match text.as_str() {
        Some(text) if !text.is_ascii() && text.chars().count() <= MAX_NAMED_ITEMS => {
            text.chars().map(|c| format!("U+{:04X}", u32::from(c))).join(" ")
        }
        _ => quote_value(text),
    };
    match texts {
        [] => String::new(),
        [text] => format_sequence(text, spacing),
        [first_text, other_texts @ ..] => {
            let other_texts =
                join_alternatives(other_texts.iter().map(format_abbreviated_sequence).collect());
            format!("{}, or likewise {other_texts}", format_sequence(first_text, spacing))
        }
    }
}

fn format_sequence(text: &Value, spacing: Spacing) -> String {
    let atoms = decode_atoms(text.bytes());
    match (&atoms[..], spacing) {
        ([atom], _) => format_atom(*atom),
        ([first_atom, ..], _) if atoms.iter().all_equal() => {
            let spacing_text = if spacing == Spacing::Adjacent { "in a row" } else { "anywhere" };
            format!("{} {} times {spacing_text}", format_atom(*first_atom), atoms.len())
        }
        ([first_atom, second_atom], Spacing::Adjacent) => {
            format!("the sequence {} then {}", format_atom(*first_atom), format_atom(*second_atom))
        }
        ([first_atom, second_atom], Spacing::AnyOrder) => {
            format!("both {} and {} anywhere", format_atom(*first_atom), format_atom(*second_atom))
        }
        ([first_atom, second_atom], Spacing::InOrder) => {
            format!(
                "{} and, anywhere after it, {}",
                format_atom(*first_atom),
                format_atom(*second_atom)
            )
        }
        (_, Spacing::AnyOrder) => format!("all the characters of {} anywhere", quote_value(text)),
        (_, Spacing::Adjacent) => format!("the sequence {}", quote_value(text)),
        _ => format!("the characters of {} anywhere, in that order", quote_value(text)),
    }
}

fn format_wildcard_note(texts: &[Value], wildcard_indexes: &[usize]) -> String {
    let atoms = texts.first().map(|text| decode_atoms(text.bytes())).unwrap_or_default();
    match wildcard_indexes.first().and_then(|&index| atoms.get(index)?.as_char()) {
        Some(c) => format!(
            "; some other characters in place of {} fail too",
            quote_value(&Value::text(c.to_string()))
        ),
        None => String::new(),
    }
}

fn format_value_range(range: &ValueRange) -> String {
    let [from, to] =
        [&range.from, &range.to].map(|end| escape_and_truncate(end.bytes(), MAX_QUOTED_COLUMNS));
    let kind = range.kind;
    let (above_word, below_word) =
        if kind == Kind::Date { ("later", "earlier") } else { ("above", "below") };
    match range {
        ValueRange { is_unbounded_above: true, .. } => format!("{from} or {above_word}"),
        ValueRange { is_unbounded_below: true, .. } => format!("{to} or {below_word}"),
        _ if range.from == range.to && kind == Kind::Text => quote_value(&range.from),
        _ if range.from == range.to => from.to_string(),
        _ => format!("from {from} to {to}"),
    }
}

fn quote_value(value: &Value) -> String {
    format!("\"{}\"", escape_and_truncate(value.bytes(), MAX_QUOTED_COLUMNS))
}

fn format_length(length: usize, unit: Option<Unit>) -> String {
    let format_character_count =
        || format!("{length} character{}", if length == 1 { "" } else { "s" });
    unit.map_or_else(format_character_count, |unit| unit.format_length(length))
}
