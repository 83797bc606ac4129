//! Runs cases against the program under test: a command, a long-lived worker or an HTTP endpoint.
//!
//! A [`Target`] takes inputs and returns observations in the same order. Each job is a thread that
//! renders the plan's templates, calls the backend and classifies the reply. A kind of target is
//! one module in `backends` that implements the `Backend` trait.

mod backend;
mod backends;
mod build_label;
mod classifier;
mod crash;
mod environment;
mod executor;
mod fault_injector;
mod handle;
mod hook;
mod job;
mod output_checks;
mod program;
mod queue;
mod rate_limiter;
mod renderer;
mod reply;
mod sanitize;
mod secrets;
mod timeout;

pub use build_label::compute_build_label;
pub use classifier::is_launch_failure;
pub use crash::extract_error_summary;
pub use fault_injector::FaultInjector;
pub use handle::{MAX_JOBS, Target};
