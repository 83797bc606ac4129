//! Reads the records of a stored session.

use std::ops::Range;

use itertools::Itertools;

use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::ids::SessionId;
use crate::store::Store;

/// Maximum number of records per query.
pub const PAGE_SIZE: usize = 4096;

/// Returns the records of a session at `indexes`. They are read in pages, so no query stays open
/// while the caller writes to the store. The iterator ends after an error.
pub fn iter_stored_records<'a>(
    store: &'a Store,
    session_id: &'a SessionId,
    mut indexes: Range<u64>,
) -> impl Iterator<Item = Result<Record>> + 'a {
    let pages = std::iter::from_fn(move || {
        let record_count = indexes.end.checked_sub(indexes.start)?.min(PAGE_SIZE as u64) as usize;
        let page = (record_count > 0)
            .then(|| store.list_cases(session_id, indexes.start, record_count))?;
        indexes.start = match &page {
            Ok(records) => records.last()?.index + 1,
            Err(_) => u64::MAX,
        };
        Some(page)
    });
    pages.flatten_ok()
}

/// Loads all records of a session.
pub fn load_stored_records(store: &Store, session_id: &SessionId) -> Result<Vec<Record>> {
    iter_stored_records(store, session_id, 0..u64::MAX).collect()
}
