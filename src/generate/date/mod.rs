//! A partition of evenly spaced dates or times.

mod format;
mod literal;
mod step;

use chrono::format::Numeric;
use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, Offset, TimeDelta, Utc};

use super::catalogue::DATE_ENTRIES;
use super::generator::{Shape, ValueGenerator};
use super::grid::Grid;
use super::population::Population;
use super::spec::DateSpec;
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use format::DateFormat;
pub use literal::DateTimeLiteral;
use step::{DateStep, NANOS_PER_DAY, NANOS_PER_SECOND};

/// Generates dates from a `grid` of offsets from `first`, measured in the ticks of `step`.
#[derive(Debug)]
pub(super) struct DateGenerator {
    first: NaiveDateTime,
    last: NaiveDateTime,
    step: DateStep,
    grid: Grid,
    format: DateFormat,
}

impl DateGenerator {
    pub fn new(spec: &DateSpec) -> Result<Self> {
        let offset = match (spec.min, spec.max) {
            (DateTimeLiteral::Zoned(zoned_datetime), _)
            | (_, DateTimeLiteral::Zoned(zoned_datetime)) => *zoned_datetime.offset(),
            _ => Utc.fix(),
        };
        let (min, max) = resolve_range(spec, offset)?;
        let step = spec.step.as_deref().map(DateStep::parse).transpose()?;
        let format_string =
            spec.format.clone().unwrap_or_else(|| select_iso_format(spec, min, step));
        let format = DateFormat::new(&format_string, offset)?;
        let make_format_error =
            |reason: &str| Error::new(format!("the format `{format_string}` {reason}"));
        let resolution = format.find_resolution().ok_or_else(|| {
            make_format_error("contains no date or time specifier")
                .with_help("use specifiers such as %d/%m/%Y %H:%M")
        })?;
        let step = step.unwrap_or(resolution);
        if !step.is_multiple_of(resolution) {
            return Err(make_format_error("cannot represent multiples of `step`")
                .with_help("use a larger `step` or a more precise `format`"));
        }
        let first = resolution.round_datetime_down(min).unwrap_or(min);
        let grid = Grid::new(0, step.count_ticks(first, max), step.to_ticks());
        let last = grid
            .get_point(grid.len() - 1)
            .and_then(|tick_count| step.add_ticks(first, tick_count))
            .unwrap_or(first);
        let generator = Self { first, last, step, grid, format };
        if !generator.can_round_trip() {
            return Err(make_format_error("is ambiguous for some values in the range").with_help(
                "add the missing field, such as the century or %p, or reduce the range",
            ));
        }
        Ok(generator)
    }

    fn can_round_trip(&self) -> bool {
        const PROBE_COUNT: u128 = 32;
        let last_rank = self.grid.len() - 1;
        (0..=PROBE_COUNT)
            .flat_map(|probe_index| {
                [probe_index.min(last_rank), last_rank * probe_index / PROBE_COUNT]
            })
            .all(|rank| {
                self.get_value_by_rank(rank).and_then(|value| self.find_rank(&value)) == Some(rank)
            })
    }

    fn format_value(&self, tick_count: i128) -> Option<Value> {
        self.format.format_datetime(self.step.add_ticks(self.first, tick_count)?).map(Value::date)
    }

    fn list_values_near_dates(
        &self,
        targets: impl IntoIterator<Item = NaiveDateTime>,
    ) -> Vec<Value> {
        let grid_points = targets.into_iter().flat_map(|target| {
            self.grid.list_points_near_target(self.step.count_ticks(self.first, target))
        });
        grid_points.filter_map(|grid_points| self.format_value(grid_points)).collect()
    }

    /// Yields every date in the range that has the given `month` and `day`.
    fn list_yearly_dates(
        &self,
        month: u32,
        day: u32,
    ) -> impl DoubleEndedIterator<Item = NaiveDateTime> {
        (self.first.year()..=self.last.year())
            .filter_map(move |year| NaiveDate::from_ymd_opt(year, month, day))
            .map(NaiveDateTime::from)
            .filter(|day| (self.first.date()..=self.last.date()).contains(&day.date()))
    }

    /// Returns the middle rank, because failures are most likely at the ends of a date range.
    fn compute_simplest_rank(&self) -> u128 {
        self.grid.len() / 2
    }

    /// Yields invalid dates and times, such as April 31, in the partition's format.
    fn list_invalid_dates(&self) -> impl Iterator<Item = Value> {
        let common_year = (self.first.year()..).find(|year| year % 4 != 0);
        let get_month_start =
            move |month| NaiveDate::from_ymd_opt(common_year?, month, 1).map(Into::into);
        let overrides = [
            (Numeric::Day, "29", get_month_start(2)),
            (Numeric::Day, "31", get_month_start(4)),
            (Numeric::Month, "13", Some(self.first)),
            (Numeric::Hour, "25", Some(self.first)),
            (Numeric::Minute, "60", Some(self.first)),
        ];
        overrides.into_iter().filter_map(|(field, digits, datetime)| {
            self.format
                .with_literal_field(&field, digits)?
                .format_datetime(datetime?)
                .map(Value::text)
        })
    }
}

/// Returns the first and last instants of the range. A date-only `spec.max` includes its whole day.
fn resolve_range(spec: &DateSpec, offset: FixedOffset) -> Result<(NaiveDateTime, NaiveDateTime)> {
    if matches!(spec.min, DateTimeLiteral::Time(_)) != matches!(spec.max, DateTimeLiteral::Time(_))
    {
        return Err(Error::new("`min` and `max` must both include a date or both omit it"));
    }
    let rest_of_day = match spec.max {
        DateTimeLiteral::Date(_) => TimeDelta::days(1) - TimeDelta::nanoseconds(1),
        _ => TimeDelta::zero(),
    };
    let (min, max) = (spec.min.to_local_datetime(offset), spec.max.to_local_datetime(offset));
    let max = max.checked_add_signed(rest_of_day).unwrap_or(max);
    if step::to_epoch_nanos(min) > step::to_epoch_nanos(max) {
        return Err(Error::new(format!("`min` ({}) is later than `max` ({})", spec.min, spec.max)));
    }
    Ok((min, max))
}

/// Returns an ISO 8601 format with the precision that the bounds of `spec` and `step` require.
fn select_iso_format(spec: &DateSpec, min: NaiveDateTime, step: Option<DateStep>) -> String {
    let is_aligned_to_unit = |unit| {
        step::to_epoch_nanos(min) % unit == 0
            && step.is_none_or(|step| step.is_multiple_of(DateStep::Nanos(unit)))
    };
    let fractions = [(NANOS_PER_SECOND, ""), (1_000_000, "%.3f"), (1_000, "%.6f")];
    let fraction = fractions
        .iter()
        .find(|(unit, _)| is_aligned_to_unit(*unit))
        .map_or("%.9f", |entry| entry.1);
    match (spec.min, spec.max) {
        (DateTimeLiteral::Date(_), DateTimeLiteral::Date(_))
            if is_aligned_to_unit(NANOS_PER_DAY) =>
        {
            "%F".into()
        }
        (DateTimeLiteral::Time(_), _) => format!("%T{fraction}"),
        (DateTimeLiteral::Zoned(_), _) | (_, DateTimeLiteral::Zoned(_)) => {
            format!("%FT%T{fraction}%:z")
        }
        _ => format!("%FT%T{fraction}"),
    }
}

impl ValueGenerator for DateGenerator {
    fn format_definition(&self) -> String {
        let tick_unit =
            if matches!(self.step, DateStep::Months(_)) { "months" } else { "nanoseconds" };
        let first_nanos = step::to_epoch_nanos(self.first);
        format!(
            "date from={first_nanos} {tick_unit} {} like={}",
            self.grid,
            self.format.format_examples()
        )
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

    fn find_rank(&self, value: &Value) -> Option<u128> {
        [self.first, self.last].into_iter().find_map(|defaults| {
            let datetime = self.format.parse_datetime(value.as_str()?, defaults)?;
            let rank = self.grid.find_rank(self.step.count_ticks(self.first, datetime))?;
            (self.get_value_by_rank(rank)?.bytes() == value.bytes()).then_some(rank)
        })
    }

    fn find_simplest_value(&self) -> Option<Value> {
        self.get_value_by_rank(self.compute_simplest_rank())
    }

    fn generate_simple_value(&self, nonce: u64) -> Option<Value> {
        self.get_value_by_rank(self.grid.advance_rank(self.compute_simplest_rank(), nonce))
    }

    fn list_boundary_values(&self) -> Vec<Value> {
        let endpoints = self
            .grid
            .list_boundary_points()
            .into_iter()
            .filter_map(|tick_count| self.format_value(tick_count));
        let leap_days =
            [self.list_yearly_dates(2, 29).next(), self.list_yearly_dates(2, 29).next_back()];
        endpoints.chain(self.list_values_near_dates(leap_days.into_iter().flatten())).collect()
    }

    fn list_out_of_range_values(&self) -> Vec<Value> {
        let out_of_range_values = self
            .grid
            .list_out_of_range_points()
            .into_iter()
            .filter_map(|tick_count| self.format_value(tick_count));
        out_of_range_values
            .chain(self.list_invalid_dates())
            .chain(["", "someday"].map(Value::text))
            .collect()
    }

    fn list_problem_values(&self) -> Vec<Value> {
        let catalogue_dates =
            DATE_ENTRIES.iter().filter_map(|entry| match entry.text.parse().ok()? {
                DateTimeLiteral::Time(time) => Some(self.last.date().and_time(time)),
                literal => Some(literal.to_local_datetime(Utc.fix())),
            });
        // Each pair is (month, day): the start of a year, the day after February, the week-based
        // year boundary, 09-08 (invalid as octal) and 01-13 (invalid if month and day are swapped).
        let special_days = [(1, 1), (3, 1), (12, 30), (9, 8), (1, 13)];
        self.list_values_near_dates(
            catalogue_dates.chain(
                special_days
                    .into_iter()
                    .filter_map(|(month, day)| self.list_yearly_dates(month, day).next_back()),
            ),
        )
    }
}
