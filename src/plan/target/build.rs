//! The `build` key of a plan.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The method that identifies the build under test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = r#"expected a label, { file = "PATH" } or { command = ["PROGRAM", …] }"#
)]
pub enum BuildSpec {
    /// A literal label.
    Label(String),
    /// The hash of a file's contents.
    File { file: PathBuf },
    /// The output of a command.
    Command { command: Vec<String> },
}
