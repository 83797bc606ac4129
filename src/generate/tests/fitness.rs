//! Tests of `where` rules that rejection sampling alone cannot satisfy.

use itertools::Itertools;

use super::{assert_contains_all, assert_rejected, format_values, parse_domain, sample_strings};
use crate::model::value::Value;

#[test]
fn solutions_of_a_one_in_a_million_rule_cover_the_whole_range() {
    let partition_toml =
        "number = { min = 0, max = 1000000000000 }, where = 'value % 1000003 == 17'";
    let numbers = sample_strings(partition_toml, 100)
        .iter()
        .map(|text| text.parse::<u64>().unwrap())
        .collect_vec();
    assert!(numbers.iter().all(|number| number % 1_000_003 == 17) && numbers.iter().all_unique());
    assert_eq!(numbers.iter().map(|number| number / 100_000_000_000).unique().count(), 10);
    assert_contains_all(
        parse_domain(partition_toml).list_boundary_values(),
        &["17", "999999000005"],
    );
}

#[test]
fn card_numbers_pass_the_luhn_check() {
    let is_valid = |card_number: &String| {
        let digits = card_number.bytes().rev().map(|digit| u32::from(digit - b'0'));
        digits
            .zip([1, 2].iter().cycle())
            .map(|(digit, weight)| digit * weight)
            .map(|n| n / 10 + n % 10)
            .sum::<u32>()
            % 10
            == 0
    };
    for partition_toml in [
        r"pattern = '\d{16}'",
        "text = { chars = '[0-9]', length = 16 }",
        "number = { min = 1000000000000000, max = 9999999999999999 }",
    ] {
        let card_numbers = sample_strings(&format!("{partition_toml}, where = 'luhn(value)'"), 100);
        assert!(
            card_numbers.iter().all(|card_number| card_number.len() == 16 && is_valid(card_number))
                && card_numbers.iter().all_unique()
        );
    }
}

#[test]
fn passwords_sampled_from_all_scripts_contain_all_four_required_classes() {
    let rule = ["[a-z]", "[A-Z]", "[0-9]", "[!#$%]"]
        .map(|class| format!("value.matches(\"{class}\")"))
        .join(" && ");
    let partition_toml = format!("text = {{ length = '4..8' }}, where = '{rule}'");
    let classes: [fn(char) -> bool; 4] = [
        |c| c.is_ascii_lowercase(),
        |c| c.is_ascii_uppercase(),
        |c| c.is_ascii_digit(),
        |c| "!#$%".contains(c),
    ];
    let (passwords, boundaries) = (
        sample_strings(&partition_toml, 40),
        format_values(parse_domain(&partition_toml).list_boundary_values()),
    );
    assert!(
        passwords
            .iter()
            .chain(&boundaries)
            .all(|text| classes.iter().all(|class| text.contains(class)))
    );
    assert!(passwords.iter().all_unique());
    assert_eq!(
        boundaries.iter().map(|boundary| boundary.chars().count()).minmax().into_option(),
        Some((4, 8))
    );
}

#[test]
fn restrictive_rules_yield_distinct_satisfying_values() {
    let partitions = [
        "number = { min = 0, max = 1000000000000 }, where = 'value > 5000000 && value < 5900000'",
        "number = { min = 0, max = 1000000000000 }, where = 'value % 9973 == 1 && value % 7 == 2'",
        "number = { min = 0, max = 1000000000000 }, where = 'string(value).startsWith(\"424242\")'",
        "text = { length = '1..40' }, where = 'value.startsWith(\"ID-\") && value.endsWith(\"!\") && size(value) == 17'",
        "text = { length = '1..40' }, where = 'value.matches(\"^[A-Z]{3}-[0-9]{4}$\")'",
        "date = { min = 1900-01-01, max = 2099-12-31 }, where = 'value.endsWith(\"-13\")'",
    ];
    for partition_toml in partitions {
        let (domain, values) = (parse_domain(partition_toml), sample_strings(partition_toml, 5));
        assert!(values.iter().all_unique(), "{partition_toml}: {values:?}");
        assert!(
            values.iter().all(|value| domain.contains(&Value::text(value.clone()))),
            "{partition_toml}"
        );
    }
}

#[test]
fn the_limits_of_a_rule_are_boundary_values() {
    for max in [10_000, 1_000_000_000] {
        let domain = parse_domain(&format!(
            "number = {{ min = 0, max = {max} }}, where = 'value > 5000 && value <= 7000'"
        ));
        assert_contains_all(domain.list_boundary_values(), &["5001", "5002", "6999", "7000"]);
        assert_contains_all(domain.list_out_of_range_values(), &["5000", "7001"]);
    }
}

#[test]
fn an_unsatisfiable_rule_is_rejected_with_the_reason() {
    assert_rejected(
        "number = { min = 0, max = 100 }, where = 'value > 100'",
        "no value of the partition satisfies",
    );
    assert_rejected(
        "number = { min = 0, max = 1000000000000 }, where = 'value % 2 == 3'",
        "found no value",
    );
    assert_rejected("text = { length = '1..4' }, where = 'size(value) > 5'", "found no value");
    assert_rejected("list = ['a', 'b'], where = 'int(value) > 0'", "in `int(value) > 0`");
    assert_rejected("list = ['a'], where = 'valeu == \"a\"'", "unknown variable `valeu`");
}

#[test]
fn a_rule_that_exceeds_a_limit_on_the_simplest_value_is_rejected_with_the_limit_error() {
    let rule = "chars(value).all(c, value + c != c)";
    assert_rejected(&format!("text.length = 100000, where = '{rule}'"), "limit of 512 MiB");
}
