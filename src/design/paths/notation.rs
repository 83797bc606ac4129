//! Parses and formats paths: `cart -> paid`, or `cart -[pay by card]-> paid` to name the action.

use itertools::Itertools;
use petgraph::graph::{EdgeIndex, NodeIndex};
use serde_json::Value as Json;

use super::graph::{Graph, Path};
use crate::model::error::{Error, Result};
use crate::textfile::normalize_line_endings;
use crate::unicode::escape_and_truncate;

/// The maximum total length of the subpaths that are marked infeasible.
const MAX_INFEASIBLE_STEPS: usize = 10_000;

/// A node's name, and the action of the edge to it if that is specified.
type PathItem = (String, Option<String>);

impl Graph {
    /// Formats `path` as `a -> b -> c`, with the action only where there are parallel edges.
    pub fn format_path(&self, path: &Path) -> String {
        self.format_steps(path, false)
    }

    /// Formats `path` as `a -[go]-> b -> c`, with every action.
    pub fn format_path_with_actions(&self, path: &Path) -> String {
        self.format_steps(path, true)
    }

    fn format_steps(&self, path: &Path, shows_all_actions: bool) -> String {
        let mut text = self.digraph[path.start].name.clone();
        for &edge in &path.edges {
            let (action, target_node) = (&self.digraph[edge].action, self.get_target(edge));
            let shows_action = (shows_all_actions && !action.is_empty())
                || self.get_edges_between(self.get_source(edge), target_node).len() > 1;
            text += &if shows_action { format!(" -[{action}]-> ") } else { " -> ".into() };
            text += &self.digraph[target_node].name;
        }
        text
    }

    /// Marks `subpaths` as infeasible. They are separated by `;` or line breaks.
    pub fn mark_subpaths_infeasible(&mut self, subpaths: &str) -> Result<()> {
        let mut step_count: usize =
            self.infeasible_subpaths.iter().map(|path| path.len() + 1).sum();
        for subpath in subpaths.split([';', '\n']).filter(|subpath| !subpath.trim().is_empty()) {
            let path = self
                .resolve_path(&self.split_path(subpath))
                .map_err(|error| error.with_context("infeasible"))?;
            step_count += path.len() + 1;
            self.infeasible_subpaths.push(path);
            if step_count > MAX_INFEASIBLE_STEPS {
                let message = format!("over {MAX_INFEASIBLE_STEPS} steps are marked infeasible");
                return Err(Error::new(message)
                    .with_help("mark only the common subpath of the infeasible paths"));
            }
        }
        Ok(())
    }

    /// Parses paths that begin at an initial node: one per line, or the JSON of `sortie paths`.
    pub fn parse_paths(&self, text: &str) -> Result<Vec<Path>> {
        let parsed_paths: Vec<(String, Vec<PathItem>)> = match parse_json_paths(text)? {
            Some(paths) => (1..).map(|number| format!("path {number}")).zip(paths).collect(),
            None => (1..)
                .zip(normalize_line_endings(text).lines().map(str::trim))
                .filter(|(_, line)| !line.starts_with('#'))
                .map(|(number, line)| (format!("line {number}"), self.split_path(line)))
                .filter(|(_, items)| !items.is_empty())
                .collect(),
        };
        let resolve_path_from_initial_node = |items: &[PathItem]| match self.resolve_path(items)? {
            path if self.digraph[path.start].is_initial => Ok(path),
            path => Err(Error::new(format!(
                "{} is not an initial node",
                self.format_node_name(path.start)
            ))),
        };
        parsed_paths
            .iter()
            .map(|(location, items)| {
                resolve_path_from_initial_node(items).map_err(|error| error.with_context(location))
            })
            .collect()
    }

    /// Splits a line at its arrows, or else at commas, semicolons or tabs, or else at spaces.
    fn split_path(&self, line: &str) -> Vec<PathItem> {
        let line = line.trim();
        if self.nodes_by_name.contains_key(line) {
            return vec![(line.into(), None)];
        }
        let line = &if line.contains("->") { line.into() } else { line.replace('→', "->") };
        if !line.contains("->") {
            let line = line.trim_start_matches('[').trim_end_matches(']');
            let separators: &[char] =
                if line.contains([',', ';', '\t']) { &[',', ';', '\t'] } else { &[' '] };
            let names = line.split(separators).map(str::trim).filter(|name| !name.is_empty());
            return names.map(|name| (name.into(), None)).collect();
        }
        let (mut items, mut action, mut remaining_text) =
            (Vec::new(), None, self.strip_csv_syntax(line));
        // No `]->` can close an action once `tail_length` bytes or fewer remain.
        let tail_length = remaining_text
            .rfind("]->")
            .map_or(remaining_text.len(), |index| remaining_text.len() - index);
        while let Some((text_before_arrow, text_after_arrow)) = remaining_text.split_once("->") {
            let labelled_parts = text_before_arrow
                .find(" -[")
                .filter(|_| remaining_text.len() > tail_length)
                .and_then(|index| {
                    Some((&remaining_text[..index], remaining_text[index + 3..].split_once("]->")?))
                });
            let (name, next_action, text_after_arrow) = match labelled_parts {
                Some((name, (label, text_after_arrow))) => {
                    (name, Some(label.to_owned()), text_after_arrow)
                }
                None => (text_before_arrow, None, text_after_arrow),
            };
            items.push((name.trim().into(), std::mem::replace(&mut action, next_action)));
            remaining_text = text_after_arrow;
        }
        items.push((remaining_text.trim().into(), action));
        items
    }

    /// Removes the quotes and trailing empty cells that a spreadsheet adds to `line`.
    fn strip_csv_syntax<'a>(&self, line: &'a str) -> &'a str {
        let last_segment = line.rsplit("->").next().unwrap_or_default();
        if self.nodes_by_name.contains_key(last_segment.trim()) {
            return line;
        }
        let cell = line.trim_end_matches([',', ';']);
        let unquoted_text =
            cell.strip_prefix('"').and_then(|remaining_text| remaining_text.strip_suffix('"'));
        unquoted_text.filter(|unquoted_text| !unquoted_text.contains('"')).unwrap_or(cell)
    }

    fn resolve_path(&self, items: &[PathItem]) -> Result<Path> {
        let (first_name, _) = items.first().ok_or_else(|| Error::new("the path is empty"))?;
        let mut path = Path::from_node(self.find_node(first_name)?);
        for (name, action) in &items[1..] {
            let (source_node, target_node) = (self.get_last_node(&path), self.find_node(name)?);
            let edges = self.find_edges_with_action(source_node, target_node, action.as_deref());
            let format_names =
                || (self.format_node_name(source_node), self.format_node_name(target_node));
            match edges[..] {
                [edge] => path.edges.push(edge),
                [] => {
                    let (source_node, target_node) = format_names();
                    let action_suffix = action
                        .iter()
                        .map(|action| format!(" by `{}`", escape_and_truncate(action, 60)));
                    return Err(Error::new(format!(
                        "no edge leads from {source_node} to {target_node}{}",
                        action_suffix.format("")
                    )));
                }
                [edge, ..] => {
                    let ((source_node, target_node), action) =
                        (format_names(), escape_and_truncate(&self.digraph[edge].action, 60));
                    return Err(Error::new(format!(
                        "several edges lead from {source_node} to {target_node}"
                    ))
                    .with_help(format!(
                        "name the action: {source_node} -[{action}]-> {target_node}"
                    )));
                }
            }
        }
        Ok(path)
    }

    /// Returns the edges from `source_node` to `target_node` with `action`. Ignores case if none
    /// matches exactly.
    fn find_edges_with_action(
        &self,
        source_node: NodeIndex,
        target_node: NodeIndex,
        action: Option<&str>,
    ) -> Vec<EdgeIndex> {
        let edges = self.get_edges_between(source_node, target_node);
        let Some(action) = action else { return edges.to_vec() };
        let filter_edges_by_label = |predicate: &dyn Fn(&str) -> bool| {
            edges
                .iter()
                .copied()
                .filter(|&edge| predicate(&self.digraph[edge].action))
                .collect_vec()
        };
        let (exact_matches, lowercase_action) =
            (filter_edges_by_label(&|label| label == action), action.trim().to_lowercase());
        if exact_matches.is_empty() {
            filter_edges_by_label(&|label| label.to_lowercase() == lowercase_action)
        } else {
            exact_matches
        }
    }

    /// Finds the node `name`, which may be quoted. Ignores case if the match is unique.
    fn find_node(&self, name: &str) -> Result<NodeIndex> {
        let unquoted_text = name.trim().trim_matches('"');
        let find_node_ignoring_case = || {
            self.nodes_by_lowercase_name
                .get(&unquoted_text.to_lowercase())?
                .iter()
                .copied()
                .exactly_one()
                .ok()
        };
        self.nodes_by_name
            .get(name)
            .or(self.nodes_by_name.get(unquoted_text))
            .copied()
            .or_else(find_node_ignoring_case)
            .ok_or_else(|| {
                Error::from_unknown_name(
                    "node",
                    &escape_and_truncate(name, 60),
                    self.digraph.node_indices().map(|node| self.format_node_name(node)),
                )
            })
    }
}

/// Returns the paths in `text` if it is JSON. A line such as `[a, b]` is a path, not JSON.
fn parse_json_paths(text: &str) -> Result<Option<Vec<Vec<PathItem>>>> {
    let prefix: String = text.chars().filter(|c| !c.is_whitespace()).take(2).collect();
    let looks_like_json = ["[[", "{\""].contains(&prefix.as_str());
    match serde_json::from_str(text).map(|json| read_json_paths(&json)) {
        Err(error) if looks_like_json => Err(Error::new(error).with_context("not valid JSON")),
        Ok(None) if looks_like_json => Err(Error::new("the JSON contains no list of paths")
            .with_help(r#"write [["a", "b"], ["a", "c"]], alone or under "paths""#)),
        paths => Ok(paths.ok().flatten()),
    }
}

/// Reads an array of node arrays: at the top level, or under `paths` with optional `actions`.
fn read_json_paths(json: &Json) -> Option<Vec<Vec<PathItem>>> {
    let paths = json.get("paths").unwrap_or(json).as_array()?;
    let read_path = |(path_index, path): (usize, &Json)| {
        let read_item = |(node_index, node): (usize, &Json)| {
            let action = node_index
                .checked_sub(1)
                .and_then(|step_index| json["actions"][path_index][step_index].as_str());
            (node.as_str().map_or_else(|| node.to_string(), String::from), action.map(String::from))
        };
        Some(path.as_array()?.iter().enumerate().map(read_item).collect())
    };
    paths.iter().enumerate().map(read_path).collect()
}
