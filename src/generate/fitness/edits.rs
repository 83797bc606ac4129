//! Searches for a string that satisfies a rule, by hill climbing with small random edits.

use bstr::ByteSlice;

use super::evaluator::DistanceEvaluator;
use crate::generate::generator::{Shape, ValueGenerator};
use crate::generate::pattern::PatternGenerator;
use crate::generate::stream::RandomStream;
use crate::model::value::Value;
use crate::unicode::CharSet;

/// Number of consecutive edits without improvement that causes a restart from another string.
const MAX_FAILED_EDITS: usize = 600;
/// The cost of one edit in steps, in addition to the cost of evaluating the result.
const STEPS_PER_EDIT: usize = 5;

/// Fragments that a solution is likely to contain: the rule's literals, and ASCII characters, which
/// most rules test for.
#[derive(Debug)]
pub(super) struct EditHints {
    literals: Vec<Value>,
    patterns: Vec<PatternGenerator>,
    classes: Vec<CharSet>,
}

impl EditHints {
    pub fn new(generator: &dyn ValueGenerator, mut literals: Vec<Value>) -> Self {
        let mut patterns = Vec::new();
        // A literal that does not match its own text as a regex, such as `[A-Z]`, is used only as a
        // pattern.
        literals.retain(|literal| {
            let pattern = literal.as_str().and_then(|source| PatternGenerator::new(source).ok());
            let is_text = pattern.as_ref().is_none_or(|pattern| pattern.contains(literal));
            patterns.extend(pattern);
            is_text
        });
        let ranges = [0x61..=0x7A, 0x41..=0x5A, 0x30..=0x39, 0x20..=0x7E];
        let classes = match generator.get_shape() {
            Shape::Text { chars, .. } => {
                ranges.map(|range| chars.intersection(&CharSet::from_ranges([range]))).into()
            }
            Shape::Ordered { .. } | Shape::Listed => Vec::new(),
        };
        Self {
            literals,
            patterns,
            classes: classes.into_iter().filter(|class| !class.is_empty()).collect(),
        }
    }

    fn sample_fragment(&self, stream: &mut RandomStream) -> Option<Vec<u8>> {
        match stream.sample_integer_below(4) {
            0 => stream.choose_item(&self.literals).cloned().map(Value::into_bytes),
            1 => stream.choose_item(&self.patterns)?.sample_value(stream).map(Value::into_bytes),
            _ => {
                let class = stream.choose_item(&self.classes)?;
                Some(class.nth(stream.sample_integer_below(class.len()))?.to_string().into())
            }
        }
    }
}

pub(super) struct EditSearch<'a, 'b> {
    pub generator: &'a dyn ValueGenerator,
    pub hints: &'a EditHints,
    pub evaluator: &'a mut DistanceEvaluator<'b>,
    /// Samples the strings used for restarts and as donors of substrings.
    pub sample_candidate: fn(&dyn ValueGenerator, &mut RandomStream) -> Option<Value>,
}

impl EditSearch<'_, '_> {
    /// Returns a string that satisfies the rule, searching from `initial_value`, or `None` once the
    /// step budget is exhausted.
    pub fn find_solution(
        &mut self,
        mut initial_value: Option<Value>,
        stream: &mut RandomStream,
    ) -> Option<Value> {
        loop {
            let mut distance = self.evaluator.measure_distance(initial_value.as_ref())?;
            let (mut value, mut failure_count) = (initial_value?, 0);
            let donor = (self.sample_candidate)(self.generator, stream)?;
            while distance > 0.0 && failure_count < MAX_FAILED_EDITS {
                let edited_value =
                    self.apply_random_edit(value.bytes(), donor.bytes(), stream).map(Value::text);
                let (edited_value, new_distance) = self.evaluate_edit(edited_value, distance)?;
                failure_count = if new_distance < distance { 0 } else { failure_count + 1 };
                if let Some(edited_value) = edited_value {
                    (value, distance) = (edited_value, new_distance);
                }
            }
            if distance == 0.0 {
                return Some(value);
            }
            initial_value = (self.sample_candidate)(self.generator, stream);
        }
    }

    /// Overwrites characters of `value` until it satisfies the rule. Keeps only edits that reduce
    /// the distance.
    pub fn repair_value(&mut self, mut value: Value, stream: &mut RandomStream) -> Option<Value> {
        let mut distance = self.evaluator.measure_distance(Some(&value))?;
        while distance > 0.0 {
            let offsets = list_char_offsets(value.bytes());
            let index = stream.sample_index(offsets.len());
            let edited_value = self.hints.sample_fragment(stream).and_then(|fragment| {
                let end_offset = *offsets.get(index + fragment.chars().count())?;
                Some(Value::text(
                    [&value.bytes()[..offsets[index]], &fragment, &value.bytes()[end_offset..]]
                        .concat(),
                ))
            });
            if let (Some(edited_value), new_distance) =
                self.evaluate_edit(edited_value, distance)?
                && new_distance < distance
            {
                (value, distance) = (edited_value, new_distance);
            }
        }
        Some(value)
    }

    /// Returns `edited_value` and its distance if it is a member whose distance is at most
    /// `distance`, otherwise `(None, distance)`. Returns `None` once the step budget is exhausted.
    fn evaluate_edit(
        &mut self,
        edited_value: Option<Value>,
        distance: f64,
    ) -> Option<(Option<Value>, f64)> {
        self.evaluator.consume_steps(STEPS_PER_EDIT);
        let new_distance = self.evaluator.measure_distance(edited_value.as_ref())?;
        let accepted_value = edited_value.filter(|edited_value| {
            new_distance <= distance && self.generator.contains(edited_value)
        });
        let new_distance = if accepted_value.is_some() { new_distance } else { distance };
        Some((accepted_value, new_distance))
    }

    /// Replaces a random substring of `text` with a random fragment. The substring and the fragment
    /// may each be empty.
    fn apply_random_edit(
        &self,
        text: &[u8],
        donor: &[u8],
        stream: &mut RandomStream,
    ) -> Option<Vec<u8>> {
        let offsets = list_char_offsets(text);
        let length = offsets.len() - 1;
        let fragment = match stream.sample_integer_below(8) {
            0 => Vec::new(),
            1 => sample_substring(donor, stream).to_vec(),
            2 => sample_substring(text, stream).to_vec(),
            _ => self
                .hints
                .sample_fragment(stream)
                .unwrap_or_else(|| sample_substring(donor, stream).to_vec()),
        };
        let removed_count = match stream.sample_integer_below(8) {
            0 | 1 => 0,
            2 => sample_log_uniform(length, stream),
            3 => length,
            _ => fragment.chars().count().max(1).min(length),
        };
        let start_index = match stream.sample_integer_below(6) {
            0 => 0,
            1 => length - removed_count,
            _ => stream.sample_index(length - removed_count + 1),
        };
        Some(
            [
                &text[..offsets[start_index]],
                &fragment,
                &text[*offsets.get(start_index + removed_count)?..],
            ]
            .concat(),
        )
    }
}

/// Returns the byte offset of each character of `text`, followed by `text.len()`.
fn list_char_offsets(text: &[u8]) -> Vec<usize> {
    text.char_indices().map(|(offset, ..)| offset).chain([text.len()]).collect()
}

/// Samples an approximately log-uniform integer in `1..=max`, or returns 0 if `max` is 0.
fn sample_log_uniform(max: usize, stream: &mut RandomStream) -> usize {
    let scale = stream.sample_integer_below(max.max(1).ilog2() + 2);
    max.min(1 + stream.sample_index(1 << scale))
}

/// Samples a substring of `text`. At least half of the samples are one character long.
fn sample_substring<'a>(text: &'a [u8], stream: &mut RandomStream) -> &'a [u8] {
    let offsets = list_char_offsets(text);
    let char_count = offsets.len() - 1;
    let length = if stream.sample_bernoulli(2) {
        char_count.min(1)
    } else {
        sample_log_uniform(char_count, stream)
    };
    let start_index = stream.sample_index(offsets.len() - length);
    &text[offsets[start_index]..offsets[start_index + length]]
}
