//! Tests of which existing files `-o` may overwrite.

use std::fs;

use crate::sandbox::Sandbox;

const PLAN: &str = "[target]\ncommand = ['sh', 'app.sh']\nstdin = '{name}'\n\
                    [fields.name.partitions]\nknown = { list = { file = 'names.jsonl' } }";

fn create_project_sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    sandbox.write_file("names.jsonl", "{\"name\": \"Ann\"}\n");
    sandbox.write_file("app.sh", "cat");
    sandbox.write_file("app", "#!/bin/sh\ncat");
    sandbox.write_file("notes.md", "# Test report\n\nWritten by hand.");
    sandbox.run_sortie("run plan.toml").assert_exit_code(0);
    sandbox.run_sortie("export last -o bundle.jsonl").assert_exit_code(0);
    sandbox
}

#[track_caller]
fn assert_file_not_overwritten(sandbox: &Sandbox, command_line: &str, file: &str) {
    let original_content = fs::read(sandbox.path().join(file)).unwrap();
    sandbox
        .run_sortie(&command_line.replace("FILE", file))
        .assert_exit_code(2)
        .assert_stderr_contains(file);
    assert_eq!(
        fs::read(sandbox.path().join(file)).unwrap(),
        original_content,
        "{command_line} {file}"
    );
}

#[test]
fn an_export_or_a_report_overwrites_only_a_file_of_the_same_kind() {
    let sandbox = create_project_sandbox();
    sandbox.run_sortie("gen -o data.xlsx").assert_exit_code(0);
    for file in ["names.jsonl", "app", "app.sh", "notes.md", "data.xlsx"] {
        assert_file_not_overwritten(&sandbox, "export last -o FILE", file);
        assert_file_not_overwritten(&sandbox, "report -o FILE", file);
    }
    assert_file_not_overwritten(&sandbox, "report -o FILE", "bundle.jsonl");
    sandbox
        .run_sortie("export last -o sessions/sortie.db-wal")
        .assert_exit_code(2)
        .assert_stderr_contains("part of a store");
    sandbox.run_sortie("export last -o bundle.jsonl").assert_exit_code(0);
    for file in ["r.html", "r.md", "r.xml", "r.xlsx"] {
        sandbox.write_file(file, "");
        for selector in ["", "last", ""] {
            sandbox.run_sortie(&format!("report {selector} -o {file}")).assert_exit_code(0);
        }
        assert_file_not_overwritten(&sandbox, "export last -o FILE", file);
    }
}

#[test]
fn generated_data_overwrites_earlier_data_but_no_test_input() {
    let sandbox = create_project_sandbox();
    for file in ["plan.toml", "names.jsonl", "app", "app.sh", "bundle.jsonl", "sessions/sortie.db"]
    {
        assert_file_not_overwritten(&sandbox, "gen plan.toml -o FILE", file);
        assert_file_not_overwritten(&sandbox, "gen -o FILE", file);
    }
    for file in ["plan.toml", "app", "app.sh", "bundle.jsonl"] {
        assert_file_not_overwritten(
            &sandbox,
            "isolate --file notes.md -o FILE --expect reject -- sh app.sh",
            file,
        );
    }
    for row_count in [3, 1] {
        sandbox.run_sortie(&format!("gen plan.toml -n {row_count} -o out.txt")).assert_exit_code(0);
    }
    assert_eq!(fs::read(sandbox.path().join("out.txt")).unwrap(), b"Ann\n");
}

#[test]
fn a_failed_command_preserves_the_existing_file_and_creates_no_other() {
    let sandbox = Sandbox::default();
    sandbox.write_file("out.txt", "older");
    sandbox
        .run_sortie(r"gen --chars '[\n]' -o out.txt")
        .assert_exit_code(2)
        .assert_stderr_contains("a line break");
    assert_eq!(fs::read(sandbox.path().join("out.txt")).unwrap(), b"older");
    assert_eq!(fs::read_dir(sandbox.path()).unwrap().count(), 1);
}

#[test]
fn output_to_dev_stdout_appends_when_stdout_is_opened_for_append() {
    let sandbox = create_project_sandbox();
    let bundle = sandbox.run_sortie("export last -o /dev/stdout").assert_exit_code(0).stdout;
    let log_path = sandbox.write_file("log", "before\n");
    let log_file = fs::File::options().append(true).open(&log_path).unwrap();
    let mut export_command = sandbox.build_command("export last -o /dev/stdout");
    assert!(export_command.stdout(log_file).output().unwrap().status.success());
    assert_eq!(fs::read(log_path).unwrap(), [b"before\n", &bundle[..]].concat());
}

#[test]
fn a_new_file_has_default_permissions_and_a_replaced_file_keeps_its_own() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = create_project_sandbox();
    let get_mode = |name| sandbox.path().join(name).metadata().unwrap().permissions().mode();
    assert_eq!(get_mode("bundle.jsonl"), get_mode("notes.md"));
    let permissions = fs::Permissions::from_mode(0o640);
    fs::set_permissions(sandbox.path().join("bundle.jsonl"), permissions).unwrap();
    sandbox.run_sortie("export last -o bundle.jsonl").assert_exit_code(0);
    assert_eq!(get_mode("bundle.jsonl") & 0o777, 0o640);
}
