//! Tests of `sortie export` and `import`: bundle contents, merging, and invalid bundles.

use std::path::Path;

use sortie::model::job::{Options, Task};
use sortie::model::observation::Observed;
use sortie::plan::Plan;
use sortie::session::Session;
use sortie::store::Store;

use crate::findings::{create_sandbox_with_finding, get_only_finding};
use crate::sandbox::Sandbox;
use crate::status::create_age_sandbox;

fn export_all_sessions(sandbox: &Sandbox) -> String {
    sandbox.run_sortie("export --all").assert_exit_code(0).decode_stdout()
}

fn import_bundle(sandbox: &Sandbox, bundle: &str) -> serde_json::Value {
    sandbox.run_sortie_with_stdin("import - --json", bundle).assert_exit_code(0).parse_json()
}

/// Starts a manual session on build 1, and leaves it open.
pub fn start_manual_session(store: &Path) -> Session {
    let text = "name = 'manual'\n[fields.n.partitions]\nany = { number = { min = 1, max = 1000 } }";
    let plan = Plan::parse(text, "plan.toml", Path::new(".")).unwrap();
    let options = Options { build: Some("1".into()), seed: Some(1.into()), ..Options::default() };
    Session::start_session(
        Store::open_or_create_store(store).unwrap(),
        plan,
        Task::Explore,
        options,
    )
    .unwrap()
}

#[test]
fn a_bundle_round_trip_is_lossless_and_import_is_idempotent() {
    let (source, id) = create_sandbox_with_finding();
    source.run_sortie("note --kind bug --case 1 'Line one\nline two \u{202E}'").assert_exit_code(0);
    source
        .run_sortie(&format!("findings {id} --set known --ticket T-1 --reason 'an old check'"))
        .assert_exit_code(0);
    source.run_sortie("review last --comment Thanks").assert_exit_code(0);
    source.run_sortie("charter add More ages").assert_exit_code(0);
    source.run_build("2", None, "--only random,replay");
    source.run_sortie("void last --reason 'the wrong server'").assert_exit_code(0);
    source
        .run_sortie("run -n 4 --only random --chars [a-c] --length 1 -- false")
        .assert_exit_code(3);
    let (bundle, destination) = (export_all_sessions(&source), Sandbox::default());
    assert_eq!(import_bundle(&destination, &bundle)["added"], 3);
    for command_line in
        ["status --trend --json", "notes --json", "charter --json", "cases last --json", "sessions"]
    {
        assert_eq!(
            destination.run_sortie(command_line).decode_stdout(),
            source.run_sortie(command_line).decode_stdout(),
            "{command_line}"
        );
    }
    let history_command = format!("findings {id} --json");
    assert_eq!(
        destination.run_sortie(&history_command).decode_stdout(),
        source.run_sortie(&history_command).decode_stdout()
    );
    for store in [&destination, &source] {
        assert_eq!(import_bundle(store, &bundle)["changed"], false);
        assert_eq!(export_all_sessions(store), bundle);
    }
}

#[test]
fn a_newer_export_updates_a_session_and_an_older_one_never_rolls_it_back() {
    let (source, destination) = (Sandbox::default(), Sandbox::default());
    let mut session = start_manual_session(&source.get_store_path());
    let mut session = session.as_manual().unwrap();
    for _ in 0..6 {
        session.answer_current_case(Observed::Accepted.into()).unwrap();
    }
    let failure = session.answer_current_case(Observed::Broke.into()).unwrap();
    let earlier_bundle = export_all_sessions(&source);
    session.correct_observation(failure.index, Observed::Accepted.into()).unwrap();
    session.answer_current_case(Observed::Accepted.into()).unwrap();
    let later_bundle = export_all_sessions(&source);
    import_bundle(&destination, &earlier_bundle);
    assert_eq!(get_only_finding(&destination)["status"], "open");
    assert_eq!(import_bundle(&destination, &later_bundle)["updated"], 1);
    assert_eq!(import_bundle(&destination, &earlier_bundle)["changed"], false);
    assert_eq!(export_all_sessions(&destination), later_bundle);
    assert_eq!(destination.run_sortie("findings").decode_stdout(), "");
    assert_eq!(
        destination.run_sortie("status --json").decode_stdout(),
        source.run_sortie("status --json").decode_stdout()
    );
}

#[test]
fn a_void_of_an_imported_session_persists_after_a_reimport_and_is_exported() {
    let (tester_sandbox, reviewer_sandbox) = (create_age_sandbox(), Sandbox::default());
    tester_sandbox.run_build("1", None, "--only random");
    import_bundle(&reviewer_sandbox, &export_all_sessions(&tester_sandbox));
    reviewer_sandbox.run_sortie("void last --reason 'the wrong server'").assert_exit_code(0);
    import_bundle(&reviewer_sandbox, &export_all_sessions(&tester_sandbox));
    reviewer_sandbox.run_sortie("status").assert_exit_code(1);
    assert_eq!(
        import_bundle(&tester_sandbox, &export_all_sessions(&reviewer_sandbox))["changed"],
        true
    );
    assert_eq!(tester_sandbox.get_adult_state(""), "untested");
    assert_eq!(tester_sandbox.run_sortie("sessions --json").parse_json()["trusted"], true);
}

#[test]
fn a_finding_closed_in_one_store_and_found_later_in_another_is_open_in_both() {
    let (first_sandbox, id) = create_sandbox_with_finding();
    first_sandbox.run_sortie(&format!("findings {id} --set fixed")).assert_exit_code(0);
    let (second_sandbox, _) = create_sandbox_with_finding();
    let bundles = [export_all_sessions(&first_sandbox), export_all_sessions(&second_sandbox)];
    import_bundle(&first_sandbox, &bundles[1]);
    import_bundle(&second_sandbox, &bundles[0]);
    assert_eq!(get_only_finding(&first_sandbox)["status"], "open");
    assert_eq!(export_all_sessions(&first_sandbox), export_all_sessions(&second_sandbox));
}

#[test]
fn a_corrupt_bundle_is_rejected_atomically_with_its_line_number() {
    let (source, destination) = (create_age_sandbox(), Sandbox::default());
    source.run_build("1", None, "--only random");
    let bundle = export_all_sessions(&source);
    let lines: Vec<&str> = bundle.lines().collect();
    let edit_lines = |edit: &dyn Fn(&mut Vec<&str>)| {
        let mut lines = lines.clone();
        edit(&mut lines);
        lines.join("\n")
    };
    let line_count = lines.len();
    let corrupt_bundles = [
        (edit_lines(&|lines| lines.truncate(6)), "line 6: the bundle is truncated".to_owned()),
        (
            bundle[..bundle.len() - 9].to_owned(),
            format!("line {line_count}: the line is truncated"),
        ),
        (bundle.replacen("\"pass\"", "\"fail\"", 1), "line 3: the line is corrupt".into()),
        (
            edit_lines(&|lines| drop(lines.drain(4..5))),
            format!("line {}: lines were lost", line_count - 1),
        ),
        (
            edit_lines(&|lines| lines.swap(4, 5)),
            "line 6: case 2 is repeated or out of order".into(),
        ),
        (
            edit_lines(&|lines| lines.insert(3, "<<<<<<< HEAD")),
            "line 4: the bundle contains a merge".into(),
        ),
        (bundle.replacen("\"version\":1", "\"version\":99", 1), "newer sortie".into()),
        ("name = 'plan'\n".into(), "line 1: this is not a sortie bundle".into()),
        (String::new(), "the file is empty".into()),
    ];
    destination.write_file("whole", &bundle);
    for (text, expected_message) in corrupt_bundles {
        destination.write_file("b", text);
        destination
            .run_sortie("import whole b")
            .assert_exit_code(2)
            .assert_stderr_contains(&expected_message);
    }
    assert_eq!(destination.run_sortie("sessions").decode_stdout(), "");
}

#[test]
fn crlf_a_bom_and_concatenated_bundles_are_accepted() {
    let (source, destination) = (create_age_sandbox(), Sandbox::default());
    source.run_build("1", None, "--only static");
    let first_bundle = export_all_sessions(&source);
    source.run_build("2", None, "--only static");
    source.run_sortie("export last -o out/second.jsonl").assert_exit_code(0);
    let second_bundle = std::fs::read_to_string(source.path().join("out/second.jsonl")).unwrap();
    import_bundle(
        &destination,
        &format!("\u{FEFF}{}\r\n{}", first_bundle.replace('\n', "\r\n"), second_bundle.trim_end()),
    );
    assert_eq!(export_all_sessions(&destination), export_all_sessions(&source));
}

#[test]
fn no_view_runs_an_imported_command() {
    let (source, destination) = (create_age_sandbox(), Sandbox::default());
    let text = std::fs::read_to_string(source.path().join("plan.toml")).unwrap();
    source.write_file(
        "plan.toml",
        format!("build = {{ command = ['sh', '-c', ': > ran; echo 1'] }}\n{text}"),
    );
    source.run_sortie("run plan.toml --only random").assert_exit_code(0);
    let marker_path = source.path().join("ran");
    std::fs::remove_file(&marker_path).unwrap();
    import_bundle(&destination, &export_all_sessions(&source));
    for command_line in [
        "status",
        "status plan --trend",
        "findings --plan plan",
        "diff 1 1",
        "report",
        "report last",
    ] {
        destination.run_sortie(command_line).assert_exit_code(0);
    }
    destination.run_sortie("replay last").assert_exit_code(2).assert_stderr_contains("--trust");
    assert!(!marker_path.exists());
}

#[test]
fn an_export_never_replaces_the_store() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only static");
    sandbox.run_sortie("export").assert_exit_code(2).assert_stderr_contains("--all");
    sandbox
        .run_sortie("export last -o sessions/sortie.db")
        .assert_exit_code(2)
        .assert_stderr_contains("it is the store");
    assert_eq!(sandbox.run_sortie("sessions --json").parse_json_lines().len(), 1);
}

#[test]
fn no_export_or_report_replaces_a_plan_or_another_store() {
    let sandbox = create_age_sandbox();
    sandbox.run_build("1", None, "--only static");
    let plan = sandbox.write_file("other.toml", "name = 'kept'");
    sandbox.run_sortie("run --store other.db --only random -n 1 -- cat").assert_exit_code(0);
    for command in ["export last", "report"] {
        sandbox
            .run_sortie(&format!("{command} -o other.toml"))
            .assert_exit_code(2)
            .assert_stderr_contains("like a plan");
        sandbox
            .run_sortie(&format!("{command} -o other.db"))
            .assert_exit_code(2)
            .assert_stderr_contains("like a store");
    }
    assert_eq!(std::fs::read(plan).unwrap(), b"name = 'kept'");
    assert_eq!(sandbox.run_sortie("sessions --json --store other.db").parse_json_lines().len(), 1);
}

#[test]
fn a_bundle_contains_no_directory_and_a_replay_is_exported_without_its_source() {
    let (source, destination) = (create_age_sandbox(), Sandbox::default());
    source.run_build("1", None, "--only random");
    source.run_sortie("replay last").assert_exit_code(0);
    let replay_outcome =
        source.run_sortie("replay last --verify --json").assert_exit_code(0).parse_json();
    assert_eq!(replay_outcome["verify"]["compared"], 9);
    let bundle = source.run_sortie("export last").assert_exit_code(0).decode_stdout();
    assert!(!bundle.contains(source.path().file_name().unwrap().to_str().unwrap()));
    import_bundle(&destination, &bundle);
    for command_line in ["show last", "show last --json", "report last --format md"] {
        destination.run_sortie(command_line).assert_exit_code(0);
    }
}

#[test]
fn the_recorded_example_replays_with_identical_results() {
    let sandbox = Sandbox::default();
    let bundle_path = concat!(env!("CARGO_MANIFEST_DIR"), "/sessions/names.jsonl");
    import_bundle(&sandbox, &std::fs::read_to_string(bundle_path).unwrap());
    sandbox.run_sortie("status").assert_exit_code(0);
    let outcome =
        sandbox.run_sortie("replay last --trust --verify --json").assert_exit_code(0).parse_json();
    assert_eq!(outcome["verify"], serde_json::json!({ "compared": 30, "different": 0 }));
    assert_eq!(outcome["changed"], 0);
}
