//! The syntax of a plan file: its TOML tables, literal values, data files and JSON Schema.

mod data_file;
mod document;
mod literal;
mod schema;
mod tables;
mod toml_error;

pub use document::{Document, SpannedNode};
pub use literal::{list_data_file_paths, parse_value, parse_values};
pub use schema::generate_schema;
pub use tables::{
    CombineTable, FieldTable, GoalTable, GraphTable, GroupTable, Instructions, Outside,
    PartitionTable, PlanTable,
};
