//! Parses a cell into a level index, ignoring differences in whitespace, quotes, case and number
//! format.

use std::cell::OnceCell;
use std::collections::HashMap;

use itertools::Itertools;
use rust_decimal::Decimal;

use super::source::ModelSource;
use crate::design::covering::Model;
use crate::generate::Shape;
use crate::model::value::Value;
use crate::plan::Plan;

/// Maps normalized text to a level index, or to `None` if the text matches several levels.
type NormalizedLevels = HashMap<String, Option<usize>>;

/// Parses cells into the level indexes of one parameter.
pub struct LevelParser<'a> {
    source: &'a ModelSource,
    parameter_index: usize,
    exact_levels: HashMap<String, usize>,
    normalized_levels: NormalizedLevels,
    /// The level indexes of the values that a plan lists. The map is built lazily, because it can
    /// be large and is rarely needed.
    listed_levels: OnceCell<NormalizedLevels>,
}

impl<'a> LevelParser<'a> {
    pub fn new(source: &'a ModelSource, model: &Model, parameter_index: usize) -> Self {
        let (mut exact_levels, mut normalized_levels) = (HashMap::new(), NormalizedLevels::new());
        for (level_index, definition) in model.parameters[parameter_index].values.iter().enumerate()
        {
            let names = match source {
                ModelSource::Plan { .. } => vec![definition.name.clone()],
                ModelSource::Pict { pict, syntax } => {
                    let names = pict.get_level_names(parameter_index, level_index).iter();
                    let prefixed_names =
                        names.clone().map(|name| format!("{}{name}", syntax.negative_prefix));
                    names
                        .cloned()
                        .chain(prefixed_names.filter(|_| definition.is_negative))
                        .collect()
                }
            };
            for name in names {
                insert_level(&mut normalized_levels, normalize_cell(&name, source), level_index);
                // If an unprefixed name matches a negative and a valid value, the valid one takes
                // precedence.
                let stored_index = exact_levels.entry(name).or_insert(level_index);
                if !definition.is_negative
                    && model.parameters[parameter_index].values[*stored_index].is_negative
                {
                    *stored_index = level_index;
                }
            }
        }
        Self {
            source,
            parameter_index,
            exact_levels,
            normalized_levels,
            listed_levels: OnceCell::new(),
        }
    }

    /// Returns the level of `cell` under the strictest comparison that matches, or `None` if there
    /// is no match or the match is ambiguous.
    pub fn parse_level(&self, cell: &str) -> Option<usize> {
        let (trimmed_cell, normalized_cell) = (trim_cell(cell), normalize_cell(cell, self.source));
        let find_exact_level = |cell: &str| {
            self.exact_levels
                .get(cell)
                .map(|&level_index| Some(level_index))
                .or_else(|| self.find_partition_level(&[cell]))
        };
        // Each step returns `Some(None)` for an ambiguous match, which ends the search.
        find_exact_level(cell)
            .or_else(|| find_exact_level(trimmed_cell))
            .or_else(|| self.normalized_levels.get(&normalized_cell).copied())
            .or_else(|| self.get_listed_levels()?.get(&normalized_cell).copied())
            .or_else(|| {
                self.find_partition_level(&[&normalized_cell, &trimmed_cell.to_lowercase()])
            })?
    }

    fn get_plan(&self) -> Option<&Plan> {
        let ModelSource::Plan { plan, .. } = self.source else { return None };
        Some(plan)
    }

    /// Returns the level of the plan partition that contains any of `literals`, or `Some(None)` if
    /// several partitions do.
    fn find_partition_level(&self, literals: &[&str]) -> Option<Option<usize>> {
        let plan = self.get_plan()?;
        let find_partitions = |text: &&str| {
            plan.partitions.find_containing_partitions(self.parameter_index, &Value::number(*text))
        };
        match literals.iter().flat_map(find_partitions).unique().at_most_one() {
            Ok(partition_index) => {
                Some(Some(plan.fields[self.parameter_index].get_level(partition_index?)))
            }
            Err(_) => Some(None),
        }
    }

    fn get_listed_levels(&self) -> Option<&NormalizedLevels> {
        let partitions = self.get_plan()?.partitions.get_field_partitions(self.parameter_index);
        Some(self.listed_levels.get_or_init(|| {
            let mut listed_levels = NormalizedLevels::new();
            for (level_index, partition) in partitions.iter().enumerate() {
                let is_list = matches!(partition.domain.get_shape(), Shape::Listed);
                let members = (0..)
                    .map_while(|rank| partition.domain.get_value_by_rank(rank).filter(|_| is_list));
                let members = members.filter(|member| partition.domain.contains(member));
                for value in members.chain(partition.static_values.iter().cloned()) {
                    if let Some(text) = value.as_str() {
                        insert_level(
                            &mut listed_levels,
                            normalize_cell(text, self.source),
                            level_index,
                        );
                    }
                }
            }
            listed_levels
        }))
    }
}

fn insert_level(normalized_levels: &mut NormalizedLevels, text: String, level_index: usize) {
    let entry = normalized_levels.entry(text).or_insert(Some(level_index));
    *entry = entry.filter(|&existing_index| existing_index == level_index);
}

/// Strips the surrounding whitespace and double quotes from `cell`.
fn trim_cell(cell: &str) -> &str {
    cell.trim().trim_matches('"')
}

/// Normalizes the whitespace, quotes and number format of `cell`, and its case unless `source` is
/// case-sensitive.
fn normalize_cell(cell: &str, source: &ModelSource) -> String {
    let cell = trim_cell(cell);
    match (cell.parse().or_else(|_| Decimal::from_scientific(cell)), source) {
        (Ok(number), _) => number.normalize().to_string(),
        (_, ModelSource::Pict { syntax, .. }) if syntax.is_case_sensitive => cell.to_owned(),
        _ => cell.to_uppercase(),
    }
}
