//! Arithmetic sequences of integers, which represent ranges of numbers and dates.

use std::fmt;

/// The points `first + rank * step`. Their magnitudes are small enough that `i128` arithmetic
/// cannot overflow.
#[derive(Debug, Clone, Copy)]
pub(super) struct Grid {
    first: i128,
    step: i128,
    len: i128,
}

impl Grid {
    /// Creates the points from `first` up to `limit`. Requires `first <= limit` and `step > 0`.
    pub fn new(first: i128, limit: i128, step: i128) -> Self {
        Self { first, step, len: (limit - first) / step + 1 }
    }

    pub fn len(&self) -> u128 {
        self.len.unsigned_abs()
    }

    fn compute_point(&self, rank: i128) -> i128 {
        self.first + rank * self.step
    }

    pub fn get_point(&self, rank: u128) -> Option<i128> {
        (rank < self.len()).then(|| self.compute_point(rank as i128))
    }

    pub fn find_rank(&self, point: i128) -> Option<u128> {
        let offset = point.checked_sub(self.first)?;
        let rank = offset / self.step;
        (offset % self.step == 0 && (0..self.len).contains(&rank)).then_some(rank.unsigned_abs())
    }

    /// Returns the rank of the first point that is at least `target`, or the last rank if there is
    /// none.
    pub fn find_ceiling_rank(&self, target: i128) -> u128 {
        let offset = target.saturating_sub(self.first).max(0).unsigned_abs();
        offset.div_ceil(self.step.unsigned_abs()).min(self.len() - 1)
    }

    /// Returns `rank + nonce + 1` modulo the number of points.
    pub fn advance_rank(&self, rank: u128, nonce: u64) -> u128 {
        (rank + 1 + u128::from(nonce)) % self.len()
    }

    /// Returns the first two and the last two points.
    pub fn list_boundary_points(&self) -> Vec<i128> {
        self.list_points_at_ranks([0, self.len - 1, 1, self.len - 2])
    }

    /// Returns the first point that is at least `target` and its adjacent points, or no points if
    /// `target` is out of range.
    pub fn list_points_near_target(&self, target: i128) -> Vec<i128> {
        if !(self.first..=self.compute_point(self.len - 1)).contains(&target) {
            return Vec::new();
        }
        let rank = self.find_ceiling_rank(target) as i128;
        self.list_points_at_ranks([rank, rank - 1, rank + 1])
    }

    /// Returns the values one `step` below the first point and one `step` above the last.
    pub fn list_out_of_range_points(&self) -> [i128; 2] {
        [self.compute_point(-1), self.compute_point(self.len)]
    }

    fn list_points_at_ranks(&self, ranks: impl IntoIterator<Item = i128>) -> Vec<i128> {
        ranks.into_iter().filter_map(|rank| self.get_point(rank.try_into().ok()?)).collect()
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "first={} step={} count={}", self.first, self.step, self.len)
    }
}
