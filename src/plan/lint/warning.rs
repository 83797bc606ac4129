//! The result of a lint, as `sortie check` prints it.

use serde::Serialize;

use crate::model::ids::PartitionId;
use crate::model::string_enum;
use crate::model::value::Value;
use crate::plan::input::Partition;
use crate::unicode::escape_and_truncate;

string_enum! {
    /// The kind of a likely mistake.
    pub enum LintKind {
        /// No partition contains the values between two others.
        Gap,
        /// Two partitions share a value and have different expectations.
        Overlap,
        /// The constraints allow no case of a partition.
        Unreachable,
        /// An example is not a member of its partition.
        Example,
        /// The values of a field never reach the target.
        Unsent,
    }
}

/// One likely mistake.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Warning {
    pub kind: LintKind,
    /// The names of the affected partitions.
    pub partitions: Vec<PartitionId>,
    /// A value that demonstrates the mistake.
    pub value: Option<Value>,
    pub message: String,
}

impl Warning {
    pub(super) fn new<'a>(
        kind: LintKind,
        partitions: impl IntoIterator<Item = &'a Partition>,
        value: Option<Value>,
        message: String,
    ) -> Self {
        let partitions = partitions.into_iter().map(|partition| partition.name.clone()).collect();
        Self { kind, partitions, value, message }
    }
}

/// Escapes, truncates and quotes `value` for a warning's message.
pub fn quote_value(value: &Value) -> String {
    format!("`{}`", escape_and_truncate(value.bytes(), 40))
}
