//! The POSIX shell: command lines that invoke it, and the exit codes that it reserves.

use std::path::Path;
use std::process::Command;

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV};

use super::signals::{SIGNAL_EXIT_CODE_BASE, format_signal};

/// The editor that is used if the environment names none.
pub const DEFAULT_EDITOR: &str = "vi";

/// The signals that indicate a crash.
const FATAL_SIGNALS: [i32; 6] = [SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV];

/// Returns the program and arguments that run `script` in the shell.
pub fn build_shell_argv(script: &str) -> Vec<String> {
    ["sh", "-c", script].map(String::from).into()
}

/// Returns a command that opens `path` in `editor`, which is a shell command line, as in Git.
pub fn build_editor_command(editor: &str, path: &Path) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(path);
    command
}

/// Returns the name of the fatal signal, if a shell exits with `exit_code` after its child has
/// crashed.
pub fn decode_fatal_exit_code(exit_code: i32) -> Option<String> {
    let signal = exit_code.checked_sub(SIGNAL_EXIT_CODE_BASE)?;
    FATAL_SIGNALS.contains(&signal).then(|| format_signal(signal))
}

/// Returns true if a shell exits with `exit_code` when it cannot execute or cannot find a program.
pub fn is_launch_failure_code(exit_code: i64) -> bool {
    matches!(exit_code, 126 | 127)
}
