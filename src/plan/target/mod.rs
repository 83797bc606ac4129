//! The `[target]` table and the `build` key: the program to run, and the classification of its
//! responses.
//!
//! A [`TargetTable`] is the table as written in a plan. [`TargetTable::resolve_spec`] validates it
//! and returns a [`TargetSpec`], which all other modules use.

mod build;
mod definition;
mod describe;
mod duration;
mod field_usage;
mod keys;
mod resolve;
mod script;
pub mod spec;
mod table;
pub mod template;
mod validate;

pub use build::BuildSpec;
pub use spec::TargetSpec;
pub use table::TargetTable;
