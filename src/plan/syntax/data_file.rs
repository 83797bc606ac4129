//! Parses the values in a data file: lines of text, a table column, JSON or JSON Lines.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value as Json;

use crate::model::error::{Error, ErrorKind, Result};
use crate::model::value::Value;
use crate::table::{Table, normalize_column_name};
use crate::textfile::normalize_line_endings;
use crate::unicode::escape_and_truncate;

/// Parses `text` in the format that the extension of `path` implies. `column` selects a column or
/// JSON key, and defaults to `field_name`.
pub fn parse_data_file(
    path: &str,
    text: &str,
    column: Option<&str>,
    field_name: &str,
) -> Result<Vec<Value>> {
    let extension = Path::new(path).extension().unwrap_or_default().to_string_lossy();
    let column_name = column.unwrap_or(field_name);
    match extension.to_lowercase().as_str() {
        "json" | "jsonl" | "ndjson" => parse_json_values(text, column_name),
        _ if column.is_some() => parse_table_column(text, column_name),
        "csv" | "tsv" | "tab" => parse_table_column(text, column_name).map_err(add_column_help),
        _ => {
            Ok(text.split(['\r', '\n']).filter(|line| !line.is_empty()).map(Value::text).collect())
        }
    }
}

fn add_column_help(error: Error) -> Error {
    if error.kind() != ErrorKind::NotFound {
        return error;
    }
    let help = error.get_help().map(|help| format!("{help}\n")).unwrap_or_default();
    error.with_help(format!("{help}name a column with `column`, or list values in a .txt file"))
}

/// Returns the cells of a column. Empty cells are omitted, since columns may differ in length.
fn parse_table_column(text: &str, column_name: &str) -> Result<Vec<Value>> {
    let table = Table::parse(text, &[column_name])?;
    let column_index = table.find_column(column_name)?;
    let is_padded_after =
        |separator| text.contains(&format!("{separator} {}", table.header[column_index]));
    let is_header_padded =
        column_index > 0 && [',', ';', '|', '\t'].into_iter().any(is_padded_after);
    if is_header_padded && table.rows.iter().any(|row| row.get_cell(column_index).starts_with(' '))
    {
        return Err(Error::new("a space follows each separator, and values are never trimmed")
            .with_help("remove the spaces; to keep them in the values, remove only the header's"));
    }
    let cells = table.rows.iter().map(|row| row.get_cell(column_index));
    Ok(cells.filter(|cell| !cell.is_empty()).map(Value::text).collect())
}

/// Parses an array or stream of values, or of objects with the value under `key`, ignoring case.
fn parse_json_values(text: &str, key: &str) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    let mut stream = serde_json::Deserializer::from_str(text).into_iter();
    let mut previous_end = 0;
    while let Some(json) = stream.next() {
        let json = json.map_err(|error| Error::new(error).with_context("not valid JSON"))?;
        collect_json_values(json, key, &mut values).map_err(|error| {
            let start = text.len() - text[previous_end..].trim_start().len();
            let line_number = 1 + normalize_line_endings(&text[..start]).matches('\n').count();
            error.with_context(format_args!("line {line_number}"))
        })?;
        previous_end = stream.byte_offset();
    }
    Ok(values)
}

fn collect_json_values(json: Json, key: &str, values: &mut Vec<Value>) -> Result<()> {
    match json {
        Json::Null => {}
        Json::Bool(_) => values.push(Value::from_json(json)),
        Json::Array(items) => {
            for (item_number, item) in (1..).zip(items) {
                collect_json_values(item, key, values).map_err(|error| {
                    error.with_context(format_args!("item {item_number} of the list"))
                })?;
            }
        }
        Json::Object(mut record) if record.contains_key(key) => {
            collect_json_values(record[key].take(), key, values)?;
        }
        Json::Object(record) if !record.keys().eq(["hex"]) => {
            let matches = record
                .iter()
                .filter(|(name, _)| normalize_column_name(name) == normalize_column_name(key));
            match matches.at_most_one() {
                Ok(Some((_, member))) => collect_json_values(member.clone(), key, values)?,
                Ok(None) => return Err(make_missing_key_error(key, record.keys())),
                Err(_) => return Err(Error::new(format!("more than one key is named `{key}`"))),
            }
        }
        value => values.push(Value::from_tagged_json(value).map_err(Error::new)?),
    }
    Ok(())
}

fn make_missing_key_error<'a>(key: &str, actual_keys: impl Iterator<Item = &'a String>) -> Error {
    let key_list = actual_keys.map(|name| format!("`{name}`")).join(", ");
    let key_list =
        if key_list.is_empty() { "none".into() } else { escape_and_truncate(key_list, 200) };
    Error::new(format!("the record has no key `{key}`")).with_help(format!(
        "available keys: {key_list}\nadd `{key}`, as null if it has no value, or name another key with `column`"
    ))
}
