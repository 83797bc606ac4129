//! Restricts negated character classes to the characters that should be generated.

use crate::model::error::Result;
use crate::unicode::CharSet;

/// The non-ASCII characters that only some regex engines match with `\d`, `\s` and `\w`.
const ENGINE_DEPENDENT_CLASSES: [([&str; 2], &str); 3] = [
    ([r"\d", r"\D"], r"[\p{Nd}&&[:^ascii:]]"),
    ([r"\s", r"\S"], r"[\p{White_Space}\x{FEFF}&&[:^ascii:]]"),
    ([r"\w", r"\W"], r"[\p{Alphabetic}\p{M}\p{N}\p{Pc}\x{200C}\x{200D}&&[:^ascii:]]"),
];

/// Returns the subset of `set` to generate, where `notation` is the source text of the class.
///
/// `.` and `[^a]` exclude control, private-use and unassigned code points, and `\D` also excludes
/// non-ASCII digits.
pub(super) fn select_requested_chars(set: CharSet, notation: &str) -> Result<CharSet> {
    let escapes = notation.replace(r"\\", "");
    let has_escape = |escape: &&str| escapes.contains(escape);
    if notation != "."
        && !notation.starts_with("[^")
        && ![r"\P", r"\D", r"\S", r"\W"].iter().any(has_escape)
    {
        return Ok(set);
    }
    let mut requested_chars = set.to_printable_subset();
    for (_, engine_dependent_class) in
        ENGINE_DEPENDENT_CLASSES.iter().filter(|(shorthands, _)| shorthands.iter().any(has_escape))
    {
        requested_chars = requested_chars.difference(&CharSet::parse(engine_dependent_class)?);
    }
    Ok(requested_chars)
}
