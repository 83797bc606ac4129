//! A temporary directory in which tests run the `sortie` binary.

use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::Value as Json;
use tempfile::TempDir;

pub const SORTIE: &str = env!("CARGO_BIN_EXE_sortie");

pub struct Sandbox(TempDir);

/// The exit code and output of a finished command.
#[derive(Debug)]
pub struct CommandOutput {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self(TempDir::new().unwrap())
    }
}

impl Sandbox {
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Builds an unstarted `sortie` command. `arguments` is split by shell quoting rules.
    pub fn build_command(&self, arguments: &str) -> std::process::Command {
        let mut command = std::process::Command::new(SORTIE);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.path());
        command
            .env("SORTIE_STORE", self.get_store_path())
            .env("SORTIE_TESTER", "tester")
            .env("NO_COLOR", "1");
        command
    }

    pub fn get_store_path(&self) -> PathBuf {
        self.path().join("sessions/sortie.db")
    }

    pub fn run_sortie(&self, arguments: &str) -> CommandOutput {
        self.run_sortie_with_stdin(arguments, "")
    }

    /// Returns the output of `sortie cases --json` for `session`.
    pub fn list_cases(&self, session: &str) -> Vec<Json> {
        self.run_sortie(&format!("cases {session} --json")).assert_exit_code(0).parse_json_lines()
    }

    pub fn run_sortie_with_stdin(
        &self,
        arguments: &str,
        stdin: impl Into<Vec<u8>>,
    ) -> CommandOutput {
        Command::from_std(self.build_command(arguments)).write_stdin(stdin).output().unwrap().into()
    }
}

impl From<std::process::Output> for CommandOutput {
    fn from(output: std::process::Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

impl CommandOutput {
    #[track_caller]
    pub fn assert_exit_code(self, expected_code: i32) -> Self {
        assert_eq!(self.code, Some(expected_code), "{}\n{}", self.decode_stdout(), self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_stderr_contains(self, expected_text: &str) -> Self {
        assert!(
            self.stderr.contains(expected_text),
            "stderr does not contain `{expected_text}`:\n{}",
            self.stderr
        );
        self
    }

    pub fn decode_stdout(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    #[track_caller]
    pub fn parse_json(&self) -> Json {
        serde_json::from_slice(&self.stdout).unwrap()
    }

    #[track_caller]
    pub fn parse_json_lines(&self) -> Vec<Json> {
        serde_json::Deserializer::from_slice(&self.stdout).into_iter().map(Result::unwrap).collect()
    }
}

/// Formats a plan with `fields`, whose target runs the shell `script` with the value of
/// `stdin_field` and a newline on standard input.
pub fn format_shell_plan(script: &str, stdin_field: &str, fields: &str) -> String {
    format!(
        "name = 'plan'\n[target]\ncommand = ['sh', '-c', '''{script}''']\nstdin = \"{{{stdin_field}}}\\n\"\n{fields}"
    )
}

pub fn filter_cases_by_origin<'a>(
    cases: &'a [Json],
    origin: &'a str,
) -> impl Iterator<Item = &'a Json> {
    cases.iter().filter(move |case| case["origin"] == origin)
}
