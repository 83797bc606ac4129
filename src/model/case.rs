//! A case: the input that is sent to a target, its provenance, its expectation and its result.

use serde::Serialize;

use crate::model::ids::{FindingId, PartitionId};
use crate::model::observation::{Expectation, Observation, Verdict};
use crate::model::provenance::{Origin, Provenance};
use crate::model::seed::Seed;
use crate::model::value::{Value, Values};

/// One action of a path through a workflow, with generated values for the fields that it names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Step {
    #[serde(rename = "from")]
    pub from: String,
    #[serde(rename = "to")]
    pub to: String,
    #[serde(rename = "action")]
    pub action: String,
    #[serde(rename = "values", serialize_with = "Values::serialize_exact")]
    pub values: Values,
}

/// The part of a case that is sent to the target.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Input {
    pub values: Values,
    /// The steps of a path case. Empty unless the origin is `path`.
    pub steps: Vec<Step>,
}

impl From<Values> for Input {
    fn from(values: Values) -> Self {
        Self { values, steps: Vec::new() }
    }
}

/// An input with its provenance and its expectation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Case {
    pub provenance: Provenance,
    /// The partition under test, or `None` if the case varies several fields.
    pub focus: Option<PartitionId>,
    /// The sample key. Random cases of a partition that have equal keys count as one sample.
    pub sample: Option<i64>,
    /// The seed of a typed value that came from the generator.
    pub seed: Option<Seed>,
    pub input: Input,
    /// The partition of each present field in a combination.
    pub cells: Vec<PartitionId>,
    pub expectation: Expectation,
}

impl Case {
    /// Creates a case with no focus partition that is not a sample.
    pub fn new(
        provenance: impl Into<Provenance>,
        input: impl Into<Input>,
        expectation: Expectation,
    ) -> Self {
        Self {
            provenance: provenance.into(),
            focus: None,
            sample: None,
            seed: None,
            input: input.into(),
            cells: Vec::new(),
            expectation,
        }
    }

    pub fn get_origin(&self) -> Origin {
        self.provenance.get_origin()
    }

    /// Returns the name of the focus field.
    pub fn get_focus_field(&self) -> Option<&str> {
        self.focus.as_ref().map(PartitionId::get_field_name)
    }

    /// Returns the value of the focus field.
    pub fn get_focus_value(&self) -> Option<&Value> {
        self.input.values.get(self.get_focus_field()?)
    }

    /// Returns the origin that the case had before any replay.
    pub fn get_original_origin(&self) -> Origin {
        match self.provenance {
            Provenance::Replay { source, .. } => source,
            other => other.get_origin(),
        }
    }

    /// Returns true for a baseline or its replay. A baseline tests the setup, so it is evidence for
    /// no partition and opens no finding.
    pub fn is_baseline(&self) -> bool {
        self.get_original_origin() == Origin::Baseline
    }
}

/// The observation of a case, and its verdict.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CaseResult {
    pub observation: Observation,
    pub verdict: Verdict,
}

/// A case as it is recorded in a session.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Record {
    /// The zero-based index of the case in its session.
    pub index: u64,
    pub case: Case,
    /// The observation and the verdict, or `None` until the case is evaluated.
    pub result: Option<CaseResult>,
    /// The id of the finding that a failure belongs to.
    pub finding: Option<FindingId>,
    /// The time at which the case was evaluated or, until then, generated, in milliseconds since
    /// the Unix epoch.
    pub timestamp: i64,
}

impl Record {
    /// Returns the verdict, or `None` if the case has no result yet.
    pub fn get_verdict(&self) -> Option<Verdict> {
        self.result.as_ref().map(|result| result.verdict)
    }

    /// Returns the observation, or `None` if the case has no result yet.
    pub fn get_observation(&self) -> Option<&Observation> {
        self.result.as_ref().map(|result| &result.observation)
    }
}
