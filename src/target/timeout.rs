//! Timeouts and cancellation for polling loops.

use std::time::{Duration, Instant};

/// The maximum time that a job blocks before it checks for cancellation.
pub const CANCEL_CHECK_INTERVAL: Duration = Duration::from_millis(20);

/// The maximum time that is counted between two clock readings. A longer interval means that sortie
/// was suspended.
const MAX_CLOCK_STEP: Duration = Duration::from_millis(250);

/// A callback that returns true if the current operation is cancelled.
pub type CancelCheck<'a> = &'a dyn Fn() -> bool;

/// A timeout that excludes the time during which sortie is suspended, as by Ctrl-Z or system sleep.
#[derive(Debug)]
pub struct Countdown {
    remaining_time: Duration,
    updated_at: Instant,
}

impl Countdown {
    pub fn new(timeout: Duration) -> Self {
        Self { remaining_time: timeout, updated_at: Instant::now() }
    }

    /// Returns the timeout for the next poll, or `None` if the overall timeout has expired.
    pub fn compute_poll_timeout(&mut self) -> Option<Duration> {
        let now = Instant::now();
        self.remaining_time =
            self.remaining_time.saturating_sub((now - self.updated_at).min(MAX_CLOCK_STEP));
        self.updated_at = now;
        (!self.remaining_time.is_zero()).then(|| self.remaining_time.min(CANCEL_CHECK_INTERVAL))
    }
}
