//! The tree of a pattern, with the length range and the number of derivations of each node.

use std::fmt;
use std::sync::OnceLock;

use itertools::Itertools;

use crate::generate::generator::hash_char_sets;
use crate::generate::length::MAX_LENGTH;
use crate::generate::population::Population;
use crate::generate::text::select_nonce_digits;
use crate::unicode::CharSet;

/// Maximum number of repetitions above the minimum that are generated for an unbounded quantifier
/// such as `+`.
const MAX_EXTRA_REPETITIONS: usize = 16;

/// The class size above which sampling prefers ASCII members, which would otherwise be rare.
const LARGE_CLASS_SIZE: u32 = 1024;

#[derive(Debug)]
pub(super) struct Node {
    pub kind: NodeKind,
    /// The minimum length of a matching string, in code points.
    pub min_length: usize,
    /// The maximum length of a generated string, in code points.
    pub max_generated_length: usize,
    /// Whether the node contains an unbounded quantifier, and so matches strings longer than
    /// `max_generated_length`.
    pub is_unbounded: bool,
    pub has_anchors: bool,
    /// The number of derivations of the node. Two derivations may produce the same string.
    pub derivation_count: Population,
}

#[derive(Debug)]
pub(super) enum NodeKind {
    Class(CharClass),
    Anchor(Anchor),
    Sequence(Vec<Node>),
    Alternation(Vec<Node>),
    /// A repetition of `body`. `max` limits generation, and limits matching only if `is_unbounded`
    /// is false.
    Repetition {
        body: Box<Node>,
        min: usize,
        max: usize,
        is_unbounded: bool,
    },
}

#[derive(Debug)]
pub(super) struct CharClass {
    pub chars: CharSet,
    /// The subset of `chars` from which half of the random characters are sampled.
    pub preferred_chars: Option<CharSet>,
    nonce_digits: OnceLock<Vec<char>>,
}

impl CharClass {
    /// Returns the simplest members of the class, for use as the digits of a nonce.
    pub fn get_nonce_digits(&self) -> &[char] {
        self.nonce_digits.get_or_init(|| select_nonce_digits(&self.chars))
    }
}

/// A zero-width assertion. Its string form is an input to definition hashes.
#[derive(Debug, Clone, Copy, strum::Display)]
pub(super) enum Anchor {
    Start,
    End,
    #[strum(to_string = "WordEdge")]
    WordBoundary,
    #[strum(to_string = "NoWordEdge")]
    NotWordBoundary,
    WordStart,
    WordEnd,
}

impl Node {
    fn new_leaf(kind: NodeKind, length: usize, derivation_count: u32) -> Self {
        Self {
            min_length: length,
            max_generated_length: length,
            is_unbounded: false,
            has_anchors: matches!(kind, NodeKind::Anchor(_)),
            derivation_count: Population::Exact(derivation_count.into()),
            kind,
        }
    }

    pub fn from_chars(chars: CharSet) -> Self {
        let ascii_chars = chars.intersection(&CharSet::from_ranges([0..=0x7F]));
        let char_count = chars.len();
        let preferred_chars =
            (char_count > LARGE_CLASS_SIZE && !ascii_chars.is_empty()).then_some(ascii_chars);
        let class = CharClass { chars, preferred_chars, nonce_digits: OnceLock::new() };
        Self::new_leaf(NodeKind::Class(class), 1, char_count)
    }

    pub fn from_anchor(anchor: Anchor) -> Self {
        Self::new_leaf(NodeKind::Anchor(anchor), 0, 1)
    }

    pub fn from_sequence(nodes: Vec<Self>) -> Self {
        let flattened_nodes = nodes.into_iter().flat_map(|node| match node.kind {
            NodeKind::Sequence(children) => children,
            _ => vec![node],
        });
        let nodes = match flattened_nodes.exactly_one() {
            Ok(node) => return node,
            Err(nodes) => nodes.collect_vec(),
        };
        let sum_lengths = |get_length: fn(&Self) -> usize| {
            nodes.iter().map(get_length).fold(0, usize::saturating_add)
        };
        let derivation_counts = nodes.iter().map(|node| node.derivation_count);
        Self {
            min_length: sum_lengths(|node| node.min_length),
            max_generated_length: sum_lengths(|node| node.max_generated_length),
            is_unbounded: nodes.iter().any(|node| node.is_unbounded),
            has_anchors: nodes.iter().any(|node| node.has_anchors),
            derivation_count: derivation_counts
                .fold(Population::Exact(1), Population::multiply_count),
            kind: NodeKind::Sequence(nodes),
        }
    }

    pub fn from_branches(nodes: Vec<Self>) -> Self {
        let max_lengths = nodes.iter().map(|node| node.max_generated_length);
        let derivation_counts = nodes.iter().map(|node| node.derivation_count);
        Self {
            min_length: nodes.iter().map(|node| node.min_length).min().unwrap_or(0),
            max_generated_length: max_lengths.max().unwrap_or(0),
            is_unbounded: nodes.iter().any(|node| node.is_unbounded),
            has_anchors: nodes.iter().any(|node| node.has_anchors),
            derivation_count: derivation_counts.fold(Population::Exact(0), Population::add_count),
            kind: NodeKind::Alternation(nodes),
        }
    }

    pub fn from_repetition(body: Self, min: usize, max: Option<usize>) -> Self {
        // One repetition of a zero-width body is equivalent to any greater number.
        let is_zero_width = body.max_generated_length == 0;
        let (min, max) = if is_zero_width { (min.min(1), Some(1)) } else { (min, max) };
        if max == Some(0) {
            return Self::from_sequence(Vec::new());
        }
        let is_unbounded = max.is_none();
        let max = max.unwrap_or(min.saturating_add(MAX_EXTRA_REPETITIONS));
        Self {
            min_length: body.min_length.saturating_mul(min),
            max_generated_length: body.max_generated_length.saturating_mul(max),
            is_unbounded: is_unbounded || body.is_unbounded,
            has_anchors: body.has_anchors,
            derivation_count: body.derivation_count.count_sequences(min, max),
            kind: NodeKind::Repetition { body: Box::new(body), min, max, is_unbounded },
        }
    }

    /// Removes a leading `^` and a trailing `$`, which are redundant when a whole string is matched.
    pub fn strip_outer_anchors(self) -> Self {
        let NodeKind::Sequence(mut nodes) = self.kind else { return self };
        nodes.pop_if(|last_node| matches!(last_node.kind, NodeKind::Anchor(Anchor::End)));
        let is_start = |node: &Self| matches!(node.kind, NodeKind::Anchor(Anchor::Start));
        Self::from_sequence(nodes.into_iter().skip_while(is_start).collect())
    }

    /// Returns the maximum length of a matching string, in code points.
    pub fn get_max_length(&self) -> usize {
        if self.is_unbounded { MAX_LENGTH } else { self.max_generated_length }
    }

    /// Returns this node and its descendants, in preorder.
    pub fn collect_nodes(&self) -> Vec<&Self> {
        let children = match &self.kind {
            NodeKind::Class(_) | NodeKind::Anchor(_) => &[],
            NodeKind::Sequence(nodes) | NodeKind::Alternation(nodes) => nodes.as_slice(),
            NodeKind::Repetition { body, .. } => std::slice::from_ref(&**body),
        };
        [self].into_iter().chain(children.iter().flat_map(Self::collect_nodes)).collect()
    }
}

/// Formats the canonical form, which is equal for patterns that differ only in groups, escapes and
/// class notation. It is an input to definition hashes.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            NodeKind::Class(CharClass { chars, .. }) => match chars.iter().exactly_one() {
                Ok(c) => write!(f, "{:X}", u32::from(c)),
                Err(_) => write!(f, "[{}]", hash_char_sets([chars])),
            },
            NodeKind::Anchor(anchor) => anchor.fmt(f),
            NodeKind::Sequence(nodes) => write!(f, "({})", nodes.iter().format(" ")),
            NodeKind::Alternation(nodes) => write!(f, "({})", nodes.iter().format("|")),
            NodeKind::Repetition { body, min, is_unbounded: true, .. } => {
                write!(f, "{body}{{{min},}}")
            }
            NodeKind::Repetition { body, min, max, .. } => write!(f, "{body}{{{min},{max}}}"),
        }
    }
}
