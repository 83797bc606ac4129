//! Tests the criteria and the tours on example graphs, and against brute force on random graphs.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strum::VariantArray;

use super::{Criterion, Graph, Path, PathDesign, RequirementState};

fn build_design(body: &str, criterion: Criterion) -> PathDesign {
    PathDesign::new(Graph::parse(&format!("digraph {{ {body} }}"), "g.dot").unwrap(), criterion)
        .unwrap()
}

/// Formats each path as the concatenation of its one-letter node names.
fn format_paths<'a>(design: &PathDesign, paths: impl IntoIterator<Item = &'a Path>) -> Vec<String> {
    paths.into_iter().map(|path| design.graph().iter_node_names(path).collect()).collect()
}

fn list_requirements(design: &PathDesign) -> Vec<String> {
    format_paths(design, design.requirements().iter().map(|requirement| &requirement.path))
}

fn list_requirements_in_state(design: &PathDesign, state: RequirementState) -> Vec<String> {
    let states = design.measure_coverage(&design.generate_paths().unwrap()).0;
    list_requirements(design)
        .into_iter()
        .zip(states)
        .filter(|(_, actual_state)| *actual_state == state)
        .map(|(path, _)| path)
        .collect()
}

const WHILE_LOOP: &str = "a -> b -> c -> b -> d";

#[test]
fn each_structural_criterion_yields_the_expected_requirements_for_a_loop() {
    assert_eq!(list_requirements(&build_design(WHILE_LOOP, Criterion::Node)), ["a", "b", "c", "d"]);
    assert_eq!(
        list_requirements(&build_design(WHILE_LOOP, Criterion::Edge)),
        ["ab", "bc", "bd", "cb"]
    );
    assert_eq!(
        list_requirements(&build_design(WHILE_LOOP, Criterion::EdgePair)),
        ["abc", "abd", "bcb", "cbc", "cbd"]
    );
    assert_eq!(
        list_requirements(&build_design(WHILE_LOOP, Criterion::Prime)),
        ["abc", "abd", "bcb", "cbc", "cbd"]
    );
}

#[test]
fn the_path_that_skips_a_loop_comes_first() {
    let design = build_design(WHILE_LOOP, Criterion::Prime);
    assert_eq!(format_paths(&design, &design.generate_paths().unwrap()), ["abd", "abcbcbd"]);
}

#[test]
fn a_definition_reaches_uses_on_nodes_and_edges_until_it_is_redefined() {
    let body = "a [def=x]; a -> b -> d; a -> c -> d; d -> d [use=x]; d -> e [def=x]; e [use=x]; d -> f; f [use=x]";
    assert_eq!(list_requirements(&build_design(body, Criterion::AllDefs)), ["abdd", "de"]);
    assert_eq!(list_requirements(&build_design(body, Criterion::AllUses)), ["abdd", "abdf", "de"]);
    assert_eq!(
        list_requirements(&build_design(body, Criterion::AllDuPaths)),
        ["abdd", "abdf", "acdd", "acdf", "de"]
    );

    let all_uses_design = build_design(body, Criterion::AllUses);
    assert_eq!(
        all_uses_design.find_toured_requirements(
            &all_uses_design.graph().parse_paths("a c d d d f").unwrap()[0]
        ),
        [0, 1]
    );
}

#[test]
fn edges_on_no_initial_to_final_path_are_unreachable() {
    let design =
        build_design("a [initial=true]; z [final=true]; a -> z; a -> t; o -> z", Criterion::Edge);
    assert_eq!(list_requirements_in_state(&design, RequirementState::Unreachable), ["at", "oz"]);
}

#[test]
fn no_path_contains_an_infeasible_subpath() {
    let body = "a -> {b c} -> d -> {e f} -> g; infeasible = \"b -> d -> e; c d f\"";
    let edge_design = build_design(body, Criterion::Edge);
    assert_eq!(
        format_paths(&edge_design, &edge_design.generate_paths().unwrap()),
        ["abdfg", "acdeg"]
    );
    assert_eq!(
        list_requirements_in_state(
            &build_design(body, Criterion::Prime),
            RequirementState::Infeasible
        ),
        ["abdeg", "acdfg"]
    );

    let data_flow_design =
        build_design(&format!("{body}; a [def=x]; e [use=x]"), Criterion::AllUses);
    assert_eq!(list_requirements_in_state(&data_flow_design, RequirementState::Toured), ["acde"]);
}

#[test]
fn two_actions_between_the_same_nodes_are_two_edges() {
    let design = build_design(
        r#"a -> b [label="pay\nby card"]; a -> b [label=cash]; a -> b [label=cash]"#,
        Criterion::Edge,
    );
    let (graph, paths) = (design.graph(), design.generate_paths().unwrap());
    assert_eq!(
        paths.iter().map(|path| graph.format_path(path)).collect_vec(),
        ["a -[pay by card]-> b", "a -[cash]-> b"]
    );
    assert_eq!(graph.find_path(&graph.build_steps(&paths[1])).as_ref(), Some(&paths[1]));
    assert!(graph.parse_paths("a -> b").unwrap_err().to_string().contains("several edges"));
}

#[test]
fn dot_parsing_matches_graphviz() {
    let text = "/* { */ STRICT DiGraph né { # note\r\n rankdir = LR; {rank = same; é 007}\r
        { é \"007\" } -> Subgraph cluster_x { node [final=yes] y:port:n } [label=<go <b>&amp;</b> pay>]
        z; y -> z }";
    let design = PathDesign::new(Graph::parse(text, "g.dot").unwrap(), Criterion::Edge).unwrap();
    let formatted_text = design
        .generate_paths()
        .unwrap()
        .iter()
        .map(|path| design.graph().format_path_with_actions(path))
        .collect_vec();
    assert_eq!(formatted_text, ["é -[go & pay]-> y", "007 -[go & pay]-> y"]);
}

#[test]
fn unicode_spaces_separate_names_and_case_variants_are_reported() {
    let design = build_design("a\u{A0}->\u{3000}b\n\u{FEFF}b -> c -> B", Criterion::Edge);
    assert_eq!(list_requirements(&design), ["ab", "bc", "cB"]);
    assert_eq!(design.graph().find_case_variants().collect_vec(), [["b", "B"]]);
}

#[test]
fn every_path_list_format_parses_to_the_same_paths() {
    let graph = build_design("a -> b [label=go]; b -> c", Criterion::Edge).graph().clone();
    let expected = graph.parse_paths("a -> b -> c").unwrap();
    for text in [
        "A → B → C\r",
        "a -[ Go ]-> b -> c;;",
        "\"a -> b -> c\",,\r\n,,",
        "\"a\" -> b -> \"c\"",
        "[a, b, c]",
        r#"[[" a", "b", "c"]]"#,
    ] {
        assert_eq!(graph.parse_paths(text).unwrap(), expected, "{text}");
    }
    for (text, expected) in [(r#"[["a", "b"],]"#, "not valid JSON"), (r#"{"a": 1}"#, "no list")] {
        assert!(graph.parse_paths(text).unwrap_err().to_string().contains(expected), "{text}");
    }
}

#[test]
fn a_long_line_of_unclosed_actions_is_rejected() {
    let graph = build_design("a -> b", Criterion::Edge).graph().clone();
    let error = graph.parse_paths(&"a -[ -> ".repeat(200_000)).unwrap_err().to_string();
    assert!(error.contains("unknown node `a -[`"), "{error}");
}

/// Returns whether no node of `path` repeats, except that the last may equal the first.
fn is_simple(path: &str) -> bool {
    path[1..].chars().all_unique() && path[..path.len() - 1].chars().all_unique()
}

fn list_simple_paths(edges: &BTreeSet<(char, char)>) -> Vec<String> {
    let mut paths: Vec<String> = ('a'..='f').map(String::from).collect();
    let mut next_index = 0;
    while let Some(path) = paths.get(next_index).cloned() {
        let extended_paths = edges
            .iter()
            .filter(|(source_node, _)| path.ends_with(*source_node))
            .map(|(_, target_node)| format!("{path}{target_node}"));
        paths.extend(extended_paths.filter(|path| is_simple(path)));
        next_index += 1;
    }
    paths
}

fn generate_edges() -> impl Strategy<Value = BTreeSet<(char, char)>> {
    let generate_node = || proptest::char::range('a', 'f');
    proptest::collection::btree_set((generate_node(), generate_node()), 0..14)
}

fn format_body(edges: &BTreeSet<(char, char)>) -> String {
    let edges = edges
        .iter()
        .map(|(source_node, target_node)| format!("{source_node} -> {target_node};"))
        .join(" ");
    format!(
        "a [initial=true, def=x]; b; c [def=x, use=x]; d [use=x]; e [final=true]; f [final=true]; a -> d; {edges}"
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn prime_paths_and_du_paths_match_brute_force(mut edges in generate_edges()) {
        edges.insert(('a', 'd'));
        let simple_paths = list_simple_paths(&edges);
        let list_actual_paths = |criterion| list_requirements(&build_design(&format_body(&edges), criterion)).into_iter().sorted().collect_vec();
        let list_expected_paths = |should_include: &dyn Fn(&String) -> bool| simple_paths.iter().filter(|path| should_include(path)).cloned().sorted().collect_vec();
        let is_prime = |path: &String| !simple_paths.iter().any(|other_path| other_path != path && other_path.contains(path));
        let is_du_path = |path: &String| {
            path.len() > 1 && path.starts_with(['a', 'c']) && path.ends_with(['c', 'd'])
                && !path[1..path.len() - 1].contains(['a', 'c'])
        };
        prop_assert_eq!(list_actual_paths(Criterion::Prime), list_expected_paths(&is_prime));
        prop_assert_eq!(list_actual_paths(Criterion::AllDuPaths), list_expected_paths(&is_du_path));
    }

    #[test]
    fn paths_are_complete_feasible_irredundant_and_tour_every_feasible_requirement(edges in generate_edges(), choice in 0..100_usize) {
        let infeasible_path = list_simple_paths(&edges).into_iter().filter(|path| path.len() == 3).nth(choice % 8).unwrap_or_default();
        let body = format!("{} infeasible=\"{}\"", format_body(&edges), infeasible_path.chars().join(" "));
        for &criterion in Criterion::VARIANTS {
            let design = build_design(&body, criterion);
            let paths = design.generate_paths().unwrap();
            let (formatted_paths, toured_paths) = (format_paths(&design, &paths), list_requirements_in_state(&design, RequirementState::Toured));
            prop_assert_eq!(design.measure_coverage(&paths).count_requirements_in_state(RequirementState::Missing), 0);
            prop_assert!(toured_paths.iter().all(|path| formatted_paths.iter().any(|test_path| test_path.contains(path))));
            for test_path in &formatted_paths {
                prop_assert!(test_path.starts_with('a') && test_path.ends_with(['e', 'f']));
                prop_assert!(infeasible_path.is_empty() || !test_path.contains(&infeasible_path));
                let is_uniquely_toured = |path: &String| formatted_paths.iter().filter(|other_path| other_path.contains(path)).eq([test_path]);
                prop_assert!(toured_paths.iter().any(is_uniquely_toured));
            }
            let formatted_text = paths.iter().map(|path| design.graph().format_path(path)).join("\n");
            prop_assert_eq!(design.graph().parse_paths(&formatted_text).unwrap(), paths);
        }
    }

    #[test]
    fn a_random_path_list_is_rejected_or_round_trips(
        text in r#"a(a|B|->|→| -\[|\]->|go|[\[\]{}",; \r\n#é]){0,8}"#,
    ) {
        let graph = build_design("a [initial=true]; a -> b [label=go]; a -> b; a -> a", Criterion::Edge).graph().clone();
        if let Ok(paths) = graph.parse_paths(&text) {
            let formatted_text = paths.iter().map(|path| graph.format_path(path)).join("\n");
            prop_assert_eq!(graph.parse_paths(&formatted_text).unwrap(), paths);
        }
    }

    #[test]
    fn random_dot_is_rejected_or_round_trips_through_rendering(
        body in r#"(a|é|->|-> b|\{|\}|\[|\]|label=|"|\\|<|>|;|:|subgraph| |node|//|\n){0,12}"#,
    ) {
        if let Ok(graph) = Graph::parse(&format!("digraph {{ s -> t {body} }}"), "g.dot") {
            let design = PathDesign::new(graph, Criterion::Edge).unwrap();
            let reparsed_graph = Graph::parse(&design.render_dot(&design.measure_coverage([])), "rendered.dot").unwrap();
            prop_assert_eq!(list_requirements(&PathDesign::new(reparsed_graph, Criterion::Edge).unwrap()), list_requirements(&design));
        }
    }
}
