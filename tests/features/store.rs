//! Tests of the store file: invalid files, concurrent access and released formats.

use std::process::{Command, Stdio};

use rusqlite::Connection;
use sortie::model::observation::Observed;

use crate::bundles::start_manual_session;
use crate::sandbox::{CommandOutput, SORTIE, Sandbox};
use crate::status::create_age_sandbox;

fn create_sandbox_with_session() -> Sandbox {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only static");
    sandbox
}

/// Asserts that each of `commands` fails with `expected_message`, and does not modify the store.
fn assert_commands_fail_and_store_is_unchanged(
    sandbox: &Sandbox,
    commands: &[&str],
    expected_message: &str,
) {
    let original_bytes = std::fs::read(sandbox.get_store_path()).unwrap();
    for command in commands {
        sandbox.run_sortie(command).assert_exit_code(2).assert_stderr_contains(expected_message);
        assert!(std::fs::read(sandbox.get_store_path()).unwrap() == original_bytes, "{command}");
    }
}

#[test]
fn a_file_that_is_not_a_store_is_rejected_unmodified() {
    let sandbox = create_age_sandbox();
    sandbox.write_file("sessions/sortie.db", "My notes, which are no database at all.\n");
    assert_commands_fail_and_store_is_unchanged(
        &sandbox,
        &["run plan.toml", "status"],
        "not a sortie store",
    );
    std::fs::remove_file(sandbox.get_store_path()).unwrap();
    Connection::open(sandbox.get_store_path())
        .unwrap()
        .execute_batch("CREATE TABLE orders (id)")
        .unwrap();
    assert_commands_fail_and_store_is_unchanged(
        &sandbox,
        &["run plan.toml", "sessions"],
        "this SQLite database",
    );
}

#[test]
fn a_store_from_a_newer_version_is_rejected_unmodified() {
    let sandbox = create_sandbox_with_session();
    Connection::open(sandbox.get_store_path())
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    assert_commands_fail_and_store_is_unchanged(
        &sandbox,
        &["run plan.toml", "status", "note x"],
        "newer sortie",
    );
}

#[test]
fn a_read_only_store_is_read_but_not_changed() {
    let sandbox = create_sandbox_with_session();
    // File permissions do not restrict root. SQLite opens a file with this write version read-only.
    let mut bytes = std::fs::read(sandbox.get_store_path()).unwrap();
    bytes[18] = 3;
    sandbox.write_file("sessions/sortie.db", bytes);
    assert_commands_fail_and_store_is_unchanged(
        &sandbox,
        &["run plan.toml", "note x", "void last --reason x"],
        "read-only",
    );
    assert_eq!(
        sandbox.run_sortie("sessions --json").assert_exit_code(0).parse_json_lines().len(),
        1
    );
}

#[test]
fn a_locked_store_is_read_but_not_changed() {
    let sandbox = create_sandbox_with_session();
    let connection = Connection::open(sandbox.get_store_path()).unwrap();
    connection.execute_batch("BEGIN IMMEDIATE").unwrap();
    let output: CommandOutput =
        sandbox.build_command("note x").env("SORTIE_WAIT", "10ms").output().unwrap().into();
    output.assert_exit_code(2).assert_stderr_contains("locked by another program");
    assert_eq!(sandbox.run_sortie("notes").assert_exit_code(0).decode_stdout(), "");
}

#[test]
fn an_import_that_fills_the_disk_changes_nothing() {
    let (source, destination) = (create_sandbox_with_session(), create_sandbox_with_session());
    source.run_sortie(&format!("note {}", "x".repeat(100_000))).assert_exit_code(0);
    destination.write_file("bundle", source.run_sortie("export --all").stdout);
    let original_bytes = destination.run_sortie("export --all").stdout;
    // A file size limit simulates a full disk. It is large enough for SQLite's WAL index.
    let mut limited_command = Command::new("sh");
    limited_command.args(["-c", "trap '' XFSZ; ulimit -f 80; exec \"$0\" import bundle", SORTIE]);
    CommandOutput::from(
        limited_command
            .current_dir(destination.path())
            .env("SORTIE_STORE", destination.get_store_path())
            .output()
            .unwrap(),
    )
    .assert_exit_code(2)
    .assert_stderr_contains("full");
    assert_eq!(destination.run_sortie("export --all").stdout, original_bytes);
    destination.run_sortie("import bundle").assert_exit_code(0);
}

/// The fixtures are never regenerated: each later format adds its own pair. This pair was created
/// with the CLI. The plan, which `show --plan` prints, was run on builds 1 and 2 and replayed. A
/// ticket, a note, a review, a void and a charter were then added, and `export --all` was run.
#[test]
fn a_store_and_a_bundle_of_format_1_open_without_loss() {
    let (stored_sandbox, imported_sandbox) = (Sandbox::default(), Sandbox::default());
    stored_sandbox.write_file("sessions/sortie.db", include_bytes!("../fixtures/format-1.sqlite"));
    imported_sandbox
        .run_sortie_with_stdin("import -", include_str!("../fixtures/format-1.jsonl"))
        .assert_exit_code(0);
    assert_eq!(
        stored_sandbox.run_sortie("export --all").decode_stdout(),
        imported_sandbox.run_sortie("export --all").decode_stdout()
    );
    for sandbox in [stored_sandbox, imported_sandbox] {
        let sessions = sandbox.run_sortie("sessions --json").assert_exit_code(0).parse_json_lines();
        assert_eq!(
            sessions.iter().map(|session| &session["kind"]).collect::<Vec<_>>(),
            ["replay", "run", "run"]
        );
        assert_eq!(
            [&sessions[0]["voided"], &sessions[2]["reviewer"]],
            ["the wrong server", "lead"]
        );
        for session in &sessions {
            let id = session["session"].as_str().unwrap();
            let case_count: u64 = session["verdicts"]
                .as_object()
                .unwrap()
                .values()
                .filter_map(|verdict_count| verdict_count.as_u64())
                .sum();
            assert_eq!(sandbox.list_cases(id).len() as u64, case_count);
            sandbox.run_sortie(&format!("show {id}")).assert_exit_code(0);
        }
        let values =
            sandbox.run_sortie(&format!("cases {} --json", sessions[2]["session"])).decode_stdout();
        assert!(values.contains(r#"{"hex":""#) && values.contains(r#""born":"2024-02-29""#));
        let finding = sandbox.run_sortie("findings --json").parse_json();
        assert_eq!([&finding["status"], &finding["ticket"]], ["known", "T-1"]);
        assert_eq!(finding["minimal"]["name"], "c");
        assert_eq!(sandbox.run_sortie("notes --json").parse_json_lines().len(), 2);
        assert_eq!(sandbox.run_sortie("charter --json").parse_json()["text"], "Longer names");
        assert_eq!(
            sandbox.run_sortie("status --json").assert_exit_code(1).parse_json()["partitions"][0]["state"],
            "failing"
        );
        sandbox.run_sortie("report").assert_exit_code(0);
    }
}

#[test]
fn a_tester_two_runs_and_reports_share_one_new_store() {
    let sandbox = create_age_sandbox();
    let spawn_run = |seed: u32| {
        let mut run = sandbox.build_command(&format!("run plan.toml --build 1 --seed {seed}"));
        run.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
    };
    let mut runs = [spawn_run(1), spawn_run(2)];
    let (mut manual_session, mut answer_count) =
        (start_manual_session(&sandbox.get_store_path()), 0);
    while answer_count == 0 || runs.iter_mut().any(|run| run.try_wait().unwrap().is_none()) {
        manual_session.as_manual().unwrap().answer_current_case(Observed::Accepted.into()).unwrap();
        answer_count += 1;
        sandbox.run_sortie("report").assert_exit_code(0);
    }
    for run in runs {
        CommandOutput::from(run.wait_with_output().unwrap()).assert_exit_code(0);
    }
    assert_eq!(
        sandbox.run_sortie("sessions --json --plan 'manual'").parse_json()["verdicts"]["pass"],
        answer_count
    );
    sandbox.run_sortie("status plan.toml").assert_exit_code(0);
    let imported_sandbox = Sandbox::default();
    imported_sandbox
        .run_sortie_with_stdin("import -", sandbox.run_sortie("export --all").stdout)
        .assert_exit_code(0);
    assert_eq!(
        imported_sandbox.run_sortie("status --trend --json").decode_stdout(),
        sandbox.run_sortie("status --trend --json").decode_stdout()
    );
}
