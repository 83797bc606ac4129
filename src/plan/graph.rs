//! The `[graph]` table: the workflow that `path` cases traverse.

use super::source::FileLoader;
use super::syntax::{GraphTable, SpannedNode};
use crate::design::paths::{Criterion, Graph};
use crate::model::error::Result;

/// A workflow graph and its coverage criterion.
#[derive(Debug, Clone)]
pub struct GraphSpec {
    /// The workflow, with its infeasible subpaths marked.
    pub graph: Graph,
    /// The coverage criterion that the paths must satisfy.
    pub criterion: Criterion,
}

impl GraphSpec {
    /// Loads and parses the DOT file that `table` names.
    pub(super) fn from_table(
        table: &GraphTable,
        node: &SpannedNode,
        loader: &mut FileLoader,
    ) -> Result<Self> {
        let file_node = node.get_key("file");
        let text = file_node.with_span(loader.read_file(&table.file))?;
        let mut graph = file_node.with_span(Graph::parse(text, &table.file))?;
        for (index, subpath) in table.infeasible.iter().enumerate() {
            node.get_key("infeasible")
                .get_item(index)
                .with_span(graph.mark_subpaths_infeasible(subpath))?;
        }
        Ok(Self { graph, criterion: table.criterion.unwrap_or(Criterion::Prime) })
    }
}
