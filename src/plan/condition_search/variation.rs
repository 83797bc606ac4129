//! Replaces a value with another member of its partition while a predicate stays true.

use itertools::Itertools;

use super::axis::list_members;
use crate::generate::{Domain, Shape};
use crate::model::bisect::find_last_true_index_exponentially;
use crate::model::value::{Value, Values};
use crate::plan::input::Partition;

/// Maximum number of consecutive ranks to try, since a `where` filter may exclude most of them.
const MAX_RANK_ATTEMPTS: u128 = 64;
/// Maximum number of characters of the candidate that are spliced into the current text.
const MAX_SPLICED_CHARS: usize = 64;

/// Sets `field_name` in `values` to `candidate` if the result `is_acceptable`, or else to an
/// acceptable member of `partition` derived from `candidate` and the current value. Keeps the
/// current value if there is none.
pub fn vary_value(
    values: &mut Values,
    field_name: &str,
    partition: &Partition,
    candidate: Value,
    is_acceptable: impl Fn(&Values) -> bool,
) {
    let domain = &partition.domain;
    let Some(current_value) = values.get(field_name).cloned() else { return };
    let mut try_value = |value: &Value| {
        values.set(field_name, Some(value.clone()));
        is_acceptable(values)
    };
    let replacement = match domain.get_shape() {
        _ if try_value(&candidate) => Some(candidate),
        Shape::Ordered { len } => {
            find_value_in_interval(domain, len, &current_value, &candidate, try_value)
        }
        Shape::Text { .. } => splice_texts(&current_value, &candidate)
            .into_iter()
            .find(|text| domain.contains(text) && try_value(text)),
        Shape::Listed => {
            let acceptable_values = list_members(partition).filter(try_value).collect_vec();
            let rank = list_members(partition).position(|member| member == candidate);
            let index = rank.unwrap_or_default().checked_rem(acceptable_values.len());
            index.map(|index| acceptable_values[index].clone())
        }
    };
    values.set(field_name, replacement.or(Some(current_value)));
}

/// Finds the interval of acceptable ranks around `current_value`, and returns the member of that
/// interval that the rank of `candidate` selects. `length` is the number of ranks in `domain`.
fn find_value_in_interval(
    domain: &Domain,
    length: u128,
    current_value: &Value,
    candidate: &Value,
    mut is_acceptable: impl FnMut(&Value) -> bool,
) -> Option<Value> {
    let (rank, candidate_rank) = (domain.find_rank(current_value)?, domain.find_rank(candidate)?);
    let mut try_rank =
        |rank| domain.get_value_by_rank(rank).is_some_and(|value| is_acceptable(&value));
    let min_rank =
        rank - find_last_true_index_exponentially(rank, |distance| try_rank(rank - distance));
    let max_rank = rank
        + find_last_true_index_exponentially(length - 1 - rank, |distance| {
            try_rank(rank + distance)
        });
    (0..MAX_RANK_ATTEMPTS)
        .filter_map(|attempt_index| {
            domain.get_value_by_rank(
                min_rank + (candidate_rank + attempt_index) % (max_rank - min_rank + 1),
            )
        })
        .find(|value| domain.contains(value) && is_acceptable(value))
}

/// Returns texts that contain a prefix of `candidate`, longest prefix first: alone, overwriting
/// either end of `current_value`, and added to either end.
fn splice_texts(current_value: &Value, candidate: &Value) -> Vec<Value> {
    let current_value = current_value.as_str().unwrap_or_default().chars().collect_vec();
    let candidate =
        candidate.as_str().unwrap_or_default().chars().take(MAX_SPLICED_CHARS).collect_vec();
    let splice_prefix = |length: usize| {
        let (prefix, retained_char_count) =
            (&candidate[..length], current_value.len().saturating_sub(length));
        let (head, tail) = (
            &current_value[..retained_char_count],
            &current_value[current_value.len() - retained_char_count..],
        );
        [
            [prefix, &[]],
            [prefix, tail],
            [head, prefix],
            [&current_value, prefix],
            [prefix, &current_value],
        ]
        .map(|parts| Value::text(String::from_iter(parts.concat())))
    };
    (1..=candidate.len()).rev().flat_map(splice_prefix).collect()
}
