//! The properties by which the lints compare text partitions and numbers.

use crate::generate::Shape;
use crate::model::value::{Kind, Value};
use crate::plan::input::Partition;
use crate::unicode::{CharSet, Unit};

/// The characters and lengths that the members of a `text` or `pattern` partition can have.
pub struct TextOutline<'a> {
    pub chars: &'a CharSet,
    pub min_length: usize,
    pub max_length: usize,
    pub unit: Unit,
}

impl<'a> TextOutline<'a> {
    pub fn from_partition(partition: &'a Partition) -> Option<Self> {
        let Shape::Text { chars, length, unit } = partition.domain.get_shape() else { return None };
        Some(Self { chars, min_length: *length.start(), max_length: *length.end(), unit })
    }
}

/// Returns the numeric value of `value`, if it is a number within the range of a decimal.
pub fn parse_number(value: &Value) -> Option<rust_decimal::Decimal> {
    value.as_str().filter(|_| value.kind() == Kind::Number)?.parse().ok()
}
