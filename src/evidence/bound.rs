//! Sample sizes and confidence bounds. `population_size` is the size of a finite partition, which
//! is sampled without replacement; with `None` the samples are independent.

use statrs::function::beta::checked_beta_reg;
use statrs::function::erf::erf_inv;

use crate::model::bisect::find_first_true_index;

/// Tolerance for rounding errors when comparing mathematically equal values, such as 19 of 20 at
/// 95%.
const TOLERANCE: f64 = 1e-12;

/// Returns the logarithm of the hypergeometric probability that `sample_count` of `population_size`
/// values include none of the `failing_count` failing values.
fn compute_ln_zero_failure_probability(
    population_size: u128,
    failing_count: u128,
    sample_count: u128,
) -> f64 {
    const MAX_SUMMED_TERMS: u128 = 1000;
    if failing_count > population_size.saturating_sub(sample_count) {
        return f64::NEG_INFINITY;
    }
    // The probability is symmetric in the two counts, so the smaller is used as the number of
    // terms.
    let (term_count, larger_count) =
        (failing_count.min(sample_count), failing_count.max(sample_count) as f64);
    let compute_term = |index: f64| (-larger_count / (population_size as f64 - index)).ln_1p();
    if term_count <= MAX_SUMMED_TERMS {
        return (0..term_count).map(|index| compute_term(index as f64)).sum();
    }
    // Two-point Gauss quadrature of the sum. For a probability near any usable significance level,
    // `term_count` is a very small fraction of `population_size`, and the error is below `f64`
    // precision.
    let term_count = term_count as f64;
    let (midpoint, node_offset) =
        ((term_count - 1.0) / 2.0, ((term_count * term_count - 1.0) / 12.0).sqrt());
    term_count * (compute_term(midpoint - node_offset) + compute_term(midpoint + node_offset)) / 2.0
}

/// Returns true if `sample_count` passes reject the hypothesis of `failing_count` failing values.
fn is_hypothesis_rejected(
    population_size: u128,
    failing_count: u128,
    sample_count: u128,
    confidence: f64,
) -> bool {
    compute_ln_zero_failure_probability(population_size, failing_count, sample_count)
        <= (-confidence).ln_1p() + TOLERANCE
}

fn round_up_count(count: f64) -> f64 {
    (count * (1.0 - 1e-15)).ceil().max(1.0)
}

/// Returns the upper confidence bound of the failure rate after `sample_count` passes and no
/// failure.
pub fn compute_upper_bound(
    sample_count: u64,
    population_size: Option<u128>,
    confidence: f64,
) -> f64 {
    match population_size {
        _ if sample_count == 0 => 1.0,
        None => -((-confidence).ln_1p() / sample_count as f64).exp_m1(),
        Some(population_size) => {
            let first_rejected_count =
                find_first_true_index(1..population_size.max(1), |failing_count| {
                    is_hypothesis_rejected(
                        population_size,
                        failing_count,
                        sample_count.into(),
                        confidence,
                    )
                });
            (first_rejected_count - 1) as f64 / population_size as f64
        }
    }
}

/// Returns the number of passes, with no failure, that bounds the failure rate below `rate`.
pub fn compute_sample_size_for_rate(
    rate: f64,
    population_size: Option<u128>,
    confidence: f64,
) -> u64 {
    let independent_sample_count = round_up_count((-confidence).ln_1p() / (-rate).ln_1p()) as u64;
    let Some(population_size) = population_size else { return independent_sample_count };
    let failing_count = round_up_count(rate * population_size as f64) as u128;
    let max_sample_count = population_size.min(independent_sample_count.into()).max(1);
    find_first_true_index(1..max_sample_count, |sample_count| {
        is_hypothesis_rejected(population_size, failing_count, sample_count, confidence)
    }) as u64
}

/// Returns Cochran's sample size for a proportion within `margin`, corrected for a finite population.
pub fn compute_sample_size_for_margin(
    margin: f64,
    population_size: Option<u128>,
    confidence: f64,
) -> u64 {
    let z_score = std::f64::consts::SQRT_2 * erf_inv(confidence);
    let uncorrected_size = (z_score / (2.0 * margin)).powi(2);
    let corrected_size = population_size.map_or(uncorrected_size, |population_size| {
        let population_size = population_size as f64;
        (uncorrected_size / (1.0 + (uncorrected_size - 1.0) / population_size)).min(population_size)
    });
    round_up_count(corrected_size) as u64
}

/// Returns the probability that a sample of `sample_count` of `population_size` values includes one
/// given value.
pub fn compute_inclusion_probability(sample_count: u64, population_size: u128) -> f64 {
    (sample_count as f64 / population_size as f64).min(1.0)
}

/// Returns the Clopper-Pearson interval of an observed failure rate. It is descriptive only: its
/// confidence level is invalid if the decision to stop sampling depends on the interval.
pub fn compute_failure_interval(
    failure_count: u64,
    sample_count: u64,
    confidence: f64,
) -> (f64, f64) {
    const STEP_COUNT: u128 = 1 << 50;
    let (failed_count, passed_count) =
        (failure_count as f64, sample_count.saturating_sub(failure_count) as f64);
    let tail_probability = (1.0 - confidence) / 2.0;
    let compute_quantile = |a: f64, b: f64, level: f64| {
        let convert_step_to_rate = |step_index: u128| step_index as f64 / STEP_COUNT as f64;
        convert_step_to_rate(find_first_true_index(0..STEP_COUNT, |step_index| {
            checked_beta_reg(a, b, convert_step_to_rate(step_index))
                .is_ok_and(|probability| probability >= level)
        }))
    };
    let lower_bound = if failed_count == 0.0 {
        0.0
    } else {
        compute_quantile(failed_count, passed_count + 1.0, tail_probability)
    };
    let upper_bound = if passed_count == 0.0 {
        1.0
    } else {
        compute_quantile(failed_count + 1.0, passed_count, 1.0 - tail_probability)
    };
    (lower_bound, upper_bound)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_failure_sample_sizes_match_published_values() {
        assert_eq!(compute_sample_size_for_rate(0.01, None, 0.95), 299);
        assert_eq!(compute_sample_size_for_rate(0.001, None, 0.95), 2995);
        assert_eq!(compute_sample_size_for_rate(0.1, None, 0.95), 29);
        assert_eq!(compute_sample_size_for_rate(0.01, Some(3275), 0.95), 283);
        assert_eq!(compute_sample_size_for_rate(0.01, Some(u128::MAX), 0.95), 299);
    }

    #[test]
    fn exact_sample_size_is_not_rounded_up() {
        assert_eq!(compute_sample_size_for_rate(0.01, Some(20), 0.95), 19);
        assert_eq!(compute_sample_size_for_rate(0.5, None, 0.75), 2);
        assert_eq!(compute_sample_size_for_rate(0.01, Some(1), 0.95), 1);
    }

    #[test]
    fn survey_sizes_are_corrected_for_the_population() {
        assert_eq!(compute_sample_size_for_margin(0.05, Some(3273), 0.95), 344);
        assert_eq!(compute_sample_size_for_margin(0.05, None, 0.95), 385);
        assert_eq!(compute_sample_size_for_margin(0.25, Some(16), 0.95), 9);
        assert_eq!(compute_sample_size_for_margin(0.05, Some(1), 0.95), 1);
        assert_eq!(compute_sample_size_for_margin(0.05, Some(1 << 100), 0.95), 385);
    }

    #[test]
    fn the_bound_crosses_the_rate_at_the_required_size() {
        for population_size in [None, Some(103), Some(3275), Some(1_000_003), Some(1 << 70)] {
            let required_count = compute_sample_size_for_rate(0.01, population_size, 0.95);
            assert!(
                compute_upper_bound(required_count, population_size, 0.95) < 0.01,
                "{population_size:?}"
            );
            assert!(
                compute_upper_bound(required_count - 1, population_size, 0.95) >= 0.01,
                "{population_size:?}"
            );
        }
    }

    #[test]
    fn the_bound_is_one_with_no_samples_and_zero_when_the_population_is_exhausted() {
        assert_eq!(compute_upper_bound(0, Some(5), 0.95), 1.0);
        assert_eq!(compute_upper_bound(5, Some(5), 0.95), 0.0);
        assert_eq!(compute_upper_bound(283, Some(3275), 0.95), 32.0 / 3275.0);
    }

    #[test]
    fn quadrature_agrees_with_the_direct_sum() {
        let (population_size, failing_count, sample_count) = (1_000_000_u128, 1500, 2000);
        let sum: f64 = (0..failing_count)
            .map(|index| (-(sample_count as f64) / (population_size - index) as f64).ln_1p())
            .sum();
        assert!(
            (compute_ln_zero_failure_probability(population_size, failing_count, sample_count)
                - sum)
                .abs()
                < 1e-12
        );
    }

    #[test]
    fn failure_interval_matches_clopper_pearson_values() {
        let (lower_bound, upper_bound) = compute_failure_interval(5, 100, 0.95);
        assert!(
            (lower_bound - 0.016_431_88).abs() < 1e-7 && (upper_bound - 0.112_834_91).abs() < 1e-7,
            "{lower_bound} {upper_bound}"
        );
        assert_eq!(compute_failure_interval(0, 0, 0.95), (0.0, 1.0));
    }
}
