//! Edits a plan's text, preserving its comments and layout. The result is validated by parsing it.

use toml_edit::{DocumentMut, Item, Table, TomlError};

use crate::model::error::{Error, Result};

/// Returns `text` with the partition `name` of `field_name` added or replaced. `definition` is an
/// inline table such as `{ pattern = '\d+' }`.
pub fn set_partition(text: &str, field_name: &str, name: &str, definition: &str) -> Result<String> {
    let definition = (definition.trim().parse()).map_err(|error: TomlError| {
        Error::new(error.message()).with_context("invalid partition")
    })?;
    set_item(text, &["fields", field_name, "partitions"], name, Some(Item::Value(definition)))
}

/// Returns `text` with the field `name` added or replaced. `body` contains the field's keys, such
/// as `choices = ["a", "b"]`.
pub fn set_field(text: &str, name: &str, body: &str) -> Result<String> {
    set_item(text, &["fields"], name, Some(parse_table(body)?))
}

/// Returns `text` with the top-level `key` set to the table `body`, or removed if that is `None`.
pub(super) fn set_root_table(text: &str, key: &str, body: Option<&str>) -> Result<String> {
    set_item(text, &[], key, body.map(parse_table).transpose()?)
}

fn parse_document(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: TomlError| Error::new(error.message()))
}

fn parse_table(body: &str) -> Result<Item> {
    let mut table = parse_document(body)?.into_table();
    clear_layout(&mut table);
    Ok(Item::Table(table))
}

/// Clears the source positions of `table` and its subtables, so that they follow their new parent.
fn clear_layout(table: &mut Table) {
    table.set_position(None);
    table.set_implicit(true);
    table.decor_mut().clear();
    table.iter_mut().filter_map(|(_, item)| item.as_table_mut()).for_each(clear_layout);
}

/// Sets `key` in the table at `path` to `item`, or removes it. Missing tables are created.
fn set_item(text: &str, path: &[&str], key: &str, item: Option<Item>) -> Result<String> {
    let make_error = |path: &[&str]| Error::new(format!("`{}` is not a table", path.join(".")));
    let mut document = parse_document(text)?;
    let mut parent = document.as_item_mut();
    for (depth, segment) in path.iter().enumerate() {
        let empty_table = adapt_item_to_parent(parse_table("")?, parent);
        let table = parent.as_table_like_mut().ok_or_else(|| make_error(&path[..depth]))?;
        parent = table.entry(segment).or_insert(empty_table);
    }
    let item = item.map(|item| adapt_item_to_parent(item, parent));
    let table = parent.as_table_like_mut().ok_or_else(|| make_error(path))?;
    match (table.get_mut(key), item) {
        (_, None) => drop(table.remove(key)),
        (None, Some(item)) => drop(table.insert(key, item)),
        (Some(existing_item), Some(item)) => replace_item(existing_item, item),
    }
    Ok(document.to_string())
}

/// Converts `item` to an inline value if `parent` is an inline table, which can contain only
/// values.
fn adapt_item_to_parent(mut item: Item, parent: &Item) -> Item {
    if parent.is_inline_table() {
        item.make_value();
    }
    item
}

/// Replaces `existing_item` with `replacement`, and preserves its position and surrounding
/// comments.
fn replace_item(existing_item: &mut Item, mut replacement: Item) {
    match (&*existing_item, &mut replacement) {
        (Item::Value(old_item), Item::Value(new_item)) => {
            *new_item.decor_mut() = old_item.decor().clone()
        }
        (Item::Table(old_item), Item::Table(new_item)) => {
            *new_item.decor_mut() = old_item.decor().clone();
            new_item.set_position(old_item.position());
        }
        _ => {}
    }
    *existing_item = replacement;
}
