//! The result of calling a target, before the plan's rules and output checks are applied.

use std::fmt::Display;
use std::time::Duration;

use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};

/// The output limit for an empty input: 32 MiB.
const BASE_OUTPUT_LIMIT: usize = 32 << 20;

#[derive(Debug, Clone)]
pub enum Reply {
    /// The target responded. Any rule can override the outcome.
    Response(Observation),
    /// The target printed a crash trace. Only a rule that reads text can override the outcome.
    CrashTrace(Observation),
    /// There is no response, as after a signal, a timeout or a skipped call. No rule applies.
    Final(Observation),
}

/// The result of one step of a call. The error is the reply that ends the call early.
pub type CallResult<T> = Result<T, Reply>;

impl Reply {
    pub fn new_broke(symptom: Symptom, message: impl Display) -> Self {
        Self::Final(make_observation(Observed::Broke, symptom, message))
    }

    pub fn new_blocked(symptom: Symptom, message: impl Display) -> Self {
        Self::Final(make_observation(Observed::Blocked, symptom, message))
    }

    /// Returns a skipped reply with `reason`, for a value that cannot be sent through its channel.
    pub fn from_skip_reason(reason: impl Display) -> Self {
        Self::Final(make_observation(Observed::Skipped, Symptom::Unsendable, reason))
    }

    /// Returns the reply that completes a cancelled work item.
    pub fn new_cancelled() -> Self {
        Self::new_blocked(Symptom::Cancelled, "")
    }

    /// Returns the reply for a call that a fault injector dropped.
    pub fn new_dropped() -> Self {
        Self::Final(Observation { output: Some(Value::text("")), ..Observed::Accepted.into() })
    }

    /// Returns the reply for a call that exceeded `timeout`, after the target wrote `stderr`.
    pub fn from_timeout(timeout: Duration, stderr: &[u8]) -> Self {
        let (timeout, stderr) =
            (humantime::format_duration(timeout), String::from_utf8_lossy(stderr));
        Self::new_broke(Symptom::Timeout, format!("no response in {timeout}\n{stderr}"))
    }

    /// Returns the reply for a target that wrote more than `output_limit` bytes.
    pub fn from_exceeded_output_limit(output_limit: usize) -> Self {
        let message = format!("stopped after {} MiB of output", output_limit >> 20);
        Self::new_broke(Symptom::OutputLimitExceeded, message)
    }

    pub fn observation(&self) -> &Observation {
        let (Self::Response(observation)
        | Self::CrashTrace(observation)
        | Self::Final(observation)) = self;
        observation
    }

    pub fn observation_mut(&mut self) -> &mut Observation {
        let (Self::Response(observation)
        | Self::CrashTrace(observation)
        | Self::Final(observation)) = self;
        observation
    }

    pub fn into_observation(self) -> Observation {
        let (Self::Response(observation)
        | Self::CrashTrace(observation)
        | Self::Final(observation)) = self;
        observation
    }
}

pub fn make_observation(
    observed: Observed,
    symptom: Symptom,
    message: impl Display,
) -> Observation {
    Observation { symptom, message: message.to_string(), ..observed.into() }
}

/// Returns the output of `observation`, or empty text if it has none.
pub fn get_output_or_empty(observation: &Observation) -> Value {
    observation.output.clone().unwrap_or_else(|| Value::text(""))
}

/// Returns the maximum number of bytes that a target may write for `values`. The limit grows with
/// the size of `values`, because escaping can multiply that size.
pub fn compute_output_limit(values: &Values) -> usize {
    BASE_OUTPUT_LIMIT + 8 * values.count_bytes()
}
