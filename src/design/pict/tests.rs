//! Tests the parsing of PICT models and the rows that their constraints allow.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const PARAMETERS: &str = "A: 1, 2, 3\nB: x, y|why, ~z\nC: 2, 3.0\n";

fn parse_model(text: &str) -> Result<PictModel> {
    PictModel::parse(text, "model.txt", Syntax::default(), None)
}

fn enumerate_rows() -> impl Iterator<Item = Vec<usize>> {
    [0..3, 0..3, 0..2].into_iter().multi_cartesian_product()
}

fn list_allowed_rows(constraints: &str) -> Vec<Vec<usize>> {
    let model = parse_model(&format!("{PARAMETERS}{constraints}")).unwrap().model;
    assert_eq!(model.parameters.len(), 3);
    enumerate_rows()
        .filter(|row| {
            model.constraints.iter().all(|constraint| constraint.formula.is_satisfied_by(row))
        })
        .collect()
}

#[test]
fn each_constraint_form_allows_the_expected_rows() {
    type RowPredicate = fn(usize, usize, usize) -> bool;
    let cases: [(&str, RowPredicate); 12] = [
        (r#"IF [A] = 1 THEN [b] = "X";"#, |a, b, _| a != 0 || b == 0),
        (r#"if[A]>=2then[B]<"y"else[C]<>3;"#, |a, b, c| if a >= 1 { b == 0 } else { c == 0 }),
        ("[A] < [C];", |a, _, c| a + 1 < c + 2),
        ("NOT [A] = [C];", |a, _, c| a + 1 != c + 2),
        ("NOT [A] IN {1, 3};", |a, _, _| a == 1),
        (r#"[B] NOT IN {"x"} AND [B] NOT LIKE "?*z";"#, |_, b, _| b != 0),
        ("[A] = 1 OR [A] = 2 AND [C] = 2;", |a, _, c| a == 0 || (a == 1 && c == 0)),
        ("NOT [A] = 1 AND [C] = 2;", |a, _, c| a != 0 && c == 0),
        ("IF IsNegative(B) THEN [A] = 3;", |a, b, _| b != 2 || a == 2),
        ("IF IsPositive() THEN [A] = 3;", |a, b, _| b == 2 || a == 2),
        ("IF\n # why\n [A] = 1\r\nTHEN [C] = 2; [A] <> 2;\n#", |a, _, c| a == 2 || a + c == 0),
        (r#"[B] <> "why";"#, |_, _, _| true),
    ];
    for (text, is_allowed) in cases {
        let expected =
            enumerate_rows().filter(|row| is_allowed(row[0], row[1], row[2])).collect_vec();
        assert_eq!(list_allowed_rows(text), expected, "{text}");
    }
}

#[test]
fn an_invalid_model_is_rejected_with_a_specific_error() {
    for (suffix, expected) in [
        ("[Aa] = 1;", "unknown parameter `Aa`"),
        (r#"[A] = "1";"#, "is numeric"),
        ("[B] = 1;", "has text values"),
        ("[A] = [B];", "is numeric"),
        ("[A] = [a];", "with itself"),
        ("[A] = 1", "expected `;`"),
        (r#"[B] = "x;"#, "no closing"),
        (r#"[B] = "\x";"#, "unknown escape"),
        ("IF [A] = 1 [C] = 2;", "expected `THEN`"),
        ("[A] = 1;\nD: 1, 2", "square brackets"),
        ("[A] = 1; # why\n[C] = 2;", "a comment cannot follow"),
        ("IF [A] = 1 # why\nTHEN [C] = 2;", "a comment cannot follow"),
        (r#"IF A = 1 THEN B = "x:y";"#, "square brackets"),
        ("IF A IN {1, 2}\nTHEN C = 2;", "square brackets"),
        ("A <> 1 OR C = 2;", "square brackets"),
        ("{A, B} @ 3", "more than the number"),
        ("{A, B} 2", "not a sub-model"),
        ("a: 1", "two parameters"),
        ("D: ~1", "only negative"),
        ("D", "no values"),
        ("D: 1\0, 2", "NUL"),
        ("\x1b[32m# A comment, in green\x1b[0m", "control character"),
        ("\u{feff}D: 1, 2", "control character"),
        (&format!("{}[A] = 1;", "(".repeat(100_000)), "nesting"),
    ] {
        let error = parse_model(&format!("{PARAMETERS}{suffix}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{suffix}: {error}");
    }
}

#[test]
fn reused_values_count_towards_the_limit_of_a_model() {
    let copies = (0..30).map(|copy_index| format!("P{copy_index}: <A>\n")).join("");
    let error = parse_model(&format!("A: {}\n{copies}", (0..9_000).join(","))).unwrap_err();
    assert!(error.to_string().contains("values in total"), "{error}");
}

#[test]
fn a_title_line_semicolons_and_a_trailing_comma_produce_warnings() {
    for (line, expected) in
        [("Printers, all sites", "no colon"), ("D: 1; 2", "/d:;"), ("D: 1, 2,", "empty value")]
    {
        let warnings = parse_model(&format!("{line}\n{PARAMETERS}")).unwrap().warnings;
        assert!(matches!(&warnings[..], [warning] if warning.contains(expected)), "{warnings:?}");
    }
    assert!(parse_model("A, 1, 2\nB, x;y, z").unwrap().warnings.is_empty());
}

#[test]
fn a_duplicate_value_and_a_trailing_comment_produce_warnings() {
    for (line, expected) in [
        ("OS: Windows (10), Windows (11)", "`Windows` more than once; a number in brackets"),
        ("OS: a, b, a", "`a` more than once"),
        ("OS: a | b, b", "`b` more than once"),
        ("OS: a, b # for now", "on its own line"),
    ] {
        let warnings = parse_model(&format!("{line}\n{PARAMETERS}")).unwrap().warnings;
        assert!(matches!(&warnings[..], [warning] if warning.contains(expected)), "{warnings:?}");
    }
    assert!(parse_model("A: 1, ~1, a, A\nIf a > b: C#, No. #2").unwrap().warnings.is_empty());
}

#[test]
fn values_support_aliases_weights_negative_prefixes_and_reuse() {
    let pict = parse_model("OS, ~ a | b (3), f(x), (2)\nOther: <os>, <none>").unwrap();
    let levels = pict.model.parameters[1].values.iter();
    assert_eq!(
        levels
            .map(|level_index| (
                level_index.name.as_str(),
                level_index.weight,
                level_index.is_negative
            ))
            .collect_vec(),
        [("a", 3, true), ("f(x)", 1, false), ("", 2, false), ("<none>", 1, false)]
    );
    assert_eq!(pict.get_level_names(1, 0), ["a", "b"]);
}

#[test]
fn a_parameter_with_its_own_order_adds_groups_of_that_size() {
    let groups = parse_model(&format!("{PARAMETERS}D @ 3: p, q")).unwrap().model.groups;
    let sets = groups.iter().map(|group| &group.parameters[..]).collect_vec();
    assert_eq!(sets, [[0, 1, 3], [0, 2, 3], [1, 2, 3]]);
}

/// Generates the text of a constraint, and its result for each row of `enumerate_rows()`.
fn generate_constraint() -> impl Strategy<Value = (String, Vec<bool>)> {
    let leaf = (1..=3usize, any::<bool>()).prop_map(|(n, is_less_than)| match is_less_than {
        true => (format!("[A] < {n}"), enumerate_rows().map(|row| row[0] + 1 < n).collect_vec()),
        false => {
            (format!("[C] in {{{n}}}"), enumerate_rows().map(|row| row[2] + 2 == n).collect_vec())
        }
    });
    leaf.prop_recursive(4, 16, 2, |inner_strategy| {
        (inner_strategy.clone(), inner_strategy, 0..3).prop_map(
            |((a, left), (b, right), operator)| {
                let pairs = left.into_iter().zip(right);
                match operator {
                    0 => (format!("({a}\nOR {b})"), pairs.map(|(a, b)| a || b).collect()),
                    1 => (format!("{a} and {b}"), pairs.map(|(a, b)| a && b).collect()),
                    _ => (format!("NOT ({a})"), pairs.map(|(a, _)| !a).collect()),
                }
            },
        )
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nested_constraints_match_their_truth_tables((text, is_satisfied) in generate_constraint()) {
        let expected = enumerate_rows().zip(is_satisfied).filter(|(_, is_satisfied)| *is_satisfied).map(|(row, _)| row);
        prop_assert_eq!(list_allowed_rows(&format!("{text};")), expected.collect_vec());
    }

    #[test]
    fn arbitrary_text_is_parsed_or_rejected_with_the_file_name(
        text in r#"(IF|NOT|THEN|IN|LIKE|IsNegative|\[A\]|\[B\]|[\[\](){}<>=;,:@|~#"\\é1 \n\r]){0,24}"#
    ) {
        match parse_model(&format!("{PARAMETERS}{text}")) {
            Ok(pict) => prop_assert!(pict.model.parameters.len() >= 3),
            Err(error) => {
                let report = format!("{:?}", miette::Report::new(error));
                prop_assert!(report.contains("model.txt"), "{}", report);
            }
        }
    }
}
