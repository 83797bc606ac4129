//! Tests the DOT grammar, its limits and its error messages.

use itertools::Itertools;

use super::limits::MAX_NESTING_DEPTH;
use crate::design::paths::{Criterion, Graph, PathDesign};

/// Parses `body` as a digraph, and returns its edges as `a -[action]-> b`.
fn list_edges(body: &str) -> Vec<String> {
    let graph = Graph::parse(&format!("digraph {{ {body} }}"), "g.dot").unwrap();
    let design = PathDesign::new(graph, Criterion::Edge).unwrap();
    let paths = design.requirements().iter().map(|requirement| &requirement.path);
    paths.map(|path| design.graph().format_path_with_actions(path)).collect()
}

#[test]
fn subgraphs_are_endpoints_on_either_side() {
    assert_eq!(
        list_edges("{a b} -> subgraph s { c } -> subgraph { d }"),
        ["a -> c", "b -> c", "c -> d"]
    );
}

#[test]
fn defaults_end_with_their_subgraph_and_attribute_lists_are_merged() {
    let body = "{ edge [label=x] a -> b; b -> c [k=1; label=y][label=z,] } c -> d";
    assert_eq!(list_edges(body), ["a -[x]-> b", "b -[z]-> c", "c -> d"]);
}

#[test]
fn every_form_of_identifier_is_accepted() {
    let body = "-1.5->.5; \"a\\\"\" + \"b\" + \"\\\nc\" -> <<i>d</i>>:p:ne [label=\"\\\\\"]";
    assert_eq!(list_edges(body), ["-1.5 -> .5", "a\"bc -[\\]-> d"]);
}

#[test]
fn a_keyword_is_a_name_where_its_syntax_does_not_follow() {
    assert_eq!(
        list_edges("Node -> edge -> subgraph [label=graph]"),
        ["node -[graph]-> edge", "edge -[graph]-> subgraph"]
    );
}

#[test]
fn subgraphs_nest_up_to_the_limit() {
    let build_nested_body =
        |depth: usize| format!("{}a -> b{}", "{".repeat(depth), "}".repeat(depth));
    assert_eq!(list_edges(&build_nested_body(MAX_NESTING_DEPTH - 1)), ["a -> b"]);
    let error =
        Graph::parse(&format!("digraph {{ {} }}", build_nested_body(MAX_NESTING_DEPTH)), "g.dot");
    assert_eq!(error.unwrap_err().to_string(), "g.dot: line 1: subgraphs are nested over 64 deep");
}

#[test]
fn rendering_keeps_subgraphs_and_attributes() {
    let text = "digraph { rankdir=LR; subgraph c { a [Shape=box] } a -> {b} }";
    let design = PathDesign::new(Graph::parse(text, "g.dot").unwrap(), Criterion::Edge).unwrap();
    let expected = "digraph {\nrankdir=\"LR\";\nsubgraph \"c\" {\n\"a\";\n}\n\"a\";\nsubgraph  {\n\"b\";\n}\n\"a\" [shape=\"box\", color=";
    let actual = design.render_dot(&design.measure_coverage([]));
    assert!(actual.starts_with(expected), "{actual}");
}

#[test]
fn an_invalid_graph_is_rejected_with_the_line_and_the_cause() {
    for (text, expected) in [
        (
            "digraph {\n a -> b\n c -> [\n}",
            "line 3: not valid DOT: expected a node or a subgraph after `->`, found `[`",
        ),
        ("a -> b", "line 1: not valid DOT: expected `digraph`, found `a`"),
        ("digraph { a }\n}", "line 2: not valid DOT: expected the end of the file, found `}`"),
        ("digraph { a [bold] }", "expected `=` after the attribute name, found `]`"),
        ("digraph { a [x=", "expected a value after `=`, found the end of the file"),
        ("digraph { \"a\" + b }", "expected a quoted string after `+`, found `b`"),
        ("digraph { /*\n*/ \"\n\" \n {\n a", "line 4: a `{` is never closed"),
        ("digraph {\n a [label=<<b>] }", "line 2: a `<` is never closed"),
        ("digraph {\n\n a -> b [infeasible=2] }", "line 3: edge a -> b: `infeasible` is `2`"),
        ("graph { a -- b }", "line 1: `--` is an edge with no direction"),
        ("digraph { a -> b -> a }", "no node is initial"),
        ("digraph { a [inital=true] }", "line 1: node a: unknown attribute"),
        ("digraph { a [final=maybe] }", "`final` is `maybe`"),
        ("digraph { a -> b; infeasible=\"b a\" }", "no edge leads from b to a"),
        (&format!("digraph {}", "{".repeat(100_000)), "nested"),
        (&format!("digraph {{ {}", "a->".repeat(100_001)), "limit of 100000 edges"),
        ("digraph {\n a -> b [def=“x”] }", "line 2: `“x”` opens with a curly quote"),
        ("\r\n", "g.dot is empty"),
        (&format!("digraph {{\n {}", "/* ".repeat(100_000)), "line 2: a `/*` is never closed"),
        (&format!("digraph {{ \"{}", "\\\"".repeat(100_000)), "line 1: a `\"` is never closed"),
        (
            &format!("digraph {{ a -> b [{}] }}", (0..300).map(|n| format!("k{n}=1")).join(",")),
            "over 256 attributes",
        ),
        (&format!("digraph {{ {}", "a ".repeat(1_000_000)), "names and values"),
        (
            &format!("digraph {{ edge [x={}] a{} }}", "y".repeat(40_000), "->a".repeat(1_000)),
            "attributes are over the limit",
        ),
    ] {
        let error = Graph::parse(text, "g.dot").unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
