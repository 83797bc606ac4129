//! Tests of how user decisions and later sessions change the status of a finding.

use serde_json::Value as Json;

use crate::sandbox::{Sandbox, format_shell_plan};
use crate::status::create_age_sandbox;

/// Returns a sandbox with a session in which build 1 rejects age 23, and the id of that finding.
pub fn create_sandbox_with_finding() -> (Sandbox, String) {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", Some(23), "--only random");
    let id = get_only_finding(&sandbox)["id"].as_str().unwrap().to_owned();
    (sandbox, id)
}

pub fn get_only_finding(sandbox: &Sandbox) -> Json {
    sandbox.run_sortie("findings --json").assert_exit_code(0).parse_json()
}

#[test]
fn a_known_finding_requires_a_ticket_and_exits_0_while_its_partition_stays_failing() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox
        .run_sortie(&format!("findings {id} --set known"))
        .assert_exit_code(2)
        .assert_stderr_contains("needs a ticket");
    sandbox.run_sortie(&format!("findings {id} --ticket T-1")).assert_exit_code(0);
    sandbox.run_sortie("run plan.toml --build 2 --only replay").assert_exit_code(0);
    assert_eq!(sandbox.get_adult_state(""), "failing");
    assert_eq!(
        sandbox
            .run_sortie("findings --status known --build 2 --plan plan.toml --json")
            .parse_json()["ticket"],
        "T-1"
    );
    assert_eq!(
        sandbox.run_sortie("findings --status open").assert_exit_code(0).decode_stdout(),
        ""
    );
}

#[test]
fn a_regression_is_not_merged_into_a_known_or_not_a_bug_finding() {
    let text = "text = { chars = '[a-e]', length = '1..6' }";
    let number = "number = { min = 0, max = 9 }";
    for (values, old_pattern, new_pattern) in
        [(text, "c", "[cd]"), (text, "c", "d"), (number, "3", "[37]"), (number, "3", "7")]
    {
        for decision in ["--ticket T-1", "--set not-a-bug"] {
            let sandbox = Sandbox::default();
            let fields = format!("[fields.v.partitions]\nall = {{ {values} }}");
            sandbox.write_file("plan.toml", format_shell_plan("! grep -qf bad", "v", &fields));
            let run_build = |build: u8, failing_pattern: &str| {
                sandbox.write_file("bad", failing_pattern);
                sandbox.run_sortie(&format!(
                    "run plan.toml --seed 1 -n 10 --only replay,random --build {build}"
                ))
            };
            run_build(1, old_pattern).assert_exit_code(1);
            let id = get_only_finding(&sandbox)["id"].as_str().unwrap().to_owned();
            sandbox.run_sortie(&format!("findings {id} {decision}")).assert_exit_code(0);
            run_build(2, old_pattern).assert_exit_code(0);
            let report = run_build(3, new_pattern).assert_exit_code(1).decode_stdout();
            assert!(report.contains("1 new"), "{report}");
        }
    }
}

/// Assigns a ticket to each finding of a build that fails on the shell pattern `known_pattern`.
/// Returns the causes of the new findings of a build that also fails on `new_pattern`.
#[track_caller]
fn find_regression_causes(partition: &str, known_pattern: &str, new_pattern: &str) -> Vec<String> {
    let sandbox = Sandbox::default();
    let fields = format!("[fields.v]\noutside = 'none'\npartitions.all = {{ {partition} }}");
    sandbox
        .write_file("plan.toml", format_shell_plan("IFS= read -r v; . ./build.sh", "v", &fields));
    let run_build = |build: u8, failing_pattern: &str| {
        sandbox.write_file("build.sh", format!("case $v in {failing_pattern}) exit 1;; esac"));
        sandbox.run_sortie(&format!("run plan.toml --json --seed 1 -n 20 --build {build}"))
    };
    let list_findings = |report: Json| report["findings"].as_array().unwrap().clone();
    let old_findings = list_findings(run_build(1, known_pattern).assert_exit_code(1).parse_json());
    for finding in &old_findings {
        sandbox
            .run_sortie(&format!("findings {} --ticket T-1", finding["id"].as_str().unwrap()))
            .assert_exit_code(0);
    }
    run_build(2, known_pattern).assert_exit_code(0);
    let mut new_findings = list_findings(
        run_build(3, &format!("{known_pattern} | {new_pattern}")).assert_exit_code(1).parse_json(),
    );
    new_findings.retain(|finding| {
        old_findings.iter().all(|old_finding| old_finding["id"] != finding["id"])
    });
    new_findings.iter().map(|finding| finding["cause"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_regression_is_reported_when_its_minimization_converges_on_a_known_fault() {
    let digits = "text = { chars = '[0-9]', length = '1..12' }";
    let causes = find_regression_causes(digits, "0?*", "????????*");
    assert_eq!(causes, ["Fails at a length of 8 characters or more; 7 passes"]);
    let causes = find_regression_causes("number = { min = 1, max = 99 }", "[45]?", "99");
    assert_eq!(causes, ["Fails when the value is 99"]);
}

#[test]
fn a_character_known_to_fail_only_as_a_suffix_is_a_new_finding_at_other_positions() {
    let text = "text = { chars = '[a-c_~]', length = '1..8' }";
    let causes = find_regression_causes(text, "*_* | *[~]", "*[~]*");
    assert!(causes.len() == 1 && causes[0].contains("contains"), "{causes:?}");
    assert!(causes[0].contains("TILDE"), "{causes:?}");
}

#[test]
fn failing_repetitions_of_different_characters_are_separate_findings() {
    let causes =
        find_regression_causes("text = { chars = '[a./]', length = '1..8' }", "*..*", "*//*");
    assert_eq!(causes, ["Fails when the value contains U+002F SOLIDUS 2 times in a row"]);
}

#[test]
fn the_history_lists_occurrences_and_status_changes_in_order() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox
        .run_sortie(&format!("findings {id} --set fixed --reason 'by the new check'"))
        .assert_exit_code(0);
    sandbox.run_build("2", Some(23), "--only replay");
    let finding = sandbox
        .run_sortie(&format!("findings {} --json", &id[..6]))
        .assert_exit_code(0)
        .parse_json();
    let history = &finding["history"];
    assert_eq!(
        [&history[0]["news"], &history[1]["reason"], &history[2]["news"]],
        ["new", "by the new check", "returned"]
    );
    assert_eq!(finding["status"], "open");
    assert!(sandbox.run_sortie(&format!("findings {id}")).decode_stdout().contains("age = 23"));
}

#[test]
fn closing_a_finding_affects_later_builds_but_not_the_build_that_failed() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox.run_build("2", None, "--only random");
    assert_eq!(sandbox.get_adult_state(""), "failing");
    sandbox.run_sortie(&format!("findings {id} --set fixed")).assert_exit_code(0);
    assert_eq!(
        [sandbox.get_adult_state(""), sandbox.get_adult_state("--build 1")],
        ["met", "failing"]
    );
    sandbox.run_sortie(&format!("findings {id} --set open")).assert_exit_code(0);
    assert_eq!(sandbox.get_adult_state(""), "failing");
}

#[test]
fn renaming_its_partition_does_not_hide_a_finding() {
    let (sandbox, id) = create_sandbox_with_finding();
    let text = std::fs::read_to_string(sandbox.path().join("plan.toml")).unwrap();
    sandbox.write_file("plan.toml", text.replace("adult", "grown"));
    sandbox.run_build("2", None, "--only random");
    assert_eq!(
        sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json()["plans"][0]
            ["loose_findings"][0],
        id
    );
    sandbox.run_sortie(&format!("findings {id} --set fixed")).assert_exit_code(0);
    sandbox.run_sortie("status plan.toml").assert_exit_code(0);
}

#[test]
fn voiding_the_session_that_verified_a_fix_reverts_the_fix() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox.run_sortie(&format!("findings {id} --ticket T-1")).assert_exit_code(0);
    sandbox.run_build("2", None, "--only replay");
    assert_eq!(get_only_finding(&sandbox)["status"], "fixed");
    sandbox.run_sortie("void last --reason 'the wrong server'").assert_exit_code(0);
    assert_eq!(
        (get_only_finding(&sandbox)["status"].as_str(), &*sandbox.get_adult_state("")),
        (Some("known"), "failing")
    );
}

#[test]
fn the_findings_of_a_voided_session_stay_open_until_they_are_closed() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox
        .run_sortie("void last --reason 'a stale database'")
        .assert_exit_code(0)
        .assert_stderr_contains(&id[..8]);
    sandbox.run_build("1", None, "--only random");
    assert_eq!(sandbox.get_adult_state(""), "failing");
    sandbox.run_sortie(&format!("findings {id} --set not-a-bug")).assert_exit_code(0);
    assert_eq!(sandbox.get_adult_state(""), "met");
}
