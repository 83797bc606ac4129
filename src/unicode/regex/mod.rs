//! Defines regex syntax and character classes for all of sortie.
//!
//! [`parse_regex`] returns the syntax tree, from which `generate` builds strings. [`Regex`]
//! compiles the same tree for the `matches` function of expressions.

mod class;
mod compile;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use class::Class;
pub(crate) use compile::Regex;
pub(crate) use syntax::{Syntax, parse_regex};
