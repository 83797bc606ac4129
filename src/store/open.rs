//! Locates and opens the file of a store.

use std::path::{Path, PathBuf};

use rusqlite::{Connection, OpenFlags};

use super::connection::{Store, UpgradePolicy};
use super::migration::{MIGRATIONS, Migration};
use crate::model::error::{Error, Result};

const DEFAULT_PATH: &str = "sessions/sortie.db";

/// Returns `explicit_path`, else the nearest `sessions/sortie.db` in the current directory or an
/// ancestor, else that path in the current directory.
pub fn locate_store(explicit_path: Option<&Path>) -> Result<PathBuf> {
    if let Some(path) = explicit_path {
        return Ok(std::path::absolute(path)?);
    }
    let current_directory = std::env::current_dir()?;
    Ok(current_directory
        .ancestors()
        .map(|directory| directory.join(DEFAULT_PATH))
        .find(|path| path.is_file())
        .unwrap_or_else(|| current_directory.join(DEFAULT_PATH)))
}

impl Store {
    /// Opens the store at `path` for writing. Creates it and its directory if they are missing, and
    /// upgrades an older format.
    pub fn open_or_create_store(path: &Path) -> Result<Self> {
        if let Some(directory) = path.parent() {
            std::fs::create_dir_all(directory)
                .map_err(|error| Error::from_file_operation("create", directory, error))?;
        }
        Self::open_file(path, MIGRATIONS, UpgradePolicy::OnOpen)
    }

    /// Opens the store at `path` without changing it. If there is none, returns an empty in-memory
    /// store.
    pub fn open_store(path: &Path) -> Result<Self> {
        if path.exists() {
            Self::open_file(path, MIGRATIONS, UpgradePolicy::OnFirstWrite)
        } else {
            Self::create_in_memory_store()
        }
    }

    /// Creates an empty store that is not persisted.
    pub fn create_in_memory_store() -> Result<Self> {
        let connection = Connection::open_in_memory()?;
        Self::from_connection(connection, None, MIGRATIONS, UpgradePolicy::OnOpen)
    }

    pub(super) fn open_file(
        path: &Path,
        migrations: &'static [Migration],
        policy: UpgradePolicy,
    ) -> Result<Self> {
        Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)
            .map_err(Error::from)
            .and_then(|connection| {
                Self::from_connection(connection, Some(path.to_owned()), migrations, policy)
            })
            .map_err(|error| error.with_context(path.display()))
    }
}
