//! Format 1 of a session's description, its plan snapshot, and what is attached to it.

use std::collections::BTreeMap;

use crate::model::ids::{PartitionId, SessionId};
use crate::model::seed::Seed;
use crate::model::session::{EndReason, SessionInfo, SessionKind, TimeSpent};
use crate::plan::Snapshot;
use crate::store::entity::{
    Charter, CharterStage, EvidenceScope, Note, NoteKind, ReviewAction, ReviewEvent,
    SessionAttribute,
};
use crate::store::format::codec::{Stored, stored_names, stored_struct};

stored_names! {
    SessionKind {
        "run" => Run,
        "manual" => Manual,
        "replay" => Replay,
        "search" => Search,
        "mutate" => Mutate,
    }
    EndReason {
        "complete" => Complete,
        "first-failure" => FirstFailure,
        "time-up" => TimeUp,
        "baseline-failed" => BaselineFailed,
        "blocked" => Blocked,
    }
    NoteKind {
        "note" => Note,
        "bug" => Bug,
        "question" => Question,
        "idea" => Idea,
        "debrief" => Debrief,
        "comment" => Comment,
    }
    ReviewAction {
        "reviewed" => Reviewed,
        "unreviewed" => Unreviewed,
        "voided" => Voided,
        "restored" => Restored,
    }
    CharterStage { "queued" => Queued, "taken" => Taken, "dropped" => Dropped }
}

stored_struct! {
    StoredSessionInfo for SessionInfo {
        "session" => id: SessionId,
        "plan" => plan: String,
        "build" => build: String,
        "seed" => seed: Seed,
        "kind" => kind: SessionKind,
        "charter" => charter: Option<String>,
        "areas" => areas: Vec<String>,
        "tester" => tester: String,
        "tool_version" => tool_version: String,
        "unicode_version" => unicode_version: String,
        "started" => started_at: i64,
        "updated" => updated_at: i64,
        "ending" => end_reason: Option<EndReason>,
        "time" => time: TimeSpent,
        "imported" => imported: bool,
        "trusted" => trusted: bool,
        "voided" => voided: Option<String>,
    }
}

stored_struct! {
    StoredTimeSpent for TimeSpent {
        "setup_ms" => setup_ms: u64,
        "testing_ms" => testing_ms: u64,
        "investigating_ms" => investigating_ms: u64,
    }
}

stored_struct! {
    StoredEvidenceScope for EvidenceScope {
        "name" => name: PartitionId,
        "definition" => definition: String,
        "deck" => population_size: Option<u128>,
    }
    unstored { is_unsent }
}

stored_struct! {
    StoredSnapshot for Snapshot {
        "text" => text: String,
        "file" => file_name: String,
        "dir" => directory: String,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        "files" => files: BTreeMap<String, String>,
    }
}

stored_struct! {
    StoredSessionAttribute for SessionAttribute {
        "text" => text: String,
        #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
        "data" => data: serde_json::Value,
    }
}

stored_struct! {
    StoredNote for Note {
        "id" => id: String,
        "session" => session: SessionId,
        "case" => case: Option<u64>,
        "kind" => kind: NoteKind,
        "text" => text: String,
        "attachments" => attachments: Vec<String>,
        "author" => author: String,
        "written" => written_at: i64,
        "changed" => changed_at: i64,
    }
}

stored_struct! {
    StoredReviewEvent for ReviewEvent {
        "act" => action: ReviewAction,
        "author" => author: String,
        "reason" => reason: Option<String>,
        "at" => timestamp: i64,
    }
}

stored_struct! {
    StoredCharter for Charter {
        "id" => id: String,
        "text" => text: String,
        "plan" => plan: Option<String>,
        "tester" => tester: Option<String>,
        "author" => author: String,
        "stage" => stage: CharterStage,
        "session" => session: Option<SessionId>,
        "queued" => queued_at: i64,
        "changed" => changed_at: i64,
    }
}
