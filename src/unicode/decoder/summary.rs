//! Summarizes a whole text: its lengths, scripts, normal forms and flags.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use itertools::Itertools;
use serde::Serialize;
use strum::VariantArray;

use super::clusters::ClusterCounter;
use super::{Flag, Row};
use crate::unicode::{Segment, Unit, escape_to_ascii, iter_segments, script};

/// The batch size in bytes above which normal forms are checked at the next cluster boundary.
const BATCH_BYTES: usize = 1 << 14;
/// The batch size in bytes above which normal forms are checked even inside a cluster.
const MAX_BATCH_BYTES: usize = 1 << 20;
/// Maximum number of code points in a text for which `Summary::other_forms` is computed.
const MAX_OTHER_FORM_CODE_POINTS: usize = 64;

/// A normal form of UAX #15.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, VariantArray,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum NormalForm {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

impl NormalForm {
    /// Converts `text` to this normal form.
    pub fn normalize_text(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Nfc => ComposingNormalizer::new_nfc().normalize(text),
            Self::Nfd => DecomposingNormalizer::new_nfd().normalize(text),
            Self::Nfkc => ComposingNormalizer::new_nfkc().normalize(text),
            Self::Nfkd => DecomposingNormalizer::new_nfkd().normalize(text),
        }
    }
}

/// The properties of a whole text. Its `Display` form is a few lines, escaped for a terminal.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// The length in UTF-8 bytes.
    pub bytes: usize,
    /// The length in code points.
    pub code_points: usize,
    /// The length in UTF-16 units.
    pub utf16: usize,
    /// The length in grapheme clusters.
    pub graphemes: usize,
    /// The scripts of the characters.
    pub scripts: BTreeSet<&'static str>,
    /// The normal forms that the text satisfies. Empty for ill-formed text.
    pub normal_forms: Vec<NormalForm>,
    /// The text converted to each normal form that it does not satisfy. Empty if the text exceeds
    /// `MAX_OTHER_FORM_CODE_POINTS`.
    pub other_forms: BTreeMap<NormalForm, String>,
    /// The number of segments with each flag.
    pub flags: BTreeMap<Flag, usize>,
}

impl Summary {
    /// Computes the summary of `text`.
    pub fn from_text(text: &[u8]) -> Self {
        let mut analyzer = TextAnalyzer::new(true);
        for segment in iter_segments(text) {
            analyzer.add_segment(segment);
        }
        analyzer.into_summary()
    }

    /// Returns the label and the formatted value of each property.
    pub fn list_entries(&self) -> Vec<(String, String)> {
        let lengths = [
            Unit::CodePoints.format_length(self.code_points),
            Unit::Bytes.format_length(self.bytes),
            Unit::Utf16.format_length(self.utf16),
            Unit::Graphemes.format_length(self.graphemes),
        ];
        let flags = self
            .flags
            .iter()
            .map(|(flag, segment_count)| format!("{segment_count} {flag}"))
            .join(", ");
        let entries = [
            ("Length", lengths.join(", ")),
            ("Scripts", self.scripts.iter().join(", ")),
            ("Flags", flags),
            ("Normal forms", self.normal_forms.iter().join(", ")),
        ];
        let format_entry_value =
            |value: String| if value.is_empty() { "none".to_owned() } else { value };
        let other_forms = self
            .other_forms
            .iter()
            .map(|(form, text)| (format!("In {form}"), escape_to_ascii(text)));
        entries
            .into_iter()
            .map(|(label, value)| (label.to_owned(), format_entry_value(value)))
            .chain(other_forms)
            .collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines =
            self.list_entries().into_iter().map(|(label, value)| format!("{label:<14}{value}"));
        write!(f, "{}", lines.format("\n"))
    }
}

/// Computes the rows and the summary of a stream of segments, in bounded memory.
#[derive(Debug)]
pub struct TextAnalyzer {
    is_utf8: bool,
    summary: Summary,
    cluster_counter: ClusterCounter,
    /// The text that is not yet checked for normal forms.
    batch: String,
    /// The number of occurrences of each code point, so that its properties are looked up only
    /// once.
    char_counts: Vec<usize>,
    distinct_chars: Vec<char>,
}

impl TextAnalyzer {
    /// Creates an analyzer. `is_utf8` is whether the source charset is UTF-8.
    pub fn new(is_utf8: bool) -> Self {
        Self {
            is_utf8,
            summary: Summary { normal_forms: NormalForm::VARIANTS.to_vec(), ..Summary::default() },
            cluster_counter: ClusterCounter::default(),
            batch: String::new(),
            char_counts: Vec::new(),
            distinct_chars: Vec::new(),
        }
    }

    /// Adds the next `segment` to the summary, and returns its row.
    #[inline]
    pub fn add_segment<'a>(&mut self, segment: Segment<'a>) -> Row<'a> {
        let starts_cluster = self.cluster_counter.push(segment.scalar.ok());
        if self.batch.len() > if starts_cluster { BATCH_BYTES } else { MAX_BATCH_BYTES } {
            self.check_normal_forms();
            self.batch.clear();
        }
        self.summary.code_points += 1;
        match segment.scalar {
            Ok(c) => self.count_char(c),
            Err(_) => {
                self.summary.bytes += segment.to_code_point().map_or(segment.bytes.len(), |_| 3);
                self.summary.utf16 += 1;
                self.summary.normal_forms.clear();
                *self.summary.flags.entry(Flag::IllFormed).or_default() += 1;
            }
        }
        Row { segment, grapheme_number: self.cluster_counter.count(), is_utf8: self.is_utf8 }
    }

    /// Returns the summary of all added segments.
    pub fn into_summary(mut self) -> Summary {
        self.check_normal_forms();
        let mut summary = Summary { graphemes: self.cluster_counter.count(), ..self.summary };
        if summary.code_points <= MAX_OTHER_FORM_CODE_POINTS
            && !summary.flags.contains_key(&Flag::IllFormed)
        {
            let other_forms =
                NormalForm::VARIANTS.iter().filter(|form| !summary.normal_forms.contains(form));
            summary.other_forms =
                other_forms.map(|&form| (form, form.normalize_text(&self.batch).into())).collect();
        }
        for c in self.distinct_chars {
            let occurrence_count = self.char_counts[c as usize];
            summary.bytes += occurrence_count * c.len_utf8();
            summary.utf16 += occurrence_count * c.len_utf16();
            summary.scripts.insert(script(c));
            Flag::iter_for_scalar(Ok(c))
                .for_each(|flag| *summary.flags.entry(flag).or_default() += occurrence_count);
        }
        summary
    }

    fn count_char(&mut self, c: char) {
        let index = c as usize;
        if index >= self.char_counts.len() {
            self.char_counts.resize(index + 1, 0);
        }
        if self.char_counts[index] == 0 {
            self.distinct_chars.push(c);
        }
        self.char_counts[index] += 1;
        self.batch.push(c);
    }

    fn check_normal_forms(&mut self) {
        self.summary.normal_forms.retain(|form| form.normalize_text(&self.batch) == self.batch);
    }
}
