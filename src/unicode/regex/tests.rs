//! Tests of regex syntax, flags and classes.

use itertools::iproduct;

use super::Regex;

fn is_match(source: &str, text: &str) -> bool {
    Regex::new(source).unwrap().is_match(text.as_bytes())
}

#[test]
fn flags_and_set_operations_match_as_in_the_regex_crate() {
    let flags = ["", "(?i)", "(?s)", "(?m)", "(?mR)", "(?U)", "(?-u)", "(?i-u)"];
    let bodies = [
        "k",
        "é",
        "^.$",
        ".+",
        "a+?",
        "(?:a+)?",
        r"\xFF",
        "[^k]",
        "[a-z--K]",
        "[[:^alpha:]]",
        "[a-k~~c-z]",
        "[a&&b]",
        r"a\b",
        r"\Ba",
        r"\<a|k\>",
        "a(?i)b|k",
        "((?i)a)k",
        "(?-i:a)|",
    ];
    let texts: [&[u8]; 9] = [
        b"",
        b"aak",
        b"AK",
        b"aB",
        b"a\r\nk\n",
        b"\xFF",
        "aéa".as_bytes(),
        "É".as_bytes(),
        "\u{212A}ÿ".as_bytes(),
    ];
    for (flags, body) in iproduct!(flags, bodies) {
        let source = format!("{flags}{body}");
        let (actual, expected) = (Regex::new(&source), regex::bytes::Regex::new(&source));
        let (actual, expected) = (actual.unwrap(), expected.unwrap());
        for text in texts {
            let expected_count = expected.find_iter(text).count();
            assert_eq!(actual.count_matches(text), expected_count, "{source} on {text:?}");
        }
    }
}

#[test]
fn shorthand_classes_are_ascii_and_word_boundaries_are_unicode() {
    assert!(!is_match(r"\d|\w|\s", "٣é\u{A0}"));
    assert!(!is_match(r"[^\W]", "é\u{D7FF}\u{E000}"));
    assert!(!is_match(r"a\b", "aé"));
    assert!(is_match(r"a(?-u:\b)", "aé"));
}

#[test]
fn anchored_regex_matches_only_a_whole_text() {
    let regex = Regex::new_anchored("(?m)a|ab$").unwrap();
    assert!(regex.is_match(b"ab"));
    assert!(!regex.is_match(b"ab\n") && !regex.is_match(b"ba"));
}

#[test]
fn invalid_regex_error_names_the_cause() {
    for (source, expected) in [
        ("é(c", "unclosed group at character 2"),
        (r"\p{Nope}", "Nope"),
        ("(?-u)[é]", "non-ASCII"),
        (&format!("{}{}", "(".repeat(65), ")".repeat(65)), "maximum number of nested"),
        (&r"\pL".repeat(500), "size limit of 4 MiB"),
    ] {
        let error = Regex::new(source).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
