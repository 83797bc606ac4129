//! Orders the numbers and dates of one field, so that their ranges can be sorted and merged.

use std::cmp::Reverse;

use itertools::Itertools;
use rust_decimal::Decimal;

use crate::generate::{Domain, Shape};
use crate::model::cause::{Cause, ValueRange};
use crate::model::value::{Kind, Value};

/// The ordered partitions of a field, with their sizes. A date can have any format, so only its
/// partition can rank it.
pub struct ValueOrder<'a>(Vec<(&'a Domain, u128)>);

impl<'a> ValueOrder<'a> {
    /// Creates the order for the field that has `partitions`.
    pub fn new(partitions: impl IntoIterator<Item = &'a Domain>) -> Self {
        let ordered_partitions =
            partitions.into_iter().filter_map(|domain| match domain.get_shape() {
                Shape::Ordered { len: value_count } => Some((domain, value_count)),
                _ => None,
            });
        // Partitions are sorted by the text of their first values, which is chronological for ISO
        // 8601 dates.
        let get_first_value =
            |(domain, _): &(&Domain, u128)| domain.get_value_by_rank(0).map(Value::into_bytes);
        Self(ordered_partitions.sorted_by_cached_key(get_first_value).collect())
    }

    /// Returns the sort key of a number or date. Lower numbers and earlier dates have lower keys.
    pub fn get_position(&self, value: &Value) -> Option<Decimal> {
        self.parse_position(value.kind(), value.as_str()?)
    }

    /// Merges `a` and `b` as [`Cause::merge_cause`] does. In addition, an open-ended range merges
    /// with a list of ranges if it appears to be one such range, truncated by the end of the
    /// partition.
    pub fn merge_causes(&self, a: &Cause, b: &Cause) -> Option<Cause> {
        a.merge_cause(b)
            .or_else(|| a.merge_cause(&self.is_truncated_range(b, a).then(|| b.to_closed())?))
            .or_else(|| self.is_truncated_range(a, b).then(|| a.to_closed())?.merge_cause(b))
    }

    /// Returns `cause` with its ranges in ascending order, omitting each range that another range
    /// contains.
    pub fn sort_ranges(&self, cause: Cause) -> Cause {
        match cause {
            Cause::Values(mut ranges) => {
                ranges.sort_by_cached_key(|range| {
                    self.get_end_positions(range).map(|(from, to)| (from, Reverse(to)))
                });
                ranges.dedup_by(|next, previous| {
                    let ends = self.get_end_positions(next).zip(self.get_end_positions(previous));
                    ends.is_some_and(|((_, next), (_, previous))| next <= previous)
                });
                Cause::Values(ranges)
            }
            Cause::Masked { cause, masking_char } => {
                Cause::Masked { cause: self.sort_ranges(*cause).into(), masking_char }
            }
            other_cause => other_cause,
        }
    }

    fn is_truncated_range(&self, threshold_cause: &Cause, scattered_cause: &Cause) -> bool {
        let measure_width =
            |range| self.get_end_positions(range).and_then(|(from, to)| to.checked_sub(from));
        let max_width = scattered_cause.get_ranges().iter().filter_map(measure_width).max();
        let threshold_width =
            threshold_cause.get_ranges().iter().exactly_one().ok().and_then(measure_width);
        // Ranges produced by one rule can differ in width, as months do.
        let has_similar_width =
            threshold_width.zip(max_width).is_some_and(|(threshold_width, max_width)| {
                threshold_width / Decimal::TWO <= max_width
            });
        has_similar_width
            && (scattered_cause.get_ranges().len() > 1 || !scattered_cause.can_be_contradicted())
    }

    fn get_end_positions(&self, range: &ValueRange) -> Option<(Decimal, Decimal)> {
        let parse_end = |end: &Value| self.parse_position(range.kind, end.as_str()?);
        parse_end(&range.from).zip(parse_end(&range.to))
    }

    fn parse_position(&self, kind: Kind, literal: &str) -> Option<Decimal> {
        match kind {
            Kind::Text => None,
            Kind::Number => literal.parse().ok(),
            Kind::Date => {
                let (date, mut preceding_count) = (Value::date(literal), 0_u128);
                self.0.iter().find_map(|(domain, value_count)| {
                    let start = preceding_count;
                    preceding_count = preceding_count.saturating_add(*value_count);
                    u64::try_from(start.checked_add(domain.find_rank(&date)?)?)
                        .ok()
                        .map(Decimal::from)
                })
            }
        }
    }
}
