//! The descriptive keys of a plan, which do not affect its cases.

use std::path::Path;

use super::syntax::{Instructions, PlanTable, SpannedNode};
use crate::model::error::Result;

/// A plan's name, and the information that it shows to testers.
#[derive(Debug, Clone)]
pub struct Metadata {
    /// The name that evidence is grouped by.
    pub name: String,
    /// False if `name` is derived from the file name.
    pub has_explicit_name: bool,
    /// The purpose of a session.
    pub charter: Option<String>,
    /// The parts of the product that the plan covers.
    pub areas: Vec<String>,
    /// The planned duration of a session.
    pub minutes: Option<u32>,
    /// Setup and teardown instructions for manual sessions.
    pub instructions: Instructions,
}

impl Metadata {
    /// Validates the top-level keys. The default name is the file stem of `path`.
    pub(super) fn from_table(table: &PlanTable, path: &str, root: &SpannedNode) -> Result<Self> {
        let name = match &table.name {
            Some(name) if name.trim().is_empty() => {
                return Err(root.get_key("name").make_error("`name` must not be empty"));
            }
            Some(name) => name.clone(),
            None => Path::new(path).file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        };
        Ok(Self {
            name,
            has_explicit_name: table.name.is_some(),
            charter: table.charter.clone(),
            areas: table.areas.clone(),
            minutes: table.minutes.map(u32::from),
            instructions: table.manual.clone(),
        })
    }
}
