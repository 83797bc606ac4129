//! Splits a stream in any charset into segments, in constant memory.

use std::io::Read;

use encoding_rs::{self as legacy, DecoderResult};

use super::charset::{ByteOrder, Charset};
use super::{CHUNK_BYTES, utf7};
use crate::model::error::{Error, Result};
use crate::unicode::{DecodeError, Segment, iter_segments};

/// An upper bound on the number of bytes that one `ScanStep` reads, so that the end of a chunk is
/// never mistaken for the end of the input.
const LOOKAHEAD_BYTES: usize = 16;

/// The result of decoding the next `length` bytes.
pub struct ScanStep {
    pub length: usize,
    /// The decoded character or error, or `None` for bytes that only change the decoder's state.
    pub scalar: Option<Result<char, DecodeError>>,
    /// The combining mark of one of the four Big5 codes that decode to two characters.
    pub second_char: Option<char>,
}

impl ScanStep {
    pub fn new(length: usize, scalar: Result<char, DecodeError>) -> Self {
        Self { length, scalar: Some(scalar), second_char: None }
    }

    pub fn new_state_change(length: usize) -> Self {
        Self { length, scalar: None, second_char: None }
    }
}

pub fn scan_stream(
    charset: Charset,
    mut input: impl Read,
    mut on_segment: impl FnMut(Segment<'_>) -> Result<()>,
) -> Result<()> {
    let mut buffer = Vec::new();
    let mut fill_buffer =
        |buffer: &mut Vec<u8>| input.by_ref().take(CHUNK_BYTES as u64).read_to_end(buffer);
    let mut is_last_chunk = fill_buffer(&mut buffer)? < CHUNK_BYTES;
    let (mut scanner, mut position) = Scanner::from_stream_prefix(charset, &buffer)?;
    let mut buffer_offset = 0;
    loop {
        let end = buffer.len() - if is_last_chunk { 0 } else { LOOKAHEAD_BYTES };
        while position < end {
            let ScanStep { length, scalar, second_char } =
                scanner.decode_next_char(&buffer[position..]);
            let (offset, bytes) = (buffer_offset + position, &buffer[position..position + length]);
            if let Some(scalar) = scalar {
                on_segment(Segment { offset, bytes, scalar })?;
            }
            if let Some(c) = second_char {
                on_segment(Segment { offset, bytes: &[], scalar: Ok(c) })?;
            }
            position += length;
        }
        if is_last_chunk {
            return Ok(());
        }
        buffer.drain(..position);
        (buffer_offset, position) = (buffer_offset + position, 0);
        is_last_chunk = fill_buffer(&mut buffer)? < CHUNK_BYTES;
    }
}

enum Scanner {
    Utf8,
    Utf7(utf7::Utf7Reader),
    Utf16(ByteOrder),
    Utf32(ByteOrder),
    SingleByte(Vec<Option<char>>),
    MultiByte(legacy::Decoder),
}

impl Scanner {
    /// Returns the scanner for a stream that starts with `prefix`, and the length of its byte order
    /// mark.
    fn from_stream_prefix(charset: Charset, prefix: &[u8]) -> Result<(Self, usize)> {
        let scanner = match charset {
            Charset::Utf16(ByteOrder::FromBom) => {
                return Self::from_bom(Self::Utf16, charset, prefix);
            }
            Charset::Utf32(ByteOrder::FromBom) => {
                return Self::from_bom(Self::Utf32, charset, prefix);
            }
            Charset::Utf8 => Self::Utf8,
            Charset::Utf7 => Self::Utf7(utf7::Utf7Reader::default()),
            Charset::Utf16(byte_order) => Self::Utf16(byte_order),
            Charset::Utf32(byte_order) => Self::Utf32(byte_order),
            Charset::Legacy(code_page) if !code_page.is_single_byte() => {
                Self::MultiByte(code_page.new_decoder_without_bom_handling())
            }
            _ => Self::SingleByte((0..=0xFF).map(|byte| charset.decode_char(&[byte])).collect()),
        };
        Ok((scanner, 0))
    }

    fn from_bom(
        create_scanner: fn(ByteOrder) -> Self,
        charset: Charset,
        prefix: &[u8],
    ) -> Result<(Self, usize)> {
        for mut scanner in
            [create_scanner(ByteOrder::BigEndian), create_scanner(ByteOrder::LittleEndian)]
        {
            let first_step = scanner.decode_next_char(prefix);
            if prefix.is_empty() || first_step.scalar == Some(Ok('\u{FEFF}')) {
                return Ok((scanner, first_step.length));
            }
        }
        let name = charset.get_name();
        Err(Error::new(format!("the input has no byte order mark, which {name} needs"))
            .with_help(format!("specify the byte order: {name}LE or {name}BE")))
    }

    #[inline]
    fn decode_next_char(&mut self, remaining_input: &[u8]) -> ScanStep {
        let make_truncated_step =
            || ScanStep::new(remaining_input.len(), Err(DecodeError::Truncated));
        match self {
            Self::Utf8 => {
                iter_segments(remaining_input).next().map_or_else(make_truncated_step, |segment| {
                    ScanStep::new(segment.bytes.len(), segment.scalar)
                })
            }
            Self::Utf7(reader) => reader.decode_next_char(remaining_input),
            Self::Utf16(byte_order) => {
                let units = remaining_input
                    .chunks_exact(2)
                    .map(|unit| read_code_unit(unit, *byte_order) as u16);
                char::decode_utf16(units).next().map_or_else(make_truncated_step, |decode_result| {
                    match decode_result {
                        Ok(c) => ScanStep::new(2 * c.len_utf16(), Ok(c)),
                        Err(error) => ScanStep::new(
                            2,
                            Err(DecodeError::Surrogate(error.unpaired_surrogate())),
                        ),
                    }
                })
            }
            Self::Utf32(byte_order) => {
                remaining_input.get(..4).map_or_else(make_truncated_step, |unit| {
                    ScanStep::new(4, DecodeError::decode_scalar(read_code_unit(unit, *byte_order)))
                })
            }
            Self::SingleByte(table) => ScanStep::new(
                1,
                table[usize::from(remaining_input[0])].ok_or(DecodeError::Unmapped),
            ),
            Self::MultiByte(decoder) => decode_multi_byte_char(decoder, remaining_input),
        }
    }
}

fn read_code_unit(bytes: &[u8], byte_order: ByteOrder) -> u32 {
    let append_byte = |number: u32, byte: &u8| number << 8 | u32::from(*byte);
    if byte_order == ByteOrder::BigEndian {
        bytes.iter().fold(0, append_byte)
    } else {
        bytes.iter().rfold(0, append_byte)
    }
}

/// Decodes one character, passing one byte at a time to `decoder`, because `encoding_rs` does not
/// otherwise report character boundaries.
fn decode_multi_byte_char(decoder: &mut legacy::Decoder, remaining_input: &[u8]) -> ScanStep {
    let is_stateful = decoder.encoding() == legacy::ISO_2022_JP;
    let mut text = [0; 16];
    for (index, byte) in remaining_input.iter().enumerate().take(LOOKAHEAD_BYTES) {
        let (result, read_count, written_count) =
            decoder.decode_to_utf8_without_replacement(&[*byte], &mut text, false);
        if let DecoderResult::Malformed(length, _) = result {
            if is_stateful {
                return ScanStep::new((index + read_count).max(1), Err(DecodeError::Unmapped));
            }
            *decoder = decoder.encoding().new_decoder_without_bom_handling();
            return ScanStep::new(length.into(), Err(DecodeError::Unmapped));
        }
        let mut scalars = iter_segments(&text[..written_count]).map(|segment| segment.scalar);
        if let Some(first_scalar) = scalars.next() {
            return ScanStep {
                second_char: scalars.next().and_then(Result::ok),
                ..ScanStep::new(index + 1, first_scalar)
            };
        }
    }
    let length = remaining_input.len().min(LOOKAHEAD_BYTES);
    let is_last_shift = is_stateful && matches!(remaining_input, [0x1B, _, _]);
    if is_last_shift {
        ScanStep::new_state_change(length)
    } else {
        ScanStep::new(length, Err(DecodeError::Truncated))
    }
}
