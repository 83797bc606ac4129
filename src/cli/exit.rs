//! Defines the process exit codes.

use strum::{EnumMessage, VariantArray};

/// The exit code of a command. The doc comments of the variants are printed by `--help`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumMessage, VariantArray)]
pub enum Exit {
    /// Success
    Success = 0,
    /// Failures were found, or the goal is not met
    Failures = 1,
    /// Usage error or invalid input
    UsageError = 2,
    /// Could not test: the baseline failed, no case ran, or blocked cases ended the run early
    CouldNotTest = 3,
    /// Interrupted
    Interrupted = 130,
}

/// Formats the table of exit codes for `--help`.
pub fn format_exit_codes() -> String {
    let format_line = |exit: &Exit| {
        format!("\n  {:<4} {}", *exit as u8, exit.get_documentation().unwrap_or_default())
    };
    format!("Exit codes:{}", Exit::VARIANTS.iter().map(format_line).collect::<String>())
}
