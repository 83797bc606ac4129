//! Finds values that are in two partitions with different expectations.

use std::borrow::Borrow;
use std::cell::LazyCell;

use itertools::Itertools;

use super::outline::{TextOutline, parse_number};
use super::warning::{LintKind, Warning, quote_value};
use crate::generate::Shape;
use crate::model::bisect::find_first_true_index;
use crate::model::value::Value;
use crate::plan::input::{Partition, PartitionKind, Position};

/// Maximum number of random members of a partition that are looked up in the others.
const MAX_SAMPLES: u64 = 200;
/// Maximum total size in bytes of the sampled members of one partition.
const MAX_SAMPLE_BYTES: usize = 1 << 20;
/// Maximum number of consecutive members scanned in ranges that have different steps.
const MAX_SCANNED_MEMBERS: u128 = 10_000;

/// Returns the overlaps among `partitions`, which are of one field and have `default_values`.
pub fn find_overlaps(partitions: &[Partition], default_values: &[Value]) -> Vec<Warning> {
    if partitions.iter().map(|partition| &partition.expectation).all_equal() {
        return Vec::new();
    }
    let candidates = (partitions.iter().zip(default_values))
        .map(|(partition, default_value)| {
            LazyCell::new(move || list_candidates(partition, default_value))
        })
        .collect_vec();
    let check_pair = |(left_level, right_level): (usize, usize)| {
        let (left, right) = (&partitions[left_level], &partitions[right_level]);
        let shared_value = if are_disjoint_number_ranges(left, right) {
            let explicit_values = [left, right]
                .into_iter()
                .flat_map(|partition| partition.static_values.iter().chain(&partition.example));
            find_shared_value(explicit_values, right, left)
        } else {
            find_shared_value(candidates[left_level].iter(), left, right)
                .or_else(|| find_shared_value(candidates[right_level].iter(), right, left))
                .or_else(|| {
                    let constructed_values = (build_shared_texts(left, right).into_iter())
                        .chain(scan_range(left, right))
                        .chain(scan_range(right, left));
                    find_shared_value(constructed_values, left, right)
                })
        };
        Some(build_warning(left, right, shared_value?))
    };
    (0..partitions.len())
        .tuple_combinations::<(_, _)>()
        .filter(|&(left, right)| partitions[left].expectation != partitions[right].expectation)
        .filter_map(check_pair)
        .collect()
}

/// Returns the first of `values` that both partitions contain. `other` is tested first, since the
/// values usually come from `source`.
fn find_shared_value(
    mut values: impl Iterator<Item = impl Borrow<Value>>,
    source: &Partition,
    other: &Partition,
) -> Option<Value> {
    values.find_map(|value| {
        let value = value.borrow();
        (other.contains(value) && source.contains(value)).then(|| value.clone())
    })
}

fn build_warning(left: &Partition, right: &Partition, shared_value: Value) -> Warning {
    let conflict = match (left.expectation.expected, right.expectation.expected) {
        (first, second) if first == second => "different rejections".to_owned(),
        (first, second) => format!("{first} and {second}"),
    };
    let message = format!(
        "{} and {} both contain {}, and expect {conflict}",
        left.name,
        right.name,
        quote_value(&shared_value)
    );
    Warning::new(LintKind::Overlap, [left, right], Some(shared_value), message)
}

fn are_disjoint_number_ranges(left: &Partition, right: &Partition) -> bool {
    use Position::Number;
    match (&left.bounds, &right.bounds) {
        (
            Some((Number(left_min), Number(left_max))),
            Some((Number(right_min), Number(right_max))),
        ) => left_max < right_min || right_max < left_min,
        _ => false,
    }
}

/// Returns the values of `partition` that another partition is most likely to contain.
fn list_candidates(partition: &Partition, default_value: &Value) -> Vec<Value> {
    let domain = &partition.domain;
    let mut candidates = [
        vec![default_value.clone()],
        partition.static_values.clone(),
        domain.list_boundary_values(),
    ]
    .concat();
    if let Shape::Listed = domain.get_shape() {
        if partition.kind == PartitionKind::Generated {
            candidates.extend((0..).map_while(|rank| domain.get_value_by_rank(rank)));
        }
        return candidates;
    }
    let (mut sampler, mut byte_count) = (domain.dealer(0, partition.name.as_str()), 0);
    let samples = (0..MAX_SAMPLES).map_while(|index| Some(sampler.draw(index).ok()?.value));
    candidates.extend(samples.take_while(|value| {
        byte_count += value.bytes().len();
        byte_count <= MAX_SAMPLE_BYTES
    }));
    candidates.extend(domain.list_problem_values());
    candidates
}

/// Builds texts that repeat the first or the last character common to `left` and `right`, up to the
/// minimum length of each partition.
fn build_shared_texts(left: &Partition, right: &Partition) -> Vec<Value> {
    let [Some(left), Some(right)] = [left, right].map(TextOutline::from_partition) else {
        return Vec::new();
    };
    let shared_chars = left.chars.intersection(right.chars);
    let repeat_char = |(c, outline): (char, &TextOutline)| {
        let text = c.to_string();
        let repeat_count =
            outline.min_length.max(1).div_ceil(outline.unit.measure(text.as_bytes()));
        Value::text(text.repeat(repeat_count))
    };
    let chars = [shared_chars.iter().next(), shared_chars.iter().next_back()].into_iter().flatten();
    chars.cartesian_product([&left, &right]).map(repeat_char).collect()
}

/// Returns consecutive members of the number range `source`, from the minimum of `other` upward.
fn scan_range<'a>(
    source: &'a Partition,
    other: &Partition,
) -> impl Iterator<Item = Value> + use<'a> {
    let other_min = other.domain.get_value_by_rank(0).as_ref().and_then(parse_number);
    let length = other_min.and(source.get_range_length()).unwrap_or_default();
    let get_number = |rank| source.domain.get_value_by_rank(rank).as_ref().and_then(parse_number);
    let start = find_first_true_index(0..length, |rank| get_number(rank) >= other_min);
    (start..length.min(start + MAX_SCANNED_MEMBERS))
        .filter_map(|rank| source.domain.get_value_by_rank(rank))
}
