//! Tests of how an import merges sessions, findings and charters.

use std::io::Cursor;

use super::fixtures::*;
use crate::model::error::Result;
use crate::model::job::{Job, Task};
use crate::model::observation::Observed;
use crate::model::provenance::Origin;
use crate::model::session::SessionInfo;
use crate::model::value::Value;
use crate::plan::Snapshot;
use crate::store::{Change, Charter, ExportCounts, ImportCounts, Store};

fn export_all_sessions(store: &Store) -> Vec<u8> {
    let (ids, mut bytes) = (
        Vec::from_iter(store.list_sessions().unwrap().into_iter().map(|info| info.id)),
        Vec::new(),
    );
    store.export_bundle(&ids, false, &mut bytes).unwrap();
    bytes
}

fn import_bundle(store: &Store, bundle: &[u8]) -> Result<ImportCounts> {
    store.import_bundles([Ok(("bundle".to_owned(), Cursor::new(bundle.to_vec())))])
}

#[test]
fn an_import_counts_added_updated_and_unchanged_sessions() {
    let (source, copy) = (create_store(), create_store());
    let (first_session, second_session) =
        (begin_session(&source, 1, "one"), begin_session(&source, 2, "one"));
    record_cases(&source, &first_session, [make_passing_sample(0, 0)]);
    record_cases(&source, &second_session, (0..900).map(|index| make_passing_sample(index, 1)));
    let export_counts =
        source.export_bundle(&[first_session.clone(), second_session], false, Vec::new()).unwrap();
    assert_eq!(export_counts, ExportCounts { session_count: 2, case_count: 901 });
    let get_counts = |counts: ImportCounts| {
        (
            counts.added_count,
            counts.updated_count,
            counts.unchanged_count,
            counts.case_count,
            counts.has_changes,
        )
    };
    assert_eq!(
        get_counts(import_bundle(&copy, &export_all_sessions(&source)).unwrap()),
        (2, 0, 0, 901, true)
    );
    assert_eq!(
        get_counts(import_bundle(&copy, &export_all_sessions(&source)).unwrap()),
        (0, 0, 2, 0, false)
    );
    record_cases(&source, &first_session, [make_passing_sample(1, 2)]);
    assert_eq!(
        get_counts(import_bundle(&copy, &export_all_sessions(&source)).unwrap()),
        (0, 1, 1, 2, true)
    );
    assert_eq!(read_partition_status(&copy, "one").counts.samples, 3);
    let stored_info = copy.get_session(&first_session).unwrap();
    assert!(stored_info.imported && !stored_info.trusted);
    assert_eq!(export_all_sessions(&copy), export_all_sessions(&source));
}

#[test]
fn a_newer_copy_of_a_session_cannot_change_its_build_plan_or_job() {
    let copy = create_store();
    begin_session(&copy, 1, "one");
    let changes = [
        ("two", "", Task::Explore),
        ("one", "name = 'x'", Task::Explore),
        ("one", "", Task::Recheck),
    ];
    for (build, text, task) in changes {
        let job = Job { task, ..Job::default() };
        let (source, plan) =
            (create_store(), Snapshot { text: text.into(), ..Snapshot::default() });
        source
            .begin_session(
                &SessionInfo { updated_at: 9, ..make_session_info(1, build) },
                &plan,
                &job,
                &make_scopes(),
            )
            .unwrap();
        let error = import_bundle(&copy, &export_all_sessions(&source)).unwrap_err();
        assert!(error.to_string().contains("another plan, build or seed"), "{error}");
    }
}

#[test]
fn the_smaller_input_of_a_finding_is_kept_in_either_import_order() {
    let bundles = [(1, 5), (2, 5000)].map(|(number, value)| {
        let store = create_store();
        record_failure(
            &store,
            &begin_session(&store, number, "one"),
            7,
            make_record(0, Origin::Random, value, Observed::Broke),
        );
        export_all_sessions(&store)
    });
    for order in [[0, 1], [1, 0]] {
        let merged_store = create_store();
        order.iter().for_each(|&index| {
            assert!(import_bundle(&merged_store, &bundles[index]).unwrap().has_changes)
        });
        assert_eq!(
            merged_store
                .get_finding(&make_finding_id(7))
                .unwrap()
                .details
                .minimal_case
                .get_focus_value(),
            Some(&Value::number(5))
        );
    }
}

#[test]
fn an_outdated_copy_does_not_restore_a_finding_whose_verdict_was_corrected() {
    let store = create_store();
    let session = begin_session(&store, 1, "one");
    record_failure(&store, &session, 7, make_failing_sample(0));
    let outdated_bundle = export_all_sessions(&store);
    store.record_changes(&session, &[Change::Correct(make_passing_sample(0, 2))]).unwrap();
    assert!(!import_bundle(&store, &outdated_bundle).unwrap().has_changes);
    assert_eq!(store.list_findings(None).unwrap(), []);
}

#[test]
fn a_charter_is_exported_with_its_session_and_the_queue_only_on_request() {
    let source = create_store();
    for text in ["taken", "waiting"] {
        source.queue_charter(&Charter::new(text, "lead").unwrap()).unwrap();
    }
    let session = begin_session_with_info(
        &source,
        &SessionInfo { charter: Some("taken".into()), ..make_session_info(1, "one") },
    );
    for (sessions, include_queue, expected) in
        [(vec![session], false, "taken"), (vec![], true, "waiting")]
    {
        let (copy, mut bundle) = (create_store(), Vec::new());
        source.export_bundle(&sessions, include_queue, &mut bundle).unwrap();
        import_bundle(&copy, &bundle).unwrap();
        assert_eq!(
            Vec::from_iter(copy.list_charters().unwrap().into_iter().map(|charter| charter.text)),
            [expected]
        );
    }
}
