//! Tests of `sortie run` on real commands: case generation, verdicts and end reasons.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, filter_cases_by_origin, format_shell_plan};

const AGE_FIELDS: &str = "[fields.age.partitions]
    adult = { number = { min = 18, max = 120 }, example = 30 }
    minor = { number = { min = 0, max = 17 }, expect = 'reject' }";

const CORRECT_SCRIPT: &str = r#"read age; [ "$age" -ge 18 ]"#;

fn create_age_sandbox(script: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan(script, "age", AGE_FIELDS));
    sandbox
}

#[test]
fn exactly_the_non_bmp_cases_fail_in_a_ucs2_round_trip() {
    let sandbox = Sandbox::default();
    let command_line = "run --json --echo --script Latin,Han,Deseret --length 1..8 --seed 7 -n 40 --only random -- \
                sh -c 'iconv -f UTF-8 -t UCS-2LE | iconv -f UCS-2LE -t UTF-8'";
    let outcome = sandbox.run_sortie(command_line).assert_exit_code(1).parse_json();
    assert_eq!(outcome["seed"], "7");
    assert_eq!(outcome["findings"].as_array().unwrap().len(), 1, "{outcome}");
    assert_eq!(outcome["findings"][0]["minimal"]["value"].as_str().unwrap().len(), 4);
    for case in sandbox.list_cases("last") {
        let is_astral = case["values"]["value"].as_str().unwrap().chars().any(|c| c > '\u{FFFF}');
        assert_eq!(case["verdict"], if is_astral { "fail" } else { "pass" }, "{case}");
    }
}

#[test]
fn a_run_starts_and_ends_with_the_baseline_and_generates_the_required_samples() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    sandbox.run_sortie("run plan.toml").assert_exit_code(0);
    let cases = sandbox.list_cases("last");
    for case in [&cases[0], &cases[cases.len() - 1]] {
        assert_eq!((&case["origin"], &case["values"]), (&json!("baseline"), &json!({ "age": 30 })));
    }
    let count_samples = |focus: &str| {
        filter_cases_by_origin(&cases, "random").filter(|case| case["focus"] == focus).count()
    };
    // A 1% failure rate is 2 of the 103 values, and 80 samples include one with 95% probability.
    assert_eq!((count_samples("age.adult"), count_samples("age.minor")), (80, 18));
    assert!(
        filter_cases_by_origin(&cases, "boundary")
            .any(|case| case["values"]["age"] == 121 && case["expected"] == "either")
    );
}

#[test]
fn a_seed_reproduces_the_session_in_another_directory_with_any_job_count() {
    let sessions = [1, 5].map(|job_count| {
        let sandbox = create_age_sandbox(r#"read age; [ "$age" -ge 18 ] && [ "$age" -le 99 ]"#);
        sandbox
            .run_sortie(&format!("run plan.toml --seed 11@5 -n 30 --jobs {job_count}"))
            .assert_exit_code(1);
        sandbox.list_cases("last")
    });
    assert!(filter_cases_by_origin(&sessions[0], "isolate").count() > 0);
    assert_eq!(sessions[0], sessions[1]);
}

#[test]
fn text_flags_restrict_the_characters_of_every_case() {
    Sandbox::default()
        .run_sortie("run --echo --chars [a-z] --length 1..9 -n 3 -- tr -cd a-z")
        .assert_exit_code(0);
}

#[test]
fn a_failing_baseline_stops_the_run_and_opens_no_finding() {
    let sandbox = create_age_sandbox("echo no database >&2; exit 1");
    let outcome = sandbox
        .run_sortie("run plan.toml --json")
        .assert_exit_code(3)
        .assert_stderr_contains("no database")
        .parse_json();
    assert_eq!(outcome["findings"], json!([]));
    assert_eq!(sandbox.list_cases("last").len(), 1);
}

#[test]
fn rejections_before_a_failing_baseline_are_blocked_and_are_not_evidence() {
    let sandbox = create_age_sandbox(&format!(
        "echo >> calls; [ $(wc -l < calls) -le 6 ] || exit 1; {CORRECT_SCRIPT}"
    ));
    let outcome =
        sandbox.run_sortie("run plan.toml --json --only random").assert_exit_code(3).parse_json();
    assert_eq!(outcome["findings"], json!([]));
    assert!(
        filter_cases_by_origin(&sandbox.list_cases("last"), "random")
            .all(|case| case["verdict"] == "blocked")
    );
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    assert!(
        status["partitions"].as_array().unwrap().iter().all(|partition| partition["samples"] == 0),
        "{status}"
    );
}

#[test]
fn a_baseline_failure_reports_the_case_that_corrupted_the_target() {
    let script = r#"read age; [ -e dead ] && exit 1; [ $age = 120 ] && : > dead && kill -SEGV $$"#;
    create_age_sandbox(&format!("{script}; [ $age -ge 18 ]"))
        .run_sortie("run plan.toml --only boundary")
        .assert_exit_code(3)
        .assert_stderr_contains("it passed as case 0")
        .assert_stderr_contains(r#"{"age":120}: broke (killed by SIGSEGV)"#);
}

#[test]
fn exit_code_127_is_not_a_rejection() {
    for expectation in ["reject", "either"] {
        let command_line = format!("run --only random -n 2 --expect {expectation} -- sh -c");
        Sandbox::default()
            .run_sortie(&format!("{command_line} ./absent"))
            .assert_exit_code(3)
            .assert_stderr_contains("exit code 127");
        Sandbox::default().run_sortie(&format!("{command_line} 'exit 1'")).assert_exit_code(0);
    }
}

#[test]
fn a_missing_command_is_blocked_unless_the_plan_specifies_its_exit_code() {
    for (target_keys, expectation, verdict) in [
        ("", "expect = 'reject'", "blocked"),
        ("", "expect = 'either'", "blocked"),
        ("", "refusal.message = 'not found'", "blocked"),
        ("rules.rejected = 'code != 0'", "expect = 'reject'", "blocked"),
        ("rules.rejected = 'code != 0 && code != 127'", "expect = 'reject'", "blocked"),
        ("rules.accepted = 'code != 1'", "expect = 'accept'", "blocked"),
        ("rules.rejected = 'code in [1, 127]'", "expect = 'reject'", "pass"),
        ("", "refusal.code = 127", "pass"),
        ("", "refusal.code = 1", "fail"),
        ("", "expect = 'accept'", "fail"),
    ] {
        let fields = format!(
            "{target_keys}\n[fields.age.partitions]\nadult = {{ list = [30] }}\nminor = {{ list = [3], {expectation} }}"
        );
        let sandbox = Sandbox::default();
        sandbox.write_file(
            "plan.toml",
            format_shell_plan(&format!("{CORRECT_SCRIPT} || ./rejekt"), "age", &fields),
        );
        sandbox.run_sortie("run plan.toml --only random --no-isolate");
        let cases = sandbox.list_cases("last");
        let minor_case = cases.iter().find(|case| case["focus"] == "age.minor").unwrap();
        assert_eq!(minor_case["verdict"], verdict, "{target_keys} {expectation}");
        sandbox.run_sortie("status").assert_exit_code(if verdict == "pass" { 0 } else { 1 });
    }
}

#[test]
fn a_reference_with_a_missing_program_blocks_the_case() {
    let reference =
        format!("reference = ['sh', '-c', '{CORRECT_SCRIPT} || ./rejekt']\n{AGE_FIELDS}");
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan(CORRECT_SCRIPT, "age", &reference));
    let outcome = sandbox.run_sortie("run plan.toml --only random -n 1 --json").parse_json();
    assert_ne!(outcome["verdicts"]["blocked"], 0);
}

#[test]
fn a_command_without_the_double_dash_separator_is_rejected_with_a_hint() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    for command_line in [
        "run cat",
        "run --echo cat",
        "run --build test --script Latin cat",
        "run cat -u file",
        "sweep --echo cat",
        "longest cat",
        "isolate --file plan.toml cat",
        "replay last cat",
    ] {
        sandbox
            .run_sortie(command_line)
            .assert_exit_code(2)
            .assert_stderr_contains("if `cat` is the command to test, put `--` before it");
    }
    for command_line in ["run absent", "run absent.toml", "run --echo plan.toml", "check cat"] {
        assert!(
            !sandbox.run_sortie(command_line).assert_exit_code(2).stderr.contains("put `--`"),
            "{command_line}"
        );
    }
}

#[test]
fn command_flags_conflict_with_a_plan() {
    for command_line in ["run --echo", "run --expect reject", "run --newline", "longest --echo"] {
        create_age_sandbox(CORRECT_SCRIPT)
            .run_sortie(&format!("{command_line} plan.toml"))
            .assert_exit_code(2)
            .assert_stderr_contains("cannot be used with");
    }
}

#[test]
fn a_mismatched_rejection_is_reported_with_the_expected_one() {
    let fields =
        AGE_FIELDS.replace("expect = 'reject'", "refusal = { code = 2, message = 'young' }");
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan("read age; [ $age -ge 18 ]", "age", &fields));
    let report =
        sandbox.run_sortie("run plan.toml --only random -n 1").assert_exit_code(1).decode_stdout();
    let expected_text = r#"rejected (exit code 1), where reject with code 2 (message containing "young") was expected"#;
    assert!(report.contains(expected_text), "{report}");
}

#[test]
fn a_run_that_tests_nothing_does_not_succeed() {
    create_age_sandbox(CORRECT_SCRIPT)
        .run_sortie("run plan.toml --only static")
        .assert_exit_code(3)
        .assert_stderr_contains("no case but the baseline");
}

#[test]
fn fail_fast_stops_at_the_first_failure_and_still_minimizes_it() {
    let sandbox = create_age_sandbox(r#"read age; [ "$age" -ge 18 ] && [ "$age" -lt 50 ]"#);
    let outcome = sandbox
        .run_sortie("run plan.toml --json --only random --fail-fast --seed 1 --jobs 3")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(outcome["findings"][0]["minimal"], json!({ "age": 50 }));
    let cases = sandbox.list_cases("last");
    let verdicts: Vec<&Json> =
        filter_cases_by_origin(&cases, "random").map(|case| &case["verdict"]).collect();
    assert_eq!(verdicts.iter().position(|verdict| *verdict == "fail"), Some(verdicts.len() - 1));
}

#[test]
fn a_time_budget_ends_a_run_with_remaining_cases() {
    let outcome = Sandbox::default()
        .run_sortie("run --json --chars [a-z] -n 1000000000 --time 300ms -- cat")
        .parse_json();
    assert_eq!(outcome["ending"], "time-up");
}

#[test]
fn sessions_without_a_seed_continue_sampling_until_the_population_is_exhausted() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    let mut seen_ages = HashSet::new();
    for session_index in 0..4 {
        let outcome = sandbox
            .run_sortie("run plan.toml --json --only random -n 26")
            .assert_exit_code(0)
            .parse_json();
        let offset = outcome["seed"]
            .as_str()
            .unwrap()
            .split_once('@')
            .map_or("0", |(_, offset)| offset)
            .to_owned();
        assert_eq!(offset, (26 * session_index).to_string());
        seen_ages.extend(
            filter_cases_by_origin(&sandbox.list_cases("last"), "random")
                .map(|case| case["values"]["age"].clone()),
        );
    }
    assert_eq!(seen_ages.len(), 121);
}

#[test]
fn the_union_of_all_shards_equals_an_unsharded_run() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    let run_and_list_cases = |flags: &str| {
        sandbox.run_sortie(&format!("run plan.toml --seed 3 -n 20 {flags}")).assert_exit_code(0);
        let cases =
            sandbox.list_cases("last").into_iter().filter(|case| case["origin"] != "baseline");
        cases.map(|case| format!("{} {}", case["origin"], case["values"])).collect::<Vec<_>>()
    };
    let (mut unsharded_cases, mut sharded_cases) = (
        run_and_list_cases(""),
        ["1/3", "2/3", "3/3"].map(|shard| run_and_list_cases(&format!("--shard {shard}"))).concat(),
    );
    unsharded_cases.sort();
    sharded_cases.sort();
    assert_eq!(unsharded_cases, sharded_cases);
}

#[test]
fn an_interrupted_run_keeps_its_cases_and_resumes_to_the_same_result() {
    let script = r#"echo >> calls; [ $(wc -l < calls) = "$STOP_AT" ] && kill -INT $(cat pid) && sleep 5
                    read age; [ "$age" -ge 18 ] && [ "$age" -le 99 ]"#;
    let uninterrupted_sandbox = create_age_sandbox(script);
    uninterrupted_sandbox.run_sortie("run plan.toml --seed 4 -n 30").assert_exit_code(1);
    let interrupted_sandbox = create_age_sandbox(script);
    let mut command = std::process::Command::new("sh");
    command.args([
        "-c",
        r#"echo $$ > pid; exec "$0" run plan.toml --seed 4 -n 30"#,
        crate::sandbox::SORTIE,
    ]);
    let output = command
        .current_dir(interrupted_sandbox.path())
        .env("SORTIE_STORE", interrupted_sandbox.get_store_path())
        .env("STOP_AT", "40")
        .output();
    crate::sandbox::CommandOutput::from(output.unwrap())
        .assert_exit_code(130)
        .assert_stderr_contains("sortie resume");
    assert_eq!(interrupted_sandbox.list_cases("last").len(), 39);
    interrupted_sandbox.run_sortie("resume").assert_exit_code(1);
    assert_eq!(interrupted_sandbox.list_cases("last"), uninterrupted_sandbox.list_cases("last"));
    interrupted_sandbox
        .run_sortie("resume")
        .assert_exit_code(2)
        .assert_stderr_contains("it has ended");
}

#[test]
fn commands_that_start_no_session_do_not_create_a_store() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    for command_line in [
        "sessions",
        "findings",
        "show last",
        "cases last",
        "replay last",
        "note hello",
        "status plan.toml",
    ] {
        sandbox.run_sortie(command_line);
    }
    assert!(!sandbox.path().join("sessions").exists());
}

#[test]
fn the_store_of_the_nearest_ancestor_directory_is_used() {
    let sandbox = create_age_sandbox(CORRECT_SCRIPT);
    sandbox.run_sortie("run plan.toml -n 1 --only random").assert_exit_code(0);
    let nested_file = sandbox.write_file("a/b/file", "");
    let mut command = sandbox.build_command("note from below");
    crate::sandbox::CommandOutput::from(
        command
            .env_remove("SORTIE_STORE")
            .current_dir(nested_file.parent().unwrap())
            .output()
            .unwrap(),
    )
    .assert_exit_code(0);
    assert_eq!(
        sandbox.run_sortie("show last --json").parse_json()["notes"][0]["text"],
        "from below"
    );
}

#[test]
fn control_characters_in_target_output_are_escaped() {
    let sandbox = create_age_sandbox(
        r#"read age; printf '\033[2J\342\200\256gone' >&2; [ "$age" -ge 18 ] && [ "$age" -le 99 ]"#,
    );
    let output = sandbox.run_sortie("run plan.toml --only boundary").assert_exit_code(1);
    let combined_output =
        output.decode_stdout() + &output.stderr + &sandbox.run_sortie("show last").decode_stdout();
    assert!(
        combined_output.contains("gone") && !combined_output.contains(['\x1b', '\u{202E}']),
        "{combined_output:?}"
    );
}

#[test]
fn a_run_killed_after_its_time_budget_expired_ends_when_resumed() {
    let sandbox = Sandbox::default();
    sandbox.run_sortie("run --chars [a-z] -n 1000000000 --only random --time 300ms -- cat");
    let connection = rusqlite::Connection::open(sandbox.get_store_path()).unwrap();
    connection.execute("UPDATE sessions SET ending = NULL", []).unwrap();
    assert_eq!(sandbox.run_sortie("resume --json").parse_json()["ending"], "time-up");
}
