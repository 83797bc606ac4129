//! Coverage criteria, their test requirements, and the limits on collecting requirements.

use super::graph::Path;
use crate::model::error::{Error, Result};
use crate::model::string_enum;

/// The maximum number of requirements for one criterion.
const MAX_REQUIREMENTS: usize = 100_000;

/// The maximum total number of edges in all requirements, and separately in all paths.
pub const MAX_TOTAL_STEPS: usize = 5_000_000;

/// The maximum number of edges that the search for requirements may follow.
const MAX_SEARCH_STEPS: usize = 50_000_000;

string_enum! {
    /// What a set of paths must tour.
    #[derive(clap::ValueEnum)]
    pub enum Criterion {
        /// Every node
        Node,
        /// Every edge
        Edge,
        /// Every two edges in a row
        EdgePair,
        /// Every path that repeats no node, or is one loop, and is part of no longer such path
        Prime,
        /// Every definition of a variable, to one of its uses
        AllDefs,
        /// Every definition, to each of its uses
        AllUses,
        /// Every definition, to each of its uses by each path that repeats no node
        AllDuPaths,
    }
}

string_enum! {
    /// The status of a requirement, given a set of paths.
    pub enum RequirementState {
        Toured,
        Missing,
        /// No feasible path from an initial to a final node contains the requirement.
        Unreachable,
        /// The requirement contains a node, an edge or a subpath that is marked infeasible.
        Infeasible,
    }
}

/// A subpath that some test path must contain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Requirement {
    /// For `all-defs` and `all-uses` this is the shortest def-clear path, but any def-clear path
    /// satisfies the requirement.
    pub path: Path,
    /// The variables for which `path` is a def-use path. Empty for the structural criteria.
    pub variables: Vec<String>,
}

/// The state of each requirement, in the order of `PathDesign::requirements`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathCoverage(pub Vec<RequirementState>);

impl PathCoverage {
    /// Returns the number of requirements in `state`.
    pub fn count_requirements_in_state(&self, state: RequirementState) -> usize {
        self.0.iter().filter(|&&other_state| other_state == state).count()
    }

    /// Returns the number of requirements that a path can tour.
    pub fn count_feasible_requirements(&self) -> usize {
        self.count_requirements_in_state(RequirementState::Toured)
            + self.count_requirements_in_state(RequirementState::Missing)
    }
}

/// Collects requirements, and enforces the limits on their number, size and search time.
pub struct RequirementCollector {
    pub criterion: Criterion,
    pub requirements: Vec<Requirement>,
    total_step_count: usize,
    search_step_count: usize,
}

impl RequirementCollector {
    pub fn new(criterion: Criterion) -> Self {
        Self { criterion, requirements: Vec::new(), total_step_count: 0, search_step_count: 0 }
    }

    pub fn add_requirement(&mut self, path: Path, variables: Vec<String>) -> Result<()> {
        self.total_step_count += path.len();
        self.requirements.push(Requirement { path, variables });
        if self.requirements.len() > MAX_REQUIREMENTS {
            Err(self.make_limit_error(format!("the requirement count exceeds {MAX_REQUIREMENTS}")))
        } else if self.total_step_count > MAX_TOTAL_STEPS {
            Err(self.make_limit_error(format!(
                "the total requirement length exceeds {MAX_TOTAL_STEPS} steps"
            )))
        } else {
            Ok(())
        }
    }

    /// Counts `edge_count` followed edges against `MAX_SEARCH_STEPS`.
    pub fn count_search_steps(&mut self, edge_count: usize) -> Result<()> {
        self.search_step_count += edge_count;
        match self.search_step_count > MAX_SEARCH_STEPS {
            true => {
                Err(self.make_limit_error(format!("the search exceeded {MAX_SEARCH_STEPS} steps")))
            }
            false => Ok(()),
        }
    }

    fn make_limit_error(&self, reason: String) -> Error {
        let weaker_criterion = match self.criterion {
            Criterion::Prime => Criterion::EdgePair,
            Criterion::AllDuPaths => Criterion::AllUses,
            Criterion::AllUses => Criterion::AllDefs,
            _ => Criterion::Edge,
        };
        Error::new(format!("the graph has too many paths for `{}`: {reason}", self.criterion))
            .with_help(format!("use the criterion `{weaker_criterion}`, or split the graph"))
    }
}
