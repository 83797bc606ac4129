//! Baselines, case values, expectations and definition hashes.

use std::path::Path;

use itertools::Itertools;

use super::fixtures::{
    SIGNUP, format_values, get_partition_index, parse_edited_signup, parse_plan,
};
use crate::generate::Shape;
use crate::model::error::Result;
use crate::model::observation::Expected::{self, Accept, Either, Reject};
use crate::model::value::{Value, Values};
use crate::plan::{Plan, TargetTable};
use crate::unicode::CharSet;

/// Formats the case that tests the default value of the partition `name`.
fn format_focus_case(plan: &Plan, name: &str) -> String {
    let index = get_partition_index(plan, name);
    let value = plan.baseline.defaults().values[index].clone();
    format_values(&plan.as_case_builder().build_focus_values(index, value, 0).unwrap())
}

#[test]
fn other_fields_have_the_nearest_valid_baseline_values() {
    let plan = parse_plan(SIGNUP).unwrap();
    assert_eq!(format_values(plan.baseline.values()), "a 30 Windows gui -");
    assert_eq!(plan.baseline.row(), [0, 0, 0, 0, 2]);
    assert_eq!(format_focus_case(&plan, "age.minor"), "a 1 Windows gui -");
    assert_eq!(format_focus_case(&plan, "os.Solaris"), "a 30 Solaris web Edge");
    assert_eq!(format_focus_case(&plan, "browser.Firefox"), "a 30 Windows web Firefox");
}

#[test]
fn a_partition_that_requires_a_rejected_value_is_unreachable() {
    let plan = parse_edited_signup(r#"client == "web"']"#, r#"age == "minor"']"#).unwrap();
    let solaris_index = get_partition_index(&plan, "os.Solaris");
    assert!(!plan.baseline.is_reachable(solaris_index));
    assert!(
        plan.as_case_builder()
            .build_focus_values(solaris_index, Value::text("Solaris"), 0)
            .is_err()
    );
}

#[test]
fn constraints_support_arithmetic_on_choices() {
    let text = "constraints = ['ram * 2 > disk']\nfields.ram.choices = [1, 4.5]\nfields.disk.choices = [1, 8, 9]";
    let plan = parse_plan(text).unwrap();
    assert_eq!(format_focus_case(&plan, "disk.8"), "4.5 8");
    assert!(!plan.baseline.is_reachable(get_partition_index(&plan, "disk.9")));
}

#[test]
fn an_outside_value_has_the_expectation_of_its_containing_partition_or_either() {
    let plan = parse_plan(SIGNUP).unwrap();
    let boundaries =
        plan.as_case_builder().list_boundary_values(get_partition_index(&plan, "age.adult"));
    let describe_boundary = |text: &str| {
        let boundary =
            boundaries.iter().find(|candidate| candidate.value.bytes() == text.as_bytes()).unwrap();
        let code = boundary.expectation.rejection.as_ref().and_then(|rejection| rejection.code);
        let partition = &plan.partitions[boundary.partition_index];
        (partition.name.as_str(), boundary.expectation.expected, code)
    };
    assert_eq!(describe_boundary("18"), ("age.adult", Accept, None));
    assert_eq!(describe_boundary("17"), ("age.minor", Reject, Some(2)));
    assert_eq!(describe_boundary("121"), ("age.adult", Either, None));
    assert_eq!(describe_boundary(""), ("age.adult", Either, None));
}

#[test]
fn the_outside_key_limits_the_values_tested_outside_the_partitions() {
    let list_outside_values = |plan: Plan| {
        (plan.as_case_builder().list_boundary_values(0).into_iter())
            .filter(|boundary| boundary.expectation.expected == Either)
            .map(|boundary| boundary.value.as_str().unwrap().to_owned())
            .collect_vec()
    };
    let list_values_for_setting = |outside: &str| {
        let partition = "partitions.p.text = { chars = '[a]', length = 2 }";
        let text = format!("[fields.v]\noutside = '{outside}'\n{partition}");
        list_outside_values(parse_plan(&text).unwrap())
    };
    assert!(list_values_for_setting("none").is_empty());
    assert_eq!(list_values_for_setting("lengths").iter().sorted().collect_vec(), ["", "a", "aaa"]);
    assert!(list_values_for_setting("all").len() > 3);
    let text_spec = toml::from_str("chars = '[a]'\nlength = 2").unwrap();
    let target = TargetTable::from_command(vec!["cat".into()], true);
    let plan = Plan::from_command_line(Some(&text_spec), &target, Accept, Path::new("")).unwrap();
    assert_eq!(list_outside_values(plan), list_values_for_setting("lengths"));
}

#[test]
fn typed_values_have_the_expectation_of_their_containing_partitions() {
    let plan = parse_plan(SIGNUP).unwrap();
    let compute_expected_outcome = |changes: &[(&str, &str)]| -> Expected {
        let mut values = plan.baseline.values().clone();
        changes.iter().for_each(|(field, text)| values.set(field, Some(Value::text(*text))));
        plan.as_classifier().classify_values(&values).expected
    };
    assert_eq!(compute_expected_outcome(&[("name", "O'Brien"), ("age", "44")]), Accept);
    assert_eq!(compute_expected_outcome(&[("name", "???"), ("age", "4")]), Reject);
    assert_eq!(compute_expected_outcome(&[("age", "400")]), Either);
    assert_eq!(compute_expected_outcome(&[("os", "Solaris")]), Either);
}

#[test]
fn a_unique_field_gets_a_new_value_unless_it_is_the_focus() {
    let plan =
        parse_edited_signup("[fields.os]", "[fields.name]\nunique = true\n[fields.os]").unwrap();
    let builder = plan.as_case_builder();
    let get_name = |values: Result<Values>| values.unwrap().get("name").unwrap().clone();
    let adult_index = get_partition_index(&plan, "age.adult");
    let focus_cases =
        (0..100).map(|nonce| builder.build_focus_values(adult_index, Value::number(20), nonce));
    let baselines = (100..200).map(|nonce| builder.build_baseline_values(nonce));
    let rows = (200..300).map(|nonce| builder.sample_row_values(plan.baseline.row(), 7, nonce));
    assert!(focus_cases.chain(baselines).chain(rows).map(get_name).all_unique());
    let too_long_index = get_partition_index(&plan, "name.too_long");
    let name = Value::text("Ann");
    assert_eq!(get_name(builder.build_focus_values(too_long_index, name.clone(), 5)), name);
}

#[test]
fn sampled_row_values_are_distinct_members_of_their_partitions() {
    let plan = parse_plan(SIGNUP).unwrap();
    let rows = (0..10)
        .map(|nonce| plan.as_case_builder().sample_row_values(&[0, 1, 1, 0, 2], 7, nonce).unwrap())
        .collect_vec();
    assert!(rows.iter().map(|row| row.get("age")).all_unique());
    for row in rows {
        assert!(format_values(&row).ends_with(" Linux gui -"));
        assert_eq!(plan.as_classifier().classify_values(&row), plan.partitions[3].expectation);
    }
}

#[test]
fn a_definition_hash_depends_on_meaning_and_not_on_syntax() {
    let compute_adult_hash = |plan: Result<Plan>| {
        let plan = plan.unwrap();
        plan.compute_definition_hash(get_partition_index(&plan, "age.adult"))
    };
    let original_hash = compute_adult_hash(parse_plan(SIGNUP));
    for (old_text, new_text) in
        [("5s", "9s"), ("max = 120", "max = 120, step = 1"), ("min = 0", "min = 1")]
    {
        assert_eq!(
            compute_adult_hash(parse_edited_signup(old_text, new_text)),
            original_hash,
            "{new_text}"
        );
    }
    for (old_text, new_text) in [
        ("max = 120", "max = 121"),
        ("example = 30", "example = 31"),
        ("example = 30", "example = 30, expect = 'either'"),
        ("echo = \"name\"", ""),
        ("\"Windows\"", "\"BSD\""),
    ] {
        assert_ne!(
            compute_adult_hash(parse_edited_signup(old_text, new_text)),
            original_hash,
            "{new_text}"
        );
    }
}

#[test]
fn the_built_in_plan_contains_every_scalar_value() {
    let target = TargetTable::from_command(vec!["tr".into(), "a b".into()], true);
    let plan = Plan::from_command_line(None, &target, Either, Path::new("")).unwrap();
    assert_eq!(plan.metadata.name, "tr 'a b'");
    assert_eq!(format_values(plan.baseline.values()), "a");
    let mut all_chars = CharSet::default();
    for partition in &plan.partitions {
        assert!(partition.has_expected_outcome(Either));
        assert!(partition.domain.contains(&Value::text("a")));
        if let Shape::Text { chars, .. } = partition.domain.get_shape() {
            all_chars = all_chars.union(chars);
        }
    }
    assert_eq!(all_chars.len(), 1_112_064);
}

#[test]
fn replacing_the_target_changes_the_definition_hashes_and_no_value() {
    let plan = parse_edited_signup("\"O'Brien\"", "1.10").unwrap();
    let make_target = |argument: &str| TargetTable {
        command: Some(vec!["echo".into(), argument.into()]),
        ..Default::default()
    };
    let replaced_plan = plan.with_target(&make_target("{name}")).unwrap();
    let restored_plan = Plan::from_snapshot(replaced_plan.source.snapshot()).unwrap();
    assert_eq!(
        restored_plan.target.as_ref().unwrap().definition(),
        r#"{"command":["echo","{name}"]}"#
    );
    assert_eq!(restored_plan.build, None);
    assert_ne!(restored_plan.compute_definition_hash(0), plan.compute_definition_hash(0));
    assert_eq!(restored_plan.partitions[0].static_values, [Value::number("1.10")]);
    assert!(plan.with_target(&make_target("{nmae}")).is_err());
}
