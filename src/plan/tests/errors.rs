//! The message and source span of each error in a plan.

use miette::Diagnostic;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::fixtures::{SIGNUP, parse_plan};
use crate::model::observation::Expected;

#[test]
fn each_error_has_a_span_and_help() {
    for (old_text, new_text, expected_span_text, expected_message) in [
        ("length =", "lenght =", "lenght", "did you mean `length`?"),
        ("[target]", "[Target]", "Target", "did you mean `target`?"),
        ("\"reject\"", "\"rejet\"", "\"rejet\"", "did you mean `reject`?"),
        ("\"Latin\"", "\"Latn1\"", "Latn1", "unknown"),
        ("{age}", "{aeg}", "{aeg}", "did you mean `age`?"),
        ("\"Solaris\" ||", "\"Solars\" ||", "Solars", "did you mean `Solaris`?"),
        ("when = 'client", "when = 'clint", "clint", "did you mean `client`?"),
        ("os != \"Solaris\"", "age > 18", "age > 18", "goes in `conditions`"),
        ("client == \"web\"']", "false', 'os == \"Solaris\"']", "false", "contradict"),
        ("min = 18", "min = 180", "min = 180", "greater than"),
        ("example = 30", "where = 'valeu > 1'", "valeu", "did you mean `value`?"),
        ("example = 30", "pattern = 'a'", "'a'", "both `number` and `pattern`"),
        ("example = \"Edge\"", "example = \"Egde\"", "Egde", "did you mean `Edge`?"),
        ("example = \"Edge\"", "conditions = 'age > 1'", "conditions", "at the top"),
        ("example = \"Edge\"", "text = {}", "text", "key of a partition"),
        ("[\"O'Brien\"]", "'names.txt'", "names.txt", "{ file = 'names.txt' }"),
        ("[\"O'Brien\"]", "[{ hex = 'fg' }]", "'fg'", "invalid hex"),
        ("\"gui\", \"web\"", "\"web\", \"web\"", "\"web\", \"web\"", "twice"),
        ("\"[a-z]\"", r#""[\p{L}]""#, "", "single quotes"),
        ("[target]", "goal.confidence = 95\n[target]", "95", "write 0.95"),
        ("[target]", "combine.strength = 7\n[target]", "7", "from 1 to 6"),
        ("[target]", "combine.groups = [{ fields = ['OS'] }]\n[target]", "'OS'", "`os`"),
        (
            "[target]",
            "combine.include = [{ client = 'gui', browser = 'Edge' }]\n[target]",
            "'gui'",
            "no valid",
        ),
        ("[target]", "conditions = 'age > 40'\n[target]", "age > 40", "`example`"),
    ] {
        let text = SIGNUP.replacen(old_text, new_text, 1);
        let error = parse_plan(&text).map(drop).expect_err(new_text);
        let message = format!("{error} {}", error.get_help().unwrap_or_default());
        assert!(message.contains(expected_message), "{new_text}: {message}");
        let label = error.labels().unwrap().next().unwrap();
        let span_text = &text[label.offset()..][..label.len()];
        assert!(span_text.contains(expected_span_text), "{new_text}: {label:?}");
        let find_line = |offset: usize| text[..offset].matches('\n').count();
        assert_eq!(
            find_line(label.offset()),
            find_line(SIGNUP.find(old_text).unwrap()),
            "{new_text}"
        );
    }
}

#[test]
fn typographic_quotes_and_spaces_get_specific_help() {
    for text in ["name = “x”", "name =\u{A0}'x'", "name\u{A0}= 'x'"] {
        let error = parse_plan(text).unwrap_err();
        assert!(error.get_help().is_some_and(|help| help.contains("ASCII quotes")), "{text}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_corrupted_plan_parses_or_fails_with_a_span_in_its_text(
        offset in 0..SIGNUP.len() - 8,
        deleted_length in 0..8_usize,
        inserted_text in r#"[-\[\]{}=,."'\n09é]{0,2}"#,
    ) {
        let text = format!("{}{inserted_text}{}", &SIGNUP[..offset], &SIGNUP[offset + deleted_length..]);
        match parse_plan(&text) {
            Ok(plan) => {
                let expectation = plan.as_classifier().classify_values(plan.baseline.values());
                prop_assert_eq!(expectation.expected, Expected::Accept);
            }
            Err(error) => {
                let label = error.labels().unwrap().next().unwrap();
                prop_assert!(label.offset() + label.len() <= text.len());
            }
        }
    }
}
