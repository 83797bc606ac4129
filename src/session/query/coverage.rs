//! The coverage of a build apart from its partitions: combinations, paths and mutants.

use serde::Serialize;

use super::plans::{compute_plan_fingerprint, list_evidence_scopes};
use crate::design::covering::measure_coverage;
use crate::design::paths::RequirementState;
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::observation::Verdict;
use crate::model::provenance::Origin;
use crate::model::session::{SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::session::case_generator::paths::build_path_design;
use crate::store::{EvidenceScope, Store};

/// The name of the session attribute that stores a mutation score.
pub const MUTATION_ATTRIBUTE: &str = "mutation";

/// The coverage of one kind of requirement. The field names are `--json` keys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// The kind of requirement: `pairs`, `paths` or `mutation`.
    pub name: &'static str,
    pub covered: u64,
    pub total: u64,
    pub met: bool,
    /// Whether the plan's goal requires this kind of coverage.
    pub required: bool,
    /// The counts, formatted as a sentence.
    pub text: String,
}

/// Computes each kind of coverage that applies to `plan`, on `build`.
pub fn compute_coverage(store: &Store, plan: &Plan, build: &str) -> Result<Vec<Coverage>> {
    let mut sessions = store.list_sessions()?;
    sessions.retain(|info| info.plan == plan.metadata.name && info.voided.is_none());
    let build_sessions = sessions.iter().filter(|info| info.build == build).collect();
    let evidence = BuildEvidence { store, plan, sessions: build_sessions };
    let kinds = [
        evidence.compute_pair_coverage()?,
        evidence.compute_path_coverage()?,
        load_mutation_coverage(store, plan, &sessions)?,
    ];
    Ok(kinds.into_iter().flatten().collect())
}

/// The sessions of a plan on one build.
struct BuildEvidence<'a> {
    store: &'a Store,
    plan: &'a Plan,
    sessions: Vec<&'a SessionInfo>,
}

impl BuildEvidence<'_> {
    /// Calls `visit_pass` with each passing case of `origin`, and those evidence scopes of its
    /// session that the plan still has.
    fn for_each_pass(
        &self,
        origin: Origin,
        mut visit_pass: impl FnMut(&Record, &[EvidenceScope]),
    ) -> Result<()> {
        let current_scopes = list_evidence_scopes(self.plan);
        for session in &self.sessions {
            let records = self.store.list_cases_with_origin(&session.id, origin)?;
            if records.is_empty() {
                continue;
            }
            let mut scopes = self.store.list_evidence_scopes(&session.id)?;
            scopes.retain(|scope| current_scopes.contains(scope));
            let passes =
                records.iter().filter(|record| record.get_verdict() == Some(Verdict::Pass));
            passes.for_each(|record| visit_pass(record, &scopes));
        }
        Ok(())
    }

    /// Computes the combinatorial coverage. A failing row covers no pair, since its defect may have
    /// masked the other pairs. Neither does a row that is rejected only because of the plan's
    /// `conditions`.
    fn compute_pair_coverage(&self) -> Result<Option<Coverage>> {
        let plan = self.plan;
        if plan.fields.len() < 2 {
            return Ok(None);
        }
        let mut rows = Vec::new();
        self.for_each_pass(Origin::Combination, |record, scopes| {
            let mut row = vec![None; plan.fields.len()];
            let cells = record.case.cells.iter();
            let current_cells =
                cells.filter(|cell| scopes.iter().any(|scope| scope.name == **cell));
            for partition_index in current_cells.filter_map(|cell| plan.partitions.find_index(cell))
            {
                let field_index = plan.partitions[partition_index].field_index;
                row[field_index] = Some(plan.fields[field_index].get_level(partition_index));
            }
            let is_invalid = |(field_index, level): (usize, &Option<usize>)| {
                level.is_some_and(|level| {
                    plan.constraints.model().parameters[field_index].values[level].is_negative
                })
            };
            if plan.conditions.is_satisfied_by(&record.case.input.values)
                || row.iter().enumerate().any(is_invalid)
            {
                rows.push(row);
            }
        })?;
        rows.sort();
        rows.dedup();
        let counts = measure_coverage(
            plan.as_condition_search().get_feasible_model().unwrap_or(plan.constraints.model()),
            &rows,
        )?;
        let (covered_count, total_count) =
            (counts.covered_count as u64, counts.feasible_count as u64);
        let noun = match plan.constraints.model().strength {
            2 if plan.constraints.model().groups.is_empty() => "pairs",
            _ => "combinations",
        };
        let text =
            format!("{covered_count} of {total_count} {noun} of partitions have passed together");
        let is_goal_met = covered_count == total_count;
        Ok(Some(Coverage {
            name: "pairs",
            covered: covered_count,
            total: total_count,
            met: is_goal_met,
            required: false,
            text,
        }))
    }

    fn compute_path_coverage(&self) -> Result<Option<Coverage>> {
        let design = build_path_design(self.plan)?;
        let Some((design, graph)) = design.zip(self.plan.graph.as_ref()) else { return Ok(None) };
        let mut paths = Vec::new();
        self.for_each_pass(Origin::Path, |record, scopes| {
            // A change of target or baseline changes every scope, and invalidates the paths too.
            if !scopes.is_empty() {
                paths.extend(design.graph().find_path(&record.case.input.steps));
            }
        })?;
        let states = design.measure_coverage(&paths);
        let (covered_count, total_count) = (
            states.count_requirements_in_state(RequirementState::Toured) as u64,
            states.count_feasible_requirements() as u64,
        );
        let criterion = graph.criterion;
        let text = format!(
            "{covered_count} of {total_count} {criterion} requirements of the graph are toured"
        );
        let is_goal_met = covered_count == total_count;
        Ok(Some(Coverage {
            name: "paths",
            covered: covered_count,
            total: total_count,
            met: is_goal_met,
            required: true,
            text,
        }))
    }
}

/// Loads the newest score of the current definition of `plan`. It measures the plan, so it is valid
/// for every build.
fn load_mutation_coverage(
    store: &Store,
    plan: &Plan,
    sessions: &[SessionInfo],
) -> Result<Option<Coverage>> {
    let (goal, fingerprint) = (plan.goal.mutation_score, compute_plan_fingerprint(plan));
    let build_coverage = |covered_count, total_count, text| {
        let is_goal_met =
            total_count > 0 && covered_count as f64 / total_count as f64 >= goal.unwrap_or(1.0);
        Coverage {
            name: "mutation",
            covered: covered_count,
            total: total_count,
            met: is_goal_met,
            required: goal.is_some(),
            text,
        }
    };
    for session in sessions.iter().filter(|info| info.kind == SessionKind::Mutate) {
        for (name, score) in store.list_attributes(&session.id)? {
            if name == MUTATION_ATTRIBUTE && score.data["fingerprint"] == fingerprint {
                let [killed_count, scored_count] =
                    ["killed", "scored"].map(|key| score.data[key].as_u64().unwrap_or_default());
                return Ok(Some(build_coverage(killed_count, scored_count, score.text)));
            }
        }
    }
    let text = "the current version of the plan has no mutation score: run `sortie mutate`";
    Ok(goal.map(|_| build_coverage(0, 0, text.into())))
}
