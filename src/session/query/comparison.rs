//! Compares a stored session with its replay, by verdict, or with its seed, by value.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::plans::load_stored_plan;
use super::records::PAGE_SIZE;
use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::ids::{PartitionId, SessionId};
use crate::model::job::Task;
use crate::model::observation::Verdict;
use crate::model::provenance::Provenance;
use crate::model::session::SessionInfo;
use crate::model::value::Values;
use crate::session::case_generator::CaseGenerator;
use crate::store::Store;

/// A stored case whose verdict or values have changed. The field names are `--json` keys.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Difference<T> {
    /// The index of the case in the original session.
    pub index: u64,
    pub focus: Option<PartitionId>,
    pub values: Values,
    pub was: T,
    pub now: T,
}

/// Calls `visit_difference` for each case of the session `replay_id` whose verdict differs from the
/// original.
pub fn for_each_verdict_change(
    store: &Store,
    replay_id: &SessionId,
    mut visit_difference: impl FnMut(Difference<Option<Verdict>>),
) -> Result<()> {
    let Some(source) = find_replay_source(store, replay_id)? else { return Ok(()) };
    let mut source_verdicts: HashMap<u64, Option<Verdict>> = HashMap::new();
    store.for_each_case(replay_id, 0, |record| {
        let Provenance::Replay { case_index: index, .. } = record.case.provenance else {
            return Ok(true);
        };
        if !source_verdicts.contains_key(&index) {
            let page = store.list_cases(&source.id, index, PAGE_SIZE)?;
            source_verdicts =
                page.iter().map(|record| (record.index, record.get_verdict())).collect();
        }
        let (original_verdict, replayed_verdict) =
            (source_verdicts.get(&index).copied().flatten(), record.get_verdict());
        if original_verdict != replayed_verdict && replayed_verdict.is_some() {
            let (focus, values) = (record.case.focus, record.case.input.values);
            visit_difference(Difference {
                index,
                focus,
                values,
                was: original_verdict,
                now: replayed_verdict,
            });
        }
        Ok(true)
    })
}

/// Regenerates the cases that the seed of `info` determines, and calls `visit_difference` for each
/// that differs from the stored case. For a replay, it checks the original session. Returns the
/// number of cases compared.
pub fn verify_cases_against_seed(
    store: &Store,
    info: &SessionInfo,
    mut visit_difference: impl FnMut(Difference<Option<Values>>),
) -> Result<u64> {
    let (mut info, mut visited_ids) = (info.clone(), HashSet::new());
    while let Some(source) = find_replay_source(store, &info.id)?
        && visited_ids.insert(source.id.clone())
    {
        info = source;
    }
    let job = store.get_job(&info.id)?;
    if job.task != Task::Explore {
        return Ok(0);
    }
    let plan = Arc::new(load_stored_plan(store, &info.id)?);
    let generator = CaseGenerator::new(plan.clone(), info.seed, &job.options);
    let fixed_cases = generator.build_fixed_cases(plan.target.is_some())?.into_iter();
    let fixed_values: HashMap<_, _> =
        fixed_cases.map(|case| (case.provenance, case.input.values)).collect();
    let mut compared_count = 0;
    store.for_each_case(&info.id, 0, |Record { index, case, .. }| {
        let partition_index =
            case.focus.as_ref().and_then(|focus| plan.partitions.find_index(focus));
        let regenerated_values = match (case.provenance, partition_index) {
            (Provenance::Random { draw_index: Some(draw_index) }, Some(partition_index)) => {
                Some(generator.generate_random_case(partition_index, draw_index)?.input.values)
            }
            (Provenance::Fixed { .. }, _) => fixed_values.get(&case.provenance).cloned(),
            _ => return Ok(true),
        };
        compared_count += 1;
        let values = case.input.values;
        if regenerated_values.as_ref() != Some(&values) {
            visit_difference(Difference {
                index,
                focus: case.focus,
                was: Some(values.clone()),
                values,
                now: regenerated_values,
            });
        }
        Ok(true)
    })?;
    Ok(compared_count)
}

/// Returns the session that `session_id` replays, if it is a replay. A bundle may lack that
/// session.
fn find_replay_source(store: &Store, session_id: &SessionId) -> Result<Option<SessionInfo>> {
    let Task::Replay { session, .. } = store.get_job(session_id)?.task else { return Ok(None) };
    Ok(store.list_sessions()?.into_iter().find(|info| info.id == session))
}
