//! Finds the cases that a tester has already tested in the sessions that this one succeeds.

use std::collections::HashSet;

use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::ids::{PartitionId, SessionId};
use crate::model::observation::{Expected, Verdict};
use crate::model::value::Value;
use crate::session::context::SessionContext;

/// The key by which the cases of manual sessions are deduplicated.
#[derive(PartialEq, Eq, Hash)]
pub struct CaseDedupKey {
    focus: Option<PartitionId>,
    /// The value under test, or all values if there is no focus, then the actions of a path.
    values: Vec<Value>,
    expected: Expected,
}

impl From<&Case> for CaseDedupKey {
    fn from(case: &Case) -> Self {
        let values = (case.input.values.iter())
            .filter(|(name, _)| case.get_focus_field().is_none_or(|field| field == *name))
            .filter_map(|(_, value)| value.cloned());
        let actions = case.input.steps.iter().map(|step| Value::text(step.action.as_str()));
        Self {
            focus: case.focus.clone(),
            values: values.chain(actions).collect(),
            expected: case.expectation.expected,
        }
    }
}

/// Returns the sessions that this one succeeds, newest first.
pub fn list_predecessor_ids(context: &SessionContext) -> Result<Vec<SessionId>> {
    let (mut ids, mut next_id) = (Vec::new(), context.job.options.previous_session_id.clone());
    while let Some(id) = next_id {
        next_id = context.store.get_job(&id)?.options.previous_session_id;
        ids.push(id);
    }
    Ok(ids)
}

/// Loads the keys of the non-baseline cases that passed or failed in the predecessor sessions.
pub fn load_tested_cases(context: &SessionContext) -> Result<HashSet<CaseDedupKey>> {
    let mut keys = HashSet::new();
    for id in list_predecessor_ids(context)? {
        context.store.for_each_case(&id, 0, |record| {
            let is_tested = matches!(record.get_verdict(), Some(Verdict::Pass | Verdict::Fail));
            if is_tested && !record.case.is_baseline() {
                keys.insert(CaseDedupKey::from(&record.case));
            }
            Ok(true)
        })?;
    }
    Ok(keys)
}
