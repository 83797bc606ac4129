//! The frozen encodings that are hashed into finding ids.
//!
//! Stores made by different versions must compute the same id for the same fault. The text here is
//! therefore a hash input that is never displayed and never reworded, although it reads as English.

use std::borrow::Cow;

use itertools::Itertools;

use super::codec::{Stored, StoredName};
use crate::model::cause::{Cause, MatchPosition, Spacing, ValueRange};
use crate::model::charset::CharSet;
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::model::symptom::Symptom;
use crate::model::unit::Unit;
use crate::model::value::{Kind, Value};
use crate::unicode;

/// The maximum number of characters, sequences or values that are encoded individually.
const MAX_LISTED_ITEMS: usize = 4;
const MAX_LISTED_RANGES: usize = 12;
/// The terminal width at which a value is truncated.
const MAX_VALUE_WIDTH: usize = 40;
const UNDETERMINED: &str = "The probes do not settle the cause";

/// Encodes the outcome of a failure.
pub fn encode_observed(observed: Observed) -> &'static str {
    observed.to_stored_name()
}

/// Encodes the origin of a case, which is hashed into the nonces of unique values.
pub fn encode_origin(origin: Origin) -> &'static str {
    origin.to_stored_name()
}

/// Encodes the symptom of a failure.
pub fn encode_symptom(symptom: &Symptom) -> Cow<'_, str> {
    symptom.to_stored()
}

/// Encodes `cause` without loss. It separates causes for which [`encode_cause`] is equal.
pub fn encode_cause_json(cause: Option<&Cause>) -> String {
    // The form has no map key and no custom serializer that could fail.
    serde_json::to_string(&cause.map(Cause::to_stored)).unwrap_or_default()
}

/// Encodes `cause`. Long lists and values are truncated, so different causes may be encoded equally.
pub fn encode_cause(cause: &Cause) -> String {
    match cause {
        Cause::Characters { listed_chars, class, position } => {
            let class = class.iter().map(|class| {
                format!("{} (all {} that were tried fail)", class.name, class.tested_count)
            });
            encode_position(&class.chain(encode_char_set(listed_chars)).join(", or "), *position)
        }
        Cause::Sequence { texts, wildcard_indexes, spacing, position } => {
            encode_position(&encode_sequences(texts, *spacing), *position)
                + &encode_wildcard(texts, wildcard_indexes).unwrap_or_default()
        }
        Cause::IllFormed => "Fails when the value is not well-formed UTF-8".into(),
        Cause::Length { to: Some(0), .. } => "Fails when the value is empty".into(),
        Cause::Length { from, to, unit, passing_length } => {
            let range = match *to {
                None => format!("{} or more", encode_length(*from, *unit)),
                Some(to) if to == *from => format!("exactly {}", encode_length(to, *unit)),
                Some(to) => format!("{from} to {}", encode_length(to, *unit)),
            };
            let passing_clause = match (passing_length, to) {
                (Some(length), None) => format!("; {length} passes"),
                (Some(length), Some(_)) => {
                    format!("; {length} passes, and so do values just longer")
                }
                (None, Some(_)) => "; values just longer pass".into(),
                (None, None) => String::new(),
            };
            format!("Fails at a length of {range}{passing_clause}")
        }
        Cause::Periodic { period, from, to, unit } => {
            let remainder = match (from, to) {
                (0, 0) => String::new(),
                _ if from == to => format!("{from} more than "),
                _ => format!("{from} to {to} more than "),
            };
            let period = encode_length(*period, *unit);
            format!("Fails when the length is {remainder}a multiple of {period}")
        }
        Cause::Alignment { offset, unit, repeats } => format!(
            "Fails on alignment, when {} straddles {} {}",
            if *unit == Unit::Utf16 { "a surrogate pair" } else { "a multi-byte character" },
            if *repeats { "a multiple of" } else { "the boundary after" },
            encode_length(*offset, Some(*unit))
        ),
        Cause::Long { texts, min_byte_count: bytes } => format!(
            "Fails when a long value contains {}; among plain characters, from a length of {}",
            encode_sequences(texts, Spacing::Adjacent),
            encode_length(*bytes, Some(Unit::Bytes))
        ),
        Cause::Values(ranges) if ranges.len() > MAX_LISTED_ITEMS => format!(
            "Fails when the value is {}; the probes do not settle which others fail",
            encode_ranges(ranges)
        ),
        Cause::Values(ranges) => format!("Fails when the value is {}", encode_ranges(ranges)),
        Cause::Masked { cause, masking_char: Some(mask) } => {
            format!("{}, unless {} masks it", encode_cause(cause), encode_char(*mask))
        }
        Cause::Masked { cause, masking_char: None } => encode_contradicted_cause(cause),
        Cause::WholePartition { .. } => {
            "Fails on every value of the partition that was tried".into()
        }
        Cause::Undetermined => UNDETERMINED.into(),
    }
}

fn encode_contradicted_cause(cause: &Cause) -> String {
    let extent = match cause {
        Cause::Values(ranges) => format!("among these: {}", encode_ranges(ranges)),
        Cause::Length { from, to: None, unit, .. } => {
            format!("at a length of {} or more", encode_length(*from, *unit))
        }
        Cause::WholePartition { .. } => "in the partition".into(),
        _ => return encode_cause(cause) + ", though not always: some such values pass",
    };
    format!("{UNDETERMINED}: some values fail and some pass {extent}")
}

fn encode_position(subject: &str, position: MatchPosition) -> String {
    let (prefix, suffix) = match position {
        MatchPosition::Anywhere => ("the value contains", ""),
        MatchPosition::First => ("the value starts with", ", in first position"),
        MatchPosition::Last => ("the value ends with", ", in last position"),
        MatchPosition::FirstOrLast => {
            ("the value starts or ends with", ", in first or last position")
        }
        MatchPosition::Throughout => ("every character of the value is", ""),
        MatchPosition::Alone => ("the value is", " alone"),
    };
    format!("Fails when {prefix} {subject}{suffix}")
}

fn encode_char_set(set: &CharSet) -> Option<String> {
    if set.len() as usize <= MAX_LISTED_ITEMS {
        return (!set.is_empty()).then(|| join_alternatives(set.iter().map(encode_char)));
    }
    let mut ranges =
        set.iter_ranges().take(MAX_LISTED_RANGES).map(|range| match range.into_inner() {
            (first, last) if first == last => format!("U+{first:04X}"),
            (first, last) => format!("U+{first:04X}..U+{last:04X}"),
        });
    let suffix = if set.iter_ranges().len() > MAX_LISTED_RANGES { " and more" } else { "" };
    Some(format!("any of {} code points: {}{suffix}", set.len(), ranges.join(", ")))
}

fn join_alternatives(items: impl Iterator<Item = String>) -> String {
    let mut items = items.collect_vec();
    if items.len() > MAX_LISTED_ITEMS {
        let omitted_count = items.split_off(MAX_LISTED_ITEMS - 1).len();
        items.push(format!("any of {omitted_count} more"));
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => String::new(),
    }
}

fn encode_sequences(texts: &[Value], spacing: Spacing) -> String {
    let abbreviate_text = |text: &Value| match text.as_str() {
        Some(text) if !text.is_ascii() && text.chars().count() <= MAX_LISTED_ITEMS => {
            text.chars().map(|c| format!("U+{:04X}", u32::from(c))).join(" ")
        }
        _ => quote_value(text),
    };
    match texts {
        [] => String::new(),
        [only_item] => encode_sequence(only_item, spacing),
        [first, others @ ..] => {
            let others = join_alternatives(others.iter().map(abbreviate_text));
            format!("{}, or likewise {others}", encode_sequence(first, spacing))
        }
    }
}

fn encode_sequence(text: &Value, spacing: Spacing) -> String {
    let encode_atom = |atom: Result<char, u8>| {
        atom.map_or_else(|byte| format!("the byte 0x{byte:02X}"), encode_char)
    };
    let (atoms, quoted_text) =
        (split_atoms(text).map(encode_atom).collect_vec(), quote_value(text));
    match (&atoms[..], spacing) {
        ([only_item], _) => only_item.clone(),
        ([first, ..], _) if atoms.iter().all_equal() => {
            let suffix = if spacing == Spacing::Adjacent { "in a row" } else { "anywhere" };
            format!("{first} {} times {suffix}", atoms.len())
        }
        ([first, second], Spacing::Adjacent) => format!("the sequence {first} then {second}"),
        ([first, second], Spacing::AnyOrder) => format!("both {first} and {second} anywhere"),
        ([first, second], Spacing::InOrder) => format!("{first} and, anywhere after it, {second}"),
        (_, Spacing::Adjacent) => format!("the sequence {quoted_text}"),
        (_, Spacing::AnyOrder) => format!("all the characters of {quoted_text} anywhere"),
        (_, Spacing::InOrder) => format!("the characters of {quoted_text} anywhere, in that order"),
    }
}

fn encode_wildcard(texts: &[Value], wildcard_indexes: &[usize]) -> Option<String> {
    let wildcard = split_atoms(texts.first()?).nth(*wildcard_indexes.first()?)?.ok()?;
    let quoted_text = quote_value(&Value::text(wildcard.to_string()));
    Some(format!("; some other characters in place of {quoted_text} fail too"))
}

/// Splits `text` into characters and ill-formed bytes.
fn split_atoms(text: &Value) -> impl Iterator<Item = Result<char, u8>> {
    text.bytes().utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(Ok).chain(chunk.invalid().iter().copied().map(Err))
    })
}

fn encode_ranges(ranges: &[ValueRange]) -> String {
    join_alternatives(ranges.iter().map(|range| {
        let (from, to) = (escape_value(&range.from), escape_value(&range.to));
        let (above_label, below_label) =
            if range.kind == Kind::Date { ("later", "earlier") } else { ("above", "below") };
        match range {
            ValueRange { is_unbounded_above: true, .. } => format!("{from} or {above_label}"),
            ValueRange { is_unbounded_below: true, .. } => format!("{to} or {below_label}"),
            _ if range.from != range.to => format!("from {from} to {to}"),
            ValueRange { kind: Kind::Text, .. } => quote_value(&range.from),
            _ => from,
        }
    }))
}

fn encode_length(length: usize, unit: Option<Unit>) -> String {
    let noun = match unit {
        None => "character",
        Some(Unit::CodePoints) => "code point",
        Some(Unit::Bytes) => "byte",
        Some(Unit::Utf16) => "UTF-16 unit",
        Some(Unit::Graphemes) => "grapheme",
    };
    format!("{length} {noun}{}", if length == 1 { "" } else { "s" })
}

/// Encodes `c` by code point and name. Unicode guarantees that a name never changes.
fn encode_char(c: char) -> String {
    format!("U+{:04X} {}", u32::from(c), unicode::name(c))
}

fn quote_value(value: &Value) -> String {
    format!("\"{}\"", escape_value(value))
}

/// Escapes and truncates `value`. A test pins this escaping: copy it here before changing it for
/// terminals.
fn escape_value(value: &Value) -> String {
    unicode::escape_and_truncate(value.bytes(), MAX_VALUE_WIDTH)
}

#[cfg(test)]
mod tests;
