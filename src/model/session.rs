//! The description of a recorded session.

use serde::Serialize;

use crate::model::ids::SessionId;
use crate::model::seed::Seed;
use crate::model::string_enum;

string_enum! {
    /// The type of a session.
    pub enum SessionKind {
        /// Sends a plan's cases to a program.
        Run,
        /// Presents a plan's cases to a tester.
        Manual,
        /// Resends stored cases.
        Replay,
        /// Minimizes one input, sweeps a character set or finds the longest accepted value.
        Search,
        /// Measures how many injected faults a plan detects. It has one attribute, and no cases.
        Mutate,
    }
}

string_enum! {
    /// The reason why a session ended. An interrupted session has none, and can be resumed.
    pub enum EndReason {
        /// Every case was run, or the tester closed the session.
        Complete,
        FirstFailure,
        TimeUp,
        BaselineFailed,
        /// Too many consecutive cases were blocked.
        Blocked,
    }
}

string_enum! {
    /// A category of time that is spent in a session.
    pub enum Activity {
        Setup,
        Testing,
        Investigating,
    }
}

/// The time spent on each activity, in milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct TimeSpent {
    #[serde(rename = "setup_ms")]
    pub setup_ms: u64,
    #[serde(rename = "testing_ms")]
    pub testing_ms: u64,
    #[serde(rename = "investigating_ms")]
    pub investigating_ms: u64,
}

impl TimeSpent {
    /// Returns the millisecond counter of `activity`.
    pub fn get_ms_mut(&mut self, activity: Activity) -> &mut u64 {
        match activity {
            Activity::Setup => &mut self.setup_ms,
            Activity::Testing => &mut self.testing_ms,
            Activity::Investigating => &mut self.investigating_ms,
        }
    }

    /// Returns the sum over all activities, in milliseconds.
    pub fn compute_total_ms(&self) -> u64 {
        self.setup_ms.saturating_add(self.testing_ms).saturating_add(self.investigating_ms)
    }
}

/// The metadata of a session: a period of testing by one tester on one build.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct SessionInfo {
    #[serde(rename = "session")]
    pub id: SessionId,
    #[serde(rename = "plan")]
    pub plan: String,
    /// The build label, or the session's id if the build has no label.
    #[serde(rename = "build")]
    pub build: String,
    #[serde(rename = "seed")]
    pub seed: Seed,
    #[serde(rename = "kind")]
    pub kind: SessionKind,
    #[serde(rename = "charter")]
    pub charter: Option<String>,
    #[serde(rename = "areas")]
    pub areas: Vec<String>,
    #[serde(rename = "tester")]
    pub tester: String,
    #[serde(rename = "tool_version")]
    pub tool_version: String,
    #[serde(rename = "unicode_version")]
    pub unicode_version: String,
    #[serde(rename = "started")]
    pub started_at: i64,
    #[serde(rename = "updated")]
    pub updated_at: i64,
    #[serde(rename = "ending")]
    pub end_reason: Option<EndReason>,
    #[serde(rename = "time")]
    pub time: TimeSpent,
    /// Whether the session was imported from another store.
    #[serde(rename = "imported")]
    pub imported: bool,
    /// Whether the session's target may be run without confirmation.
    #[serde(rename = "trusted")]
    pub trusted: bool,
    /// The reason why the session was voided, which excludes its passes from the evidence.
    #[serde(rename = "voided")]
    pub voided: Option<String>,
}

impl SessionInfo {
    /// Returns true if the build has a label. Otherwise, `build` is the session's id.
    pub fn has_build_label(&self) -> bool {
        self.build != *self.id
    }
}
