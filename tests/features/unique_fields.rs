//! Tests of `unique` fields against a target that persists the values that it accepts.

use crate::sandbox::{Sandbox, format_shell_plan};

/// Creates a plan whose target rejects a user who is already registered or is in the file `banned`.
fn create_registry_sandbox(partitions: &str) -> Sandbox {
    let script =
        r#"read user; grep -qsxF -- "$user" users banned && exit 1; echo "$user" >> users"#;
    let fields = "[fields.user]\nunique = true\noutside = 'none'\n[fields.user.partitions]";
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format_shell_plan(script, "user", &format!("{fields}\n{partitions}")),
    );
    sandbox
}

const USER_PARTITION: &str =
    "fits = { text = { chars = '[a-z]', length = '8..12' }, static = ['twelveletter'] }";

#[test]
fn values_that_the_target_has_persisted_are_skipped_in_later_runs() {
    let sandbox = create_registry_sandbox(USER_PARTITION);
    sandbox.run_sortie("run plan.toml -n 2 --seed 1 --only static,random").assert_exit_code(0);
    let second_outcome = sandbox
        .run_sortie("run plan.toml -n 2 --json --only static,random")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!(second_outcome["verdicts"]["skipped"], 1);
}

#[test]
fn used_values_are_resent_to_a_target_whose_state_was_reset() {
    let sandbox = create_registry_sandbox(USER_PARTITION);
    sandbox.run_sortie("run plan.toml --seed 1 --only static").assert_exit_code(0);
    sandbox.write_file("users", "");
    sandbox.write_file("banned", "twelveletter\n");
    sandbox.run_sortie("run plan.toml --only static --no-isolate").assert_exit_code(1);
}

#[test]
fn a_duplicate_value_in_a_run_is_skipped_with_no_pending_retry() {
    let sandbox = create_registry_sandbox(&format!(
        "{USER_PARTITION}\nfew = {{ list = ['a', 'b'], static = ['a'] }}"
    ));
    sandbox
        .run_sortie("run plan.toml --seed 1 -n 2 --build a --only static,random")
        .assert_exit_code(0);
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    let partition = status["partitions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|partition| partition["name"] == "user.few");
    let partition = partition.unwrap();
    assert!(
        partition["skipped"] == 1 && partition["owed"] == 0 && partition["samples"] == 1,
        "{partition}"
    );
}

#[test]
fn shards_and_static_only_runs_use_distinct_baseline_values() {
    let sandbox = create_registry_sandbox(USER_PARTITION);
    for shard in ["1/2", "2/2"] {
        sandbox
            .run_sortie(&format!("run plan.toml --seed 1 -n 4 --only random --shard {shard}"))
            .assert_exit_code(0);
    }
    for _ in 0..2 {
        let outcome = sandbox.run_sortie("run plan.toml --json --only static").parse_json();
        assert_eq!(outcome["ending"], "complete");
    }
}

#[test]
fn a_combination_that_is_sent_again_keeps_its_unique_field_in_its_partition() {
    let sandbox = Sandbox::default();
    let fields =
        "[fields.os]\nchoices = ['p', 'q']\n[fields.id]\nunique = true\n[fields.id.partitions]
        low = { number = { min = 1, max = 999999 } }
        high = { number = { min = 1000000, max = 9999999 } }";
    let script = r#"read os id; [ $os = p ] || [ $id -lt 1000000 ]"#;
    sandbox.write_file("plan.toml", format_shell_plan(script, "os} {id", fields));
    let outcome = sandbox
        .run_sortie("run plan.toml --json --seed 1 --only combination")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(outcome["findings"][0]["status"], "open", "{outcome}");
    sandbox.run_sortie("replay --findings plan.toml").assert_exit_code(1);
}
