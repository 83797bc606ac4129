//! Determines the unit of a length limit by probing text whose length differs between units.

use itertools::Itertools;
use strum::VariantArray;

use super::oracle::{Oracle, ProbeOutcome};
use super::probe::TextSearch;
use super::space::{Atom, Text, count_bytes, encode_value};
use crate::unicode::Unit;

/// A combining mark that forms one grapheme with the preceding padding character.
const COMBINING_MARK: char = '\u{301}';
/// Pairs of (substitutes inserted, padding atoms removed), by round. The second round is needed
/// only to distinguish bytes from UTF-16 units if the padding atom has 2 bytes.
const SUBSTITUTION_ROUNDS: [&[(usize, usize)]; 2] = [&[(1, 3), (1, 2), (2, 4)], &[(2, 3)]];

/// The texts on both sides of a length limit, and its unit if exactly one is consistent with the
/// probes.
pub(super) struct LengthThreshold {
    pub failing_text: Text,
    pub shorter_text: Option<Text>,
    pub unit: Option<Unit>,
}

impl LengthThreshold {
    pub fn measure_length(&self, text: &[Atom]) -> usize {
        self.unit.unwrap_or_default().measure(encode_value(text).bytes())
    }
}

/// The possible values of a limit in `unit`: above `short_length` and at most `long_length`.
struct LimitBounds {
    unit: Unit,
    short_length: usize,
    long_length: usize,
}

impl LimitBounds {
    /// Returns the bounds for each unit in which `short_text` is shorter than `long_text`.
    fn list_bounds_between_texts(short_text: &[Atom], long_text: &[Atom]) -> Vec<Self> {
        let (short_text, long_text) = (encode_value(short_text), encode_value(long_text));
        let build_bounds = |&unit: &Unit| Self {
            unit,
            short_length: unit.measure(short_text.bytes()),
            long_length: unit.measure(long_text.bytes()),
        };
        Unit::VARIANTS
            .iter()
            .map(build_bounds)
            .filter(|bounds| bounds.short_length < bounds.long_length)
            .collect()
    }

    /// Returns whether `bytes` reaches the limit, or `None` if its length is strictly between the
    /// bounds.
    fn predict_limit_outcome(&self, bytes: &[u8]) -> Option<bool> {
        let length = self.unit.measure(bytes);
        (length <= self.short_length || length >= self.long_length)
            .then_some(length >= self.long_length)
    }

    /// Tightens the bounds with the result for `bytes`. Returns true if a limit in this unit is
    /// still possible.
    fn record_result(&mut self, bytes: &[u8], reaches_limit: bool) -> bool {
        let length = self.unit.measure(bytes);
        if reaches_limit {
            self.long_length = self.long_length.min(length);
        } else {
            self.short_length = self.short_length.max(length);
        }
        self.short_length < self.long_length
    }
}

impl<O: Oracle> TextSearch<'_, O> {
    /// Determines the unit of the limit between `shorter_text` and `failing_text`. Returns `None`
    /// if the outcomes are consistent with neither a single unit nor code points.
    pub async fn find_threshold(
        &mut self,
        failing_text: Text,
        shorter_text: Option<Text>,
    ) -> Option<LengthThreshold> {
        let Some(mut shorter_text) =
            shorter_text.clone().filter(|shorter_text| !shorter_text.is_empty())
        else {
            return Some(LengthThreshold { failing_text, shorter_text, unit: None });
        };
        let mut candidate_bounds =
            LimitBounds::list_bounds_between_texts(&shorter_text, &failing_text);
        let probes = self.build_mixed_probes(&failing_text);
        let mut failing_text = failing_text;
        for (substitute, probe) in probes {
            let bytes = encode_value(&probe).into_bytes();
            // A substitute that fails by itself would be mistaken for a length above the limit.
            let control_text = self.space.pad_text_end(&substitute);
            if are_predictions_equal(&candidate_bounds, &bytes)
                || !self.space.contains(&probe)
                || count_bytes(&control_text) < count_bytes(&probe)
                    && self.probe_text(&control_text).await.is_failure()
            {
                continue;
            }
            let outcome = self.probe_text(&probe).await;
            if matches!(outcome, ProbeOutcome::Fails | ProbeOutcome::Passes) {
                candidate_bounds.retain_mut(|bounds| {
                    bounds.record_result(&bytes, outcome == ProbeOutcome::Fails)
                });
            }
            if outcome == ProbeOutcome::Fails && count_bytes(&probe) < count_bytes(&failing_text) {
                failing_text = probe;
            } else if outcome == ProbeOutcome::Passes
                && is_byte_limit(&candidate_bounds)
                && count_bytes(&probe) > count_bytes(&shorter_text)
            {
                shorter_text = probe;
            }
        }
        let unit = candidate_bounds.iter().map(|bounds| bounds.unit).exactly_one().ok();
        let may_count_code_points =
            candidate_bounds.iter().any(|bounds| bounds.unit == Unit::CodePoints);
        (unit.is_some() || may_count_code_points).then_some(LengthThreshold {
            failing_text,
            shorter_text: Some(shorter_text),
            unit,
        })
    }

    /// Returns the unit of a minimum length that `longer_text` satisfies and `failing_text` does
    /// not, if exactly one unit is consistent with the probes.
    pub async fn find_min_length_unit(
        &mut self,
        failing_text: &[Atom],
        longer_text: &[Atom],
    ) -> Option<Unit> {
        let mut candidate_bounds =
            LimitBounds::list_bounds_between_texts(failing_text, longer_text);
        for (_, probe) in self.build_mixed_probes(longer_text) {
            let bytes = encode_value(&probe).into_bytes();
            if candidate_bounds.len() > 1 && !are_predictions_equal(&candidate_bounds, &bytes) {
                let outcome = self.probe_text(&probe).await;
                if matches!(outcome, ProbeOutcome::Fails | ProbeOutcome::Passes) {
                    candidate_bounds.retain_mut(|bounds| {
                        bounds.record_result(&bytes, outcome == ProbeOutcome::Passes)
                    });
                }
            }
        }
        candidate_bounds.iter().map(|bounds| bounds.unit).exactly_one().ok()
    }

    /// Returns pairs of a substitute, which is a character of another width or a grapheme cluster,
    /// and a probe: `text` with some padding replaced by that substitute.
    fn build_mixed_probes(&self, text: &[Atom]) -> Vec<(Text, Text)> {
        let padding_atom = self.space.padding_atom;
        let wide_atoms = (1..=4).filter_map(|width| self.space.find_padding_atom(width));
        let wide_atoms = wide_atoms.filter(|&atom| atom != padding_atom).map(|atom| vec![atom]);
        let cluster = self
            .space
            .chars
            .contains(COMBINING_MARK)
            .then(|| vec![padding_atom, Atom::Char(COMBINING_MARK)]);
        let Some(start_index) = text.iter().position(|&atom| atom == padding_atom) else {
            return Vec::new();
        };
        let run_length =
            text[start_index..].iter().take_while(|&&atom| atom == padding_atom).count();
        let build_probe = |(substitute, (copy_count, removed_count)): (Text, (usize, usize))| {
            let probe = [
                &text[..start_index],
                &substitute.repeat(copy_count),
                &text[start_index + removed_count..],
            ]
            .concat();
            (substitute, probe)
        };
        let substitutes = wide_atoms.chain(cluster).collect_vec();
        let list_substitutions = |counts: &'static [(usize, usize)]| {
            substitutes.iter().cloned().cartesian_product(counts.iter().copied())
        };
        SUBSTITUTION_ROUNDS
            .into_iter()
            .flat_map(list_substitutions)
            .filter(|(_, (_, removed_count))| *removed_count <= run_length)
            .map(build_probe)
            .collect()
    }
}

/// Returns true if all `candidate_bounds` predict the same outcome for `bytes`, so that a probe
/// would add no information.
fn are_predictions_equal(candidate_bounds: &[LimitBounds], bytes: &[u8]) -> bool {
    let mut predictions = candidate_bounds.iter().map(|bounds| bounds.predict_limit_outcome(bytes));
    !predictions.clone().contains(&None) && predictions.all_equal()
}

fn is_byte_limit(candidate_bounds: &[LimitBounds]) -> bool {
    matches!(candidate_bounds, [LimitBounds { unit: Unit::Bytes, .. }])
}
