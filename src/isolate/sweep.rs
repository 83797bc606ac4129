//! Tests every character of a partition by group testing (Hwang's generalized binary splitting).
//!
//! If a batch passes, all its characters pass. Otherwise bisection finds the shortest prefix that
//! does not pass, and its last character is reported only if it also fails individually.

use itertools::Itertools;

use super::batch_size::BatchSizer;
use super::hypothesis::{self, ClassTestOptions, Hypothesis};
use super::oracle::{Oracle, ProbeOutcome};
use super::probe::{Prober, TextSearch};
use super::space::{Atom, SearchSpace, Text, collect_atoms, decode_atoms, encode_value};
use crate::generate::Domain;
use crate::model::bisect::bisect_range_async;
use crate::model::cause::{Cause, MatchPosition};
use crate::model::value::Value;
use crate::unicode::CharSet;

/// Characters that often fail only at the start or end, or that mask the text after them. Each is
/// probed individually.
const UNBATCHED_CHARS: &str = "\0\t\n\r\u{1A} \"#'-\\\u{FEFF}";
/// Maximum size of a failing set that is always enumerated and never inferred.
const MAX_EXACT_SET_SIZE: u32 = 64;
/// Number of members that must have failed before their class is tested.
const MIN_CLASS_FAILURES: usize = 3;
/// Maximum number of members that are sampled to confirm a class.
const CLASS_SAMPLE_COUNT: usize = 24;
/// Number of failing characters outside any class or range at which the sweep stops.
const MAX_LISTED_CHARS: usize = 2_048;
/// Number of untestable characters at which the sweep stops.
const MAX_UNTESTED_CHARS: usize = 256;

/// The result of a character sweep.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SweepResult {
    /// The characters that fail.
    pub failing_chars: CharSet,
    /// The characters whose probes were blocked or skipped.
    pub untested_chars: CharSet,
    /// Whether `failing_chars` is exact: every character was tested, none was inferred, and no
    /// failure depended on position or on adjacent characters.
    pub is_exact: bool,
    /// Number of characters that were tested, inferred or explained by a known cause.
    pub covered_count: u32,
    /// Number of characters in the partition.
    pub total_count: u32,
    /// Number of oracle calls.
    pub call_count: u32,
    /// The minimal failing value and the cause for each failing character or class.
    pub failures: Vec<(Value, Cause)>,
}

/// Tests each character of `domain` that `known_causes` do not explain, in at most `call_limit`
/// calls. A value that fails because of its length or a combination of characters is not isolated
/// here; the oracle must record it.
pub async fn sweep_characters(
    domain: &Domain,
    known_causes: &[Cause],
    call_limit: Option<u32>,
    oracle: &mut impl Oracle,
) -> SweepResult {
    let Some(space) = SearchSpace::new(domain) else {
        return SweepResult { is_exact: true, ..SweepResult::default() };
    };
    let explained_chars: CharSet = known_causes.iter().map(Cause::get_failing_characters).collect();
    let (chars, mut prober) =
        (space.chars, Prober::new(oracle, encode_value(&[space.padding_atom])));
    prober.set_call_limit(call_limit.unwrap_or(u32::MAX));
    let mut sweeper = Sweeper {
        search: TextSearch::new(space, prober),
        simplest_text: domain
            .find_simplest_value()
            .map(|simplest_text| decode_atoms(simplest_text.bytes()))
            .unwrap_or_default(),
        is_padded: false,
        pending_chars: chars.difference(&explained_chars),
        passing_chars: CharSet::default(),
        listed_chars: Vec::new(),
        result: SweepResult { is_exact: true, total_count: chars.len(), ..SweepResult::default() },
    };
    sweeper.choose_padding_atom(&explained_chars).await;
    sweeper.probe_unbatched_chars().await;
    sweeper.probe_batches().await;
    let Sweeper { search, pending_chars, result, .. } = sweeper;
    let uncovered_count = pending_chars.len() + result.untested_chars.len();
    SweepResult {
        is_exact: result.is_exact && uncovered_count == 0,
        covered_count: result.total_count - uncovered_count,
        call_count: search.prober.call_count(),
        ..result
    }
}

struct Sweeper<'a, O> {
    search: TextSearch<'a, O>,
    /// The member into which a batch is embedded if the partition's pattern rejects the batch
    /// alone.
    simplest_text: Text,
    /// Whether each batch is padded at both ends, so that no tested character is first or last.
    is_padded: bool,
    pending_chars: CharSet,
    passing_chars: CharSet,
    /// The characters that failed individually, in order of discovery.
    listed_chars: Vec<char>,
    result: SweepResult,
}

impl<O: Oracle> Sweeper<'_, O> {
    /// Selects a padding atom that passes. If none does, batches are sent without surrounding
    /// padding.
    async fn choose_padding_atom(&mut self, explained_chars: &CharSet) {
        let space = &self.search.space;
        let padding_atoms =
            [space.padding_atom].into_iter().chain(space.iter_other_padding_atoms());
        let padding_atoms = padding_atoms
            .filter(|atom| atom.as_char().is_some_and(|c| !explained_chars.contains(c)));
        for padding_atom in padding_atoms.take(3).collect_vec() {
            self.search.space.padding_atom = padding_atom;
            if self.search.is_passing(&self.search.space.pad_both_ends(&[padding_atom])).await {
                self.is_padded = true;
                return;
            }
        }
    }

    async fn probe_unbatched_chars(&mut self) {
        for c in UNBATCHED_CHARS.chars().filter(|&c| self.pending_chars.contains(c)).collect_vec() {
            let char_outcome = self.probe_char(c).await;
            self.record_char_outcome(c, char_outcome).await;
        }
    }

    async fn probe_batches(&mut self) {
        let mut sizer = BatchSizer::default();
        while let Some(last_char) = self
            .pending_chars
            .nth(self.pending_chars.len().min(sizer.get_batch_size() as u32).saturating_sub(1))
            && !self.search.prober.is_exhausted()
            && self.listed_chars.len() < MAX_LISTED_CHARS
            && (self.result.untested_chars.len() as usize) < MAX_UNTESTED_CHARS
        {
            let padding = self.search.space.build_padding(if self.is_padded { 2 } else { 0 });
            let free_slot_count =
                self.search.space.count_free_slots(&padding, Atom::Char(last_char)).max(1);
            let batch = self
                .pending_chars
                .iter()
                .take(sizer.get_batch_size().min(free_slot_count))
                .collect_vec();
            self.search.prober.set_remaining_probe_count(
                self.pending_chars.len().div_ceil(sizer.length_limit().min(free_slot_count) as u32),
            );
            if self.probe_batch(&batch).await == ProbeOutcome::Passes {
                self.mark_chars_passing(&batch);
                sizer.record_pass(batch.len());
                continue;
            }
            let is_prefix_not_passing = async |prefix_length| {
                self.probe_batch(&batch[..prefix_length]).await != ProbeOutcome::Passes
            };
            let prefix_length = bisect_range_async(0, batch.len(), is_prefix_not_passing).await;
            self.mark_chars_passing(&batch[..prefix_length - 1]);
            self.examine_last_char(&batch[..prefix_length], &mut sizer).await;
        }
    }

    /// Determines why `prefix` does not pass although it passes without its last character, and
    /// updates `sizer`.
    async fn examine_last_char(&mut self, prefix: &[char], sizer: &mut BatchSizer) {
        let Some(&last_char) = prefix.last() else { return };
        let char_outcome = self.probe_char(last_char).await;
        self.record_char_outcome(last_char, char_outcome).await;
        if char_outcome.is_failure() {
            sizer.record_failure(prefix.len());
            self.infer_class(last_char).await;
        } else if char_outcome == ProbeOutcome::Unknown {
            sizer.record_failure(prefix.len());
        } else {
            let pair = &prefix[prefix.len().saturating_sub(2)..];
            let outcome = self.probe_batch(pair).await;
            let padding_chars = self
                .search
                .space
                .padding_atom
                .as_char()
                .map_or_else(Vec::new, |c| vec![c; pair.len()]);
            if outcome == ProbeOutcome::Passes
                || self.probe_batch(&padding_chars).await != ProbeOutcome::Passes
            {
                sizer.record_oversized_batch(prefix.len());
            } else {
                sizer.record_failure(prefix.len());
                self.result.is_exact &= !outcome.is_failure();
            }
        }
    }

    /// Records `char_outcome`, the result of probing `c` individually. If `c` fails alone but
    /// passes between padding, no cause is recorded, because isolation must determine its position.
    async fn record_char_outcome(&mut self, c: char, char_outcome: ProbeOutcome) {
        let char_set = CharSet::from_iter([c]);
        match char_outcome {
            ProbeOutcome::Passes => return self.mark_chars_passing(&[c]),
            ProbeOutcome::Unknown if self.search.prober.is_exhausted() => return,
            ProbeOutcome::Unknown => {
                self.result.untested_chars = self.result.untested_chars.union(&char_set)
            }
            _ if self.probe_batch(&[c]).await == ProbeOutcome::Passes => {
                self.result.failing_chars = self.result.failing_chars.union(&char_set);
                self.result.is_exact = false;
            }
            ProbeOutcome::Fails | ProbeOutcome::FailsOtherwise => {
                self.listed_chars.push(c);
                self.result.failing_chars = self.result.failing_chars.union(&char_set);
                let position = MatchPosition::Anywhere;
                let cause =
                    Cause::Characters { listed_chars: char_set.clone(), class: None, position };
                self.result.failures.push((encode_value(&self.embed_chars(&[c], false)), cause));
            }
        }
        self.pending_chars = self.pending_chars.difference(&char_set);
    }

    /// Searches for a large failing class or range that contains `c`, so that its members need no
    /// individual probes.
    async fn infer_class(&mut self, c: char) {
        if self.listed_chars.len() < MIN_CLASS_FAILURES {
            return;
        }
        let chars = self.search.space.chars;
        let mut hypotheses = hypothesis::list_hypotheses(c, chars, |members| {
            let failure_count = self.listed_chars.iter().filter(|&&c| members.contains(c)).count();
            failure_count >= MIN_CLASS_FAILURES
                && self.passing_chars.intersection(members).is_empty()
        });
        hypotheses.retain(|hypothesis| hypothesis.testable_members.len() > MAX_EXACT_SET_SIZE);
        for (index, hypothesis) in hypotheses.iter().enumerate() {
            if self.confirm_class(hypothesis, c, &hypotheses[index + 1..]).await {
                return;
            }
        }
        if let Some(range) = self.find_failing_range(c).await {
            self.confirm_class(&range, c, &[]).await;
        }
    }

    /// Returns the failing range that continues past `c`, found by exponential search. Requires
    /// that the `MAX_EXACT_SET_SIZE` characters before `c` have all failed.
    async fn find_failing_range(&mut self, c: char) -> Option<Hypothesis> {
        let chars = self.search.space.chars;
        let rank = chars.find_rank(c)? as usize;
        let range_start = rank.checked_sub(MAX_EXACT_SET_SIZE as usize)?;
        let get_member = |rank: usize| chars.nth(u32::try_from(rank).ok()?);
        let has_failed = |rank| get_member(rank).is_some_and(|c| self.listed_chars.contains(&c));
        (range_start..rank).all(has_failed).then_some(())?;
        let mut is_failing = async |rank| match get_member(rank) {
            Some(c) => self.probe_char(c).await.is_failure(),
            None => false,
        };
        let mut range_end = rank;
        while is_failing(2 * range_end - range_start).await {
            range_end = 2 * range_end - range_start;
        }
        let range_end =
            bisect_range_async(2 * range_end - range_start, range_end, is_failing).await;
        let [range_start, range_end] =
            [get_member(range_start)?, get_member(range_end)?].map(u32::from);
        let name = format!("a character from U+{range_start:04X} to U+{range_end:04X}");
        Some(Hypothesis::new(name, CharSet::from_ranges([range_start..=range_end]), chars))
    }

    /// Samples `hypothesis` and, if the sample confirms it, marks all its members as failing and
    /// returns true.
    async fn confirm_class(
        &mut self,
        hypothesis: &Hypothesis,
        failing_char: char,
        alternatives: &[Hypothesis],
    ) -> bool {
        if !hypothesis.is_possible(&self.passing_chars) {
            return false;
        }
        let probe_member = async |member| match self.probe_batch(&[member]).await {
            ProbeOutcome::Passes => {
                self.passing_chars = self.passing_chars.union(&CharSet::from_iter([member]));
                ProbeOutcome::Passes
            }
            ProbeOutcome::FailsOtherwise => ProbeOutcome::Fails,
            outcome => outcome,
        };
        let class = hypothesis
            .test_class(
                ClassTestOptions {
                    failing_char,
                    alternatives,
                    max_sample_count: CLASS_SAMPLE_COUNT,
                },
                probe_member,
            )
            .await;
        let members = &hypothesis.testable_members;
        let shortest_char =
            self.listed_chars.iter().copied().filter(|&c| members.contains(c)).min();
        let (Some(class), Some(shortest_char)) = (class, shortest_char) else { return false };
        self.result.failing_chars =
            self.result.failing_chars.union(&members.difference(&self.result.untested_chars));
        self.result.is_exact = false;
        self.pending_chars = self.pending_chars.difference(members);
        self.listed_chars.retain(|&c| !members.contains(c));
        let is_subsumed = |cause: &Cause| matches!(cause, Cause::Characters { listed_chars, class: None, .. } if listed_chars.difference(members).is_empty());
        self.result.failures.retain(|(_, cause)| !is_subsumed(cause));
        let position = MatchPosition::Anywhere;
        let cause =
            Cause::Characters { listed_chars: CharSet::default(), class: Some(class), position };
        self.result
            .failures
            .push((encode_value(&self.embed_chars(&[shortest_char], false)), cause));
        true
    }

    fn mark_chars_passing(&mut self, chars: &[char]) {
        let (Some(&first_char), Some(&last_char)) = (chars.first(), chars.last()) else { return };
        let passed_chars = self
            .pending_chars
            .intersection(&CharSet::from_ranges([first_char.into()..=last_char.into()]));
        self.pending_chars = self.pending_chars.difference(&passed_chars);
        self.passing_chars = self.passing_chars.union(&passed_chars);
    }

    async fn probe_char(&mut self, c: char) -> ProbeOutcome {
        self.search.probe_text(&self.embed_chars(&[c], false)).await
    }

    async fn probe_batch(&mut self, chars: &[char]) -> ProbeOutcome {
        self.search.probe_text(&self.embed_chars(chars, self.is_padded)).await
    }

    /// Builds a member of the partition that contains `chars`, or returns the padded `chars` if no
    /// member can be built.
    fn embed_chars(&self, chars: &[char], is_padded: bool) -> Text {
        let (space, text) = (&self.search.space, collect_atoms(chars.iter().copied()));
        let standalone_text =
            if is_padded { space.pad_both_ends(&text) } else { space.pad_text_end(&text) };
        if space.contains(&standalone_text) {
            return standalone_text;
        }
        let simplest_text = &self.simplest_text;
        let embed_text_at_index =
            |index: usize| super::space::replace_atom(simplest_text, index, &text);
        let indexes = [1, 0, simplest_text.len().saturating_sub(1)].into_iter();
        let mut embedded_texts =
            indexes.filter(|&index| index < simplest_text.len()).map(embed_text_at_index);
        embedded_texts.find(|member| space.contains(member)).unwrap_or(standalone_text)
    }
}
