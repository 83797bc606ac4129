//! Tests of rechecks that must not mark a finding fixed: a partial fix, a different target, or a
//! plan that can no longer detect the failure.

use serde_json::json;

use crate::findings::get_only_finding;
use crate::sandbox::{Sandbox, format_shell_plan};

const NUMBER_FIELDS: &str = "[fields.n.partitions]\nall = { number = { min = 1, max = 500 } }";

fn create_sandbox_with_failure_threshold(limit: u32) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format_shell_plan(r#"read n; [ "$n" -lt $(cat limit) ]"#, "n", NUMBER_FIELDS),
    );
    sandbox.write_file("limit", limit.to_string());
    sandbox.run_sortie("run plan.toml --only boundary --build a").assert_exit_code(1);
    sandbox
}

#[track_caller]
fn assert_finding_stays_open(sandbox: &Sandbox, command_line: &str, expected_reason: &str) {
    let text = sandbox.run_sortie(command_line).assert_exit_code(0).decode_stdout();
    assert!(text.contains("is not shown fixed") && text.contains(expected_reason), "{text}");
    assert_eq!(get_only_finding(sandbox)["status"], "open");
}

#[test]
fn a_partial_fix_still_fails_on_later_runs() {
    let sandbox = create_sandbox_with_failure_threshold(300);
    sandbox.write_file("limit", "500");
    sandbox.run_sortie("run plan.toml --only replay,boundary --build b").assert_exit_code(1);
    for build in ["c", "d"] {
        sandbox
            .run_sortie(&format!("replay --findings plan.toml --build {build}"))
            .assert_exit_code(1);
    }
    sandbox.write_file("limit", "1000");
    sandbox.run_sortie("replay --findings plan.toml --build e").assert_exit_code(0);
    assert_eq!(sandbox.run_sortie("findings --status open,flaky").decode_stdout(), "");
}

#[test]
fn a_pass_on_another_target_does_not_verify_a_fix() {
    assert_finding_stays_open(
        &create_sandbox_with_failure_threshold(300),
        "replay --findings plan.toml -- cat",
        "not the plan's own",
    );
}

#[test]
fn a_pass_does_not_verify_a_fix_if_the_field_is_no_longer_sent() {
    let sandbox = create_sandbox_with_failure_threshold(300);
    sandbox.write_file(
        "plan.toml",
        format!("name = 'plan'\n[target]\ncommand = ['true']\n{NUMBER_FIELDS}"),
    );
    assert_finding_stays_open(&sandbox, "replay --findings plan.toml", "no longer reaches");
}

#[test]
fn wrong_output_is_not_fixed_by_removing_the_check() {
    let sandbox = Sandbox::default();
    let target = "name = 'plan'\n[target]\ncommand = ['head', '-c', '2']\nstdin = '{n}'";
    sandbox.write_file("plan.toml", format!("{target}\necho = 'n'\n{NUMBER_FIELDS}"));
    sandbox.run_sortie("run plan.toml --only random -n 3 --seed 1").assert_exit_code(1);
    sandbox.write_file("plan.toml", format!("{target}\n{NUMBER_FIELDS}"));
    assert_finding_stays_open(
        &sandbox,
        "replay --findings plan.toml",
        "no longer checks the output",
    );
}

#[test]
fn a_failing_combination_is_not_fixed_by_renaming_one_of_its_fields() {
    let sandbox = Sandbox::default();
    let write_plan = |field: &str| {
        let fields =
            format!("[fields.a]\nchoices = ['p', 'q']\n[fields.{field}]\nchoices = ['x', 'y']");
        let text =
            format_shell_plan(r#"read both; [ "$both" != qy ]"#, &format!("a}}{{{field}"), &fields);
        sandbox.write_file("plan.toml", text);
    };
    write_plan("b");
    sandbox.run_sortie("run plan.toml").assert_exit_code(1);
    write_plan("c");
    assert_finding_stays_open(&sandbox, "run plan.toml --only replay,random", "has left the plan");
    assert_eq!(
        sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json()["state"],
        json!("failing")
    );
}
