//! Tests of `sortie report`: the content of each format, and the escaping of untrusted text.

use std::collections::HashSet;

use regex::Regex;

use crate::findings::create_sandbox_with_finding;
use crate::sandbox::{Sandbox, format_shell_plan};
use crate::status::create_age_sandbox;

const MARKUP: &str = "<script>alert(1)</script> | [x](http://example.test) ]]> \u{FFFF}\u{1B}";

fn create_sandbox_with_markup() -> Sandbox {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox.run_sortie(&format!("note --case 2 '{MARKUP}'")).assert_exit_code(0);
    sandbox
        .run_sortie(&format!("findings {id} --set open --ticket '{MARKUP}'"))
        .assert_exit_code(0);
    sandbox.run_build("'\"><q>2'", Some(23), &format!("--only static,replay --charter '{MARKUP}'"));
    sandbox
}

fn collect_captures(pattern: &str, text: &str) -> HashSet<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|captures| captures[1].to_owned())
        .collect()
}

#[test]
fn the_html_report_is_self_contained_and_every_link_resolves() {
    let page =
        create_sandbox_with_markup().run_sortie("report").assert_exit_code(0).decode_stdout();
    let (links, ids) =
        (collect_captures(r#"href="([^"]*)""#, &page), collect_captures(r#" id="([^"]*)""#, &page));
    for link in &links {
        assert!(link.strip_prefix('#').is_some_and(|id| ids.contains(id)), "{link}");
    }
    for kind in ["#build-", "#session-", "#case-", "#finding-"] {
        assert!(links.iter().any(|link| link.starts_with(kind)), "{kind}");
    }
    assert!(!page.contains(" src=") && !page.contains("url("));
    assert!(
        page.contains("The goal is not met") && page.contains("Found by fresh data on build 1.")
    );
}

#[test]
fn untrusted_text_is_escaped_in_every_text_format() {
    let sandbox = create_sandbox_with_markup();
    for command_line in
        ["report", "report --format md", "report --format junit", "report last --format junit"]
    {
        let text = sandbox.run_sortie(command_line).assert_exit_code(0).decode_stdout();
        assert!(text.contains("&lt;script") && text.contains(r"u{FFFF}"), "{command_line}");
        for raw_sequence in ["<script>alert", "\"><q>", "]]>", "\u{FFFF}", "\u{1B}"] {
            assert!(!text.contains(raw_sequence), "{raw_sequence:?} in {command_line}");
        }
    }
}

#[test]
fn a_session_sheet_has_its_charter_time_findings_and_notes() {
    let (sandbox, id) = create_sandbox_with_finding();
    sandbox.run_sortie("note --kind question 'Why 23?'").assert_exit_code(0);
    sandbox.run_sortie("report last -o sheet.md").assert_exit_code(0);
    let sheet = std::fs::read_to_string(sandbox.path().join("sheet.md")).unwrap();
    assert!(sheet.starts_with("# Session "), "{sheet}");
    assert_eq!(sheet.lines().nth(1), Some("<!-- generator: sortie -->"));
    for expected_text in ["**tester:** tester", "setup", &id[..8], "age = 23", "> Why 23?"] {
        assert!(sheet.contains(expected_text), "no {expected_text} in {sheet}");
    }
}

#[test]
fn junit_passes_only_partitions_that_meet_the_goal() {
    let sandbox = create_age_sandbox();
    let count_junit_elements = |command_line: &str| {
        let xml = sandbox.run_sortie(command_line).assert_exit_code(0).decode_stdout();
        ["<testcase ", "<failure ", "<skipped ", "<error "].map(|tag| xml.matches(tag).count())
    };
    sandbox.run_build("1", None, "-n 3 --only random");
    assert_eq!(count_junit_elements("report plan.toml --format junit"), [2, 0, 1, 0]);
    sandbox.run_build("2", Some(23), "--only random");
    assert_eq!(count_junit_elements("report plan.toml --format junit"), [2, 1, 0, 0]);
    assert_eq!(count_junit_elements("report last --format junit"), [2, 1, 0, 0]);
    sandbox.run_build("3", Some(19), "");
    assert_eq!(count_junit_elements("report last --format junit"), [1, 0, 0, 1]);
}

#[test]
fn the_file_extension_selects_the_format() {
    let sandbox = create_sandbox_with_markup();
    for (file, expected_prefix) in
        [("a.xlsx", "PK"), ("a.XML", "<?xml"), ("a.md", "# Test report"), ("a.html", "<!DOCTYPE")]
    {
        sandbox.run_sortie(&format!("report -o {file}")).assert_exit_code(0);
        assert!(
            std::fs::read(sandbox.path().join(file))
                .unwrap()
                .starts_with(expected_prefix.as_bytes()),
            "{file}"
        );
    }
}

#[test]
fn a_report_on_an_empty_store_is_an_error() {
    let sandbox = Sandbox::default();
    sandbox
        .run_sortie("report -o a.html")
        .assert_exit_code(2)
        .assert_stderr_contains("nothing to report");
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
}

#[test]
fn an_older_build_that_lacks_required_coverage_does_not_meet_the_goal() {
    let sandbox = Sandbox::default();
    let fields = "[goal]\nmutation_score = 0.8\n[fields.n.partitions]\nfew = { number = { min = 1, max = 3 } }";
    sandbox.write_file("plan.toml", format_shell_plan("cat", "n", fields));
    for build in ["v1", "v2"] {
        sandbox
            .run_sortie(&format!("run plan.toml --only random --build {build}"))
            .assert_exit_code(0);
    }
    let page = sandbox.run_sortie("report --format md").assert_exit_code(0).decode_stdout();
    assert!(page.contains("| n.few | met |"), "{page}");
    assert_eq!(
        collect_captures(r"\| v\d \| [-\d]+ \| (\w+) \|", &page),
        ["thin".to_owned()].into()
    );
}
