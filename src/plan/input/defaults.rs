//! The partition and value that a field takes while another field is under test.

use super::field::Field;
use super::partition::{Partitions, find_lowest_risk_level};
use crate::model::value::Value;

/// A default partition for each field, and a default value for each partition.
#[derive(Debug, Clone)]
pub struct Defaults {
    /// The index of the default partition, by field index.
    pub partition_indexes: Vec<usize>,
    /// The default value, by partition index.
    pub values: Vec<Value>,
}

impl Defaults {
    /// Selects the partition with the lowest baseline risk for each field, and the example or
    /// simplest value of each partition. Constraints and conditions are not considered.
    pub fn new(fields: &[Field], partitions: &Partitions) -> Self {
        let find_default_index = |(index, field): (usize, &Field)| {
            field.partition_indexes.start
                + find_lowest_risk_level(partitions.get_field_partitions(index))
        };
        Self {
            partition_indexes: fields.iter().enumerate().map(find_default_index).collect(),
            values: partitions
                .iter()
                .map(|partition| partition.get_representative_value().clone())
                .collect(),
        }
    }
}
