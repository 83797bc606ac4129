//! Writes rows of values in each output format.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use bstr::ByteSlice;

use super::workbook::Workbook;
use crate::cli::output;
use crate::model::error::{Error, Result};
use crate::model::string_enum;
use crate::model::value::{Value, Values};
use crate::unicode::{display, escape_and_truncate};

string_enum! {
    /// The output format of rows.
    #[derive(clap::ValueEnum)]
    pub enum RowFormat {
        /// One line per row, with tabs between fields
        Lines,
        /// A NUL after each value, for xargs -0
        Nul,
        /// One JSON object per row; supports any value
        Jsonl,
        /// A header, then the exact bytes, for programs
        Csv,
        /// A workbook of text cells, for spreadsheets
        Xlsx,
    }
}

impl RowFormat {
    /// Returns the format that matches the extension of `path`.
    pub fn from_extension(path: &Path) -> Option<Self> {
        path.extension()?.to_str()?.parse().ok()
    }

    /// Returns a description of any content of `value` that this format cannot represent in a row
    /// of `field_count` fields.
    fn find_unsupported_content(self, value: &Value, field_count: usize) -> Option<&'static str> {
        let contains_byte = |byte| value.bytes().find_byte(byte).is_some();
        match self {
            Self::Lines if contains_byte(b'\n') => Some("a line break"),
            Self::Lines if field_count > 1 && contains_byte(b'\t') => Some("a tab"),
            Self::Nul if contains_byte(0) => Some("a NUL"),
            Self::Xlsx => Workbook::find_unsupported_content(value),
            _ => None,
        }
    }
}

type BufferedOutput = BufWriter<Box<dyn Write>>;

enum Sink {
    /// The output, the field separator and the row terminator.
    Delimited(BufferedOutput, u8, u8),
    Jsonl(BufferedOutput),
    Csv(Box<csv::Writer<BufferedOutput>>),
    Xlsx(BufferedOutput, Box<Workbook>),
}

/// A streaming row writer. It uses constant memory, except for XLSX.
pub struct RowWriter {
    format: RowFormat,
    sink: Sink,
    /// If true, characters that are unsafe on a terminal are escaped.
    is_terminal: bool,
    row_count: u64,
}

impl RowWriter {
    /// Opens a writer for rows with the columns `fields`. Writes to stdout if `file` is `None`.
    pub fn open_output(format: RowFormat, fields: &[&str], file: Option<File>) -> Result<Self> {
        let (is_terminal, writer): (bool, Box<dyn Write>) = match file {
            Some(file) => (file.is_terminal(), Box::new(file)),
            None => (io::stdout().is_terminal(), Box::new(io::stdout().lock())),
        };
        let writer = BufWriter::with_capacity(1 << 16, writer);
        let sink = match format {
            RowFormat::Xlsx if is_terminal => {
                return Err(Error::new("cannot write the xlsx format to a terminal")
                    .with_help("add -o FILE.xlsx"));
            }
            RowFormat::Nul if !is_terminal => Sink::Delimited(writer, 0, 0),
            RowFormat::Lines | RowFormat::Nul => Sink::Delimited(writer, b'\t', b'\n'),
            RowFormat::Jsonl => Sink::Jsonl(writer),
            RowFormat::Csv => {
                let mut csv = csv::Writer::from_writer(writer);
                csv.write_record(
                    fields
                        .iter()
                        .map(|name| escape_bytes_for_terminal(name.as_bytes(), is_terminal)),
                )
                .map_err(convert_csv_error)?;
                Sink::Csv(Box::new(csv))
            }
            RowFormat::Xlsx => Sink::Xlsx(writer, Box::new(Workbook::new(fields)?)),
        };
        Ok(Self { format, sink, is_terminal, row_count: 0 })
    }

    /// Writes `row`. An absent field is `null` in JSON and empty in other formats.
    pub fn write_row(&mut self, row: &Values) -> Result<()> {
        self.row_count += 1;
        self.validate_row(row)?;
        let is_terminal = self.is_terminal;
        let cells = row.iter().map(|(_, value)| {
            escape_bytes_for_terminal(value.map_or(&[], Value::bytes), is_terminal)
        });
        match &mut self.sink {
            Sink::Delimited(writer, separator, terminator) => {
                for (index, cell) in cells.enumerate() {
                    if index > 0 {
                        writer.write_all(&[*separator])?;
                    }
                    writer.write_all(&cell)?;
                }
                Ok(writer.write_all(&[*terminator])?)
            }
            Sink::Jsonl(writer) if is_terminal => {
                Ok(writeln!(writer, "{}", escape_json(&serde_json::to_string(row)?))?)
            }
            Sink::Jsonl(writer) => output::write_json(writer, row),
            Sink::Csv(csv) => csv.write_record(cells).map_err(convert_csv_error),
            Sink::Xlsx(_, workbook) => workbook.add_row(row),
        }
    }

    fn validate_row(&self, row: &Values) -> Result<()> {
        if self.is_terminal {
            return Ok(());
        }
        let field_count = row.iter().count();
        let rejection = row.iter().find_map(|(field, value)| {
            let (value, format) = (value?, self.format);
            let content = format.find_unsupported_content(value, field_count)?;
            Some(Error::new(format!(
                "row {}: `{}` has {content}, which the format {format} cannot represent: {}",
                self.row_count,
                display(field),
                escape_and_truncate(value.bytes(), 40)
            )))
        });
        rejection.map_or(Ok(()), |error| {
            Err(error.with_help("use --format jsonl, which supports any value"))
        })
    }

    /// Writes any buffered output and flushes it.
    pub fn finish_output(self) -> Result<()> {
        match self.sink {
            Sink::Delimited(mut writer, ..) | Sink::Jsonl(mut writer) => writer.flush()?,
            Sink::Csv(mut csv) => csv.flush()?,
            Sink::Xlsx(mut writer, workbook) => {
                writer.write_all(&workbook.into_bytes()?).and_then(|()| writer.flush())?
            }
        }
        Ok(())
    }
}

fn escape_bytes_for_terminal(bytes: &[u8], is_terminal: bool) -> std::borrow::Cow<'_, [u8]> {
    if is_terminal { display(bytes).into_bytes().into() } else { bytes.into() }
}

/// Returns `json` with a `\u` escape for each character that is unsafe on a terminal.
fn escape_json(json: &str) -> String {
    let escape_char = |c: char| match c.to_string() {
        text if display(&text) == text => text,
        text => text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    json.chars().map(escape_char).collect()
}

/// Converts `error` and preserves its I/O error kind, so that a closed pipe is still detected.
fn convert_csv_error(error: csv::Error) -> Error {
    match error.kind() {
        csv::ErrorKind::Io(io_error) => io::Error::new(io_error.kind(), error).into(),
        _ => Error::new(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_parses_to_the_original_text() {
        let text = "é\\n\u{202E}\u{9B}\u{7F}\u{E0041}";
        let escaped_text = escape_json(&serde_json::to_string(text).unwrap());
        assert_eq!(escaped_text, r#""é\\n\u202e\u009b\u007f\udb40\udc41""#);
        assert_eq!(serde_json::from_str::<String>(&escaped_text).unwrap(), text);
    }
}
