//! Tests hypotheses about the class of characters that a failing character represents.

use itertools::Itertools;
use std::cmp::Reverse;

use super::classes;
use super::oracle::ProbeOutcome;
use crate::model::cause::CharacterClass;
use crate::unicode::{self, CharSet};

/// Minimum number of testable members in a class. A smaller set is reported as a list.
const MIN_CLASS_SIZE: u32 = 4;
/// Minimum number of failing members that confirms a class, unless it has fewer testable members.
const MIN_FAILURE_COUNT: u32 = 6;
/// Characters that programs often treat differently from adjacent code points, and so the most
/// likely exceptions to a class. Ordered by decreasing likelihood.
const SPECIAL_CHARACTERS: &str = "\t\n\u{E9}\u{20AC}\u{4E2D}\u{1F600}\u{301}_ -.\u{416}\u{A0}\u{2028}\r\u{7F}\
    \u{85}\u{DF}\u{1D400}\u{D55C}\u{200D}\u{FFFD}\u{E000}\u{FFFF}\u{93E}\u{20DD}\u{5D0}\u{661}'\\0Az";

/// A group of characters that one fault is likely to affect equally. Characters of different groups
/// are reported as separate causes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CharacterGroup {
    Invisible,
    Mark,
    AsciiAlphanumeric,
    AsciiPunctuation,
    Other,
}

impl CharacterGroup {
    pub fn from_char(c: char) -> Self {
        match unicode::category(c).as_bytes().first() {
            Some(b'C' | b'Z') => Self::Invisible,
            Some(b'M') => Self::Mark,
            _ if c.is_ascii_alphanumeric() => Self::AsciiAlphanumeric,
            _ if c.is_ascii() => Self::AsciiPunctuation,
            _ => Self::Other,
        }
    }
}

/// A candidate class of failing characters.
#[derive(Debug, Clone)]
pub(super) struct Hypothesis {
    name: String,
    members: CharSet,
    /// The members that are also in the partition.
    pub testable_members: CharSet,
    partition_chars: CharSet,
}

/// The parameters for testing a class.
pub(super) struct ClassTestOptions<'a> {
    /// A member that is known to fail.
    pub failing_char: char,
    /// The smaller classes that are not yet ruled out.
    pub alternatives: &'a [Hypothesis],
    /// Maximum number of members to probe.
    pub max_sample_count: usize,
}

impl Hypothesis {
    pub fn new(name: String, members: CharSet, partition_chars: &CharSet) -> Self {
        Self {
            name,
            testable_members: partition_chars.intersection(&members),
            members,
            partition_chars: partition_chars.clone(),
        }
    }

    pub fn is_possible(&self, passing_chars: &CharSet) -> bool {
        passing_chars.intersection(&self.testable_members).is_empty()
    }

    /// Returns the class if it is bounded by a non-member that does not fail, enough sampled
    /// members fail, and none passes or fails with another symptom.
    pub async fn test_class(
        &self,
        options: ClassTestOptions<'_>,
        mut probe_char: impl AsyncFnMut(char) -> ProbeOutcome,
    ) -> Option<CharacterClass> {
        // If almost all characters fail, all members of an unrelated class fail too, so a
        // non-failing non-member is required. For a class that includes most of the partition, the
        // padding character is that non-member.

        let mut is_bounded = self.testable_members.len() > self.partition_chars.len() / 2;
        for adjacent_char in self.find_adjacent_non_members(options.failing_char) {
            is_bounded = is_bounded || probe_char(adjacent_char).await != ProbeOutcome::Fails;
        }
        if !is_bounded {
            return None;
        }
        let mut failure_count = 0;
        let members = self.sample_members(options.max_sample_count);
        for member in self
            .select_distinguishing_members(options.alternatives)
            .into_iter()
            .take(options.max_sample_count / 2)
            .chain(members)
            .unique()
            .take(options.max_sample_count)
        {
            match probe_char(member).await {
                ProbeOutcome::Fails => failure_count += 1,
                ProbeOutcome::Unknown => {}
                ProbeOutcome::Passes | ProbeOutcome::FailsOtherwise => return None,
            }
        }
        let class = CharacterClass {
            name: self.name.clone(),
            members: self.members.clone(),
            tested_count: failure_count,
        };
        (failure_count >= MIN_FAILURE_COUNT.min(self.testable_members.len())).then_some(class)
    }

    /// Returns the partition's nearest non-members below and above `c`.
    fn find_adjacent_non_members(&self, c: char) -> Vec<char> {
        let non_members = self.partition_chars.difference(&self.members);
        let lower_count = non_members.intersection(&CharSet::from_ranges([0..=c.into()])).len();
        lower_count
            .checked_sub(1)
            .into_iter()
            .chain([lower_count])
            .filter_map(|rank| non_members.nth(rank))
            .collect()
    }

    /// Returns, for each of `alternatives` that is more than half as large as this class, a member
    /// that the alternative lacks.
    fn select_distinguishing_members(&self, alternatives: &[Self]) -> Vec<char> {
        let mut selected_members = Vec::new();
        for alternative in alternatives.iter().filter(|alternative| {
            2 * alternative.testable_members.len() > self.testable_members.len()
        }) {
            let exclusive_members = self.testable_members.difference(&alternative.testable_members);
            let candidates = SPECIAL_CHARACTERS
                .chars()
                .filter(|&c| exclusive_members.contains(c))
                .chain(exclusive_members.nth(exclusive_members.len() / 2));
            selected_members
                .extend({ candidates }.find(|member| !selected_members.contains(member)));
        }
        selected_members
    }

    /// Returns up to `max_count` testable members: the lowest, then those in `SPECIAL_CHARACTERS`,
    /// then evenly spaced members at decreasing intervals.
    fn sample_members(&self, max_count: usize) -> Vec<char> {
        let member_count = u64::from(self.testable_members.len());
        let special_members = SPECIAL_CHARACTERS
            .chars()
            .filter(|&c| self.testable_members.contains(c))
            .take(max_count / 2 + 1);
        let evenly_spaced_members = (1..=u8::MAX)
            .map(|sample_index| (member_count * u64::from(sample_index.reverse_bits())) >> 8);
        let evenly_spaced_members =
            evenly_spaced_members.filter_map(|rank| self.testable_members.nth(rank as u32));
        self.testable_members
            .nth(0)
            .into_iter()
            .chain(special_members)
            .chain(evenly_spaced_members)
            .unique()
            .take(max_count)
            .collect()
    }
}

/// Returns the classes that contain `c` and satisfy `is_likely`, largest first. Of classes that are
/// equal within `partition_chars`, only the most specific is kept.
pub(super) fn list_hypotheses(
    c: char,
    partition_chars: &CharSet,
    is_likely: impl Fn(&CharSet) -> bool,
) -> Vec<Hypothesis> {
    // Property classes take precedence: "above U+FFFF" is more familiar than "the byte 0xF0",
    // although it is less specific.
    let property_classes =
        classes::list_property_classes(c).sorted_by_key(|(_, members)| members.len());
    property_classes
        .chain(classes::list_byte_classes(c))
        .filter(|(_, members)| is_likely(members))
        .map(|(name, members)| Hypothesis::new(name, members, partition_chars))
        .filter(|hypothesis| hypothesis.testable_members.contains(c))
        .filter(|hypothesis| hypothesis.testable_members.len() >= MIN_CLASS_SIZE)
        .sorted_by_key(|hypothesis| Reverse(hypothesis.testable_members.len()))
        .dedup_by(|a, b| a.testable_members == b.testable_members)
        .collect()
}

/// Selects from each of `hypotheses` a member other than `c` that is in the fewest smaller classes,
/// so that the first one to fail identifies the largest possible class.
pub(super) fn select_witnesses(hypotheses: &[Hypothesis], c: char) -> Vec<char> {
    const CANDIDATE_COUNT: usize = 24;
    let select_witness = |(index, hypothesis): (usize, &Hypothesis)| {
        let count_containing_classes = |member: &char| {
            hypotheses[index..]
                .iter()
                .filter(|other_hypothesis| other_hypothesis.testable_members.contains(*member))
                .count()
        };
        hypothesis
            .sample_members(CANDIDATE_COUNT)
            .into_iter()
            .filter(|&member| member != c)
            .min_by_key(count_containing_classes)
    };
    hypotheses.iter().enumerate().filter_map(select_witness).unique().collect()
}
