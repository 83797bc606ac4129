//! The signals that interrupt or suspend sortie.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_current_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use crate::model::error::Result;

/// The base of signal exit codes: by convention, the exit code is this value plus the signal
/// number.
pub(super) const SIGNAL_EXIT_CODE_BASE: i32 = 128;

/// Minimum time after the first signal before another one forces an exit. Process supervisors send
/// several signals at once, and those must not skip the cleanup.
const FORCE_EXIT_DELAY: Duration = Duration::from_secs(2);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Installs the handler for SIGINT, SIGTERM and SIGHUP once, and returns the flag that it sets.
///
/// Another signal, two seconds or more after the first, terminates the process immediately.
pub fn install_interrupt_handler() -> Result<&'static AtomicBool> {
    static INSTALLED: OnceLock<Result<()>> = OnceLock::new();
    INSTALLED.get_or_init(spawn_signal_thread).clone().map(|()| &INTERRUPTED)
}

/// Returns true if the interrupt handler is installed and has received a signal.
pub fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::Relaxed)
}

fn spawn_signal_thread() -> Result<()> {
    let hangup_signal = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup_signal))?;
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        let mut first_signal_at = None;
        for signal in signals.forever() {
            INTERRUPTED.store(true, Ordering::Relaxed);
            if first_signal_at.get_or_insert_with(Instant::now).elapsed() >= FORCE_EXIT_DELAY {
                low_level::exit(SIGNAL_EXIT_CODE_BASE + signal);
            }
        }
    })?;
    Ok(())
}

/// Returns true if `signal` was inherited as ignored, as under `nohup`. Always false without the
/// `/proc` file system of Linux.
fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok())
        .is_some_and(|mask| (mask >> (signal - 1)) & 1 == 1)
}

/// Suspends the process group, as Ctrl-Z does outside raw mode, and returns when it is resumed.
pub fn suspend_process() -> Result<()> {
    Ok(kill_current_process_group(Signal::TSTP).map_err(std::io::Error::from)?)
}

/// Returns a name such as `SIGSEGV`, or `signal 64` if `signal` has none. Finding ids depend on
/// this text.
pub(super) fn format_signal(signal: i32) -> String {
    low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), String::from)
}
