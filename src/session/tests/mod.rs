//! Tests that drive the engine in process, with observations that the test supplies.

mod blocked_cases;
mod simulation;
