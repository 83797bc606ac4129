//! The expectation of a case, its observation, and the verdict that is computed from them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::string_enum;
use crate::model::symptom::Symptom;
use crate::model::value::Value;

string_enum! {
    /// The response of a correct target to a case.
    #[derive(Default, JsonSchema)]
    pub enum Expected {
        /// The target accepts the value.
        #[default]
        Accept,
        /// The target rejects the value without crashing.
        Reject,
        /// The target accepts or rejects the value, without a crash, a timeout or wrong output.
        Either,
    }
}

string_enum! {
    /// The observed outcome of a case.
    pub enum Observed {
        Accepted,
        Rejected,
        /// A crash, a timeout or wrong output.
        Broke,
        /// A setup problem prevented the test.
        Blocked,
        /// The case was not run.
        Skipped,
    }
}

string_enum! {
    /// The evaluation of a case. Blocked and skipped cases never count as passes.
    pub enum Verdict {
        Pass,
        Fail,
        Blocked,
        Skipped,
    }
}

/// The rejection that a partition expects. Any other rejection fails.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExpectedRejection {
    /// The exit code or HTTP status.
    #[serde(rename = "code", alias = "status", default, skip_serializing_if = "Option::is_none")]
    pub code: Option<i64>,
    /// Text that the target's message or output must contain.
    #[serde(rename = "message", default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// The expected outcome of a case.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Expectation {
    pub expected: Expected,
    pub rejection: Option<ExpectedRejection>,
}

/// The result of one case, as a target or a tester reported it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub observed: Observed,
    pub symptom: Symptom,
    /// The exit code or HTTP status.
    pub code: Option<i64>,
    /// The target's standard error, or the reason for a skip.
    pub message: String,
    /// The target's output.
    pub output: Option<Value>,
    /// The one-based number of the step at which a path stopped.
    pub step: Option<u32>,
}

/// The number of cases with each verdict.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Verdicts {
    #[serde(rename = "pass")]
    pub pass: u64,
    #[serde(rename = "fail")]
    pub fail: u64,
    #[serde(rename = "blocked")]
    pub blocked: u64,
    #[serde(rename = "skipped")]
    pub skipped: u64,
}

impl Verdicts {
    /// Adds `case_count` to the count of `verdict`.
    pub fn add_cases(&mut self, verdict: Verdict, case_count: u64) {
        *match verdict {
            Verdict::Pass => &mut self.pass,
            Verdict::Fail => &mut self.fail,
            Verdict::Blocked => &mut self.blocked,
            Verdict::Skipped => &mut self.skipped,
        } += case_count;
    }

    /// Returns the number of cases that passed or failed.
    pub fn count_tested_cases(&self) -> u64 {
        self.pass + self.fail
    }

    /// Returns the number of cases with any verdict.
    pub fn count_all_cases(&self) -> u64 {
        self.count_tested_cases() + self.blocked + self.skipped
    }
}

impl std::fmt::Display for Verdicts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passed, {} failed", self.pass, self.fail)?;
        let untested_counts = [(self.blocked, "blocked"), (self.skipped, "skipped")];
        untested_counts
            .iter()
            .filter(|(case_count, _)| *case_count > 0)
            .try_for_each(|(case_count, label)| write!(f, ", {case_count} {label}"))
    }
}

impl From<Observed> for Observation {
    fn from(observed: Observed) -> Self {
        Self {
            observed,
            symptom: Symptom::None,
            code: None,
            message: String::new(),
            output: None,
            step: None,
        }
    }
}

impl Observation {
    /// Returns true if `other` has the same outcome and symptom, regardless of the values.
    pub fn has_same_symptom(&self, other: &Self) -> bool {
        self.observed == other.observed && self.symptom == other.symptom
    }

    /// Formats the outcome and the symptom, such as `broke (timeout)`.
    pub fn format_outcome(&self) -> String {
        match &self.symptom {
            Symptom::None => self.observed.to_string(),
            symptom => format!("{} ({symptom})", self.observed),
        }
    }
}

impl From<Expected> for Expectation {
    fn from(expected: Expected) -> Self {
        Self { expected, rejection: None }
    }
}

impl ExpectedRejection {
    /// Returns true if `observation` has the expected code and message. A manual `rejected` result
    /// has neither a symptom nor a code, and always matches.
    fn matches(&self, observation: &Observation) -> bool {
        use bstr::ByteSlice;
        let contains_message = |text: &String| {
            observation.message.contains(text)
                || observation
                    .output
                    .as_ref()
                    .is_some_and(|output| output.bytes().contains_str(text))
        };
        let is_manual = observation.symptom.is_none() && observation.code.is_none();
        is_manual
            || (self.code.is_none_or(|code| observation.code == Some(code))
                && self.message.as_ref().is_none_or(contains_message))
    }
}

impl Expectation {
    /// Returns the verdict for `observation`.
    pub fn compute_verdict(&self, observation: &Observation) -> Verdict {
        let is_pass = match (observation.observed, self.expected) {
            (Observed::Blocked, _) => return Verdict::Blocked,
            (Observed::Skipped, _) => return Verdict::Skipped,
            (Observed::Broke, _)
            | (Observed::Accepted, Expected::Reject)
            | (Observed::Rejected, Expected::Accept) => false,
            (Observed::Accepted, _) => true,
            (Observed::Rejected, _) => {
                self.rejection.as_ref().is_none_or(|rejection| rejection.matches(observation))
            }
        };
        if is_pass { Verdict::Pass } else { Verdict::Fail }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use strum::VariantArray;

    #[test]
    fn the_verdict_follows_from_expected_and_observed() {
        use Verdict::{Blocked, Fail, Pass, Skipped};
        let table = [
            (Expected::Accept, [Pass, Fail, Fail, Blocked, Skipped]),
            (Expected::Reject, [Fail, Pass, Fail, Blocked, Skipped]),
            (Expected::Either, [Pass, Pass, Fail, Blocked, Skipped]),
        ];
        for (expected, verdicts) in table {
            for (&observed, verdict) in Observed::VARIANTS.iter().zip(verdicts) {
                assert_eq!(
                    Expectation::from(expected).compute_verdict(&observed.into()),
                    verdict,
                    "{expected} {observed}"
                );
            }
        }
    }

    #[test]
    fn a_rejection_other_than_the_expected_one_fails() {
        let expectation = Expectation {
            expected: Expected::Reject,
            rejection: Some(ExpectedRejection { code: Some(2), message: Some("too young".into()) }),
        };
        let make_rejection = |code, message: &str| Observation {
            code: Some(code),
            symptom: Symptom::ExitCode(code),
            message: message.into(),
            ..Observed::Rejected.into()
        };
        assert_eq!(
            expectation.compute_verdict(&make_rejection(2, "error: too young")),
            Verdict::Pass
        );
        assert_eq!(
            expectation.compute_verdict(&make_rejection(1, "error: too young")),
            Verdict::Fail
        );
        assert_eq!(expectation.compute_verdict(&make_rejection(2, "no database")), Verdict::Fail);
        assert_eq!(expectation.compute_verdict(&Observed::Rejected.into()), Verdict::Pass);
    }
}
