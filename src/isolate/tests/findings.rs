//! Tests of merging causes and removing them from values, which ensures one finding per fault.

use super::*;

fn isolate_cause(initial_value: &str, is_failing: impl Fn(&str) -> bool) -> Cause {
    run_isolation(&create_text_domain(ALL_CHARS, "1..1000"), initial_value, is_failing).cause
}

fn isolate_char_cause(c: char) -> Cause {
    isolate_cause(&c.to_string(), |candidate| candidate.contains(c))
}

#[test]
fn characters_merge_only_within_one_group() {
    let merged_cause =
        isolate_char_cause('\u{2028}').merge_cause(&isolate_char_cause('\0')).unwrap();
    assert_eq!(merged_cause.get_failing_characters(), parse_char_set(r"[\x00\x{2028}]"));
    assert_eq!(isolate_char_cause('\u{2028}').merge_cause(&isolate_char_cause('\'')), None);
}

#[test]
fn large_class_merges_only_with_its_members() {
    let astral_cause =
        isolate_cause("\u{1F600}", |candidate| candidate.chars().any(|c| c.len_utf8() == 4));
    assert_eq!(
        isolate_char_cause('\u{10400}').merge_cause(&astral_cause),
        Some(astral_cause.clone())
    );
    assert_eq!(astral_cause.merge_cause(&isolate_char_cause('\u{130}')), None);
}

#[test]
fn similar_pairs_merge() {
    let isolate_pair =
        |pair: &'static str| isolate_cause(pair, move |candidate| candidate.contains(pair));
    assert!(isolate_pair("a\u{301}").merge_cause(&isolate_pair("a\u{323}")).is_some());
    assert_eq!(isolate_pair("\r\n").merge_cause(&isolate_pair("--")), None);
}

#[test]
fn removing_a_cause_preserves_the_rest_of_the_value() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    let remove_cause =
        |cause: &Cause, text: &str| cause.remove_trigger_from_value(&Value::text(text), &domain);
    assert_eq!(remove_cause(&isolate_char_cause('<'), "<b>\0<"), Some(Value::text("ab>\0a")));
    let length_cause = isolate_cause("bcdefghij", |candidate| candidate.len() > 5);
    assert_eq!(remove_cause(&length_cause, "\0bcdefgh"), Some(Value::text("\0bcd")));
    assert_eq!(remove_cause(&Cause::from_domain(&domain), "bcd"), None);
}

#[test]
fn whole_partition_cause_does_not_cover_another_partition() {
    let (letter_domain, value) = (create_text_domain("[a-z]", "1..9"), Value::text("b"));
    assert!(Cause::from_domain(&letter_domain).covers(&value, &letter_domain));
    assert!(
        !Cause::from_domain(&letter_domain).covers(&value, &create_text_domain("[b-c]", "1..9"))
    );
}

#[test]
fn a_pass_that_contradicts_a_cause_weakens_it() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    assert_eq!(isolate_char_cause('<').weaken_cause_for_pass(&Value::text("b"), &domain), None);
    let weakened_cause =
        isolate_char_cause('<').weaken_cause_for_pass(&Value::text("<b>"), &domain).unwrap();
    assert!(weakened_cause.to_string().ends_with("not always: some such values pass"));
}

#[test]
fn cause_includes_a_character_only_at_a_position_where_it_failed() {
    let anywhere_cause = isolate_cause("b\tc", |candidate| {
        candidate.contains('\t') || candidate.trim_end() != candidate
    });
    assert_eq!(anywhere_cause.get_failing_characters(), parse_char_set(r"[\t]"));
    let leading_cause = isolate_cause("\tb", |candidate| {
        candidate.starts_with('\t') || candidate.trim().is_empty()
    });
    assert!(
        !leading_cause.covers(&Value::text(" b"), &create_text_domain(ALL_CHARS, "1..9")),
        "{leading_cause}"
    );
}

#[test]
fn equal_length_runs_merge_within_one_character_group() {
    let isolate_run =
        |run: &'static str| isolate_cause(run, move |candidate| candidate.contains(run));
    assert!(isolate_run("bb").merge_cause(&isolate_run("cc")).is_some());
    assert_eq!(isolate_run("bb").merge_cause(&isolate_run("--")), None);
    assert_eq!(isolate_run("bb").merge_cause(&isolate_run("ccc")), None);
}

#[test]
fn class_is_reported_when_its_symptom_depends_on_adjacent_characters() {
    let domain = create_text_domain("[ -~]", "1..9");
    let mut oracle = MockOracle::new(Some(&domain), |value| match value.bytes() {
        [.., last_byte] if last_byte.is_ascii_digit() => ProbeOutcome::Fails,
        text if text.iter().any(u8::is_ascii_digit) => ProbeOutcome::FailsOtherwise,
        _ => ProbeOutcome::Passes,
    });
    let cause = block_on(isolate_failure(&Value::text("b7"), &domain, &mut oracle)).cause;
    assert!(cause.to_string().contains("contains an ASCII digit"), "{cause}");
}
