//! Generates an input for each path of a plan's graph, with fresh values for the fields of each step.

use crate::design::paths::PathDesign;
use crate::model::case::{Input, Step};
use crate::model::error::Result;
use crate::plan::Plan;

/// Builds the test requirements of the plan's graph, if it has one.
pub fn build_path_design(plan: &Plan) -> Result<Option<PathDesign>> {
    plan.graph.as_ref().map(|spec| PathDesign::new(spec.graph.clone(), spec.criterion)).transpose()
}

/// Generates the input of each path. Values come from `seed_key` and the nonces after `nonce`.
pub fn generate_path_inputs(plan: &Plan, seed_key: u64, mut nonce: u64) -> Result<Vec<Input>> {
    let Some(design) = build_path_design(plan)? else { return Ok(Vec::new()) };
    let row = plan.baseline.row();
    let mut fill_step = |step: Step| -> Result<Step> {
        nonce = nonce.wrapping_add(1);
        let values = plan.as_case_builder().sample_row_values(row, seed_key, nonce)?;
        let used_values = values
            .iter()
            .filter(|(field_name, _)| step.action.contains(&format!("{{{field_name}}}")));
        Ok(Step {
            values: used_values.map(|(field_name, value)| (field_name, value.cloned())).collect(),
            ..step
        })
    };
    let step_lists: Vec<Vec<Step>> = (design.generate_paths()?.iter())
        .filter(|path| !path.is_empty())
        .map(|path| design.graph().build_steps(path).into_iter().map(&mut fill_step).collect())
        .collect::<Result<_>>()?;
    (1..)
        .zip(step_lists)
        .map(|(path_number, steps)| {
            Ok(Input {
                values: plan
                    .as_case_builder()
                    .build_baseline_values(nonce.wrapping_add(path_number))?,
                steps,
            })
        })
        .collect()
}
