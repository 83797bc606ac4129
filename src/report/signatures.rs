//! File signatures that identify sortie's reports, so that `report -o` overwrites nothing else.
//!
//! Every signature is frozen: it matches files that users already have. A report's wording may
//! change freely, as long as the report keeps its marker.

use bstr::ByteSlice;

/// The second line of a Markdown report, directly below its heading.
pub(super) const MARKDOWN_MARKER: &str = "<!-- generator: sortie -->";

/// The prefix of a report, and a substring that it contains.
const SIGNATURES: [(&[u8], &str); 6] = [
    (b"<!DOCTYPE", "<meta name=\"generator\" content=\"sortie\">"),
    (b"<?xml", "<testsuites name=\"sortie\""),
    // An undated zip entry, as rust_xlsxwriter writes it. A spreadsheet program saves other flags or
    // a date, and the workbooks of `gen` have only one sheet.
    (b"PK\x03\x04\x14\x00\x08\x00\x08\x00\x00\x00\x21\x00", "xl/worksheets/sheet2.xml"),
    // HTML and Markdown reports without a marker can be identified only by their text.
    (b"<!DOCTYPE", "<p class=\"aside\">Made by sortie "),
    (b"# Test report", "\nThe goal is "),
    (b"# Session ", "**tester:** "),
];

/// Returns whether `contents` is a report, in any format.
pub fn is_report(contents: &[u8]) -> bool {
    let is_marked_markdown =
        contents.starts_with(b"# ") && contents.lines().nth(1) == Some(MARKDOWN_MARKER.as_bytes());
    is_marked_markdown
        || SIGNATURES.iter().any(|(prefix, substring)| {
            contents.starts_with(prefix) && contents.contains_str(substring)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_without_a_marker_are_recognized() {
        let reports: [&[u8]; 5] = [
            b"<!DOCTYPE html>\n<html lang=\"en\">\n<p class=\"aside\">Made by sortie 0.1.0. Builds",
            b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"sortie\" tests=\"2\"",
            b"# Test report\n\nThe goal is not met: 1 thin.",
            b"# Session 0a1b2c3d\n\n- **seed:** 7\n- **tester:** mia\n",
            b"PK\x03\x04\x14\x00\x08\x00\x08\x00\x00\x00\x21\x00\x00\x00xl/worksheets/sheet2.xml",
        ];
        for report in reports {
            assert!(is_report(report), "{:?}", report.as_bstr());
        }
    }

    #[test]
    fn a_marker_identifies_a_report_in_any_wording() {
        assert!(is_report(b"# Results\n<!-- generator: sortie -->\n\nAll passed."));
        assert!(is_report(b"<!DOCTYPE html>\n<meta name=\"generator\" content=\"sortie\">\n"));
    }

    #[test]
    fn the_html_template_has_the_marker() {
        let (_, marker) = SIGNATURES[0];
        assert!(include_str!("html/page.html").contains(marker));
    }

    #[test]
    fn other_files_are_not_reports() {
        for text in [
            "",
            "# Test report\n\nWritten manually.",
            "# My notes\n\n# Results\n<!-- generator: sortie -->\n",
            "<!DOCTYPE html>\n<meta name=\"generator\" content=\"other\">",
            "<?xml version=\"1.0\"?>\n<testsuites name=\"pytest\">",
        ] {
            assert!(!is_report(text.as_bytes()), "{text}");
        }
    }
}
