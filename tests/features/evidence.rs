//! Tests of evidence: samples, pending retries, stale definitions, and pair and path coverage.

use serde_json::{Value as Json, json};

use crate::sandbox::{CommandOutput, SORTIE, Sandbox, filter_cases_by_origin, format_shell_plan};

const DIGIT_FIELDS: &str = "[fields.n.partitions]\nall = { number = { min = 0, max = 9 } }";

fn create_sandbox(script: &str, stdin_field: &str, fields: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format!("build = 'one'\n{}", format_shell_plan(script, stdin_field, fields)),
    );
    sandbox
}

fn get_first_partition_status(sandbox: &Sandbox) -> Json {
    sandbox.run_sortie("status plan.toml --json").parse_json()["partitions"][0].clone()
}

#[test]
fn size_computes_known_sample_counts_and_reports_the_miss_probability() {
    let sandbox = Sandbox::default();
    let sizes = [
        ("--population 3273 --confidence 95 --margin 5", 344),
        ("--rate 1", 299),
        ("--population 3275 --rate 1", 283),
        ("--rate 0.1", 2995),
        ("--population 18446744073709551616 --rate 1", 299),
        ("--population 2^200 --margin 5", 385),
    ];
    for (flags, expected_count) in sizes {
        assert_eq!(
            sandbox.run_sortie(&format!("size --json {flags}")).assert_exit_code(0).parse_json()["samples"],
            expected_count,
            "{flags}"
        );
    }
    assert!(
        sandbox
            .run_sortie("size --population 3273 --margin 5")
            .decode_stdout()
            .contains("10.6% of the time")
    );
    sandbox
        .run_sortie("size --confidence 0.95 --rate 1")
        .assert_exit_code(2)
        .assert_stderr_contains("write 95");
}

#[test]
fn a_value_of_a_countable_partition_counts_once_across_seeds() {
    let sandbox = create_sandbox("true", "n", DIGIT_FIELDS);
    let mut values = std::collections::HashSet::new();
    for seed in [1, 1, 2] {
        sandbox.run_sortie(&format!("run plan.toml -n 4 --seed {seed}")).assert_exit_code(0);
        values.extend(
            filter_cases_by_origin(&sandbox.list_cases("last"), "random")
                .map(|case| case["values"].clone()),
        );
    }
    assert_eq!(get_first_partition_status(&sandbox)["samples"], values.len());
}

#[test]
fn a_replay_adds_no_samples() {
    let sandbox = create_sandbox(
        "true",
        "n",
        "[fields.n.partitions]\nall = { text = { chars = '[a-z]', length = '9' } }",
    );
    sandbox.run_sortie("run plan.toml -n 4 --only random --build other").assert_exit_code(0);
    sandbox.run_sortie("replay last --build one").assert_exit_code(0);
    let partition = get_first_partition_status(&sandbox);
    assert_eq!((&partition["samples"], &partition["state"]), (&json!(0), &json!("stale")));
}

#[test]
fn a_blocked_sample_stays_pending_until_a_later_session_retries_it() {
    let script = "read n; [ $n = 7 ] && [ -e down ] && exit 75; exit 0";
    let sandbox = create_sandbox(
        script,
        "n",
        &format!("rules = {{ blocked = 'code == 75' }}\n{DIGIT_FIELDS}"),
    );
    let outage_marker = sandbox.write_file("down", "");
    sandbox.run_sortie("run plan.toml --only random --seed 1").assert_exit_code(0);
    assert_eq!(
        filter_cases_by_origin(&sandbox.list_cases("last"), "random")
            .filter(|case| case["values"]["n"] == 7)
            .count(),
        2
    );
    let partition = get_first_partition_status(&sandbox);
    assert_eq!((&partition["samples"], &partition["state"]), (&json!(9), &json!("thin")));

    std::fs::remove_file(outage_marker).unwrap();
    sandbox.run_sortie("run plan.toml --only random --seed 2 -n 0").assert_exit_code(0);
    let partition = get_first_partition_status(&sandbox);
    assert_eq!((&partition["state"], &partition["bound"]), (&json!("met"), &json!(0.0)));
}

#[test]
fn a_change_of_the_target_makes_evidence_stale() {
    let sandbox = create_sandbox("true", "n", DIGIT_FIELDS);
    sandbox.run_sortie("run plan.toml --only random").assert_exit_code(0);
    sandbox.run_sortie("status plan.toml").assert_exit_code(0);
    sandbox.write_file(
        "plan.toml",
        format!("build = 'one'\n{}", format_shell_plan("exit 0", "n", DIGIT_FIELDS)),
    );
    assert_eq!(get_first_partition_status(&sandbox)["state"], "stale");
}

#[test]
fn evidence_of_sessions_with_no_build_is_not_aggregated() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan("true", "n", DIGIT_FIELDS));
    for _ in 0..2 {
        sandbox.run_sortie("run plan.toml --only random -n 5").assert_exit_code(0);
    }
    assert_eq!(get_first_partition_status(&sandbox)["samples"], 5);
}

#[test]
fn combination_cases_cover_every_pair_and_status_reports_it() {
    let fields = "[fields.a]\nchoices = ['x', 'y', 'z']\n[fields.b]\nchoices = ['p', 'q']\n[fields.c]\nchoices = ['m', 'n']";
    let sandbox = create_sandbox("true", "a", &format!("env.REST = '{{b}} {{c}}'\n{fields}"));
    sandbox.run_sortie("run plan.toml --only random").assert_exit_code(0);
    assert!(sandbox.run_sortie("status plan.toml").decode_stdout().contains("0 of 16 pairs"));
    sandbox.run_sortie("run plan.toml --only combination").assert_exit_code(0);
    assert_eq!(filter_cases_by_origin(&sandbox.list_cases("last"), "combination").count(), 6);
    assert!(sandbox.run_sortie("status plan.toml").decode_stdout().contains("16 of 16 pairs"));
}

#[test]
fn a_plan_with_a_graph_meets_its_goal_only_after_its_paths_are_run() {
    let sandbox = Sandbox::default();
    let worker_script = r#"while read -r line; do
        id=${line#*'"id":'}; id=${id%%,*}
        case $line in
            *'"retry"'*) [ -e broken ] && echo "{\"id\":$id,\"observed\":\"broke\",\"step\":2}" && continue;;
        esac
        echo "{\"id\":$id,\"observed\":\"accepted\"}"
    done"#;
    sandbox.write_file("worker.sh", worker_script);
    let graph = r#"digraph { a [initial=true]; c [final=true]; a -> b [label="enter {n}"]; b -> b [label=retry]; b -> c }"#;
    sandbox.write_file("flow.dot", graph);
    let plan_header =
        "graph = { file = 'flow.dot', criterion = 'edge' }\n[target]\nworker = ['sh', 'worker.sh']";
    sandbox.write_file("plan.toml", format!("{plan_header}\n{DIGIT_FIELDS}"));

    sandbox.run_sortie("run plan.toml --only random --build one").assert_exit_code(0);
    sandbox.run_sortie("status plan.toml --build one").assert_exit_code(1);
    sandbox.run_sortie("run plan.toml --only path --build one").assert_exit_code(0);
    assert!(
        sandbox
            .run_sortie("status plan.toml --build one")
            .assert_exit_code(0)
            .decode_stdout()
            .contains("3 of 3 edge requirements")
    );
    let cases = sandbox.list_cases("last");
    assert!(
        filter_cases_by_origin(&cases, "path").all(|case| case["steps"][0]["values"]["n"].is_u64())
    );

    sandbox.write_file("broken", "");
    sandbox.run_sortie("replay last --build two").assert_exit_code(1);
    assert!(
        sandbox
            .list_cases("last")
            .iter()
            .any(|case| case["verdict"] == "fail" && case["step"] == 2)
    );
}

#[test]
fn rejections_with_no_later_baseline_do_not_count_toward_the_goal() {
    // The script sends SIGINT to sortie during the final baseline, after the 10th rejection.
    let script = r#"read n; [ $n -lt 0 ] && { echo >> refused; exit 1; }
        [ -e fuse ] && [ -e refused ] && [ $(wc -l < refused) = 10 ] && kill -INT $(cat pid) && sleep 5; exit 0"#;
    let fields = "setup = ['test', '!', '-e', 'down']\n\
                  [fields.n.partitions]\ngood = { number = { min = 1, max = 1 } }\n\
                  bad = { number = { min = -10, max = -1 }, expect = 'reject' }";
    let get_bad_partition_status = |sandbox: &Sandbox| {
        let status = sandbox.run_sortie("status plan.toml --json").parse_json();
        let partitions = status["partitions"].as_array().unwrap();
        let partition = partitions.iter().find(|partition| partition["name"] == "n.bad").unwrap();
        (partition["state"].clone(), partition["needed"].clone(), partition["bound"].clone())
    };
    for recovery_command in ["resume", "run plan.toml --only random --seed 2"] {
        let sandbox = create_sandbox(script, "n", fields);
        let interrupt_marker = sandbox.write_file("fuse", "");
        let command_line = "echo $$ > pid; exec \"$0\" run plan.toml --only random --seed 1";
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", command_line, SORTIE]).current_dir(sandbox.path());
        CommandOutput::from(shell.env("SORTIE_STORE", sandbox.get_store_path()).output().unwrap())
            .assert_exit_code(130);
        assert_eq!(get_bad_partition_status(&sandbox), (json!("thin"), json!(10), json!(null)));

        let outage_marker = sandbox.write_file("down", "");
        sandbox.run_sortie("resume").assert_exit_code(3).assert_stderr_contains("setup");
        assert_eq!(get_bad_partition_status(&sandbox), (json!("thin"), json!(10), json!(null)));

        std::fs::remove_file(outage_marker).unwrap();
        std::fs::remove_file(interrupt_marker).unwrap();
        sandbox.run_sortie(recovery_command).assert_exit_code(0);
        assert_eq!(get_bad_partition_status(&sandbox), (json!("met"), json!(0), json!(0.0)));
    }
}
