//! Writes items as the lines of a bundle.

use std::io::Write;

use super::frame::{RunningDigest, append_checksum};
use super::version::format_header;
use crate::model::error::Result;
use crate::store::format::codec::Stored;
use crate::store::format::item::Item;

pub(super) struct BundleWriter<W> {
    output: W,
    line_buffer: Vec<u8>,
    digest: RunningDigest,
}

impl<W: Write> BundleWriter<W> {
    /// Writes the header to `output`.
    pub fn new(mut output: W) -> Result<Self> {
        writeln!(output, "{}", format_header())?;
        Ok(Self { output, line_buffer: Vec::new(), digest: RunningDigest::default() })
    }

    pub fn write_item(&mut self, item: &Item) -> Result<()> {
        self.line_buffer.clear();
        serde_json::to_writer(&mut self.line_buffer, &item.to_stored())?;
        self.digest.add_item(&append_checksum(&mut self.line_buffer));
        self.line_buffer.push(b'\n');
        Ok(self.output.write_all(&self.line_buffer)?)
    }

    /// Writes the end line, and flushes the output.
    pub fn finish_bundle(mut self) -> Result<()> {
        let (item_count, digest) = (self.digest.item_count, self.digest.to_hex());
        self.write_item(&Item::End { item_count, digest })?;
        Ok(self.output.flush()?)
    }
}
