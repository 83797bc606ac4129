//! Tests of the status of a finding, and of the builds that it applies to.

use super::fixtures::*;
use crate::model::case::Record;
use crate::model::finding::{FindingStatus, OccurrenceKind};
use crate::model::ids::{FindingId, SessionId};
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::store::{Change, FirstOccurrence, StaticRun, Store};

fn record_occurrence(
    store: &Store,
    session: &SessionId,
    finding: &FindingId,
    kind: OccurrenceKind,
    status: Option<FindingStatus>,
) {
    let occurrence = Change::Occurrence { finding: finding.clone(), kind, status };
    let failure = Change::Case(Record { finding: Some(finding.clone()), ..make_failing_sample(0) });
    let changes =
        if kind == OccurrenceKind::Fixed { vec![occurrence] } else { vec![failure, occurrence] };
    store.record_changes(session, &changes).unwrap();
}

#[test]
fn a_status_is_derived_from_the_previous_status_and_the_occurrence() {
    use FindingStatus::{Fixed, Flaky, Known, NotABug, Open};
    let steps = [
        (Open, OccurrenceKind::Fixed, None, Fixed),
        (Known, OccurrenceKind::Fixed, None, Fixed),
        (NotABug, OccurrenceKind::Fixed, None, NotABug),
        (Fixed, OccurrenceKind::Returned, None, Open),
        (Fixed, OccurrenceKind::Returned, Some(Flaky), Flaky),
        (Fixed, OccurrenceKind::Returned, Some(Fixed), Open),
        (Open, OccurrenceKind::StillFailing, Some(Flaky), Flaky),
        (Known, OccurrenceKind::StillFailing, Some(Flaky), Known),
        (Flaky, OccurrenceKind::StillFailing, Some(Open), Flaky),
    ];
    for (previous_status, kind, assigned_status, expected_status) in steps {
        let store = create_store();
        let finding =
            record_failure(&store, &begin_session(&store, 1, "one"), 7, make_failing_sample(0));
        store.record_decision(&finding, previous_status, Some("T-1"), "lead", None).unwrap();
        record_occurrence(
            &store,
            &begin_session(&store, 2, "two"),
            &finding,
            kind,
            assigned_status,
        );
        let (stored_finding, history) =
            (store.get_finding(&finding).unwrap(), store.list_finding_events(&finding).unwrap());
        assert_eq!(
            (stored_finding.status, stored_finding.ticket.as_deref()),
            (expected_status, Some("T-1")),
            "{previous_status} {kind}"
        );
        assert_eq!(
            stored_finding.changed_at == history[2].timestamp,
            previous_status != expected_status
        );
        assert!(
            history[0].timestamp < history[1].timestamp
                && history[1].timestamp < history[2].timestamp
        );
    }
}

#[test]
fn a_known_finding_keeps_its_ticket_and_a_blank_ticket_is_ignored() {
    let store = create_store();
    let finding =
        record_failure(&store, &begin_session(&store, 1, "one"), 7, make_failing_sample(0));
    let mark_finding_known =
        |ticket| store.record_decision(&finding, FindingStatus::Known, ticket, "lead", None);
    assert!(mark_finding_known(Some(" ")).is_err());
    assert_eq!(mark_finding_known(Some(" T-1 ")).unwrap().ticket.unwrap(), "T-1");
    assert_eq!(mark_finding_known(None).unwrap().ticket.unwrap(), "T-1");
}

/// Returns whether a finding counts against each of three builds, after `events` that are later
/// than all their sessions. An event with a build is an occurrence, and one without is a decision.
fn compute_unresolved_builds(events: &[(Option<&str>, FindingStatus)]) -> [bool; 3] {
    let store = create_store();
    let builds = ["one", "two", "three"];
    (1..).zip(builds).for_each(|(number, build)| drop(begin_session(&store, number, build)));
    for (number, &(build, status)) in (10..).zip(events) {
        let Some(build) = build else {
            store.record_decision(&make_finding_id(7), status, None, "lead", None).unwrap();
            continue;
        };
        let session = begin_session(&store, number, build);
        match (number, status) {
            (10, _) => drop(record_failure(&store, &session, 7, make_failing_sample(0))),
            (_, FindingStatus::Fixed) => record_occurrence(
                &store,
                &session,
                &make_finding_id(7),
                OccurrenceKind::Fixed,
                None,
            ),
            _ => record_occurrence(
                &store,
                &session,
                &make_finding_id(7),
                OccurrenceKind::Returned,
                None,
            ),
        }
    }
    store.get_connection().execute("UPDATE sessions SET updated = started", []).unwrap();
    builds.map(|build| read_partition_status(&store, build).counts.open_findings > 0)
}

#[test]
fn a_failure_applies_to_its_build_and_later_ones_and_a_fix_only_to_its_build() {
    use FindingStatus::{Fixed, NotABug, Open};
    let (first_build, second_build, third_build) = (Some("one"), Some("two"), Some("three"));
    assert_eq!(compute_unresolved_builds(&[(second_build, Open)]), [false, true, true]);
    assert_eq!(
        compute_unresolved_builds(&[(first_build, Open), (second_build, Fixed)]),
        [true, false, true]
    );
    assert_eq!(
        compute_unresolved_builds(&[(first_build, Open), (None, NotABug)]),
        [false, false, false]
    );
    assert_eq!(
        compute_unresolved_builds(&[(first_build, Open), (None, Fixed), (third_build, Open)]),
        [false, false, true]
    );
    assert_eq!(
        compute_unresolved_builds(&[(third_build, Open), (None, Fixed), (None, Open)]),
        [false, false, true]
    );
    assert_eq!(
        compute_unresolved_builds(&[(first_build, Open), (third_build, Open), (None, NotABug)]),
        [false, false, false]
    );
    let reopening_events = [(first_build, Open), (third_build, Fixed), (None, Fixed), (None, Open)];
    assert_eq!(compute_unresolved_builds(&reopening_events), [true, true, true]);
}

#[test]
fn a_finding_is_deleted_with_its_last_failure() {
    let store = create_store();
    let (first_session, second_session) =
        (begin_session(&store, 1, "one"), begin_session(&store, 2, "two"));
    let finding = record_failure(&store, &first_session, 7, make_failing_sample(0));
    record_occurrence(
        &store,
        &second_session,
        &finding,
        OccurrenceKind::StillFailing,
        Some(FindingStatus::Flaky),
    );
    assert_eq!(store.list_findings_on_build(PLAN, "two").unwrap(), [finding.as_str()]);
    assert_eq!(
        store.list_findings_by_partition(&second_session).unwrap(),
        [(Some("n.a".into()), finding.clone())]
    );
    store.record_changes(&second_session, &[Change::Correct(make_passing_sample(0, 2))]).unwrap();
    assert_eq!(store.get_finding(&finding).unwrap().status, FindingStatus::Open);
    store.record_changes(&first_session, &[Change::Correct(make_passing_sample(0, 2))]).unwrap();
    assert_eq!(store.list_findings(None).unwrap(), []);
}

#[test]
fn a_trend_reports_the_builds_on_which_a_finding_was_found_and_fixed() {
    let store = create_store();
    let first_session = begin_session(&store, 1, "one");
    let finding = record_failure(
        &store,
        &first_session,
        7,
        make_record(0, Origin::Static, 2, Observed::Broke),
    );
    record_occurrence(
        &store,
        &begin_session(&store, 2, "two"),
        &finding,
        OccurrenceKind::Fixed,
        None,
    );
    let run = StaticRun {
        partition: "n.a".into(),
        session: first_session.clone(),
        is_shard: false,
        has_new_finding: true,
    };
    assert_eq!(store.list_static_runs(PLAN).unwrap(), [run]);
    let first_occurrence = FirstOccurrence {
        session: first_session,
        build: "one".into(),
        origin: Some(Origin::Static),
    };
    assert_eq!(store.list_first_occurrences().unwrap()[&finding], first_occurrence);
    assert_eq!(store.list_findings_fixed_on_build(PLAN, "two").unwrap(), [finding]);
    assert!(store.list_findings_fixed_on_build(PLAN, "one").unwrap().is_empty());
}
