//! The task and options of a session. They are stored because, with the plan and the seed, they
//! determine every case.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::model::case::{Case, Record};
use crate::model::error::{Error, Result};
use crate::model::finding::Finding;
use crate::model::ids::{FindingId, SessionId};
use crate::model::observation::Verdict;
use crate::model::provenance::Origin;
use crate::model::seed::Seed;
use crate::model::value::Value;

/// The source of a session's cases.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Task {
    /// Rechecks the plan's findings, then generates all of the plan's cases.
    #[default]
    Explore,
    /// Only rechecks the plan's findings.
    Recheck,
    /// Resends the stored cases of `session`.
    Replay {
        session: SessionId,
        selection: Selection,
    },
    Search(SearchTask),
    /// Sends cases that passed in `session` to a mutant.
    Mutant {
        session: SessionId,
        case_subset: CaseSubset,
    },
}

/// A search that runs as its own session. Its result is the attribute
/// [`SearchTask::RESULT_ATTRIBUTE`].
#[derive(Debug, Clone, PartialEq)]
pub enum SearchTask {
    /// Minimizes and explains one failing `value` of the partition at `partition_index`.
    Isolate { partition_index: usize, value: Value },
    /// Tests every character of the partition at `partition_index`, in at most `max_call_count`
    /// calls.
    Sweep { partition_index: usize, max_call_count: Option<u32> },
    /// Finds the longest accepted value that consists of characters of the partition at
    /// `partition_index`.
    Longest { partition_index: usize },
}

impl SearchTask {
    /// The name of the session attribute that contains the result of the search.
    pub const RESULT_ATTRIBUTE: &str = "result";
}

/// The subset of the passing cases that is sent to a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CaseSubset {
    All,
    /// The plan's examples and static values.
    Static,
    /// The cases that are generated from the seed.
    Generated,
    Boundaries,
    /// Approximately this number of cases, evenly spaced.
    EvenlySpaced(u64),
}

/// The cases of a session to replay. The session's first baseline is always included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    All,
    Failures,
    Case(u64),
}

impl Selection {
    pub fn contains(self, record: &Record) -> bool {
        match self {
            _ if record.index == 0 && record.case.is_baseline() => true,
            Self::All => record.result.is_some(),
            Self::Failures => record.get_verdict() == Some(Verdict::Fail),
            Self::Case(index) => record.index == index,
        }
    }
}

/// One of several parts of a seeded run, written `K/N` with K from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    shard_count: u64,
}

impl Shard {
    /// Returns true if the case at `index` in the whole run belongs to this shard.
    pub fn contains(self, index: u64) -> bool {
        index % self.shard_count == self.number - 1
    }

    /// Estimates the number of cases in this shard, given the run's total `case_count`.
    pub fn estimate_case_count(self, case_count: u64) -> u64 {
        case_count.div_ceil(self.shard_count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text
            .split_once('/')
            .map(|(number, shard_count)| (number.parse(), shard_count.parse()))
        {
            Some((Ok(number), Ok(shard_count))) if (1..=shard_count).contains(&number) => {
                Ok(Self { number, shard_count })
            }
            _ => Err(Error::new(format!(
                "`{text}` is not a valid shard: expected K/N, with K from 1 to N"
            ))),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.shard_count)
    }
}

/// The user's options for one session.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The seed of the generator. If `None`, generation continues from the plan's last session in
    /// this store.
    pub seed: Option<Seed>,
    /// The number of random samples per partition. Overrides the number that the goal requires.
    pub sample_count: Option<u64>,
    /// The origins to generate. If empty, all are generated.
    pub origins: Vec<Origin>,
    pub shard: Option<Shard>,
    /// Overrides the plan's build.
    pub build: Option<String>,
    /// Overrides the plan's charter.
    pub charter: Option<String>,
    /// Overrides the target's timeout.
    pub timeout: Option<Duration>,
    /// The time limit for generating cases.
    pub time_limit: Option<Duration>,
    pub stop_at_first_failure: bool,
    /// Disables the minimization of new failures.
    pub no_isolation: bool,
    /// The session that this one continues, with an edited plan.
    pub previous_session_id: Option<SessionId>,
    /// Whether the plan's target is overridden. If so, a pass does not mark a finding as fixed.
    pub has_target_override: bool,
}

impl Options {
    pub fn includes_origin(&self, origin: Origin) -> bool {
        self.origins.is_empty() || self.origins.contains(&origin)
    }
}

/// The data that a recheck uses from the last session in which the finding failed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RecheckContext {
    /// Another input that failed in that session. It detects a partial fix, with which only the
    /// minimal input passes.
    pub other_failing_case: Option<Case>,
    /// Whether the failure occurred with output checks, all of which have since been removed from
    /// the plan.
    pub has_removed_checks: bool,
}

/// A task with its options, and the store's data for it at the start of the session.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Job {
    pub task: Task,
    pub options: Options,
    /// The plan's findings.
    pub findings: Vec<Finding>,
    /// The ids of the `findings` that had failed on this build.
    pub failed_on_build_ids: Vec<FindingId>,
    /// The samples that were skipped or blocked in earlier sessions on this build.
    pub pending_retries: Vec<Case>,
    /// The recheck context of each finding that has one.
    pub recheck_contexts: BTreeMap<FindingId, RecheckContext>,
    /// A baseline with the unique values of an earlier session, to detect a target that keeps
    /// state.
    pub persistence_probe: Option<Case>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_belongs_to_exactly_one_shard() {
        let shards: Vec<Shard> =
            ["1/3", "2/3", "3/3"].iter().map(|text| text.parse().unwrap()).collect();
        assert!(
            (0..10).all(|index| shards.iter().filter(|shard| shard.contains(index)).count() == 1)
        );
    }

    #[test]
    fn a_malformed_or_out_of_range_shard_is_rejected() {
        for text in ["0/3", "4/3", "1/0", "3", "a/b"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
