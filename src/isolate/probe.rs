//! Submits candidates to the oracle within a call limit, and caches their outcomes.

use std::collections::HashMap;

use super::oracle::{Oracle, ProbeOutcome, SearchProgress};
use super::space::{Atom, SearchSpace, Text, encode_value};
use crate::generate::Domain;
use crate::model::bisect::{bisect_range_async, count_bisection_probes};
use crate::model::cause::Cause;
use crate::model::value::Value;

/// Maximum number of probes for minimization. Only a failure that requires hundreds of characters
/// at specific positions reaches this limit.
const MAX_MINIMIZATION_PROBES: u32 = 400;
/// Maximum number of probes after the minimal input was first sent. The caller reserves 2 more, for
/// a total of 30.
const MAX_EXPLANATION_PROBES: u32 = 28;
/// Minimum number of probes available for explanation, regardless of the number used to show that
/// no smaller input fails.
const MIN_EXPLANATION_PROBES: u32 = 10;
/// Typical number of explanation probes, used in the progress estimate.
const TYPICAL_EXPLANATION_PROBES: u32 = 6;
/// Maximum total size, in bytes, of the passing candidates retained for validating a cause.
const MAX_PASSED_BYTES: usize = 16 << 20;

pub(super) struct Prober<'a, O> {
    oracle: &'a mut O,
    outcome_cache: HashMap<blake3::Hash, ProbeOutcome>,
    passed_values: Vec<Value>,
    passed_byte_count: usize,
    minimal_input: Value,
    minimal_call_number: u32,
    call_count: u32,
    call_limit: u32,
    remaining_probe_count: u32,
    is_explaining: bool,
}

impl<'a, O: Oracle> Prober<'a, O> {
    pub fn new(oracle: &'a mut O, initial_input: Value) -> Self {
        Self {
            oracle,
            outcome_cache: HashMap::new(),
            passed_values: Vec::new(),
            passed_byte_count: 0,
            minimal_input: initial_input,
            minimal_call_number: 0,
            call_count: 0,
            call_limit: MAX_MINIMIZATION_PROBES,
            remaining_probe_count: 0,
            is_explaining: false,
        }
    }

    pub fn record_known_failure(&mut self, value: &Value) {
        self.outcome_cache.insert(blake3::hash(value.bytes()), ProbeOutcome::Fails);
    }

    /// Returns the outcome of `candidate`, or `Unknown` if it is not cached and the call limit is
    /// reached or the oracle has stopped.
    pub async fn probe_value(&mut self, candidate: Value) -> ProbeOutcome {
        let (key, size) = (blake3::hash(candidate.bytes()), candidate.bytes().len());
        if let Some(&cached_outcome) = self.outcome_cache.get(&key) {
            return cached_outcome;
        }
        if self.is_exhausted() {
            return ProbeOutcome::Unknown;
        }
        let explanation_probe_count =
            if self.is_explaining { 0 } else { TYPICAL_EXPLANATION_PROBES };
        self.oracle.report_progress(SearchProgress {
            remaining_probe_count: (self.remaining_probe_count.max(1) + explanation_probe_count)
                .min(self.call_limit - self.call_count),
            minimal_input: &self.minimal_input,
            is_explaining: self.is_explaining,
        });
        let outcome = self.oracle.test_candidate(&candidate).await;
        self.call_count += 1;
        self.remaining_probe_count = self.remaining_probe_count.saturating_sub(1);
        self.outcome_cache.insert(key, outcome);
        if outcome == ProbeOutcome::Fails && size < self.minimal_input.bytes().len() {
            (self.minimal_input, self.minimal_call_number) = (candidate, self.call_count);
        } else if outcome == ProbeOutcome::Passes
            && self.passed_byte_count + size <= MAX_PASSED_BYTES
        {
            self.passed_byte_count += size;
            self.passed_values.push(candidate);
        }
        outcome
    }

    pub fn call_count(&self) -> u32 {
        self.call_count
    }

    pub fn has_cheap_calls(&self) -> bool {
        self.oracle.is_cheap()
    }

    pub fn is_exhausted(&self) -> bool {
        self.call_count >= self.call_limit || self.oracle.has_stopped()
    }

    /// Sets the maximum number of oracle calls, including those already made.
    pub fn set_call_limit(&mut self, call_limit: u32) {
        self.call_limit = call_limit;
    }

    /// Raises the call limit if necessary, so that at least one call remains.
    pub fn reserve_one_call(&mut self) {
        self.call_limit = self.call_limit.max(self.call_count + 1);
    }

    /// Sets the estimated number of probes that the current phase still needs.
    pub fn set_remaining_probe_count(&mut self, probe_count: u32) {
        self.remaining_probe_count = probe_count;
    }

    /// Ends the minimization phase and sets the call limit for explanation.
    pub fn start_explanation_phase(&mut self) {
        self.is_explaining = true;
        self.remaining_probe_count = TYPICAL_EXPLANATION_PROBES;
        self.call_limit = (self.minimal_call_number + MAX_EXPLANATION_PROBES)
            .max(self.call_count + MIN_EXPLANATION_PROBES);
    }

    pub fn passed_values(&self) -> &[Value] {
        &self.passed_values
    }

    /// Weakens `cause` if it covers a candidate that passed.
    pub fn reconcile_cause(&self, cause: Cause, domain: &Domain) -> Cause {
        self.passed_values.iter().fold(cause, |cause, passed_value| {
            cause.weaken_cause_for_pass(passed_value, domain).unwrap_or(cause)
        })
    }
}

/// A search over the strings of one partition.
pub(super) struct TextSearch<'a, O> {
    pub space: SearchSpace<'a>,
    pub prober: Prober<'a, O>,
    /// Causes of other faults, on which minimization must not converge.
    pub excluded_causes: Vec<&'a Cause>,
}

impl<'a, O> TextSearch<'a, O> {
    pub fn new(space: SearchSpace<'a>, prober: Prober<'a, O>) -> Self {
        Self { space, prober, excluded_causes: Vec::new() }
    }
}

impl<O: Oracle> TextSearch<'_, O> {
    /// Returns the outcome of `text`. Returns `Unknown` without an oracle call if `text` is outside
    /// the search space or, during minimization, is covered by an excluded cause.
    pub async fn probe_text(&mut self, text: &[Atom]) -> ProbeOutcome {
        let candidate = encode_value(text);
        let is_excluded = !self.prober.is_explaining
            && self.excluded_causes.iter().any(|cause| cause.covers(&candidate, self.space.domain));
        if is_excluded || !self.space.contains(text) {
            return ProbeOutcome::Unknown;
        }
        self.prober.probe_value(candidate).await
    }

    pub async fn is_failing(&mut self, text: &[Atom]) -> bool {
        self.probe_text(text).await == ProbeOutcome::Fails
    }

    pub async fn is_passing(&mut self, text: &[Atom]) -> bool {
        self.probe_text(text).await == ProbeOutcome::Passes
    }

    /// Returns a size in `passing_size + 1..=failing_size` for which the text from `build_text`
    /// fails, while the text for the preceding size does not.
    pub async fn bisect_failing_size(
        &mut self,
        passing_size: usize,
        failing_size: usize,
        build_text: impl Fn(&SearchSpace, usize) -> Text,
    ) -> usize {
        self.prober.set_remaining_probe_count(
            count_bisection_probes(failing_size.saturating_sub(passing_size) as u128) + 1,
        );
        bisect_range_async(passing_size, failing_size, async |size| {
            self.is_failing(&build_text(&self.space, size)).await
        })
        .await
    }
}
