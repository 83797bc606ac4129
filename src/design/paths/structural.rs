//! The requirements of the structural criteria: node, edge, edge-pair and prime path coverage.

use petgraph::Direction::Incoming;
use petgraph::graph::{EdgeIndex, NodeIndex};

use super::graph::{Graph, Path};
use super::requirement::RequirementCollector;
use crate::model::error::Result;

/// Collects every path of `length` edges, and every shorter path that is not a subpath of such a
/// path.
pub fn collect_paths_up_to_length(
    length: usize,
    graph: &Graph,
    collector: &mut RequirementCollector,
) -> Result<()> {
    graph
        .digraph
        .node_indices()
        .try_for_each(|node| collect_extensions(Path::from_node(node), length, graph, collector))
}

fn collect_extensions(
    path: Path,
    length: usize,
    graph: &Graph,
    collector: &mut RequirementCollector,
) -> Result<()> {
    let outgoing_edges = graph.get_outgoing_edges(graph.get_last_node(&path));
    let is_source = || graph.digraph.neighbors_directed(path.start, Incoming).next().is_none();
    if path.len() == length || (outgoing_edges.is_empty() && is_source()) {
        return collector.add_requirement(path, Vec::new());
    }
    outgoing_edges.iter().try_for_each(|&edge| {
        collect_extensions(
            Path { start: path.start, edges: [&path.edges[..], &[edge]].concat() },
            length,
            graph,
            collector,
        )
    })
}

/// Collects every simple path or cycle that is not a subpath of a longer one.
pub fn collect_prime_paths(graph: &Graph, collector: &mut RequirementCollector) -> Result<()> {
    let components = graph.compute_components();
    let mut search = SimplePathSearch::new(graph);
    for start_node in graph.digraph.node_indices() {
        let predecessors: Vec<NodeIndex> =
            graph.digraph.neighbors_directed(start_node, Incoming).collect();
        let is_in_start_component =
            |node: NodeIndex| components[node.index()] == components[start_node.index()];
        // An edge from another component extends any path from `start_node`, so only cycles can be
        // prime.
        let allows_only_cycles = !predecessors.iter().all(|&source| is_in_start_component(source));
        if predecessors.is_empty() && graph.get_outgoing_edges(start_node).is_empty() {
            collector.add_requirement(Path::from_node(start_node), Vec::new())?;
        }
        search.visit_paths(start_node, |edges, is_on_path| {
            let end_node = edges.last().map_or(start_node, |&edge| graph.get_target(edge));
            let is_new = !is_on_path[end_node.index()];
            let is_back_edge = |&edge: &EdgeIndex| {
                let next_node = graph.get_target(edge);
                next_node != start_node && (next_node == end_node || is_on_path[next_node.index()])
            };
            let is_maximal = || {
                graph.get_outgoing_edges(end_node).iter().all(is_back_edge)
                    && predecessors.iter().all(|source| is_on_path[source.index()])
            };
            collector.count_search_steps(1)?;
            if end_node == start_node || (is_new && is_maximal()) {
                collector.add_requirement(
                    Path { start: start_node, edges: edges.to_vec() },
                    Vec::new(),
                )?;
            }
            Ok(!allows_only_cycles || is_in_start_component(end_node))
        })?;
    }
    Ok(())
}

/// A depth-first search over the paths in which only the last node may be a repeat.
pub struct SimplePathSearch<'a> {
    graph: &'a Graph,
    is_on_path: Vec<bool>,
}

impl<'a> SimplePathSearch<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self { graph, is_on_path: vec![false; graph.digraph.node_count()] }
    }

    /// Calls `visit` for each path from `start_node`, with its edges and a flag for each node that
    /// precedes its last. `visit` returns whether to extend the path.
    pub fn visit_paths(
        &mut self,
        start_node: NodeIndex,
        mut visit: impl FnMut(&[EdgeIndex], &[bool]) -> Result<bool>,
    ) -> Result<()> {
        let mut edges = Vec::new();
        let mut stack = vec![(start_node, self.graph.get_outgoing_edges(start_node).iter())];
        self.is_on_path[start_node.index()] = true;
        while let Some((node, outgoing_edges)) = stack.last_mut() {
            let Some(&edge) = outgoing_edges.next() else {
                self.is_on_path[node.index()] = false;
                stack.pop();
                edges.pop();
                continue;
            };
            let next_node = self.graph.get_target(edge);
            edges.push(edge);
            if visit(&edges, &self.is_on_path)? && !self.is_on_path[next_node.index()] {
                self.is_on_path[next_node.index()] = true;
                stack.push((next_node, self.graph.get_outgoing_edges(next_node).iter()));
            } else {
                edges.pop();
            }
        }
        Ok(())
    }
}
