//! Tests that numbers and dates are minimized to their thresholds.

use super::*;
use crate::expression::Expression;

pub fn create_number_domain(min: i64, max: i64, rule: Option<&str>) -> Domain {
    let spec = toml::from_str(&format!("min = {min}\nmax = {max}")).unwrap();
    Domain::new(&Spec::Number(spec), rule.map(|rule| Expression::parse(rule).unwrap())).unwrap()
}

#[track_caller]
fn isolate_number(
    domain: &Domain,
    initial_value: i64,
    is_failing: fn(i64) -> bool,
) -> (String, String) {
    let mut oracle =
        MockOracle::from_predicate(Some(domain), |digits| is_failing(digits.parse().unwrap()));
    let IsolationResult { minimal: minimal_input, cause } =
        block_on(isolate_failure(&Value::number(initial_value), domain, &mut oracle));
    assert!(cause.covers(&minimal_input, domain));
    let cause = cause.to_string().replace("Fails when the value is ", "");
    (minimal_input.as_str().unwrap().into(), cause)
}

#[test]
fn number_is_minimized_to_an_upper_or_lower_threshold() {
    let wide_domain = create_number_domain(-10_000_000_000, 10_000_000_000, None);
    let build_expected_result =
        |minimal_input: &str, cause: &str| (minimal_input.to_owned(), cause.to_owned());
    let upper_result = isolate_number(&wide_domain, 9_999_999_123, |n| n > i32::MAX.into());
    assert_eq!(upper_result, build_expected_result("2147483648", "2147483648 or above"));
    assert_eq!(
        isolate_number(&wide_domain, -5_000, |n| n < -128),
        build_expected_result("-129", "-129 or below")
    );
    let age_domain = create_number_domain(18, 120, None);
    assert_eq!(
        isolate_number(&age_domain, 19, |n| n < 21),
        build_expected_result("20", "20 or below")
    );
    assert_eq!(
        isolate_number(&age_domain, 66, |n| (60..70).contains(&n)),
        build_expected_result("60", "from 60 to 69")
    );
    assert_eq!(isolate_number(&age_domain, 42, |n| n == 42), build_expected_result("42", "42"));
    assert!(isolate_number(&age_domain, 77, |_| true).1.contains("every value"));
}

#[test]
fn search_skips_values_excluded_by_a_where_rule() {
    let multiples_of_ten = create_number_domain(0, 1_000, Some("value % 10 == 0"));
    assert_eq!(
        isolate_number(&multiples_of_ten, 990, |n| n > 255),
        ("260".into(), "260 or above".into())
    );
}

#[test]
fn date_is_minimized_to_the_first_failing_date() {
    let spec = toml::from_str("min = '1990-01-01'\nmax = '2099-12-31'").unwrap();
    let date_domain = Domain::new(&Spec::Date(spec), None).unwrap();
    let mut oracle = MockOracle::from_predicate(Some(&date_domain), |date| date > "2038-01-19");
    let result = block_on(isolate_failure(&Value::date("2077-07-07"), &date_domain, &mut oracle));
    assert_eq!(result.minimal, Value::date("2038-01-20"));
    assert_eq!(result.cause.to_string(), "Fails when the value is 2038-01-20 or later");
    assert!(result.cause.covers(&Value::date("2050-01-01"), &date_domain));
    assert!(!result.cause.covers(&Value::date("2038-01-19"), &date_domain));
}

#[test]
fn untestable_numbers_are_not_reported_as_failing() {
    let (initial_value, mut oracle) =
        (Value::number(7), MockOracle::new(None, |_| ProbeOutcome::Unknown));
    let result =
        block_on(isolate_failure(&initial_value, &create_number_domain(0, 99, None), &mut oracle));
    assert_eq!(
        result,
        IsolationResult { cause: Cause::from_value(&initial_value), minimal: initial_value }
    );
}

#[test]
fn cheap_oracle_is_probed_for_gaps_that_depend_on_low_digits_or_bits() {
    struct CheapOracle(fn(i64) -> bool);
    impl Oracle for CheapOracle {
        async fn test_candidate(&mut self, candidate: &Value) -> ProbeOutcome {
            to_outcome(self.0(candidate.as_str().unwrap().parse().unwrap()))
        }

        fn is_cheap(&self) -> bool {
            true
        }
    }
    let domain = create_number_domain(1, 1_000_000, None);
    for (oracle, width) in
        [(CheapOracle(|n| n % 10 != 1), 9), (CheapOracle(|n| n % 64 != 1), 63)].iter_mut()
    {
        for initial_value in [1_063, 77_777, 500_000] {
            let result = block_on(isolate_failure(&Value::number(initial_value), &domain, oracle));
            let first_value: i64 = result.minimal.as_str().unwrap().parse().unwrap();
            let range = format!("from {first_value} to {}", first_value + *width - 1);
            assert!(result.cause.to_string().ends_with(&range), "{}", result.cause);
        }
    }
}
