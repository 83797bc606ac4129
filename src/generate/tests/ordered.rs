//! Tests of number and date partitions.

use itertools::Itertools;

use super::{assert_contains_all, assert_rejected, format_values, parse_domain, sample_strings};
use crate::generate::Population;
use crate::model::value::Value;

fn list_all_values(partition_toml: &str) -> Vec<String> {
    let domain = parse_domain(partition_toml);
    format_values((0..).map_while(|rank| domain.get_value_by_rank(rank)))
}

#[test]
fn a_range_with_a_fractional_step_is_sampled_without_replacement() {
    let partition_toml = "number = { min = 1, max = 1638, step = 0.5 }";
    assert_eq!(parse_domain(partition_toml).compute_population(), Population::Exact(3275));
    let doubled_sizes = sample_strings(partition_toml, 3275)
        .into_iter()
        .map(|size| (size.parse::<f64>().unwrap() * 2.0) as u32);
    assert!(doubled_sizes.sorted().eq(2..=3276));
}

#[test]
fn decimals_are_exact() {
    assert_eq!(
        list_all_values("number = { min = -0.1, max = 0.35, step = 0.1 }"),
        ["-0.1", "0.0", "0.1", "0.2", "0.3"]
    );
    assert_eq!(list_all_values("number = { min = 0.98, max = 1 }"), ["0.98", "0.99", "1.00"]);
    let large_values =
        list_all_values("number = { min = '18446744073709551615', max = '18446744073709551616' }");
    assert_eq!(large_values, ["18446744073709551615", "18446744073709551616"]);
}

#[test]
fn a_number_is_a_member_only_in_plain_decimal_notation() {
    let domain = parse_domain("number = { min = 1, max = 20, step = 0.5 }");
    assert!(["12", "12.0", "12.5"].into_iter().all(|text| domain.contains(&Value::text(text))));
    for text in ["12.25", "12.50", "012", "+12", "1e1", "1_2", " 12", "12.", "", "20.5"] {
        assert!(!domain.contains(&Value::text(text)), "{text}");
    }
}

#[test]
fn numbers_have_boundary_out_of_range_and_problem_values() {
    let domain = parse_domain("number = { min = -5, max = 70000 }");
    assert_contains_all(
        domain.list_boundary_values(),
        &["-5", "-4", "69999", "70000", "0", "255", "256", "65535", "65536"],
    );
    assert_eq!(
        format_values(domain.list_out_of_range_values()),
        ["-6", "70001", "1.5", "", "seven", "NaN"]
    );
    let large_domain = parse_domain("number = { min = 0, max = 9223372036854775807 }");
    assert_contains_all(
        large_domain.list_problem_values(),
        &["2147483647", "2147483648", "9007199254740993", "999", "1000"],
    );
    assert_contains_all(
        parse_domain("number = { min = 0, max = 50, step = 0.01 }").list_problem_values(),
        &["0.29", "19.99"],
    );
}

#[test]
fn an_invalid_number_range_is_rejected() {
    assert_rejected("number = { min = 2, max = 1 }", "greater than `max`");
    assert_rejected("number = { min = 1, max = 2, step = 0 }", "greater than 0");
    assert_rejected("number = { min = 0, max = 0.12345678901234567 }", "put it in quotes");
    assert_rejected("number = { min = 0, max = 1e20, step = 1e-20 }", "more than 28 digits");
    assert_rejected("number = { min = 0, max = inf }", "not a decimal number");
}

#[test]
fn the_date_format_determines_the_default_step() {
    assert_eq!(
        list_all_values("date = { min = 2024-02-28, max = 2024-03-01 }"),
        ["2024-02-28", "2024-02-29", "2024-03-01"]
    );
    assert_eq!(
        list_all_values("date = { min = 1999-11-20, max = 2000-01-01, format = '%m/%y' }"),
        ["11/99", "12/99", "01/00"]
    );
    assert_eq!(
        list_all_values("date = { min = '11:59', max = '12:00', format = '%I:%M %p' }"),
        ["11:59 AM", "12:00 PM"]
    );
    let domain = parse_domain("date = { min = 2024-01-01, max = 2024-01-01, format = '%F %R' }");
    assert_eq!(domain.compute_population(), Population::Exact(1440));
}

#[test]
fn a_month_step_clamps_the_day_to_the_end_of_the_month() {
    let partition_toml = "date = { min = 2024-01-31, max = 2024-04-29, step = '1 month' }";
    assert_eq!(list_all_values(partition_toml), ["2024-01-31", "2024-02-29", "2024-03-31"]);
}

#[test]
fn times_use_the_utc_offset_of_min() {
    let partition_toml =
        "date = { min = 2024-01-01T23:00:00+02:00, max = 2024-01-01T22:00:00Z, step = '1h' }";
    assert_eq!(
        list_all_values(partition_toml),
        ["2024-01-01T23:00:00+02:00", "2024-01-02T00:00:00+02:00"]
    );
}

#[test]
fn dates_have_boundary_out_of_range_and_problem_values() {
    let domain = parse_domain("date = { min = 1965-01-01, max = 2040-12-31, format = '%d.%m.%Y' }");
    assert_contains_all(
        domain.list_boundary_values(),
        &["01.01.1965", "02.01.1965", "31.12.2040", "29.02.1968", "29.02.2040", "01.03.2040"],
    );
    assert_contains_all(
        domain.list_out_of_range_values(),
        &["31.12.1964", "01.01.2041", "29.02.1965", "31.04.1965", "01.13.1965", ""],
    );
    assert_contains_all(
        domain.list_problem_values(),
        &["01.01.1970", "31.12.1969", "29.02.2000", "19.01.2038", "20.01.2038", "30.12.2024"],
    );
}

#[test]
fn an_invalid_date_range_is_rejected() {
    let format_partition =
        |extra_keys: &str| format!("date = {{ min = 1900-01-01, max = 2020-01-01, {extra_keys} }}");
    assert_rejected(&format_partition("format = '%d/%m/%y'"), "is ambiguous");
    assert_rejected(&format_partition("format = '%F %I:%M'"), "is ambiguous");
    assert_rejected(
        &format_partition("format = 'YYYY-MM-DD'"),
        "contains no date or time specifier",
    );
    assert_rejected(&format_partition("format = '%Q'"), "not a date format");
    assert_rejected(&format_partition("format = '%F', step = '1h'"), "cannot represent");
    assert_rejected(&format_partition("step = '0d'"), "not a step");
    assert_rejected("date = { min = 2020-01-02, max = 2020-01-01 }", "later than");
    assert_rejected("date = { min = 10:00:00, max = '23:59:60' }", "not a date or time");
    assert_rejected("date = { min = 10:00:00, max = 2020-01-01 }", "must both include a date");
    assert_rejected("date = { min = '2023-02-29', max = 2024-01-01 }", "not a date or time");
}
