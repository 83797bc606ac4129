//! A partition of listed values.

use indexmap::IndexMap;
use itertools::Itertools;

use super::generator::{Shape, ValueGenerator};
use super::population::Population;
use crate::model::error::{Error, Result};
use crate::model::value::{Kind, Value};

/// The distinct values in plan order, keyed by their bytes.
#[derive(Debug)]
pub(super) struct ListGenerator(IndexMap<Vec<u8>, Value>);

impl ListGenerator {
    pub fn new(values: &[Value]) -> Result<Self> {
        if values.is_empty() {
            return Err(
                Error::new("the list is empty").with_help("add at least one value to `list`")
            );
        }
        let distinct_values = values.iter().unique_by(|value| value.bytes());
        Ok(Self(distinct_values.map(|value| (value.bytes().to_vec(), value.clone())).collect()))
    }
}

impl ValueGenerator for ListGenerator {
    fn format_definition(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for (bytes, value) in &self.0 {
            let kind_tag = match value.kind() {
                Kind::Text => 0,
                Kind::Number => 1,
                Kind::Date => 2,
            };
            hasher.update(&[kind_tag]);
            hasher.update(&(bytes.len() as u64).to_le_bytes()).update(bytes);
        }
        format!("list {}", hasher.finalize())
    }

    fn compute_population(&self) -> Population {
        Population::Exact(self.0.len() as u128)
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Listed
    }

    fn count_members(&self) -> Option<u128> {
        self.compute_population().to_exact_count()
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        self.0.get_index(rank.try_into().ok()?).map(|(_, value)| value.clone())
    }

    fn find_rank(&self, value: &Value) -> Option<u128> {
        self.0.get_index_of(value.bytes()).map(|rank| rank as u128)
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.get_value_by_rank(0)
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        self.get_value_by_rank((u128::from(nonce) + 1) % self.count_members()?)
    }

    /// Returns no values, because a list is unordered.
    fn list_boundary_values(&self) -> Vec<Value> {
        Vec::new()
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        vec![Value::text(""), Value::text("unlisted")]
    }

    fn list_problem_values(&self) -> Vec<Value> {
        Vec::new()
    }
}
