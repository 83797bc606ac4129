//! Replays the cases that pass on the unmodified target against each mutant.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use tempfile::TempDir;

use super::{Mutant, MutantState, ScoreError, ScoreRequest};
use crate::model::ids::SessionId;
use crate::model::provenance::Origin;

use crate::model::error::Error;
use crate::model::job::{CaseSubset, Options, Task};
use crate::model::observation::Verdict;
use crate::model::seed::Seed;
use crate::model::session::EndReason;
use crate::plan::Plan;
use crate::platform;
use crate::session::query::Summary;
use crate::session::{RunControl, Session};
use crate::store::Store;
use crate::target::FaultInjector;
use crate::unicode::escape_message;

/// Number of evenly spaced cases that are replayed to determine whether nearly every case kills a
/// mutant.
const SAMPLE_CASE_COUNT: u64 = 10;

/// Runs mutants, using a temporary store that contains the session against the unmodified target.
pub(super) struct MutantRunner<'a> {
    plan: Plan,
    request: &'a ScoreRequest,
    temporary_directory: TempDir,
    /// The session whose passing cases are replayed.
    control_session_id: SessionId,
}

impl<'a> MutantRunner<'a> {
    pub fn start_control_session(
        mut plan: Plan,
        request: &'a ScoreRequest,
    ) -> Result<Self, ScoreError> {
        // A mutant needs no build label, and the label may be derived from a file that a patch
        // breaks.
        plan.build = None;
        let temporary_directory = tempfile::tempdir().map_err(Error::from)?;
        let mut runner = Self { plan, request, temporary_directory, control_session_id: "".into() };
        let default_origins =
            [Origin::Random, Origin::Boundary, Origin::Static, Origin::Combination, Origin::Path];
        let origins = if request.options.origins.is_empty() {
            default_origins.into()
        } else {
            request.options.origins.clone()
        };
        let control_session = runner.run_session(
            Task::Explore,
            Options { origins, no_isolation: true, ..request.options.clone() },
            None,
        )?;
        let summary = Summary::load_summary(control_session.store(), &control_session.info().id)?;
        if matches!(summary.info.end_reason, Some(EndReason::BaselineFailed | EndReason::Blocked)) {
            return Err(ScoreError::CouldNotTest(
                summary.get_abort_reason().unwrap_or_default().to_owned(),
            ));
        }
        // Only cases that pass twice are kept: a flaky or non-repeatable case would kill equivalent
        // mutants.
        runner.control_session_id = summary.info.id;
        runner.control_session_id =
            runner.replay_cases(CaseSubset::All, false, None)?.info().id.clone();
        runner.verify_target()?;
        Ok(runner)
    }

    /// Verifies that the unmodified target still passes. If it has stopped working, every mutant
    /// would appear killed.
    pub fn verify_target(&self) -> Result<(), ScoreError> {
        self.find_first_failure(CaseSubset::EvenlySpaced(SAMPLE_CASE_COUNT), &None)?.map_or(
            Ok(()),
            |failure| {
                Err(ScoreError::CouldNotTest(format!(
                    "the target now fails with no mutant: {failure}"
                )))
            },
        )
    }

    /// Evaluates `mutant`, which is injected as `fault` or, if `fault` is `None`, built into the
    /// target. If it survives, its `detail` is set to `survival_hint`.
    pub fn evaluate_mutant(
        &self,
        mut mutant: Mutant,
        fault: Option<Arc<dyn FaultInjector>>,
        survival_hint: String,
    ) -> Result<Mutant, ScoreError> {
        let static_failure = self.find_first_failure(CaseSubset::Static, &fault)?;
        let generated_failure = self.find_first_failure(CaseSubset::Generated, &fault)?;
        (mutant.by_static, mutant.by_fresh) =
            (static_failure.is_some(), generated_failure.is_some());
        let failure = static_failure.or(generated_failure).map_or_else(
            || self.find_first_failure(CaseSubset::Boundaries, &fault),
            |failure| Ok(Some(failure)),
        )?;
        let Some(detail) = failure else { return Ok(Mutant { detail: survival_hint, ..mutant }) };
        let is_trivial = mutant.by_fresh && {
            let verdicts = self
                .replay_cases(CaseSubset::EvenlySpaced(SAMPLE_CASE_COUNT), false, fault)?
                .get_progress()
                .verdicts;
            verdicts.fail * 10 >= verdicts.count_all_cases() * 9
        };
        Ok(Mutant {
            state: if is_trivial { MutantState::Trivial } else { MutantState::Killed },
            detail,
            ..mutant
        })
    }

    /// Replays `subset` and returns a description of the first failure, or the reason why the
    /// session aborted.
    fn find_first_failure(
        &self,
        subset: CaseSubset,
        fault: &Option<Arc<dyn FaultInjector>>,
    ) -> Result<Option<String>, ScoreError> {
        let session = self.replay_cases(subset, true, fault.clone())?;
        let last_record = session.store().list_latest_cases(&session.info().id, 1)?.pop();
        let failed_record =
            last_record.filter(|record| record.get_verdict() == Some(Verdict::Fail));
        // The unmodified target was not blocked, so an abort means that the mutant prevents it from
        // starting or responding.
        let abort_reason = Summary::load_summary(session.store(), &session.info().id)?
            .get_abort_reason()
            .map(str::to_owned);
        Ok(abort_reason.or_else(|| {
            let (observation, values) = failed_record
                .as_ref()
                .map(|record| (record.get_observation(), &record.case.input.values))?;
            Some(format!(
                "{} on {}",
                observation?.format_outcome(),
                escape_message(serde_json::to_string(values).ok()?, 80)
            ))
        }))
    }

    fn replay_cases(
        &self,
        subset: CaseSubset,
        stop_at_first_failure: bool,
        fault: Option<Arc<dyn FaultInjector>>,
    ) -> Result<Session, ScoreError> {
        let task = Task::Mutant { session: self.control_session_id.clone(), case_subset: subset };
        let options = Options {
            // The seed affects only the values of unique fields, which must differ between replays.
            seed: Some(Seed::generate_random()?),
            timeout: self.request.options.timeout,
            stop_at_first_failure,
            ..Options::default()
        };
        self.run_session(task, options, fault)
    }

    fn run_session(
        &self,
        task: Task,
        options: Options,
        fault: Option<Arc<dyn FaultInjector>>,
    ) -> Result<Session, ScoreError> {
        let interrupt_flag = platform::install_interrupt_handler()?;
        let store =
            Store::open_or_create_store(&self.temporary_directory.path().join("mutants.db"))?;
        let mut session = Session::start_session(store, self.plan.clone(), task, options)?;
        let check_interrupt = |_: &Session| {
            if interrupt_flag.load(Ordering::Relaxed) {
                RunControl::Stop
            } else {
                RunControl::Continue
            }
        };
        session.run_session_with_fault_injector(self.request.job_count, fault, check_interrupt)?;
        if interrupt_flag.load(Ordering::Relaxed) {
            Err(ScoreError::Interrupted)
        } else {
            Ok(session)
        }
    }
}
