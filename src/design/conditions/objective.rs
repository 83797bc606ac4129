//! A point of the search space, and the cost function that the search minimizes.

use itertools::Itertools;

use crate::expression::{Datum, Node, Scope, compute_abs_difference};

/// The branch distance of a conjunct whose evaluation fails.
pub const ERROR_DISTANCE: f64 = 1e40;

/// The position of a point: one axis index per variable.
pub type Coordinates = Vec<i128>;

#[derive(Clone)]
pub struct Point {
    pub coordinates: Coordinates,
    /// The value of each variable. Null if the constraints make the variable absent, regardless of
    /// its coordinate.
    pub data: Vec<Datum<'static>>,
    pub violates_constraints: bool,
}

impl Point {
    pub fn create_scope(&self) -> Scope<'_> {
        Scope::new(self.data.iter().map(Datum::to_borrowed).collect())
    }

    pub fn satisfies(&self, formula: &Node) -> bool {
        self.create_scope().evaluate_bool(formula).unwrap_or(false)
    }
}

/// The weighted conjuncts of a formula, and the weight of the external constraints.
pub struct Objective<'n>(Vec<(&'n Node, f64)>, f64);

impl<'n> Objective<'n> {
    pub fn new(formula: &'n Node) -> Self {
        match formula {
            Node::And(parts) => {
                Self(parts.iter().flat_map(|part| Self::new(part).0).collect(), 1.0)
            }
            part => Self(vec![(part, 1.0)], 1.0),
        }
    }

    pub fn compute_cost(&self, point: &Point) -> f64 {
        let mut scope = point.create_scope();
        let parts = self.0.iter();
        let costs = parts.map(|(part, weight)| {
            weight * scope.compute_distance(part, true).unwrap_or(ERROR_DISTANCE)
        });
        costs.chain(point.violates_constraints.then_some(self.1)).sum()
    }

    /// Returns the slots of the conjuncts that `point` violates. Adds all `constrained_slots` if
    /// one of them is among those slots or `point` violates the external constraints.
    pub fn list_violating_slots(&self, point: &Point, constrained_slots: &[usize]) -> Vec<usize> {
        let violated_parts = self.0.iter().filter(|(part, _)| !point.satisfies(part));
        let slots = violated_parts.flat_map(|(part, _)| part.iter_slots()).collect_vec();
        let involves_constraints =
            point.violates_constraints || slots.iter().any(|slot| constrained_slots.contains(slot));
        slots
            .iter()
            .chain(constrained_slots.iter().filter(|_| involves_constraints))
            .copied()
            .unique()
            .collect()
    }

    pub fn increase_violated_weights(&mut self, point: &Point) {
        self.0
            .iter_mut()
            .filter(|(part, _)| !point.satisfies(part))
            .for_each(|(_, weight)| *weight *= 3.0);
        if point.violates_constraints {
            self.1 *= 3.0;
        }
    }
}

pub fn measure_operand_gap(operands: &[Node; 2], point: &Point) -> Option<f64> {
    let (left, right) = point.create_scope().evaluate_pair(operands).ok()?;
    compute_abs_difference(&left, &right)
}
