//! Measures text in each [`Unit`].

use icu_segmenter::GraphemeClusterSegmenter;
use itertools::{Either, Itertools};

use super::segment::{iter_runs, iter_segments};
use crate::model::unit::Unit;

impl Unit {
    /// Returns the length of `text`. An ill-formed segment counts as one in every unit except
    /// bytes.
    pub fn measure(self, text: &[u8]) -> usize {
        let sum_lengths = |measure_run: fn(&str) -> usize| {
            iter_runs(text).map(|run| run.map_or(1, measure_run)).sum()
        };
        match self {
            Self::Bytes => text.len(),
            Self::CodePoints => sum_lengths(|run| run.chars().count()),
            Self::Utf16 => {
                iter_segments(text).map(|segment| segment.scalar.map_or(1, char::len_utf16)).sum()
            }
            Self::Graphemes => iter_graphemes(text).count(),
        }
    }

    /// Formats `length` with this unit, such as `1 byte` or `40 UTF-16 units`.
    pub(crate) fn format_length(self, length: usize) -> String {
        let noun = match self {
            Self::CodePoints => "code point",
            Self::Bytes => "byte",
            Self::Utf16 => "UTF-16 unit",
            Self::Graphemes => "grapheme",
        };
        format!("{length} {noun}{}", if length == 1 { "" } else { "s" })
    }
}

/// Iterates over the extended grapheme clusters of `text` (UAX #29). Each ill-formed segment is a
/// separate cluster.
pub fn iter_graphemes(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    iter_runs(text).flat_map(|run| match run {
        Ok(valid_text) => {
            let breaks = GraphemeClusterSegmenter::new().segment_str(valid_text);
            Either::Left(
                breaks.tuple_windows().map(|(start, end)| &valid_text.as_bytes()[start..end]),
            )
        }
        Err(ill_formed_bytes) => Either::Right(std::iter::once(ill_formed_bytes)),
    })
}
