//! Source mutants: diffs that are applied and built in a temporary copy, never in the user's tree.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::faults::{UNCHECKED_OUTPUT_HINT, has_output_check};
use super::{PatchOptions, ScoreError};
use crate::model::case::Input;
use crate::model::error::{Error, Result};
use crate::model::observation::Observed;
use crate::plan::{Plan, TargetSpec};
use crate::platform;
use crate::target::Target;
use crate::textfile;

/// Size limits of a source tree, excluding cache directories and `.git`.
const MAX_TREE_BYTES: u64 = 4 << 30;
const MAX_TREE_FILES: usize = 200_000;

/// One diff, resolved against the source tree.
pub(super) struct Patch {
    /// The diff's file name, without the extension.
    pub name: String,
    pub description: String,
    /// The path of each changed file, relative to the source root, with its new content or `None`
    /// if it is deleted.
    edits: Vec<(PathBuf, Option<Vec<u8>>)>,
}

/// Returns the hint on improving `plan` that is reported for a surviving patch.
pub(super) fn get_patch_survival_hint(plan: &Plan) -> String {
    let undetected_hint = "no case detects this mutant: add a partition that reaches the changed code, or mark the mutant with --equivalent";
    if has_output_check(plan) { undetected_hint } else { UNCHECKED_OUTPUT_HINT }.into()
}

impl Patch {
    /// Loads every diff in `directory`, sorted by name. Returns an error if one does not apply to
    /// `source_directory`, so that it is reported before any test runs.
    pub fn load_patches(directory: &Path, source_directory: &Path) -> Result<Vec<Self>> {
        let entries = fs::read_dir(directory)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut files: Vec<PathBuf> =
            entries.map_err(|error| Error::from_file_operation("read", directory, error))?;
        files.retain(|file| {
            file.extension().is_some_and(|extension| {
                extension.eq_ignore_ascii_case("diff") || extension.eq_ignore_ascii_case("patch")
            })
        });
        files.sort();
        if files.is_empty() {
            return Err(Error::new(format!(
                "{} contains no .diff or .patch file",
                directory.display()
            )));
        }
        files
            .iter()
            .map(|file| {
                Self::from_file(file, source_directory)
                    .map_err(|error| error.with_context(file.display()))
            })
            .collect()
    }

    fn from_file(file: &Path, source_directory: &Path) -> Result<Self> {
        let text = textfile::read_text(file)?;
        // CRLF in the header means that the diff's line endings were converted, and that the source
        // files use LF.
        let has_crlf_headers = text
            .lines()
            .next()
            .is_some_and(|first_line| text[first_line.len()..].starts_with('\r'));
        let text = if has_crlf_headers { text.replace("\r\n", "\n") } else { text };
        let (text, description) = extract_description(&text);
        let mut edits = Vec::new();
        for file_patch in PatchSet::parse(&text, ParseOptions::unidiff()) {
            let file_patch = file_patch.map_err(Error::new)?;
            let path = match file_patch.operation() {
                FileOperation::Modify { original: original_name, modified: modified_name } => {
                    find_source_file(source_directory, original_name).or_else(|error| {
                        find_source_file(source_directory, modified_name).map_err(|_| error)
                    })?
                }
                FileOperation::Delete(name) => find_source_file(source_directory, name)?,
                FileOperation::Create(name) => {
                    validate_relative_path(name.strip_prefix("b/").unwrap_or(name))?.to_owned()
                }
                _ => {
                    return Err(Error::new(
                        "the diff renames or copies a file, which is not supported",
                    ));
                }
            };
            let hunks = file_patch.patch().as_text().ok_or_else(|| {
                Error::new("the diff changes a binary file, which is not supported")
            })?;
            let old_content = if file_patch.operation().is_create() {
                String::new()
            } else {
                textfile::read_text(&source_directory.join(&path))?
            };
            let new_content = diffy::apply(&old_content, hunks)
                .map_err(|error| Error::from_file_operation("apply the diff to", &path, error))?;
            edits.push((
                path,
                (!file_patch.operation().is_delete()).then(|| new_content.into_bytes()),
            ));
        }
        if edits.is_empty() {
            return Err(Error::new("the file is not a unified diff"));
        }
        Ok(Self {
            name: file.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            description,
            edits,
        })
    }
}

/// Returns `diff` with a valid `+++` header, and the free-text description that cargo-mutants
/// writes there instead of a file name. Any other diff is returned unchanged, with an empty
/// description.
fn extract_description(diff: &str) -> (String, String) {
    let mut lines = diff.splitn(3, '\n');
    let mut read_header = |prefix| lines.next()?.strip_prefix(prefix);
    match (read_header("--- "), read_header("+++ "), lines.next()) {
        (Some(old_name), Some(description), Some(hunks))
            if description.contains(' ')
                && !description.contains('\t')
                && !old_name.contains(' ')
                && old_name != "/dev/null" =>
        {
            (format!("--- {old_name}\n+++ {old_name}\n{hunks}"), description.to_owned())
        }
        _ => (diff.to_owned(), String::new()),
    }
}

fn validate_relative_path(name: &str) -> Result<&Path> {
    let is_inside = Path::new(name)
        .components()
        .all(|component| matches!(component, Component::Normal(_) | Component::CurDir));
    is_inside.then(|| Path::new(name)).ok_or_else(|| {
        Error::new(format!("the diff changes {name}, which is outside the source tree"))
    })
}

/// Returns the path of the file `name` in `source_directory`, stripping a leading directory such as
/// git's `a/` if necessary.
fn find_source_file(source_directory: &Path, name: &str) -> Result<PathBuf> {
    let path = validate_relative_path(name)?;
    let found_path = [path.to_owned(), path.components().skip(1).collect()]
        .into_iter()
        .find(|candidate_path| source_directory.join(candidate_path).is_file());
    found_path.ok_or_else(|| {
        Error::new(format!(
            "the diff changes {name}, which is not in {}",
            source_directory.display()
        ))
        .with_help("set --source to the tree that the diffs apply to")
    })
}

/// A temporary copy of the source tree, with at most one patch applied.
pub(super) struct BuildDirectory<'a> {
    options: &'a PatchOptions,
    directory: TempDir,
    clone_plan: Plan,
    changed_paths: Vec<PathBuf>,
}

impl<'a> BuildDirectory<'a> {
    pub fn new(plan: &Plan, options: &'a PatchOptions) -> Result<Self> {
        let source_directory = options.source_directory.canonicalize().map_err(|error| {
            Error::from_file_operation("read", &options.source_directory, error)
        })?;
        let plan_directory =
            plan.source.directory.canonicalize().map_err(|error| {
                Error::from_file_operation("read", &plan.source.directory, error)
            })?;
        let target_arguments = plan
            .target
            .iter()
            .filter_map(|target| target.kind().as_command_line())
            .flat_map(|command_line| &command_line.argv);
        if let Some(argument) = target_arguments
            .chain(&options.build_command)
            .find(|argument| argument.contains(&format!("{}/", source_directory.display())))
        {
            return Err(Error::new(format!(
                "`{argument}` refers to the original source tree, so no mutant would be run"
            ))
            .with_help("use a relative path"));
        }
        let directory = tempfile::tempdir()?;
        copy_tree(&source_directory, directory.path())?;
        let mut plan = plan.clone();
        plan.source.directory = directory
            .path()
            .join(plan_directory.strip_prefix(&source_directory).unwrap_or(Path::new("")));
        Ok(Self { options, directory, clone_plan: plan, changed_paths: Vec::new() })
    }

    /// Returns the plan, with its directory set to the temporary copy.
    pub fn clone_plan(&self) -> Plan {
        self.clone_plan.clone()
    }

    /// Reverts the previous patch and applies `patch`.
    pub fn apply_patch(&mut self, patch: &Patch) -> Result<()> {
        self.revert_patch()?;
        for (path, content) in &patch.edits {
            self.changed_paths.push(path.clone());
            self.write_file(path, content.as_deref())?;
        }
        Ok(())
    }

    /// Reverts the previous patch and builds the tree. Returns `CouldNotTest` if the build fails.
    pub fn build_unpatched_target(&mut self) -> Result<(), ScoreError> {
        self.revert_patch()?;
        self.run_build()?.map_or(Ok(()), |reason| {
            Err(ScoreError::CouldNotTest(format!(
                "the unpatched source tree does not build: {reason}"
            )))
        })
    }

    fn revert_patch(&mut self) -> Result<()> {
        for path in std::mem::take(&mut self.changed_paths) {
            let original_path = self.options.source_directory.join(&path);
            self.write_file(
                &path,
                original_path.exists().then(|| fs::read(original_path)).transpose()?.as_deref(),
            )?;
        }
        Ok(())
    }

    fn write_file(&self, path: &Path, content: Option<&[u8]>) -> Result<()> {
        let file = self.directory.path().join(path);
        let Some(content) = content else { return Ok(fs::remove_file(file)?) };
        // Python detects a changed file by its size and its modification time in whole seconds.
        let next_modified_time = fs::metadata(&file)
            .and_then(|metadata| metadata.modified())
            .map(|time| time + Duration::from_secs(1));
        fs::create_dir_all(file.parent().unwrap_or(self.directory.path()))?;
        fs::write(&file, content)?;
        let now = SystemTime::now();
        Ok(fs::File::open(file)?.set_modified(
            next_modified_time.map_or(now, |next_modified_time| next_modified_time.max(now)),
        )?)
    }

    /// Runs the build command in the copy. Returns the error summary if the build fails.
    pub fn run_build(&self) -> Result<Option<String>, ScoreError> {
        let Some(command) = &self.options.build_command else { return Ok(None) };
        let mut spec = TargetSpec::from_shell_script(command)?;
        spec.set_timeout(self.options.build_timeout);
        let interrupt_flag = platform::install_interrupt_handler()?;
        let mut builder = Target::start_jobs(&spec, self.directory.path(), 1)?;
        builder.send_input(Input::default());
        while !interrupt_flag.load(Ordering::Relaxed) {
            if let Some(observation) = builder.receive_observation(Duration::from_millis(50)) {
                let error_line = observation
                    .message
                    .lines()
                    .find(|line| line.contains("error"))
                    .or(observation.message.lines().last());
                let reason = error_line.map_or(observation.symptom.to_string(), |error_line| {
                    format!("{}: {}", observation.symptom, error_line.trim())
                });
                return Ok((observation.observed != Observed::Accepted).then_some(reason));
            }
        }
        Err(ScoreError::Interrupted)
    }
}

/// Copies `source_directory` to `destination`, following symbolic links so that no path in the copy
/// resolves to the original tree.
fn copy_tree(source_directory: &Path, destination: &Path) -> Result<()> {
    let should_copy = |entry: &walkdir::DirEntry| {
        let is_cache = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
        entry.depth() == 0
            || !(is_cache || entry.file_name() == ".git" || entry.path() == destination)
    };
    let (mut byte_count, mut entries) = (0, Vec::new());
    // Dangling links and link cycles are skipped, because they have no content to copy.
    for entry in WalkDir::new(source_directory)
        .follow_links(true)
        .into_iter()
        .filter_entry(should_copy)
        .flatten()
    {
        byte_count += entry.metadata().map_or(0, |metadata| metadata.len());
        if byte_count > MAX_TREE_BYTES || entries.len() == MAX_TREE_FILES {
            let limit = format!(
                "the source tree is over the limit of {} GiB or {MAX_TREE_FILES} files",
                MAX_TREE_BYTES >> 30
            );
            return Err(Error::from_file_operation("copy", source_directory, limit)
                .with_help("set --source to a smaller tree"));
        }
        entries.push(entry);
    }
    entries.iter().try_for_each(|entry| {
        let destination_path =
            destination.join(entry.path().strip_prefix(source_directory).unwrap_or(Path::new("")));
        match entry.file_type() {
            file_type if file_type.is_dir() => fs::create_dir_all(destination_path),
            file_type if file_type.is_file() => fs::copy(entry.path(), destination_path).map(drop),
            _ => Ok(()),
        }
        .map_err(|error| Error::from_file_operation("copy", entry.path(), error))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cargo_mutants_diff_of_the_example_applies() {
        let example_directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("sessions/mutation");
        let patches =
            Patch::load_patches(&example_directory.join("diffs"), &example_directory).unwrap();
        assert_eq!(patches.len(), 26);
        assert!(
            patches.iter().any(|patch| patch.description == r#"delete match arm "home" in price"#)
        );
    }
}
