//! Builds the table of each view, which the terminal and all report formats share.

mod evidence;
mod record;

use super::format::format_build_label;
use super::{Cell, Link};
use crate::model::ids::{FindingId, SessionId, shorten_id};

pub use evidence::{
    build_area_table, build_coverage_table, build_diff_tables, build_partition_table,
    build_plan_table, build_static_set_table, build_trend_table, format_remark,
};
pub use record::{
    build_case_table, build_charter_table, build_finding_table, build_history_table,
    build_note_table, build_session_table, build_time_table, build_verdict_table,
};

/// The partition label for cases that have no focus partition.
pub(super) const UNFOCUSED_LABEL: &str = "(no single partition)";

fn make_session_cell(id: &SessionId) -> Cell {
    Cell::from(shorten_id(id)).with_link(Link::Session(id.to_owned()))
}

fn make_finding_cell(id: &FindingId) -> Cell {
    Cell::from(shorten_id(id)).with_link(Link::Finding(id.to_owned()))
}

pub(super) fn make_build_link(plan: &str, build: &str) -> Link {
    Link::Build { plan: plan.to_owned(), build: build.to_owned() }
}

fn make_build_cell(plan: &str, label: &str) -> Cell {
    Cell::from_untrusted(format_build_label(label), 40).with_link(make_build_link(plan, label))
}
