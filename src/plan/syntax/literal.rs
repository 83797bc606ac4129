//! Parses the literal values of a plan. No value is trimmed or converted to another type.

use serde::Deserialize;
use toml::de::DeValue;

use super::data_file::parse_data_file;
use super::document::SpannedNode;
use crate::model::error::Result;
use crate::model::value::Value;
use crate::plan::source::FileLoader;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Hex {
    hex: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DataFile {
    file: String,
    column: Option<String>,
}

/// Parses the single value at `node`.
pub fn parse_value(node: &SpannedNode) -> Result<Value> {
    match node.value() {
        Some(DeValue::String(text)) => Ok(Value::text(text.as_bytes())),
        Some(DeValue::Boolean(boolean)) => Ok(Value::text(boolean.to_string())),
        Some(DeValue::Integer(_) | DeValue::Float(_)) => {
            Ok(Value::number(node.get_source_text().replace('_', "")))
        }
        Some(DeValue::Datetime(_)) => Ok(Value::date(node.get_source_text())),
        Some(DeValue::Table(_)) => {
            let digits: String = node.deserialize_value::<Hex>()?.hex.split_whitespace().collect();
            hex::decode(digits)
                .map(Value::text)
                .map_err(|error| node.get_key("hex").make_error(format!("invalid hex: {error}")))
        }
        _ => Err(node.make_error(r#"expected a string, a number or { hex = "…" }"#)),
    }
}

/// Parses the list or data file at `node`, which may be missing. `field_name` is the default
/// column.
pub fn parse_values(
    node: &SpannedNode,
    field_name: &str,
    loader: &mut FileLoader,
) -> Result<Vec<Value>> {
    match node.value() {
        None => Ok(Vec::new()),
        Some(DeValue::Table(_)) => load_data_file(node, field_name, loader),
        Some(DeValue::Array(items)) => {
            let mut values = Vec::new();
            for item in (0..items.len()).map(|index| node.get_item(index)) {
                match item.get_key("file").value() {
                    Some(_) => values.extend(load_data_file(&item, field_name, loader)?),
                    None => values.push(parse_value(&item)?),
                }
            }
            Ok(values)
        }
        Some(_) => {
            let text = node.get_source_text();
            let help = format!("write [{text}] for one value, or {{ file = {text} }} for a file");
            Err(node.make_error("expected a list of values").with_help(help))
        }
    }
}

/// Returns the path in each `file` key under `value`, once for each occurrence.
pub fn list_data_file_paths<'a>(value: &'a DeValue) -> Vec<&'a str> {
    let path = value.get("file").and_then(|file| file.get_ref().as_str());
    let items = value.as_array().into_iter().flatten();
    let children = items.chain(value.as_table().into_iter().flat_map(|table| table.values()));
    let nested_paths = children.flat_map(|child| list_data_file_paths(child.get_ref()));
    path.into_iter().chain(nested_paths).collect()
}

fn load_data_file(
    node: &SpannedNode,
    field_name: &str,
    loader: &mut FileLoader,
) -> Result<Vec<Value>> {
    let DataFile { file, column } = node.deserialize_value()?;
    let text = node.get_key("file").with_span(loader.read_file(&file))?;
    match parse_data_file(&file, text, column.as_deref(), field_name) {
        Ok(values) if values.is_empty() => {
            Err(node.make_error(format!("{file} contains no values")))
        }
        result => node.with_span(result.map_err(|error| error.with_context(&file))),
    }
}
