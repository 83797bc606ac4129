//! The connection to a store, and its transactions.
//!
//! Reading never changes a store. A store in an older format is read through an upgraded private
//! copy, until the first write upgrades the store itself.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, Transaction, TransactionBehavior};
use tempfile::{NamedTempFile, TempPath};

use super::locking::{enable_write_ahead_log, install_busy_handler};
use super::migration::{Migration, apply_migrations, read_format_version};
use crate::model::error::{Error, Result};

/// A connection to one store. Each process or thread can open a separate connection.
#[derive(Debug)]
pub struct Store {
    connection: Connection,
    path: Option<PathBuf>,
    migrations: &'static [Migration],
    /// Whether `connection` was in an older format when it was last checked.
    is_outdated: Cell<bool>,
    /// The upgraded temporary copy, which is read while `is_outdated` is set.
    upgraded_copy: Option<UpgradedCopy>,
}

#[derive(Debug)]
struct UpgradedCopy {
    connection: Connection,
    /// Deletes the file on drop, after `connection` has closed it.
    _path: TempPath,
}

impl UpgradedCopy {
    fn new(source: &Connection, migrations: &[Migration]) -> Result<Self> {
        // Only the owner can read a `NamedTempFile`.
        let path = NamedTempFile::with_prefix("sortie-store-")?.into_temp_path();
        let name = path
            .to_str()
            .ok_or_else(|| Error::from_file_operation("use", &path, "it is not UTF-8"))?;
        source.execute("VACUUM INTO ?", [name])?;
        let connection = Connection::open(&path)?;
        connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        apply_migrations(&connection, migrations)?;
        connection.pragma_update(None, "query_only", true)?;
        Ok(Self { connection, _path: path })
    }
}

/// The point at which a store in an older format is upgraded.
#[derive(Clone, Copy)]
pub(super) enum UpgradePolicy {
    OnOpen,
    OnFirstWrite,
}

impl Store {
    /// Wraps `connection`. A database that is not a supported store is rejected unmodified.
    pub(super) fn from_connection(
        mut connection: Connection,
        path: Option<PathBuf>,
        migrations: &'static [Migration],
        policy: UpgradePolicy,
    ) -> Result<Self> {
        install_busy_handler(&mut connection)?;
        connection.set_prepared_statement_cache_capacity(64);
        let is_outdated = read_format_version(&connection, migrations)? < migrations.len();
        connection.execute_batch(
            "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA cache_size = -32000;
             PRAGMA wal_autocheckpoint = 8000; PRAGMA journal_size_limit = 67108864",
        )?;
        let needs_copy = is_outdated && matches!(policy, UpgradePolicy::OnFirstWrite);
        let upgraded_copy = (needs_copy.then(|| UpgradedCopy::new(&connection, migrations)))
            .transpose()
            .map_err(|error| error.with_context("cannot upgrade a temporary copy"))?;
        let is_outdated = Cell::new(is_outdated);
        let store = Self { connection, path, migrations, is_outdated, upgraded_copy };
        if !needs_copy {
            store.upgrade_format()?;
        }
        Ok(store)
    }

    /// Returns the store's file, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Returns the connection to read from, which is in the current format.
    pub(super) fn get_connection(&self) -> &Connection {
        let Some(copy) = self.upgraded_copy.as_ref().filter(|_| self.is_outdated.get()) else {
            return &self.connection;
        };
        // Another process may have upgraded the store. An open read transaction keeps its snapshot.
        let read_version = || read_format_version(&self.connection, self.migrations).ok();
        if copy.connection.is_autocommit() && read_version() == Some(self.migrations.len()) {
            self.is_outdated.set(false);
            return &self.connection;
        }
        &copy.connection
    }

    fn upgrade_format(&self) -> Result<()> {
        if self.is_outdated.get() {
            if read_format_version(&self.connection, self.migrations)? == 0 {
                enable_write_ahead_log(&self.connection)?;
            }
            apply_migrations(&self.connection, self.migrations)?;
            self.is_outdated.set(false);
        }
        Ok(())
    }

    /// Runs `operation` in one transaction, which is synced to disk when this returns.
    pub(super) fn run_write_transaction<T>(
        &self,
        operation: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        self.upgrade_format()?;
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?;
        // This fails if a newer sortie has upgraded the store since it was opened.
        read_format_version(&transaction, self.migrations)?;
        let output = operation(&transaction)?;
        transaction.commit()?;
        Ok(output)
    }

    /// Runs `operation` in one transaction, which is synced to disk by the next
    /// [`Store::run_write_transaction`].
    pub(super) fn run_unsynced_write_transaction<T>(
        &self,
        operation: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        self.connection.execute_batch("PRAGMA synchronous = NORMAL")?;
        let result = self.run_write_transaction(operation);
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        result
    }

    /// Runs `operation` on one snapshot of the store, which concurrent writes do not change.
    pub fn run_read_transaction<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        let connection = self.get_connection();
        let _transaction =
            connection.is_autocommit().then(|| connection.unchecked_transaction()).transpose()?;
        operation()
    }
}
