//! The `constraints` and `when` keys, compiled to a covering-array model and its solver.

use super::combine::CombineSettings;
use super::field::{Cell, Field};
use super::formula::LevelExpression;
use super::partition::{Partition, Partitions};
use crate::design::covering::{Constraint, Formula, Level, Model, Parameter, Solver};
use crate::model::error::Result;
use crate::model::observation::Expected;
use crate::plan::syntax::{PlanTable, SpannedNode};

/// The valid combinations of partitions. At least one row is valid.
#[derive(Debug, Clone)]
pub struct Constraints {
    model: Model,
    solver: Solver,
    presence_rules: Vec<PresenceRule>,
    dependencies: Vec<Dependency>,
}

/// A compiled `when`: the field is present exactly in the rows that satisfy `formula`.
#[derive(Debug, Clone)]
pub struct PresenceRule {
    pub field_index: usize,
    pub formula: Formula,
}

/// The fields that one constraint or `when` reads, and the fields whose levels it restricts.
#[derive(Debug, Clone)]
pub struct Dependency {
    pub read_field_indexes: Vec<usize>,
    pub restricted_field_indexes: Vec<usize>,
}

impl Constraints {
    /// Compiles `constraints`, each `when` and `[combine]`. Fails if no row is valid.
    pub(in crate::plan) fn from_table(
        table: &PlanTable,
        root: &SpannedNode,
        fields: &[Field],
        partitions: &Partitions,
    ) -> Result<Self> {
        let (mut constraints, mut presence_rules) = (Vec::new(), Vec::new());
        let mut dependencies = Vec::new();
        for (index, source) in table.constraints.iter().enumerate() {
            let node = root.get_key("constraints").get_item(index);
            let expression = node.with_span(LevelExpression::parse(source, fields, partitions))?;
            let formula = node.with_span(expression.compile_formula())?;
            constraints.push(Constraint { text: source.clone(), formula });
            let read_field_indexes = expression.field_indexes;
            dependencies.push(Dependency {
                restricted_field_indexes: read_field_indexes.clone(),
                read_field_indexes,
            });
        }
        for (field_index, (name, field_table)) in table.fields.iter().enumerate() {
            let Some(source) = &field_table.when else { continue };
            let node = root.get_key("fields").get_key(name).get_key("when");
            let expression = node.with_span(LevelExpression::parse(source, fields, partitions))?;
            if expression.field_indexes.contains(&field_index) {
                return Err(node.make_error("a field's `when` cannot read the field itself"));
            }
            let formula = node.with_span(expression.compile_formula())?;
            let rule = PresenceRule { field_index, formula };
            constraints.push(rule.to_constraint(&fields[field_index], source));
            presence_rules.push(rule);
            let read_field_indexes = expression.field_indexes;
            dependencies.push(Dependency {
                read_field_indexes,
                restricted_field_indexes: vec![field_index],
            });
        }
        let parameters = (fields.iter().enumerate())
            .map(|(index, field)| build_parameter(field, partitions.get_field_partitions(index)))
            .collect();
        let model = Model { parameters, constraints, ..Model::default() };
        let solver = root.get_key("constraints").with_span(Solver::new(&model))?;
        let combine_node = root.get_key("combine");
        let CombineSettings { strength, groups, required_rows } = CombineSettings::from_table(
            &table.combine,
            &combine_node,
            fields,
            partitions,
            &solver,
        )?;
        let model = Model { strength, groups, required_rows, ..model };
        Ok(Self { model, solver, presence_rules, dependencies })
    }

    /// Returns the covering-array model. Parameter `i` is field `i`.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Returns the solver for [`Self::model`].
    pub fn solver(&self) -> &Solver {
        &self.solver
    }

    pub(in crate::plan) fn presence_rules(&self) -> &[PresenceRule] {
        &self.presence_rules
    }

    pub(in crate::plan) fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// Returns whether `row` satisfies every constraint and `when`. It may have several negative
    /// levels.
    pub(in crate::plan) fn is_satisfied_by(&self, row: &[usize]) -> bool {
        self.model.constraints.iter().all(|constraint| constraint.formula.is_satisfied_by(row))
    }

    /// Returns whether any constraint or `when` involves the field at `field_index`.
    pub(in crate::plan) fn is_constrained(&self, field_index: usize) -> bool {
        self.model
            .constraints
            .iter()
            .any(|constraint| constraint.formula.references_parameter(field_index))
    }

    /// Returns the row nearest to `row` that has `cells` and satisfies the constraints.
    pub(in crate::plan) fn complete_row(
        &self,
        cells: &[Cell],
        mut row: Vec<usize>,
    ) -> Option<Vec<usize>> {
        let apply_cells = |row: &mut [usize]| {
            cells.iter().for_each(|&(field_index, level)| row[field_index] = level);
        };
        apply_cells(&mut row);
        if !self.is_satisfied_by(&row) {
            // The solver allows one negative level per row, but unconstrained cells may have more.
            let mut constrained_cells = cells.to_vec();
            constrained_cells.retain(|&(field_index, _)| self.is_constrained(field_index));
            row = self.solver.find_nearest_row(&constrained_cells, &row)?;
            apply_cells(&mut row);
        }
        Some(row)
    }
}

impl PresenceRule {
    /// Returns the equivalent constraint. `source` is the text of the `when` of `field`.
    fn to_constraint(&self, field: &Field, source: &str) -> Constraint {
        let is_absent = Formula::from_level(self.field_index, field.get_absent_level());
        let implications = vec![
            self.formula.clone().implies(!is_absent.clone()),
            (!self.formula.clone()).implies(is_absent),
        ];
        let text = format!("{} is present when {source}", field.name);
        Constraint { text, formula: Formula::And(implications) }
    }
}

fn build_parameter(field: &Field, partitions: &[Partition]) -> Parameter {
    // A rejection masks the other values in its row, so an `either` level is also negative if the
    // field has an accepted partition.
    let has_accepted_partition =
        partitions.iter().any(|partition| partition.has_expected_outcome(Expected::Accept));
    let build_level = |partition: &Partition| Level {
        is_negative: partition.has_expected_outcome(Expected::Reject)
            || has_accepted_partition && partition.has_expected_outcome(Expected::Either),
        ..Level::new(partition.short_name())
    };
    let absent_level = field.is_optional.then(|| Level { is_absent: true, ..Level::new("") });
    let values = partitions.iter().map(build_level).chain(absent_level).collect();
    Parameter { name: field.name.clone(), values }
}
