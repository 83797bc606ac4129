//! Tests each kind of goal, and checks by brute force that surviving mutants are equivalent.

use rand::{RngExt, SeedableRng};
use regex::Regex;

use super::*;
use crate::model::value::Value;

fn derive_suite(source: &str) -> ConditionSuite {
    derive_tests(&Expression::parse(source).unwrap(), |_| None, None).unwrap()
}

fn list_values(suite: &ConditionSuite, name: &str) -> Vec<String> {
    suite
        .tests
        .iter()
        .map(|test| test.values.get(name).unwrap().as_str().unwrap().to_owned())
        .collect()
}

fn kills_mutant(suite: &ConditionSuite, mutant: &Expression) -> bool {
    suite.tests.iter().any(|test| mutant.holds(&test.values).ok() != Some(test.result))
}

#[test]
fn a_comparison_is_tested_just_below_at_and_just_above_its_boundary() {
    assert_eq!(list_values(&derive_suite("x < 9"), "x"), ["8", "9", "10"]);
    assert_eq!(
        list_values(&derive_suite("x != -4000000000000"), "x"),
        ["-4000000000001", "-4000000000000", "-3999999999999"]
    );
    assert_eq!(list_values(&derive_suite("price >= 9.99"), "price"), ["9.98", "9.99", "10.00"]);
    assert_eq!(
        list_values(&derive_suite("d < '2024-03-01'"), "d"),
        ["2024-02-29", "2024-03-01", "2024-03-02"]
    );
    assert_eq!(list_values(&derive_suite("size(name) <= 2"), "name"), ["a", "aa", "aaa"]);
    assert_eq!(derive_suite("x < 9 && y == z").tests.len(), 5);
    assert_eq!(derive_suite("x < 9 && y < 5 && z < 3").tests.len(), 7);
}

#[test]
fn boundaries_at_64_bit_limits_and_high_precision_decimals_are_found() {
    for limit in [i128::from(i64::MAX), -i128::from(i64::MAX), 10_i128.pow(18)] {
        let expected = [limit - 1, limit, limit + 1].map(|value| value.to_string());
        assert_eq!(list_values(&derive_suite(&format!("x < {limit}")), "x"), expected);
    }
    let error = Expression::parse("x < 18446744073709551615").unwrap_err();
    assert!(error.get_help().unwrap().contains("`u`"));
    assert_eq!(
        list_values(&derive_suite("x < 18446744073709551615u"), "x")[2],
        "18446744073709551616"
    );
    assert_eq!(derive_suite("x > 0 && x <= 9223372036854775807 && y < x").unmet_goals, []);
    assert_eq!(
        list_values(&derive_suite("x > 1.0000000001"), "x"),
        ["1.0000000000", "1.0000000001", "1.0000000002"]
    );
}

#[test]
fn equality_with_a_large_high_precision_decimal_is_satisfied() {
    let rule = Expression::parse("x == 1234567890.123456789").unwrap();
    let values = find_satisfying_values(&rule, |_| None).unwrap().unwrap();
    assert_eq!(values.get("x").unwrap().bytes(), b"1234567890.123456789");
}

#[test]
fn a_long_list_is_truncated_in_descriptions_and_rejected_over_the_limit() {
    let build_rule = |length| format!("x in [{}]", (0..length).map(|i| 1000 + 3 * i).join(", "));
    let tests = derive_suite(&build_rule(20)).tests;
    assert_eq!(tests.iter().filter(|test| test.result).count(), 20);
    assert!(
        tests
            .iter()
            .flat_map(|test| &test.purposes)
            .any(|purpose| purpose.ends_with("…: 1057 is listed"))
    );
    let error =
        derive_tests(&Expression::parse(&build_rule(301)).unwrap(), |_| None, None).unwrap_err();
    assert!(error.to_string().contains("limit of 300 constants"), "{error}");
}

#[test]
fn mutants_that_replace_a_compared_variable_with_a_constant_are_killed() {
    for relation in ["<", "<=", "==", "!=", ">=", ">"] {
        let suite = derive_suite(&format!("y {relation} z"));
        assert!(suite.tests.len() <= 4, "{relation}: {:?}", suite.tests);
        for constant in -20..20 {
            for mutant in [format!("y {relation} {constant}"), format!("{constant} {relation} z")] {
                assert!(kills_mutant(&suite, &mutant.parse().unwrap()), "{mutant}");
            }
        }
    }
}

#[test]
fn n_booleans_get_n_plus_one_tests_with_an_independence_pair_for_each() {
    let twelve_conditions = ('a'..='l').join(" || ");
    for source in [
        "a",
        "a && b",
        "a || !b || c",
        "(a || b) && (c || d)",
        "a && (b || c && !d) || e",
        &twelve_conditions,
    ] {
        let suite = derive_suite(source);
        assert_eq!(suite.tests.len(), suite.boolean_variables.len() + 1, "{source}");
        for name in &suite.boolean_variables {
            let is_independence_pair = |(a, b): (&ConditionTest, &ConditionTest)| {
                let differing_values = a
                    .values
                    .iter()
                    .filter(|(other_name, value)| b.values.get(other_name) != *value);
                a.result != b.result
                    && differing_values.map(|(other_name, _)| other_name).eq([name])
            };
            assert!(
                suite.tests.iter().tuple_combinations().any(is_independence_pair),
                "{name} in {source}"
            );
        }
    }
}

#[test]
fn a_variable_used_n_times_in_arithmetic_gets_n_plus_one_nontrivial_values() {
    for (source, use_count) in
        [("x + y > 0", 1), ("x * x - x > 0", 3), ("x * x * x + x == 2 || b", 4)]
    {
        let values = list_values(&derive_suite(source), "x");
        let nontrivial_count =
            values.iter().filter(|value| *value != "0" && *value != "1").unique().count();
        assert!(nontrivial_count > use_count, "{source}: {values:?}");
    }
}

#[test]
fn unsatisfiable_goals_are_reported() {
    for (source, condition, problem) in [
        ("x < 3 && x > 5", "x < 3 && x > 5", "is never true"),
        ("2 * x < 9", "2 * x < 9", "never has 2 * x equal to 9"),
        ("a || a && b", "b", "never decides"),
    ] {
        let unmet_goals = derive_suite(source).unmet_goals;
        assert!(
            unmet_goals
                .iter()
                .any(|goal| goal.condition == condition && goal.problem.starts_with(problem)),
            "{unmet_goals:?}"
        );
    }
    let equations = derive_suite("x + y == 1000 && x - y == 200 && z > x * y");
    assert!(equations.tests.iter().any(|test| test.result));
    assert!(
        equations.unmet_goals.iter().all(|goal| goal.problem.starts_with("has 1 of the 2 values"))
    );
}

/// Returns each mutant of `source` that changes one relational operator, constant or boolean
/// operator.
fn list_mutants(source: &str) -> Vec<String> {
    let tokens = Regex::new(r"[<>=!]=|[<>]|&&|\|\||\d+|!").unwrap();
    let mutate_token = |token: regex::Match| {
        let replacements = match token.as_str() {
            "&&" => vec!["||".to_owned()],
            "||" => vec!["&&".to_owned()],
            "!" => vec![String::new()],
            token_text => match token_text.parse::<i64>() {
                Ok(number) => {
                    [number - 1, number + 1].map(|constant| format!("({constant})")).into()
                }
                Err(_) => ["<", "<=", "==", "!=", ">=", ">"]
                    .into_iter()
                    .filter(|operator| *operator != token_text)
                    .map(String::from)
                    .collect(),
            },
        };
        let (prefix, suffix) = (&source[..token.start()], &source[token.end()..]);
        replacements.into_iter().map(move |token_text| format!("{prefix}{token_text}{suffix}"))
    };
    tokens.find_iter(source).flat_map(mutate_token).collect()
}

/// Asserts that each surviving mutant of `source` agrees with the original at every point of
/// `grid`.
fn assert_kills_every_mutant(source: &str, grid: &[i64]) {
    let (rule, suite) = (Expression::parse(source).unwrap(), derive_suite(source));
    let list_grid_values = |name: &String| -> Vec<(String, Option<Value>)> {
        let values = match suite.boolean_variables.contains(name) {
            true => vec![Value::text("true"), Value::text("false")],
            false => grid.iter().map(Value::number).collect(),
        };
        values.into_iter().map(|value| (name.clone(), Some(value))).collect()
    };
    let mutants =
        list_mutants(source).into_iter().filter_map(|mutant| Expression::parse(&mutant).ok());
    for mutant in mutants.filter(|mutant| !kills_mutant(&suite, mutant)) {
        for point in rule
            .variables()
            .iter()
            .map(list_grid_values)
            .multi_cartesian_product()
            .map(Values::from_iter)
        {
            if let (Ok(expected), Ok(actual)) = (rule.holds(&point), mutant.holds(&point)) {
                assert_eq!(
                    expected, actual,
                    "`{mutant}` passes for `{source}`, but not at {point:?}"
                );
            }
        }
    }
}

#[test]
fn every_mutant_of_typical_rules_is_killed_or_equivalent() {
    for source in [
        "x < 9 && y == z",
        "age >= 18 && age <= 65 || retired && !banned",
        "year % 4 == 0 && year % 100 != 0 || year % 400 == 0",
        "a + b > c && a + c > b && b + c > a",
        "x != 0 && y / x > 2",
        "(member ? total * 2 : total) >= 7",
        "(x > 1) != (y > 2)",
        "x in [2, 5, 6] || x * x > 100",
        "lo <= x && x < hi && hi - lo <= 3",
    ] {
        assert_kills_every_mutant(
            source,
            &(-4..=8).chain([17, 18, 65, 66, 100, 400]).collect_vec(),
        );
    }
}

fn generate_rule(rng: &mut impl RngExt, condition_count: u32) -> String {
    let mut choose_option = |options: &[&'static str]| options[rng.random_range(0..options.len())];
    if condition_count > 1 {
        let (negation, operator) =
            (choose_option(&["", "", "", "!"]), choose_option(&["&&", "||"]));
        let left_count = rng.random_range(1..condition_count);
        let [left_rule, right_rule] = [left_count, condition_count - left_count]
            .map(|operand_count| generate_rule(rng, operand_count));
        return format!("{negation}({left_rule} {operator} {right_rule})");
    }
    let left_operand = choose_option(&[
        "x", "y", "z", "x", "x + y", "2 * y", "z - 1", "x * z", "y % 3", "p", "q", "!p",
    ]);
    if left_operand.contains(['p', 'q']) {
        return left_operand.to_owned();
    }
    format!(
        "{left_operand} {} {}",
        choose_option(&["<", "<=", "==", "!=", ">=", ">"]),
        choose_option(&["0", "2", "3", "4", "y", "z + 2"])
    )
}

#[test]
fn every_mutant_of_random_rules_is_killed_or_equivalent() {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(7);
    for condition_count in [2, 3, 4].repeat(5) {
        assert_kills_every_mutant(
            &generate_rule(&mut rng, condition_count),
            &[-2, 0, 1, 2, 3, 4, 5],
        );
    }
}

#[test]
fn decimal_step_size_follows_the_scale_of_the_literal_including_in_sums() {
    assert_eq!(list_values(&derive_suite("total >= 50.00"), "total"), ["49.99", "50.00", "50.01"]);
    assert_eq!(list_values(&derive_suite("price <= 49.90"), "price"), ["49.89", "49.90", "49.91"]);
    assert_eq!(
        list_values(&derive_suite("price + 4.99 > 20.50"), "price"),
        ["15.50", "15.51", "15.52"]
    );
    assert_eq!(derive_suite("total - discount >= 49.99").unmet_goals, []);
}

#[test]
fn time_step_size_follows_the_format_of_the_literal() {
    assert_eq!(list_values(&derive_suite("t >= '09:00'"), "t"), ["08:59", "09:00", "09:01"]);
    assert_eq!(
        list_values(&derive_suite("t < '2024-03-01T00:00:00'"), "t"),
        ["2024-02-29T23:59:59", "2024-03-01T00:00:00", "2024-03-01T00:00:01"]
    );
}

#[test]
fn a_generated_text_can_contain_several_string_literals() {
    for rule in [
        "f.startsWith('img_') && f.endsWith('.png')",
        "email.contains('@') && !email.endsWith('.')",
        "p.contains('!') && p.contains('7') && p.contains('X')",
    ] {
        assert_eq!(derive_suite(rule).unmet_goals, [], "{rule}");
    }
}

#[test]
fn member_access_is_rejected_with_the_variable_name() {
    let error =
        derive_tests(&Expression::parse("user.age >= 18").unwrap(), |_| None, None).unwrap_err();
    assert!(error.to_string().contains("`user` is a scalar variable"));
}
