//! The input of array generation: parameters, their levels, and the constraints between them.

use itertools::Itertools;

use crate::model::error::{Error, Result};
use crate::unicode::escape_message;

/// The maximum strength of a model or a group.
pub const MAX_STRENGTH: usize = 6;
/// The maximum number of parameters in a group whose strength equals its size.
const MAX_EXHAUSTIVE_PARAMETERS: usize = 24;
/// The maximum number of parameters in a model.
pub const MAX_PARAMETERS: usize = 5_000;
/// The maximum number of levels of one parameter.
pub const MAX_LEVELS: usize = 10_000;

/// A boolean formula over the levels of a row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Formula {
    /// A constant truth value.
    Const(bool),
    /// True if the level of the parameter at `parameter_index` is in `values`.
    In { parameter_index: usize, values: Vec<usize> },
    /// The negation of a formula.
    Not(Box<Formula>),
    /// The conjunction of formulas.
    And(Vec<Formula>),
    /// The disjunction of formulas.
    Or(Vec<Formula>),
}

impl Formula {
    /// Returns a formula that is true if the parameter at `parameter_index` has the level at
    /// `level_index`.
    pub fn from_level(parameter_index: usize, level_index: usize) -> Self {
        Self::In { parameter_index, values: vec![level_index] }
    }

    /// Returns the formula `!self || consequence`.
    #[must_use]
    pub fn implies(self, consequence: Self) -> Self {
        Self::Or(vec![!self, consequence])
    }

    /// Returns whether the formula tests the parameter at `parameter_index`.
    pub fn references_parameter(&self, parameter_index: usize) -> bool {
        match self {
            Self::Const(_) => false,
            Self::In { parameter_index: tested_index, .. } => *tested_index == parameter_index,
            Self::Not(inner_formula) => inner_formula.references_parameter(parameter_index),
            Self::And(parts) | Self::Or(parts) => {
                parts.iter().any(|part| part.references_parameter(parameter_index))
            }
        }
    }

    /// Evaluates the formula for `row`, which has one level index per parameter.
    pub fn is_satisfied_by(&self, row: &[usize]) -> bool {
        match self {
            Self::Const(value) => *value,
            Self::In { parameter_index, values } => {
                row.get(*parameter_index).is_some_and(|level_index| values.contains(level_index))
            }
            Self::Not(inner_formula) => !inner_formula.is_satisfied_by(row),
            Self::And(parts) => parts.iter().all(|part| part.is_satisfied_by(row)),
            Self::Or(parts) => parts.iter().any(|part| part.is_satisfied_by(row)),
        }
    }
}

impl std::ops::Not for Formula {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

/// One value of a parameter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Level {
    pub name: String,
    /// The relative probability of this level in cells that no required tuple constrains.
    pub weight: u32,
    /// Whether the level is an invalid input. A row contains at most one, and then covers only the
    /// tuples that include this level, since the rejection masks the effect of the other values.
    pub is_negative: bool,
    /// Whether the level means "not applicable". Constraints can test it, but no required tuple
    /// contains it.
    pub is_absent: bool,
}

impl Level {
    /// Creates a level of weight 1 that is neither negative nor absent.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), weight: 1, is_negative: false, is_absent: false }
    }
}

/// One column of the array.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub values: Vec<Level>,
}

/// A formula that every row must satisfy, with its source text for error messages.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Constraint {
    pub text: String,
    pub formula: Formula,
}

/// Returns `text` with collapsed whitespace, escaped and truncated for an error message.
pub fn format_single_line(text: &str) -> String {
    escape_message(text.split_whitespace().join(" "), 300)
}

/// A subset of the parameters with its own strength.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Group {
    pub parameters: Vec<usize>,
    pub strength: usize,
}

/// The specification of a covering array.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Model {
    pub parameters: Vec<Parameter>,
    pub constraints: Vec<Constraint>,
    /// The number of parameters per tuple. A larger value than the parameter count means all
    /// parameters.
    pub strength: usize,
    /// Groups that are additionally covered at their own strength.
    pub groups: Vec<Group>,
    /// Groups that are covered at their own strength first. The rows of each are then combined with
    /// the other parameters as the levels of a single parameter.
    pub sub_models: Vec<Group>,
    /// The first rows of the array, as (parameter, level) pairs. The generator fills omitted cells.
    pub required_rows: Vec<Vec<(usize, usize)>>,
}

impl Model {
    /// Formats `cells` as `os = Linux, client = web`.
    pub fn format_cells(&self, cells: &[(usize, usize)]) -> String {
        let format_cell = |&(parameter, level_index): &(usize, usize)| {
            let parameter = self.parameters.get(parameter)?;
            Some(format!("{} = {}", parameter.name, parameter.values.get(level_index)?.name))
        };
        cells.iter().filter_map(format_cell).join(", ")
    }

    /// Iterates over all levels with their (parameter, level) indexes.
    pub(super) fn iter_levels(&self) -> impl Iterator<Item = ((usize, usize), &Level)> {
        self.parameters.iter().enumerate().flat_map(|(parameter_index, parameter)| {
            parameter
                .values
                .iter()
                .enumerate()
                .map(move |(level_index, level)| ((parameter_index, level_index), level))
        })
    }

    /// Iterates over the indexes of the parameters that have a level that is not absent.
    pub(super) fn iter_combined_parameters(&self) -> impl Iterator<Item = usize> {
        self.parameters
            .iter()
            .positions(|parameter| parameter.values.iter().any(|level| !level.is_absent))
    }

    /// Returns the groups whose tuples an array must cover, starting with the whole model.
    pub(super) fn list_required_groups(&self) -> Result<Vec<Group>> {
        let model_group = Group {
            parameters: self.iter_combined_parameters().collect(),
            strength: self.strength,
        };
        let mut groups = Vec::new();
        for group in [&model_group].into_iter().chain(&self.groups).chain(&self.sub_models) {
            let parameters = group.parameters.iter().copied().unique().collect_vec();
            let strength = group.strength.min(parameters.len());
            self.check_group(&parameters, strength)?;
            // If fewer than `strength` parameters are never absent, a shorter tuple may not be
            // contained in any full-length tuple, so the lower strengths are required too.
            let is_never_absent = |&&parameter_index: &&usize| {
                self.parameters[parameter_index].values.iter().all(|level| !level.is_absent)
            };
            let min_strength = if parameters.iter().filter(is_never_absent).count() < strength {
                1
            } else {
                strength
            };
            for strength in (min_strength..=strength).rev() {
                groups.push(Group { parameters: parameters.clone(), strength });
            }
        }
        Ok(groups)
    }

    fn check_group(&self, parameters: &[usize], strength: usize) -> Result<()> {
        let is_exhaustive = strength == parameters.len() && strength <= MAX_EXHAUSTIVE_PARAMETERS;
        if parameters.is_empty()
            || parameters.iter().any(|&parameter_index| parameter_index >= self.parameters.len())
        {
            Err(Error::new("no parameters to combine: a model or a group needs at least one"))
        } else if strength == 0 || (strength > MAX_STRENGTH && !is_exhaustive) {
            Err(Error::new(format!("strength {strength} is out of range")).with_help(format!(
                "use 1 to {MAX_STRENGTH}, or the number of parameters (up to {MAX_EXHAUSTIVE_PARAMETERS}) for \
                 every combination"
            )))
        } else {
            Ok(())
        }
    }

    /// Fails if the parameter count or a level count is out of range.
    pub(super) fn check_parameters(&self) -> Result<()> {
        if self.parameters.len() > MAX_PARAMETERS {
            let parameter_count = self.parameters.len();
            return Err(Error::new(format!(
                "{parameter_count} parameters: the limit is {MAX_PARAMETERS}"
            )));
        }
        match self
            .parameters
            .iter()
            .find(|parameter| !(1..=MAX_LEVELS).contains(&parameter.values.len()))
        {
            Some(Parameter { name, values }) => Err(Error::new(format!(
                "`{name}` has {} values: expected 1 to {MAX_LEVELS}",
                values.len()
            ))),
            None => Ok(()),
        }
    }
}
