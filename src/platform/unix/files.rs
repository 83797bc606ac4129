//! File permissions, and the paths of the standard streams.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// A path that opens standard input.
pub const STDIN_PATH: &str = "/dev/stdin";

/// Path prefixes that refer to open file descriptors.
const STREAM_PATHS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Returns true if `path` is a regular file that any user has permission to execute.
pub fn is_executable(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}

/// Returns true if `path` names an inherited output stream. Such a path may resolve to a regular
/// file that the shell opened for appending.
pub fn is_stream_path(path: &Path) -> bool {
    STREAM_PATHS.iter().any(|prefix| path.starts_with(prefix))
}
