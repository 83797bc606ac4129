//! Tests of notes, the timer and the debrief in the TUI.

use rustix::process::Signal;
use serde_json::json;

use super::{PLAN, extract_column, list_notes, open_manual_session, quit_tui, start_tui};
use crate::sandbox::Sandbox;
use crate::terminal::{ENTER, ESC, Terminal};

#[test]
fn notes_are_linked_to_the_case_and_can_be_searched_and_edited() {
    let sandbox = Sandbox::default();
    sandbox.write_file("a shot.png", "");
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("a3nbar is blank\tb\t\t'a shot.png'\r")
        .wait_for_text("Saved the bug on case 1");
    sandbox.run_sortie("note from elsewhere").assert_exit_code(0);
    terminal
        .wait_for_text("2 notes")
        .send_keys("N/BLANK\r")
        .wait_for_text("1 of 1")
        .send_keys("\r again\r")
        .wait_for_text("Saved the bug");
    let note = list_notes(&sandbox).into_iter().find(|note| note["kind"] == "bug").unwrap();
    assert_eq!((&note["text"], &note["case"]), (&json!("bar is blank again"), &json!(1)));
    assert!(note["attachments"][0].as_str().unwrap().ends_with("/a shot.png"));
}

#[test]
fn a_draft_note_is_preserved_after_a_missing_attachment_one_esc_and_sigterm() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("ndear words\t\t\tmissing\r")
        .wait_for_text("cannot attach")
        .send_keys(ESC)
        .wait_for_text("not saved");
    terminal
        .send_keys("\x15")
        .wait_for_text_absent("missing")
        .send_signal(Signal::TERM)
        .wait_for_exit();
    assert_eq!(extract_column(&list_notes(&sandbox), "text"), json!(["dear words"]));
}

#[test]
fn a_long_note_is_written_in_the_editor() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    let mut command = sandbox.build_command("open plan.toml");
    command.env("EDITOR", r"printf ' and\nmore\n' >>");
    let mut terminal = Terminal::start(command, (80, 24));
    terminal
        .wait_for_text("Case 0 ")
        .send_keys("nsome\x0f")
        .wait_for_text("some and")
        .send_keys(ENTER)
        .wait_for_text("Saved");
    assert_eq!(extract_column(&list_notes(&sandbox), "text"), json!(["some and\nmore"]));
}

#[test]
fn the_timer_persists_across_a_plan_edit_and_a_restart() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("T\x1512\x13Pf/date\r\r")
        .wait_for_text("Continuing with the edited plan")
        .wait_for_text("12 of 90 min");
    quit_tui(terminal);
    start_tui(&sandbox, "resume").wait_for_text("12 of 90 min");
}

#[test]
fn closing_lists_untested_partitions_and_stores_the_debrief_and_the_time() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "--only random");
    terminal
        .wait_for_text("private window")
        .send_keys("aap")
        .wait_for_text("paused")
        .send_keys("T\x155\r\x1520\r\x152\r")
        .wait_for_text("27 of 90 min");
    terminal
        .send_keys("C")
        .wait_for_text("age.adult, age.minor")
        .wait_for_text("Delete the test accounts");
    assert!(!terminal.get_screen_text().contains("not saved"));
    terminal.send_keys("accents are fine\ra slow login\r\r").wait_for_text("Closed session");
    quit_tui(terminal);
    assert_eq!(
        extract_column(&list_notes(&sandbox), "text"),
        json!(["Results: accents are fine\nObstacles: a slow login"])
    );
    let session = sandbox.run_sortie("sessions --json").parse_json();
    assert_eq!(session["ending"], "complete");
    assert_eq!(
        session["time"],
        json!({"setup_ms": 300_000, "testing_ms": 1_200_000, "investigating_ms": 120_000})
    );
}

#[test]
fn closing_warns_about_an_unsaved_plan() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal.send_keys("s\x13").wait_for_text("Case 0 ").send_keys("C").wait_for_text("not saved");
    terminal
        .send_keys(&format!("{ESC}Ps\r"))
        .wait_for_text("Saved the plan")
        .send_keys("C")
        .wait_for_text("Close the session");
    assert!(!terminal.get_screen_text().contains("not saved"), "{}", terminal.get_screen_text());
}

#[test]
fn a_verdict_with_a_message_resumes_a_paused_timer() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("ap")
        .wait_for_text("paused ·")
        .send_keys("Ba blank page\r")
        .wait_for_text("Case 1 failed");
    assert!(!terminal.get_screen_text().contains("paused"), "{}", terminal.get_screen_text());
}

#[test]
fn the_debrief_can_be_skipped() {
    let sandbox = Sandbox::default();
    assert_eq!(open_manual_session(&sandbox, "").send_keys("aC\rq").wait_for_exit(), 0);
    assert_eq!(sandbox.run_sortie("sessions --json").parse_json()["ending"], "complete");
    assert!(list_notes(&sandbox).is_empty());
}
