//! Coverage of a workflow or a control-flow graph: the requirements of a criterion, and a small
//! set of paths that tour them. The terms are those of Ammann and Offutt, *Introduction to
//! Software Testing*, and every tour is direct: it has no sidetrips.

mod dataflow;
mod design;
mod dot;
mod graph;
mod notation;
mod requirement;
mod state_graph;
mod structural;
mod tour;
mod trie;

pub use design::PathDesign;
pub use graph::{Graph, Path};
pub use requirement::{Criterion, PathCoverage, RequirementState};

#[cfg(test)]
mod tests;
