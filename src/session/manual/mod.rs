//! The operations of a tester. Each is committed when it returns, and leaves the next case current.

mod exploration;
mod typed_value;
mod verdicts;

pub use exploration::Exploration;
pub use verdicts::ManualSession;
