//! Tests of the totals that determine the status of a partition.

use super::fixtures::*;
use crate::evidence::PartitionState;
use crate::model::case::Record;
use crate::model::finding::FindingStatus;
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::Origin;
use crate::store::{Change, EvidenceScope, Store};

fn make_expected_rejection(index: u64, value: i64) -> Record {
    let mut record = make_record(index, Origin::Random, value, Observed::Rejected);
    record.case.expectation = Expected::Reject.into();
    record.result.as_mut().unwrap().verdict = Verdict::Pass;
    record
}

fn make_baseline(index: u64) -> Record {
    make_record(index, Origin::Baseline, 0, Observed::Accepted)
}

#[test]
fn each_verdict_is_counted_under_its_own_name() {
    let (store, origin) = (create_store(), Origin::Random);
    let session = begin_session(&store, 1, "one");
    let skipped_records = (0..2).map(|n| make_record(n, origin, 10 + n as i64, Observed::Skipped));
    let blocked_records = (2..5).map(|n| make_record(n, origin, 20, Observed::Blocked));
    record_cases(
        &store,
        &session,
        skipped_records
            .chain(blocked_records)
            .chain((5..9).map(|n| make_passing_sample(n, n as i64 % 2))),
    );
    record_cases(
        &store,
        &session,
        [make_record(9, Origin::Boundary, 7, Observed::Accepted), make_failing_sample(10)],
    );
    record_cases(
        &store,
        &session,
        [make_record(11, Origin::Boundary, 7, Observed::Broke), make_failing_sample(12)],
    );
    let counts = read_partition_status(&store, "one").counts;
    assert_eq!(
        (counts.samples, counts.pending_retry_count, counts.skipped, counts.blocked),
        (3, 3, 2, 3)
    );
    assert_eq!((counts.failures, counts.random_counts), (3, (6, 2)));
    let pending_retries = store.list_pending_retries(PLAN, "n.a", "d", "one", 2).unwrap();
    assert_eq!(Vec::from_iter(pending_retries.iter().map(|record| record.index)), [0, 1]);
}

#[test]
fn static_values_count_separately_and_once_each_if_they_were_tested() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let static_values = [
        (1, Observed::Accepted),
        (1, Observed::Accepted),
        (2, Observed::Accepted),
        (3, Observed::Skipped),
    ];
    record_cases(
        &store,
        &session,
        (0..)
            .zip(static_values)
            .map(|(index, (n, observed))| make_record(index, Origin::Static, n, observed)),
    );
    assert_eq!(read_partition_status(&store, "one").state, PartitionState::Stale);
    record_cases(&store, &session, [make_passing_sample(4, 1)]);
    let (generated_results, static_values) = store.compute_data_results(PLAN).unwrap()["one"];
    assert_eq!(
        (
            generated_results.case_count,
            generated_results.value_count,
            static_values.case_count,
            static_values.value_count
        ),
        (1, 1, 3, 2)
    );
    assert!(!read_partition_status(&store, "one").counts.has_stale_evidence);
}

#[test]
fn a_correction_or_a_failed_baseline_removes_samples() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    record_cases(&store, &session, (0..3).map(|n| make_passing_sample(n, n as i64)));
    assert_eq!(read_partition_status(&store, "one").state, PartitionState::Met);
    store
        .record_changes(
            &session,
            &[Change::Correct(make_record(0, Origin::Random, 0, Observed::Skipped))],
        )
        .unwrap();
    let counts = read_partition_status(&store, "one").counts;
    assert_eq!((counts.samples, counts.skipped, counts.random_counts), (2, 1, (2, 0)));
    store.record_changes(&session, &[Change::Block { from: 2, reason: "down".into() }]).unwrap();
    let counts = read_partition_status(&store, "one").counts;
    assert_eq!((counts.samples, counts.pending_retry_count, counts.blocked), (1, 2, 1));
    assert_eq!(store.count_cases_by_origin(&session).unwrap().len(), 3);
}

#[test]
fn rejections_after_the_last_baseline_count_only_if_other_cases_verify_them() {
    let store = create_store();
    let first_session = begin_session(&store, 1, "one");
    record_cases(
        &store,
        &first_session,
        [
            make_expected_rejection(0, 0),
            make_baseline(1),
            make_expected_rejection(2, 1),
            make_expected_rejection(3, 2),
        ],
    );
    let below_goal_status = read_partition_status(&store, "one");
    assert_eq!((below_goal_status.state, below_goal_status.needed), (PartitionState::Thin, 2));
    let second_session = begin_session(&store, 2, "one");
    record_cases(
        &store,
        &second_session,
        [make_expected_rejection(0, 1), make_baseline(1), make_expected_rejection(2, 2)],
    );
    assert_eq!(read_partition_status(&store, "one").needed, 1);
    // One surplus sample compensates for the unverified one.
    record_cases(&store, &second_session, [make_passing_sample(3, 3)]);
    let surplus_status = read_partition_status(&store, "one");
    assert_eq!(
        (surplus_status.state, surplus_status.counts.unverified_count),
        (PartitionState::Met, 0)
    );
}

#[test]
fn the_next_seed_follows_the_last_random_draw() {
    let store = create_store();
    assert_eq!(store.compute_next_seed(PLAN).unwrap(), None);
    let session = begin_session(&store, 1, "one");
    assert_eq!(store.compute_next_seed(PLAN).unwrap().unwrap().start, 0);
    record_cases(
        &store,
        &session,
        [make_passing_sample(4, 0), make_record(9, Origin::Boundary, 0, Observed::Accepted)],
    );
    assert_eq!(store.compute_next_seed(PLAN).unwrap().unwrap().start, 5);
}

#[test]
fn a_failing_combination_counts_against_its_relevant_partitions() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let mut row = make_record(0, Origin::Combination, 0, Observed::Broke);
    (row.case.focus, row.case.cells) = (None, vec!["n.b".into()]);
    let finding = record_failure(&store, &session, 7, row);
    let read_failure_counts = |store: &Store| {
        let counts = read_partition_statuses(store, "one").into_iter().map(|status| status.counts);
        Vec::from_iter(
            counts.map(|counts| (counts.failures, counts.not_a_bug_count, counts.open_findings)),
        )
    };
    assert_eq!(read_failure_counts(&store), [(0, 0, 0), (1, 0, 1)]);
    store.record_decision(&finding, FindingStatus::NotABug, None, "lead", None).unwrap();
    assert_eq!(read_failure_counts(&store), [(0, 0, 0), (1, 1, 0)]);
}

#[test]
fn an_unscoped_finding_counts_on_its_failing_build_unless_marked_not_a_bug() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let mut path = make_record(0, Origin::Path, 0, Observed::Broke);
    path.case.focus = None;
    let (unfocused_id, focused_id) = (
        record_failure(&store, &session, 7, path),
        record_failure(&store, &session, 8, make_failing_sample(1)),
    );
    let find_unscoped_findings = |build, scopes: &[EvidenceScope]| {
        store.list_unscoped_findings(PLAN, build, scopes).unwrap()
    };
    assert_eq!(find_unscoped_findings("two", &make_scopes()), [unfocused_id.as_str()]);
    assert_eq!(find_unscoped_findings("one", &[]), [unfocused_id.as_str(), &focused_id]);
    for finding in [&unfocused_id, &focused_id] {
        store.record_decision(finding, FindingStatus::Fixed, None, "lead", None).unwrap();
    }
    assert_eq!(
        (find_unscoped_findings("one", &[]), find_unscoped_findings("two", &[])),
        (vec![unfocused_id.clone()], vec![])
    );
    store.record_decision(&unfocused_id, FindingStatus::NotABug, None, "lead", None).unwrap();
    assert!(find_unscoped_findings("one", &[]).is_empty());
}
