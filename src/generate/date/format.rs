//! Formats and parses dates and times with a chrono format string.

use std::fmt::Write;

use chrono::format::{Item, Numeric, Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, Timelike};
use itertools::Itertools;

use super::step::DateStep;
use crate::model::error::{Error, Result};

#[derive(Debug, Clone)]
pub(super) struct DateFormat {
    items: Vec<Item<'static>>,
    offset: FixedOffset,
}

impl DateFormat {
    pub fn new(text: &str, offset: FixedOffset) -> Result<Self> {
        let items = StrftimeItems::new(text).parse_to_owned().map_err(|_| {
            Error::new(format!("`{text}` is not a date format"))
                .with_help("use chrono's specifiers, such as %Y-%m-%d %H:%M:%S")
        })?;
        Ok(Self { items, offset })
    }

    pub fn format_datetime(&self, datetime: NaiveDateTime) -> Option<String> {
        let zoned_datetime = datetime.and_local_timezone(self.offset).single()?;
        let mut text = String::new();
        write!(text, "{}", zoned_datetime.format_with_items(self.items.iter())).ok()?;
        Some(text)
    }

    /// Formats two fixed timestamps. The result is equal for equivalent formats, such as `%F` and
    /// `%Y-%m-%d`.
    pub fn format_examples(&self) -> String {
        let timestamps = [(981_173_106, 7_008_009), (1_009_839_599, 0)].into_iter();
        timestamps
            .filter_map(|(seconds, nanos)| {
                self.format_datetime(DateTime::from_timestamp(seconds, nanos)?.naive_utc())
            })
            .join("|")
    }

    /// Returns the smallest step that changes the formatted text.
    pub fn find_resolution(&self) -> Option<DateStep> {
        let start = NaiveDate::from_ymd_opt(2001, 1, 1)?.into();
        let formatted_start = self.format_datetime(start)?;
        DateStep::RESOLUTIONS.into_iter().find(|step| {
            step.add_ticks(start, step.to_ticks())
                .and_then(|next_datetime| self.format_datetime(next_datetime))
                .as_ref()
                != Some(&formatted_start)
        })
    }

    /// Returns a copy that prints `digits` instead of `field`, for formatting invalid dates.
    pub fn with_literal_field(&self, field: &Numeric, digits: &'static str) -> Option<Self> {
        let is_field = |item: &Item| matches!(item, Item::Numeric(numeric, _) if numeric == field);
        let mut format = self.clone();
        *format.items.iter_mut().find(|item| is_field(item))? = Item::Literal(digits);
        Some(format)
    }

    /// Parses `text`. Fields that the format omits are taken from `defaults`.
    pub fn parse_datetime(&self, text: &str, defaults: NaiveDateTime) -> Option<NaiveDateTime> {
        let mut fields = Parsed::new();
        chrono::format::parse(&mut fields, text, self.items.iter()).ok()?;
        if fields.timestamp().is_none() {
            fill_missing_fields(&mut fields, defaults);
        }
        fields.to_naive_datetime_with_offset(self.offset.local_minus_utc()).ok()
    }
}

/// Sets the missing `fields` from `defaults`. A setter fails only if its field was already parsed,
/// so errors are ignored and the parsed value is kept.
fn fill_missing_fields(fields: &mut Parsed, defaults: NaiveDateTime) {
    if fields.year().or(fields.isoyear()).is_none() {
        let _ = fields.set_year_div_100((defaults.year() / 100).into());
        let _ = fields.set_year_mod_100((defaults.year() % 100).into());
    }
    let week = fields.isoweek().or(fields.week_from_mon()).or(fields.week_from_sun());
    if fields.ordinal().or(week).is_none() {
        let _ = fields.set_month(defaults.month().into());
        let _ = fields.set_day(defaults.day().into());
    }
    let _ = fields.set_ampm(defaults.hour12().0);
    let _ = fields.set_hour12(defaults.hour12().1.into());
    let _ = fields.set_minute(defaults.minute().into());
}
