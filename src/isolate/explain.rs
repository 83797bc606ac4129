//! Explains minimized text: which characters cause the failure, and at which position.

use std::ops::Range;

use itertools::Itertools;

use super::minimize::{MAX_SHORT_LENGTH, MinimizationResult};
use super::oracle::{Oracle, ProbeOutcome};
use super::probe::TextSearch;
use super::space::{Atom, Text, count_bytes, decode_atoms, encode_value, replace_atom};
use crate::model::cause::{Cause, MatchPosition, Spacing};

/// Maximum number of padding atoms around the relevant characters. More padding indicates a length
/// condition.
const MAX_ADJACENT_PADDING: usize = 2;
/// Maximum length of an order-independent sequence that is reported as a cause.
const MAX_UNORDERED_LENGTH: usize = 8;
/// Number of padding characters before the characters under test. It is at least the maximum UTF-8
/// width, so that a character cannot fail by reaching its previous offset.
const PREFIX_LENGTH: usize = 4;
/// Maximum number of indexes in a sequence that are probed for wildcards.
const MAX_WILDCARD_PROBES: usize = 4;
/// One sample per kind of UTF-8 error: an invalid byte, an unexpected continuation byte, a
/// truncated sequence, an overlong encoding and a surrogate.
const ILL_FORMED_SAMPLES: [&[u8]; 5] =
    [b"\xFF", b"\x80", b"\xE4\xB8", b"\xC0\xAF", b"\xED\xA0\x80"];

impl<O: Oracle> TextSearch<'_, O> {
    pub async fn isolate_text(&mut self, failing_text: Text) -> (Text, Cause) {
        let mut minimization_result = self.minimize_input(failing_text).await;
        if let MinimizationResult::Padding(text) = &minimization_result
            && let Some(other_atom) = self.find_passing_padding_atom(text).await
        {
            self.space.padding_atom = other_atom;
            minimization_result = self.reduce_text(text.clone()).await;
        }
        let (text, core) = match minimization_result {
            MinimizationResult::Explained(text, cause) => return (text, cause),
            MinimizationResult::Padding(text) => (text, None),
            MinimizationResult::Content(text) => {
                let core = self.find_core_range(&text);
                (text, core)
            }
        };
        self.prober.start_explanation_phase();
        match core {
            Some(core) => self.explain_content(text, core).await,
            None => self.explain_length(text).await,
        }
    }

    /// Returns the range from the first to the last atom that minimization could not simplify.
    /// Atoms that the partition's pattern requires cannot vary, so they are excluded from the
    /// cause.
    fn find_core_range(&self, text: &[Atom]) -> Option<Range<usize>> {
        let is_relevant = |&index: &usize| {
            text[index] != self.space.padding_atom
                && (text[index].as_char().is_none()
                    || self.space.simplify_atom(text, index).is_some())
        };
        Some((0..text.len()).find(is_relevant)?..(0..text.len()).rfind(is_relevant)? + 1)
    }

    async fn explain_content(&mut self, text: Text, core: Range<usize>) -> (Text, Cause) {
        let padding_atom = self.space.padding_atom;
        let padding_count = text.len() - core.len();
        let shorter_text = [&text[1..], &text[..text.len() - 1]];
        if padding_count > MAX_ADJACENT_PADDING
            && text[..core.start].iter().chain(&text[core.end..]).all(|&atom| atom == padding_atom)
            && shorter_text.iter().any(|shorter_text| self.space.contains(shorter_text))
        {
            match self.explain_long_value(&text, &text[core.clone()]).await {
                Some(cause) => return (text, cause),
                None if padding_count > MAX_SHORT_LENGTH => return (text, Cause::Undetermined),
                None => {}
            }
        }
        if core.len() > MAX_SHORT_LENGTH && !text[core.clone()].iter().all_equal() {
            return (text, Cause::Undetermined);
        }
        let core = self.extend_core_range(&text, core).await;
        let Some(position) = self.find_position(&text, &core).await else {
            return (text, Cause::Undetermined);
        };
        let padding = self.space.build_padding_bytes(count_bytes(&text), &[]);
        if position == MatchPosition::Alone && self.is_failing(&padding).await {
            return self.explain_length(padding).await;
        }
        let position = self.refine_alone_position(&text, position).await;
        if let Atom::Char(c) = text[core.start]
            && (core.len() == 1 || position == MatchPosition::Throughout)
        {
            return self.explain_character(&text, core.start, c, position).await;
        }
        if self.is_any_ill_formed_failing(&text, &core).await {
            return (text, Cause::IllFormed);
        }
        let cause = self.explain_sequence(&text, core, position).await;
        (text, cause)
    }

    /// Returns a `Long` cause if `core` fails at any position in values at least as long as `text`,
    /// while `core` and the padding each pass separately.
    async fn explain_long_value(&mut self, text: &[Atom], core: &[Atom]) -> Option<Cause> {
        let padding = self.space.build_padding(text.len() - core.len());
        let extension = self.space.build_padding(
            text.len().min(self.space.count_free_slots(text, self.space.padding_atom)),
        );
        let long_probes =
            [[core, &padding].concat(), [&padding, core].concat(), [text, &extension].concat()];
        for probe in long_probes {
            self.is_failing(&probe).await.then_some(())?;
        }
        for probe in [self.space.pad_both_ends(core), self.space.build_padding(text.len())] {
            self.is_passing(&probe).await.then_some(())?;
        }
        Some(Cause::Long { texts: vec![encode_value(core)], min_byte_count: count_bytes(text) })
    }

    /// Extends `core` over the adjacent padding that the failure requires.
    async fn extend_core_range(&mut self, text: &[Atom], mut core: Range<usize>) -> Range<usize> {
        let initial_core = core.clone();
        while core.start > 0 && self.is_padding_required(text, core.start - 1, &initial_core).await
        {
            core.start -= 1;
        }
        while core.end < text.len() && self.is_padding_required(text, core.end, &initial_core).await
        {
            core.end += 1;
        }
        core
    }

    async fn is_padding_required(
        &mut self,
        text: &[Atom],
        index: usize,
        core: &Range<usize>,
    ) -> bool {
        if text[index] != self.space.padding_atom {
            return false;
        }
        let shortened_text = replace_atom(text, index, &[]);
        if self.space.contains(&shortened_text) {
            return !self.is_failing(&shortened_text).await;
        }
        // The minimum length requires this padding atom, but the failure may require it too.
        let other_atom = self.space.iter_other_padding_atoms().next();
        if let Some(other_atom) = other_atom
            && self.is_passing(&replace_atom(text, index, &[other_atom])).await
        {
            return true;
        }
        let is_adjacent = index + 1 == core.start || index == core.end;
        let core_atoms = &text[core.clone()];
        let core_at_end = if index < core.start {
            self.space.pad_text_end(core_atoms)
        } else {
            self.space.pad_text_start(core_atoms)
        };
        is_adjacent
            && self.is_passing(&core_at_end).await
            && self.is_failing(&self.space.pad_both_ends(core_atoms)).await
    }

    /// Returns the position at which `core` fails, or `None` if an outcome is unknown.
    async fn find_position(&mut self, text: &[Atom], core: &Range<usize>) -> Option<MatchPosition> {
        let (is_at_start, is_at_end) = (core.start == 0, core.end == text.len());
        let fails_inside = self.is_failing_with_padding(text, core, true, true).await?;
        if fails_inside || !(is_at_start || is_at_end) {
            return Some(MatchPosition::Anywhere);
        }
        let fails_first = is_at_start && !is_at_end
            || self.is_failing_with_padding(text, core, false, true).await?;
        let fails_last = is_at_end && !is_at_start
            || self.is_failing_with_padding(text, core, true, false).await?;
        Some(match (fails_first, fails_last) {
            (true, true) => MatchPosition::FirstOrLast,
            (true, false) => MatchPosition::First,
            (false, true) => MatchPosition::Last,
            (false, false) => MatchPosition::Alone,
        })
    }

    /// Returns `Throughout` if `position` is `Alone` and a longer run of the same character also
    /// fails. Otherwise returns `position`.
    async fn refine_alone_position(
        &mut self,
        text: &[Atom],
        position: MatchPosition,
    ) -> MatchPosition {
        let is_uniform = position == MatchPosition::Alone
            && text[0].as_char().is_some()
            && text.iter().all_equal();
        let extension =
            vec![text[0]; MAX_ADJACENT_PADDING.min(self.space.count_free_slots(text, text[0]))];
        let is_shortest = !self.space.contains(&text[1..]) || text.len() == 1;
        if is_uniform
            && is_shortest
            && !extension.is_empty()
            && self.is_failing(&[text, &extension].concat()).await
        {
            return MatchPosition::Throughout;
        }
        position
    }

    /// Returns whether `core` fails with padding on exactly the sides that `has_prefix` and
    /// `has_suffix` select. Returns `Some(false)` if the search space has no such text, and `None`
    /// if the outcome is unknown.
    async fn is_failing_with_padding(
        &mut self,
        text: &[Atom],
        core: &Range<usize>,
        has_prefix: bool,
        has_suffix: bool,
    ) -> Option<bool> {
        let prefix_length = PREFIX_LENGTH
            .min(self.space.count_free_slots(text, self.space.padding_atom).saturating_sub(1))
            .max(1);
        let build_side_padding = |is_padded: bool, padding_count| {
            self.space.build_padding(if is_padded { padding_count } else { 0 })
        };
        let unpadded_text = [
            &build_side_padding(has_prefix, prefix_length),
            &text[core.clone()],
            &build_side_padding(has_suffix, 1),
        ]
        .concat();
        let padded_text = if has_suffix {
            self.space.pad_text_end(&unpadded_text)
        } else {
            self.space.pad_text_start(&unpadded_text)
        };
        let can_embed = (has_prefix || core.start == 0) && (has_suffix || core.end == text.len());
        let embedded_text =
            can_embed.then(|| [&text[..core.start], &unpadded_text, &text[core.end..]].concat());
        let probe =
            [padded_text].into_iter().chain(embedded_text).find(|probe| self.space.contains(probe));
        match probe {
            Some(probe) => {
                let outcome = self.probe_text(&probe).await;
                (outcome != ProbeOutcome::Unknown).then_some(outcome.is_failure())
            }
            None => Some(false),
        }
    }

    async fn is_any_ill_formed_failing(&mut self, text: &[Atom], core: &Range<usize>) -> bool {
        if text[core.clone()].iter().any(|atom| atom.as_char().is_some()) {
            return false;
        }
        let mut failure_count = 0;
        for bytes in ILL_FORMED_SAMPLES {
            match self
                .probe_text(
                    &[&text[..core.start], &decode_atoms(bytes), &text[core.end..]].concat(),
                )
                .await
            {
                ProbeOutcome::Fails => failure_count += 1,
                ProbeOutcome::Unknown => {}
                ProbeOutcome::Passes | ProbeOutcome::FailsOtherwise => return false,
            }
        }
        failure_count == ILL_FORMED_SAMPLES.len()
    }

    async fn explain_sequence(
        &mut self,
        text: &[Atom],
        core: Range<usize>,
        position: MatchPosition,
    ) -> Cause {
        let sequence = &text[core.clone()];
        let fails_separated =
            position == MatchPosition::Anywhere && self.is_failing_when_separated(sequence).await;
        let reversed_sequence = sequence.iter().rev().copied().collect_vec();
        let fails_reversed = reversed_sequence != sequence
            && (fails_separated || sequence.len() > MAX_UNORDERED_LENGTH)
            && self.is_failing(&self.space.pad_both_ends(&reversed_sequence)).await;
        let spacing = match (fails_separated, fails_reversed) {
            // A long order-independent sequence indicates an aggregate property that no probe
            // identifies.
            (_, true) if sequence.len() > MAX_UNORDERED_LENGTH => return Cause::Undetermined,
            (true, true) => Spacing::AnyOrder,
            (true, false) => Spacing::InOrder,
            (false, _) => Spacing::Adjacent,
        };
        let mut wildcard_indexes = Vec::new();
        let padding_indexes =
            core.clone().filter(|&index| text[index] == self.space.padding_atom).collect_vec();
        for (probed_count, &index) in padding_indexes.iter().enumerate() {
            if !fails_separated
                && probed_count < MAX_WILDCARD_PROBES
                && self.is_wildcard_index(text, index).await
            {
                wildcard_indexes.push(index - core.start);
            }
        }
        Cause::Sequence { texts: vec![encode_value(sequence)], wildcard_indexes, spacing, position }
    }

    /// Returns true if `sequence` fails with padding between its atoms, and the padding is not the
    /// cause.
    async fn is_failing_when_separated(&mut self, sequence: &[Atom]) -> bool {
        let padding_atoms =
            [self.space.padding_atom].into_iter().chain(self.space.iter_other_padding_atoms());
        let padding_atoms = padding_atoms
            .filter(|padding_atom| !sequence.contains(padding_atom))
            .take(2)
            .collect_vec();
        let Some(&padding_atom) = padding_atoms.first() else { return false };
        let separator_length =
            if sequence.len() > MAX_UNORDERED_LENGTH { 1 } else { MAX_ADJACENT_PADDING };
        // If any repeated character triggers the fault, a padding run triggers it too.
        let non_repeating_variant = padding_atoms
            .get(1)
            .filter(|_| sequence.iter().all_equal())
            .map(|&replacement_atom| (1, replacement_atom));
        for (separator_length, replacement) in
            [(separator_length, padding_atom)].into_iter().chain(non_repeating_variant)
        {
            let separator = vec![padding_atom; separator_length];
            let separated_text =
                self.space.pad_text_end(&sequence.chunks(1).collect_vec().join(&separator[..]));
            let last_index = (sequence.len() - 1) * (separator_length + 1);
            if last_index == 0 || !self.is_failing(&separated_text).await {
                return false;
            }
            if !self.is_failing(&replace_atom(&separated_text, 0, &[replacement])).await
                && !self
                    .is_failing(&replace_atom(&separated_text, last_index, &[replacement]))
                    .await
            {
                return true;
            }
        }
        false
    }

    /// Returns true if `text` still fails with another alphanumeric character at `index`.
    async fn is_wildcard_index(&mut self, text: &[Atom], index: usize) -> bool {
        for other_atom in
            "e0n".chars().map(Atom::Char).filter(|&other_atom| other_atom != text[index])
        {
            if self.is_failing(&replace_atom(text, index, &[other_atom])).await {
                return true;
            }
        }
        false
    }
}
