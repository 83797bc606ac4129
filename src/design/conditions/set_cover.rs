//! Selects a small set of points that satisfies every goal, by greedy set cover with restarts.

use std::cmp::Reverse;

use itertools::Itertools;

use super::search::PointSearch;
use crate::expression::Node;

/// The maximum number of first points from which the greedy cover is run.
const MAX_ATTEMPTS: usize = 48;

/// A coverage goal that some test must satisfy.
pub struct Goal {
    /// The formula that a satisfying point must make true.
    pub formula: Node,
    /// The operands of a comparison, and the maximum distance between them.
    pub max_gap: Option<([Node; 2], f64)>,
    /// A variable's slot, and the number of its distinct values that must satisfy the goal.
    pub distinct_values: Option<(usize, usize)>,
    /// The text that reports the goal as a purpose of a test.
    pub description: Option<String>,
    /// Whether `description` is reported only for a test that is essential to no major goal.
    pub is_minor: bool,
    /// Whether each point evaluated so far satisfies the goal, by point index.
    pub is_satisfied_at: Vec<bool>,
}

impl Goal {
    pub fn new(formula: Node, description: Option<String>) -> Self {
        Self {
            formula,
            max_gap: None,
            distinct_values: None,
            description,
            is_minor: false,
            is_satisfied_at: Vec::new(),
        }
    }

    fn evaluate_new_points(&mut self, search: &PointSearch) {
        for point_index in self.is_satisfied_at.len()..search.len() {
            let is_within_gap = |(operands, max_gap): &([Node; 2], f64)| {
                search.measure_gap(operands, point_index).is_some_and(|gap| gap <= *max_gap)
            };
            self.is_satisfied_at.push(
                self.max_gap.as_ref().is_none_or(is_within_gap)
                    && search.is_satisfied_at(&self.formula, point_index),
            );
        }
    }

    /// Returns the number of tests that the goal needs in addition to `selected_points`.
    fn count_missing_tests(
        &self,
        selected_points: impl Iterator<Item = usize>,
        search: &PointSearch,
    ) -> usize {
        let mut satisfying_points =
            selected_points.filter(|&point_index| self.is_satisfied_at[point_index]);
        match self.distinct_values {
            Some((slot, required_count)) => required_count.saturating_sub(
                satisfying_points
                    .unique_by(|&point_index| search.get_coordinates(point_index)[slot])
                    .count(),
            ),
            None => usize::from(satisfying_points.next().is_none()),
        }
    }
}

/// Returns `fixed_points` plus the smallest set of points found that satisfies all `goals`, sorted
/// by coordinates.
pub fn select_points(
    goals: &mut [Goal],
    fixed_points: &[usize],
    search: &PointSearch,
) -> Vec<usize> {
    goals.iter_mut().for_each(|goal| goal.evaluate_new_points(search));
    // Goals with the fewest satisfying points are covered first.
    let sorted_goals = goals.iter().sorted_by_cached_key(|goal| {
        goal.is_satisfied_at.iter().filter(|is_satisfied| **is_satisfied).count()
    });
    let goals = sorted_goals.collect_vec();
    let rank_point = |&point_index: &usize| {
        Reverse(goals.iter().filter(|goal| goal.is_satisfied_at[point_index]).count())
    };
    let first_points = (0..search.len()).sorted_by_cached_key(rank_point).take(MAX_ATTEMPTS);
    let covers = first_points.map(|first_point_index| {
        remove_redundant_points(
            &goals,
            complete_cover(&goals, [fixed_points, &[first_point_index]].concat(), search),
            fixed_points.len(),
            search,
        )
    });
    let mut best_cover = covers.min_by_key(Vec::len).unwrap_or_default();
    best_cover.sort_by_key(|&point_index| search.get_coordinates(point_index));
    best_cover
}

fn complete_cover(
    goals: &[&Goal],
    mut selected_points: Vec<usize>,
    search: &PointSearch,
) -> Vec<usize> {
    let mut pending_goals = goals.to_vec();
    pending_goals
        .retain(|goal| goal.count_missing_tests(selected_points.iter().copied(), search) > 0);
    while let Some(&next_goal) = pending_goals.first() {
        let contributes_to_goal = |goal: &Goal, point_index: usize| {
            let is_new = |(slot, _)| {
                let get_coordinate = |point_index| search.get_coordinates(point_index)[slot];
                !selected_points.iter().any(|&other_index| {
                    goal.is_satisfied_at[other_index]
                        && get_coordinate(other_index) == get_coordinate(point_index)
                })
            };
            goal.is_satisfied_at[point_index] && goal.distinct_values.is_none_or(is_new)
        };
        let compute_gain = |&point_index: &usize| {
            Reverse(
                pending_goals.iter().filter(|goal| contributes_to_goal(goal, point_index)).count(),
            )
        };
        let Some(point_index) = (0..search.len())
            .filter(|&candidate_index| contributes_to_goal(next_goal, candidate_index))
            .min_by_key(compute_gain)
        else {
            pending_goals.remove(0);
            continue;
        };
        selected_points.push(point_index);
        pending_goals.retain(|goal| {
            !goal.is_satisfied_at[point_index]
                || goal.count_missing_tests(selected_points.iter().copied(), search) > 0
        });
    }
    selected_points
}

/// Removes each point after the first `fixed_count` whose goals the other points satisfy.
fn remove_redundant_points(
    goals: &[&Goal],
    mut selected_points: Vec<usize>,
    fixed_count: usize,
    search: &PointSearch,
) -> Vec<usize> {
    for index in (fixed_count..selected_points.len()).rev() {
        let point_index = selected_points.remove(index);
        let is_unsatisfied = |goal: &&Goal| {
            goal.is_satisfied_at[point_index]
                && goal.count_missing_tests(selected_points.iter().copied(), search) > 0
        };
        if goals.iter().any(is_unsatisfied) {
            selected_points.insert(index, point_index);
        }
    }
    selected_points
}

/// Returns the descriptions of the goals to report for each of `selected_points`.
pub fn describe_points(
    goals: &[Goal],
    selected_points: &[usize],
    search: &PointSearch,
) -> Vec<Vec<String>> {
    let describe_point = |&point_index: &usize| {
        let list_descriptions = |should_include: &dyn Fn(&Goal) -> bool| {
            let satisfied_goals = goals
                .iter()
                .filter(|goal| goal.is_satisfied_at[point_index] && should_include(goal));
            satisfied_goals.filter_map(|goal| goal.description.clone()).unique().collect_vec()
        };
        let iter_other_points =
            || selected_points.iter().copied().filter(|&other_index| other_index != point_index);
        let is_essential = |goal: &Goal| goal.count_missing_tests(iter_other_points(), search) > 0;
        let filters: [&dyn Fn(&Goal) -> bool; 3] =
            [&|goal| !goal.is_minor && is_essential(goal), &is_essential, &|_| true];
        filters
            .into_iter()
            .map(list_descriptions)
            .find(|descriptions| !descriptions.is_empty())
            .unwrap_or_default()
    };
    selected_points.iter().map(describe_point).collect()
}
