//! Parses PICT's model language into a covering-array model.

mod constraints;
mod flags;
mod parameters;
mod scanner;
mod source;
#[cfg(test)]
mod tests;
mod values;

use itertools::Itertools;

pub use flags::{Flags, OPTION_LETTERS, Order, Syntax};
use parameters::{ParameterTable, SubModel};
use source::{ModelSource, SourceLine};

use super::covering::{Group, MAX_STRENGTH, Model};
use crate::model::error::{Error, Result};
use crate::unicode::display;

/// The order that is used if none is specified.
const DEFAULT_ORDER: usize = 2;
/// The maximum number of groups that per-parameter orders may add.
const MAX_PARAMETER_GROUPS: usize = 10_000;

/// A parsed model file.
#[derive(Debug, Clone)]
pub struct PictModel {
    pub model: Model,
    /// Warnings about input that is valid but probably unintended.
    pub warnings: Vec<String>,
    definitions: ParameterTable,
}

impl PictModel {
    /// Parses `text` as a PICT model. Errors refer to `file_name`.
    pub fn parse(
        text: &str,
        file_name: &str,
        syntax: Syntax,
        order: Option<Order>,
    ) -> Result<Self> {
        let source = ModelSource { file_name, text };
        if let Some(index) = text.find('\0') {
            let error = source.make_error(index..index + 1, "the model contains a NUL character");
            return Err(error.with_help("save the file as UTF-8 text"));
        }
        let mut definitions = ParameterTable::new(syntax);
        let mut lines = source.iter_lines().peekable();
        while let Some(line) =
            lines.next_if(|line| !line.is_sub_model() && !line.starts_constraints())
        {
            definitions
                .parse_definition(line.text)
                .map_err(|error| source.attach_span(line.to_span(), error))?;
        }
        if definitions.list.iter().all(|definition| definition.is_result()) {
            return Err(Error::new(format!("{file_name} defines no parameters"))
                .with_help("begin with one line per parameter, such as `Size: 10, 100, 500`"));
        }
        let (mut sub_models, mut warnings) = (Vec::new(), definitions.list_warnings().collect());
        while let Some(line) = lines.next_if(|line| !line.starts_constraints()) {
            let parse_result = definitions.parse_sub_model(line.text, &mut warnings);
            sub_models.extend(
                parse_result
                    .map_err(|error| source.attach_span(line.to_span(), error))?
                    .map(|sub_model| (sub_model, line)),
            );
        }
        let start_offset = lines.next().map_or(text.len(), |line| line.start);
        let model = Model {
            parameters: definitions
                .list
                .iter()
                .map(|definition| definition.to_parameter())
                .collect(),
            constraints: constraints::parse_constraints(
                source,
                start_offset,
                &definitions,
                &mut warnings,
            )?,
            ..Model::default()
        };
        let mut pict = Self { model, warnings, definitions };
        pict.set_orders(order, sub_models, source)?;
        Ok(pict)
    }

    fn iter_input_parameters(&self) -> impl Iterator<Item = usize> {
        self.definitions.list.iter().positions(|definition| !definition.is_result())
    }

    /// Sets the strength of the model and of each sub-model. A sub-model counts as one parameter of
    /// the model.
    fn set_orders(
        &mut self,
        order: Option<Order>,
        sub_models: Vec<(SubModel, SourceLine)>,
        source: ModelSource,
    ) -> Result<()> {
        let is_outside_sub_models = |parameter_index: &usize| {
            sub_models.iter().all(|(sub_model, _)| !sub_model.parameters.contains(parameter_index))
        };
        let unit_count =
            sub_models.len() + self.iter_input_parameters().filter(is_outside_sub_models).count();
        let order = match order {
            None => DEFAULT_ORDER,
            Some(Order::Max) => unit_count,
            Some(Order::Fixed(order)) if order <= unit_count => order,
            Some(Order::Fixed(order)) => {
                let suffix =
                    if sub_models.is_empty() { "" } else { ", counting each sub-model as one" };
                return Err(Error::new(format!(
                    "order {order} is more than the number of parameters, which is {unit_count}{suffix}"
                )));
            }
        };
        self.model.strength = order.min(unit_count);
        for (SubModel { parameters, order: sub_model_order }, line) in sub_models {
            let strength = sub_model_order.unwrap_or(order.min(parameters.len()));
            if strength > parameters.len() {
                let message =
                    "the order of this sub-model is more than the number of its parameters";
                return Err(source.make_error(line.to_span(), message));
            }
            self.model.sub_models.push(Group { parameters, strength });
        }
        self.add_parameter_groups()
    }

    /// For each parameter whose own order exceeds the model's strength, adds a group for every
    /// parameter set of that size that contains it.
    fn add_parameter_groups(&mut self) -> Result<()> {
        let input_indexes = self.iter_input_parameters().collect_vec();
        for &parameter_index in &input_indexes {
            let definition = &self.definitions.list[parameter_index];
            let strength = definition.order.unwrap_or(0).min(input_indexes.len());
            if strength <= self.model.strength {
                continue;
            }
            let other_indexes =
                input_indexes.iter().copied().filter(|&other_index| other_index != parameter_index);
            for parameter_set in other_indexes.combinations(strength - 1) {
                if strength > MAX_STRENGTH || self.model.groups.len() == MAX_PARAMETER_GROUPS {
                    let name = display(&definition.name);
                    return Err(Error::new(format!("the order of `{name}` is too high")).with_help(
                        format!("the limits are order {MAX_STRENGTH} and {MAX_PARAMETER_GROUPS} parameter sets"),
                    ));
                }
                self.model.groups.push(Group {
                    parameters: [parameter_set, vec![parameter_index]].concat(),
                    strength,
                });
            }
        }
        Ok(())
    }

    /// Returns the name of the level at `level_index`, followed by its aliases.
    pub fn get_level_names(&self, parameter_index: usize, level_index: usize) -> &[String] {
        &self.definitions.list[parameter_index].values[level_index].names
    }

    /// Returns whether the parameter at `parameter_index` is an expected result (its name starts
    /// with `$`) rather than an input.
    pub fn is_result(&self, parameter_index: usize) -> bool {
        self.definitions.list[parameter_index].is_result()
    }
}
