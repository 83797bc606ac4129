//! A partition of text that is not valid UTF-8.

use std::ops::RangeInclusive;

use bstr::ByteSlice;
use itertools::Itertools;
use strum::VariantArray;

use super::generator::{Shape, ValueGenerator};
use super::length::Length;
use super::population::Population;
use super::spec::{MalformedSpec, TextSpec, Utf8ErrorKind};
use super::stream::RandomStream;
use super::text::TextGenerator;
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use crate::unicode::{self, Unit, iter_segments};

/// Maximum number of attempts to sample a length and an invalid sequence that are compatible.
const MAX_ATTEMPTS: usize = 10_000;

#[derive(Debug)]
pub(super) struct MalformedGenerator {
    kinds: Vec<Utf8ErrorKind>,
    /// The generator of the valid text around the invalid sequence. Its minimum length is 0.
    text_generator: TextGenerator,
    length: Length,
}

impl Utf8ErrorKind {
    fn from_utf8_error(error: unicode::DecodeError) -> Self {
        match error {
            unicode::DecodeError::Surrogate(_) => Self::Surrogate,
            unicode::DecodeError::Overlong(_) => Self::Overlong,
            unicode::DecodeError::Truncated => Self::Cut,
            unicode::DecodeError::StrayByte
            | unicode::DecodeError::TooLarge(_)
            | unicode::DecodeError::Unmapped => Self::Stray,
        }
    }

    /// Returns the boundary and commonly mishandled byte sequences of this kind, shortest first.
    fn list_examples(self) -> &'static [&'static [u8]] {
        match self {
            Self::Surrogate => &[
                b"\xED\xA0\x80",
                b"\xED\xBF\xBF",
                b"\xED\xAF\xBF",
                b"\xED\xB2\x80",
                b"\xED\xA0\xBD\xED\xB8\x80",
            ],
            Self::Overlong => {
                &[b"\xC0\x80", b"\xC0\xAF", b"\xC1\xBF", b"\xE0\x9F\xBF", b"\xF0\x8F\xBF\xBF"]
            }
            Self::Cut => &[b"\xC3", b"\xE9", b"\xF0", b"\xE2\x82", b"\xEF\xBB", b"\xF0\x9F\x98"],
            Self::Stray => &[b"\xFF", b"\x80", b"\xBF", b"\xFF\xFE", b"\xF4\x90\x80\x80"],
        }
    }

    fn sample_sequence(self, stream: &mut RandomStream) -> Vec<u8> {
        /// The minimum code points that need two, three and four bytes.
        const MIN_CODE_POINTS: [u32; 3] = [0x80, 0x800, 0x1_0000];
        const MAX_CODE_POINTS: [u32; 3] = [0x7FF, 0xD7FF, 0x10_FFFF];
        let width_index = stream.sample_index(MIN_CODE_POINTS.len());
        let mut sample_range = |range: RangeInclusive<u32>| {
            range.start() + stream.sample_integer_below(range.end() - range.start() + 1)
        };
        match self {
            Self::Surrogate => encode_code_point_unchecked(sample_range(0xD800..=0xDFFF), 3),
            Self::Overlong => encode_code_point_unchecked(
                sample_range(0..=MIN_CODE_POINTS[width_index] - 1),
                width_index + 2,
            ),
            Self::Cut => {
                let mut sequence = encode_code_point_unchecked(
                    sample_range(MIN_CODE_POINTS[width_index]..=MAX_CODE_POINTS[width_index]),
                    width_index + 2,
                );
                sequence.truncate(1 + stream.sample_index(width_index + 1));
                sequence
            }
            Self::Stray => {
                vec![sample_range(if width_index == 0 { 0xF8..=0xFF } else { 0x80..=0xBF }) as u8]
            }
        }
    }
}

/// Encodes `code_point` in the UTF-8 bit layout for `width` bytes, even if the result is invalid.
fn encode_code_point_unchecked(code_point: u32, width: usize) -> Vec<u8> {
    let lead_byte = !(0xFF >> width) | (code_point >> (6 * (width - 1))) as u8;
    let continuation_bytes =
        (0..width - 1).rev().map(|index| 0x80 | (code_point >> (6 * index)) as u8 & 0x3F);
    [lead_byte].into_iter().chain(continuation_bytes).collect()
}

impl MalformedGenerator {
    pub fn new(spec: &MalformedSpec) -> Result<Self> {
        let kinds = if spec.kinds.is_empty() { Utf8ErrorKind::VARIANTS } else { &spec.kinds };
        let length = spec.length.unwrap_or(Length::DEFAULT);
        let text_generator = TextGenerator::new(&TextSpec {
            chars: Some(spec.chars.clone().unwrap_or_else(|| "[a-z]".into())),
            length: Some(Length::new(0, length.max())?),
            unit: Some(Unit::Bytes),
            ..TextSpec::default()
        })?;
        let generator = Self {
            kinds: kinds.iter().copied().sorted().dedup().collect(),
            text_generator,
            length,
        };
        match generator.find_simplest_value() {
            Some(_) => Ok(generator),
            None => Err(Error::new(format!(
                "no malformed text of these `kinds` and `chars` has a length of {length} in bytes"
            ))
            .with_help(
                "widen the `length` range: a lone surrogate takes 3 bytes, and an overlong form 2 to 4",
            )),
        }
    }

    fn list_examples(&self) -> impl Iterator<Item = &'static [u8]> {
        self.kinds.iter().flat_map(|kind| kind.list_examples()).copied()
    }

    /// Returns the shortest member of at least `length` bytes that consists of padding with
    /// `fragment` inserted at the offset that `choose_offset` returns.
    fn embed_fragment_in_padding(
        &self,
        fragment: &[u8],
        length: usize,
        choose_offset: fn(&[u8]) -> usize,
    ) -> Option<Value> {
        let min_padding_length = length.max(self.length.min()).saturating_sub(fragment.len());
        let max_padding_length = self.length.max().checked_sub(fragment.len())?;
        let padding = (min_padding_length..=max_padding_length)
            .find_map(|padding_length| self.text_generator.build_simplest_text(padding_length))?
            .into_bytes();
        Some(insert_sequence(fragment, &padding, choose_offset(&padding)))
    }
}

/// Inserts `sequence` into `text` at the first character boundary at or after `offset`.
fn insert_sequence(sequence: &[u8], text: &[u8], offset: usize) -> Value {
    let offset = text
        .char_indices()
        .map(|(char_offset, ..)| char_offset)
        .find(|&char_offset| char_offset >= offset)
        .unwrap_or(text.len());
    Value::text([&text[..offset], sequence, &text[offset..]].concat())
}

impl ValueGenerator for MalformedGenerator {
    fn format_definition(&self) -> String {
        format!(
            "malformed {} {} in {}",
            self.length,
            self.kinds.iter().format(","),
            self.text_generator.format_definition()
        )
    }

    fn compute_population(&self) -> Population {
        Population::Exact(256)
            .count_sequences(self.length.min(), self.length.max())
            .to_upper_bound()
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Text {
            chars: self.text_generator.get_chars(),
            length: self.length.to_range(),
            unit: Unit::Bytes,
        }
    }

    fn contains(&self, value: &Value) -> bool {
        self.length.to_range().contains(&value.bytes().len())
            && value.as_str().is_none()
            && iter_segments(value.bytes()).all(|segment| match segment.scalar {
                Ok(c) => self.text_generator.get_chars().contains(c),
                Err(utf8_error) => self.kinds.contains(&Utf8ErrorKind::from_utf8_error(utf8_error)),
            })
    }

    /// Inserts the invalid sequence at the start in a quarter of the samples and at the end in
    /// another quarter, because decoders treat those positions specially.
    fn sample_value(&self, stream: &mut RandomStream) -> Option<Value> {
        (0..MAX_ATTEMPTS).find_map(|_| {
            let sequence = stream.choose_item(&self.kinds)?.sample_sequence(stream);
            let text = self.text_generator.generate_text(
                self.length.sample_length(stream).checked_sub(sequence.len())?,
                stream,
            )?;
            let offset = match stream.sample_integer_below(4) {
                0 => 0,
                1 => text.len(),
                _ => stream.sample_index(text.len() + 1),
            };
            Some(insert_sequence(&sequence, &text, offset))
        })
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.list_examples()
            .find_map(|sequence| self.embed_fragment_in_padding(sequence, 0, <[u8]>::len))
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        let text = self.text_generator.generate_simple_value(nonce)?;
        let value_with_nonce = self.list_examples().find_map(|sequence| {
            self.embed_fragment_in_padding(&[text.bytes(), sequence].concat(), 0, |_| 0)
        });
        value_with_nonce
            .or_else(|| self.sample_value(RandomStream::new(0, "", "").seek_case(nonce)))
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        let (min, max) = (self.length.min(), self.length.max());
        let lengths = [min, max, min + 1, max - 1, 255, 256, 65_535, 65_536];
        let build_value_with_suffix = |length| {
            self.list_examples()
                .find_map(|sequence| self.embed_fragment_in_padding(sequence, length, <[u8]>::len))
        };
        lengths.into_iter().filter_map(build_value_with_suffix).collect()
    }

    /// Returns no values, because valid UTF-8 belongs to other partitions.
    fn list_out_of_range_values(&self) -> Vec<Value> {
        Vec::new()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        let offset_functions: [fn(&[u8]) -> usize; 3] =
            [<[u8]>::len, |_| 0, |padding| padding.len() / 2];
        let combinations =
            offset_functions.into_iter().cartesian_product(self.list_examples().collect_vec());
        let padded_values = combinations.filter_map(|(choose_offset, sequence)| {
            self.embed_fragment_in_padding(sequence, sequence.len() + 2, choose_offset)
        });
        padded_values.chain(self.list_examples().map(Value::text)).collect()
    }
}
