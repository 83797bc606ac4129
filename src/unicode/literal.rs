//! Formats bytes as string literals of programming languages.

use std::fmt::Write;

use icu_normalizer::ComposingNormalizer;
use itertools::Itertools;

use super::decoder::Flag;
use super::display::is_terminal_safe;
use super::segment::encode_utf16;
use super::{Segment, is_mark, iter_segments};
use crate::model::error::{Error, Result};
use crate::model::string_enum;

/// Maximum number of code points in one Java string constant. A constant is limited to 65,535
/// bytes, and a code point takes up to six.
const MAX_JAVA_CODE_POINTS: usize = 10_000;

string_enum! {
    /// A programming language for which literals can be generated.
    pub enum Language {
        Rust,
        Python,
        Javascript,
        Java,
        C,
        Cpp,
        Shell,
    }
}

/// Returns a single-line literal in `language` that evaluates to exactly `text`. Fails if
/// `language` cannot represent `text`.
///
/// In Rust and Python, bytes that the string type cannot represent become a byte string.
pub fn format_literal(language: Language, text: &[u8]) -> Result<String> {
    match language {
        Language::Rust if str::from_utf8(text).is_err() => Ok(format_byte_string(text)),
        Language::Python
            if iter_segments(text).any(|segment| segment.to_code_point().is_none()) =>
        {
            Ok(format_byte_string(text))
        }
        Language::Rust | Language::Python => Ok(quote_segments(language, iter_segments(text))),
        Language::Javascript => {
            check_utf16(text).map(|()| quote_segments(language, iter_segments(text)))
        }
        Language::Java => check_utf16(text).map(|()| format_java_string(text)),
        Language::C | Language::Cpp => Ok(format_c_string(text)),
        Language::Shell => format_shell_word(text),
    }
}

/// Returns the escape sequence for `byte`, if all supported languages have the same one.
fn get_common_escape(byte: u8) -> Option<&'static str> {
    Some(match byte {
        b'\n' => r"\n",
        b'\r' => r"\r",
        b'\t' => r"\t",
        b'\\' => r"\\",
        b'"' => r#"\""#,
        _ => return None,
    })
}

/// Returns whether `c` is safe unescaped in source code: editors neither hide, reorder nor
/// normalize it.
fn is_source_safe(c: char) -> bool {
    is_terminal_safe(c)
        && !is_mark(c)
        && !Flag::Rtl.applies_to(c)
        && ComposingNormalizer::new_nfc().is_normalized(c.encode_utf8(&mut [0; 4]))
}

fn quote_segments<'a>(language: Language, text: impl Iterator<Item = Segment<'a>>) -> String {
    let mut output = String::from('"');
    let mut previous_code_point = 0;
    for code_point in text.filter_map(|segment| segment.to_code_point()) {
        let escape = u8::try_from(code_point).ok().and_then(get_common_escape);
        // Writing to a string cannot fail.
        let _ = match (language, char::from_u32(code_point), escape) {
            // javac decodes `\u` before it tokenizes strings, and some versions miscount the
            // backslashes that follow a surrogate.
            (Language::Java, Some('\\'), _) if previous_code_point > 0x7F => {
                output.write_str(r"\134")
            }
            (_, _, Some(escape)) => output.write_str(escape),
            (_, Some(c @ ' '..='~'), _) => output.write_char(c),
            (Language::Java, Some(..'\u{80}'), _) => write!(output, r"\{code_point:03o}"),
            // Before version 18, javac reads a file in the locale's charset.
            (Language::Java, ..) => encode_utf16(code_point, &mut [0; 2])
                .iter()
                .try_for_each(|unit| write!(output, r"\u{unit:04X}")),
            (_, Some(c), _) if is_source_safe(c) => output.write_char(c),
            (Language::Python, ..) if code_point > 0xFFFF => write!(output, r"\U{code_point:08X}"),
            (Language::Python, ..) => write!(output, r"\u{code_point:04X}"),
            _ => write!(output, r"\u{{{code_point:X}}}"),
        };
        previous_code_point = code_point;
    }
    output + "\""
}

/// Fails if UTF-16 cannot represent `text`. A lone high and a lone low surrogate in sequence would
/// form a pair.
fn check_utf16(text: &[u8]) -> Result<()> {
    let mut previous_code_point = None;
    for segment in iter_segments(text) {
        let code_point = segment.to_code_point();
        if matches!(
            (previous_code_point, code_point),
            (_, None) | (Some(0xD800..0xDC00), Some(0xDC00..0xE000))
        ) {
            let (description, offset) = (segment.format_description(), segment.offset);
            return Err(Error::new(format!(
                "a UTF-16 string cannot represent {description}, at byte {offset}"
            )));
        }
        previous_code_point = code_point;
    }
    Ok(())
}

fn format_java_string(text: &[u8]) -> String {
    let chunks = iter_segments(text).chunks(MAX_JAVA_CODE_POINTS);
    let parts = chunks.into_iter().map(|part| quote_segments(Language::Java, part)).collect_vec();
    match parts.as_slice() {
        [] => r#""""#.to_owned(),
        [literal] => literal.clone(),
        // `String.join` is used because javac would constant-fold a `+` concatenation.
        _ => format!(r#"String.join("", {})"#, parts.join(", ")),
    }
}

/// Appends `byte` to a byte string literal, and returns whether it needed a hex escape.
fn push_byte(byte: u8, output: &mut String) -> bool {
    match (get_common_escape(byte), byte) {
        (Some(escape), _) => output.push_str(escape),
        (None, b' '..=b'~') => output.push(byte.into()),
        _ => return write!(output, r"\x{byte:02X}").is_ok(),
    }
    false
}

fn format_byte_string(text: &[u8]) -> String {
    let mut output = String::from("b\"");
    for &byte in text {
        push_byte(byte, &mut output);
    }
    output + "\""
}

fn format_c_string(text: &[u8]) -> String {
    let mut output = String::from('"');
    let mut follows_hex_escape = false;
    for &byte in text {
        // A hex escape consumes every following hex digit, and `??` may start a trigraph.
        if follows_hex_escape && byte.is_ascii_hexdigit() {
            output.push_str(r#"" ""#);
        } else if byte == b'?' && output.ends_with('?') {
            output.push('\\');
        }
        follows_hex_escape = push_byte(byte, &mut output);
    }
    output + "\""
}

fn format_shell_word(text: &[u8]) -> Result<String> {
    if let Some(offset) = text.iter().position(|&byte| byte == 0) {
        return Err(Error::new(format!(
            "a shell word cannot contain U+0000 NULL, at byte {offset}"
        )));
    }
    let is_printable =
        |text: &&str| text.chars().all(|c| matches!(c, ' '..='~') || is_source_safe(c));
    if let Some(printable_text) = str::from_utf8(text).ok().filter(is_printable) {
        return Ok(format!("'{}'", printable_text.replace('\'', r"'\''")));
    }
    let escaped_bytes = text.iter().map(|&byte| match (get_common_escape(byte), byte) {
        (Some(escape), _) => escape.to_owned(),
        (None, b' '..=b'~') if !b"'!".contains(&byte) => char::from(byte).to_string(),
        _ => format!(r"\{byte:03o}"),
    });
    Ok(format!("$'{}'", escaped_bytes.format("")))
}

#[cfg(test)]
mod tests {
    use super::Language::{C, Java, Javascript, Python, Rust, Shell};
    use super::*;

    #[test]
    fn literals_use_the_escapes_that_each_language_requires() {
        let cases: [(Language, &[u8], &str); 16] = [
            (Rust, "é\u{202E}\0\"😀".as_bytes(), r#""é\u{202E}\u{0}\"😀""#),
            (Rust, "אe\u{301}\u{212B}".as_bytes(), r#""\u{5D0}e\u{301}\u{212B}""#),
            (Rust, b"a\xFF\n", r#"b"a\xFF\n""#),
            (Python, b"\xED\xA0\x80\xF3\xA0\x80\x81", r#""\uD800\U000E0001""#),
            (Python, b"\xC0\x80", r#"b"\xC0\x80""#),
            (Javascript, b"\xE2\x80\xA8\xED\xB0\x80", r#""\u{2028}\u{DC00}""#),
            (Java, "\n\"\u{0}1😀".as_bytes(), r#""\n\"\0001\uD83D\uDE00""#),
            (Java, br"\u000a", r#""\\u000a""#),
            (Java, b"\xED\xA0\x80\\u0041", r#""\uD800\134u0041""#),
            (Java, b"", r#""""#),
            (C, b"\x001\xE9g", r#""\x00" "1\xE9g""#),
            (C, b"???/", r#""?\?\?/""#),
            (Shell, b"it's $HOME", r"'it'\''s $HOME'"),
            (Shell, b"'\n\xFF1", r"$'\047\n\3771'"),
            (Shell, "é".as_bytes(), "'é'"),
            (Shell, b"", "''"),
        ];
        for (language, text, expected) in cases {
            assert_eq!(format_literal(language, text).unwrap(), expected);
        }
    }

    #[test]
    fn unrepresentable_text_is_rejected_with_its_byte_offset() {
        let split_pair = b"\xED\xA0\xBD\xED\xB8\x80";
        for (language, text, expected_position) in [
            (Java, &b"ab\xFF"[..], "byte 2"),
            (Javascript, split_pair, "byte 3"),
            (Shell, b"a\0", "byte 1"),
        ] {
            assert!(
                format_literal(language, text)
                    .unwrap_err()
                    .to_string()
                    .ends_with(expected_position)
            );
        }
    }

    #[test]
    fn a_long_java_string_is_joined_at_run_time() {
        let source = format_literal(Java, "😀".repeat(20_001).as_bytes()).unwrap();
        assert!(source.starts_with(r#"String.join("", ""#));
        assert_eq!(source.matches(", ").count(), 3);
    }
}
