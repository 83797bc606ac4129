//! Applies the plan's `rules` to a reply.

use super::reply::{Reply, get_output_or_empty, make_observation};
use super::sanitize::format_redacted_error;
use super::secrets::Secrets;
use crate::expression::Expression;
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::{Value, Values};
use crate::plan::target::spec::{TargetKind, TargetSpec};
use crate::platform::is_launch_failure_code;

/// The meaning of the `code` of an observation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CodeKind {
    ExitCode,
    /// An integer that a worker chooses.
    WorkerCode,
    HttpStatus,
}

/// Determines the outcome of a reply.
#[derive(Debug)]
pub struct ResponseClassifier<'a> {
    rules: &'a [(Observed, Expression)],
    code_kind: CodeKind,
    secrets: &'a Secrets,
}

impl<'a> ResponseClassifier<'a> {
    pub fn new(
        rules: &'a [(Observed, Expression)],
        code_kind: CodeKind,
        secrets: &'a Secrets,
    ) -> Self {
        Self { rules, code_kind, secrets }
    }

    /// Returns the observation of `reply`, with the outcome of the first rule that is true, if any.
    pub fn classify_reply(&self, reply: Reply) -> Observation {
        let (observation, is_crash_trace) = match reply {
            Reply::Response(observation) if !self.rules.is_empty() => (observation, false),
            Reply::CrashTrace(observation) => (observation, true),
            Reply::Response(observation) | Reply::Final(observation) => return observation,
        };
        let variables = build_rule_variables(&observation);
        // `rejected = 'code == 1'` must not classify every Python traceback as a rejection.
        let is_applicable = |rule: &Expression| {
            !is_crash_trace || rule.variables().iter().any(|name| name != "code")
        };
        for (observed, rule) in self.rules.iter().filter(|(_, rule)| is_applicable(rule)) {
            match rule.holds(&variables) {
                Ok(false) => {}
                Ok(true) => return self.override_outcome(observation, *observed),
                Err(_) if observation.observed == Observed::Broke => {}
                Err(error) => {
                    let reason = format_redacted_error(&error, &observation, self.secrets);
                    let message = format!("cannot evaluate the rule for `{observed}`: {reason}");
                    return make_observation(Observed::Blocked, Symptom::RuleFailed, message);
                }
            }
        }
        observation
    }

    /// Changes the outcome of `observation` as a rule requires. Finding ids depend on the text of
    /// the symptoms that are built here.
    fn override_outcome(&self, observation: Observation, observed: Observed) -> Observation {
        let code_label = match self.code_kind {
            CodeKind::ExitCode | CodeKind::WorkerCode => "exit code",
            CodeKind::HttpStatus => "status",
        };
        let symptom = match (observed, observation.code) {
            _ if observed == observation.observed => return observation,
            (Observed::Accepted, _) => Symptom::None,
            (_, Some(code)) => format!("{code_label} {code}, {observed} by rule").into(),
            (_, None) => format!("{observed} by rule").into(),
        };
        Observation { observed, symptom, ..observation }
    }
}

/// Returns true if a command target exited with a shell's code for a launch failure, and no rule
/// explicitly assigns the outcome of `observation` to that code.
///
/// A rule such as `code != 0` is also true for a launch failure. So a rule is explicit only if the
/// code is a token of its source, which includes the contents of its string literals.
pub fn is_launch_failure(spec: &TargetSpec, observation: &Observation) -> bool {
    let is_explicit_match = |(observed, rule): &(Observed, Expression)| {
        let mut tokens = rule.source().split(|c: char| !c.is_alphanumeric() && c != '.');
        *observed == observation.observed
            && tokens.any(|token| token.parse().is_ok_and(is_launch_failure_code))
            && rule.holds(&build_rule_variables(observation)).unwrap_or(false)
    };
    matches!(spec.kind(), TargetKind::Command(_))
        && observation.code.is_some_and(is_launch_failure_code)
        && !spec.settings().rules.iter().any(is_explicit_match)
}

/// Returns the values of `code`, `output` and `message`.
fn build_rule_variables(observation: &Observation) -> Values {
    Values::from_iter([
        ("code", Some(Value::number(observation.code.unwrap_or(0)))),
        ("output", Some(get_output_or_empty(observation))),
        ("message", Some(Value::text(observation.message.as_str()))),
    ])
}
