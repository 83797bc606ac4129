//! The state graph of the feasible paths from an initial to a final node.
//!
//! Whether an edge may be followed can depend on the edges before it. A *state* is therefore a node
//! together with the longest suffix of the path so far that is a prefix of an infeasible subpath.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexSet;
use petgraph::graph::{EdgeIndex, NodeIndex};

use super::graph::{Graph, Path};

pub type StateId = usize;

#[derive(Debug, Clone)]
pub struct StateGraph {
    nodes: Vec<NodeIndex>,
    /// The permitted edges from each state, in ascending order, with their target states.
    transitions: Vec<Vec<(EdgeIndex, StateId)>>,
    /// The states of each node.
    states: Vec<Vec<StateId>>,
    pub initial_states: Vec<StateId>,
}

impl StateGraph {
    /// Builds one state per node and one transition per edge, ignoring feasibility.
    pub fn build_unrestricted_graph(graph: &Graph) -> Self {
        let nodes: Vec<NodeIndex> = graph.digraph.node_indices().collect();
        let list_transitions = |&node: &NodeIndex| {
            graph
                .get_outgoing_edges(node)
                .iter()
                .map(|&edge| (edge, graph.get_target(edge).index()))
                .collect()
        };
        let states = nodes.iter().map(|node| vec![node.index()]).collect();
        Self {
            transitions: nodes.iter().map(list_transitions).collect(),
            states,
            nodes,
            initial_states: Vec::new(),
        }
    }

    /// Builds the states and transitions that are on a feasible path from an initial to a final
    /// node.
    pub fn build_feasible_graph(graph: &Graph) -> Self {
        let infeasible_subpaths: HashSet<&[EdgeIndex]> =
            graph.infeasible_subpaths.iter().map(|path| &path.edges[..]).collect();
        let infeasible_prefixes: HashSet<&[EdgeIndex]> = infeasible_subpaths
            .iter()
            .flat_map(|edges| (0..edges.len()).map(|length| &edges[..length]))
            .collect();
        let mut is_node_feasible: Vec<bool> =
            graph.digraph.node_weights().map(|node| !node.annotations.is_infeasible).collect();
        for single_node in graph.infeasible_subpaths.iter().filter(|path| path.is_empty()) {
            is_node_feasible[single_node.start.index()] = false;
        }
        let initial_nodes = graph
            .digraph
            .node_indices()
            .filter(|&node| graph.digraph[node].is_initial && is_node_feasible[node.index()]);
        let mut states: IndexSet<(NodeIndex, Vec<EdgeIndex>)> =
            initial_nodes.map(|node| (node, Vec::new())).collect();
        let initial_states = (0..states.len()).collect();
        let mut transitions = Vec::new();
        while let Some((node, history)) = states.get_index(transitions.len()).cloned() {
            let make_transition = |&edge: &EdgeIndex| {
                let (target_node, extended_history) =
                    (graph.get_target(edge), [&history[..], &[edge]].concat());
                let mut suffixes =
                    (0..extended_history.len()).map(|start_index| &extended_history[start_index..]);
                let is_infeasible =
                    suffixes.clone().any(|suffix| infeasible_subpaths.contains(suffix));
                if is_infeasible
                    || !is_node_feasible[target_node.index()]
                    || graph.digraph[edge].annotations.is_infeasible
                {
                    return None;
                }
                let history = suffixes
                    .find(|suffix| infeasible_prefixes.contains(suffix))
                    .unwrap_or_default();
                Some((edge, states.insert_full((target_node, history.to_vec())).0))
            };
            transitions
                .push(graph.get_outgoing_edges(node).iter().filter_map(make_transition).collect());
        }
        let nodes = states.into_iter().map(|(node, _)| node).collect();
        Self {
            nodes,
            transitions,
            states: vec![Vec::new(); graph.digraph.node_count()],
            initial_states,
        }
        .remove_dead_states(graph)
    }

    fn remove_dead_states(mut self, graph: &Graph) -> Self {
        let mut predecessors = vec![Vec::new(); self.nodes.len()];
        for (source_state, transitions) in self.transitions.iter().enumerate() {
            transitions
                .iter()
                .for_each(|&(_, target_state)| predecessors[target_state].push(source_state));
        }
        let mut is_live = vec![false; self.nodes.len()];
        let mut pending_states: Vec<StateId> = (0..self.nodes.len())
            .filter(|&state| graph.digraph[self.get_node(state)].is_final)
            .collect();
        while let Some(state) = pending_states.pop() {
            if !std::mem::replace(&mut is_live[state], true) {
                self.states[self.nodes[state].index()].push(state);
                pending_states.extend(&predecessors[state]);
            }
        }
        self.transitions
            .iter_mut()
            .for_each(|transitions| transitions.retain(|&(_, target_state)| is_live[target_state]));
        self.initial_states.retain(|&state| is_live[state]);
        self
    }

    pub fn get_node(&self, state: StateId) -> NodeIndex {
        self.nodes[state]
    }

    pub fn get_states(&self, node: NodeIndex) -> &[StateId] {
        &self.states[node.index()]
    }

    pub fn get_transitions(&self, state: StateId) -> &[(EdgeIndex, StateId)] {
        &self.transitions[state]
    }

    pub fn follow_edge(&self, state: StateId, edge: EdgeIndex) -> Option<StateId> {
        let transitions = self.get_transitions(state);
        transitions
            .binary_search_by_key(&edge, |&(edge, _)| edge)
            .ok()
            .map(|index| transitions[index].1)
    }

    /// Returns whether `path` is a subpath of some path through the state graph.
    pub fn contains_path(&self, path: &Path) -> bool {
        let accepts_path = |&state: &StateId| {
            path.edges
                .iter()
                .try_fold(state, |state, &edge| self.follow_edge(state, edge))
                .is_some()
        };
        self.get_states(path.start).iter().any(accepts_path)
    }
}

/// A breadth-first search over states. The caller chooses which transitions to enqueue.
pub struct BreadthFirstSearch {
    parents: HashMap<StateId, Option<(StateId, EdgeIndex)>>,
    pending_states: VecDeque<StateId>,
}

impl BreadthFirstSearch {
    pub fn new(states: impl IntoIterator<Item = StateId>) -> Self {
        let pending_states: VecDeque<StateId> = states.into_iter().collect();
        Self {
            parents: pending_states.iter().map(|&state| (state, None)).collect(),
            pending_states,
        }
    }

    /// Removes and returns the nearest state that has not been visited.
    pub fn dequeue_state(&mut self) -> Option<StateId> {
        self.pending_states.pop_front()
    }

    pub fn enqueue_state(
        &mut self,
        source_state: StateId,
        (edge, target_state): (EdgeIndex, StateId),
    ) {
        self.parents.entry(target_state).or_insert_with(|| {
            self.pending_states.push_back(target_state);
            Some((source_state, edge))
        });
    }

    /// Returns the start state and the edges of the shortest path to `state`.
    pub fn get_path_to_state(&self, mut state: StateId) -> (StateId, Vec<EdgeIndex>) {
        let mut edges = Vec::new();
        while let Some(&Some((source_state, edge))) = self.parents.get(&state) {
            edges.push(edge);
            state = source_state;
        }
        edges.reverse();
        (state, edges)
    }
}
