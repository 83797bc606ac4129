//! Computes the branch distance (Korel; Tracey) of a subexpression from an expected boolean result.

use bstr::ByteSlice;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime};

use super::datum::Datum;
use super::evaluate::{Scope, evaluate_relation};
use super::limits::MAX_EDIT_DISTANCE_BYTES;
use super::operator::Relation;
use super::regex_distance::compute_regex_distance;
use super::tree::{LoopKind, Node};
use crate::model::error::Result;

/// The branch distance of an unsatisfied condition that provides no gradient.
const UNIT_DISTANCE: f64 = 1.0;
/// The distance added for a term that fails to evaluate, when other terms have a distance.
const ERROR_PENALTY: f64 = 1e6;

impl<'a> Scope<'a> {
    /// Computes the branch distance of `node`, which is 0 exactly when it evaluates to `expected`.
    pub fn compute_distance(&mut self, node: &'a Node, expected: bool) -> Result<f64> {
        match node {
            Node::Not(operand) => self.compute_distance(operand, !expected),
            Node::And(terms) | Node::Or(terms) => {
                let requires_all = matches!(node, Node::And(_)) == expected;
                let distances = terms.iter().map(|term| self.compute_distance(term, expected));
                combine_distances(requires_all, distances)
            }
            Node::Loop(kind @ (LoopKind::All | LoopKind::Exists), _, operands) => {
                let [list, body] = &**operands;
                let elements = self.evaluate_loop_elements(list)?;
                let distances = elements.iter().map(|element| {
                    self.run_iteration(element, |scope| scope.compute_distance(body, expected))
                });
                combine_distances((*kind == LoopKind::All) == expected, distances)
            }
            Node::Choice(operands) => {
                let branch = self.select_branch(operands)?;
                self.compute_distance(branch, expected)
            }
            Node::Compare(relation, operands) => {
                let (left, right) = self.evaluate_pair(operands)?;
                let relation = if expected { *relation } else { relation.to_negated() };
                compute_relation_distance(relation, &left, &right)
            }
            Node::In(operands) if expected => {
                let (item, list) = self.evaluate_pair(operands)?;
                let elements = list.to_elements()?;
                let distances = elements
                    .iter()
                    .map(|element| compute_relation_distance(Relation::Equal, &item, element));
                combine_distances(false, distances)
            }
            Node::Matches(text, regex) => {
                let text = self.evaluate_node(text)?;
                Ok(compute_regex_distance(regex, &text.to_text()?, expected, &mut self.cell_count))
            }
            Node::Call(function, arguments) => {
                let arguments = self.evaluate_nodes(arguments)?;
                match function.evaluate_call(&arguments)?.to_bool()? {
                    actual if actual == expected => Ok(0.0),
                    true => Ok(UNIT_DISTANCE),
                    false => Ok(function.estimate_distance(&arguments)?.max(1) as f64),
                }
            }
            _ => Ok(if self.evaluate_bool(node)? == expected { 0.0 } else { UNIT_DISTANCE }),
        }
    }
}

/// Returns the sum of `distances` if `requires_all`, otherwise their minimum.
fn combine_distances(
    requires_all: bool,
    distances: impl Iterator<Item = Result<f64>>,
) -> Result<f64> {
    let mut combined_distance: Option<f64> = None;
    let mut first_error = None;
    for result in distances {
        match result {
            Ok(distance) if requires_all => {
                combined_distance = Some(combined_distance.unwrap_or(0.0) + distance)
            }
            Ok(0.0) => return Ok(0.0),
            Ok(distance) => {
                combined_distance = Some(
                    combined_distance.map_or(distance, |min_distance| min_distance.min(distance)),
                )
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    match (combined_distance, first_error) {
        (None | Some(0.0), Some(error)) => Err(error),
        (Some(combined_distance), Some(_)) if requires_all => Ok(combined_distance + ERROR_PENALTY),
        (Some(combined_distance), _) => Ok(combined_distance),
        (None, None) => Ok(if requires_all { 0.0 } else { UNIT_DISTANCE }),
    }
}

/// Returns a distance that is 0 exactly when `left relation right` is true.
fn compute_relation_distance(relation: Relation, left: &Datum, right: &Datum) -> Result<f64> {
    if evaluate_relation(relation, left, right)? {
        return Ok(0.0);
    }
    let texts = left.as_bytes().zip(right.as_bytes());
    let difference = compute_abs_difference(left, right).unwrap_or_else(|| match texts {
        Some((a, b)) if relation == Relation::Equal => compute_edit_distance(a, b) as f64,
        Some((a, b)) => (compute_sort_key(a) - compute_sort_key(b)).abs(),
        None => UNIT_DISTANCE,
    });
    let is_strict = matches!(relation, Relation::Less | Relation::Greater | Relation::Unequal);
    Ok(if is_strict { difference + UNIT_DISTANCE } else { difference.max(f64::MIN_POSITIVE) })
}

/// Returns the absolute difference of two numbers, or of two ISO dates or times in days.
pub fn compute_abs_difference(left: &Datum, right: &Datum) -> Option<f64> {
    const SECONDS_PER_DAY: f64 = 86_400.0;
    if let Some((a, b)) = left.to_number_pair(right) {
        return Some(a.compute_abs_difference(b));
    }
    let duration = parse_date_time(left)? - parse_date_time(right)?;
    Some(duration.as_seconds_f64().abs() / SECONDS_PER_DAY)
}

fn parse_date_time(datum: &Datum) -> Option<NaiveDateTime> {
    let text = datum.as_bytes()?.to_str().ok()?;
    let (date, time) =
        NaiveDate::parse_and_remainder(text, "%Y-%m-%d").unwrap_or((NaiveDate::default(), text));
    let time = time.trim_start_matches(['T', ' ']);
    let is_midnight = time.is_empty() && text.len() > 1;
    Some(date.and_time(if is_midnight { NaiveTime::MIN } else { time.parse().ok()? }))
}

/// Returns the Levenshtein distance, or for long texts the Hamming distance plus the length difference.
fn compute_edit_distance(a: &[u8], b: &[u8]) -> usize {
    if a.len().max(b.len()) <= MAX_EDIT_DISTANCE_BYTES {
        return strsim::levenshtein(&a.to_str_lossy(), &b.to_str_lossy());
    }
    a.iter().zip(b).filter(|(a, b)| a != b).count() + a.len().abs_diff(b.len())
}

/// Interprets the first 6 bytes of `text` as base-256 digits. The resulting key approximates
/// lexicographic order.
fn compute_sort_key(text: &[u8]) -> f64 {
    text.iter().take(6).rev().fold(0.0, |fraction, &byte| f64::from(byte) + fraction / 256.0)
}
