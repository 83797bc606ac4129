//! Tests of the TUI during a run against an automated target.

use super::{list_last_cases, list_notes, quit_tui, start_tui};
use crate::sandbox::{Sandbox, format_shell_plan};
use crate::terminal::ENTER;

const NUMBER_FIELDS: &str = "[fields.n.partitions]\nany = { number = { min = 1, max = 1000000 } }";

#[test]
fn a_run_shows_its_findings_with_the_output_of_the_target() {
    let sandbox = Sandbox::default();
    let script = r#"read n; [ "$n" -lt 5000 ] || { printf "too \033[31mbig" >&2; exit 1; }"#;
    sandbox.write_file("plan.toml", format_shell_plan(script, "n", NUMBER_FIELDS));
    let mut terminal = start_tui(&sandbox, "open plan.toml -n 3 --seed 1");
    terminal
        .wait_for_text("Finished")
        .send_keys(ENTER)
        .wait_for_text(r"too \u{1B}[31mbig")
        .wait_for_text("5000");
    assert!(terminal.copy_with_keys("\ry").contains("```text\n5000\n```"));
    quit_tui(terminal);
}

#[test]
fn a_run_can_be_annotated_paused_cancelled_and_resumed() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan("cat", "n", NUMBER_FIELDS));
    let mut terminal = start_tui(&sandbox, "open plan.toml -n 1000000");
    terminal.wait_for_text(" left").send_keys("nso far so good\r").wait_for_text("Saved the note");
    terminal
        .send_keys("p")
        .wait_for_text("Paused")
        .send_keys("p")
        .wait_for_text("Running")
        .send_keys("x")
        .wait_for_text("Cancelled");
    let case_count = list_last_cases(&sandbox).len();
    let previous_progress = terminal
        .get_screen_text()
        .lines()
        .find(|line| line.contains(" passed"))
        .unwrap()
        .split(',')
        .next()
        .unwrap()
        .to_owned();
    terminal
        .send_keys("p")
        .wait_for_text("Running")
        .wait_for_text_absent(&format!("{previous_progress}, "));
    quit_tui(terminal);
    assert!(list_last_cases(&sandbox).len() > case_count);
    assert_eq!(list_notes(&sandbox)[0]["text"], "so far so good");
    assert!(sandbox.run_sortie("sessions --json").parse_json()["ending"].is_null());
}

#[test]
fn a_failing_baseline_is_explained() {
    let sandbox = Sandbox::default();
    sandbox.write_file(
        "plan.toml",
        format_shell_plan("echo no database >&2; exit 1", "n", NUMBER_FIELDS),
    );
    start_tui(&sandbox, "open plan.toml")
        .wait_for_text("the baseline failed")
        .wait_for_text("database");
}

#[test]
fn the_demo_displays_its_findings_and_creates_no_store() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "demo --seed 7 -n 20");
    terminal
        .wait_for_text("Finished")
        .wait_for_text("Findings ─")
        .send_keys("4")
        .wait_for_text("open");
    quit_tui(terminal);
    assert!(!sandbox.get_store_path().exists());
}
