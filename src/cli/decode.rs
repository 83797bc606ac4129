//! `sortie decode`: lists the code points of a string and their properties.

use std::ffi::OsString;
use std::io::{IsTerminal, Read, Write};
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;

use serde_json::json;

use super::run_flags::build_enum_parser;
use super::text_input::{TextInput, parse_encoding};
use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::unicode::decoder::{
    self, Row, RowBatch, Summary, TableLayout, TableWriter, TextAnalyzer,
};
use crate::unicode::{self, Encoding, Language};

/// Column widths are fitted to the content only for inputs smaller than this size.
const MAX_AUTOFIT_BYTES: usize = 1 << 14;

/// The number of rows per batch that is sent to the writer thread.
const BATCH_ROWS: usize = 1024;
const MAX_QUEUED_BATCHES: usize = 64;

/// Show every code point of a string, with its name, properties and encodings
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie decode 'naïve Ꮍ'
  sortie decode --file failing.txt --json
  sortie decode --from code-points 'U+13BD U+202E'
  sortie decode --from utf-16le '3D D8 00 DE'
  sortie decode --name 'zero width'
  sortie decode 'café' --compare 'cafe'
  sortie decode --file failing.txt --literal java")]
#[command(group = clap::ArgGroup::new("view").args(["name", "compare", "compare_file", "literal", "summary"]))]
pub struct Args {
    #[command(flatten)]
    input: TextInput,
    /// The charset or notation of the input; `sortie convert --list` names them [default: utf-8]
    #[arg(long, value_name = "ENC", value_parser = parse_encoding)]
    from: Option<Encoding>,
    /// List the characters whose names contain all these words
    #[arg(long, value_name = "WORDS", conflicts_with_all = ["text", "file", "from"])]
    name: Option<String>,
    /// Find the first code point at which this text differs; exit 1 if there is one
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    compare: Option<OsString>,
    /// Like --compare, with the contents of a file
    #[arg(long, value_name = "FILE")]
    compare_file: Option<PathBuf>,
    /// Print the input as a literal of this language
    #[arg(long, value_name = "LANG", value_parser = build_enum_parser::<Language>(), ignore_case = true)]
    literal: Option<Language>,
    /// Print only the lengths, scripts, flags and normal forms
    #[arg(long)]
    summary: bool,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let Args { input, from: input_encoding, name, compare, compare_file, literal, summary } = args;
    if let Some(query) = name {
        return search_names(&query, globals);
    }
    if compare.is_some() || compare_file.is_some() {
        let other_input = TextInput { text: compare, file: compare_file };
        return report_difference(
            &input.decode_text(input_encoding)?,
            &other_input.decode_text(input_encoding)?,
            globals,
        );
    }
    if let Some(language) = literal {
        let source = unicode::format_literal(language, &input.decode_text(input_encoding)?)?;
        print_result(&source, &json!({ "language": language, "literal": source }), globals)?;
    } else if summary {
        let (bytes, encoding) = input.open_stream(input_encoding)?;
        let mut analyzer = TextAnalyzer::new(encoding.has_utf8_charset());
        encoding.scan_segments(bytes, |segment| {
            analyzer.add_segment(segment);
            Ok(())
        })?;
        let summary = analyzer.into_summary();
        print_result(&summary, &summary, globals)?;
    } else {
        let (bytes, encoding) = input.open_stream(input_encoding)?;
        print_table(bytes, encoding, globals)?;
    }
    Ok(Exit::Success)
}

fn print_result(
    text: impl std::fmt::Display,
    json: &impl serde::Serialize,
    globals: &Globals,
) -> Result<()> {
    if globals.json { output::print_json(json) } else { output::print_stdout(text) }
}

fn select_layout(globals: &Globals) -> TableLayout {
    if globals.json {
        return TableLayout::Json;
    }
    let terminal_size = std::io::stdout().is_terminal().then(crossterm::terminal::size);
    terminal_size
        .and_then(Result::ok)
        .map_or(TableLayout::Table, |(column_count, _)| TableLayout::MaxWidth(column_count.into()))
}

fn print_table(mut input: impl Read, encoding: Encoding, globals: &Globals) -> Result<()> {
    let is_utf8 = encoding.has_utf8_charset();
    let mut table = TableWriter::new(select_layout(globals), is_utf8);
    let mut leading_bytes = Vec::new();
    if input.by_ref().take(MAX_AUTOFIT_BYTES as u64).read_to_end(&mut leading_bytes)?
        < MAX_AUTOFIT_BYTES
    {
        let mut all_rows = RowBatch::default();
        analyze_input(leading_bytes.as_slice(), encoding, usize::MAX, |batch| {
            all_rows = batch;
            Ok(())
        })?;
        table.fit_columns(&all_rows.to_rows(is_utf8));
    }
    // Reading and analysis take a third of the total time, so they run concurrently with writing.
    let (sender, batches) = sync_channel::<RowBatch>(MAX_QUEUED_BATCHES);
    let writer_thread = std::thread::spawn(move || {
        let mut writer = output::open_stdout();
        table.write_header(&mut writer)?;
        for batch in batches {
            table.write_rows(&batch.to_rows(is_utf8), &mut writer)?;
        }
        writer.flush()
    });
    let summary =
        analyze_input(leading_bytes.as_slice().chain(input), encoding, BATCH_ROWS, |batch| {
            sender.send(batch).map_err(Error::new)
        });
    drop(sender);
    // Report the writer thread's error first, because it also makes `send` fail.
    writer_thread
        .join()
        .map_err(|_| Error::new("cannot write the table: the writer thread panicked"))??;
    let summary = summary?;
    if !globals.json {
        output::print_stdout(format_args!("\n{summary}"))?;
    }
    if is_utf8
        && !encoding.is_notation()
        && (leading_bytes.starts_with(b"\xFF\xFE") || leading_bytes.starts_with(b"\xFE\xFF"))
    {
        output::print_stderr(
            "note: the input starts with a UTF-16 byte order mark; if it is UTF-16, add --from utf-16",
        );
    }
    Ok(())
}

/// Passes the rows of `input` to `on_batch` in batches of `batch_size`, and returns the summary.
/// Rows that precede a read error are passed too.
fn analyze_input(
    input: impl Read,
    encoding: Encoding,
    batch_size: usize,
    mut on_batch: impl FnMut(RowBatch) -> Result<()>,
) -> Result<Summary> {
    let (mut analyzer, mut batch) =
        (TextAnalyzer::new(encoding.has_utf8_charset()), RowBatch::default());
    let read_result = encoding.scan_segments(input, |segment| {
        batch.push(&analyzer.add_segment(segment));
        if batch.len() < batch_size { Ok(()) } else { on_batch(std::mem::take(&mut batch)) }
    });
    read_result.and(on_batch(batch)).map(|()| analyzer.into_summary())
}

fn search_names(query: &str, globals: &Globals) -> Result<Exit> {
    let characters = String::from_iter(unicode::search_char_names(query));
    if characters.is_empty() {
        let query = unicode::escape_and_truncate(query, 60);
        return Err(Error::new(format!("no character name contains `{query}`"))
            .with_help("pass fewer words to --name"));
    }
    let rows: Vec<Row> = decoder::iter_rows(characters.as_bytes()).collect();
    let mut table = TableWriter::new(select_layout(globals), true).without_position_columns();
    let mut writer = output::open_stdout();
    table.fit_columns(&rows);
    table.write_header(&mut writer)?;
    rows.chunks(BATCH_ROWS).try_for_each(|rows| table.write_rows(rows, &mut writer))?;
    writer.flush()?;
    Ok(Exit::Success)
}

fn report_difference(first_text: &[u8], second_text: &[u8], globals: &Globals) -> Result<Exit> {
    let difference = unicode::find_difference(first_text, second_text);
    let text = difference.as_ref().map_or("the two are the same".to_owned(), ToString::to_string);
    print_result(
        text,
        &json!({ "same": difference.is_none(), "difference": difference }),
        globals,
    )?;
    Ok(if difference.is_some() { Exit::Failures } else { Exit::Success })
}
