//! Tests of worker targets, with a long-lived shell script as the worker.

use sortie::model::case::Step;
use sortie::model::observation::Observed::{Accepted, Broke, Rejected};

use super::*;

/// Returns the table of a worker that runs `handler` for each case. `handler` can use `$id`, `$v`
/// and the function `accept`.
fn build_worker_table(handler: &str, extra_keys: &str) -> String {
    format!(
        r#"worker = ['sh', '-c', '''
accept() {{ printf '{{"id": %s, "observed": "accepted", "output": "%s"}}\n' "$id" "$v"; }}
while read -r line; do
    id=${{line#*:}}; id=${{id%%,*}}; v=${{line#*'"v":"'}}; v=${{v%%'"'*}}
    {handler}
done''']
{extra_keys}"#
    )
}

/// Returns 400 values with `bad` at index 300, so that many cases are in flight when the worker
/// receives `bad`.
fn make_values_with_one_trigger() -> Vec<String> {
    (0..400).map(|i| if i == 300 { "bad".into() } else { i.to_string() }).collect()
}

fn list_failures(observations: &[Observation]) -> Vec<(usize, Symptom)> {
    let failures =
        observations.iter().enumerate().filter(|(_, observation)| observation.observed != Accepted);
    failures.map(|(index, observation)| (index, observation.symptom.clone())).collect()
}

#[test]
fn observations_from_several_jobs_are_in_input_order() {
    let values = make_values_with_one_trigger();
    let observations =
        TestTarget::with_jobs(&build_worker_table("accept", "echo = 'v'"), 3).run_values(&values);
    assert_eq!(observations.iter().map(get_output).collect::<Vec<_>>(), values);
    assert_eq!(list_failures(&observations), []);
}

#[test]
fn only_the_case_that_causes_a_worker_failure_fails() {
    for (fault, symptom) in [
        ("exit 4", Symptom::WorkerExited(4)),
        ("exit 0", Symptom::WorkerExited(0)),
        ("kill $$", Symptom::Signal("SIGTERM".into())),
        ("echo hello", Symptom::WorkerProtocolError),
        ("id=0", Symptom::WorkerProtocolError),
        ("yes", Symptom::WorkerProtocolError),
        ("cat /dev/zero", Symptom::OutputLimitExceeded),
    ] {
        let table =
            build_worker_table(&format!(r#"[ "$v" = bad ] && {fault}; accept"#), "echo = 'v'");
        let observations = TestTarget::new(&table).run_values(&make_values_with_one_trigger());
        assert_eq!(list_failures(&observations), [(300, symptom)], "{fault}");
    }
}

#[test]
fn a_case_with_no_response_times_out_while_others_continue() {
    let table = build_worker_table(r#"[ "$v" = bad ] || accept"#, "timeout = '500ms'");
    assert_eq!(
        list_failures(&TestTarget::new(&table).run_values(&make_values_with_one_trigger())),
        [(300, Symptom::Timeout)]
    );
}

#[test]
fn a_response_that_is_lost_in_a_crash_does_not_fail_its_case() {
    // The first worker process exits without responding to case 299, which simulates a response
    // that is lost in an unflushed buffer.
    let handler = r#"[ "$v" = bad ] && exit 1
        if [ "$v" = 299 ] && [ ! -e once ]; then : > once; exit 1; fi; accept"#;
    let observations = TestTarget::new(&build_worker_table(handler, ""))
        .run_values(&make_values_with_one_trigger());
    let failed_indexes: Vec<usize> =
        list_failures(&observations).iter().map(|(index, _)| *index).collect();
    // If case 299 was the only case in flight, as on a slow machine, it is correctly reported as
    // the cause.
    assert!(failed_indexes == [300] || failed_indexes == [299, 300], "{failed_indexes:?}");
}

#[test]
fn a_crash_that_does_not_repeat_is_still_reported() {
    let handler = r#"if [ "$v" = bad ] && [ ! -e once ]; then : > once; exit 1; fi; accept"#;
    let observations = TestTarget::new(&build_worker_table(handler, ""))
        .run_values(&make_values_with_one_trigger());
    assert_eq!(list_failures(&observations), [(300, Symptom::WorkerExited(1))]);
}

#[test]
fn a_worker_that_exits_cleanly_is_restarted_without_a_failure() {
    for extra_keys in ["", "rate = 1e9"] {
        let table =
            build_worker_table(r#"accept; n=$((n + 1)); [ $n = 30 ] && exit 0"#, extra_keys);
        assert_eq!(
            list_failures(&TestTarget::new(&table).run_values(&make_values_with_one_trigger())),
            [],
            "{extra_keys}"
        );
    }
}

#[test]
fn a_worker_that_never_reads_times_out() {
    let mut fixture =
        TestTarget::new("worker = ['sleep', '600']\ntimeout = '20ms'\nsetup_timeout = '20ms'");
    assert_eq!(get_outcome(&fixture.run_value("a".repeat(1 << 20))), (Broke, Symptom::Timeout));
}

#[test]
fn a_path_request_has_its_steps_and_the_response_has_the_failed_step() {
    let handler = r#"printf %s "$line" > got; echo '{"id": 1, "observed": "rejected", "step": 1, "code": 7}'"#;
    let mut fixture = TestTarget::new(&build_worker_table(handler, ""));
    let values = make_input("x").values;
    let step = Step { from: "cart".into(), to: "paid".into(), action: "pay".into(), values };
    let observation = fixture.run_input(Input { values: Values::default(), steps: vec![step] });
    assert_eq!(
        (observation.observed, observation.step, observation.code),
        (Rejected, Some(1), Some(7))
    );
    assert_eq!(
        fixture.read_file("got"),
        r#"{"id":1,"values":{},"steps":[{"from":"cart","to":"paid","action":"pay","values":{"v":"x","n":1.50,"absent":null}}]}"#
    );
}

#[test]
fn echo_compares_a_reformatted_number_by_value() {
    let handler = r#"echo "{\"id\": $id, \"observed\": \"accepted\", \"output\": $v}""#;
    let mut fixture = TestTarget::new(&build_worker_table(handler, "echo = 'n'"));
    assert_eq!(
        ["1.5", "15e-1", "1.51"].map(|number| fixture.run_value(number).observed),
        [Accepted, Accepted, Broke]
    );
}

#[test]
fn a_crash_after_a_response_reports_the_case_of_that_response() {
    let table = build_worker_table(r#"accept; [ "$v" = bad ] && exit 4"#, "");
    let observations = TestTarget::new(&table).run_values(&make_values_with_one_trigger());
    assert_eq!(list_failures(&observations), [(301, Symptom::WorkerExited(4))]);
    let message = &observations[301].message;
    // If case 301 was the only case in flight, as on a slow machine, `message` is empty.
    let mentions_previous_case = message.contains(r#"the last response was for {"v":"bad""#);
    assert!(mentions_previous_case || message.is_empty(), "{message}");
}
