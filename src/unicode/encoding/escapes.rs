//! Decodes and encodes the backslash escapes of JSON and the C family of languages.

use std::io::{self, Write};

use bstr::ByteSlice;

use super::notation::{parse_unsigned_integer, push_code_point};
use crate::model::error::{Error, Result};
use crate::unicode::names::find_char_by_name;
use crate::unicode::{Segment, escape_and_truncate};

/// The character after the backslash, and the byte that the escape represents.
const LETTER_ESCAPES: [(u8, u8); 13] = [
    (b'n', b'\n'),
    (b'r', b'\r'),
    (b't', b'\t'),
    (b'\\', b'\\'),
    (b'"', b'"'),
    (b'a', 0x07),
    (b'b', 0x08),
    (b'v', 0x0B),
    (b'f', 0x0C),
    (b'e', 0x1B),
    (b'\'', b'\''),
    (b'/', b'/'),
    (b'?', b'?'),
];
/// The number of leading [`LETTER_ESCAPES`] that are used for output: those that every language
/// supports.
const PORTABLE_ESCAPE_COUNT: usize = 5;

pub fn decode_escapes(encoded_text: &[u8]) -> Result<Vec<u8>> {
    let (mut output, mut remaining_input) = (Vec::new(), encoded_text);
    while let Some((literal_text, escape)) = remaining_input.split_once_str(r"\") {
        output.extend(literal_text);
        remaining_input = decode_escape(escape, &mut output).ok_or_else(|| {
            let (offset, excerpt) =
                (encoded_text.len() - escape.len() - 1, escape_and_truncate(escape, 12));
            Error::new(format!(r"invalid escape at byte {offset}: `\{excerpt}`")).with_help(
                r"write \u13BD, \u{13BD}, \U000013BD, \N{NAME}, \n, \xE1 for a byte, or \\",
            )
        })?;
    }
    output.extend(remaining_input);
    Ok(output)
}

/// Decodes the `escape` that follows a backslash into `output`, and returns the remaining input.
fn decode_escape<'a>(escape: &'a [u8], output: &mut Vec<u8>) -> Option<&'a [u8]> {
    let (code_point, remaining_input) = match escape {
        [b'u' | b'x', b'{', remaining_input @ ..] => {
            parse_braced_code_point(remaining_input, |digits| parse_unsigned_integer(digits, 16))?
        }
        [b'N', b'{', remaining_input @ ..] => {
            parse_braced_code_point(remaining_input, |name| find_char_by_name(name).map(u32::from))?
        }
        [b'u', remaining_input @ ..] => combine_surrogates(parse_digits(remaining_input, 4, 16)?),
        [b'U', remaining_input @ ..] => parse_digits(remaining_input, 8, 16)?,
        _ => {
            let (byte, remaining_input) = parse_byte_escape(escape)?;
            output.push(u8::try_from(byte).ok()?);
            return Some(remaining_input);
        }
    };
    push_code_point(code_point, output).map(|()| remaining_input)
}

fn parse_byte_escape(escape: &[u8]) -> Option<(u32, &[u8])> {
    match escape.split_first()? {
        (b'x', remaining_input) => parse_digits(remaining_input, 2, 16),
        (b'0'..=b'7', _) => {
            (1..=3).rev().find_map(|digit_count| parse_digits(escape, digit_count, 8))
        }
        (letter, remaining_input) => Some((
            LETTER_ESCAPES.iter().find(|entry| entry.0 == *letter)?.1.into(),
            remaining_input,
        )),
    }
}

fn parse_digits(text: &[u8], digit_count: usize, radix: u32) -> Option<(u32, &[u8])> {
    let (digits, remaining_input) = text.split_at_checked(digit_count)?;
    Some((parse_unsigned_integer(digits.to_str().ok()?, radix)?, remaining_input))
}

fn parse_braced_code_point(
    text: &[u8],
    parse_content: impl Fn(&str) -> Option<u32>,
) -> Option<(u32, &[u8])> {
    let (content, remaining_input) = text.split_once_str("}")?;
    Some((parse_content(content.to_str().ok()?)?, remaining_input))
}

/// Combines `high_surrogate` with a low surrogate escape at the start of `remaining_input`, if the
/// two form a pair.
fn combine_surrogates((high_surrogate, remaining_input): (u32, &[u8])) -> (u32, &[u8]) {
    match (
        high_surrogate,
        remaining_input
            .strip_prefix(br"\u")
            .and_then(|next_escape| parse_digits(next_escape, 4, 16)),
    ) {
        (0xD800..0xDC00, Some((low_surrogate @ 0xDC00..0xE000, remaining_input))) => (
            0x1_0000 + ((high_surrogate - 0xD800) << 10) + (low_surrogate - 0xDC00),
            remaining_input,
        ),
        _ => (high_surrogate, remaining_input),
    }
}

/// Appends `segment` as in a JSON string, with ill-formed bytes in the form `\xED`.
pub fn write_escaped_segment(segment: Segment<'_>, output: &mut Vec<u8>) -> io::Result<()> {
    let letter =
        LETTER_ESCAPES[..PORTABLE_ESCAPE_COUNT].iter().find(|(_, byte)| [*byte] == segment.bytes);
    match (letter, segment.scalar) {
        (Some((letter, _)), _) => output.write_all(&[b'\\', *letter]),
        (_, Ok(' '..='~')) => output.write_all(segment.bytes),
        (_, Ok(c)) => {
            c.encode_utf16(&mut [0; 2]).iter().try_for_each(|unit| write!(output, r"\u{unit:04X}"))
        }
        (_, Err(_)) => segment.bytes.iter().try_for_each(|byte| write!(output, r"\x{byte:02X}")),
    }
}
