//! The runtime values of expressions, with their conversions and comparisons.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;

use super::number::Number;
use crate::model::error::{Error, Result};
use crate::model::value::{Kind, Value};

/// The value of a subexpression.
#[derive(Debug, Clone)]
pub enum Datum<'a> {
    Null,
    Bool(bool),
    Number(Number),
    Text(Cow<'a, [u8]>),
    /// Text whose `size` counts bytes.
    Bytes(Cow<'a, [u8]>),
    /// A formatted date. It is ordered only if its format starts with the most significant unit.
    Date(Cow<'a, [u8]>),
    List(Arc<[Datum<'a>]>),
    Map(Arc<[(Datum<'a>, Datum<'a>)]>),
}

impl<'a> Datum<'a> {
    fn from_kind(kind: Kind, bytes: Cow<'a, [u8]>) -> Self {
        match kind {
            Kind::Text => Self::Text(bytes),
            Kind::Date => Self::Date(bytes),
            Kind::Number => Number::parse(&bytes).map_or(Self::Text(bytes), Self::Number),
        }
    }

    /// Returns an equal datum that borrows the text instead of copying it.
    pub fn to_borrowed(&self) -> Datum<'_> {
        match self {
            Self::Text(text) => Datum::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    /// Returns the bytes of a `Text`, `Bytes` or `Date`.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        match self {
            Self::Text(bytes) | Self::Bytes(bytes) | Self::Date(bytes) => Some(bytes),
            _ => None,
        }
    }

    /// Converts the value to text. A number or boolean is formatted.
    pub fn to_text(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Self::Number(_) | Self::Bool(_) => Ok(self.to_string().into_bytes().into()),
            _ => self.as_bytes().map(Cow::Borrowed).ok_or_else(|| self.make_type_error("text")),
        }
    }

    /// Converts the value to a number. Text is parsed, because a program's output is always text.
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Self::Number(number) => Some(*number),
            _ => Number::parse(self.as_bytes()?.trim_ascii()),
        }
    }

    /// Converts the value like [`Self::as_number`], but fails with a type error.
    pub fn to_number(&self) -> Result<Number> {
        self.as_number().ok_or_else(|| self.make_type_error("a number"))
    }

    /// Converts the value to a boolean. A field stores a boolean as the text `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        match self {
            Self::Bool(boolean) => Some(*boolean),
            _ => std::str::from_utf8(self.as_bytes()?).ok()?.parse().ok(),
        }
    }

    /// Converts the value like [`Self::as_bool`], but fails with a type error.
    pub fn to_bool(&self) -> Result<bool> {
        self.as_bool().ok_or_else(|| self.make_type_error("a boolean"))
    }

    /// Returns the elements of a list, or the keys of a map.
    pub fn to_elements(&self) -> Result<Arc<[Datum<'a>]>> {
        match self {
            Self::List(elements) => Ok(Arc::clone(elements)),
            Self::Map(entries) => Ok(entries.iter().map(|(key, _)| key.clone()).collect()),
            _ => Err(self.make_type_error("a list")),
        }
    }

    /// Converts `self` and `other` to numbers, if one is a number and the other is convertible.
    pub fn to_number_pair(&self, other: &Datum<'_>) -> Option<(Number, Number)> {
        let has_number = matches!(self, Self::Number(_)) || matches!(other, Datum::Number(_));
        has_number.then(|| self.as_number().zip(other.as_number()))?
    }

    /// Returns whether `self` equals `other`. Values of incompatible types are unequal.
    pub fn is_equal_to(&self, other: &Datum<'_>) -> bool {
        match (self, other) {
            (Self::Null, Datum::Null) => true,
            (Self::Bool(_), _) | (_, Datum::Bool(_)) => self.as_bool() == other.as_bool(),
            (Self::Number(_), _) | (_, Datum::Number(_)) => {
                self.to_number_pair(other).is_some_and(|(a, b)| a.compare_values(b).is_eq())
            }
            (Self::List(a), Datum::List(b)) => {
                a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.is_equal_to(b))
            }
            (Self::Map(a), Datum::Map(b)) => {
                let is_in_b = |(key, value): &(Datum, Datum)| {
                    b.iter().any(|entry| key.is_equal_to(&entry.0) && value.is_equal_to(&entry.1))
                };
                a.len() == b.len() && a.iter().all(is_in_b)
            }
            _ => self.as_bytes().is_some_and(|bytes| Some(bytes) == other.as_bytes()),
        }
    }

    /// Compares numbers by value and text by code point. Fails for other types.
    pub fn compare_values(&self, other: &Datum<'_>) -> Result<Ordering> {
        if let Some((a, b)) = self.to_number_pair(other) {
            return Ok(a.compare_values(b));
        }
        self.check_date_is_sortable()?;
        other.check_date_is_sortable()?;
        match self.as_bytes().zip(other.as_bytes()) {
            Some((a, b)) => Ok(a.cmp(b)),
            None => Err(Error::new(format!(
                "cannot order {} and {}",
                self.format_truncated_value(),
                other.format_truncated_value()
            ))),
        }
    }

    fn check_date_is_sortable(&self) -> Result<()> {
        let Self::Date(date) = self else { return Ok(()) };
        let digit_count = date.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let is_time_of_day = digit_count == 2
            && date.get(2) == Some(&b':')
            && !date.iter().any(u8::is_ascii_alphabetic);
        if digit_count >= 4 || is_time_of_day {
            return Ok(());
        }
        Err(Error::new(format!(
            "the date {} is not in a sortable format",
            self.format_truncated_value()
        ))
        .with_help("convert it with its format, as in date(value, \"%d/%m/%Y\") < \"2030-01-01\""))
    }

    /// Returns the error for this value where `expected_type` is required.
    pub fn make_type_error(&self, expected_type: &str) -> Error {
        Error::new(format!("{} is not {expected_type}", self.format_truncated_value()))
    }

    /// Formats the value for an error message, truncated if it is long.
    pub fn format_truncated_value(&self) -> String {
        const MAX_WIDTH: usize = 40;
        match self.as_bytes() {
            Some(bytes) => format!("\"{}\"", crate::unicode::escape_and_truncate(bytes, MAX_WIDTH)),
            None => crate::unicode::escape_and_truncate(self.to_string().as_bytes(), MAX_WIDTH),
        }
    }
}

impl<'a> From<&'a Value> for Datum<'a> {
    fn from(value: &'a Value) -> Self {
        Self::from_kind(value.kind(), value.bytes().into())
    }
}

impl From<Value> for Datum<'_> {
    fn from(value: Value) -> Self {
        Self::from_kind(value.kind(), value.into_bytes().into())
    }
}

impl From<String> for Datum<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into_bytes().into())
    }
}

impl From<i128> for Datum<'_> {
    fn from(integer: i128) -> Self {
        Self::Number(Number::Integer(integer))
    }
}

impl From<serde_json::Value> for Datum<'_> {
    fn from(json: serde_json::Value) -> Self {
        use serde_json::Value as Json;
        match json {
            Json::Null => Self::Null,
            Json::Bool(boolean) => Self::Bool(boolean),
            Json::Number(number) => Number::parse(number.as_str().as_bytes())
                .map_or_else(|| number.to_string().into(), Self::Number),
            Json::String(text) => text.into(),
            Json::Array(elements) => Self::List(elements.into_iter().map(Self::from).collect()),
            Json::Object(entries) => Self::Map(
                entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect(),
            ),
        }
    }
}

/// Formats a CEL literal. Seeds depend on this form, so it uses no Unicode property table.
impl fmt::Display for Datum<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(boolean) => boolean.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) | Self::Date(text) => {
                serde_json::Value::from(String::from_utf8_lossy(text)).fmt(f)
            }
            Self::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
            Self::List(elements) => write!(f, "[{}]", elements.iter().format(", ")),
            Self::Map(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{key}: {value}"));
                write!(f, "{{{}}}", entries.format(", "))
            }
        }
    }
}
