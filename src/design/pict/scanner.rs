//! Scans the keywords, names and values of constraints.

use std::borrow::Cow;
use std::ops::Range;

use super::source::ModelSource;
use super::values::Number;
use crate::model::error::{Error, Result};

pub(super) struct Scanner<'a> {
    pub source: ModelSource<'a>,
    /// The byte offset of the next token, after any whitespace and comments.
    pub position: usize,
    /// The byte offset of the end of the last consumed token.
    token_end: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(source: ModelSource<'a>, start_offset: usize) -> Self {
        let mut scanner = Self { source, position: start_offset, token_end: start_offset };
        scanner.consume_bytes(0);
        scanner
    }

    pub fn get_remaining_text(&self) -> &'a str {
        &self.source.text[self.position..]
    }

    /// Returns the span from `start_offset` to the end of the last consumed token.
    pub fn get_span_from(&self, start_offset: usize) -> Range<usize> {
        start_offset..self.token_end.max(start_offset)
    }

    /// Consumes `byte_count` bytes, and then any whitespace and comment lines.
    fn consume_bytes(&mut self, byte_count: usize) {
        self.position += byte_count;
        self.token_end = self.position;
        loop {
            let remaining_text = self.get_remaining_text();
            let next_text =
                remaining_text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
            let whitespace = &remaining_text[..remaining_text.len() - next_text.len()];
            self.position += whitespace.len();
            if !(next_text.starts_with('#') && whitespace.contains(['\n', '\r'])) {
                return;
            }
            self.position += next_text.find(['\n', '\r']).unwrap_or(next_text.len());
        }
    }

    /// Consumes `token` if it is next, ignoring ASCII case, and returns whether it was.
    pub fn consume_matching_token(&mut self, token: &str) -> bool {
        let is_match = self
            .get_remaining_text()
            .get(..token.len())
            .is_some_and(|next_text| next_text.eq_ignore_ascii_case(token));
        if is_match {
            self.consume_bytes(token.len());
        }
        is_match
    }

    pub fn expect_token(&mut self, token: &str) -> Result<()> {
        if self.consume_matching_token(token) {
            Ok(())
        } else {
            Err(self.make_syntax_error(&format!("`{token}`")))
        }
    }

    pub fn make_syntax_error(&self, expected: &str) -> Error {
        if self.get_remaining_text().starts_with('#') {
            let message = "a comment cannot follow a constraint on its line";
            let error = self.source.make_error(self.position..self.position + 1, message);
            return error.with_help("move the comment to its own line");
        }
        let span = match self.get_remaining_text().chars().next() {
            Some(next_character) => self.position..self.position + next_character.len_utf8(),
            None => self.token_end..self.token_end,
        };
        self.source.make_error(span, format!("expected {expected} in this constraint"))
    }

    /// Consumes and returns the text between `opening_delimiter` and `closing_delimiter`, if
    /// `opening_delimiter` is next. A backslash escapes `\`, `"` and `]`.
    pub fn scan_delimited_text(
        &mut self,
        opening_delimiter: char,
        closing_delimiter: char,
    ) -> Result<Option<Cow<'a, str>>> {
        let Some(content) = self.get_remaining_text().strip_prefix(opening_delimiter) else {
            return Ok(None);
        };
        let unescaped_length = content
            .find([closing_delimiter, '\\', '\n', '\r'])
            .filter(|&index| content[index..].starts_with(closing_delimiter));
        if let Some(length) = unescaped_length {
            self.consume_bytes(length + 2);
            return Ok(Some(content[..length].into()));
        }
        let (start_offset, mut text, mut chars) =
            (self.position + 1, String::new(), content.char_indices());
        while let Some((offset, c)) = chars.next() {
            match c {
                _ if c == closing_delimiter => {
                    self.consume_bytes(offset + 2);
                    return Ok(Some(text.into()));
                }
                '\\' => match chars.next() {
                    Some((_, escaped_character @ ('\\' | '"' | ']'))) => {
                        text.push(escaped_character)
                    }
                    _ => {
                        let span = start_offset + offset..start_offset + offset + 1;
                        let error =
                            self.source.make_error(span, "unknown escape in this constraint");
                        return Err(error.with_help(
                            r#"write \\ for a backslash; the other escapes are \" and \]"#,
                        ));
                    }
                },
                '\n' | '\r' => {}
                _ => text.push(c),
            }
        }
        Err(self.source.make_error(
            self.position..start_offset,
            format!("this `{opening_delimiter}` has no closing `{closing_delimiter}`"),
        ))
    }

    /// Consumes and returns the longest number at the current position.
    pub fn scan_number(&mut self) -> Option<Number> {
        const MAX_NUMBER_LENGTH: usize = 400;
        let remaining_text = self.get_remaining_text();
        let is_number_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let max_length =
            remaining_text.bytes().take(MAX_NUMBER_LENGTH).take_while(is_number_byte).count();
        let (length, number) = (1..=max_length)
            .rev()
            .find_map(|length| Some((length, Number::parse(&remaining_text[..length])?)))?;
        self.consume_bytes(length);
        Some(number)
    }
}
