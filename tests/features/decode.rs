//! Tests of `sortie decode` and `sortie convert`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn json_has_a_line_for_each_code_point() {
    let lines =
        Sandbox::default().run_sortie("decode aᎽ😀 --json").assert_exit_code(0).parse_json_lines();
    assert_eq!(
        lines[1],
        json!({
            "offset": 1, "grapheme": 2, "shown": "Ꮍ", "code_point": "U+13BD",
            "name": "CHEROKEE LETTER MU", "category": "Lu", "script": "Cherokee", "block": "Cherokee",
            "decimal": 5053, "utf8": "E1 8E BD", "utf16be": "13 BD", "utf16le": "BD 13",
            "utf32": "00 00 13 BD", "utf7": "+E70-", "flags": ["confusable"], "looks_like": "Y",
        })
    );
    assert_eq!((lines.len(), &lines[2]["utf16be"]), (3, &json!("D8 3D DE 00")));
}

#[test]
fn the_table_is_escaped_and_ends_with_a_summary() {
    let text = ["e\u{301}\u{202E}\t".as_bytes(), b"\xED\xA0\x80"].concat();
    insta::assert_snapshot!(
        Sandbox::default()
            .run_sortie_with_stdin("decode", text)
            .assert_exit_code(0)
            .decode_stdout()
    );
}

#[test]
fn ill_formed_bytes_are_reported_at_their_offsets() {
    let sandbox = Sandbox::default();
    let lines = sandbox
        .run_sortie_with_stdin("decode --json", *b"a\xE2\x82b")
        .assert_exit_code(0)
        .parse_json_lines();
    assert_eq!((&lines[1]["utf8"], &lines[1]["flags"]), (&json!("E2 82"), &json!(["ill-formed"])));
    assert_eq!(lines[2]["offset"], 3);
    let lines = sandbox
        .run_sortie_with_stdin("decode --json --from shift_jis", *b"\x83\x5C\xFF")
        .assert_exit_code(0)
        .parse_json_lines();
    assert_eq!((&lines[1]["offset"], &lines[1]["bytes"]), (&json!(2), &json!("FF")));
}

#[test]
fn every_input_notation_decodes_to_the_same_character() {
    for input in [
        "--from code-points U+13BD",
        "--from decimal 5053",
        "--from hex 'E1 8E BD'",
        "--from utf-16le 'BD 13'",
        "--from utf-32be 000013BD",
        "--from utf-7 +E70-",
        r"--from escapes '\u13BD'",
        "--from percent %E1%8E%BD",
        "--from html '&#5053;'",
        "--from names 'cherokee letter mu'",
    ] {
        let output =
            Sandbox::default().run_sortie(&format!("decode --json {input}")).assert_exit_code(0);
        assert_eq!(output.parse_json()["code_point"], "U+13BD", "{input}");
    }
}

#[test]
fn a_search_by_name_lists_the_exact_match_first() {
    let lines = Sandbox::default()
        .run_sortie("decode --json --name snowman")
        .assert_exit_code(0)
        .parse_json_lines();
    let names: Vec<_> = lines.iter().map(|line| &line["name"]).collect();
    assert_eq!(names, ["SNOWMAN", "SNOWMAN WITHOUT SNOW", "BLACK SNOWMAN"]);
}

#[test]
fn a_comparison_exits_1_at_the_first_difference() {
    let sandbox = Sandbox::default();
    sandbox.write_file("stored.txt", "cafe\u{301}");
    let output =
        sandbox.run_sortie("decode café --compare-file stored.txt --json").assert_exit_code(1);
    assert_eq!(output.parse_json()["difference"]["index"], 3);
    assert_eq!(output.parse_json()["difference"]["only_in"], "normal form");
    sandbox.run_sortie("decode café --compare café").assert_exit_code(0);
}

#[test]
fn a_value_is_printed_as_a_literal_or_rejected() {
    let sandbox = Sandbox::default();
    assert_eq!(
        sandbox.run_sortie("decode é --literal Java").assert_exit_code(0).decode_stdout(),
        "\"\\u00E9\"\n"
    );
    sandbox
        .run_sortie_with_stdin("decode --literal shell", "a\0")
        .assert_exit_code(2)
        .assert_stderr_contains("U+0000");
}

#[test]
fn long_input_is_streamed_with_correct_offsets() {
    let stdout = Sandbox::default()
        .run_sortie_with_stdin("decode --json", "aé".repeat(22_000))
        .assert_exit_code(0)
        .decode_stdout();
    assert_eq!(stdout.lines().count(), 44_000);
    assert!(
        stdout
            .lines()
            .last()
            .unwrap()
            .starts_with(r#"{"offset":65998,"grapheme":44000,"shown":"é""#)
    );
}

#[test]
fn convert_writes_exact_bytes() {
    let output = Sandbox::default()
        .run_sortie_with_stdin("convert --from shift_jis --to utf-16be", *b"\x83\x5C\n");
    assert_eq!(output.assert_exit_code(0).stdout, b"\x30\xBD\x00\n");
}

#[test]
fn convert_reports_an_unencodable_character() {
    Sandbox::default()
        .run_sortie("convert --to latin1 a€")
        .assert_exit_code(2)
        .assert_stderr_contains("U+20AC EURO SIGN, at byte 1");
}

#[test]
fn convert_preserves_ill_formed_input_only_if_requested() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie_with_stdin("convert --from utf-16be", *b"\xD8\0")
        .assert_exit_code(2)
        .assert_stderr_contains("lone high surrogate");
    let output =
        sandbox.run_sortie_with_stdin("convert --from utf-16be --keep-ill-formed", *b"\xD8\0");
    assert_eq!(output.assert_exit_code(0).stdout, b"\xED\xA0\x80");
}

#[test]
fn invalid_arguments_are_reported_and_no_file_is_created() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie("decode a --from utf-16lee")
        .assert_exit_code(2)
        .assert_stderr_contains("did you mean `UTF-16LE`?");
    sandbox
        .run_sortie("decode --file missing.txt")
        .assert_exit_code(2)
        .assert_stderr_contains("cannot read missing.txt");
    assert_eq!(sandbox.path().read_dir().unwrap().count(), 0);
}
