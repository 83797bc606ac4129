//! The domain of one variable, as an indexed sequence of values for the search.

use std::fmt;
use std::sync::Arc;

use crate::expression::Datum;
use crate::model::value::Value;

/// The maximum absolute value on an integer axis. It exceeds 64 bits, so that 64-bit limits can be
/// tested from both sides.
const MAX_MAGNITUDE: i128 = 1 << 70;

/// The values of a variable, in ascending order if they are ordered. `None` is an absent value.
#[derive(Clone)]
pub struct Axis {
    pub(super) len: i128,
    pub(super) start_index: i128,
    /// Whether the values are unordered, so that all are equally distant.
    pub(super) is_unordered: bool,
    /// The number of index steps that add 1 to the value, or 1 if unknown.
    pub(super) steps_per_unit: i128,
    /// Whether this is the integer axis, for which `get_datum` avoids formatting each value.
    is_integer_axis: bool,
    value_function: Arc<dyn Fn(i128) -> Option<Value>>,
}

impl Axis {
    /// Creates an axis of `len` ascending values. Searches begin at `start_index`.
    pub fn from_ordered(
        len: i128,
        start_index: i128,
        value_function: impl Fn(i128) -> Option<Value> + 'static,
    ) -> Self {
        Self {
            len: len.max(1),
            start_index: start_index.clamp(0, len.max(1) - 1),
            is_unordered: false,
            steps_per_unit: 1,
            is_integer_axis: false,
            value_function: Arc::new(value_function),
        }
    }

    /// Creates an unordered axis of `values`. Searches begin at the first value.
    pub fn from_list(values: Vec<Option<Value>>) -> Self {
        let axis = Self::from_ordered(values.len() as i128, 0, move |index| {
            values.get(index as usize)?.clone()
        });
        Self { is_unordered: true, ..axis }
    }

    pub(super) fn build_integer_axis(start_value: i128) -> Self {
        let build_value = |index| Some(Value::number(index - MAX_MAGNITUDE));
        Self {
            is_integer_axis: true,
            ..Self::from_ordered(2 * MAX_MAGNITUDE + 1, MAX_MAGNITUDE + start_value, build_value)
        }
    }

    /// Creates the axis of all decimals with `scale` fractional digits.
    pub(super) fn build_decimal_axis(start_value: i128, scale: u32) -> Self {
        let build_value = move |index| {
            let number =
                rust_decimal::Decimal::try_from_i128_with_scale(index - MAX_MAGNITUDE, scale);
            number.ok().map(Value::number)
        };
        let steps_per_unit = 10_i128.pow(scale);
        Self {
            steps_per_unit,
            ..Self::from_ordered(
                2 * MAX_MAGNITUDE + 1,
                MAX_MAGNITUDE + start_value * steps_per_unit,
                build_value,
            )
        }
    }

    pub(super) fn build_boolean_axis() -> Self {
        Self::from_list(["true", "false"].map(|literal| Some(Value::text(literal))).into())
    }

    pub(super) fn is_boolean(&self) -> bool {
        let is_boolean_literal = |index| {
            self.get_value(index).is_some_and(|value| matches!(value.bytes(), b"true" | b"false"))
        };
        self.len == 2 && (0..2).all(is_boolean_literal)
    }

    pub(super) fn get_datum(&self, index: i128) -> Datum<'static> {
        if self.is_integer_axis {
            return (index - MAX_MAGNITUDE).into();
        }
        self.get_value(index).map_or(Datum::Null, Datum::from)
    }

    pub(super) fn get_value(&self, index: i128) -> Option<Value> {
        (self.value_function)(index)
    }
}

impl fmt::Debug for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Axis").field("len", &self.len).field("start", &self.start_index).finish()
    }
}
