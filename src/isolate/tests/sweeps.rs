//! Tests that sweeps find exactly the failing characters within their call limits.

use super::*;
use crate::model::cause::MatchPosition;

/// Unicode planes 0 and 1: enough characters for every batch size, and few enough to iterate
/// quickly.
const TWO_PLANES: &str = r"[\x00-\x{1FFFF}]";
const FIRST_4096_CHARS: &str = r"[\x00-\x{FFF}]";

fn run_sweep(chars: &str, is_failing: impl Fn(&str) -> bool) -> SweepResult {
    let domain = create_text_domain(chars, "1..20000");
    block_on(sweep_characters(
        &domain,
        &[],
        None,
        &mut MockOracle::from_predicate(None, is_failing),
    ))
}

fn create_class_predicate(class: &CharSet) -> impl Fn(&str) -> bool {
    |text| text.chars().any(|c| class.contains(c))
}

#[test]
fn all_of_unicode_is_covered_in_under_100_calls_on_a_correct_target() {
    let is_sent = std::cell::RefCell::new(vec![false; 0x11_0000]);
    let result = run_sweep(ALL_CHARS, |text| {
        let mut is_sent = is_sent.borrow_mut();
        text.chars().for_each(|c| is_sent[c as usize] = true);
        false
    });
    assert_eq!(is_sent.into_inner().into_iter().filter(|&is_sent| is_sent).count(), 1_112_064);
    assert!(
        result.is_exact
            && result.failing_chars.is_empty()
            && result.covered_count == result.total_count
    );
    assert!(result.call_count <= 90, "{}", result.call_count);
}

#[test]
fn up_to_64_failing_code_points_are_found_exactly_in_twenty_calls_each() {
    let baseline_call_count = run_sweep(TWO_PLANES, |_| false).call_count;
    let scattered_chars = CharSet::from_iter(generate_random_chars(TWO_PLANES, 6, 5));
    let runs = parse_char_set(r"[\x00-\x08\x0B-\x1F\x{FFFE}\x{FFFF}]");
    for failing_chars in [
        parse_char_set(r"[\x{130}]"),
        scattered_chars,
        runs,
        parse_char_set(r"[\x{4E00}-\x{4E3F}]"),
        parse_char_set("[a]"),
    ] {
        let result = run_sweep(TWO_PLANES, create_class_predicate(&failing_chars));
        assert_eq!((&result.failing_chars, result.is_exact), (&failing_chars, true));
        assert!(
            result.call_count <= baseline_call_count + 20 * failing_chars.len(),
            "{} for {failing_chars}",
            result.call_count
        );
    }
}

#[test]
fn a_large_class_is_inferred_and_marked_as_not_exact() {
    let classes = [r"[^\x00-\x{FFFF}]", r"[\p{M}]", r"[^\x00-\x7F]", r"[\x{5010}-\x{6234}]"];
    for class in classes.map(parse_char_set) {
        let result = run_sweep(TWO_PLANES, create_class_predicate(&class));
        assert_eq!(
            (&result.failing_chars, result.is_exact),
            (&class.intersection(&parse_char_set(TWO_PLANES)), false)
        );
        assert_eq!(result.failures.len(), 1, "{}", result.failures[1].1);
        assert!(result.call_count <= 300, "{} for {}", result.call_count, result.failures[0].1);
    }
}

#[test]
fn length_limit_is_detected_and_not_attributed_to_characters() {
    let result =
        run_sweep(r"[\x00-\x{7FFF}]", |text| text.len() > 255 || text.contains('\u{3042}'));
    assert_eq!((result.failing_chars, result.is_exact), (parse_char_set(r"[\x{3042}]"), true));
    assert!(result.call_count <= 0x8000 / 84 + 150, "{}", result.call_count);
}

#[test]
fn target_with_length_limit_one_is_probed_one_character_per_call() {
    let result = run_sweep("[ -~]", |text| text.len() > 1 || text == "&");
    assert_eq!((result.failing_chars, result.is_exact), (parse_char_set("[&]"), true));
    assert!(result.call_count < 95 + 30, "{}", result.call_count);
}

#[test]
fn pair_or_position_fault_yields_no_exact_failing_set() {
    for fault in ["a\u{301}", "\u{3B1}\u{3B2}"] {
        let result = run_sweep(FIRST_4096_CHARS, |text| text.contains(fault));
        assert!(result.failing_chars.is_empty() && result.call_count < 50);
    }
    assert!(!run_sweep(FIRST_4096_CHARS, |text| text.contains("\u{3B1}\u{3B2}")).is_exact);
    let leading_result = run_sweep(TWO_PLANES, |text| text.starts_with('\u{FEFF}'));
    assert_eq!(
        (leading_result.failing_chars, leading_result.is_exact),
        (parse_char_set(r"[\x{FEFF}]"), false)
    );
}

#[test]
fn terminator_character_does_not_mask_other_failing_characters() {
    let result =
        run_sweep(FIRST_4096_CHARS, |text| text.split(['\0', '\n']).next().unwrap().contains('&'));
    assert_eq!(result.failing_chars, parse_char_set("[&]"));
}

#[test]
fn unsendable_characters_are_reported_as_untested() {
    let mut oracle = MockOracle::new(None, |value| match value.as_str().unwrap() {
        text if text.contains(['\0', '\u{7F}']) => ProbeOutcome::Unknown,
        text => to_outcome(text.contains('\u{E9}')),
    });
    let result = block_on(sweep_characters(
        &create_text_domain(FIRST_4096_CHARS, "1..20000"),
        &[],
        None,
        &mut oracle,
    ));
    assert_eq!(
        (result.failing_chars, result.untested_chars),
        (parse_char_set(r"[\xE9]"), parse_char_set(r"[\x00\x7F]"))
    );
    assert!(!result.is_exact && result.covered_count == result.total_count - 2);
}

#[test]
fn call_limit_stops_the_sweep_and_reports_partial_coverage() {
    let domain = create_text_domain(ALL_CHARS, "3..10");
    let mut oracle = MockOracle::from_predicate(Some(&domain), |_| false);
    let result = block_on(sweep_characters(&domain, &[], Some(40), &mut oracle));
    assert_eq!(
        (result.call_count, result.is_exact, result.covered_count),
        (40, false, 12 + 27 * 8)
    );
}

#[test]
fn characters_with_a_known_cause_are_skipped() {
    let domain = create_text_domain(FIRST_4096_CHARS, "1..20000");
    let known_cause = Cause::Characters {
        listed_chars: parse_char_set("[<>]"),
        class: None,
        position: MatchPosition::Anywhere,
    };
    let mut oracle = MockOracle::from_predicate(Some(&domain), |text| text.contains(['<', '>']));
    let result = block_on(sweep_characters(&domain, &[known_cause], None, &mut oracle));
    assert!(result.failing_chars.is_empty() && result.is_exact);
}

#[test]
fn characters_are_embedded_in_a_member_of_a_pattern_partition() {
    let domain = Domain::new(&Spec::Pattern("[a-z+]{1,9}@x".into()), None).unwrap();
    let mut oracle = MockOracle::from_predicate(Some(&domain), |text| text.contains('+'));
    assert_eq!(
        block_on(sweep_characters(&domain, &[], None, &mut oracle)).failing_chars,
        parse_char_set("[+]")
    );
}

#[test]
fn non_text_partition_yields_an_empty_result() {
    let result = block_on(sweep_characters(
        &ordered::create_number_domain(0, 9, None),
        &[],
        None,
        &mut MockOracle::from_predicate(None, |_| true),
    ));
    assert_eq!(result, SweepResult { is_exact: true, ..SweepResult::default() });
}

#[test]
fn summary_rounds_coverage_down_and_counts_failing_and_untested_characters() {
    let (failing_chars, untested_chars) = (parse_char_set("[ab]"), parse_char_set("[c]"));
    let partial_result = SweepResult {
        failing_chars,
        untested_chars,
        covered_count: 9_999,
        total_count: 10_000,
        ..SweepResult::default()
    };
    let expected = "99.9% of 10000 characters covered, 2 failing (not exact), 1 could not be sent";
    assert_eq!(partial_result.to_string(), expected);
    assert_eq!(
        SweepResult { covered_count: 7, total_count: 7, ..SweepResult::default() }.to_string(),
        "all 7 characters covered"
    );
}

#[test]
fn characters_beyond_the_call_limit_are_not_reported_as_unsendable() {
    let domain = create_text_domain(FIRST_4096_CHARS, "1..99");
    let result = block_on(sweep_characters(
        &domain,
        &[],
        Some(3),
        &mut MockOracle::from_predicate(None, |_| false),
    ));
    assert_eq!((result.covered_count, result.untested_chars.len()), (2, 0));
}
