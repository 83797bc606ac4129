//! Searches the partitions of a plan for values that satisfy or test an expression.

mod axis;
mod external_constraints;
mod feasibility;
mod search;
mod validate;
mod variation;

pub use search::ConditionSearch;
pub use validate::validate_conditions;
pub use variation::vary_value;
