//! Rejects `conditions` under which a run would pass without testing the intended behavior.

use crate::expression::Datum;
use crate::model::error::{Error, Result};
use crate::model::value::Values;
use crate::plan::input::{
    InputModel, Partition, find_field_index, find_level_by_name, match_equality_test,
};

/// Fails if `conditions` misspells a choice, or is false for `baseline_values`.
pub fn validate_conditions(inputs: InputModel, baseline_values: &Values) -> Result<()> {
    let Some(expression) = inputs.conditions.expression() else { return Ok(()) };
    for (slot_index, constants) in expression.root().iter_preorder().filter_map(match_equality_test)
    {
        let field_index = find_field_index(inputs.fields, &expression.variables()[slot_index])?;
        check_choice_names(inputs, field_index, &constants)?;
    }
    if !inputs.conditions.is_satisfied_by(baseline_values) {
        return Err(Error::new("found no accepted values that satisfy `conditions`").with_help(
            "set an `example` that satisfies `conditions` for each field in the expression",
        ));
    }
    Ok(())
}

/// Checks the `constants` that a field with only choices is compared with. At least one must be a
/// choice, and none may differ from a choice only in letter case.
fn check_choice_names(inputs: InputModel, field_index: usize, constants: &[&Datum]) -> Result<()> {
    let choices = inputs.partitions.get_field_partitions(field_index);
    if !choices.iter().all(Partition::is_choice) {
        return Ok(());
    }
    let find_level =
        |name: &Datum| find_level_by_name(&inputs.fields[field_index], inputs.partitions, name);
    let matches_ignoring_case = |text: &[u8]| {
        choices
            .iter()
            .any(|choice| choice.get_representative_value().bytes().eq_ignore_ascii_case(text))
    };
    let mut names = constants.iter().copied().filter(|name| !matches!(name, Datum::Null));
    let misspelled_name = if names.clone().any(|name| find_level(name).is_ok()) {
        names.find(|name| {
            find_level(name).is_err() && name.as_bytes().is_some_and(matches_ignoring_case)
        })
    } else {
        names.next()
    };
    misspelled_name.map_or(Ok(()), |name| find_level(name).map(drop))
}
