//! Explains failing text that consists of padding: a length limit, a range of lengths, or every
//! value.

use itertools::Itertools;

use super::alignment::SMALL_PRIMES;
use super::oracle::{Oracle, ProbeOutcome};
use super::probe::TextSearch;
use super::space::{Atom, Text, count_bytes, decode_atoms, encode_value};
use crate::model::bisect::bisect_range_async;
use crate::model::cause::Cause;

/// Lower bound, in steps, of the maximum probed length. It applies even if the failure threshold is
/// much lower.
const MIN_PROBE_LENGTH_LIMIT: usize = 1_024;
/// Number of other same-width padding characters that must also fail to rule out the padding as the
/// cause.
const OTHER_PADDING_COUNT: usize = 2;
/// Block sizes of hexadecimal, Base64 and block ciphers.
const BLOCK_SIZES: [usize; 5] = [2, 3, 4, 8, 16];
/// Number of random members that are probed before every value is reported as failing.
const RANDOM_SAMPLE_COUNT: u64 = 8;

impl<O: Oracle> TextSearch<'_, O> {
    /// Returns another padding atom with which `text` passes, which shows that the current padding
    /// causes the failure.
    pub async fn find_passing_padding_atom(&mut self, text: &[Atom]) -> Option<Atom> {
        let padding_atom = self.space.padding_atom;
        let is_min_length =
            self.resize_text(text, self.count_steps(text).saturating_sub(1)).is_none();
        let same_width_atoms = self
            .space
            .iter_other_padding_atoms()
            .filter(|other_atom| other_atom.len_utf8() == padding_atom.len_utf8());
        let same_width_atoms = same_width_atoms.take(OTHER_PADDING_COUNT).collect_vec();
        // A wider character increases the byte length, which is acceptable only at the minimum
        // length.
        let wider_atoms = self
            .space
            .iter_other_padding_atoms()
            .filter(|other_atom| other_atom.len_utf8() > padding_atom.len_utf8());
        let wider_atoms =
            wider_atoms.unique_by(|atom| atom.len_utf8()).filter(|_| is_min_length).collect_vec();
        let single_replacements =
            same_width_atoms.iter().chain(&wider_atoms).map(|&other_atom| vec![other_atom]);
        for replacements in single_replacements
            .chain([same_width_atoms.clone()])
            .filter(|replacements| !replacements.is_empty())
        {
            let mut replacement_cycle = replacements.iter().copied().cycle();
            let replace_padding = |&atom: &Atom| {
                if atom == padding_atom { replacement_cycle.next() } else { Some(atom) }
            };
            let substituted_text = text.iter().filter_map(replace_padding).collect_vec();
            if self.is_passing(&substituted_text).await {
                // If padding of the same byte size passes too, `text` fails because it is too
                // short.
                let same_size_padding =
                    self.space.build_padding_bytes(count_bytes(&substituted_text), &[]);
                let is_too_short = count_bytes(&substituted_text) > count_bytes(text)
                    && self.is_passing(&same_size_padding).await;
                return (!is_too_short).then_some(replacements[0]);
            }
        }
        None
    }

    pub async fn explain_length(&mut self, text: Text) -> (Text, Cause) {
        let min_step_count = self.count_steps(&text);
        let shorter_text = min_step_count
            .checked_sub(1)
            .and_then(|step_count| self.resize_text(&text, step_count));
        let shorter_outcome = match &shorter_text {
            Some(shorter_text) => Some(self.probe_text(shorter_text).await),
            None => None,
        };
        match (shorter_outcome, &shorter_text) {
            (Some(ProbeOutcome::Fails), Some(shorter_text)) if shorter_text.is_empty() => {
                return (Text::new(), self.explain_empty_failure(&text).await);
            }
            (Some(ProbeOutcome::Fails | ProbeOutcome::Unknown), _) => {
                return (text, Cause::Undetermined);
            }
            _ => {}
        }
        let max_step_count = match self.find_failing_extent(&text).await {
            FailingExtent::UpTo(max_step_count) => Some(max_step_count),
            FailingExtent::AllProbedLengths if shorter_outcome.is_some() => None,
            FailingExtent::AllProbedLengths => return (text, self.explain_every_value().await),
            FailingExtent::Unknown => return (text, Cause::Undetermined),
        };
        if let Some(max_step_count) = max_step_count
            && let Some(periodic_result) =
                self.explain_period(&text, max_step_count - min_step_count + 1).await
        {
            return periodic_result;
        }
        if let Some(max_step_count) = max_step_count
            && shorter_text.is_none()
        {
            let cause = self.explain_short_failure(&text, &text, max_step_count).await;
            return (text, cause);
        }
        let Some(threshold) = self.find_threshold(text.clone(), shorter_text).await else {
            return (text, Cause::Undetermined);
        };
        let measure_length = |text: &Text| threshold.measure_length(text);
        let max_length = max_step_count
            .and_then(|max_step_count| self.resize_text(&text, max_step_count))
            .as_ref()
            .map(measure_length);
        let passing_length = threshold
            .shorter_text
            .as_ref()
            .filter(|_| shorter_outcome == Some(ProbeOutcome::Passes));
        let (min_length, passing_length) =
            (measure_length(&threshold.failing_text), passing_length.map(measure_length));
        (
            threshold.failing_text,
            Cause::Length {
                from: min_length,
                to: max_length,
                unit: threshold.unit,
                passing_length,
            },
        )
    }

    /// Explains a failure of both the empty string and `text`, which is one padding atom.
    async fn explain_empty_failure(&mut self, text: &[Atom]) -> Cause {
        match self.find_failing_extent(text).await {
            FailingExtent::UpTo(max_step_count) => {
                self.explain_short_failure(&[], text, max_step_count).await
            }
            FailingExtent::AllProbedLengths => self.explain_every_value().await,
            FailingExtent::Unknown => Cause::Undetermined,
        }
    }

    /// Explains a failure of every length from that of `shortest_text`, the partition's minimum, to
    /// that of `text` resized to `max_step_count`.
    async fn explain_short_failure(
        &mut self,
        shortest_text: &[Atom],
        text: &[Atom],
        max_step_count: usize,
    ) -> Cause {
        let Some(longest_text) = self.resize_text(text, max_step_count) else {
            return Cause::Undetermined;
        };
        let unit = match self.resize_text(text, max_step_count + 1) {
            Some(longer_text) => self.find_min_length_unit(&longest_text, &longer_text).await,
            None => None,
        };
        let [min_length, max_length] = [shortest_text, &longest_text]
            .map(|text| unit.unwrap_or_default().measure(encode_value(text).bytes()));
        Cause::Length { from: min_length, to: Some(max_length), unit, passing_length: None }
    }

    async fn explain_every_value(&mut self) -> Cause {
        let mut sampler = self.space.domain.dealer(0, "");
        for draw_index in 0..RANDOM_SAMPLE_COUNT {
            let Ok(draw) = sampler.draw(draw_index) else { break };
            if self.is_passing(&decode_atoms(draw.value.bytes())).await {
                return Cause::Undetermined;
            }
        }
        if self.prober.passed_values().is_empty() && !self.prober.is_exhausted() {
            return Cause::from_domain(self.space.domain);
        }
        Cause::Undetermined
    }

    /// Returns the extent of the contiguous failing lengths that start at the length of `text`.
    async fn find_failing_extent(&mut self, text: &[Atom]) -> FailingExtent {
        let min_step_count = self.count_steps(text);
        // Text at the maximum length can still grow in bytes by using wider characters.
        let free_slot_count = Some(self.space.count_free_slots(text, self.space.padding_atom))
            .filter(|&free_slot_count| free_slot_count > 0);
        let step_limit = free_slot_count
            .map_or(usize::MAX, |free_slot_count| min_step_count + free_slot_count)
            .min(MIN_PROBE_LENGTH_LIMIT.max(4 * min_step_count));
        let mut failing_step_count = min_step_count;
        let probe_step_counts = [
            min_step_count + 1,
            min_step_count + min_step_count / 4,
            2 * min_step_count + 1,
            8 * min_step_count,
            step_limit,
        ];
        for step_count in probe_step_counts
            .into_iter()
            .map(|step_count| step_count.min(step_limit.max(min_step_count + 1)))
            .sorted()
            .dedup()
        {
            let Some(longer_text) =
                self.resize_text(text, step_count).filter(|_| step_count > min_step_count)
            else {
                continue;
            };
            match self.probe_text(&longer_text).await {
                ProbeOutcome::Fails | ProbeOutcome::FailsOtherwise => {
                    failing_step_count = step_count
                }
                ProbeOutcome::Unknown if self.prober.is_exhausted() => {
                    return FailingExtent::Unknown;
                }
                ProbeOutcome::Unknown => break,
                ProbeOutcome::Passes => {
                    let mut is_conclusive = true;
                    let is_failing = async |step_count| {
                        let text = self.resize_text(text, step_count).unwrap_or_default();
                        let outcome = self.probe_text(&text).await;
                        is_conclusive &= outcome != ProbeOutcome::Unknown;
                        outcome.is_failure()
                    };
                    let max_step_count =
                        bisect_range_async(step_count, failing_step_count, is_failing).await;
                    return if is_conclusive {
                        FailingExtent::UpTo(max_step_count)
                    } else {
                        FailingExtent::Unknown
                    };
                }
            }
        }
        FailingExtent::AllProbedLengths
    }

    /// Returns a periodic cause if the `window_width` failing lengths that start at the length of
    /// `text` recur at a fixed interval.
    async fn explain_period(
        &mut self,
        text: &[Atom],
        window_width: usize,
    ) -> Option<(Text, Cause)> {
        let failing_step_count = self.count_steps(text);
        let period = self.find_period(text, window_width).await?;
        let mut earlier_step_counts = (failing_step_count % period..=failing_step_count)
            .step_by(period)
            .filter(|&step_count| step_count > 0);
        let earliest_text =
            earlier_step_counts.find_map(|step_count| self.resize_text(text, step_count))?;
        let shortest_text =
            if self.is_failing(&earliest_text).await { earliest_text } else { text.to_vec() };
        // The unit is measured in a later window, because the first may be too short for the
        // probes.
        let next_window_text = self.resize_text(text, failing_step_count + period)?;
        let shorter_text = self.resize_text(text, failing_step_count + period - 1);
        let unit = self
            .find_threshold(next_window_text, shorter_text)
            .await
            .and_then(|threshold| threshold.unit);
        let units_per_step =
            unit.unwrap_or_default().measure(encode_value(&[self.space.padding_atom]).bytes());
        let window_start = failing_step_count % period;
        let [period, window_start, window_end] =
            [period, window_start, window_start + window_width - 1]
                .map(|step_count| step_count * units_per_step);
        Some((shortest_text, Cause::Periodic { period, from: window_start, to: window_end, unit }))
    }

    async fn find_period(&mut self, text: &[Atom], window_width: usize) -> Option<usize> {
        let failing_step_count = self.count_steps(text);
        let mut smallest_divisor = failing_step_count;
        for prime in SMALL_PRIMES.into_iter().filter(|_| window_width == 1) {
            while smallest_divisor > prime
                && smallest_divisor.is_multiple_of(prime)
                && self.is_failing_at_size(text, smallest_divisor / prime).await
            {
                smallest_divisor /= prime;
            }
        }
        let block_sizes =
            BLOCK_SIZES.into_iter().filter(|_| smallest_divisor == failing_step_count);
        for period in block_sizes.chain([smallest_divisor]).filter(|&period| period > window_width)
        {
            if self.is_failing_at_size(text, failing_step_count + period).await
                && self.is_failing_at_size(text, failing_step_count + 2 * period).await
                && !self.is_failing_at_size(text, failing_step_count + period + window_width).await
            {
                return Some(period);
            }
        }
        None
    }

    async fn is_failing_at_size(&mut self, text: &[Atom], step_count: usize) -> bool {
        match self.resize_text(text, step_count) {
            Some(resized_text) => self.is_failing(&resized_text).await,
            None => false,
        }
    }

    /// Returns the size of `text` in steps. One step is the UTF-8 width of the padding atom.
    fn count_steps(&self, text: &[Atom]) -> usize {
        count_bytes(text) / self.space.padding_atom.len_utf8()
    }

    /// Returns a member similar to `text` with a size of `step_count` steps. If the partition's
    /// pattern rejects text that consists only of padding, the longest padding run of `text` is
    /// resized.
    fn resize_text(&self, text: &[Atom], step_count: usize) -> Option<Text> {
        let padding_atom = self.space.padding_atom;
        let padding = self.space.build_padding_bytes(step_count * padding_atom.len_utf8(), &[]);
        if self.count_steps(&padding) == step_count && self.space.contains(&padding) {
            return Some(padding);
        }
        let mut runs = text.chunk_by(|a, b| a == b).map(<[Atom]>::to_vec).collect_vec();
        let run =
            runs.iter_mut().filter(|run| run[0] == padding_atom).max_by_key(|run| run.len())?;
        run.resize((run.len() + step_count).checked_sub(self.count_steps(text))?, padding_atom);
        Some(runs.concat()).filter(|resized_text| self.space.contains(resized_text))
    }
}

enum FailingExtent {
    UpTo(usize),
    AllProbedLengths,
    Unknown,
}
