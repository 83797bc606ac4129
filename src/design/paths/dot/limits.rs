//! The limits that bound the time, memory and stack that a DOT file can use.

use crate::model::error::{Error, Result};

pub const MAX_FILE_BYTES: usize = 8 << 20;

/// The maximum number of nodes, and the maximum number of edges.
const MAX_GRAPH_SIZE: usize = 100_000;

/// The maximum number of identifiers and opening braces, which bounds the size of the syntax tree.
pub const MAX_IDENTIFIERS: usize = 1_000_000;

/// The maximum depth of braces. Subgraphs are parsed, built and dropped recursively.
pub const MAX_NESTING_DEPTH: usize = 64;

/// The maximum total size of all attributes in bytes, counting one copy of the defaults per node
/// and edge.
pub const MAX_ATTRIBUTE_BYTES: usize = 32 << 20;

/// The maximum number of attributes in effect for one statement. Graphviz itself defines fewer.
pub const MAX_ATTRIBUTES: usize = 256;

/// Fails if `item_count` exceeds `MAX_GRAPH_SIZE`. `item_name` is `nodes` or `edges`, for the error
/// message.
pub fn check_graph_size(item_count: usize, item_name: &str) -> Result<()> {
    if item_count > MAX_GRAPH_SIZE {
        let message = format!("the graph is over the limit of {MAX_GRAPH_SIZE} {item_name}");
        return Err(Error::new(message));
    }
    Ok(())
}
