//! The limits on the size of an expression and on the cost of evaluating it.

use crate::model::error::{Error, Result};
use crate::model::value::MAX_BYTES;

/// Maximum length of an expression, in bytes.
pub const MAX_SOURCE_BYTES: usize = 16 << 10;
/// Maximum nesting depth of brackets, and maximum length of a chain of operators other than `&&`
/// and `||`. It bounds every recursion over the tree.
pub const MAX_DEPTH: usize = 48;
/// Maximum number of list elements that one evaluation iterates over or concatenates.
pub const MAX_STEPS: usize = 10_000_000;
/// Maximum total size, in bytes, of the text and lists that the loops of one evaluation allocate.
pub const MAX_ALLOCATED_BYTES: usize = 512 << 20;
/// Maximum length, in bytes, of a text whose edit distance is computed exactly.
pub const MAX_EDIT_DISTANCE_BYTES: usize = 512;

/// Fails if a text of `byte_count` bytes would exceed the maximum size of a value.
pub fn check_text_size(byte_count: usize) -> Result<()> {
    if byte_count > MAX_BYTES {
        let limit_mib = MAX_BYTES >> 20;
        return Err(Error::new(format!("the resulting text exceeds the limit of {limit_mib} MiB")));
    }
    Ok(())
}
