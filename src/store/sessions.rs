//! Inserts and reads sessions, with their plan snapshots, jobs and attributes.

use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::charters::link_charter;
use super::clock::get_timestamp;
use super::columns::Json;
use super::connection::Store;
use super::entity::{EvidenceScope, SessionAttribute};
use super::format::codec::{Stored, encode_json};
use super::query::{query_all_rows, row_struct};
use super::row_ids::{IdTable, get_session_row_id, resolve_id_prefix};
use crate::model::error::{Error, Result};
use crate::model::ids::SessionId;
use crate::model::job::Job;
use crate::model::seed::Seed;
use crate::model::session::{EndReason, SessionInfo, SessionKind, TimeSpent};
use crate::plan::Snapshot;

/// A version of a plan file that local sessions have used.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PlanVersion {
    pub directory: String,
    pub file: String,
    pub text: String,
    /// Whether those sessions found a finding that is neither fixed nor closed.
    pub has_open_findings: bool,
}

row_struct! {
    pub(super) struct SessionInfoRow {
        id: SessionId = "uid",
        plan: String = "plan",
        build: String = "build",
        seed: Seed = "seed",
        kind: SessionKind = "kind",
        charter: Option<String> = "charter",
        areas: Json<Vec<String>> = "areas",
        tester: String = "tester",
        tool_version: String = "tool_version",
        unicode_version: String = "unicode_version",
        started_at: i64 = "started",
        updated_at: i64 = "updated",
        end_reason: Option<EndReason> = "ending",
        setup_ms: u64 = "setup_ms",
        testing_ms: u64 = "testing_ms",
        investigating_ms: u64 = "investigating_ms",
        is_imported: bool = "imported",
        is_trusted: bool = "trusted",
        void_reason: Option<String> = "voided",
    }
}

/// Reads [`SessionInfoRow::COLUMNS`], which begin at `first_index` of `row`.
pub(super) fn read_session_info(row: &Row, first_index: usize) -> rusqlite::Result<SessionInfo> {
    let row = SessionInfoRow::from_row(row, first_index)?;
    let SessionInfoRow { setup_ms, testing_ms, investigating_ms, .. } = row;
    Ok(SessionInfo {
        id: row.id,
        plan: row.plan,
        build: row.build,
        seed: row.seed,
        kind: row.kind,
        charter: row.charter,
        areas: row.areas.0,
        tester: row.tester,
        tool_version: row.tool_version,
        unicode_version: row.unicode_version,
        started_at: row.started_at,
        updated_at: row.updated_at,
        end_reason: row.end_reason,
        time: TimeSpent { setup_ms, testing_ms, investigating_ms },
        imported: row.is_imported,
        trusted: row.is_trusted,
        voided: row.void_reason,
    })
}

/// Inserts a session, and returns its row id. `job_json` is the job in its stored form.
pub(super) fn insert_session(
    connection: &Connection,
    info: &SessionInfo,
    snapshot: &Snapshot,
    job_json: &str,
    scopes: &[EvidenceScope],
) -> Result<i64> {
    let snapshot_json = encode_json(snapshot)?;
    let digest = blake3::hash(snapshot_json.as_bytes()).to_string();
    connection.execute(
        "INSERT OR IGNORE INTO snapshots (digest, content) VALUES (?, ?)",
        [&digest, &snapshot_json],
    )?;
    connection.execute(
        "INSERT INTO sessions (uid, plan, build, seed, kind, charter, areas, tester, tool_version, unicode_version,
             started, updated, ending, setup_ms, testing_ms, investigating_ms, imported, trusted, voided, job, snapshot)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, (SELECT id FROM snapshots WHERE digest = ?))",
        params![
            info.id, info.plan, info.build, info.seed, info.kind, info.charter, Json(&info.areas), info.tester,
            info.tool_version, info.unicode_version, info.started_at, info.updated_at, info.end_reason, info.time.setup_ms,
            info.time.testing_ms, info.time.investigating_ms, info.imported, info.trusted, info.voided, job_json, digest,
        ],
    )?;
    let session_row_id = connection.last_insert_rowid();
    for EvidenceScope { name, definition, population_size, .. } in scopes {
        let sql = "INSERT INTO pools (plan, name, definition, build, deck) VALUES (?, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET deck = deck RETURNING id";
        let population_size = population_size.map(|size| size.to_string());
        let scope_row_id: i64 = connection.prepare_cached(sql)?.query_row(
            params![info.plan, name, definition, info.build, population_size],
            |row| row.get(0),
        )?;
        let sql = "INSERT OR IGNORE INTO session_pools VALUES (?, ?)";
        connection.prepare_cached(sql)?.execute([session_row_id, scope_row_id])?;
    }
    Ok(session_row_id)
}

pub(super) fn upsert_attribute(
    connection: &Connection,
    session_row_id: i64,
    name: &str,
    attribute: &SessionAttribute,
) -> Result<()> {
    let sql = "INSERT OR REPLACE INTO conclusions VALUES (?, ?, ?)";
    connection.execute(sql, params![session_row_id, name, Json(attribute)])?;
    Ok(())
}

const SELECT_JOB_SQL: &str = "SELECT job FROM sessions WHERE uid = ?";

impl Store {
    /// Commits a new session, before its first case is sent.
    pub fn begin_session(
        &self,
        info: &SessionInfo,
        snapshot: &Snapshot,
        job: &Job,
        scopes: &[EvidenceScope],
    ) -> Result<()> {
        self.run_write_transaction(|connection| {
            insert_session(connection, info, snapshot, &encode_json(job)?, scopes)?;
            link_charter(connection, info)
        })
    }

    fn query_sessions(&self, clauses: &str, params: impl Params) -> Result<Vec<SessionInfo>> {
        let sql = format!("SELECT {} FROM sessions {clauses}", SessionInfoRow::COLUMNS);
        query_all_rows(self.get_connection(), &sql, params, |row| read_session_info(row, 0))
    }

    /// Returns every session, newest first.
    pub fn list_sessions(&self) -> Result<Vec<SessionInfo>> {
        self.query_sessions("ORDER BY started DESC, id DESC", [])
    }

    /// Returns the session that `selector` names: a unique prefix of its id, or `last`.
    pub fn get_session(&self, selector: &str) -> Result<SessionInfo> {
        let mut sessions = if selector.eq_ignore_ascii_case("last") {
            self.query_sessions("ORDER BY started DESC, id DESC LIMIT 1", [])?
        } else {
            let id = resolve_id_prefix(self.get_connection(), IdTable::Sessions, selector)?;
            self.query_sessions("WHERE uid = ?", [id])?
        };
        sessions.pop().ok_or_else(|| {
            Error::new("there are no sessions in this store")
                .with_help("start one with `sortie run` or `sortie open`")
        })
    }

    /// Returns the copy of the plan that `session` used.
    pub fn get_snapshot(&self, session: &SessionId) -> Result<Snapshot> {
        self.read_json_column(
            "SELECT content FROM snapshots JOIN sessions ON snapshot = snapshots.id WHERE uid = ?",
            session,
        )
    }

    /// Returns the versions of `plan` that local sessions read from a file. Replays are excluded,
    /// because they can run a stored plan in any directory.
    pub fn list_plan_versions(&self, plan: &str) -> Result<Vec<PlanVersion>> {
        let sql = "SELECT content ->> 'dir', content ->> 'file', content ->> 'text', is_open FROM snapshots JOIN (
                       SELECT snapshot, max(EXISTS (
                           SELECT 1 FROM sightings JOIN findings ON finding = findings.id
                           WHERE session = sessions.id AND news <> 'fixed'
                           AND findings.status NOT IN ('fixed', 'not-a-bug'))) AS is_open
                       FROM sessions WHERE plan = ? AND kind <> 'replay' AND NOT imported AND voided IS NULL
                       GROUP BY snapshot
                   ) ON snapshot = snapshots.id";
        query_all_rows(self.get_connection(), sql, [plan], |row| {
            let (directory, file, text, has_open_findings) = row.try_into()?;
            Ok(PlanVersion { directory, file, text, has_open_findings })
        })
    }

    /// Returns the partitions of `session`, as its plan defined them.
    pub fn list_evidence_scopes(&self, session: &SessionId) -> Result<Vec<EvidenceScope>> {
        let connection = self.get_connection();
        let sql = "SELECT name, definition, deck FROM pools JOIN session_pools ON pool = id WHERE session = ? ORDER BY name";
        query_all_rows(connection, sql, [get_session_row_id(connection, session)?], |row| {
            let (name, definition, population_size): (_, _, Option<String>) = row.try_into()?;
            let population_size = population_size.and_then(|size| size.parse().ok());
            Ok(EvidenceScope { name, definition, population_size, is_unsent: false })
        })
    }

    /// Returns the job that `session` was started with.
    pub fn get_job(&self, session: &SessionId) -> Result<Job> {
        self.read_json_column(SELECT_JOB_SQL, session)
    }

    /// Returns the job of `session` in its stored form.
    pub(super) fn read_job_json(&self, session: &SessionId) -> Result<serde_json::Value> {
        self.read_json_column(SELECT_JOB_SQL, session)
    }

    fn read_json_column<T: Stored>(&self, sql: &str, session: &SessionId) -> Result<T> {
        Ok(self.get_connection().query_row(sql, [session], |row| row.get::<_, Json<T>>(0))?.0)
    }

    /// Returns the attributes of `session` with their names, in the order in which they were
    /// recorded.
    pub fn list_attributes(&self, session: &SessionId) -> Result<Vec<(String, SessionAttribute)>> {
        let connection = self.get_connection();
        let sql = "SELECT name, content FROM conclusions WHERE session = ? ORDER BY rowid";
        query_all_rows(connection, sql, [get_session_row_id(connection, session)?], |row| {
            let (name, Json(attribute)) = row.try_into()?;
            Ok((name, attribute))
        })
    }

    /// Returns the seed that continues after the last draw of the newest local session of `plan`.
    pub fn compute_next_seed(&self, plan: &str) -> Result<Option<Seed>> {
        let sql = "SELECT seed, last_draw FROM sessions WHERE plan = ? AND kind IN ('run', 'manual') AND NOT imported
                   ORDER BY started DESC, id DESC LIMIT 1";
        let newest_row: Option<(Seed, Option<u64>)> =
            self.get_connection().query_row(sql, [plan], |row| row.try_into()).optional()?;
        Ok(newest_row.map(|(seed, last_draw_index)| Seed {
            start: last_draw_index.map_or(seed.start, |draw_index| draw_index + 1),
            ..seed
        }))
    }

    /// Replaces the time that `session` has spent on each activity.
    pub fn set_time(&self, session: &SessionId, time: TimeSpent) -> Result<()> {
        let sql = "UPDATE sessions SET setup_ms = ?, testing_ms = ?, investigating_ms = ?,
                   updated = max(?, updated + 1) WHERE uid = ?";
        let TimeSpent { setup_ms, testing_ms, investigating_ms } = time;
        self.run_write_transaction(|connection| {
            connection.execute(
                sql,
                params![setup_ms, testing_ms, investigating_ms, get_timestamp(), session],
            )?;
            Ok(())
        })
    }

    /// Records that the user has agreed to run the target of the imported `session`.
    pub fn mark_session_trusted(&self, session: &SessionId) -> Result<()> {
        let sql = "UPDATE sessions SET trusted = 1 WHERE uid = ?";
        self.run_write_transaction(|connection| Ok(connection.execute(sql, [session]).map(drop)?))
    }
}
