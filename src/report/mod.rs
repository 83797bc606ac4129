//! Read-only views of a store, and the reports that are rendered from them.
//!
//! Each view is a data structure that the command line, the TUI and the reports share. No view runs
//! a command from a stored plan.

pub mod bug;
pub(crate) mod columns;
mod contents;
mod diff;
mod filter;
mod findings;
pub mod format;
mod html;
mod junit;
mod markdown;
mod overview;
mod signatures;
mod subject;
mod table;
pub mod tables;
mod trend;
mod xlsx;

pub use contents::ReportContents;
pub use diff::{CaseChange, Diff, FindingChange, PropertyChange};
pub use filter::{
    AreaTime, SessionFilter, contains_words, parse_day_end, parse_day_start, sum_time_by_area,
};
pub use findings::FindingRow;
pub use html::render_html;
pub use junit::render_junit;
pub use markdown::render_markdown;
pub use overview::{AreaStatus, Overview, PlanStatus};
pub use signatures::is_report;
pub use subject::ReportSubject;
pub use table::{Cell, Link, Table, Tone};
pub use trend::{BuildPoint, MAX_BUILDS, STALE_RUN_COUNT, StaticSet, Trend};
pub use xlsx::render_xlsx;
