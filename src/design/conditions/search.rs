//! Finds values that satisfy a formula, using Korel's alternating variable method on branch
//! distance, diagonal moves for equations, and Morris's breakout weights to escape local minima.

use std::collections::HashMap;

use itertools::Itertools;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::axis::Axis;
use super::objective::{Coordinates, ERROR_DISTANCE, Objective, Point, measure_operand_gap};
use crate::expression::{Datum, Expression, Node};
use crate::model::error::{Error, Result};
use crate::model::value::{Value, Values};

/// The maximum number of steps in one search.
const MAX_STEPS: u32 = 4_000;
/// After this many failed searches the rule is assumed to have redundant conditions, and later
/// searches get an eighth of `MAX_STEPS`.
const MAX_FULL_BUDGET_FAILURES: u32 = 40;
/// The number of local minima between random restarts.
const RESTART_INTERVAL: u32 = 5;
/// The maximum number of diagonal directions tried at a local minimum.
const MAX_DIAGONALS: usize = 10;
/// The maximum number of points in a space that is searched exhaustively.
const MAX_EXHAUSTIVE_POINTS: i128 = 256;
/// The distance at which `f64` rounding can absorb a step of 1.
const PRECISION_LIMIT: f64 = (1_u64 << 52) as f64;

/// The slots of the variables to move together, each with its stride.
type Direction = Vec<(usize, i128)>;

/// Constraints on the variables in `slots` that are not part of the rule, such as a plan's
/// constraints.
pub struct ExternalConstraints<'a> {
    pub slots: Vec<usize>,
    pub check_presence: Box<PresenceCheck<'a>>,
}

/// Maps the values of the constrained variables to whether each is present or must be absent.
/// Returns `None` if the values violate the constraints.
type PresenceCheck<'a> = dyn Fn(&[Option<Value>]) -> Option<Vec<bool>> + 'a;

/// The search state, with the points found so far. Points are identified by index, and the rule
/// evaluates without error at each.
pub struct PointSearch<'a> {
    rule: &'a Expression,
    axes: &'a [Axis],
    constraints: Option<&'a ExternalConstraints<'a>>,
    points: Vec<Point>,
    point_indexes: HashMap<Coordinates, usize>,
    rng: ChaCha8Rng,
    step_count: u32,
    failure_count: u32,
}

impl<'a> PointSearch<'a> {
    /// Creates a search for `rule`. Fails if no point is found at which `rule` can be evaluated, as
    /// when it compares text with a number.
    pub fn new(
        rule: &'a Expression,
        axes: &'a [Axis],
        constraints: Option<&'a ExternalConstraints>,
    ) -> Result<Self> {
        let rng = ChaCha8Rng::from_seed([0; 32]);
        let mut search = Self {
            rule,
            axes,
            constraints,
            points: Vec::new(),
            point_indexes: HashMap::new(),
            rng,
            step_count: 0,
            failure_count: 0,
        };
        let start_point = search.build_start_point();
        if search.store_point(start_point.clone()).is_some()
            || search.find_point(&search.build_definedness_formula()).is_some()
        {
            return Ok(search);
        }
        let error = rule.holds(&search.build_named_values(&start_point)).err();
        Err(error.unwrap_or_else(|| Error::new(format!("`{rule}` cannot be evaluated"))))
    }

    pub fn len(&self) -> usize {
        self.points.len()
    }

    pub fn get_values(&self, point_index: usize) -> Values {
        self.build_named_values(&self.points[point_index])
    }

    /// Returns the coordinates of the point at `point_index`. Coordinates sort in the order of the
    /// values.
    pub fn get_coordinates(&self, point_index: usize) -> &[i128] {
        &self.points[point_index].coordinates
    }

    pub fn is_satisfied_at(&self, formula: &Node, point_index: usize) -> bool {
        self.points[point_index].satisfies(formula)
    }

    pub fn evaluate_node<'s>(&'s self, node: &'s Node, point_index: usize) -> Option<Datum<'s>> {
        self.points[point_index].create_scope().evaluate_node(node).ok()
    }

    /// Returns the distance between the `operands` of a comparison for the point at `point_index`,
    /// if they are numbers or dates.
    pub fn measure_gap(&self, operands: &[Node; 2], point_index: usize) -> Option<f64> {
        measure_operand_gap(operands, &self.points[point_index])
    }

    /// Returns the most recent stored point that satisfies `formula`, or else searches from the
    /// stored point with the lowest cost.
    pub fn find_point(&mut self, formula: &Node) -> Option<usize> {
        let known_point_index =
            (0..self.len()).rev().find(|&point_index| self.is_satisfied_at(formula, point_index));
        known_point_index.or_else(|| {
            let objective = Objective::new(formula);
            let costs =
                self.points.iter().rev().map(|point| (objective.compute_cost(point), point));
            let nearest_point =
                costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, point)| point.clone());
            self.solve_formula(formula, nearest_point.unwrap_or_else(|| self.build_start_point()))
        })
    }

    /// Searches for a point that satisfies `formula`, starting from the point at `origin_index` or
    /// else from the start values of the axes.
    pub fn find_point_from(
        &mut self,
        formula: &Node,
        origin_index: Option<usize>,
    ) -> Option<usize> {
        self.solve_formula(
            formula,
            origin_index.map_or_else(
                || self.build_start_point(),
                |origin_index| self.points[origin_index].clone(),
            ),
        )
    }

    /// Returns a point that minimizes the distance between `operands` while satisfying `formula`.
    /// The search starts from the point at `origin_index`, which must satisfy `formula`.
    pub fn minimize_gap(
        &mut self,
        formula: &Node,
        operands: &[Node; 2],
        origin_index: usize,
    ) -> usize {
        let compute_cost = |point: &Point| {
            let gap = measure_operand_gap(operands, point)
                .filter(|_| !point.violates_constraints && point.satisfies(formula));
            gap.unwrap_or(f64::INFINITY)
        };
        let operand_slots = operands.iter().flat_map(Node::iter_slots).unique().collect_vec();
        let all_slots = formula.iter_slots().unique().collect_vec();
        let mut point = self.points[origin_index].clone();
        self.step_count = 0;
        while self.step_count < MAX_STEPS
            && self.improve_point(&mut point, &operand_slots, &all_slots, &compute_cost)
        {}
        self.store_point(point).unwrap_or(origin_index)
    }

    fn solve_formula(&mut self, formula: &Node, origin: Point) -> Option<usize> {
        let slots = self.list_movable_slots(formula);
        let point_count = slots
            .iter()
            .fold(1, |point_count: i128, &slot| point_count.saturating_mul(self.axes[slot].len));
        let mut solution = match point_count {
            ..=MAX_EXHAUSTIVE_POINTS => self.find_point_exhaustively(formula, &slots, &origin)?,
            _ => self.find_point_by_local_search(formula, &origin)?,
        };
        if !self.is_valid(&solution) {
            solution = self.find_point_by_local_search(
                &Node::And(vec![formula.clone(), self.build_definedness_formula()]),
                &solution,
            )?;
        }
        let simplified_point = self.simplify_point(formula, solution, &origin);
        self.store_point(simplified_point)
    }

    fn get_constrained_slots(&self) -> &'a [usize] {
        self.constraints.map_or(&[], |constraints| &constraints.slots)
    }

    /// Returns the slots of `formula` and of the external constraints.
    fn list_movable_slots(&self, formula: &Node) -> Vec<usize> {
        formula.iter_slots().chain(self.get_constrained_slots().iter().copied()).unique().collect()
    }

    /// Returns a formula that is true wherever the rule can be evaluated, and whose branch distance
    /// has no gradient.
    fn build_definedness_formula(&self) -> Node {
        let build_true_constant = || Node::Constant(Datum::Bool(true));
        Node::Choice(
            [self.rule.root().clone(), build_true_constant(), build_true_constant()].into(),
        )
    }

    fn find_point_exhaustively(
        &self,
        formula: &Node,
        slots: &[usize],
        origin: &Point,
    ) -> Option<Point> {
        let rows = slots.iter().map(|&slot| 0..self.axes[slot].len).multi_cartesian_product();
        let points = rows.map(|row| self.move_point(origin, slots.iter().copied().zip(row)));
        let count_changes = |point: &Point| {
            point.coordinates.iter().zip(&origin.coordinates).filter(|(a, b)| a != b).count()
        };
        points
            .filter(|point| point.satisfies(formula) && self.is_valid(point))
            .min_by_key(count_changes)
    }

    fn find_point_by_local_search(&mut self, formula: &Node, origin: &Point) -> Option<Point> {
        let all_slots = self.list_movable_slots(formula);
        let (mut objective, mut point, mut local_minimum_count) =
            (Objective::new(formula), origin.clone(), 0);
        self.step_count = 0;
        let max_steps =
            if self.failure_count < MAX_FULL_BUDGET_FAILURES { MAX_STEPS } else { MAX_STEPS / 8 };
        while self.step_count < max_steps {
            let violating_slots =
                objective.list_violating_slots(&point, self.get_constrained_slots());
            if violating_slots.is_empty() {
                return point.satisfies(formula).then_some(point);
            }
            if self.improve_point(&mut point, &violating_slots, &all_slots, &|point| {
                objective.compute_cost(point)
            }) {
                continue;
            }
            objective.increase_violated_weights(&point);
            local_minimum_count += 1;
            if local_minimum_count % RESTART_INTERVAL == 0 {
                objective = Objective::new(formula);
                point = self.sample_restart_point(origin, &all_slots);
            }
        }
        self.failure_count += 1;
        None
    }

    /// Moves `point` to a lower cost along the axes of `violating_slots`, or else along a diagonal
    /// with some of `all_slots`. Returns whether the cost decreased.
    fn improve_point(
        &mut self,
        point: &mut Point,
        violating_slots: &[usize],
        all_slots: &[usize],
        compute_cost: &dyn Fn(&Point) -> f64,
    ) -> bool {
        let mut best_cost = compute_cost(point);
        let initial_cost = best_cost;
        self.step_count += 1;
        for &slot in violating_slots {
            if self.axes[slot].is_unordered {
                for coordinate in 0..self.axes[slot].len {
                    self.try_move(
                        point,
                        self.move_point(point, [(slot, coordinate)]),
                        &mut best_cost,
                        compute_cost,
                    );
                }
            } else {
                self.search_line(point, &vec![(slot, 1)], &mut best_cost, compute_cost);
            }
        }
        for round_index in 0..MAX_DIAGONALS {
            if best_cost < initial_cost || violating_slots.is_empty() {
                break;
            }
            let direction = self.sample_diagonal(violating_slots, all_slots, round_index);
            self.search_line(point, &direction, &mut best_cost, compute_cost);
        }
        best_cost < initial_cost
    }

    /// Returns a random direction. Early rounds move two variables with stride 1; later rounds move
    /// up to four with strides up to 5.
    fn sample_diagonal(
        &mut self,
        violating_slots: &[usize],
        all_slots: &[usize],
        round_index: usize,
    ) -> Direction {
        let (extra_slot_count, max_stride) = if round_index < MAX_DIAGONALS / 2 {
            (1, 1)
        } else {
            (1 + self.sample_index(3), 1 + self.sample_index(5))
        };
        let mut slots = vec![violating_slots[self.sample_index(violating_slots.len())]];
        for _ in 0..extra_slot_count {
            let candidates = if self.sample_index(2) == 0 { violating_slots } else { all_slots };
            slots.push(candidates[self.sample_index(candidates.len())]);
        }
        let sample_stride = |slot| {
            (slot, (1 + self.sample_index(max_stride) as i128) * [1, -1][self.sample_index(2)])
        };
        slots.into_iter().unique().map(sample_stride).collect()
    }

    /// Moves `point` forwards or backwards along `direction`, doubling the step while the cost
    /// decreases and then halving it.
    fn search_line(
        &mut self,
        point: &mut Point,
        direction: &Direction,
        best_cost: &mut f64,
        compute_cost: &dyn Fn(&Point) -> f64,
    ) {
        let steps_per_unit =
            direction.iter().map(|&(slot, _)| self.axes[slot].steps_per_unit).max();
        let estimated_steps = *best_cost * steps_per_unit.unwrap_or(1) as f64;
        let long_step = (estimated_steps >= PRECISION_LIMIT && *best_cost < ERROR_DISTANCE)
            .then(|| (estimated_steps / PRECISION_LIMIT.sqrt()) as i128);
        let mut initial_steps = std::iter::once(1).chain(long_step).flat_map(|step| [step, -step]);
        let mut try_step = |search: &mut Self, step: i128| {
            let coordinates = direction.iter().map(|&(slot, stride)| {
                (slot, point.coordinates[slot].saturating_add(stride.saturating_mul(step)))
            });
            let next_point = search.move_point(point, coordinates.collect_vec());
            *best_cost > 0.0 && search.try_move(point, next_point, best_cost, compute_cost)
        };
        let Some(mut step) = initial_steps.find(|&step| try_step(self, step)) else { return };
        while try_step(self, step) {
            step = step.saturating_mul(2);
        }
        while step.abs() > 1 {
            step /= 2;
            let _ = try_step(self, step) || try_step(self, -step);
        }
    }

    fn try_move(
        &mut self,
        point: &mut Point,
        next_point: Point,
        best_cost: &mut f64,
        compute_cost: &dyn Fn(&Point) -> f64,
    ) -> bool {
        self.step_count += 1;
        let cost = compute_cost(&next_point);
        let is_better = cost < *best_cost;
        if is_better {
            (*point, *best_cost) = (next_point, cost);
        }
        is_better
    }

    /// Returns `origin` with `slots` perturbed by random offsets of a random scale.
    fn sample_restart_point(&mut self, origin: &Point, slots: &[usize]) -> Point {
        let scale = 2 << self.sample_index(8).pow(2).div_ceil(2);
        let sample_coordinate = |&slot: &usize| match &self.axes[slot] {
            axis if axis.is_unordered => (slot, self.sample_index(axis.len as usize) as i128),
            _ => (
                slot,
                origin.coordinates[slot] + self.sample_index(2 * scale + 1) as i128 - scale as i128,
            ),
        };
        let coordinates = slots.iter().map(sample_coordinate).collect_vec();
        self.move_point(origin, coordinates)
    }

    /// Moves each coordinate of `point` towards `origin` while `formula` stays true, to keep the
    /// values simple.
    fn simplify_point(&self, formula: &Node, mut point: Point, origin: &Point) -> Point {
        for slot in 0..self.axes.len() {
            let mut step = origin.coordinates[slot] - point.coordinates[slot];
            while step != 0 {
                let next_point = self.move_point(&point, [(slot, point.coordinates[slot] + step)]);
                if next_point.satisfies(formula) && self.is_valid(&next_point) {
                    step = origin.coordinates[slot] - next_point.coordinates[slot];
                    point = next_point;
                } else {
                    step = if self.axes[slot].is_unordered { 0 } else { step / 2 };
                }
            }
        }
        point
    }

    fn build_start_point(&self) -> Point {
        let coordinates = self.axes.iter().map(|axis| axis.start_index).collect();
        let data = self.axes.iter().map(|axis| axis.get_datum(axis.start_index)).collect();
        self.apply_constraints(Point { coordinates, data, violates_constraints: false })
    }

    fn apply_constraints(&self, mut point: Point) -> Point {
        let Some(ExternalConstraints { slots, check_presence }) = self.constraints else {
            return point;
        };
        let values = slots
            .iter()
            .map(|&slot| self.axes[slot].get_value(point.coordinates[slot]))
            .collect_vec();
        let presence = check_presence(&values);
        point.violates_constraints = presence.is_none();
        for (index, (&slot, value)) in slots.iter().zip(values).enumerate() {
            let value =
                value.filter(|_| presence.as_ref().is_none_or(|is_present| is_present[index]));
            point.data[slot] = value.map_or(Datum::Null, Datum::from);
        }
        point
    }

    fn move_point(
        &self,
        origin: &Point,
        coordinates: impl IntoIterator<Item = (usize, i128)>,
    ) -> Point {
        let mut point = origin.clone();
        for (slot, coordinate) in coordinates {
            point.coordinates[slot] = coordinate.clamp(0, self.axes[slot].len - 1);
            point.data[slot] = self.axes[slot].get_datum(point.coordinates[slot]);
        }
        self.apply_constraints(point)
    }

    fn is_valid(&self, point: &Point) -> bool {
        !point.violates_constraints && point.create_scope().evaluate_bool(self.rule.root()).is_ok()
    }

    fn store_point(&mut self, point: Point) -> Option<usize> {
        self.is_valid(&point).then(|| {
            *self.point_indexes.entry(point.coordinates.clone()).or_insert_with(|| {
                self.points.push(point);
                self.points.len() - 1
            })
        })
    }

    fn build_named_values(&self, point: &Point) -> Values {
        let get_value = |(slot, axis): (usize, &Axis)| {
            axis.get_value(point.coordinates[slot])
                .filter(|_| !matches!(point.data[slot], Datum::Null))
        };
        let values = self.axes.iter().enumerate().map(get_value);
        self.rule.variables().iter().map(String::as_str).zip(values).collect()
    }

    fn sample_index(&mut self, bound: usize) -> usize {
        (self.rng.next_u64() % bound as u64) as usize
    }
}
