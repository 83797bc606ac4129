//! Measures the tester's time in a session between key presses, per activity.

use std::time::{Duration, Instant};

use super::engine::SessionView;
use crate::model::session::{Activity, TimeSpent};

/// The maximum interval between two key presses that is counted. A longer interval is discarded
/// entirely.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// The interval between saves of the recorded time.
const SAVE_INTERVAL: Duration = Duration::from_secs(15);

/// A timer operation requested by the tester.
#[derive(Debug, Clone, Copy)]
pub enum TimerCommand {
    Pause(bool),
    Correct(TimeSpent),
}

/// The timer values shown in the session line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimerDisplay {
    pub minutes: u64,
    /// The reason why the timer is stopped, or `None` if it is running.
    pub stop_reason: Option<&'static str>,
}

#[derive(Debug)]
pub struct Timer {
    now: Instant,
    last_key_time: Instant,
    last_save_time: Instant,
    /// True only for a manual session. An automated session measures its own time.
    is_enabled: bool,
    is_paused: bool,
    has_unsaved_time: bool,
    time_spent: TimeSpent,
    /// The total time of all predecessor sessions, in milliseconds.
    previous_sessions_ms: u64,
}

impl Timer {
    pub fn new(now: Instant) -> Self {
        let time_spent = TimeSpent::default();
        Self {
            now,
            last_key_time: now,
            last_save_time: now,
            is_enabled: false,
            is_paused: false,
            has_unsaved_time: false,
            time_spent,
            previous_sessions_ms: 0,
        }
    }

    /// Resets the timer for the session `view`, or disables it if `view` is `None`.
    pub fn reset_session_time(&mut self, view: Option<&SessionView>) {
        // The predecessor session's time is not saved yet, so a successor session reads it from
        // `self.time_spent`.
        let compute_previous_ms = |view: &SessionView| {
            if view.is_successor {
                self.previous_sessions_ms + self.time_spent.compute_total_ms()
            } else {
                view.previous_sessions_ms
            }
        };
        *self = Self {
            is_enabled: view.is_some_and(SessionView::is_manual),
            time_spent: view.map(|view| view.info.time).unwrap_or_default(),
            previous_sessions_ms: view.map_or(0, compute_previous_ms),
            ..Self::new(self.now)
        };
    }

    pub fn set_clock(&mut self, now: Instant) {
        self.now = now;
    }

    /// Adds the time since the last key press to `activity`.
    pub fn record_elapsed_time(&mut self, activity: Activity) {
        let elapsed_ms = self.compute_unrecorded_ms();
        *self.time_spent.get_ms_mut(activity) += elapsed_ms;
        self.has_unsaved_time |= elapsed_ms > 0;
        self.last_key_time = self.now;
    }

    pub fn apply_command(&mut self, command: TimerCommand) {
        match command {
            TimerCommand::Pause(is_paused) => self.is_paused = is_paused,
            TimerCommand::Correct(time_spent) => {
                (self.time_spent, self.has_unsaved_time) = (time_spent, true)
            }
        }
    }

    pub fn is_paused(&self) -> bool {
        self.is_paused
    }

    pub fn time_spent(&self) -> TimeSpent {
        self.time_spent
    }

    pub fn compute_display(&self) -> TimerDisplay {
        let minutes = (self.previous_sessions_ms
            + self.time_spent.compute_total_ms()
            + self.compute_unrecorded_ms())
            / 60_000;
        let idle_reason =
            (self.is_enabled && self.now - self.last_key_time > IDLE_TIMEOUT).then_some("away");
        TimerDisplay { minutes, stop_reason: self.is_paused.then_some("paused").or(idle_reason) }
    }

    pub fn is_save_due(&self) -> bool {
        self.has_unsaved_time && self.now - self.last_save_time >= SAVE_INTERVAL
    }

    /// Returns the recorded time if it has changed since the last call, and marks it as saved.
    pub fn take_unsaved_time(&mut self) -> Option<TimeSpent> {
        self.last_save_time = self.now;
        std::mem::take(&mut self.has_unsaved_time).then_some(self.time_spent)
    }

    fn compute_unrecorded_ms(&self) -> u64 {
        let elapsed_time = self.now - self.last_key_time;
        if self.is_enabled && !self.is_paused && elapsed_time <= IDLE_TIMEOUT {
            elapsed_time.as_millis() as u64
        } else {
            0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_enabled_timer() -> Timer {
        Timer { is_enabled: true, ..Timer::new(Instant::now()) }
    }

    fn advance_clock(timer: &mut Timer, minutes: u64) {
        timer.set_clock(timer.now + Duration::from_secs(minutes * 60));
    }

    #[test]
    fn elapsed_time_is_recorded_per_activity() {
        let mut timer = create_enabled_timer();
        for (minutes, activity) in
            [(2, Activity::Setup), (3, Activity::Testing), (4, Activity::Investigating)]
        {
            advance_clock(&mut timer, minutes);
            timer.record_elapsed_time(activity);
        }
        let time_spent =
            TimeSpent { setup_ms: 120_000, testing_ms: 180_000, investigating_ms: 240_000 };
        assert_eq!(
            (timer.take_unsaved_time(), timer.take_unsaved_time()),
            (Some(time_spent), None)
        );
    }

    #[test]
    fn interval_longer_than_idle_timeout_is_not_counted() {
        let mut timer = create_enabled_timer();
        advance_clock(&mut timer, 9);
        assert_eq!(timer.compute_display(), TimerDisplay { minutes: 9, stop_reason: None });
        advance_clock(&mut timer, 2);
        assert_eq!(timer.compute_display(), TimerDisplay { minutes: 0, stop_reason: Some("away") });
        timer.record_elapsed_time(Activity::Testing);
        assert_eq!(timer.time_spent().compute_total_ms(), 0);
    }

    #[test]
    fn paused_time_is_not_counted() {
        let mut timer = create_enabled_timer();
        timer.apply_command(TimerCommand::Pause(true));
        advance_clock(&mut timer, 3);
        timer.record_elapsed_time(Activity::Testing);
        timer.apply_command(TimerCommand::Pause(false));
        advance_clock(&mut timer, 1);
        assert_eq!(timer.compute_display(), TimerDisplay { minutes: 1, stop_reason: None });
    }
}
