//! Writes the graph as DOT, coloured by coverage.

use std::collections::HashMap;

use itertools::Itertools;
use petgraph::graph::NodeIndex;

use super::ast::quote_name;
use crate::design::paths::design::PathDesign;
use crate::design::paths::graph::Element;
use crate::design::paths::requirement::{PathCoverage, RequirementState};

/// The numbers of toured and missing requirements that contain one node or edge.
#[derive(Clone, Copy, Default)]
struct RequirementCounts {
    toured_count: usize,
    missing_count: usize,
}

impl RequirementCounts {
    /// Formats the DOT attributes for these counts. The line style varies with the colour, for
    /// colour-blind readers.
    fn format_style(self) -> String {
        let (colour, style) = match (self.toured_count, self.missing_count) {
            (0, 0) => ("gray60", "dotted"),
            (_, 0) => ("forestgreen", "solid"),
            (0, _) => ("red", "bold,dashed"),
            _ => ("darkorange", "dashed"),
        };
        let tooltip = format!(
            "{} of {} requirements toured",
            self.toured_count,
            self.toured_count + self.missing_count
        );
        format!(r#"color="{colour}", style="{style}", tooltip="{tooltip}""#)
    }
}

impl PathDesign {
    /// Returns the graph as DOT. A node or an edge is green if all requirements that contain it are
    /// toured, red if none is, orange if some are, and grey if no feasible requirement contains it.
    pub fn render_dot(&self, coverage: &PathCoverage) -> String {
        let graph = self.graph();
        let mut counts_by_element: HashMap<Element, RequirementCounts> = HashMap::new();
        for (requirement, &state) in self.requirements().iter().zip(&coverage.0) {
            for element in graph.iter_elements(&requirement.path).unique() {
                let counts = counts_by_element.entry(element).or_default();
                counts.toured_count += usize::from(state == RequirementState::Toured);
                counts.missing_count += usize::from(state == RequirementState::Missing);
            }
        }
        let format_attributes = |element| {
            let style = counts_by_element.get(&element).copied().unwrap_or_default().format_style();
            graph.get_annotations(element).attributes.iter().chain([&style]).join(", ")
        };
        let format_name = |node: NodeIndex| quote_name(&graph.digraph[node].name);
        let nodes = graph.digraph.node_indices().map(|node| {
            format!("{} [{}];\n", format_name(node), format_attributes(Element::Node(node)))
        });
        let edges = graph.digraph.edge_indices().map(|edge| {
            let (source_name, target_name) =
                (format_name(graph.get_source(edge)), format_name(graph.get_target(edge)));
            format!(
                "{source_name} -> {target_name} [{}];\n",
                format_attributes(Element::Edge(edge))
            )
        });
        format!("digraph {{\n{}{}}}", graph.layout, nodes.chain(edges).format(""))
    }
}
