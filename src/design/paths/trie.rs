//! A trie of the requirements by edge, which matches them incrementally as a path grows.

use petgraph::graph::{EdgeIndex, NodeIndex};

use super::graph::{Graph, Path};

/// The index of a trie node, which is a prefix of some requirement. The roots come first, and have
/// the indexes of the graph nodes.
pub type PrefixId = usize;

#[derive(Debug, Clone, Default)]
pub struct TrieNode {
    pub parent: Option<PrefixId>,
    /// The child prefixes, in ascending order of edge index.
    pub children: Vec<(EdgeIndex, PrefixId)>,
    /// The requirements that equal this prefix.
    pub requirements: Vec<usize>,
}

#[derive(Debug, Clone)]
pub struct Trie {
    pub nodes: Vec<TrieNode>,
    /// The trie node at which each requirement ends.
    pub requirement_ends: Vec<PrefixId>,
}

impl Trie {
    pub fn new<'a>(graph: &Graph, paths: impl Iterator<Item = &'a Path>) -> Self {
        let mut nodes = vec![TrieNode::default(); graph.digraph.node_count()];
        let mut requirement_ends = Vec::new();
        for path in paths {
            let end_prefix_id = path.edges.iter().fold(path.start.index(), |prefix_id, &edge| {
                let new_prefix_id = nodes.len();
                let children = &mut nodes[prefix_id].children;
                match children.binary_search_by_key(&edge, |&(edge, _)| edge) {
                    Ok(index) => children[index].1,
                    Err(index) => {
                        children.reserve_exact(usize::from(children.is_empty()));
                        children.insert(index, (edge, new_prefix_id));
                        nodes.push(TrieNode { parent: Some(prefix_id), ..TrieNode::default() });
                        new_prefix_id
                    }
                }
            });
            nodes[end_prefix_id].requirements.push(requirement_ends.len());
            requirement_ends.push(end_prefix_id);
        }
        Self { nodes, requirement_ends }
    }

    /// Follows `edge` to `node`. `active_prefixes` lists the prefixes that are suffixes of the
    /// path, longest first.
    pub fn advance_prefixes(
        &self,
        active_prefixes: &mut Vec<PrefixId>,
        edge: EdgeIndex,
        node: NodeIndex,
    ) {
        active_prefixes.retain_mut(|prefix_id| {
            let children = &self.nodes[*prefix_id].children;
            let index = children.binary_search_by_key(&edge, |&(edge, _)| edge);
            index.map(|index| *prefix_id = children[index].1).is_ok()
        });
        active_prefixes.push(node.index());
    }

    /// Iterates over the requirements that equal one of `active_prefixes`.
    pub fn iter_completed_requirements<'a>(
        &'a self,
        active_prefixes: &'a [PrefixId],
    ) -> impl Iterator<Item = usize> + 'a {
        active_prefixes
            .iter()
            .flat_map(|&prefix_id| self.nodes[prefix_id].requirements.iter().copied())
    }

    /// Returns the requirements that are subpaths of `path`, in ascending order.
    pub fn find_contained_requirements(&self, graph: &Graph, path: &Path) -> Vec<usize> {
        let mut active_prefixes = vec![path.start.index()];
        let mut requirements: Vec<usize> =
            self.iter_completed_requirements(&active_prefixes).collect();
        for &edge in &path.edges {
            self.advance_prefixes(&mut active_prefixes, edge, graph.get_target(edge));
            requirements.extend(self.iter_completed_requirements(&active_prefixes));
        }
        requirements.sort_unstable();
        requirements.dedup();
        requirements
    }
}
