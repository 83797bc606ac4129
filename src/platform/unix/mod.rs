//! The Unix implementation of the platform interface.

pub mod files;
mod orphans;
pub mod process;
pub mod shell;
pub mod signals;
pub mod watchdog;
