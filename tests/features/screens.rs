//! Snapshot tests of each screen and dialog of the TUI, at three terminal sizes.

use std::collections::BTreeMap;

use regex::{Captures, Regex};

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;
use crate::tui_flows::PLAN;

const TERMINAL_SIZES: [(u16, u16); 3] = [(60, 15), (80, 24), (120, 32)];

/// A snapshot name, the keys to send, and text that appears when the screen is fully rendered.
type ScreenStep = (&'static str, &'static str, &'static str);

/// Replaces the ids, dates, rates and durations in `screen` with placeholders, preserving the
/// column alignment.
fn redact_volatile_text(screen: &str) -> String {
    let redact_matches = |text: &str, pattern: &str, placeholder: &str| {
        let format_replacement = |captures: &Captures| match &captures[0] {
            padding if padding.bytes().all(|byte| byte == b'a') => padding.to_owned(),
            volatile_text => format!("{placeholder:width$}", width = volatile_text.chars().count()),
        };
        Regex::new(pattern).unwrap().replace_all(text, format_replacement).into_owned()
    };
    let screen = redact_matches(screen, r"\b[0-9a-f]{16}\b", "(the whole id)");
    let screen = redact_matches(&screen, r"\b[0-9a-f]{8}\b", "(the id)");
    let screen = redact_matches(&screen, r"\d{4}-\d\d-\d\d \d\d:\d\d", "(date and time)");
    let screen = redact_matches(&screen, r"[\d,]+ cases/(s|min) +", "(rate)");
    let screen = redact_matches(&screen, r"\b\d\d-\d\d\b", "(day)");
    let screen = redact_matches(&screen, r"\d+s (setup|testing|investigating)", "(spent)");
    let screen = Regex::new(r"(?m) +\d+s$").unwrap().replace_all(&screen, "  (time)");
    screen.into_owned()
}

/// Calls `assert_screen_snapshots` with a sandbox that contains `plan`.
fn assert_plan_snapshots(plan: &str, command_line: &str, steps: &[ScreenStep]) {
    let create_sandbox = || {
        let sandbox = Sandbox::default();
        sandbox.write_file("plan.toml", plan);
        sandbox
    };
    assert_screen_snapshots(create_sandbox, command_line, steps);
}

/// Runs `steps` in a new sandbox for each of `TERMINAL_SIZES`, and compares the screens of each
/// step with its snapshot.
pub fn assert_screen_snapshots(
    create_sandbox: impl Fn() -> Sandbox,
    command_line: &str,
    steps: &[ScreenStep],
) {
    let mut snapshots = BTreeMap::<&str, String>::new();
    for size in TERMINAL_SIZES {
        let sandbox = create_sandbox();
        let mut terminal = Terminal::start(sandbox.build_command(command_line), size);
        terminal.wait_for_text("1 Session");
        for (name, keys, expected_text) in steps {
            terminal
                .send_keys(&keys.replace('⎋', crate::terminal::ESC))
                .wait_for_text(expected_text)
                .wait_for_text_absent("Working…");
            *snapshots.entry(name).or_default() += &format!(
                "{}x{}\n{}\n",
                size.0,
                size.1,
                redact_volatile_text(&terminal.get_screen_text())
            );
        }
    }
    for (name, snapshot) in snapshots {
        insta::assert_snapshot!(name, snapshot, name);
    }
}

#[test]
fn screens_with_no_session_match_their_snapshots() {
    let steps = [
        ("home", "", "plan.toml"),
        ("new_session", "sSign-up form", "Sign-up form"),
        ("decode_empty", "⎋3", "Paste text"),
        ("findings_empty", "4", "Nothing has failed"),
    ];
    assert_plan_snapshots(PLAN, "", &steps);
}

#[test]
fn manual_session_screens_match_their_snapshots() {
    let steps = [
        ("baseline", "", "Case 0 "),
        ("after_a_failure", "aaartZoë\u{200B}\rb", "Case 4 failed"),
        ("pasted_back", "t\x1b[200~Zoë 漢\x1b[201~\r\x1b[200~Zoë ?\x1b[201~", "Pasted back"),
        ("help", "?", "╭ Keys"),
        ("note", "⎋nThe page is blank", "The page is blank"),
        ("noted", "\r", "1 note"),
        ("notes", "N", "Notes: "),
        ("cases", "⎋c", "Cases: "),
        ("plan", "⎋Pjjjj", "5 of 7"),
        ("partition", "\r", "╭ Change"),
        ("closing", "⎋T\x151\r\x150\r\x150\rC", "Close the session"),
        ("minimizing", "⎋aabib", " more tries"),
        ("findings", "4", "Cause"),
    ];
    assert_plan_snapshots(PLAN, "open plan.toml --seed 7", &steps);
}

#[test]
fn tool_screens_match_their_snapshots() {
    let steps = [
        ("generate", "2jjjjjjjjljjjj j \tj", "2 of 50"),
        ("decode", "3\x1b[200~Ae\u{301}\u{202E}漢😀\x1b[201~", "U+202E"),
    ];
    assert_plan_snapshots(PLAN, "open plan.toml --seed 7", &steps);
}

#[test]
fn the_automated_run_screen_matches_its_snapshot() {
    let plan = r#"
        name = "shop"
        build = "v1"
        target = { command = ["sh", "-c", "[ $0 -le 99 ] || { echo too many >&2; exit 1; }", "{count}"] }
        fields.count.partitions.few = { number = { min = 1, max = 9 } }
        fields.count.partitions.many = { number = { min = 10, max = 500 } }
    "#;
    assert_plan_snapshots(
        plan,
        "open plan.toml --seed 7 -n 9 --only random",
        &[("run", "", "Finished")],
    );
}
