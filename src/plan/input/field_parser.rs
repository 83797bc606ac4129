//! Validates the `[fields]` table and builds its fields and partitions.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::field::Field;
use super::partition::{Partition, PartitionKind, Partitions, Position, find_lowest_risk_level};
use crate::generate::{DateTimeLiteral, Domain, Spec};
use crate::model::error::{Error, Result};
use crate::model::ids::PartitionId;
use crate::model::observation::{Expectation, Expected};
use crate::model::value::Value;
use crate::plan::source::FileLoader;
use crate::plan::syntax::{
    FieldTable, Outside, PartitionTable, SpannedNode, list_data_file_paths, parse_value,
    parse_values,
};
use crate::unicode::{display, escape_and_truncate, is_mark};

/// Maximum number of fields in a plan.
const MAX_FIELDS: usize = 1_000;
/// Maximum number of partitions in a plan, including choices.
const MAX_PARTITIONS: usize = 10_000;

/// Builds the fields in `tables`, whose source is `node`, and all their partitions.
pub fn parse_fields(
    tables: &IndexMap<String, FieldTable>,
    node: &SpannedNode,
    loader: &mut FileLoader,
) -> Result<(Vec<Field>, Partitions)> {
    if tables.is_empty() {
        let help = "add [fields.NAME.partitions], or start from `sortie init`";
        return Err(node.make_error("the plan has no fields").with_help(help));
    }
    let data_file_paths = node.value().map(list_data_file_paths).unwrap_or_default();
    node.with_span(loader.check_total_size(&data_file_paths))?;
    let (mut fields, mut partitions) = (Vec::new(), Vec::new());
    for (field_index, (field_name, table)) in tables.iter().enumerate() {
        let node = node.get_key(field_name);
        if field_index == MAX_FIELDS {
            let message = format!("the plan exceeds the limit of {MAX_FIELDS} fields");
            return Err(node.make_error(message));
        }
        check_field_name(field_name, &node)?;
        let start_index = partitions.len();
        let mut parser = FieldParser { field_index, field_name, loader };
        let field_partitions =
            parser.parse_partitions(table, &node, MAX_PARTITIONS - start_index)?;
        let default_partition = &field_partitions[find_lowest_risk_level(&field_partitions)];
        if tables.len() > 1 && default_partition.has_expected_outcome(Expected::Reject) {
            let message = format!("every value of `{field_name}` is rejected");
            let help = "add an accepted partition: it provides this field's value while other fields are tested";
            return Err(node.make_error(message).with_help(help));
        }
        partitions.extend(field_partitions);
        fields.push(Field {
            name: field_name.clone(),
            is_unique: table.unique,
            is_optional: table.when.is_some(),
            partition_indexes: start_index..partitions.len(),
            outside: table.outside.unwrap_or(Outside::All),
        });
    }
    let partitions = Partitions::new(partitions, &fields);
    Ok((fields, partitions))
}

fn check_field_name(name: &str, node: &SpannedNode) -> Result<()> {
    let is_allowed = |c: char| c.is_alphanumeric() || is_mark(c) || "_- ".contains(c);
    if name.trim().is_empty() || !name.chars().all(is_allowed) {
        let error = node.make_error(format!("invalid field name `{}`", display(name)));
        return Err(error.with_help("use letters, digits, `_`, `-` and spaces"));
    }
    Ok(())
}

/// Builds the partitions of one field.
struct FieldParser<'a> {
    field_index: usize,
    field_name: &'a str,
    loader: &'a mut FileLoader,
}

impl FieldParser<'_> {
    /// Returns the choices and then the named partitions: at least one, and at most `max_count`.
    fn parse_partitions(
        &mut self,
        table: &FieldTable,
        node: &SpannedNode,
        max_count: usize,
    ) -> Result<Vec<Partition>> {
        let choices = parse_values(&node.get_key("choices"), self.field_name, self.loader)?;
        if choices.len() + table.partitions.len() > max_count {
            let message = format!("the plan exceeds the limit of {MAX_PARTITIONS} partitions");
            let help = "use `list` to group multiple values in one partition";
            return Err(node.make_error(message).with_help(help));
        }
        let mut partitions: Vec<Partition> =
            choices.into_iter().map(|value| self.build_choice(value)).try_collect()?;
        for (name, partition_table) in &table.partitions {
            let partition_node = node.get_key("partitions").get_key(name);
            partitions.push(self.parse_partition(name, partition_table, &partition_node)?);
        }
        if let Some(name) = partitions.iter().map(Partition::short_name).duplicates().next() {
            return Err(node.get_key("choices").make_error(format!("`{name}` appears twice")));
        }
        if partitions.is_empty() {
            let message = format!("`{}` has no `partitions` or `choices`", self.field_name);
            return Err(node.make_error(message));
        }
        let is_generated = |partition: &Partition| partition.kind == PartitionKind::Generated;
        if table.unique && !partitions.iter().any(is_generated) {
            let message = "a `unique` field needs a partition that generates values";
            return Err(node.get_key("unique").make_error(message));
        }
        if table.example.is_some() {
            let example_node = node.get_key("example");
            let example = parse_value(&example_node)?;
            let level = example_node.with_span(find_example_level(&example, &partitions))?;
            partitions[level].replace_example(example);
        }
        Ok(partitions)
    }

    fn build_choice(&self, value: Value) -> Result<Partition> {
        let name = match value.as_str() {
            Some(text) if !text.contains(char::is_control) => text.to_owned(),
            _ => value.bytes().escape_ascii().to_string(),
        };
        Ok(Partition {
            field_index: self.field_index,
            name: PartitionId::new(self.field_name, &name),
            domain: Domain::new(&Spec::List(vec![value.clone()]), None)?,
            expectation: Expectation::default(),
            static_values: Vec::new(),
            kind: PartitionKind::Choice,
            example: None,
            bounds: None,
            simplest_value: value,
            explicit_values: Arc::default(),
        })
    }

    fn parse_partition(
        &mut self,
        name: &str,
        table: &PartitionTable,
        node: &SpannedNode,
    ) -> Result<Partition> {
        if name.is_empty() || name.contains(char::is_control) {
            return Err(node.make_error(format!("invalid partition name `{}`", display(name))));
        }
        let static_values = parse_values(&node.get_key("static"), self.field_name, self.loader)?;
        let static_values = static_values.into_iter().unique().collect_vec();
        let (spec_key, spec, kind) = match self.parse_spec(table, node)? {
            Some((key, spec)) => (key, spec, PartitionKind::Generated),
            None if static_values.is_empty() => {
                let help =
                    "add `text`, `number`, `date`, `pattern`, `list`, `malformed` or `static`";
                return Err(node.make_error(format!("`{name}` has no values")).with_help(help));
            }
            None => ("static", Spec::List(static_values.clone()), PartitionKind::StaticOnly),
        };
        let (spec_node, filter_node) = (node.get_key(spec_key), node.get_key("where"));
        let parse_filter = |source| filter_node.parse_expression(source, &["value"]);
        let filter = table.filter.as_deref().map(parse_filter).transpose()?;
        let domain = spec_node.with_span(Domain::new(&spec, filter))?;
        // If the domain has no member, the filter is the likelier cause.
        let error_node = if table.filter.is_some() { &filter_node } else { &spec_node };
        let simplest_value = error_node.with_span(domain.find_simplest_value())?;
        let expectation = parse_expectation(table, node)?;
        let example =
            table.example.as_ref().map(|_| parse_value(&node.get_key("example"))).transpose()?;
        let explicit_values = static_values.iter().chain(&example);
        Ok(Partition {
            field_index: self.field_index,
            name: PartitionId::new(self.field_name, name),
            domain,
            expectation,
            explicit_values: Arc::new(explicit_values.map(|value| value.bytes().into()).collect()),
            static_values,
            kind,
            example,
            bounds: get_bounds(&spec),
            simplest_value,
        })
    }

    /// Returns the partition's generator key and its spec. More than one such key is an error.
    fn parse_spec(
        &mut self,
        table: &PartitionTable,
        node: &SpannedNode,
    ) -> Result<Option<(&'static str, Spec)>> {
        let parse_list = |_| parse_values(&node.get_key("list"), self.field_name, self.loader);
        let list = table.list.as_ref().map(parse_list).transpose()?;
        let candidates = [
            ("text", table.text.clone().map(Spec::Text)),
            ("number", table.number.clone().map(Spec::Number)),
            ("date", table.date.clone().map(Spec::Date)),
            ("pattern", table.pattern.clone().map(Spec::Pattern)),
            ("list", list.map(Spec::List)),
            ("malformed", table.malformed.clone().map(Spec::Malformed)),
        ];
        let mut specs = candidates.into_iter().filter_map(|(key, spec)| Some((key, spec?)));
        match (specs.next(), specs.next()) {
            (Some((first_key, _)), Some((second_key, _))) => Err(node
                .get_key(second_key)
                .make_error(format!("a partition cannot be both `{first_key}` and `{second_key}`"))
                .with_help("split it into two partitions, or restrict one kind with `where`")),
            (spec, _) => Ok(spec),
        }
    }
}

fn get_bounds(spec: &Spec) -> Option<(Position, Position)> {
    let to_position = |date_time: DateTimeLiteral| Position::Date(date_time.to_string());
    match spec {
        Spec::Number(range) => Some((Position::Number(range.min), Position::Number(range.max))),
        Spec::Date(range) => Some((to_position(range.min), to_position(range.max))),
        _ => None,
    }
}

fn parse_expectation(table: &PartitionTable, node: &SpannedNode) -> Result<Expectation> {
    let expected = match (table.expect, &table.refusal) {
        (Some(Expected::Accept), Some(_)) => {
            let message = "an accepted partition cannot have a `refusal`";
            return Err(node.get_key("refusal").make_error(message));
        }
        (None, Some(_)) => Expected::Reject,
        (expected, _) => expected.unwrap_or_default(),
    };
    Ok(Expectation { expected, rejection: table.refusal.clone() })
}

/// Returns the level that a field's `example` is assigned to: the first non-rejected partition that
/// contains it or, if no partition does, the non-rejected, non-choice partition with the lowest
/// baseline risk.
fn find_example_level(example: &Value, partitions: &[Partition]) -> Result<usize> {
    let is_valid = |partition: &Partition| !partition.has_expected_outcome(Expected::Reject);
    let is_match = |partition: &Partition| is_valid(partition) && partition.contains(example);
    if let Some(level) = partitions.iter().position(is_match) {
        return Ok(level);
    }
    let example_text = escape_and_truncate(example.bytes(), 40);
    if let Some(Partition { name, .. }) =
        partitions.iter().find(|partition| partition.contains(example))
    {
        let message = format!("the example `{example_text}` is in {name}, which is rejected");
        return Err(Error::new(message));
    }
    let choices = partitions.iter().filter(|partition| partition.is_choice());
    partitions
        .iter()
        .positions(|partition| is_valid(partition) && !partition.is_choice())
        .min_by_key(|&level| partitions[level].compute_baseline_risk())
        .ok_or_else(|| {
            Error::from_unknown_name("choice", &example_text, choices.map(Partition::short_name))
        })
}
