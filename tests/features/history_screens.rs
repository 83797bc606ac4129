//! Tests of the History and Confidence screens, on three builds of which the second has a fault.

use crate::sandbox::{Sandbox, format_shell_plan};
use crate::screens::assert_screen_snapshots;
use crate::terminal::{ESC, Terminal};

fn create_sandbox_with_three_builds() -> Sandbox {
    let sandbox = Sandbox::default();
    let fields =
        "[fields.age.partitions]\nadult = { number = { min = 18, max = 37 }, static = [21, 30] }";
    sandbox.write_file(
        "plan.toml",
        format!(
            "areas = ['accounts']\n{}",
            format_shell_plan("read age; [ $age != $(cat bad) ]", "age", fields)
        ),
    );
    for (build, failing_age, exit_code) in [("v1", "0", 0), ("v2", "33", 1), ("v3", "0", 0)] {
        sandbox.write_file("bad", failing_age);
        sandbox
            .run_sortie(&format!(
                "run plan.toml --seed 1 --only static,random,replay --build {build}"
            ))
            .assert_exit_code(exit_code);
    }
    sandbox.run_sortie("note --case 1 'Thirty-three works again'").assert_exit_code(0);
    sandbox
}

fn start_tui(sandbox: &Sandbox) -> Terminal {
    let mut terminal = Terminal::start(sandbox.build_command(""), (100, 30));
    terminal.wait_for_text("plan.toml");
    terminal
}

#[test]
fn the_history_and_confidence_screens_match_their_snapshots() {
    let steps = [
        ("history", "5", "1 of 3"),
        ("history_session", "j\r", "Failures"),
        ("history_filter", "⎋f", "Show only"),
        ("confidence", "⎋6h", "plan on v2: failing"),
    ];
    assert_screen_snapshots(create_sandbox_with_three_builds, "", &steps);
}

#[test]
fn enter_navigates_from_the_chart_to_a_case_and_esc_navigates_back() {
    let sandbox = create_sandbox_with_three_builds();
    let mut terminal = start_tui(&sandbox);
    terminal
        .send_keys("6")
        .wait_for_text("plan on v3: met")
        .send_keys("h")
        .wait_for_text("plan on v2: failing")
        .wait_for_text("1 open finding");
    terminal
        .send_keys("\r")
        .wait_for_text("Build v2 of plan")
        .send_keys("\r")
        .wait_for_text("Failures");
    terminal
        .send_keys("\t\t\r")
        .wait_for_text("of session")
        .wait_for_text("33")
        .wait_for_text("fail: rejected");
    terminal.send_keys(&ESC.repeat(3)).wait_for_text("plan on v2: failing");
    terminal.send_keys("d").wait_for_text("What changed in plan from v1 to v2");
}

#[test]
fn a_session_can_be_commented_on_reviewed_and_voided() {
    let sandbox = create_sandbox_with_three_builds();
    let mut terminal = start_tui(&sandbox);
    terminal
        .send_keys("5")
        .wait_for_text("1 of 3")
        .send_keys("cToo few ages\r")
        .wait_for_text("The comment is saved");
    terminal
        .send_keys("v")
        .wait_for_text("is reviewed")
        .send_keys("VWrong database\r")
        .wait_for_text("is voided");
    let session = &sandbox.run_sortie("sessions --json").parse_json_lines()[0];
    assert_eq!([&session["reviewer"], &session["voided"]], ["tester", "Wrong database"]);
    assert_eq!(
        sandbox.run_sortie("show last --json").parse_json()["notes"][1]["text"],
        "Too few ages"
    );
    terminal.send_keys("6").wait_for_text("plan on v3: failing");
}

#[test]
fn sessions_are_filtered_by_build_and_notes_by_text() {
    let sandbox = create_sandbox_with_three_builds();
    let mut terminal = start_tui(&sandbox);
    terminal
        .send_keys("5")
        .wait_for_text("1 of 3")
        .send_keys("f\t\t\tv3\r")
        .wait_for_text("1 of 1")
        .wait_for_text_absent("v2");
    terminal
        .send_keys("\t/thirty\r")
        .wait_for_text("Thirty-three")
        .send_keys("\r")
        .wait_for_text("Case 1 of session");
}

#[test]
fn the_session_filter_is_displayed_until_esc_clears_it() {
    let sandbox = create_sandbox_with_three_builds();
    let mut terminal = start_tui(&sandbox);
    terminal
        .send_keys("5")
        .wait_for_text("1 of 3")
        .send_keys("ftester\t\t\tv2\r")
        .wait_for_text("Only tester tester, build v2");
    terminal.send_keys(ESC).wait_for_text("of 3").wait_for_text_absent("Only");
}

#[test]
fn the_session_list_keeps_the_fail_and_marks_columns_at_60_columns() {
    let sandbox = create_sandbox_with_three_builds();
    sandbox.run_sortie("void last --reason 'a mock'").assert_exit_code(0);
    let mut terminal = Terminal::start(sandbox.build_command(""), (60, 15));
    terminal.wait_for_text("plan.toml").send_keys("5").wait_for_text("1 of 3");
    assert!(
        terminal.get_screen_text().contains("fail  marks")
            && terminal.get_screen_text().contains("voided"),
        "{}",
        terminal.get_screen_text()
    );
}
