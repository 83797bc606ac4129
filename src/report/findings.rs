//! Loads findings with their partitions and first occurrences, for lists.

use crate::model::error::Result;
use crate::model::finding::Finding;
use crate::model::ids::PartitionId;
use crate::model::provenance::Origin;
use crate::store::{FirstOccurrence, Store};

/// A finding with its partitions and its first occurrence.
#[derive(Debug, Clone, PartialEq)]
pub struct FindingRow {
    pub finding: Finding,
    /// The partitions in which the finding has failed.
    pub partitions: Vec<PartitionId>,
    pub first_occurrence: Option<FirstOccurrence>,
}

impl FindingRow {
    /// Loads the findings of `plan`, or of all plans. Unresolved findings come first, and each
    /// status is sorted newest first.
    pub fn load_finding_rows(store: &Store, plan: Option<&str>) -> Result<Vec<Self>> {
        store.run_read_transaction(|| {
            let mut first_occurrences = store.list_first_occurrences()?;
            let load_row = |finding: Finding| {
                Ok(Self {
                    partitions: store.list_failing_partitions(&finding)?,
                    first_occurrence: first_occurrences.remove(&finding.id),
                    finding,
                })
            };
            let mut rows: Vec<Self> = store
                .list_findings(plan)?
                .into_iter()
                .rev()
                .map(load_row)
                .collect::<Result<_>>()?;
            rows.sort_by_key(|row| row.finding.status);
            Ok(rows)
        })
    }

    /// Describes the origin of the case that first found the finding.
    pub fn describe_origin(&self) -> &'static str {
        match self.first_occurrence.as_ref().and_then(|occurrence| occurrence.origin) {
            Some(Origin::Static) => "static data",
            Some(Origin::Typed) => "a tester",
            Some(Origin::Replay) => "a replay",
            Some(_) => "fresh data",
            None => "",
        }
    }
}
