//! Reads user-supplied files: plans, models, graphs and data.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use crate::model::error::{Error, Result};
use crate::model::value::MAX_BYTES;

/// Reads the bytes of the file at `path`. Fails if the file exceeds `MAX_BYTES`.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::from_file_operation("read", path, error))?;
    if bytes.len() > MAX_BYTES {
        return Err(Error::from_file_operation(
            "read",
            path,
            format!("the file size exceeds the limit of {} MiB", MAX_BYTES >> 20),
        ));
    }
    Ok(bytes)
}

/// Reads the file at `path` as UTF-8, or as UTF-16 if it has a byte order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    if is_workbook(&bytes) {
        return Err(Error::from_file_operation(
            "read",
            path,
            "the file is a spreadsheet workbook, which is not supported",
        )
        .with_help("save the sheet as CSV in UTF-8, and use that file"));
    }
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let line_number = 1 + text
            .chars()
            .take_while(|&c| c != char::REPLACEMENT_CHARACTER)
            .filter(|&c| c == '\n')
            .count();
        return Err(Error::from_file_operation(
            "read",
            path,
            format!("line {line_number} is not valid {}", encoding.name()),
        )
        .with_help("save the file as UTF-8"));
    }
    Ok(text.into_owned())
}

/// Returns whether `bytes` are a legacy Excel file, or a zip archive with XLSX or ODS entries.
fn is_workbook(bytes: &[u8]) -> bool {
    let has_sheets = || {
        ["xl/workbook", "opendocument.spreadsheet"].iter().any(|marker| bytes.contains_str(marker))
    };
    bytes.starts_with(b"\xD0\xCF\x11\xE0") || (bytes.starts_with(b"PK\x03\x04") && has_sheets())
}

/// Replaces each CR LF and each lone CR in `text` with a line feed.
pub fn normalize_line_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
