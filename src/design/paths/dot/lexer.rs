//! Splits DOT text into tokens.
//!
//! The lexer accepts more than Graphviz does: a bare name may start with a digit or contain dots,
//! `#` starts a comment in any column, and all Unicode whitespace separates tokens.

use super::limits::{MAX_IDENTIFIERS, check_graph_size};
use crate::model::error::{Error, Result};
use crate::unicode::{decode_html, escape_and_truncate};

/// The DOT keywords, which are case-insensitive.
const KEYWORDS: [&str; 6] = ["strict", "graph", "digraph", "subgraph", "node", "edge"];

const CURLY_QUOTES: [char; 4] = ['“', '”', '„', '‘'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// One of `KEYWORDS`.
    Keyword(&'static str),
    /// A bare name or a number.
    Name,
    QuotedString,
    HtmlString,
    /// The directed edge operator, `->`.
    DirectedEdge,
    /// The undirected edge operator, `--`.
    UndirectedEdge,
    /// Any other character.
    Symbol(char),
    EndOfFile,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: TokenKind,
    /// The source text, with its delimiters.
    pub text: &'a str,
    /// The 1-based line on which the token starts.
    pub line_number: usize,
}

impl Token<'_> {
    /// Returns the token as an identifier for DOT output, or `None` if it is not an identifier.
    pub fn to_literal(self) -> Option<String> {
        match self.kind {
            TokenKind::Keyword(keyword) => Some(keyword.into()),
            TokenKind::Name => Some(format!("\"{}\"", self.text)),
            TokenKind::QuotedString => Some(self.text.into()),
            TokenKind::HtmlString => Some(convert_html_to_literal(self.text)),
            _ => None,
        }
    }
}

/// A position in the text. A clone reads ahead without moving the original.
#[derive(Clone)]
pub struct Lexer<'a> {
    remaining: &'a str,
    line_number: usize,
    identifier_count: usize,
    edge_count: usize,
}

impl<'a> Lexer<'a> {
    /// Creates a lexer for `text`, which must use `\n` as its only line terminator.
    pub fn new(text: &'a str) -> Self {
        Self { remaining: text, line_number: 1, identifier_count: 0, edge_count: 0 }
    }

    /// Returns the next token. Ports (`:` and the token after it) only affect drawing, and are
    /// skipped like comments.
    pub fn read_token(&mut self) -> Result<Token<'a>> {
        let mut token = self.scan_token()?;
        let mut follows_colon = false;
        while follows_colon || token.kind == TokenKind::Symbol(':') {
            follows_colon = token.kind == TokenKind::Symbol(':');
            token = self.scan_token()?;
        }
        self.check_token(token).map_err(|error| add_line_number(error, token.line_number))?;
        Ok(token)
    }

    fn check_token(&mut self, token: Token) -> Result<()> {
        if token.text.starts_with(CURLY_QUOTES) {
            let text = escape_and_truncate(token.text, 40);
            return Err(Error::new(format!("`{text}` opens with a curly quote"))
                .with_help(r#"DOT accepts only straight quotes: "go""#));
        }
        match token.kind {
            TokenKind::DirectedEdge | TokenKind::UndirectedEdge => self.edge_count += 1,
            TokenKind::Keyword(_)
            | TokenKind::Name
            | TokenKind::QuotedString
            | TokenKind::HtmlString
            | TokenKind::Symbol('{') => self.identifier_count += 1,
            TokenKind::Symbol(_) | TokenKind::EndOfFile => {}
        }
        if self.identifier_count > MAX_IDENTIFIERS {
            return Err(Error::new(format!(
                "the graph is over the limit of {MAX_IDENTIFIERS} names and values"
            )));
        }
        check_graph_size(self.edge_count, "edges")
    }

    fn scan_token(&mut self) -> Result<Token<'a>> {
        self.skip_whitespace_and_comments()?;
        let (text, line_number) = (self.remaining, self.line_number);
        let (kind, length) = match text.chars().next() {
            None => (TokenKind::EndOfFile, 0),
            Some('"') => {
                let length = measure_quoted_string(text);
                (TokenKind::QuotedString, length.ok_or_else(|| self.make_unclosed_error("\""))?)
            }
            Some('<') => {
                let length = measure_html_string(text);
                (TokenKind::HtmlString, length.ok_or_else(|| self.make_unclosed_error("<"))?)
            }
            Some(_) if text.starts_with("->") => (TokenKind::DirectedEdge, 2),
            Some(_) if text.starts_with("--") => (TokenKind::UndirectedEdge, 2),
            Some(first_character) => scan_word(text)
                .unwrap_or((TokenKind::Symbol(first_character), first_character.len_utf8())),
        };
        Ok(Token { kind, text: self.consume_bytes(length), line_number })
    }

    fn skip_whitespace_and_comments(&mut self) -> Result<()> {
        loop {
            let text = self.remaining;
            let length = if let Some(comment) = text.strip_prefix("/*") {
                comment.find("*/").ok_or_else(|| self.make_unclosed_error("/*"))? + "/**/".len()
            } else if text.starts_with("//") || text.starts_with('#') {
                text.find('\n').unwrap_or(text.len())
            } else {
                text.len() - text.trim_start_matches(is_separator).len()
            };
            if length == 0 {
                return Ok(());
            }
            self.consume_bytes(length);
        }
    }

    fn consume_bytes(&mut self, length: usize) -> &'a str {
        let (consumed_text, remaining_text) = self.remaining.split_at(length);
        self.remaining = remaining_text;
        self.line_number += consumed_text.matches('\n').count();
        consumed_text
    }

    fn make_unclosed_error(&self, delimiter: &str) -> Error {
        add_line_number(Error::new(format!("a `{delimiter}` is never closed")), self.line_number)
    }
}

/// Prefixes the message of `error` with its line number.
pub fn add_line_number(error: Error, line_number: usize) -> Error {
    error.with_context(format!("line {line_number}"))
}

/// Returns whether `c` is whitespace or a byte order mark, which concatenated files have in the
/// middle.
fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == '\u{FEFF}'
}

/// Returns the kind and byte length of the keyword, name or number at the start of `text`.
fn scan_word(text: &str) -> Option<(TokenKind, usize)> {
    let is_word_character = |c: char| {
        c.is_ascii_alphanumeric() || c == '_' || c == '.' || !(c.is_ascii() || is_separator(c))
    };
    let suffix = text.strip_prefix('-').unwrap_or(text).trim_start_matches(is_word_character);
    let word = &text[..text.len() - suffix.len()];
    let keyword = KEYWORDS.into_iter().find(|keyword| word.eq_ignore_ascii_case(keyword));
    let is_name = word.contains(|c| c != '-' && c != '.');
    is_name.then(|| (keyword.map_or(TokenKind::Name, TokenKind::Keyword), word.len()))
}

/// Returns the byte length of the quoted string at the start of `text`, if it is closed.
fn measure_quoted_string(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    let end_index = text.bytes().skip(1).position(|byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    })?;
    Some(end_index + 2)
}

/// Returns the byte length of the HTML string at the start of `text`, if its brackets balance.
fn measure_html_string(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let end_index = text.bytes().position(|byte| {
        depth = (depth + usize::from(byte == b'<')).saturating_sub(usize::from(byte == b'>'));
        depth == 0
    })?;
    Some(end_index + 1)
}

/// Returns the text content of an HTML string as a quoted string. Each tag becomes a space.
fn convert_html_to_literal(html: &str) -> String {
    let content = html
        .strip_prefix('<')
        .and_then(|remaining_text| remaining_text.strip_suffix('>'))
        .unwrap_or(html);
    let parts = content.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    let decoded_text = parts.collect::<Vec<_>>().join(" ");
    let decoded_text = decode_html(decoded_text.as_bytes());
    let text = String::from_utf8_lossy(&decoded_text);
    format!("\"{}\"", text.trim_matches(' ').replace('\\', "\\\\").replace('"', "\\\""))
}
