//! The plan of a stored session, and the partition definitions by which evidence is grouped.

use crate::model::error::Result;
use crate::model::ids::SessionId;
use crate::plan::{Partition, Plan};
use crate::session::hashing::compute_hex_hash;
use crate::store::{EvidenceScope, Store};

/// Parses the plan that a session stored when it started.
pub fn load_stored_plan(store: &Store, session_id: &SessionId) -> Result<Plan> {
    Plan::from_snapshot(&store.get_snapshot(session_id)?)
}

/// Returns the evidence scope of each partition that is reachable under the constraints of `plan`.
pub fn list_evidence_scopes(plan: &Plan) -> Vec<EvidenceScope> {
    let unsent_fields = plan.as_linter().list_unsent_fields();
    let build_scope = |(index, partition): (usize, &Partition)| EvidenceScope {
        name: partition.name.clone(),
        definition: plan.compute_definition_hash(index),
        population_size: partition.domain.deck_size(),
        is_unsent: unsent_fields.iter().any(|field| field.partition_indexes.contains(&index)),
    };
    let partitions = plan.partitions.iter().enumerate();
    partitions.filter(|&(index, _)| plan.baseline.is_reachable(index)).map(build_scope).collect()
}

/// Returns the evidence scopes that a session stored. They are available even if its plan no longer
/// parses.
pub fn load_evidence_scopes(store: &Store, session_id: &SessionId) -> Result<Vec<EvidenceScope>> {
    let mut scopes = store.list_evidence_scopes(session_id)?;
    let Ok(plan) = load_stored_plan(store, session_id) else { return Ok(scopes) };
    let unsent_fields = plan.as_linter().list_unsent_fields();
    let is_unsent =
        |index| unsent_fields.iter().any(|field| field.partition_indexes.contains(&index));
    for scope in &mut scopes {
        scope.is_unsent = plan.partitions.find_index(&scope.name).is_some_and(is_unsent);
    }
    Ok(scopes)
}

/// Hashes the definitions of all partitions of `plan`, independent of their order.
pub fn compute_plan_fingerprint(plan: &Plan) -> String {
    let scopes = list_evidence_scopes(plan).into_iter();
    let mut definitions: Vec<String> =
        scopes.map(|scope| [scope.name.as_str(), &scope.definition].concat()).collect();
    definitions.sort();
    compute_hex_hash(&[&definitions.concat().as_str()])
}
