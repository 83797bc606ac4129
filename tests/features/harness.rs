//! Tests of `sortie harness`. They compile only Rust and C; `.ci/checks/harness.sh` runs every
//! language.

use std::process::Command;

use crate::sandbox::{CommandOutput, Sandbox};

const PLAN: &str = r#"
[target]
command = ["tr", "-d", "%"]
stdin = "{name}"
echo = "name"

[fields.name.partitions]
any = { text = { scripts = ["any"], length = "1..8" }, example = "Ada", static = ["??/", "*/\"\\", "a\u0000b", "\u202Ef", "50%"] }

[fields.age.partitions]
adult = { number = { min = 18, max = 120 } }
minor = { number = { min = 0, max = 17 }, expect = "reject" }
"#;

const LABELS_TEMPLATE: &str =
    "{% for record in records %}\n{{ record.label }} {{ record.values[0].literal }}\n{% endfor %}";

fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    sandbox.write_file("labels.jinja", LABELS_TEMPLATE);
    sandbox
}

/// Writes a harness to `file`, compiles it with `compiler` and runs it.
fn build_and_run_harness(
    sandbox: &Sandbox,
    flags: &str,
    file: &str,
    compiler: &[&str],
) -> CommandOutput {
    let output =
        sandbox.run_sortie(&format!("harness plan.toml --seed 1 -n 5 {flags}")).assert_exit_code(0);
    sandbox.write_file(file, output.stdout);
    let mut build_command = Command::new(compiler[0]);
    build_command.args(&compiler[1..]).args([file, "-o", "built"]).current_dir(sandbox.path());
    CommandOutput::from(build_command.output().unwrap()).assert_exit_code(0);
    Command::new(sandbox.path().join("built")).output().unwrap().into()
}

#[test]
fn a_c_harness_passes_only_for_a_correct_call() {
    let sandbox = create_sandbox();
    let compiler_command = ["cc", "-std=c11", "-Wall", "-Wextra", "-Werror"];
    let run_harness = |call: &str| {
        build_and_run_harness(
            &sandbox,
            &format!("--lang c --call '{call}'"),
            "test.c",
            &compiler_command,
        )
    };
    run_harness("age < 18 ? NULL : (output_len = name_len, name)").assert_exit_code(0);
    run_harness("age < 18 ? NULL : ((void)name_len, name)")
        .assert_exit_code(1)
        .assert_stderr_contains("name.any: wrong output");
    run_harness("name").assert_exit_code(1).assert_stderr_contains("age.minor: accepted");
}

#[test]
fn a_rust_harness_stores_every_record_before_it_fetches_one() {
    let sandbox = create_sandbox();
    sandbox.write_file(
        "last.rs",
        "static LAST: std::sync::Mutex<&str> = std::sync::Mutex::new(\"\");",
    );
    let flags = "--lang rust --prelude last.rs --fetch '*LAST.lock().unwrap()' \
                 --call '(age >= 18).then(|| *LAST.lock().unwrap() = name)'";
    let output =
        build_and_run_harness(&sandbox, flags, "test.rs", &["rustc", "--test", "-Dwarnings"])
            .assert_exit_code(101);
    assert!(
        output.decode_stdout().contains(r#"static case 0, name.any: sent "??/", got "#),
        "{}",
        output.decode_stdout()
    );
}

#[test]
fn a_seed_reproduces_the_harness_and_no_store_is_created() {
    let sandbox = create_sandbox();
    let command_line = "harness plan.toml --seed 7 -n 3 --lang java --call f(name)";
    let first_harness = sandbox
        .run_sortie(command_line)
        .assert_exit_code(0)
        .assert_stderr_contains("seed 7")
        .decode_stdout();
    assert_eq!(first_harness, sandbox.run_sortie(command_line).decode_stdout());
    assert!(
        first_harness.is_ascii()
            && first_harness.contains(r#""seed 7, random case 2, age.minor", "reject""#)
    );
    assert!(!sandbox.get_store_path().exists());
}

#[test]
fn a_value_that_the_language_cannot_represent_is_omitted_with_a_message() {
    let sandbox = create_sandbox();
    let command_line = "harness plan.toml --only static --lang c --call f(name)";
    sandbox
        .run_sortie(command_line)
        .assert_exit_code(0)
        .assert_stderr_contains("static case 2, name.any: name: the value contains NUL")
        .assert_stderr_contains("omitted 1");
}

#[test]
fn a_harness_for_a_session_or_findings_uses_the_stored_values() {
    let sandbox = create_sandbox();
    let flags = "--lang python --call f --template labels.jinja";
    sandbox.run_sortie("run plan.toml --seed 1 --only static").assert_exit_code(1);
    let session_harness =
        sandbox.run_sortie(&format!("harness last {flags}")).assert_exit_code(0).decode_stdout();
    assert!(
        session_harness.contains(r#"name.any" "50%""#) && session_harness.contains(" of session "),
        "{session_harness}"
    );
    let findings_harness = sandbox
        .run_sortie(&format!("harness --findings plan.toml {flags}"))
        .assert_exit_code(0)
        .decode_stdout();
    let values: Vec<_> =
        findings_harness.lines().map(|line| line.rsplit(' ').next().unwrap()).collect();
    assert_eq!(values, [r#""Ada""#, r#""%""#]);
}

#[test]
fn a_field_with_the_name_of_a_keyword_is_renamed() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        "[fields.class]\nchoices = ['a']\n[fields.'first name']\nchoices = ['b']",
    );
    let output =
        sandbox.run_sortie("harness plan.toml --lang python --call f(class_)").assert_exit_code(0);
    assert!(
        output
            .assert_stderr_contains("`class` is called `class_`")
            .decode_stdout()
            .contains("(index, class_, first_name)")
    );
}

#[test]
fn a_harness_that_would_test_nothing_is_rejected() {
    let sandbox = create_sandbox();
    sandbox
        .run_sortie("harness plan.toml --only path --lang c --call f")
        .assert_exit_code(2)
        .assert_stderr_contains("no case but the baseline");
    sandbox.write_file("two.toml", "[fields.a]\nchoices = ['a']\n[fields.b]\nchoices = ['b']");
    sandbox
        .run_sortie("harness two.toml --lang c --call f --fetch g")
        .assert_exit_code(2)
        .assert_stderr_contains("--echo FIELD");
}

#[test]
fn a_case_count_over_the_limit_is_rejected_before_generation() {
    let output = create_sandbox().run_sortie("harness plan.toml -n 2000000 --lang c --call f");
    assert!(
        output
            .assert_exit_code(2)
            .assert_stderr_contains("limited to 1000000 cases")
            .stdout
            .is_empty()
    );
}

#[test]
fn a_template_error_is_reported_with_its_line() {
    let sandbox = create_sandbox();
    sandbox.write_file("bad.jinja", "fine\n{{ recrods }}");
    let output =
        sandbox.run_sortie("harness plan.toml -n 1 --lang c --call f --template bad.jinja");
    assert!(output.assert_exit_code(2).assert_stderr_contains("bad.jinja:2").stdout.is_empty());
}

#[test]
fn values_over_the_size_limit_are_rejected_before_generation() {
    let sandbox = Sandbox::default();
    sandbox.write_file("p.toml", "[fields.a.partitions]\nlong = { text = { length = 100000 } }");
    sandbox
        .run_sortie("harness p.toml --lang python --call f -n 3000")
        .assert_exit_code(2)
        .assert_stderr_contains("256 MiB of values");
}
