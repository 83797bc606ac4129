//! Tests of complete partitions, specified in plan syntax.

mod boundaries;
mod distribution;
mod fitness;
mod golden;
mod membership;
mod ordered;
mod pattern;

use itertools::Itertools;
use proptest::test_runner::{Config, RngSeed};

use super::{Domain, Spec};
use crate::expression::Expression;
use crate::model::error::{Error, Result};
use crate::model::value::Value;

/// Parses the keys of a partition, such as `text = { length = 3 }, where = '…'`.
fn try_parse_domain(partition_toml: &str) -> Result<Domain> {
    #[derive(serde::Deserialize)]
    struct PartitionKeys {
        text: Option<super::TextSpec>,
        number: Option<super::NumberSpec>,
        date: Option<super::DateSpec>,
        malformed: Option<super::MalformedSpec>,
        pattern: Option<String>,
        list: Option<Vec<String>>,
        r#where: Option<String>,
    }
    let [(_, keys)]: [(String, PartitionKeys); 1] =
        toml::from_str::<std::collections::BTreeMap<_, _>>(&format!(
            "partition = {{ {partition_toml} }}"
        ))
        .map_err(|error| Error::new(error.message()))?
        .into_iter()
        .collect_array()
        .unwrap();
    let spec = (keys.text.map(Spec::Text))
        .or(keys.number.map(Spec::Number))
        .or(keys.date.map(Spec::Date))
        .or(keys.malformed.map(Spec::Malformed))
        .or(keys.pattern.map(Spec::Pattern))
        .or(keys.list.map(|list| Spec::List(list.into_iter().map(Value::text).collect())));
    Domain::new(&spec.unwrap(), keys.r#where.map(|rule| Expression::parse(&rule).unwrap()))
}

#[track_caller]
fn parse_domain(partition_toml: &str) -> Domain {
    try_parse_domain(partition_toml).unwrap()
}

#[track_caller]
fn assert_rejected(partition_toml: &str, expected_message: &str) {
    let error = try_parse_domain(partition_toml)
        .and_then(|domain| domain.find_simplest_value())
        .unwrap_err()
        .to_string();
    assert!(error.contains(expected_message), "{partition_toml}: {error}");
}

fn sample_values(domain: &Domain, sample_count: u64) -> Vec<Value> {
    let mut sampler = domain.dealer(7, "field.partition");
    (0..sample_count).map(|case_index| sampler.draw(case_index).unwrap().value).collect()
}

/// Converts `values` to strings. A value with invalid UTF-8 is escaped, with `\xNN` for non-ASCII
/// bytes.
fn format_values(values: impl IntoIterator<Item = Value>) -> Vec<String> {
    let format_value = |value: Value| {
        value.as_str().map_or_else(|| value.bytes().escape_ascii().to_string(), str::to_owned)
    };
    values.into_iter().map(format_value).collect()
}

fn sample_strings(partition_toml: &str, sample_count: u64) -> Vec<String> {
    format_values(sample_values(&parse_domain(partition_toml), sample_count))
}

#[track_caller]
fn assert_contains_all(values: Vec<Value>, expected: &[&str]) {
    let values = format_values(values);
    let missing_values =
        expected.iter().filter(|text| !values.iter().any(|value| value == *text)).collect_vec();
    assert!(missing_values.is_empty(), "no {missing_values:?} in {values:?}");
}

fn create_seeded_config(case_count: u32) -> Config {
    Config {
        cases: case_count,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
