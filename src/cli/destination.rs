//! Writes the `-o` output file atomically, and protects existing files from being overwritten by
//! mistake.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use tempfile::TempPath;

use super::output;
use crate::model::error::{Error, Result};
use crate::plan::Plan;
use crate::platform::is_stream_path;
use crate::report::is_report;
use crate::store::{Store, is_bundle};
use crate::textfile;

/// The number of leading bytes that identify a plan, a store, a bundle or a program.
const SIGNATURE_BYTES: u64 = 64 << 10;

/// The read limit for identifying a report, whose signature is at its end. Content limits keep
/// every report below this size.
const MAX_REPORT_BYTES: u64 = 256 << 20;

const SQLITE_SIGNATURE: &[u8] = b"SQLite format 3\0";

/// The signatures of ELF, Mach-O and scripts. The file mode is not used, because some file systems
/// mark every file as executable.
const PROGRAM_SIGNATURES: [&[u8]; 5] =
    [b"\x7FELF", b"\xCF\xFA\xED\xFE", b"\xCA\xFE\xBA\xBE", b"#!/", b"#! /"];

/// The kind of content to write, which determines the files that it may replace.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    Bundle,
    Report,
    /// Generated values, with their plan if there is one. Data has no signature, so it may replace
    /// any file that is not recognized as another kind.
    Data(Option<&'a Plan>),
}

/// An output file. If it is dropped before [`Self::finish_writing`], an existing file is left
/// unchanged.
pub struct Destination {
    /// The path as the user specified it, for error messages.
    display_path: PathBuf,
    resolved_path: PathBuf,
    /// Whether the content goes to a temporary file, which is then renamed to `resolved_path`.
    is_atomic: bool,
    temp_path: OnceCell<TempPath>,
}

impl Destination {
    /// Creates a destination without writing to it. Fails if `content` must not replace the file at
    /// `path`.
    pub fn new(path: &Path, content: Content) -> Result<Self> {
        let build_destination = |resolved_path, is_atomic| Self {
            display_path: path.to_owned(),
            resolved_path,
            is_atomic,
            temp_path: OnceCell::new(),
        };
        if is_stream_path(path) || (path.exists() && !path.is_file()) {
            return Ok(build_destination(path.to_owned(), false));
        }
        let resolved_path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let has_content = resolved_path.metadata().is_ok_and(|metadata| metadata.len() > 0);
        let conflict = match has_content {
            _ if is_store_sidecar(&resolved_path) => Some("it is part of a store"),
            true => find_overwrite_conflict(&resolved_path, content)
                .map_err(|error| Error::from_file_operation("replace", path, error))?,
            false => None,
        };
        if let Some(reason) = conflict {
            return Err(Error::from_file_operation("replace", path, reason)
                .with_help("`-o` specifies the output file: pass a different path, or delete the existing file"));
        }
        // Data is streamed directly into a new file, so that it is readable during generation and
        // is kept after Ctrl-C.
        Ok(build_destination(resolved_path, has_content || !matches!(content, Content::Data(_))))
    }

    /// Opens the output file for writing. Must be called at most once.
    pub fn open_file(&self) -> Result<File> {
        let file = match self.is_atomic {
            true => self.create_temp_file(),
            false => File::options().create(true).append(true).open(&self.resolved_path),
        };
        file.map_err(|error| self.make_write_error(error))
    }

    /// Creates the temporary file next to `resolved_path`, with the permissions of the result.
    fn create_temp_file(&self) -> io::Result<File> {
        let path = &self.resolved_path;
        // A rename alone would replace a read-only file, and would make a private file public.
        let read_metadata = || File::options().append(true).open(path)?.metadata();
        let existing_metadata = path.exists().then(read_metadata).transpose()?;
        let mut prefix = path.file_name().unwrap_or_default().to_owned();
        prefix.push(".");
        // `File::create_new` applies the umask, whereas `tempfile` alone would make the file private.
        let (file, temp_path) = tempfile::Builder::new()
            .prefix(&prefix)
            .suffix(".part")
            .make_in(path.parent().unwrap_or(Path::new(".")), |path| File::create_new(path))?
            .into_parts();
        self.temp_path.get_or_init(|| temp_path);
        if let Some(metadata) = existing_metadata {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(file)
    }

    /// Replaces the existing file with the written content.
    pub fn finish_writing(mut self) -> Result<()> {
        let Some(temp_path) = self.temp_path.take() else { return Ok(()) };
        temp_path.persist(&self.resolved_path).map_err(|error| self.make_write_error(error.error))
    }

    /// Opens the file, passes it to `write_content`, and calls [`Self::finish_writing`].
    pub fn write_file_with<T>(
        self,
        write_content: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        let writer = BufWriter::with_capacity(1 << 16, self.open_file()?);
        let result = write_and_flush_content(writer, write_content)
            .map_err(|error| self.make_write_error(error))?;
        self.finish_writing().map(|()| result)
    }

    fn make_write_error(&self, error: impl std::fmt::Display) -> Error {
        Error::from_file_operation("write", &self.display_path, error)
    }
}

/// Calls `write_content` to write data from `store` to `path`, creating missing parent directories.
/// If `path` is `None` or `-`, the output goes to stdout.
pub fn write_output<T>(
    path: Option<&Path>,
    content: Content,
    store: &Store,
    write_content: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let Some(path) = path.filter(|path| *path != Path::new("-")) else {
        return write_and_flush_content(output::open_stdout(), write_content);
    };
    if store.path().is_some_and(|store_path| is_same_file(store_path, path)) {
        return Err(Error::from_file_operation("write", path, "it is the store"));
    }
    let destination = Destination::new(path, content)?;
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory).map_err(|error| destination.make_write_error(error))?;
    }
    destination.write_file_with(write_content)
}

fn write_and_flush_content<T>(
    mut writer: impl Write,
    write_content: impl FnOnce(&mut dyn Write) -> Result<T>,
) -> Result<T> {
    let result = write_content(&mut writer)?;
    Ok(writer.flush().map(|()| result)?)
}

/// Returns the reason why `content` must not replace the non-empty file at `path`, if there is one.
fn find_overwrite_conflict(path: &Path, content: Content) -> io::Result<Option<&'static str>> {
    let leading_bytes = read_prefix(path, SIGNATURE_BYTES)?;
    let is_input =
        |plan: &Plan| plan.list_input_paths().iter().any(|input| is_same_file(input, path));
    Ok(Some(match content {
        Content::Bundle if is_bundle(&leading_bytes) => return Ok(None),
        Content::Report if is_report(&read_prefix(path, MAX_REPORT_BYTES)?) => return Ok(None),
        _ if leading_bytes.starts_with(SQLITE_SIGNATURE) => "it looks like a store",
        _ if PROGRAM_SIGNATURES.iter().any(|signature| leading_bytes.starts_with(signature)) => {
            "it looks like a program"
        }
        _ if is_bundle(&leading_bytes) => "it is a bundle",
        Content::Bundle | Content::Report if is_toml(path) => "it looks like a plan",
        Content::Bundle => "it is not a bundle",
        Content::Report => "it is not a report that sortie wrote",
        Content::Data(_) if is_toml(path) && leading_bytes.contains_str("fields") => {
            "it looks like a plan"
        }
        Content::Data(Some(plan)) if is_input(plan) => {
            "it is an input file of the plan or its target"
        }
        Content::Data(_) if load_nearby_plans(path).any(|plan| is_input(&plan)) => {
            "it is an input file of a plan"
        }
        Content::Data(_) => return Ok(None),
    }))
}

/// Loads the plans whose text contains the file name of `path`. Searches the directory of `path`,
/// its parent and the current directory.
fn load_nearby_plans(path: &Path) -> impl Iterator<Item = Plan> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let directories = path.ancestors().skip(1).take(2).chain([Path::new(".")]);
    let files = directories.flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    files
        .filter(|file| is_toml(file) && file.is_file())
        .filter(move |file| textfile::read_text(file).is_ok_and(|text| text.contains(&*name)))
        .flat_map(|file| Plan::load(&file))
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Returns true if `path` is the write-ahead log or shared-memory file of an SQLite database.
fn is_store_sidecar(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let database = ["-wal", "-shm"].iter().find_map(|suffix| name.strip_suffix(suffix));
    database.map(Path::new).filter(|database| database.is_file()).is_some_and(|database| {
        read_prefix(database, SIGNATURE_BYTES)
            .is_ok_and(|leading_bytes| leading_bytes.starts_with(SQLITE_SIGNATURE))
    })
}

fn read_prefix(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
