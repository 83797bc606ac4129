//! Builds a string of an exact length from clusters, in any length unit and normalization form.

use super::boundaries::MAX_CHAR_WIDTH;
use super::padder::LengthPadder;
use crate::generate::spec::Form;
use crate::model::value::MAX_BYTES;
use crate::unicode::{Unit, iter_graphemes};

/// The byte length at which a grapheme is no longer extended, so that generation terminates for a
/// set that is mostly combining marks.
pub(super) const MAX_GRAPHEME_BYTES: usize = 256;

pub(super) struct TextBuilder<'a> {
    text: String,
    remaining_length: usize,
    /// The byte offset of the last grapheme. Appending does not affect the text before this offset.
    last_grapheme_start: usize,
    unit: Unit,
    form: Option<Form>,
    padder: &'a LengthPadder,
}

impl<'a> TextBuilder<'a> {
    /// Creates a builder for a string of `length` in `unit`. Requires
    /// `padder.can_fill_length(length)`.
    pub fn new(length: usize, unit: Unit, form: Option<Form>, padder: &'a LengthPadder) -> Self {
        Self {
            text: String::with_capacity(length),
            remaining_length: length,
            last_grapheme_start: 0,
            unit,
            form,
            padder,
        }
    }

    pub fn remaining_length(&self) -> usize {
        self.remaining_length
    }

    /// Appends `cluster` if the text remains normalized and the remaining length can be padded
    /// within `MAX_BYTES`. Returns whether it was appended.
    pub fn try_push_cluster(&mut self, cluster: &str) -> bool {
        let suffix_start = self.text.len();
        self.text.push_str(cluster);
        let remaining_length = self
            .measure_valid_suffix(suffix_start)
            .and_then(|added_length| self.remaining_length.checked_sub(added_length));
        match remaining_length.filter(|&remaining_length| {
            self.padder.can_fill_length(remaining_length)
                && self.text.len() + MAX_CHAR_WIDTH * (remaining_length + 1) <= MAX_BYTES
        }) {
            Some(remaining_length) => self.commit_suffix(remaining_length),
            None => self.text.truncate(suffix_start),
        }
        self.text.len() > suffix_start
    }

    /// Appends one padding character. `remaining_length` is always fillable, so a suitable
    /// character exists.
    pub fn push_padding_char(&mut self) -> Option<()> {
        let suffix_start = self.text.len();
        self.text.push(self.padder.select_padding_char(self.remaining_length)?.0);
        self.commit_suffix(self.remaining_length.checked_sub(self.measure_suffix(suffix_start))?);
        Some(())
    }

    pub fn into_string(self) -> String {
        self.text
    }

    /// Returns the length added by the bytes from `suffix_start`, or `None` if they break
    /// normalization or extend a grapheme that has reached `MAX_GRAPHEME_BYTES`.
    fn measure_valid_suffix(&self, suffix_start: usize) -> Option<usize> {
        let added_length = self.measure_suffix(suffix_start);
        let is_grapheme_too_long = self.is_context_sensitive()
            && suffix_start - self.last_grapheme_start >= MAX_GRAPHEME_BYTES
            && Unit::Graphemes.measure(&self.text.as_bytes()[self.last_grapheme_start..]) == 1;
        (!is_grapheme_too_long
            && self
                .form
                .is_none_or(|form| form.is_normalized(&self.text[self.last_grapheme_start..])))
        .then_some(added_length)
    }

    fn measure_suffix(&self, suffix_start: usize) -> usize {
        match self.unit {
            Unit::Graphemes => {
                self.unit.measure(&self.text.as_bytes()[self.last_grapheme_start..])
                    - usize::from(suffix_start > 0)
            }
            unit => unit.measure(&self.text.as_bytes()[suffix_start..]),
        }
    }

    fn is_context_sensitive(&self) -> bool {
        self.unit == Unit::Graphemes || self.form.is_some()
    }

    fn commit_suffix(&mut self, remaining_length: usize) {
        self.remaining_length = remaining_length;
        if self.is_context_sensitive() {
            let last_grapheme =
                iter_graphemes(&self.text.as_bytes()[self.last_grapheme_start..]).last();
            self.last_grapheme_start = self.text.len() - last_grapheme.map_or(0, <[u8]>::len);
        }
    }
}
