//! The structured result of analyzing a failure. Its wording and its identity both derive from it.

use crate::model::cause::Cause;
use crate::model::ids::PartitionId;

/// The reason why an input fails, as far as the analysis has determined it.
#[derive(Debug, Clone, PartialEq)]
pub enum Explanation {
    /// The input has not been minimized.
    Untriaged,
    /// The values of one field that fail.
    Cause(Cause),
    /// Values of `partitions` fail together. `causes` has an entry for each partition in which only
    /// some values fail.
    Combination { partitions: Vec<PartitionId>, causes: Vec<(PartitionId, Cause)> },
    /// A path fails at this transition. `action` is empty for an edge with no label.
    Transition { from: String, action: String, to: String },
    /// The input tests no field in particular, so it cannot be minimized.
    WholeInput,
    /// The same input both fails and passes.
    Flaky { failure_count: u32, attempt_count: u32 },
}
