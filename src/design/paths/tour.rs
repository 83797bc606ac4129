//! Builds a small set of paths that tours the missing requirements.
//!
//! Each path is extended greedily to the nearest missing requirement, overlapping requirements
//! where possible. It finishes a strongly connected component before leaving it, since it cannot
//! return. Redundant paths are then removed.

use std::collections::HashSet;

use petgraph::graph::EdgeIndex;

use super::graph::{Graph, Path};
use super::requirement::{MAX_TOTAL_STEPS, PathCoverage, Requirement, RequirementState};
use super::state_graph::{BreadthFirstSearch, StateGraph, StateId};
use super::trie::{PrefixId, Trie};
use crate::model::error::{Error, Result};

/// The number of node revisits after which a path is extended directly to a final node. One very
/// long path would be the smallest set, but an early failure in that path would leave the remaining
/// requirements untested.
const MAX_REVISITS: usize = 24;

/// The subset of the missing requirements that a search considers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// Requirements that start and end in the same strongly connected component.
    SameComponent,
    Any,
}

/// The requirements to tour, with the graph and the indexes that were built for them.
#[derive(Clone, Copy)]
pub struct TourProblem<'a> {
    pub graph: &'a Graph,
    pub state_graph: &'a StateGraph,
    pub requirements: &'a [Requirement],
    pub trie: &'a Trie,
}

struct TourBuilder<'a> {
    problem: TourProblem<'a>,
    components: Vec<usize>,
    is_missing: Vec<bool>,
    /// For each prefix and `Scope`, the number of missing requirements that start with the prefix.
    missing_counts: Vec<[u32; 2]>,
    /// For each prefix and `Scope`, the number of leading children known to have no missing
    /// requirement.
    exhausted_child_counts: Vec<[u32; 2]>,
    /// For each component, the number of missing requirements inside it.
    missing_counts_by_component: Vec<usize>,
    missing_count: usize,
}

/// A path under construction.
struct PartialPath {
    path: Path,
    state: StateId,
    active_prefixes: Vec<PrefixId>,
    visited_nodes: HashSet<usize>,
}

/// Returns paths that tour the requirements that are missing in `coverage`, fewest revisits first.
pub fn build_paths(problem: TourProblem, coverage: &PathCoverage) -> Result<Vec<Path>> {
    let mut builder = TourBuilder::new(problem, coverage);
    let (mut paths, mut total_step_count) = (Vec::new(), 0);
    while let Some(path) = builder.build_next_path() {
        total_step_count += path.len();
        if total_step_count > MAX_TOTAL_STEPS {
            return Err(Error::new(format!("the paths would have over {MAX_TOTAL_STEPS} steps"))
                .with_help("use a weaker criterion, or split the graph"));
        }
        paths.push(path);
    }
    let count_revisits =
        |path: &Path| path.len() + 1 - problem.graph.iter_nodes(path).collect::<HashSet<_>>().len();
    paths.sort_by_cached_key(|path| (count_revisits(path), path.len(), path.clone()));
    Ok(remove_redundant_paths(problem, coverage, paths))
}

/// Removes each path whose requirements other paths also tour, starting from the last.
fn remove_redundant_paths(
    problem: TourProblem,
    coverage: &PathCoverage,
    paths: Vec<Path>,
) -> Vec<Path> {
    let find_missing_requirements = |path| {
        let requirements =
            problem.trie.find_contained_requirements(problem.graph, path).into_iter();
        requirements
            .filter(|&requirement_index| coverage.0[requirement_index] == RequirementState::Missing)
            .collect::<Vec<_>>()
    };
    let mut tour_counts = vec![0_usize; coverage.0.len()];
    paths
        .iter()
        .flat_map(find_missing_requirements)
        .for_each(|requirement_index| tour_counts[requirement_index] += 1);
    let mut retained_paths = Vec::new();
    for path in paths.iter().rev() {
        let requirements = find_missing_requirements(path);
        if requirements.iter().any(|&requirement_index| tour_counts[requirement_index] == 1) {
            retained_paths.push(path.clone());
        } else {
            requirements.iter().for_each(|&requirement_index| tour_counts[requirement_index] -= 1);
        }
    }
    retained_paths.reverse();
    retained_paths
}

impl<'a> TourBuilder<'a> {
    fn new(problem: TourProblem<'a>, coverage: &PathCoverage) -> Self {
        let counts = vec![[0; 2]; problem.trie.nodes.len()];
        let mut builder = Self {
            problem,
            components: problem.graph.compute_components(),
            is_missing: vec![false; coverage.0.len()],
            missing_counts: counts.clone(),
            exhausted_child_counts: counts,
            missing_counts_by_component: vec![0; problem.graph.digraph.node_count()],
            missing_count: 0,
        };
        for (requirement_index, &state) in coverage.0.iter().enumerate() {
            builder.set_requirement_missing(requirement_index, state == RequirementState::Missing);
        }
        builder
    }

    fn set_requirement_missing(&mut self, requirement_index: usize, is_missing: bool) {
        if std::mem::replace(&mut self.is_missing[requirement_index], is_missing) == is_missing {
            return;
        }
        let TourProblem { graph, trie, requirements, .. } = self.problem;
        let path = &requirements[requirement_index].path;
        let component_index = self.components[path.start.index()];
        let is_in_one_component =
            component_index == self.components[graph.get_last_node(path).index()];
        let delta: i8 = if is_missing { 1 } else { -1 };
        let component_delta = delta * i8::from(is_in_one_component);
        self.missing_count = self.missing_count.saturating_add_signed(delta.into());
        self.missing_counts_by_component[component_index] = self.missing_counts_by_component
            [component_index]
            .saturating_add_signed(component_delta.into());
        for prefix_id in
            std::iter::successors(Some(trie.requirement_ends[requirement_index]), |&prefix_id| {
                trie.nodes[prefix_id].parent
            })
        {
            let [component_count, total_count] = self.missing_counts[prefix_id];
            self.missing_counts[prefix_id] = [
                component_count.saturating_add_signed(component_delta.into()),
                total_count.saturating_add_signed(delta.into()),
            ];
        }
    }

    fn build_next_path(&mut self) -> Option<Path> {
        let TourProblem { graph, state_graph, .. } = self.problem;
        let (state, _) = self.find_nearest_requirement(&state_graph.initial_states, Scope::Any)?;
        let start = state_graph.get_node(state);
        let (active_prefixes, visited_nodes) =
            (vec![start.index()], HashSet::from([start.index()]));
        let mut partial_path =
            PartialPath { path: Path::from_node(start), state, active_prefixes, visited_nodes };
        self.mark_requirements_toured(&partial_path);
        while partial_path.path.len() < partial_path.visited_nodes.len() + MAX_REVISITS
            && let Some(edges) = self.find_extension(&partial_path)
        {
            self.append_edges(&mut partial_path, &edges);
        }
        let (_, edges_to_final) =
            self.search_states(&[partial_path.state], Scope::Any, |_, state| {
                graph.digraph[state_graph.get_node(state)].is_final.then(Vec::new)
            })?;
        self.append_edges(&mut partial_path, &edges_to_final);
        Some(partial_path.path)
    }

    fn append_edges(&mut self, partial_path: &mut PartialPath, edges: &[EdgeIndex]) {
        let TourProblem { graph, state_graph, trie, .. } = self.problem;
        for &edge in edges {
            let node = graph.get_target(edge);
            partial_path.state =
                state_graph.follow_edge(partial_path.state, edge).unwrap_or(partial_path.state);
            partial_path.path.edges.push(edge);
            partial_path.visited_nodes.insert(node.index());
            trie.advance_prefixes(&mut partial_path.active_prefixes, edge, node);
            self.mark_requirements_toured(partial_path);
        }
    }

    fn mark_requirements_toured(&mut self, partial_path: &PartialPath) {
        for requirement_index in
            self.problem.trie.iter_completed_requirements(&partial_path.active_prefixes)
        {
            self.set_requirement_missing(requirement_index, false);
        }
    }

    /// Returns the edges that extend `partial_path` through one more missing requirement.
    fn find_extension(&mut self, partial_path: &PartialPath) -> Option<Vec<EdgeIndex>> {
        let has_missing_in_component =
            self.missing_counts_by_component[self.get_component_index(partial_path.state)] > 0;
        [Scope::SameComponent, Scope::Any]
            .into_iter()
            .filter(|&scope| has_missing_in_component || scope == Scope::Any)
            .find_map(|scope| {
                let overlapping_edges =
                    partial_path.active_prefixes.iter().find_map(|&prefix_id| {
                        self.find_completion(prefix_id, partial_path.state, scope)
                    });
                overlapping_edges.or_else(|| {
                    Some(self.find_nearest_requirement(&[partial_path.state], scope)?.1)
                })
            })
    }

    /// Returns the shortest path from one of `start_states` to a missing requirement and through it.
    fn find_nearest_requirement(
        &mut self,
        start_states: &[StateId],
        scope: Scope,
    ) -> Option<(StateId, Vec<EdgeIndex>)> {
        let state_graph = self.problem.state_graph;
        (self.missing_count > 0).then_some(())?;
        self.search_states(start_states, scope, |builder, state| {
            builder.find_completion(state_graph.get_node(state).index(), state, scope)
        })
    }

    /// Finds the nearest state from `start_states` for which `find_final_edges` returns edges.
    /// Returns the start state, and the path to that state followed by those edges.
    fn search_states(
        &mut self,
        start_states: &[StateId],
        scope: Scope,
        mut find_final_edges: impl FnMut(&mut Self, StateId) -> Option<Vec<EdgeIndex>>,
    ) -> Option<(StateId, Vec<EdgeIndex>)> {
        let mut search = BreadthFirstSearch::new(start_states.iter().copied());
        while let Some(state) = search.dequeue_state() {
            if let Some(remaining_edges) = find_final_edges(self, state) {
                let (start, edges) = search.get_path_to_state(state);
                return Some((start, [edges, remaining_edges].concat()));
            }
            for &(edge, target_state) in self.problem.state_graph.get_transitions(state) {
                if scope == Scope::Any
                    || self.get_component_index(target_state) == self.get_component_index(state)
                {
                    search.enqueue_state(state, (edge, target_state));
                }
            }
        }
        None
    }

    /// Returns the remaining edges of a missing requirement that starts with `prefix_id` and is
    /// feasible from `state`.
    fn find_completion(
        &mut self,
        prefix_id: PrefixId,
        state: StateId,
        scope: Scope,
    ) -> Option<Vec<EdgeIndex>> {
        let (TourProblem { state_graph, trie, .. }, scope) = (self.problem, scope as usize);
        (self.missing_counts[prefix_id][scope] > 0).then_some(())?;
        let mut edges = Vec::new();
        let mut stack = vec![(prefix_id, state, self.exhausted_child_counts[prefix_id][scope])];
        while let Some((prefix_id, state, child_index)) = stack.last_mut() {
            let trie_node = &trie.nodes[*prefix_id];
            if trie_node
                .requirements
                .iter()
                .any(|&requirement_index| self.is_missing[requirement_index])
            {
                return Some(edges);
            }
            let Some(&(edge, child_id)) = trie_node.children.get(*child_index as usize) else {
                stack.pop();
                edges.pop();
                continue;
            };
            let is_exhausted = self.missing_counts[child_id][scope] == 0;
            self.exhausted_child_counts[*prefix_id][scope] += u32::from(
                is_exhausted && self.exhausted_child_counts[*prefix_id][scope] == *child_index,
            );
            *child_index += 1;
            if let Some(next_state) =
                state_graph.follow_edge(*state, edge).filter(|_| !is_exhausted)
            {
                edges.push(edge);
                stack.push((child_id, next_state, self.exhausted_child_counts[child_id][scope]));
            }
        }
        None
    }

    fn get_component_index(&self, state: StateId) -> usize {
        self.components[self.problem.state_graph.get_node(state).index()]
    }
}
