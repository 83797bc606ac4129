//! Timestamps as the store records them: milliseconds since the Unix epoch.

/// Returns the current timestamp.
pub fn get_timestamp() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

/// Returns the current timestamp, or `previous_timestamp + 1` if that is later, as when another
/// machine's clock was ahead.
pub(super) fn get_timestamp_after(previous_timestamp: Option<i64>) -> i64 {
    get_timestamp().max(
        previous_timestamp
            .map_or(i64::MIN, |previous_timestamp| previous_timestamp.saturating_add(1)),
    )
}
