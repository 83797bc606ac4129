//! Tests of `sortie mutate`.

use serde_json::{Value as Json, json};

use crate::sandbox::Sandbox;

const PROGRAM: &str = "if [ \"$1\" -gt 90 ]; then\n    echo 0\nelse\n    echo $(( $1 - $2 ))\nfi\n";

const CHECK: &str = "check = 'int(output.trim()) == (a > 90 ? 0 : a - b)'";

fn create_subtraction_sandbox(check: &str, goal: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("minus.sh", PROGRAM);
    let fields = "[fields.a.partitions]\nall = { number = { min = 1, max = 100 }, example = 5 }
                  [fields.b.partitions]\nall = { number = { min = 1, max = 100 }, example = 5 }";
    let target = "command = ['sh', 'minus.sh', '{a}', '{b}']";
    sandbox.write_file(
        "plan.toml",
        format!("build = 'one'\n[goal]\n{goal}\n[target]\n{target}\n{check}\n{fields}"),
    );
    sandbox
}

fn write_patch(sandbox: &Sandbox, name: &str, line_number: usize, new_line: &str) {
    let old_line = PROGRAM.lines().nth(line_number - 1).unwrap();
    sandbox.write_file(
        &format!("diffs/{name}.diff"),
        format!("--- a/minus.sh\n+++ b/minus.sh\n@@ -{line_number} +{line_number} @@\n-{old_line}\n+{new_line}\n"),
    );
}

fn find_mutant<'a>(score: &'a Json, name: &str) -> &'a Json {
    score["mutants"].as_array().unwrap().iter().find(|mutant| mutant["name"] == name).unwrap()
}

#[test]
fn a_plan_with_no_checks_kills_no_mutant_and_the_reason_is_reported() {
    let score = create_subtraction_sandbox("", "")
        .run_sortie("mutate plan.toml --json -n 2 --only random")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(score["score"], 0.0);
    assert!(
        find_mutant(&score, "alter the output")["detail"]
            .as_str()
            .unwrap()
            .contains("nothing checks the output")
    );
}

#[test]
fn generated_data_kills_a_mutant_that_survives_the_static_example() {
    let score = create_subtraction_sandbox(CHECK, "")
        .run_sortie("mutate plan.toml --json -n 3 --seed 1 --only random")
        .assert_exit_code(0)
        .parse_json();
    let swap_mutant = find_mutant(&score, "exchange a and b");
    assert_eq!(
        (&swap_mutant["by_static"], &swap_mutant["by_fresh"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(find_mutant(&score, "drop the call")["state"], "trivial");
    assert!(score["static_score"].as_f64() < score["fresh_score"].as_f64());
    assert_eq!(score["score"], 1.0);
}

#[test]
fn patches_reach_every_mutant_state_in_a_temporary_copy_and_record_no_evidence() {
    let sandbox = create_subtraction_sandbox(CHECK, "mutation_score = 0.9");
    write_patch(&sandbox, "edge", 2, "    echo 1");
    write_patch(&sandbox, "chatty", 5, "fi; echo done");
    write_patch(&sandbox, "broken", 5, "done");
    write_patch(&sandbox, "respelt", 1, "if [ \"$1\" -ge 91 ]; then");
    write_patch(&sandbox, "unseen", 4, "    echo $(( $1 == 77 && $2 == 3 ? 1 : $1 - $2 ))");
    let command_line = "mutate plan.toml --json -n 4 --seed 1 --patches diffs --build-command 'sh -n minus.sh && touch built'";
    let score = sandbox
        .run_sortie(&format!("{command_line} --equivalent respelt"))
        .assert_exit_code(1)
        .parse_json();
    let states = ["edge", "chatty", "broken", "respelt", "unseen"]
        .map(|name| find_mutant(&score, name)["state"].clone());
    assert_eq!(json!(states), json!(["killed", "trivial", "stillborn", "equivalent", "survived"]));
    assert_eq!((&score["killed"], &score["scored"]), (&json!(2), &json!(3)));

    assert_eq!(std::fs::read_to_string(sandbox.path().join("minus.sh")).unwrap(), PROGRAM);
    assert!(!sandbox.path().join("built").exists());
    assert_eq!(sandbox.run_sortie("findings --json").parse_json_lines(), [] as [Json; 0]);
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    assert!(
        status["partitions"]
            .as_array()
            .unwrap()
            .iter()
            .all(|partition| partition["state"] == "untested")
    );
    assert!(
        sandbox.run_sortie("status plan.toml").decode_stdout().contains("2 of 3 mutants killed")
    );
}

#[test]
fn a_patch_that_does_not_apply_or_is_outside_the_source_tree_is_rejected() {
    let sandbox = create_subtraction_sandbox(CHECK, "");
    sandbox.write_file(
        "diffs/stale.diff",
        "--- minus.sh\n+++ minus.sh\n@@ -1 +1 @@\n-no such line\n+other\n",
    );
    sandbox
        .run_sortie("mutate plan.toml --patches diffs")
        .assert_exit_code(2)
        .assert_stderr_contains("stale.diff");
    sandbox.write_file("diffs/stale.diff", "--- /dev/null\n+++ ../outside\n@@ -0,0 +1 @@\n+text\n");
    sandbox
        .run_sortie("mutate plan.toml --patches diffs")
        .assert_exit_code(2)
        .assert_stderr_contains("outside the source tree");
}

#[test]
fn a_target_that_fails_its_baseline_has_no_score() {
    create_subtraction_sandbox("check = 'output == \"never\"'", "")
        .run_sortie("mutate plan.toml")
        .assert_exit_code(3)
        .assert_stderr_contains("baseline");
}

#[test]
fn a_target_that_starts_failing_during_mutation_has_no_score() {
    let sandbox = create_subtraction_sandbox("", "");
    sandbox.write_file("minus.sh", "[ $1 -lt 0 ] && : > dead; [ ! -e dead ]");
    sandbox
        .run_sortie("mutate plan.toml -n 2 --only random")
        .assert_exit_code(3)
        .assert_stderr_contains("with no mutant");
}
