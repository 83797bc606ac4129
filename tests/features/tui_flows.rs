//! Tests of TUI workflows, driven by key presses in a pseudo-terminal.

mod automated_runs;
mod minimization;
mod notes_and_closing;
mod terminal_handling;
mod tool_screens;

use rustix::process::Signal;
use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, filter_cases_by_origin};
use crate::terminal::{DOWN, ENTER, ESC, RIGHT, TAB, Terminal};

pub const PLAN: &str = r#"
name = "signup"
charter = "Names and ages on the sign-up form"
build = "v1"
minutes = 90

[manual]
setup = ["Open /signup in a private window"]
teardown = ["Delete the test accounts"]

[fields.name.partitions]
word = { text = { chars = "[a-zé]", length = "1..8" }, example = "Adé" }

[fields.age.partitions]
adult = { number = { min = 18, max = 120 }, example = 30 }
minor = { number = { min = 0, max = 17 }, expect = "reject" }
"#;

/// Opens a manual session of `PLAN`, and waits for its first case.
pub fn open_manual_session(sandbox: &Sandbox, flags: &str) -> Terminal {
    sandbox.write_file("plan.toml", PLAN);
    let mut terminal = start_tui(sandbox, &format!("open plan.toml --seed 7 {flags}"));
    terminal.wait_for_text("Case 0 ");
    terminal
}

fn start_tui(sandbox: &Sandbox, command_line: &str) -> Terminal {
    let mut terminal = Terminal::start(sandbox.build_command(command_line), (80, 24));
    // Keys sent before the first frame would be handled by the terminal's canonical mode.
    terminal.wait_for_text("1 Session");
    terminal
}

fn list_last_cases(sandbox: &Sandbox) -> Vec<Json> {
    sandbox.list_cases("last")
}

fn extract_column(cases: &[Json], key: &str) -> Json {
    cases.iter().map(|case| case[key].clone()).collect()
}

fn quit_tui(mut terminal: Terminal) {
    assert_eq!(terminal.send_keys("q").wait_for_exit(), 0, "{}", terminal.get_screen_text());
}

fn list_notes(sandbox: &Sandbox) -> Vec<Json> {
    sandbox.run_sortie("notes --json").assert_exit_code(0).parse_json_lines()
}

/// Records a verdict for each minimization probe from case `first_index` on. A probe fails if it
/// contains `failing_character`.
fn answer_minimization_probes(terminal: &mut Terminal, first_index: u64, failing_character: char) {
    for index in first_index.. {
        let should_fail = terminal.copy_with_keys("y").contains(failing_character);
        terminal
            .send_keys(if should_fail { "b" } else { "a" })
            .wait_for_text(&format!("Case {} ·", index + 1));
        if terminal.get_screen_text().contains("Minimized: ") {
            break;
        }
        assert!(index < 40, "too many probes for a manual session");
    }
}

#[test]
fn buffered_keys_record_verdicts_for_successive_cases() {
    let sandbox = Sandbox::default();
    assert_eq!(open_manual_session(&sandbox, "").send_keys("arbxsq").wait_for_exit(), 0);
    let expected_outcomes = json!(["accepted", "rejected", "broke", "blocked", "skipped", null]);
    assert_eq!(extract_column(&list_last_cases(&sandbox), "observed"), expected_outcomes);
}

#[test]
fn a_killed_session_resumes_at_the_same_case_with_every_verdict() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    let value = terminal.send_keys("aaabs").wait_for_text("Case 5 ·").copy_with_keys("y");
    terminal.send_signal(Signal::KILL).wait_for_exit();
    let previous_cases = list_last_cases(&sandbox);
    assert_eq!(
        extract_column(&previous_cases, "observed"),
        json!(["accepted", "accepted", "accepted", "broke", "skipped", null])
    );

    let mut terminal = start_tui(&sandbox, "resume");
    assert_eq!(terminal.wait_for_text("Case 5 ·").copy_with_keys("y"), value);
    assert_eq!(list_last_cases(&sandbox), previous_cases);
    assert_eq!(terminal.send_keys("rq").wait_for_exit(), 0);
    assert_eq!(list_last_cases(&sandbox)[5]["observed"], "rejected");
}

#[test]
fn a_session_starts_without_a_plan_file_and_can_save_one() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal.wait_for_text("preset fields");
    assert!(!sandbox.get_store_path().exists());
    terminal
        .send_keys(&format!("\rSign up\rv2\r{RIGHT} \r\r\r"))
        .wait_for_text("Case 0 ")
        .wait_for_text("email");
    terminal.send_keys("Ps\r").wait_for_text("Saved the plan");
    terminal
        .send_keys("Os")
        .wait_for_text("New session")
        .wait_for_text("v2")
        .send_keys(ESC)
        .wait_for_text("Open    sign-up.toml");
    terminal.send_keys(ENTER).wait_for_text("Case 0 ");
    quit_tui(terminal);
    sandbox.run_sortie("check sign-up.toml").assert_exit_code(0);
    assert_eq!(
        extract_column(&sandbox.run_sortie("sessions --json").parse_json_lines(), "build"),
        json!(["v2"])
    );
}

#[test]
fn a_queued_charter_is_listed_and_starts_a_session() {
    let sandbox = Sandbox::default();
    sandbox.run_sortie("charter add 'Try the date picker'").assert_exit_code(0);
    start_tui(&sandbox, "")
        .wait_for_text("Queued  Try the date picker")
        .send_keys("\r\x13")
        .wait_for_text("Case 0 ")
        .send_keys("O")
        .wait_for_text("Resume")
        .wait_for_text_absent("Queued");
}

#[test]
fn partitions_are_scheduled_round_robin_with_boundaries_first() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "").send_keys("assssssq").wait_for_exit();
    let cases = list_last_cases(&sandbox);
    let partition_cycle = ["name.word", "age.adult", "age.minor"];
    assert_eq!(
        extract_column(&cases[1..7], "focus"),
        json!([partition_cycle, partition_cycle].concat())
    );
    assert_eq!(filter_cases_by_origin(&cases, "boundary").count(), cases.len() - 1);
}

#[test]
fn each_field_is_copied_exactly_and_auto_copy_copies_the_next_case() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "--only random");
    assert_eq!(
        [terminal.copy_with_keys("y"), terminal.copy_with_keys(TAB), terminal.copy_with_keys(TAB)],
        ["Adé", "30", "Adé"]
    );
    terminal.wait_for_text("(OSC 52)").copy_with_keys("Y");
    assert_eq!(terminal.copy_with_keys("a"), list_last_cases(&sandbox)[1]["values"]["name"]);
}

#[test]
fn a_value_that_cannot_be_pasted_is_reported_and_can_be_written_to_a_file() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys(&format!("ta\\xFF\t\t{RIGHT}\ry"))
        .wait_for_text("ill-formed UTF-8 cannot be pasted; w writes");
    terminal.send_keys("w\r").wait_for_text("Wrote 2 bytes");
    assert_eq!(std::fs::read(sandbox.path().join("case-0-name.txt")).unwrap(), b"a\xFF");
    assert!(terminal.list_copied_texts().is_empty());
}

#[test]
fn pasting_output_shows_the_difference_and_records_no_verdict() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("atabré\r")
        .wait_for_text("typed")
        .paste_text("abré")
        .wait_for_text("matches what was sent");
    terminal.paste_text("abr").wait_for_text("cut after 3 of 4 code points");
    assert_eq!(extract_column(&list_last_cases(&sandbox), "observed"), json!(["accepted", null]));
    assert!(terminal.copy_with_keys("bR").contains("name as stored: cut after 3 of 4"));
    assert_eq!(extract_column(&list_last_cases(&sandbox)[1..2], "origin"), json!(["typed"]));
}

#[test]
fn undo_restores_the_previous_case_and_removes_its_finding() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys("a").wait_for_text("Case 1 ·");
    let previous_cases = list_last_cases(&sandbox);
    terminal
        .send_keys("bau")
        .wait_for_text("Undid the last verdict")
        .send_keys("u")
        .wait_for_text("Case 1 ·");
    quit_tui(terminal);
    assert_eq!(list_last_cases(&sandbox), previous_cases);
    assert!(sandbox.run_sortie("findings --json").parse_json_lines().is_empty());
}

#[test]
fn an_older_verdict_and_an_expectation_can_be_corrected() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "--only random");
    terminal.send_keys(&format!("aaarc{DOWN}{DOWN}\rx")).wait_for_text("Case 1 blocked");
    terminal
        .send_keys("r")
        .wait_for_text("Case 4 failed")
        .send_keys("e\r")
        .wait_for_text("Case 4 passed");
    let cases = list_last_cases(&sandbox);
    assert_eq!(
        extract_column(&cases[..5], "verdict"),
        json!(["pass", "blocked", "pass", "pass", "pass"])
    );
    assert_eq!(cases[4]["expected"], "reject");
}

#[test]
fn a_typed_number_has_the_expectation_of_the_partition_that_contains_it() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "").send_keys(&format!("at12\t{RIGHT}\rrq")).wait_for_exit();
    let case = &list_last_cases(&sandbox)[1];
    assert_eq!(
        json!([case["values"]["age"], case["focus"], case["verdict"]]),
        json!([12, "age.minor", "pass"])
    );
}

#[test]
fn a_key_directly_after_esc_is_handled_but_an_alt_key_records_no_verdict() {
    let sandbox = Sandbox::default();
    assert_eq!(open_manual_session(&sandbox, "").send_keys("?\x1ba\x1bb\x1bq").wait_for_exit(), 0);
    assert_eq!(extract_column(&list_last_cases(&sandbox), "observed"), json!(["accepted", null]));
}

#[test]
fn every_case_comes_from_the_pinned_partition() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "").send_keys("af/minor\r\rrrq").wait_for_exit();
    assert_eq!(
        extract_column(&list_last_cases(&sandbox)[1..], "focus"),
        json!(["age.minor", "age.minor", "age.minor"])
    );
}

#[test]
fn the_pinned_partition_and_auto_copy_persist_across_a_restart() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "").send_keys("aYf/minor\r\rrq").wait_for_exit();
    let mut terminal = start_tui(&sandbox, "resume");
    terminal
        .wait_for_text("pinned to one")
        .wait_until("a clipboard copy", |terminal| !terminal.list_copied_texts().is_empty());
    assert_eq!(
        terminal.copy_with_keys("r"),
        list_last_cases(&sandbox)[3]["values"]["age"].to_string()
    );
    assert_eq!(
        extract_column(&list_last_cases(&sandbox)[1..], "focus"),
        json!(vec!["age.minor"; 3])
    );
    assert!(
        !sandbox
            .run_sortie("report last --format md")
            .assert_exit_code(0)
            .decode_stdout()
            .contains("concluded")
    );

    terminal.send_keys("Yfg\rq").wait_for_exit();
    let mut terminal = start_tui(&sandbox, "resume");
    assert!(
        terminal
            .wait_for_text("0 of 3 met")
            .send_keys("s")
            .wait_for_text("Case 4 ·")
            .list_copied_texts()
            .is_empty()
    );
}

#[test]
fn a_new_partition_is_sampled_and_the_others_keep_their_evidence() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "--only random");
    terminal.send_keys("aaarPa\x15age\rold\r\x15number = { min = 121 }\r\r").wait_for_text("max");
    terminal
        .send_keys(&format!("\t\t\t\x15number = {{ min = 121, max = 130 }}\r{RIGHT}\r"))
        .wait_for_text("age.old");
    terminal
        .send_keys("af/old\r\r")
        .wait_for_text("should be rejected")
        .send_keys("rPs\t \r")
        .wait_for_text("Saved the plan");
    let status = sandbox.run_sortie("status plan.toml --json").parse_json();
    assert_eq!(
        extract_column(status["partitions"].as_array().unwrap(), "samples"),
        json!([1, 1, 1, 1])
    );
}

#[test]
fn boundary_cases_are_not_repeated_after_a_plan_edit() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys("aaar").wait_for_text("Case 4 ·");
    let first_cases = list_last_cases(&sandbox);
    terminal
        .send_keys("Pf/date\r\r")
        .wait_for_text("Continuing with the edited plan")
        .send_keys("asssq")
        .wait_for_exit();
    let get_values = |case: &Json| json!([case["values"]["name"], case["values"]["age"]]);
    assert!(list_last_cases(&sandbox)[1..4].iter().all(|case| {
        first_cases[1..4].iter().all(|old_case| get_values(old_case) != get_values(case))
    }));
}

#[test]
fn auto_copy_feedback_is_on_the_same_line_as_the_verdict() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "--only random");
    terminal
        .send_keys("aY")
        .wait_for_text("copied automatically")
        .send_keys("b")
        .wait_for_text("u undoes · Copied\n");
}

#[test]
fn a_finding_is_rechecked_manually_on_the_next_build() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "").send_keys("abq").wait_for_exit();
    let mut terminal = open_manual_session(&sandbox, "--build v2");
    terminal
        .send_keys("a")
        .wait_for_text("recheck of a finding")
        .send_keys("a4")
        .wait_for_text("fixed");
    terminal
        .send_keys("1u")
        .wait_for_text("recheck of a finding")
        .send_keys("4")
        .wait_for_text("open");
}

#[test]
fn a_manual_path_failure_records_its_step() {
    let sandbox = Sandbox::default();
    sandbox.write_file("g.dot", "digraph { a [initial=true]; c [final=true]; a -> b [label=\"type {age}\"]; b -> c [label=send] }");
    sandbox.write_file("plan.toml", format!("{PLAN}\n[graph]\nfile = 'g.dot'"));
    let mut terminal = start_tui(&sandbox, "open plan.toml --seed 7 --only path");
    let copied_text = terminal
        .wait_for_text("Case 0 ")
        .send_keys("a")
        .wait_for_text("Step 2")
        .copy_with_keys("y");
    terminal
        .send_keys("b")
        .wait_for_text("At which step?")
        .send_keys("j\r")
        .wait_for_text("Case 1 failed");
    quit_tui(terminal);
    let path_case = &list_last_cases(&sandbox)[1];
    assert_eq!(
        (&path_case["step"], path_case["steps"][0]["values"]["age"].to_string()),
        (&json!(2), copied_text)
    );
}
