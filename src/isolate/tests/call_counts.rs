//! Snapshots of the result and call count of each search over a range of faults and partitions. In
//! a manual session each call is one test for the tester, so any increase must be visible in
//! review.

use std::fmt::Write;

use super::*;
use crate::unicode::{Unit, escape_and_truncate};

type Fault = (&'static str, fn(&str) -> bool);

fn measure_length(text: &str, unit: Unit) -> usize {
    unit.measure(text.as_bytes())
}

const TEXT_FAULTS: &[Fault] = &[
    ("a quote", |candidate| candidate.contains('\'')),
    ("either of two signs", |candidate| candidate.contains(['<', '\u{2039}'])),
    ("upper case", |candidate| candidate.chars().any(char::is_uppercase)),
    ("three bytes", |candidate| candidate.chars().any(|c| c.len_utf8() == 3)),
    ("a sign first", |candidate| candidate.starts_with(|c: char| c.is_ascii_punctuation())),
    ("a digit last", |candidate| candidate.ends_with(|c: char| c.is_ascii_digit())),
    ("a space inside", |candidate| candidate.trim().contains(' ')),
    ("no letter", |candidate| !candidate.contains(char::is_alphabetic)),
    ("two digits in a row", |candidate| {
        candidate.as_bytes().windows(2).any(|window| window.iter().all(u8::is_ascii_digit))
    }),
    ("three signs anywhere", |candidate| {
        candidate.matches(|c: char| c.is_ascii_punctuation()).count() >= 3
    }),
    ("a quote and no digit", |candidate| {
        candidate.contains('\'') && !candidate.contains(|c: char| c.is_ascii_digit())
    }),
    ("a sign in fifth place", |candidate| {
        candidate.chars().nth(4).is_some_and(|c| c.is_ascii_punctuation())
    }),
    ("over 20 bytes", |candidate| candidate.len() > 20),
    ("over 20 units", |candidate| measure_length(candidate, Unit::Utf16) > 20),
    ("9 to 11 code points", |candidate| (9..=11).contains(&candidate.chars().count())),
    ("under 7 bytes", |candidate| candidate.len() < 7),
    ("5 or 6 past a block of 8", |candidate| matches!(candidate.len() % 8, 5 | 6)),
    ("a multiple of 7 bytes", |candidate| {
        !candidate.is_empty() && candidate.len().is_multiple_of(7)
    }),
    ("a cut at byte 16", |candidate| candidate.len() > 16 && !candidate.is_char_boundary(16)),
    ("a cut at every 6 bytes", |candidate| {
        (6..candidate.len()).step_by(6).any(|offset| !candidate.is_char_boundary(offset))
    }),
    ("a quote in over 24 bytes", |candidate| candidate.contains('\'') && candidate.len() > 24),
    ("over 60 bytes when escaped", |candidate| candidate.escape_default().count() > 60),
];

const PARTITIONS: &[(&str, &str)] = &[
    ("[ -~]", "0..40"),
    (r"[ -~\xA0-\xFF\p{Greek}\x{2039}\x{4E00}-\x{4E7F}\x{1F600}-\x{1F63F}]", "1..90"),
    (r"[ -~\xE0-\xFF\x{4E00}-\x{4E1F}]", "6..30"),
    (r"[\x{410}-\x{44F}\x{4E00}-\x{4E3F}\x{10400}-\x{1043F}]", "1..30"),
];

#[test]
fn text_results_and_call_counts_match_snapshot() {
    let mut table = String::new();
    for (chars, length) in PARTITIONS {
        let domain = create_text_domain(chars, length);
        writeln!(table, "{chars} {length}").unwrap();
        for (name, is_failing) in TEXT_FAULTS {
            let mut sampler = domain.dealer(1, name);
            let mut values = (0..400).map(|case_index| sampler.draw(case_index).unwrap().value);
            let Some(initial_value) = values.find(|value| is_failing(value.as_str().unwrap()))
            else {
                continue;
            };
            let IsolationRun {
                minimal: minimal_input,
                cause,
                minimization_call_count,
                explanation_call_count,
            } = run_isolation(&domain, initial_value.as_str().unwrap(), is_failing);
            let minimal_input = escape_and_truncate(&minimal_input, 30);
            writeln!(
                table,
                "  {name}: {minimization_call_count} + {explanation_call_count} calls, \"{minimal_input}\"\n    {cause}"
            )
            .unwrap();
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn number_results_and_call_counts_match_snapshot() {
    type Fault = (&'static str, i64, fn(i64) -> bool);
    let faults: [Fault; 7] = [
        ("from 256", 900, |n| n >= 256),
        ("below 0", -90, |n| n < 0),
        ("the last", 1_000, |n| n == 1_000),
        ("the first", -100, |n| n == -100),
        ("-20 to 700", 650, |n| (-20..=700).contains(&n)),
        ("all but 300 to 400", 50, |n| !(300..=400).contains(&n)),
        ("from 250 but 600 to 800", 300, |n| n >= 250 && !(600..=800).contains(&n)),
    ];
    let mut table = String::new();
    for (rule, (name, initial_value, is_failing)) in
        itertools::iproduct!([None, Some("value % 10 == 0")], faults)
    {
        let domain = ordered::create_number_domain(-100, 1_000, rule);
        let mut oracle =
            MockOracle::from_predicate(Some(&domain), |digits| is_failing(digits.parse().unwrap()));
        let IsolationResult { minimal: minimal_input, cause } =
            block_on(isolate_failure(&Value::number(initial_value), &domain, &mut oracle));
        let (minimal_input, call_count) =
            (minimal_input.as_str().unwrap(), oracle.candidates.len());
        assert!(is_failing(minimal_input.parse().unwrap()));
        writeln!(
            table,
            "{name}, {}: {call_count} calls, {minimal_input}\n  {cause}",
            rule.unwrap_or("any")
        )
        .unwrap();
    }
    insta::assert_snapshot!(table);
}

#[test]
fn sweep_results_and_call_counts_match_snapshot() {
    let faults: [Fault; 8] = [
        ("none", |_| false),
        ("two signs", |candidate| candidate.contains(['&', '\u{3A9}'])),
        ("a space first", |candidate| candidate.starts_with(' ')),
        ("a pair", |candidate| candidate.contains("\u{3B1}\u{3B2}")),
        ("over 100 bytes", |candidate| candidate.len() > 100),
        ("over 5 code points", |candidate| candidate.chars().count() > 5),
        ("Cyrillic", |candidate| candidate.contains(|c| ('\u{400}'..='\u{4FF}').contains(&c))),
        ("a range", |candidate| candidate.contains(|c| ('\u{123}'..='\u{321}').contains(&c))),
    ];
    let mut table = String::new();
    for (length, (name, is_failing)) in itertools::iproduct!(["1..2000", "3..40"], faults) {
        let domain = create_text_domain(r"[\x00-\x{7FF}]", length);
        let result = block_on(sweep_characters(
            &domain,
            &[],
            None,
            &mut MockOracle::from_predicate(Some(&domain), is_failing),
        ));
        writeln!(table, "{name}, {length}: {} calls, {result}", result.call_count).unwrap();
        for (_, cause) in &result.failures {
            writeln!(table, "  {cause}").unwrap();
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn max_length_results_and_call_counts_match_snapshot() {
    let mut table = String::new();
    for (length, limit) in itertools::iproduct!(["1..40", "5..3000"], [7, 40, 41, 900]) {
        let mut oracle = MockOracle::from_predicate(None, |text| text.len() > limit);
        let result =
            block_on(find_max_length(&create_text_domain("[a-zé]", length), &mut oracle)).unwrap();
        assert_eq!(result.length, limit);
        writeln!(table, "{length}: {} calls. {result}", oracle.candidates.len()).unwrap();
    }
    insta::assert_snapshot!(table);
}
