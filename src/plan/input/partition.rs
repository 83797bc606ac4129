//! A partition of a field, and the indexed list of all partitions of a plan.

use std::collections::{HashMap, HashSet};
use std::ops::{Deref, Range};
use std::sync::Arc;

use itertools::Itertools;

use super::field::Field;
use crate::generate::{Decimal, Domain, Shape};
use crate::model::ids::PartitionId;
use crate::model::observation::{Expectation, Expected};
use crate::model::value::{Kind, Value};

/// A named equivalence class of a field.
#[derive(Debug, Clone)]
pub struct Partition {
    /// The index of its field in the plan's `fields`.
    pub field_index: usize,
    /// The qualified name, in the form `FIELD.PARTITION`.
    pub name: PartitionId,
    /// The members of the partition.
    pub domain: Domain,
    /// The expected outcome for a member.
    pub expectation: Expectation,
    /// The values of the `static` key. They need not be members of `domain`.
    pub static_values: Vec<Value>,
    pub(in crate::plan) kind: PartitionKind,
    pub(in crate::plan) example: Option<Value>,
    /// The minimum and maximum of a number or date range.
    pub(in crate::plan) bounds: Option<(Position, Position)>,
    pub(super) simplest_value: Value,
    /// The bytes of the static values and examples, for constant-time lookup.
    pub(super) explicit_values: Arc<HashSet<Vec<u8>>>,
}

/// The form in which a partition is declared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartitionKind {
    /// Declared with a generator key such as `text` or `list`.
    Generated,
    /// Declared as one element of `choices`.
    Choice,
    /// Declared with `static` values only.
    StaticOnly,
}

/// A sort key that orders numbers or dates across partitions, independent of their format.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Position {
    Number(Decimal),
    /// A date in ISO 8601 format, which sorts lexicographically.
    Date(String),
}

impl Partition {
    /// Returns whether the partition has only `static` values, and so no random samples.
    pub fn is_static_only(&self) -> bool {
        self.kind == PartitionKind::StaticOnly
    }

    /// Returns the partition name without the field name.
    pub fn short_name(&self) -> &str {
        self.name.get_short_name()
    }

    pub(in crate::plan) fn is_choice(&self) -> bool {
        self.kind == PartitionKind::Choice
    }

    pub(in crate::plan) fn has_expected_outcome(&self, expected: Expected) -> bool {
        self.expectation.expected == expected
    }

    /// Returns whether `value` is a static value, the example, or a member of `domain`.
    pub(in crate::plan) fn contains(&self, value: &Value) -> bool {
        self.has_explicit_value(value) || self.domain.contains(value)
    }

    fn has_explicit_value(&self, value: &Value) -> bool {
        self.explicit_values.contains(value.bytes())
    }

    /// Sets the example. A previous example remains an explicit value of the partition.
    pub(super) fn replace_example(&mut self, example: Value) {
        Arc::make_mut(&mut self.explicit_values).insert(example.bytes().to_vec());
        self.example = Some(example);
    }

    /// Returns the example, or else the simplest member.
    pub(in crate::plan) fn get_representative_value(&self) -> &Value {
        self.example.as_ref().unwrap_or(&self.simplest_value)
    }

    /// Returns the member count of a number or date range, ignoring any `where` filter.
    pub(in crate::plan) fn get_range_length(&self) -> Option<u128> {
        match self.domain.get_shape() {
            Shape::Ordered { len } if self.bounds.is_some() => Some(len),
            _ => None,
        }
    }

    /// Returns the values one step below and one step above a number or date range.
    pub(in crate::plan) fn list_adjacent_values(&self) -> impl Iterator<Item = Value> + use<> {
        self.domain
            .list_out_of_range_values()
            .into_iter()
            .filter(|value| value.kind() != Kind::Text)
            .take(2)
    }

    /// Returns a sort key that is lowest for the partition most likely to pass as a baseline.
    pub(super) fn compute_baseline_risk(&self) -> impl Ord + use<> {
        let bytes = self.get_representative_value().bytes();
        let has_only_matching_bytes = |predicate: fn(&u8) -> bool| {
            self.is_choice() || !bytes.is_empty() && bytes.iter().all(predicate)
        };
        let criteria = [
            self.has_expected_outcome(Expected::Accept),
            !self.has_expected_outcome(Expected::Reject),
            self.example.is_some(),
            has_only_matching_bytes(|byte| byte.is_ascii_alphanumeric() || *byte == b'.'),
            has_only_matching_bytes(u8::is_ascii_graphic),
        ];
        criteria.map(|is_satisfied| !is_satisfied)
    }
}

/// Returns the level of the first partition with the lowest baseline risk in `field_partitions`.
pub(super) fn find_lowest_risk_level(field_partitions: &[Partition]) -> usize {
    field_partitions.iter().map(Partition::compute_baseline_risk).position_min().unwrap_or_default()
}

/// The partitions of all fields, in source order. Dereferences to a slice.
#[derive(Debug, Clone)]
pub struct Partitions {
    items: Vec<Partition>,
    index_by_name: HashMap<PartitionId, usize>,
    range_by_field: Vec<Range<usize>>,
}

impl Partitions {
    pub(super) fn new(items: Vec<Partition>, fields: &[Field]) -> Self {
        Self {
            index_by_name: items.iter().map(|partition| partition.name.clone()).zip(0..).collect(),
            range_by_field: fields.iter().map(|field| field.partition_indexes.clone()).collect(),
            items,
        }
    }

    /// Returns the index of the partition whose `name` is `FIELD.PARTITION`.
    pub fn find_index(&self, name: &str) -> Option<usize> {
        self.index_by_name.get(name).copied()
    }

    /// Returns the partitions of the field at `field_index`, indexed by level.
    pub fn get_field_partitions(&self, field_index: usize) -> &[Partition] {
        &self.items[self.range_by_field[field_index].clone()]
    }

    /// Returns the indexes of the partitions of the field at `field_index` that contain `value`. If
    /// any partitions have `value` as a static value or example, only their indexes are returned.
    pub fn find_containing_partitions(&self, field_index: usize, value: &Value) -> Vec<usize> {
        let indexes = self.range_by_field[field_index].clone();
        let explicit_matches =
            indexes.clone().filter(|&index| self[index].has_explicit_value(value)).collect_vec();
        if !explicit_matches.is_empty() {
            return explicit_matches;
        }
        indexes.filter(|&index| self[index].domain.contains(value)).collect()
    }
}

impl Deref for Partitions {
    type Target = [Partition];

    fn deref(&self) -> &[Partition] {
        &self.items
    }
}

impl<'a> IntoIterator for &'a Partitions {
    type Item = &'a Partition;
    type IntoIter = std::slice::Iter<'a, Partition>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.iter()
    }
}
