//! Format 1 of the lines of a bundle.

use crate::model::case::Record;
use crate::model::finding::{FailureDetails, FindingStatus, OccurrenceKind};
use crate::model::ids::FindingId;
use crate::model::session::SessionInfo;
use crate::plan::Snapshot;
use crate::store::entity::{Charter, Decision, EvidenceScope, Note, ReviewEvent, SessionAttribute};
use crate::store::format::codec::{Stored, stored_enum, stored_struct};
use crate::store::format::item::{Item, SessionHeader};

stored_enum! {
    StoredItem for Item {
        "finding" => Finding {
            "id" => id: FindingId,
            "plan" => plan: String,
            "opened" => opened_at: i64,
            "described" => described_at: i64,
            "fault" => details: FailureDetails,
        },
        "decision" => Decision {
            "finding" => finding_id: FindingId,
            "at" => timestamp: i64,
            "decided" => decision: Decision,
        },
        "session" => Session(header: Box<SessionHeader>),
        "case" => Case(record: Record),
        "sighting" => Occurrence {
            "finding" => finding_id: FindingId,
            "news" => kind: OccurrenceKind,
            "status" => status: Option<FindingStatus>,
            "at" => timestamp: i64,
        },
        "conclusion" => Attribute { "name" => name: String, "content" => content: SessionAttribute },
        "note" => Note(note: Note),
        "ruling" => Review(event: ReviewEvent),
        "charter" => Charter(charter: Charter),
        "end" => End { "items" => item_count: u64, "digest" => digest: String },
    }
}

stored_struct! {
    StoredSessionHeader for SessionHeader {
        "info" => info: SessionInfo,
        "pools" => scopes: Vec<EvidenceScope>,
        "job" => job_json: serde_json::Value,
        "plan" => snapshot: Snapshot,
    }
}
