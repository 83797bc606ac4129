//! Minimizes a failing number or date to its threshold, and finds the extent of the failing range.

use itertools::Itertools;

use super::IsolationResult;
use super::oracle::{Oracle, ProbeOutcome};
use super::probe::Prober;
use crate::generate::Domain;
use crate::model::bisect::{bisect_range_async, count_bisection_probes};
use crate::model::cause::{Cause, ValueRange};
use crate::model::value::Kind;

/// Offsets from the threshold that detect a fault affecting every second value or one day per week.
const NEAR_OFFSETS: [u128; 4] = [1, 2, 5, 31];
/// Number of equal intervals into which a search range is divided. It is prime, so that probes
/// avoid round numbers.
const INTERVAL_COUNT: u128 = 5;
/// Number of interior probes that confirm a range. They miss a fault affecting half its values with
/// probability 1/256.
const INTERIOR_PROBE_COUNT: u32 = 8;
/// 2^32 divided by the golden ratio. Its multiples modulo 2^32 align with no short period.
const GOLDEN_RATIO_FRACTION: u32 = 0x9E37_79B9;
/// The radixes whose powers are the periods of faults that depend on a number's low bits or digits.
const RADIXES: [u128; 2] = [2, 10];

struct OrderedSearch<'p, 'a, O> {
    prober: &'p mut Prober<'a, O>,
    domain: &'p Domain,
    last_rank: u128,
}

/// Isolates the failure at `rank` among `value_count` ascending values.
pub(super) async fn isolate_threshold<O: Oracle>(
    prober: &mut Prober<'_, O>,
    domain: &Domain,
    value_count: u128,
    rank: u128,
) -> Option<IsolationResult> {
    let mut search = OrderedSearch { prober, domain, last_rank: value_count.checked_sub(1)? };
    let simplest_rank = domain
        .find_simplest_value()
        .ok()
        .and_then(|value| domain.find_rank(&value))
        .unwrap_or(rank);
    search
        .prober
        .set_remaining_probe_count(count_bisection_probes(simplest_rank.abs_diff(rank)) + 1);
    let Some(passing_rank) = search.find_passing_rank(simplest_rank).await else {
        let are_all_failing =
            value_count > 1 && search.probe_rank(simplest_rank).await == ProbeOutcome::Fails;
        let minimal_input = domain.get_value_by_rank(simplest_rank).filter(|_| are_all_failing)?;
        return Some(IsolationResult { minimal: minimal_input, cause: Cause::from_domain(domain) });
    };
    let threshold_rank = search.find_boundary(passing_rank, rank).await;
    let limit_rank = if passing_rank < threshold_rank { search.last_rank } else { 0 };
    let end_rank = search.find_range_end(threshold_rank, limit_rank).await;
    search.build_range_result(threshold_rank, end_rank, end_rank == limit_rank)
}

/// Finds the contiguous failing range that contains `rank`, ignoring failures outside it.
pub(super) async fn isolate_enclosing_range<O: Oracle>(
    prober: &mut Prober<'_, O>,
    domain: &Domain,
    value_count: u128,
    rank: u128,
) -> Option<IsolationResult> {
    let mut search = OrderedSearch { prober, domain, last_rank: value_count.checked_sub(1)? };
    let (first_rank, last_rank) =
        (search.find_range_end(rank, 0).await, search.find_range_end(rank, search.last_rank).await);
    match (first_rank == 0, last_rank == search.last_rank) {
        (true, true) => None,
        (true, false) => search.build_range_result(last_rank, first_rank, true),
        (false, is_open) => search.build_range_result(first_rank, last_rank, is_open),
    }
}

impl<O: Oracle> OrderedSearch<'_, '_, O> {
    /// Builds the result for the failing ranks from `threshold_rank` to `end_rank`. `is_open` means
    /// that `end_rank` is the first or last rank of the partition.
    fn build_range_result(
        &self,
        threshold_rank: u128,
        end_rank: u128,
        is_open: bool,
    ) -> Option<IsolationResult> {
        let (first_value, last_value) = (
            self.domain.get_value_by_rank(threshold_rank.min(end_rank))?,
            self.domain.get_value_by_rank(threshold_rank.max(end_rank))?,
        );
        let (is_unbounded_below, is_unbounded_above) =
            (is_open && end_rank < threshold_rank, is_open && end_rank > threshold_rank);
        let range = ValueRange {
            is_unbounded_below,
            is_unbounded_above,
            ..ValueRange::new(&first_value, &last_value)
        };
        // No date is simpler than another, so a closed date range is represented by its first date.
        let is_date_range = range.kind == Kind::Date && range.is_closed();
        let minimal_input = if is_date_range {
            first_value
        } else {
            self.domain.get_value_by_rank(threshold_rank)?
        };
        Some(IsolationResult { minimal: minimal_input, cause: Cause::Values(vec![range]) })
    }

    /// Returns the last failing rank from `start_rank` towards `limit_rank` before the first
    /// detected gap.
    async fn find_range_end(&mut self, start_rank: u128, limit_rank: u128) -> u128 {
        let mut end_rank = self.estimate_range_end(start_rank, limit_rank).await;
        while let Some(nearer_end_rank) = self.find_end_before_gap(start_rank, end_rank).await {
            end_rank = nearer_end_rank;
        }
        end_rank
    }

    async fn probe_rank(&mut self, rank: u128) -> ProbeOutcome {
        match self.domain.get_value_by_rank(rank).filter(|value| self.domain.contains(value)) {
            Some(value) => self.prober.probe_value(value).await,
            None => ProbeOutcome::Unknown,
        }
    }

    /// Returns the member nearest to `rank` in the direction of `target_rank`, skipping ranks that
    /// a `where` rule excludes.
    fn find_nearest_member(&self, rank: u128, target_rank: u128) -> Option<u128> {
        const MAX_SKIPPED_RANKS: u128 = 1_000;
        let is_member = |&candidate_rank: &u128| {
            self.domain
                .get_value_by_rank(candidate_rank)
                .is_some_and(|value| self.domain.contains(&value))
        };
        let offsets = 0..=rank.abs_diff(target_rank).min(MAX_SKIPPED_RANKS);
        offsets.map(|offset| advance_rank(rank, target_rank, offset)).find(is_member)
    }

    async fn find_passing_rank(&mut self, simplest_rank: u128) -> Option<u128> {
        let interval_length = self.last_rank / INTERVAL_COUNT;
        let evenly_spaced_points =
            (1..INTERVAL_COUNT).map(|interval_index| interval_length * interval_index);
        for rank in [simplest_rank, 0, self.last_rank].into_iter().chain(evenly_spaced_points) {
            let target_rank = if rank == self.last_rank { 0 } else { self.last_rank };
            if let Some(rank) = self.find_nearest_member(rank, target_rank)
                && self.probe_rank(rank).await == ProbeOutcome::Passes
            {
                return Some(rank);
            }
        }
        None
    }

    /// Returns a failing rank between `passing_rank` and `failing_rank` whose adjacent member
    /// towards `passing_rank` does not fail.
    async fn find_boundary(&mut self, passing_rank: u128, failing_rank: u128) -> u128 {
        let mut boundary_rank = failing_rank;
        self.prober
            .set_remaining_probe_count(count_bisection_probes(passing_rank.abs_diff(failing_rank)));
        bisect_range_async(passing_rank, failing_rank, async |rank| {
            let Some(member_rank) = self.find_nearest_member(rank, boundary_rank) else {
                return false;
            };
            let is_failing = self.probe_rank(member_rank).await == ProbeOutcome::Fails;
            if is_failing {
                boundary_rank = member_rank;
            }
            is_failing
        })
        .await;
        boundary_rank
    }

    /// Estimates the last failing rank from `threshold_rank` towards `limit_rank`.
    async fn estimate_range_end(&mut self, threshold_rank: u128, limit_rank: u128) -> u128 {
        let distance = threshold_rank.abs_diff(limit_rank);
        let evenly_spaced_points =
            (1..INTERVAL_COUNT).map(|interval_index| distance / INTERVAL_COUNT * interval_index);
        let offsets = NEAR_OFFSETS
            .into_iter()
            .chain(evenly_spaced_points)
            .chain([distance])
            .filter(|&offset| offset <= distance);
        self.prober.start_explanation_phase();
        // Finding the second boundary of a range takes as many probes as finding the first.
        self.prober.set_call_limit(u32::MAX);
        let mut failing_rank = threshold_rank;
        for offset in offsets.sorted().dedup() {
            let Some(rank) = self
                .find_nearest_member(advance_rank(threshold_rank, limit_rank, offset), limit_rank)
            else {
                continue;
            };
            if self.probe_rank(rank).await != ProbeOutcome::Fails {
                return self.find_boundary(rank, failing_rank).await;
            }
            failing_rank = rank;
        }
        if self.find_nearest_member(limit_rank, threshold_rank) == Some(failing_rank) {
            limit_rank
        } else {
            failing_rank
        }
    }

    /// Returns the last failing rank before a gap between `threshold_rank` and `end_rank`, if a
    /// probe detects a gap. Bisection alone skips the gaps of a periodic fault, such as one that
    /// depends on a bit or a month.
    async fn find_end_before_gap(&mut self, threshold_rank: u128, end_rank: u128) -> Option<u128> {
        let distance = threshold_rank.abs_diff(end_rank);
        let mut offsets = self.list_passing_offsets(threshold_rank, end_rank);
        if self.prober.has_cheap_calls() {
            offsets.extend(list_interior_offsets(distance));
        }
        self.prober.set_remaining_probe_count(offsets.len() as u32);
        let mut failing_rank = threshold_rank;
        for offset in offsets.into_iter().sorted() {
            let Some(rank) =
                self.find_nearest_member(advance_rank(threshold_rank, end_rank, offset), end_rank)
            else {
                continue;
            };
            match self.probe_rank(rank).await {
                ProbeOutcome::Fails => failing_rank = rank,
                ProbeOutcome::Unknown => {}
                ProbeOutcome::Passes | ProbeOutcome::FailsOtherwise => {
                    return Some(self.find_boundary(rank, failing_rank).await);
                }
            }
        }
        None
    }

    /// Returns the offset from `threshold_rank` of each value between `threshold_rank` and
    /// `end_rank` that has already passed.
    fn list_passing_offsets(&self, threshold_rank: u128, end_rank: u128) -> Vec<u128> {
        let rank_range = threshold_rank.min(end_rank)..threshold_rank.max(end_rank);
        let passed_ranks =
            self.prober.passed_values().iter().filter_map(|value| self.domain.find_rank(value));
        passed_ranks
            .filter(|rank| rank_range.contains(rank))
            .map(|rank| rank.abs_diff(threshold_rank))
            .collect()
    }
}

/// Returns probe offsets within a range of length `distance`: aperiodic offsets, and offsets at
/// which the low bits or digits equal those of the passing value before the threshold.
fn list_interior_offsets(distance: u128) -> impl Iterator<Item = u128> {
    let fractions = (1..=INTERIOR_PROBE_COUNT)
        .map(|probe_number| u128::from(probe_number.wrapping_mul(GOLDEN_RATIO_FRACTION)));
    let powers = RADIXES.into_iter().flat_map(move |radix| {
        let max_exponent = distance.max(1).ilog(radix);
        [max_exponent.div_ceil(2), max_exponent].map(|exponent| radix.pow(exponent) - 1)
    });
    fractions.map(move |fraction| distance.saturating_mul(fraction) >> u32::BITS).chain(powers)
}

fn advance_rank(start_rank: u128, target_rank: u128, offset: u128) -> u128 {
    if target_rank < start_rank { start_rank - offset } else { start_rank + offset }
}
