//! Golden tests of the data that must be stable across versions: finding ids, definition hashes,
//! seeded cases, `--json` keys, and the bytes of format 1.
//!
//! sortie 0.1.0 at commit 3d7782b produced every expected value. No expected value is user-facing
//! text, so a change of wording must not change one.
//!
//! A `.txt` file in `tests/fixtures/golden` is a list of commands. Each begins with `$ `, and is
//! followed by the rows that a `.sql` file then selects from the store, or by the keys of its output.

use std::fs;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use itertools::Itertools;
use rusqlite::Connection;
use serde_json::Value as Json;

use crate::sandbox::Sandbox;

/// A format 1 store with sessions of every kind, findings with every kind of cause, notes,
/// decisions, reviews and charters.
const FORMAT_1_STORE: &[u8] = include_bytes!("../fixtures/format-1-full.sqlite");
/// The output of `export --all` for `FORMAT_1_STORE`.
const FORMAT_1_BUNDLE: &str = include_str!("../fixtures/format-1-full.jsonl");

fn get_golden_directory() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/golden")
}

fn read_golden_file(name: &str) -> String {
    fs::read_to_string(get_golden_directory().join(name)).unwrap()
}

/// Splits a `.txt` file into its commands, each with its expected lines.
fn split_commands(golden_text: &str) -> impl Iterator<Item = (&str, &str)> {
    let blocks = golden_text.strip_prefix("$ ").unwrap().split("\n$ ");
    blocks.map(|block| block.split_once('\n').unwrap())
}

/// Creates a sandbox with the golden plans and their targets, and no store.
fn create_sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    for entry in fs::read_dir(get_golden_directory()).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), sandbox.path().join(entry.file_name())).unwrap();
    }
    sandbox
}

fn create_sandbox_with_store() -> Sandbox {
    let sandbox = create_sandbox();
    sandbox.write_file("sessions/sortie.db", FORMAT_1_STORE);
    // A resumed session runs its target in the directory that is stored in its plan snapshot.
    let sql = "UPDATE snapshots SET content = json_set(content, '$.dir', ?)";
    Connection::open(sandbox.get_store_path())
        .unwrap()
        .execute(sql, [sandbox.path().to_str()])
        .unwrap();
    sandbox
}

fn create_sandbox_with_imported_bundle() -> Sandbox {
    let sandbox = create_sandbox();
    sandbox.run_sortie_with_stdin("import -", FORMAT_1_BUNDLE).assert_exit_code(0);
    sandbox
}

/// Runs each command of `golden_file` in a new sandbox, and compares the rows of `query_file`.
fn assert_golden_rows(golden_file: &str, query_file: &str, create_sandbox: fn() -> Sandbox) {
    let (golden_text, sql) = (read_golden_file(golden_file), read_golden_file(query_file));
    for (command, expected) in split_commands(&golden_text) {
        let sandbox = create_sandbox();
        let stderr = sandbox.run_sortie(command).stderr;
        let connection = Connection::open(sandbox.get_store_path()).unwrap();
        let mut statement = connection.prepare(&sql).unwrap();
        let rows = statement.query_map([], |row| row.get::<_, String>(0)).unwrap();
        let actual = rows.map(Result::unwrap).collect::<Vec<_>>().join("\n");
        assert_same_lines(&actual, expected, &format!("{command}\n{stderr}"));
    }
}

/// Asserts that `actual` and `expected` have the same lines. Reports only the first mismatch.
#[track_caller]
fn assert_same_lines(actual: &str, expected: &str, context: &str) {
    for (line_number, (actual, expected)) in (1..).zip(actual.lines().zip(expected.lines())) {
        assert_eq!(actual, expected, "line {line_number}: {context}");
    }
    assert_eq!(actual.lines().count(), expected.lines().count(), "line count: {context}");
}

#[track_caller]
fn assert_exports_format_1_bundle(sandbox: &Sandbox) {
    let bundle = sandbox.run_sortie("export --all").assert_exit_code(0).decode_stdout();
    assert_same_lines(&bundle, FORMAT_1_BUNDLE, "export --all");
    assert!(bundle == FORMAT_1_BUNDLE, "the line terminators differ");
}

#[test]
fn finding_ids_are_stable_for_each_kind_of_cause_and_symptom() {
    assert_golden_rows("finding_ids.txt", "finding_ids.sql", create_sandbox);
}

#[test]
fn definition_hashes_are_stable_for_each_kind_of_partition_and_target() {
    assert_golden_rows("definition_hashes.txt", "definition_hashes.sql", create_sandbox);
}

#[test]
fn seeded_cases_are_stable() {
    assert_golden_rows("seeded_cases.txt", "cases.sql", create_sandbox);
}

#[test]
fn a_format_1_store_exports_the_same_bytes() {
    assert_exports_format_1_bundle(&create_sandbox_with_store());
}

#[test]
fn an_imported_format_1_bundle_exports_the_same_bytes() {
    assert_exports_format_1_bundle(&create_sandbox_with_imported_bundle());
}

#[test]
fn a_run_recognizes_the_findings_of_a_format_1_store() {
    assert_golden_rows("rechecks.txt", "occurrences.sql", create_sandbox_with_store);
}

#[test]
fn a_run_recognizes_the_findings_of_a_format_1_bundle() {
    assert_golden_rows("rechecks.txt", "occurrences.sql", create_sandbox_with_imported_bundle);
}

#[test]
fn an_interrupted_format_1_run_resumes_with_its_pending_retries() {
    assert_golden_rows("resumed_cases.txt", "cases.sql", create_sandbox_with_store);
}

/// Adds the path of each key in `json` to `paths`. The elements of an array share its path.
fn collect_key_paths(json: &Json, prefix: &str, paths: &mut IndexSet<String>) {
    for element in json.as_array().into_iter().flatten() {
        collect_key_paths(element, prefix, paths);
    }
    for (key, value) in json.as_object().into_iter().flatten() {
        let path = format!("{prefix}.{key}");
        paths.insert(path.clone());
        collect_key_paths(value, &path, paths);
    }
}

#[test]
fn the_json_keys_of_stored_data_are_stable() {
    let (sandbox, golden_text) = (create_sandbox_with_store(), read_golden_file("json_keys.txt"));
    for (command, expected) in split_commands(&golden_text) {
        let mut paths = IndexSet::new();
        collect_key_paths(&sandbox.run_sortie(command).parse_json_lines().into(), "", &mut paths);
        assert_eq!(paths.iter().join(" "), expected.trim_end(), "{command}");
    }
}
