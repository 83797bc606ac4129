//! Parses the lines that define parameters and sub-models.

use std::collections::HashMap;

use itertools::Itertools;

use super::flags::Syntax;
use super::values::{Number, Operand};
use crate::design::covering::{Level, MAX_LEVELS, MAX_PARAMETERS, Parameter};
use crate::model::error::{Error, Result};
use crate::unicode::{display, escape_and_truncate};

/// The maximum total number of values in a model. Without it, `<NAME>` references could exhaust
/// memory.
const MAX_VALUES: usize = 250_000;

/// A parameter as defined in a PICT model.
#[derive(Debug, Clone)]
pub(super) struct ParameterDefinition {
    pub name: String,
    /// The order `N` in `NAME @ N: …`.
    pub order: Option<usize>,
    pub values: Vec<ValueDefinition>,
    /// The first name of each value, for comparisons in constraints. The operands are numeric if
    /// all the names are numbers.
    pub operands: Vec<Operand>,
    /// Whether the definition has a colon. If not, the name ends at the first value separator.
    has_colon: bool,
}

#[derive(Debug, Clone)]
pub(super) struct ValueDefinition {
    /// The name, followed by its aliases. Never empty.
    pub names: Vec<String>,
    pub weight: u32,
    pub is_negative: bool,
}

impl ValueDefinition {
    /// Parses `~name | alias (weight)`.
    fn parse(text: &str, syntax: &Syntax) -> Self {
        let names_and_weight = text.strip_suffix(')').and_then(|prefix| prefix.rsplit_once('('));
        let names_and_weight = names_and_weight
            .and_then(|(names, weight)| Some((names, Number::parse_count(weight)?)));
        let (names, weight) = names_and_weight.unwrap_or((text, 1));
        let mut names = names.trim().split(syntax.alias_separator).map(str::trim).collect_vec();
        let stripped_name = names[0].strip_prefix(syntax.negative_prefix);
        names[0] = stripped_name.map_or(names[0], str::trim);
        let names = names.into_iter().map(String::from).collect();
        Self { names, weight: weight as u32, is_negative: stripped_name.is_some() }
    }
}

impl ParameterDefinition {
    /// Returns whether the name starts with `$`, which marks an expected result that constraints
    /// determine.
    pub fn is_result(&self) -> bool {
        self.name.starts_with('$')
    }

    /// Returns a warning if two values have the same name, which makes the output rows ambiguous.
    fn find_duplicate_warning(&self) -> Option<String> {
        let names = self
            .values
            .iter()
            .flat_map(|value| value.names.iter().unique().map(|name| (name, value.is_negative)));
        let (duplicate_name, _) = names.duplicates().next()?;
        let is_weighted = self
            .values
            .iter()
            .any(|value| value.weight > 1 && value.names.contains(duplicate_name));
        let hint = match is_weighted {
            true => "; a number in brackets is a weight, not part of the name",
            false => "",
        };
        let (name, duplicate_name) =
            (escape_and_truncate(&self.name, 80), escape_and_truncate(duplicate_name, 80));
        Some(format!("`{name}` has the value `{duplicate_name}` more than once{hint}"))
    }

    pub fn to_parameter(&self) -> Parameter {
        let build_level =
            |ValueDefinition { names, weight, is_negative }: &ValueDefinition| Level {
                name: names[0].clone(),
                weight: *weight,
                is_negative: *is_negative,
                is_absent: self.is_result(),
            };
        Parameter { name: self.name.clone(), values: self.values.iter().map(build_level).collect() }
    }
}

/// The parameters parsed so far.
#[derive(Debug, Clone)]
pub(super) struct ParameterTable {
    pub syntax: Syntax,
    pub list: Vec<ParameterDefinition>,
    indexes_by_name: HashMap<String, usize>,
    value_count: usize,
}

/// A parsed sub-model line, such as `{ A, B } @ 2`.
pub(super) struct SubModel {
    pub parameters: Vec<usize>,
    pub order: Option<usize>,
}

impl ParameterTable {
    pub fn new(syntax: Syntax) -> Self {
        Self { syntax, list: Vec::new(), indexes_by_name: HashMap::new(), value_count: 0 }
    }

    pub fn find_parameter(&self, name: &str) -> Option<usize> {
        self.indexes_by_name.get(&self.syntax.fold_case(name)).copied()
    }

    pub fn make_unknown_parameter_error(&self, name: &str) -> Error {
        let known_names = self.list.iter().map(|definition| display(&definition.name));
        Error::from_unknown_name("parameter", &escape_and_truncate(name, 80), known_names)
    }

    /// Parses a `line` of the form `NAME: value, value, <other>`, and adds the parameter.
    pub fn parse_definition(&mut self, line: &str) -> Result<()> {
        let Some((name, values)) =
            line.split_once(':').or(line.split_once(self.syntax.value_separator))
        else {
            return Err(Error::new("the parameter on this line has no values")
                .with_help("write `Name: value, value`; a comment begins with #"));
        };
        let name_and_order =
            name.split_once('@').filter(|(_, order)| Number::parse(order).is_some());
        let (name, order) = name_and_order
            .map_or((name, None), |(name, order_text)| (name, Number::parse_count(order_text)));
        let name = name.trim().to_owned();
        if name.contains(|c: char| (c.is_control() && c != '\t') || c == '\u{FEFF}') {
            let displayed_name = escape_and_truncate(&name, 40);
            return Err(Error::new(format!(
                "the name `{displayed_name}` contains a control character"
            ))
            .with_help("remove any colour codes, and the byte order marks of concatenated files"));
        }
        let values = self.parse_values(values)?;
        self.value_count += values.len();
        if self.value_count > MAX_VALUES {
            return Err(Error::new(format!("a model has at most {MAX_VALUES} values in total")));
        }
        if values.iter().all(|value| value.is_negative) {
            return Err(Error::new(format!("`{}` has only negative values", display(&name)))
                .with_help("add a valid value, for the rows that test other parameters"));
        }
        if self.list.len() == MAX_PARAMETERS {
            return Err(Error::new(format!("a model has at most {MAX_PARAMETERS} parameters")));
        }
        if self.indexes_by_name.insert(self.syntax.fold_case(&name), self.list.len()).is_some() {
            return Err(Error::new(format!("two parameters are named `{}`", display(&name)))
                .with_help("rename one; /c makes names case-sensitive"));
        }
        let iter_primary_names = || values.iter().map(|value| value.names[0].as_str());
        let numbers = iter_primary_names().map(|name| Number::parse(name).map(Operand::Number));
        let operands = numbers.collect::<Option<_>>().unwrap_or_else(|| {
            iter_primary_names().map(|name| Operand::Text(self.syntax.fold_case(name))).collect()
        });
        self.list.push(ParameterDefinition {
            name,
            order,
            values,
            operands,
            has_colon: line.contains(':'),
        });
        Ok(())
    }

    /// Returns warnings about definitions that are valid but probably unintended.
    pub fn list_warnings(&self) -> impl Iterator<Item = String> {
        let has_any_colon = self.list.iter().any(|definition| definition.has_colon);
        let syntax_warnings = self.list.iter().filter_map(
            move |ParameterDefinition { name, values, has_colon, .. }| {
                let warning = match &values[..] {
                    _ if has_any_colon && !has_colon => {
                        "is read as a parameter, though it has no colon; a comment begins with #"
                    }
                    [only_value] if only_value.names[0].contains(';') => {
                        "has one value; to split values at semicolons, add '/d:;'"
                    }
                    [_, .., last_value] if last_value.names == [""] => "ends in an empty value",
                    [.., last_value]
                        if last_value.names.iter().any(|name| name.contains(" # ")) =>
                    {
                        "has a # in its last value; a comment must be on its own line"
                    }
                    _ => return None,
                };
                Some(format!("`{}` {warning}", escape_and_truncate(name, 80)))
            },
        );
        syntax_warnings
            .chain(self.list.iter().filter_map(ParameterDefinition::find_duplicate_warning))
    }

    fn parse_values(&self, list: &str) -> Result<Vec<ValueDefinition>> {
        let mut values = Vec::new();
        for text in list.split(self.syntax.value_separator).map(str::trim) {
            match text
                .strip_prefix('<')
                .and_then(|name| self.find_parameter(name.strip_suffix('>')?))
            {
                Some(other_index) => values.extend_from_slice(&self.list[other_index].values),
                None => values.push(ValueDefinition::parse(text, &self.syntax)),
            }
            if values.len() > MAX_LEVELS {
                return Err(Error::new(format!("a parameter has at most {MAX_LEVELS} values")));
            }
        }
        Ok(values)
    }

    /// Parses a sub-model. As in PICT, a sub-model with an unknown parameter is skipped with a
    /// warning.
    pub fn parse_sub_model(
        &self,
        line: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Option<SubModel>> {
        let make_syntax_error = || {
            Error::new("this line is not a sub-model").with_help(match line.contains('#') {
                true => "write `{ A, B } @ 2`; a comment must be on its own line",
                false => "write `{ A, B } @ 2`; parameters come before all sub-models",
            })
        };
        let parts =
            line.trim().strip_prefix('{').and_then(|remaining_text| remaining_text.split_once('}'));
        let (names, order) =
            parts.filter(|(names, _)| !names.trim().is_empty()).ok_or_else(make_syntax_error)?;
        let resolve_names = |separator| {
            let names = names.trim().split(separator).map(str::trim);
            names
                .map(|name| self.find_parameter(name).ok_or(name))
                .collect::<Result<Vec<usize>, &str>>()
        };
        let parameters = match resolve_names(',')
            .or_else(|_| resolve_names(self.syntax.value_separator))
        {
            Ok(parameters) => parameters.into_iter().unique().collect(),
            Err(name) => {
                let (line, error) = (display(line.trim()), self.make_unknown_parameter_error(name));
                warnings.push(format!("the sub-model {line} is ignored: {error}"));
                return Ok(None);
            }
        };
        let order = match order.trim() {
            "" => None,
            order => Some(
                order
                    .strip_prefix('@')
                    .and_then(Number::parse_count)
                    .ok_or_else(make_syntax_error)?,
            ),
        };
        Ok(Some(SubModel { parameters, order }))
    }
}
