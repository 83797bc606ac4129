//! Finds likely mistakes in a valid plan: gaps, overlaps, unreachable partitions and unsent fields.

mod gaps;
mod linter;
mod outline;
mod overlaps;
mod unsent;
mod warning;

pub use linter::Linter;
pub use warning::{LintKind, Warning};
