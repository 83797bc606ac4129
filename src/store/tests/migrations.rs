//! Tests of the upgrade path, with a migration that each test appends to the released ones.

use std::fs;
use std::path::PathBuf;
use std::sync::Barrier;

use rusqlite::{Connection, params};
use tempfile::TempDir;

use crate::model::error::{Error, Result};
use crate::store::connection::UpgradePolicy::{self, OnFirstWrite, OnOpen};
use crate::store::migration::{MIGRATIONS, Migration};
use crate::store::query::query_all_rows;
use crate::store::{Charter, Store};

type MigrationStep = fn(&Connection) -> Result<()>;

/// The format version after the appended migration.
const TEST_VERSION: usize = MIGRATIONS.len() + 1;
const MARKER: &str = "upgraded: ";

/// A copy of a store in format 1.
struct StoreFile {
    path: PathBuf,
    _directory: TempDir,
}

impl StoreFile {
    fn new() -> Self {
        let directory = TempDir::new().unwrap();
        let path = directory.path().join("sortie.db");
        fs::write(&path, include_bytes!("../../../tests/fixtures/format-1-full.sqlite")).unwrap();
        Self { path, _directory: directory }
    }

    fn open_with_migration(
        &self,
        apply_migration: MigrationStep,
        policy: UpgradePolicy,
    ) -> Result<Store> {
        let migrations =
            [MIGRATIONS, &[Migration { name: "test_step", apply: apply_migration }]].concat();
        Store::open_file(&self.path, migrations.leak(), policy)
    }

    fn read_bytes(&self) -> Vec<u8> {
        fs::read(&self.path).unwrap()
    }

    fn read_version(&self) -> usize {
        let connection = Connection::open(&self.path).unwrap();
        connection.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
    }
}

/// Rewrites a JSON column in Rust. It is not idempotent, so applying it twice is detected.
fn prefix_explanations(connection: &Connection) -> Result<()> {
    let rows: Vec<(i64, String)> =
        query_all_rows(connection, "SELECT id, fault FROM findings", [], |row| row.try_into())?;
    for (row_id, json) in rows {
        let mut details: serde_json::Value = serde_json::from_str(&json)?;
        details["explanation"] =
            format!("{MARKER}{}", details["explanation"].as_str().unwrap()).into();
        let sql = "UPDATE findings SET fault = ? WHERE id = ?";
        connection.execute(sql, params![details.to_string(), row_id])?;
    }
    Ok(())
}

#[track_caller]
fn assert_store_upgraded_once(store: &Store) {
    let findings = store.list_findings(None).unwrap();
    assert_eq!(findings.len(), 40);
    for finding in findings {
        assert_eq!(finding.details.explanation.matches(MARKER).count(), 1);
    }
}

fn write_charter(store: &Store) -> Result<()> {
    store.queue_charter(&Charter::new("new charter", "lead")?)
}

fn count_charters(store: &Store) -> usize {
    store.list_charters().unwrap().len()
}

fn export_all_sessions(store: &Store) -> Vec<u8> {
    let ids = Vec::from_iter(store.list_sessions().unwrap().into_iter().map(|info| info.id));
    let mut bundle = Vec::new();
    store.export_bundle(&ids, true, &mut bundle).unwrap();
    bundle
}

fn are_foreign_keys_enforced(store: &Store) -> bool {
    store.get_connection().pragma_query_value(None, "foreign_keys", |row| row.get(0)).unwrap()
}

#[test]
fn reading_an_older_format_leaves_the_file_unchanged() {
    let file = StoreFile::new();
    let original_bytes = file.read_bytes();
    assert_store_upgraded_once(
        &file.open_with_migration(prefix_explanations, OnFirstWrite).unwrap(),
    );
    assert!(file.read_bytes() == original_bytes);
}

#[test]
fn the_temporary_copy_is_complete_and_is_deleted_with_the_store() {
    let file = StoreFile::new();
    let store = file.open_with_migration(|_| Ok(()), OnFirstWrite).unwrap();
    assert!(
        export_all_sessions(&store) == export_all_sessions(&Store::open_store(&file.path).unwrap())
    );
    let copy_path = PathBuf::from(store.get_connection().path().unwrap());
    assert!(copy_path.exists());
    drop(store);
    assert!(!copy_path.exists() && file.path.exists());
}

#[test]
fn the_first_write_upgrades_the_file_and_other_readers_switch_to_it() {
    let file = StoreFile::new();
    let [writer, reader] =
        [(); 2].map(|()| file.open_with_migration(prefix_explanations, OnFirstWrite).unwrap());
    let initial_count = count_charters(&reader);
    let count_in_snapshot =
        reader.run_read_transaction(|| write_charter(&writer).map(|()| count_charters(&reader)));
    assert_eq!(count_in_snapshot.unwrap(), initial_count);
    assert_eq!(file.read_version(), TEST_VERSION);
    for store in [&writer, &reader] {
        assert_eq!(count_charters(store), initial_count + 1);
        assert_store_upgraded_once(store);
    }
}

#[test]
fn a_read_only_store_in_an_older_format_is_read_and_not_written() {
    let file = StoreFile::new();
    // File permissions do not restrict root. SQLite opens a file with this write version read-only.
    let mut original_bytes = file.read_bytes();
    original_bytes[18] = 3;
    fs::write(&file.path, &original_bytes).unwrap();
    let store = file.open_with_migration(prefix_explanations, OnFirstWrite).unwrap();
    assert!(write_charter(&store).unwrap_err().to_string().contains("read-only"));
    assert_store_upgraded_once(&store);
    drop(store);
    assert!(file.read_bytes() == original_bytes);
}

#[test]
fn a_store_in_an_older_format_is_read_while_another_process_holds_the_write_lock() {
    let file = StoreFile::new();
    let writer = Connection::open(&file.path).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE; DELETE FROM charters").unwrap();
    let store = file.open_with_migration(prefix_explanations, OnFirstWrite).unwrap();
    assert_eq!(count_charters(&store), 3);
}

#[test]
fn rebuilding_a_referenced_table_keeps_the_rows_that_refer_to_it() {
    let rebuild_findings: MigrationStep = |connection| {
        Ok(connection.execute_batch(
            "CREATE TABLE rebuilt (id INTEGER PRIMARY KEY, uid UNIQUE, plan, status, ticket, changed,
                 opened, described, fault, severity);
             INSERT INTO rebuilt SELECT *, NULL FROM findings;
             DROP TABLE findings;
             ALTER TABLE rebuilt RENAME TO findings",
        )?)
    };
    let file = StoreFile::new();
    let expected = export_all_sessions(&Store::open_store(&file.path).unwrap());
    let store = file.open_with_migration(rebuild_findings, OnOpen).unwrap();
    assert_eq!(file.read_version(), TEST_VERSION);
    assert!(export_all_sessions(&store) == expected);
    assert!(are_foreign_keys_enforced(&store));
}

#[test]
fn a_failed_upgrade_leaves_the_file_unchanged() {
    let failing_steps: [(MigrationStep, &str); 2] = [
        (
            |connection| prefix_explanations(connection).and(Err(Error::new("bad JSON"))),
            "migration test_step: bad JSON",
        ),
        (
            |connection| Ok(connection.execute_batch("DELETE FROM snapshots")?),
            "a row of `sessions` refers to a missing row of `snapshots`",
        ),
    ];
    let file = StoreFile::new();
    let original_bytes = file.read_bytes();
    for (apply_migration, expected) in failing_steps {
        for policy in [OnOpen, OnFirstWrite] {
            let message =
                file.open_with_migration(apply_migration, policy).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
            assert!(file.read_bytes() == original_bytes);
        }
    }
}

#[test]
fn concurrent_writers_apply_a_migration_once() {
    const WRITER_COUNT: usize = 3;
    let (file, barrier) = (StoreFile::new(), &Barrier::new(WRITER_COUNT));
    let stores = [(); WRITER_COUNT]
        .map(|()| file.open_with_migration(prefix_explanations, OnFirstWrite).unwrap());
    std::thread::scope(|scope| {
        for store in stores {
            scope.spawn(move || {
                barrier.wait();
                write_charter(&store).unwrap();
            });
        }
    });
    let store = file.open_with_migration(prefix_explanations, OnOpen).unwrap();
    assert_store_upgraded_once(&store);
    assert_eq!(count_charters(&store), 3 + WRITER_COUNT);
}

#[test]
fn an_open_store_stops_writing_once_a_newer_version_has_upgraded_it() {
    let file = StoreFile::new();
    let older_store = Store::open_or_create_store(&file.path).unwrap();
    write_charter(&older_store).unwrap();
    file.open_with_migration(prefix_explanations, OnOpen).unwrap();
    assert!(write_charter(&older_store).unwrap_err().to_string().contains("newer sortie"));
}

#[test]
fn an_empty_file_is_initialized_by_the_first_write() {
    let file = StoreFile::new();
    fs::write(&file.path, "").unwrap();
    let store = Store::open_store(&file.path).unwrap();
    assert_eq!((count_charters(&store), file.read_bytes().len()), (0, 0));
    write_charter(&store).unwrap();
    assert_eq!((count_charters(&store), file.read_version()), (1, MIGRATIONS.len()));
}
