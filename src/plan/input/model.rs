//! A borrowed view of the whole input model, with conversions between rows and values.

use super::conditions::Conditions;
use super::constraints::Constraints;
use super::defaults::Defaults;
use super::field::{Cell, Field, find_field_index};
use super::partition::Partitions;
use crate::model::error::Result;
use crate::model::value::{Value, Values};

/// The parts of a plan that determine its cases and their expectations.
#[derive(Clone, Copy)]
pub struct InputModel<'a> {
    pub fields: &'a [Field],
    pub partitions: &'a Partitions,
    pub constraints: &'a Constraints,
    pub conditions: &'a Conditions,
    pub defaults: &'a Defaults,
}

impl InputModel<'_> {
    /// Returns the row of default partitions. It need not satisfy the constraints.
    pub fn build_default_row(self) -> Vec<usize> {
        let defaults = self.fields.iter().zip(&self.defaults.partition_indexes);
        defaults.map(|(field, &index)| field.get_level(index)).collect()
    }

    /// Returns the default value of each partition in `row`.
    pub fn build_default_values(self, row: &[usize]) -> Values {
        let mut values = Vec::new();
        for (field, &level) in self.fields.iter().zip(row) {
            let value = field.get_partition_index(level).map(|index| &self.defaults.values[index]);
            values.push((field.name.as_str(), value.cloned()));
        }
        Values::from_iter(values)
    }

    /// Returns the partition index of each field that is present in `row`.
    pub fn list_row_partitions(self, row: &[usize]) -> impl Iterator<Item = usize> {
        self.fields.iter().zip(row).filter_map(|(field, &level)| field.get_partition_index(level))
    }

    /// Returns the level of the first partition that contains `value`, or else the default level.
    pub fn find_level(self, field_index: usize, value: Option<&Value>) -> usize {
        let field = &self.fields[field_index];
        let Some(value) = value else { return field.get_absent_level() };
        let containing_indexes = self.partitions.find_containing_partitions(field_index, value);
        let default_index = &self.defaults.partition_indexes[field_index];
        field.get_level(*containing_indexes.first().unwrap_or(default_index))
    }

    /// Returns the cell of each entry of `values`. Fails on an unknown field name.
    pub fn find_cells(self, values: &Values) -> Result<Vec<Cell>> {
        let find_cell = |(name, value)| {
            let field_index = find_field_index(self.fields, name)?;
            Ok((field_index, self.find_level(field_index, value)))
        };
        values.iter().map(find_cell).collect()
    }
}
