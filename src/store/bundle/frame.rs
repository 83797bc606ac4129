//! The checksums of a bundle.
//!
//! Each line ends in a checksum of that line alone, so a change to a session changes few lines, and
//! corruption is reported by line. The last line has a digest of all checksums, which detects
//! missing and reordered lines.

use crate::model::error::Error;

/// A line ends in this prefix, its checksum, and [`CHECKSUM_SUFFIX`].
const CHECKSUM_PREFIX: &[u8] = b",\"sum\":\"";
const CHECKSUM_SUFFIX: &[u8] = b"\"}";
const CHECKSUM_DIGIT_COUNT: usize = 8;

pub(super) type Checksum = [u8; CHECKSUM_DIGIT_COUNT];

fn compute_checksum(json: &[u8]) -> Checksum {
    let digest = *blake3::hash(json).as_bytes();
    let bits = u32::from_be_bytes(std::array::from_fn(|index| digest[index]));
    std::array::from_fn(|index| b"0123456789abcdef"[(bits >> (28 - 4 * index)) as usize & 15])
}

/// Adds the checksum of the JSON object in `line` as its last key, and returns the checksum.
pub(super) fn append_checksum(line: &mut Vec<u8>) -> Checksum {
    let checksum = compute_checksum(line);
    line.pop();
    for part in [CHECKSUM_PREFIX, &checksum, CHECKSUM_SUFFIX] {
        line.extend_from_slice(part);
    }
    checksum
}

/// Removes the checksum from `line`, verifies it, and returns it.
pub(super) fn strip_checksum(line: &mut Vec<u8>) -> Result<Checksum, Error> {
    let parts = (line.strip_suffix(CHECKSUM_SUFFIX))
        .and_then(<[u8]>::split_last_chunk::<CHECKSUM_DIGIT_COUNT>)
        .and_then(|(line_prefix, checksum)| {
            Some((line_prefix.strip_suffix(CHECKSUM_PREFIX)?.len(), *checksum))
        });
    let Some((json_length, checksum)) = parts else {
        return Err(make_corruption_error(if line.starts_with(b"<<<<<<<") {
            "the bundle contains a merge conflict"
        } else {
            "the line is truncated or corrupt"
        }));
    };
    line.truncate(json_length);
    line.push(b'}');
    if compute_checksum(line) != checksum {
        return Err(make_corruption_error("the line is corrupt: it does not match its checksum"));
    }
    Ok(checksum)
}

/// The count and the digest of the items of a bundle so far.
#[derive(Default)]
pub(super) struct RunningDigest {
    pub item_count: u64,
    hasher: blake3::Hasher,
}

impl RunningDigest {
    pub fn add_item(&mut self, checksum: &Checksum) {
        self.item_count += 1;
        self.hasher.update(checksum);
    }

    pub fn to_hex(&self) -> String {
        hex::encode(&self.hasher.finalize().as_bytes()[..16])
    }
}

pub(super) fn make_corruption_error(message: impl std::fmt::Display) -> Error {
    Error::new(message)
        .with_help("nothing was imported; get an intact copy of the bundle, or export it again")
}
