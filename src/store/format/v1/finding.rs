//! Format 1 of a finding and of the decisions on it.

use crate::model::case::Case;
use crate::model::cause::Cause;
use crate::model::finding::{FailureDetails, Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::FindingId;
use crate::model::observation::Observation;
use crate::store::entity::Decision;
use crate::store::format::codec::{Stored, stored_names, stored_struct};

stored_names! {
    FindingStatus {
        "open" => Open,
        "flaky" => Flaky,
        "known" => Known,
        "fixed" => Fixed,
        "not-a-bug" => NotABug,
    }
    OccurrenceKind {
        "new" => New,
        "returned" => Returned,
        "still-failing" => StillFailing,
        "fixed" => Fixed,
    }
}

stored_struct! {
    StoredFailureDetails for FailureDetails {
        "minimal" => minimal_case: Case,
        "seen" => observation: Observation,
        "explanation" => explanation: String,
        "cause" => cause: Option<Cause>,
        "investigated" => is_investigated: bool,
        "repeats" => repeat_counts: Option<(u32, u32)>,
    }
}

stored_struct! {
    StoredFinding for Finding {
        "id" => id: FindingId,
        "plan" => plan: String,
        "status" => status: FindingStatus,
        "ticket" => ticket: Option<String>,
        "opened" => opened_at: i64,
        "changed" => changed_at: i64,
        "fault" => details: FailureDetails,
    }
}

stored_struct! {
    StoredDecision for Decision {
        "author" => author: String,
        "status" => status: FindingStatus,
        "ticket" => ticket: Option<String>,
        "reason" => reason: Option<String>,
    }
}
