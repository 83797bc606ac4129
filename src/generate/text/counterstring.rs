//! Counterstrings, which encode character positions so that the length at a truncation is readable.

use crate::generate::generator::{Shape, ValueGenerator};
use crate::generate::grid::Grid;
use crate::generate::length::Length;
use crate::generate::population::Population;
use crate::model::value::Value;

/// Generates one counterstring per length, ranked by length.
#[derive(Debug)]
pub(in crate::generate) struct CounterstringGenerator(Grid);

impl CounterstringGenerator {
    pub fn new(length: Length) -> Self {
        Self(Grid::new(length.min() as i128, length.max() as i128, 1))
    }
}

fn build_counterstring(length: i128) -> Option<Value> {
    let mut end = usize::try_from(length).ok()?;
    let mut bytes = vec![0; end];
    while end > 0 {
        let label = format!("{end}*");
        let start = end.saturating_sub(label.len());
        bytes[start..end].copy_from_slice(&label.as_bytes()[label.len() - (end - start)..]);
        end = start;
    }
    Some(Value::text(bytes))
}

impl ValueGenerator for CounterstringGenerator {
    fn format_definition(&self) -> String {
        format!("counterstring {}", self.0)
    }

    fn compute_population(&self) -> Population {
        Population::Exact(self.0.len())
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Ordered { len: self.0.len() }
    }

    fn count_members(&self) -> Option<u128> {
        Some(self.0.len())
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        build_counterstring(self.0.get_point(rank)?)
    }

    fn find_rank(&self, value: &Value) -> Option<u128> {
        let rank = self.0.find_rank(value.bytes().len() as i128)?;
        (self.get_value_by_rank(rank)?.bytes() == value.bytes()).then_some(rank)
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.get_value_by_rank(self.0.find_ceiling_rank(1))
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        self.get_value_by_rank(self.0.advance_rank(self.0.find_ceiling_rank(1), nonce))
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        let lengths_near_overflow =
            [256, 65_536].into_iter().flat_map(|target| self.0.list_points_near_target(target));
        self.0
            .list_boundary_points()
            .into_iter()
            .chain(lengths_near_overflow)
            .filter_map(build_counterstring)
            .collect()
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        self.0
            .list_out_of_range_points()
            .into_iter()
            .chain([0])
            .filter_map(build_counterstring)
            .collect()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        (4..=15)
            .flat_map(|exponent| self.0.list_points_near_target(1 << exponent))
            .filter_map(build_counterstring)
            .collect()
    }
}
