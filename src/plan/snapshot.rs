//! A self-contained copy of a plan and the files that it reads.

use std::collections::BTreeMap;

/// The data that is required to parse a plan again without the file system.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Snapshot {
    /// The plan's source text.
    pub text: String,
    /// The plan's file name.
    pub file_name: String,
    /// The directory that contained the plan.
    pub directory: String,
    /// The text of each file that the plan reads, keyed by the path as written in the plan.
    pub files: BTreeMap<String, String>,
}
