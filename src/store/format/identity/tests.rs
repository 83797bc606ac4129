//! Literal pins of the encodings. A change to an expected value changes the ids of released findings.

use crate::model::cause::Cause;
use crate::model::observation::Observed;
use crate::model::symptom::Symptom;
use crate::model::value::Value;
use crate::store::format::codec::decode_json;
use crate::store::format::identity::{
    encode_cause, encode_cause_json, encode_observed, encode_symptom,
};

/// Pairs of lines: a cause in its stored form, then its encoding.
const CAUSES: &str = include_str!("causes.txt");

#[test]
fn each_cause_has_its_released_encoding_and_json() {
    let lines: Vec<&str> = CAUSES.lines().collect();
    assert_eq!(lines.len(), 2 * 48);
    for pair in lines.chunks(2) {
        let cause: Cause = decode_json(pair[0].as_bytes()).unwrap();
        assert_eq!([encode_cause_json(Some(&cause)), encode_cause(&cause)], pair);
    }
    assert_eq!(encode_cause_json(None), "null");
}

#[test]
fn the_escaping_of_values_is_unchanged_across_unicode() {
    let mut hasher = blake3::Hasher::new();
    for c in ('\0'..='\u{3400}').chain(('\u{3401}'..=char::MAX).step_by(97)) {
        hasher.update(encode_cause(&Cause::from_value(&Value::text(format!("a{c}")))).as_bytes());
    }
    assert_eq!(&hasher.finalize().to_hex()[..16], "8d0b3e4819c742c4");
}

#[test]
fn each_symptom_has_its_released_encoding() {
    let symptoms = [
        (Symptom::None, ""),
        (Symptom::Timeout, "timeout"),
        (Symptom::OutputLimitExceeded, "endless output"),
        (Symptom::WrongOutput, "wrong output"),
        (Symptom::CheckFailed, "check failed"),
        (Symptom::OutputDiffersFromReference, "output differs from the reference"),
        (Symptom::AcceptedUnlikeReference, "accepted what the reference rejected"),
        (Symptom::RejectedUnlikeReference, "rejected what the reference accepted"),
        (Symptom::ConnectionDropped, "connection dropped"),
        (Symptom::MalformedResponse, "malformed response"),
        (Symptom::WorkerProtocolError, "worker answered nonsense"),
        (Symptom::WorkerOutputClosed, "worker closed its output"),
        (Symptom::WorkerUnspecified, "as the worker reports"),
        (Symptom::ExitCode(1), "exit code 1"),
        (Symptom::HttpStatus(500), "status 500"),
        (Symptom::WorkerCode(-7), "code -7"),
        (Symptom::WorkerExited(3), "worker ended with exit code 3"),
        (Symptom::Signal("SIGSEGV".into()), "killed by SIGSEGV"),
        (Symptom::from("Python KeyError"), "Python KeyError"),
    ];
    for (symptom, expected) in symptoms {
        assert_eq!(encode_symptom(&symptom), expected);
    }
    let outcomes = [Observed::Accepted, Observed::Rejected, Observed::Broke];
    assert_eq!(outcomes.map(encode_observed), ["accepted", "rejected", "broke"]);
}
