//! Tests of known encodings, ill-formed input and round trips.

use proptest::prelude::*;

use super::*;
use crate::unicode::DecodeError;
use crate::unicode::tests::{generate_edge_case_bytes, make_seeded_config};

fn parse_encoding(name: &str) -> Encoding {
    name.parse().unwrap()
}

fn scan_scalars(name: &str, bytes: &[u8]) -> Vec<(usize, Result<char, DecodeError>)> {
    let mut scalars = Vec::new();
    let collect_segment = |segment: Segment<'_>| {
        scalars.push((segment.offset, segment.scalar));
        Ok(())
    };
    parse_encoding(name).scan_segments(bytes, collect_segment).unwrap();
    scalars
}

#[test]
fn each_encoding_writes_and_reads_a_known_text() {
    for (name, text, encoded_text) in [
        ("hex:utf-16be", "Ꮍ😀", "13 BD D8 3D DE 00\n"),
        ("hex:utf-16", "a", "FF FE 61 00\n"),
        ("hex:utf-32le", "😀", "00 F6 01 00\n"),
        ("hex:iso-2022-jp", "aあ", "61 1B 24 42 24 22 1B 28 42\n"),
        ("hex:latin1", "\u{80}é", "80 E9\n"),
        ("hex:cp1252", "€", "80\n"),
        ("percent:shift_jis", "ソ a", "%83%5C%20a"),
        ("utf-7", "A≢Α. 1 + ☺-😀", "A+ImIDkQ. 1 +- +Jjo--+2D3eAA-"),
        ("code-points", "a😀", "U+0061 U+1F600\n"),
        ("decimal", "Ꮍ\0", "5053 0\n"),
        ("names", "\nᎽ", "LINE FEED\nCHEROKEE LETTER MU\n"),
        ("escapes", "\"\\\n😀", r#"\"\\\n\uD83D\uDE00"#),
        ("html", "<é\0", "&lt;&#xE9;&#x0;"),
        ("base64", "éé", "w6nDqQ==\n"),
    ] {
        assert_eq!(
            parse_encoding(name).encode(text.as_bytes()).unwrap(),
            encoded_text.as_bytes(),
            "{name}"
        );
        assert_eq!(
            parse_encoding(name).decode(encoded_text.as_bytes()).unwrap(),
            text.as_bytes(),
            "{name}"
        );
    }
}

#[test]
fn notations_accept_common_syntax_variants() {
    for (name, inputs) in [
        ("code-points", &["u+e9,21", "U+00E9U+0021", "0xE9 0x21\r\n"][..]),
        ("integers", &["[233, 33]", "0xE9 33"]),
        ("hex", &["c3a921", "C3-A9-21", "0xC3, 0xA9, 0x21", r"\xc3\xa9\x21", "c3:a9:21"]),
        (
            "escapes",
            &[
                r"\u{e9}\x21",
                r"\U000000E9\41",
                r"\N{latin small letter e with acute}!",
                r"\303\251!",
            ],
        ),
        ("html", &["&eacute;&excl;", "&#233;&#X21;"]),
        ("base64", &["w6kh", "w6\r\nkh"]),
    ] {
        for input in inputs {
            assert_eq!(
                parse_encoding(name).decode(input.as_bytes()).unwrap(),
                "é!".as_bytes(),
                "{input}"
            );
        }
    }
    assert_eq!(
        parse_encoding("html").decode(b"a & b &nope; &amp;lt;").unwrap(),
        b"a & b &nope; &lt;"
    );
}

#[test]
fn invalid_input_is_rejected_with_its_position() {
    for (name, encoded_text, expected) in [
        ("code-points", "U+41 U+110000", "item 2, `U+110000`"),
        ("decimal", "-1", "item 1"),
        ("hex", "41 4", "item 2"),
        ("escapes", r"ab\u12", "byte 2"),
        ("escapes", r"\777", "byte 0"),
        ("names", "SPACE, NOPE", "item 2"),
        ("utf-16", "ab", "no byte order mark"),
    ] {
        let error = parse_encoding(name).decode(encoded_text.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_unmappable_character_is_rejected_instead_of_replaced() {
    for (name, text) in
        [("shift_jis", "¥"), ("iso-2022-jp", "ｱ"), ("latin1", "€"), ("l5", "€"), ("ascii", "é")]
    {
        let error = parse_encoding(name).encode(format!("a{text}").as_bytes()).unwrap_err();
        assert!(error.to_string().contains("at byte 1, cannot be encoded"), "{name}");
    }
}

#[test]
fn ill_formed_input_has_its_byte_offset_in_every_charset() {
    use DecodeError::{StrayByte, Surrogate, TooLarge, Truncated, Unmapped};
    assert_eq!(
        scan_scalars("utf-16le", b"\0\xD8a\0b"),
        [(0, Err(Surrogate(0xD800))), (2, Ok('a')), (4, Err(Truncated))]
    );
    assert_eq!(scan_scalars("utf-32be", b"\0\x11\0\0"), [(0, Err(TooLarge(0x11_0000)))]);
    assert_eq!(
        scan_scalars("shift_jis", b"\x83 \x83\x5C\x83"),
        [(0, Err(Unmapped)), (1, Ok(' ')), (2, Ok('ソ')), (4, Err(Truncated))]
    );
    assert_eq!(
        scan_scalars("gb18030", b"\x81\x30 "),
        [(0, Err(Unmapped)), (1, Ok('0')), (2, Ok(' '))]
    );
    assert_eq!(
        scan_scalars("utf-7", b"+2AA-+A-\x80"),
        [(0, Err(Surrogate(0xD800))), (5, Err(Truncated)), (8, Err(StrayByte))]
    );
    assert_eq!(scan_scalars("big5", b"\x88\x62"), [(0, Ok('Ê')), (0, Ok('\u{304}'))]);
}

#[test]
fn a_character_is_decoded_across_a_chunk_boundary() {
    let text = "aあ".repeat(CHUNK_BYTES / 2);
    for name in ["utf-8", "utf-7", "utf-16", "shift_jis", "iso-2022-jp"] {
        let bytes = parse_encoding(name).encode(text.as_bytes()).unwrap();
        assert!(parse_encoding(name).decode(&bytes).unwrap() == text.as_bytes(), "{name}");
    }
}

#[test]
fn every_listed_name_parses_to_itself() {
    for encoding in Encoding::iter_all() {
        assert_eq!(parse_encoding(&encoding.to_string()), encoding);
    }
}

proptest! {
    #![proptest_config(make_seeded_config())]

    #[test]
    fn encoded_text_round_trips(text in generate_edge_case_bytes()) {
        for encoding in Encoding::iter_all() {
            if let Ok(bytes) = encoding.encode(&text) {
                prop_assert_eq!(&encoding.decode(&bytes).unwrap(), &text, "{}", encoding);
            }
        }
    }

    #[test]
    fn utfs_and_notations_encode_every_scalar_value(text in "(?s).{0,20}") {
        let covers_unicode = |encoding: &Encoding| encoding.is_notation() || encoding.to_string().starts_with("UTF");
        for encoding in Encoding::iter_all().filter(covers_unicode) {
            let bytes = encoding.encode(text.as_bytes()).unwrap();
            prop_assert_eq!(encoding.decode(&bytes).unwrap(), text.as_bytes(), "{}", encoding);
        }
    }

    #[test]
    fn no_byte_of_any_input_is_dropped(bytes in generate_edge_case_bytes()) {
        for name in ["utf-7", "utf-16be", "utf-32le", "ascii", "euc-jp", "gb18030", "big5", "iso-2022-jp"] {
            let mut scanned_bytes: Vec<u8> = Vec::new();
            let collect_segment = |segment: Segment<'_>| {
                scanned_bytes.extend(segment.bytes);
                Ok(())
            };
            parse_encoding(name).scan_segments(bytes.as_slice(), collect_segment).unwrap();
            prop_assert_eq!(&scanned_bytes, &bytes, "{}", name);
        }
        for notation in Encoding::iter_all().filter(|encoding| encoding.is_notation()) {
            let error_message = notation.decode(&bytes).err().map(|error| error.to_string());
            prop_assert!(error_message.is_none_or(|message| !message.contains(char::is_control)));
        }
    }
}
