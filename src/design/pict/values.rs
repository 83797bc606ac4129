//! Parses and compares values as PICT does: as numbers if possible, and otherwise as text.

use std::cmp::Ordering;

/// A number. Integers are compared exactly, so that long numeric identifiers stay distinct.
#[derive(Debug, Clone, Copy)]
pub(super) struct Number {
    approximation: f64,
    exact_integer: Option<i128>,
}

impl Number {
    /// Parses a decimal number with an optional exponent, or a hexadecimal number with the prefix
    /// `0x`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let exact_integer = match text.split_once(['x', 'X']) {
            Some((signed_zero @ ("0" | "+0" | "-0"), digits)) => {
                let sign = signed_zero.trim_end_matches('0');
                i128::from_str_radix(&format!("{sign}{digits}"), 16).ok()
            }
            _ => text.parse().ok(),
        };
        let approximation = exact_integer
            .map(|exact_integer| exact_integer as f64)
            .or_else(|| text.parse().ok())?;
        Some(Self { approximation, exact_integer })
    }

    /// Parses an order or a weight, truncating any fraction. Returns `None` if the result is below
    /// 1.
    pub fn parse_count(text: &str) -> Option<usize> {
        Self::parse(text)
            .map(|number| number.approximation as u32 as usize)
            .filter(|&count| count > 0)
    }
}

/// An operand of a comparison.
#[derive(Debug, Clone)]
pub(super) enum Operand {
    Number(Number),
    /// Case-folded text, unless the syntax is case-sensitive.
    Text(String),
}

impl Operand {
    pub fn is_number(&self) -> bool {
        matches!(self, Self::Number(_))
    }

    fn compare_operands(&self, other_index: &Self) -> Option<Ordering> {
        match (self, other_index) {
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            (Self::Number(a), Self::Number(b)) => match a.exact_integer.zip(b.exact_integer) {
                Some((a, b)) => Some(a.cmp(&b)),
                None => a.approximation.partial_cmp(&b.approximation),
            },
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Like,
    In,
}

impl Relation {
    /// Each relation with its token. A token precedes the tokens that are its prefixes.
    pub const ALL: [(&str, Self); 8] = [
        ("=", Self::Equal),
        ("<>", Self::Unequal),
        ("<=", Self::AtMost),
        (">=", Self::AtLeast),
        ("<", Self::Less),
        (">", Self::Greater),
        ("LIKE", Self::Like),
        ("IN", Self::In),
    ];

    pub fn is_satisfied_by(self, left: &Operand, right: &Operand) -> bool {
        let has_ordering =
            |predicate: fn(Ordering) -> bool| left.compare_operands(right).is_some_and(predicate);
        match self {
            Self::Equal | Self::In => has_ordering(Ordering::is_eq),
            Self::Unequal => !has_ordering(Ordering::is_eq),
            Self::Less => has_ordering(Ordering::is_lt),
            Self::AtMost => has_ordering(Ordering::is_le),
            Self::Greater => has_ordering(Ordering::is_gt),
            Self::AtLeast => has_ordering(Ordering::is_ge),
            Self::Like => {
                matches!((left, right), (Operand::Text(text), Operand::Text(glob)) if matches_glob(text, glob))
            }
        }
    }
}

/// Returns whether `text` matches `glob`, where `*` matches any sequence of characters and `?`
/// matches one. Backtracks only to the last `*`.
fn matches_glob(text: &str, glob: &str) -> bool {
    let (mut text, mut glob) = (text.chars(), glob.chars());
    let mut backtrack_point = None;
    loop {
        match glob.next() {
            Some('*') => backtrack_point = Some((text.clone(), glob.clone())),
            expected => match (expected, text.next()) {
                (None, None) => return true,
                (Some(expected), Some(actual)) if expected == '?' || expected == actual => {}
                _ => {
                    let Some((remaining_text, glob_suffix)) = &mut backtrack_point else {
                        return false;
                    };
                    if remaining_text.next().is_none() {
                        return false;
                    }
                    (text, glob) = (remaining_text.clone(), glob_suffix.clone());
                }
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::{Itertools, iproduct};

    use super::*;

    #[test]
    fn glob_matching_agrees_with_a_regex_on_all_short_inputs() {
        let enumerate_words = |alphabet: &'static str| {
            (0..=4)
                .flat_map(move |n| (0..n).map(move |_| alphabet.chars()).multi_cartesian_product())
        };
        let texts = enumerate_words("aé").map(String::from_iter).collect_vec();
        for glob in enumerate_words("aé*?").map(String::from_iter) {
            let pattern = format!("^{}$", glob.replace('?', ".").replace('*', ".*"));
            for (regex, text) in iproduct!([&regex::Regex::new(&pattern).unwrap()], &texts) {
                assert_eq!(matches_glob(text, &glob), regex.is_match(text), "{text} LIKE {glob}");
            }
        }
    }

    #[test]
    fn numbers_are_compared_by_value_and_integers_exactly() {
        let parse_operand = |text| Operand::Number(Number::parse(text).unwrap());
        for (a, b) in [("1", "1.00"), ("0x10", "16"), ("-0x10", "-1.6e1"), ("+007", "7")] {
            assert!(
                Relation::Equal.is_satisfied_by(&parse_operand(a), &parse_operand(b)),
                "{a} = {b}"
            );
        }
        assert!(Relation::Less.is_satisfied_by(
            &parse_operand("9007199254740992"),
            &parse_operand("9007199254740993")
        ));
        assert!(["", "1x", "1.2.3", "0x"].iter().all(|text| Number::parse(text).is_none()));
    }
}
