//! Resolves a character class to the set that it matches.
//!
//! `\d`, `\s` and `\w` are ASCII. Every property comes from ICU, whose Unicode version is newer
//! than that of `regex-syntax`.

use icu_casemap::CaseMapper;
use icu_collections::codepointinvlist::CodePointInversionListBuilder;
use icu_properties::props::ChangesWhenCasemapped;
use regex_syntax::ast::{self, Ast, ClassAsciiKind, ClassSet, ClassSetItem};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use crate::model::charset::CharSet;
use crate::model::error::{Error, Result};
use crate::unicode::display::escape_and_truncate;
use crate::unicode::properties;
use crate::unicode::sets::NamedSet;

const CLASS_HELP: &str = r"write one class, such as [a-z\p{Hebrew}\x{80}-\x{FF}]";

/// The regex flags in effect at a node.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flags {
    /// Whether matching is case-insensitive: `(?i)`.
    pub ignores_case: bool,
    /// Whether `^` and `$` match at line boundaries: `(?m)`.
    pub is_multi_line: bool,
    /// Whether `.` matches a line feed: `(?s)`.
    pub dot_matches_newline: bool,
    /// Whether CR and CR LF are also line terminators: `(?R)`.
    pub is_crlf: bool,
    /// Whether greedy and lazy repetition are swapped: `(?U)`.
    pub swaps_greed: bool,
    /// Whether classes match bytes instead of characters: `(?-u)`.
    pub matches_bytes: bool,
}

/// A literal, `.` or a character class. It is resolved on demand, because the set can be large.
#[derive(Debug)]
pub struct Class<'a> {
    ast: Ast,
    source: &'a str,
    flags: Flags,
}

impl<'a> Class<'a> {
    pub(super) fn new(ast: &Ast, regex_source: &'a str, flags: Flags) -> Self {
        let span = ast.span();
        let source = regex_source.get(span.start.offset..span.end.offset).unwrap_or_default();
        Self { ast: ast.clone(), source, flags }
    }

    /// Returns the source text of the class.
    pub fn source(&self) -> &'a str {
        self.source
    }

    /// Returns whether `(?i)` is in effect.
    pub fn ignores_case(&self) -> bool {
        self.flags.ignores_case
    }

    /// Returns whether the class matches one byte instead of one character.
    pub fn matches_bytes(&self) -> bool {
        self.get_effective_flags().matches_bytes
    }

    /// Returns whether the class has the form `[^…]`.
    pub fn is_negated(&self) -> bool {
        matches!(&self.ast, Ast::ClassBracketed(class) if class.negated)
    }

    /// Returns the matched characters, or the matched byte values if [`Self::matches_bytes`] is
    /// true.
    pub fn resolve_char_set(&self) -> Result<CharSet> {
        resolve_ast(&self.ast, self.get_effective_flags())
    }

    /// Returns the characters that the class matches when no flag is set.
    pub fn resolve_char_set_without_flags(&self) -> Result<CharSet> {
        resolve_ast(&self.ast, Flags::default())
    }

    /// Returns the flags that apply when the class is resolved. Under `(?-u)`, a non-ASCII literal
    /// outside brackets matches exactly that character.
    fn get_effective_flags(&self) -> Flags {
        match &self.ast {
            Ast::Literal(literal) if self.flags.matches_bytes && !is_byte(literal) => {
                Flags::default()
            }
            _ => self.flags,
        }
    }
}

impl CharSet {
    /// Parses one class, such as `[a-z\p{Hebrew}\x{80}-\x{FF}]` or `[\p{Greek}&&\p{Lu}]`.
    ///
    /// `\d`, `\s` and `\w` are ASCII. `\p{…}` takes a Unicode property or the name of any set.
    pub fn parse(class: &str) -> Result<Self> {
        let make_error = |error: &dyn std::fmt::Display| {
            Error::new(format!(
                "`{}` is not a character class: {error}",
                escape_and_truncate(class, 60)
            ))
        };
        let ast = ast::parse::Parser::new()
            .parse(class)
            .map_err(|error| make_error(error.kind()).with_help(CLASS_HELP))?;
        if let Ast::Literal(_) | Ast::ClassUnicode(_) | Ast::ClassPerl(_) | Ast::ClassBracketed(_) =
            ast
        {
            return resolve_ast(&ast, Flags::default());
        }
        let help = match NamedSet::find_by_name(class) {
            Ok(set) => format!(r"for the set of that name, write \p{{{}}}", set.name),
            Err(_) => CLASS_HELP.to_owned(),
        };
        Err(make_error(&"expected a single bracketed class").with_help(help))
    }

    /// Returns the set with all case variants of its members, according to ICU.
    #[must_use]
    pub(crate) fn to_case_closure(&self) -> Self {
        let mut variants = CodePointInversionListBuilder::new();
        for c in select_cased_chars(self).iter() {
            CaseMapper::new().add_case_closure_to(c, &mut variants);
        }
        self.union(&Self::from_ranges(variants.build().iter_ranges()))
    }
}

fn select_cased_chars(set: &CharSet) -> CharSet {
    set.intersection(&properties::collect_chars_with_property::<ChangesWhenCasemapped>())
}

/// Returns `set` with the case variants that the `regex` crate matches (simple case folding), if
/// `flags.ignores_case` is set.
fn fold_case(set: CharSet, flags: Flags) -> CharSet {
    if !flags.ignores_case {
        return set;
    }
    if flags.matches_bytes {
        let swap_case = |c: char| [c.to_ascii_lowercase(), c.to_ascii_uppercase()];
        return set.union(&set.iter().take_while(char::is_ascii).flat_map(swap_case).collect());
    }
    let cased_chars = select_cased_chars(&set);
    let mut folded_class =
        ClassUnicode::new(cased_chars.iter().map(|c| ClassUnicodeRange::new(c, c)));
    folded_class.case_fold_simple();
    let ranges = folded_class.iter().map(|range| range.start().into()..=range.end().into());
    set.union(&CharSet::from_ranges(ranges))
}

fn apply_negation(is_negated: bool, set: CharSet) -> CharSet {
    if is_negated { set.complement() } else { set }
}

fn is_byte(literal: &ast::Literal) -> bool {
    literal.c.is_ascii() || literal.byte().is_some()
}

fn resolve_ast(ast: &Ast, flags: Flags) -> Result<CharSet> {
    let set = match ast {
        Ast::Literal(literal) => resolve_range(literal, literal, flags)?,
        Ast::Dot(_) if flags.dot_matches_newline => CharSet::all(),
        Ast::Dot(_) if flags.is_crlf => CharSet::from_iter(['\n', '\r']).complement(),
        Ast::Dot(_) => CharSet::from_iter(['\n']).complement(),
        Ast::ClassUnicode(class) => resolve_unicode_class(class, flags)?,
        Ast::ClassPerl(class) => resolve_perl_class(class, flags)?,
        Ast::ClassBracketed(class) => resolve_bracketed_class(class, flags)?,
        _ => return Err(Error::new("expected a character class").with_help(CLASS_HELP)),
    };
    Ok(if flags.matches_bytes { set.intersection(&CharSet::from_ranges([0..=0xFF])) } else { set })
}

fn resolve_bracketed_class(class: &ast::ClassBracketed, flags: Flags) -> Result<CharSet> {
    Ok(apply_negation(class.negated, resolve_set(&class.kind, flags)?))
}

/// Resolves `set` recursively. `[a--b--c…]` nests to the left; the parser's depth limit bounds the
/// recursion.
fn resolve_set(set: &ClassSet, flags: Flags) -> Result<CharSet> {
    let operation = match set {
        ClassSet::Item(item) => return resolve_item(item, flags),
        ClassSet::BinaryOp(operation) => operation,
    };
    let (left, right) = (resolve_set(&operation.lhs, flags)?, resolve_set(&operation.rhs, flags)?);
    Ok(match operation.kind {
        ast::ClassSetBinaryOpKind::Intersection => left.intersection(&right),
        ast::ClassSetBinaryOpKind::Difference => left.difference(&right),
        ast::ClassSetBinaryOpKind::SymmetricDifference => {
            left.difference(&right).union(&right.difference(&left))
        }
    })
}

fn resolve_item(item: &ClassSetItem, flags: Flags) -> Result<CharSet> {
    match item {
        ClassSetItem::Empty(_) => Ok(CharSet::default()),
        ClassSetItem::Literal(literal) => resolve_range(literal, literal, flags),
        ClassSetItem::Range(range) => resolve_range(&range.start, &range.end, flags),
        ClassSetItem::Ascii(class) => {
            Ok(apply_negation(class.negated, fold_case(resolve_ascii_class(&class.kind), flags)))
        }
        ClassSetItem::Unicode(class) => resolve_unicode_class(class, flags),
        ClassSetItem::Perl(class) => resolve_perl_class(class, flags),
        ClassSetItem::Bracketed(class) => resolve_bracketed_class(class, flags),
        ClassSetItem::Union(union) => {
            union.items.iter().map(|item| resolve_item(item, flags)).collect()
        }
    }
}

fn resolve_range(start: &ast::Literal, end: &ast::Literal, flags: Flags) -> Result<CharSet> {
    if flags.matches_bytes && !(is_byte(start) && is_byte(end)) {
        return Err(make_non_ascii_error());
    }
    Ok(fold_case(CharSet::from_ranges([start.c.into()..=end.c.into()]), flags))
}

fn resolve_perl_class(class: &ast::ClassPerl, flags: Flags) -> Result<CharSet> {
    let kind = match class.kind {
        ast::ClassPerlKind::Digit => ClassAsciiKind::Digit,
        ast::ClassPerlKind::Space => ClassAsciiKind::Space,
        ast::ClassPerlKind::Word => ClassAsciiKind::Word,
    };
    apply_flags_to_named_class(apply_negation(class.negated, resolve_ascii_class(&kind)), flags)
}

fn resolve_unicode_class(class: &ast::ClassUnicode, flags: Flags) -> Result<CharSet> {
    let set = match &class.kind {
        ast::ClassUnicodeKind::OneLetter(letter) => resolve_property(&letter.to_string())?,
        ast::ClassUnicodeKind::Named(name) => resolve_property(name)?,
        ast::ClassUnicodeKind::NamedValue { name, value, .. } => {
            properties::resolve_property_value(name, value)?
        }
    };
    apply_flags_to_named_class(apply_negation(class.is_negated(), set), flags)
}

/// Applies `flags` to the `set` of a class such as `\W` or `\P{Lu}`, after its negation.
fn apply_flags_to_named_class(set: CharSet, flags: Flags) -> Result<CharSet> {
    if flags.matches_bytes && !set.iter().all(|c| c.is_ascii()) {
        return Err(make_non_ascii_error());
    }
    Ok(fold_case(set, flags))
}

fn make_non_ascii_error() -> Error {
    Error::new("a class under `(?-u)` cannot contain non-ASCII characters")
}

fn resolve_property(name: &str) -> Result<CharSet> {
    match properties::find_binary_property(name) {
        Some(set) => Ok(set),
        None => Ok(NamedSet::find_by_name(name)?.collect_code_points()),
    }
}

fn resolve_ascii_class(kind: &ClassAsciiKind) -> CharSet {
    let is_member = |c: &char| match kind {
        ClassAsciiKind::Alnum => c.is_ascii_alphanumeric(),
        ClassAsciiKind::Alpha => c.is_ascii_alphabetic(),
        ClassAsciiKind::Ascii => true,
        ClassAsciiKind::Blank => matches!(c, ' ' | '\t'),
        ClassAsciiKind::Cntrl => c.is_ascii_control(),
        ClassAsciiKind::Digit => c.is_ascii_digit(),
        ClassAsciiKind::Graph => c.is_ascii_graphic(),
        ClassAsciiKind::Lower => c.is_ascii_lowercase(),
        ClassAsciiKind::Print => !c.is_ascii_control(),
        ClassAsciiKind::Punct => c.is_ascii_punctuation(),
        ClassAsciiKind::Space => c.is_whitespace(),
        ClassAsciiKind::Upper => c.is_ascii_uppercase(),
        ClassAsciiKind::Word => c.is_ascii_alphanumeric() || *c == '_',
        ClassAsciiKind::Xdigit => c.is_ascii_hexdigit(),
    };
    ('\0'..='\x7F').filter(is_member).collect()
}
