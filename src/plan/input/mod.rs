//! The input model: fields, their partitions, and the constraints and conditions between them.
//!
//! In the covering-array model, parameter `i` is field `i`. A *level* is the position of a
//! partition within its field; an optional field has one more level, for absence. A *row* has one
//! level for each field, and a *cell* is a (field index, level) pair.

mod combine;
mod conditions;
mod constraints;
mod defaults;
mod field;
mod field_parser;
mod formula;
mod model;
mod partition;

pub use conditions::Conditions;
pub use constraints::Constraints;
pub use defaults::Defaults;
pub use field::{Cell, Field, find_field_index};
pub use field_parser::parse_fields;
pub use formula::{find_level_by_name, match_equality_test};
pub use model::InputModel;
pub use partition::{Partition, PartitionKind, Partitions, Position};
