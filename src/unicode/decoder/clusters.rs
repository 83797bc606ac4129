//! Counts grapheme clusters incrementally, in constant memory.

use icu_properties::props::{EnumeratedProperty, GraphemeClusterBreak, IndicConjunctBreak};
use icu_segmenter::GraphemeClusterSegmenter;

/// Maximum number of bytes of the current cluster that are kept as context. The middle of a longer
/// cluster is discarded.
const MAX_CONTEXT_BYTES: usize = 128;

#[derive(Debug, Default)]
pub struct ClusterCounter {
    count: usize,
    current_cluster: String,
    /// Whether [`has_simple_break`] is true for the previous character.
    is_previous_simple: bool,
}

impl ClusterCounter {
    pub fn count(&self) -> usize {
        self.count
    }

    /// Adds `scalar`, which is `None` for an ill-formed segment, and returns whether it starts a
    /// grapheme cluster.
    #[inline]
    pub fn push(&mut self, scalar: Option<char>) -> bool {
        let is_simple = scalar.is_some_and(has_simple_break);
        let starts_cluster = (is_simple && self.is_previous_simple)
            || !scalar.is_some_and(|c| self.is_extended_by(c));
        if starts_cluster {
            self.count += 1;
            self.current_cluster.clear();
        }
        self.current_cluster.extend(scalar);
        self.is_previous_simple = is_simple;
        starts_cluster
    }

    fn is_extended_by(&mut self, c: char) -> bool {
        if self.current_cluster.len() > MAX_CONTEXT_BYTES {
            let removed_offset =
                self.current_cluster.char_indices().nth(1).map_or(0, |(index, _)| index);
            self.current_cluster.remove(removed_offset);
        }
        let end = self.current_cluster.len();
        self.current_cluster.push(c);
        let mut breaks = GraphemeClusterSegmenter::new().segment_str(&self.current_cluster);
        let is_joined = !breaks.any(|offset| offset == end);
        self.current_cluster.truncate(end);
        is_joined
    }
}

/// Returns whether `c` is in the set of characters between any two of which UAX #29 always breaks.
/// ICU's segmenter is skipped for such pairs.
fn has_simple_break(c: char) -> bool {
    use GraphemeClusterBreak as Break;
    if c.is_ascii() {
        return c != '\r';
    }
    matches!(Break::for_char(c), Break::Other | Break::LV | Break::LVT)
        && IndicConjunctBreak::for_char(c) != IndicConjunctBreak::Linker
}
