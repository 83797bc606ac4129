//! The session engine: schedules cases, evaluates their observations and records the results.
//!
//! A [`Session`] pairs one scheduler with the context that all schedulers share. A program supplies
//! the observations through [`Session::run_session`], and a tester through [`ManualSession`]. The
//! read-only functions in [`query`] do not use the engine.

mod attempts;
mod baseline;
mod case_generator;
mod context;
mod coroutine;
mod current_case;
mod diagnosis;
mod engine;
mod finding_tracker;
mod hashing;
mod manual;
mod metadata;
mod mutation_score;
mod persistence_probe;
mod policy;
mod preferences;
pub mod query;
mod recheck;
mod recorder;
mod resume;
mod retry;
mod runner;
mod scheduler;
mod search;
mod start;
mod state;
#[cfg(test)]
mod tests;
mod triage;
mod verdict;

pub use case_generator::CaseGenerator;
pub use engine::Session;
pub use manual::{Exploration, ManualSession};
pub use metadata::{get_tester_name, resolve_build_label};
pub use mutation_score::record_mutation_score;
pub use runner::RunControl;
pub use state::progress::{MinimizationProgress, Phase, Progress};
