//! The order of a replay: the stored cases of another session, for the same target or a mutant.

use crate::model::case::{Case, Record};
use crate::model::ids::SessionId;
use crate::model::job::{CaseSubset, Selection};
use crate::model::observation::Verdict;
use crate::model::provenance::{Origin, Provenance};
use crate::session::baseline::run_baseline;
use crate::session::context::SessionContext;
use crate::session::coroutine::StepResult;
use crate::session::query::iter_stored_records;
use crate::session::state::queue::PendingCase;

/// Sends the `selection` of the cases of `source_id`. It adds no other case, so the cases of the
/// two sessions correspond one to one.
pub async fn replay_session(
    context: &SessionContext,
    source_id: &SessionId,
    selection: Selection,
) -> StepResult<()> {
    let verdicts = context.store.count_verdicts(source_id)?;
    let (planned_count, index_ranges) = match selection {
        Selection::All => (verdicts.count_all_cases(), [0..u64::MAX, 0..0]),
        Selection::Failures => (verdicts.fail, [0..u64::MAX, 0..0]),
        Selection::Case(index) => (1, [0..1, index.max(1)..index.saturating_add(1)]),
    };
    context.with_state(|state| state.progress.planned_count = planned_count);
    // A target that crashes during a replay of failures rejects every case, so a baseline is sent
    // last.
    let mut final_baseline = None;
    let ranges = index_ranges.into_iter();
    for record in ranges.flat_map(|range| iter_stored_records(&context.store, source_id, range)) {
        let record = record?;
        if !selection.contains(&record) {
            if record.case.is_baseline() && record.get_verdict() == Some(Verdict::Pass) {
                final_baseline = Some(record);
            }
        } else if record.case.is_baseline() {
            replay_baseline(context, &record).await?;
            context.with_state(|state| state.progress.completed_count += 1);
        } else {
            context.submit_case(build_replay_case(record)).await;
        }
        discard_failures_and_check_halt(context)?;
    }
    context.wait_until_idle().await;
    discard_failures_and_check_halt(context)?;
    match final_baseline {
        Some(record) => replay_baseline(context, &record).await,
        None => Ok(()),
    }
}

/// Sends the `subset` of the cases that passed in `source_id`, with fresh unique values. The baseline
/// is an ordinary case here: a mutant that breaks it is detected.
pub async fn run_cases_against_mutant(
    context: &SessionContext,
    source_id: &SessionId,
    subset: CaseSubset,
) -> StepResult<()> {
    let case_count = context.store.count_verdicts(source_id)?.count_all_cases();
    for record in iter_stored_records(&context.store, source_id, 0..u64::MAX) {
        let record = record?;
        if record.get_verdict() == Some(Verdict::Pass) && is_in_subset(&record, subset, case_count)
        {
            let case = context.refresh_unique_values(&record.case, record.index)?;
            context.submit_case(build_replay_case(Record { case, ..record })).await;
            discard_failures_and_check_halt(context)?;
        }
    }
    context.wait_until_idle().await;
    discard_failures_and_check_halt(context)
}

/// Returns whether `record`, of a session with `case_count` cases, belongs to `subset`.
fn is_in_subset(record: &Record, subset: CaseSubset, case_count: u64) -> bool {
    match (subset, record.case.get_original_origin()) {
        (_, Origin::Baseline) if record.index > 0 => false,
        (CaseSubset::All, _)
        | (CaseSubset::Static, Origin::Baseline | Origin::Static)
        | (CaseSubset::Generated, Origin::Random | Origin::Combination | Origin::Path)
        | (CaseSubset::Boundaries, Origin::Boundary) => true,
        (CaseSubset::EvenlySpaced(subset_size), _) => {
            record.index.is_multiple_of((case_count / subset_size.max(1)).max(1))
        }
        _ => false,
    }
}

async fn replay_baseline(context: &SessionContext, record: &Record) -> StepResult<()> {
    run_baseline(context, || Ok(build_replay_case(record.clone()))).await
}

/// Empties the triage queue to bound its memory, since a replay triages nothing. Exits if the
/// session is halted.
fn discard_failures_and_check_halt(context: &SessionContext) -> StepResult<()> {
    context.with_state(|state| state.triage.untriaged_failures.clear());
    context.exit_if_halted()
}

fn build_replay_case(Record { index, case, finding, .. }: Record) -> PendingCase {
    let provenance = Provenance::Replay { source: case.get_original_origin(), case_index: index };
    PendingCase { finding_id: finding, ..Case { provenance, sample: None, ..case }.into() }
}
