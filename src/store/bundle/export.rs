//! Writes sessions as a bundle. The same sessions produce the same bytes from any store.

use std::collections::BTreeSet;
use std::io::Write;

use serde::Serialize;

use super::writer::BundleWriter;
use crate::model::error::Result;
use crate::model::ids::{FindingId, SessionId};
use crate::model::session::SessionInfo;
use crate::plan::Snapshot;
use crate::store::columns::Json;
use crate::store::connection::Store;
use crate::store::entity::CharterStage;
use crate::store::finding_history::read_decisions;
use crate::store::format::item::{Item, SessionHeader};
use crate::store::query::query_all_rows;
use crate::store::row_ids::get_session_row_id;

/// The numbers of sessions and cases in a bundle.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct ExportCounts {
    #[serde(rename = "sessions")]
    pub session_count: u64,
    #[serde(rename = "cases")]
    pub case_count: u64,
}

/// Removes the plan's directory, which would reveal a user's paths and is meaningless elsewhere.
pub(super) fn strip_directory(snapshot: Snapshot) -> Snapshot {
    Snapshot { directory: ".".into(), ..snapshot }
}

impl Store {
    /// Writes the sessions with `session_ids` to `output`, oldest first, with their findings and
    /// charters. `include_queue` adds the charters that belong to no session.
    pub fn export_bundle(
        &self,
        session_ids: &[SessionId],
        include_queue: bool,
        output: impl Write,
    ) -> Result<ExportCounts> {
        self.run_read_transaction(|| {
            let (mut writer, mut counts) = (BundleWriter::new(output)?, ExportCounts::default());
            let (selected_ids, mut written_row_ids) =
                (BTreeSet::from_iter(session_ids), BTreeSet::new());
            let mut sessions = self.list_sessions()?;
            sessions.retain(|info| selected_ids.contains(&info.id));
            sessions.sort_by(|left, right| {
                (left.started_at, &left.id).cmp(&(right.started_at, &right.id))
            });
            for info in sessions {
                self.export_findings(&info.id, &mut written_row_ids, &mut writer)?;
                counts.case_count += self.export_session(info, &mut writer)?;
                counts.session_count += 1;
            }
            for charter in self.list_charters()? {
                let session =
                    charter.session.as_ref().filter(|_| charter.stage != CharterStage::Dropped);
                if session.map_or(include_queue, |session| selected_ids.contains(session)) {
                    writer.write_item(&Item::Charter(charter))?;
                }
            }
            writer.finish_bundle().map(|()| counts)
        })
    }

    /// Writes the findings of `session` that are not in `written_row_ids`, and adds them to it.
    fn export_findings(
        &self,
        session: &SessionId,
        written_row_ids: &mut BTreeSet<i64>,
        writer: &mut BundleWriter<impl Write>,
    ) -> Result<()> {
        let connection = self.get_connection();
        let session_row_id = get_session_row_id(connection, session)?;
        let sql =
            "SELECT id FROM findings JOIN sightings ON finding = id WHERE session = ? ORDER BY uid";
        for row_id in query_all_rows(connection, sql, [session_row_id], |row| row.get(0))? {
            if !written_row_ids.insert(row_id) {
                continue;
            }
            let sql = "SELECT uid, plan, opened, described, fault FROM findings WHERE id = ?";
            let (id, plan, opened_at, described_at, Json(details)): (FindingId, _, _, _, _) =
                connection.query_row(sql, [row_id], |row| row.try_into())?;
            let finding = Item::Finding { id: id.clone(), plan, opened_at, described_at, details };
            writer.write_item(&finding)?;
            for (timestamp, decision) in read_decisions(connection, row_id)? {
                writer.write_item(&Item::Decision {
                    finding_id: id.clone(),
                    timestamp,
                    decision,
                })?;
            }
        }
        Ok(())
    }

    /// Writes the lines of one session, and returns its case count.
    fn export_session(
        &self,
        info: SessionInfo,
        writer: &mut BundleWriter<impl Write>,
    ) -> Result<u64> {
        let (connection, id) = (self.get_connection(), &info.id.clone());
        let header = SessionHeader {
            // `imported`, `trusted` and `voided` are local to each store.
            info: SessionInfo { imported: false, trusted: false, voided: None, ..info },
            scopes: self.list_evidence_scopes(id)?,
            job_json: self.read_job_json(id)?,
            snapshot: strip_directory(self.get_snapshot(id)?),
        };
        writer.write_item(&Item::Session(Box::new(header)))?;
        for event in self.list_review_events(id)? {
            writer.write_item(&Item::Review(event))?;
        }
        let mut case_count = 0;
        self.for_each_case(id, 0, |record| {
            case_count += 1;
            writer.write_item(&Item::Case(record)).map(|()| true)
        })?;
        let sql =
            "SELECT uid, news, sightings.status, at FROM sightings JOIN findings ON finding = id
                   WHERE session = ? ORDER BY uid";
        let occurrences =
            query_all_rows(connection, sql, [get_session_row_id(connection, id)?], |row| {
                let (finding_id, kind, status, timestamp) = row.try_into()?;
                Ok(Item::Occurrence { finding_id, kind, status, timestamp })
            })?;
        let attributes = self.list_attributes(id)?.into_iter();
        let attributes = attributes.map(|(name, content)| Item::Attribute { name, content });
        let notes = self.list_notes(Some(id))?.into_iter().map(Item::Note);
        for item in occurrences.into_iter().chain(attributes).chain(notes) {
            writer.write_item(&item)?;
        }
        Ok(case_count)
    }
}
