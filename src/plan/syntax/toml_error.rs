//! Converts errors of the TOML parser and of serde to the terms of a plan file.
//!
//! Both libraries expose only a message, so this file has to match on their text.

use crate::model::error::{Error, find_nearest_name};

/// Quotes and the no-break space that word processors substitute for ASCII characters.
const TYPOGRAPHIC_CHARACTERS: [char; 6] = ['“', '”', '„', '‘', '’', '\u{A0}'];

/// Converts an error from parsing `text`, with help if a typographic character caused it.
pub fn convert_syntax_error(toml_error: &toml::de::Error, file_name: &str, text: &str) -> Error {
    let error = convert_toml_error(toml_error, file_name, text);
    let remainder = text.get(toml_error.span().unwrap_or_default().start..).unwrap_or_default();
    let token = remainder.split_ascii_whitespace().next().unwrap_or_default();
    if token.contains(TYPOGRAPHIC_CHARACTERS) {
        return error.with_help(
            "TOML accepts only ASCII quotes and spaces: replace the typographic characters",
        );
    }
    error
}

/// Converts `toml_error` to an error with a span in `text`.
pub fn convert_toml_error(toml_error: &toml::de::Error, file_name: &str, text: &str) -> Error {
    convert_message(toml_error.message()).with_location(
        file_name,
        text,
        toml_error.span().unwrap_or_default(),
    )
}

fn convert_message(message: &str) -> Error {
    if let Some((key, known_keys)) = parse_unknown_name(message, "unknown field `") {
        let is_typo = find_nearest_name(key, &known_keys).is_some();
        let error = Error::from_unknown_name("key", key, known_keys);
        return match describe_key_location(key).filter(|_| !is_typo) {
            Some(help) => error.with_help(help),
            None => error,
        };
    }
    if let Some((keyword, known_keywords)) = parse_unknown_name(message, "unknown variant `") {
        return Error::from_unknown_name("keyword", keyword, known_keywords);
    }
    let error = Error::new(replace_serde_terms(message));
    if message.contains("escape") {
        return error.with_help(r"put text with backslashes in single quotes: '\p{Greek}'");
    }
    error
}

/// Extracts the unknown name and the expected names from a `message` that starts with `prefix`.
fn parse_unknown_name<'a>(message: &'a str, prefix: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let (name, expected_names) = message.strip_prefix(prefix)?.rsplit_once("`, expected ")?;
    Some((name, expected_names.split('`').skip(1).step_by(2).collect()))
}

/// Returns help on the correct table for `key`, if it is a commonly misplaced key.
fn describe_key_location(key: &str) -> Option<String> {
    match key {
        "constraints" | "conditions" | "build" | "charter" | "areas" | "minutes" => {
            Some(format!("`{key}` goes at the top of the plan, above the first [table]"))
        }
        "text" | "number" | "date" | "pattern" | "list" | "malformed" | "static" | "where"
        | "expect" | "refusal" => Some(format!(
            "`{key}` is a key of a partition: under [fields.FIELD.partitions], write NAME = {{ {key} = … }}"
        )),
        _ => None,
    }
}

fn replace_serde_terms(message: &str) -> String {
    let replacements = [
        ("missing field", "missing key"),
        ("type: map", "type: table"),
        ("type: sequence", "type: list"),
        ("expected a map", "expected a table"),
        ("expected a sequence", "expected a list in [brackets]"),
        ("expected f64", "expected a number"),
        ("expected usize", "expected a non-negative integer"),
        ("expected i64", "expected an integer"),
        ("expected u32", "expected a non-negative integer"),
        ("expected a nonzero u32", "expected a positive integer"),
        ("expected struct", "expected a table of type"),
    ];
    replacements.iter().fold(message.to_owned(), |message, (serde_term, plan_term)| {
        message.replace(serde_term, plan_term)
    })
}
