//! Computes the label of the build under test.

use std::fs::File;
use std::path::Path;

use bstr::ByteSlice;
use itertools::Itertools;

use super::environment::ProcessEnvironment;
use super::program::run_program;
use super::renderer::TemplateRenderer;
use super::sanitize::make_escaped_error;
use super::secrets::Secrets;
use crate::model::error::{Error, Result};
use crate::model::observation::{Observation, Observed};
use crate::model::value::Values;
use crate::plan::BuildSpec;
use crate::plan::target::spec::{CommandLine, DEFAULT_SETUP_TIMEOUT};
use crate::plan::target::template::Template;
use crate::platform::is_interrupted;

/// The number of hexadecimal digits of a hash in a label.
const HASH_DIGITS: usize = 12;

/// The maximum number of characters of a command's output in a label.
const MAX_LABEL_CHARS: usize = 80;

/// Returns the label of the build that `spec` describes. Paths are relative to `directory`.
pub fn compute_build_label(spec: &BuildSpec, directory: &Path) -> Result<String> {
    match spec {
        BuildSpec::Label(label) => Ok(label.clone()),
        BuildSpec::File { file } => {
            let path = directory.join(file);
            File::open(&path)
                .and_then(|file| Ok(blake3::Hasher::new().update_reader(file)?.finalize()))
                .map(abbreviate_hash)
                .map_err(|error| Error::from_file_operation("read the build", &path, error))
        }
        BuildSpec::Command { command } => run_label_command(command, directory)
            .map_err(|error| error.with_context("cannot label the build")),
    }
    .map_err(|error| error.with_help("fix the plan's `build`, or name the build with --build"))
}

fn run_label_command(argv: &[String], directory: &Path) -> Result<String> {
    let command_line = CommandLine::new(argv, None);
    let program_name = command_line.get_program_name();
    let secret_names = command_line.argv_templates.iter().flat_map(Template::iter_secret_names);
    let secret_names = secret_names.sorted().dedup().map(String::from).collect_vec();
    let (secrets, no_values) = (Secrets::from_env(&secret_names, &[])?, Values::default());
    let renderer = TemplateRenderer::new(&no_values, &secrets, &[]);
    let environment = ProcessEnvironment::new(directory, Vec::new())?;
    let (Ok(reply) | Err(reply)) =
        run_program(&command_line, &environment, &renderer, DEFAULT_SETUP_TIMEOUT, &is_interrupted);
    let Observation { observed, symptom, message, output, .. } = reply.observation();
    if *observed != Observed::Accepted {
        let mut message = format!("{program_name}: {symptom}\n{message}");
        secrets.redact_text(&mut message);
        return Err(make_escaped_error(&message));
    }
    // Some programs, such as `java -version`, print their version on standard error.
    let stdout =
        output.as_ref().map(|output| output.bytes().trim()).filter(|bytes| !bytes.is_empty());
    match &*secrets.redact_bytes(stdout.unwrap_or(message.trim().as_bytes())) {
        [] => Err(Error::new(format!("{program_name} printed nothing"))),
        output => Ok(format_label(output)),
    }
}

/// Returns a prefix of `output`. If the prefix is shorter than `output`, a hash of all of `output`
/// is appended, because two builds may differ only in the omitted part.
fn format_label(output: &[u8]) -> String {
    let text = output.to_str_lossy();
    let prefix: String =
        text.chars().take_while(|c| !c.is_control()).take(MAX_LABEL_CHARS).collect();
    match prefix.as_bytes() == output {
        true => prefix,
        false => format!("{prefix} {}", abbreviate_hash(blake3::hash(output))),
    }
}

fn abbreviate_hash(hash: blake3::Hash) -> String {
    hash.to_hex().chars().take(HASH_DIGITS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compute_script_label(script: &str) -> Result<String> {
        let command = crate::platform::build_shell_argv(script);
        compute_build_label(&BuildSpec::Command { command }, Path::new("."))
    }

    #[test]
    fn a_command_label_depends_on_all_of_its_output() {
        let get_label = |script| compute_script_label(script).unwrap();
        assert_eq!(get_label("echo ' v1.2 '"), "v1.2");
        assert_eq!(get_label("echo v1.2 >&2"), "v1.2");
        assert_ne!(get_label("echo tool; echo 1"), get_label("echo tool; echo 2"));
    }

    #[test]
    fn a_command_that_fails_or_prints_nothing_is_an_error() {
        let get_error = |script| compute_script_label(script).unwrap_err().to_string();
        assert!(get_error("echo v1; exit 4").contains("exit code 4"));
        assert!(get_error("true").contains("printed nothing"));
    }

    #[test]
    fn a_file_label_is_a_hash_of_its_contents() {
        let directory = tempfile::tempdir().unwrap();
        let compute_content_label = |content: &str| {
            std::fs::write(directory.path().join("app"), content).unwrap();
            compute_build_label(&BuildSpec::File { file: "app".into() }, directory.path()).unwrap()
        };
        assert_eq!(compute_content_label(""), "af1349b9f5f9");
        assert_ne!(compute_content_label("a"), compute_content_label("b"));
    }
}
