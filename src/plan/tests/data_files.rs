//! Static values, inline and from data files.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::parse_plan;
use crate::model::error::Result;
use crate::model::value::Value;
use crate::plan::{Plan, Snapshot};

fn write_plan_text(file_name: &str) -> String {
    format!("fields.name.partitions.known.static = {{ file = '{file_name}' }}")
}

/// Restores a plan whose static values come from `file_name`, which has `content`.
fn restore_plan_with_file(file_name: &str, content: &str) -> Result<Plan> {
    let files = [(file_name.to_owned(), content.to_owned())].into();
    Plan::from_snapshot(&Snapshot {
        text: write_plan_text(file_name),
        files,
        ..Snapshot::default()
    })
}

#[test]
fn static_values_are_never_trimmed_or_converted() {
    let text = "fields.v.partitions.p.static = [' a ', '007', 1.10, 1_000, true, 2024-02-29, { hex = 'ed a0' }]";
    let plan = parse_plan(text).unwrap();
    let expected = [
        Value::text(" a "),
        Value::text("007"),
        Value::number("1.10"),
        Value::number("1000"),
        Value::text("true"),
        Value::date("2024-02-29"),
        Value::text(*b"\xed\xa0"),
    ];
    assert_eq!(plan.partitions[0].static_values, expected);
    assert!(plan.partitions[0].is_static_only());
}

#[test]
fn a_snapshot_contains_data_files_of_every_format() {
    let utf16 =
        "\u{feff} Ann\r\n\r\n007\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for (file_name, content) in [
        ("names.txt", &utf16[..]),
        ("names.CSV", "\u{feff}Our staff\r\nId;Name\r\n1; Ann\r\n2;\r\n3;007\r\n".as_bytes()),
        ("names.json", br#"[" Ann", {"hex": "303037"}]"#),
        ("names.jsonl", b"{\"name\": \" Ann\"}\n{\"name\": null}\n{\"Name\": \"007\"}\n"),
    ] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join(file_name), content).unwrap();
        let original_plan =
            Plan::parse(&write_plan_text(file_name), "plans/staff.toml", directory.path()).unwrap();
        let snapshot = original_plan.source.snapshot();
        let snapshot_without_files = Snapshot { files: Default::default(), ..snapshot.clone() };
        assert!(Plan::from_snapshot(&snapshot_without_files).is_err());
        drop(directory);
        let plan = Plan::from_snapshot(snapshot).unwrap();
        let expected = [" Ann", "007"].map(Value::text);
        assert_eq!(plan.partitions[0].static_values, expected, "{file_name}");
        assert_eq!(plan.metadata.name, "staff");
    }
}

#[test]
fn a_space_after_each_separator_is_an_error() {
    let error = restore_plan_with_file("a.csv", "id, name\n1, Ann\n").unwrap_err();
    assert!(error.to_string().contains("a space follows each separator"), "{error}");
}

#[test]
fn the_error_for_invalid_json_names_the_file() {
    let error = restore_plan_with_file("a.json", "// names\n[]").unwrap_err();
    assert!(error.to_string().contains("a.json: not valid JSON"), "{error}");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn static_values_round_trip_through_lines_and_json(
        texts in proptest::collection::btree_set(r#"[a0 .,"\\\té]{1,5}"#, 1..5),
    ) {
        let expected = texts.iter().map(|text| Value::text(text.as_str())).collect_vec();
        let lines = texts.iter().join("\r\n");
        let json = serde_json::to_string(&texts).unwrap();
        for (file_name, content) in [("a.txt", lines), ("a.json", json)] {
            let plan = restore_plan_with_file(file_name, &content).unwrap();
            prop_assert_eq!(&plan.partitions[0].static_values, &expected);
        }
    }
}
