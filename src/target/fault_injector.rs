//! The interface for injecting faults between sortie and a target.

use crate::model::case::Input;
use crate::model::value::Value;

/// Alters the input or output of a target, to measure whether a plan detects the fault.
///
/// `echo`, `check` and `reference` still use the original input.
pub trait FaultInjector: std::fmt::Debug + Send + Sync {
    /// Returns the input to send instead of `input`. `None` drops the call, which then counts as
    /// accepted with empty output.
    fn mutate_input(&self, input: &Input) -> Option<Input> {
        Some(input.clone())
    }

    /// Returns the output to observe instead of the target's `output`.
    fn mutate_output(&self, _input: &Input, output: Value) -> Value {
        output
    }
}
