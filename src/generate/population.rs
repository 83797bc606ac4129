//! Arithmetic and formatting of partition sizes.

use std::fmt;

/// The size of a partition: an exact count or an upper bound.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Population {
    /// An exact count.
    Exact(u128),
    /// An upper bound, used when a rule or style excludes some values.
    AtMost(u128),
    /// The base-10 exponent of an approximate upper bound that overflows `u128`.
    PowerOfTen(u64),
    /// Infinite, because there is no maximum length.
    Unbounded,
}

impl Population {
    /// Returns the number of members, if it is known exactly.
    pub fn to_exact_count(self) -> Option<u128> {
        match self {
            Self::Exact(count) => Some(count),
            _ => None,
        }
    }

    /// Converts an exact count to an upper bound.
    pub(super) fn to_upper_bound(self) -> Self {
        self.to_exact_count().map_or(self, Self::AtMost)
    }

    fn to_count(self) -> Option<u128> {
        match self {
            Self::Exact(count) | Self::AtMost(count) => Some(count),
            Self::PowerOfTen(_) | Self::Unbounded => None,
        }
    }

    fn compute_log10(self) -> f64 {
        match self {
            Self::Exact(count) | Self::AtMost(count) => (count.max(1) as f64).log10(),
            Self::PowerOfTen(exponent) => exponent as f64,
            Self::Unbounded => f64::INFINITY,
        }
    }

    fn combine_counts(
        self,
        other: Self,
        apply_operator: fn(u128, u128) -> Option<u128>,
        log10: f64,
    ) -> Self {
        match self.to_count().zip(other.to_count()).and_then(|(a, b)| apply_operator(a, b)) {
            Some(count) if self.to_exact_count().and(other.to_exact_count()).is_some() => {
                Self::Exact(count)
            }
            Some(count) => Self::AtMost(count),
            None => Self::PowerOfTen(log10.round() as u64),
        }
    }

    /// Returns the size of the union of two disjoint sets of sizes `self` and `other`.
    pub(super) fn add_count(self, other: Self) -> Self {
        self.combine_counts(
            other,
            u128::checked_add,
            self.compute_log10().max(other.compute_log10()),
        )
    }

    /// Returns the size of the Cartesian product of two sets of sizes `self` and `other`.
    pub(super) fn multiply_count(self, other: Self) -> Self {
        self.combine_counts(other, u128::checked_mul, self.compute_log10() + other.compute_log10())
    }

    /// Returns the number of sequences of `min` to `max` members.
    pub(super) fn count_sequences(self, min: usize, max: usize) -> Self {
        let compute_power = |n: usize| self.to_count()?.checked_pow(n.try_into().ok()?);
        let count = match self.to_count() {
            Some(0) => Some(u128::from(min == 0)),
            Some(1) => Some((max - min) as u128 + 1),
            _ => (min..=max).try_fold(0, |sum: u128, n| sum.checked_add(compute_power(n)?)),
        };
        match count {
            Some(count) if self.to_exact_count().is_some() => Self::Exact(count),
            Some(count) => Self::AtMost(count),
            None => Self::PowerOfTen((self.compute_log10() * max as f64).round() as u64),
        }
    }
}

impl fmt::Display for Population {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Counts of at least this value are formatted as a power of ten, for readability.
        const SCIENTIFIC_NOTATION_THRESHOLD: u128 = 1_000_000_000_000_000;
        match *self {
            Self::Exact(count) if count < SCIENTIFIC_NOTATION_THRESHOLD => {
                f.write_str(&format_count_with_separators(count))
            }
            Self::AtMost(count) if count < SCIENTIFIC_NOTATION_THRESHOLD => {
                write!(f, "at most {}", format_count_with_separators(count))
            }
            Self::Unbounded => f.write_str("unbounded"),
            Self::Exact(_) => write!(f, "about 10^{:.0}", self.compute_log10()),
            Self::AtMost(_) | Self::PowerOfTen(_) => {
                write!(f, "up to 10^{:.0}", self.compute_log10())
            }
        }
    }
}

fn format_count_with_separators(count: u128) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", format_count_with_separators(count / 1000), count % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::Population::*;

    #[test]
    fn counts_are_exact_until_they_overflow() {
        assert_eq!(Exact(26).count_sequences(0, 2), Exact(703));
        assert_eq!(Exact(1).count_sequences(3, 1_000_000), Exact(999_998));
        assert_eq!(Exact(100).count_sequences(1, 100_000), PowerOfTen(200_000));
        assert_eq!(Exact(2).multiply_count(AtMost(3)).add_count(Exact(1)), AtMost(7));
    }

    #[test]
    fn a_population_is_formatted_with_separators_or_as_a_power_of_ten() {
        let formatted_sizes = [Exact(3275), AtMost(1_000_001), Exact(1 << 64), PowerOfTen(90)]
            .map(|population| population.to_string());
        assert_eq!(formatted_sizes, ["3,275", "at most 1,000,001", "about 10^19", "up to 10^90"]);
    }
}
