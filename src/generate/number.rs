//! A partition of evenly spaced exact decimals.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::catalogue::NUMBER_ENTRIES;
use super::generator::{Shape, ValueGenerator};
use super::grid::Grid;
use super::population::Population;
use super::spec::NumberSpec;
use crate::model::error::{Error, Result};
use crate::model::value::Value;

/// Maximum number of digits in a number, including the fractional digits.
const MAX_DIGITS: u32 = 28;

/// An exact decimal number of up to 28 digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal(rust_decimal::Decimal);

impl Decimal {
    /// Returns `self * 10^decimal_places`, or `None` on overflow or if the scale of `self` exceeds
    /// `decimal_places`.
    fn to_scaled_integer(self, decimal_places: u32) -> Option<i128> {
        self.0
            .mantissa()
            .checked_mul(10i128.checked_pow(decimal_places.checked_sub(self.0.scale())?)?)
    }
}

impl From<i64> for Decimal {
    fn from(number: i64) -> Self {
        Self(number.into())
    }
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        rust_decimal::Decimal::from_str_exact(text).map(Self).map_err(|_| {
            Error::new(format!("`{text}` is not a decimal number of at most {MAX_DIGITS} digits"))
        })
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.to_scaled_integer(0).and_then(|integer| integer.try_into().ok()) {
            Some(integer) => serializer.serialize_i64(integer),
            None => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        super::scalar::deserialize_literal(deserializer, "a number")?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for Decimal {
    fn schema_name() -> Cow<'static, str> {
        "Decimal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": ["number", "string"], "pattern": r"^[-+]?[0-9_]+(\.[0-9_]+)?$" })
    }
}

/// Generates decimals as integers scaled by `10^decimal_places`, so that all arithmetic is exact.
#[derive(Debug)]
pub(super) struct NumberGenerator {
    grid: Grid,
    decimal_places: u32,
}

impl NumberGenerator {
    pub fn new(spec: &NumberSpec) -> Result<Self> {
        let normalize_decimal = |number: Decimal| Decimal(number.0.normalize());
        let (min, max) = (normalize_decimal(spec.min), normalize_decimal(spec.max));
        if min > max {
            return Err(Error::new(format!("`min` ({min}) is greater than `max` ({max})")));
        }
        let input_scale = spec.min.0.scale().max(spec.max.0.scale());
        let default_step = rust_decimal::Decimal::new(1, input_scale);
        let step = spec.step.map_or(Decimal(default_step), normalize_decimal);
        if step <= Decimal::from(0) {
            return Err(Error::new(format!("`step` ({step}) must be greater than 0")));
        }
        let decimal_places = min.0.scale().max(step.0.scale());
        let max = max.0.round_dp_with_strategy(
            decimal_places,
            rust_decimal::RoundingStrategy::ToNegativeInfinity,
        );
        let scale_decimal = |number: Decimal| {
            number.to_scaled_integer(decimal_places).filter(|scaled_integer| scaled_integer.abs() < 10i128.pow(MAX_DIGITS)).ok_or_else(
                || {
                    Error::new(format!(
                        "with {decimal_places} decimal places, {number} has more than {MAX_DIGITS} digits"
                    ))
                    .with_help("reduce the range or increase `step`")
                },
            )
        };
        Ok(Self {
            grid: Grid::new(
                scale_decimal(min)?,
                scale_decimal(Decimal(max))?,
                scale_decimal(step)?,
            ),
            decimal_places,
        })
    }

    fn format_value(&self, scaled_integer: i128) -> Option<Value> {
        rust_decimal::Decimal::try_from_i128_with_scale(scaled_integer, self.decimal_places)
            .ok()
            .map(Value::number)
    }

    fn format_values(&self, scaled_integers: impl IntoIterator<Item = i128>) -> Vec<Value> {
        scaled_integers
            .into_iter()
            .filter_map(|scaled_integers| self.format_value(scaled_integers))
            .collect()
    }

    /// Returns the rank of the first member that is at least 1, or else of the last member. Zero
    /// and negative numbers are often special cases.
    fn compute_simplest_rank(&self) -> u128 {
        self.grid.find_ceiling_rank(10i128.pow(self.decimal_places))
    }
}

impl ValueGenerator for NumberGenerator {
    fn format_definition(&self) -> String {
        format!("number {} places={}", self.grid, self.decimal_places)
    }

    fn compute_population(&self) -> Population {
        Population::Exact(self.grid.len())
    }

    fn get_shape(&self) -> Shape<'_> {
        Shape::Ordered { len: self.grid.len() }
    }

    fn count_members(&self) -> Option<u128> {
        Some(self.grid.len())
    }

    fn get_value_by_rank(&self, rank: u128) -> Option<Value> {
        self.format_value(self.grid.get_point(rank)?)
    }

    /// Returns the rank of `value`, which must be in decimal notation without an exponent and have
    /// at most `decimal_places` fractional digits.
    fn find_rank(&self, value: &Value) -> Option<u128> {
        let text = value.as_str()?;
        let number = text.parse::<Decimal>().ok().filter(|number| number.to_string() == text)?;
        self.grid.find_rank(number.to_scaled_integer(self.decimal_places)?)
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.get_value_by_rank(self.compute_simplest_rank())
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        self.get_value_by_rank(self.grid.advance_rank(self.compute_simplest_rank(), nonce))
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        let scaled_one = 10i128.pow(self.decimal_places);
        let targets =
            [0, 256, 65_536].into_iter().filter_map(|target| scaled_one.checked_mul(target));
        let points_near_targets =
            targets.flat_map(|target| self.grid.list_points_near_target(target));
        self.format_values(self.grid.list_boundary_points().into_iter().chain(points_near_targets))
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        let mut values = self.format_values(self.grid.list_out_of_range_points());
        let simplest_point = self.grid.get_point(self.compute_simplest_rank()).unwrap_or_default();
        values.extend(self.format_value(simplest_point + 1));
        let overprecise_number = rust_decimal::Decimal::try_from_i128_with_scale(
            simplest_point * 10 + 5,
            self.decimal_places + 1,
        );
        values.extend(overprecise_number.ok().map(Value::number));
        values.extend(["", "seven", "NaN"].map(Value::text));
        values
    }

    fn list_problem_values(&self) -> Vec<Value> {
        let catalogue_numbers =
            NUMBER_ENTRIES.iter().filter_map(|entry| entry.text.parse::<Decimal>().ok());
        let scaled_one = 10i128.pow(self.decimal_places);
        let powers_of_ten =
            (1..MAX_DIGITS).filter_map(|exponent| scaled_one.checked_mul(10i128.pow(exponent)));
        let targets = catalogue_numbers
            .filter_map(|number| number.to_scaled_integer(self.decimal_places))
            .chain(powers_of_ten);
        self.format_values(targets.flat_map(|target| self.grid.list_points_near_target(target)))
    }
}
