//! The retry policy: which samples without a pass or a failure are sent again.

use super::attempts::Attempts;
use super::case_generator::CaseGenerator;
use super::hashing::compute_hash;
use super::policy::RetryPolicy;
use crate::model::case::{Case, Record};
use crate::model::error::Result;
use crate::model::observation::Verdict;
use crate::model::provenance::Provenance;
use crate::model::session::SessionInfo;
use crate::plan::Plan;
use crate::store::Store;

/// Maximum number of samples per partition that one session retries for earlier sessions.
const MAX_PENDING_RETRIES: usize = 1000;

/// Returns whether a sample with `attempts` is sent again. A session retries each sample at most
/// once.
pub fn should_retry_sample(policy: RetryPolicy, attempts: Attempts) -> bool {
    attempts.count == 1
        && match attempts.last_verdict {
            Some(Verdict::Blocked) => true,
            Some(Verdict::Skipped) => policy.retries_skipped,
            _ => false,
        }
}

/// The samples that wait for their retry, and the count of consecutive blocked cases.
pub struct RetryQueue {
    policy: RetryPolicy,
    cases: Vec<Case>,
    consecutive_blocked_count: u32,
}

impl RetryQueue {
    pub fn new(policy: RetryPolicy) -> Self {
        Self { policy, cases: Vec::new(), consecutive_blocked_count: 0 }
    }

    /// Counts the verdict of any case, probes and baselines included.
    pub fn count_verdict(&mut self, verdict: Verdict) {
        self.consecutive_blocked_count = match verdict {
            Verdict::Blocked => self.consecutive_blocked_count.saturating_add(1),
            _ => 0,
        };
    }

    /// Returns the policy's limit on consecutive blocked cases if it has been reached.
    pub fn find_reached_limit(&self) -> Option<u32> {
        self.policy.max_consecutive_blocked.filter(|&limit| self.consecutive_blocked_count >= limit)
    }

    /// Queues `case` if it is a sample and the policy retries `verdict`.
    pub fn push_retryable_case(&mut self, case: &Case, verdict: Verdict) {
        if case.sample.is_some() && should_retry_sample(self.policy, verdict.into()) {
            self.cases.push(case.clone());
        }
    }

    pub fn take_cases(&mut self) -> Vec<Case> {
        std::mem::take(&mut self.cases)
    }
}

/// Loads the samples that earlier sessions on the build of `info` left skipped or blocked, except
/// those that `generator` produces anyway.
pub fn load_pending_retries(
    store: &Store,
    info: &SessionInfo,
    plan: &Plan,
    generator: &CaseGenerator,
) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for (partition_index, partition) in plan.partitions.iter().enumerate() {
        let definition = plan.compute_definition_hash(partition_index);
        let records = store.list_pending_retries(
            &info.plan,
            &partition.name,
            &definition,
            &info.build,
            MAX_PENDING_RETRIES,
        )?;
        for Record { case, .. } in records {
            let generated_sample = match case.provenance {
                Provenance::Random { draw_index: Some(draw_index) }
                    if generator.get_draw_range(partition_index).contains(&draw_index) =>
                {
                    generator.generate_random_case(partition_index, draw_index)?.sample
                }
                _ => None,
            };
            if generated_sample != case.sample {
                let nonce = compute_hash(&[&info.id.as_str(), &cases.len()]);
                let provenance = Provenance::Random { draw_index: None };
                cases.push(Case {
                    provenance,
                    sample: case.sample,
                    ..plan.as_case_builder().rebuild_stored_case(&case, nonce)?
                });
            }
        }
    }
    Ok(cases)
}
