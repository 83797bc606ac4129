//! The interval between consecutive dates: a number of months or of nanoseconds.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime};

use crate::model::error::{Error, Result};

pub(super) const NANOS_PER_SECOND: i128 = 1_000_000_000;
pub(super) const NANOS_PER_DAY: i128 = 86_400 * NANOS_PER_SECOND;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum DateStep {
    Nanos(i128),
    Months(u32),
}

impl DateStep {
    /// The possible resolutions of a date format, finest first.
    pub const RESOLUTIONS: [Self; 9] = [
        Self::Nanos(1),
        Self::Nanos(1_000),
        Self::Nanos(1_000_000),
        Self::Nanos(NANOS_PER_SECOND),
        Self::Nanos(60 * NANOS_PER_SECOND),
        Self::Nanos(3_600 * NANOS_PER_SECOND),
        Self::Nanos(NANOS_PER_DAY),
        Self::Months(1),
        Self::Months(12),
    ];

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let unit_count = text.strip_suffix(unit).and_then(|digits| digits.parse::<u32>().ok());
        let step = match unit.trim() {
            "M" | "month" | "months" => unit_count.map(Self::Months),
            "y" | "year" | "years" => unit_count.and_then(|n| n.checked_mul(12)).map(Self::Months),
            _ => humantime::parse_duration(text)
                .ok()
                .map(|duration| Self::Nanos(duration.as_nanos() as i128)),
        };
        step.filter(|step| step.to_ticks() > 0).ok_or_else(|| {
            Error::new(format!("`{text}` is not a step")).with_help(
                "write a count above 0 and a unit, such as 15m, 1h, 7d, 3 months or 1 year",
            )
        })
    }

    /// Returns the size of the step in ticks: nanoseconds or months, depending on the variant.
    pub fn to_ticks(self) -> i128 {
        match self {
            Self::Nanos(nanos) => nanos,
            Self::Months(month_count) => month_count.into(),
        }
    }

    pub fn is_multiple_of(self, other: Self) -> bool {
        match (self, other) {
            (Self::Months(_), Self::Nanos(_)) => true,
            (Self::Nanos(_), Self::Months(_)) => false,
            _ => self.to_ticks() % other.to_ticks() == 0,
        }
    }

    /// Rounds `datetime` down to a multiple of this step, which must be one of `RESOLUTIONS`.
    pub fn round_datetime_down(self, datetime: NaiveDateTime) -> Option<NaiveDateTime> {
        match self {
            Self::Nanos(step_size) => {
                from_epoch_nanos(to_epoch_nanos(datetime).div_euclid(step_size) * step_size)
            }
            Self::Months(step_size) => {
                let month = datetime.month0() / step_size * step_size + 1;
                NaiveDate::from_ymd_opt(datetime.year(), month, 1).map(Into::into)
            }
        }
    }

    /// Returns `origin` plus `ticks`. When adding months, clamps the day to the end of the month.
    pub fn add_ticks(self, origin: NaiveDateTime, tick_count: i128) -> Option<NaiveDateTime> {
        let to_months = || tick_count.unsigned_abs().try_into().ok().map(Months::new);
        match self {
            Self::Nanos(_) => from_epoch_nanos(to_epoch_nanos(origin) + tick_count),
            Self::Months(_) if tick_count < 0 => origin.checked_sub_months(to_months()?),
            Self::Months(_) => origin.checked_add_months(to_months()?),
        }
    }

    /// Returns the number of complete ticks from `origin` to `datetime`.
    pub fn count_ticks(self, origin: NaiveDateTime, datetime: NaiveDateTime) -> i128 {
        let to_month_index =
            |instant: NaiveDateTime| i128::from(instant.year()) * 12 + i128::from(instant.month0());
        match self {
            Self::Nanos(_) => to_epoch_nanos(datetime) - to_epoch_nanos(origin),
            Self::Months(_) => {
                let month_count = to_month_index(datetime) - to_month_index(origin);
                month_count
                    - i128::from(
                        self.add_ticks(origin, month_count)
                            .is_none_or(|instant| instant > datetime),
                    )
            }
        }
    }
}

pub(super) fn to_epoch_nanos(datetime: NaiveDateTime) -> i128 {
    let utc_datetime = datetime.and_utc();
    i128::from(utc_datetime.timestamp()) * NANOS_PER_SECOND
        + i128::from(utc_datetime.timestamp_subsec_nanos())
}

fn from_epoch_nanos(nanos: i128) -> Option<NaiveDateTime> {
    let seconds = nanos.div_euclid(NANOS_PER_SECOND).try_into().ok()?;
    DateTime::from_timestamp(seconds, nanos.rem_euclid(NANOS_PER_SECOND) as u32)
        .map(|utc_datetime| utc_datetime.naive_utc())
}
