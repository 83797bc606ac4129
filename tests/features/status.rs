//! Tests of `sortie status`, `sessions`, `diff`, `review`, `void` and `charter`.

use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, format_shell_plan};

/// A target script that rejects ages below 18, and the age in the file `bug`.
const AGE_SCRIPT: &str =
    r#"read age; bug=; [ -e bug ] && read bug < bug; [ "$age" -ge 18 ] && [ "$age" != "$bug" ]"#;

const AGE_FIELDS: &str = "[fields.age.partitions]
    adult = { number = { min = 18, max = 23 }, example = 19, static = [20, 21] }
    minor = { number = { min = 15, max = 17 }, expect = 'reject' }";

/// Creates a sandbox with `plan.toml`. Its partitions have nine ages, so one run samples them all.
pub fn create_age_sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format!("areas = ['accounts']\n{}", format_shell_plan(AGE_SCRIPT, "age", AGE_FIELDS)),
    );
    sandbox
}

impl Sandbox {
    /// Runs `plan.toml` on `build`, and returns the session id. The target wrongly rejects
    /// `failing_age`, if there is one.
    pub fn run_build(&self, build: &str, failing_age: Option<u32>, flags: &str) -> String {
        self.write_file("bug", format!("{}\n", failing_age.unwrap_or(0)));
        let outcome =
            self.run_sortie(&format!("run plan.toml --json --build {build} {flags}")).parse_json();
        outcome["session"].as_str().unwrap().to_owned()
    }

    /// Returns the state of `age.adult` that `status plan.toml` reports with `flags`.
    pub fn get_adult_state(&self, flags: &str) -> String {
        let status = self.run_sortie(&format!("status plan.toml --json {flags}")).parse_json();
        let adult_partition = status["partitions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|partition| partition["name"] == "age.adult");
        adult_partition.unwrap()["state"].as_str().unwrap().to_owned()
    }
}

fn extract_column(rows: &Json, key: &str) -> Json {
    rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect()
}

#[test]
fn with_no_sessions_the_goal_is_not_met_and_no_store_is_created() {
    let sandbox = create_age_sandbox();
    sandbox
        .run_sortie("status")
        .assert_exit_code(1)
        .assert_stderr_contains("nothing has been tested");
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    assert_eq!(extract_column(&status["partitions"], "state"), json!(["untested", "untested"]));
    for command_line in ["sessions", "findings", "notes", "charter"] {
        assert_eq!(sandbox.run_sortie(command_line).assert_exit_code(0).decode_stdout(), "");
    }
    assert!(!sandbox.get_store_path().parent().unwrap().exists());
}

#[test]
fn samples_accumulate_across_the_sessions_of_a_build() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "-n 3 --only random");
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    assert_eq!(status["build"], "1");
    assert_eq!(extract_column(&status["partitions"], "state"), json!(["thin", "met"]));
    assert_eq!(extract_column(&status["partitions"], "needed"), json!([3, 0]));
    sandbox.run_build("1", None, "-n 3 --only random");
    let text = sandbox.run_sortie("status plan.toml").assert_exit_code(0).decode_stdout();
    assert!(
        text.contains("The goal is met") && text.contains(sortie::evidence::BOUND_CAVEAT),
        "{text}"
    );
    assert_eq!(sandbox.get_adult_state("--build 2"), "stale");
}

#[test]
fn the_build_in_the_plan_takes_precedence_over_that_of_the_last_session() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only random");
    let text = std::fs::read_to_string(sandbox.path().join("plan.toml")).unwrap();
    sandbox.write_file("plan.toml", format!("build = '2'\n{text}"));
    assert_eq!(
        sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json()["build"],
        "2"
    );
    sandbox.run_sortie("status plan.toml --build 1").assert_exit_code(0);
}

#[test]
fn plans_and_areas_show_their_worst_state() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only random");
    sandbox.write_file("other.toml", format!("areas = ['accounts', 'forms']\n{AGE_FIELDS}"));
    let status =
        sandbox.run_sortie("status plan.toml other.toml --json").assert_exit_code(1).parse_json();
    assert_eq!(extract_column(&status["plans"], "state"), json!(["untested", "met"]));
    assert_eq!(status["areas"][0]["area"], "accounts");
    assert_eq!(status["areas"][0]["states"], json!({ "untested": 2, "met": 2 }));
}

#[test]
fn a_fault_applies_from_the_build_that_introduced_it_until_the_build_that_fixed_it() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only random");
    sandbox.run_build("2", Some(23), "--only random,static");
    sandbox.run_build("3", Some(23), "--only static");
    sandbox.run_build("4", None, "--only random,replay");
    let trend = sandbox.run_sortie("status --trend --json").assert_exit_code(0).parse_json();
    let builds = &trend["trends"][0]["builds"];
    assert_eq!(extract_column(builds, "state"), json!(["met", "failing", "failing", "met"]));
    assert_eq!(
        (&builds[1]["fresh"]["findings"], &builds[1]["static"]["findings"]),
        (&json!(1), &json!(0))
    );
    assert_eq!(
        (&builds[1]["fresh"]["values"], &builds[1]["static"]["values"]),
        (&json!(9), &json!(2))
    );
}

#[test]
fn a_fault_found_later_on_an_older_build_also_applies_to_the_newer_build() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only static");
    sandbox.run_build("2", None, "--only random");
    sandbox.run_build("1", Some(23), "--only random");
    assert_eq!(sandbox.get_adult_state("--build 2"), "failing");
}

#[test]
fn a_static_set_is_stale_after_five_runs_with_no_new_finding_and_an_edit_resets_it() {
    let sandbox = create_age_sandbox();
    let get_static_set = || {
        sandbox.run_sortie("status plan.toml --trend --json").parse_json()["trends"][0]["static_sets"][0].clone()
    };
    let first_id = sandbox.run_build("1", Some(21), "--only static");
    for _ in 0..4 {
        sandbox.run_build("1", Some(21), "--only static");
    }
    assert_eq!(
        (&get_static_set()["stale"], &get_static_set()["last_new"][1]),
        (&json!(false), &json!(first_id))
    );
    sandbox.run_build("1", Some(21), "--only static");
    let stale_set = get_static_set();
    assert_eq!(
        (&stale_set["stale"], &stale_set["runs"], stale_set["share"].as_f64()),
        (&json!(true), &json!(6), Some(2.0 / 6.0))
    );
    sandbox.write_file(
        "plan.toml",
        format_shell_plan(AGE_SCRIPT, "age", &AGE_FIELDS.replace("[20, 21]", "[20, 22]")),
    );
    assert_eq!(get_static_set()["runs"], 0);
}

#[test]
fn voiding_a_session_removes_its_samples_unless_another_session_has_them() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--seed 1 -n 2 --only random");
    sandbox.run_build("1", None, "--seed 1 --only random");
    sandbox.run_sortie("void last").assert_exit_code(2);
    sandbox.run_sortie("void last --reason 'a mock server'").assert_exit_code(0);
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    assert_eq!(extract_column(&status["partitions"], "samples"), json!([2, 2]));
    assert_eq!(
        sandbox.run_sortie("sessions --json").parse_json_lines()[0]["voided"],
        "a mock server"
    );
    sandbox.run_sortie("void last --undo").assert_exit_code(0);
    sandbox.run_sortie("status plan.toml").assert_exit_code(0);
}

#[test]
fn sessions_are_listed_newest_first_and_filtered() {
    let sandbox = create_age_sandbox();
    let (passing_id, failing_id) = (
        sandbox.run_build("1", None, "--seed 5 --only static"),
        sandbox.run_build("2", Some(20), "--only static"),
    );
    sandbox
        .run_sortie(&format!("review {passing_id} --comment 'Zoë was ready'"))
        .assert_exit_code(0);
    let list_session_ids = |flags: &str| {
        extract_column(
            &sandbox
                .run_sortie(&format!("sessions --json {flags}"))
                .assert_exit_code(0)
                .parse_json_lines()
                .into(),
            "session",
        )
    };
    for flags in ["", "--tester TESTER --area Accounts --plan plan --since yesterday"] {
        assert_eq!(list_session_ids(flags), json!([failing_id, passing_id]), "{flags}");
    }
    for flags in ["--verdict fail", "--build 2", "--unreviewed"] {
        assert_eq!(list_session_ids(flags), json!([failing_id]), "{flags}");
    }
    for flags in [
        "--tester other",
        "--area other",
        "--until 2020-01-01",
        "--date 2020-01-01",
        "--verdict blocked",
    ] {
        assert_eq!(list_session_ids(flags), json!([]), "{flags}");
    }
    let row = sandbox.run_sortie("sessions --json --verdict pass").parse_json();
    assert_eq!(
        [&row["plan"], &row["build"], &row["seed"], &row["reviewer"]],
        ["plan", "1", "5", "tester"]
    );
    assert_eq!(sandbox.run_sortie("sessions --by-area --json").parse_json()["sessions"], 2);
    assert_eq!(sandbox.run_sortie("notes READY ZOË --json").parse_json()["kind"], "comment");
    assert_eq!(sandbox.run_sortie("notes ready steady").assert_exit_code(0).decode_stdout(), "");
}

#[test]
fn a_diff_contains_only_the_changes() {
    let sandbox = create_age_sandbox();
    let run_build =
        |build, failing_age| sandbox.run_build(build, failing_age, "--seed 1 --only random,replay");
    let (first_id, second_id) = (run_build("1", None), run_build("2", Some(23)));
    run_build("3", None);
    let build_diff = sandbox.run_sortie("diff 1 2 --json").assert_exit_code(0).parse_json();
    assert_eq!(
        build_diff["partitions"],
        json!([{ "name": "age.adult", "was": "met", "now": "failing" }])
    );
    assert_eq!(extract_column(&build_diff["findings"], "change"), json!(["appeared"]));
    assert_eq!(extract_column(&build_diff["cases"], "values"), json!([{ "age": 23 }]));
    assert_eq!(
        sandbox.run_sortie("diff 2 3 --json").parse_json()["findings"][0]["change"],
        "fixed"
    );
    assert!(
        sandbox
            .run_sortie("diff 1 3")
            .assert_exit_code(0)
            .decode_stdout()
            .contains("nothing changed")
    );
    let session_diff =
        sandbox.run_sortie(&format!("diff {first_id} {second_id} --json")).parse_json();
    assert_eq!(extract_column(&session_diff["facts"], "name"), json!(["build", "verdicts"]));
    sandbox
        .run_sortie("diff 1 last")
        .assert_exit_code(2)
        .assert_stderr_contains("two sessions or two builds");
}

#[test]
fn a_queued_charter_is_assigned_to_one_tester_and_linked_to_their_session() {
    let sandbox = create_age_sandbox();
    sandbox.run_sortie("charter add Negative ages --tester other").assert_exit_code(0);
    sandbox.run_sortie("charter add Ages at the edges").assert_exit_code(0);
    assert_eq!(
        sandbox.run_sortie("charter take").assert_exit_code(0).decode_stdout(),
        "Ages at the edges\n"
    );
    sandbox
        .run_sortie("charter take")
        .assert_exit_code(2)
        .assert_stderr_contains("no queued charter is available");
    let session = sandbox.run_build("1", None, "--only static --charter 'Ages at the edges'");
    assert_eq!(
        sandbox.run_sortie("charter --all --json").parse_json_lines()[1]["session"],
        session
    );
    let queued_charter = sandbox.run_sortie("charter --json").parse_json();
    sandbox
        .run_sortie(&format!("charter drop {}", queued_charter["id"].as_str().unwrap()))
        .assert_exit_code(0);
    assert_eq!(sandbox.run_sortie("charter").decode_stdout(), "");
}
