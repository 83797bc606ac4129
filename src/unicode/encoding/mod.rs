//! Converts text between encodings. An encoding is a charset, a notation, or a notation of a
//! charset.

mod charset;
mod encoder;
mod escapes;
mod notation;
mod scanner;
#[cfg(test)]
mod tests;
mod utf7;

use std::fmt;
use std::io::{Read, Write};
use std::str::FromStr;

use strum::VariantArray;

pub(super) use charset::Charset;
use encoder::Encoder;
use notation::Notation;
pub(super) use notation::write_hex;
pub use notation::{decode_base64, decode_html};
pub(super) use utf7::write_utf7;

use super::{Segment, escape_and_truncate, iter_segments};
use crate::model::error::{Error, Result};
use crate::model::value::MAX_BYTES;

/// The number of bytes that are read or written at a time.
const CHUNK_BYTES: usize = 1 << 16;

/// A byte representation of text, such as `utf-16le`, `shift_jis`, `code-points` or `hex:utf-16be`.
///
/// ```
/// use sortie::unicode::Encoding;
///
/// let text = "hex:utf-16be".parse::<Encoding>()?.decode(b"D8 3D DE 00")?;
/// assert_eq!("html".parse::<Encoding>()?.encode(&text)?, b"&#x1F600;");
/// # Ok::<(), sortie::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Encoding {
    notation: Option<Notation>,
    charset: Charset,
}

impl Encoding {
    /// Iterates over every charset, then every notation.
    pub fn iter_all() -> impl Iterator<Item = Self> {
        let notations = Notation::VARIANTS.iter().map(|&notation| (Some(notation), Charset::Utf8));
        let pairs = Charset::iter_charsets().map(|charset| (None, charset)).chain(notations);
        pairs.map(|(notation, charset)| Self { notation, charset })
    }

    /// Returns whether this encoding represents characters or bytes as readable ASCII.
    pub(crate) fn is_notation(self) -> bool {
        self.notation.is_some()
    }

    /// Returns whether the charset is UTF-8, so that the bytes of decoded segments are UTF-8.
    pub(crate) fn has_utf8_charset(self) -> bool {
        self.charset == Charset::Utf8
    }

    /// Returns the most likely encoding of `text` that a user typed after selecting this encoding.
    ///
    /// Raw charset bytes cannot be typed, so hex digits are read as bytes. UTF-7 is already ASCII.
    #[must_use]
    pub(crate) fn infer_for_typed_input(self, text: &[u8]) -> Self {
        let is_hex = self.notation.is_none()
            && self.charset != Charset::Utf7
            && (self.charset.is_wide() || Notation::Hex.decode_text(text).is_ok());
        if is_hex { Self { notation: Some(Notation::Hex), ..self } } else { self }
    }

    /// Calls `on_segment` for each segment of `input`. Without a notation, memory use is constant.
    ///
    /// Offsets and bytes refer to the charset's bytes, after any notation is decoded.
    pub(crate) fn scan_segments(
        self,
        input: impl Read,
        on_segment: impl FnMut(Segment<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(notation) = self.notation else {
            return scanner::scan_stream(self.charset, input, on_segment);
        };
        let mut encoded_text = Vec::new();
        if input.take(MAX_BYTES as u64 + 1).read_to_end(&mut encoded_text)? > MAX_BYTES {
            let limit_mib = MAX_BYTES >> 20;
            return Err(Error::new(format!("input in {notation} is limited to {limit_mib} MiB")));
        }
        scanner::scan_stream(
            self.charset,
            notation.decode_text(&encoded_text)?.as_slice(),
            on_segment,
        )
    }

    /// Decodes `bytes` to UTF-8. Ill-formed UTF-8 and lone surrogates are preserved.
    pub fn decode(self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mut text = Vec::new();
        convert_encoding(bytes, self, Self::default(), IllFormedPolicy::Keep, &mut text)?;
        Ok(text)
    }

    /// Encodes `text`. The error identifies the first segment that this encoding cannot represent.
    pub fn encode(self, text: &[u8]) -> Result<Vec<u8>> {
        let mut encoder = Encoder::new(self, true);
        let mut bytes = Vec::new();
        iter_segments(text).try_for_each(|segment| encoder.push(segment, &mut bytes))?;
        encoder.finish_encoding(&mut bytes);
        Ok(bytes)
    }
}

/// How [`convert_encoding`] handles ill-formed input that the output charset could represent.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IllFormedPolicy {
    /// Returns an error, unless the output is a notation, which is well-formed for any input.
    Reject,
    /// Copies lone surrogates to any UTF, and other ill-formed UTF-8 to UTF-8.
    Keep,
}

/// Converts `input` from `source_encoding` to `target_encoding`, and writes it to `output`. No
/// character is replaced or dropped.
pub fn convert_encoding(
    input: impl Read,
    source_encoding: Encoding,
    target_encoding: Encoding,
    policy: IllFormedPolicy,
    mut output: impl Write,
) -> Result<()> {
    let mut encoder = Encoder::new(target_encoding, source_encoding.has_utf8_charset());
    let mut bytes = Vec::new();
    source_encoding.scan_segments(input, |segment| {
        if let (Err(error), IllFormedPolicy::Reject, None) =
            (segment.scalar, policy, target_encoding.notation)
        {
            let (charset, offset, bytes) =
                (source_encoding.charset.get_name(), segment.offset, segment.to_hex());
            let message = format!("byte {offset} is not valid {charset}: {error} ({bytes})");
            return Err(Error::new(message).with_help(
                "`sortie decode` shows every ill-formed sequence; \
                 --keep-ill-formed copies those that the output encoding can represent",
            ));
        }
        encoder.push(segment, &mut bytes)?;
        if bytes.len() >= CHUNK_BYTES {
            output.write_all(&bytes)?;
            bytes.clear();
        }
        Ok(())
    })?;
    encoder.finish_encoding(&mut bytes);
    Ok(output.write_all(&bytes)?)
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let make_unknown_name_error = |part: &str| {
            let known_names = Self::iter_all().map(|encoding| encoding.to_string());
            Error::from_unknown_name("encoding", &escape_and_truncate(part, 60), known_names)
        };
        if let Some(charset) = Charset::find_by_name(name) {
            return Ok(Self { notation: None, charset });
        }
        let (notation_name, charset_name) = name.split_once(':').unwrap_or((name, "utf-8"));
        let notation: Notation =
            notation_name.parse().map_err(|_| make_unknown_name_error(notation_name))?;
        let charset = Charset::find_by_name(charset_name)
            .ok_or_else(|| make_unknown_name_error(charset_name))?;
        if charset != Charset::Utf8 && !notation.encodes_bytes() {
            return Err(Error::new(format!(
                "{notation} encodes characters, not bytes, so it takes no charset"
            )));
        }
        Ok(Self { notation: Some(notation), charset })
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.notation, self.charset) {
            (None, charset) => f.write_str(charset.get_name()),
            (Some(notation), Charset::Utf8) => write!(f, "{notation}"),
            (Some(notation), charset) => write!(f, "{notation}:{}", charset.get_name()),
        }
    }
}
