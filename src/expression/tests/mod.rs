//! Tests of the expression language.

mod evaluation;
mod syntax;
