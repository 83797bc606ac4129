//! The source text of a model: line classification, and errors with source spans.

use std::fmt::Display;
use std::ops::Range;

use crate::model::error::Error;

#[derive(Clone, Copy)]
pub(super) struct ModelSource<'a> {
    pub file_name: &'a str,
    pub text: &'a str,
}

/// A line that is neither blank nor a comment. `text` is not trimmed, since whitespace may be a
/// separator.
#[derive(Clone, Copy)]
pub(super) struct SourceLine<'a> {
    pub start: usize,
    pub text: &'a str,
}

impl<'a> ModelSource<'a> {
    pub fn iter_lines(self) -> impl Iterator<Item = SourceLine<'a>> {
        let mut next_start = 0;
        let build_line = move |text: &'a str| {
            let start_offset = next_start;
            next_start += text.len() + 1;
            SourceLine { start: start_offset, text }
        };
        self.text.split(['\n', '\r']).map(build_line).filter(|line| !line.is_ignored())
    }

    pub fn attach_span(self, span: Range<usize>, error: Error) -> Error {
        error.with_location(self.file_name, self.text, span)
    }

    pub fn make_error(self, span: Range<usize>, message: impl Display) -> Error {
        self.attach_span(span, Error::new(message))
    }
}

impl SourceLine<'_> {
    pub fn to_span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    fn is_ignored(self) -> bool {
        self.text.trim_start().chars().next().is_none_or(|first_character| first_character == '#')
    }

    pub fn is_sub_model(self) -> bool {
        self.text.trim_start().starts_with('{') && self.text.contains('}')
    }

    /// Returns whether this line starts the constraint section. The section has no marker and
    /// parameter names are almost unrestricted, so this checks the line's first tokens and the text
    /// before any colon.
    pub fn starts_constraints(self) -> bool {
        let line = self.text.trim().to_ascii_uppercase();
        let head = line.split(':').next().unwrap_or_default();
        let mut words = line.split([' ', '\t', '(', '[']).filter(|word| !word.is_empty());
        let is_prefix = |word: &str| ["IF", "NOT"].contains(&word);
        let is_function = |word: &str| ["ISNEGATIVE", "ISPOSITIVE"].contains(&word);
        let first_word = words.clone().next().unwrap_or_default();
        let has_prefix = is_prefix(first_word) || line.starts_with('(');
        let references_parameter = head.contains('[')
            && (has_prefix
                || is_function(first_word)
                || line.starts_with('[')
                || line.ends_with(';'));
        references_parameter
            || self.is_constraint_without_brackets()
            || (has_prefix && words.find(|word| !is_prefix(word)).is_none_or(is_function))
    }

    /// Returns whether the line looks like a constraint that lacks brackets around its names.
    /// Parsed as a parameter, it would cause a misleading error or constrain nothing.
    fn is_constraint_without_brackets(self) -> bool {
        let line = strip_quoted_text(self.text.trim()).to_ascii_uppercase();
        let contains_word = |word| line.split([' ', '\t', '(', '{']).any(|token| token == word);
        let has_comparison =
            line.contains(['=', '<', '>']) || contains_word("IN") || contains_word("LIKE");
        let is_list = line.split('{').next().is_some_and(|prefix| prefix.contains(','));
        let is_conditional = line.starts_with("IF ") || line.starts_with("IF(");
        let is_terminated = line.split_once(';').is_some_and(|(_, suffix)| suffix.is_empty());
        has_comparison && !is_list && !line.contains(':') && (is_conditional || is_terminated)
    }
}

/// Returns `line` without its double-quoted strings.
pub(super) fn strip_quoted_text(line: &str) -> String {
    line.split('"').step_by(2).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constraint_lines_are_distinguished_from_parameter_lines() {
        let starts_constraints = |text| SourceLine { start: 0, text }.starts_constraints();
        for line in [
            "if",
            "NOT",
            "(",
            " [a] = 1",
            "NOT [a] IN {1, 2}",
            "not([a:b] = 1)",
            "If IsNegative(a)",
        ] {
            assert!(starts_constraints(line), "{line}");
        }
        for line in ["Iface: eth[0], lo", "If: a, b", "Not set: [a], b;", "Notes, a[1]", "(x): 1"] {
            assert!(!starts_constraints(line), "{line}");
        }
    }
}
