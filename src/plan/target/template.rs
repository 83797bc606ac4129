//! Strings with placeholders: `{field}`, `{file:name}` and `${SECRET}`.
//!
//! Arguments often contain code and patterns with braces. So only a name in braces is a
//! placeholder, and a name that is not a field is rendered as written.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::script::{Interpreter, find_script_arguments};

#[expect(clippy::expect_used, reason = "the pattern is a constant, and every target test uses it")]
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    // Unicode classes are avoided, because compiling them adds milliseconds to every startup.
    let name = r"(?:file:)?[0-9A-Za-z_ \x{80}-\x{10FFFF}-][0-9A-Za-z_. \x{80}-\x{10FFFF}-]*";
    Regex::new(&format!(
        r"(?<dollars>\$\$?)\{{(?<variable>[0-9A-Za-z_]+)\}}|\{{\{{(?<escaped>{name})\}}\}}|\{{(?<name>{name})\}}"
    ))
    .expect("a valid pattern")
});

/// Templates by name, in source order.
pub type NamedTemplates = Vec<(String, Template)>;

/// One segment of a template.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Literal(String),
    /// `{name}`: the value of the field `name`, if the plan has that field.
    Field(String),
    /// `{{name}}` that may be the syntax of another language. It renders as `{name}` only if `name`
    /// is a field.
    Escaped(String),
    /// `{file:name}`: the path of a temporary file.
    File(String),
    /// `${NAME}`: an environment variable whose value is redacted.
    Secret(String),
}

/// A string, parsed into literals and placeholders.
#[derive(Debug, Clone)]
pub struct Template {
    parts: Vec<Part>,
    /// The interpreter that runs the string as code. In code, `${NAME}` is not a placeholder.
    pub(super) interpreter: Option<&'static Interpreter>,
}

impl Template {
    /// Parses `text` as data, not as a script.
    pub fn parse(text: &str) -> Self {
        Self::parse_text_for_interpreter(text, None)
    }

    /// Parses each element of `argv`, as a script if an interpreter would run it.
    pub fn parse_arguments(argv: &[String]) -> Vec<Self> {
        let arguments = argv.iter().zip(find_script_arguments(argv));
        arguments
            .map(|(text, interpreter)| Self::parse_text_for_interpreter(text, interpreter))
            .collect()
    }

    fn parse_text_for_interpreter(text: &str, interpreter: Option<&'static Interpreter>) -> Self {
        let mut parts = Vec::new();
        let mut offset = 0;
        for captures in PLACEHOLDER.captures_iter(text) {
            let Some(part) = parse_placeholder(&captures, interpreter.is_some()) else { continue };
            let span = captures.get_match();
            parts.extend([Part::Literal(text[offset..span.start()].into()), part]);
            offset = span.end();
        }
        parts.push(Part::Literal(text[offset..].into()));
        parts.retain(|part| !matches!(part, Part::Literal(text) if text.is_empty()));
        Self { parts, interpreter }
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Returns the field name, if the whole template is one field placeholder.
    pub fn as_single_field(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Field(name)] => Some(name),
            _ => None,
        }
    }

    /// Returns true if the template has the placeholder `{field}` or `{file:field}`.
    pub fn uses_field(&self, field: &str) -> bool {
        self.parts
            .iter()
            .any(|part| matches!(part, Part::Field(name) | Part::File(name) if name == field))
    }

    /// Returns true if the template has any field or file placeholder.
    pub fn has_case_placeholders(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Field(_) | Part::File(_)))
    }

    /// Returns true if the template starts with `-`, like `--age={age}`.
    pub fn is_option(&self) -> bool {
        matches!(self.parts.first(), Some(Part::Literal(text)) if text.starts_with('-'))
    }

    /// Iterates over the `NAME` of each `${NAME}` placeholder.
    pub fn iter_secret_names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Secret(name) => Some(name.as_str()),
            _ => None,
        })
    }
}

/// Returns true if `{name}` is almost certainly meant as a placeholder, unlike `{3}` or `{ a }`.
pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !name.contains(' ')
}

/// Converts a match of `PLACEHOLDER` to a part. Returns `None` if the match is literal text.
fn parse_placeholder(captures: &Captures, is_in_script: bool) -> Option<Part> {
    let get_group = |name| captures.name(name).map(|group| group.as_str());
    if let Some(name) = get_group("variable") {
        let is_secret = !is_in_script
            && !name.starts_with(|c: char| c.is_ascii_digit())
            && !name.contains(|c: char| c.is_ascii_lowercase());
        return is_secret.then(|| match get_group("dollars") {
            Some("$") => Part::Secret(name.into()),
            _ => Part::Literal(format!("${{{name}}}")),
        });
    }
    if let Some(name) = get_group("escaped") {
        return Some(match is_in_script || !is_identifier(name) {
            true => Part::Escaped(name.into()),
            false => Part::Literal(format!("{{{name}}}")),
        });
    }
    let name = get_group("name")?;
    Some(match name.strip_prefix("file:") {
        Some(file_name) => Part::File(file_name.into()),
        None => Part::Field(name.into()),
    })
}
