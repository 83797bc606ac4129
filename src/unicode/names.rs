//! Maps characters to their Unicode names, and names to characters.
//!
//! `unicode_names2` covers Unicode 17 except the controls; `names.txt` contains the remaining
//! names.

use std::sync::LazyLock;

use icu_properties::props::{
    BinaryProperty, EnumeratedProperty, GeneralCategory, NoncharacterCodePoint, Script,
    UnifiedIdeograph,
};

use super::CharSet;
use super::properties::is_same_name;

/// The names that `unicode_names2` lacks, by ascending code point.
static SUPPLEMENTARY_NAMES: LazyLock<Vec<(char, &str)>> = LazyLock::new(|| {
    let parse_entry = |line: &'static str| {
        let (digits, name) = line.split_once(';')?;
        Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, name))
    };
    include_str!("names.txt").lines().filter_map(parse_entry).collect()
});

/// Returns the name of `c`: its alias for a control (`LINE FEED`), and its label for an unnamed
/// code point (`<private-use-E000>`).
pub fn name(c: char) -> String {
    if let Some(words) = unicode_names2::name(c) {
        return words.collect();
    }
    if let Ok(index) = SUPPLEMENTARY_NAMES.binary_search_by_key(&c, |entry| entry.0) {
        return SUPPLEMENTARY_NAMES[index].1.to_owned();
    }
    let (prefix, suffix) = match (GeneralCategory::for_char(c), Script::for_char(c)) {
        (GeneralCategory::PrivateUse, _) => ("<private-use", ">"),
        (_, Script::Tangut) => ("TANGUT IDEOGRAPH", ""),
        (_, Script::KhitanSmallScript) => ("KHITAN SMALL SCRIPT CHARACTER", ""),
        (_, Script::Jurchen) => ("JURCHEN CHARACTER", ""),
        (_, Script::Seal) => ("SMALL SEAL CHARACTER", ""),
        _ if UnifiedIdeograph::for_char(c) => ("CJK UNIFIED IDEOGRAPH", ""),
        _ if NoncharacterCodePoint::for_char(c) => ("<noncharacter", ">"),
        _ => ("<reserved", ">"),
    };
    format!("{prefix}-{:04X}{suffix}", u32::from(c))
}

/// Formats the code point and name of `c`, such as `U+2028 LINE SEPARATOR`.
pub fn describe_char(c: char) -> String {
    format!("U+{:04X} {}", u32::from(c), name(c))
}

/// Returns the character whose name, alias or label is `query`, ignoring case.
pub fn find_char_by_name(query: &str) -> Option<char> {
    let is_named = |c: &char| is_same_name(&name(*c), query);
    let parse_derived_name = || {
        let digits = query.trim_end_matches('>').rsplit(['-', ' ']).next()?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?).filter(is_named)
    };
    // `unicode_names2` overflows on a leading hyphen.
    if query.starts_with('-') {
        return None;
    }
    unicode_names2::character(query).or_else(parse_derived_name).or_else(|| {
        SUPPLEMENTARY_NAMES.iter().find(|(_, name)| is_same_name(name, query)).map(|entry| entry.0)
    })
}

/// Returns the character whose name is `query_words`, then every other character whose name
/// contains all of `query_words`.
pub fn search_char_names(query_words: &str) -> Vec<char> {
    let exact_match = find_char_by_name(query_words);
    let query_words: Vec<String> =
        query_words.split_whitespace().map(str::to_ascii_uppercase).collect();
    let contains_all_words = |c: &char| {
        let name = name(*c);
        !query_words.is_empty() && query_words.iter().all(|word| name.contains(word))
    };
    let named_chars = CharSet::printable().union(&CharSet::from_ranges([0..=0x9F]));
    exact_match
        .into_iter()
        .chain(named_chars.iter().filter(|&c| Some(c) != exact_match).filter(contains_all_words))
        .collect()
}
