//! Minimizes failing text to the fewest bytes, testing the most likely fault types first.
//!
//! The shortest failing prefix ends with the character that triggers the fault. Most faults
//! reproduce with that character alone, with its predecessor, or after padding of equal length.
//! Otherwise the search takes the shortest failing suffix of that prefix and applies delta
//! debugging.

use itertools::Itertools;

use super::oracle::Oracle;
use super::probe::TextSearch;
use super::reduce::minimize_items;
use super::space::{Atom, Text, count_bytes, encode_value, replace_atom};
use crate::model::bisect::{bisect_range_async, count_bisection_probes};
use crate::model::cause::Cause;
use crate::unicode::{self, CharSet, Unit};

/// Maximum length, in atoms, of text that is always simplified one atom at a time.
pub(super) const MAX_SHORT_LENGTH: usize = 64;
/// The number of atoms above which irrelevant atoms are first replaced with padding, because ddmin
/// cannot delete atoms if the fault depends on the length.
const BLANKING_THRESHOLD: usize = 16;
/// Maximum number of padding runs that are shortened individually by bisection.
const MAX_PADDING_RUNS: usize = 8;

/// The result of minimization.
pub(super) enum MinimizationResult {
    /// Text that consists of padding, so only its length can be relevant.
    Padding(Text),
    /// Text in which specific characters may be relevant.
    Content(Text),
    /// Text whose cause was determined during minimization.
    Explained(Text, Cause),
}

impl<O: Oracle> TextSearch<'_, O> {
    pub async fn minimize_input(&mut self, text: Text) -> MinimizationResult {
        let prefix_length = self
            .bisect_failing_size(0, text.len(), |space, prefix_length| {
                space.pad_text_end(&text[..prefix_length])
            })
            .await;
        // A value outside the partition may be below the minimum length, and is then left unpadded.
        let prefix = if prefix_length == text.len() {
            text
        } else {
            self.space.pad_text_end(&text[..prefix_length])
        };
        let Some((&last_atom, head)) = prefix[..prefix_length].split_last() else {
            return MinimizationResult::Padding(prefix);
        };
        for tail in (1..=prefix_length.min(2))
            .map(|suffix_length| &prefix[prefix_length - suffix_length..prefix_length])
        {
            let candidate = self.space.pad_text_start(tail);
            if self.is_failing(&candidate).await {
                return self.reduce_text(candidate).await;
            }
        }
        for padding in [
            self.space.build_padding_bytes(count_bytes(head), &[last_atom]),
            self.space.build_padding(head.len()),
        ] {
            if self.is_failing(&[&padding[..], &[last_atom]].concat()).await {
                return self.minimize_text_after_padding(head, padding, last_atom).await;
            }
        }
        let get_suffix = |suffix_length: usize| &prefix[prefix_length - suffix_length..];
        let suffix_length = self
            .bisect_failing_size(0, prefix_length, |space, suffix_length| {
                space.pad_text_start(get_suffix(suffix_length))
            })
            .await;
        let window = if suffix_length == prefix_length {
            prefix.clone()
        } else {
            self.space.pad_text_start(get_suffix(suffix_length))
        };
        let end_atoms = self.space.pad_text_start(&[get_suffix(suffix_length)[0], last_atom]);
        if suffix_length > 2 && self.is_failing(&end_atoms).await {
            return self.reduce_text(end_atoms).await;
        }
        let padding = self.space.build_padding(Unit::Utf16.measure(encode_value(head).bytes()));
        if self.is_failing(&[&padding[..], &[last_atom]].concat()).await {
            return self.minimize_text_after_padding(head, padding, last_atom).await;
        }
        let run = self.find_failing_run(&window, last_atom).await;
        self.reduce_text(run.unwrap_or(window)).await
    }

    /// Returns a run of one character that fails with the same symptom as `window`. This detects a
    /// limit on occurrences or on escaped length, which ddmin would reduce one character at a time.
    async fn find_failing_run(&mut self, window: &[Atom], last_atom: Atom) -> Option<Text> {
        let mut runs = vec![window.iter().copied().filter(|&atom| atom == last_atom).collect_vec()];
        if window.len() > BLANKING_THRESHOLD {
            let is_punctuation =
                |atom: &&Atom| atom.as_char().is_some_and(|c| c.is_ascii_punctuation());
            let escapable_atoms =
                window.iter().find(is_punctuation).into_iter().chain([&last_atom]);
            runs.extend(
                escapable_atoms.map(|&atom| vec![atom; count_bytes(window) / atom.len_utf8()]),
            );
        }
        for run in runs {
            let run = self.space.pad_text_start(&run);
            if run != window && self.is_failing(&run).await {
                // A single occurrence in text of equal size may also fail.
                let single_occurrence = [
                    self.space.build_padding_bytes(count_bytes(&run[1..]), &run[..1]),
                    run[run.len() - 1..].to_vec(),
                ]
                .concat();
                return Some(
                    if run.len() > BLANKING_THRESHOLD && self.is_failing(&single_occurrence).await {
                        single_occurrence
                    } else {
                        run
                    },
                );
            }
        }
        None
    }

    /// Continues minimization after `last_atom` failed with `padding` substituted for the prefix
    /// `head`.
    async fn minimize_text_after_padding(
        &mut self,
        head: &[Atom],
        padding: Text,
        last_atom: Atom,
    ) -> MinimizationResult {
        let padding_width = self.space.padding_atom.len_utf8();
        let padding_count = (count_bytes(&padding) + last_atom.len_utf8()).div_ceil(padding_width);
        if self
            .is_failing(&self.space.build_padding_bytes(padding_count * padding_width, &[]))
            .await
        {
            return MinimizationResult::Padding(
                self.find_shortest_failing_padding(head, padding_count).await,
            );
        }
        let longer_padding = self.space.build_padding(padding.len() + 1);
        if self.is_failing(&longer_padding).await {
            return MinimizationResult::Padding(
                self.find_shortest_failing_padding(head, longer_padding.len()).await,
            );
        }
        match self.minimize_alignment(count_bytes(&padding), last_atom).await {
            Some((text, cause)) => MinimizationResult::Explained(text, cause),
            None => self.reduce_text([&padding[..], &[last_atom]].concat()).await,
        }
    }

    /// Returns the shortest failing padding, given that padding of the size of `failing_count`
    /// padding atoms fails.
    ///
    /// `head` passes, and fails with one more character, so the limit is slightly above the length
    /// of `head` in some unit. Those lengths are probed first.
    async fn find_shortest_failing_padding(&mut self, head: &[Atom], failing_count: usize) -> Text {
        let (padding_width, head) = (self.space.padding_atom.len_utf8(), encode_value(head));
        let measure_next_length = |unit: Unit| unit.measure(head.bytes()) + 1;
        let byte_limit_count = measure_next_length(Unit::Bytes).div_ceil(padding_width);
        let likely_counts = [
            measure_next_length(Unit::Graphemes),
            measure_next_length(Unit::CodePoints),
            measure_next_length(Unit::Utf16),
        ]
        .into_iter()
        .chain([measure_next_length(Unit::Utf16) + 1])
        .chain(byte_limit_count..byte_limit_count + 3)
        .filter(|&padding_count| padding_count < failing_count)
        .chain([failing_count])
        .sorted()
        .dedup()
        .collect_vec();
        let build_candidate = |space: &super::SearchSpace, padding_count: usize| {
            space.build_padding_bytes(padding_count * padding_width, &[])
        };
        let index = self
            .bisect_failing_size(0, likely_counts.len(), |space, i| {
                build_candidate(space, likely_counts[i - 1])
            })
            .await;
        let mut padding_count = likely_counts[index - 1];
        if padding_count > 1
            && self.is_failing(&build_candidate(&self.space, padding_count - 1)).await
        {
            padding_count = self.bisect_failing_size(0, padding_count - 1, build_candidate).await;
        }
        build_candidate(&self.space, padding_count)
    }

    /// Deletes and simplifies the atoms of `text` that the failure does not require.
    pub async fn reduce_text(&mut self, mut text: Text) -> MinimizationResult {
        if !text.iter().all_equal() && text.len() > BLANKING_THRESHOLD {
            text = self.blank_irrelevant_atoms(text).await;
            text = self.shorten_padding_runs(text).await;
        }
        let content_count = text.iter().filter(|&&atom| atom != self.space.padding_atom).count();
        if text.iter().all_equal() && text.len() > 2 {
            let build_run = |space: &super::SearchSpace, run_length: usize| {
                space.pad_text_end(&text[..run_length])
            };
            let run_length = self.bisect_failing_size(0, text.len(), build_run).await;
            text = if run_length < text.len() { build_run(&self.space, run_length) } else { text };
        } else if text.len() > BLANKING_THRESHOLD
            && (text.len() <= MAX_SHORT_LENGTH || content_count > BLANKING_THRESHOLD)
        {
            text = self.delete_irrelevant_atoms(text).await;
        }
        let original_text = text.clone();
        if text.len() <= MAX_SHORT_LENGTH || content_count <= BLANKING_THRESHOLD {
            text = self.simplify_atoms(text).await;
        }
        // If no character could be simplified, deletion is unlikely to succeed, so it is attempted
        // only on text of at most `BLANKING_THRESHOLD / 2` atoms.
        if text.len() <= BLANKING_THRESHOLD / 2
            || text.len() <= MAX_SHORT_LENGTH && text != original_text
        {
            text = self.delete_irrelevant_atoms(text).await;
        }
        if text.iter().all(|&atom| atom == self.space.padding_atom) {
            return MinimizationResult::Padding(text);
        }
        MinimizationResult::Content(text)
    }

    /// Replaces each character that the failure does not require with padding, of equal byte size
    /// if the maximum length permits.
    async fn blank_irrelevant_atoms(&mut self, text: Text) -> Text {
        let padding_atom = self.space.padding_atom;
        let preserves_bytes = self.space.count_free_slots(&[], padding_atom) >= count_bytes(&text);
        let build_candidate = |retained_indexes: &[usize]| {
            let mut retained_indexes = retained_indexes.iter().peekable();
            let mut blanked_text = Text::with_capacity(text.len());
            for (index, &atom) in text.iter().enumerate() {
                let padding_count = if preserves_bytes {
                    (atom.len_utf8() / padding_atom.len_utf8()).max(1)
                } else {
                    1
                };
                match retained_indexes.next_if_eq(&&index) {
                    Some(_) => blanked_text.push(atom),
                    None => blanked_text.extend(std::iter::repeat_n(padding_atom, padding_count)),
                }
            }
            blanked_text
        };
        let content_indexes = text.iter().positions(|&atom| atom != padding_atom).collect_vec();
        self.prober
            .set_remaining_probe_count(4 * count_bisection_probes(content_indexes.len() as u128));
        build_candidate(
            &minimize_items(content_indexes, async |retained_indexes| {
                self.is_failing(&build_candidate(retained_indexes)).await
            })
            .await,
        )
    }

    /// Removes all padding runs if the result still fails, and otherwise minimizes each run.
    async fn shorten_padding_runs(&mut self, mut text: Text) -> Text {
        let padding_atom = self.space.padding_atom;
        let content_atoms = text.iter().copied().filter(|&atom| atom != padding_atom).collect_vec();
        let compacted_text = self.space.pad_text_start(&content_atoms);
        if !content_atoms.is_empty() && self.is_failing(&compacted_text).await {
            return compacted_text;
        }
        let runs = text.chunk_by(|a, b| a == b).scan(0, |start, run| {
            *start += run.len();
            Some((run[0], *start - run.len()..*start))
        });
        let padding_runs = runs
            .filter(|(atom, _)| *atom == padding_atom)
            .map(|(_, padding_run)| padding_run)
            .collect_vec();
        for padding_run in padding_runs.into_iter().rev().take(MAX_PADDING_RUNS) {
            let build_candidate = |run_length: usize| {
                [&text[..padding_run.start + run_length], &text[padding_run.end..]].concat()
            };
            let run_length = if self.is_failing(&build_candidate(0)).await {
                0
            } else if self.is_failing(&build_candidate(padding_run.len() - 1)).await {
                bisect_range_async(0, padding_run.len() - 1, async |run_length| {
                    self.is_failing(&build_candidate(run_length)).await
                })
                .await
            } else {
                padding_run.len()
            };
            text = build_candidate(run_length);
        }
        text
    }

    async fn delete_irrelevant_atoms(&mut self, text: Text) -> Text {
        let padding_atom = self.space.padding_atom;
        let padding_count = text.iter().take_while(|&&atom| atom == padding_atom).count();
        if padding_count > 0 && self.space.pad_text_start(&text[padding_count..]) == text {
            return self.delete_atoms_from_core(text[padding_count..].to_vec(), text).await;
        }
        self.delete_atoms_from_core(text.clone(), text).await
    }

    /// Runs ddmin on `core`, which is `full_text` without the padding that the minimum length
    /// requires.
    async fn delete_atoms_from_core(&mut self, core: Text, full_text: Text) -> Text {
        self.prober.set_remaining_probe_count(core.len().min(MAX_SHORT_LENGTH) as u32);
        let initial_length = core.len();
        let is_failing = async |remaining_atoms: &[Atom]| {
            self.is_failing(&self.space.pad_text_start(remaining_atoms)).await
        };
        let remaining_atoms = minimize_items(core, is_failing).await;
        if remaining_atoms.len() < initial_length {
            self.space.pad_text_start(&remaining_atoms)
        } else {
            full_text
        }
    }

    /// Replaces each character with padding, or else with a shorter character of its general
    /// category, if the text still fails.
    async fn simplify_atoms(&mut self, mut text: Text) -> Text {
        for index in text.iter().positions(|&atom| atom != self.space.padding_atom).collect_vec() {
            let simplified_text = self.space.simplify_atom(&text, index);
            let is_only_content =
                text.iter().filter(|&&atom| atom != self.space.padding_atom).count() == 1;
            // A single character in text of minimum length is handled by the class search instead.
            let is_single_character =
                is_only_content && !self.space.contains(&text[1..]) || text.len() == 1;
            let shorter_replacement = text[index]
                .as_char()
                .filter(|_| !is_single_character)
                .and_then(|c| self.find_shorter_category_member(c));
            let shorter_replacement =
                shorter_replacement.map(|c| replace_atom(&text, index, &[Atom::Char(c)]));
            for candidate in simplified_text.into_iter().chain(shorter_replacement) {
                if self.is_failing(&candidate).await {
                    text = candidate;
                    break;
                }
            }
        }
        text
    }

    fn find_shorter_category_member(&self, c: char) -> Option<char> {
        let members = CharSet::named(&format!("category:{}", unicode::category(c))).ok()?;
        let first_member =
            members.intersection(self.space.chars).iter().find(|member| !member.is_ascii())?;
        Some(first_member).filter(|first_member| first_member.len_utf8() < c.len_utf8())
    }
}
