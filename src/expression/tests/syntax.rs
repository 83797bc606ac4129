//! Tests of the lexer and parser, through the canonical form of an expression.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::expression::Expression;
use crate::expression::limits::MAX_DEPTH;

#[track_caller]
fn assert_canonical_forms(cases: &[(&str, &str)]) {
    for (source, expected) in cases {
        assert_eq!(Expression::parse(source).unwrap().to_canonical_string(), *expected, "{source}");
    }
}

#[test]
fn number_literals_have_a_stable_canonical_form() {
    assert_canonical_forms(&[
        ("[007, 0x1F, -0x1f, 1u, 0xFFU, - 1]", "[7, 31, -31, 1, 255, -1]"),
        ("-9223372036854775808", "-9223372036854775808"),
        ("18446744073709551615u", "18446744073709551615"),
        ("[1.50, .5, 1e3, 2.5E-3, 2.0]", "[1.5, 0.5, 1000.0, 0.0025, 2.0]"),
        ("-0.10000000000000000001", "-0.10000000000000000001"),
        ("1.00000000000000000001e-1", "0.1"),
        ("0.10000000000000000001.abs()", "abs(0.1)"),
        ("0x1e+5", "30 + 5"),
        ("1.size()", "size(1)"),
    ]);
}

#[test]
fn string_literals_decode_every_quote_style_and_escape() {
    assert_canonical_forms(&[
        (r#"'\a\b\f\n\r\t\v\\\'\"\`\?'"#, r#""\u0007\b\f\n\r\t\u000b\\'\"`?""#),
        (r"'\xe9\XE9\351\u00e9\U0001F600'", r#""éééé😀""#),
        (r"b'\xff\377é'", r#"b"\xff\xff\xc3\xa9""#),
        (r#"[r'\d\', R"\n", bR'\x']"#, r#"["\\d\\", "\\n", b"\\x"]"#),
        ("'''a''b\r\nc\r'''", r#""a''b\nc\n""#),
        (r#"["", """""", """"a\""""]"#, r#"["", "", "\"a\""]"#),
        ("'//' // comment\n + b", r#""//" + b"#),
    ]);
}

#[test]
fn operators_follow_cel_precedence_and_associativity() {
    assert_canonical_forms(&[
        ("(a || (b && (c == (d + (e * (-f))))))", "a || b && c == d + e * -f"),
        ("(a - b) - (c - d) / e % f", "a - b - (c - d) / e % f"),
        ("a == b in c != d", "((a == b) in c) != d"),
        ("a ? b : (c ? d : e)", "a ? b : c ? d : e"),
        ("(a && b) && (c && d)", "a && b && c && d"),
        ("[!!a, !!!a, --a, --1, !-1, -a.b]", r#"[a, !a, a, 1, !-1, -a["b"]]"#),
        ("[[,], {,}, [1,], {1: 2,}]", "[[], {}, [1], {1: 2}]"),
    ]);
}

#[test]
fn macros_are_normalized_and_bind_their_variable() {
    assert_canonical_forms(&[
        ("has(a.if)", r#""if" in a"#),
        ("a.existsOne(x, x)", "a.exists_one(x, x)"),
        ("a.map(x, x > 1, -x)", "a.filter(x, x > 1).map(x, -x)"),
        ("a.map(x, x)", "a"),
    ]);
    let expression = Expression::parse("b.all(x, x.all(b, b > a)) && x").unwrap();
    assert_eq!(expression.variables(), ["b", "a", "x"]);
}

#[test]
fn syntax_errors_name_the_position_and_the_cause() {
    for (source, position, cause) in [
        ("", 1, "expected an operand"),
        ("'é' é", 5, "unexpected character `é`"),
        ("(a", 3, "expected `)`"),
        ("size(a,)", 8, "expected an operand"),
        ("a ? b ? c : d : e", 7, "expected `:`"),
        ("-!a", 2, "expected an operand"),
        ("a.in", 3, "expected an identifier"),
        ("a + if", 5, "`if` is a reserved word"),
        ("Message{}", 8, "expected an operator"),
        ("a + 'b\n'", 5, "unterminated string"),
        (r"'\ud800'", 1, r"invalid escape sequence `\ud800`"),
        (r"b'\u0041'", 1, r"invalid escape sequence `\u`"),
        ("9223372036854775808", 1, "out of range"),
        ("1e400", 1, "exceeds the limit"),
        ("has(a['b'])", 1, "field selection"),
        ("a.all(1, true)", 7, "loop variable"),
        ("a.matches(b)", 3, "string literal"),
    ] {
        let error = Expression::parse(source).unwrap_err().to_string();
        let actual_position = error.split([' ', ':']).find_map(|word| word.parse::<usize>().ok());
        assert_eq!(actual_position, Some(position), "{source}: {error}");
        assert!(error.contains(cause), "{source}: {error}");
    }
}

#[test]
fn the_deepest_and_longest_expressions_do_not_overflow_the_stack() {
    let nested_source =
        format!("{}a{}", "a || a && !size(".repeat(MAX_DEPTH), ")".repeat(MAX_DEPTH));
    for source in [nested_source, "!".repeat(16_001) + "a", "a||".repeat(5_000) + "a"] {
        assert!(Expression::parse(&source).unwrap().to_canonical_string().contains('a'));
    }
    for suffix in [".b", "[0]", ".size()", "==a", ".map(x,x)"] {
        let error = Expression::parse(&format!("a{}", suffix.repeat(1_500))).unwrap_err();
        assert!(error.to_string().contains("limit of 48"), "{error}");
    }
}

fn generate_sources() -> impl Strategy<Value = String> {
    let leaves = ["a", "x", "1", "0x2u", "1.50", "2e3", r"'é\n'", r"b'\xff'", "true", "null"];
    let templates = [
        "(L) || (R)",
        "(L) && (R)",
        "(L) != (R)",
        "(L) in (R)",
        "(L) - (R)",
        "(L) % (R)",
        "(L) ? (R) : a",
        "!(L)",
        "-[L][R]",
        "{L: R}.key",
        "has((L).key)",
        "(L).contains(R)",
        "(L).exists(x, R)",
        "(L).map(x, R, x + 1)",
    ];
    select(leaves.to_vec()).prop_map(String::from).prop_recursive(
        4,
        16,
        2,
        move |operand_strategy| {
            (select(templates.to_vec()), operand_strategy.clone(), operand_strategy).prop_map(
                |(template, left, right)| template.replace('L', &left).replace('R', &right),
            )
        },
    )
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 300, ..Config::default() })]

    #[test]
    fn the_canonical_form_parses_to_the_same_tree(source in generate_sources()) {
        let expression = Expression::parse(&source).unwrap();
        let reparsed_expression = Expression::parse(&expression.to_canonical_string()).unwrap();
        prop_assert_eq!(format!("{:?}", reparsed_expression.root()), format!("{:?}", expression.root()));
    }
}
