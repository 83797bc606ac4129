//! Format 1. Its keys and names are released, so none of them may change.

pub mod case;
mod cause;
mod finding;
mod job;
mod line;
mod scalar;
mod session;
#[cfg(test)]
mod tests;
