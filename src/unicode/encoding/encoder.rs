//! Encodes segments, and reports the first one that the encoding cannot represent.

use std::collections::HashMap;

use encoding_rs as legacy;

use super::charset::{ByteOrder, Charset};
use super::{Encoding, notation, utf7};
use crate::model::error::{Error, Result};
use crate::unicode::Segment;
use crate::unicode::segment::{encode_utf16, push_wtf8};

pub struct Encoder {
    encoding: Encoding,
    /// Whether ill-formed segments are UTF-8 bytes, which can be copied unchanged to UTF-8 output.
    is_source_utf8: bool,
    charset: CharsetWriter,
    notation: Option<notation::NotationWriter>,
    /// The charset bytes of the current segment, before the notation is applied.
    charset_bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(encoding: Encoding, is_source_utf8: bool) -> Self {
        let notation = encoding.notation.map(notation::NotationWriter::new);
        Self {
            encoding,
            is_source_utf8,
            charset: CharsetWriter::new(encoding.charset),
            notation,
            charset_bytes: Vec::new(),
        }
    }

    pub fn push(&mut self, segment: Segment<'_>, output: &mut Vec<u8>) -> Result<()> {
        let bytes = if self.notation.is_some() { &mut self.charset_bytes } else { &mut *output };
        let mut result = match segment.to_code_point() {
            Some(code_point) => self.charset.push(code_point, bytes),
            None => (self.is_source_utf8 && self.encoding.has_utf8_charset())
                .then(|| bytes.extend(segment.bytes)),
        };
        if let Some(notation) = &mut self.notation {
            result = result.and_then(|()| notation.push(&self.charset_bytes, output));
            self.charset_bytes.clear();
        }
        result.ok_or_else(|| {
            let (description, offset) = (segment.format_description(), segment.offset);
            Error::new(format!(
                "{description}, at byte {offset}, cannot be encoded in {}",
                self.encoding
            ))
        })
    }

    pub fn finish_encoding(mut self, output: &mut Vec<u8>) {
        let Some(notation) = self.notation else { return self.charset.finish_encoding(output) };
        self.charset.finish_encoding(&mut self.charset_bytes);
        notation.finish_encoding(&self.charset_bytes, output);
    }
}

struct CharsetWriter {
    charset: Charset,
    /// The previously written code point.
    previous_code_point: Option<u32>,
    utf7: utf7::Utf7Writer,
    /// The encoder for ISO-2022-JP, the only stateful legacy charset. `None` for other charsets.
    stateful_encoder: Option<legacy::Encoder>,
    /// A cache of the encoded bytes of each character, because `encoding_rs` encodes ideographs
    /// with a slow search.
    char_cache: HashMap<char, Option<Vec<u8>>>,
}

impl CharsetWriter {
    fn new(charset: Charset) -> Self {
        let is_stateful = charset == Charset::Legacy(legacy::ISO_2022_JP);
        let stateful_encoder = is_stateful.then(|| legacy::ISO_2022_JP.new_encoder());
        Self {
            charset,
            previous_code_point: None,
            utf7: utf7::Utf7Writer::default(),
            stateful_encoder,
            char_cache: HashMap::new(),
        }
    }

    /// Appends a scalar value or a lone surrogate. Returns `None` if `code_point` would not
    /// round-trip.
    fn push(&mut self, code_point: u32, output: &mut Vec<u8>) -> Option<()> {
        let previous_code_point = self.previous_code_point.replace(code_point);
        let would_pair =
            matches!((previous_code_point, code_point), (Some(0xD800..0xDC00), 0xDC00..0xE000));
        let mut buffer = [0; 2];
        let units = encode_utf16(code_point, &mut buffer).iter().copied();
        match self.charset {
            Charset::Utf8 => push_wtf8(code_point, output),
            Charset::Utf7 | Charset::Utf16(_) if would_pair => return None,
            Charset::Utf7 => units.for_each(|unit| self.utf7.push(unit, output)),
            Charset::Utf16(byte_order) => push_code_units(
                units.map(u32::from),
                2,
                byte_order,
                previous_code_point.is_none(),
                output,
            ),
            Charset::Utf32(byte_order) => push_code_units(
                [code_point].into_iter(),
                4,
                byte_order,
                previous_code_point.is_none(),
                output,
            ),
            _ => return self.push_legacy_char(char::from_u32(code_point)?, output),
        }
        Some(())
    }

    fn push_legacy_char(&mut self, c: char, output: &mut Vec<u8>) -> Option<()> {
        let bytes =
            self.char_cache.entry(c).or_insert_with(|| self.charset.encode_char(c)).as_ref()?;
        match &mut self.stateful_encoder {
            Some(encoder) => encode_stateful_text(encoder, c.encode_utf8(&mut [0; 4]), output),
            None => output.extend(bytes),
        }
        Some(())
    }

    fn finish_encoding(mut self, output: &mut Vec<u8>) {
        self.utf7.finish_encoding(output);
        if let Some(encoder) = &mut self.stateful_encoder {
            encode_stateful_text(encoder, "", output);
        }
    }
}

/// Encodes `text`, which is one encodable character, into `output`. An empty `text` appends the
/// final escape sequence that selects ASCII.
fn encode_stateful_text(encoder: &mut legacy::Encoder, text: &str, output: &mut Vec<u8>) {
    output.reserve(16);
    let _ = encoder.encode_from_utf8_to_vec_without_replacement(text, output, text.is_empty());
}

fn push_code_units(
    units: impl Iterator<Item = u32>,
    unit_byte_count: usize,
    byte_order: ByteOrder,
    is_first: bool,
    output: &mut Vec<u8>,
) {
    let bom = (is_first && byte_order == ByteOrder::FromBom).then_some(0xFEFF);
    for unit in bom.into_iter().chain(units) {
        match byte_order {
            ByteOrder::BigEndian => output.extend(&unit.to_be_bytes()[4 - unit_byte_count..]),
            ByteOrder::LittleEndian | ByteOrder::FromBom => {
                output.extend(&unit.to_le_bytes()[..unit_byte_count])
            }
        }
    }
}
