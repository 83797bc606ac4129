//! Tests of the Generate, Decode and Findings screens.

use super::{list_last_cases, open_manual_session, start_tui};
use crate::sandbox::Sandbox;
use crate::terminal::{DOWN, ENTER, ESC, RIGHT};

#[test]
fn a_generated_value_is_recorded_with_the_seed_that_reproduces_it() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    let command =
        terminal.copy_with_keys(&format!("2/european\r {ESC}/cherokee\r \t{DOWN}{DOWN}c"));
    assert_eq!(command, "sortie gen --script Cherokee --length 1..20 --seed 7");
    terminal.send_keys("t\r").wait_for_text("Added the value of seed 7@2");
    let regenerated_text = sandbox
        .run_sortie("gen --script Cherokee --length 1..20 --seed 7@2 -n 1")
        .assert_exit_code(0)
        .decode_stdout();
    let case = &list_last_cases(&sandbox)[0];
    assert_eq!(
        (&case["origin"], &case["values"]["name"]),
        (&"typed".into(), &regenerated_text.trim_end().into())
    );
    terminal.send_keys("ac").wait_for_text("seed 7@2").send_keys("2d").wait_for_text("CHEROKEE");
}

#[test]
fn the_sample_size_calculator_updates_with_the_population() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal
        .send_keys("2")
        .wait_for_text("29 rule out 10%")
        .send_keys(&format!("/european\r {ESC}"));
    terminal.send_keys("\r\x151\rjj\r[\\x{4E00}-\\x{5AC8}]\r").wait_for_text("3,273");
    terminal.send_keys(&format!("s\x155\t{RIGHT}\r")).wait_for_text("344 for a margin of 5%");
}

#[test]
fn invalid_generator_settings_are_reported() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal
        .send_keys("2\r\x159..1\r")
        .wait_for_text("9..1")
        .send_keys(ESC)
        .send_keys("jj\r[\r")
        .wait_for_text("Population  none");
}

#[test]
fn the_decoder_updates_on_each_key_and_parses_notations() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal
        .send_keys("3iq1é")
        .wait_for_text("C3 A9")
        .wait_for_text("3 code points")
        .send_keys("\x15eda080")
        .send_keys(ENTER);
    terminal.send_keys("e/hex\r\r").wait_for_text("lone high surrogate");
    assert_eq!(terminal.copy_with_keys("y/rust\r\r"), r#"b"\xED\xA0\x80""#);
}

#[test]
fn the_decoder_scrolls_and_filters_a_hundred_thousand_characters() {
    let sandbox = Sandbox::default();
    let mut terminal = start_tui(&sandbox, "");
    terminal
        .send_keys("3")
        .paste_text(&("漢".repeat(99_999) + "\u{202E}"))
        .wait_for_text("1 of 100,000");
    terminal.send_keys("G").wait_for_text("100,000 of 100,000").wait_for_text("U+202E");
    terminal
        .send_keys("g")
        .wait_for_text_absent("U+202E")
        .send_keys("/")
        .paste_text("override")
        .wait_for_text("1 of 1 ")
        .wait_for_text("U+202E");
}

#[test]
fn a_filter_ignores_letter_case_and_normalization_form() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys("nZoe\u{308} in the Straße\rnother\rN").wait_for_text("1 of 2");
    terminal.send_keys("/STRASSE zoë\r").wait_for_text("1 of 1").wait_for_text("Straße");
}

#[test]
fn the_status_and_ticket_of_a_finding_can_be_set() {
    let sandbox = Sandbox::default();
    open_manual_session(&sandbox, "")
        .send_keys("ab4sk\tBUG-12\r")
        .wait_for_text("is now known")
        .wait_for_text("BUG-12");
    let findings = sandbox.run_sortie("findings --json").decode_stdout();
    assert!(findings.contains(r#""status":"known""#) && findings.contains("BUG-12"), "{findings}");
}
