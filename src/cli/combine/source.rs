//! Loads the input of `sortie combine`: a plan or a PICT model.

use std::path::Path;

use super::print_warning;
use crate::design::covering::Model;
use crate::design::pict::{Flags, Order, PictModel, Syntax};
use crate::model::error::{Error, Result};
use crate::plan::Plan;
use crate::textfile;

pub enum ModelSource {
    /// If `fills_values` is true, cells contain generated values instead of partition names.
    Plan {
        plan: Box<Plan>,
        fills_values: bool,
    },
    Pict {
        pict: Box<PictModel>,
        syntax: Syntax,
    },
}

impl ModelSource {
    pub fn load_model(path: &Path, flags: &Flags, fills_values: bool) -> Result<(Self, Model)> {
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            return Self::from_plan(Plan::load(path)?, flags, fills_values);
        }
        if fills_values {
            return Err(Error::new(
                "--values requires a plan: a PICT model has no partitions to sample",
            ));
        }
        let (text, name) = (textfile::read_text(path)?, path.to_string_lossy());
        let mut pict = PictModel::parse(&text, &name, flags.syntax, flags.order)?;
        pict.warnings.iter().for_each(print_warning);
        let model = std::mem::take(&mut pict.model);
        Ok((Self::Pict { pict: Box::new(pict), syntax: flags.syntax }, model))
    }

    fn from_plan(plan: Plan, flags: &Flags, fills_values: bool) -> Result<(Self, Model)> {
        if flags.syntax != Syntax::default() {
            return Err(Error::new(
                "/d, /a, /n and /c apply only to a PICT model, but the input file is a plan",
            ));
        }
        let mut model = plan.constraints.model().clone();
        model.strength = match flags.order {
            Some(Order::Fixed(strength)) => strength,
            Some(Order::Max) => model.parameters.len(),
            None => model.strength,
        };
        Ok((Self::Plan { plan: Box::new(plan), fills_values }, model))
    }
}
