//! A graph with the requirements of one criterion: generates paths and measures their coverage.

use super::dataflow::{self, DefUseIndex};
use super::graph::{Graph, Path};
use super::requirement::{
    Criterion, PathCoverage, Requirement, RequirementCollector, RequirementState,
};
use super::state_graph::StateGraph;
use super::structural;
use super::tour::{self, TourProblem};
use super::trie::Trie;
use crate::model::error::{Error, Result};

/// A graph with the requirements of one criterion.
#[derive(Debug, Clone)]
pub struct PathDesign {
    graph: Graph,
    state_graph: StateGraph,
    requirements: Vec<Requirement>,
    /// The coverage of an empty set of paths.
    initial_coverage: PathCoverage,
    trie: Trie,
    def_use_index: Option<DefUseIndex>,
}

impl PathDesign {
    /// Collects the requirements of `criterion`. Fails early if they exceed a limit.
    pub fn new(graph: Graph, criterion: Criterion) -> Result<Self> {
        let state_graph = StateGraph::build_feasible_graph(&graph);
        let mut collector = RequirementCollector::new(criterion);
        let mut def_use_index = None;
        match criterion {
            Criterion::Node => structural::collect_paths_up_to_length(0, &graph, &mut collector)?,
            Criterion::Edge => structural::collect_paths_up_to_length(1, &graph, &mut collector)?,
            Criterion::EdgePair => {
                structural::collect_paths_up_to_length(2, &graph, &mut collector)?
            }
            Criterion::Prime => structural::collect_prime_paths(&graph, &mut collector)?,
            Criterion::AllDuPaths => dataflow::collect_du_paths(&graph, &mut collector)?,
            Criterion::AllDefs | Criterion::AllUses => {
                def_use_index =
                    Some(dataflow::collect_def_use_pairs(&graph, &state_graph, &mut collector)?);
            }
        }
        let requirements = collector.requirements;
        if requirements.is_empty() {
            return Err(Error::new("no definition in the graph reaches a use")
                .with_help(r#"add attributes such as def="x,y" and use="x" to nodes or edges"#));
        }
        let get_initial_state =
            |Requirement { path, .. }: &Requirement| match state_graph.contains_path(path) {
                true => RequirementState::Missing,
                false if graph.is_infeasible(path) => RequirementState::Infeasible,
                false => RequirementState::Unreachable,
            };
        let initial_coverage = PathCoverage(requirements.iter().map(get_initial_state).collect());
        let trie = Trie::new(&graph, requirements.iter().map(|requirement| &requirement.path));
        Ok(Self { graph, state_graph, requirements, initial_coverage, trie, def_use_index })
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn requirements(&self) -> &[Requirement] {
        &self.requirements
    }

    /// Returns a small set of paths that tours every feasible requirement, fewest loops first.
    pub fn generate_paths(&self) -> Result<Vec<Path>> {
        self.generate_missing_paths(&self.initial_coverage)
    }

    /// Returns paths that tour the requirements that are missing in `coverage`.
    pub fn generate_missing_paths(&self, coverage: &PathCoverage) -> Result<Vec<Path>> {
        let Self { graph, state_graph, requirements, trie, .. } = self;
        tour::build_paths(TourProblem { graph, state_graph, requirements, trie }, coverage)
    }

    /// Returns the indexes of the requirements that `path` tours, in ascending order.
    pub fn find_toured_requirements(&self, path: &Path) -> Vec<usize> {
        match &self.def_use_index {
            Some(def_use_index) => def_use_index.find_toured_requirements(&self.graph, path),
            None => self.trie.find_contained_requirements(&self.graph, path),
        }
    }

    /// Returns the combined coverage of `paths`, which need not end at a final node.
    pub fn measure_coverage<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> PathCoverage {
        let mut coverage = self.initial_coverage.clone();
        for requirement_index in
            paths.into_iter().flat_map(|path| self.find_toured_requirements(path))
        {
            coverage.0[requirement_index] = RequirementState::Toured;
        }
        coverage
    }
}
