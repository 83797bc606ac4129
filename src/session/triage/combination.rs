//! Minimizes a failing combination to the fields that the failure requires. A cell is the index of
//! a partition.

use itertools::Itertools;

use super::probe_runner::ProbeRunner;
use crate::generate::Shape;
use crate::isolate::{Oracle, ProbeOutcome, minimize_fields};
use crate::model::case::Case;
use crate::model::cause::Cause;
use crate::model::error::Result;
use crate::model::observation::Expected;
use crate::model::provenance::Provenance;
use crate::model::value::Values;
use crate::plan::Plan;
use crate::session::diagnosis::Diagnosis;
use crate::session::diagnosis::explanation::Explanation;

/// Returns `diagnosis` with only the cells that the failure requires. A single cell becomes its
/// focus.
pub async fn minimize_combination(runner: &mut ProbeRunner<'_>, diagnosis: Diagnosis) -> Diagnosis {
    let plan = &*runner.context.plan;
    let (values, baseline) = (diagnosis.minimal_case.input.values.clone(), plan.baseline.values());
    let differs_from_baseline = |cell: &usize| {
        let field_name = &plan.fields[plan.partitions[*cell].field_index].name;
        values.get(field_name) != baseline.get(field_name)
    };
    let cells =
        diagnosis.minimal_case.cells.iter().filter_map(|cell| plan.partitions.find_index(cell));
    let differing_cells = cells.filter(differs_from_baseline).collect_vec();
    let mut oracle = RowOracle {
        runner,
        plan,
        failing_values: values,
        fixed_cells: Vec::new(),
        default_row: plan.baseline.row().to_vec(),
    };
    oracle.fixed_cells = minimize_fields(&differing_cells, &mut oracle).await;
    let is_reduced = oracle.fixed_cells.len() < differing_cells.len();
    let mut diagnosis =
        oracle.runner.find_last_failure().filter(|_| is_reduced).unwrap_or(diagnosis);

    // The failure may also require a field's baseline value, which is detectable only by changing
    // that value.
    oracle.failing_values = diagnosis.minimal_case.input.values.clone();
    let baseline_cells = oracle.move_free_fields();
    let mut cells = oracle.fixed_cells.clone();
    if !baseline_cells.is_empty() && oracle.test_candidate(&[]).await == ProbeOutcome::Passes {
        cells.extend(minimize_fields(&baseline_cells, &mut oracle).await);
    }
    cells.sort_unstable();

    let minimal_case = &mut diagnosis.minimal_case;
    minimal_case.cells = cells.iter().map(|&cell| plan.partitions[cell].name.clone()).collect();
    minimal_case.focus = minimal_case.cells.iter().exactly_one().ok().cloned();
    if cells.len() > 1 { minimize_cell_values(runner, diagnosis, &cells).await } else { diagnosis }
}

/// Minimizes the value in each of `cells`, and explains the combination.
async fn minimize_cell_values(
    runner: &mut ProbeRunner<'_>,
    mut diagnosis: Diagnosis,
    cells: &[usize],
) -> Diagnosis {
    let plan = &runner.context.plan;
    let (partitions, mut causes) = (diagnosis.minimal_case.cells.clone(), Vec::new());
    for &cell in cells {
        let partition = &plan.partitions[cell];
        if partition.domain.get_shape() == Shape::Listed {
            continue;
        }
        let cause;
        (diagnosis, cause) = runner.minimize_value(diagnosis, cell).await;
        if !matches!(cause, Cause::WholePartition { .. } | Cause::Undetermined) {
            causes.push((partition.name.clone(), cause));
        }
    }
    Diagnosis { explanation: Explanation::Combination { partitions, causes }, ..diagnosis }
}

/// An oracle over the set of cells that keep their failing values.
struct RowOracle<'r, 'a> {
    runner: &'r mut ProbeRunner<'a>,
    plan: &'a Plan,
    failing_values: Values,
    /// The cells that every row keeps.
    fixed_cells: Vec<usize>,
    /// The level of each other field, as far as the constraints allow it.
    default_row: Vec<usize>,
}

impl RowOracle<'_, '_> {
    /// Changes the default level of each field with no fixed cell to another accepted partition.
    /// Returns the previous cells of those fields.
    fn move_free_fields(&mut self) -> Vec<usize> {
        let (plan, mut vacated_cells) = (self.plan, Vec::new());
        let is_accepted =
            |&cell: &usize| plan.partitions[cell].expectation.expected == Expected::Accept;
        for (index, field) in plan.fields.iter().enumerate() {
            if !self.fixed_cells.iter().any(|cell| field.partition_indexes.contains(cell))
                && let Some(value) = self.failing_values.get(&field.name)
                && let Some(&current_cell) =
                    plan.partitions.find_containing_partitions(index, value).first()
                && let Some(other_cell) = field
                    .partition_indexes
                    .clone()
                    .filter(is_accepted)
                    .find(|&cell| cell != current_cell)
            {
                self.default_row[index] = field.get_level(other_cell);
                vacated_cells.push(current_cell);
            }
        }
        vacated_cells
    }

    /// Builds the case for `row` in which `retained_cells` have their failing values.
    fn build_case(&self, retained_cells: &[usize], row: &[usize]) -> Result<Case> {
        let (plan, baseline_row) = (self.plan, self.plan.baseline.row());
        let mut values = plan.baseline.values().clone();
        for (index, field) in plan.fields.iter().enumerate() {
            let value = match field.get_partition_index(row[index]) {
                Some(cell) if retained_cells.contains(&cell) => {
                    self.failing_values.get(&field.name).cloned()
                }
                _ if row[index] == baseline_row[index] => continue,
                cell => cell
                    .map(|cell| plan.partitions[cell].domain.find_simplest_value())
                    .transpose()?,
            };
            values.set(&field.name, value);
        }
        let cells = retained_cells.iter().map(|&cell| plan.partitions[cell].name.clone()).collect();
        let (provenance, expectation) = (
            Provenance::Probe { failure_index: None },
            plan.as_classifier().classify_values(&values),
        );
        Ok(Case { cells, ..Case::new(provenance, values, expectation) })
    }
}

impl Oracle<[usize]> for RowOracle<'_, '_> {
    async fn test_candidate(&mut self, candidate_cells: &[usize]) -> ProbeOutcome {
        let retained_cells =
            self.fixed_cells.iter().chain(candidate_cells).copied().sorted().collect_vec();
        let to_field_level = |&cell: &usize| {
            let field_index = self.plan.partitions[cell].field_index;
            (field_index, self.plan.fields[field_index].get_level(cell))
        };
        let levels = retained_cells.iter().map(to_field_level).collect_vec();
        let Some(row) = self.plan.constraints.solver().find_nearest_row(&levels, &self.default_row)
        else {
            return ProbeOutcome::Unknown;
        };
        match self.build_case(&retained_cells, &row) {
            Ok(case) => self.runner.probe_case(&case).await,
            Err(error) => self.runner.store_error(error),
        }
    }
}
