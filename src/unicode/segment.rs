//! Splits bytes losslessly into scalar values and ill-formed sequences.

use std::fmt;

use super::describe_char;
use super::encoding::write_hex;

/// One scalar value, or one ill-formed sequence of up to four bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Segment<'a> {
    /// The byte offset of the segment in the input.
    pub offset: usize,
    /// The input bytes of the segment.
    pub bytes: &'a [u8],
    /// The decoded character, or the decoding error.
    pub scalar: Result<char, DecodeError>,
}

impl Segment<'_> {
    /// Returns the code point of a character or a lone surrogate.
    pub fn to_code_point(self) -> Option<u32> {
        match self.scalar {
            Ok(c) => Some(c.into()),
            Err(DecodeError::Surrogate(unit)) => Some(unit.into()),
            Err(_) => None,
        }
    }

    /// Formats `bytes` in hexadecimal, such as `E1 8E BD`.
    pub fn to_hex(self) -> String {
        let mut hex = String::new();
        write_hex(self.bytes.iter().copied(), &mut hex);
        hex
    }

    /// Formats the segment for a message, such as `U+2028 LINE SEPARATOR` or `FF (stray byte)`.
    pub fn format_description(&self) -> String {
        self.scalar.map_or_else(|error| format!("{} ({error})", self.to_hex()), describe_char)
    }
}

/// The reason why a byte sequence does not decode to a character.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DecodeError {
    /// A surrogate that is encoded like a scalar value (WTF-8).
    Surrogate(u16),
    /// A code point that is encoded in more bytes than necessary.
    Overlong(u32),
    /// A value greater than U+10FFFF.
    TooLarge(u32),
    /// An incomplete multi-byte sequence.
    Truncated,
    /// A byte that cannot start a sequence.
    StrayByte,
    /// A sequence that a legacy charset does not map to a character.
    Unmapped,
}

impl DecodeError {
    /// Converts `code_point` to a character. Fails for a surrogate or a value above U+10FFFF.
    pub(super) fn decode_scalar(code_point: u32) -> Result<char, Self> {
        char::from_u32(code_point).ok_or_else(|| {
            u16::try_from(code_point).map_or(Self::TooLarge(code_point), Self::Surrogate)
        })
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Surrogate(unit @ ..0xDC00) => write!(f, "lone high surrogate U+{unit:04X}"),
            Self::Surrogate(unit) => write!(f, "lone low surrogate U+{unit:04X}"),
            Self::Overlong(code_point) => write!(f, "overlong form of U+{code_point:04X}"),
            Self::TooLarge(code_point) => write!(f, "0x{code_point:X}, past the last code point"),
            Self::Truncated => f.write_str("sequence cut short"),
            Self::StrayByte => f.write_str("stray byte"),
            Self::Unmapped => f.write_str("no character in this charset"),
        }
    }
}

/// Iterates over the segments of `bytes`, in order. Each byte belongs to exactly one segment.
pub fn iter_segments(bytes: &[u8]) -> impl Iterator<Item = Segment<'_>> + Clone {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let remaining_input = &bytes[offset..];
        let (length, scalar) = decode_sequence(*remaining_input.first()?, &remaining_input[1..]);
        let segment = Segment { offset, bytes: &remaining_input[..length], scalar };
        offset += length;
        Some(segment)
    })
}

/// Decodes the UTF-8 sequence that starts with `lead_byte`, and returns its byte length and its
/// character or error.
#[inline]
fn decode_sequence(lead_byte: u8, trailing_bytes: &[u8]) -> (usize, Result<char, DecodeError>) {
    let (length, min_code_point) = match lead_byte.leading_ones() {
        0 => return (1, Ok(lead_byte.into())),
        2 => (2, 0x80),
        3 => (3, 0x800),
        4 => (4, 0x1_0000),
        _ => return (1, Err(DecodeError::StrayByte)),
    };
    let mut code_point = u32::from(lead_byte & (0x7F >> length));
    for byte_count in 1..length {
        match trailing_bytes.get(byte_count - 1) {
            Some(byte) if is_continuation_byte(*byte) => {
                code_point = code_point << 6 | u32::from(byte & 0x3F)
            }
            _ => return (byte_count, Err(DecodeError::Truncated)),
        }
    }
    (
        length,
        if code_point < min_code_point {
            Err(DecodeError::Overlong(code_point))
        } else {
            DecodeError::decode_scalar(code_point)
        },
    )
}

/// Appends `code_point` in UTF-8, or in WTF-8 if it is a surrogate.
pub(super) fn push_wtf8(code_point: u32, output: &mut Vec<u8>) {
    match char::from_u32(code_point) {
        Some(c) => output.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        None => output.extend([
            0xED,
            0x80 | (code_point >> 6 & 0x3F) as u8,
            0x80 | (code_point & 0x3F) as u8,
        ]),
    }
}

/// Encodes `code_point`, which may be a surrogate, as UTF-16 in `buffer`.
pub(super) fn encode_utf16(code_point: u32, buffer: &mut [u16; 2]) -> &[u16] {
    buffer[0] = code_point as u16;
    let length = char::from_u32(code_point).map_or(1, |c| c.encode_utf16(buffer).len());
    &buffer[..length]
}

fn is_continuation_byte(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// Iterates over the valid UTF-8 runs and the ill-formed segments of `bytes`, in order.
pub(super) fn iter_runs(mut bytes: &[u8]) -> impl Iterator<Item = Result<&str, &[u8]>> {
    std::iter::from_fn(move || {
        let valid_text = bytes.utf8_chunks().next()?.valid();
        let run = if valid_text.is_empty() {
            Err(iter_segments(bytes).next()?.bytes)
        } else {
            Ok(valid_text)
        };
        bytes = &bytes[run.map_or_else(<[u8]>::len, str::len)..];
        Some(run)
    })
}
