//! The order of a tester's planned cases. Manual sessions are short, so the partitions alternate
//! and boundary values come first. The next case is a function of the recorded verdicts alone.

use std::collections::HashMap;

use super::predecessors::{CaseDedupKey, load_tested_cases};
use crate::model::case::Case;
use crate::model::error::Result;
use crate::model::ids::PartitionId;
use crate::model::observation::Verdict;
use crate::model::provenance::{Origin, Provenance};
use crate::plan::Plan;
use crate::session::attempts::Attempts;
use crate::session::context::SessionContext;
use crate::session::retry::should_retry_sample;

/// Identifies a planned case within a session.
#[derive(PartialEq, Eq, Hash)]
struct PlannedCaseKey {
    provenance: Provenance,
    focus: Option<PartitionId>,
    /// The sample key. It is set only for the retry of an earlier session's sample, which has no
    /// draw index.
    sample: Option<i64>,
}

impl From<&Case> for PlannedCaseKey {
    fn from(case: &Case) -> Self {
        let sample =
            case.sample.filter(|_| case.provenance == Provenance::Random { draw_index: None });
        Self { provenance: case.provenance, focus: case.focus.clone(), sample }
    }
}

/// The cases of one partition, or those that have no focus.
#[derive(Clone, Default)]
struct CaseGroup {
    /// The fixed cases, then the retries for earlier sessions.
    listed_cases: Vec<Case>,
    verdict_count: u64,
}

pub struct RoundRobin {
    /// The case groups, by partition index. The last group contains the cases with no focus.
    groups: Vec<CaseGroup>,
    attempts: HashMap<PlannedCaseKey, Attempts>,
}

impl RoundRobin {
    pub fn new(context: &SessionContext) -> Result<Self> {
        let mut cases = context.generator.build_fixed_cases(false)?;
        let tested_cases = load_tested_cases(context)?;
        cases.retain(|case| !tested_cases.contains(&CaseDedupKey::from(case)));
        cases.sort_by_key(Case::get_origin);
        let mut groups = vec![CaseGroup::default(); context.plan.partitions.len() + 1];
        for case in cases.into_iter().chain(context.job.pending_retries.iter().cloned()) {
            groups[find_group_index(&context.plan, &case)].listed_cases.push(case);
        }
        Ok(Self { groups, attempts: HashMap::new() })
    }

    pub fn clear_verdicts(&mut self) {
        self.attempts.clear();
        self.groups.iter_mut().for_each(|group| group.verdict_count = 0);
    }

    pub fn add_verdict(&mut self, plan: &Plan, case: &Case, verdict: Verdict) {
        self.attempts.entry(case.into()).or_default().add_verdict(verdict);
        self.groups[find_group_index(plan, case)].verdict_count += 1;
    }

    /// Returns the number of planned cases, and the number of those that have a verdict.
    pub fn count_cases(&self, context: &SessionContext) -> (u64, u64) {
        let (mut planned_count, mut completed_count) = (0_u64, 0);
        for (index, group) in self.groups.iter().enumerate() {
            let draw_range = context.generator.get_draw_range(index);
            let case_count = group.listed_cases.len() as u64 + (draw_range.end - draw_range.start);
            planned_count = planned_count.saturating_add(case_count);
            completed_count += case_count.min(group.verdict_count);
        }
        (planned_count, completed_count)
    }

    /// Returns the next case of the partition at `partition_index`. After the planned samples, it
    /// returns extra samples.
    pub fn find_next_case_in_partition(
        &self,
        context: &SessionContext,
        partition_index: usize,
    ) -> Result<Option<Case>> {
        self.find_next_case_in_group(context, partition_index, true)
    }

    /// Returns the next case of the group with the fewest verdicts. All boundary values go first.
    pub fn find_next_case(&self, context: &SessionContext) -> Result<Option<Case>> {
        let mut group_indexes: Vec<usize> = (0..self.groups.len()).collect();
        group_indexes.sort_by_key(|&index| self.groups[index].verdict_count);
        let partition_indexes =
            group_indexes.iter().filter(|&&index| index < context.plan.partitions.len());
        let mut next_cases =
            partition_indexes.filter_map(|&index| self.find_unsent_listed_case(index));
        if let Some(case) = next_cases.find(|case| case.get_origin() == Origin::Boundary) {
            return Ok(Some(case.clone()));
        }
        // Unless the sample count is explicit, a tester who continues past the goal gets more
        // samples.
        for allows_extra_draws in [false, context.job.options.sample_count.is_none()] {
            for &index in &group_indexes {
                if let Some(case) =
                    self.find_next_case_in_group(context, index, allows_extra_draws)?
                {
                    return Ok(Some(case));
                }
            }
        }
        Ok(None)
    }

    fn find_unsent_listed_case(&self, group_index: usize) -> Option<&Case> {
        let mut cases = self.groups.get(group_index)?.listed_cases.iter();
        cases.find(|&case| !self.attempts.contains_key(&case.into()))
    }

    /// Returns the next case of a group, in this order: listed cases, planned samples, their
    /// retries, extra samples.
    fn find_next_case_in_group(
        &self,
        context: &SessionContext,
        group_index: usize,
        allows_extra_draws: bool,
    ) -> Result<Option<Case>> {
        if let Some(case) = self.find_unsent_listed_case(group_index) {
            return Ok(Some(case.clone()));
        }
        let Some(partition) = context.plan.partitions.get(group_index) else { return Ok(None) };
        let get_attempts = |draw_index: u64| {
            let provenance = Provenance::Random { draw_index: Some(draw_index) };
            let key =
                PlannedCaseKey { provenance, focus: Some(partition.name.clone()), sample: None };
            self.attempts.get(&key).copied().unwrap_or_default()
        };
        let is_unsent = |&draw_index: &u64| get_attempts(draw_index).count == 0;
        let needs_retry =
            |&draw_index: &u64| should_retry_sample(context.policy.retry, get_attempts(draw_index));
        let draw_range = context.generator.get_draw_range(group_index);
        let population_size =
            partition.domain.deck_size().and_then(|size| u64::try_from(size).ok());
        let extra_end = match allows_extra_draws && !draw_range.is_empty() {
            true => draw_range.start.saturating_add(population_size.unwrap_or(u64::MAX)),
            false => draw_range.end,
        };
        let draw_index = (draw_range.clone().find(is_unsent))
            .or_else(|| draw_range.clone().find(needs_retry))
            .or_else(|| (draw_range.end..extra_end).find(is_unsent));
        draw_index
            .map(|draw_index| context.generator.generate_random_case(group_index, draw_index))
            .transpose()
    }
}

fn find_group_index(plan: &Plan, case: &Case) -> usize {
    case.focus
        .as_ref()
        .and_then(|focus| plan.partitions.find_index(focus))
        .unwrap_or(plan.partitions.len())
}
