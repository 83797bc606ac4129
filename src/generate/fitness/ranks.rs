//! Searches ranked members for one that satisfies a rule, by Korel's alternating variable method.

use super::evaluator::DistanceEvaluator;
use crate::generate::generator::ValueGenerator;
use crate::generate::stream::RandomStream;
use crate::model::bisect::try_bisect_range;

/// The number of random jumps after a solution is found, which move the solution away from the
/// rule's boundary.
const RANDOM_WALK_STEPS: usize = 48;

pub(super) struct RankSearch<'a, 'b> {
    pub generator: &'a dyn ValueGenerator,
    pub member_count: u128,
    pub evaluator: &'a mut DistanceEvaluator<'b>,
}

impl RankSearch<'_, '_> {
    fn measure_distance(&mut self, rank: Option<u128>) -> Option<f64> {
        self.evaluator
            .measure_distance(rank.and_then(|rank| self.generator.get_value_by_rank(rank)).as_ref())
    }

    /// Returns a rank that satisfies the rule, searching from `start_rank`, or `None` once the step
    /// budget is exhausted. Restarts from a random rank at each local minimum.
    pub fn find_solution(
        &mut self,
        mut start_rank: u128,
        stream: &mut RandomStream,
    ) -> Option<u128> {
        /// The number of consecutive jumps without improvement that causes a restart.
        const MAX_FAILED_JUMPS: usize = 24;
        loop {
            let (mut rank, mut distance) = self.find_local_minimum(start_rank)?;
            let mut failed_jump_count = 0;
            while distance > 0.0 && failed_jump_count < MAX_FAILED_JUMPS {
                let target_rank = self.choose_jump(rank, stream);
                failed_jump_count += 1;
                if let (true, Some(target_rank)) =
                    (self.measure_distance(target_rank)? < distance, target_rank)
                {
                    ((rank, distance), failed_jump_count) =
                        (self.find_local_minimum(target_rank)?, 0);
                }
            }
            if distance == 0.0 {
                return Some(rank);
            }
            start_rank = stream.sample_u128_below(self.member_count);
        }
    }

    /// Returns a local minimum and its distance. The stride doubles while the distance decreases.
    fn find_local_minimum(&mut self, mut rank: u128) -> Option<(u128, f64)> {
        let mut distance = self.measure_distance(Some(rank))?;
        let stride_operators: [fn(u128, u128) -> Option<u128>; 2] =
            [u128::checked_add, u128::checked_sub];
        let mut is_local_minimum = false;
        while distance > 0.0 && !is_local_minimum {
            is_local_minimum = true;
            for apply_stride in stride_operators {
                let mut stride = 1u128;
                while let Some(next_rank) = apply_stride(rank, stride).filter(|_| distance > 0.0) {
                    let next_distance = self.measure_distance(Some(next_rank))?;
                    if next_distance >= distance {
                        break;
                    }
                    (rank, distance, stride, is_local_minimum) =
                        (next_rank, next_distance, stride.saturating_mul(2), false);
                }
            }
        }
        Some((rank, distance))
    }

    /// Returns `rank` moved by an offset of random magnitude, or with one decimal digit changed.
    fn choose_jump(&self, rank: u128, stream: &mut RandomStream) -> Option<u128> {
        let jump_size = if stream.sample_bernoulli(2) {
            let scale = stream.sample_integer_below(self.member_count.ilog2() + 1);
            1 + stream.sample_u128_below(1 << scale)
        } else {
            10u128
                .pow(stream.sample_integer_below(self.member_count.ilog10() + 1))
                .saturating_mul(1 + u128::from(stream.sample_integer_below(9)))
        };
        if stream.sample_bernoulli(2) {
            rank.checked_add(jump_size)
        } else {
            rank.checked_sub(jump_size)
        }
    }

    /// Performs a random walk from `rank` over ranks that satisfy the rule, and returns the final
    /// rank.
    pub fn randomize_solution(&mut self, mut rank: u128, stream: &mut RandomStream) -> u128 {
        for _ in 0..RANDOM_WALK_STEPS {
            let target_rank = self.choose_jump(rank, stream);
            if let (Some(0.0), Some(target_rank)) =
                (self.measure_distance(target_rank), target_rank)
            {
                rank = target_rank;
            }
        }
        rank
    }

    /// Returns the satisfying rank nearest to `end_rank` that the search finds, starting from the
    /// known solution `satisfying_rank`.
    pub fn find_extreme_solution(&mut self, end_rank: u128, satisfying_rank: u128) -> Option<u128> {
        const MAX_LINEAR_STEPS: u128 = 1_000;
        let compute_inward_rank = |step_count: u128| {
            if end_rank < satisfying_rank { end_rank + step_count } else { end_rank - step_count }
        };
        let max_step_count = end_rank.abs_diff(satisfying_rank);
        for step_count in 0..MAX_LINEAR_STEPS.min(max_step_count) {
            if self.measure_distance(Some(compute_inward_rank(step_count)))? == 0.0 {
                return Some(compute_inward_rank(step_count));
            }
        }
        for step_count in (0..u128::BITS)
            .map(|exponent| 1 << exponent)
            .take_while(|&step_count| step_count < max_step_count)
        {
            if let (rank, 0.0) = self.find_local_minimum(compute_inward_rank(step_count))? {
                return self.find_boundary(end_rank, rank);
            }
        }
        self.find_boundary(end_rank, satisfying_rank)
    }

    /// Bisects for the boundary between `violating_rank` and `satisfying_rank`.
    fn find_boundary(&mut self, violating_rank: u128, satisfying_rank: u128) -> Option<u128> {
        try_bisect_range(violating_rank, satisfying_rank, |rank| {
            Some(self.measure_distance(Some(rank))? == 0.0)
        })
    }
}
