//! The branch distance of `matches`: the number of edits between a text and a match of a regex.

use bstr::ByteSlice;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

use super::limits::MAX_EDIT_DISTANCE_BYTES;
use crate::unicode::regex::Regex;

/// Maximum number of table cells computed for one distance.
const MAX_CELLS: usize = 200_000;

/// Returns the number of edits that make `regex` match `text` if `expects_match`, otherwise the
/// number of matches. Adds the number of table cells computed to `cell_count`.
pub fn compute_regex_distance(
    regex: &Regex,
    text: &[u8],
    expects_match: bool,
    cell_count: &mut usize,
) -> f64 {
    if !expects_match {
        return regex.count_matches(text) as f64;
    }
    if regex.is_match(text) {
        return 0.0;
    }
    if text.len() > MAX_EDIT_DISTANCE_BYTES || matches!(regex.hir().kind(), HirKind::Class(_)) {
        return 1.0;
    }
    let mut alignment = Alignment { text: text.chars().collect(), cell_count: 0 };
    let costs = alignment.align_node(regex.hir(), vec![0; alignment.text.len() + 1]);
    *cell_count += alignment.cell_count;
    f64::from(costs.into_iter().min().unwrap_or_default().max(1))
}

/// Approximate matching (Myers and Miller). `costs[i]` is the minimum number of edits with which the
/// part of the regex processed so far ends after `i` characters of `text`.
struct Alignment {
    text: Vec<char>,
    cell_count: usize,
}

impl Alignment {
    /// Returns the costs after `node`, given the `costs` before it.
    fn align_node(&mut self, node: &Hir, costs: Vec<u32>) -> Vec<u32> {
        self.cell_count += costs.len();
        if self.cell_count > MAX_CELLS {
            return costs;
        }
        match node.kind() {
            HirKind::Literal(literal) => literal
                .0
                .chars()
                .fold(costs, |costs, expected| self.align_char(&costs, |c| c == expected)),
            HirKind::Class(Class::Unicode(class)) => self.align_char(&costs, |c| {
                let index = class.ranges().partition_point(|range| range.end() < c);
                class.ranges().get(index).is_some_and(|range| range.start() <= c)
            }),
            HirKind::Class(Class::Bytes(_)) => self.align_char(&costs, |_| true),
            HirKind::Look(Look::Start) => {
                (0..costs.len() as u32).map(|prefix_length| costs[0] + prefix_length).collect()
            }
            HirKind::Look(Look::End) => costs
                .iter()
                .zip((0..costs.len() as u32).rev())
                .map(|(cost, suffix_length)| cost + suffix_length)
                .collect(),
            HirKind::Look(_) | HirKind::Empty => costs,
            HirKind::Capture(group) => self.align_node(&group.sub, costs),
            HirKind::Concat(items) => {
                items.iter().fold(costs, |costs, item| self.align_node(item, costs))
            }
            HirKind::Alternation(branches) => {
                let results = branches.iter().map(|branch| self.align_node(branch, costs.clone()));
                results.reduce(|a, b| merge_costs(&a, &b)).unwrap_or(costs)
            }
            HirKind::Repetition(repetition) => {
                let body = &repetition.sub;
                let mut costs =
                    (0..repetition.min).fold(costs, |costs, _| self.align_node(body, costs));
                for _ in repetition.min..repetition.max.unwrap_or(u32::MAX) {
                    let next_costs = merge_costs(&costs, &self.align_node(body, costs.clone()));
                    if next_costs == costs {
                        break;
                    }
                    costs = next_costs;
                }
                costs
            }
        }
    }

    /// Returns the costs after one character of the regex, which is matched, substituted or inserted.
    fn align_char(&self, costs: &[u32], is_match: impl Fn(char) -> bool) -> Vec<u32> {
        let mut next_costs = vec![costs[0] + 1];
        for (index, &c) in self.text.iter().enumerate() {
            let diagonal_cost = costs[index] + u32::from(!is_match(c));
            next_costs.push(diagonal_cost.min(costs[index + 1] + 1).min(next_costs[index] + 1));
        }
        next_costs
    }
}

/// Returns the element-wise minimum of `a` and `b`.
fn merge_costs(a: &[u32], b: &[u32]) -> Vec<u32> {
    a.iter().zip(b).map(|(a, b)| *a.min(b)).collect()
}
