//! The working types of the store's records other than sessions, cases and findings.
//!
//! Their `Serialize` implementations produce `--json` output. The stored forms are in `format`.

use std::path::Path;

use serde::Serialize;

use super::clock::get_timestamp;
use crate::model::error::{Error, Result};
use crate::model::finding::FindingStatus;
use crate::model::ids::{PartitionId, SessionId, generate_id};
use crate::model::string_enum;

/// A partition with its definition hash: the key by which evidence is grouped on a build.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EvidenceScope {
    pub name: PartitionId,
    pub definition: String,
    /// The population size, if it is finite.
    pub population_size: Option<u128>,
    /// Whether the partition's field is never sent to the target. This is derived from the plan,
    /// and not stored.
    pub is_unsent: bool,
}

/// A named result of a session other than a finding, such as the coverage of a sweep.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SessionAttribute {
    /// The result as a sentence.
    #[serde(rename = "text")]
    pub text: String,
    /// The result as structured data.
    #[serde(rename = "data", skip_serializing_if = "serde_json::Value::is_null")]
    pub data: serde_json::Value,
}

/// A status that a user assigned to a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Decision {
    #[serde(rename = "author")]
    pub author: String,
    #[serde(rename = "status")]
    pub status: FindingStatus,
    #[serde(rename = "ticket")]
    pub ticket: Option<String>,
    #[serde(rename = "reason")]
    pub reason: Option<String>,
}

string_enum! {
    /// A review action on a session, or its reversal.
    pub enum ReviewAction {
        Reviewed,
        Unreviewed,
        /// The session's passes no longer count as evidence. Its findings remain.
        Voided,
        Restored,
    }
}

/// A review action with its author, reason and timestamp.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ReviewEvent {
    #[serde(rename = "act")]
    pub action: ReviewAction,
    #[serde(rename = "author")]
    pub author: String,
    #[serde(rename = "reason")]
    pub reason: Option<String>,
    #[serde(rename = "at")]
    pub timestamp: i64,
}

string_enum! {
    /// The category of a note.
    pub enum NoteKind {
        Note,
        Bug,
        Question,
        Idea,
        /// The tester's summary on closing the session.
        Debrief,
        /// A reviewer's comment.
        Comment,
    }
}

/// Text that is attached to a session, and optionally to one of its cases.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Note {
    #[serde(rename = "id")]
    pub id: String,
    #[serde(rename = "session")]
    pub session: SessionId,
    /// The index of the case that the note is attached to.
    #[serde(rename = "case")]
    pub case: Option<u64>,
    #[serde(rename = "kind")]
    pub kind: NoteKind,
    #[serde(rename = "text")]
    pub text: String,
    /// The paths of attached files.
    #[serde(rename = "attachments")]
    pub attachments: Vec<String>,
    #[serde(rename = "author")]
    pub author: String,
    #[serde(rename = "written")]
    pub written_at: i64,
    #[serde(rename = "changed")]
    pub changed_at: i64,
}

impl Note {
    /// Creates a note with the current timestamp and no case.
    pub fn new(session: &SessionId, kind: NoteKind, text: String, author: String) -> Result<Self> {
        let timestamp = get_timestamp();
        Ok(Self {
            id: generate_id()?,
            session: session.clone(),
            case: None,
            kind,
            text,
            attachments: Vec::new(),
            author,
            written_at: timestamp,
            changed_at: timestamp,
        })
    }

    /// Returns the canonical path that a note stores for the file at `path`, which must exist.
    pub fn resolve_attachment_path(path: &Path) -> Result<String> {
        path.canonicalize()
            .map_err(|error| Error::from_file_operation("attach", path, error))?
            .into_os_string()
            .into_string()
            .map_err(|_| Error::from_file_operation("attach", path, "its path is not UTF-8"))
    }
}

string_enum! {
    /// The state of a charter in the queue.
    pub enum CharterStage {
        Queued,
        Taken,
        Dropped,
    }
}

/// The goal of a future or past session.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Charter {
    #[serde(rename = "id")]
    pub id: String,
    #[serde(rename = "text")]
    pub text: String,
    /// The plan to open, as `author` named it.
    #[serde(rename = "plan")]
    pub plan: Option<String>,
    /// The assignee or, once the charter is taken, the tester who took it.
    #[serde(rename = "tester")]
    pub tester: Option<String>,
    #[serde(rename = "author")]
    pub author: String,
    #[serde(rename = "stage")]
    pub stage: CharterStage,
    /// The session that was started for the charter.
    #[serde(rename = "session")]
    pub session: Option<SessionId>,
    #[serde(rename = "queued")]
    pub queued_at: i64,
    #[serde(rename = "changed")]
    pub changed_at: i64,
}

impl Charter {
    /// Creates a queued charter with the current timestamp, no assignee and no plan.
    pub fn new(text: &str, author: &str) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::new("the charter is empty"));
        }
        let timestamp = get_timestamp();
        Ok(Self {
            id: generate_id()?,
            text: text.trim().to_owned(),
            plan: None,
            tester: None,
            author: author.to_owned(),
            stage: CharterStage::Queued,
            session: None,
            queued_at: timestamp,
            changed_at: timestamp,
        })
    }

    /// Returns true if the charter is queued, and either unassigned or assigned to `tester`.
    pub fn is_available_to(&self, tester: &str) -> bool {
        self.stage == CharterStage::Queued
            && self.tester.as_ref().is_none_or(|assignee| assignee.eq_ignore_ascii_case(tester))
    }
}

/// Trims text that a user entered, and returns `None` if nothing remains.
pub(super) fn trim_nonempty_text(text: &str) -> Option<String> {
    Some(text.trim()).filter(|text| !text.is_empty()).map(str::to_owned)
}
