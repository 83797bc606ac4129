//! The work budget for minimizing an array.

/// The search effort for minimizing an array. Budgets count steps rather than time, so the result
/// is deterministic.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Effort {
    /// Milliseconds for most models, and seconds for the largest
    #[default]
    Normal,
    /// Up to about a minute, for tests that are costly to run
    High,
}

/// The limits of one search, in the units of `CoverageCosts::work_unit_count`. One unit takes 1 to
/// 2 nanoseconds.
#[derive(Debug, Clone, Copy)]
pub(super) struct SearchBudget {
    pub max_total_work_units: u64,
    /// The maximum number of work units for removing one row.
    pub max_work_units_per_row: u64,
    /// Whether `max_total_work_units` is capped below the normal budget for an array of this size.
    is_capped: bool,
}

impl SearchBudget {
    /// Returns whether minimizing `row_count` rows may yield fewer than `best_row_count`. A capped
    /// search removes only a small fraction of the rows.
    pub fn can_improve_row_count(self, row_count: usize, best_row_count: usize) -> bool {
        !self.is_capped || 4 * row_count < 5 * best_row_count
    }
}

const MIN_WORK_UNITS: u64 = 150_000;
/// The number of work units per tuple, calibrated so that minimization takes about as long as
/// building the initial array.
const WORK_UNITS_PER_TUPLE: u64 = 12;
const MAX_WORK_UNITS: u64 = 2_000_000_000;
const HIGH_EFFORT_FACTOR: u64 = 20_000;
const MAX_HIGH_EFFORT_WORK_UNITS: u64 = 35_000_000_000;

impl Effort {
    /// Returns the budget for one of `share_count` searches that share the limit of a model.
    /// `tuple_count` is the number of tuples in all rows of the initial array, including
    /// duplicates.
    pub(super) fn compute_search_budget(self, tuple_count: u64, share_count: u64) -> SearchBudget {
        let normal_work_units =
            tuple_count.saturating_mul(WORK_UNITS_PER_TUPLE).saturating_add(MIN_WORK_UNITS);
        match self {
            Self::Normal => {
                let max_total_work_units = normal_work_units.min(MAX_WORK_UNITS / share_count);
                SearchBudget {
                    max_total_work_units,
                    max_work_units_per_row: max_total_work_units / 2,
                    is_capped: max_total_work_units < normal_work_units,
                }
            }
            Self::High => {
                let max_total_work_units = normal_work_units
                    .saturating_mul(HIGH_EFFORT_FACTOR)
                    .min(MAX_HIGH_EFFORT_WORK_UNITS)
                    / share_count;
                SearchBudget {
                    max_total_work_units,
                    max_work_units_per_row: max_total_work_units,
                    is_capped: max_total_work_units < normal_work_units,
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_much_larger_initial_array_is_skipped_only_when_the_budget_is_capped() {
        let (typical_size, large_size) = (1_000_000, 300_000_000);
        assert!(
            Effort::Normal
                .compute_search_budget(typical_size, 2)
                .can_improve_row_count(8_000, 4_600)
        );
        assert!(
            Effort::High.compute_search_budget(large_size, 2).can_improve_row_count(8_000, 4_600)
        );
        assert!(
            Effort::Normal.compute_search_budget(large_size, 2).can_improve_row_count(5_000, 4_600)
        );
        assert!(
            !Effort::Normal
                .compute_search_budget(large_size, 2)
                .can_improve_row_count(8_000, 4_600)
        );
    }
}
