//! Adapts a sweep's batch size to the failure density and to the target's unknown length limit.

/// Maximum number of characters per batch. At 4 bytes each, a batch is 64 KiB, which fits in one
/// command-line argument.
const MAX_BATCH_SIZE: usize = 1 << 14;
/// Size of the first batch: approximately the ASCII range, where failures are most frequent.
const INITIAL_BATCH_SIZE: usize = 128;
/// Factor by which the preferred size grows after each passing batch.
const GROWTH_FACTOR: usize = 8;

#[derive(Debug)]
pub(super) struct BatchSizer {
    /// The batch size derived from the failure density.
    preferred_size: usize,
    /// The estimated maximum number of characters that the target accepts.
    length_limit: usize,
    /// Number of batches that passed at `length_limit` since it last changed.
    pass_count: u32,
    /// The `pass_count` at which `length_limit` is doubled. It quadruples whenever the raised limit
    /// fails, so a real limit costs few calls and an underestimate is still corrected.
    required_pass_count: u32,
    /// Whether `length_limit` was raised and no batch of that size has passed yet.
    is_limit_unconfirmed: bool,
}

impl Default for BatchSizer {
    fn default() -> Self {
        Self {
            preferred_size: INITIAL_BATCH_SIZE,
            length_limit: MAX_BATCH_SIZE,
            pass_count: 0,
            required_pass_count: 1,
            is_limit_unconfirmed: false,
        }
    }
}

impl BatchSizer {
    pub fn get_batch_size(&self) -> usize {
        self.preferred_size.min(self.length_limit)
    }

    pub fn length_limit(&self) -> usize {
        self.length_limit
    }

    pub fn record_pass(&mut self, batch_size: usize) {
        self.preferred_size = (self.preferred_size * GROWTH_FACTOR).min(MAX_BATCH_SIZE);
        if batch_size < self.length_limit {
            return;
        }
        if std::mem::take(&mut self.is_limit_unconfirmed) {
            self.required_pass_count = 1;
        }
        self.pass_count += 1;
        if self.pass_count >= self.required_pass_count && self.length_limit < MAX_BATCH_SIZE {
            (self.length_limit, self.pass_count, self.is_limit_unconfirmed) =
                ((2 * self.length_limit).min(MAX_BATCH_SIZE), 0, true);
        }
    }

    /// Records that the character at the 1-based `position` of a batch failed. The next batch is
    /// sized for a failure at a similar distance.
    pub fn record_failure(&mut self, position: usize) {
        self.preferred_size = (2 * position - 1).min(MAX_BATCH_SIZE);
    }

    /// Records that a batch failed at `batch_size` characters and passed at one fewer, and that no
    /// single character caused the failure.
    pub fn record_oversized_batch(&mut self, batch_size: usize) {
        if std::mem::take(&mut self.is_limit_unconfirmed) {
            self.required_pass_count = self.required_pass_count.saturating_mul(4);
        }
        (self.length_limit, self.pass_count) = (batch_size.saturating_sub(1).max(1), 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Records `pass_count` passing batches of full size, and returns the batch size after each.
    fn simulate_passes(sizer: &mut BatchSizer, pass_count: usize) -> Vec<usize> {
        let simulate_pass = |_| {
            sizer.record_pass(sizer.get_batch_size());
            sizer.get_batch_size()
        };
        (0..pass_count).map(simulate_pass).collect()
    }

    #[test]
    fn batch_size_drops_to_the_failure_distance_and_grows_again() {
        let mut sizer = BatchSizer::default();
        sizer.record_failure(3);
        assert_eq!(sizer.get_batch_size(), 5);
        assert_eq!(simulate_passes(&mut sizer, 5), [40, 320, 2560, MAX_BATCH_SIZE, MAX_BATCH_SIZE]);
    }

    #[test]
    fn length_limit_is_retested_with_backoff_and_raised_after_passes() {
        let mut sizer = BatchSizer::default();
        sizer.record_oversized_batch(11);
        sizer.record_pass(9);
        assert_eq!(sizer.length_limit(), 10);
        assert_eq!(simulate_passes(&mut sizer, 1), [20]);
        sizer.record_oversized_batch(11);
        assert_eq!(simulate_passes(&mut sizer, 6), [10, 10, 10, 20, 40, 80]);
    }
}
