//! Finds the fields that have no effect on the target, whose passing cases are therefore not
//! evidence.

use super::warning::{LintKind, Warning};
use crate::plan::input::{Field, InputModel};
use crate::plan::target::TargetSpec;

/// Returns the fields that `target` does not send, that its output checks do not read, and that
/// restrict no such field through a constraint or a `when`.
pub fn find_unsent_fields<'a>(inputs: InputModel<'a>, target: &TargetSpec) -> Vec<&'a Field> {
    let fields = inputs.fields;
    let usage = target.field_usage();
    let mut is_used: Vec<bool> = fields.iter().map(|field| usage.is_sent(&field.name)).collect();
    // `${name}` shows the intent to send a field, so an indirect use does not count for that field.
    let mut candidates: Vec<usize> = (0..fields.len())
        .filter(|&index| !is_used[index] && !usage.is_dollar_prefixed(&fields[index].name))
        .collect();
    loop {
        let restricts_used_field = |index: usize| {
            inputs.constraints.dependencies().iter().any(|dependency| {
                dependency.read_field_indexes.contains(&index)
                    && dependency
                        .restricted_field_indexes
                        .iter()
                        .any(|&restricted_index| is_used[restricted_index])
            })
        };
        let newly_used_indexes: Vec<usize> = candidates
            .extract_if(.., |index| {
                usage.is_checked(&fields[*index].name) || restricts_used_field(*index)
            })
            .collect();
        if newly_used_indexes.is_empty() {
            break;
        }
        newly_used_indexes.into_iter().for_each(|index| is_used[index] = true);
    }
    fields.iter().zip(is_used).filter_map(|(field, is_used)| (!is_used).then_some(field)).collect()
}

/// Returns the warning for a `field` from [`find_unsent_fields`].
pub fn build_unsent_warning(inputs: InputModel, target: &TargetSpec, field: &Field) -> Warning {
    let name = &field.name;
    let reason = if target.field_usage().is_dollar_prefixed(name) {
        format!("`${{{name}}}` is not the placeholder `{{{name}}}`")
    } else {
        format!("[target] sends no `{{{name}}}`")
    };
    let message = format!("{reason}, so that field never reaches the target and stays untested");
    let partitions = &inputs.partitions[field.partition_indexes.clone()];
    Warning::new(LintKind::Unsent, partitions, None, message)
}
