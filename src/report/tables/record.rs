//! Tables of recorded data: sessions, cases, findings, notes, time and charters.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{UNFOCUSED_LABEL, make_build_cell, make_finding_cell, make_session_cell};
use crate::model::case::Record;
use crate::model::finding::OccurrenceKind;
use crate::model::ids::{PartitionId, SessionId, shorten_id};
use crate::model::observation::Verdicts;
use crate::model::session::EndReason;
use crate::report::format::{format_case_input, format_day, format_duration, format_timestamp};
use crate::report::{AreaTime, Cell, FindingRow, Link, Table, Tone};
use crate::store::{Charter, FindingEvent, FindingEventKind, Note, SessionRow};

/// The maximum display width of a note, so that it fits in a spreadsheet cell.
const MAX_NOTE_WIDTH: usize = 8000;

fn make_optional_cell(text: Option<impl AsRef<str>>) -> Cell {
    text.map(|text| text.as_ref().into()).unwrap_or_default()
}

/// Formats whether the session is voided, open or reviewed, and any end reason other than
/// `complete`.
fn format_session_flags(row: &SessionRow) -> String {
    let end_reason = row
        .info
        .end_reason
        .map_or(Some("open"), |reason| (reason != EndReason::Complete).then(|| reason.into()));
    let flags = [
        row.info.voided.as_ref().map(|_| "voided"),
        end_reason,
        row.reviewer.as_ref().map(|_| "reviewed"),
    ];
    flags.into_iter().flatten().join(", ")
}

/// Builds the table of sessions with their totals.
pub fn build_session_table(rows: &[SessionRow]) -> Table {
    let make_row = |row: &SessionRow| {
        let (session_info, verdicts) = (&row.info, row.verdicts);
        let make_count_cell = |count: u64| {
            Cell::from(count).with_link((count > 0).then(|| Link::Session(session_info.id.clone())))
        };
        [
            make_session_cell(&session_info.id),
            Cell::from_escaped(format_timestamp(session_info.started_at)),
            Cell::from_untrusted(&session_info.plan, 32),
            make_build_cell(&session_info.plan, &session_info.build),
            Cell::from_untrusted(&session_info.tester, 24),
            Cell::from_escaped(session_info.kind),
            Cell::from_escaped(session_info.seed),
            make_count_cell(verdicts.pass),
            make_count_cell(verdicts.fail).with_tone_if_nonzero(Tone::Failure),
            make_count_cell(verdicts.blocked).with_tone_if_nonzero(Tone::Warning),
            make_count_cell(verdicts.skipped).with_tone_if_nonzero(Tone::Warning),
            make_count_cell(row.finding_count),
            make_count_cell(row.note_count),
            Cell::from_escaped(format_session_flags(row)),
            make_optional_cell(session_info.charter.as_ref()),
        ]
    };
    let columns = [
        "session", "started", "plan", "build", "tester", "kind", "seed", "pass", "fail", "blocked",
        "skipped", "findings", "notes", "marks", "charter",
    ];
    Table::new("Sessions", columns, rows.iter().map(make_row))
}

/// Builds the table of a session's verdict counts by partition.
pub fn build_verdict_table(partitions: &BTreeMap<Option<PartitionId>, Verdicts>) -> Table {
    let rows = partitions.iter().map(|(name, verdicts)| {
        let make_warning_cell =
            |case_count: u64| Cell::from(case_count).with_tone_if_nonzero(Tone::Warning);
        let name = name.as_deref().unwrap_or(UNFOCUSED_LABEL).into();
        [
            name,
            verdicts.pass.into(),
            Cell::from(verdicts.fail).with_tone_if_nonzero(Tone::Failure),
            make_warning_cell(verdicts.blocked),
            make_warning_cell(verdicts.skipped),
        ]
    });
    Table::new("Verdicts", ["partition", "pass", "fail", "blocked", "skipped"], rows)
}

/// Builds the table of findings, with minimal inputs truncated to `max_width`.
pub fn build_finding_table<'a>(
    rows: impl IntoIterator<Item = &'a FindingRow>,
    max_width: usize,
) -> Table {
    let make_row = |row: &FindingRow| {
        let finding = &row.finding;
        [
            make_finding_cell(&finding.id),
            finding.status.into(),
            make_optional_cell(finding.ticket.as_ref()),
            Cell::from_untrusted(&finding.plan, 32),
            row.partitions.join(", ").as_str().into(),
            row.first_occurrence
                .as_ref()
                .map(|occurrence| make_build_cell(&finding.plan, &occurrence.build))
                .unwrap_or_default(),
            Cell::from_escaped(row.describe_origin()),
            Cell::from_escaped(format_case_input(&finding.details.minimal_case, max_width)),
            Cell::from_prose(&finding.details.explanation, 400),
        ]
    };
    let columns = [
        "finding",
        "status",
        "ticket",
        "plan",
        "partitions",
        "first on",
        "found by",
        "minimal input",
        "cause",
    ];
    Table::new("Findings", columns, rows.into_iter().map(make_row))
}

/// Builds the table of the `events` of a finding of `plan`.
pub fn build_history_table(plan: &str, events: &[FindingEvent]) -> Table {
    let make_row = |FindingEvent { timestamp, kind: event }: &FindingEvent| match event {
        FindingEventKind::Occurrence {
            session: id, build: label, tester, kind, voided, ..
        } => {
            let tone = if *kind == OccurrenceKind::Fixed { Tone::Success } else { Tone::Failure };
            let kind = Cell::from_escaped(kind.to_string().replace('-', " "))
                .with_tone(if *voided { Tone::Muted } else { tone });
            let remark = make_optional_cell(voided.then_some("the session is voided"));
            [
                Cell::from_escaped(format_timestamp(*timestamp)),
                kind,
                tester.as_str().into(),
                make_build_cell(plan, label),
                make_session_cell(id),
                remark,
            ]
        }
        FindingEventKind::Decision(decision) => {
            let remark = decision.ticket.iter().chain(&decision.reason).join(": ");
            let event = Cell::from_escaped(format!("set to {}", decision.status));
            [
                Cell::from_escaped(format_timestamp(*timestamp)),
                event,
                decision.author.as_str().into(),
                Cell::default(),
                Cell::default(),
                remark.as_str().into(),
            ]
        }
    };
    Table::new(
        "History",
        ["when", "what", "who", "build", "session", "remark"],
        events.iter().map(make_row),
    )
}

/// Builds the table of `records` of the session `id`, with values truncated to `max_width`.
pub fn build_case_table(id: &SessionId, records: &[Record], max_width: usize) -> Table {
    let make_row = |record: &Record| {
        let (case, observation) = (&record.case, record.get_observation());
        [
            make_session_cell(id),
            Cell::from(record.index)
                .with_tone(Tone::Plain)
                .with_link(Link::Case { session: id.to_owned(), index: record.index }),
            record.get_verdict().map_or_else(|| Cell::from_escaped("waiting"), Cell::from),
            Cell::from_escaped(case.get_origin()),
            make_optional_cell(case.focus.as_ref()),
            Cell::from_escaped(format_case_input(case, max_width)),
            Cell::from_escaped(case.expectation.expected),
            make_optional_cell(observation.map(|observation| observation.format_outcome())),
            Cell::from_prose(observation.map_or("", |observation| observation.message.trim()), 200),
            record.finding.as_ref().map(make_finding_cell).unwrap_or_default(),
        ]
    };
    let columns = [
        "session",
        "case",
        "verdict",
        "origin",
        "partition",
        "input",
        "expected",
        "observed",
        "message",
        "finding",
    ];
    Table::new("Cases", columns, records.iter().map(make_row))
}

/// Builds the table of `notes`, with each note on one line.
pub fn build_note_table(notes: &[Note]) -> Table {
    let make_row = |note: &Note| {
        let case = note.case.map(|index| {
            Cell::from(index)
                .with_tone(Tone::Plain)
                .with_link(Link::Case { session: note.session.clone(), index })
        });
        [
            make_session_cell(&note.session),
            case.unwrap_or_default(),
            Cell::from_escaped(format_timestamp(note.written_at)),
            note.author.as_str().into(),
            Cell::from_escaped(note.kind),
            Cell::from_prose(&note.text.lines().join(" ¶ "), MAX_NOTE_WIDTH),
            note.attachments.join(", ").as_str().into(),
        ]
    };
    Table::new(
        "Notes",
        ["session", "case", "written", "author", "kind", "text", "attached"],
        notes.iter().map(make_row),
    )
}

/// Builds the table of time spent by area.
pub fn build_time_table(areas: &[AreaTime]) -> Table {
    let rows = areas.iter().map(|AreaTime { area, sessions: session_count, time }| {
        let [setup, testing, investigating, total] =
            [time.setup_ms, time.testing_ms, time.investigating_ms, time.compute_total_ms()]
                .map(|duration_ms| Cell::from_escaped(format_duration(duration_ms)));
        [
            area.as_deref().unwrap_or("(no area)").into(),
            (*session_count).into(),
            setup,
            testing,
            investigating,
            total,
        ]
    });
    Table::new(
        "Time by area",
        ["area", "sessions", "setup", "testing", "investigating", "total"],
        rows,
    )
}

pub fn build_charter_table(charters: &[Charter]) -> Table {
    let rows = charters.iter().map(|charter| {
        [
            shorten_id(&charter.id).into(),
            Cell::from_escaped(charter.stage),
            Cell::from_escaped(format_day(charter.queued_at)),
            charter.author.as_str().into(),
            make_optional_cell(charter.tester.as_ref()),
            charter.session.as_ref().map(make_session_cell).unwrap_or_default(),
            make_optional_cell(charter.plan.as_ref()),
            charter.text.as_str().into(),
        ]
    });
    Table::new(
        "Charters",
        ["charter", "stage", "queued", "by", "tester", "session", "plan", "text"],
        rows,
    )
}
