//! Binary search over integer indexes.
//!
//! A predicate may be non-monotonic or may call a target, so seeded output and call counts depend
//! on the exact sequence of probes. Each function documents its sequence, which must not change.

use std::ops::{Add, Div, Range, Sub};

/// An unsigned integer type that can be bisected.
pub trait Index:
    Copy + Ord + From<u8> + Add<Output = Self> + Sub<Output = Self> + Div<Output = Self>
{
}

impl Index for usize {}
impl Index for u128 {}

/// Two indexes between which the predicate changes its result. Either index may be the larger.
struct Bracket<T> {
    false_index: T,
    true_index: T,
}

impl<T: Index> Bracket<T> {
    /// Returns the midpoint, rounded down, or `None` if no index lies between the two ends.
    fn compute_midpoint(&self) -> Option<T> {
        let low = self.false_index.min(self.true_index);
        let distance = self.false_index.max(self.true_index) - low;
        (distance > T::from(1)).then(|| low + distance / T::from(2))
    }

    fn record_probe(&mut self, index: T, is_true: bool) {
        if is_true { self.true_index = index } else { self.false_index = index }
    }
}

/// Returns an index at which `predicate` is true and at whose neighbour towards `false_index` it
/// is false.
///
/// `predicate` is assumed to be false at `false_index` and true at `true_index`, and is called for
/// neither. Either may be the larger. Each probe is the midpoint, rounded down.
pub async fn bisect_range_async<T: Index>(
    false_index: T,
    true_index: T,
    mut predicate: impl AsyncFnMut(T) -> bool,
) -> T {
    let mut bracket = Bracket { false_index, true_index };
    while let Some(index) = bracket.compute_midpoint() {
        bracket.record_probe(index, predicate(index).await);
    }
    bracket.true_index
}

/// Searches as [`bisect_range_async`] does, but returns `None` as soon as `predicate` returns
/// `None`.
pub fn try_bisect_range<T: Index>(
    false_index: T,
    true_index: T,
    mut predicate: impl FnMut(T) -> Option<bool>,
) -> Option<T> {
    let mut bracket = Bracket { false_index, true_index };
    while let Some(index) = bracket.compute_midpoint() {
        bracket.record_probe(index, predicate(index)?);
    }
    Some(bracket.true_index)
}

/// Returns the first index in `range` at which `predicate` is true, or `range.end` if there is none.
///
/// `predicate` is assumed to be false and then true, and `range` to have fewer than `u128::MAX`
/// indexes. With `low..high` still unknown, the probe is `low + (high - low) / 2`.
pub fn find_first_true_index(range: Range<u128>, mut predicate: impl FnMut(u128) -> bool) -> u128 {
    // Offsets count down from `range.end`, so that the index before 0 has an offset too.
    let false_offset = range.end.saturating_sub(range.start).saturating_add(1);
    let offset = try_bisect_range(false_offset, 0, |offset| Some(predicate(range.end - offset)));
    range.end - offset.unwrap_or_default()
}

/// Returns the last index in `0..=max_index` at which `predicate` is true, by exponential search.
///
/// `predicate` is assumed to be true and then false, and is not called for 0. The probes are 1, 3,
/// 7 and so on, but never beyond the midpoint of the remaining search interval.
pub fn find_last_true_index_exponentially(
    max_index: u128,
    mut predicate: impl FnMut(u128) -> bool,
) -> u128 {
    let mut bracket = Bracket { false_index: max_index.saturating_add(1), true_index: 0 };
    while let Some(midpoint) = bracket.compute_midpoint() {
        let index = midpoint.min(bracket.true_index.saturating_mul(2).saturating_add(1));
        bracket.record_probe(index, predicate(index));
    }
    bracket.true_index
}

/// Returns the maximum number of probes that bisection needs for two indexes `distance` apart.
pub fn count_bisection_probes(distance: u128) -> u32 {
    u128::BITS - distance.saturating_sub(1).leading_zeros()
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    /// Returns the result of `search` and the indexes that it passed to `predicate`.
    fn trace_probes<R>(
        predicate: impl Fn(u128) -> bool,
        search: impl FnOnce(&mut dyn FnMut(u128) -> bool) -> R,
    ) -> (R, Vec<u128>) {
        let mut probes = Vec::new();
        let result = search(&mut |index| {
            probes.push(index);
            predicate(index)
        });
        (result, probes)
    }

    #[test]
    fn bisection_rounds_the_midpoint_down_in_both_directions() {
        let ascending_trace =
            trace_probes(|i| i >= 4, |probe| try_bisect_range(0, 11, |i| Some(probe(i))));
        assert_eq!(ascending_trace, (Some(4), vec![5, 2, 3, 4]));
        let descending_trace =
            trace_probes(|i| i <= 6, |probe| try_bisect_range(11, 0, |i| Some(probe(i))));
        assert_eq!(descending_trace, (Some(6), vec![5, 8, 6, 7]));
    }

    #[test]
    fn async_bisection_makes_the_same_probes() {
        let trace = trace_probes(
            |index| index >= 4,
            |probe| {
                let search = pin!(bisect_range_async(0, 11, async |index| probe(index)));
                search.poll(&mut Context::from_waker(Waker::noop()))
            },
        );
        assert_eq!(trace, (Poll::Ready(4), vec![5, 2, 3, 4]));
    }

    #[test]
    fn try_bisect_stops_at_the_first_none() {
        let trace =
            trace_probes(|_| false, |probe| try_bisect_range(0, 100, |i| probe(i).then_some(true)));
        assert_eq!(trace, (None, vec![50]));
    }

    #[test]
    fn find_first_true_probes_the_upper_middle_of_the_unknown_indexes() {
        let trace = trace_probes(|index| index >= 4, |probe| find_first_true_index(0..10, probe));
        assert_eq!(trace, (4, vec![5, 2, 4, 3]));
        for first_index in 0..=20 {
            assert_eq!(find_first_true_index(0..20, |index| index >= first_index), first_index);
        }
        assert_eq!(find_first_true_index(7..7, |_| true), 7);
        assert_eq!(find_first_true_index(1..u128::MAX, |_| true), 1);
    }

    #[test]
    fn exponential_search_doubles_and_then_bisects() {
        let trace =
            trace_probes(|i| i <= 9, |probe| find_last_true_index_exponentially(1000, probe));
        assert_eq!(trace, (9, vec![1, 3, 7, 15, 11, 9, 10]));
        for last_index in 0..=20 {
            assert_eq!(
                find_last_true_index_exponentially(20, |index| index <= last_index),
                last_index
            );
        }
    }

    #[test]
    fn the_probe_count_is_the_logarithm_rounded_up() {
        assert_eq!(
            [0, 1, 2, 3, 4, 5, u128::MAX].map(count_bisection_probes),
            [0, 0, 1, 2, 2, 3, 128]
        );
    }
}
