//! Reads and verifies the lines of one bundle, or of several that are concatenated.

use std::io::{BufRead, Read};

use super::frame::{RunningDigest, make_corruption_error, strip_checksum};
use super::version::{LineUpgrade, compute_newest_version, decode_line, parse_header};
use crate::model::error::{Error, Result};
use crate::store::format::item::Item;

/// The line length limit, which fits the largest value and its output, both escaped.
const MAX_LINE_BYTES: u64 = 1 << 30;

/// The header length limit. It is small, so that a file that is not a bundle is rejected
/// immediately.
const MAX_HEADER_BYTES: u64 = 4096;

pub(super) struct BundleReader<R> {
    input: R,
    upgrades: &'static [LineUpgrade],
    line: Vec<u8>,
    line_count: u64,
    /// The bundle that is being read. It is `None` before a header, and after an end line.
    current_bundle: Option<OpenBundle>,
    has_read_header: bool,
}

struct OpenBundle {
    /// The upgrades from the version in its header to the newest version.
    upgrades: &'static [LineUpgrade],
    digest: RunningDigest,
}

impl<R: BufRead> BundleReader<R> {
    /// Creates a reader of version 1 and of each version that `upgrades` lead to.
    pub fn new(input: R, upgrades: &'static [LineUpgrade]) -> Self {
        Self {
            input,
            upgrades,
            line: Vec::new(),
            line_count: 0,
            current_bundle: None,
            has_read_header: false,
        }
    }

    /// Returns the number of the line that was read last, from 1.
    pub fn get_line_number(&self) -> u64 {
        self.line_count.max(1)
    }

    /// Returns the length in bytes of the line that was read last.
    pub fn get_line_length(&self) -> usize {
        self.line.len()
    }

    /// Reads the next item. Returns `None` if the input ends after an end line.
    pub fn read_item(&mut self) -> Result<Option<Item>> {
        if self.current_bundle.is_none() {
            self.current_bundle = self.read_header()?;
        }
        if self.current_bundle.is_some() && !self.read_line(MAX_LINE_BYTES)? {
            return Err(make_corruption_error("the bundle is truncated: it has no end line"));
        }
        let Some(bundle) = &mut self.current_bundle else { return Ok(None) };
        let checksum = strip_checksum(&mut self.line)?;
        let item = decode_line(&self.line, bundle.upgrades)
            .map_err(|error| make_corruption_error(format!("the line is not valid: {error}")))?;
        let actual_count = bundle.digest.item_count;
        match &item {
            Item::End { item_count, .. } if *item_count != actual_count => {
                return Err(make_corruption_error(format!(
                    "lines were lost or added: expected {item_count} items, found {actual_count}"
                )));
            }
            Item::End { digest, .. } if *digest != bundle.digest.to_hex() => {
                return Err(make_corruption_error("preceding lines were moved or replaced"));
            }
            Item::End { .. } => self.current_bundle = None,
            _ => bundle.digest.add_item(&checksum),
        }
        Ok(Some(item))
    }

    /// Reads the next non-blank line without its terminator. Returns false at the end of the input.
    fn read_line(&mut self, max_bytes: u64) -> Result<bool> {
        loop {
            self.line.clear();
            if self.input.by_ref().take(max_bytes).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(false);
            }
            self.line_count += 1;
            self.line.truncate(self.line.trim_ascii_end().len());
            if !self.line.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Reads the header of the next bundle. Returns `None` if the previous bundle was the last.
    fn read_header(&mut self) -> Result<Option<OpenBundle>> {
        if !self.read_line(MAX_HEADER_BYTES)? {
            if self.has_read_header {
                return Ok(None);
            }
            return Err(
                Error::new("the file is empty").with_help("`sortie export` writes a bundle")
            );
        }
        if self.line.starts_with(b"\xFF\xFE") || self.line.starts_with(b"\xFE\xFF") {
            return Err(Error::new("the file is in UTF-16")
                .with_help("save it as UTF-8, or export it again with -o FILE"));
        }
        let Some(version) = parse_header(&self.line) else {
            return Err(if self.has_read_header {
                make_corruption_error("there is more data after the bundle's end line")
            } else {
                Error::new("this is not a sortie bundle").with_help("`sortie export` writes one")
            });
        };
        let upgrades = version.checked_sub(1).and_then(|start| self.upgrades.get(start..));
        let upgrades = upgrades.ok_or_else(|| {
            Error::new(format!(
                "the bundle is from a newer sortie: its format is {version}, and this one reads up to {}",
                compute_newest_version(self.upgrades)
            ))
            .with_help("upgrade sortie")
        })?;
        self.has_read_header = true;
        Ok(Some(OpenBundle { upgrades, digest: RunningDigest::default() }))
    }
}
