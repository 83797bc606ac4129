//! Tests of how consecutive blocked cases affect each kind of session.

use std::path::Path;

use crate::model::job::{Options, Selection, Task};
use crate::model::observation::Observed;
use crate::model::session::EndReason;
use crate::plan::Plan;
use crate::session::Session;
use crate::session::query::Summary;
use crate::store::Store;

const FIELDS: &str = "[fields.n.partitions]\nany = { number = { min = 1, max = 1000 } }";
const TARGET: &str = "[target]\nworker = ['none']";

fn start_session(store: Store, plan_text: &str, task: Task) -> Session {
    let plan = Plan::parse(plan_text, "blocked.toml", Path::new(".")).unwrap();
    Session::start_session(store, plan, task, Options::default()).unwrap()
}

fn load_abort_reason(session: &Session) -> Option<String> {
    let summary = Summary::load_summary(session.store(), &session.info().id).unwrap();
    summary.get_abort_reason().map(str::to_owned)
}

/// Accepts the baseline, blocks 12 cases, and asserts that `session` continues.
fn assert_blocked_cases_do_not_abort(session: &mut Session) {
    let mut manual_session = session.as_manual().unwrap();
    manual_session.answer_current_case(Observed::Accepted.into()).unwrap();
    for _ in 0..12 {
        manual_session.answer_current_case(Observed::Blocked.into()).unwrap();
    }
    assert_eq!(load_abort_reason(session), None);
    assert_eq!(session.get_current_case().map(|record| record.index), Some(13));
}

#[test]
fn ten_blocked_cases_abort_an_automatic_session() {
    let plan_text = format!("{TARGET}\n{FIELDS}");
    let mut session =
        start_session(Store::create_in_memory_store().unwrap(), &plan_text, Task::Explore);
    while session.take_next_input().unwrap().is_some() {
        let is_baseline = session.get_current_case().unwrap().case.is_baseline();
        let observed = if is_baseline { Observed::Accepted } else { Observed::Blocked };
        session.submit_observation(observed.into()).unwrap();
    }
    session.context.commit_changes().unwrap();
    let progress = session.get_progress();
    assert_eq!((progress.verdicts.blocked, progress.end_reason), (10, Some(EndReason::Blocked)));
    assert_eq!(load_abort_reason(&session).unwrap(), "10 cases in a row were blocked: ");
    assert!(session.as_manual().is_none() && session.as_exploration().is_none());
}

#[test]
fn blocked_cases_abort_neither_a_manual_session_nor_its_manual_replay() {
    let directory = tempfile::tempdir().unwrap();
    let open_store = || Store::open_or_create_store(&directory.path().join("sortie.db")).unwrap();
    let mut session = start_session(open_store(), FIELDS, Task::Explore);
    assert_blocked_cases_do_not_abort(&mut session);
    session.as_manual().unwrap().answer_current_case(Observed::Accepted.into()).unwrap();

    let task = Task::Replay { session: session.info().id.clone(), selection: Selection::All };
    let mut replay = start_session(open_store(), FIELDS, task);
    assert_blocked_cases_do_not_abort(&mut replay);
    assert!(replay.as_exploration().is_none());
}
