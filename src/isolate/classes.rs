//! Character classes whose members commonly trigger the same fault.
//!
//! The name of a class is stored with its findings and hashed into their ids, so it is never reworded.

use std::sync::{LazyLock, OnceLock};

use encoding_rs::Encoding;
use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use itertools::Itertools;

use crate::unicode::{self, CharSet, NamedSet};

/// The name and set expression of each property class. The name is a noun phrase for one member.
const PROPERTY_CLASSES: [(&str, &str); 24] = [
    ("a non-ASCII character", r"[^\x00-\x7F]"),
    ("a character outside Latin-1 (above U+00FF)", r"[^\x00-\xFF]"),
    ("a character of three or more bytes in UTF-8 (above U+07FF)", r"[^\x00-\x{7FF}]"),
    ("an astral character (above U+FFFF, four bytes in UTF-8)", r"[^\x00-\x{FFFF}]"),
    ("a character of two bytes in UTF-8", r"[\x80-\x{7FF}]"),
    ("a character of three bytes in UTF-8", r"[\x{800}-\x{FFFF}]"),
    ("a character that is not printable ASCII", r"[^ -~]"),
    ("a character that is no ASCII letter or digit", r"[^A-Za-z0-9]"),
    ("a character that is no ASCII letter, digit or underscore", r"[^A-Za-z0-9_]"),
    ("a character that is no letter or digit", r"[^\p{L}\p{N}]"),
    ("a character that is no letter, digit or underscore", r"[^\p{L}\p{N}_]"),
    ("a character that is no letter", r"[^\p{L}]"),
    ("an ASCII capital letter", r"[A-Z]"),
    ("an ASCII small letter", r"[a-z]"),
    ("an ASCII digit", r"[0-9]"),
    ("ASCII punctuation", r"[!-/:-@\[-`{-~]"),
    ("a C0 control character", r"[\x00-\x1F]"),
    ("a C1 control character", r"[\x80-\x9F]"),
    ("white space", r"[\p{White_Space}]"),
    ("a noncharacter", r"[\p{noncharacters}]"),
    ("an invisible character", r"[\p{invisible}]"),
    ("a right-to-left character", r"[\p{right-to-left}]"),
    ("a character that changes in lower case", r"[\p{Changes_When_Lowercased}]"),
    ("a character that changes in upper case", r"[\p{Changes_When_Uppercased}]"),
];

/// Encodings whose trail bytes can be misread as ASCII.
const DOUBLE_BYTE_ENCODINGS: [&Encoding; 3] =
    [encoding_rs::SHIFT_JIS, encoding_rs::BIG5, encoding_rs::GBK];
/// Legacy code pages to which programs often convert text.
const CODE_PAGES: [&str; 4] = ["windows-1252", "windows-1251", "ISO-8859-15", "Shift_JIS"];

/// Returns the name and members of each property class that contains `c`.
pub(super) fn list_property_classes(c: char) -> impl Iterator<Item = (String, CharSet)> {
    static FIXED_CLASSES: LazyLock<Vec<(String, CharSet)>> = LazyLock::new(build_fixed_classes);
    let fixed_classes =
        FIXED_CLASSES.iter().filter(move |(_, members)| members.contains(c)).cloned();
    fixed_classes.chain(list_named_classes(c))
}

fn build_fixed_classes() -> Vec<(String, CharSet)> {
    let property_classes = PROPERTY_CLASSES
        .iter()
        .filter_map(|(name, class)| Some(((*name).to_owned(), CharSet::parse(class).ok()?)));
    let code_page_classes = CODE_PAGES.iter().filter_map(|code_page| {
        let encodable_chars =
            CharSet::named(code_page).ok()?.union(&CharSet::from_ranges([0..=0x7F]));
        Some((format!("a character that {code_page} cannot hold"), encodable_chars.complement()))
    });
    property_classes.chain(code_page_classes).chain(build_normalization_classes()).collect()
}

/// Builds, for NFC, NFKC and NFD, the class of characters that the form changes in isolation.
fn build_normalization_classes() -> [(String, CharSet); 3] {
    // Almost all such characters are in this set, which avoids a scan of all code points.
    let candidates = r"[\x{C0}-\x{30FF}\x{AC00}-\x{D7A3}\p{Changes_When_NFKC_Casefolded}]";
    let candidates = CharSet::parse(candidates).unwrap_or_default();
    let build_class = |form: &str, is_normalized: &dyn Fn(&str) -> bool| {
        let members = candidates.iter().filter(|c| !is_normalized(c.encode_utf8(&mut [0; 4])));
        (format!("a character that normalisation to {form} changes"), members.collect())
    };
    [
        build_class("NFC", &|text| ComposingNormalizer::new_nfc().is_normalized(text)),
        build_class("NFKC", &|text| ComposingNormalizer::new_nfkc().is_normalized(text)),
        build_class("NFD", &|text| DecomposingNormalizer::new_nfd().is_normalized(text)),
    ]
}

/// Returns the classes for the major category, general category, script and block of `c`.
fn list_named_classes(c: char) -> impl Iterator<Item = (String, CharSet)> {
    let category = unicode::category(c);
    let sets = [("category", &category[..1]), ("category", category)]
        .into_iter()
        .chain([("script", unicode::script(c)), ("block", unicode::get_block_name(c))]);
    sets.filter_map(|(kind, name)| {
        let set = NamedSet::find_by_name(&format!("{kind}:{name}")).ok()?;
        let display_name = set.name.replace('_', " ");
        let name = match (kind, name) {
            ("category", "M") => "a combining mark".to_owned(),
            ("category", _) => format!("a character of category {name} ({display_name})"),
            _ => format!("a character of the {display_name} {kind}"),
        };
        Some((name, set.to_char_set()))
    })
}

/// Returns, for each non-ASCII UTF-8 byte and each special UTF-16 or trail byte of `c`, the class
/// of characters whose encoding contains that byte.
pub(super) fn list_byte_classes(c: char) -> impl Iterator<Item = (String, CharSet)> {
    // Cached because each set has thousands of ranges and a sweep requests it repeatedly.
    static UTF8_CLASSES: [OnceLock<CharSet>; 256] = [const { OnceLock::new() }; 256];
    static UTF16_CLASSES: [OnceLock<CharSet>; 256] = [const { OnceLock::new() }; 256];
    static LEGACY_CLASSES: LazyLock<Vec<(&str, u8, CharSet)>> = LazyLock::new(|| {
        let trail_bytes = DOUBLE_BYTE_ENCODINGS
            .into_iter()
            .cartesian_product((0x40..0x7F).filter(is_special_byte));
        trail_bytes
            .map(|(encoding, byte)| {
                (encoding.name(), byte, find_chars_with_trail_byte(byte, encoding))
            })
            .collect()
    });
    let utf8_classes =
        encode_utf8(c).into_iter().filter(|byte| !byte.is_ascii()).unique().map(|byte| {
            (
                "UTF-8",
                byte,
                UTF8_CLASSES[usize::from(byte)]
                    .get_or_init(|| find_chars_with_byte(byte, 6, encode_utf8)),
            )
        });
    let utf16_classes = encode_utf16(c).into_iter().filter(is_special_byte).unique().map(|byte| {
        (
            "UTF-16",
            byte,
            UTF16_CLASSES[usize::from(byte)]
                .get_or_init(|| find_chars_with_byte(byte, 8, encode_utf16)),
        )
    });
    let legacy_classes = LEGACY_CLASSES.iter().filter(move |(_, _, members)| members.contains(c));
    let legacy_classes =
        legacy_classes.map(|(encoding, byte, members)| (*encoding, *byte, members));
    utf8_classes.chain(utf16_classes).chain(legacy_classes).map(|(encoding, byte, members)| {
        (format!("a character with the byte 0x{byte:02X} in {encoding}"), members.clone())
    })
}

fn encode_utf8(c: char) -> Vec<u8> {
    c.to_string().into_bytes()
}

fn encode_utf16(c: char) -> Vec<u8> {
    c.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_be_bytes()).collect()
}

/// Returns true if a program that reads bytes as ASCII may treat `byte` specially.
fn is_special_byte(&byte: &u8) -> bool {
    byte.is_ascii() && !byte.is_ascii_alphanumeric() || byte == 0xFF
}

/// Returns the characters whose encoding by `encode_char` contains `byte`. Only the last byte of an
/// encoding may depend on the low `bit_count` bits of the code point.
fn find_chars_with_byte(
    byte: u8,
    bit_count: u32,
    encode_char: impl Fn(char) -> Vec<u8>,
) -> CharSet {
    let max_offset = (1 << bit_count) - 1;
    let ranges =
        (0..=u32::from(char::MAX)).step_by(1 << bit_count).filter_map(|first_code_point| {
            let bytes = encode_char(char::from_u32(first_code_point)?);
            let (&last_byte, leading_bytes) = bytes.split_last()?;
            let offset = u32::from(byte.wrapping_sub(last_byte));
            let single_char_range = (offset <= max_offset)
                .then(|| first_code_point + offset..=first_code_point + offset);
            if leading_bytes.contains(&byte) {
                Some(first_code_point..=first_code_point + max_offset)
            } else {
                single_char_range
            }
        });
    CharSet::from_ranges(ranges)
}

/// Returns the characters whose second byte in `encoding` is `trail_byte`, and the ASCII character
/// with that code.
fn find_chars_with_trail_byte(trail_byte: u8, encoding: &'static Encoding) -> CharSet {
    let decoded_chars = (0x81..=0xFE).filter_map(|lead_byte| {
        let bytes = [lead_byte, trail_byte];
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes)?;
        // Private-use characters decode but never encode; a duplicate mapping encodes to different
        // bytes.
        let (encoded_bytes, _, is_unmappable) = encoding.encode(&text);
        text.chars().exactly_one().ok().filter(|_| is_unmappable || *encoded_bytes == bytes)
    });
    decoded_chars.chain([char::from(trail_byte)]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_class_contains_the_characters_whose_encoding_contains_the_byte() {
        type EncodeFunction = fn(char) -> Vec<u8>;
        let encodings: [(u8, u32, EncodeFunction); 3] =
            [(0x85, 6, encode_utf8), (0xE2, 6, encode_utf8), (0x0A, 8, encode_utf16)];
        for (byte, bit_count, encode_char) in encodings {
            let members = find_chars_with_byte(byte, bit_count, encode_char);
            for c in ('\0'..='\u{2FFF}').chain('\u{12800}'..='\u{128FF}') {
                assert_eq!(
                    members.contains(c),
                    encode_char(c).contains(&byte),
                    "{byte:02X} in {c:?}"
                );
            }
        }
        assert_eq!((encode_utf8('é'), encode_utf16('é')), (vec![0xC3, 0xA9], vec![0x00, 0xE9]));
        let backslash_class = find_chars_with_trail_byte(b'\\', encoding_rs::SHIFT_JIS);
        assert_eq!(
            ['表', 'ソ', '\\', '日'].map(|c| backslash_class.contains(c)),
            [true, true, true, false]
        );
    }

    #[test]
    fn only_non_alphanumeric_ascii_bytes_and_0xff_are_special() {
        assert_eq!(
            [0, b'/', 0xFF, b'a', b'7', 0x80].map(|byte| is_special_byte(&byte)),
            [true, true, true, false, false, false]
        );
    }

    #[test]
    fn normalization_classes_contain_the_characters_that_each_form_changes() {
        let classes = build_normalization_classes();
        let check_membership = |c| classes.each_ref().map(|(_, members)| members.contains(c));
        assert_eq!(
            ['é', '²', '\u{212B}'].map(check_membership),
            [[false, false, true], [false, true, false], [true; 3]]
        );
    }

    #[test]
    fn class_names_match_those_in_released_finding_ids() {
        let samples = ['a', '\u{301}', '表', '\u{1F60A}'].into_iter();
        let classes = samples.flat_map(|c| list_named_classes(c).chain(list_byte_classes(c)));
        let names =
            build_fixed_classes().into_iter().chain(classes).map(|(name, _)| name).join("\n");
        assert_eq!(&blake3::hash(names.as_bytes()).to_hex()[..16], "69b9920108a9281a", "{names}");
    }
}
