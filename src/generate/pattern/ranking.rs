//! Ranks the strings of a pattern, so that they can be counted and sampled without replacement.

use itertools::Itertools;

use super::node::{Node, NodeKind};

/// Maximum number of derivations in a pattern that is enumerated. Enumeration counts its strings
/// exactly.
const MAX_ENUMERATED_DERIVATIONS: u128 = 10_000;
/// Maximum total number of characters in the strings of an enumerated pattern.
const MAX_ENUMERATED_CHARS: u128 = 1_000_000;

impl Node {
    /// Returns the string of every derivation, or `None` if the node is unbounded or exceeds
    /// `MAX_ENUMERATED_DERIVATIONS` or `MAX_ENUMERATED_CHARS`. Ignores anchors.
    pub fn enumerate_strings(&self) -> Option<Vec<String>> {
        let derivation_count = self.derivation_count.to_exact_count()?;
        let is_small = !self.is_unbounded
            && derivation_count <= MAX_ENUMERATED_DERIVATIONS
            && derivation_count * self.max_generated_length as u128 <= MAX_ENUMERATED_CHARS;
        is_small.then(|| (0..derivation_count).map(|rank| self.derive_string(rank)).collect())?
    }

    /// Returns whether all derivations are equally likely and produce distinct strings of equal
    /// length.
    pub fn is_uniform(&self) -> bool {
        let is_uniform_node = |node: &&Self| match &node.kind {
            NodeKind::Class(class) => class.preferred_chars.is_none(),
            NodeKind::Alternation(_) => {
                node.enumerate_strings().is_some_and(|strings| strings.iter().all_unique())
            }
            _ => true,
        };
        self.min_length == self.get_max_length()
            && !self.has_anchors
            && self.collect_nodes().iter().all(is_uniform_node)
    }

    /// Returns the string of the derivation numbered `rank`.
    pub fn derive_string(&self, rank: u128) -> Option<String> {
        let mut text = String::new();
        self.push_derivation(rank, &mut text).map(|()| text)
    }

    fn push_derivation(&self, mut rank: u128, text: &mut String) -> Option<()> {
        match &self.kind {
            NodeKind::Class(class) => text.push(class.chars.nth(rank.try_into().ok()?)?),
            NodeKind::Anchor(_) => {}
            NodeKind::Sequence(nodes) => push_derivations(nodes, rank, text)?,
            NodeKind::Alternation(nodes) => {
                let sizes = nodes.iter().map(|node| node.derivation_count.to_exact_count());
                nodes[find_bucket(&mut rank, sizes)?].push_derivation(rank, text)?;
            }
            NodeKind::Repetition { body, min, max, .. } => {
                let sizes = (*min..=*max).map(|repetition_count| {
                    body.derivation_count
                        .count_sequences(repetition_count, repetition_count)
                        .to_exact_count()
                });
                let repetition_count = min + find_bucket(&mut rank, sizes)?;
                push_derivations(std::iter::repeat_n(&**body, repetition_count), rank, text)?;
            }
        }
        Some(())
    }
}

/// Returns the index of the bucket that contains `rank`, and makes `rank` relative to that bucket.
fn find_bucket(rank: &mut u128, sizes: impl Iterator<Item = Option<u128>>) -> Option<usize> {
    for (index, size) in sizes.enumerate() {
        match rank.checked_sub(size?) {
            Some(remainder) => *rank = remainder,
            None => return Some(index),
        }
    }
    None
}

/// Appends a derivation of each node, reading `rank` as a mixed-radix number with one digit per node.
fn push_derivations<'a>(
    nodes: impl IntoIterator<Item = &'a Node>,
    mut rank: u128,
    text: &mut String,
) -> Option<()> {
    for node in nodes {
        let radix = node.derivation_count.to_exact_count()?;
        node.push_derivation(rank % radix, text)?;
        rank /= radix;
    }
    Some(())
}
