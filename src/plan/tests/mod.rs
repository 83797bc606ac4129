//! Tests of parsed plans.

mod cases;
mod conditions;
mod data_files;
mod editing;
mod errors;
mod fixtures;
