//! Decodes and encodes UTF-7 (RFC 2152): ASCII, with runs of UTF-16 in Base64 between `+` and `-`.

use super::scanner::ScanStep;
use crate::unicode::DecodeError;

const BASE64_DIGITS: &[u8; 64] =
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn decode_digit(byte: u8) -> Option<u32> {
    BASE64_DIGITS.iter().zip(0..).find_map(|(&digit, value)| (digit == byte).then_some(value))
}

/// The bits of a Base64 run that do not yet form a complete digit or UTF-16 unit.
#[derive(Clone, Copy, Default)]
struct BitBuffer {
    value: u32,
    bit_count: u32,
}

impl BitBuffer {
    fn push(&mut self, value: u32, bit_count: u32) {
        *self =
            Self { value: self.value << bit_count | value, bit_count: self.bit_count + bit_count };
    }

    fn take_bits(&mut self, bit_count: u32) -> Option<u32> {
        self.bit_count = self.bit_count.checked_sub(bit_count)?;
        let high_bits = self.value >> self.bit_count;
        self.value &= (1 << self.bit_count) - 1;
        Some(high_bits)
    }
}

/// A UTF-7 decoder. Its state is `Some` only inside a Base64 run that has another digit.
#[derive(Clone, Copy, Default)]
pub struct Utf7Reader(Option<BitBuffer>);

impl Utf7Reader {
    pub fn decode_next_char(&mut self, remaining_input: &[u8]) -> ScanStep {
        let (length, unit) = self.decode_unit(remaining_input);
        let unit = match unit {
            Ok(unit) => unit,
            Err(error) => return ScanStep::new(length, Err(error)),
        };
        let mut lookahead = *self;
        if let (0xD800..0xDC00, Some(_)) = (unit, self.0)
            && let (low_length, Ok(low_surrogate)) =
                lookahead.decode_unit(&remaining_input[length..])
            && let Some(Ok(c)) = char::decode_utf16([unit, low_surrogate]).next()
        {
            *self = lookahead;
            return ScanStep::new(length + low_length, Ok(c));
        }
        ScanStep::new(length, DecodeError::decode_scalar(unit.into()))
    }

    fn decode_unit(&mut self, remaining_input: &[u8]) -> (usize, Result<u16, DecodeError>) {
        let (mut bits, mut length) = match (self.0.take(), remaining_input) {
            (Some(bits), _) => (bits, 0),
            (None, [b'+', b'-', ..]) => return (2, Ok(b'+'.into())),
            (None, [b'+', ..]) => (BitBuffer::default(), 1),
            (None, &[byte @ ..0x80, ..]) => return (1, Ok(byte.into())),
            (None, _) => return (1, Err(DecodeError::StrayByte)),
        };
        let get_digit = |length: usize| remaining_input.get(length).copied().and_then(decode_digit);
        let mut unit = None;
        while let (None, Some(value)) = (unit, get_digit(length)) {
            bits.push(value, 6);
            length += 1;
            unit = bits.take_bits(16);
        }
        if get_digit(length).is_some() {
            self.0 = Some(bits);
        } else {
            length += usize::from(remaining_input.get(length) == Some(&b'-'));
            unit = unit.filter(|_| bits.value == 0);
        }
        (length, unit.map(|unit| unit as u16).ok_or(DecodeError::Truncated))
    }
}

/// A UTF-7 encoder. Like iconv, it writes directly only the characters that every mail gateway
/// preserves.
#[derive(Default)]
pub struct Utf7Writer(Option<BitBuffer>);

impl Utf7Writer {
    pub fn push(&mut self, unit: u16, output: &mut Vec<u8>) {
        let is_direct =
            |byte: &u8| byte.is_ascii_alphanumeric() || b"'(),-./:? \t\r\n".contains(byte);
        if let Some(byte) = u8::try_from(unit).ok().filter(is_direct) {
            self.end_base64_run(byte == b'-' || decode_digit(byte).is_some(), output);
            output.push(byte);
        } else if unit == u16::from(b'+') && self.0.is_none() {
            output.extend(b"+-");
        } else {
            let bits = self.0.get_or_insert_with(|| {
                output.push(b'+');
                BitBuffer::default()
            });
            bits.push(unit.into(), 16);
            output.extend(
                std::iter::from_fn(|| bits.take_bits(6)).map(|value| BASE64_DIGITS[value as usize]),
            );
        }
    }

    pub fn finish_encoding(&mut self, output: &mut Vec<u8>) {
        self.end_base64_run(true, output);
    }

    fn end_base64_run(&mut self, appends_hyphen: bool, output: &mut Vec<u8>) {
        let Some(bits) = self.0.take() else { return };
        if bits.bit_count > 0 {
            output.push(BASE64_DIGITS[(bits.value << (6 - bits.bit_count)) as usize]);
        }
        output.extend(appends_hyphen.then_some(b'-'));
    }
}

/// Appends `units` as a complete UTF-7 text.
pub fn write_utf7(units: &[u16], output: &mut String) {
    let (mut writer, mut bytes) = (Utf7Writer::default(), Vec::new());
    units.iter().for_each(|&unit| writer.push(unit, &mut bytes));
    writer.finish_encoding(&mut bytes);
    output.extend(bytes.into_iter().map(char::from));
}
