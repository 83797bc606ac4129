//! Builders of in-memory stores, sessions, cases and findings for tests.

use crate::evidence::PartitionStatus;
use crate::model::case::{Case, CaseResult, Record};
use crate::model::finding::{FailureDetails, Finding, FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};
use crate::model::job::Job;
use crate::model::observation::{Expectation, Expected, Observed};
use crate::model::provenance::{Origin, Provenance};
use crate::model::session::{SessionInfo, SessionKind, TimeSpent};
use crate::model::value::{Value, Values};
use crate::plan::{Goal, Snapshot};
use crate::store::format::v1::case::StoredProvenance;
use crate::store::{Change, EvidenceScope, Store, get_timestamp};

pub const PLAN: &str = "plan";

pub fn create_store() -> Store {
    Store::create_in_memory_store().unwrap()
}

pub fn make_session_id(session_number: u64) -> SessionId {
    format!("{session_number:016x}").into()
}

pub fn make_finding_id(finding_number: u64) -> FindingId {
    format!("{finding_number:016x}").into()
}

/// Returns two partitions of three values each, so that three samples meet the goal.
pub fn make_scopes() -> [EvidenceScope; 2] {
    ["n.a", "n.b"].map(|name| EvidenceScope {
        name: name.into(),
        definition: "d".into(),
        population_size: Some(3),
        is_unsent: false,
    })
}

pub fn make_session_info(session_number: u64, build: &str) -> SessionInfo {
    SessionInfo {
        id: make_session_id(session_number),
        plan: PLAN.into(),
        build: build.into(),
        seed: 1.into(),
        kind: SessionKind::Run,
        charter: None,
        areas: Vec::new(),
        tester: "tester".into(),
        tool_version: "1".into(),
        unicode_version: "18".into(),
        started_at: session_number as i64,
        updated_at: session_number as i64,
        end_reason: None,
        time: TimeSpent::default(),
        imported: false,
        trusted: true,
        voided: None,
    }
}

pub fn begin_session_with_info(store: &Store, info: &SessionInfo) -> SessionId {
    store.begin_session(info, &Snapshot::default(), &Job::default(), &make_scopes()).unwrap();
    info.id.clone()
}

/// Begins a session. A higher `session_number` has a later start time.
pub fn begin_session(store: &Store, session_number: u64, build: &str) -> SessionId {
    begin_session_with_info(store, &make_session_info(session_number, build))
}

/// Returns a case of `n.a` with the value `value`, which should be accepted.
pub fn make_record(index: u64, origin: Origin, value: i64, observed: Observed) -> Record {
    let values = Values::from_iter([("n", Some(Value::number(value)))]);
    let expectation = Expectation::from(Expected::Accept);
    let result = CaseResult {
        verdict: expectation.compute_verdict(&observed.into()),
        observation: observed.into(),
    };
    let case = Case {
        focus: Some("n.a".into()),
        sample: (origin == Origin::Random).then_some(value),
        ..Case::new(
            Provenance::try_from(StoredProvenance { origin, source: None, draw: Some(index) })
                .unwrap(),
            values,
            expectation,
        )
    };
    Record { index, case, result: Some(result), finding: None, timestamp: 0 }
}

pub fn make_passing_sample(index: u64, value: i64) -> Record {
    make_record(index, Origin::Random, value, Observed::Accepted)
}

pub fn record_cases(store: &Store, session: &SessionId, cases: impl IntoIterator<Item = Record>) {
    store.record_changes(session, &Vec::from_iter(cases.into_iter().map(Change::Case))).unwrap();
}

/// Records `failure` as a case of the finding `finding_number`, and returns that finding's id.
pub fn record_failure(
    store: &Store,
    session: &SessionId,
    finding_number: u64,
    failure: Record,
) -> FindingId {
    let details = FailureDetails {
        minimal_case: failure.case.clone(),
        observation: Observed::Broke.into(),
        explanation: format!("seen in {session}"),
        cause: None,
        is_investigated: true,
        repeat_counts: None,
    };
    let (id, plan, status) = (make_finding_id(finding_number), PLAN.into(), FindingStatus::Open);
    let finding = Finding {
        id: id.clone(),
        plan,
        status,
        ticket: None,
        opened_at: get_timestamp(),
        changed_at: get_timestamp(),
        details,
    };
    let changes = [
        Change::Finding(finding),
        Change::Case(Record { finding: Some(id.clone()), ..failure }),
        Change::Occurrence { finding: id.clone(), kind: OccurrenceKind::New, status: Some(status) },
    ];
    store.record_changes(session, &changes).unwrap();
    id
}

pub fn make_failing_sample(index: u64) -> Record {
    make_record(index, Origin::Random, 2, Observed::Broke)
}

pub fn read_partition_statuses(store: &Store, build: &str) -> Vec<PartitionStatus> {
    store.compute_partition_statuses(PLAN, build, &make_scopes(), &Goal::default()).unwrap()
}

/// Returns the status of `n.a`.
pub fn read_partition_status(store: &Store, build: &str) -> PartitionStatus {
    read_partition_statuses(store, build).remove(0)
}
