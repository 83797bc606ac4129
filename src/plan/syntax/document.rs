//! A plan's TOML tree with source spans, so that each error has a source location.

use std::fmt::Display;
use std::ops::Range;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, ValueDeserializer};

use super::toml_error::{convert_syntax_error, convert_toml_error};
use crate::expression::Expression;
use crate::model::error::{Error, Result};

/// A plan's text and its TOML tree.
pub struct Document<'a> {
    file_name: &'a str,
    text: &'a str,
    root: Spanned<DeValue<'a>>,
}

/// A node of a [`Document`]. A missing node has no value, and the span of its nearest ancestor.
#[derive(Clone)]
pub struct SpannedNode<'a> {
    document: &'a Document<'a>,
    value: Option<&'a DeValue<'a>>,
    span: Range<usize>,
}

impl<'a> Document<'a> {
    /// Parses `text` as TOML. Errors refer to it as `file_name`.
    pub fn parse(text: &'a str, file_name: &'a str) -> Result<Self> {
        let table =
            DeTable::parse(text).map_err(|error| convert_syntax_error(&error, file_name, text))?;
        Ok(Self { file_name, text, root: Spanned::new(0..0, DeValue::Table(table.into_inner())) })
    }

    pub fn file_name(&self) -> &'a str {
        self.file_name
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn root(&'a self) -> SpannedNode<'a> {
        SpannedNode { document: self, value: Some(self.root.get_ref()), span: 0..0 }
    }
}

impl<'a> SpannedNode<'a> {
    /// Returns the node under `key` in this table.
    pub fn get_key(&self, key: &str) -> Self {
        self.make_child(self.value.and_then(|table| table.get(key)))
    }

    /// Returns the node under a dotted `path` such as `http.url`.
    pub fn get_path(&self, path: &str) -> Self {
        path.split('.').fold(self.clone(), |node, key| node.get_key(key))
    }

    /// Returns the node at `index` in this array.
    pub fn get_item(&self, index: usize) -> Self {
        self.make_child(self.value.and_then(|array| array.get(index)))
    }

    fn make_child(&self, child: Option<&'a Spanned<DeValue<'a>>>) -> Self {
        let span = child.map_or_else(|| self.span.clone(), Spanned::span);
        Self { document: self.document, value: child.map(Spanned::get_ref), span }
    }

    pub fn value(&self) -> Option<&'a DeValue<'a>> {
        self.value
    }

    /// Returns the source text of this node's span.
    pub fn get_source_text(&self) -> &'a str {
        self.document.text.get(self.span.clone()).unwrap_or_default()
    }

    pub fn deserialize_value<T: DeserializeOwned>(&self) -> Result<T> {
        let value = self.value.cloned().ok_or_else(|| self.make_error("a value is missing"))?;
        let Document { file_name, text, .. } = self.document;
        T::deserialize(ValueDeserializer::from(Spanned::new(self.span.clone(), value)))
            .map_err(|error| convert_toml_error(&error, file_name, text))
    }

    /// Parses `source`, the string at this node, as an expression over `variables`.
    pub fn parse_expression(&self, source: &str, variables: &[&str]) -> Result<Expression> {
        let expression = self.with_span(Expression::parse(source))?;
        self.with_span(expression.check_variables(variables))?;
        Ok(expression)
    }

    /// Attaches this node's span to `error`, unless it has one.
    pub fn attach_span(&self, error: Error) -> Error {
        error.with_location(self.document.file_name, self.document.text, self.span.clone())
    }

    /// Creates an error with this node's span.
    pub fn make_error(&self, message: impl Display) -> Error {
        self.attach_span(Error::new(message))
    }

    /// Attaches this node's span to the error in `result`, if any.
    pub fn with_span<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.attach_span(error))
    }
}
