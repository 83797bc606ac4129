//! Tests of `sortie replay`, and of the lifecycle of a finding across runs.

use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, format_shell_plan};

const NUMBER_FIELDS: &str = "[fields.n.partitions]\nall = { number = { min = 1, max = 500 } }";

/// Creates a plan whose target rejects numbers at or above the value in the file `limit`.
fn create_sandbox_with_limit(limit: u32) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format_shell_plan(
            r#"read n; echo "$n" >> sent; [ "$n" -lt $(cat limit) ]"#,
            "n",
            NUMBER_FIELDS,
        ),
    );
    sandbox.write_file("limit", limit.to_string());
    sandbox
}

fn run_plan(sandbox: &Sandbox, build: &str, expected_code: i32) -> Json {
    sandbox
        .run_sortie(&format!(
            "run plan.toml --json -n 10 --only random,replay --seed 2 --build {build}"
        ))
        .assert_exit_code(expected_code)
        .parse_json()
}

fn extract_column(cases: &[Json], key: &str) -> Vec<Json> {
    cases.iter().map(|case| case[key].clone()).collect()
}

fn get_partition_state(sandbox: &Sandbox, build: &str) -> Json {
    sandbox.run_sortie(&format!("status plan.toml --json --build {build}")).parse_json()["partitions"][0]["state"].clone()
}

#[test]
fn replay_sends_the_stored_bytes_after_the_plan_changes() {
    let sandbox = create_sandbox_with_limit(300);
    run_plan(&sandbox, "a", 1);
    let (original_cases, sent_path) = (sandbox.list_cases("last"), sandbox.path().join("sent"));
    let original_bytes = std::fs::read(&sent_path).unwrap();
    std::fs::remove_file(&sent_path).unwrap();
    sandbox.write_file("plan.toml", "not a plan any more");
    let outcome =
        sandbox.run_sortie("replay last --json --verify").assert_exit_code(1).parse_json();
    assert_eq!(std::fs::read(&sent_path).unwrap(), original_bytes);
    assert_eq!(
        extract_column(&sandbox.list_cases("last"), "verdict"),
        extract_column(&original_cases, "verdict")
    );
    assert_eq!(
        (&outcome["changed"], &outcome["verify"]),
        (&json!(0), &json!({ "compared": 10, "different": 0 }))
    );
    assert_eq!(outcome["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn verify_reports_a_stored_value_that_the_seed_does_not_reproduce() {
    let sandbox = create_sandbox_with_limit(1000);
    run_plan(&sandbox, "a", 0);
    let connection = rusqlite::Connection::open(sandbox.get_store_path()).unwrap();
    connection
        .execute(
            r#"UPDATE cases SET fields = '{"n":777}' WHERE origin = 'random' AND draw = 2"#,
            [],
        )
        .unwrap();
    sandbox
        .run_sortie("replay last --verify")
        .assert_exit_code(1)
        .assert_stderr_contains(r#"case 3 was stored as {"n":777}"#);
    assert_eq!(sandbox.list_cases("last")[3]["values"]["n"], 777);
}

#[test]
fn a_replay_of_the_failures_reports_changed_verdicts() {
    let sandbox = create_sandbox_with_limit(300);
    let failure_count = run_plan(&sandbox, "a", 1)["verdicts"]["fail"].clone();
    sandbox.write_file("limit", "1000");
    let outcome =
        sandbox.run_sortie("replay last --failures --json").assert_exit_code(0).parse_json();
    assert_eq!(outcome["changed"], failure_count);
    assert_eq!(
        (&outcome["changes"][0]["was"], &outcome["changes"][0]["now"]),
        (&json!("fail"), &json!("pass"))
    );
}

#[test]
fn one_case_is_sent_to_another_target_after_the_baseline() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie("run --echo --chars [a-z] --length 3 -n 5 --only random -- cat")
        .assert_exit_code(0);
    let source_cases = sandbox.list_cases("last");
    sandbox.run_sortie("replay last --case 4 -- sh -c 'cat >> got'").assert_exit_code(0);
    let expected =
        [0, 4].map(|index| source_cases[index]["values"]["value"].as_str().unwrap()).concat();
    assert_eq!(std::fs::read_to_string(sandbox.path().join("got")).unwrap(), expected);
    sandbox
        .run_sortie("replay last --case 99")
        .assert_exit_code(2)
        .assert_stderr_contains("no case 99");
}

#[test]
fn an_overriding_command_can_use_the_plan_fields_as_placeholders() {
    let sandbox = create_sandbox_with_limit(1000);
    run_plan(&sandbox, "a", 0);
    sandbox.run_sortie("replay last --case 1 --echo -- cat").assert_exit_code(0);
    sandbox.run_sortie("replay last --echo -- printf %s {n}").assert_exit_code(0);
    sandbox.run_sortie("replay last --echo -- printf %s0 {n}").assert_exit_code(3);
}

#[test]
fn failures_do_not_pass_if_the_target_starts_rejecting_everything_during_the_replay() {
    let script = "[ -e dead ] && exit 1; [ -e dying ] && touch dead; exit 0";
    let fields = "[fields.n.partitions]\ngood = { number = { min = 1, max = 1 } }\n\
                  bad = { number = { min = -9, max = -1 }, expect = 'reject' }";
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan(script, "n", fields));
    sandbox.run_sortie("run plan.toml --only random").assert_exit_code(1);
    sandbox.write_file("dying", "");
    let outcome =
        sandbox.run_sortie("replay last --failures --json").assert_exit_code(3).parse_json();
    assert_eq!(outcome["verdicts"]["pass"], 1, "only the first baseline");
}

#[test]
fn a_replay_that_ran_nothing_exits_3() {
    let sandbox = create_sandbox_with_limit(1000);
    run_plan(&sandbox, "a", 0);
    sandbox.run_sortie("replay last --failures").assert_exit_code(3);
    sandbox
        .run_sortie("replay --findings plan.toml")
        .assert_exit_code(3)
        .assert_stderr_contains("no findings");
}

#[test]
fn a_finding_is_new_then_still_failing_then_fixed_then_returned() {
    let sandbox = create_sandbox_with_limit(300);
    let first_finding = run_plan(&sandbox, "a", 1)["findings"][0].clone();
    assert_eq!(
        (&first_finding["news"], &first_finding["minimal"]),
        (&json!("new"), &json!({ "n": 300 }))
    );
    let second_findings = run_plan(&sandbox, "b", 1)["findings"].clone();
    assert_eq!(
        (&second_findings[0]["news"], &second_findings[0]["id"], second_findings.get(1)),
        (&json!("still-failing"), &first_finding["id"], None)
    );
    assert_eq!(sandbox.list_cases("last")[1]["values"], first_finding["minimal"]);
    assert_eq!(get_partition_state(&sandbox, "untried"), "failing");

    sandbox.write_file("limit", "1000");
    assert_eq!(run_plan(&sandbox, "c", 0)["fixed"][0]["id"], first_finding["id"]);
    assert_eq!(
        (get_partition_state(&sandbox, "b"), get_partition_state(&sandbox, "c")),
        (json!("failing"), json!("thin"))
    );

    sandbox.write_file("limit", "300");
    let replay_outcome = sandbox
        .run_sortie("replay --findings plan.toml --json --build d")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(
        (&replay_outcome["findings"][0]["news"], &replay_outcome["findings"][0]["id"]),
        (&json!("returned"), &first_finding["id"])
    );
}

#[test]
fn a_flaky_finding_is_not_marked_fixed_after_one_pass() {
    let sandbox = Sandbox::default();
    let script =
        r#"read n; [ "$n" = 500 ] || exit 0; echo >> tries; [ $(( $(wc -l < tries) % 4 )) != 1 ]"#;
    sandbox.write_file("plan.toml", format_shell_plan(script, "n", NUMBER_FIELDS));
    let finding =
        sandbox.run_sortie("run plan.toml --json --only boundary").assert_exit_code(1).parse_json()
            ["findings"][0]
            .clone();
    assert_eq!(finding["status"], "flaky");
    sandbox.write_file("tries", "\n");
    let replay_outcome =
        sandbox.run_sortie("replay --findings plan.toml --json").assert_exit_code(1).parse_json();
    assert_eq!(extract_column(&sandbox.list_cases("last"), "verdict")[1], "pass");
    assert_eq!(
        (&replay_outcome["findings"][0]["id"], &replay_outcome["fixed"]),
        (&finding["id"], &json!([]))
    );
}

#[test]
fn the_rejection_of_a_resent_unique_value_does_not_verify_a_fix() {
    let sandbox = Sandbox::default();
    let script = r#"read user; grep -qxF -- "$user" users && exit 1; echo "$user" >> users; [ ${#user} -le 13 ]"#;
    let fields = "[fields.user]\nunique = true\n[fields.user.partitions]
        fits = { text = { chars = '[a-z]', length = '8..12' } }
        long = { text = { chars = '[a-z]', length = '13' }, expect = 'reject' }";
    sandbox.write_file("plan.toml", format_shell_plan(script, "user", fields));
    sandbox.run_sortie("run plan.toml --only random -n 2 --no-isolate").assert_exit_code(1);
    let replay_outcome =
        sandbox.run_sortie("replay --findings plan.toml --json").assert_exit_code(3).parse_json();
    assert_eq!(
        (&replay_outcome["fixed"], &replay_outcome["verdicts"]["skipped"]),
        (&json!([]), &json!(1))
    );
    assert_eq!(sandbox.run_sortie("findings --json").parse_json_lines()[0]["status"], "open");
}
