//! The format version of a store, and the migrations that upgrade it.

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};

use crate::model::error::{Error, Result};

/// The SQLite application id in the file's header: "sort" in ASCII.
const APPLICATION_ID: i32 = 0x736f_7274;

/// Upgrades a store by one format version.
#[derive(Debug, Clone, Copy)]
pub(super) struct Migration {
    pub name: &'static str,
    /// Executes SQL, Rust code or both, inside the upgrade's transaction with foreign keys off.
    /// It must not use the working types, which describe only the newest format.
    pub apply: fn(&Connection) -> Result<()>,
}

/// The migrations. Migration N, counted from 1, upgrades format N - 1 to N. A released migration is
/// never edited.
pub(super) const MIGRATIONS: &[Migration] = &[Migration {
    name: "001_record",
    apply: |connection| Ok(connection.execute_batch(include_str!("../../schema/001_record.sql"))?),
}];

/// Reads the format version, which is 0 for an empty database. Another application's database, or
/// a format beyond `migrations`, is an error.
pub(super) fn read_format_version(
    connection: &Connection,
    migrations: &[Migration],
) -> Result<usize> {
    let sql = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    let (application_id, version, has_tables): (i32, i64, bool) =
        connection.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
    match (application_id, usize::try_from(version)) {
        (0, Ok(0)) if !has_tables => Ok(0),
        (APPLICATION_ID, Ok(version)) if version <= migrations.len() => Ok(version),
        (APPLICATION_ID, _) => Err(Error::new(format!(
            "the store is from a newer sortie: its format is {version}, and this one reads up to {}",
            migrations.len()
        ))
        .with_help("upgrade sortie")),
        _ => Err(Error::new("this SQLite database is not a sortie store")
            .with_help("choose another file with --store")),
    }
}

/// Applies those of `migrations` that the database lacks, in one transaction.
pub(super) fn apply_migrations(connection: &Connection, migrations: &[Migration]) -> Result<()> {
    // Dropping a referenced table to rebuild it would otherwise fail or cascade. SQLite ignores this
    // pragma inside a transaction.
    connection.pragma_update(None, "foreign_keys", false)?;
    let result = run_upgrade_transaction(connection, migrations);
    connection.pragma_update(None, "foreign_keys", true)?;
    result
}

fn run_upgrade_transaction(connection: &Connection, migrations: &[Migration]) -> Result<()> {
    let transaction = Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
    // The version is read under the write lock, because another process may have upgraded first.
    let version = read_format_version(connection, migrations)?;
    if version == migrations.len() {
        return Ok(());
    }
    for Migration { name, apply } in migrations.iter().skip(version) {
        apply(connection).map_err(|error| error.with_context(format!("migration {name}")))?;
    }
    check_foreign_keys(connection)?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", migrations.len())?;
    Ok(transaction.commit()?)
}

fn check_foreign_keys(connection: &Connection) -> Result<()> {
    let sql = r#"SELECT "table", parent FROM pragma_foreign_key_check"#;
    let violation: Option<(String, String)> =
        connection.query_row(sql, [], |row| row.try_into()).optional()?;
    violation.map_or(Ok(()), |(table, parent)| {
        Err(Error::new(format!(
            "cannot upgrade the store: a row of `{table}` refers to a missing row of `{parent}`"
        ))
        .with_help("export its sessions with the sortie that wrote it, and import them"))
    })
}
