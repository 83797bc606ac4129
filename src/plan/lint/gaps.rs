//! Finds values and text lengths between two partitions of a field that no partition contains.

use super::outline::{TextOutline, parse_number};
use super::warning::{LintKind, Warning, quote_value};
use crate::model::value::Value;
use crate::plan::input::Partition;

/// Returns the gaps between the number or date ranges in `partitions`, which are of one field.
pub fn find_range_gaps(partitions: &[Partition]) -> Vec<Warning> {
    let intervals = partitions
        .iter()
        .filter_map(|partition| partition.bounds.as_ref().map(|(min, max)| (min, max, partition)));
    list_consecutive_pairs(intervals.collect())
        .into_iter()
        .filter_map(|[lower_partition, upper_partition]| {
            check_range_gap(lower_partition, upper_partition, partitions)
        })
        .collect()
}

/// Returns the gaps between the length ranges of the text in `partitions`, which are of one field.
pub fn find_length_gaps(partitions: &[Partition]) -> Vec<Warning> {
    let intervals = partitions.iter().filter_map(|partition| {
        let outline = TextOutline::from_partition(partition)?;
        Some((outline.min_length, outline.max_length, partition))
    });
    list_consecutive_pairs(intervals.collect())
        .into_iter()
        .filter_map(|[shorter_partition, longer_partition]| {
            check_length_gap(shorter_partition, longer_partition)
        })
        .collect()
}

/// Takes (start, end, partition) `intervals`, and returns in ascending order each pair of
/// partitions whose intervals are disjoint and have no other interval between them.
fn list_consecutive_pairs<K: Ord + Copy>(
    mut intervals: Vec<(K, K, &Partition)>,
) -> Vec<[&Partition; 2]> {
    intervals.sort_by_key(|&(start, ..)| start);
    let mut highest_interval: Option<(K, &Partition)> = None;
    let mut pairs = Vec::new();
    for (start, end, partition) in intervals {
        if let Some((_, previous_partition)) =
            highest_interval.filter(|&(highest_end, _)| highest_end < start)
        {
            pairs.push([previous_partition, partition]);
        }
        highest_interval = highest_interval
            .filter(|&(highest_end, _)| highest_end >= end)
            .or(Some((end, partition)));
    }
    pairs
}

fn check_range_gap(
    lower_partition: &Partition,
    upper_partition: &Partition,
    field_partitions: &[Partition],
) -> Option<Warning> {
    let lower_max =
        lower_partition.domain.get_value_by_rank(lower_partition.get_range_length()? - 1)?;
    let upper_min = upper_partition.domain.get_value_by_rank(0)?;
    let value_above_lower = lower_partition.list_adjacent_values().last()?;
    let value_below_upper = upper_partition.list_adjacent_values().next()?;
    let is_uncovered =
        |value: &Value| !field_partitions.iter().any(|partition| partition.contains(value));
    let is_between = |value: &Value| match [&lower_max, value, &upper_min].map(parse_number) {
        [Some(low), Some(number), Some(high)] => low < number && number < high,
        // Formatted dates cannot be ordered, so both adjacent values must be uncovered.
        _ => {
            lower_max.kind() == upper_min.kind()
                && is_uncovered(&value_above_lower)
                && is_uncovered(&value_below_upper)
        }
    };
    let uncovered_value = [&value_above_lower, &value_below_upper]
        .into_iter()
        .find(|value| is_between(value) && is_uncovered(value))?;
    let message = format!(
        "no partition contains {}: {} ends at {} and {} starts at {}",
        quote_value(uncovered_value),
        lower_partition.name,
        quote_value(&lower_max),
        upper_partition.name,
        quote_value(&upper_min)
    );
    Some(Warning::new(
        LintKind::Gap,
        [lower_partition, upper_partition],
        Some(uncovered_value.clone()),
        message,
    ))
}

fn check_length_gap(
    shorter_partition: &Partition,
    longer_partition: &Partition,
) -> Option<Warning> {
    let TextOutline { max_length, unit, .. } = TextOutline::from_partition(shorter_partition)?;
    let TextOutline { min_length, unit: longer_unit, .. } =
        TextOutline::from_partition(longer_partition)?;
    let lengths = match min_length - max_length {
        _ if unit != longer_unit => return None,
        1 => return None,
        2 => unit.format_length(max_length + 1),
        _ => format!("{} to {}", max_length + 1, unit.format_length(min_length - 1)),
    };
    let message = format!(
        "no partition contains text of {lengths}, between {} and {}",
        shorter_partition.name, longer_partition.name
    );
    Some(Warning::new(LintKind::Gap, [shorter_partition, longer_partition], None, message))
}
