//! Tests of `sortie conditions` and of the `conditions` key of a plan.

use serde_json::json;

use crate::sandbox::{Sandbox, filter_cases_by_origin};

#[test]
fn each_test_is_a_json_line_with_values_and_a_result() {
    let tests = Sandbox::default()
        .run_sortie("conditions 'x < 9 && ok' --json")
        .assert_exit_code(0)
        .parse_json_lines();
    let rows: Vec<_> = tests
        .iter()
        .map(|test| json!([test["values"]["x"], test["values"]["ok"], test["result"]]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([[2, false, false], [8, true, true], [9, true, false], [10, true, false]])
    );
}

#[test]
fn an_unsatisfiable_expression_is_reported_and_an_invalid_one_is_rejected() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie("conditions 'x < 3 && x > 5'")
        .assert_exit_code(0)
        .assert_stderr_contains("`x < 3 && x > 5` is never true");
    sandbox
        .run_sortie("conditions 'x + 1'")
        .assert_exit_code(2)
        .assert_stderr_contains("is not a boolean");
    sandbox.run_sortie("conditions 'x = 1'").assert_exit_code(2).assert_stderr_contains("==");
}

#[test]
fn variable_types_come_from_the_plan() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        "fields.size.partitions.all.number = { min = 1, max = 72, step = 0.5 }\n\
         fields.due.partitions.all.date = { min = 2024-01-01, max = 2024-12-31, format = '%d/%m/%Y' }",
    );
    let list_field_values = |condition: &str, name: &str| -> Vec<String> {
        let output = sandbox
            .run_sortie(&format!("conditions --plan plan.toml --json '{condition}'"))
            .assert_exit_code(0);
        output
            .parse_json_lines()
            .iter()
            .map(|test| test["values"][name].to_string().replace('"', ""))
            .collect()
    };
    assert_eq!(list_field_values("size <= 72", "size"), ["71.5", "72.0", "72.5"]);
    assert_eq!(
        list_field_values(r#"date(due, "%d/%m/%Y") < "2024-03-01""#, "due"),
        ["29/02/2024", "01/03/2024", "02/03/2024"]
    );
    sandbox
        .run_sortie("conditions --plan plan.toml 'sise > 1'")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `size`?");
}

#[test]
fn condition_cases_detect_an_off_by_one_error() {
    let sandbox = Sandbox::default();
    for (operator, exit_code) in [("-le", 0), ("-lt", 1)] {
        sandbox.write_file(
            "plan.toml",
            format!(
                "conditions = 'bags <= 7341'\n\
                 target.command = ['test', '{{bags}}', '{operator}', '7341']\n\
                 fields.bags.partitions.any.number = {{ min = 0, max = 1000000 }}"
            ),
        );
        let outcome = sandbox
            .run_sortie("run plan.toml -n 5 --only boundary,random --seed 1 --json")
            .assert_exit_code(exit_code)
            .parse_json();
        assert!(
            outcome["findings"]
                .as_array()
                .unwrap()
                .iter()
                .all(|finding| finding["minimal"]["bags"] == 7341)
        );
    }
}

/// Creates a plan whose target runs `script` with the arguments `tier`, `age` and `os`.
fn create_loan_sandbox(script: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format!(
            r#"build = {{ file = "plan.toml" }}
            conditions = 'age >= 21 || tier == "gold"'
            target.command = ["sh", "-c", '{script}', "sh", "{{tier}}", "{{age}}", "{{os}}"]
            fields.tier = {{ choices = ["basic", "gold"], outside = "none" }}
            fields.os = {{ choices = ["linux", "mac", "win"], outside = "none" }}
            fields.age.outside = "none"
            fields.age.partitions.adult = {{ number = {{ min = 21, max = 99 }}, example = 40 }}
            fields.age.partitions.minor.number = {{ min = 1, max = 20 }}"#
        ),
    );
    sandbox
}

#[test]
fn every_pair_that_the_condition_allows_is_covered_by_an_accepted_case() {
    for seed in 1..=4 {
        let sandbox = create_loan_sandbox("[ $2 -ge 21 ] || [ $1 = gold ]");
        sandbox
            .run_sortie(&format!("run plan.toml --only combination --seed {seed}"))
            .assert_exit_code(0);
        let cases = sandbox.list_cases("last");
        for os in ["linux", "mac", "win"] {
            let has_accepted_case = |predicate: &dyn Fn(&serde_json::Value) -> bool| {
                filter_cases_by_origin(&cases, "combination").any(|case| {
                    case["observed"] == "accepted"
                        && case["values"]["os"] == os
                        && predicate(&case["values"])
                })
            };
            assert!(has_accepted_case(&|values| values["tier"] == "basic"), "{seed} {os}");
            assert!(has_accepted_case(&|values| values["age"].as_u64() < Some(21)), "{seed} {os}");
        }
        assert!(sandbox.run_sortie("status plan.toml").decode_stdout().contains("15 of 15 pairs"));
    }
}

#[test]
fn a_failing_condition_case_is_minimized_and_marks_its_partitions_failing() {
    let sandbox = create_loan_sandbox("[ $2 -ge 21 ]");
    let outcome = sandbox
        .run_sortie("run plan.toml --only boundary --seed 1 --json")
        .assert_exit_code(1)
        .parse_json();
    let [finding] = &outcome["findings"].as_array().unwrap()[..] else { panic!("{outcome}") };
    assert!(finding["cause"].as_str().unwrap().contains("tier.gold with age.minor"), "{outcome}");
    let status = sandbox.run_sortie("status plan.toml --json").assert_exit_code(1).parse_json();
    let failing_partitions = status["partitions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|partition| partition["state"] == "failing");
    assert_eq!(failing_partitions.count(), 2);
}

#[test]
fn a_cause_excludes_values_that_the_condition_rejects() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        r#"conditions = 'tier == "basic" && sum <= 5000 || tier == "gold" && sum <= 750'
        target.command = ["sh", "-c", '[ $1 = basic -a $2 -le 5000 ] || [ $2 -lt 750 ]', "sh", "{tier}", "{sum}"]
        fields.tier = { choices = ["basic", "gold"], outside = "none" }
        fields.sum = { partitions.any.number = { min = 1, max = 10000 }, outside = "none" }"#,
    );
    let outcome = sandbox
        .run_sortie("run plan.toml --only boundary --seed 1 --json")
        .assert_exit_code(1)
        .parse_json();
    let cause = outcome["findings"][0]["cause"].as_str().unwrap();
    assert!(cause.ends_with("the value is 750"), "{cause}");
}
