//! A field of a plan, and the mapping between its levels and partition indexes.

use std::ops::Range;

use crate::model::error::{Error, Result};
use crate::plan::syntax::Outside;

/// A field index and a level of that field.
pub type Cell = (usize, usize);

/// One input of the target.
#[derive(Debug, Clone)]
pub struct Field {
    pub name: String,
    /// Whether the target rejects duplicate values.
    pub is_unique: bool,
    /// Whether the field has a `when` key, and so can be absent.
    pub is_optional: bool,
    /// The indexes of the field's partitions in the plan's `partitions`. The range is never empty.
    pub partition_indexes: Range<usize>,
    pub(in crate::plan) outside: Outside,
}

impl Field {
    /// Returns the partition index for `level`, or `None` for the absent level.
    pub fn get_partition_index(&self, level: usize) -> Option<usize> {
        self.partition_indexes.clone().nth(level)
    }

    /// Returns the level of `partition_index`, which must be a partition of this field.
    pub fn get_level(&self, partition_index: usize) -> usize {
        partition_index - self.partition_indexes.start
    }

    /// Returns the level that represents absence. It follows the levels of the partitions.
    pub fn get_absent_level(&self) -> usize {
        self.partition_indexes.len()
    }

    /// Returns all levels, including the absent level if the field is optional.
    pub fn list_levels(&self) -> Range<usize> {
        0..self.partition_indexes.len() + usize::from(self.is_optional)
    }
}

/// Returns the index of the field `name`, or an error that suggests a similar name.
pub fn find_field_index(fields: &[Field], name: &str) -> Result<usize> {
    let index = fields.iter().position(|field| field.name == name);
    index.ok_or_else(|| {
        Error::from_unknown_name("field", name, fields.iter().map(|field| &field.name))
    })
}
