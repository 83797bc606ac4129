//! The order of a run: baseline, rechecks, fixed cases, first samples, sweeps, samples, retries.

use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::model::observation::Verdict;
use crate::model::provenance::Origin;
use crate::session::attempts::Attempts;
use crate::session::baseline::verify_baseline;
use crate::session::context::SessionContext;
use crate::session::coroutine::StepResult;
use crate::session::persistence_probe::run_persistence_probe;
use crate::session::recheck::{Recheck, RecheckOutcome};
use crate::session::search::sweep::sweep_partition_in_run;
use crate::session::state::progress::Phase;
use crate::session::state::unique_values::UsedUniqueValues;
use crate::session::triage::triage_failures;

/// The number of samples per partition that precede the sweeps, so that common defects are found
/// first.
const EARLY_SAMPLE_COUNT: u64 = 16;

/// Sends every case of the plan.
pub async fn run_plan(context: &SessionContext) -> StepResult<()> {
    let SessionContext { job, generator, .. } = context;
    prepare_target(context).await?;
    if job.options.includes_origin(Origin::Replay)
        && job.options.shard.is_none_or(|shard| shard.contains(0))
    {
        recheck_findings(context).await?;
    }
    let fixed_cases = generator.build_fixed_cases(true)?;
    let planned_count = count_planned_cases(context, fixed_cases.len());
    context.with_state(|state| state.progress.planned_count = planned_count);

    let mut stream = CaseStream::new(context);
    for case in fixed_cases {
        stream.submit_case_if_in_shard(|| Ok(case)).await?;
    }
    let mut planned_draws = generator.iter_draws().peekable();
    while let Some((partition_index, draw_index)) = planned_draws
        .next_if(|(_, draw_index)| draw_index - context.info.seed.start < EARLY_SAMPLE_COUNT)
    {
        stream
            .submit_case_if_in_shard(|| generator.generate_random_case(partition_index, draw_index))
            .await?;
    }
    for partition_index in
        (0..context.plan.partitions.len()).filter(|_| job.options.includes_origin(Origin::Sweep))
    {
        if stream.claim_next_position() {
            run_checkpoint(context).await?;
            sweep_partition_in_run(context, partition_index).await?;
        }
    }
    for (partition_index, draw_index) in planned_draws {
        stream
            .submit_case_if_in_shard(|| generator.generate_random_case(partition_index, draw_index))
            .await?;
    }
    context.wait_until_idle().await;
    let retries = context.with_state(|state| state.retries.take_cases());
    context.with_state(|state| {
        state.progress.planned_count = planned_count.saturating_add(retries.len() as u64);
    });
    for case in job.pending_retries.iter().cloned().chain(retries) {
        stream.submit_case(case).await?;
    }
    run_checkpoint(context).await
}

/// Rechecks the plan's findings, and sends no other case of the plan.
pub async fn run_recheck_session(context: &SessionContext) -> StepResult<()> {
    prepare_target(context).await?;
    recheck_findings(context).await
}

/// Verifies the setup, and detects which unique values the target has already stored.
async fn prepare_target(context: &SessionContext) -> StepResult<()> {
    context.with_state(|state| state.unique_values = UsedUniqueValues::new(&context.plan));
    verify_baseline(context).await?;
    run_persistence_probe(context).await
}

async fn recheck_findings(context: &SessionContext) -> StepResult<()> {
    context.set_phase(Phase::Rechecking);
    let mut passed_ids = Vec::new();
    for recheck in Recheck::iter_scheduled_rechecks(context) {
        let id = &recheck.finding.id;
        match run_recheck(context, &recheck).await? {
            RecheckOutcome::Passed => passed_ids.push(id),
            RecheckOutcome::NotPassed => {}
            RecheckOutcome::Inconclusive(reason) => {
                let name = format!("recheck {}", id.as_str());
                let text = format!("finding {} is not shown fixed: {reason}", shorten_id(id));
                context.with_state(|state| state.recorder.record_attribute(&name, text, ()));
            }
        }
    }
    // A broken setup also rejects inputs, so no finding is marked as fixed until the baseline has
    // passed again.
    verify_baseline(context).await?;
    context.with_state(|state| {
        state.update_findings(|findings| {
            passed_ids.iter().for_each(|id| findings.mark_finding_fixed(id))
        });
    });
    context.set_phase(Phase::Running);
    run_checkpoint(context).await
}

/// Sends the cases of `recheck` until its outcome is determined. A failure is queued for triage.
async fn run_recheck(context: &SessionContext, recheck: &Recheck<'_>) -> Result<RecheckOutcome> {
    let mut attempts = Attempts::default();
    while let Some(pending_case) = recheck.build_next_case(attempts)? {
        let record = context.run_case(pending_case).await;
        let Some(verdict) = record.get_verdict() else { break };
        attempts.add_verdict(verdict);
        if verdict == Verdict::Fail {
            context.with_state(|state| {
                state.halt_session_on_first_failure(&record);
                state.triage.untriaged_failures.push_back(record);
            });
        }
    }
    Ok(recheck.evaluate_attempts(attempts))
}

/// Waits for all cases, verifies the setup, triages new failures, and exits if the session is halted.
async fn run_checkpoint(context: &SessionContext) -> StepResult<()> {
    verify_baseline(context).await?;
    triage_failures(context).await?;
    verify_baseline(context).await?;
    context.exit_if_halted()
}

/// Counts the fixed cases and samples of this shard, and the retries for earlier sessions.
fn count_planned_cases(context: &SessionContext, fixed_count: usize) -> u64 {
    let total_count = (0..context.plan.partitions.len())
        .map(|partition_index| context.generator.get_draw_range(partition_index))
        .fold(fixed_count as u64, |sum, draw_range| {
            sum.saturating_add(draw_range.end - draw_range.start)
        });
    let shard_case_count = context
        .job
        .options
        .shard
        .map_or(total_count, |shard| shard.estimate_case_count(total_count));
    shard_case_count.saturating_add(context.job.pending_retries.len() as u64)
}

/// Returns the number of cases between two checkpoints, after `case_count` cases. The interval is
/// short at first, when a broken setup is most likely. It does not depend on time, so every run of
/// a seed has the same checkpoints.
fn compute_checkpoint_interval(case_count: u64) -> u64 {
    (case_count / 4).clamp(32, 16_384)
}

/// Submits the planned cases of this shard, with checkpoints between them.
struct CaseStream<'a> {
    context: &'a SessionContext,
    /// The position of the next case or sweep in the whole run, over all shards.
    next_position: u64,
    submitted_count: u64,
    /// The value of `submitted_count` at which the next checkpoint is due.
    next_checkpoint: u64,
}

impl<'a> CaseStream<'a> {
    fn new(context: &'a SessionContext) -> Self {
        let next_checkpoint = compute_checkpoint_interval(0);
        Self { context, next_position: 0, submitted_count: 0, next_checkpoint }
    }

    /// Advances by one position, and returns whether that position belongs to this shard.
    fn claim_next_position(&mut self) -> bool {
        self.next_position += 1;
        self.context.job.options.shard.is_none_or(|shard| shard.contains(self.next_position - 1))
    }

    async fn submit_case_if_in_shard(
        &mut self,
        build_case: impl FnOnce() -> Result<Case>,
    ) -> StepResult<()> {
        if self.claim_next_position() { self.submit_case(build_case()?).await } else { Ok(()) }
    }

    async fn submit_case(&mut self, case: Case) -> StepResult<()> {
        if self.context.with_state(|state| state.should_skip_case(&case)) {
            return Ok(());
        }
        self.context.submit_case(case).await;
        self.submitted_count += 1;
        if self.submitted_count == self.next_checkpoint || self.context.is_halted() {
            self.next_checkpoint =
                self.submitted_count + compute_checkpoint_interval(self.submitted_count);
            run_checkpoint(self.context).await?;
        }
        Ok(())
    }
}
