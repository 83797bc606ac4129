//! Builds a `Graph` from DOT statements, and interprets the attributes that sortie defines.

use std::collections::HashMap;

use itertools::Itertools;
use petgraph::Direction;
use petgraph::graph::{EdgeIndex, NodeIndex};

use super::ast::{Attribute, Endpoint, Id, Statement, quote_name};
use super::lexer::add_line_number;
use super::limits::{MAX_ATTRIBUTE_BYTES, MAX_ATTRIBUTES, check_graph_size};
use crate::design::paths::graph::{Annotations, Edge, Graph, Node};
use crate::model::error::{Error, Result};
use crate::unicode::escape_and_truncate;

const BOOLEAN_ATTRIBUTES: [&str; 3] = ["initial", "final", "infeasible"];

/// The attributes that nodes and edges inherit from `node [...]` and `edge [...]` statements.
#[derive(Clone, Default)]
struct Defaults<'a> {
    node: Vec<&'a Attribute>,
    edge: Vec<&'a Attribute>,
}

#[derive(Default)]
struct GraphBuilder<'a> {
    graph: Graph,
    /// The edges by source, target and action.
    edges: HashMap<(NodeIndex, NodeIndex, String), EdgeIndex>,
    /// The number of edges declared, duplicates included.
    declared_edge_count: usize,
    attribute_bytes: usize,
    /// The values of the graph attribute `infeasible`, which may name edges that are declared later.
    infeasible_subpaths: Vec<&'a Id>,
}

pub fn build_graph(statements: &[Statement]) -> Result<Graph> {
    let mut builder = GraphBuilder::default();
    builder.add_statements(statements, Defaults::default())?;
    let mut graph = builder.graph;
    infer_terminal_nodes(&mut graph, "initial", Direction::Incoming, |node| &mut node.is_initial)?;
    infer_terminal_nodes(&mut graph, "final", Direction::Outgoing, |node| &mut node.is_final)?;
    for subpaths in builder.infeasible_subpaths {
        graph
            .mark_subpaths_infeasible(&subpaths.to_text())
            .map_err(|error| add_line_number(error, subpaths.line_number))?;
    }
    Ok(graph)
}

impl<'a> GraphBuilder<'a> {
    /// Adds the `statements` of a graph or subgraph, and returns the nodes that they reference.
    fn add_statements(
        &mut self,
        statements: &'a [Statement],
        mut defaults: Defaults<'a>,
    ) -> Result<Vec<NodeIndex>> {
        let mut nodes = Vec::new();
        for statement in statements {
            match statement {
                Statement::Node { id, attributes } => {
                    nodes.push(self.add_node(id, &defaults, attributes)?);
                }
                Statement::EdgeChain { endpoints, attributes, line_number } => {
                    nodes.extend(self.add_edge_chain(
                        endpoints,
                        &defaults,
                        attributes,
                        *line_number,
                    )?);
                }
                Statement::GraphAttributes(attributes) => {
                    attributes.iter().for_each(|attribute| self.add_graph_attribute(attribute));
                }
                Statement::NodeDefaults(overrides) => {
                    merge_attributes(&mut defaults.node, overrides)?
                }
                Statement::EdgeDefaults(overrides) => {
                    merge_attributes(&mut defaults.edge, overrides)?
                }
            }
        }
        Ok(nodes.into_iter().unique().collect())
    }

    fn add_graph_attribute(&mut self, attribute: &'a Attribute) {
        if attribute.to_lowercase_key() == "infeasible" {
            self.infeasible_subpaths.push(&attribute.value);
        }
        self.graph.layout += &format!("{};\n", attribute.to_dot());
    }

    /// Adds a node, or adds `attributes` to an existing one. Only a new node inherits `defaults`.
    fn add_node(
        &mut self,
        id: &Id,
        defaults: &Defaults,
        attributes: &[Attribute],
    ) -> Result<NodeIndex> {
        let name = id.to_text();
        let graph = &mut self.graph;
        let existing_index = graph.nodes_by_name.get(&name).copied();
        let index = existing_index.unwrap_or_else(|| {
            let index = graph.digraph.add_node(Node { name: name.clone(), ..Node::default() });
            graph.nodes_by_name.insert(name.clone(), index);
            graph.nodes_by_lowercase_name.entry(name.to_lowercase()).or_default().push(index);
            graph.outgoing_edges.push(Vec::new());
            index
        });
        graph.layout += &format!("{};\n", quote_name(&name));
        let inherited_attributes =
            defaults.node.iter().copied().filter(|_| existing_index.is_none());
        check_graph_size(graph.digraph.node_count(), "nodes")
            .and_then(|()| self.count_attribute_bytes(inherited_attributes.clone()))
            .map_err(|error| add_line_number(error, id.line_number))?;
        for attribute in inherited_attributes.chain(attributes) {
            apply_node_attribute(&mut self.graph.digraph[index], attribute).map_err(|error| {
                let node = format!("node {}", escape_and_truncate(&name, 60));
                add_line_number(error.with_context(node), attribute.key.line_number)
            })?;
        }
        Ok(index)
    }

    /// Adds `endpoint`, a node or a subgraph, and returns the nodes that it references.
    fn add_endpoint(
        &mut self,
        endpoint: &'a Endpoint,
        defaults: &Defaults<'a>,
    ) -> Result<Vec<NodeIndex>> {
        match endpoint {
            Endpoint::Node(id) => Ok(vec![self.add_node(id, defaults, &[])?]),
            Endpoint::Subgraph { id, statements } => {
                let name = id.as_ref().map_or("", |id| &id.literal);
                self.graph.layout += &format!("subgraph {name} {{\n");
                let nodes = self.add_statements(statements, defaults.clone())?;
                self.graph.layout += "}\n";
                Ok(nodes)
            }
        }
    }

    /// Adds an edge chain such as `a -> b -> {c d}`, and returns the nodes that it references.
    fn add_edge_chain(
        &mut self,
        endpoints: &'a [Endpoint],
        defaults: &Defaults<'a>,
        overrides: &'a [Attribute],
        line_number: usize,
    ) -> Result<Vec<NodeIndex>> {
        let groups = endpoints.iter().map(|endpoint| self.add_endpoint(endpoint, defaults));
        let groups: Vec<Vec<NodeIndex>> = groups.collect::<Result<_>>()?;
        let mut attributes = defaults.edge.clone();
        merge_attributes(&mut attributes, overrides)?;
        for (sources, targets) in groups.iter().tuple_windows() {
            for (&source_node, &target_node) in sources.iter().cartesian_product(targets) {
                self.add_edge(source_node, target_node, &attributes).map_err(|error| {
                    let [source_node, target_node] =
                        [source_node, target_node].map(|node| self.graph.format_node_name(node));
                    add_line_number(
                        error.with_context(format!("edge {source_node} -> {target_node}")),
                        line_number,
                    )
                })?;
            }
        }
        Ok(groups.concat())
    }

    /// Adds an edge. Declarations with the same source, target and action are one edge.
    fn add_edge(
        &mut self,
        source_node: NodeIndex,
        target_node: NodeIndex,
        attributes: &[&Attribute],
    ) -> Result<()> {
        self.declared_edge_count += 1;
        check_graph_size(self.declared_edge_count, "edges")?;
        self.count_attribute_bytes(attributes.iter().copied())?;
        let label = attributes.iter().find(|attribute| attribute.to_lowercase_key() == "label");
        let action = label.map(|label| normalize_label(&label.value)).unwrap_or_default();
        let graph = &mut self.graph;
        let index =
            *self.edges.entry((source_node, target_node, action.clone())).or_insert_with(|| {
                let index = graph.digraph.add_edge(
                    source_node,
                    target_node,
                    Edge { action, ..Edge::default() },
                );
                graph.outgoing_edges[source_node.index()].push(index);
                graph.edges_by_endpoints.entry((source_node, target_node)).or_default().push(index);
                index
            });
        let annotations = &mut graph.digraph[index].annotations;
        attributes.iter().try_for_each(|attribute| apply_attribute(annotations, attribute))
    }

    /// Counts the bytes of `copied_attributes` against `MAX_ATTRIBUTE_BYTES`.
    fn count_attribute_bytes<'b>(
        &mut self,
        copied_attributes: impl Iterator<Item = &'b Attribute>,
    ) -> Result<()> {
        let sizes = copied_attributes
            .map(|Attribute { key, value }| key.literal.len() + value.literal.len());
        self.attribute_bytes += sizes.sum::<usize>();
        if self.attribute_bytes > MAX_ATTRIBUTE_BYTES {
            let limit = MAX_ATTRIBUTE_BYTES >> 20;
            return Err(Error::new(format!("the attributes are over the limit of {limit} MiB")));
        }
        Ok(())
    }
}

/// If no node has the flag `attribute_name`, sets it on every node with no edge in `direction`.
fn infer_terminal_nodes(
    graph: &mut Graph,
    attribute_name: &str,
    direction: Direction,
    get_flag: fn(&mut Node) -> &mut bool,
) -> Result<()> {
    if graph.digraph.node_weights_mut().any(|node| *get_flag(node)) {
        return Ok(());
    }
    let nodes: Vec<NodeIndex> = graph.digraph.externals(direction).collect();
    if nodes.is_empty() {
        return Err(Error::new(format!("no node is {attribute_name}"))
            .with_help(format!("add [{attribute_name}=true] to a node")));
    }
    nodes.iter().for_each(|&node| *get_flag(&mut graph.digraph[node]) = true);
    Ok(())
}

/// Appends `overrides` to `attributes`. Each replaces an earlier attribute with the same key.
fn merge_attributes<'a>(
    attributes: &mut Vec<&'a Attribute>,
    overrides: &'a [Attribute],
) -> Result<()> {
    for attribute in overrides {
        attributes.retain(|old_attribute| {
            !old_attribute.key.literal.eq_ignore_ascii_case(&attribute.key.literal)
        });
        attributes.push(attribute);
        if attributes.len() > MAX_ATTRIBUTES {
            let message = format!("an edge or the defaults have over {MAX_ATTRIBUTES} attributes");
            return Err(add_line_number(Error::new(message), attribute.key.line_number));
        }
    }
    Ok(())
}

fn apply_node_attribute(node: &mut Node, attribute: &Attribute) -> Result<()> {
    apply_attribute(&mut node.annotations, attribute)?;
    match attribute.to_lowercase_key().as_str() {
        "initial" => node.is_initial = parse_boolean(attribute)?,
        "final" => node.is_final = parse_boolean(attribute)?,
        _ => {}
    }
    Ok(())
}

fn apply_attribute(annotations: &mut Annotations, attribute: &Attribute) -> Result<()> {
    annotations.attributes.push(attribute.to_dot());
    match attribute.to_lowercase_key().as_str() {
        "def" | "defs" => annotations.defs.extend(parse_variables(&attribute.value)),
        "use" | "uses" => annotations.uses.extend(parse_variables(&attribute.value)),
        "infeasible" => annotations.is_infeasible = parse_boolean(attribute)?,
        // Other keys are Graphviz attributes, but a misspelling of one of `BOOLEAN_ATTRIBUTES`
        // would silently change the paths.
        key if BOOLEAN_ATTRIBUTES.iter().any(|name| strsim::osa_distance(name, key) == 1) => {
            return Err(Error::from_unknown_name(
                "attribute",
                &escape_and_truncate(key, 20),
                BOOLEAN_ATTRIBUTES,
            ));
        }
        _ => {}
    }
    Ok(())
}

fn parse_variables(list: &Id) -> Vec<String> {
    let text = list.to_text();
    let names = text.split([',', ';', ' ', '\n', '\t']).filter(|name| !name.is_empty());
    names.map(String::from).collect()
}

fn parse_boolean(attribute: &Attribute) -> Result<bool> {
    match attribute.value.to_text().trim().to_lowercase().as_str() {
        "true" | "yes" | "1" => Ok(true),
        "false" | "no" | "0" => Ok(false),
        value => {
            let (key, value) = (attribute.to_lowercase_key(), escape_and_truncate(value, 40));
            Err(Error::new(format!("`{key}` is `{value}`")).with_help("write true or false"))
        }
    }
}

/// Returns `label` on one line. Graphviz's `\n`, `\l` and `\r` only affect layout.
fn normalize_label(label: &Id) -> String {
    let remove_breaks =
        |part: &str| part.replace("\\n", " ").replace("\\l", " ").replace("\\r", " ");
    label.to_text().split("\\\\").map(remove_breaks).join("\\").split_ascii_whitespace().join(" ")
}
