//! A workflow or control-flow graph, and paths through it.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};

use crate::model::case::Step;
use crate::model::value::Values;
use crate::unicode::escape_and_truncate;

/// The data that both nodes and edges have. Within one element, uses precede definitions.
#[derive(Debug, Clone, Default)]
pub(super) struct Annotations {
    pub defs: BTreeSet<String>,
    pub uses: BTreeSet<String>,
    pub is_infeasible: bool,
    /// Every attribute in DOT syntax, for `--dot` output.
    pub attributes: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Node {
    pub name: String,
    pub is_initial: bool,
    pub is_final: bool,
    pub annotations: Annotations,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Edge {
    pub action: String,
    pub annotations: Annotations,
}

/// A node or an edge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Element {
    Node(NodeIndex),
    Edge(EdgeIndex),
}

/// A directed graph with initial and final nodes. Two nodes may be joined by several actions.
#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub(super) digraph: DiGraph<Node, Edge>,
    pub(super) nodes_by_name: HashMap<String, NodeIndex>,
    /// The nodes by their names in lower case.
    pub(super) nodes_by_lowercase_name: HashMap<String, Vec<NodeIndex>>,
    /// The edges by source and target, in declaration order.
    pub(super) edges_by_endpoints: HashMap<(NodeIndex, NodeIndex), Vec<EdgeIndex>>,
    /// The outgoing edges of each node, in declaration order.
    pub(super) outgoing_edges: Vec<Vec<EdgeIndex>>,
    /// Subpaths that no path may contain.
    pub(super) infeasible_subpaths: Vec<Path>,
    /// The statements other than edges, in DOT syntax: clusters, ranks and styles.
    pub(super) layout: String,
}

/// A walk along the edges of one graph. It may be a single node.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path {
    pub(super) start: NodeIndex,
    pub(super) edges: Vec<EdgeIndex>,
}

impl Path {
    pub(super) fn from_node(start: NodeIndex) -> Self {
        Self { start, edges: Vec::new() }
    }

    /// Returns the number of edges.
    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// Returns whether the path is a single node with no edges.
    pub fn is_empty(&self) -> bool {
        self.edges.is_empty()
    }
}

impl Graph {
    /// Returns the names of the nodes that `path` visits.
    pub fn iter_node_names<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a str> {
        self.iter_nodes(path).map(|node| self.digraph[node].name.as_str())
    }

    /// Returns the label of each edge of `path`, which is empty for an unlabelled edge.
    pub fn iter_actions<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a str> {
        path.edges.iter().map(|&edge| self.digraph[edge].action.as_str())
    }

    /// Returns the steps of a case that follows `path`, with no values.
    pub fn build_steps(&self, path: &Path) -> Vec<Step> {
        let make_step = |((source_name, target_name), action): ((&str, &str), &str)| Step {
            from: source_name.into(),
            to: target_name.into(),
            action: action.into(),
            values: Values::default(),
        };
        self.iter_node_names(path)
            .tuple_windows()
            .zip(self.iter_actions(path))
            .map(make_step)
            .collect()
    }

    /// Returns the path of `steps`, or `None` if `steps` is empty or not a path of this graph.
    pub fn find_path(&self, steps: &[Step]) -> Option<Path> {
        let mut path = Path::from_node(*self.nodes_by_name.get(&steps.first()?.from)?);
        for step in steps {
            let edges = self
                .get_edges_between(self.get_last_node(&path), *self.nodes_by_name.get(&step.to)?);
            path.edges.push(*edges.iter().find(|&&edge| self.digraph[edge].action == step.action)?);
        }
        Some(path)
    }

    /// Returns each set of nodes whose names differ only in case, which is usually a typo.
    pub fn find_case_variants(&self) -> impl Iterator<Item = Vec<&str>> {
        let sets = self.nodes_by_lowercase_name.values().filter(|nodes| nodes.len() > 1).sorted();
        sets.map(|nodes| nodes.iter().map(|&node| self.digraph[node].name.as_str()).collect())
    }

    pub fn ends_at_final_node(&self, path: &Path) -> bool {
        self.digraph[self.get_last_node(path)].is_final
    }

    pub(super) fn get_outgoing_edges(&self, node: NodeIndex) -> &[EdgeIndex] {
        &self.outgoing_edges[node.index()]
    }

    /// Returns the name of `node`, escaped and truncated for an error message.
    pub(super) fn format_node_name(&self, node: NodeIndex) -> String {
        escape_and_truncate(&self.digraph[node].name, 60)
    }

    pub(super) fn get_edges_between(
        &self,
        source_node: NodeIndex,
        target_node: NodeIndex,
    ) -> &[EdgeIndex] {
        self.edges_by_endpoints.get(&(source_node, target_node)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn get_source(&self, edge: EdgeIndex) -> NodeIndex {
        self.digraph.raw_edges()[edge.index()].source()
    }

    pub(super) fn get_target(&self, edge: EdgeIndex) -> NodeIndex {
        self.digraph.raw_edges()[edge.index()].target()
    }

    pub(super) fn get_last_node(&self, path: &Path) -> NodeIndex {
        path.edges.last().map_or(path.start, |&edge| self.get_target(edge))
    }

    pub(super) fn iter_nodes<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = NodeIndex> + 'a {
        std::iter::once(path.start).chain(path.edges.iter().map(|&edge| self.get_target(edge)))
    }

    /// Iterates over the nodes and edges of `path`, alternating.
    pub(super) fn iter_elements<'a>(
        &'a self,
        path: &'a Path,
    ) -> impl Iterator<Item = Element> + 'a {
        self.iter_nodes(path)
            .map(Element::Node)
            .interleave(path.edges.iter().copied().map(Element::Edge))
    }

    pub(super) fn get_annotations(&self, element: Element) -> &Annotations {
        match element {
            Element::Node(node) => &self.digraph[node].annotations,
            Element::Edge(edge) => &self.digraph[edge].annotations,
        }
    }

    pub(super) fn is_infeasible(&self, path: &Path) -> bool {
        let contains_subpath = |subpath: &Path| match subpath.len() {
            0 => self.iter_nodes(path).contains(&subpath.start),
            length => path.edges.windows(length).any(|window| window == subpath.edges),
        };
        self.iter_elements(path).any(|element| self.get_annotations(element).is_infeasible)
            || self.infeasible_subpaths.iter().any(contains_subpath)
    }

    /// Returns the index of the strongly connected component of each node.
    pub(super) fn compute_components(&self) -> Vec<usize> {
        let mut components = vec![0; self.digraph.node_count()];
        for (component_index, nodes) in
            petgraph::algo::kosaraju_scc(&self.digraph).into_iter().enumerate()
        {
            nodes.into_iter().for_each(|node| components[node.index()] = component_index);
        }
        components
    }
}
