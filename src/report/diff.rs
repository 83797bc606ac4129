//! Compares two sessions or two builds.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::format::format_session_build;
use super::subject::is_exploratory;
use crate::model::case::{Case, Record};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::finding::{Finding, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId, shorten_id};
use crate::model::observation::{Verdict, Verdicts};
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::session::query::load_evidence_scopes;
use crate::store::Store;
use crate::store::format::codec::encode_json;

/// The maximum number of changed cases that are listed.
const MAX_LISTED_CASES: usize = 1000;

/// A named property that differs. Its value is `None` on a side that lacks the property.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct PropertyChange {
    pub name: String,
    pub was: Option<String>,
    pub now: Option<String>,
}

/// A finding that fails on one side only.
#[derive(Debug, Clone, PartialEq)]
pub struct FindingChange {
    pub finding: Finding,
    /// The kind of change: `appeared`, `fixed`, or `not met` (not reproduced, which is not evidence
    /// of a fix).
    pub change: &'static str,
}

/// An input that has different verdicts on the two sides.
#[derive(Debug, Clone, PartialEq)]
pub struct CaseChange {
    /// The session and the index of the case on the second side.
    pub session: SessionId,
    pub index: u64,
    pub case: Case,
    pub before: Verdict,
    pub after: Verdict,
}

/// The differences between two sessions or two builds.
#[derive(Debug, Clone, PartialEq)]
pub struct Diff {
    /// The label of each side, such as `build 1.4`.
    pub from: String,
    pub to: String,
    /// The changed properties of two sessions, such as the plan, the build and the seed.
    pub properties: Vec<PropertyChange>,
    /// The changed partitions: their states for builds, and their worst verdicts for sessions.
    pub partitions: Vec<PropertyChange>,
    pub findings: Vec<FindingChange>,
    /// The first `MAX_LISTED_CASES` inputs whose verdict changed.
    pub cases: Vec<CaseChange>,
    pub changed_case_count: u64,
}

/// One session, or the sessions of a build that are not voided, newest first.
struct DiffSide {
    name: String,
    is_build: bool,
    sessions: Vec<SessionInfo>,
}

impl DiffSide {
    fn from_name(store: &Store, name: &str, plan: Option<&str>) -> Result<Self> {
        let mut sessions = store.list_sessions()?;
        sessions.retain(|session_info| {
            session_info.has_build_label() && plan.is_none_or(|plan| session_info.plan == plan)
        });
        if sessions.iter().any(|session_info| session_info.build == name) {
            sessions
                .retain(|session_info| session_info.build == name && session_info.voided.is_none());
            return Ok(Self { name: format!("build {name}"), is_build: true, sessions });
        }
        let session_info =
            store.get_session(name).map_err(|error| match error.kind() == ErrorKind::NotFound {
                true => Error::from_unknown_name(
                    "session or build",
                    name,
                    sessions.iter().map(|session_info| &session_info.build).unique(),
                ),
                false => error,
            })?;
        Ok(Self {
            name: format!("session {}", shorten_id(&session_info.id)),
            is_build: false,
            sessions: vec![session_info],
        })
    }

    fn list_properties(&self, store: &Store) -> Result<BTreeMap<String, String>> {
        let Some(session_info) = self.sessions.first().filter(|_| !self.is_build) else {
            return Ok(BTreeMap::new());
        };
        let snapshot_hash = blake3::hash(&serde_json::to_vec(
            &store
                .get_snapshot(&session_info.id)
                .map(|snapshot| (snapshot.text, snapshot.files))?,
        )?)
        .to_string();
        let properties = [
            ("plan", session_info.plan.clone()),
            ("plan text", shorten_id(&snapshot_hash).to_owned()),
            (
                "build",
                if session_info.has_build_label() {
                    format_session_build(session_info)
                } else {
                    "unnamed"
                }
                .to_owned(),
            ),
            ("seed", session_info.seed.to_string()),
            ("tester", session_info.tester.clone()),
            (
                "ending",
                session_info.end_reason.map_or("open".into(), |end_reason| end_reason.to_string()),
            ),
            ("verdicts", store.count_verdicts(&session_info.id)?.to_string()),
        ];
        Ok(properties.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// Returns the state or the worst verdict of each partition. If `is_qualified` is set, each
    /// name is prefixed with the plan's name.
    fn list_partition_states(
        &self,
        store: &Store,
        is_qualified: bool,
    ) -> Result<BTreeMap<String, String>> {
        let mut partitions = BTreeMap::new();
        for session_info in self
            .sessions
            .iter()
            .sorted_by_key(|session_info| !is_exploratory(session_info))
            .unique_by(|session_info| &session_info.plan)
        {
            let qualify_name = |name: &str| {
                if is_qualified {
                    format!("{}: {name}", session_info.plan)
                } else {
                    name.to_owned()
                }
            };
            if self.is_build {
                let goal = Plan::from_snapshot(&store.get_snapshot(&session_info.id)?)?.goal;
                let statuses = store.compute_partition_statuses(
                    &session_info.plan,
                    &session_info.build,
                    &load_evidence_scopes(store, &session_info.id)?,
                    &goal,
                )?;
                partitions.extend(
                    statuses
                        .iter()
                        .map(|status| (qualify_name(&status.name), status.state.to_string())),
                );
            } else {
                let verdicts = store.count_verdicts_by_partition(&session_info.id)?;
                partitions.extend(verdicts.iter().filter_map(|(name, verdicts)| {
                    Some((qualify_name(name.as_ref()?), format_worst_verdict(verdicts)))
                }));
            }
        }
        Ok(partitions)
    }

    /// Returns the findings that failed or were verified as fixed on this side, keyed by id. Each
    /// is paired with whether it failed.
    fn list_findings(&self, store: &Store) -> Result<BTreeMap<FindingId, (Finding, bool)>> {
        let mut findings = BTreeMap::new();
        for session_info in &self.sessions {
            for occurrence in store.list_occurrences(&session_info.id)? {
                let (_, has_failed) = findings
                    .entry(occurrence.finding.id.clone())
                    .or_insert((occurrence.finding, false));
                *has_failed |= occurrence.kind != OccurrenceKind::Fixed;
            }
        }
        Ok(findings)
    }
}

fn format_worst_verdict(verdicts: &Verdicts) -> String {
    let counts = [
        (Verdict::Fail, verdicts.fail),
        (Verdict::Blocked, verdicts.blocked),
        (Verdict::Skipped, verdicts.skipped),
    ];
    counts
        .into_iter()
        .find(|(_, case_count)| *case_count > 0)
        .map_or(Verdict::Pass, |(verdict, _)| verdict)
        .to_string()
}

fn diff_properties(
    old_properties: &BTreeMap<String, String>,
    new_properties: &BTreeMap<String, String>,
) -> Vec<PropertyChange> {
    let make_change = |name: &String| PropertyChange {
        name: name.clone(),
        was: old_properties.get(name).cloned(),
        now: new_properties.get(name).cloned(),
    };
    old_properties
        .keys()
        .merge(new_properties.keys())
        .dedup()
        .map(make_change)
        .filter(|change| change.was != change.now)
        .collect()
}

fn diff_findings(
    store: &Store,
    old_side: &DiffSide,
    new_side: &DiffSide,
) -> Result<Vec<FindingChange>> {
    let (old_findings, new_findings) =
        (old_side.list_findings(store)?, new_side.list_findings(store)?);
    let classify_change = |(id, (finding, _)): (&FindingId, &(Finding, bool))| {
        let change = match (
            old_findings.get(id).map(|entry| entry.1),
            new_findings.get(id).map(|entry| entry.1),
        ) {
            (None | Some(false), Some(true)) => "appeared",
            (Some(true), Some(false)) => "fixed",
            (Some(true), None) => "not met",
            _ => return None,
        };
        Some(FindingChange { finding: finding.clone(), change })
    };
    Ok(old_findings
        .iter()
        .chain(&new_findings)
        .unique_by(|(id, _)| *id)
        .filter_map(classify_change)
        .sorted_by_key(|finding_change| finding_change.change)
        .collect())
}

/// Returns the inputs whose verdict differs, as the session and the case index on the second side,
/// and both verdicts. At least one verdict is not a pass, so only non-passing inputs are kept in
/// memory.
fn diff_verdicts<'a>(
    store: &Store,
    sides: [&'a DiffSide; 2],
) -> Result<Vec<(&'a SessionId, u64, Verdict, Verdict)>> {
    /// A verdict, with the session and the index of its case.
    type LocatedVerdict<'a> = (Verdict, &'a SessionId, u64);
    let mut inputs: HashMap<blake3::Hash, [Option<LocatedVerdict>; 2]> = HashMap::new();
    // If an input has several verdicts on one side, the first in this order takes precedence.
    for verdict in [Verdict::Fail, Verdict::Blocked, Verdict::Skipped, Verdict::Pass] {
        for (side_index, side) in sides.iter().enumerate() {
            for session_info in &side.sessions {
                if verdict == Verdict::Pass
                    && inputs.values().all(|verdicts| verdicts[side_index].is_some())
                {
                    break;
                }
                store.for_each_case_with_verdict(
                    &session_info.id,
                    verdict,
                    0,
                    |Record { index: case_index, case, .. }| {
                        let plan = if side.is_build { session_info.plan.as_str() } else { "" };
                        let key = blake3::hash((encode_json(&case.input)? + plan).as_bytes());
                        let verdicts = if verdict == Verdict::Pass {
                            inputs.get_mut(&key)
                        } else {
                            Some(inputs.entry(key).or_default())
                        };
                        if let Some(verdicts) = verdicts {
                            verdicts[side_index].get_or_insert((
                                verdict,
                                &session_info.id,
                                case_index,
                            ));
                        }
                        Ok(true)
                    },
                )?;
            }
        }
    }
    let pairs =
        inputs.into_values().filter_map(|[old_verdict, new_verdict]| old_verdict.zip(new_verdict));
    let changed_cases = pairs
        .filter(|(old_verdict, new_verdict)| old_verdict.0 != new_verdict.0)
        .map(|(old_verdict, new_verdict)| {
            (new_verdict.1, new_verdict.2, old_verdict.0, new_verdict.0)
        });
    Ok(changed_cases.sorted().collect())
}

impl Diff {
    /// Compares `old_side` and `new_side`, which name two builds or two sessions. `plan` restricts
    /// the builds to one plan.
    pub fn from_side_names(
        store: &Store,
        old_side: &str,
        new_side: &str,
        plan: Option<&str>,
    ) -> Result<Self> {
        store.run_read_transaction(|| {
            let (old_side, new_side) = (
                DiffSide::from_name(store, old_side, plan)?,
                DiffSide::from_name(store, new_side, plan)?,
            );
            if old_side.is_build != new_side.is_build {
                return Err(Error::new(format!(
                    "cannot compare {} with {}",
                    old_side.name, new_side.name
                ))
                .with_help("specify two sessions or two builds"));
            }
            let is_qualified = old_side.is_build
                && !old_side
                    .sessions
                    .iter()
                    .chain(&new_side.sessions)
                    .map(|session_info| &session_info.plan)
                    .all_equal();
            let changed_cases = diff_verdicts(store, [&old_side, &new_side])?;
            let listed_cases = changed_cases.iter().take(MAX_LISTED_CASES).map(
                |&(session_id, case_index, old_verdict, new_verdict)| {
                    Ok(CaseChange {
                        session: session_id.to_owned(),
                        index: case_index,
                        case: store.get_case(session_id, case_index)?.case,
                        before: old_verdict,
                        after: new_verdict,
                    })
                },
            );
            Ok(Self {
                properties: diff_properties(
                    &old_side.list_properties(store)?,
                    &new_side.list_properties(store)?,
                ),
                partitions: diff_properties(
                    &old_side.list_partition_states(store, is_qualified)?,
                    &new_side.list_partition_states(store, is_qualified)?,
                ),
                findings: diff_findings(store, &old_side, &new_side)?,
                cases: listed_cases.collect::<Result<_>>()?,
                changed_case_count: changed_cases.len() as u64,
                from: old_side.name.clone(),
                to: new_side.name.clone(),
            })
        })
    }
}
