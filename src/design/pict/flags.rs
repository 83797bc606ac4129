//! Parses PICT's command-line options, such as `/o:3` or `-d:tab`.

use std::path::PathBuf;

use super::values::Number;
use crate::model::error::{Error, Result};
use crate::model::seed::Seed;
use crate::unicode::display;

/// The letters of all options. Each option may occur at most once.
pub const OPTION_LETTERS: &str = "odanercsfvpx";

/// The number of parameters per combination.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Fixed(usize),
    /// All parameters.
    Max,
}

/// The options that control how a model is parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Syntax {
    /// `/d`: the separator between values.
    pub value_separator: char,
    /// `/a`: the separator between the names of one value.
    pub alias_separator: char,
    /// `/n`: the prefix of a negative value.
    pub negative_prefix: char,
    /// `/c`: whether names and values are compared case-sensitively.
    pub is_case_sensitive: bool,
}

impl Default for Syntax {
    fn default() -> Self {
        Self {
            value_separator: ',',
            alias_separator: '|',
            negative_prefix: '~',
            is_case_sensitive: false,
        }
    }
}

impl Syntax {
    /// Returns `text` in upper case for comparison, or unchanged if `is_case_sensitive`.
    pub(super) fn fold_case(&self, text: &str) -> String {
        let to_uppercase =
            |c: char| itertools::Itertools::exactly_one(c.to_uppercase()).unwrap_or(c);
        match (self.is_case_sensitive, text.is_ascii()) {
            (true, _) => text.to_owned(),
            (false, true) => text.to_ascii_uppercase(),
            (false, false) => text.chars().map(to_uppercase).collect(),
        }
    }
}

/// The parsed command-line options.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Flags {
    /// `/o`: the order of combinations.
    pub order: Option<Order>,
    pub syntax: Syntax,
    /// `/e`: a file with the first rows of the array.
    pub seed_rows_path: Option<PathBuf>,
    /// `/r`: the seed, which is random if the option has no value.
    pub seed: Option<Seed>,
    /// `/s`: whether to print statistics.
    pub shows_statistics: bool,
    /// `/f:json`: whether the output format is JSON.
    pub is_json: bool,
}

impl Flags {
    /// Parses the `arguments` that follow the model file on PICT's command line.
    pub fn parse<S: AsRef<str>>(arguments: &[S]) -> Result<Self> {
        let (mut flags, mut used_letters) = (Self::default(), String::new());
        for argument in arguments.iter().map(AsRef::as_ref) {
            let (letter, value) =
                split_option(argument).ok_or_else(|| make_option_error(argument))?;
            if used_letters.contains(letter) {
                return Err(Error::new(format!("option /{letter} is given more than once")));
            }
            used_letters.push(letter);
            match (letter, value) {
                ('r', None) => flags.seed = Some(Seed::generate_random()?),
                _ => flags.set_option(letter, value).ok_or_else(|| make_option_error(argument))?,
            }
        }
        Ok(flags)
    }

    fn set_option(&mut self, letter: char, value: Option<&str>) -> Option<()> {
        match (letter, value) {
            ('o', Some("max")) => self.order = Some(Order::Max),
            ('o', Some(order)) => self.order = Some(Order::Fixed(Number::parse_count(order)?)),
            ('d', Some(name)) => self.syntax.value_separator = parse_character(name)?,
            ('a', Some(name)) => self.syntax.alias_separator = parse_character(name)?,
            ('n', Some(name)) => self.syntax.negative_prefix = name.parse().ok()?,
            ('e', Some(path)) => self.seed_rows_path = Some(path.into()),
            // PICT treats a non-numeric seed as 0.
            ('r', Some(seed)) => self.seed = Some(seed.parse().unwrap_or(0).into()),
            ('f', Some(format @ ("text" | "json"))) => self.is_json = format == "json",
            ('c', None) => self.syntax.is_case_sensitive = true,
            ('s', None) => self.shows_statistics = true,
            // Tracing and the two options that trade coverage for speed are accepted and ignored.
            ('v' | 'p', None) | ('x', _) => {}
            _ => return None,
        }
        Some(())
    }
}

/// Splits `argument` into its lower-case option letter and the value after the colon.
fn split_option(argument: &str) -> Option<(char, Option<&str>)> {
    let mut remaining_text = argument.strip_prefix(['/', '-'])?.chars();
    let letter = remaining_text.next()?.to_ascii_lowercase();
    match remaining_text.as_str() {
        "" => Some((letter, None)),
        remaining_text => Some((
            letter,
            Some(remaining_text.strip_prefix(':').filter(|value| !value.is_empty())?),
        )),
    }
}

fn parse_character(name: &str) -> Option<char> {
    match name {
        "space" => Some(' '),
        "tab" => Some('\t'),
        _ => name.parse().ok(),
    }
}

fn make_option_error(argument: &str) -> Error {
    Error::new(format!("unknown or malformed option `{}`", display(argument))).with_help(
        "PICT's options are /o:N, /d:C, /a:C, /n:C, /e:FILE, /r[:N], /f:json, /c and /s; \
         --help lists the others",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_accept_either_prefix_and_either_case() {
        let flags = Flags::parse(&["/O:3", "-d:tab", "/a::", "/n:é", "-C", "/r:7", "/e:a:b"]);
        let syntax = Syntax {
            value_separator: '\t',
            alias_separator: ':',
            negative_prefix: 'é',
            is_case_sensitive: true,
        };
        let (order, seed) = (Some(Order::Fixed(3)), Some(7.into()));
        let seed_rows_path = Some("a:b".into());
        assert_eq!(
            flags.unwrap(),
            Flags { order, syntax, seed, seed_rows_path, ..Flags::default() }
        );
    }

    #[test]
    fn a_malformed_or_repeated_option_is_rejected() {
        for argument in
            ["", "/", "o:2", "/o", "/o2", "/o:0", "/o:x", "//o:2", "/d:,,", "/c:", "/r:", "/é"]
        {
            assert!(Flags::parse(&[argument]).is_err(), "{argument}");
        }
        assert!(Flags::parse(&["/o:2", "-O:2"]).is_err());
    }
}
