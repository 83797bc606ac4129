//! Builds the axis of a field: the ordered candidate values of a condition search.

use std::cmp::Ordering;

use itertools::Itertools;

use crate::design::conditions::{self, Axis};
use crate::expression::{Datum, Expression, Node};
use crate::generate::{Domain, Shape};
use crate::model::observation::Expected;
use crate::model::value::{Kind, Value};
use crate::plan::input::{InputModel, Partition, Position};

/// Maximum number of members of a `list` partition on an axis.
pub const MAX_LIST_MEMBERS: u128 = 500;
/// Number of random members of a text partition on an axis, in addition to texts from the
/// expression.
const TEXT_SAMPLE_COUNT: u64 = 16;

/// Whether an axis extends beyond its partitions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    MembersOnly,
    WithNonMembers,
}

/// Builds axes for the fields that `expression` reads.
pub struct AxisBuilder<'a> {
    pub inputs: InputModel<'a>,
    pub expression: &'a Expression,
}

impl AxisBuilder<'_> {
    /// Builds an axis over all partitions of a field, and the values just outside them.
    pub fn build_full_axis(&self, field_index: usize) -> Axis {
        let start_index = self.inputs.defaults.partition_indexes[field_index];
        let indexes = self.inputs.fields[field_index].partition_indexes.clone();
        self.build_axis(start_index, &indexes.collect_vec(), Extent::WithNonMembers)
    }

    /// Builds an axis of baseline candidates: the example, or else all non-rejected partitions.
    pub fn build_baseline_axis(&self, field_index: usize) -> Axis {
        let InputModel { fields, partitions, defaults, .. } = self.inputs;
        let start_index = defaults.partition_indexes[field_index];
        if let Some(example) = &partitions[start_index].example {
            return Axis::from_list(vec![Some(example.clone())]);
        }
        let indexes = (fields[field_index].partition_indexes.clone())
            .filter(|&index| !partitions[index].has_expected_outcome(Expected::Reject));
        self.build_axis(start_index, &indexes.collect_vec(), Extent::MembersOnly)
    }

    /// Builds an axis over one `level` of a field.
    pub fn build_level_axis(&self, field_index: usize, level: usize) -> Axis {
        match self.inputs.fields[field_index].get_partition_index(level) {
            Some(index) => self.build_axis(index, &[index], Extent::MembersOnly),
            None => Axis::from_list(vec![None]),
        }
    }

    /// Builds an axis over the partitions at `indexes`. It starts at the default value of the
    /// partition at `start_index`.
    fn build_axis(&self, start_index: usize, indexes: &[usize], extent: Extent) -> Axis {
        let InputModel { fields, partitions, defaults, .. } = self.inputs;
        let (field_index, start_value) =
            (partitions[start_index].field_index, &defaults.values[start_index]);
        let is_range = |&index: &usize| partitions[index].get_range_length().is_some();
        if is_range(&start_index)
            || start_value.kind() != Kind::Text && indexes.iter().any(is_range)
        {
            let axis_partitions = indexes.iter().map(|&index| &partitions[index]);
            return build_ordered_axis(axis_partitions, start_value, extent);
        }
        // Members sort first: the search prefers earlier values, and members have a known
        // expectation.
        let candidates = (indexes.iter().flat_map(|&index| self.list_candidates(index, extent)))
            .sorted_by_cached_key(|value| {
                partitions.find_containing_partitions(field_index, value).is_empty()
            });
        let is_null = |node: &Node| matches!(node, Node::Constant(Datum::Null));
        let includes_absence = extent == Extent::WithNonMembers
            && fields[field_index].is_optional
            && self.expression.root().iter_preorder().any(is_null);
        let values = std::iter::once(start_value.clone()).chain(candidates).unique().map(Some);
        Axis::from_list(values.chain(includes_absence.then_some(None)).collect())
    }

    fn list_candidates(&self, partition_index: usize, extent: Extent) -> Vec<Value> {
        let partition = &self.inputs.partitions[partition_index];
        if !matches!(partition.domain.get_shape(), Shape::Text { .. }) {
            return list_members(partition).collect();
        }
        let mut sampler = partition.domain.dealer(0, partition.name.as_str());
        let samples =
            (0..TEXT_SAMPLE_COUNT).map_while(|index| Some(sampler.draw(index).ok()?.value));
        conditions::list_candidate_texts(
            self.expression,
            &self.inputs.defaults.values[partition_index],
        )
        .into_iter()
        .filter(|text| extent == Extent::WithNonMembers || partition.domain.contains(text))
        .chain(samples)
        .collect()
    }
}

/// Returns the first [`MAX_LIST_MEMBERS`] members of `partition`, by rank.
pub fn list_members(partition: &Partition) -> impl Iterator<Item = Value> {
    (0..MAX_LIST_MEMBERS).map_while(|rank| partition.domain.get_value_by_rank(rank))
}

/// A contiguous part of an ordered axis.
enum Segment {
    Range { domain: Domain, length: u128 },
    Single(Value),
}

impl Segment {
    fn len(&self) -> i128 {
        match self {
            Self::Range { length, .. } => *length as i128,
            Self::Single(_) => 1,
        }
    }

    fn get_value(&self, offset: i128) -> Option<Value> {
        match self {
            Self::Range { domain, .. } => domain.get_value_by_rank(offset as u128),
            Self::Single(value) => Some(value.clone()),
        }
    }

    fn find_offset(&self, value: &Value) -> Option<i128> {
        match self {
            Self::Range { domain, .. } => domain.find_rank(value).map(|rank| rank as i128),
            Self::Single(single_value) => (single_value == value).then_some(0),
        }
    }
}

/// A position, and whether a segment lies just below it, at it or just above it.
type SortKey = (Position, Ordering);

fn compute_sort_key(value: &Value) -> Option<SortKey> {
    let position = match (value.kind(), value.as_str()?) {
        (Kind::Number, digits) => Position::Number(digits.parse().ok()?),
        (Kind::Date, date) => Position::Date(date.to_owned()),
        (Kind::Text, _) => return None,
    };
    Some((position, Ordering::Equal))
}

/// Concatenates the numbers or dates of `partitions` in ascending order.
fn build_ordered_axis<'a>(
    partitions: impl Iterator<Item = &'a Partition>,
    start_value: &Value,
    extent: Extent,
) -> Axis {
    let add_sort_key = |value: Value| Some((compute_sort_key(&value)?, value));
    let mut segments: Vec<(SortKey, Segment)> = Vec::new();
    let mut single_values = Vec::from_iter(add_sort_key(start_value.clone()));
    for partition in partitions {
        let Some((length, (min, max))) = partition.get_range_length().zip(partition.bounds.clone())
        else {
            single_values.extend(list_members(partition).filter_map(add_sort_key));
            continue;
        };
        let range = Segment::Range { domain: partition.domain.clone(), length };
        segments.push(((min.clone(), Ordering::Equal), range));
        if extent == Extent::WithNonMembers {
            let sort_keys = [(min, Ordering::Less), (max, Ordering::Greater)];
            single_values.extend(sort_keys.into_iter().zip(partition.list_adjacent_values()));
        }
    }
    single_values
        .retain(|(_, value)| segments.iter().all(|(_, range)| range.find_offset(value).is_none()));
    let single_values = single_values.into_iter().unique_by(|(_, value)| value.clone());
    segments.extend(single_values.map(|(sort_key, value)| (sort_key, Segment::Single(value))));
    segments.sort_by(|(left, _), (right, _)| left.cmp(right));
    let segments = segments.into_iter().map(|(_, segment)| segment).collect_vec();
    let offsets = (segments.iter())
        .scan(0, |next_offset, segment| {
            Some(std::mem::replace(next_offset, *next_offset + segment.len()))
        })
        .collect_vec();
    let length = segments.iter().map(Segment::len).sum();
    let start = (segments.iter().zip(&offsets))
        .find_map(|(segment, offset)| Some(offset + segment.find_offset(start_value)?));
    Axis::from_ordered(length, start.unwrap_or_default(), move |position| {
        let index = offsets.partition_point(|&offset| offset <= position).checked_sub(1)?;
        segments[index].get_value(position - offsets[index])
    })
}
