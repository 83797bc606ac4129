//! Detects a target that has persisted the unique values of earlier sessions.
//!
//! Boundary values, static values and short samples recur from one session to the next. A target that
//! keeps its data rejects them as duplicates, while one that starts empty must accept them all.

use super::context::SessionContext;
use super::coroutine::StepResult;
use super::state::unique_values::{UseOutcome, has_unique_field, iter_unique_fields};
use crate::model::case::{Case, Record};
use crate::model::error::Result;
use crate::model::observation::{Expected, Observed};
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::store::Store;

/// Returns `baseline` with the unique values of a baseline that an earlier session had accepted.
pub fn build_persistence_probe(
    store: &Store,
    info: &SessionInfo,
    plan: &Plan,
    mut baseline: Case,
) -> Result<Option<Case>> {
    if !has_unique_field(plan) || plan.target.is_none() {
        return Ok(None);
    }
    // A session with the same seed had the same baselines, which this session sends anyway.
    for session in
        list_earlier_sessions(store, info)?.iter().filter(|session| session.seed != info.seed)
    {
        let first_record = store.list_cases(&session.id, 0, 1)?.pop();
        let Some(accepted_record) = first_record
            .filter(|record| record.case.is_baseline() && has_outcome(record, Observed::Accepted))
        else {
            continue;
        };
        for field in iter_unique_fields(plan) {
            if let Some(value) = accepted_record.case.input.values.get(field) {
                baseline.input.values.set(field, Some(value.clone()));
            }
        }
        return Ok(Some(Case { expectation: Expected::Either.into(), ..baseline }));
    }
    Ok(None)
}

/// Sends the job's probe, if it has one. If the target rejects it, the unique values of all earlier
/// sessions count as used.
pub async fn run_persistence_probe(context: &SessionContext) -> StepResult<()> {
    let Some(probe) = context.job.persistence_probe.clone() else { return Ok(()) };
    if has_outcome(&context.run_case(probe).await, Observed::Rejected) {
        for session in list_earlier_sessions(&context.store, &context.info)? {
            context.store.for_each_case(&session.id, 0, |record| {
                context.with_state(|state| {
                    state.unique_values.track_record(&record, UseOutcome::Other)
                });
                Ok(true)
            })?;
        }
    }
    Ok(())
}

fn has_outcome(record: &Record, observed: Observed) -> bool {
    record.get_observation().is_some_and(|observation| observation.observed == observed)
}

/// Returns the sessions of the same plan that were started in this store before `info`, newest
/// first.
fn list_earlier_sessions(store: &Store, info: &SessionInfo) -> Result<Vec<SessionInfo>> {
    let mut sessions = store.list_sessions()?;
    sessions.retain(|session| {
        session.plan == info.plan
            && !session.imported
            && session.id != info.id
            && session.started_at <= info.started_at
    });
    Ok(sessions)
}
