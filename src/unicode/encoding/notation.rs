//! Decodes and encodes notations, which represent characters or bytes in ASCII.

use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use bstr::ByteSlice;
use html_escape::NAMED_ENTITIES;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::escapes;
use crate::model::error::{Error, Result};
use crate::unicode::names::find_char_by_name;
use crate::unicode::segment::push_wtf8;
use crate::unicode::{Segment, escape_and_truncate, iter_segments, name};

/// The bytes that are percent-encoded: all except the unreserved characters of RFC 3986.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// The length of the longest named HTML entity, `&CounterClockwiseContourIntegral;`.
const MAX_ENTITY_LENGTH: usize = 33;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray,
)]
#[strum(ascii_case_insensitive)]
pub enum Notation {
    #[strum(to_string = "code-points", serialize = "codepoints", serialize = "u+")]
    CodePoints,
    #[strum(to_string = "decimal", serialize = "integers")]
    Decimal,
    #[strum(to_string = "names", serialize = "name")]
    Names,
    #[strum(to_string = "escapes", serialize = "escape")]
    Escapes,
    #[strum(to_string = "html")]
    Html,
    #[strum(to_string = "hex")]
    Hex,
    #[strum(to_string = "percent", serialize = "url")]
    Percent,
    #[strum(to_string = "base64")]
    Base64,
}

impl Notation {
    /// Returns whether this notation represents the bytes of any charset instead of characters.
    pub fn encodes_bytes(self) -> bool {
        matches!(self, Self::Hex | Self::Percent | Self::Base64)
    }

    /// Returns the bytes that `encoded_text` represents. A notation of characters decodes to UTF-8.
    pub fn decode_text(self, encoded_text: &[u8]) -> Result<Vec<u8>> {
        let text_without_bom =
            encoded_text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(encoded_text);
        match self {
            Self::CodePoints => decode_items(
                split_tokens(text_without_bom),
                "a code point, such as U+13BD",
                decode_code_points,
            ),
            Self::Decimal => decode_items(
                split_tokens(text_without_bom),
                "a code point, such as 5053",
                |token, output| {
                    push_code_point(
                        token
                            .strip_prefix("0x")
                            .map_or(parse_unsigned_integer(token, 10), |hex_digits| {
                                parse_unsigned_integer(hex_digits, 16)
                            })?,
                        output,
                    )
                },
            ),
            Self::Names => {
                let names =
                    text_without_bom.split(|byte| b",;\n".contains(byte)).map(<[u8]>::trim_ascii);
                decode_items(names, "the name of a character", |name, output| {
                    push_code_point(find_char_by_name(name)?.into(), output)
                })
                .map_err(|error| error.with_help("`sortie decode --name WORDS` searches the names"))
            }
            Self::Hex => decode_items(
                split_tokens(text_without_bom),
                "bytes in hex, such as E1 8E BD",
                decode_hex_bytes,
            ),
            Self::Escapes => escapes::decode_escapes(encoded_text),
            Self::Html => Ok(decode_html(encoded_text)),
            Self::Percent => Ok(percent_decode(encoded_text).collect()),
            Self::Base64 => decode_base64(text_without_bom),
        }
    }
}

fn split_tokens(encoded_text: &[u8]) -> impl Iterator<Item = &[u8]> {
    encoded_text.split(|byte| byte.is_ascii_whitespace() || b",;:[]".contains(byte))
}

fn decode_items<'a>(
    items: impl Iterator<Item = &'a [u8]>,
    expected_description: &str,
    decode_item: impl Fn(&str, &mut Vec<u8>) -> Option<()>,
) -> Result<Vec<u8>> {
    let mut output = Vec::new();
    for (item, item_number) in items.filter(|item| !item.is_empty()).zip(1u64..) {
        item.to_str().ok().and_then(|item| decode_item(item, &mut output)).ok_or_else(|| {
            Error::new(format!(
                "item {item_number}, `{}`, is not {expected_description}",
                escape_and_truncate(item, 60)
            ))
        })?;
    }
    Ok(output)
}

/// Parses `digits` in `radix`. A sign is rejected.
pub fn parse_unsigned_integer(digits: &str, radix: u32) -> Option<u32> {
    u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

/// Appends a scalar value or a surrogate. Returns `None` if `code_point` exceeds U+10FFFF.
pub fn push_code_point(code_point: u32, output: &mut Vec<u8>) -> Option<()> {
    (code_point <= char::MAX.into()).then(|| push_wtf8(code_point, output))
}

/// Splits `token` into runs of digits, each optionally preceded by one of `prefixes`, ignoring
/// case.
fn split_digit_runs(token: &str, prefixes: [&str; 2]) -> Vec<String> {
    let token = token.to_ascii_lowercase().replace(prefixes[1], prefixes[0]);
    token
        .strip_prefix(prefixes[0])
        .unwrap_or(&token)
        .split(prefixes[0])
        .map(str::to_owned)
        .collect()
}

fn decode_code_points(token: &str, output: &mut Vec<u8>) -> Option<()> {
    split_digit_runs(token, ["u+", "0x"])
        .iter()
        .try_for_each(|digits| push_code_point(parse_unsigned_integer(digits, 16)?, output))
}

fn decode_hex_bytes(token: &str, output: &mut Vec<u8>) -> Option<()> {
    split_digit_runs(token, ["0x", r"\x"]).iter().try_for_each(|digits| {
        let bytes = hex::decode(digits.replace('-', "")).ok().filter(|bytes| !bytes.is_empty())?;
        output.extend(bytes);
        Some(())
    })
}

/// Decodes Base64 in the standard or URL-safe alphabet. Padding and line breaks are optional.
pub fn decode_base64(encoded_text: &[u8]) -> Result<Vec<u8>> {
    let digits = encoded_text.trim_ascii().trim_end_with(|c| c == '=').iter();
    let standard_digits =
        digits.filter(|byte| !byte.is_ascii_whitespace()).map(|&byte| match byte {
            b'-' => b'+',
            b'_' => b'/',
            _ => byte,
        });
    let decode_result = STANDARD_NO_PAD.decode(standard_digits.collect::<Vec<u8>>());
    decode_result.map_err(|error| Error::new(format!("the input is not valid Base64: {error}")))
}

/// Decodes HTML character references. As in a browser, an `&` that starts no reference is literal.
pub fn decode_html(encoded_text: &[u8]) -> Vec<u8> {
    let mut parts = encoded_text.split(|&byte| byte == b'&');
    let mut output = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let suffix = part.split_once_str(";").and_then(|(entity, suffix)| {
            push_entity(
                entity.to_str().ok().filter(|name| name.len() < MAX_ENTITY_LENGTH)?,
                &mut output,
            )?;
            Some(suffix)
        });
        output.extend(suffix.is_none().then_some(b'&'));
        output.extend(suffix.unwrap_or(part));
    }
    output
}

fn push_entity(entity: &str, output: &mut Vec<u8>) -> Option<()> {
    let Some(number) = entity.strip_prefix('#') else {
        let index =
            NAMED_ENTITIES.binary_search_by_key(&entity.as_bytes(), |entry| entry.0).ok()?;
        output.extend(NAMED_ENTITIES[index].1.bytes());
        return Some(());
    };
    push_code_point(
        number
            .strip_prefix(['x', 'X'])
            .map_or(parse_unsigned_integer(number, 10), |hex_digits| {
                parse_unsigned_integer(hex_digits, 16)
            })?,
        output,
    )
}

/// Appends `bytes` in hexadecimal, such as `E1 8E BD`.
pub fn write_hex(bytes: impl IntoIterator<Item = u8>, output: &mut String) {
    let to_hex_digit = |nibble: u8| char::from(b"0123456789ABCDEF"[usize::from(nibble)]);
    for (index, byte) in bytes.into_iter().enumerate() {
        output.extend((index > 0).then_some(' '));
        output.push(to_hex_digit(byte >> 4));
        output.push(to_hex_digit(byte & 0xF));
    }
}

pub struct NotationWriter {
    notation: Notation,
    has_output: bool,
    /// The bytes that do not yet fill a three-byte Base64 group.
    pending_bytes: Vec<u8>,
}

impl NotationWriter {
    pub fn new(notation: Notation) -> Self {
        Self { notation, has_output: false, pending_bytes: Vec::new() }
    }

    /// Appends the `bytes` of one segment. Returns `None` if the notation cannot represent them.
    pub fn push(&mut self, bytes: &[u8], output: &mut Vec<u8>) -> Option<()> {
        let Some(segment) = iter_segments(bytes).next() else { return Some(()) };
        if std::mem::replace(&mut self.has_output, true) {
            output.extend(self.get_separator());
        }
        match self.notation {
            Notation::CodePoints => write!(output, "U+{:04X}", segment.to_code_point()?).ok()?,
            Notation::Decimal => write!(output, "{}", segment.to_code_point()?).ok()?,
            Notation::Names => output.extend(name(segment.scalar.ok()?).bytes()),
            Notation::Escapes => escapes::write_escaped_segment(segment, output).ok()?,
            Notation::Html => write_html(segment, output)?,
            Notation::Hex => output.extend(Segment { bytes, ..segment }.to_hex().bytes()),
            Notation::Percent => {
                output.extend(percent_encode(bytes, RESERVED).flat_map(str::bytes))
            }
            Notation::Base64 => {
                self.pending_bytes.extend(bytes);
                let groups = self.pending_bytes.drain(..self.pending_bytes.len() / 3 * 3);
                output.extend(STANDARD.encode(groups).bytes());
            }
        }
        Some(())
    }

    /// Appends `final_bytes`, then a line feed if the notation ignores white space.
    pub fn finish_encoding(mut self, final_bytes: &[u8], output: &mut Vec<u8>) {
        self.push(final_bytes, output);
        output.extend(STANDARD.encode(&self.pending_bytes).bytes());
        if self.has_output && (self.get_separator().is_some() || self.notation == Notation::Base64)
        {
            output.push(b'\n');
        }
    }

    fn get_separator(&self) -> Option<u8> {
        match self.notation {
            Notation::CodePoints | Notation::Decimal | Notation::Hex => Some(b' '),
            Notation::Names => Some(b'\n'),
            _ => None,
        }
    }
}

fn write_html(segment: Segment<'_>, output: &mut Vec<u8>) -> Option<()> {
    match segment.scalar {
        Ok('&') => output.extend(b"&amp;"),
        Ok('<') => output.extend(b"&lt;"),
        Ok('>') => output.extend(b"&gt;"),
        Ok('"') => output.extend(b"&quot;"),
        Ok(c @ (' '..='~' | '\n')) if c != '\'' => output.extend(segment.bytes),
        _ => write!(output, "&#x{:X};", segment.to_code_point()?).ok()?,
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_entity(name: &str) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        push_entity(name, &mut bytes).map(|()| bytes)
    }

    #[test]
    fn named_entities_are_decoded_and_similar_names_are_rejected() {
        for &(name, text) in &NAMED_ENTITIES {
            assert_eq!(decode_entity(name.to_str().unwrap()), Some(text.into()));
        }
        assert_eq!(decode_entity("notin"), Some("∉".into()));
        for name in ["", "noti", "not\0", "zzz"] {
            assert_eq!(decode_entity(name), None, "{name}");
        }
    }
}
