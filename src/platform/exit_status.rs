//! The exit status of a child process, in a portable form.

/// The termination status of a child process.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ExitStatus {
    /// The process exited with this code.
    Code(i32),
    /// The operating system terminated the process. The string names the cause, such as `SIGSEGV`.
    Killed(String),
}

impl ExitStatus {
    /// Returns true for exit code 0.
    pub fn is_success(&self) -> bool {
        *self == Self::Code(0)
    }
}
