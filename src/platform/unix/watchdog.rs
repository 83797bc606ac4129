//! A shell process that waits for sortie to terminate, and then kills its remaining children.
//!
//! Linux's parent-death signal is unsuitable: it needs code between `fork` and `exec`, which rules
//! out the much faster `posix_spawn`, and it does not reach grandchildren.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use itertools::Itertools;

use super::orphans::get_tag_variable;

/// Blocks until its stdin closes. It reads the process group ids from the file that is its stdout,
/// so an update to that list causes no context switch.
const WATCHDOG_SCRIPT: &str = r#"read -r _
read -r groups <&1
for group in $groups; do kill -s KILL -- "-$group"; done
for found in $(grep -ls "$1" /proc/[0-9]*/environ); do
    found=${found#/proc/}
    kill -s KILL "${found%/environ}"
done"#;

/// Kills all child processes if sortie is killed. It stops when the last handle is dropped.
#[derive(Debug)]
pub struct Watchdog {
    shell: Child,
    process_group_file: File,
    group_ids: Mutex<Vec<u32>>,
}

impl Watchdog {
    /// Returns a handle to the running watchdog, and starts one if none is running.
    pub fn get_or_start_instance() -> io::Result<Arc<Self>> {
        static RUNNING: Mutex<Weak<Watchdog>> = Mutex::new(Weak::new());
        let mut running_watchdog = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(watchdog) = running_watchdog.upgrade() {
            return Ok(watchdog);
        }
        let watchdog = Arc::new(Self::spawn_shell().map_err(|error| {
            io::Error::other(format!(
                "cannot start the watchdog process (it needs /bin/sh and a temporary file): {error}"
            ))
        })?);
        *running_watchdog = Arc::downgrade(&watchdog);
        Ok(watchdog)
    }

    fn spawn_shell() -> io::Result<Self> {
        let process_group_file = tempfile::tempfile()?;
        let shell = Command::new("/bin/sh")
            .args(["-c", WATCHDOG_SCRIPT, "sortie-watchdog", get_tag_variable()])
            .stdin(Stdio::piped())
            .stdout(process_group_file.try_clone()?)
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { shell, process_group_file, group_ids: Mutex::default() })
    }

    pub(super) fn register_group(&self, group_id: u32) {
        self.update_groups(|group_ids| group_ids.push(group_id));
    }

    pub(super) fn unregister_group(&self, group_id: u32) {
        self.update_groups(|group_ids| group_ids.retain(|&id| id != group_id));
    }

    fn update_groups(&self, update: impl FnOnce(&mut Vec<u32>)) {
        let mut group_ids = self.group_ids.lock().unwrap_or_else(PoisonError::into_inner);
        update(&mut group_ids);
        let line = format!("{}\n", group_ids.iter().format(" "));
        // A write error affects only the cleanup after a kill, so testing continues.
        let _ = self.process_group_file.write_all_at(line.as_bytes(), 0);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // These calls fail only if the shell has already terminated.
        let _ = self.shell.kill();
        let _ = self.shell.wait();
    }
}
