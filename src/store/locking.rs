//! Waits for the locks that other processes hold on a store.

use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use crate::model::error::{Error, Result};

const DEFAULT_BUSY_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_BUSY_TIMEOUT: Duration = Duration::from_secs(24 * 3600);

/// The interval between attempts to acquire a lock. SQLite's default back-off grows to 100 ms, and
/// so misses the gaps between the commits of a busy run.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Reads the busy timeout from `SORTIE_WAIT`: the maximum wait for another writer, such as a large
/// import.
fn read_busy_timeout() -> Result<Duration> {
    let Ok(text) = std::env::var("SORTIE_WAIT") else { return Ok(DEFAULT_BUSY_TIMEOUT) };
    let timeout = humantime::parse_duration(&text).map_err(|_| {
        Error::new(format!("SORTIE_WAIT is not a duration: `{text}`"))
            .with_help("specify a duration such as 500ms, 5s or 10m")
    })?;
    Ok(timeout.min(MAX_BUSY_TIMEOUT))
}

/// Makes `connection` poll for a lock until the busy timeout.
pub(super) fn install_busy_handler(connection: &mut Connection) -> Result<()> {
    let (timeout, mut start) = (read_busy_timeout()?, Instant::now());
    Ok(connection.busy_handler(Some(move |retry_count: i32| {
        if retry_count == 0 {
            start = Instant::now();
        }
        std::thread::sleep(LOCK_POLL_INTERVAL);
        start.elapsed() < timeout
    }))?)
}

/// Enables the write-ahead log, which lets readers share the store with a writer.
///
/// Two processes that create the same store contend for this lock, and SQLite does not call the
/// busy handler for it.
pub(super) fn enable_write_ahead_log(connection: &Connection) -> Result<()> {
    let (timeout, start) = (read_busy_timeout()?, Instant::now());
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && start.elapsed() < timeout =>
            {
                std::thread::sleep(5 * LOCK_POLL_INTERVAL);
            }
            result => return Ok(result?),
        }
    }
}
