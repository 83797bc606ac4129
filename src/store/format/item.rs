//! The working type of a bundle's lines.

use crate::model::case::Record;
use crate::model::finding::{FailureDetails, FindingStatus, OccurrenceKind};
use crate::model::ids::FindingId;
use crate::model::session::SessionInfo;
use crate::plan::Snapshot;
use crate::store::entity::{Charter, Decision, EvidenceScope, Note, ReviewEvent, SessionAttribute};

/// One line of a bundle. A session's findings precede its header, and its other lines follow it.
#[derive(Debug)]
pub enum Item {
    Finding {
        id: FindingId,
        plan: String,
        opened_at: i64,
        /// The timestamp at which `details` was last written.
        described_at: i64,
        details: FailureDetails,
    },
    Decision {
        finding_id: FindingId,
        timestamp: i64,
        decision: Decision,
    },
    Session(Box<SessionHeader>),
    Case(Record),
    Occurrence {
        finding_id: FindingId,
        kind: OccurrenceKind,
        status: Option<FindingStatus>,
        timestamp: i64,
    },
    Attribute {
        name: String,
        content: SessionAttribute,
    },
    Note(Note),
    Review(ReviewEvent),
    Charter(Charter),
    /// The last line: the number of items before it, and the digest of their checksums.
    End {
        item_count: u64,
        digest: String,
    },
}

/// The data that a session stores before its first case.
#[derive(Debug)]
pub struct SessionHeader {
    pub info: SessionInfo,
    pub scopes: Vec<EvidenceScope>,
    /// The job in its stored form. It is copied without decoding, so that its bytes are preserved.
    pub job_json: serde_json::Value,
    pub snapshot: Snapshot,
}
