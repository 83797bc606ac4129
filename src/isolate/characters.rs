//! Generalizes one failing character to the set or class of characters that fail in the same way.

use bstr::ByteSlice;
use itertools::Itertools;

use super::hypothesis::{self, CharacterGroup, ClassTestOptions, Hypothesis};
use super::oracle::{Oracle, ProbeOutcome};
use super::probe::TextSearch;
use super::space::{Atom, Text, collect_atoms, replace_atom};
use crate::model::bisect::{bisect_range_async, count_bisection_probes};
use crate::model::cause::{Cause, CharacterClass, MatchPosition};
use crate::unicode::CharSet;

/// Maximum number of members that are probed individually to confirm a class.
const CLASS_SAMPLE_COUNT: usize = 12;
/// Maximum number of characters per batch, equal to the number of code points with a 1- or 2-byte
/// UTF-8 encoding.
const MAX_BATCH_SIZE: usize = 0x800;

/// An index in the minimal input at which other characters are substituted.
struct ProbeSlot<'t> {
    text: &'t [Atom],
    index: usize,
    position: MatchPosition,
    failing_chars: Vec<char>,
    passing_chars: CharSet,
    /// Whether a character that fails with the same symptom in the minimal input has failed with
    /// another symptom next to other characters.
    has_varying_symptom: bool,
}

impl ProbeSlot<'_> {
    fn build_text(&self, chars: &[char]) -> Text {
        let chars = collect_atoms(chars.iter().copied());
        match self.position {
            MatchPosition::Throughout => chars.repeat(self.text.len()),
            _ => replace_atom(self.text, self.index, &chars),
        }
    }

    /// Returns true if several characters can be probed in one candidate, because their position is
    /// irrelevant.
    fn can_batch(&self) -> bool {
        self.position == MatchPosition::Anywhere
    }

    fn mark_chars_passing(&mut self, chars: &[char]) {
        self.passing_chars = self.passing_chars.union(&chars.iter().copied().collect());
    }
}

impl<O: Oracle> TextSearch<'_, O> {
    /// Explains `text`, in which only the character `c` at `index` is relevant.
    pub async fn explain_character(
        &mut self,
        text: &[Atom],
        index: usize,
        c: char,
        position: MatchPosition,
    ) -> (Text, Cause) {
        let passing_chars = self.collect_passing_chars(c, position == MatchPosition::Anywhere);
        let mut slot = ProbeSlot {
            text,
            index,
            position,
            failing_chars: vec![c],
            passing_chars,
            has_varying_symptom: false,
        };
        let masking_char =
            if slot.can_batch() { self.find_masking_char(&slot, c).await } else { None };
        let class = self.find_largest_class(&mut slot, c).await;
        if class.is_none() {
            self.probe_shorter_group_members(&mut slot, c).await;
        }
        let is_related = |other_char: &char| match &class {
            Some(class) => class.members.contains(*other_char),
            None => CharacterGroup::from_char(*other_char) == CharacterGroup::from_char(c),
        };
        let mut related_chars = vec![c];
        for other_char in slot
            .failing_chars
            .iter()
            .copied()
            .filter(is_related)
            .filter(|&candidate_char| candidate_char != c)
            .unique()
        {
            if class.is_some() || self.is_failing_in_every_context(&slot, other_char).await {
                related_chars.push(other_char);
            }
        }
        // Among inputs of equal size, a visible character makes a more readable report.
        let is_invisible = |c: char| {
            class.is_some()
                && matches!(
                    CharacterGroup::from_char(c),
                    CharacterGroup::Invisible | CharacterGroup::Mark
                )
        };
        let shortest_char = related_chars
            .iter()
            .copied()
            .min_by_key(|&c| (c.len_utf8(), is_invisible(c)))
            .unwrap_or(c);
        let listed_chars = related_chars.into_iter().filter(|_| class.is_none()).collect();
        let cause = Cause::Characters { listed_chars, class, position };
        let cause = match masking_char {
            Some(masking_char) => Cause::Masked {
                cause: Box::new(cause),
                masking_char: Some(masking_char).filter(|&other_char| other_char != c),
            },
            None => cause,
        };
        let minimal_text = slot.build_text(&[shortest_char]);
        self.prober.reserve_one_call();
        let has_failed = shortest_char == c || self.is_failing(&minimal_text).await;
        (if has_failed { minimal_text } else { slot.build_text(&[c]) }, cause)
    }

    /// Builds at least one text with `chars` located so that only a fault at `slot.position`
    /// triggers. The minimal input is unsuitable, because a single character is also first and
    /// last.
    fn build_context_texts(&self, slot: &ProbeSlot<'_>, chars: &[char]) -> Vec<Text> {
        let padding_counts: &[(usize, usize)] = match slot.position {
            MatchPosition::Anywhere => &[(1, 1)],
            MatchPosition::First => &[(0, 1)],
            MatchPosition::Last => &[(1, 0)],
            MatchPosition::FirstOrLast => &[(0, 1), (1, 0)],
            MatchPosition::Alone | MatchPosition::Throughout => {
                return vec![slot.build_text(chars)];
            }
        };
        let (space, core) = (&self.space, collect_atoms(chars.iter().copied()));
        let build_candidate = |&(prefix_length, suffix_length): &(usize, usize)| {
            let unpadded_text = [
                &space.build_padding(prefix_length),
                &core[..],
                &space.build_padding(suffix_length),
            ]
            .concat();
            let padded_text = if suffix_length > 0 {
                space.pad_text_end(&unpadded_text)
            } else {
                space.pad_text_start(&unpadded_text)
            };
            let mut texts =
                [padded_text, replace_atom(slot.text, slot.index, &unpadded_text)].into_iter();
            texts.find(|text| space.contains(text)).unwrap_or_else(|| slot.build_text(chars))
        };
        padding_counts.iter().map(build_candidate).collect()
    }

    async fn is_failing_in_every_context(&mut self, slot: &ProbeSlot<'_>, c: char) -> bool {
        for text in self.build_context_texts(slot, &[c]) {
            match self.probe_text(&text).await {
                ProbeOutcome::Fails => {}
                ProbeOutcome::FailsOtherwise if self.is_failing(&slot.build_text(&[c])).await => {}
                _ => return false,
            }
        }
        true
    }

    /// Probes `chars` in one context text. Successive members of a class rotate through the
    /// contexts.
    async fn probe_chars_in_context(
        &mut self,
        slot: &ProbeSlot<'_>,
        chars: &[char],
    ) -> ProbeOutcome {
        let context_texts = self.build_context_texts(slot, chars);
        self.probe_text(&context_texts[slot.failing_chars.len() % context_texts.len()]).await
    }

    /// Returns the padding character and, if `is_anywhere`, the characters of the passing probes
    /// that do not contain `c`.
    fn collect_passing_chars(&self, c: char, is_anywhere: bool) -> CharSet {
        let passed_values =
            self.prober.passed_values().iter().filter(|_| is_anywhere).map(|value| value.bytes());
        let chars =
            passed_values.filter(|bytes| !bytes.chars().contains(&c)).flat_map(ByteSlice::chars);
        // Invalid UTF-8 decodes to U+FFFD, which is not evidence that U+FFFD passes.
        let chars = chars.filter(|&other_char| other_char != char::REPLACEMENT_CHARACTER);
        chars.chain(self.space.padding_atom.as_char()).unique().collect()
    }

    /// Returns a printable ASCII character, or `c` itself, whose presence makes `c` pass.
    async fn find_masking_char(&mut self, slot: &ProbeSlot<'_>, c: char) -> Option<char> {
        let other_chars = (' '..='~')
            .filter(|&other_char| other_char != c && self.space.chars.contains(other_char));
        let free_slot_count = self.space.count_free_slots(slot.text, self.space.padding_atom);
        let batch = [c]
            .into_iter()
            .chain(other_chars.take(free_slot_count.saturating_sub(1)))
            .chain([c])
            .collect_vec();
        if !self.is_passing(&slot.build_text(&batch)).await {
            return None;
        }
        let is_prefix_passing =
            async |prefix_length| self.is_passing(&slot.build_text(&batch[..prefix_length])).await;
        let masking_char = batch[bisect_range_async(1, batch.len(), is_prefix_passing).await - 1];
        self.is_passing(&slot.build_text(&[c, masking_char])).await.then_some(masking_char)
    }

    /// Returns the largest class that contains `c` and whose probed members all fail.
    async fn find_largest_class(
        &mut self,
        slot: &mut ProbeSlot<'_>,
        c: char,
    ) -> Option<CharacterClass> {
        let mut hypotheses = hypothesis::list_hypotheses(c, self.space.chars, |members| {
            !slot
                .passing_chars
                .iter()
                .take(MAX_BATCH_SIZE)
                .any(|passing_char| members.contains(passing_char))
        });
        loop {
            hypotheses.retain(|hypothesis| hypothesis.is_possible(&slot.passing_chars));
            let has_witness = |largest_hypothesis: &Hypothesis| {
                slot.failing_chars[1..]
                    .iter()
                    .any(|&other_char| largest_hypothesis.testable_members.contains(other_char))
            };
            if slot.can_batch() && !hypotheses.first().is_some_and(has_witness) {
                self.probe_chars_until_failure(slot, &hypothesis::select_witnesses(&hypotheses, c))
                    .await;
                hypotheses.retain(|hypothesis| hypothesis.is_possible(&slot.passing_chars));
            }
            if hypotheses.is_empty() || self.prober.is_exhausted() {
                return None;
            }
            let largest_hypothesis = hypotheses.remove(0);
            self.prober.set_remaining_probe_count(CLASS_SAMPLE_COUNT as u32);
            let options = ClassTestOptions {
                failing_char: c,
                alternatives: &hypotheses,
                max_sample_count: CLASS_SAMPLE_COUNT,
            };
            let passing_chars = slot.passing_chars.clone();
            let probe_member = async |other_char| {
                if passing_chars.contains(other_char) {
                    ProbeOutcome::Passes
                } else {
                    self.probe_char(slot, other_char).await
                }
            };
            if let Some(class) = largest_hypothesis.test_class(options, probe_member).await {
                return Some(class);
            }
        }
    }

    /// Searches the group of `c` for a failing character with a shorter UTF-8 encoding.
    async fn probe_shorter_group_members(&mut self, slot: &mut ProbeSlot<'_>, c: char) {
        let is_shorter_group_member = |other_char: &char| {
            other_char.len_utf8() < c.len_utf8()
                && CharacterGroup::from_char(*other_char) == CharacterGroup::from_char(c)
        };
        let untested_chars = self.space.chars.difference(&slot.passing_chars);
        let min_failing_width = slot
            .failing_chars
            .iter()
            .copied()
            .filter(is_shorter_group_member)
            .map(char::len_utf8)
            .min();
        let candidates = untested_chars.iter().take(MAX_BATCH_SIZE).filter(is_shorter_group_member);
        let candidates = candidates.filter(|other_char| {
            min_failing_width.is_none_or(|width| other_char.len_utf8() < width)
        });
        let candidates = candidates.collect_vec();
        if slot.can_batch() {
            self.probe_chars_until_failure(slot, &candidates).await;
        }
    }

    /// Probes as many of `chars` as fit in one candidate, and marks them as passing up to the first
    /// that does not pass.
    async fn probe_chars_until_failure(&mut self, slot: &mut ProbeSlot<'_>, chars: &[char]) {
        let Some(&max_char) = chars.iter().max() else { return };
        let single_char_text = self.build_context_texts(slot, &[max_char]).concat();
        let chars = &chars[..chars
            .len()
            .min(1 + self.space.count_free_slots(&single_char_text, Atom::Char(max_char)))];
        if self.probe_chars_in_context(slot, chars).await == ProbeOutcome::Passes {
            return slot.mark_chars_passing(chars);
        }
        self.prober.set_remaining_probe_count(count_bisection_probes(chars.len() as u128) + 1);
        let is_prefix_not_passing = async |prefix_length| {
            self.probe_chars_in_context(slot, &chars[..prefix_length]).await != ProbeOutcome::Passes
        };
        let prefix_length = bisect_range_async(0, chars.len(), is_prefix_not_passing).await;
        slot.mark_chars_passing(&chars[..prefix_length - 1]);
        self.probe_char(slot, chars[prefix_length - 1]).await;
    }

    async fn probe_char(&mut self, slot: &mut ProbeSlot<'_>, c: char) -> ProbeOutcome {
        let mut outcome = self.probe_chars_in_context(slot, &[c]).await;
        if outcome == ProbeOutcome::FailsOtherwise
            && (slot.has_varying_symptom || self.is_failing(&slot.build_text(&[c])).await)
        {
            (outcome, slot.has_varying_symptom) = (ProbeOutcome::Fails, true);
        }
        match outcome {
            ProbeOutcome::Fails => {
                // A new minimal input is sent immediately, so that it is recorded even if the
                // tester stops early.
                if slot.failing_chars.iter().all(|other_char| other_char.len_utf8() > c.len_utf8())
                {
                    self.probe_text(&slot.build_text(&[c])).await;
                }
                slot.failing_chars.push(c);
            }
            ProbeOutcome::Passes | ProbeOutcome::FailsOtherwise => slot.mark_chars_passing(&[c]),
            ProbeOutcome::Unknown => {}
        }
        outcome
    }
}
