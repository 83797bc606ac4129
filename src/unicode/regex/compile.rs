//! Compiles the syntax tree of a regex for searching.
//!
//! The `regex` crate accepts only text, so the tree is printed with its flags applied and its
//! classes expanded to ranges. The crate's own class definitions are therefore never used.

use regex::bytes;
use regex_syntax::hir::Hir;

use super::class::Class;
use super::syntax::{Syntax, make_regex_error, parse_regex};
use crate::model::error::Result;

/// Maximum nesting depth of groups and repetitions.
const MAX_DEPTH: u32 = 64;
/// Maximum size of the expanded regex, in bytes. The `regex` crate applies its own size limit only
/// after it has parsed every class.
const MAX_EXPANDED_BYTES: usize = 4 << 20;

/// A compiled regex.
#[derive(Debug, Clone)]
pub struct Regex {
    source: String,
    compiled: bytes::Regex,
    hir: Hir,
}

impl Regex {
    /// Compiles `source` to match anywhere in a text.
    pub fn new(source: &str) -> Result<Self> {
        Self::from_expanded_source(source, &expand_regex(source)?)
    }

    /// Compiles `source` to match only a whole text.
    pub fn new_anchored(source: &str) -> Result<Self> {
        Self::from_expanded_source(source, &format!(r"\A(?:{})\z", expand_regex(source)?))
    }

    fn from_expanded_source(source: &str, expanded_source: &str) -> Result<Self> {
        let compiled_regex =
            bytes::Regex::new(expanded_source).map_err(|error| make_regex_error(source, error))?;
        let mut parser = regex_syntax::ParserBuilder::new().utf8(false).build();
        let hir = parser.parse(expanded_source).map_err(|error| make_regex_error(source, error))?;
        Ok(Self { source: source.to_owned(), compiled: compiled_regex, hir })
    }

    /// Returns the source text of the regex.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Returns the high-level intermediate representation of the expanded regex.
    pub fn hir(&self) -> &Hir {
        &self.hir
    }

    pub fn is_match(&self, text: &[u8]) -> bool {
        self.compiled.is_match(text)
    }

    /// Counts the non-overlapping matches in `text`.
    pub fn count_matches(&self, text: &[u8]) -> usize {
        self.compiled.find_iter(text).count()
    }
}

fn expand_regex(source: &str) -> Result<String> {
    let mut printer = Printer { source, output: String::new() };
    printer.print_syntax(&parse_regex(source, MAX_DEPTH)?)?;
    Ok(printer.output)
}

struct Printer<'a> {
    source: &'a str,
    output: String,
}

impl Printer<'_> {
    fn print_syntax(&mut self, syntax: &Syntax) -> Result<()> {
        match syntax {
            Syntax::Class(class) => self.print_class(class)?,
            Syntax::Assertion(assertion) => self.output += &Hir::look(*assertion).to_string(),
            Syntax::Capture(body) => self.print_group("(", std::slice::from_ref(body))?,
            Syntax::Concatenation(items) => {
                items.iter().try_for_each(|item| self.print_syntax(item))?;
            }
            Syntax::Alternation(branches) => self.print_group("(?:", branches)?,
            Syntax::Repetition { body, min: min_count, max: max_count, is_greedy } => {
                self.print_group("(?:", std::slice::from_ref(body))?;
                let max_count =
                    max_count.map(|max_count| max_count.to_string()).unwrap_or_default();
                self.output +=
                    &format!("{{{min_count},{max_count}}}{}", if *is_greedy { "" } else { "?" });
            }
        }
        Ok(())
    }

    fn print_group(&mut self, prefix: &str, branches: &[Syntax]) -> Result<()> {
        self.output += prefix;
        for (index, branch) in branches.iter().enumerate() {
            self.output.extend((index > 0).then_some('|'));
            self.print_syntax(branch)?;
        }
        self.output.push(')');
        Ok(())
    }

    fn print_class(&mut self, class: &Class) -> Result<()> {
        let set = class.resolve_char_set()?;
        if class.matches_bytes() && !set.is_empty() {
            let ranges = set
                .iter_ranges()
                .map(|range| format!(r"\x{:02X}-\x{:02X}", range.start(), range.end()));
            self.output += &format!("(?-u:[{}])", ranges.collect::<String>());
        } else {
            self.output += &set.to_string();
        }
        if self.output.len() > MAX_EXPANDED_BYTES {
            let limit_mib = MAX_EXPANDED_BYTES >> 20;
            let reason = format!("its expanded classes exceed the size limit of {limit_mib} MiB");
            return Err(make_regex_error(self.source, reason));
        }
        Ok(())
    }
}
