//! Tests of plans that have no `name` key and the same file name.

use crate::sandbox::Sandbox;

fn format_unnamed_plan(command: &str) -> String {
    format!(
        "[target]\ncommand = {command}\nstdin = '{{x}}'\necho = 'x'\n\
         [fields.x.partitions]\nall = {{ list = ['a', 'q'] }}\n"
    )
}

const FAULTY_COMMAND: &str = "['tr', '-d', 'q']";
const CORRECT_COMMAND: &str = "['cat']";

/// Creates `a/plan.toml`, which has been run and has a finding, and `b/plan.toml`, which has a
/// correct target.
fn create_sandbox_with_two_plans() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("a/plan.toml", format_unnamed_plan(FAULTY_COMMAND));
    sandbox.write_file("b/plan.toml", format_unnamed_plan(CORRECT_COMMAND));
    sandbox.run_sortie("run a/plan.toml --build 1").assert_exit_code(1);
    sandbox
}

fn get_finding_status(sandbox: &Sandbox) -> String {
    sandbox.run_sortie("findings --json").parse_json_lines()[0]["status"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn another_plan_with_the_same_default_name_is_rejected_and_fixes_no_finding() {
    let sandbox = create_sandbox_with_two_plans();
    for command in ["run", "replay --findings", "replay last --plan", "status", "report", "mutate"]
    {
        sandbox
            .run_sortie(&format!("{command} b/plan.toml"))
            .assert_exit_code(2)
            .assert_stderr_contains("a/plan.toml")
            .assert_stderr_contains("`name`");
    }
    sandbox
        .write_file("b/plan.toml", format!("name = 'b'\n{}", format_unnamed_plan(CORRECT_COMMAND)));
    sandbox.run_sortie("run b/plan.toml --build 1").assert_exit_code(0);
    assert_eq!(get_finding_status(&sandbox), "open");
    sandbox.run_sortie("status").assert_exit_code(1);
    sandbox.run_sortie("run b/../a/plan.toml --build 1").assert_exit_code(1);
}

#[test]
fn the_default_name_of_a_renamed_plan_is_reserved_while_it_has_open_findings() {
    let sandbox = create_sandbox_with_two_plans();
    sandbox
        .write_file("a/plan.toml", format!("name = 'a'\n{}", format_unnamed_plan(FAULTY_COMMAND)));
    sandbox.run_sortie("run b/plan.toml").assert_exit_code(2).assert_stderr_contains("`name`");
    let id = sandbox.run_sortie("findings --json").parse_json_lines()[0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    sandbox.run_sortie(&format!("findings {id} --set fixed")).assert_exit_code(0);
    sandbox.run_sortie("run b/plan.toml").assert_exit_code(0);
}

#[test]
fn an_edited_moved_or_explicitly_named_plan_keeps_its_history() {
    let changes: [fn(&Sandbox) -> &'static str; 3] = [
        |sandbox| {
            sandbox.write_file("a/plan.toml", format_unnamed_plan(CORRECT_COMMAND));
            "a"
        },
        |sandbox| {
            std::fs::remove_dir_all(sandbox.path().join("a")).unwrap();
            "b"
        },
        |sandbox| {
            sandbox.write_file(
                "b/plan.toml",
                format!("name = 'plan'\n{}", format_unnamed_plan(CORRECT_COMMAND)),
            );
            "b"
        },
    ];
    for apply_change in changes {
        let sandbox = create_sandbox_with_two_plans();
        let output = sandbox
            .run_sortie(&format!("run {}/plan.toml --build 2 --json", apply_change(&sandbox)));
        assert_eq!(output.assert_exit_code(0).parse_json()["fixed"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_second_checkout_shares_the_history_even_after_an_edit() {
    let sandbox = create_sandbox_with_two_plans();
    ["a/.git", "c/.git"].iter().for_each(|marker| drop(sandbox.write_file(marker, "")));
    sandbox.write_file("c/plan.toml", format_unnamed_plan(FAULTY_COMMAND));
    sandbox.run_sortie("run c/plan.toml").assert_exit_code(1);
    sandbox
        .write_file("c/plan.toml", format_unnamed_plan(FAULTY_COMMAND) + "more = { list = ['z'] }");
    sandbox.run_sortie("run c/plan.toml").assert_exit_code(1);
    sandbox.run_sortie("run a/plan.toml").assert_exit_code(1);
}

#[test]
fn identical_files_in_two_directories_of_one_checkout_are_distinct_plans() {
    let sandbox = create_sandbox_with_two_plans();
    sandbox.write_file(".git/HEAD", "");
    sandbox.write_file("c/plan.toml", format_unnamed_plan(FAULTY_COMMAND));
    sandbox.run_sortie("run c/plan.toml").assert_exit_code(2).assert_stderr_contains("`name`");
}

#[test]
fn an_imported_session_can_be_replayed_and_does_not_conflict_with_a_local_plan() {
    let sandbox = create_sandbox_with_two_plans();
    sandbox.run_sortie("export last -o a.jsonl").assert_exit_code(0);
    sandbox.run_sortie("import a.jsonl --store ci.db").assert_exit_code(0);
    sandbox.run_sortie("replay last --trust --store ci.db").assert_exit_code(1);
    sandbox.run_sortie("run b/plan.toml --store ci.db").assert_exit_code(0);
}
