//! Tests of `sortie paths`.

use serde_json::json;

use crate::sandbox::Sandbox;

const RETRY_GRAPH: &str = r#"digraph {
    cart [initial=true]; done [final=true]
    cart -> pay [label="check out"]
    pay -> declined [label="bad card"]
    declined -> pay [label="try again"]
    pay -> done [label="good card"]
    lost -> done
}"#;

fn create_sandbox_with_graph(text: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.write_file("g.dot", text);
    sandbox
}

#[test]
fn json_lists_the_requirements_and_the_paths_that_tour_them() {
    let output = create_sandbox_with_graph(RETRY_GRAPH)
        .run_sortie("paths g.dot --criterion prime --json")
        .assert_exit_code(0);
    let report = output
        .assert_stderr_contains("2 paths tour 5 of 5 requirements; 1 more unreachable")
        .parse_json();
    assert_eq!(report["requirements"][0], json!(["cart", "pay", "declined"]));
    assert_eq!(report["states"][5], "unreachable");
    assert_eq!(report["paths"][0], json!(["cart", "pay", "done"]));
    assert_eq!(report["actions"][0], json!(["check out", "good card"]));
}

#[test]
fn an_infeasible_requirement_is_listed_and_avoided() {
    let command_line = "paths g.dot --criterion prime --infeasible 'declined -> pay -> declined'";
    let text = create_sandbox_with_graph(RETRY_GRAPH)
        .run_sortie(command_line)
        .assert_exit_code(0)
        .assert_stderr_contains("1 more infeasible")
        .decode_stdout();
    assert!(text.contains("infeasible   declined -> pay -> declined\n"), "{text}");
    assert_eq!(text.matches("bad card").count(), 1, "{text}");
}

#[test]
fn an_audit_fails_until_the_missing_paths_are_added() {
    let sandbox = create_sandbox_with_graph(RETRY_GRAPH);
    sandbox.write_file("walked.txt", "# Monday\r\n\r\nCart, Pay, Done\r\n");
    let text = sandbox
        .run_sortie("paths g.dot --audit walked.txt")
        .assert_exit_code(1)
        .assert_stderr_contains("2 of 4")
        .decode_stdout();
    let (_, missing_paths) = text.split_once("Paths still needed").unwrap();
    sandbox.write_file("walked.txt", format!("cart pay done{missing_paths}"));
    sandbox.run_sortie("paths g.dot --audit walked.txt").assert_exit_code(0);

    sandbox.write_file("own.json", sandbox.run_sortie("paths g.dot --json").stdout);
    sandbox.run_sortie("paths g.dot --audit own.json").assert_exit_code(0);
}

#[test]
fn an_audit_reports_the_line_of_an_invalid_path() {
    let sandbox = create_sandbox_with_graph(RETRY_GRAPH);
    for (path, expected_message) in [
        ("cart -> done", "line 2: no edge leads from cart to done"),
        ("cart -> pya", "did you mean `pay`?"),
        ("pay -> done", "pay is not an initial node"),
    ] {
        sandbox.write_file("walked.txt", format!("\n{path}"));
        sandbox
            .run_sortie("paths g.dot --audit walked.txt")
            .assert_exit_code(2)
            .assert_stderr_contains(expected_message);
    }
}

#[test]
fn dot_output_is_colored_by_coverage() {
    let sandbox = create_sandbox_with_graph(RETRY_GRAPH);
    sandbox.write_file("walked.txt", "cart pay done");
    let dot = sandbox
        .run_sortie("paths g.dot --audit walked.txt --dot")
        .assert_exit_code(1)
        .decode_stdout();
    for expected_prefix in [
        r#""cart" -> "pay" [label="check out", color="forestgreen""#,
        r#""pay" -> "declined" [label="bad card", color="red""#,
        r#""pay" [color="darkorange""#,
        r#""lost" -> "done" [color="gray60""#,
    ] {
        assert!(dot.contains(expected_prefix), "no {expected_prefix} in {dot}");
    }
}

#[test]
fn a_utf16_graph_with_crlf_yields_the_same_paths() {
    let utf16_source = format!("\u{feff}{}", RETRY_GRAPH.replace('\n', "\r\n"));
    let utf16_source: Vec<u8> = utf16_source.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let list_paths = |text: &[u8]| {
        create_sandbox_with_graph(text)
            .run_sortie("paths g.dot")
            .assert_exit_code(0)
            .decode_stdout()
    };
    assert_eq!(list_paths(&utf16_source), list_paths(RETRY_GRAPH.as_bytes()));
}

#[test]
fn too_many_paths_is_an_error_that_suggests_a_weaker_criterion() {
    let diamonds: String =
        (0..40).map(|i| format!("n{i} -> {{a{i} b{i}}} -> n{};", i + 1)).collect();
    let sandbox = create_sandbox_with_graph(format!("digraph {{ {diamonds} }}"));
    sandbox
        .run_sortie("paths g.dot --criterion prime")
        .assert_exit_code(2)
        .assert_stderr_contains("too many paths")
        .assert_stderr_contains("edge-pair");
    sandbox
        .run_sortie("paths g.dot --criterion edge-pair")
        .assert_exit_code(0)
        .assert_stderr_contains("4 paths tour 236 of 236");
}
