//! Tests of `sortie combine`: covering arrays from plans and from PICT models.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;

use crate::sandbox::{CommandOutput, Sandbox};

const CLIENTS_PLAN: &str = include_str!("../../sessions/combine/clients.toml");
const SMALL_MODEL: &str = "OS: Linux, Windows\nDisk: ssd, hdd, nfs\nSize: 1, 2\n";

fn create_sandbox_with_file(file: &str, text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file(file, text);
    sandbox
}

fn run_combine(model: &str, options: &str) -> CommandOutput {
    create_sandbox_with_file("m.txt", model).run_sortie(&format!("combine m.txt {options}"))
}

/// Parses the TSV rows in `output`, excluding the header.
fn parse_rows(output: &CommandOutput) -> Vec<Vec<String>> {
    output
        .decode_stdout()
        .lines()
        .skip(1)
        .map(|line| line.split('\t').map(String::from).collect())
        .collect()
}

/// Returns the number of distinct pairs of non-empty cells in `rows`.
fn count_pairs(rows: &[Vec<String>]) -> usize {
    let non_empty_cells =
        rows.iter().map(|row| row.iter().enumerate().filter(|(_, cell)| !cell.is_empty()));
    non_empty_cells.flat_map(|cells| cells.combinations(2)).collect::<BTreeSet<_>>().len()
}

#[test]
fn a_five_by_eight_by_three_model_needs_forty_rows() {
    let output = run_combine("A: 1,2,3,4,5\nB: 1,2,3,4,5,6,7,8\nC: 1,2,3", "").assert_exit_code(0);
    assert!(output.decode_stdout().starts_with("A\tB\tC\n"));
    assert_eq!((parse_rows(&output).len(), count_pairs(&parse_rows(&output))), (40, 40 + 15 + 24));
    assert_eq!(output.stderr, "");
}

#[test]
fn a_browser_that_applies_only_to_the_web_client_adds_no_rows() {
    let sandbox = create_sandbox_with_file("p.toml", CLIENTS_PLAN);
    let rows = parse_rows(&sandbox.run_sortie("combine p.toml").assert_exit_code(0));
    assert_eq!((rows.len(), count_pairs(&rows)), (12, 12 + 8 + 6 + 8 + 6 + 2));
    for row in
        sandbox.run_sortie("combine p.toml --format jsonl").assert_exit_code(0).parse_json_lines()
    {
        assert_eq!(row["browser"].is_null(), row["client"] == "gui");
    }
    assert!(!sandbox.get_store_path().exists());
}

#[test]
fn a_plan_yields_partition_names_or_generated_values_and_both_can_be_audited() {
    let plan = "name = 'p'\n[fields.age.partitions]\nadult = { number = { min = 18, max = 99 } }\n\
        minor = { number = { min = 0, max = 17 }, expect = 'reject' }\n[fields.n]\nchoices = [1, 2]";
    let sandbox = create_sandbox_with_file("p.toml", plan);
    let names_report = sandbox.run_sortie("combine p.toml --json").assert_exit_code(0).parse_json();
    assert!(names_report["rows"].as_array().unwrap().contains(&json!({ "age": "minor", "n": 2 })));
    let values_output = sandbox.run_sortie("combine p.toml --values --seed 3").assert_exit_code(0);
    assert_eq!(
        parse_rows(&values_output).iter().filter(|row| row[0].parse::<u8>().unwrap() < 18).count(),
        2
    );
    for table in [values_output, sandbox.run_sortie("combine p.toml --format csv")] {
        sandbox.write_file("tests.txt", table.stdout);
        sandbox
            .run_sortie("combine p.toml --audit tests.txt")
            .assert_exit_code(0)
            .assert_stderr_contains("4 of 4 (100.0%)");
    }
}

#[test]
fn pict_options_can_be_combined_with_sortie_options() {
    let model = "A; a|b; !x\na; 1; 2\nC; p; q";
    let output =
        run_combine(model, "'/d:;' -n:! --format csv /C -o:3 --effort high").assert_exit_code(0);
    assert_eq!(output.decode_stdout().lines().count(), 1 + 8);
    for name in ["a,", "b,", "!x,"] {
        assert!(output.decode_stdout().lines().any(|line| line.starts_with(name)), "{name}");
    }
    run_combine(SMALL_MODEL, "/o:4")
        .assert_exit_code(2)
        .assert_stderr_contains("more than the number of parameters");
    run_combine(SMALL_MODEL, "/o:2 --strength 2")
        .assert_exit_code(2)
        .assert_stderr_contains("not both");
    run_combine(SMALL_MODEL, "--fromat csv").assert_exit_code(2).assert_stderr_contains("--fromat");
}

#[test]
fn statistics_and_json_use_the_pict_formats() {
    let text = run_combine(SMALL_MODEL, "/s").assert_exit_code(0).decode_stdout();
    assert!(
        text.starts_with("Combinations:   16\nGenerated tests:6\nGeneration time:0:"),
        "{text}"
    );
    let json = run_combine("A: \"q\"\nB: 1", "/f:json").assert_exit_code(0).parse_json();
    assert_eq!(json, json!([[{ "key": "A", "value": "\"q\"" }, { "key": "B", "value": "1" }]]));
}

#[test]
fn the_printed_seed_reproduces_the_table() {
    let model = "A: 1,2,3,4\nB: 1,2,3\nC: 1,2\nD: 1,2";
    let first_output = run_combine(model, "/r").assert_exit_code(0);
    let seed = first_output.stderr.trim().strip_prefix("Used seed: ").unwrap();
    assert_eq!(run_combine(model, &format!("/r:{seed}")).stdout, first_output.stdout);
}

#[test]
fn values_excluded_by_a_chain_of_constraints_are_reported() {
    let constraints = "IF [Disk] = \"nfs\" THEN [Size] = 2;\nIF [Size] = 2 THEN [Disk] = \"ssd\";";
    let output = run_combine(&format!("{SMALL_MODEL}{constraints}"), "")
        .assert_exit_code(0)
        .assert_stderr_contains("Disk = nfs");
    assert!(!output.decode_stdout().contains("nfs"));
}

#[test]
fn a_contradiction_is_an_error_that_lists_its_constraints() {
    let constraints = "[Size] = 1;\n[Disk] <> \"nfs\";\n[Size] > 1;";
    let output = run_combine(&format!("{SMALL_MODEL}{constraints}"), "").assert_exit_code(2);
    let output = output
        .assert_stderr_contains("line 4: [Size] = 1;")
        .assert_stderr_contains("line 6: [Size] > 1;");
    assert!(!output.stderr.contains("nfs") && output.stdout.is_empty());
}

#[test]
fn a_constraint_on_an_unknown_parameter_is_rejected() {
    run_combine(&format!("{SMALL_MODEL}[Dsik] = \"ssd\";"), "")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `Disk`");
}

#[test]
fn a_first_constraint_may_begin_with_not() {
    let output = run_combine(&format!("{SMALL_MODEL}NOT [Disk] IN {{\"hdd\", \"nfs\"}};"), "")
        .assert_exit_code(0);
    assert!(parse_rows(&output).iter().all(|row| row.len() == 3 && row[1] == "ssd"));
}

#[test]
fn invalid_utf8_is_rejected_and_utf16_bom_and_crlf_are_accepted() {
    create_sandbox_with_file("m.txt", b"A: 1, 2\nB: caf\xe9, b\nC: 1, 2")
        .run_sortie("combine m.txt")
        .assert_exit_code(2)
        .assert_stderr_contains("line 2");
    let model = "Å: é, 字\nB: 1, 2\nIF [å] = \"É\" THEN [B] = 1;\n";
    let expected = run_combine(model, "").assert_exit_code(0);
    assert_eq!(parse_rows(&expected).len(), 3);
    let utf16 = format!("\u{feff}{model}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [utf16, Vec::from(format!("\u{feff}{}", model.replace('\n', "\r\n")))] {
        assert_eq!(
            create_sandbox_with_file("m.txt", bytes)
                .run_sortie("combine m.txt")
                .assert_exit_code(0)
                .stdout,
            expected.stdout
        );
    }
}

#[test]
fn negative_values_in_a_sub_model_cover_every_pair_with_at_most_one_per_row() {
    let output = run_combine("A: 1, 2, ~x\nB: 1, 2, ~y\nC: 1, 2\nD: 1, 2\n{A, B, C} @ 2", "")
        .assert_exit_code(0);
    let rows = parse_rows(&output);
    assert_eq!(count_pairs(&rows), 9 + 6 + 6 + 6 + 6 + 4 - 1);
    assert!(rows.iter().all(|row| row.concat().matches('~').count() < 2));
}

#[test]
fn an_expected_result_is_printed_only_if_the_constraints_determine_it() {
    let output =
        run_combine("A: 1, 2\nB: 1, 2\n$Out: ok, no\nIF [A] = 1 THEN [$Out] = \"ok\";", "")
            .assert_exit_code(0);
    assert_eq!(parse_rows(&output).len(), 4);
    assert!(parse_rows(&output).iter().all(|row| row[2] == if row[0] == "1" { "ok" } else { "?" }));
}

#[test]
fn seed_rows_come_first_and_invalid_ones_are_reported() {
    let sandbox = create_sandbox_with_file(
        "m.txt",
        format!("{SMALL_MODEL}IF [OS] = \"Windows\" THEN [Disk] <> \"nfs\";"),
    );
    sandbox.write_file(
        "s.tsv",
        "Size\tos\tDisk\tOld\n2\tWindows\thdd\tx\n\tWindows\tnfs\n1\tBSD\tnfs\n",
    );
    let output = sandbox
        .run_sortie("combine m.txt /e:s.tsv")
        .assert_exit_code(0)
        .assert_stderr_contains("`Old`")
        .assert_stderr_contains("line 3");
    let output = output.assert_stderr_contains("line 4: OS = BSD");
    assert_eq!(parse_rows(&output)[..2], [["Windows", "hdd", "2"], ["Linux", "nfs", "1"]]);
    assert_eq!(count_pairs(&parse_rows(&output)), 15);
}

#[test]
fn seed_rows_are_parsed_with_any_delimiter_and_line_terminator() {
    let sandbox = create_sandbox_with_file("m.txt", SMALL_MODEL);
    for seed_rows in [
        "OS\tDisk\tSize\rWindows\tnfs\t2\r",
        "Old tests\r\n\r\nos;disk;size\r\nWindows;nfs;2\r\n",
        "\"OS\",\"Disk\",\"Size\"\n\"Windows\",\"nfs\",\"2\"\n",
        "OS\tDisk\tSize\nWindows\tnfs\t2\ta remark\n",
    ] {
        sandbox.write_file("s.txt", seed_rows);
        let output = sandbox.run_sortie("combine m.txt /e:s.txt").assert_exit_code(0);
        assert_eq!(parse_rows(&output)[0], ["Windows", "nfs", "2"], "{seed_rows:?}");
        assert_eq!(output.stderr, "");
    }
    sandbox.write_file("s.txt", "Windows\tnfs\t2\n");
    sandbox
        .run_sortie("combine m.txt /e:s.txt")
        .assert_exit_code(0)
        .assert_stderr_contains("s.txt is ignored: no row is a header");
}

#[test]
fn a_printed_table_passes_an_audit_when_a_name_is_both_valid_and_negative() {
    let sandbox = create_sandbox_with_file("m.txt", "A: ~0, 0, one | uno\nB: x, X, \"y\"");
    sandbox.write_file("t.tsv", sandbox.run_sortie("combine m.txt").assert_exit_code(0).stdout);
    sandbox
        .run_sortie("combine m.txt --audit t.tsv")
        .assert_exit_code(0)
        .assert_stderr_contains("9 of 9");
}

#[test]
fn an_audit_lists_missing_pairs_and_prints_only_the_rows_to_add() {
    let sandbox = create_sandbox_with_file(
        "m.txt",
        format!("{SMALL_MODEL}IF [OS] = \"Windows\" THEN [Disk] <> \"nfs\";"),
    );
    let existing_tests = "Smoke tests\n\nId;size;OS;Disk\n1;1.0;LINUX;ssd\n2;2;Windows; ssd\n3;2;Linux;hdd\n\
        4;1;Windows;hdd\n5;1;Linux;nfs\n6;2;Windows;nfs\n";
    sandbox.write_file("t.csv", existing_tests);
    let output = sandbox
        .run_sortie("combine m.txt --audit t.csv")
        .assert_exit_code(0)
        .assert_stderr_contains("14 of 15 (93.3%)");
    assert_eq!(
        parse_rows(
            &output.assert_stderr_contains("Disk = nfs, Size = 2").assert_stderr_contains("line 9")
        ),
        [["Linux", "nfs", "2"]]
    );
    let report =
        sandbox.run_sortie("combine m.txt --audit t.csv --json").assert_exit_code(0).parse_json();
    assert_eq!(report["missing"], json!([{ "Disk": "nfs", "Size": "2" }]));
    assert_eq!(report["invalid_lines"], json!([9]));
}

#[test]
fn a_file_over_the_row_limit_is_rejected() {
    let sandbox = create_sandbox_with_file(
        "m.txt",
        (0..1_000).map(|parameter_index| format!("P{parameter_index}: 1, 2\n")).collect::<String>(),
    );
    sandbox.write_file("t.csv", format!("P0\n{}", "1\n".repeat(50_001)));
    for option in ["--audit t.csv", "/e:t.csv"] {
        let output = sandbox.run_sortie(&format!("combine m.txt {option}"));
        output
            .assert_exit_code(2)
            .assert_stderr_contains("t.csv has more rows than the limit of 50000");
    }
}

#[test]
fn an_audit_matches_a_value_in_any_notation_unless_the_match_is_ambiguous() {
    let plan = "[fields.v.partitions]
        adult = { number = { min = 18, max = 120 } }
        price = { number = { min = 0.5, max = 9.99, step = 0.01 } }
        born = { date = { min = 1950-01-01, max = 1999-12-31, format = '%d/%m/%Y' } }
        code = { pattern = '[A-Z]{2}' }
        listed = { list = ['Red', 1000.50] }
        padded = { list = [' Blue', '0500'] }
        plain = { list = ['Blue', '500'] }";
    let sandbox = create_sandbox_with_file("plan.toml", plan);
    for (cell, partition) in [
        (" 30", Some("adult")),
        ("30.0", Some("adult")),
        ("3E+01", Some("adult")),
        ("9.990", Some("price")),
        (" 01/02/1980 ", Some("born")),
        ("se", Some("code")),
        (" RED", Some("listed")),
        ("1000.5", Some("listed")),
        (" Blue", Some("padded")),
        ("Blue ", Some("plain")),
        (" 0500", Some("padded")),
        ("500.0", None),
        ("30.5", None),
    ] {
        sandbox.write_file("tests.csv", format!("id,v\n1,{cell}\n"));
        let output = sandbox
            .run_sortie("combine plan.toml --strength 1 --audit tests.csv")
            .assert_exit_code(0);
        let added_partitions = parse_rows(&output).concat();
        assert_eq!(added_partitions.len(), 7 - partition.iter().len(), "{cell:?}");
        assert!(added_partitions.iter().all(|name| Some(name.as_str()) != partition), "{cell:?}");
    }
}

#[test]
fn an_option_before_the_model_is_rejected_with_the_correct_order() {
    for option in ["/o:3", "-o:3", "/c"] {
        let output = create_sandbox_with_file("m.txt", SMALL_MODEL)
            .run_sortie(&format!("combine {option} m.txt"));
        output
            .assert_exit_code(2)
            .assert_stderr_contains(&format!("follow the model: sortie combine MODEL {option}"));
    }
}
