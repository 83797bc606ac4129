//! Converts SQLite errors to error messages with help text.

use rusqlite::ErrorCode;

use crate::model::error::Error;

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        let (problem, help) = match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => {
                ("cannot grow: the disk is full", "free some space; committed data is intact")
            }
            Some(ErrorCode::SystemIoFailure) => (
                "cannot be read or written: the disk failed or is full",
                "check its free space and quota; committed data is intact",
            ),
            Some(ErrorCode::CannotOpen) => {
                ("cannot be opened", "it must be a file in a writable directory")
            }
            Some(ErrorCode::ReadOnly) => (
                "is read-only",
                "make it and its directory writable, or choose another with --store",
            ),
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => (
                "is locked by another program",
                "close that program or end its transaction; SORTIE_WAIT=5m raises the timeout",
            ),
            Some(ErrorCode::NotADatabase) => {
                ("is not a sortie store", "choose another file with --store")
            }
            Some(ErrorCode::DatabaseCorrupt) => {
                ("is corrupt", "restore a backup, or import its bundles into a new store")
            }
            _ => return Self::new(format!("cannot use the store: {error}")),
        };
        Self::new(format!("the store {problem}")).with_help(help)
    }
}
