//! The `conditions` key, with caches for the results that are derived from it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::field::Cell;
use crate::design::conditions::EquivalenceChecker;
use crate::design::covering::Model;
use crate::expression::Expression;
use crate::model::value::Values;

/// Values that satisfy the conditions within some cells, or `None` if the search found none.
type Witness = Option<Arc<Values>>;

/// The expression over field values that is true when the target should accept.
#[derive(Debug, Clone)]
pub struct Conditions {
    expression: Option<Expression>,
    equivalence_checker: OnceLock<EquivalenceChecker>,
    feasible_model: OnceLock<Option<Model>>,
    witnesses: Arc<Mutex<HashMap<Vec<Cell>, Witness>>>,
}

impl Conditions {
    pub(in crate::plan) fn new(expression: Option<Expression>) -> Self {
        Self {
            expression,
            equivalence_checker: OnceLock::new(),
            feasible_model: OnceLock::new(),
            witnesses: Arc::default(),
        }
    }

    /// Returns the expression, or `None` if the plan has no `conditions` key.
    pub fn expression(&self) -> Option<&Expression> {
        self.expression.as_ref()
    }

    /// Returns whether the expression, if any, is true for `values`. An evaluation error counts as
    /// false.
    pub fn is_satisfied_by(&self, values: &Values) -> bool {
        self.expression().is_none_or(|expression| expression.holds(values).unwrap_or(false))
    }

    pub(in crate::plan) fn reads_field(&self, field_name: &str) -> bool {
        self.expression().into_iter().flat_map(Expression::variables).any(|name| name == field_name)
    }

    /// Returns the checker that determines whether two inputs are equivalent for the expression, or
    /// `None` if the expression does not read `field_name`.
    pub(in crate::plan) fn get_equivalence_checker(
        &self,
        field_name: &str,
    ) -> Option<&EquivalenceChecker> {
        let expression = self.expression().filter(|_| self.reads_field(field_name))?;
        Some(self.equivalence_checker.get_or_init(|| EquivalenceChecker::new(expression)))
    }

    /// Returns the cached model, calling `build_model` on first use.
    pub(in crate::plan) fn get_or_build_model(
        &self,
        build_model: impl FnOnce() -> Option<Model>,
    ) -> Option<&Model> {
        self.feasible_model.get_or_init(build_model).as_ref()
    }

    /// Returns the cached witness for `cells`, calling `find_witness` on first use.
    pub(in crate::plan) fn get_or_find_witness(
        &self,
        cells: &[Cell],
        find_witness: impl FnOnce() -> Option<Values>,
    ) -> Witness {
        let mut witnesses = self.witnesses.lock().unwrap_or_else(PoisonError::into_inner);
        witnesses.entry(cells.to_vec()).or_insert_with(|| find_witness().map(Arc::new)).clone()
    }
}
