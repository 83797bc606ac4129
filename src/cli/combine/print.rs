//! Prints rows in each output format.

use std::io::{IsTerminal, Write};
use std::time::Duration;

use serde_json::json;

use super::row_formatter::Rows;
use crate::cli::generate::{RowFormat, RowWriter};
use crate::cli::output;
use crate::design::covering::Model;
use crate::model::error::Result;
use crate::model::value::{Value, Values};
use crate::unicode::display;

/// Prints PICT's table: a header and the rows, tab-separated. An absent field is an empty cell.
pub fn print_tsv(model: &Model, rows: Rows) -> Result<()> {
    let (mut writer, is_terminal) = (output::open_stdout(), std::io::stdout().is_terminal());
    let names = model.parameters.iter().map(|parameter| parameter.name.as_bytes());
    write_line(&mut writer, names, is_terminal)?;
    for row in rows {
        let row = row?;
        write_line(
            &mut writer,
            row.iter().map(|(_, cell)| cell.map_or(&[][..], Value::bytes)),
            is_terminal,
        )?;
    }
    Ok(writer.flush()?)
}

/// Writes `cells` as one tab-separated line. A cell that contains a tab or a line break is quoted
/// as in CSV, or escaped if `is_terminal`.
fn write_line<'a>(
    writer: &mut impl Write,
    cells: impl Iterator<Item = &'a [u8]>,
    is_terminal: bool,
) -> Result<()> {
    for (column_index, cell) in cells.enumerate() {
        writer.write_all(if column_index == 0 { b"" } else { b"\t" })?;
        if is_terminal {
            writer.write_all(display(cell).as_bytes())?;
        } else if cell.iter().any(|byte| b"\t\r\n".contains(byte)) {
            writer.write_all(
                &[b"\"", &bstr::ByteSlice::replace(cell, "\"", "\"\"")[..], b"\""].concat(),
            )?;
        } else {
            writer.write_all(cell)?;
        }
    }
    Ok(writer.write_all(b"\n")?)
}

pub fn print_rows_in_format(format: RowFormat, model: &Model, rows: Rows) -> Result<()> {
    let fields: Vec<&str> =
        model.parameters.iter().map(|parameter| parameter.name.as_str()).collect();
    let mut writer = RowWriter::open_output(format, &fields, None)
        .map_err(|error| error.with_help("redirect stdout to a file with `>`"))?;
    for row in rows {
        writer.write_row(&row?)?;
    }
    writer.finish_output()
}

/// Prints PICT's JSON: an array of rows, each an array of key-value objects.
pub fn print_pict_json(rows: Rows) -> Result<()> {
    let build_pairs = |row: Values| -> Vec<_> {
        row.iter().map(|(key, value)| json!({ "key": key, "value": value })).collect()
    };
    let rows: Vec<_> = rows.map(|row| row.map(build_pairs)).collect::<Result<_>>()?;
    output::print_stdout(serde_json::to_string_pretty(&rows)?)
}

/// Prints PICT's three lines of statistics.
pub fn print_statistics(
    combination_count: usize,
    row_count: usize,
    elapsed_time: Duration,
) -> Result<()> {
    let seconds = elapsed_time.as_secs();
    output::print_stdout(format_args!(
        "Combinations:   {combination_count}\nGenerated tests:{row_count}\nGeneration time:{}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    ))
}
