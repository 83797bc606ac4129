//! Finds the first code point at which two texts differ.

use std::fmt;

use icu_casemap::CaseMapper;
use icu_normalizer::DecomposingNormalizer;
use itertools::Itertools;
use serde::Serialize;

use super::{Unit, iter_segments};
use crate::textfile::normalize_line_endings;

/// The first difference between two texts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference {
    /// The number of equal code points before the difference.
    pub index: usize,
    /// The number of equal bytes before the difference.
    pub offset: usize,
    /// A description of the differing segment of the first text, or `None` if that text has ended.
    pub first: Option<String>,
    /// A description of the differing segment of the second text, or `None` if that text has ended.
    pub second: Option<String>,
    /// The length of each text in code points.
    pub lengths: [usize; 2],
    /// The kind of difference, such as `letter case`, if one normalization makes the texts equal.
    #[serde(rename = "only_in")]
    pub kind: Option<&'static str>,
}

/// Returns the first difference between `first_text` and `second_text`, or `None` if their bytes
/// are equal.
pub fn find_difference(
    first_text: impl AsRef<[u8]>,
    second_text: impl AsRef<[u8]>,
) -> Option<Difference> {
    let (first_text, second_text) = (first_text.as_ref(), second_text.as_ref());
    let (index, (first_segment, second_segment)) = iter_segments(first_text)
        .zip_longest(iter_segments(second_text))
        .map(|pair| pair.left_and_right())
        .find_position(|(first_segment, second_segment)| first_segment != second_segment)?;
    Some(Difference {
        index,
        offset: first_segment.or(second_segment)?.offset,
        first: first_segment.map(|segment| segment.format_description()),
        second: second_segment.map(|segment| segment.format_description()),
        lengths: [first_text, second_text].map(|text| Unit::CodePoints.measure(text)),
        kind: find_difference_kind(first_text, second_text),
    })
}

/// The name of a kind of difference, and a normalization function that removes that difference.
type Normalizer = (&'static str, fn(&str) -> String);

const NORMALIZERS: [Normalizer; 5] = [
    ("normal form", |text| DecomposingNormalizer::new_nfd().normalize(text).into()),
    ("line endings", normalize_line_endings),
    ("white space", |text| text.split_whitespace().collect()),
    ("letter case", |text| CaseMapper::new().fold_string(text).into()),
    ("compatibility form", |text| DecomposingNormalizer::new_nfkd().normalize(text).into()),
];

fn find_difference_kind(first_text: &[u8], second_text: &[u8]) -> Option<&'static str> {
    let (first_text, second_text) =
        (str::from_utf8(first_text).ok()?, str::from_utf8(second_text).ok()?);
    NORMALIZERS
        .iter()
        .find(|(_, normalize_text)| normalize_text(first_text) == normalize_text(second_text))
        .map(|(name, _)| *name)
}

/// Describes the change from the first text to the second, with its code point and byte position.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, offset, lengths: [length, _], .. } = self;
        let total_length = Unit::CodePoints.format_length(*length);
        match (&self.first, &self.second) {
            (Some(original_segment), Some(replacement_segment)) => {
                write!(
                    f,
                    "code point {} (byte {offset}): {original_segment} became {replacement_segment}",
                    index + 1
                )
            }
            (Some(missing_segment), None) => {
                write!(
                    f,
                    "cut after {index} of {total_length} (byte {offset}), at {missing_segment}"
                )
            }
            (None, Some(extra_segment)) => {
                write!(f, "{extra_segment} was added after {total_length} (byte {offset})")
            }
            (None, None) => Ok(()),
        }?;
        self.kind.map_or(Ok(()), |kind| write!(f, "; they differ only in {kind}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_difference(first_text: impl AsRef<[u8]>, second_text: impl AsRef<[u8]>) -> String {
        find_difference(first_text, second_text).unwrap().to_string()
    }

    #[test]
    fn equal_bytes_have_no_difference() {
        assert_eq!(find_difference(b"a\xFF", b"a\xFF"), None);
    }

    #[test]
    fn replacement_truncation_and_insertion_have_distinct_messages() {
        assert_eq!(
            format_difference("éa", "éа"),
            "code point 2 (byte 2): U+0061 LATIN SMALL LETTER A became U+0430 CYRILLIC SMALL LETTER A"
        );
        assert_eq!(
            format_difference("éa!", "éa"),
            "cut after 2 of 3 code points (byte 3), at U+0021 EXCLAMATION MARK"
        );
        assert_eq!(
            format_difference("a", "a\0"),
            "U+0000 NULL was added after 1 code point (byte 1)"
        );
    }

    #[test]
    fn truncation_inside_a_character_reports_its_bytes() {
        assert!(format_difference("€", b"\xE2\x82").ends_with("became E2 82 (sequence cut short)"));
    }

    #[test]
    fn texts_that_differ_in_one_way_report_the_difference_kind() {
        for (first_text, second_text, kind) in [
            ("é", "e\u{301}", Some("normal form")),
            ("a\r\n", "a\n", Some("line endings")),
            (" a", "a", Some("white space")),
            ("Straße", "STRASSE", Some("letter case")),
            ("x²", "x2", Some("compatibility form")),
            ("a", "b", None),
        ] {
            assert_eq!(
                find_difference(first_text, second_text).unwrap().kind,
                kind,
                "{first_text}"
            );
        }
    }
}
