//! Verifies and parses a bundle on a second thread, while its earlier items are inserted.

use std::io::BufRead;
use std::sync::mpsc::sync_channel;

use super::reader::BundleReader;
use super::version::LINE_UPGRADES;
use crate::model::error::{Error, Result};
use crate::store::format::item::Item;

/// The total line length in bytes at which a batch is sent.
const BATCH_BYTES: usize = 1 << 16;
const MAX_QUEUED_BATCHES: usize = 4;

/// Calls `visit_item` with the line number of each item of `input`, and the item or the first
/// error.
pub(super) fn prefetch_items(
    input: impl BufRead + Send + 'static,
    mut visit_item: impl FnMut(u64, Result<Item>) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = sync_channel(MAX_QUEUED_BATCHES);
    let reader_thread = std::thread::spawn(move || {
        let mut reader = BundleReader::new(input, LINE_UPGRADES);
        let (mut batch, mut byte_count) = (Vec::new(), 0);
        while let Some(item) = reader.read_item().transpose() {
            let is_error = item.is_err();
            batch.push((reader.get_line_number(), item));
            byte_count += reader.get_line_length();
            if is_error {
                break;
            }
            if byte_count >= BATCH_BYTES {
                let next_batch = Vec::with_capacity(batch.len());
                sender.send(std::mem::replace(&mut batch, next_batch)).ok()?;
                byte_count = 0;
            }
        }
        sender.send(batch).ok()
    });
    // After an error the thread is not joined, because it may be blocked on a pipe.
    receiver
        .into_iter()
        .flatten()
        .try_for_each(|(line_number, item)| visit_item(line_number, item))?;
    reader_thread
        .join()
        .map(drop)
        .map_err(|_| Error::new("cannot read the bundle: the reader thread panicked"))
}
