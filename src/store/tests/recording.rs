//! Tests that sessions, cases, notes and charters are read back as they were recorded.

use super::fixtures::*;
use crate::model::case::Record;
use crate::model::error::{Error, Result};
use crate::model::ids::{generate_id, is_id, shorten_id};
use crate::model::observation::{Observed, Verdict};
use crate::model::provenance::Origin;
use crate::model::session::{Activity, SessionInfo, TimeSpent};
use crate::model::value::Value;
use crate::store::{Change, Charter, Note, NoteKind, ReviewAction, Store};

fn collect_indexes(records: Result<Vec<Record>>) -> Vec<u64> {
    records.unwrap().iter().map(|record| record.index).collect()
}

#[test]
fn cases_are_read_by_index_verdict_and_origin() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let baseline = make_record(0, Origin::Baseline, 0, Observed::Accepted);
    record_cases(&store, &session, [baseline.clone()]);
    assert!(!store.has_tested_cases(&session).unwrap());
    record_cases(
        &store,
        &session,
        [
            make_passing_sample(1, 0),
            make_failing_sample(2),
            make_passing_sample(3, 1),
            make_failing_sample(5),
        ],
    );
    assert!(store.has_tested_cases(&session).unwrap());
    assert_eq!(collect_indexes(store.list_cases(&session, 1, 2)), [1, 2]);
    assert_eq!(
        collect_indexes(store.list_cases_with_verdict(&session, Verdict::Fail, 0, 9)),
        [2, 5]
    );
    assert_eq!(
        collect_indexes(store.list_cases_with_verdict(&session, Verdict::Pass, 1, 9)),
        [1, 3]
    );
    assert_eq!(collect_indexes(store.list_latest_cases(&session, 2)), [5, 3]);
    assert_eq!(store.list_cases_with_origin(&session, Origin::Baseline).unwrap(), [baseline]);
    assert_eq!(store.get_case(&session, 2).unwrap(), make_failing_sample(2));
    assert!(store.get_case(&session, 4).is_err());
    assert_eq!(store.count_verdicts(&session).unwrap().pass, 3);
    assert_eq!(store.count_verdicts_by_partition(&session).unwrap()[&Some("n.a".into())].fail, 2);
}

#[test]
fn a_page_of_large_cases_ends_early() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let make_large_record = |index| {
        let mut record = make_passing_sample(index, 0);
        record.case.input.values.set("n", Some(Value::text("a".repeat(9 << 20))));
        record
    };
    record_cases(
        &store,
        &session,
        [make_large_record(0), make_large_record(1), make_passing_sample(2, 0)],
    );
    assert_eq!(collect_indexes(store.list_cases(&session, 0, 9)), [0, 1]);
}

#[test]
fn only_a_case_without_a_verdict_can_be_replaced_or_withdrawn() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    let make_pending_record = |index| Record { result: None, ..make_passing_sample(index, 0) };
    record_cases(
        &store,
        &session,
        [
            make_pending_record(0),
            make_passing_sample(0, 0),
            make_pending_record(1),
            make_pending_record(2),
        ],
    );
    assert!(store.record_changes(&session, &[Change::Case(make_failing_sample(0))]).is_err());
    let note = Note::new(&session, NoteKind::Bug, "odd".into(), "tester".into()).unwrap();
    store.save_note(&Note { case: Some(2), ..note }).unwrap();
    store.record_changes(&session, &[0, 1, 2].map(Change::Withdraw)).unwrap();
    assert_eq!(
        store.list_cases(&session, 0, 9).unwrap(),
        [make_passing_sample(0, 0), make_pending_record(2)]
    );
}

#[test]
fn a_session_keeps_its_partitions_time_and_trust() {
    let store = create_store();
    let session = begin_session_with_info(
        &store,
        &SessionInfo { trusted: false, ..make_session_info(1, "one") },
    );
    let time = TimeSpent { setup_ms: 1, testing_ms: 20, investigating_ms: 300 };
    store.set_time(&session, time).unwrap();
    store.record_changes(&session, &[Change::Time(Activity::Testing, 5)]).unwrap();
    store.mark_session_trusted(&session).unwrap();
    let mut stored_info = store.get_session("LAST").unwrap();
    assert_eq!(
        (
            stored_info.trusted,
            stored_info.time.compute_total_ms(),
            *stored_info.time.get_ms_mut(Activity::Testing)
        ),
        (true, 326, 25)
    );
    assert_eq!(store.list_evidence_scopes(&session).unwrap(), make_scopes());
}

#[test]
fn an_id_is_sixteen_digits_and_a_prefix_must_be_unique() {
    assert!(is_id(&generate_id().unwrap()) && !is_id("abc") && !is_id("000000000000000g"));
    let store = create_store();
    begin_session(&store, 0x1a, "one");
    begin_session(&store, 0x2b, "one");
    assert_eq!(store.get_session("000000000000001").unwrap().id, make_session_id(0x1a));
    assert!(store.get_session("0").unwrap_err().to_string().contains("more than one session"));
    assert_eq!(shorten_id("0123456789abcdef"), "01234567");
    assert_eq!(
        store.drop_charter("f").unwrap_err().get_help(),
        Some("`sortie charter --all` lists them")
    );
    assert!(store.get_session("f").unwrap_err().to_string().contains("no session"));
}

#[test]
fn voiding_requires_a_reason_and_restoring_recounts_the_samples() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    record_cases(&store, &session, [make_passing_sample(0, 0)]);
    assert!(store.record_review_event(&session, ReviewAction::Voided, "lead", Some(" ")).is_err());
    store
        .record_review_event(&session, ReviewAction::Voided, "lead", Some("wrong server"))
        .unwrap();
    record_cases(&store, &session, [make_passing_sample(1, 1)]);
    assert_eq!(read_partition_status(&store, "one").counts.samples, 0);
    store.record_review_event(&session, ReviewAction::Restored, "lead", None).unwrap();
    assert_eq!(read_partition_status(&store, "one").counts.samples, 2);
}

#[test]
fn a_charter_is_reserved_for_its_assignee_and_is_taken_once() {
    let store = create_store();
    let queue_charter = |text, tester: Option<&str>| {
        let charter =
            Charter { tester: tester.map(Into::into), ..Charter::new(text, "lead").unwrap() };
        store.queue_charter(&charter).unwrap();
        charter.id
    };
    let (assigned_id, unassigned_id, dropped_id) = (
        queue_charter("a", Some("First")),
        queue_charter("b", None),
        queue_charter("c", Some("third")),
    );
    assert_eq!(store.take_charter(None, "second").unwrap().id, unassigned_id);
    assert!(store.take_charter(None, "second").is_err());
    assert_eq!(store.take_charter(None, "first").unwrap().id, assigned_id);
    store.drop_charter(&dropped_id).unwrap();
    let get_error_message =
        |id: &str| store.take_charter(Some(id), "third").unwrap_err().to_string();
    assert!(get_error_message(&unassigned_id).ends_with("has been taken by second"));
    assert!(get_error_message(&dropped_id).ends_with("has been dropped"));
}

#[test]
fn each_sqlite_file_error_has_its_own_message() {
    use rusqlite::ffi;
    let error_codes = [
        (ffi::SQLITE_FULL, "the disk is full"),
        (ffi::SQLITE_IOERR, "the disk failed"),
        (ffi::SQLITE_CANTOPEN, "cannot be opened"),
        (ffi::SQLITE_READONLY, "is read-only"),
        (ffi::SQLITE_BUSY, "is locked"),
        (ffi::SQLITE_NOTADB, "is not a sortie store"),
        (ffi::SQLITE_CORRUPT, "is corrupt"),
    ];
    for (code, expected) in error_codes {
        let error = Error::from(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None));
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn a_new_store_has_a_write_ahead_log_and_syncs_each_commit() {
    let directory = tempfile::tempdir().unwrap();
    let store = Store::open_or_create_store(&directory.path().join("new/sortie.db")).unwrap();
    let sql = "SELECT journal_mode, synchronous FROM pragma_journal_mode, pragma_synchronous";
    let modes: (String, u8) =
        store.get_connection().query_row(sql, [], |row| row.try_into()).unwrap();
    assert_eq!(modes, ("wal".into(), 2));
}
