//! Generates a string from the tree of a pattern, with random, fixed or nonce-driven choices.

use super::node::{CharClass, Node, NodeKind};
use crate::generate::length::Length;
use crate::generate::stream::RandomStream;
use crate::generate::text::iter_chars_simplest_first;
use crate::unicode::CharSet;

/// Resolves the choices of a pattern: characters, branches and repetition counts.
pub(super) trait ChoiceStrategy {
    /// Whether the strategy always returns the same result for the same arguments.
    const IS_STATELESS: bool = false;

    fn choose_char(&mut self, class: &CharClass) -> Option<char>;
    fn choose_branch<'a>(&mut self, branches: &'a [Node]) -> Option<&'a Node>;
    fn choose_repetition_count(&mut self, min: usize, max: usize) -> Option<usize>;
}

impl ChoiceStrategy for RandomStream {
    fn choose_char(&mut self, class: &CharClass) -> Option<char> {
        let set = class
            .preferred_chars
            .as_ref()
            .filter(|_| self.sample_bernoulli(2))
            .unwrap_or(&class.chars);
        set.nth(self.sample_integer_below(set.len()))
    }

    fn choose_branch<'a>(&mut self, branches: &'a [Node]) -> Option<&'a Node> {
        self.choose_item(branches)
    }

    fn choose_repetition_count(&mut self, min: usize, max: usize) -> Option<usize> {
        Some(Length::new(min, max).ok()?.sample_length(self))
    }
}

/// A strategy with one fixed selection function each for characters, branches and repetition
/// counts.
#[derive(Clone, Copy)]
pub(super) struct FixedStrategy {
    pub select_char: fn(&CharSet) -> Option<char>,
    pub select_branch: fn(&[Node]) -> Option<&Node>,
    pub select_repetition_count: fn(usize, usize) -> usize,
}

impl FixedStrategy {
    pub const SIMPLEST: Self = Self {
        select_char: |set| iter_chars_simplest_first(set).next(),
        select_branch: <[Node]>::first,
        select_repetition_count: |min, _| min,
    };
}

impl ChoiceStrategy for FixedStrategy {
    const IS_STATELESS: bool = true;

    fn choose_char(&mut self, class: &CharClass) -> Option<char> {
        (self.select_char)(&class.chars)
    }

    fn choose_branch<'a>(&mut self, branches: &'a [Node]) -> Option<&'a Node> {
        (self.select_branch)(branches)
    }

    fn choose_repetition_count(&mut self, min: usize, max: usize) -> Option<usize> {
        Some((self.select_repetition_count)(min, max))
    }
}

/// Encodes a nonce in the choices of a pattern, least significant digit first. A repetition count
/// is the number of remaining decimal digits, clamped to the quantifier's range.
pub(super) struct NonceStrategy(pub u128);

impl NonceStrategy {
    /// The number of decimal digits in the largest nonce.
    const MAX_DIGITS: usize = 20;

    fn take_digit(&mut self, base: usize) -> usize {
        let digit = self.0 % base as u128;
        self.0 /= base as u128;
        digit as usize
    }
}

impl ChoiceStrategy for NonceStrategy {
    fn choose_char(&mut self, class: &CharClass) -> Option<char> {
        let digits = class.get_nonce_digits();
        digits.get(self.take_digit(digits.len().max(1))).copied()
    }

    fn choose_branch<'a>(&mut self, branches: &'a [Node]) -> Option<&'a Node> {
        branches.get(self.take_digit(branches.len()))
    }

    fn choose_repetition_count(&mut self, min: usize, max: usize) -> Option<usize> {
        let digit_count = self.0.checked_ilog10().map_or(0, |exponent| exponent as usize + 1);
        Some(digit_count.min(Self::MAX_DIGITS).clamp(min, max))
    }
}

impl Node {
    /// Appends a string generated with `strategy` to `text`. Anchors are ignored, so the caller
    /// must verify them.
    pub fn generate_text<S: ChoiceStrategy>(
        &self,
        strategy: &mut S,
        text: &mut String,
    ) -> Option<()> {
        match &self.kind {
            NodeKind::Class(class) => text.push(strategy.choose_char(class)?),
            NodeKind::Anchor(_) => {}
            NodeKind::Sequence(nodes) => {
                nodes.iter().try_for_each(|node| node.generate_text(strategy, text))?;
            }
            NodeKind::Alternation(nodes) => {
                strategy.choose_branch(nodes)?.generate_text(strategy, text)?;
            }
            NodeKind::Repetition { body, min, max, .. } if S::IS_STATELESS => {
                let mut body_text = String::new();
                body.generate_text(strategy, &mut body_text)?;
                text.push_str(&body_text.repeat(strategy.choose_repetition_count(*min, *max)?));
            }
            NodeKind::Repetition { body, min, max, .. } => {
                let repetition_count = strategy.choose_repetition_count(*min, *max)?;
                (0..repetition_count).try_for_each(|_| body.generate_text(strategy, text))?;
            }
        }
        Some(())
    }
}
