//! Tests of pattern partitions, with the `regex` crate as the reference.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use super::{
    assert_contains_all, assert_rejected, create_seeded_config, format_values, parse_domain,
    sample_strings, sample_values, try_parse_domain,
};
use crate::expression::Expression;
use crate::generate::Population;
use crate::model::value::{Value, Values};

fn generate_patterns() -> impl Strategy<Value = String> {
    let leaf = select(&["a", "b", "[ab]", "[a-c]", "(?i:b)", "", "-", r"\b", "^", "$"][..])
        .prop_map(String::from);
    leaf.prop_recursive(3, 10, 3, |subpattern| {
        let quantifier = select(&["?", "*", "+", "{2}", "{0,2}", "{2,}", "{0}"][..]);
        prop_oneof![
            (subpattern.clone(), subpattern.clone())
                .prop_map(|(left_pattern, right_pattern)| format!("{left_pattern}{right_pattern}")),
            (subpattern.clone(), subpattern.clone()).prop_map(
                |(left_pattern, right_pattern)| format!("({left_pattern}|{right_pattern})")
            ),
            (subpattern, quantifier)
                .prop_map(|(left_pattern, quantifier)| format!("({left_pattern}){quantifier}")),
        ]
    })
}

proptest! {
    #![proptest_config(create_seeded_config(150))]

    #[test]
    fn membership_equals_matching_in_the_regex_crate(pattern in generate_patterns(), texts in prop::collection::vec("[abcB-]{0,4}", 30)) {
        let regex = regex::Regex::new(&format!("^(?:{pattern})$")).unwrap();
        let Ok(domain) = try_parse_domain(&format!("pattern = '{pattern}'")) else {
            prop_assert!(!texts.iter().any(|text| regex.is_match(text)));
            return Ok(());
        };
        let values = sample_values(&domain, 5).into_iter().chain([domain.find_simplest_value().unwrap(), domain.generate_simple_value(99).unwrap()]);
        for text in format_values(values) {
            prop_assert!(regex.is_match(&text), "{text:?}");
        }
        for text in texts {
            prop_assert_eq!(domain.contains(&Value::text(text.clone())), regex.is_match(&text), "{:?}", text);
        }
    }
}

#[test]
fn a_small_or_uniform_pattern_is_counted_and_sampled_without_replacement() {
    for (pattern, member_count) in
        [("(a|ab)(b|)", 3), (r"\d{1,3}", 1110), (r"(GB|FR)-[A-Z]\d{4}", 520_000)]
    {
        let domain = parse_domain(&format!("pattern = '{pattern}'"));
        assert_eq!(domain.compute_population(), Population::Exact(member_count), "{pattern}");
        assert!(
            sample_values(&domain, member_count.min(2000) as u64).iter().all_unique(),
            "{pattern}"
        );
    }
    assert_eq!(parse_domain("pattern = '[a-z]{1,8}'").deck_size(), None);
    assert_eq!(parse_domain("pattern = 'a+'").compute_population(), Population::Unbounded);
}

#[test]
fn shorthand_classes_generate_only_characters_that_every_engine_matches() {
    let generate_text =
        |pattern: &str| sample_strings(&format!("pattern = '{pattern}{{3000}}'"), 1).remove(0);
    assert!(generate_text(r"\d").chars().all(|c| c.is_ascii_digit()));
    assert!(generate_text("(?i)[j-t]").is_ascii());
    assert!(!generate_text(r"\W").contains(char::is_alphanumeric));
    assert!(!generate_text("(?i)[^a]").contains(['a', 'A']));
    assert!(!generate_text(".").contains(char::is_control) && !generate_text(".").is_ascii());
}

#[test]
fn a_long_repetition_of_a_large_class_is_supported() {
    let domain = parse_domain(r"pattern = '\p{L}{20000}'");
    assert!(domain.contains(&sample_values(&domain, 1)[0]));
}

#[test]
fn a_nested_repetition_scans_a_long_text_once() {
    let domain = parse_domain("pattern = '([a-z]+-|[a-z])+'");
    let long_text = "a".repeat(65_536);
    assert!(domain.contains(&Value::text(long_text.as_str())));
    assert!(!domain.contains(&Value::text(long_text + "--")));
}

#[test]
fn nested_repetitions_match_as_in_the_regex_crate() {
    let quantifiers = ["*", "+", "?", "{2}", "{1,2}", "{2,}"];
    let texts =
        (0..=6).flat_map(|len| std::iter::repeat_n(['a', 'b'], len).multi_cartesian_product());
    let texts = texts.map(String::from_iter).collect_vec();
    for (inner_quantifier, middle_quantifier, outer_quantifier) in
        itertools::iproduct!(quantifiers, quantifiers, quantifiers)
    {
        let pattern = format!("((a{inner_quantifier}b){middle_quantifier}a|b){outer_quantifier}");
        let regex = regex::Regex::new(&format!("^(?:{pattern})$")).unwrap();
        let domain = parse_domain(&format!("pattern = '{pattern}'"));
        for text in &texts {
            let is_member = domain.contains(&Value::text(text.as_str()));
            assert_eq!(is_member, regex.is_match(text), "{pattern} on {text}");
        }
    }
}

#[test]
fn a_pattern_has_boundary_out_of_range_and_problem_values() {
    let domain = parse_domain(r"pattern = '[A-C]{2,4}-\d'");
    assert_contains_all(
        domain.list_boundary_values(),
        &["AA-1", "AAAA-1", "AAA-1", "AA-0", "CCCC-9"],
    );
    assert_contains_all(domain.list_out_of_range_values(), &["AA-", "AA-11", "AA-1\n", ""]);
    assert_contains_all(
        parse_domain("pattern = '[ -~]{1,9}@x'").list_problem_values(),
        &["a'@x", " a@x", "a%41a@x"],
    );
    assert!(
        parse_domain("pattern = 'id-[a-z]+'")
            .list_boundary_values()
            .iter()
            .any(|value| value.bytes().len() == 256)
    );
}

#[test]
fn an_invalid_or_unsatisfiable_pattern_is_rejected() {
    assert_rejected("pattern = 'ab(c'", "unclosed group at character 3");
    assert_rejected("pattern = '(?=a)b'", "look-around");
    assert_rejected("pattern = 'a^b'", "matches no string");
    assert_rejected(r"pattern = 'a\bé'", "matches no string");
    assert_rejected("pattern = '[a&&b]'", "`[a&&b]` is empty");
    assert_rejected("pattern = '((a{9999}){9999}){9999}'", "over the limit");
}

#[test]
fn generated_values_satisfy_matches() {
    for pattern in [
        r"[aé]\b[bé -]",
        r"[aé-]{1,9}\b[bé -]{1,9}",
        r"[é-]\B[é-]x*",
        r"[aé ]+\<[a-z]+\>[é ]",
        "(?i)[a-c--B]{1,12}",
        "(?-u).{1,3}",
    ] {
        let domain = parse_domain(&format!("pattern = '{pattern}'"));
        let rule = Expression::parse(&format!("matches(value, r'^(?:{pattern})$')")).unwrap();
        for value in sample_values(&domain, 60).into_iter().chain(domain.list_boundary_values()) {
            let values = Values::from_iter([("value", Some(value))]);
            assert!(rule.holds(&values).unwrap(), "{pattern}: {values:?}");
        }
    }
}

#[test]
fn a_word_boundary_must_exist_for_both_ascii_and_unicode_word_characters() {
    let domain = parse_domain(r"pattern = '[aé]\b[bé—]'");
    assert_eq!(domain.compute_population(), Population::Exact(1));
    for (text, is_member) in [("a—", true), ("aé", false), ("éb", false), ("é—", false)] {
        assert_eq!(domain.contains(&Value::text(text)), is_member, "{text}");
    }
}

#[test]
fn a_ranked_pattern_keeps_case_variants_that_are_newer_than_the_regex_crate() {
    let domain = parse_domain("pattern = '(?i)ß'");
    assert_eq!(domain.compute_population(), Population::Exact(3));
    assert!(domain.contains(&Value::text("\u{1DF95}")));
}
