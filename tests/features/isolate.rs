//! Tests of `sortie isolate`, `sweep` and `longest`, against commands with injected faults.

use serde_json::{Value as Json, json};

use crate::sandbox::{Sandbox, format_shell_plan};

/// Writes a target that appends a line to the file `calls` and then runs `script`. Returns its
/// command line.
fn write_target_script(sandbox: &Sandbox, script: &str) -> &'static str {
    sandbox.write_file("target.sh", format!("export LC_ALL=C\necho >> calls\n{script}\n"));
    "sh target.sh"
}

fn count_calls(sandbox: &Sandbox) -> usize {
    std::fs::read(sandbox.path().join("calls")).unwrap().len()
}

fn list_causes(report: &Json) -> Vec<(String, String)> {
    let to_text = |json: &Json| json.as_str().map_or_else(|| json.to_string(), str::to_owned);
    let findings = report["findings"].as_array().unwrap().iter();
    let mut causes: Vec<_> = findings
        .map(|finding| (to_text(&finding["minimal"]["value"]), to_text(&finding["cause"])))
        .collect();
    causes.sort();
    causes
}

#[test]
fn isolate_minimizes_a_file_and_counts_every_call() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "tr -d '&'");
    sandbox.write_file("in.txt", format!("{}&{}", "\u{4E2D}b".repeat(300), "c".repeat(399)));
    let report = sandbox
        .run_sortie(&format!("isolate --json --file in.txt -o out.txt --echo -- {command}"))
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(report["minimal"], "&");
    assert_eq!(report["cause"], "Fails when the value contains U+0026 AMPERSAND");
    assert_eq!(report["calls"], count_calls(&sandbox));
    assert!(count_calls(&sandbox) <= 16 + 30);
    assert_eq!(std::fs::read(sandbox.path().join("out.txt")).unwrap(), b"&");
}

#[test]
fn isolate_reports_an_input_that_passes_or_cannot_be_sent() {
    let sandbox = Sandbox::default();
    let output = sandbox
        .run_sortie_with_stdin("isolate --json --file - --echo -- cat", "fine")
        .assert_exit_code(0)
        .assert_stderr_contains("does not fail");
    assert_eq!(output.parse_json()["minimal"], Json::Null);
    sandbox
        .run_sortie_with_stdin("isolate --file - -- echo {value}", "a\0b")
        .assert_exit_code(3)
        .assert_stderr_contains("NUL");
    sandbox
        .run_sortie("isolate --file absent.txt -- cat")
        .assert_exit_code(2)
        .assert_stderr_contains("absent.txt");
}

#[test]
fn a_crash_is_minimized_even_if_other_inputs_are_rejected() {
    let sandbox = Sandbox::default();
    let command =
        write_target_script(&sandbox, "if grep -qF '[]'; then kill -SEGV $$; else exit 1; fi");
    let report = sandbox
        .run_sortie_with_stdin(
            &format!("isolate --json --file - -- {command}"),
            r#"{"a": [], "b": 1}"#,
        )
        .assert_exit_code(1)
        .parse_json();
    assert_eq!((&report["minimal"], list_causes(&report).len()), (&json!("[]"), 1));
}

#[test]
fn ill_formed_bytes_are_minimized_and_preserved_exactly() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, r"tr -d '\377'");
    let output = sandbox.run_sortie_with_stdin(
        &format!("isolate --json --file - --echo -- {command}"),
        b"ab\xFFcd".to_vec(),
    );
    assert_eq!(output.assert_exit_code(1).parse_json()["minimal"], json!({ "hex": "ff" }));
}

#[test]
fn an_intermittent_failure_is_reported_as_flaky_with_its_rate() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "[ $(( $(wc -l < calls) % 4 )) -ne 1 ]");
    let report = sandbox
        .run_sortie_with_stdin(&format!("isolate --json --file - -- {command}"), "some text")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(report["minimal"], "some text");
    assert_eq!(report["cause"], "flaky: the same input failed in 5 of 20 tries");
}

#[test]
fn sweep_lists_the_failing_set_as_ranges() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, r"tr -d '\001-\003\r'");
    let command_line = format!(r"sweep --json --chars '[\x00-\x{{7FF}}]' --echo -- {command}");
    let report = sandbox.run_sortie(&command_line).assert_exit_code(1).parse_json();
    assert_eq!((&report["failing"], &report["exact"]), (&json!([[1, 3], [13, 13]]), &json!(true)));
    assert_eq!((&report["calls"], list_causes(&report).len()), (&json!(count_calls(&sandbox)), 1));
}

#[test]
fn sweep_distinguishes_an_entirely_failing_set_from_a_failing_baseline() {
    let sandbox = Sandbox::default();
    let report = sandbox
        .run_sortie("sweep --json --chars '[0-9]' --echo -- tr -d 0-9")
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(report["failing"], json!([[48, 57]]));
    sandbox
        .run_sortie("sweep --chars '[0-9]' -- false")
        .assert_exit_code(3)
        .assert_stderr_contains("baseline");
}

#[test]
fn sweep_reports_characters_that_are_unsendable_or_over_the_call_budget() {
    let sandbox = Sandbox::default();
    let report = sandbox
        .run_sortie(r"sweep --json --chars '[\x00-\x7F]' -- true {value}")
        .assert_exit_code(0)
        .parse_json();
    assert_eq!((&report["untested"], &report["exact"]), (&json!([[0, 0]]), &json!(false)));
    let sent_count =
        sandbox.list_cases("last").iter().filter(|case| case["verdict"] != "skipped").count();
    assert_eq!(report["calls"], sent_count);
    let output = sandbox.run_sortie("sweep --calls 15 --length 1..100 -- true").assert_exit_code(0);
    assert!(
        output.decode_stdout().contains("0.0% of 1112064 characters covered"),
        "{}",
        output.decode_stdout()
    );
}

#[test]
fn longest_reports_the_limit_and_its_unit_without_a_finding() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "[ $(wc -c) -le 255 ]");
    let report = sandbox
        .run_sortie(&format!("longest --json -- {command}"))
        .assert_exit_code(0)
        .parse_json();
    assert_eq!((&report["length"], &report["unit"]), (&json!(255), &json!("bytes")));
}

#[test]
fn a_common_fault_does_not_mask_a_rare_one() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "tr -d '0-9~'");
    let command_line = format!(
        "run --json --seed 1 -n 20 --only random --chars '[ -~]' --length 30..40 --echo -- {command}"
    );
    let causes = list_causes(&sandbox.run_sortie(&command_line).assert_exit_code(1).parse_json());
    assert_eq!(causes.len(), 2, "{causes:?}");
    assert!(
        causes[0].1.contains("an ASCII digit") && causes[1].1.ends_with("U+007E TILDE"),
        "{causes:?}"
    );
}

#[test]
fn the_sweep_of_a_run_finds_a_rare_failing_character() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "! grep -q '\u{4FD1}'");
    let command_line =
        format!(r"run --json --seed 1 --only sweep --chars '[\x{{4E00}}-\x{{51FF}}]' -- {command}");
    let report = sandbox.run_sortie(&command_line).assert_exit_code(1).parse_json();
    assert_eq!(
        list_causes(&report),
        [(
            "\u{4FD1}".into(),
            "Fails when the value contains U+4FD1 CJK UNIFIED IDEOGRAPH-4FD1".into()
        )]
    );
}

#[test]
fn a_failing_combination_is_minimized_to_the_relevant_fields() {
    // `duplex` is the baseline value of the `sides` field, and `single` is not.
    for sides in ["duplex", "single"] {
        let sandbox = Sandbox::default();
        sandbox.write_file("target.sh", format!("[ \"$1 $2\" != '394 {sides}' ]"));
        sandbox.write_file(
            "plan.toml",
            r#"
            target.command = ["sh", "target.sh", "{model}", "{sides}", "{paper}", "{tray}"]
            fields.model.choices = ["100", "200", "394"]
            fields.sides.choices = ["duplex", "single"]
            fields.paper.choices = ["A4", "A5", "letter"]
            fields.tray.choices = ["upper", "lower"]
            "#,
        );
        let report = sandbox
            .run_sortie("run plan.toml --json --seed 1 --only combination")
            .assert_exit_code(1)
            .parse_json();
        let causes = list_causes(&report);
        assert_eq!(causes.len(), 1, "{causes:?}");
        assert_eq!(causes[0].1, format!("Fails on model.394 with sides.{sides}"));
        let status = sandbox.run_sortie("status plan.toml --json").parse_json();
        let partitions = status["partitions"].as_array().unwrap().iter();
        assert_eq!(
            partitions.filter(|partition| partition["state"] == "failing").count(),
            2,
            "{status}"
        );
    }
}

#[test]
fn a_character_that_is_rejected_alone_and_dropped_from_longer_text_is_one_finding() {
    let sandbox = Sandbox::default();
    let command =
        write_target_script(&sandbox, r#"v=$(cat); [ "$v" != '~' ] && printf %s "$v" | tr -d '~'"#);
    let command_line = format!(
        "run --json --seed 1 -n 5 --only random --chars '[b-d~]' --length 1..20 --echo -- {command}"
    );
    let causes = list_causes(&sandbox.run_sortie(&command_line).assert_exit_code(1).parse_json());
    assert_eq!(causes, [("~".into(), "Fails when the value contains U+007E TILDE".into())]);
}

/// Formats a script that fails only if the shell command `condition` succeeds: on the first two
/// calls, and then pseudo-randomly on `failures_per_ten` of 10 calls. `seed` determines which calls
/// fail.
fn format_flaky_script(condition: &str, failures_per_ten: u32, seed: u32) -> String {
    let hash = format!("$(echo {seed} $(wc -l < calls) | cksum | cut -d' ' -f1)");
    format!(
        "{condition} || exit 0; [ $(wc -l < calls) -gt 2 ] && [ $(( {hash} % 10 )) -ge {failures_per_ten} ]"
    )
}

#[test]
fn a_flaky_failure_that_initially_reproduces_is_still_reported_as_flaky() {
    for (condition, failures_per_ten) in [("true", 3), ("true", 5), ("true", 8), ("grep -q x", 6)] {
        for seed in 0..2 {
            let sandbox = Sandbox::default();
            let command = write_target_script(
                &sandbox,
                &format_flaky_script(condition, failures_per_ten, seed),
            );
            let command_line = format!("isolate --json --file - -- {command}");
            let report = sandbox
                .run_sortie_with_stdin(&command_line, "some text here")
                .assert_exit_code(1)
                .parse_json();
            let cause = report["cause"].as_str().unwrap();
            assert!(cause.starts_with("flaky"), "{condition}, {failures_per_ten}, {seed}: {cause}");
        }
    }
}

#[test]
fn a_sweep_attributes_flaky_failures_to_no_character() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, &format_flaky_script("grep -q '[b-z]'", 6, 0));
    let report = sandbox
        .run_sortie(&format!("sweep --json --chars '[a-z]' -- {command}"))
        .assert_exit_code(1)
        .parse_json();
    assert_eq!((&report["failing"], &report["exact"]), (&json!([]), &json!(false)));
    let causes = list_causes(&report);
    assert!(causes.len() == 1 && causes[0].1.starts_with("flaky"), "{causes:?}");
}

#[test]
fn samples_are_skipped_after_repeated_timeouts() {
    let sandbox = Sandbox::default();
    let command = write_target_script(&sandbox, "! grep -q b || exec sleep 60");
    let flags = "--seed 1 -n 200 --only random --timeout 300ms --chars '[a-z]' --length 4..6";
    let report = sandbox
        .run_sortie(&format!("run --json {flags} -- {command}"))
        .assert_exit_code(1)
        .parse_json();
    assert!(report["origins"]["random"]["fail"].as_u64().unwrap() < 16, "{report}");
    assert!(report["conclusions"]["withheld"]["data"].as_u64().unwrap() > 100, "{report}");
}

#[test]
fn a_partial_fix_updates_the_cause_of_the_same_finding() {
    let sandbox = Sandbox::default();
    let command_line =
        "run --json --only replay,boundary --chars '[a-z]' --length 1..50 -- sh target.sh";
    write_target_script(&sandbox, "[ $(wc -c) -lt 20 ]");
    let first_report = sandbox.run_sortie(command_line).assert_exit_code(1).parse_json();
    write_target_script(&sandbox, "[ $(wc -c) -lt 40 ]");
    let second_report = sandbox.run_sortie(command_line).assert_exit_code(1).parse_json();
    assert_eq!(second_report["findings"][0]["id"], first_report["findings"][0]["id"]);
    let causes = list_causes(&second_report);
    assert!(causes.len() == 1 && causes[0].0.len() == 40, "{causes:?}");
}

#[test]
fn a_rejection_closed_as_not_a_bug_does_not_suppress_wrong_output() {
    let sandbox = Sandbox::default();
    let command_line = "run --json --only boundary,sweep --chars '[a~]' --echo -- sh target.sh";
    write_target_script(&sandbox, r#"v=$(cat); case $v in *~*) exit 1;; esac; printf %s "$v""#);
    let finding_id = sandbox.run_sortie(command_line).assert_exit_code(1).parse_json()["findings"]
        [0]["id"]
        .clone();
    sandbox
        .run_sortie(&format!("findings {} --set not-a-bug", finding_id.as_str().unwrap()))
        .assert_exit_code(0);
    write_target_script(&sandbox, "tr -d '~'");
    assert_eq!(
        sandbox.run_sortie(command_line).assert_exit_code(1).parse_json()["findings"][0]["symptom"],
        "wrong output"
    );
}

#[test]
fn findings_are_merged_when_their_causes_generalize_to_one() {
    let sandbox = Sandbox::default();
    // The failures in `space` and `mark` each identify one character. Only those in `wide` identify
    // the character class that contains both.
    sandbox.write_file("target.sh", r"LC_ALL=C tr -d '\200-\377'");
    sandbox.write_file(
        "plan.toml",
        r#"
        target = { command = ["sh", "target.sh"], stdin = "{value}", echo = "value" }
        [fields.value.partitions]
        space = { text = { chars = '[a\x{A0}]', length = "1..3" }, example = "a" }
        mark = { text = { chars = '[a\x{301}]', length = "1..3" } }
        wide = { text = { chars = '[a\x{80}-\x{FFFF}]', length = "4..6" } }
        "#,
    );
    let causes = list_causes(
        &sandbox.run_sortie("run plan.toml --json --seed 1 -n 5").assert_exit_code(1).parse_json(),
    );
    assert_eq!(causes.len(), 1, "{causes:?}");
}

#[test]
fn a_sweep_that_covers_nothing_does_not_succeed() {
    let command_line = "sweep --chars '[a-z]' --calls 1 --echo -- tr z b";
    Sandbox::default()
        .run_sortie(command_line)
        .assert_exit_code(3)
        .assert_stderr_contains("before it had covered any");
}

/// Runs `partition` against `script`, which has the value in `$v`. Asserts that there is exactly
/// one finding, and returns it.
#[track_caller]
fn run_and_get_only_finding(script: &str, partition: &str, flags: &str) -> Json {
    let sandbox = Sandbox::default();
    let fields = format!("[fields.v.partitions]\nall = {{ {partition} }}");
    sandbox.write_file("plan.toml", format_shell_plan(&format!("read v; {script}"), "v", &fields));
    let report = sandbox
        .run_sortie(&format!("run plan.toml --seed 1 --json {flags}"))
        .assert_exit_code(1)
        .parse_json();
    assert_eq!(list_causes(&report).len(), 1, "{report}");
    report["findings"][0].clone()
}

#[test]
fn reported_ranges_are_sorted_and_contain_no_passing_number() {
    for failing_value in [400, 700, 900] {
        let numbers = format!("number = {{ min = 0, max = 1100 }}, static = [{failing_value}]");
        let finding = run_and_get_only_finding("[ $((v & 128)) = 0 ]", &numbers, "--only static");
        let cause = finding["cause"].as_str().unwrap();
        let bounds =
            cause.split(|c: char| !c.is_ascii_digit()).filter_map(|bound| bound.parse().ok());
        let bounds: Vec<u32> = bounds.collect();
        assert!(bounds.is_sorted() && bounds.contains(&(failing_value | 127)), "{cause}");
        assert!(
            bounds.chunks(2).all(|range| range[0] % 256 == 128 && range[1] == range[0] + 127),
            "{cause}"
        );
    }
}

#[test]
fn a_range_that_contains_a_passing_case_is_reported_as_undetermined() {
    // No probe tests the value 137. Its case passes before the failing range is inferred in the
    // first run, and after the inference in the second run.
    let script = "[ $v -lt 100 ] || [ $v = 137 ]";
    for (static_values, flags) in
        [("137, 150", "--only static"), ("150", "--only static,random -n 200")]
    {
        let numbers = format!("number = {{ min = 1, max = 200 }}, static = [{static_values}]");
        let cause = "The probes do not settle the cause: some values fail and some pass among \
            these: from 100 to 200";
        assert_eq!(run_and_get_only_finding(script, &numbers, flags)["cause"], cause);
    }
}

#[test]
fn an_expected_rejection_does_not_contradict_a_threshold() {
    let numbers = "number = { min = 1, max = 200 }";
    let finding =
        run_and_get_only_finding("[ $v -ge 1 ] && [ $v -lt 100 ]", numbers, "--only boundary");
    assert_eq!(finding["cause"], "Fails when the value is 100 or above");
}

#[test]
fn failing_dates_are_listed_in_order_and_the_earliest_is_the_minimal_input() {
    let dates = "date = { min = 2020-01-01, max = 2020-03-31, format = '%d/%m/%Y' }";
    let finding = run_and_get_only_finding("[ ${v%%/*} -le 20 ]", dates, "--only random -n 30");
    let cause = "Fails when the value is from 21/01/2020 to 31/01/2020, \
        from 21/02/2020 to 29/02/2020 or from 21/03/2020 to 31/03/2020";
    assert_eq!(finding["cause"], cause);
    assert_eq!(finding["minimal"]["v"], "21/01/2020");
}

#[test]
fn any_letter_that_is_repeated_is_one_finding() {
    let letters = "text = { chars = '[a-h]', length = '1..6' }";
    let finding = run_and_get_only_finding(
        r"! echo $v | grep -q '\(.\).*\1' ",
        letters,
        "--only random -n 20",
    );
    let cause = finding["cause"].as_str().unwrap();
    assert!(cause.contains("2 times anywhere, or likewise"), "{cause}");
}

#[test]
fn isolate_reports_when_the_final_cause_does_not_cover_the_input() {
    let sandbox = Sandbox::default();
    let command =
        write_target_script(&sandbox, "v=$(cat); case $v in 0?* | ??????*) exit 1;; esac");
    let command_line = format!("isolate --json --chars '[0-9]' --file - -- {command}");
    let cause = sandbox
        .run_sortie_with_stdin(&command_line, "98765432")
        .assert_exit_code(1)
        .parse_json()["cause"]
        .to_string();
    assert!(cause.contains("does not cover the given input"), "{cause}");
}

#[test]
fn any_digit_combined_with_any_letter_of_a_script_is_one_finding() {
    let script = r#"read v; case $v in *[0-9]*) case $v in *[!a-z0-9]*) exit 1;; esac;; esac"#;
    let fields = "[fields.v.partitions]
        all = { text = { chars = '[a-z0-9א-ת]' }, static = ['aאb1', 'a7bג', 'תb3a'] }";
    let sandbox = Sandbox::default();
    sandbox.write_file("plan.toml", format_shell_plan(script, "v", fields));
    let report =
        sandbox.run_sortie("run plan.toml --only static --json").assert_exit_code(1).parse_json();
    assert_eq!(list_causes(&report).len(), 1, "{report}");
}
