//! Validates the `[combine]` table: strength, groups and required rows.

use itertools::Itertools;

use super::field::{Cell, Field, find_field_index};
use super::formula::find_level_by_name;
use super::partition::Partitions;
use crate::design::covering::{Group, MAX_STRENGTH, Solver};
use crate::expression::Datum;
use crate::model::error::Result;
use crate::plan::syntax::{CombineTable, GroupTable, SpannedNode, parse_value};

const DEFAULT_STRENGTH: usize = 2;

/// The combinations that a covering array must include.
pub struct CombineSettings {
    pub strength: usize,
    pub groups: Vec<Group>,
    pub required_rows: Vec<Vec<Cell>>,
}

impl CombineSettings {
    /// Resolves the names in `table`, and checks with `solver` that each required row is feasible.
    pub fn from_table(
        table: &CombineTable,
        node: &SpannedNode,
        fields: &[Field],
        partitions: &Partitions,
        solver: &Solver,
    ) -> Result<Self> {
        let strength = table.strength.unwrap_or(DEFAULT_STRENGTH);
        check_strength(strength, MAX_STRENGTH, node)?;
        let groups = (table.groups.iter().enumerate())
            .map(|(index, group)| {
                parse_group(group, &node.get_key("groups").get_item(index), fields)
            })
            .try_collect()?;
        let mut required_rows = Vec::new();
        for (index, row) in table.include.iter().enumerate() {
            let row_node = node.get_key("include").get_item(index);
            let cells: Vec<Cell> = (row.keys())
                .map(|field_name| parse_cell(field_name, &row_node, fields, partitions))
                .try_collect()?;
            if solver.find_nearest_row(&cells, &[]).is_none() {
                let help = "the row violates a constraint or a `when`, or has two values that are not accepted";
                return Err(row_node.make_error("no valid case has this row").with_help(help));
            }
            required_rows.push(cells);
        }
        Ok(Self { strength, groups, required_rows })
    }
}

fn parse_cell(
    field_name: &str,
    row_node: &SpannedNode,
    fields: &[Field],
    partitions: &Partitions,
) -> Result<Cell> {
    let field_index = row_node.with_span(find_field_index(fields, field_name))?;
    let node = row_node.get_key(field_name);
    let value = parse_value(&node)?;
    let level = find_level_by_name(&fields[field_index], partitions, &Datum::from(&value));
    Ok((field_index, node.with_span(level)?))
}

fn parse_group(table: &GroupTable, node: &SpannedNode, fields: &[Field]) -> Result<Group> {
    let resolve_field = |(index, name): (usize, &String)| {
        node.get_key("fields").get_item(index).with_span(find_field_index(fields, name))
    };
    let indexes: Vec<usize> = table.fields.iter().enumerate().map(resolve_field).try_collect()?;
    let field_indexes = indexes.into_iter().unique().collect_vec();
    if field_indexes.is_empty() {
        return Err(node.make_error("the group has no fields"));
    }
    let max_strength = field_indexes.len().min(MAX_STRENGTH);
    let strength = table.strength.unwrap_or(max_strength);
    check_strength(strength, max_strength, node)?;
    Ok(Group { parameters: field_indexes, strength })
}

fn check_strength(strength: usize, max_strength: usize, table_node: &SpannedNode) -> Result<()> {
    if !(1..=max_strength).contains(&strength) {
        let message = format!("`strength` must be from 1 to {max_strength}");
        return Err(table_node.get_key("strength").make_error(message));
    }
    Ok(())
}
