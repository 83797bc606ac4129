//! The oracle of a search over one partition: it sends each candidate as a case of the session.

use crate::isolate::{Oracle, ProbeOutcome};
use crate::model::case::{Case, Record};
use crate::model::error::{Error, Result};
use crate::model::observation::{Expected, Observed, Verdict};
use crate::model::provenance::Provenance;
use crate::model::value::Value;
use crate::session::context::SessionContext;
use crate::session::policy::MAX_CONSECUTIVE_BLOCKED;
use crate::session::state::timeouts::is_timeout;

pub struct PartitionOracle<'a> {
    context: &'a SessionContext,
    partition_index: usize,
    provenance: Provenance,
    /// Whether the search tests which values are accepted. A rejection is then not a failure of the
    /// target.
    tests_acceptance: bool,
    max_timeouts: Option<u32>,
    failures: Vec<Record>,
    consecutive_blocked_count: u32,
    timeout_count: u32,
    /// The error from building a case. It is stored here because an oracle cannot return an error.
    error: Option<Error>,
}

impl<'a> PartitionOracle<'a> {
    pub fn new(
        context: &'a SessionContext,
        partition_index: usize,
        provenance: Provenance,
    ) -> Self {
        Self {
            context,
            partition_index,
            provenance,
            tests_acceptance: false,
            max_timeouts: None,
            failures: Vec::new(),
            consecutive_blocked_count: 0,
            timeout_count: 0,
            error: None,
        }
    }

    /// Makes a rejected candidate fail in the search, while its case passes in the session.
    #[must_use]
    pub fn with_acceptance_test(self) -> Self {
        Self { tests_acceptance: true, ..self }
    }

    /// Stops the search after `max_timeouts` timeouts, if that is not `None`.
    #[must_use]
    pub fn with_max_timeouts(self, max_timeouts: Option<u32>) -> Self {
        Self { max_timeouts, ..self }
    }

    /// Returns the records that have failed, oldest first.
    pub fn failures(&self) -> &[Record] {
        &self.failures
    }

    /// Returns the records that have failed, unless a case could not be built.
    pub fn into_failures(self) -> Result<Vec<Record>> {
        self.error.map_or(Ok(self.failures), Err)
    }

    /// Builds the session's next case, with `value` in the field of the partition.
    pub fn build_case(&self, value: &Value) -> Result<Case> {
        let SessionContext { plan, generator, .. } = self.context;
        let nonce =
            generator.compute_nonce(self.provenance.get_origin(), self.context.get_next_index());
        let values = plan.as_case_builder().build_focus_values(
            self.partition_index,
            value.clone(),
            nonce,
        )?;
        let expectation = match self.tests_acceptance {
            true => Expected::Either.into(),
            false => plan.as_classifier().classify_focus_values(self.partition_index, &values),
        };
        let focus = Some(plan.partitions[self.partition_index].name.clone());
        Ok(Case { focus, ..Case::new(self.provenance, values, expectation) })
    }

    /// Sends `values` in order until one passes or the search has stopped. Returns whether one passed.
    pub async fn test_values_until_pass(&mut self, values: &[Value]) -> bool {
        for value in values {
            if !self.has_stopped() && self.test_candidate(value).await == ProbeOutcome::Passes {
                return true;
            }
        }
        false
    }
}

impl Oracle for PartitionOracle<'_> {
    async fn test_candidate(&mut self, candidate: &Value) -> ProbeOutcome {
        let record = match self.build_case(candidate) {
            Ok(case) => self.context.run_case(case).await,
            Err(error) => {
                self.error = Some(error);
                return ProbeOutcome::Unknown;
            }
        };
        self.timeout_count += u32::from(is_timeout(&record));
        self.consecutive_blocked_count = match record.get_verdict() {
            Some(Verdict::Blocked) => self.consecutive_blocked_count + 1,
            _ => 0,
        };
        let is_rejected = record
            .get_observation()
            .is_some_and(|observation| observation.observed == Observed::Rejected);
        match record.get_verdict() {
            Some(Verdict::Pass) if is_rejected && self.tests_acceptance => ProbeOutcome::Fails,
            Some(Verdict::Pass) => ProbeOutcome::Passes,
            Some(Verdict::Fail) => {
                self.context.with_state(|state| state.halt_session_on_first_failure(&record));
                self.failures.push(record);
                ProbeOutcome::Fails
            }
            _ => ProbeOutcome::Unknown,
        }
    }

    fn has_stopped(&self) -> bool {
        self.error.is_some()
            || self.consecutive_blocked_count >= MAX_CONSECUTIVE_BLOCKED
            || self.max_timeouts.is_some_and(|limit| self.timeout_count >= limit)
            || self.context.is_halted()
    }
}
