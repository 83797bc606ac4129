//! Tests of manual minimization in the TUI.

use super::{
    answer_minimization_probes, list_last_cases, open_manual_session, quit_tui, start_tui,
};
use crate::sandbox::Sandbox;
use crate::terminal::ESC;

#[test]
fn a_failure_is_minimized_manually_across_a_restart_and_reported() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal
        .send_keys("atxyébc\rbi")
        .wait_for_text("confirming the failure")
        .send_keys("b")
        .wait_for_text(" more tries");
    quit_tui(terminal);
    let mut terminal = start_tui(&sandbox, "resume");
    terminal.wait_for_text("· minimizing");
    answer_minimization_probes(&mut terminal, 3, 'é');
    let report = terminal.copy_with_keys("4y");
    for expected_text in [
        "```text\né\n```",
        r"\u{E9}",
        "LATIN SMALL LETTER E WITH ACUTE",
        "**Expected:** accepted",
        "**Observed:** broke",
        "**Build:** `v1`",
    ] {
        assert!(report.contains(expected_text), "no {expected_text} in:\n{report}");
    }
    quit_tui(terminal);
    let replay_command = report.lines().find_map(|line| line.strip_prefix("sortie ")).unwrap();
    let mut terminal = start_tui(&sandbox, replay_command);
    assert_eq!(terminal.wait_for_text("Case 0 ").copy_with_keys("ay"), "é");
}

#[test]
fn typed_text_outside_every_partition_is_minimized_in_the_nearest_partition() {
    for (form_keys, partition) in
        [("\x13", "name.any_script"), ("\r\r lll \x13", "number.not_a_number")]
    {
        let sandbox = Sandbox::default();
        let mut terminal = start_tui(&sandbox, "");
        terminal
            .send_keys(&format!("s{form_keys}"))
            .wait_for_text("Case 0 ")
            .send_keys("atzo 😀 o'k\rbi")
            .wait_for_text("confirming the failure");
        answer_minimization_probes(&mut terminal, 2, '😀');
        assert!(terminal.copy_with_keys("R").contains("```text\n😀\n```"));
        assert_eq!(list_last_cases(&sandbox)[1]["focus"], partition);
    }
}

#[test]
fn a_short_window_shows_the_field_count_and_the_key_that_stops_minimization() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal
        .send_keys("s\r\rl l l l l \x13")
        .wait_for_text("Case 0 ")
        .resize((60, 15))
        .wait_for_text("field 1 of 6");
    terminal.send_keys("atZoë\rbib").wait_for_text(" more tries").wait_for_text("Esc stop");
    assert!(!terminal.get_screen_text().contains("every step"), "{}", terminal.get_screen_text());
    terminal.send_keys(ESC).wait_for_text("Stopped minimizing");
}

#[test]
fn a_failure_from_before_a_plan_edit_can_still_be_minimized() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys("atxyé\rbPf/date\r\r").wait_for_text("Continuing with the edited plan");
    assert_eq!(terminal.copy_with_keys("a4ry"), "xyé");
    terminal.send_keys("bi").wait_for_text("· minimizing");
}
