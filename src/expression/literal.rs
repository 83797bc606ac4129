//! Converts number, string and bytes literals to their values.

use std::str::Chars;

use rust_decimal::Decimal;

use super::datum::Datum;
use super::lexer::StringOpening;
use super::number::{Number, make_overflow_error};
use crate::model::error::{Error, Result};
use crate::unicode::escape_and_truncate;

/// Parses a decimal or hexadecimal integer. It must fit an `i64`, or with the suffix `u` a `u64`.
pub fn parse_integer(text: &str, is_negative: bool) -> Result<Number> {
    let digits = text.trim_end_matches(['u', 'U']);
    let is_unsigned = digits.len() < text.len();
    let magnitude = match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => digits.parse(),
    };
    let integer = magnitude.ok().map(i128::from).map(|n| if is_negative { -n } else { n });
    match integer.filter(|&integer| is_unsigned || i64::try_from(integer).is_ok()) {
        Some(integer) => Ok(Number::Integer(integer)),
        None => Err(Error::new("the integer literal is out of range").with_help(
            "add the suffix `u` to an integer of at least 2^63; for 2^64 or more, write int(\"…\")",
        )),
    }
}

/// Parses a literal with a fraction or an exponent. `suffix` is the source that follows it.
///
/// The printed form of the result is an input to seeds and definition hashes. It is the shortest form
/// of the nearest `f64` (`1.50` prints as `1.5`, and `1e3` as `1000.0`), unless that loses digits of
/// a literal that has a decimal point, no exponent sign, and no `.` or letter directly after it.
pub fn parse_decimal(text: &str, suffix: &str, is_negative: bool) -> Result<Number> {
    let magnitude: f64 = text.parse().map_err(|_| make_overflow_error())?;
    let double = if is_negative { -magnitude } else { magnitude };
    let shortest_form =
        Number::parse(format!("{double:?}").as_bytes()).ok_or_else(make_overflow_error)?;
    let is_delimited = !suffix.starts_with(|c: char| c == '.' || c.is_ascii_alphabetic());
    if !text.contains('.') || text.contains(['+', '-']) || !is_delimited {
        return Ok(shortest_form);
    }
    let exact_form = match text.contains(['e', 'E']) {
        true => Decimal::from_scientific(text),
        false => Decimal::from_str_exact(text),
    };
    let exact_form = exact_form.map_err(|_| make_overflow_error())?;
    let exact_form = Number::Decimal(if is_negative { -exact_form } else { exact_form });
    Ok(if exact_form.compare_values(shortest_form).is_eq() { shortest_form } else { exact_form })
}

/// Parses a string or bytes token, which includes its prefix and quotes.
pub fn parse_string(token_text: &str) -> Result<Datum<'static>> {
    let opening =
        StringOpening::parse(token_text).ok_or_else(|| Error::new("expected a string"))?;
    let content = token_text[opening.content_offset..].strip_suffix(opening.delimiter);
    let content = content.unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n");
    let bytes = match opening.is_raw {
        true => content.into_bytes(),
        false => unescape_content(&content, opening.is_bytes)?,
    };
    Ok(if opening.is_bytes { Datum::Bytes(bytes.into()) } else { Datum::Text(bytes.into()) })
}

/// Replaces each escape sequence: by one byte if `is_bytes`, otherwise by a code point in UTF-8.
fn unescape_content(content: &str, is_bytes: bool) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(content.len());
    let mut remaining_source = content;
    while let Some((literal_text, escape)) = remaining_source.split_once('\\') {
        bytes.extend(literal_text.bytes());
        let mut chars = escape.chars();
        let decoded_char = decode_escape(&mut chars, is_bytes);
        remaining_source = chars.as_str();
        let c = decoded_char
            .ok_or_else(|| make_escape_error(&escape[..escape.len() - remaining_source.len()]))?;
        match u8::try_from(c) {
            Ok(byte) if is_bytes => bytes.push(byte),
            _ => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes.extend(remaining_source.bytes());
    Ok(bytes)
}

/// Consumes the escape sequence that follows a backslash. Returns `None` if it is invalid.
fn decode_escape(chars: &mut Chars, is_bytes: bool) -> Option<char> {
    let first_char = chars.next()?;
    let mut read_code_point = |initial_value: u32, radix: u32, digit_count: usize| {
        let push_digit =
            |code_point: u32, _| Some(code_point * radix + chars.next()?.to_digit(radix)?);
        char::from_u32((0..digit_count).try_fold(initial_value, push_digit)?)
    };
    match first_char {
        '\\' | '\'' | '"' | '`' | '?' => Some(first_char),
        'a' => Some('\x07'),
        'b' => Some('\x08'),
        'f' => Some('\x0C'),
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        'v' => Some('\x0B'),
        '0'..='3' => read_code_point(first_char.to_digit(8)?, 8, 2),
        'x' | 'X' => read_code_point(0, 16, 2),
        'u' if !is_bytes => read_code_point(0, 16, 4),
        'U' if !is_bytes => read_code_point(0, 16, 8),
        _ => None,
    }
}

fn make_escape_error(escape: &str) -> Error {
    Error::new(format!(r"invalid escape sequence `\{}`", escape_and_truncate(escape, 20)))
        .with_help(r#"double each backslash, or write a raw string: r"\d+""#)
}
