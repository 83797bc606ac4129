//! Sends variants of one failure to the target, and keeps their outcomes.

use crate::isolate::{self, Oracle, ProbeOutcome, SearchProgress};
use crate::model::case::{Case, Record};
use crate::model::cause::Cause;
use crate::model::error::{Error, Result};
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::{Origin, Provenance};
use crate::model::value::Value;
use crate::session::context::SessionContext;
use crate::session::diagnosis::Diagnosis;
use crate::session::state::progress::{MinimizationProgress, Phase};
use crate::session::state::queue::PendingCase;
use crate::session::state::timeouts::{MAX_SEARCH_TIMEOUTS, is_timeout};
use crate::session::state::unique_values::has_unique_focus;

/// The inputs on which minimization may end.
#[derive(Clone, Copy)]
pub enum MinimizationMode {
    /// Any input with the same symptom. This takes the fewest probes.
    Unrestricted,
    /// Only an input that no cause of this session covers.
    ExcludeKnownCauses,
}

pub struct ProbeRunner<'a> {
    pub context: &'a SessionContext,
    pub failure: &'a Record,
    /// Each probe that was sent, with its outcome.
    pub probes: Vec<(Case, ProbeOutcome)>,
    mode: MinimizationMode,
    /// The probes that failed with the symptom of `failure`.
    matching_failures: Vec<Record>,
    timeout_count: u32,
    /// The error from building a probe. It is stored here because an oracle cannot return an error.
    error: Option<Error>,
}

impl<'a> ProbeRunner<'a> {
    pub fn new(context: &'a SessionContext, failure: &'a Record, mode: MinimizationMode) -> Self {
        let (probes, matching_failures) = Default::default();
        Self { context, failure, probes, mode, matching_failures, timeout_count: 0, error: None }
    }

    /// Returns the probes that failed with the symptom of `failure`, unless a probe could not be
    /// built.
    pub fn into_matching_failures(self) -> Result<Vec<Record>> {
        self.error.map_or(Ok(self.matching_failures), Err)
    }

    /// Returns the latest probe that failed with the symptom of `failure`.
    pub fn find_last_failure(&self) -> Option<Diagnosis> {
        self.matching_failures.last().and_then(Diagnosis::from_failure)
    }

    /// Minimizes the value that `diagnosis` has in the field of the partition at `partition_index`,
    /// and finds its cause.
    pub async fn minimize_value(
        &mut self,
        diagnosis: Diagnosis,
        partition_index: usize,
    ) -> (Diagnosis, Cause) {
        let (context, plan) = (self.context, &self.context.plan);
        let field_name = &plan.fields[plan.partitions[partition_index].field_index].name;
        let Some(value) = diagnosis.minimal_case.input.values.get(field_name) else {
            return (diagnosis, Cause::Undetermined);
        };
        let (mode, domain) = (self.mode, &plan.partitions[partition_index].domain);
        let mut oracle =
            FieldOracle { runner: self, case: &diagnosis.minimal_case, partition_index };
        let isolation_result = match mode {
            MinimizationMode::Unrestricted => {
                isolate::isolate_failure(value, domain, &mut oracle).await
            }
            MinimizationMode::ExcludeKnownCauses => {
                let causes =
                    context.with_state(|state| state.findings().list_causes(partition_index));
                isolate::isolate_excluding_causes(value, domain, &causes, &mut oracle).await
            }
        };
        if isolation_result.minimal == *value {
            return (diagnosis, isolation_result.cause);
        }
        let minimal_failure = (self.matching_failures.iter()).rfind(|record| {
            record.case.input.values.get(field_name) == Some(&isolation_result.minimal)
        });
        (
            minimal_failure.and_then(Diagnosis::from_failure).unwrap_or(diagnosis),
            isolation_result.cause,
        )
    }

    /// Sends `case` with `value` in the field of the partition at `partition_index`.
    pub async fn probe_value(
        &mut self,
        case: &Case,
        partition_index: usize,
        value: &Value,
    ) -> ProbeOutcome {
        let (plan, mut case) = (&self.context.plan, case.clone());
        let has_default_expectation = case.expectation
            == plan.as_classifier().classify_focus_values(partition_index, &case.input.values);
        let field_name = &plan.fields[plan.partitions[partition_index].field_index].name;
        case.input.values.set(field_name, Some(value.clone()));
        // Under a `conditions` rule, another value of the partition may have to be rejected.
        if has_default_expectation && case.focus.is_some() {
            case.expectation =
                plan.as_classifier().classify_focus_values(partition_index, &case.input.values);
        } else if case.focus.is_none() && plan.conditions.expression().is_some() {
            case.expectation = plan.as_classifier().classify_values(&case.input.values);
        }
        if self.context.policy.triage.allows_rejection_after_crash
            && self.failure.case.get_origin() == Origin::Typed
            && self
                .failure
                .get_observation()
                .is_some_and(|observation| observation.observed == Observed::Broke)
        {
            case.expectation = Expected::Either.into();
        }
        self.probe_case(&case).await
    }

    /// Sends `case` with fresh unique values. A failure with another symptom is queued for triage.
    pub async fn probe_case(&mut self, case: &Case) -> ProbeOutcome {
        let (context, failure_observation) = (self.context, self.failure.get_observation());
        let provenance = Provenance::Probe { failure_index: Some(self.failure.index) };
        let case = match context.refresh_unique_values(case, context.get_next_index()) {
            Ok(case) => Case { provenance, ..case },
            Err(error) => return self.store_error(error),
        };
        // Every search sends short, simple values, so a unique field has probably received them
        // before.
        let original_observation =
            failure_observation.filter(|_| has_unique_focus(&context.plan, &case)).cloned();
        let record = context.run_case(PendingCase { original_observation, ..case.into() }).await;
        self.timeout_count += u32::from(is_timeout(&record));
        let has_same_symptom = record
            .get_observation()
            .zip(failure_observation)
            .is_some_and(|(a, b)| a.has_same_symptom(b));
        let case = record.case.clone();
        let outcome = match record.get_verdict() {
            Some(Verdict::Pass) => ProbeOutcome::Passes,
            Some(Verdict::Fail) if has_same_symptom => {
                self.matching_failures.push(record);
                ProbeOutcome::Fails
            }
            Some(Verdict::Fail) => {
                context.with_state(|state| state.triage.untriaged_failures.push_back(record));
                ProbeOutcome::FailsOtherwise
            }
            _ => ProbeOutcome::Unknown,
        };
        self.probes.push((case, outcome));
        outcome
    }

    /// Keeps `error` for [`Self::into_matching_failures`], and returns the outcome of an unsent probe.
    pub fn store_error(&mut self, error: Error) -> ProbeOutcome {
        self.error = Some(error);
        ProbeOutcome::Unknown
    }
}

/// An oracle that varies, in `case`, the field of the partition at `partition_index`.
struct FieldOracle<'r, 'a> {
    runner: &'r mut ProbeRunner<'a>,
    case: &'r Case,
    partition_index: usize,
}

impl Oracle for FieldOracle<'_, '_> {
    async fn test_candidate(&mut self, candidate: &Value) -> ProbeOutcome {
        self.runner.probe_value(self.case, self.partition_index, candidate).await
    }

    fn report_progress(&mut self, progress: SearchProgress<'_>) {
        self.runner.context.set_phase(Phase::Minimizing(MinimizationProgress {
            remaining_probe_count: progress.remaining_probe_count,
            minimal_value: progress.minimal_input.clone(),
            is_explaining: progress.is_explaining,
        }));
    }

    fn has_stopped(&self) -> bool {
        self.runner.timeout_count >= MAX_SEARCH_TIMEOUTS
    }

    fn is_cheap(&self) -> bool {
        self.runner.context.policy.triage.has_cheap_probes
    }
}
