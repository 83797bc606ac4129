//! Tests of each cause's sentence, the values that it covers, and the causes that it merges with.

use super::*;
use crate::model::cause::{CharacterClass, MatchPosition, Spacing, ValueRange};
use crate::unicode::Unit;

fn create_unicode_domain() -> Domain {
    create_text_domain(ALL_CHARS, "0..1000")
}

fn to_text_values(texts: &[&str]) -> Vec<Value> {
    texts.iter().map(|&text| Value::text(text)).collect()
}

fn make_listed_cause(class: &str, position: MatchPosition) -> Cause {
    Cause::Characters { listed_chars: parse_char_set(class), class: None, position }
}

fn make_class_cause(members: &str) -> Cause {
    let class = CharacterClass {
        name: "one of a class".into(),
        members: parse_char_set(members),
        tested_count: 12,
    };
    Cause::Characters {
        listed_chars: CharSet::default(),
        class: Some(class),
        position: MatchPosition::Anywhere,
    }
}

fn make_sequence_cause(texts: &[&str], wildcard_indexes: &[usize], spacing: Spacing) -> Cause {
    Cause::Sequence {
        texts: to_text_values(texts),
        wildcard_indexes: wildcard_indexes.into(),
        spacing,
        position: MatchPosition::Anywhere,
    }
}

fn make_adjacent_cause(texts: &[&str]) -> Cause {
    make_sequence_cause(texts, &[], Spacing::Adjacent)
}

fn make_length_cause(first_value: usize, last_value: Option<usize>, unit: Option<Unit>) -> Cause {
    Cause::Length { from: first_value, to: last_value, unit, passing_length: None }
}

fn make_long_cause(texts: &[&str], min_byte_count: usize) -> Cause {
    Cause::Long { texts: to_text_values(texts), min_byte_count }
}

fn make_masked_cause(cause: Cause, masking_char: Option<char>) -> Cause {
    Cause::Masked { cause: Box::new(cause), masking_char }
}

/// Creates the range of numbers from `first_value` to `last_value`. `open_ends` contains `<` if the
/// range is unbounded below, and `>` if it is unbounded above.
fn make_value_range(first_value: i64, last_value: i64, open_ends: &str) -> ValueRange {
    let (is_unbounded_below, is_unbounded_above) =
        (open_ends.contains('<'), open_ends.contains('>'));
    ValueRange {
        is_unbounded_below,
        is_unbounded_above,
        ..ValueRange::new(&Value::number(first_value), &Value::number(last_value))
    }
}

fn make_range_cause(first_value: i64, last_value: i64, open_ends: &str) -> Cause {
    Cause::Values(vec![make_value_range(first_value, last_value, open_ends)])
}

#[track_caller]
fn assert_semantics(
    cause: Cause,
    sentence: &str,
    covered_texts: &[&str],
    uncovered_texts: &[&str],
) {
    assert_eq!(cause.to_string(), format!("Fails {sentence}"));
    for (values, expected) in [(covered_texts, true), (uncovered_texts, false)] {
        for value in to_text_values(values) {
            assert_eq!(
                cause.covers(&value, &create_unicode_domain()),
                expected,
                "{cause}: {value:?}"
            );
        }
    }
}

#[test]
fn character_cause_covers_only_its_position() {
    let positions = [
        (MatchPosition::Anywhere, "yyyyyn"),
        (MatchPosition::First, "yynnyn"),
        (MatchPosition::Last, "ynynyn"),
        (MatchPosition::FirstOrLast, "yyynyn"),
        (MatchPosition::Alone, "ynnnnn"),
        (MatchPosition::Throughout, "ynnnyn"),
    ];
    for (position, expected) in positions {
        let format_coverage = |value: &Value| {
            if make_listed_cause("[#]", position).covers(value, &create_unicode_domain()) {
                'y'
            } else {
                'n'
            }
        };
        let actual: String = to_text_values(&["#", "#a", "a#", "a#a", "##", ""])
            .iter()
            .map(format_coverage)
            .collect();
        assert_eq!(actual, expected, "{position}");
    }
    assert!(
        !make_listed_cause("[1]", MatchPosition::Anywhere)
            .covers(&Value::number(1), &create_unicode_domain())
    );
}

#[test]
fn many_characters_are_listed_as_ranges() {
    let format_sentence = |class| make_listed_cause(class, MatchPosition::Anywhere).to_string();
    assert!(
        format_sentence("[ab]")
            .ends_with("U+0061 LATIN SMALL LETTER A or U+0062 LATIN SMALL LETTER B")
    );
    assert!(format_sentence("[a-d]").ends_with("LETTER C or U+0064 LATIN SMALL LETTER D"));
    assert!(format_sentence("[a-dx]").ends_with("any of 5 code points: U+0061..U+0064, U+0078"));
    assert!(format_sentence("[acegikmoqsuw]").ends_with("U+0075, U+0077"));
    assert!(format_sentence("[acegikmoqsuwy]").ends_with("U+0075, U+0077 and more"));
}

#[test]
fn sequence_cause_covers_values_that_match_its_spacing() {
    let prefix = "when the value contains";
    let (adjacent_text, separated_text, reversed_text) = ("1xyz2", "x-y-z", "zyx");
    assert_semantics(
        make_adjacent_cause(&["xyz"]),
        &format!("{prefix} the sequence \"xyz\""),
        &[adjacent_text],
        &[separated_text, reversed_text],
    );
    let in_order_sentence = format!("{prefix} the characters of \"xyz\" anywhere, in that order");
    assert_semantics(
        make_sequence_cause(&["xyz"], &[], Spacing::InOrder),
        &in_order_sentence,
        &[adjacent_text, separated_text],
        &[reversed_text],
    );
    let any_order_sentence = format!("{prefix} all the characters of \"xxz\" anywhere");
    assert_semantics(
        make_sequence_cause(&["xxz"], &[], Spacing::AnyOrder),
        &any_order_sentence,
        &["zx-x"],
        &["zx", "zzx"],
    );
    let wildcard_sentence =
        format!("{prefix} the sequence \"%a!\"; some other characters in place of \"a\" fail too");
    assert_semantics(
        make_sequence_cause(&["%a!"], &[1], Spacing::Adjacent),
        &wildcard_sentence,
        &["%0!"],
        &["0a!", "%a0"],
    );
    let alternatives_sentence =
        format!("{prefix} the sequence \"abc\", or likewise U+00E9 U+0078, \"de\" or \"ééééé\"");
    assert_semantics(
        make_adjacent_cause(&["abc", "éx", "de", "ééééé"]),
        &alternatives_sentence,
        &["-de-"],
        &["d"],
    );
    let truncated_sentence = make_adjacent_cause(&["abc", "b", "c", "d", "e", "f"]).to_string();
    assert!(
        truncated_sentence.ends_with("\"b\", \"c\", \"d\" or any of 2 more"),
        "{truncated_sentence}"
    );
}

#[test]
fn length_cause_measures_values_in_its_unit() {
    let byte_unit = Some(Unit::Bytes);
    assert_semantics(
        make_length_cause(3, None, byte_unit),
        "at a length of 3 bytes or more",
        &["aé", "abcd"],
        &["ab"],
    );
    let exact_sentence = "at a length of exactly 1 character; values just longer pass";
    assert_semantics(make_length_cause(1, Some(1), None), exact_sentence, &["é"], &["", "ab"]);
    let make_periodic_cause = |first_value, last_value| Cause::Periodic {
        period: 4,
        from: first_value,
        to: last_value,
        unit: byte_unit,
    };
    let period_text = "a multiple of 4 bytes";
    assert_semantics(
        make_periodic_cause(0, 0),
        &format!("when the length is {period_text}"),
        &["éé", "12345678"],
        &["", "12345"],
    );
    assert_semantics(
        make_periodic_cause(2, 2),
        &format!("when the length is 2 more than {period_text}"),
        &["é", "123456"],
        &["1", "123"],
    );
    let window_sentence = format!("when the length is 1 to 2 more than {period_text}");
    assert_semantics(
        make_periodic_cause(1, 2),
        &window_sentence,
        &["1", "12", "123456"],
        &["123", "1234"],
    );
    let sentence = "when a long value contains U+0023 NUMBER SIGN; among plain characters, from a length of 3 bytes";
    assert_semantics(make_long_cause(&["#"], 3), sentence, &["ab#"], &["a#", "abc"]);
}

#[test]
fn alignment_cause_covers_values_with_a_character_split_by_the_boundary() {
    let make_alignment_cause = |unit, repeats| Cause::Alignment { offset: 4, unit, repeats };
    let single_sentence =
        "on alignment, when a multi-byte character straddles the boundary after 4 bytes";
    assert_semantics(
        make_alignment_cause(Unit::Bytes, false),
        single_sentence,
        &["abcé", "a😀"],
        &["abé", "abcdé", "abcdefgé"],
    );
    let repeating_sentence =
        "on alignment, when a multi-byte character straddles a multiple of 4 bytes";
    assert_semantics(
        make_alignment_cause(Unit::Bytes, true),
        repeating_sentence,
        &["abcé", "abcdefgé"],
        &["é", "abcdé"],
    );
    let surrogate_sentence =
        "on alignment, when a surrogate pair straddles the boundary after 4 UTF-16 units";
    assert_semantics(
        make_alignment_cause(Unit::Utf16, false),
        surrogate_sentence,
        &["ééé😀"],
        &["abcé", "ab😀"],
    );
}

#[test]
fn range_cause_covers_its_numbers_and_those_beyond_an_open_end() {
    for (open_ends, expected) in [("", "nyyyn"), ("<", "yyyyn"), (">", "nyyyy")] {
        let format_coverage = |n| {
            if make_range_cause(9, 20, open_ends)
                .covers(&Value::number(n), &create_unicode_domain())
            {
                'y'
            } else {
                'n'
            }
        };
        assert_eq!(
            String::from_iter([8, 9, 10, 20, 100].map(format_coverage)),
            expected,
            "{open_ends}"
        );
    }
    assert_semantics(
        Cause::from_value(&Value::text("b")),
        "when the value is \"b\"",
        &["b"],
        &["a", "bb"],
    );
}

#[test]
fn masked_cause_excludes_values_with_the_masking_character() {
    let cause = make_masked_cause(make_listed_cause("[(]", MatchPosition::Anywhere), Some(')'));
    let sentence =
        "when the value contains U+0028 LEFT PARENTHESIS, unless U+0029 RIGHT PARENTHESIS masks it";
    assert_semantics(cause.clone(), sentence, &["(a"], &["()", "a"]);
    assert_eq!(cause.get_failing_characters(), parse_char_set("[(]"));
    assert_eq!(
        cause.remove_trigger_from_value(&Value::text("b(c"), &create_unicode_domain()),
        Some(Value::text("bac"))
    );
}

#[test]
fn removing_a_cause_makes_a_minimal_change() {
    let remove_cause = |cause: Cause, text: &[u8]| {
        cause.remove_trigger_from_value(&Value::text(text), &create_unicode_domain()).unwrap()
    };
    assert_eq!(remove_cause(make_adjacent_cause(&["<>"]), b"x<>y"), Value::text("x<ay"));
    assert_eq!(
        remove_cause(make_sequence_cause(&["%0"], &[1], Spacing::Adjacent), b"x%1y"),
        Value::text("xa1y")
    );
    assert_eq!(remove_cause(make_class_cause("[0-9]"), b"x1y2"), Value::text("xaya"));
    assert_eq!(remove_cause(make_length_cause(3, None, None), b"bcd"), Value::text("bc"));
    assert_eq!(remove_cause(Cause::IllFormed, b"x\xFFy"), Value::text("xay"));
}

#[test]
fn passing_value_weakens_only_the_contradicted_part_of_a_cause() {
    let weaken_cause = |cause: &Cause, passed_text: &str| {
        cause.weaken_cause_for_pass(&Value::text(passed_text), &create_unicode_domain())
    };
    let hash_cause = make_listed_cause("[#]", MatchPosition::Anywhere);
    assert_eq!(weaken_cause(&make_masked_cause(hash_cause.clone(), None), "#"), None);
    assert_eq!(weaken_cause(&make_masked_cause(hash_cause.clone(), Some('!')), "#!"), None);
    assert_eq!(
        weaken_cause(&make_masked_cause(hash_cause.clone(), Some('!')), "#?"),
        Some(make_masked_cause(hash_cause, None))
    );
    let escape_cause = make_sequence_cause(&["%a"], &[1], Spacing::Adjacent);
    assert_eq!(weaken_cause(&escape_cause, "%z"), None);
    assert_eq!(
        weaken_cause(&escape_cause, "%a"),
        Some(make_masked_cause(escape_cause.clone(), None))
    );
    assert_eq!(weaken_cause(&make_length_cause(2, None, None), "abc"), Some(Cause::Undetermined));
}

/// Asserts that merging `a` with `b` yields `expected`, and that whether they merge is independent
/// of their order.
#[track_caller]
fn assert_merge(a: Cause, b: Cause, expected: Option<Cause>) {
    assert_eq!(b.merge_cause(&a).is_some(), expected.is_some(), "{b} / {a}");
    assert_eq!(a.merge_cause(&b), expected, "{a} / {b}");
}

#[test]
fn character_causes_merge_at_one_position_and_within_one_class() {
    let make_anywhere_cause = |class| make_listed_cause(class, MatchPosition::Anywhere);
    assert_merge(Cause::IllFormed, Cause::IllFormed, Some(Cause::IllFormed));
    assert_merge(make_anywhere_cause("[<]"), make_listed_cause("[>]", MatchPosition::First), None);
    for (first_class, second_class) in [("[a]", "[<]"), ("[<]", "[é]"), ("[a]", "[é]")] {
        assert_merge(make_anywhere_cause(first_class), make_anywhere_cause(second_class), None);
    }
    assert_merge(
        make_class_cause("[a-z]"),
        make_class_cause("[a-f]"),
        Some(make_class_cause("[a-z]")),
    );
    assert_merge(
        make_class_cause("[a-f]"),
        make_class_cause("[a-z]"),
        Some(make_class_cause("[a-z]")),
    );
    assert_merge(make_class_cause("[a-m]"), make_class_cause("[h-z]"), None);
    assert_merge(make_class_cause(r"[\p{Han}]"), make_anywhere_cause("[é]"), None);
    let merged_cause = make_class_cause("[a-f]").merge_cause(&make_anywhere_cause("[cx]")).unwrap();
    assert!(
        matches!(&merged_cause, Cause::Characters { listed_chars, .. } if *listed_chars == parse_char_set("[x]"))
    );
    let (open_paren, close_paren) =
        (make_masked_cause(make_anywhere_cause("[(]"), Some('!')), make_anywhere_cause("[)]"));
    assert_merge(
        open_paren.clone(),
        close_paren.clone(),
        Some(make_masked_cause(make_anywhere_cause("[()]"), Some('!'))),
    );
    assert_merge(
        open_paren.clone(),
        make_masked_cause(close_paren.clone(), Some('!')),
        Some(make_masked_cause(make_anywhere_cause("[()]"), Some('!'))),
    );
    assert_merge(
        open_paren,
        make_masked_cause(close_paren, Some('?')),
        Some(make_masked_cause(make_anywhere_cause("[()]"), None)),
    );
}

#[test]
fn sequences_merge_when_their_fixed_characters_are_similar() {
    assert_merge(
        make_adjacent_cause(&["aé"]),
        make_adjacent_cause(&["aü"]),
        Some(make_adjacent_cause(&["aé", "aü"])),
    );
    assert_merge(make_adjacent_cause(&["aé"]), make_adjacent_cause(&["a\u{301}"]), None);
    assert_merge(make_adjacent_cause(&["ab"]), make_adjacent_cause(&["ac"]), None);
    assert_merge(make_adjacent_cause(&["ab"]), make_adjacent_cause(&["abc"]), None);
    assert_merge(
        make_adjacent_cause(&["ab"]),
        make_sequence_cause(&["ab"], &[], Spacing::InOrder),
        None,
    );
    let make_wildcard_cause =
        |texts, indexes| make_sequence_cause(texts, indexes, Spacing::Adjacent);
    assert_merge(
        make_wildcard_cause(&["%a"], &[1]),
        make_adjacent_cause(&["%0"]),
        Some(make_wildcard_cause(&["%a", "%0"], &[1])),
    );
    assert_merge(make_wildcard_cause(&["%a"], &[1]), make_wildcard_cause(&["a!"], &[0]), None);
    let make_byte_cause = |bytes: &[u8]| Cause::Sequence {
        texts: vec![Value::text(bytes)],
        wildcard_indexes: Vec::new(),
        spacing: Spacing::Adjacent,
        position: MatchPosition::Anywhere,
    };
    assert!(make_byte_cause(b"a\xFF").merge_cause(&make_byte_cause(b"a\xFE")).is_some());
    assert_merge(make_byte_cause(b"a\xFF"), make_byte_cause(b"ab"), None);
}

#[test]
fn length_and_number_causes_merge_at_equal_thresholds() {
    let (byte_unit, utf16_unit) = (Some(Unit::Bytes), Some(Unit::Utf16));
    assert_merge(
        make_length_cause(9, None, None),
        make_length_cause(9, None, byte_unit),
        Some(make_length_cause(9, None, byte_unit)),
    );
    assert_merge(
        make_length_cause(9, None, byte_unit),
        make_length_cause(9, None, utf16_unit),
        None,
    );
    assert_merge(make_length_cause(9, None, None), make_length_cause(8, None, None), None);
    assert_merge(
        make_long_cause(&["<"], 100),
        make_long_cause(&[">"], 103),
        Some(make_long_cause(&["<", ">"], 103)),
    );
    assert_merge(make_long_cause(&["<"], 100), make_long_cause(&[">"], 104), None);
    assert_merge(
        make_range_cause(5, 9, ">"),
        make_range_cause(5, 99, ">"),
        Some(make_range_cause(5, 9, ">")),
    );
    assert_merge(
        make_range_cause(0, 5, "<"),
        make_range_cause(-9, 5, "<"),
        Some(make_range_cause(0, 5, "<")),
    );
    assert_merge(make_range_cause(5, 9, ">"), make_range_cause(6, 9, ">"), None);
    assert_merge(make_range_cause(0, 5, "<"), make_range_cause(0, 6, "<"), None);
    assert_merge(make_range_cause(5, 9, ">"), make_range_cause(5, 9, ""), None);
    assert_merge(make_range_cause(0, 5, "<"), make_range_cause(0, 5, ""), None);
    let scattered_cause =
        Cause::Values(vec![make_value_range(1, 1, ""), make_value_range(7, 8, "")]);
    assert_merge(
        make_range_cause(1, 1, ""),
        make_range_cause(7, 8, ""),
        Some(scattered_cause.clone()),
    );
    assert_merge(scattered_cause.clone(), make_range_cause(7, 8, ""), Some(scattered_cause));
}
