//! Splits the source of an expression into tokens.

use crate::model::error::{Error, Result};
use crate::unicode::escape_and_truncate;

/// Operators and punctuation. A symbol is listed before any other that is its prefix.
const SYMBOLS: [&str; 24] = [
    "==", "!=", "<=", ">=", "&&", "||", "<", ">", "!", "+", "-", "*", "/", "%", "?", ":", ".", ",",
    "(", ")", "[", "]", "{", "}",
];

pub const COMPARISON_HELP: &str = "compare with ==, !=, <, <=, > or >=";
pub const BOOLEAN_HELP: &str = "the boolean operators are &&, || and !";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    /// A keyword: `true`, `false`, `null` or `in`.
    Keyword,
    Integer,
    /// An integer with the suffix `u` or `U`.
    UnsignedInteger,
    Decimal,
    /// A string or bytes literal, with its prefix and quotes.
    String,
    Symbol,
    /// The end of the source.
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// The byte offset of `text` in the source.
    pub offset: usize,
}

/// The prefix and opening quotes of a string or bytes literal.
pub struct StringOpening {
    pub is_bytes: bool,
    pub is_raw: bool,
    /// The opening and closing delimiter: one or three quote characters.
    pub delimiter: &'static str,
    /// The byte offset of the content in the literal.
    pub content_offset: usize,
}

impl StringOpening {
    /// Parses the start of `text`, if a string or bytes literal starts there.
    pub fn parse(text: &str) -> Option<Self> {
        let unprefixed_text = text.strip_prefix(['b', 'B']).unwrap_or(text);
        let quoted_text = unprefixed_text.strip_prefix(['r', 'R']).unwrap_or(unprefixed_text);
        let delimiter = ["\"\"\"", "'''", "\"", "'"]
            .into_iter()
            .find(|quotes| quoted_text.starts_with(quotes))?;
        Some(Self {
            is_bytes: unprefixed_text.len() < text.len(),
            is_raw: quoted_text.len() < unprefixed_text.len(),
            delimiter,
            content_offset: text.len() - quoted_text.len() + delimiter.len(),
        })
    }
}

/// Returns the tokens of `source`, without whitespace, comments or a [`TokenKind::End`] token.
pub fn tokenize_source(source: &str) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut remaining_source = skip_trivia(source);
    while !remaining_source.is_empty() {
        let offset = source.len() - remaining_source.len();
        let (kind, length) =
            scan_token(remaining_source).map_err(|error| attach_position(error, source, offset))?;
        let (text, tail) = remaining_source.split_at(length);
        tokens.push(Token { kind, text, offset });
        remaining_source = skip_trivia(tail);
    }
    Ok(tokens)
}

/// Prefixes `error` with the character position of the byte `offset` in `source`, and an excerpt
/// that starts at `offset`.
pub fn attach_position(error: Error, source: &str, offset: usize) -> Error {
    const EXCERPT_WIDTH: usize = 30;
    let (prefix, suffix) = source.split_at_checked(offset).unwrap_or((source, ""));
    let position = prefix.chars().count() + 1;
    let excerpt = match suffix.lines().next() {
        Some(line) => format!(" (`{}`)", escape_and_truncate(line, EXCERPT_WIDTH)),
        None => String::new(),
    };
    error.with_context(format_args!("invalid expression at character {position}{excerpt}"))
}

/// Returns `text` without its leading whitespace and comments.
fn skip_trivia(text: &str) -> &str {
    let mut text = text.trim_ascii_start();
    while text.starts_with("//") {
        text = text.split_once('\n').map_or("", |(_, tail)| tail.trim_ascii_start());
    }
    text
}

/// Returns the kind and byte length of the longest token at the start of `text`.
fn scan_token(text: &str) -> Result<(TokenKind, usize)> {
    if let Some(opening) = StringOpening::parse(text) {
        return Ok((TokenKind::String, scan_string(text.as_bytes(), &opening)?));
    }
    if let Some(number) = scan_number(text.as_bytes()) {
        return Ok(number);
    }
    let word_length =
        text.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    if word_length > 0 {
        let is_keyword = matches!(&text[..word_length], "true" | "false" | "null" | "in");
        let kind = if is_keyword { TokenKind::Keyword } else { TokenKind::Identifier };
        return Ok((kind, word_length));
    }
    match SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
        Some(symbol) => Ok((TokenKind::Symbol, symbol.len())),
        None => Err(make_character_error(text.chars().next().unwrap_or_default())),
    }
}

fn make_character_error(c: char) -> Error {
    let error =
        Error::new(format!("unexpected character `{}`", escape_and_truncate(c.to_string(), 12)));
    match c {
        '=' => error.with_help(COMPARISON_HELP),
        '&' | '|' => error.with_help(BOOLEAN_HELP),
        _ => error,
    }
}

fn scan_number(text: &[u8]) -> Option<(TokenKind, usize)> {
    // Returns the end of the non-empty run of digits that starts at `start`.
    let scan_digits = |start: usize, is_digit: fn(&u8) -> bool| {
        let digit_count = text.iter().skip(start).take_while(|byte| is_digit(byte)).count();
        (digit_count > 0).then_some(start + digit_count)
    };
    let is_one_of =
        |index: usize, bytes: &[u8]| text.get(index).is_some_and(|byte| bytes.contains(byte));
    let make_integer_token = |end: usize| match is_one_of(end, b"uU") {
        true => (TokenKind::UnsignedInteger, end + 1),
        false => (TokenKind::Integer, end),
    };
    if text.starts_with(b"0x")
        && let Some(end) = scan_digits(2, u8::is_ascii_hexdigit)
    {
        return Some(make_integer_token(end));
    }
    let integer_end = scan_digits(0, u8::is_ascii_digit).unwrap_or(0);
    let mut end = integer_end;
    if is_one_of(end, b".") {
        end = scan_digits(end + 1, u8::is_ascii_digit).unwrap_or(end);
    }
    if end == 0 {
        return None;
    }
    if is_one_of(end, b"eE") {
        let digits_start = end + 1 + usize::from(is_one_of(end + 1, b"+-"));
        end = scan_digits(digits_start, u8::is_ascii_digit).unwrap_or(end);
    }
    Some(if end == integer_end { make_integer_token(end) } else { (TokenKind::Decimal, end) })
}

/// Returns the byte length of the literal at the start of `text`. Escapes are not validated here.
fn scan_string(text: &[u8], opening: &StringOpening) -> Result<usize> {
    let delimiter = opening.delimiter;
    let mut index = opening.content_offset;
    while let Some(&byte) = text.get(index) {
        if text[index..].starts_with(delimiter.as_bytes()) {
            return Ok(index + delimiter.len());
        }
        if delimiter.len() == 1 && matches!(byte, b'\n' | b'\r') {
            break;
        }
        index += if byte == b'\\' && !opening.is_raw { 2 } else { 1 };
    }
    Err(Error::new("unterminated string").with_help(format!("close the string with {delimiter}")))
}
