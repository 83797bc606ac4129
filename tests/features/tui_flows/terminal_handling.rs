//! Tests of the bytes that the TUI writes to the terminal, and of the terminal state on exit.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use bstr::ByteSlice;
use rustix::process::Signal;
use sortie::unicode::{category, display, is_mark, measure_width};

use super::{PLAN, list_last_cases, open_manual_session, quit_tui};
use crate::sandbox::{SORTIE, Sandbox};
use crate::terminal::{ESC, Terminal};

#[test]
fn the_terminal_is_restored_after_ctrl_c_sigterm_and_sighup() {
    for (signal, exit_code) in [(None, 0), (Some(Signal::TERM), 130), (Some(Signal::HUP), 130)] {
        let sandbox = Sandbox::default();
        let mut terminal = open_manual_session(&sandbox, "");
        assert!(!terminal.is_restored());
        match signal {
            Some(signal) => terminal.send_signal(signal),
            None => terminal.send_keys("\x03"),
        };
        assert_eq!(terminal.wait_for_exit(), exit_code);
        assert!(terminal.is_restored(), "after {signal:?}");
    }
}

#[test]
fn a_session_that_cannot_open_is_an_error_on_the_restored_terminal() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN.replace(r#""v1""#, r#"{ file = "missing" }"#));
    let mut terminal = Terminal::start(sandbox.build_command("open plan.toml"), (80, 24));
    assert_eq!(terminal.wait_for_exit(), 2);
    assert!(
        terminal.is_restored() && terminal.get_screen_text().contains("missing"),
        "{}",
        terminal.get_screen_text()
    );
}

#[test]
fn ctrl_z_suspends_the_tui_and_restores_the_terminal_until_fg() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    let mut shell = Command::new("sh");
    shell.args(["-mc", r#""$0" open plan.toml; echo in the shell; read line; fg"#, SORTIE]);
    shell.current_dir(sandbox.path()).env("SORTIE_STORE", sandbox.get_store_path());
    let mut terminal = Terminal::start(shell, (80, 24));
    assert!(
        terminal
            .wait_for_text("Case 0 ")
            .send_keys("\x1a")
            .wait_for_text("in the shell")
            .is_restored()
    );
    terminal.send_keys("\n").wait_for_text("Case 0 ").send_keys("a").wait_for_text("Case 1 ·");
    quit_tui(terminal);
}

#[test]
fn a_copy_immediately_before_exit_is_sent_to_tmux() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    let tmux_path =
        sandbox.write_file("bin/tmux", "#!/bin/sh\n{ echo \"$@\"; /bin/cat; } > buffer\n");
    std::fs::set_permissions(tmux_path, PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.build_command("open plan.toml");
    command.env("TMUX", "a stand-in").env("PATH", sandbox.path().join("bin"));
    assert_eq!(
        Terminal::start(command, (80, 24)).wait_for_text("Case 0 ").send_keys("yq").wait_for_exit(),
        0
    );
    let buffer = std::fs::read_to_string(sandbox.path().join("buffer")).unwrap();
    assert_eq!(buffer, "load-buffer -w -\nAdé");
}

#[test]
fn a_seed_that_exceeds_the_terminal_width_is_omitted_not_truncated() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    let command =
        sandbox.build_command("open plan.toml --build v1.4.2 --seed 12345678901234567890");
    let mut terminal = Terminal::start(command, (80, 24));
    terminal.wait_for_text("seed 12345678901234567890").resize((60, 15)).wait_for_text("2 Gen ");
    assert!(!terminal.get_screen_text().contains("seed"), "{}", terminal.get_screen_text());
}

/// The keys that open each screen and dialog from the Session screen.
const SCREEN_KEY_SEQUENCES: [&str; 24] = [
    "1", "?", "nwords", "N", "B", "v", "t", "c", "c\r", "e", "f", "P", "Pa", "Pf", "S", "T", "C",
    "2", "2s", "3", "3\r", "4", "5", "6",
];

#[test]
fn every_screen_renders_at_extreme_terminal_sizes() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys("abdnnote\r").wait_for_text("Saved");
    let count_frames = |terminal: &Terminal| terminal.raw_output.find_iter("\x1b[?2026l").count();
    for size in [(1, 1), (2, 30), (5, 5), (9, 7), (200, 2), (24, 6), (120, 5), (40, 9)] {
        terminal.resize(size);
        for keys in SCREEN_KEY_SEQUENCES {
            for keys in [keys, &format!("{ESC}{ESC}1")] {
                let previous_frame_count = count_frames(&terminal);
                terminal.send_keys(keys).wait_until("a frame", |terminal| {
                    count_frames(terminal) > previous_frame_count
                });
            }
        }
    }
    terminal.resize((80, 24)).wait_for_text("Case 2 ·");
    quit_tui(terminal);
    assert_eq!(list_last_cases(&sandbox).len(), 3);
}

fn has_color(terminal: &Terminal) -> bool {
    let mut cells = (0..24).flat_map(|row_index| {
        (0..80).filter_map(move |column_index| terminal.get_screen().cell(row_index, column_index))
    });
    cells.any(|cell| {
        cell.fgcolor() != vt100::Color::Default || cell.bgcolor() != vt100::Color::Default
    })
}

#[test]
fn no_color_disables_colors_and_keeps_the_current_tab_highlighted() {
    let sandbox = Sandbox::default();
    let monochrome_terminal = open_manual_session(&sandbox, "");
    assert!(
        !has_color(&monochrome_terminal)
            && monochrome_terminal.get_screen().cell(0, 4).unwrap().inverse()
    );
    let mut command = sandbox.build_command("open plan.toml");
    command.env_remove("NO_COLOR");
    assert!(has_color(Terminal::start(command, (80, 24)).wait_for_text("Case 0 ")));
}

#[test]
fn ascii_mode_writes_only_ascii() {
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", PLAN);
    let mut command = sandbox.build_command("open plan.toml");
    command.env("SORTIE_ASCII", "1");
    let mut terminal = Terminal::start(command, (80, 24));
    terminal
        .wait_for_text(r"Ad\u{E9}")
        .send_keys("d")
        .wait_for_text("U+00E9")
        .send_keys("2")
        .wait_for_text("Population")
        .send_keys("1ab4")
        .wait_for_text("Cause");
    assert!(terminal.raw_output.is_ascii());
}

#[test]
fn a_value_with_a_ligature_is_rendered_with_all_its_letters() {
    let sandbox = Sandbox::default();
    let arabic_word = "\u{633}\u{644}\u{627}\u{645}";
    let mut terminal = open_manual_session(&sandbox, "");
    terminal.send_keys(&format!("t{arabic_word}\r")).wait_for_text("· typed");
    assert!(
        terminal.get_screen_text().contains(&format!("\"{arabic_word}\"")),
        "{}",
        terminal.get_screen_text()
    );
}

#[test]
fn control_characters_in_a_plan_and_a_note_are_escaped() {
    let sandbox = Sandbox::default();
    let control_text = "x\x1b[31m\x1b[2J\u{202E}\u{9B}\x07";
    sandbox.write_file("plan.toml", PLAN);
    let mut command = sandbox.build_command("open plan.toml");
    command
        .args(["--charter", control_text, "--build", control_text])
        .env("SORTIE_TESTER", control_text);
    let mut terminal = Terminal::start(command, (120, 30));
    terminal
        .wait_for_text("Case 0 ")
        .send_keys("aB")
        .paste_text(control_text)
        .send_keys("\rn")
        .paste_text(control_text)
        .send_keys("\r");
    for keys in ["1N", "1S", "1c", "4", "4\r", "1O"] {
        terminal.send_keys(keys).wait_for_text(r"x\u{1B}[31m");
    }
    terminal.send_keys("q").wait_for_exit();
    for raw_sequence in ["\x1b[31m", "\u{202E}", "\u{9B}", "\x07"] {
        assert!(
            !terminal.raw_output.contains_str(raw_sequence),
            "{raw_sequence:?} reached the terminal"
        );
    }
}

/// Checks that each character is displayed in its safe form, and that the panel border is intact.
///
/// Unassigned and private-use code points are all escaped in the same way, so only the first and
/// last of each range are tested. `.ci/checks/terminal.sh` tests all of them in tmux.
#[test]
fn no_unicode_character_corrupts_the_screen() {
    let is_unassigned_or_private = |code_point: u32| {
        char::from_u32(code_point).is_some_and(|c| matches!(category(c), "Cn" | "Co"))
    };
    let mut values = vec![(String::new(), 0)];
    // The vt100 crate treats U+FFFD as a decoding error, and does not render it.
    for c in (char::MIN..=char::MAX).filter(|&c| c != char::REPLACEMENT_CHARACTER).filter(|&c| {
        !(u32::from(c).saturating_sub(1)..=u32::from(c) + 1).all(is_unassigned_or_private)
    }) {
        if values.last().unwrap().1 > 8_000 {
            values.push((String::new(), 0));
        }
        let (value, width) = values.last_mut().unwrap();
        value.push(c);
        *width += measure_width(&display(c.to_string())).max(if is_mark(c) { 9 } else { 0 });
    }
    let values: Vec<String> = values.into_iter().map(|(value, _)| value).collect();
    let sandbox = Sandbox::default();
    let static_values = toml::Value::from(values.clone());
    sandbox.write_file(
        "plan.toml",
        format!("[fields.v.partitions]\nall = {{ list = ['a'], static = {static_values} }}"),
    );
    let mut terminal =
        Terminal::start(sandbox.build_command("open plan.toml --only static"), (3_600, 24));
    for (case_index, value) in (1..).zip(&values) {
        let title = format!("╭ Case {case_index} ");
        terminal.send_keys("a").wait_until(&title, |terminal| {
            terminal.get_screen().contents_between(2, 0, 2, 20).starts_with(&title)
        });
        let screen = terminal.get_screen();
        let get_cell = |row_index, column_index| screen.cell(row_index, column_index).unwrap();
        let border_column =
            (0..).find(|&column_index| get_cell(2, column_index).contents() == "╮").unwrap();
        assert!(
            (3..12).all(|row_index| [0, border_column].map(|column_index| get_cell(
                row_index,
                column_index
            )
            .contents())
                == ["│"; 2]),
            "case {case_index}"
        );
        let rows = (5..10)
            .map(|row_index| screen.contents_between(row_index, 7, row_index, border_column));
        let actual: String = rows.take_while(|row| !row.contains(" code points, ")).collect();
        let expected = format!("\"{}\"", display(value));
        assert!(
            actual.replace(' ', "") == expected.replace(' ', ""),
            "case {case_index}: {actual}"
        );
    }
    let raw_output = terminal.raw_output.to_str().unwrap();
    assert_eq!(
        raw_output
            .chars()
            .find(|&c| c != '\x1b' && matches!(category(c), "Cc" | "Cf" | "Zl" | "Zp")),
        None
    );
}

#[test]
fn a_key_sent_during_a_resize_is_not_lost() {
    let sandbox = Sandbox::default();
    let mut terminal = open_manual_session(&sandbox, "");
    for iteration_index in 0..60 {
        let (key, expected_text) = [("4", "Findings of"), ("1", "Case 0 ")][iteration_index % 2];
        terminal
            .resize((80 + iteration_index as u16, 24))
            .send_keys(key)
            .wait_for_text(expected_text);
    }
    quit_tui(terminal);
}
