//! Exact numbers: integers and decimals that can be mixed in one operation.

use std::cmp::Ordering;
use std::fmt;

use rust_decimal::Decimal;
use rust_decimal::prelude::{FromPrimitive, ToPrimitive};

use super::operator::Operator;
use crate::model::error::{Error, Result};

/// An integer of up to 38 digits, or a decimal of up to 28 digits.
#[derive(Debug, Clone, Copy)]
pub enum Number {
    Integer(i128),
    Decimal(Decimal),
}

impl Number {
    /// Parses `text`. Returns `None` if it is not a number or is out of range.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let text = std::str::from_utf8(text).ok().filter(|text| !text.contains('_'))?;
        text.parse().map(Self::Integer).ok().or_else(|| {
            let decimal = text.parse().or_else(|_| Decimal::from_scientific(text));
            decimal.ok().map(Self::Decimal)
        })
    }

    /// Converts the number to a decimal. Fails if it has too many digits.
    pub fn to_decimal(self) -> Result<Decimal> {
        match self {
            Self::Integer(integer) => Decimal::from_i128(integer).ok_or_else(make_overflow_error),
            Self::Decimal(decimal) => Ok(decimal),
        }
    }

    /// Returns the integer part.
    pub fn to_integer_part(self) -> i128 {
        match self {
            Self::Integer(integer) => integer,
            Self::Decimal(decimal) => decimal.trunc().normalize().mantissa(),
        }
    }

    fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Decimal(decimal) => decimal.to_f64().unwrap_or_default(),
        }
    }

    /// Compares `self` and `other` by numeric value. Each may be an integer or a decimal.
    pub fn compare_values(self, other: Self) -> Ordering {
        if let (Self::Integer(a), Self::Integer(b)) = (self, other) {
            return a.cmp(&b);
        }
        match (self.to_decimal(), other.to_decimal()) {
            (Ok(a), Ok(b)) => a.cmp(&b),
            _ => self.to_integer_part().cmp(&other.to_integer_part()),
        }
    }

    /// Returns the absolute difference of `self` and `other`. The subtraction is exact, so adjacent
    /// large numbers have a nonzero difference.
    pub fn compute_abs_difference(self, other: Self) -> f64 {
        match self.apply_operator(Operator::Subtract, other) {
            Ok(difference) => difference.to_f64().abs(),
            Err(_) => (self.to_f64() - other.to_f64()).abs(),
        }
    }

    /// Computes `self operator other`. As in CEL, integer division truncates.
    pub fn apply_operator(self, operator: Operator, other: Self) -> Result<Self> {
        let is_division = matches!(operator, Operator::Divide | Operator::Remainder);
        if is_division && other.compare_values(Self::Integer(0)).is_eq() {
            return Err(Error::new("division by zero"));
        }
        macro_rules! apply_checked {
            ($a:expr, $b:expr) => {
                match operator {
                    Operator::Add => $a.checked_add($b),
                    Operator::Subtract => $a.checked_sub($b),
                    Operator::Multiply => $a.checked_mul($b),
                    Operator::Divide => $a.checked_div($b),
                    Operator::Remainder => $a.checked_rem($b),
                }
            };
        }
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => apply_checked!(a, b).map(Self::Integer),
            _ => apply_checked!(self.to_decimal()?, other.to_decimal()?).map(Self::Decimal),
        }
        .ok_or_else(make_overflow_error)
    }

    /// Returns `-self`.
    pub fn to_negated(self) -> Result<Self> {
        Self::Integer(0).apply_operator(Operator::Subtract, self)
    }
}

/// Returns the error for a number that has too many digits.
pub fn make_overflow_error() -> Error {
    Error::new("the number exceeds the limit of 38 digits for an integer and 28 for a decimal")
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(integer) => integer.fmt(f),
            Self::Decimal(decimal) => decimal.fmt(f),
        }
    }
}
