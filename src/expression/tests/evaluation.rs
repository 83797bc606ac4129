//! Tests of evaluation, branch distance and resource limits.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::expression::Expression;
use crate::expression::functions::FUNCTIONS;
use crate::expression::limits::{MAX_DEPTH, MAX_EDIT_DISTANCE_BYTES, MAX_SOURCE_BYTES};
use crate::model::error::Result;
use crate::model::value::{Value, Values};

fn make_values(value: Value) -> Values {
    Values::from_iter([("value", Some(value)), ("absent", None)])
}

fn evaluate_bool(source: &str, value: Value) -> Result<bool> {
    Expression::parse(source)?.holds(&make_values(value))
}

fn compute_distance(source: &str, value: Value) -> f64 {
    Expression::parse(source).unwrap().compute_distance(&make_values(value), &mut 0).unwrap()
}

#[test]
fn true_expressions_evaluate_to_true_and_their_negations_to_false() {
    let statements = [
        "0.1 + 0.2 == 0.3 && 3 * 0.5 == 1.5 && 2 == 2.0 && 7 / 2 == 3 && 7 / 2.0 == 3.5",
        "string(1234567890.123456789) == '1234567890.123456789' && -0.10000000000000000001 * 10 < -1",
        "0.1 < 0.10000000000000000001 && 0.1 != '0.10000000000000000001'",
        "-7 % 3 == -1 && 9223372036854775807 + 1 > 9223372036854775807 && 1e3 == 1000",
        "size(value) == 3 && byteSize(value) == 7 && utf16Size(value) == 4 && size(bytes(value)) == 7",
        "graphemeSize('e\\u0301') == 1 && nfc('e\\u0301') == 'é' && size(nfd('é')) == 2",
        "nfkc('ﬁ') == 'fi' && upper('ß') == 'SS' && lower('É') == 'é' && fold('Maß') == 'mass'",
        "trim(' a\\n') == 'a' && value.reverse() == '😀éa' && value.substring(1, 2) == 'é'",
        "value.indexOf('😀') == 2 && value.indexOf('z') == -1 && 'a,b'.split(',').join('') == 'ab'",
        "value.startsWith('a') && value.endsWith('😀') && value.contains('é') && 'aba'.count('a') == 2",
        "luhn('4539 1488 0343 6467') && !luhn(4539148803436468) && !luhn('') && digitSum(-129) == 12",
        "'42\\n' == 42 && '42' < 100 && 'abc' != 42 && 'true' == true && absent == null && absent != ''",
        "chars(value).exists_one(c, c == 'a') && codePoints(value).all(c, c > 96)",
        "[1, 2, 3].filter(n, n > 1).map(n, n * n) == [4, 9] && [1, 2].map(n, n > 1, -n) == [-2]",
        "json('{\"a\": [1.5]}').a[0] == 1.5 && has({'a': 1}.a) && !has({'a': 1}.b) && 2 in [1, 2]",
        "min(3, 1.5) == 1.5 && max([1, 4]) == 4 && sum([1, 2]) == 3 && abs(-2) == 2 && int(2.9) == 2",
        "round(2.5) == 3 && round(1.005, 2) == 1.01 && floor(-1.5) == -2 && ceil(1.2) == 2",
        "weekday('2024-02-29') == 4 && days('1970-01-11') == 10 && year(date('1/2/2003', '%d/%m/%Y')) == 2003",
        "!'٣'.matches(r'\\d') && '٣'.matches(r'^\\p{Nd}$') && 'a'.matches(r'[^\\p{Han}\\s]')",
        "(1 / 0 == 1 || true) && !(1 / 0 == 1 && false) && (size(value) > 1 ? true : 1 / 0 == 1)",
    ];
    for statement in statements {
        let (value, negation) = (Value::text("aé😀"), format!("!({statement})"));
        assert!(evaluate_bool(statement, value.clone()).unwrap(), "{statement}");
        assert!(!evaluate_bool(&negation, value.clone()).unwrap(), "{statement}");
        assert_eq!(compute_distance(statement, value.clone()), 0.0, "{statement}");
        assert!(compute_distance(&negation, value.clone()) > 0.0, "{statement}");
        let canonical_form = Expression::parse(statement).unwrap().to_canonical_string();
        assert!(evaluate_bool(&canonical_form, value).unwrap(), "{canonical_form}");
    }
}

#[test]
fn ill_formed_text_is_preserved_byte_for_byte() {
    let rule = r"upper(value) == b'A\xff' && !isUtf8(value) && value != 'a\ufffd'";
    assert!(evaluate_bool(rule, Value::text(b"a\xff".to_vec())).unwrap());
}

#[test]
fn errors_name_the_cause_and_suggest_a_fix() {
    let cases = [
        ("valeu > 1", "unknown variable `valeu`", "did you mean `value`?"),
        ("lunh(value)", "unknown function `lunh`", "did you mean `luhn`?"),
        ("len(value) > 1", "unknown function `len`", "size"),
        ("value = 1", "at character 7 (`= 1`): unexpected character `=`", "=="),
        ("'é' == value and true", "at character 14 (`and true`): expected an operator", "&&"),
        (r"value.matches('\d')", r"invalid escape sequence `\d`", "raw"),
        ("1 < value < 3", "cannot be chained", "&&"),
        ("value > 0.1111111111111111111111111111111", "28 for a decimal", ""),
        ("value >", "at character 8: expected an operand, but the expression ends", ""),
        ("value.matches('(')", "unclosed group", ""),
        ("size(value, 1) > 1", "takes 1", ""),
        ("value / 0 == 1", "division by zero", ""),
        ("value + 1", "6 is not a boolean", ""),
    ];
    for (source, message, help) in cases {
        let error = evaluate_bool(source, Value::number(5)).unwrap_err();
        assert!(error.to_string().contains(message), "{source}: {error}");
        assert!(error.get_help().unwrap_or_default().contains(help), "{source}: {error:?}");
    }
}

#[test]
fn a_date_that_does_not_sort_as_text_is_not_compared_as_text() {
    assert!(evaluate_bool("value < '2025-01-01'", Value::date("2024-12-31")).unwrap());
    assert!(evaluate_bool("value < '2025-01-01'", Value::date("31/12/2024")).is_err());
}

#[test]
fn distance_decreases_as_a_value_approaches_a_solution() {
    let assert_distance_decreases = |source: &str, values: Vec<Value>| {
        let distances: Vec<f64> =
            values.into_iter().map(|value| compute_distance(source, value)).collect();
        assert!(distances.is_sorted_by(|a, b| a > b), "{source}: {distances:?}");
        assert_eq!(distances.last(), Some(&0.0), "{source}");
    };
    let to_values = |texts: &[&str]| texts.iter().map(|text| Value::text(*text)).collect();
    let start = 999_999 * 1_000_003_i64;
    assert_distance_decreases(
        "value % 1000003 == 17",
        [500_000, 18, 17].map(|remainder| Value::number(start + remainder)).into(),
    );
    assert_distance_decreases(
        "luhn(value)",
        to_values(&["7992739871x", "79927398717", "79927398714", "79927398713"]),
    );
    assert_distance_decreases(
        "value.matches('[a-z]') && value.matches('[A-Z]') && value.matches('[0-9]') && value.matches('[!?]')",
        to_values(&["....", "a...", "aB..", "aB3.", "aB3!"]),
    );
    assert_distance_decreases(
        "value.matches('^[A-Z]{2}-[0-9]+$')",
        to_values(&["xxxxx", "Axxxx", "AB-xx", "AB-1x", "AB-12"]),
    );
    assert_distance_decreases("!value.matches('[0-9]')", to_values(&["123", "12x", "1xx", "xxx"]));
    assert_distance_decreases(
        "value.contains('abc')",
        to_values(&["xxxxx", "xaxxx", "xabxx", "xabcx"]),
    );
    assert_distance_decreases(
        "value == 'abc' || value == 'zzzzzzzz'",
        to_values(&["xxx", "axx", "abx", "abc"]),
    );
}

#[test]
fn nesting_is_accepted_up_to_the_limit_and_rejected_beyond_it() {
    let generators: [fn(usize) -> String; 5] = [
        |nesting_depth| format!("{}true{}", "(".repeat(nesting_depth), ")".repeat(nesting_depth)),
        |nesting_depth| {
            format!("{}1{} > 0", "abs(".repeat(nesting_depth), ")".repeat(nesting_depth))
        },
        |nesting_depth| format!("{}1{} != 0", "[".repeat(nesting_depth), "]".repeat(nesting_depth)),
        |nesting_depth| format!("{}1 > 0", "1+".repeat(nesting_depth)),
        |nesting_depth| format!("{}true", "false?true:".repeat(nesting_depth)),
    ];
    for generate_source in generators {
        assert!(evaluate_bool(&generate_source(MAX_DEPTH - 1), Value::number(1)).unwrap());
        for depth in [MAX_DEPTH * 2, 1400, MAX_SOURCE_BYTES] {
            let error = Expression::parse(&generate_source(depth)).unwrap_err();
            assert!(error.to_string().contains("limit"), "{error}");
        }
    }
}

#[test]
fn text_allocation_in_a_loop_is_limited() {
    let value = Value::text("a".repeat(100_000));
    let error = evaluate_bool("chars(value).all(c, value + c != '')", value).unwrap_err();
    assert!(error.to_string().contains("limit of 512 MiB"), "{error}");
}

#[test]
fn exponential_growth_of_lists_is_limited() {
    let repeat_map =
        |start: &str, body: &str| format!("{start}{}", format!(".map(x, {body})").repeat(22));
    for (source, limit_mib) in [
        (format!("size({}) > 0", repeat_map("[[value + 'a']]", "x + x")), "512 MiB"),
        (format!("{}.all(y, y == y)", repeat_map("[1]", "[x, x, x, x]")), "512 MiB"),
        (format!("[value + 'a'].all(x, size([{}]) > 0)", "x,".repeat(600)), "512 MiB"),
        (format!("join([{}], '') != ''", "value,".repeat(100)), "64 MiB"),
        (format!("size(chars(value{})) > 0", " + value".repeat(10)), "10000000 elements"),
    ] {
        let error =
            evaluate_bool(&source, Value::text("a".repeat(1_000_000))).unwrap_err().to_string();
        assert!(error.contains(&format!("limit of {limit_mib}")), "{error}");
    }
}

#[test]
fn a_regex_with_too_many_large_classes_is_rejected() {
    let error =
        Expression::parse(&format!("value.matches(r'{}')", r"\pL".repeat(400))).unwrap_err();
    assert!(error.to_string().contains("size limit"));
}

#[test]
fn contains_distance_compares_only_a_prefix_of_a_long_substring() {
    let distance =
        compute_distance(&format!("value.contains('{}')", "b".repeat(5_000)), Value::text("a"));
    assert_eq!(distance, MAX_EDIT_DISTANCE_BYTES as f64);
}

#[test]
fn the_manual_names_every_function() {
    let manual = include_str!("../../../docs/expressions.md");
    for function in FUNCTIONS {
        assert!(manual.contains(&format!("`{}(", function.name)), "{}", function.name);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1500, ..Config::default() })]

    #[test]
    fn any_token_sequence_is_rejected_or_has_distance_zero_exactly_when_true(
        source in r#"(value|absent|[0-3]|0\.5|'é'|true|size\(value\))( ?(<|<=|==|!=|&&|\|\||[-+*/%]|in|\?|:|[()\[\].,'"\\!é]){1,2} ?(value|absent|[0-3]|0\.5|'é'|false|\[1\]|luhn\(value\))){0,3}"#,
        number in -3..12,
    ) {
        if let Ok(rule) = Expression::parse(&source) {
            let values = make_values(Value::number(number));
            prop_assert_eq!(rule.holds(&values).ok() == Some(true), rule.compute_distance(&values, &mut 0).ok() == Some(0.0));
            prop_assert_eq!(Expression::parse(&rule.to_canonical_string()).unwrap().holds(&values).ok(), rule.holds(&values).ok());
        }
    }
}
