//! Tests of the boundary and problem values of text partitions.

use itertools::Itertools;

use super::{assert_contains_all, format_values, parse_domain};
use crate::generate::{DateTimeLiteral, Decimal, list_catalogue_entries};
use crate::model::value::Kind;

fn list_boundary_and_problem_values(partition_toml: &str) -> Vec<String> {
    let domain = parse_domain(partition_toml);
    format_values(domain.list_boundary_values().into_iter().chain(domain.list_problem_values()))
}

#[test]
fn text_has_boundary_and_out_of_range_values() {
    let domain = parse_domain("text = { chars = '[b-y]', length = '2..6' }");
    assert_eq!(
        format_values(domain.list_boundary_values()),
        ["bb", "bbbbbb", "bbb", "bbbbb", "yb"]
    );
    assert_eq!(format_values(domain.list_out_of_range_values()), ["b", "bbbbbbb", "", "ba", "bz"]);
    assert_contains_all(parse_domain("text = { length = '0..3' }").list_boundary_values(), &[""]);
}

#[test]
fn boundaries_include_u8_and_u16_overflow_lengths_in_bytes_and_code_points() {
    let boundaries = format_values(
        parse_domain("text = { chars = '[aé]', length = '1..70000' }").list_boundary_values(),
    );
    assert!(
        [255, 256, 65_535, 65_536]
            .iter()
            .all(|size| boundaries.iter().any(|boundary| boundary.len() == *size))
    );
    let boundaries = format_values(
        parse_domain("text = { chars = '[a中]', length = '1..100' }").list_boundary_values(),
    );
    assert!(
        [255, 256].iter().all(|size| boundaries.iter().any(|boundary| boundary.len() == *size))
    );
    let boundaries = format_values(
        parse_domain("text = { chars = '[中]', length = '1..300' }").list_boundary_values(),
    );
    assert!(
        [255, 256]
            .iter()
            .all(|size| boundaries.iter().any(|boundary| boundary.chars().count() == *size))
    );
}

#[test]
fn problem_values_follow_their_placement_and_are_padded_to_the_minimum_length() {
    let problem_values = parse_domain(r"text = { chars = '[a \uFEFF\r\n😀]', length = '5..9' }")
        .list_problem_values();
    assert_contains_all(
        problem_values,
        &["\u{FEFF}aaaa", " aaaa", "aaaa ", "a aaa", "a\r\naa", "aaaa\n"],
    );
}

#[test]
fn a_multibyte_character_spans_every_byte_offset() {
    let texts = list_boundary_and_problem_values("text = { chars = '[aé😀]', length = '1..3000' }");
    assert!((1..11_990).all(|offset| {
        texts.iter().any(|text| offset < text.len() && !text.is_char_boundary(offset))
    }));
}

#[test]
fn problem_values_include_pairs_and_class_representatives_from_the_character_set() {
    let has_fragment = |partition_toml: &str, fragment: &str| {
        list_boundary_and_problem_values(partition_toml).iter().any(|text| text.contains(fragment))
    };
    assert!(has_fragment(r"text = { chars = '[k-o\u0323]' }", "k\u{323}"));
    assert!(has_fragment("text = { scripts = ['Hiragana', 'Inherited'] }", "か\u{3099}"));
    assert!(has_fragment("text = { chars = '[一-龥]' }", "予"));
    assert!(has_fragment("text = { chars = '[a-z*/]' }", "/*"));
}

#[test]
fn the_number_of_boundary_and_problem_values_is_bounded() {
    assert!(
        (150..=220).contains(
            &list_boundary_and_problem_values("text = { scripts = ['any'], length = '1..20000' }")
                .len()
        )
    );
    assert!(
        list_boundary_and_problem_values("text = { chars = '[a-z]', length = '1..200' }").len()
            < 30
    );
}

#[test]
fn catalogue_entries_are_unique_and_parse_as_their_kind() {
    assert!(list_catalogue_entries().map(|(kind, entry)| (kind, entry.text)).all_unique());
    assert!(list_catalogue_entries().all(|(kind, entry)| match kind {
        Kind::Text => !entry.text.is_empty(),
        Kind::Number => entry.text.parse::<Decimal>().is_ok(),
        Kind::Date => entry.text.parse::<DateTimeLiteral>().is_ok(),
    }));
}
