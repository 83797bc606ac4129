//! Converts the syntax tree of a regex to the tree from which strings are generated.

use regex_syntax::hir::Look;

use super::node::{Anchor, Node};
use crate::generate::class::select_requested_chars;
use crate::model::error::{Error, Result};
use crate::unicode::regex::{self, Class, Syntax};
use crate::unicode::{CharSet, escape_and_truncate};

/// Maximum nesting depth of a pattern. It bounds every recursion over a [`Node`].
const MAX_DEPTH: u32 = 250;

/// Parses `source`, and returns its tree and its ambiguous characters. A string that the tree
/// matches is guaranteed to satisfy the `matches` function only if it contains no ambiguous
/// character.
pub(super) fn parse_pattern(source: &str) -> Result<(Node, CharSet)> {
    let mut converter = Converter::default();
    let root = converter.convert_syntax(&regex::parse_regex(source, MAX_DEPTH)?)?;
    Ok((root.strip_outer_anchors(), converter.ambiguous_chars))
}

#[derive(Default)]
struct Converter {
    ambiguous_chars: CharSet,
}

impl Converter {
    fn convert_syntax(&mut self, syntax: &Syntax) -> Result<Node> {
        Ok(match syntax {
            Syntax::Class(class) => Node::from_chars(self.convert_class(class)?),
            Syntax::Assertion(assertion) => Node::from_anchor(self.convert_assertion(*assertion)),
            Syntax::Capture(body) => self.convert_syntax(body)?,
            Syntax::Concatenation(items) => Node::from_sequence(self.convert_items(items)?),
            Syntax::Alternation(branches) => Node::from_branches(self.convert_items(branches)?),
            Syntax::Repetition { body, min, max, .. } => {
                let max = max.map(|max| max as usize);
                Node::from_repetition(self.convert_syntax(body)?, *min as usize, max)
            }
        })
    }

    fn convert_items(&mut self, items: &[Syntax]) -> Result<Vec<Node>> {
        items.iter().map(|item| self.convert_syntax(item)).collect()
    }

    fn convert_class(&mut self, class: &Class) -> Result<CharSet> {
        let chars = select_generated_chars(class)?;
        // Without the case-insensitive and byte flags, `chars` is a subset of the characters that
        // `class` matches. If `class` does not resolve with those flags, `matches` rejects the
        // whole pattern.
        if (class.ignores_case() || class.matches_bytes())
            && let Ok(mut matched_chars) = class.resolve_char_set()
        {
            if class.matches_bytes() {
                matched_chars = matched_chars.iter().filter(char::is_ascii).collect();
            }
            self.ambiguous_chars = self.ambiguous_chars.union(&chars.difference(&matched_chars));
        }
        Ok(chars)
    }

    fn convert_assertion(&mut self, assertion: Look) -> Anchor {
        let anchor = match assertion {
            Look::Start | Look::StartLF | Look::StartCRLF => return Anchor::Start,
            Look::End | Look::EndLF | Look::EndCRLF => return Anchor::End,
            Look::WordAscii | Look::WordUnicode => Anchor::WordBoundary,
            Look::WordAsciiNegate | Look::WordUnicodeNegate => Anchor::NotWordBoundary,
            Look::WordStartAscii
            | Look::WordStartUnicode
            | Look::WordStartHalfAscii
            | Look::WordStartHalfUnicode => Anchor::WordStart,
            Look::WordEndAscii
            | Look::WordEndUnicode
            | Look::WordEndHalfAscii
            | Look::WordEndHalfUnicode => Anchor::WordEnd,
        };
        // An `Anchor` tests for ASCII word characters, whereas the `matches` function tests for
        // Unicode word characters.
        let non_ascii_chars = CharSet::from_ranges([0x80..=u32::from(char::MAX)]);
        self.ambiguous_chars = self.ambiguous_chars.union(&non_ascii_chars);
        anchor
    }
}

/// Returns the characters to generate for `class`. Seeded output depends on this set.
fn select_generated_chars(class: &Class) -> Result<CharSet> {
    let mut chars = class.resolve_char_set_without_flags()?;
    if class.ignores_case() {
        chars = if class.is_negated() {
            chars.complement().to_case_closure().complement()
        } else if chars.iter().all(|c| c.is_ascii()) {
            // Regex engines disagree on whether the Kelvin sign is a case variant of K.
            chars.to_case_closure().iter().filter(char::is_ascii).collect()
        } else {
            chars.to_case_closure()
        };
    }
    let chars = select_requested_chars(chars, class.source())?;
    if chars.is_empty() {
        let source = escape_and_truncate(class.source(), 60);
        return Err(Error::new(format!("the character class `{source}` is empty")));
    }
    Ok(chars)
}
