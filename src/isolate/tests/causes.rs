//! Tests of the minimal input and the reported cause for each type of text fault.

use super::*;
use crate::unicode::{self, Unit};

const MIXED_TEXT: &str = "x\u{3B1}7 \u{4E2D}q-\u{1F600}\u{416}z";

fn create_unicode_domain() -> Domain {
    create_text_domain(ALL_CHARS, "1..10000")
}

fn embed_fragment_in_mixed_text(fragment: &str) -> String {
    format!("{MIXED_TEXT}{fragment}{MIXED_TEXT}")
}

fn create_class_predicate(class: &str) -> impl Fn(&str) -> bool {
    let class = parse_char_set(class);
    move |text| text.chars().any(|c| class.contains(c))
}

#[test]
fn small_set_is_minimized_to_its_shortest_member() {
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("\u{2029}"),
        create_class_predicate(r"[\x85\x{2028}\x{2029}]"),
    )
    .assert_minimal_input("\u{85}")
    .assert_cause_contains("U+0085")
    .assert_cause_contains("U+2029");
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("\u{FFFE}"),
        create_class_predicate(r"[\x01-\x08\x{FFFE}\x{FFFF}]"),
    )
    .assert_minimal_input("\u{1}");
}

#[test]
fn reported_class_matches_the_failing_class() {
    let classes = [
        (r"[^\x00-\x{FFFF}]", "astral"),
        (r"[^\x00-\x7F]", "non-ASCII"),
        (r"[^\x00-\xFF]", "outside Latin-1"),
        (r"[\p{M}]", "combining mark"),
        (r"[\p{Hebrew}]", "Hebrew script"),
        (r"[\p{Co}]", "Private Use"),
        (r"[\x{2500}-\x{257F}]", "Box Drawing block"),
        (r"[^A-Za-z0-9]", "no ASCII letter or digit"),
        ("[0-9]", "ASCII digit"),
    ];
    for (class, name) in classes {
        for seed in 0..2 {
            let initial_value = format!("bc{}d", generate_random_chars(class, 1, seed)[0]);
            let run = run_isolation(
                &create_unicode_domain(),
                &initial_value,
                create_class_predicate(class),
            )
            .assert_cause_contains(name);
            assert_eq!(
                run.minimal.len(),
                parse_char_set(class).nth(0).unwrap().len_utf8(),
                "{class}"
            );
        }
    }
}

#[test]
fn property_class_is_preferred_over_an_indistinguishable_byte_class() {
    let domain = create_text_domain(r"[a-z\p{Greek}\p{emoji}\p{Deseret}]", "1..64");
    run_isolation(&domain, "b\u{1F600}", create_class_predicate(r"[^\x00-\x{FFFF}]"))
        .assert_cause_contains("astral");
}

#[test]
fn cause_reports_the_failing_byte_and_its_encoding() {
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("\u{2005}"),
        |candidate| candidate.bytes().any(|byte| byte == 0x85),
    )
    .assert_cause_contains("0x85 in UTF-8");
    let has_newline_byte_in_utf16 =
        |candidate: &str| candidate.encode_utf16().any(|unit| unit.to_be_bytes().contains(&b'\n'));
    run_isolation(&create_unicode_domain(), "b\u{4E0A}c", has_newline_byte_in_utf16)
        .assert_minimal_input("\n")
        .assert_cause_contains("0x0A in UTF-16");
    let japanese_domain = create_text_domain(r"[\p{Shift_JIS}&&[^\x00-\x7F]]", "1..64");
    run_isolation(&japanese_domain, "\u{65E5}\u{8868}\u{672C}", |candidate| {
        encoding_rs::SHIFT_JIS.encode(candidate).0.contains(&0x5C)
    })
    .assert_minimal_input("\u{42B}")
    .assert_cause_contains("0x5C in Shift_JIS");
}

#[test]
fn cause_reports_the_character_position() {
    let bom = "\u{FEFF}";
    run_isolation(&create_unicode_domain(), &format!("{bom}{MIXED_TEXT}"), |candidate| {
        candidate.starts_with(bom)
    })
    .assert_minimal_input(bom)
    .assert_cause_contains("starts with U+FEFF");
    run_isolation(&create_unicode_domain(), &format!("{MIXED_TEXT}\n"), |candidate| {
        candidate.ends_with('\n')
    })
    .assert_minimal_input("\n")
    .assert_cause_contains("ends with U+000A");
    run_isolation(&create_unicode_domain(), "bcd\u{3000}", |candidate| {
        candidate.trim() != candidate
    })
    .assert_minimal_input(" ")
    .assert_cause_contains("starts or ends with white space");
    run_isolation(&create_unicode_domain(), "2024", |candidate| {
        candidate.bytes().all(|byte| byte.is_ascii_digit())
    })
    .assert_cause_contains("every character of the value is an ASCII digit");
    run_isolation(&create_unicode_domain(), ".", |candidate| candidate == ".")
        .assert_cause_contains("FULL STOP alone");
}

#[test]
fn cause_reports_a_sequence_and_its_wildcards() {
    run_isolation(&create_unicode_domain(), &embed_fragment_in_mixed_text("NULL"), |candidate| {
        candidate.contains("NULL")
    })
    .assert_minimal_input("NULL")
    .assert_cause_contains("the sequence \"NULL\"");
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("javascript:"),
        |candidate| candidate.contains("javascript:"),
    )
    .assert_cause_contains("\"javascript:\"");
    let escape_regex = regex::Regex::new("%[0-9a-f]{2}").unwrap();
    run_isolation(&create_unicode_domain(), &embed_fragment_in_mixed_text("%7e"), |candidate| {
        escape_regex.is_match(candidate)
    })
    .assert_minimal_input("%aa")
    .assert_cause_contains("in place of \"a\"");
    let composable_regex = regex::Regex::new("[ae\u{C2}]\u{301}").unwrap();
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("\u{C2}\u{301}"),
        |candidate| composable_regex.is_match(candidate),
    )
    .assert_minimal_input("a\u{301}")
    .assert_cause_contains("sequence");
    run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("[[[[[[[["),
        |candidate| candidate.matches('[').count() > 5,
    )
    .assert_cause_contains("6 times anywhere");
}

#[test]
fn non_adjacent_characters_and_their_order_are_detected() {
    let tag_regex = regex::Regex::new("<.*>").unwrap();
    run_isolation(&create_unicode_domain(), &embed_fragment_in_mixed_text("<bcd>"), |candidate| {
        tag_regex.is_match(candidate)
    })
    .assert_minimal_input("<>")
    .assert_cause_contains("anywhere after it");
    let mut text = generate_random_chars("[b-z]", 500, 3);
    (text[20], text[170], text[333], text[480]) = ('1', '2', '3', '4');
    run_isolation(&create_unicode_domain(), &String::from_iter(text), |candidate| {
        "1234".chars().all(|c| candidate.contains(c))
    })
    .assert_minimal_input("1234");
}

#[test]
fn length_range_reports_both_boundaries_and_only_a_tested_unit() {
    let initial_value = String::from_iter(generate_random_chars("[a-z]", 75, 1));
    run_isolation(&create_text_domain("[a-z]", "1..200"), &initial_value, |candidate| {
        (70..=77).contains(&candidate.len())
    })
    .assert_minimal_input(&"a".repeat(70))
    .assert_cause_contains("70 to 77 characters; 69 passes");
    run_isolation(&create_unicode_domain(), &"b".repeat(96), |candidate| {
        candidate.len().is_multiple_of(16)
    })
    .assert_minimal_input(&"a".repeat(16))
    .assert_cause_contains("multiple of 16 bytes");
    run_isolation(&create_unicode_domain(), &"b".repeat(38), |candidate| candidate.len() % 3 == 2)
        .assert_minimal_input("aa")
        .assert_cause_contains("2 more than a multiple of 3 bytes");
    run_isolation(&create_text_domain("[a-z]", "0..9"), "", str::is_empty)
        .assert_cause_contains("is empty");
}

#[test]
fn byte_limit_is_exact_when_only_multibyte_characters_reach_it() {
    let initial_value =
        String::from_iter(generate_random_chars(r"[\p{emoji}&&[^\x00-\x{FFFF}]]", 64, 1));
    let run = run_isolation(&create_text_domain(ALL_CHARS, "1..64"), &initial_value, |candidate| {
        candidate.len() > 200
    })
    .assert_cause_contains("201 bytes or more");
    assert_eq!(run.minimal.len(), 201);
    let han_domain = create_text_domain(r"[\p{Han}]", "1..100");
    let run = super::run_isolation(&han_domain, &"\u{4E00}".repeat(99), |candidate| {
        candidate.len() > 255
    })
    .assert_cause_contains("256 bytes or more");
    assert_eq!(run.minimal.len(), 256);
}

#[test]
fn alignment_fault_is_minimized_to_its_first_boundary() {
    let splits_character = |candidate: &str| {
        (4095..candidate.len()).step_by(4095).any(|offset| !candidate.is_char_boundary(offset))
    };
    for initial_value in ["\u{1F600}".repeat(3000), format!("{}\u{4E2D}b", "b".repeat(8189))] {
        run_isolation(&create_unicode_domain(), &initial_value, splits_character)
            .assert_minimal_input(&format!("{}\u{E9}", "a".repeat(4094)))
            .assert_cause_contains("straddles a multiple of 4095 bytes");
    }
    let splits_pair =
        |candidate: &str| candidate.encode_utf16().nth(100).is_some_and(|unit| unit >> 10 == 0x37);
    run_isolation(&create_unicode_domain(), &format!("b{}", "\u{1F4A9}".repeat(80)), splits_pair)
        .assert_cause_contains("after 100 UTF-16 units");
}

#[test]
fn character_failing_only_in_long_values_is_not_reported_as_a_length_limit() {
    let initial_value = format!("b'{}", String::from_iter(generate_random_chars("[b-z]", 400, 1)));
    let run = run_isolation(&create_unicode_domain(), &initial_value, |candidate| {
        candidate.contains('\'') && candidate.len() >= 100
    });
    assert_eq!(run.assert_cause_contains("long value contains U+0027").minimal.len(), 100);
}

#[test]
fn cause_reports_the_masking_character() {
    run_isolation(&create_unicode_domain(), &embed_fragment_in_mixed_text("("), |candidate| {
        candidate.contains('(') && !candidate.contains(')')
    })
    .assert_minimal_input("(")
    .assert_cause_contains("unless U+0029 RIGHT PARENTHESIS masks it");
}

#[test]
fn self_masking_character_is_not_reported_as_always_failing() {
    run_isolation(&create_text_domain("[ -~]", "1..64"), "b\"cd", |candidate| {
        candidate.matches('"').count() == 1
    })
    .assert_cause_contains("not always");
}

#[test]
fn class_is_distinguished_from_a_nearly_identical_class() {
    run_isolation(&create_unicode_domain(), MIXED_TEXT, |candidate| {
        encoding_rs::WINDOWS_1252.encode(candidate).2
    })
    .assert_cause_contains("windows-1252 cannot hold");
    run_isolation(&create_unicode_domain(), MIXED_TEXT, create_class_predicate("[^A-Za-z0-9 '-]"))
        .assert_minimal_input("\0")
        .assert_cause_contains("not printable ASCII");
}

#[test]
fn occurrence_count_is_distinguished_from_a_consecutive_run() {
    let measure_escaped_length = |candidate: &str| {
        candidate.len() + 2 * candidate.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count()
    };
    let run = run_isolation(&create_unicode_domain(), &MIXED_TEXT.repeat(10), |candidate| {
        measure_escaped_length(candidate) > 300
    });
    assert_eq!(run.assert_cause_contains("101 times").minimal.len(), 101);
    let has_triple_byte = |candidate: &str| {
        candidate
            .as_bytes()
            .windows(3)
            .any(|window| window[0] == window[1] && window[1] == window[2])
    };
    super::run_isolation(
        &create_unicode_domain(),
        &embed_fragment_in_mixed_text("ccc"),
        has_triple_byte,
    )
    .assert_cause_contains("3 times in a row");
}

#[test]
fn fault_with_no_pattern_has_an_undetermined_cause() {
    let has_zero_hash_byte = |candidate: &str| {
        candidate.len() > 80 && blake3::hash(candidate.as_bytes()).as_bytes()[0] == 0
    };
    let mut texts = (0..).map(|seed| String::from_iter(generate_random_chars("[b-z]", 120, seed)));
    let initial_value = texts.find(|text| has_zero_hash_byte(text)).unwrap();
    assert_eq!(
        run_isolation(&create_unicode_domain(), &initial_value, has_zero_hash_byte).cause,
        Cause::Undetermined
    );
}

#[test]
fn candidates_satisfy_the_minimum_length() {
    let domain = create_text_domain(ALL_CHARS, "8..40");
    run_isolation(&domain, &embed_fragment_in_mixed_text("'"), |candidate| {
        candidate.contains('\'')
    })
    .assert_minimal_input("aaaaaaa'")
    .assert_cause_contains("contains U+0027");
    run_isolation(&domain, &format!("#{MIXED_TEXT}"), |candidate| candidate.starts_with('#'))
        .assert_minimal_input("#aaaaaaa")
        .assert_cause_contains("starts with");
    run_isolation(&domain, &embed_fragment_in_mixed_text("a\u{301}"), |candidate| {
        candidate.contains("a\u{301}")
    })
    .assert_cause_contains("sequence U+0061");
    run_isolation(&domain, &embed_fragment_in_mixed_text("\n"), |candidate| {
        candidate.trim_end_matches('\n').contains('\n')
    })
    .assert_cause_contains("sequence U+000A");
}

#[test]
fn candidates_match_the_partition_pattern() {
    let email_domain = Spec::Pattern(r"[a-z+.]{1,40}@[a-z]{1,10}\.com".into());
    let email_domain = Domain::new(&email_domain, None).unwrap();
    run_isolation(&email_domain, "john+tag@example.com", |candidate| candidate.contains('+'))
        .assert_minimal_input("+@a.com")
        .assert_cause_contains("contains U+002B");
    let initial_value = "john.of.the.long.name@example.com";
    let run = run_isolation(&email_domain, initial_value, |candidate| candidate.len() > 20)
        .assert_cause_contains("length of 21 characters or more");
    assert_eq!(run.minimal.len(), 21);
}

#[test]
fn static_value_outside_the_partition_is_minimized() {
    let mut oracle = MockOracle::from_predicate(None, |candidate| candidate.contains('\''));
    let domain = create_text_domain("[A-Za-z]", "2..20");
    let result = block_on(isolate_failure(&Value::text("O'Brien"), &domain, &mut oracle));
    assert_eq!(result.minimal, Value::text("a'"));
    assert_eq!(result.cause.to_string(), "Fails when the value contains U+0027 APOSTROPHE");
}

#[test]
fn ill_formed_text_is_minimized_to_its_invalid_bytes() {
    let isolate_ill_formed_text = |is_failing: fn(&Value) -> bool| {
        let mut oracle = MockOracle::new(None, |value| to_outcome(is_failing(value)));
        block_on(isolate_failure(
            &Value::text(b"bc\xED\xA0\x80d".to_vec()),
            &create_unicode_domain(),
            &mut oracle,
        ))
    };
    let strict_result = isolate_ill_formed_text(|value| value.as_str().is_none());
    assert_eq!((strict_result.minimal.bytes().len(), strict_result.cause), (1, Cause::IllFormed));
    let surrogate_result =
        isolate_ill_formed_text(|value| value.bytes().windows(2).any(|pair| pair == b"\xED\xA0"));
    assert!(surrogate_result.cause.to_string().ends_with("the byte 0xED then the byte 0xA0"));
}

#[test]
fn padding_character_is_detected_as_the_cause() {
    run_isolation(&create_unicode_domain(), &embed_fragment_in_mixed_text("a"), |candidate| {
        candidate.contains('a')
    })
    .assert_minimal_input("a")
    .assert_cause_contains("contains U+0061");
    run_isolation(&create_text_domain("[a-z]", "5..9"), "bcadef", |candidate| {
        candidate.contains('a')
    })
    .assert_cause_contains("contains U+0061");
    run_isolation(&create_unicode_domain(), MIXED_TEXT, |_| true)
        .assert_minimal_input("a")
        .assert_cause_contains("every value");
    run_isolation(&create_text_domain("[a-z]", "41..200"), &"b".repeat(45), |candidate| {
        candidate.len() <= 50
    })
    .assert_cause_contains("41 to 50");
}

#[test]
fn failure_with_another_symptom_is_ignored_during_minimization() {
    let mut oracle = MockOracle::new(None, |value| match value.as_str().unwrap() {
        text if text.contains("&&") => ProbeOutcome::Fails,
        text if text.contains('&') => ProbeOutcome::FailsOtherwise,
        _ => ProbeOutcome::Passes,
    });
    let result =
        block_on(isolate_failure(&Value::text("b&c&&d"), &create_unicode_domain(), &mut oracle));
    assert_eq!(result.minimal, Value::text("&&"));
}

#[test]
fn the_longest_accepted_value_is_found_with_its_unit() {
    let domain = create_text_domain(ALL_CHARS, "1..40");
    for (unit, limit) in [(Unit::Bytes, 255), (Unit::Utf16, 40), (Unit::CodePoints, 7)] {
        let mut oracle = MockOracle::from_predicate(None, |candidate| {
            unit.measure(candidate.as_bytes()) > limit
        });
        let result = block_on(find_max_length(&domain, &mut oracle)).unwrap();
        assert_eq!((result.length, result.unit, result.is_limited), (limit, Some(unit), true));
        assert!(oracle.candidates.len() <= 22, "{}", oracle.candidates.len());
    }
    assert!(
        block_on(find_max_length(&domain, &mut MockOracle::from_predicate(None, |_| true)))
            .is_none()
    );
    let mark_oracle =
        MockOracle::from_predicate(None, |candidate| candidate.chars().any(unicode::is_mark));
    assert!(!block_on(find_max_length(&domain, &mut { mark_oracle })).unwrap().is_limited);
}

#[test]
fn minimum_length_is_reported_in_its_unit_and_not_attributed_to_padding() {
    run_isolation(&create_text_domain("[ -~é]", "6..30"), "bcdefg", |candidate| {
        candidate.len() < 7
    })
    .assert_cause_contains("exactly 6 bytes");
    run_isolation(&create_unicode_domain(), "bcd", |candidate| candidate.len() < 8)
        .assert_cause_contains("1 to 7 bytes");
    run_isolation(&create_unicode_domain(), "bcd", |candidate| candidate.chars().count() < 8)
        .assert_cause_contains("1 to 7 code points");
    run_isolation(&create_text_domain(ALL_CHARS, "0..99"), "bcd", |candidate| {
        candidate.encode_utf16().count() < 8
    })
    .assert_cause_contains("0 to 7 UTF-16 units");
}

#[test]
fn utf16_units_are_distinguished_from_bytes_without_single_byte_characters() {
    let domain = create_text_domain(r"[а-я\x{4E00}\p{Deseret}]", "1..30");
    run_isolation(&domain, &"я".repeat(25), |candidate| candidate.encode_utf16().count() > 20)
        .assert_cause_contains("21 UTF-16 units or more");
}

#[test]
fn boundary_is_found_after_any_byte_of_a_character() {
    let splits_character =
        |candidate: &str| candidate.len() > 50 && !candidate.is_char_boundary(50);
    for prefix_length in 47..50 {
        run_isolation(
            &create_unicode_domain(),
            &format!("{}\u{1F600}z", "b".repeat(prefix_length)),
            splits_character,
        )
        .assert_minimal_input(&format!("{}\u{E9}", "a".repeat(49)))
        .assert_cause_contains("the boundary after 50 bytes");
    }
}

#[test]
fn boundary_is_exact_when_the_shortest_multibyte_character_has_three_bytes() {
    let splits_character =
        |candidate: &str| candidate.len() > 50 && !candidate.is_char_boundary(50);
    for initial_value in [
        format!("{}中", "b".repeat(49)),
        format!("{}😀", "b".repeat(49)),
        format!("{}中", "b".repeat(48)),
    ] {
        run_isolation(&create_text_domain("[a-z中😀]", "1..99"), &initial_value, splits_character)
            .assert_minimal_input(&format!("{}中", "a".repeat(48)))
            .assert_cause_contains("the boundary after 50 bytes");
    }
}
