//! The header line of a bundle, and the upgrade of lines from older format versions.

use bstr::ByteSlice;
use serde::Deserialize;

use crate::model::error::Result;
use crate::store::format::codec::decode_json;
use crate::store::format::item::Item;

const FORMAT_NAME: &str = "sortie-bundle";

/// Rewrites one line, without its checksum, from one format version to the next.
pub(super) type LineUpgrade = fn(&mut serde_json::Value) -> Result<()>;

/// The line upgrades. Upgrade N, counted from 1, converts version N to N + 1. A released upgrade is
/// never edited.
pub(super) const LINE_UPGRADES: &[LineUpgrade] = &[];

/// Returns the version that results from all of `upgrades`.
pub(super) fn compute_newest_version(upgrades: &[LineUpgrade]) -> usize {
    upgrades.len() + 1
}

/// Formats the header of the newest version.
pub(super) fn format_header() -> String {
    let version = compute_newest_version(LINE_UPGRADES);
    format!(r#"{{"format":"{FORMAT_NAME}","version":{version}}}"#)
}

/// Returns the format version, if `line` is a header.
pub(super) fn parse_header(line: &[u8]) -> Option<usize> {
    #[derive(Deserialize)]
    struct Header {
        format: String,
        version: usize,
    }
    let line = line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line);
    let header = serde_json::from_slice::<Header>(line).ok()?;
    (header.format == FORMAT_NAME).then_some(header.version)
}

/// Returns whether a file that begins with `prefix` is a bundle of any version, intact or not.
pub fn is_bundle(prefix: &[u8]) -> bool {
    ByteSlice::lines(prefix.trim_ascii_start()).next().and_then(parse_header).is_some()
}

/// Parses `json` as an item, after applying `upgrades` to it in order.
pub(super) fn decode_line(json: &[u8], upgrades: &[LineUpgrade]) -> Result<Item> {
    if upgrades.is_empty() {
        return decode_json(json);
    }
    let mut line = serde_json::from_slice(json)?;
    upgrades.iter().try_for_each(|upgrade| upgrade(&mut line))?;
    // Deserializing directly from a `Value` would change the notation of numbers such as `-0`.
    decode_json(&serde_json::to_vec(&line)?)
}
