//! Builds the case for a value that a tester has typed.

use bstr::ByteSlice;

use crate::generate::Shape;
use crate::model::case::Case;
use crate::model::error::{Error, Result};
use crate::model::provenance::Provenance;
use crate::model::value::{Kind, Value};
use crate::plan::{Partition, Plan};
use crate::session::context::SessionContext;
use crate::session::hashing::compute_hash;

/// Builds the session's next case, with `value` in the field at `field_index`.
pub fn build_typed_case(
    context: &SessionContext,
    field_index: usize,
    value: Value,
) -> Result<Case> {
    let plan = &context.plan;
    let field = (plan.fields.get(field_index))
        .ok_or_else(|| Error::new(format!("the plan has no field at index {field_index}")))?;
    // In a numeric field, text that parses as a number is converted to a number.
    let simplest_value =
        plan.partitions[field.partition_indexes.start].domain.find_simplest_value();
    let is_numeric = simplest_value.is_ok_and(|value| value.kind() == Kind::Number);
    let value = value.as_str().filter(|_| is_numeric).map(Value::number).unwrap_or(value);
    let partition_index = find_nearest_partition(plan, field_index, &value);
    let nonce = compute_hash(&[&context.info.id.as_str(), &context.get_next_index()]);
    context.generator.build_focus_case(Provenance::Typed, partition_index, value, nonce)
}

/// Returns the index of the partition in which `value` is recorded and minimized: a partition that
/// contains `value`, else the one that requires the fewest character replacements, else the first
/// of the field.
fn find_nearest_partition(plan: &Plan, field_index: usize, value: &Value) -> usize {
    let partition_indexes = &plan.fields[field_index].partition_indexes;
    let find_index_by_distance = || {
        let indexes = partition_indexes.clone().filter(|_| value.kind() == Kind::Text);
        let distances = indexes
            .filter_map(|index| Some((count_replacements(&plan.partitions[index], value)?, index)));
        distances.min().map(|(_, index)| index)
    };
    let containing_index =
        plan.partitions.find_containing_partitions(field_index, value).first().copied();
    containing_index.or_else(find_index_by_distance).unwrap_or(partition_indexes.start)
}

/// Returns the number of characters of `value` that `partition` does not allow, if replacing them
/// makes `value` a member.
fn count_replacements(partition: &Partition, value: &Value) -> Option<usize> {
    let domain = &partition.domain;
    let Shape::Text { chars: allowed_chars, .. } = domain.get_shape() else { return None };
    let replacement = domain.find_simplest_value().ok()?.bytes().chars().next_back().unwrap_or('a');
    let chars = value.bytes().chars();
    let replaced_text: String =
        chars.clone().map(|c| if allowed_chars.contains(c) { c } else { replacement }).collect();
    domain
        .contains(&Value::text(replaced_text))
        .then(|| chars.filter(|&c| !allowed_chars.contains(c)).count())
}
