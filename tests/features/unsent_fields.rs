//! Tests of fields whose values are never sent to the target.

use crate::sandbox::Sandbox;

const FIELDS: &str = "[fields.name]\nchoices = ['a', 'b']\n[fields.age]\nchoices = [18, 19]\n";

fn create_sandbox(header: &str, footer: &str) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format!("{header}\n{FIELDS}{footer}"));
    sandbox
}

#[test]
fn an_unsent_field_causes_a_warning_and_stays_untested() {
    let constraint = "constraints = ['name == \"a\" || age == 19']";
    for (header, footer) in [
        ("target.command = ['echo', '{name}', '${age}']", ""),
        ("target.command = ['echo', '{name}']", ""),
        ("target.command = ['echo', '{name}']", "when = 'name == \"a\"'"),
        ("target = { command = ['echo', '{name}'], files = { unused = '{age}' } }", ""),
        ("target = { command = ['echo', '{name}', '{file:age}'], files = { age = '1' } }", ""),
        (&format!("{constraint}\ntarget.command = ['echo', '{{name}}', '${{age}}']"), ""),
    ] {
        let sandbox = create_sandbox(header, footer);
        let preview =
            sandbox.run_sortie("check plan.toml --strict --json").assert_exit_code(1).parse_json();
        assert_eq!(preview["warnings"][0]["kind"], "unsent", "{header}");
        sandbox
            .run_sortie("run plan.toml --build 1")
            .assert_stderr_contains("never reaches the target");
        for partition in
            sandbox.run_sortie("status --json").assert_exit_code(1).parse_json()["partitions"]
                .as_array()
                .unwrap()
        {
            let is_age = partition["name"].as_str().unwrap().starts_with("age");
            assert_eq!(partition["state"], if is_age { "untested" } else { "met" }, "{header}");
        }
    }
}

#[test]
fn a_pair_with_a_field_that_is_not_sent_is_not_covered() {
    let sandbox = create_sandbox("target.command = ['echo', '{name}']", "");
    sandbox.run_sortie("run plan.toml --only combination");
    assert!(sandbox.run_sortie("status plan.toml").decode_stdout().contains("0 of 4 pairs"));
}

#[test]
fn an_earlier_build_that_did_not_receive_the_field_is_untested() {
    let sandbox = create_sandbox("target.command = ['echo', '{name}']", "");
    sandbox.run_sortie("run plan.toml --build 1");
    sandbox.write_file(
        "plan.toml",
        format!("target.command = ['echo', '{{name}}', '{{age}}']\n{FIELDS}"),
    );
    sandbox.run_sortie("run plan.toml --build 2").assert_exit_code(0);
    let status = sandbox.run_sortie("status --trend --json").assert_exit_code(0).parse_json();
    assert_eq!(status["trends"][0]["builds"][0]["state"], "untested");
    assert!(sandbox.run_sortie("diff 1 2").decode_stdout().contains("untested"));
}

#[test]
fn a_field_used_indirectly_by_the_target_or_a_constraint_needs_no_placeholder() {
    let extra_field = "[fields.extra]\nchoices = ['x']\nwhen = 'age == 19'";
    for (header, footer) in [
        ("target = { command = ['echo', '{name}'], check = 'age != 0' }", ""),
        ("target = { command = ['true', '{name}'], reference = ['true', '{age}'] }", ""),
        ("target = { command = ['echo', '{name}'], case_setup = ['true', '{age}'] }", ""),
        ("target = { command = ['echo', '{name}', '{file:f}'], files = { f = '{age}' } }", ""),
        ("constraints = ['name == \"a\" || age == 19']\ntarget.command = ['echo', '{name}']", ""),
        ("target.command = ['echo', '{name}', '{extra}']", extra_field),
    ] {
        let sandbox = create_sandbox(header, footer);
        sandbox.run_sortie("check plan.toml --strict").assert_exit_code(0);
        assert!(
            !sandbox.run_sortie("run plan.toml").assert_exit_code(0).stderr.contains("warning"),
            "{header}"
        );
        sandbox.run_sortie("status plan.toml").assert_exit_code(0);
    }
    for header in ["", "target.worker = ['worker']"] {
        create_sandbox(header, "").run_sortie("check plan.toml --strict").assert_exit_code(0);
    }
}
