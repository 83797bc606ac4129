//! Timing functions, and the result row of a benchmark.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const SORTIE: &str = env!("CARGO_BIN_EXE_sortie");

/// One line of the table in docs/performance.md.
pub struct Row {
    pub job: String,
    pub sortie: String,
    /// The peer's name and result. Empty if the target is absolute.
    pub peer: String,
    pub target: String,
    pub meets_target: bool,
}

/// Returns the median duration of `run_count` calls of `operation`.
pub fn measure_median_time(run_count: usize, mut operation: impl FnMut()) -> Duration {
    let mut times: Vec<Duration> = (0..run_count)
        .map(|_| {
            let start_time = Instant::now();
            operation();
            start_time.elapsed()
        })
        .collect();
    times.sort();
    times[run_count / 2]
}

/// Runs `command` with its output discarded, and asserts that it succeeds.
pub fn run_command_silently(command: &mut Command) {
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?} failed with {status}");
}
