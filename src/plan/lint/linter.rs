//! Runs all lints on a plan, and implements those that concern a single partition.

use super::gaps::{find_length_gaps, find_range_gaps};
use super::overlaps::find_overlaps;
use super::unsent::{build_unsent_warning, find_unsent_fields};
use super::warning::{LintKind, Warning, quote_value};
use crate::generate::Shape;
use crate::plan::baseline::Baseline;
use crate::plan::input::{Field, InputModel, Partition};
use crate::plan::target::TargetSpec;

/// Finds likely mistakes in a valid plan.
#[derive(Clone, Copy)]
pub struct Linter<'a> {
    inputs: InputModel<'a>,
    baseline: &'a Baseline,
    target: Option<&'a TargetSpec>,
}

impl<'a> Linter<'a> {
    pub(in crate::plan) fn new(
        inputs: InputModel<'a>,
        baseline: &'a Baseline,
        target: Option<&'a TargetSpec>,
    ) -> Self {
        Self { inputs, baseline, target }
    }

    /// Returns all warnings, ordered by field. There are no false positives, but overlaps of
    /// patterns may be missed.
    pub fn list_warnings(self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for indexes in self.inputs.fields.iter().map(|field| &field.partition_indexes) {
            let partitions = &self.inputs.partitions[indexes.clone()];
            warnings.extend(find_range_gaps(partitions));
            warnings.extend(find_length_gaps(partitions));
            warnings
                .extend(find_overlaps(partitions, &self.inputs.defaults.values[indexes.clone()]));
            for (index, partition) in indexes.clone().zip(partitions) {
                warnings.extend(self.check_reachability(index));
                warnings.extend(check_example(partition));
            }
        }
        warnings.extend(self.list_unsent_warnings());
        warnings
    }

    /// Returns the fields whose values affect neither the target's input nor its expected output.
    pub fn list_unsent_fields(self) -> Vec<&'a Field> {
        self.target.map(|target| find_unsent_fields(self.inputs, target)).unwrap_or_default()
    }

    /// Returns one warning for each of [`Self::list_unsent_fields`].
    pub fn list_unsent_warnings(self) -> Vec<Warning> {
        let Some(target) = self.target else { return Vec::new() };
        let fields = self.list_unsent_fields().into_iter();
        fields.map(|field| build_unsent_warning(self.inputs, target, field)).collect()
    }

    fn check_reachability(self, partition_index: usize) -> Option<Warning> {
        let partition = &self.inputs.partitions[partition_index];
        (!self.baseline.is_reachable(partition_index)).then(|| {
            let message =
                format!("the constraints allow no case that tests only {}", partition.name);
            Warning::new(LintKind::Unreachable, [partition], None, message)
        })
    }
}

/// Warns if the example is not a member. Text is exempt: a valid name may contain a space that the
/// partition's scripts do not.
fn check_example(partition: &Partition) -> Option<Warning> {
    let example = partition.example.as_ref()?;
    if matches!(partition.domain.get_shape(), Shape::Text { .. })
        || partition.domain.contains(example)
    {
        return None;
    }
    let message =
        format!("the example {} is not a member of {}", quote_value(example), partition.name);
    Some(Warning::new(LintKind::Example, [partition], Some(example.clone()), message))
}
