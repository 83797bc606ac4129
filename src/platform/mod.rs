//! All OS-specific code: child processes, interrupts, the shell and special files.
//!
//! Each operating system has one directory that provides the items re-exported here. Their
//! signatures use only portable types: no file descriptors, process ids or signal numbers.

mod exit_status;
#[cfg(unix)]
mod unix;

pub use exit_status::ExitStatus;
#[cfg(unix)]
use unix as native;

pub use native::files::{STDIN_PATH, is_executable, is_stream_path};
pub use native::process::{Process, encode_argument};
pub use native::shell::{
    DEFAULT_EDITOR, build_editor_command, build_shell_argv, decode_fatal_exit_code,
    is_launch_failure_code,
};
pub use native::signals::{install_interrupt_handler, is_interrupted, suspend_process};
pub use native::watchdog::Watchdog;
