//! Covering arrays: small sets of rows that cover every feasible t-way combination of levels.
//!
//! `cover` splits a model into problems. For each, `ipog` builds an initial array, optionally
//! starting from a construction in `algebra`, and `minimize` removes rows. Constraints are compiled
//! by `rules`, and `sat` decides the feasibility queries that evaluating the rules cannot.

mod algebra;
mod audit;
mod cover;
mod coverage_costs;
mod coverage_index;
mod effort;
mod feasibility;
mod finite_field;
mod ipog;
mod minimize;
mod model;
mod problem;
mod row_sets;
mod rules;
mod sat;
mod search_rng;
mod solver;
#[cfg(test)]
mod tests;
mod tuples;

pub use audit::{TupleCoverage, measure_coverage};
pub use cover::{CoveringArray, extend_array, generate_array};
pub use effort::Effort;
pub use ipog::compute_max_rows;
pub use model::{
    Constraint, Formula, Group, Level, MAX_LEVELS, MAX_PARAMETERS, MAX_STRENGTH, Model, Parameter,
    format_single_line,
};
pub use solver::Solver;
