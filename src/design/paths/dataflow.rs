//! The requirements of the data-flow criteria, which link definitions of a variable to its uses.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use petgraph::Direction::Incoming;
use petgraph::graph::{EdgeIndex, NodeIndex};
use petgraph::visit::EdgeRef;

use super::graph::{Element, Graph, Path};
use super::requirement::{Criterion, RequirementCollector};
use super::state_graph::{BreadthFirstSearch, StateGraph};
use super::structural::SimplePathSearch;
use crate::model::error::Result;

/// The cost of following a variable along one edge, in steps of the search for prime paths.
const SEARCH_COST: usize = 4;

/// A node or an edge that defines a variable.
#[derive(Clone, Copy)]
struct Definition<'a> {
    graph: &'a Graph,
    variable: &'a String,
    element: Element,
}

/// The requirement index by variable, definition and (for `all-uses`) use.
#[derive(Debug, Clone)]
pub struct DefUseIndex(HashMap<(String, Element, Option<Element>), usize>);

fn iter_definitions(graph: &Graph) -> impl Iterator<Item = Definition<'_>> {
    let elements = graph
        .digraph
        .node_indices()
        .map(Element::Node)
        .chain(graph.digraph.edge_indices().map(Element::Edge));
    elements.flat_map(move |element| {
        graph.get_annotations(element).defs.iter().map(move |variable| Definition {
            graph,
            variable,
            element,
        })
    })
}

impl Definition<'_> {
    fn is_used_at(&self, element: Element) -> bool {
        self.graph.get_annotations(element).uses.contains(self.variable)
    }

    fn is_def_clear(&self, element: Element) -> bool {
        !self.graph.get_annotations(element).defs.contains(self.variable)
    }

    /// Returns the uses that the definition reaches on `edge` and its target, and whether it is
    /// still live after them.
    fn trace_edge(&self, edge: EdgeIndex) -> (Vec<Element>, bool) {
        let (edge_element, target_element) =
            (Element::Edge(edge), Element::Node(self.graph.get_target(edge)));
        let reached_elements =
            [Some(edge_element), self.is_def_clear(edge_element).then_some(target_element)];
        let uses =
            reached_elements.into_iter().flatten().filter(|&element| self.is_used_at(element));
        (uses.collect(), self.is_def_clear(edge_element) && self.is_def_clear(target_element))
    }

    /// Returns the path that starts at the definition and continues with `edges`.
    fn build_path(&self, edges: &[EdgeIndex]) -> Path {
        match self.element {
            Element::Node(start_node) => Path { start: start_node, edges: edges.to_vec() },
            Element::Edge(edge) => {
                Path { start: self.graph.get_source(edge), edges: [&[edge], edges].concat() }
            }
        }
    }

    /// Returns the first node at or after the definition, whether that node uses the defined value,
    /// and whether the value is live after it.
    fn find_origin(&self) -> (NodeIndex, bool, bool) {
        match self.element {
            Element::Node(node) => (node, false, true),
            Element::Edge(edge) => {
                let node = self.graph.get_target(edge);
                (node, self.is_used_at(Element::Node(node)), self.is_def_clear(Element::Node(node)))
            }
        }
    }

    /// Returns the shortest def-clear path in `state_graph` to each of up to `max_use_count` uses,
    /// nearest first.
    fn find_nearest_uses(
        &self,
        state_graph: &StateGraph,
        max_use_count: usize,
        collector: &mut RequirementCollector,
    ) -> Result<IndexMap<Element, Path>> {
        let (origin, is_used, is_live_after_origin) = self.find_origin();
        let states = match self.element {
            Element::Node(node) => state_graph.get_states(node).to_vec(),
            Element::Edge(edge) => state_graph
                .get_states(self.graph.get_source(edge))
                .iter()
                .filter_map(|&state| state_graph.follow_edge(state, edge))
                .collect(),
        };
        let mut uses = IndexMap::new();
        if is_used && !states.is_empty() {
            uses.insert(Element::Node(origin), self.build_path(&[]));
        }
        let mut search = BreadthFirstSearch::new(states);
        while let Some(state) =
            search.dequeue_state().filter(|_| is_live_after_origin && uses.len() < max_use_count)
        {
            for &(edge, target_state) in state_graph.get_transitions(state) {
                let (reached_elements, is_live) = self.trace_edge(edge);
                collector.count_search_steps(SEARCH_COST)?;
                for element in reached_elements
                    .into_iter()
                    .filter(|element| !uses.contains_key(element))
                    .collect::<Vec<_>>()
                {
                    let edges = [search.get_path_to_state(state).1, vec![edge]].concat();
                    collector.count_search_steps(edges.len())?;
                    uses.insert(element, self.build_path(&edges));
                }
                if is_live {
                    search.enqueue_state(state, (edge, target_state));
                }
            }
        }
        uses.truncate(max_use_count);
        Ok(uses)
    }

    /// Returns the nodes from which a def-clear path reaches a use.
    fn find_live_nodes(&self, collector: &mut RequirementCollector) -> Result<HashSet<NodeIndex>> {
        let digraph = &self.graph.digraph;
        collector.count_search_steps(digraph.edge_count())?;
        let use_edges = digraph.edge_indices().filter(|&edge| !self.trace_edge(edge).0.is_empty());
        let mut pending_nodes: Vec<NodeIndex> =
            use_edges.map(|edge| self.graph.get_source(edge)).collect();
        let mut live_nodes = HashSet::new();
        while let Some(node) = pending_nodes.pop() {
            if live_nodes.insert(node) {
                let incoming_edges = digraph
                    .edges_directed(node, Incoming)
                    .filter(|edge| self.trace_edge(edge.id()).1);
                pending_nodes.extend(incoming_edges.map(|edge| edge.source()));
            }
        }
        Ok(live_nodes)
    }
}

/// Collects a requirement for each definition (`all-defs`) or def-use pair (`all-uses`).
pub fn collect_def_use_pairs(
    graph: &Graph,
    feasible_graph: &StateGraph,
    collector: &mut RequirementCollector,
) -> Result<DefUseIndex> {
    let is_all_uses = collector.criterion == Criterion::AllUses;
    let max_use_count = if is_all_uses { usize::MAX } else { 1 };
    let unrestricted_graph = StateGraph::build_unrestricted_graph(graph);
    let mut indexes = HashMap::new();
    for definition in iter_definitions(graph) {
        // A use that only an infeasible path reaches is still collected, so that it is reported.
        let mut uses = definition.find_nearest_uses(feasible_graph, max_use_count, collector)?;
        for (element, path) in
            definition.find_nearest_uses(&unrestricted_graph, max_use_count, collector)?
        {
            uses.entry(element).or_insert(path);
        }
        for (element, path) in uses.into_iter().take(max_use_count) {
            let variable = definition.variable.clone();
            indexes.insert(
                (variable.clone(), definition.element, is_all_uses.then_some(element)),
                collector.requirements.len(),
            );
            collector.add_requirement(path, vec![variable])?;
        }
    }
    Ok(DefUseIndex(indexes))
}

/// Collects every simple def-clear path from a definition to a use. One path may serve several
/// variables.
pub fn collect_du_paths(graph: &Graph, collector: &mut RequirementCollector) -> Result<()> {
    let mut indexes_by_path: HashMap<Path, usize> = HashMap::new();
    let mut live_nodes_by_variable: HashMap<&String, HashSet<NodeIndex>> = HashMap::new();
    let mut search = SimplePathSearch::new(graph);
    for definition in iter_definitions(graph) {
        if !live_nodes_by_variable.contains_key(definition.variable) {
            live_nodes_by_variable
                .insert(definition.variable, definition.find_live_nodes(collector)?);
        }
        let mut add_path = |path: Path, collector: &mut RequirementCollector| {
            let variable = definition.variable.clone();
            collector.count_search_steps(path.len())?;
            let Some(&index) = indexes_by_path.get(&path) else {
                indexes_by_path.insert(path.clone(), collector.requirements.len());
                return collector.add_requirement(path, vec![variable]);
            };
            let variables = &mut collector.requirements[index].variables;
            variables.extend((!variables.contains(&variable)).then_some(variable));
            Ok(())
        };
        let (origin, is_used, is_live_after_origin) = definition.find_origin();
        if is_used {
            add_path(definition.build_path(&[]), collector)?;
        }
        if !is_live_after_origin {
            continue;
        }
        let live_nodes = &live_nodes_by_variable[definition.variable];
        search.visit_paths(origin, |edges, is_on_path| {
            let Some(&edge) = edges.last() else { return Ok(false) };
            let (end_node, (reached_elements, is_live)) =
                (graph.get_target(edge), definition.trace_edge(edge));
            // An edge that closes a cycle can be a use, but its target node was already counted.
            let is_first_visit =
                !is_on_path[end_node.index()] || definition.element == Element::Node(end_node);
            collector.count_search_steps(SEARCH_COST)?;
            if reached_elements
                .iter()
                .any(|&element| is_first_visit || element == Element::Edge(edge))
            {
                add_path(definition.build_path(edges), collector)?;
            }
            Ok(is_live && live_nodes.contains(&end_node))
        })?;
    }
    Ok(())
}

impl DefUseIndex {
    /// Returns the requirements that `path` tours by any def-clear subpath.
    pub fn find_toured_requirements(&self, graph: &Graph, path: &Path) -> Vec<usize> {
        let mut live_definitions: HashMap<&String, Element> = HashMap::new();
        let mut toured_indexes = Vec::new();
        for element in graph.iter_elements(path) {
            let annotations = graph.get_annotations(element);
            for (variable, &definition) in
                annotations.uses.iter().filter_map(|name| Some((name, live_definitions.get(name)?)))
            {
                let find_requirement =
                    |use_element| self.0.get(&(variable.clone(), definition, use_element));
                toured_indexes
                    .extend(find_requirement(Some(element)).or_else(|| find_requirement(None)));
            }
            live_definitions.extend(annotations.defs.iter().map(|variable| (variable, element)));
        }
        toured_indexes.sort_unstable();
        toured_indexes.dedup();
        toured_indexes
    }
}
