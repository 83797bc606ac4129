//! Tests of `sortie init` and `sortie check`.

use serde_json::json;

use crate::sandbox::Sandbox;

fn check_partitions(partitions: &str) -> serde_json::Value {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format!("[fields.v.partitions]\n{partitions}"));
    sandbox.run_sortie("check plan.toml --json").assert_exit_code(0).parse_json()
}

/// Returns the kind and the example value of each warning for `partitions`.
fn list_warnings(partitions: &str) -> serde_json::Value {
    let preview = check_partitions(partitions);
    preview["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|warning| json!([warning["kind"], warning["value"]]))
        .collect()
}

#[test]
fn the_starter_plan_runs_unmodified_and_is_never_overwritten() {
    let sandbox = Sandbox::default();
    sandbox.run_sortie("init").assert_exit_code(0);
    sandbox.run_sortie("check plan.toml --strict").assert_exit_code(0);
    assert!(!sandbox.get_store_path().exists());
    let outcome = sandbox
        .run_sortie("run plan.toml -n 3 --only random --seed 1 --json")
        .assert_exit_code(0)
        .parse_json();
    assert!(outcome["verdicts"]["pass"].as_u64().unwrap() >= 12);

    let existing_plan_path = sandbox.write_file("plan.toml", "# mine");
    sandbox.run_sortie("init").assert_exit_code(2).assert_stderr_contains("already exists");
    assert_eq!(std::fs::read_to_string(existing_plan_path).unwrap(), "# mine");
}

#[test]
fn the_commented_examples_in_the_starter_plan_are_valid() {
    let sandbox = Sandbox::default();
    let starter_plan = sandbox.run_sortie("init -").assert_exit_code(0).decode_stdout();
    let (plan, examples) = starter_plan.split_once("# More examples:").unwrap();
    sandbox.write_file("more.toml", format!("{plan}{}", examples.replace("\n# ", "\n")));
    assert!(
        sandbox
            .run_sortie("check more.toml")
            .assert_exit_code(0)
            .decode_stdout()
            .contains("browser.Edge")
    );
}

#[test]
fn init_writes_the_built_in_plan_and_predefined_fields() {
    let sandbox = Sandbox::default();
    for (flags, partition) in
        [("--builtin", "value.controls"), ("--field date,number", "date.valid")]
    {
        let file = format!("plans/{partition}.toml");
        sandbox.run_sortie(&format!("init {file} {flags}")).assert_exit_code(0);
        assert!(
            sandbox
                .run_sortie(&format!("check {file} --strict"))
                .assert_exit_code(0)
                .decode_stdout()
                .contains(partition)
        );
    }
}

#[test]
fn the_schema_file_matches_the_output_of_init_schema() {
    let printed_schema =
        Sandbox::default().run_sortie("init --schema").assert_exit_code(0).decode_stdout();
    let help_text = "run: cargo run -- init --schema > schema/plan.schema.json";
    assert!(printed_schema == include_str!("../../schema/plan.schema.json"), "{help_text}");
}

#[test]
fn the_preview_reports_the_population_and_the_required_sample_count() {
    let preview = check_partitions(
        "sizes = { number = { min = 1, max = 1638, step = 0.5 } }\n\
         known = { static = [12] }\n\
         [target]\ncommand = ['echo', '{v}']",
    );
    let sizes = &preview["partitions"][0];
    assert_eq!((&sizes["population"], &sizes["samples"]), (&json!(3275), &json!(283)));
    assert_eq!(sizes["values"].as_array().unwrap().len(), 2);
    assert_eq!(preview["samples"], 283);
}

#[test]
fn an_unknown_key_is_reported_with_its_position_and_a_suggestion() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        "\u{feff}# Ages\r\n[fields.age.partitions]\r\nadult = { numbr = {} }\r\n",
    );
    sandbox
        .run_sortie("check plan.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("plan.toml:3:11")
        .assert_stderr_contains("did you mean `number`?");
}

#[test]
fn gaps_are_found_between_numbers_dates_and_lengths() {
    let list_range_warnings = |lower_range: &str, upper_range: &str| {
        list_warnings(&format!("b.number = {{ {upper_range} }}\na.number = {{ {lower_range} }}"))
    };
    assert_eq!(
        list_range_warnings("min = 0, max = 17", "min = 21, max = 99"),
        json!([["gap", 18]])
    );
    assert_eq!(list_range_warnings("min = 0, max = 17", "min = 18, max = 99"), json!([]));
    assert_eq!(list_range_warnings("min = 0, max = 9.99", "min = 10, max = 99"), json!([]));
    assert_eq!(
        list_range_warnings("min = 0, max = 9.51", "min = 10, max = 99"),
        json!([["gap", 9.52]])
    );
    let dates = "a.date = { min = 2024-01-31, max = 2024-02-28, format = '%d/%m/%Y' }\n\
                 b.date = { min = 2024-03-01, max = 2024-12-31, format = '%d/%m/%Y' }";
    assert_eq!(list_warnings(dates), json!([["gap", "29/02/2024"]]));
    let lengths = check_partitions("a.text.length = '1..40'\nb.text.length = '50..60'");
    assert!(lengths["warnings"][0]["message"].as_str().unwrap().contains("41 to 49 code points"));
}

#[test]
fn overlaps_are_reported_only_where_expectations_differ() {
    let list_overlap_warnings = |first_partition: &str,
                                 second_partition: &str,
                                 expectation: &str| {
        list_warnings(&format!(
            "a = {{ {first_partition} }}\nb = {{ {second_partition}, expect = '{expectation}' }}"
        ))
    };
    for (first_partition, second_partition, shared_value) in [
        ("number = { min = 18, max = 99 }", "number = { min = 0, max = 18 }", json!(18)),
        (
            "number = { min = 1, max = 9000000, step = 1009 }",
            "number = { min = 5, max = 1100000, step = 1013 }",
            json!(1021109),
        ),
        (
            "text = { chars = '[a-m]', length = 30 }",
            "text = { chars = '[m-z]', length = 30 }",
            json!("m".repeat(30)),
        ),
        (
            "number = { min = 18, max = 99 }",
            "number = { min = 0, max = 17 }, static = [40]",
            json!(40),
        ),
        ("pattern = '[a-z]{1,8}'", "static = ['Root', 'admin']", json!("admin")),
    ] {
        assert_eq!(
            list_overlap_warnings(first_partition, second_partition, "reject"),
            json!([["overlap", shared_value]])
        );
        assert_eq!(list_overlap_warnings(first_partition, second_partition, "accept"), json!([]));
    }
}

#[test]
fn one_overlap_is_found_among_hundreds_of_ranges() {
    let format_range_partition = |partition_index: usize| {
        let (min, expectation) = (
            10 * partition_index - usize::from(partition_index == 300),
            ["accept", "reject"][partition_index % 2],
        );
        format!(
            "p{partition_index} = {{ number = {{ min = {min}, max = {} }}, expect = '{expectation}' }}\n",
            10 * partition_index + 9
        )
    };
    assert_eq!(
        list_warnings(&(0..500).map(format_range_partition).collect::<String>()),
        json!([["overlap", 2999]])
    );
}

#[test]
fn strict_turns_a_warning_into_a_failure() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        "constraints = ['os != \"BSD\"']\nfields.os.choices = ['Linux', 'BSD']",
    );
    assert!(
        sandbox
            .run_sortie("check plan.toml")
            .assert_exit_code(0)
            .decode_stdout()
            .contains("unreachable: the constraints allow no case that tests only os.BSD")
    );
    sandbox.run_sortie("check plan.toml --strict").assert_exit_code(1);
}

#[test]
fn a_graph_is_checked_with_its_plan() {
    let sandbox = Sandbox::default();
    sandbox.write_file("flow.dot", "digraph { cart -> pay -> done; cart -> done }");
    let write_plan = |extra_keys: &str| {
        sandbox.write_file(
            "plan.toml",
            format!("fields.v.choices = [1]\n[graph]\nfile = 'flow.dot'\n{extra_keys}"),
        )
    };
    write_plan("criterion = 'edge'");
    assert_eq!(
        sandbox.run_sortie("check plan.toml --json").assert_exit_code(0).parse_json()["paths"],
        2
    );
    write_plan("criterion = 'edges'");
    sandbox
        .run_sortie("check plan.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `edge`?");
}

#[test]
fn an_error_in_a_very_long_line_is_reported_by_column() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format!("[fields.a]\nchoices = ['{}', 'b' 'c']", "é".repeat(70_000)),
    );
    let output = sandbox
        .run_sortie("check plan.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("plan.toml:2:70020: ");
    assert!(output.stderr.len() < 500, "{}", output.stderr.len());
}

#[test]
fn data_files_over_the_total_size_limit_are_rejected_before_any_is_read() {
    let sandbox = Sandbox::default();
    // The file is not UTF-8, so reading it would cause a different error.
    sandbox.write_file("data.txt", vec![0xFF; 1 << 20]);
    let format_plan = |file_count| {
        let files = "{ file = 'data.txt' },".repeat(file_count);
        format!("fields.a.partitions.all.static = [{files}]")
    };
    sandbox.write_file("plan.toml", format_plan(256));
    sandbox
        .run_sortie("check plan.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("not valid UTF-8");
    sandbox.write_file("plan.toml", format_plan(257));
    sandbox
        .run_sortie("check plan.toml")
        .assert_exit_code(2)
        .assert_stderr_contains("limit of 256 MiB");
}

#[test]
fn an_unreadable_data_file_is_rejected_with_the_reason_and_position() {
    let sandbox = Sandbox::default();
    sandbox.write_file("a.jsonl", "{\"v\": 1}\n\n{\"w\": 2}\n");
    sandbox.write_file("a.json", "[{\"v\": 1},\n {}]");
    sandbox.write_file("a.csv", "id, v\n1, Ann\n2, \"Smith, J\"\n");
    sandbox.run_sortie("gen -o a.xlsx").assert_exit_code(0);
    for (file, expected_message) in [
        ("a.jsonl", "line 3: the record has no key `v`"),
        ("a.json", "item 2 of the list: the record has no key `v`"),
        ("a.csv", "line 3 has a space before a quote"),
        ("a.xlsx", "save the sheet as CSV"),
    ] {
        sandbox.write_file("plan.toml", format!("fields.v.partitions.p.static.file = '{file}'"));
        sandbox
            .run_sortie("check plan.toml")
            .assert_exit_code(2)
            .assert_stderr_contains(expected_message);
    }
    sandbox.write_file("model.txt", "v: 1, 2");
    sandbox
        .run_sortie("combine model.txt --audit a.xlsx")
        .assert_exit_code(2)
        .assert_stderr_contains("workbook");
}
