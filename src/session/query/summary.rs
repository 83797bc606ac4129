//! The outcome of a session, for every front end that reports one.

use std::collections::BTreeMap;

use crate::model::error::Result;
use crate::model::observation::Verdicts;
use crate::model::provenance::Origin;
use crate::model::session::SessionInfo;
use crate::session::recorder::ABORT_REASON_ATTRIBUTE;
use crate::store::{FindingOccurrence, SessionAttribute, Store};

/// A session with its totals, findings and attributes.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    pub info: SessionInfo,
    pub verdicts: Verdicts,
    /// The verdicts of each origin that has any.
    pub origins: Vec<(Origin, Verdicts)>,
    pub occurrences: Vec<FindingOccurrence>,
    /// Each attribute with its name.
    pub attributes: Vec<(String, SessionAttribute)>,
    /// Whether any case other than a baseline passed or failed.
    pub has_tested_case: bool,
}

impl Summary {
    /// Loads the summary of a session. `name` is a prefix of its id, or `last`.
    pub fn load_summary(store: &Store, name: &str) -> Result<Self> {
        store.run_read_transaction(|| {
            let info = store.get_session(name)?;
            let mut origins = BTreeMap::<Origin, Verdicts>::new();
            for (origin, verdict, case_count) in store.count_cases_by_origin(&info.id)? {
                origins.entry(origin).or_default().add_cases(verdict, case_count);
            }
            Ok(Self {
                verdicts: store.count_verdicts(&info.id)?,
                origins: origins.into_iter().collect(),
                occurrences: store.list_occurrences(&info.id)?,
                attributes: store.list_attributes(&info.id)?,
                has_tested_case: store.has_tested_cases(&info.id)?,
                info,
            })
        })
    }

    /// Returns the abort reason, if the session was aborted.
    pub fn get_abort_reason(&self) -> Option<&str> {
        let attribute = self.attributes.iter().find(|(name, _)| name == ABORT_REASON_ATTRIBUTE);
        attribute.map(|(_, attribute)| attribute.text.as_str())
    }

    /// Returns the text of each attribute other than the abort reason.
    pub fn iter_remarks(&self) -> impl Iterator<Item = &str> {
        let attributes = self.attributes.iter().filter(|(name, _)| name != ABORT_REASON_ATTRIBUTE);
        attributes.map(|(_, attribute)| attribute.text.as_str())
    }

    /// Returns whether the session had a failure whose finding is neither known nor closed as not a
    /// bug.
    pub fn should_fail_job(&self) -> bool {
        self.occurrences.iter().any(|occurrence| {
            occurrence.failure_count > 0 && occurrence.finding.status.should_fail_job()
        })
    }
}
