//! Limits the rate at which cases start, over all jobs.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::timeout::{CANCEL_CHECK_INTERVAL, CancelCheck};

#[derive(Debug)]
pub struct RateLimiter {
    interval: Duration,
    next_slot: Mutex<Instant>,
}

impl RateLimiter {
    /// Allows at most `rate` slots per second, or any number if `rate` is `None`.
    pub fn new(rate: Option<f64>) -> Self {
        let interval = rate.and_then(|rate| Duration::try_from_secs_f64(rate.recip()).ok());
        Self { interval: interval.unwrap_or_default(), next_slot: Mutex::new(Instant::now()) }
    }

    /// Blocks until the next slot, or until `is_cancelled` returns true.
    pub fn acquire_slot(&self, is_cancelled: CancelCheck) {
        while !is_cancelled() {
            let mut next_slot = self.next_slot.lock().unwrap_or_else(PoisonError::into_inner);
            let now = Instant::now();
            if *next_slot <= now {
                *next_slot = now + self.interval;
                return;
            }
            let remaining_time = *next_slot - now;
            drop(next_slot);
            std::thread::sleep(remaining_time.min(CANCEL_CHECK_INTERVAL));
        }
    }

    /// Postpones the next slot until at least `delay` from now, as `Retry-After` requests.
    pub fn delay_next_slot(&self, delay: Duration) {
        let mut next_slot = self.next_slot.lock().unwrap_or_else(PoisonError::into_inner);
        *next_slot = (*next_slot).max(Instant::now() + delay);
    }
}
