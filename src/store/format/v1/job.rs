//! Format 1 of a session's job.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::case::Case;
use crate::model::finding::Finding;
use crate::model::ids::{FindingId, SessionId};
use crate::model::job::{
    CaseSubset, Job, Options, RecheckContext, SearchTask, Selection, Shard, Task,
};
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::store::format::codec::{Stored, stored_enum, stored_struct};

stored_struct! {
    StoredJob for Job {
        "task" => task: Task,
        "options" => options: Options,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "findings" => findings: Vec<Finding>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "failed_on_build" => failed_on_build_ids: Vec<FindingId>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        "owed" => pending_retries: Vec<Case>,
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        "pasts" => recheck_contexts: BTreeMap<FindingId, RecheckContext>,
        #[serde(skip_serializing_if = "Option::is_none")]
        "reminder" => persistence_probe: Option<Case>,
    }
}

stored_enum! {
    StoredTask for Task {
        "explore" => Explore,
        "recheck" => Recheck,
        "replay" => Replay { "session" => session: SessionId, "selection" => selection: Selection },
        "search" => Search(search: SearchTask),
        "challenge" => Mutant { "session" => session: SessionId, "data" => case_subset: CaseSubset },
    }
}

stored_enum! {
    StoredSelection for Selection {
        "all" => All,
        "failures" => Failures,
        "case" => Case(case_index: u64),
    }
}

stored_enum! {
    StoredSearchTask for SearchTask {
        "isolate" => Isolate { "partition" => partition_index: usize, "value" => value: Value },
        "sweep" => Sweep { "partition" => partition_index: usize, "budget" => max_call_count: Option<u32> },
        "longest" => Longest { "partition" => partition_index: usize },
    }
}

stored_enum! {
    StoredCaseSubset for CaseSubset {
        "all" => All,
        "static" => Static,
        "fresh" => Generated,
        "edges" => Boundaries,
        "spread" => EvenlySpaced(case_count: u64),
    }
}

stored_struct! {
    StoredOptions for Options {
        "seed" => seed: Option<Seed>,
        "samples" => sample_count: Option<u64>,
        #[serde(default)]
        "only" => origins: Vec<Origin>,
        "shard" => shard: Option<Shard>,
        "build" => build: Option<String>,
        "charter" => charter: Option<String>,
        "timeout" => timeout: Option<Duration>,
        "budget" => time_limit: Option<Duration>,
        #[serde(default)]
        "stop_at_first_failure" => stop_at_first_failure: bool,
        #[serde(default)]
        "no_isolation" => no_isolation: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        "follows" => previous_session_id: Option<SessionId>,
        #[serde(default, skip_serializing_if = "is_false")]
        "stand_in" => has_target_override: bool,
    }
}

fn is_false(flag: &bool) -> bool {
    !flag
}

stored_struct! {
    StoredRecheckContext for RecheckContext {
        "other" => other_failing_case: Option<Case>,
        "lost_checks" => has_removed_checks: bool,
    }
}
