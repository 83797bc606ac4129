//! Writes data to stdout and diagnostics to stderr. A closed pipe is never reported as an error.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use miette::{MietteHandler, MietteHandlerOpts, ReportHandler};
use serde::Serialize;

use crate::model::error::{Error, Result};
use crate::unicode::{self, display};

/// Returns buffered stdout for streaming data. The caller must flush it. A closed-pipe error ends
/// the command with exit code 0 and no message.
pub fn open_stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// Prints `text` and a line break. Ignores a closed pipe, so that the command keeps its exit code.
pub fn print_stdout(text: impl Display) -> Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Prints `value` to stdout as one line of JSON.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_stdout(serde_json::to_string(value)?)
}

/// Writes `value` to `writer` as one line of JSON.
pub fn write_json(writer: &mut impl Write, value: &impl Serialize) -> Result<()> {
    serde_json::to_writer(&mut *writer, value)?;
    Ok(writer.write_all(b"\n")?)
}

/// Prints `text` and a line break to stderr.
pub fn print_stderr(text: impl Display) {
    // A failed write to stderr cannot be reported, so ignore it.
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// Prints `error` to stderr with its source location and help text. Lines are wrapped only on a
/// terminal.
pub fn print_error(error: Error) {
    let handler = MietteHandlerOpts::new().wrap_lines(io::stderr().is_terminal()).build();
    let error = error.escape_text(escape_controls);
    print_stderr(RenderedError(&handler, &error));
}

struct RenderedError<'a>(&'a MietteHandler, &'a Error);

impl Display for RenderedError<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.debug(self.1, f)
    }
}

/// Returns `text` with all characters that are unsafe on a terminal escaped, except line breaks and
/// tabs.
pub fn escape_controls(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if matches!(c, ' '..='~' | '\n' | '\t') || unicode::is_mark(c) {
            escaped_text.push(c);
        } else {
            escaped_text += &display(c.encode_utf8(&mut [0; 4]));
        }
    }
    escaped_text
}

/// Returns `text` with control characters escaped if stdout is a terminal, and unchanged otherwise.
pub fn escape_if_terminal(text: &str) -> String {
    if io::stdout().is_terminal() { escape_controls(text) } else { text.to_owned() }
}
