//! Secrets from the environment: their values for requests, and their redaction from responses.

mod credentials;
mod pattern;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use crate::model::error::{Error, Result};
use credentials::extract_credentials;
use pattern::{build_fragment_pattern, build_secret_pattern};

pub struct Secrets {
    /// Each variable name, with its value.
    values: Vec<(String, String)>,
    /// One matcher for each value and each credential in it. They are sorted by descending length,
    /// because one secret may contain another.
    matchers: Vec<SecretMatcher>,
}

struct SecretMatcher {
    name: String,
    /// Matches the whole secret in any supported encoding.
    secret_regex: Regex,
    /// Matches each fragment of `MIN_FRAGMENT_CHARS` characters. `None` if the secret does not
    /// exceed that length.
    fragment_regex: Option<Regex>,
}

impl Secrets {
    /// Reads secrets from environment variables. Each of `required_names` must be set and not empty.
    pub fn from_env(required_names: &[String], optional_names: &[String]) -> Result<Self> {
        let read_variable =
            |name: &String| std::env::var(name).ok().filter(|value| !value.is_empty());
        if let Some(name) = required_names.iter().find(|name| read_variable(name).is_none()) {
            let message = format!("the target needs the secret {name}, which is unset or empty");
            let help =
                format!("export {name}; for the literal text `${{{name}}}`, write `$${{{name}}}`");
            return Err(Error::new(message).with_help(help));
        }
        let names = required_names.iter().chain(optional_names);
        Self::new(names.filter_map(|name| Some((name.clone(), read_variable(name)?))))
    }

    fn new(values: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let values = values.into_iter().collect_vec();
        let named_texts = values.iter().flat_map(|(name, value)| {
            let texts = extract_credentials(value).into_iter().chain([value.clone()]);
            texts.map(move |text| (name, text))
        });
        let matchers = named_texts
            .sorted_by_key(|(_, text)| std::cmp::Reverse(text.len()))
            .map(|(name, text)| SecretMatcher::new(name, &text))
            .collect::<Result<_>>()?;
        Ok(Self { values, matchers })
    }

    /// Returns the value of the secret `name`, or the empty string if there is none.
    pub fn get_value(&self, name: &str) -> &str {
        self.values.iter().find(|(candidate, _)| candidate == name).map_or("", |(_, value)| value)
    }

    /// Replaces each secret in `bytes`, in any supported encoding, with `${NAME}`. Then replaces
    /// each long fragment of a secret.
    pub fn redact_bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        let finders = [SecretMatcher::find_whole_matches, SecretMatcher::find_fragment_matches];
        let passes = finders.into_iter().cartesian_product(&self.matchers);
        passes.fold(bytes.into(), |bytes, (find_matches, matcher)| {
            matcher.replace_ranges(find_matches(matcher, &bytes), bytes)
        })
    }

    /// Redacts `text` in place, as [`Self::redact_bytes`] does.
    pub fn redact_text(&self, text: &mut String) {
        if let Cow::Owned(redacted_bytes) = self.redact_bytes(text.as_bytes()) {
            *text = String::from_utf8_lossy(&redacted_bytes).into_owned();
        }
    }
}

/// Formats only the names of the secrets, never their values.
impl std::fmt::Debug for Secrets {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.values.iter().map(|(name, _)| name)).finish()
    }
}

impl SecretMatcher {
    fn new(name: &str, secret: &str) -> Result<Self> {
        let compile_pattern = |pattern: String| {
            let result = RegexBuilder::new(&pattern).size_limit(1 << 28).build();
            // The regex error is omitted, because it would quote the secret.
            result.map_err(|_| Error::new(format!("the secret {name} is too long")))
        };
        Ok(Self {
            name: name.to_owned(),
            secret_regex: compile_pattern(build_secret_pattern(secret))?,
            fragment_regex: build_fragment_pattern(secret).map(compile_pattern).transpose()?,
        })
    }

    fn find_whole_matches(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        self.secret_regex.find_iter(bytes).map(|regex_match| regex_match.range()).collect()
    }

    /// Returns the ranges of all fragments in `bytes`, with overlapping ranges merged.
    fn find_fragment_matches(&self, bytes: &[u8]) -> Vec<Range<usize>> {
        let Some(regex) = &self.fragment_regex else { return Vec::new() };
        std::iter::successors(regex.find(bytes), |previous_match| {
            regex.find_at(bytes, previous_match.start() + 1)
        })
        .map(|regex_match| regex_match.range())
        .coalesce(|a, b| if b.start < a.end { Ok(a.start..b.end) } else { Err((a, b)) })
        .collect()
    }

    /// Replaces each of the sorted, disjoint `ranges` of `bytes` with `${NAME}`.
    fn replace_ranges<'a>(&self, ranges: Vec<Range<usize>>, bytes: Cow<'a, [u8]>) -> Cow<'a, [u8]> {
        if ranges.is_empty() {
            return bytes;
        }
        let (mut redacted_bytes, mut offset) = (Vec::new(), 0);
        for range in ranges {
            redacted_bytes.extend(&bytes[offset..range.start]);
            redacted_bytes.extend(format!("${{{}}}", self.name).bytes());
            offset = range.end;
        }
        redacted_bytes.extend(&bytes[offset..]);
        redacted_bytes.into()
    }
}
