//! The crate's error type, with a message, an optional source location and optional help text.

use std::fmt::{self, Display};
use std::io;
use std::ops::Range;
use std::path::Path;

use miette::{Diagnostic, LabeledSpan, NamedSource, SourceCode};

/// The result type of sortie's fallible functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An error with a user-facing message.
#[derive(Debug, Clone)]
pub struct Error(Box<ErrorDetails>);

/// The category of an [`Error`]. Code branches on this, never on the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ErrorKind {
    Other,
    /// A name or an id prefix matches nothing.
    NotFound,
    /// The reader of the output closed its pipe.
    ClosedPipe,
    /// The target's setup failed, although the request was valid.
    SetupFailed,
}

#[derive(Debug, Clone)]
struct ErrorDetails {
    message: String,
    help: Option<String>,
    location: Option<(NamedSource<String>, Range<usize>)>,
    kind: ErrorKind,
}

impl Error {
    /// Creates an error with `message`.
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(ErrorDetails {
            message: message.to_string(),
            help: None,
            location: None,
            kind: ErrorKind::Other,
        }))
    }

    /// Creates an error for a `name` that is not in `known_names`. The help text suggests the
    /// nearest match, or lists the names if there are few.
    pub fn from_unknown_name<S: AsRef<str>>(
        noun: &str,
        name: &str,
        known_names: impl IntoIterator<Item = S>,
    ) -> Self {
        const MAX_LISTED_NAMES: usize = 16;
        let known_names: Vec<S> = known_names.into_iter().collect();
        let known_names: Vec<&str> = known_names.iter().map(AsRef::as_ref).collect();
        let error = Self::new(format!("unknown {noun} `{name}`")).with_kind(ErrorKind::NotFound);
        match find_nearest_name(name, &known_names) {
            Some(nearest_name) => error.with_help(format!("did you mean `{nearest_name}`?")),
            None if (1..=MAX_LISTED_NAMES).contains(&known_names.len()) => {
                error.with_help(format!("expected one of: {}", known_names.join(", ")))
            }
            None => error,
        }
    }

    /// Creates an error for a failed operation on `path`. `verb` names the operation, such as
    /// `read`.
    pub fn from_file_operation(verb: &str, path: &Path, error: impl Display) -> Self {
        Self::new(format!("cannot {verb} {}: {error}", path.display()))
    }

    /// Sets the help text, which describes how to fix the error.
    #[must_use]
    pub fn with_help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }

    /// Sets the location to the byte range `span` of `text`, in the file `name`, unless a location
    /// is already set.
    #[must_use]
    pub fn with_location(mut self, name: &str, text: &str, span: Range<usize>) -> Self {
        self.0.location.get_or_insert_with(|| (NamedSource::new(name, text.to_owned()), span));
        self
    }

    /// Prefixes the message with `context`.
    #[must_use]
    pub fn with_context(mut self, context: impl Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    #[must_use]
    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Applies `escape` to the message, the help text and the source, and adjusts the span to cover
    /// the same characters. `escape` must map each character independently.
    #[must_use]
    pub(crate) fn escape_text(mut self, escape: impl Fn(&str) -> String) -> Self {
        if let Some(location) = self.format_long_line_location() {
            self.0.location = None;
            self = self.with_context(location);
        }
        self.0.message = escape(&self.0.message);
        self.0.help = self.0.help.as_deref().map(&escape);
        self.0.location = self.0.location.take().and_then(|(source, span)| {
            let text = source.inner();
            let (prefix, spanned_text) =
                (escape(text.get(..span.start)?), escape(text.get(span.clone())?));
            let span = prefix.len()..prefix.len() + spanned_text.len();
            Some((NamedSource::new(escape(source.name()), escape(text)), span))
        });
        self
    }

    /// Formats the location as `NAME:LINE:COLUMN`, if its source snippet exceeds
    /// `MAX_SNIPPET_BYTES`.
    fn format_long_line_location(&self) -> Option<String> {
        const MAX_SNIPPET_BYTES: usize = 4_000;
        let (source, span) = self.0.location.as_ref()?;
        let snippet_length = source.read_span(&span.clone().into(), 1, 1).ok()?.data().len();
        let prefix =
            source.inner().get(..span.start).filter(|_| snippet_length > MAX_SNIPPET_BYTES)?;
        let column = prefix.chars().rev().take_while(|&c| c != '\n').count() + 1;
        Some(format!("{}:{}:{column}", source.name(), prefix.matches('\n').count() + 1))
    }

    /// Returns the help text, if any.
    pub fn get_help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// Returns true if the reader of the output closed its pipe, which is not a failure.
    pub fn is_closed_pipe(&self) -> bool {
        self.kind() == ErrorKind::ClosedPipe
    }
}

/// Returns the entry of `known_names` with the minimum edit distance to `name`, ignoring letter
/// case, if that distance is at most a third of the length of `name`.
pub(crate) fn find_nearest_name<'a>(name: &str, known_names: &[&'a str]) -> Option<&'a str> {
    let name: String = name.chars().take(200).flat_map(char::to_lowercase).collect();
    let max_distance = (name.chars().count() / 3).max(1);
    known_names
        .iter()
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), *candidate))
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

impl Diagnostic for Error {
    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        self.get_help().map(|help| Box::new(help) as Box<dyn Display>)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        self.0.location.as_ref().map(|(source, _)| source as &dyn SourceCode)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let (_, span) = self.0.location.as_ref()?;
        Some(Box::new(std::iter::once(LabeledSpan::underline(span.clone()))))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(&error).with_kind(match error.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::ClosedPipe,
            _ => ErrorKind::Other,
        })
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        if error.is_io() { io::Error::from(error).into() } else { Self::new(error) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_name_suggests_the_nearest_known_name() {
        let error = Error::from_unknown_name("key", "Lenght", ["scripts", "length"]);
        assert_eq!(error.get_help(), Some("did you mean `length`?"));
    }

    #[test]
    fn an_unknown_name_with_no_near_match_lists_the_known_names() {
        let error = Error::from_unknown_name("key", "colour", ["min", "max"]);
        assert_eq!(error.get_help(), Some("expected one of: min, max"));
    }
}
