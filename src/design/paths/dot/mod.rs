//! Reads and writes graphs in Graphviz's DOT language.

mod ast;
mod builder;
mod lexer;
mod limits;
mod parser;
mod render;

use super::graph::Graph;
use crate::model::error::{Error, Result};
use crate::textfile::normalize_line_endings;
use limits::MAX_FILE_BYTES;

impl Graph {
    /// Parses `text` as DOT. Error messages begin with `file_name`.
    pub fn parse(text: &str, file_name: &str) -> Result<Self> {
        if text.len() > MAX_FILE_BYTES {
            let limit = MAX_FILE_BYTES >> 20;
            return Err(Error::new(format!("{file_name} is over the limit of {limit} MiB")));
        }
        if text.trim().is_empty() {
            return Err(Error::new(format!("{file_name} is empty")));
        }
        parser::parse_graph(&normalize_line_endings(text))
            .and_then(|statements| builder::build_graph(&statements))
            .map_err(|error| error.with_context(file_name))
    }
}

#[cfg(test)]
mod tests;
