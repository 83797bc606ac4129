//! Tests of sets, names, segments, lengths and escaping, exhaustive over Unicode where that is
//! fast.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use unicode_width::UnicodeWidthStr;

use super::decoder::{Column, Flag, NormalForm, Summary, iter_rows};
use super::names::find_char_by_name;
use super::*;

fn get_named_set(name: &str) -> CharSet {
    CharSet::named(name).unwrap()
}

fn parse_class(text: &str) -> CharSet {
    CharSet::parse(text).unwrap()
}

pub(super) fn make_seeded_config() -> Config {
    Config { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Config::default() }
}

/// Generates a mix of ill-formed bytes and characters that interact with adjacent characters.
pub(super) fn generate_edge_case_bytes() -> impl Strategy<Value = Vec<u8>> {
    let part = prop_oneof![
        4 => r"[\\nxu{A1 +&;%\r\n-]|[\u{301}\u{200D}\u{FE0F}\u{600}\u{915}\u{94D}\u{1CF5}\u{1100}\u{1161}\u{AC00}👩🇺漢]"
            .prop_map(String::into_bytes),
        1 => any::<char>().prop_map(|c| c.to_string().into_bytes()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
        1 => (0xA0..=0xBFu8).prop_map(|byte| vec![0xED, byte, 0x80]),
    ];
    prop::collection::vec(part, 0..24).prop_map(|parts| parts.concat())
}

#[test]
fn set_lookup_accepts_names_and_codes_and_ignores_case_and_separators() {
    for (aliases, name) in [
        (&["latin", "LATN"][..], "Latin"),
        (&["old italic", "Ital"], "Old_Italic"),
        (&["Middle Eastern", "middle_eastern"], "middle-eastern"),
        (&["lu", "uppercase letter"], "Uppercase_Letter"),
        (&["latin-1 supplement"], "Latin-1 Supplement"),
        (&["cp932", "shift-jis", "sjis"], "Shift_JIS"),
        (&["Jpan"], "japanese"),
    ] {
        for alias in aliases {
            assert_eq!(NamedSet::find_by_name(alias).unwrap().name, name);
        }
    }
    assert_eq!(NamedSet::find_by_name("Arabic").unwrap().kind, SetKind::Script);
    assert_eq!(NamedSet::find_by_name("block:Arabic").unwrap().kind, SetKind::Block);
    assert_eq!(
        NamedSet::find_by_name("Cyrilic").unwrap_err().get_help(),
        Some("did you mean `Cyrillic`?")
    );
}

#[test]
fn every_listed_set_is_found_by_name_and_is_not_empty() {
    for set in list_named_sets() {
        let found_set = NamedSet::find_by_name(&format!("{}:{}", set.kind, set.name)).unwrap();
        assert_eq!((found_set.kind, found_set.name), (set.kind, set.name));
        let is_slow = set.kind == SetKind::CodePage && !set.name.starts_with("windows");
        assert!(is_slow || !set.to_char_set().is_empty(), "{}", set.name);
    }
}

#[test]
fn every_script_is_in_exactly_one_regional_group() {
    let regional_groups = list_named_sets().iter().filter(|set| set.code.is_none());
    let grouped_scripts =
        regional_groups.flat_map(|set| set.members.clone()).chain(["Common", "Inherited"]);
    let scripts =
        list_named_sets().iter().filter(|set| set.kind == SetKind::Script).map(|set| set.name);
    assert_eq!(grouped_scripts.sorted().collect_vec(), scripts.collect_vec());
}

#[test]
fn controls_and_unassigned_code_points_are_included_only_on_request() {
    let excluded_chars = parse_class(r"[\p{Cc}\p{Co}\p{Cn}]");
    for name in ["printable", "Common", "Basic Latin", "Greek and Coptic", "windows-1252", "emoji"]
    {
        assert!(get_named_set(name).intersection(&excluded_chars).is_empty(), "{name}");
    }
    assert_eq!(
        ["Cc", "noncharacters", "Private Use Area"].map(|name| get_named_set(name).len()),
        [65, 66, 6400]
    );
}

#[test]
fn special_sets_contain_their_documented_members() {
    for (name, members, non_members) in [
        ("sjis-5c", "ソ表能", "ン\\"),
        ("case-length", "ßİﬁȺ", "aéΩ"),
        ("netbios-reserved", r#"\/:*?"<>|"#, "a-"),
        ("Shift_JIS", "あ漢ｱ", "¥é"),
        ("windows-1252", "€é", "ā"),
        ("ISO-8859-1", "é", "€"),
        ("emoji", "😀☺", "1#🏻🇺"),
    ] {
        let set = get_named_set(name);
        assert!(members.chars().all(|c| set.contains(c)), "{name}");
        assert!(!non_members.chars().any(|c| set.contains(c)), "{name}");
    }
}

#[test]
fn classes_use_the_properties_of_the_current_unicode_version() {
    assert_eq!(unicode_blocks::VERSION, VERSION);
    assert!(
        parse_class(r"\p{Seal}").contains('\u{3D000}') && parse_class(r"\pL").contains('\u{A7DD}')
    );
    assert_eq!(parse_class(r"[\p{sc=Greek}&&\p{Lu}--[^Α-Γ]]"), parse_class("[ΑΒΓ]"));
    assert_eq!(parse_class(r"\p{white space}"), get_named_set("whitespace"));
    assert_eq!(parse_class(r"[\d[:upper:]]").to_string(), "[0-9A-Z]");
    assert_eq!(parse_class("[k]").to_case_closure(), parse_class("[kK\u{212A}]"));
    assert_eq!(parse_class(r"[\x{0}-\x{10FFFF}]").len(), 1_112_064);
}

#[test]
fn text_that_is_not_a_single_class_is_rejected() {
    let deeply_nested_class = format!("[a{}]", "--b".repeat(5_000));
    for text in [
        "",
        "a-z",
        "[z-a]",
        "[a",
        r"[\x{D800}]",
        r"\p{Nope}",
        r"\p{sc=Nope}",
        "[a]+",
        &deeply_nested_class,
    ] {
        assert!(CharSet::parse(text).is_err(), "{text}");
    }
    assert!(CharSet::parse("greek").unwrap_err().get_help().unwrap().ends_with(r"\p{Greek}"));
}

#[test]
fn every_kind_of_code_point_round_trips_through_its_name() {
    for (c, expected) in [
        ('\n', "LINE FEED"),
        ('\u{80}', "PADDING CHARACTER"),
        ('Ꮍ', "CHEROKEE LETTER MU"),
        ('\u{A7DD}', "LATIN CAPITAL LETTER CLOSED OMEGA"),
        ('\u{17000}', "TANGUT IDEOGRAPH-17000"),
        ('\u{3D000}', "SMALL SEAL CHARACTER-3D000"),
        ('각', "HANGUL SYLLABLE GAG"),
        ('\u{E000}', "<private-use-E000>"),
        ('\u{FFFF}', "<noncharacter-FFFF>"),
        ('\u{378}', "<reserved-0378>"),
    ] {
        assert_eq!(name(c), expected);
        assert_eq!(find_char_by_name(&expected.to_lowercase()), Some(c));
    }
    assert_eq!(["", "-a", " ", "é"].map(find_char_by_name), [None; 4]);
}

#[test]
fn each_ill_formed_sequence_is_one_segment() {
    let text = b"\xED\xA0\x80\xC0\xAF\xF4\x90\x80\x80\xE2\x82a\x80\xFF";
    let errors = [
        DecodeError::Surrogate(0xD800),
        DecodeError::Overlong(0x2F),
        DecodeError::TooLarge(0x11_0000),
        DecodeError::Truncated,
    ];
    let expected = errors.map(Err).into_iter().chain([
        Ok('a'),
        Err(DecodeError::StrayByte),
        Err(DecodeError::StrayByte),
    ]);
    assert_eq!(
        iter_segments(text).map(|segment| segment.scalar).collect_vec(),
        expected.collect_vec()
    );
}

#[test]
fn a_text_has_a_length_in_each_unit() {
    let text = ["e\u{301}👩\u{200D}👩".as_bytes(), b"\xFF"].concat();
    let units = [Unit::CodePoints, Unit::Bytes, Unit::Utf16, Unit::Graphemes];
    assert_eq!(units.map(|unit| unit.measure(&text)), [6, 15, 8, 3]);
}

#[test]
fn display_escapes_only_unsafe_characters() {
    for (text, expected) in [
        ("naïve 漢字 שלום 😀", "naïve 漢字 שלום 😀"),
        ("\x1B[2J\u{9B}\u{2028}\u{A0}\u{3164}", r"\u{1B}[2J\u{9B}\u{2028}\u{A0}\u{3164}"),
        ("👩\u{200D}👩🏻❤\u{FE0F}", r"👩\u{200D}👩\u{1F3FB}❤\u{FE0F}"),
        ("\u{301} \u{301}\n\u{301}", "◌\u{301} ◌\u{301}\\n◌\u{301}"),
        ("e\u{301}\u{301}\u{301}\u{301}", "e\u{301}\u{301}\u{301}\\u{301}"),
        ("\u{A7DD}", r"\u{A7DD}"),
        (r"\n \u{41} \xFF \p{L} \\d \", r"\\n \\u{41} \\xFF \p{L} \\d \"),
        ("\\\n", r"\\\n"),
    ] {
        assert_eq!(display(text), expected);
    }
    assert_eq!(escape_to_ascii("é"), r"\u{E9}");
}

#[test]
fn truncation_does_not_split_an_escape_or_separate_marks_from_their_base() {
    assert_eq!(escape_and_truncate("ab\u{202E}", 9), "ab…");
    assert_eq!(escape_and_truncate("e\u{301}漢字", 3), "e\u{301}…");
    assert_eq!(escape_and_truncate("abc", 3), "abc");
    assert_eq!(escape_to_ascii_and_truncate("abcdef", 5), "ab...");
}

#[test]
fn measured_width_equals_the_terminal_cursor_column_for_assigned_characters() {
    let mut terminal = vt100::Parser::default();
    let uniform_width_chars = get_named_set("Han")
        .union(&get_named_set("Hangul Syllables"))
        .union(&get_named_set("Seal"));
    for c in get_named_set("printable")
        .union(&get_named_set("controls"))
        .difference(&uniform_width_chars)
        .iter()
    {
        let escaped_text = display(format!("a{c}b"));
        terminal.process(format!("\r{escaped_text}").as_bytes());
        let expected = measure_width(&escaped_text);
        // `vt100` treats U+FFFD as a decoding error of its own, and drops it.
        let cursor = terminal.screen().cursor_position();
        assert!(c == '\u{FFFD}' || cursor == (0, expected as u16), "{}", describe_char(c));
        assert_eq!(escaped_text.width(), expected, "{}", describe_char(c));
        assert!(!Flag::Invisible.applies_to(c) || escaped_text.is_ascii(), "{}", describe_char(c));
    }
}

#[test]
fn flags_identify_invisible_bidi_confusable_and_rtl_characters() {
    let list_flags = |text: &str| {
        iter_rows(text.as_bytes()).map(|row| row.format_cell(Column::Flags)).collect_vec()
    };
    assert_eq!(
        list_flags("a é\u{200B}\u{202E}аא"),
        ["", "", "", "invisible", "invisible,bidi", "confusable", "rtl"]
    );
}

#[test]
fn a_summary_includes_the_text_in_each_other_normal_form() {
    let summary = Summary::from_text("é²".as_bytes());
    assert_eq!(summary.normal_forms, [NormalForm::Nfc]);
    assert_eq!(summary.other_forms[&NormalForm::Nfkd], "e\u{301}2");
}

#[test]
fn a_summary_is_correct_across_batch_boundaries() {
    let text = format!("{}e{}", "q\u{301}".repeat(12_000), "\u{301}".repeat(300));
    let summary = Summary::from_text(text.as_bytes());
    assert_eq!(summary.graphemes, 12_001);
    assert_eq!(summary.normal_forms, [NormalForm::Nfd, NormalForm::Nfkd]);
}

fn generate_small_set() -> impl Strategy<Value = CharSet> {
    let generate_code_point = || prop_oneof![0..40u32, 0xD7F0..0xD810u32];
    let range = (generate_code_point(), 0..12u32).prop_map(|(first_code_point, extra_count)| {
        first_code_point..=first_code_point + extra_count
    });
    prop::collection::vec(range, 0..6).prop_map(CharSet::from_ranges)
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn set_operations_match_a_btree_set(a in generate_small_set(), b in generate_small_set()) {
        let (a_chars, b_chars): (BTreeSet<char>, BTreeSet<char>) = (a.iter().collect(), b.iter().collect());
        prop_assert_eq!(a.union(&b), (&a_chars | &b_chars).into_iter().collect());
        prop_assert_eq!(a.intersection(&b), (&a_chars & &b_chars).into_iter().collect());
        prop_assert_eq!(a.difference(&b), (&a_chars - &b_chars).into_iter().collect());
        prop_assert_eq!(&parse_class(&a.to_string()), &a);
        prop_assert_eq!((a.len() as usize, a.nth(a.len())), (a_chars.len(), None));
        for (&c, rank) in a_chars.iter().zip(0..) {
            prop_assert_eq!((a.nth(rank), a.find_rank(c)), (Some(c), Some(rank)));
        }
    }

    #[test]
    fn a_random_class_is_rejected_or_round_trips_through_its_string_form(
        class_body in r"(a|é|-|--|&&|~~|\^|\[|\]|\\|\\d|\\x\{D7FF\}|\\x\{E000\}|\[:alpha:\]){1,7}",
    ) {
        if let Some(set) = CharSet::parse(&format!("[{class_body}]")).ok().filter(|set| !set.is_empty()) {
            prop_assert_eq!(parse_class(&set.to_string()), set);
        }
    }

    #[test]
    fn segments_contain_every_byte_and_match_std_decoding(text in generate_edge_case_bytes()) {
        prop_assert_eq!(&iter_segments(&text).flat_map(|segment| segment.bytes).copied().collect_vec(), &text);
        let valid_text: String = text.utf8_chunks().map(|chunk| chunk.valid()).collect();
        prop_assert_eq!(iter_segments(&text).flat_map(|segment| segment.scalar).collect::<String>(), valid_text);
    }

    #[test]
    fn summary_lengths_equal_the_measured_lengths(text in generate_edge_case_bytes()) {
        let Summary { code_points, bytes, utf16, graphemes, .. } = Summary::from_text(&text);
        let units = [Unit::CodePoints, Unit::Bytes, Unit::Utf16, Unit::Graphemes];
        prop_assert_eq!([code_points, bytes, utf16, graphemes], units.map(|unit| unit.measure(&text)));
    }

    #[test]
    fn truncated_output_is_a_prefix_within_the_width_limit(text in generate_edge_case_bytes(), max_width in 0..40usize) {
        let (full_output, truncated_output) = (display(&text), escape_and_truncate(&text, max_width));
        prop_assert!(measure_width(&truncated_output) <= max_width && !full_output.contains(char::is_control));
        prop_assert_eq!(truncated_output == full_output, measure_width(&full_output) <= max_width);
        prop_assert!(full_output.starts_with(truncated_output.trim_end_matches('…')));
        prop_assert_eq!(&escape_message(&full_output, usize::MAX), &full_output);
    }
}

#[test]
fn distinct_texts_have_distinct_escaped_forms() {
    let parts: [&[u8]; 8] = [b"\\", b"n", b"\n", b"xFF", b"\xFF", b"u{0}", b"\0", b"a"];
    let texts =
        (1..=4).flat_map(|length| vec![parts; length].into_iter().multi_cartesian_product());
    assert!(texts.map(|text| display(text.concat())).all_unique());
}
