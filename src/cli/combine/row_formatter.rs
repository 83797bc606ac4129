//! Converts rows of level indexes to the values that are printed: labels, or generated values.

use std::sync::Arc;

use itertools::Itertools;

use super::source::ModelSource;
use crate::design::covering::{Model, Solver};
use crate::design::pict::PictModel;
use crate::model::error::Result;
use crate::model::seed::Seed;
use crate::model::value::{Value, Values};
use crate::plan::Partition;

/// The placeholder for an expected result that the constraints do not determine.
pub const UNDETERMINED_CELL: &str = "?";

pub type Rows<'a> = Box<dyn Iterator<Item = Result<Values>> + 'a>;

pub struct RowFormatter<'a> {
    source: &'a ModelSource,
    model: &'a Model,
    /// The labels of each level of each parameter, which are used in rotation. An absent field has none.
    labels: Vec<Vec<Vec<Value>>>,
    /// `None` unless `source` is a PICT model with result parameters.
    result_solver: Option<(&'a PictModel, Solver)>,
}

impl<'a> RowFormatter<'a> {
    /// Creates a formatter. If `keeps_negative_prefix` is true, the negative values of a PICT model
    /// are printed with their prefix.
    pub fn new(
        source: &'a ModelSource,
        model: &'a Model,
        keeps_negative_prefix: bool,
    ) -> Result<Self> {
        let list_labels = |parameter_index: usize, level_index: usize| match source {
            ModelSource::Plan { plan, .. } => Vec::from_iter(
                plan.partitions
                    .get_field_partitions(parameter_index)
                    .get(level_index)
                    .map(make_label),
            ),
            ModelSource::Pict { pict, syntax } => {
                let has_prefix = keeps_negative_prefix
                    && model.parameters[parameter_index].values[level_index].is_negative;
                let prefix = String::from_iter(has_prefix.then_some(syntax.negative_prefix));
                let names = pict.get_level_names(parameter_index, level_index).iter();
                names.map(|name| Value::text([prefix.as_str(), name].concat())).collect()
            }
        };
        let labels = (model.parameters.iter().enumerate())
            .map(|(index, parameter)| {
                (0..parameter.values.len())
                    .map(|level_index| list_labels(index, level_index))
                    .collect()
            })
            .collect();
        let result_solver = match source {
            ModelSource::Pict { pict, .. }
                if (0..model.parameters.len()).any(|index| pict.is_result(index)) =>
            {
                Some((&**pict, Solver::new(model)?))
            }
            _ => None,
        };
        Ok(Self { source, model, labels, result_solver })
    }

    pub fn format_rows(&'a self, rows: &'a [Vec<usize>], seed: Seed) -> Rows<'a> {
        if let ModelSource::Plan { plan, fills_values: true } = self.source {
            let numbered_rows = rows.iter().zip(seed.start..);
            return Box::new(numbered_rows.map(move |(row, nonce)| {
                plan.as_case_builder().sample_row_values(row, seed.key, nonce)
            }));
        }
        let names: Vec<Arc<str>> =
            self.model.parameters.iter().map(|parameter| parameter.name.as_str().into()).collect();
        let mut rotations = (self.labels.iter())
            .map(|levels| levels.iter().map(|labels| labels.iter().cycle()).collect_vec())
            .collect_vec();
        Box::new(rows.iter().map(move |row| {
            let format_cell = |(parameter_index, &level_index): (usize, &usize)| {
                if self.is_undetermined(row, parameter_index) {
                    return Some(Value::text(UNDETERMINED_CELL));
                }
                rotations[parameter_index][level_index].next().cloned()
            };
            Ok(names.iter().cloned().zip(row.iter().enumerate().map(format_cell)).collect())
        }))
    }

    /// Returns true if the parameter at `parameter_index` is a result parameter for which the
    /// inputs of `row` allow another level.
    fn is_undetermined(&self, row: &[usize], parameter_index: usize) -> bool {
        let Some((pict, solver)) =
            self.result_solver.as_ref().filter(|(pict, _)| pict.is_result(parameter_index))
        else {
            return false;
        };
        let inputs = row.iter().copied().enumerate().filter(|&(index, _)| !pict.is_result(index));
        let build_cells =
            |level_index| inputs.clone().chain([(parameter_index, level_index)]).collect_vec();
        (0..self.model.parameters[parameter_index].values.len()).any(|level_index| {
            level_index != row[parameter_index] && solver.is_feasible(&build_cells(level_index))
        })
    }
}

/// Returns the partition's name, as a number if the partition is that numeric choice.
fn make_label(partition: &Partition) -> Value {
    let name = partition.short_name();
    let choice =
        partition.domain.find_simplest_value().ok().filter(|value| value.as_str() == Some(name));
    choice.unwrap_or_else(|| Value::text(name))
}
