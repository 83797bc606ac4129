//! The record of every session, in SQLite. All SQL and all stored formats are in this module.

mod build_window;
mod bundle;
mod case_writer;
mod cases;
mod charters;
mod clock;
mod columns;
mod connection;
mod decisions;
mod entity;
mod finding_history;
mod findings;
pub mod format;
mod listing;
mod locking;
mod migration;
mod notes;
mod open;
mod partition_status;
mod query;
mod recording;
mod reviews;
mod row_ids;
mod sessions;
mod sqlite_error;
#[cfg(test)]
mod tests;
mod totals;
mod trend;
mod unverified_rejections;

pub use bundle::{ExportCounts, ImportCounts, is_bundle};
pub use clock::get_timestamp;
pub use connection::Store;
pub use entity::{
    Charter, CharterStage, Decision, EvidenceScope, Note, NoteKind, ReviewAction, ReviewEvent,
    SessionAttribute,
};
pub use finding_history::{FindingEvent, FindingEventKind};
pub use findings::FindingOccurrence;
pub use listing::SessionRow;
pub use open::locate_store;
pub use recording::Change;
pub use sessions::PlanVersion;
pub use trend::{DataResults, FirstOccurrence, StaticRun};
