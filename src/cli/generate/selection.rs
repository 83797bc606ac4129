//! Selects the partitions to sample: the requested ones, and the accepted partitions of all other
//! fields.

use itertools::Itertools;

use crate::model::error::{Error, Result};
use crate::model::observation::Expected;
use crate::plan::Plan;
use crate::unicode::escape_and_truncate;

pub(super) struct PartitionSelection<'a> {
    pub plan: &'a Plan,
    requested_indexes: Vec<usize>,
}

impl<'a> PartitionSelection<'a> {
    pub fn new(plan: &'a Plan, names: &[String]) -> Result<Self> {
        let requested_indexes: Vec<usize> =
            names.iter().map(|name| find_partition(plan, name)).try_collect()?;
        Ok(Self { plan, requested_indexes })
    }

    /// Returns true if a partition of the field at `field_index` is requested.
    pub fn has_requested_partition(&self, field_index: usize) -> bool {
        self.requested_indexes.iter().any(|&partition_index| {
            self.plan.partitions[partition_index].field_index == field_index
        })
    }

    /// Returns the partition indexes to sample for the field at `field_index`: the requested
    /// partitions, or else the first non-empty group among those that expect `Accept`, `Either` and
    /// `Reject`.
    pub fn list_field_partitions(&self, field_index: usize) -> Vec<usize> {
        let field_partitions = self.plan.fields[field_index].partition_indexes.clone();
        if self.has_requested_partition(field_index) {
            return field_partitions
                .filter(|partition_index| self.requested_indexes.contains(partition_index))
                .collect();
        }
        field_partitions.min_set_by_key(|&partition_index| {
            let expected = self.plan.partitions[partition_index].expectation.expected;
            (expected != Expected::Accept, expected == Expected::Reject)
        })
    }

    /// Returns the requested partition indexes, or the selected partitions of every field if none
    /// is requested.
    pub fn list_focus_partitions(&self) -> Vec<usize> {
        let field_indexes = (0..self.plan.fields.len()).filter(|&field_index| {
            self.requested_indexes.is_empty() || self.has_requested_partition(field_index)
        });
        field_indexes.flat_map(|field_index| self.list_field_partitions(field_index)).collect()
    }

    /// Returns true if every selected partition expects `Expected::Accept`.
    pub fn is_every_partition_accepted(&self) -> bool {
        let mut partition_indexes = (0..self.plan.fields.len())
            .flat_map(|field_index| self.list_field_partitions(field_index));
        partition_indexes.all(|partition_index| {
            self.plan.partitions[partition_index].expectation.expected == Expected::Accept
        })
    }
}

/// Returns the index of the partition whose full name, or unambiguous short name, is `name`.
fn find_partition(plan: &Plan, name: &str) -> Result<usize> {
    let short_name_matches =
        plan.partitions.iter().positions(|partition| partition.short_name() == name);
    plan.partitions.find_index(name).or_else(|| short_name_matches.exactly_one().ok()).ok_or_else(
        || {
            Error::from_unknown_name(
                "partition",
                &escape_and_truncate(name, 60),
                plan.partitions.iter().map(|partition| &partition.name),
            )
        },
    )
}
