//! The source of a plan: its text, its directory and the files that it reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::snapshot::Snapshot;
use crate::model::error::{Error, Result};
use crate::textfile;

/// Maximum total size of the data files of a new plan. A file counts once for each reference.
const MAX_DATA_BYTES: u64 = 256 << 20;

/// The text and files that a plan was parsed from.
#[derive(Debug, Clone)]
pub struct Source {
    /// The directory that the plan's paths are relative to, and that its commands run in.
    pub directory: PathBuf,
    snapshot: Snapshot,
}

impl Source {
    /// Returns the plan's source text.
    pub fn text(&self) -> &str {
        &self.snapshot.text
    }

    /// Returns the copy of the plan and its files that a store keeps.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }
}

/// Loads the files that a plan refers to, and keeps their text for the snapshot.
pub struct FileLoader {
    directory: PathBuf,
    texts: BTreeMap<String, String>,
    /// Whether files are read from disk. False for a snapshot, which may come from an untrusted
    /// bundle and so must not read local files.
    reads_disk: bool,
}

impl FileLoader {
    pub fn from_directory(directory: PathBuf) -> Self {
        Self { directory, texts: BTreeMap::new(), reads_disk: true }
    }

    pub fn from_snapshot(snapshot: &Snapshot) -> Self {
        Self {
            directory: (&snapshot.directory).into(),
            texts: snapshot.files.clone(),
            reads_disk: false,
        }
    }

    /// Fails if the files at `paths` together exceed [`MAX_DATA_BYTES`]. Reads only their metadata.
    pub fn check_total_size(&self, paths: &[&str]) -> Result<()> {
        let get_size =
            |path: &&str| self.directory.join(path).metadata().map_or(0, |metadata| metadata.len());
        let sizes = paths.iter().map(get_size);
        if self.reads_disk && sizes.fold(0, u64::saturating_add) > MAX_DATA_BYTES {
            let limit = MAX_DATA_BYTES >> 20;
            return Err(Error::new(format!("the data files exceed the limit of {limit} MiB"))
                .with_help("a file's size is counted once for each reference in the plan"));
        }
        Ok(())
    }

    /// Returns the text of the file at `path`, which is relative to the plan's directory.
    pub fn read_file(&mut self, path: &str) -> Result<&str> {
        if self.reads_disk && !self.texts.contains_key(path) {
            self.texts.insert(path.to_owned(), textfile::read_text(&self.directory.join(path))?);
        }
        let text = self.texts.get(path).map(String::as_str);
        text.ok_or_else(|| Error::new(format!("the stored plan has no copy of {path}")))
    }

    /// Combines the loaded files with the plan's own `text` and the file name in `path`.
    pub fn into_source(self, text: &str, path: &str) -> Source {
        let snapshot = Snapshot {
            text: text.to_owned(),
            file_name: Path::new(path)
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            directory: self.directory.to_string_lossy().into_owned(),
            files: self.texts,
        };
        Source { directory: self.directory, snapshot }
    }
}
