//! Finds and kills descendants that left their process group, as daemons do.
//!
//! Descendants are identified by an inherited environment variable. Reading it requires the `/proc`
//! file system of Linux; on other systems no process is found.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::FileExt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process};

/// The minimum time within which sequentially allocated process ids are assumed not to wrap around.
const MIN_PID_WRAP_TIME: Duration = Duration::from_secs(1);

/// The maximum number of process ids to probe individually. For more, listing `/proc` is cheaper.
const MAX_PROBED_PIDS: i32 = 64;

/// The maximum number of scans per tag. The scan is repeated because an orphan may fork during a
/// scan.
const MAX_SCAN_ROUNDS: usize = 100;

/// Returns the name of the tag's environment variable. The name is unique to this process, so a
/// sortie that runs as a target adds its own tag and does not overwrite the inherited one.
pub fn get_tag_variable() -> &'static str {
    static NAME: LazyLock<String> =
        LazyLock::new(|| format!("SORTIE_CHILD_{:016X}", RandomState::new().hash_one(())));
    &NAME
}

/// Identifies one child process and all its descendants.
#[derive(Debug)]
pub struct ProcessTag {
    id: u64,
    created_at: Instant,
}

impl ProcessTag {
    pub fn new() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), created_at: Instant::now() }
    }

    /// Returns the value of the tag's environment variable.
    pub fn to_variable_value(&self) -> String {
        self.id.to_string()
    }

    /// Kills every process that has this tag. `child_pid` is the id of the first tagged process.
    pub fn kill_tagged_processes(&self, child_pid: Pid) {
        let entry = format!("{}={}\0", get_tag_variable(), self.id);
        let is_tagged = |pid: &i32| {
            fs::read(format!("/proc/{pid}/environ"))
                .is_ok_and(|environment_block| environment_block.contains_str(&entry))
        };
        for _ in 0..MAX_SCAN_ROUNDS {
            let candidates = self.list_candidate_pids(child_pid.as_raw_pid());
            let tagged_pids = candidates.into_iter().filter(is_tagged).filter_map(Pid::from_raw);
            if tagged_pids.filter(|&pid| kill_process(pid, Signal::KILL).is_ok()).count() == 0 {
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Returns a superset of the ids of the processes that started after `child_pid`. After a short
    /// case, the list is usually empty.
    fn list_candidate_pids(&self, child_pid: i32) -> Vec<i32> {
        match read_last_pid() {
            Some(last_pid)
                if self.created_at.elapsed() < MIN_PID_WRAP_TIME
                    && (0..MAX_PROBED_PIDS).contains(&(last_pid - child_pid)) =>
            {
                (child_pid + 1..=last_pid).collect()
            }
            _ => fs::read_dir("/proc")
                .into_iter()
                .flatten()
                .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
                .collect(),
        }
    }
}

/// Returns the most recently allocated process id.
fn read_last_pid() -> Option<i32> {
    static LOADAVG: LazyLock<Option<File>> = LazyLock::new(|| File::open("/proc/loadavg").ok());
    let mut line = [0; 128];
    let length = LOADAVG.as_ref()?.read_at(&mut line, 0).ok()?;
    line[..length].fields().last()?.to_str().ok()?.parse().ok()
}
