//! The date and time literals that bound a range in a plan.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset, Timelike, Utc,
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::model::error::{Error, Result};

/// A date, a time of day or both, in ISO 8601 notation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DateTimeLiteral {
    /// `2024-02-29`
    Date(NaiveDate),
    /// `13:30:00`
    Time(NaiveTime),
    /// `2024-02-29T13:30:00`
    Local(NaiveDateTime),
    /// `2024-02-29T13:30:00+01:00`
    Zoned(DateTime<FixedOffset>),
}

impl DateTimeLiteral {
    /// Returns whether the value is in the years 0 to 9999 and is not a leap second.
    fn is_supported(self) -> bool {
        let utc_datetime = self.to_local_datetime(Utc.fix());
        (0..=9999).contains(&utc_datetime.year()) && utc_datetime.nanosecond() < 1_000_000_000
    }

    /// Returns the local date and time at `offset`. A date defaults to midnight, and a time to
    /// 1970-01-01.
    pub(super) fn to_local_datetime(self, offset: FixedOffset) -> NaiveDateTime {
        match self {
            Self::Date(date) => date.into(),
            Self::Time(time) => NaiveDate::default().and_time(time),
            Self::Local(local_datetime) => local_datetime,
            Self::Zoned(zoned_datetime) => zoned_datetime.with_timezone(&offset).naive_local(),
        }
    }
}

impl FromStr for DateTimeLiteral {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let normalized_text = text.trim().replacen(' ', "T", 1);
        let parse_datetime_without_seconds =
            |_| NaiveDateTime::parse_from_str(&normalized_text, "%Y-%m-%dT%H:%M");
        let literal = (normalized_text.parse().map(Self::Date))
            .or_else(|_| normalized_text.parse().map(Self::Time))
            .or_else(|_| {
                normalized_text.parse().or_else(parse_datetime_without_seconds).map(Self::Local)
            })
            .or_else(|_| normalized_text.parse().map(Self::Zoned));
        literal.ok().filter(|literal| literal.is_supported()).ok_or_else(|| {
            Error::new(format!(
                "`{text}` is not a date or time: write 2024-02-29, 2024-02-29T13:30:00 or 13:30:00, \
                 regardless of `format`"
            ))
        })
    }
}

impl fmt::Display for DateTimeLiteral {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Date(date) => date.fmt(f),
            Self::Time(time) => time.fmt(f),
            Self::Local(local_datetime) => {
                write!(f, "{}T{}", local_datetime.date(), local_datetime.time())
            }
            Self::Zoned(zoned_datetime) => f.write_str(&zoned_datetime.to_rfc3339()),
        }
    }
}

impl Serialize for DateTimeLiteral {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for DateTimeLiteral {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        crate::generate::scalar::deserialize_literal(deserializer, "a date or time")?
            .parse()
            .map_err(de::Error::custom)
    }
}

impl JsonSchema for DateTimeLiteral {
    fn schema_name() -> Cow<'static, str> {
        "DateTimeLiteral".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "examples": ["2024-02-29", "2024-02-29T13:30:00", "13:30:00"] })
    }
}
