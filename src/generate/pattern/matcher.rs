//! Tests whether the tree of a pattern matches a whole string, by tracking all positions at once.
//!
//! A compiled automaton is unsuitable: it copies the class for each repetition of `\p{L}{1,5000}`,
//! and exceeds its size limit.

use std::collections::{BTreeSet, HashMap};

use super::node::{Anchor, Node, NodeKind};

/// Indexes into the text, ascending and without duplicates.
type Positions = Vec<usize>;

/// The positions that each unbounded repetition has visited. They are not visited again, so a
/// nested repetition scans the text once, and not once per iteration of the outer repetition.
type VisitedPositions = HashMap<*const Node, BTreeSet<usize>>;

impl Node {
    pub fn is_match(&self, text: &str) -> bool {
        let chars: Vec<char> = text.chars().collect();
        (self.min_length..=self.get_max_length()).contains(&chars.len())
            && self.advance_positions(&chars, vec![0], &mut VisitedPositions::new()).last()
                == Some(&chars.len())
    }

    /// Returns the end positions of the matches that start at `positions`, except those in
    /// `visited_by_node`.
    fn advance_positions(
        &self,
        text: &[char],
        mut positions: Positions,
        visited_by_node: &mut VisitedPositions,
    ) -> Positions {
        match &self.kind {
            _ if positions.is_empty() => positions,
            NodeKind::Class(class) => {
                positions
                    .retain(|&index| text.get(index).is_some_and(|&c| class.chars.contains(c)));
                positions.iter_mut().for_each(|index| *index += 1);
                positions
            }
            NodeKind::Anchor(anchor) => {
                positions.retain(|&index| anchor.is_satisfied(text, index));
                positions
            }
            NodeKind::Sequence(nodes) => nodes.iter().fold(positions, |start_positions, node| {
                node.advance_positions(text, start_positions, visited_by_node)
            }),
            NodeKind::Alternation(nodes) => {
                let advance_branch =
                    |node: &Self| node.advance_positions(text, positions.clone(), visited_by_node);
                sort_positions(nodes.iter().flat_map(advance_branch).collect())
            }
            NodeKind::Repetition { body, min, max, is_unbounded } => {
                let min = if body.min_length == 0 && !body.has_anchors { 0 } else { *min };
                // `visited_by_node` is shared only if a later visit cannot have more remaining
                // repetitions.
                let mut local_visited_by_node = VisitedPositions::new();
                let visited_by_node = if *is_unbounded || *max <= 1 {
                    visited_by_node
                } else {
                    &mut local_visited_by_node
                };
                let mut frontier = (1..min).fold(positions, |start_positions, _| {
                    body.advance_positions(text, start_positions, &mut VisitedPositions::new())
                });
                if min > 0 {
                    frontier = body.advance_positions(text, frontier, visited_by_node);
                }
                let key = std::ptr::from_ref(self);
                let mut visited_positions = visited_by_node.remove(&key).unwrap_or_default();
                let mut end_positions = Positions::new();
                for repetition_count in min.. {
                    // A revisited position has fewer remaining repetitions, so it adds no match.
                    frontier.retain(|&index| visited_positions.insert(index));
                    end_positions.extend(&frontier);
                    if frontier.is_empty() || (repetition_count == *max && !is_unbounded) {
                        break;
                    }
                    frontier = body.advance_positions(text, frontier, visited_by_node);
                }
                if *is_unbounded {
                    visited_by_node.insert(key, visited_positions);
                }
                sort_positions(end_positions)
            }
        }
    }
}

fn sort_positions(mut positions: Vec<usize>) -> Positions {
    positions.sort();
    positions.dedup();
    positions
}

impl Anchor {
    /// Returns whether the assertion is true before `text[index]`. Only ASCII characters count as
    /// word characters.
    fn is_satisfied(self, text: &[char], index: usize) -> bool {
        let is_word = |c: Option<&char>| c.is_some_and(|&c| c.is_ascii_alphanumeric() || c == '_');
        let (follows_word, precedes_word) =
            (is_word(text[..index].last()), is_word(text.get(index)));
        match self {
            Self::Start => index == 0,
            Self::End => index == text.len(),
            Self::WordBoundary => follows_word != precedes_word,
            Self::NotWordBoundary => follows_word == precedes_word,
            Self::WordStart => !follows_word && precedes_word,
            Self::WordEnd => follows_word && !precedes_word,
        }
    }
}
