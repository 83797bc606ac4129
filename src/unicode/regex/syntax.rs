//! Parses a regex into a syntax tree in which every flag has been applied.

use regex_syntax::ast::{self, AssertionKind, Ast, Flag, RepetitionKind, RepetitionRange};
use regex_syntax::hir::Look;

use super::class::{Class, Flags};
use crate::model::error::{Error, Result};
use crate::unicode::display::escape_and_truncate;

/// A node of a regex. Alternatives and classes are kept as written, not simplified.
#[derive(Debug)]
pub enum Syntax<'a> {
    /// A literal, `.` or a character class.
    Class(Class<'a>),
    Assertion(Look),
    /// A capturing group. A non-capturing group is represented by its content.
    Capture(Box<Self>),
    Concatenation(Vec<Self>),
    Alternation(Vec<Self>),
    Repetition {
        body: Box<Self>,
        min: u32,
        max: Option<u32>,
        is_greedy: bool,
    },
}

/// Parses `source`. `max_depth` limits nesting, and so bounds every recursion over the tree.
pub fn parse_regex(source: &str, max_depth: u32) -> Result<Syntax<'_>> {
    let mut parser = ast::parse::ParserBuilder::new().nest_limit(max_depth).build();
    let ast = parser.parse(source).map_err(|error| make_syntax_error(source, &error))?;
    Ok(convert_ast(&ast, source, &mut Flags::default()))
}

/// Returns the error for a regex `source` that is invalid because of `reason`.
pub fn make_regex_error(source: &str, reason: impl std::fmt::Display) -> Error {
    Error::new(format!("invalid regex `{}`: {reason}", escape_and_truncate(source, 60)))
}

fn make_syntax_error(source: &str, syntax_error: &ast::Error) -> Error {
    let prefix = source.get(..syntax_error.span().start.offset).unwrap_or_default();
    let position = prefix.chars().count() + 1;
    let error =
        make_regex_error(source, format_args!("{} at character {position}", syntax_error.kind()));
    match syntax_error.kind() {
        ast::ErrorKind::UnsupportedLookAround | ast::ErrorKind::UnsupportedBackreference => {
            error.with_help("write the look-around or backreference condition as an expression, for example in `where`")
        }
        _ => error,
    }
}

/// Converts `ast`. A directive such as `(?i)` updates `flags` until the end of its group.
fn convert_ast<'a>(ast: &Ast, source: &'a str, flags: &mut Flags) -> Syntax<'a> {
    let mut convert_children =
        |asts: &[Ast]| asts.iter().map(|ast| convert_ast(ast, source, flags)).collect();
    match ast {
        Ast::Concat(concat) => Syntax::Concatenation(convert_children(&concat.asts)),
        Ast::Alternation(alternation) => Syntax::Alternation(convert_children(&alternation.asts)),
        Ast::Empty(_) => Syntax::Concatenation(Vec::new()),
        Ast::Flags(directive) => {
            *flags = apply_flags(*flags, &directive.flags);
            Syntax::Concatenation(Vec::new())
        }
        Ast::Assertion(assertion) => Syntax::Assertion(convert_assertion(&assertion.kind, *flags)),
        Ast::Repetition(repetition) => {
            let (min_count, max_count) = get_repetition_bounds(&repetition.op.kind);
            let is_greedy = repetition.greedy != flags.swaps_greed;
            let body = convert_ast(&repetition.ast, source, flags).into();
            Syntax::Repetition { body, min: min_count, max: max_count, is_greedy }
        }
        Ast::Group(group) => {
            let mut flags = group.flags().map_or(*flags, |changes| apply_flags(*flags, changes));
            let body = convert_ast(&group.ast, source, &mut flags);
            if group.is_capturing() { Syntax::Capture(body.into()) } else { body }
        }
        Ast::Literal(_)
        | Ast::Dot(_)
        | Ast::ClassUnicode(_)
        | Ast::ClassPerl(_)
        | Ast::ClassBracketed(_) => Syntax::Class(Class::new(ast, source, *flags)),
    }
}

fn apply_flags(flags: Flags, changes: &ast::Flags) -> Flags {
    let resolve_flag = |flag, current_state| changes.flag_state(flag).unwrap_or(current_state);
    Flags {
        ignores_case: resolve_flag(Flag::CaseInsensitive, flags.ignores_case),
        is_multi_line: resolve_flag(Flag::MultiLine, flags.is_multi_line),
        dot_matches_newline: resolve_flag(Flag::DotMatchesNewLine, flags.dot_matches_newline),
        is_crlf: resolve_flag(Flag::CRLF, flags.is_crlf),
        swaps_greed: resolve_flag(Flag::SwapGreed, flags.swaps_greed),
        matches_bytes: !resolve_flag(Flag::Unicode, !flags.matches_bytes),
    }
}

fn convert_assertion(kind: &AssertionKind, flags: Flags) -> Look {
    let select_line_anchor =
        |text_anchor, lf_anchor, crlf_anchor| match (flags.is_multi_line, flags.is_crlf) {
            (false, _) => text_anchor,
            (true, false) => lf_anchor,
            (true, true) => crlf_anchor,
        };
    let select_word_boundary = |unicode_boundary, ascii_boundary| {
        if flags.matches_bytes { ascii_boundary } else { unicode_boundary }
    };
    match kind {
        AssertionKind::StartText => Look::Start,
        AssertionKind::EndText => Look::End,
        AssertionKind::StartLine => select_line_anchor(Look::Start, Look::StartLF, Look::StartCRLF),
        AssertionKind::EndLine => select_line_anchor(Look::End, Look::EndLF, Look::EndCRLF),
        AssertionKind::WordBoundary => select_word_boundary(Look::WordUnicode, Look::WordAscii),
        AssertionKind::NotWordBoundary => {
            select_word_boundary(Look::WordUnicodeNegate, Look::WordAsciiNegate)
        }
        AssertionKind::WordBoundaryStart | AssertionKind::WordBoundaryStartAngle => {
            select_word_boundary(Look::WordStartUnicode, Look::WordStartAscii)
        }
        AssertionKind::WordBoundaryEnd | AssertionKind::WordBoundaryEndAngle => {
            select_word_boundary(Look::WordEndUnicode, Look::WordEndAscii)
        }
        AssertionKind::WordBoundaryStartHalf => {
            select_word_boundary(Look::WordStartHalfUnicode, Look::WordStartHalfAscii)
        }
        AssertionKind::WordBoundaryEndHalf => {
            select_word_boundary(Look::WordEndHalfUnicode, Look::WordEndHalfAscii)
        }
    }
}

fn get_repetition_bounds(kind: &RepetitionKind) -> (u32, Option<u32>) {
    match *kind {
        RepetitionKind::ZeroOrOne => (0, Some(1)),
        RepetitionKind::ZeroOrMore => (0, None),
        RepetitionKind::OneOrMore => (1, None),
        RepetitionKind::Range(RepetitionRange::Exactly(count)) => (count, Some(count)),
        RepetitionKind::Range(RepetitionRange::AtLeast(min_count)) => (min_count, None),
        RepetitionKind::Range(RepetitionRange::Bounded(min_count, max_count)) => {
            (min_count, Some(max_count))
        }
    }
}
