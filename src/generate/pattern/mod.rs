//! A partition of the strings that a regex matches as a whole.

mod convert;
mod matcher;
mod node;
mod ranking;
mod strategy;

use std::sync::OnceLock;

use itertools::Itertools;

use super::catalogue::{self, TEXT_ENTRIES};
use super::generator::{Shape, ValueGenerator};
use super::length::MAX_LENGTH;
use super::population::Population;
use super::stream::RandomStream;
use super::text::{list_adjacent_chars, list_simplest_char_per_width};
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use crate::unicode::regex::Regex;
use crate::unicode::{CharSet, Unit, escape_and_truncate};
use node::{Node, NodeKind};
use strategy::{ChoiceStrategy, FixedStrategy, NonceStrategy};

/// Maximum number of attempts to generate a string that satisfies the anchors, such as `\b`.
const MAX_ATTEMPTS: usize = 1_000;
/// Minimum number of attempts. The attempt count decreases with the string length, which bounds the
/// run time of a failing search.
const MIN_ATTEMPTS: usize = 32;
/// Maximum number of known problem values per pattern.
const MAX_PROBLEM_VALUES: usize = 200;

#[derive(Debug)]
pub(super) struct PatternGenerator {
    source: String,
    root: Node,
    /// The union of the pattern's character classes.
    chars: CharSet,
    /// The characters with which a string can match `root` but not `regex`.
    ambiguous_chars: CharSet,
    /// The regex of the `matches` function, compiled on first use. `None` if that function rejects
    /// the pattern, for example as too large.
    regex: OnceLock<Option<Regex>>,
    ranking: Ranking,
}

/// The method by which members are ranked.
#[derive(Debug)]
enum Ranking {
    /// The list of all members.
    Enumerated(Vec<String>),
    /// The number of derivations, each of which produces a distinct member.
    ByDerivation(u128),
    Unranked,
}

impl PatternGenerator {
    pub fn new(source: &str) -> Result<Self> {
        let (root, ambiguous_chars) = convert::parse_pattern(source)?;
        let make_error = |reason: &str| {
            Error::new(format!("the pattern `{}` {reason}", escape_and_truncate(source, 60)))
        };
        if root.max_generated_length > MAX_LENGTH {
            let reason = format!("generates strings over the limit of {MAX_LENGTH} characters");
            return Err(make_error(&reason));
        }
        let mut pattern = Self {
            source: source.to_owned(),
            chars: collect_chars(&root),
            root,
            ambiguous_chars,
            regex: OnceLock::new(),
            ranking: Ranking::Unranked,
        };
        pattern.ranking = pattern.build_ranking();
        // Without anchors, a ranked pattern keeps every case variant in ICU's data, even one that
        // `matches` rejects: removing a member would renumber the others and change seeded output.
        if !pattern.root.has_anchors && !matches!(pattern.ranking, Ranking::Unranked) {
            pattern.ambiguous_chars = CharSet::default();
        }
        if pattern.find_simplest_value().is_none() {
            let error = make_error("matches no string that could be generated");
            return Err(error.with_help(r"check its anchors: ^, $ and \b"));
        }
        Ok(pattern)
    }

    fn build_ranking(&self) -> Ranking {
        if let Some(strings) = self.root.enumerate_strings() {
            let is_member = |text: &String| !self.root.has_anchors || self.is_member(text);
            return Ranking::Enumerated(strings.into_iter().unique().filter(is_member).collect());
        }
        match self.root.derivation_count.to_exact_count() {
            Some(derivation_count) if self.root.is_uniform() => {
                Ranking::ByDerivation(derivation_count)
            }
            _ => Ranking::Unranked,
        }
    }

    fn is_member(&self, text: &str) -> bool {
        self.root.is_match(text) && self.satisfies_regex(text)
    }

    /// Returns whether the `matches` function accepts `text`, given that `root` matches it.
    fn satisfies_regex(&self, text: &str) -> bool {
        if self.ambiguous_chars.is_empty()
            || !text.chars().any(|c| self.ambiguous_chars.contains(c))
        {
            return true;
        }
        let regex = self.regex.get_or_init(|| Regex::new_anchored(&self.source).ok());
        regex.as_ref().is_none_or(|regex| regex.is_match(text.as_bytes()))
    }

    /// Generates one string with `strategy`, and returns it if it is a member.
    fn generate_match(&self, strategy: &mut impl ChoiceStrategy) -> Option<Value> {
        let mut text = String::new();
        self.root.generate_text(strategy, &mut text)?;
        let satisfies_anchors = !self.root.has_anchors || self.root.is_match(&text);
        (satisfies_anchors && self.satisfies_regex(&text)).then(|| Value::text(text))
    }

    fn generate_matches(&self, strategies: impl IntoIterator<Item = FixedStrategy>) -> Vec<Value> {
        let generate_value = |mut strategy| self.generate_match(&mut strategy);
        strategies.into_iter().filter_map(generate_value).collect()
    }

    fn sample_value_by_nonce(&self, nonce: u64) -> Option<Value> {
        self.sample_value(RandomStream::new(0, "", "").seek_case(nonce))
    }

    /// Generates a short member in which every optional part is present, as a base for edits.
    fn generate_template(&self) -> Option<Value> {
        let select_repetition_count = |min, max| 2.clamp(min, max);
        self.generate_match(&mut FixedStrategy {
            select_repetition_count,
            ..FixedStrategy::SIMPLEST
        })
    }

    /// Returns the first member that results from overwriting `template` with `fragment`, or
    /// inserting `fragment`, at one of `indexes`.
    fn embed_fragment(
        &self,
        fragment: &str,
        template: &[char],
        indexes: impl Iterator<Item = usize>,
    ) -> Option<Value> {
        const MAX_INDEXES: usize = 16;
        let removed_counts = [fragment.chars().count(), 0];
        let mut edits = indexes.take(MAX_INDEXES).cartesian_product(removed_counts);
        edits.find_map(|(index, removed_count)| {
            let text: String = template[..index]
                .iter()
                .copied()
                .chain(fragment.chars())
                .chain(template.get(index + removed_count..)?.iter().copied())
                .collect();
            self.is_member(&text).then(|| Value::text(text))
        })
    }
}

fn collect_chars(root: &Node) -> CharSet {
    let get_chars = |node: &Node| match &node.kind {
        NodeKind::Class(class) => Some(class.chars.clone()),
        _ => None,
    };
    root.collect_nodes().into_iter().filter_map(get_chars).collect()
}

impl ValueGenerator for PatternGenerator {
    fn format_definition(&self) -> String {
        format!("pattern {}", self.root)
    }

    fn compute_population(&self) -> Population {
        match self.count_members() {
            Some(member_count) => Population::Exact(member_count),
            None if self.root.is_unbounded => Population::Unbounded,
            None => self.root.derivation_count.to_upper_bound(),
        }
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Text {
            chars: &self.chars,
            length: self.root.min_length..=self.root.get_max_length(),
            unit: Unit::CodePoints,
        }
    }

    fn contains(&self, value: &Value) -> bool {
        value.as_str().is_some_and(|text| self.is_member(text))
    }

    fn count_members(&self) -> Option<u128> {
        match &self.ranking {
            Ranking::Enumerated(members) => Some(members.len() as u128),
            Ranking::ByDerivation(derivation_count) => Some(*derivation_count),
            Ranking::Unranked => None,
        }
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        let text = match &self.ranking {
            Ranking::Enumerated(members) => members.get(usize::try_from(rank).ok()?).cloned(),
            Ranking::ByDerivation(derivation_count) if rank < *derivation_count => {
                self.root.derive_string(rank)
            }
            _ => None,
        };
        text.map(Value::text)
    }

    fn sample_value(&self, stream: &mut RandomStream) -> Option<Value> {
        let attempt_count =
            (MAX_LENGTH / self.root.min_length.max(1)).clamp(MIN_ATTEMPTS, MAX_ATTEMPTS);
        (0..attempt_count).find_map(|_| self.generate_match(stream))
    }

    fn find_simplest_value(&self) -> Option<Value> {
        let simplest_strategy = FixedStrategy::SIMPLEST;
        let single_repetition_strategy = FixedStrategy {
            select_repetition_count: |min, max| 1.clamp(min, max),
            ..simplest_strategy
        };
        self.generate_matches([simplest_strategy, single_repetition_strategy])
            .into_iter()
            .find(|value| !value.bytes().is_empty())
            .or_else(|| self.sample_value_by_nonce(0))
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        let number = u128::from(nonce) + 1;
        match &self.ranking {
            Ranking::Enumerated(_) => {
                self.get_value_by_rank(number.checked_rem(self.count_members()?)?)
            }
            _ => self
                .generate_match(&mut NonceStrategy(number))
                .or_else(|| self.sample_value_by_nonce(nonce)),
        }
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        let shortest_strategy = FixedStrategy {
            select_branch: |nodes| nodes.iter().min_by_key(|node| node.min_length),
            ..FixedStrategy::SIMPLEST
        };
        let longest_strategy = FixedStrategy {
            select_branch: |nodes| nodes.iter().max_by_key(|node| node.max_generated_length),
            select_repetition_count: |_, max| max,
            ..FixedStrategy::SIMPLEST
        };
        let mut values = self.generate_matches([
            shortest_strategy,
            longest_strategy,
            FixedStrategy {
                select_repetition_count: |min, max| max.min(min + 1),
                ..shortest_strategy
            },
            FixedStrategy {
                select_repetition_count: |min, max| min.max(max.saturating_sub(1)),
                ..longest_strategy
            },
            FixedStrategy { select_char: |set| set.iter().next(), ..shortest_strategy },
            FixedStrategy {
                select_char: |set| set.iter().next_back(),
                select_branch: <[Node]>::last,
                ..longest_strategy
            },
            FixedStrategy {
                select_char: |set| list_simplest_char_per_width(set).pop(),
                ..longest_strategy
            },
        ]);
        let template = self.generate_template().map(Value::into_bytes).unwrap_or_default();
        values.extend([255, 256, 65_535, 65_536].into_iter().filter_map(|byte_count| {
            pad_template(&template, byte_count).find(|value| self.contains(value))
        }));
        values
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        let boundaries = self
            .list_boundary_values()
            .into_iter()
            .take(2)
            .filter_map(|value| Some(value.as_str()?.chars().collect_vec()));
        let mutations = boundaries.flat_map(|chars| {
            let (prefix, last_char) = chars.split_at(chars.len().saturating_sub(1));
            let substitutions = list_adjacent_chars(&self.chars).map(|c| [prefix, &[c]].concat());
            // In many regex engines, `$` also matches before a trailing newline.
            [prefix.to_vec(), [&chars, last_char].concat(), [&chars[..], &['\n']].concat()]
                .into_iter()
                .chain(substitutions)
                .collect_vec()
        });
        mutations.map(String::from_iter).chain([String::new()]).map(Value::text).collect()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        let template = self.generate_template();
        let Some(template) = template.as_ref().and_then(Value::as_str) else { return Vec::new() };
        let template = template.chars().collect_vec();
        let entries =
            TEXT_ENTRIES.iter().filter(|entry| entry.text.chars().all(|c| self.chars.contains(c)));
        let candidates = entries
            .flat_map(|entry| entry.placements.iter().map(|placement| (entry.text, placement)));
        let problem_values = candidates.filter_map(|(text, placement)| match placement {
            catalogue::Placement::Whole => self.is_member(text).then(|| Value::text(text)),
            catalogue::Placement::Prefix => self.embed_fragment(text, &template, 0..1),
            catalogue::Placement::Infix => self.embed_fragment(text, &template, 1..template.len()),
            catalogue::Placement::Suffix => {
                let indexes = (0..=template.len()).rev().take(1 + text.len());
                self.embed_fragment(text, &template, indexes)
            }
        });
        problem_values.take(MAX_PROBLEM_VALUES).collect()
    }
}

/// Yields copies of `template` padded to `byte_count` bytes. Each copy repeats one of the first
/// `MAX_INDEXES` bytes.
fn pad_template(template: &[u8], byte_count: usize) -> impl Iterator<Item = Value> {
    const MAX_INDEXES: usize = 8;
    (0..template.len().min(MAX_INDEXES)).filter_map(move |index| {
        let padding = vec![template[index]; byte_count.checked_sub(template.len())?];
        Some(Value::text([&template[..index], &padding, &template[index..]].concat()))
    })
}
