//! Checks that the probe results for a cause are reproducible, and measures the failure rate of a
//! flaky input.

use std::cmp::Reverse;

use itertools::Itertools;

use super::probe_runner::ProbeRunner;
use crate::isolate::ProbeOutcome;
use crate::model::case::Case;
use crate::plan::Plan;
use crate::session::diagnosis::Diagnosis;
use crate::session::diagnosis::explanation::Explanation;
use crate::session::state::progress::Phase;
use crate::session::state::timeouts::is_timeout;
use crate::session::state::unique_values::has_unique_focus;

/// The probe budget from the first probe of the minimal input onward, for a short search.
const PROBE_BUDGET_AFTER_MINIMAL: u64 = 30;

/// Maximum number of probes that test a cause. Half must fail and half must pass, which a target
/// that fails at random, at any rate, achieves with a probability of at most 1 in 65,536.
const MAX_FLAKINESS_PROBES: u64 = 16;

/// Maximum number of probes that test the cause of a timeout, where each failing probe takes the
/// whole timeout.
const MAX_TIMEOUT_PROBES: u64 = 4;

/// Alternately resends the minimal input of `diagnosis` and the passing probes nearest to it.
/// Returns the first input that has both failed and passed, which makes the cause unreliable.
pub async fn detect_flaky_input(
    runner: &mut ProbeRunner<'_>,
    diagnosis: &Diagnosis,
) -> Option<Diagnosis> {
    let mut passing_cases =
        list_nearest_passes(runner, &diagnosis.minimal_case).into_iter().cycle();
    for probe_number in 0..count_flakiness_probes(runner, &diagnosis.minimal_case) {
        let passing_case = if probe_number % 2 == 1 { passing_cases.next() } else { None };
        match passing_case {
            Some(case) if runner.probe_case(&case).await == ProbeOutcome::Fails => {
                return runner.find_last_failure();
            }
            None if runner.probe_case(&diagnosis.minimal_case).await == ProbeOutcome::Passes => {
                return Some(diagnosis.clone());
            }
            _ => {}
        }
    }
    None
}

/// Resends the input of `diagnosis`, and returns it as flaky with its failure rate.
pub async fn measure_failure_rate(runner: &mut ProbeRunner<'_>, diagnosis: Diagnosis) -> Diagnosis {
    let context = runner.context;
    context.set_phase(Phase::Confirming);
    let is_measured = |case| has_same_input(&context.plan, case, &diagnosis.minimal_case);
    let first_outcome = is_measured(&runner.failure.case).then_some(ProbeOutcome::Fails);
    let probes = runner.probes.iter().filter(|(case, _)| is_measured(case));
    let mut outcomes =
        first_outcome.into_iter().chain(probes.map(|(_, outcome)| *outcome)).collect_vec();
    while outcomes.len() < context.policy.triage.flaky_attempt_count {
        outcomes.push(runner.probe_case(&diagnosis.minimal_case).await);
    }
    let failure_count =
        outcomes.iter().filter(|&&outcome| outcome == ProbeOutcome::Fails).count() as u32;
    let attempt_count =
        outcomes.iter().filter(|&&outcome| outcome != ProbeOutcome::Unknown).count() as u32;
    Diagnosis { explanation: Explanation::Flaky { failure_count, attempt_count }, ..diagnosis }
}

fn count_flakiness_probes(runner: &ProbeRunner<'_>, minimal_case: &Case) -> u64 {
    let plan = &runner.context.plan;
    let min_count = runner.context.policy.triage.min_flakiness_probes;
    let Some(min_count) = min_count.filter(|_| !has_unique_focus(plan, minimal_case)) else {
        return 0;
    };
    let sent_count = if has_same_input(plan, minimal_case, &runner.failure.case) {
        runner.probes.len()
    } else {
        let probes = runner.probes.iter();
        probes.skip_while(|(case, _)| !has_same_input(plan, case, minimal_case)).skip(1).count()
    };
    let remaining_count =
        PROBE_BUDGET_AFTER_MINIMAL.checked_sub(sent_count as u64).unwrap_or(MAX_FLAKINESS_PROBES);
    let max_count =
        if is_timeout(runner.failure) { MAX_TIMEOUT_PROBES } else { MAX_FLAKINESS_PROBES };
    remaining_count.max(min_count).min(max_count)
}

/// Returns the passing probes that share the most distinct bytes with `minimal_case`, the latest
/// first on a tie.
fn list_nearest_passes(runner: &ProbeRunner<'_>, minimal_case: &Case) -> Vec<Case> {
    let bytes = minimal_case
        .get_focus_value()
        .into_iter()
        .flat_map(|value| value.bytes())
        .unique()
        .collect_vec();
    let count_shared_bytes = |case: &Case| {
        case.get_focus_value()
            .map(|value| bytes.iter().filter(|byte| value.bytes().contains(byte)).count())
    };
    (runner.probes.iter().rev())
        .filter(|(_, outcome)| *outcome == ProbeOutcome::Passes)
        .map(|(case, _)| case)
        .sorted_by_cached_key(|case| Reverse(count_shared_bytes(case)))
        .take(MAX_FLAKINESS_PROBES as usize / 2)
        .cloned()
        .collect()
}

/// Returns whether `a` and `b` have the same input, ignoring the unique values that each probe
/// regenerates.
fn has_same_input(plan: &Plan, a: &Case, b: &Case) -> bool {
    let mut fields = plan
        .fields
        .iter()
        .filter(|field| !field.is_unique || a.get_focus_field() == Some(&field.name));
    a.input.steps == b.input.steps
        && fields.all(|field| a.input.values.get(&field.name) == b.input.values.get(&field.name))
}
