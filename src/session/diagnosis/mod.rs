//! A failure while it is analyzed, and its conversion to the details that a finding stores.

pub mod explanation;
pub mod identity;
mod wording;

use crate::model::case::{Case, Record};
use crate::model::cause::Cause;
use crate::model::finding::FailureDetails;
use crate::model::observation::Observation;
use explanation::Explanation;

/// A failing input, its observation and its explanation.
#[derive(Debug, Clone)]
pub struct Diagnosis {
    /// The minimal failing case so far.
    pub minimal_case: Case,
    pub observation: Observation,
    pub explanation: Explanation,
}

impl Diagnosis {
    /// Returns the untriaged diagnosis of `failure`, or `None` if it has no result.
    pub fn from_failure(failure: &Record) -> Option<Self> {
        Some(Self {
            minimal_case: failure.case.clone(),
            observation: failure.get_observation()?.clone(),
            explanation: Explanation::Untriaged,
        })
    }

    #[must_use]
    pub fn with_cause(self, cause: Cause) -> Self {
        Self { explanation: Explanation::Cause(cause), ..self }
    }

    pub fn get_cause(&self) -> Option<&Cause> {
        match &self.explanation {
            Explanation::Cause(cause) => Some(cause),
            _ => None,
        }
    }

    /// Returns the details of a finding whose analysis is complete.
    pub fn into_details(self) -> FailureDetails {
        let explanation = self.explanation.to_string();
        let (cause, repeat_counts) = match self.explanation {
            Explanation::Cause(cause) => (Some(cause), None),
            Explanation::Flaky { failure_count, attempt_count } => {
                (None, Some((failure_count, attempt_count)))
            }
            _ => (None, None),
        };
        let (minimal_case, observation) = (self.minimal_case, self.observation);
        FailureDetails {
            minimal_case,
            observation,
            explanation,
            cause,
            is_investigated: true,
            repeat_counts,
        }
    }
}

/// Returns the details of a placeholder finding that shows `failure`, or `None` if it has no
/// result.
pub fn build_placeholder_details(failure: &Record) -> Option<FailureDetails> {
    Some(FailureDetails {
        is_investigated: false,
        ..Diagnosis::from_failure(failure)?.into_details()
    })
}

/// Returns `details` with its cause replaced by `cause`, and its explanation by the text of
/// `cause`.
pub fn replace_cause(details: FailureDetails, cause: Cause) -> FailureDetails {
    FailureDetails { explanation: cause.to_string(), cause: Some(cause), ..details }
}
