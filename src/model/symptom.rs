//! The symptom of a case: its failure signature, independent of its values.
//!
//! The text of a symptom is a stable key that must not be reworded: stores, `--json` and finding
//! ids contain it.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

/// The failure signature of a case. Two cases have the same failure mode if their outcomes and
/// symptoms are equal.
///
/// Every symptom equals the result of parsing its own text, so storage preserves equality.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(into = "String")]
pub enum Symptom {
    /// The target accepted the case, or a tester reported the outcome.
    #[default]
    None,
    Timeout,
    OutputLimitExceeded,
    /// The output is not the value of the field that `echo` names.
    WrongOutput,
    CheckFailed,
    RuleFailed,
    OutputDiffersFromReference,
    AcceptedUnlikeReference,
    RejectedUnlikeReference,
    ReferenceFailed,
    /// The channel, such as an argument or a header, cannot carry the value.
    Unsendable,
    Cancelled,
    CannotStart,
    NoTemporaryFile,
    NoConnection,
    ConnectionDropped,
    RequestTruncated,
    MalformedResponse,
    RedirectNotFollowed,
    InvalidRequest,
    InvalidUrl,
    WorkerProtocolError,
    WorkerOutputClosed,
    /// A worker reported an outcome with neither a symptom nor a code.
    WorkerUnspecified,
    ExitCode(i64),
    HttpStatus(i64),
    /// The code in a worker's response.
    WorkerCode(i64),
    /// The exit code of a worker process that ended during the case.
    WorkerExited(i64),
    /// The name of the signal that killed the process.
    Signal(Box<str>),
    /// A free-form symptom: from a worker's response, a crash trace, a plan's rule or a failed
    /// hook.
    Other(OtherSymptom),
}

/// Text that is the key of no other [`Symptom`]. Only parsing constructs it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct OtherSymptom(Box<str>);

static CONSTANT_KEYS: [(Symptom, &str); 24] = [
    (Symptom::None, ""),
    (Symptom::Timeout, "timeout"),
    (Symptom::OutputLimitExceeded, "endless output"),
    (Symptom::WrongOutput, "wrong output"),
    (Symptom::CheckFailed, "check failed"),
    (Symptom::RuleFailed, "rule failed"),
    (Symptom::OutputDiffersFromReference, "output differs from the reference"),
    (Symptom::AcceptedUnlikeReference, "accepted what the reference rejected"),
    (Symptom::RejectedUnlikeReference, "rejected what the reference accepted"),
    (Symptom::ReferenceFailed, "reference failed"),
    (Symptom::Unsendable, "cannot be sent"),
    (Symptom::Cancelled, "cancelled"),
    (Symptom::CannotStart, "cannot start"),
    (Symptom::NoTemporaryFile, "no temporary file"),
    (Symptom::NoConnection, "no connection"),
    (Symptom::ConnectionDropped, "connection dropped"),
    (Symptom::RequestTruncated, "request cut short"),
    (Symptom::MalformedResponse, "malformed response"),
    (Symptom::RedirectNotFollowed, "redirect not followed"),
    (Symptom::InvalidRequest, "bad request"),
    (Symptom::InvalidUrl, "bad URL"),
    (Symptom::WorkerProtocolError, "worker answered nonsense"),
    (Symptom::WorkerOutputClosed, "worker closed its output"),
    (Symptom::WorkerUnspecified, "as the worker reports"),
];

const EXIT_CODE_PREFIX: &str = "exit code ";
const HTTP_STATUS_PREFIX: &str = "status ";
const WORKER_CODE_PREFIX: &str = "code ";
const WORKER_EXITED_PREFIX: &str = "worker ended with exit code ";
const SIGNAL_PREFIX: &str = "killed by ";

impl Symptom {
    pub fn is_none(&self) -> bool {
        *self == Self::None
    }

    /// Returns the stable key that stores and finding ids contain.
    pub fn to_key(&self) -> Cow<'_, str> {
        match self {
            Self::ExitCode(code) => format!("{EXIT_CODE_PREFIX}{code}").into(),
            Self::HttpStatus(status) => format!("{HTTP_STATUS_PREFIX}{status}").into(),
            Self::WorkerCode(code) => format!("{WORKER_CODE_PREFIX}{code}").into(),
            Self::WorkerExited(code) => format!("{WORKER_EXITED_PREFIX}{code}").into(),
            Self::Signal(name) => format!("{SIGNAL_PREFIX}{name}").into(),
            Self::Other(OtherSymptom(text)) => Cow::Borrowed(text),
            constant => {
                let entry = CONSTANT_KEYS.iter().find(|(symptom, _)| symptom == constant);
                Cow::Borrowed(entry.map_or("", |(_, key)| key))
            }
        }
    }
}

impl fmt::Display for Symptom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_key())
    }
}

impl From<&str> for Symptom {
    fn from(text: &str) -> Self {
        // `exit code 01` must round-trip unchanged, so only a canonical number is parsed.
        let parse_code = |prefix| {
            let digits = text.strip_prefix(prefix)?;
            digits.parse().ok().filter(|code: &i64| code.to_string() == digits)
        };
        let constant = CONSTANT_KEYS.iter().find(|(_, key)| *key == text);
        (constant.map(|(symptom, _)| symptom.clone()))
            .or_else(|| parse_code(EXIT_CODE_PREFIX).map(Self::ExitCode))
            .or_else(|| parse_code(HTTP_STATUS_PREFIX).map(Self::HttpStatus))
            .or_else(|| parse_code(WORKER_CODE_PREFIX).map(Self::WorkerCode))
            .or_else(|| parse_code(WORKER_EXITED_PREFIX).map(Self::WorkerExited))
            .or_else(|| text.strip_prefix(SIGNAL_PREFIX).map(|name| Self::Signal(name.into())))
            .unwrap_or_else(|| Self::Other(OtherSymptom(text.into())))
    }
}

impl From<String> for Symptom {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Symptom> for String {
    fn from(symptom: Symptom) -> Self {
        symptom.to_key().into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_symptom_round_trips_through_its_key() {
        let parameterized_symptoms = [
            (Symptom::ExitCode(-1), "exit code -1"),
            (Symptom::HttpStatus(500), "status 500"),
            (Symptom::WorkerCode(7), "code 7"),
            (Symptom::WorkerExited(3), "worker ended with exit code 3"),
            (Symptom::Signal("SIGSEGV".into()), "killed by SIGSEGV"),
        ];
        for (symptom, key) in CONSTANT_KEYS.iter().chain(&parameterized_symptoms) {
            assert_eq!((&Symptom::from(*key), symptom.to_string().as_str()), (symptom, *key));
        }
    }

    #[test]
    fn text_that_only_resembles_a_key_is_preserved() {
        for text in ["exit code 01", "status +5", "exit code 1, broke by rule", "Timeout"] {
            let symptom = Symptom::from(text);
            assert!(matches!(symptom, Symptom::Other(_)), "{text}");
            assert_eq!(symptom.to_string(), text);
        }
    }
}
