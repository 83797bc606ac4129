//! A mock oracle, and a runner that checks the invariants of a search against it.

mod call_counts;
mod call_limits;
mod cause_semantics;
mod causes;
mod findings;
mod ordered;
mod sweeps;

use std::collections::HashSet;
use std::task::{Context, Poll, Waker};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::generate::Spec;
use crate::store::format::codec::{decode_json, encode_json};
use crate::unicode::CharSet;

const ALL_CHARS: &str = r"[\x00-\x{10FFFF}]";

fn block_on<T>(search: impl Future<Output = T>) -> T {
    match std::pin::pin!(search).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("the mock oracle must return without suspending"),
    }
}

fn create_text_domain(chars: &str, length: &str) -> Domain {
    let spec = toml::from_str(&format!("chars = '{chars}'\nlength = '{length}'")).unwrap();
    Domain::new(&Spec::Text(spec), None).unwrap()
}

fn parse_char_set(class: &str) -> CharSet {
    CharSet::parse(class).unwrap()
}

fn generate_random_chars(class: &str, length: usize, seed: u64) -> Vec<char> {
    let (chars, mut rng) = (parse_char_set(class), ChaCha8Rng::seed_from_u64(seed));
    (0..length).map(|_| chars.nth(rng.random_range(0..chars.len())).unwrap()).collect()
}

/// An oracle that records its candidates, and panics on a duplicate or on one outside `domain`.
struct MockOracle<'a> {
    classify_value: Box<dyn FnMut(&Value) -> ProbeOutcome + 'a>,
    domain: Option<Domain>,
    candidates: Vec<Value>,
    unique_candidates: HashSet<Value>,
    estimates: Vec<u32>,
}

impl<'a> MockOracle<'a> {
    fn new(
        domain: Option<&Domain>,
        classify_value: impl FnMut(&Value) -> ProbeOutcome + 'a,
    ) -> Self {
        let (candidates, unique_candidates, estimates) = Default::default();
        Self {
            classify_value: Box::new(classify_value),
            domain: domain.cloned(),
            candidates,
            unique_candidates,
            estimates,
        }
    }

    fn from_predicate(domain: Option<&Domain>, is_failing: impl Fn(&str) -> bool + 'a) -> Self {
        Self::new(domain, move |value| to_outcome(is_failing(value.as_str().unwrap())))
    }
}

fn to_outcome(is_failing: bool) -> ProbeOutcome {
    if is_failing { ProbeOutcome::Fails } else { ProbeOutcome::Passes }
}

impl Oracle for MockOracle<'_> {
    async fn test_candidate(&mut self, candidate: &Value) -> ProbeOutcome {
        assert!(self.unique_candidates.insert(candidate.clone()), "{candidate:?} was tested twice");
        let is_member = self.domain.as_ref().is_none_or(|domain| domain.contains(candidate));
        assert!(is_member, "{candidate:?} is outside the partition");
        self.candidates.push(candidate.clone());
        (self.classify_value)(candidate)
    }

    fn report_progress(&mut self, progress: SearchProgress<'_>) {
        self.estimates.push(progress.remaining_probe_count);
    }
}

struct IsolationRun {
    minimal: String,
    cause: Cause,
    /// Number of calls until the minimal input was first sent, including the caller's confirmation.
    minimization_call_count: usize,
    explanation_call_count: usize,
}

#[track_caller]
fn run_isolation(
    domain: &Domain,
    failing_text: &str,
    is_failing: impl Fn(&str) -> bool,
) -> IsolationRun {
    assert!(is_failing(failing_text), "`failing_text` must fail");
    let mut oracle = MockOracle::from_predicate(Some(domain), &is_failing);
    let IsolationResult { minimal: minimal_input, cause } =
        block_on(isolate_failure(&Value::text(failing_text), domain, &mut oracle));
    assert!(is_failing(minimal_input.as_str().unwrap()), "{minimal_input:?} does not fail");
    assert!(
        cause == Cause::Undetermined || cause.covers(&minimal_input, domain),
        "{cause} / {minimal_input:?}"
    );
    let json = encode_json(&cause).unwrap();
    assert_eq!(decode_json::<Cause>(json.as_bytes()).unwrap(), cause);
    let minimal_call_number = oracle
        .candidates
        .iter()
        .position(|candidate| *candidate == minimal_input)
        .map_or(0, |index| index + 1);
    let minimal_input = minimal_input.as_str().unwrap().to_owned();
    IsolationRun {
        minimal: minimal_input,
        cause,
        minimization_call_count: minimal_call_number + 1,
        explanation_call_count: oracle.candidates.len() - minimal_call_number,
    }
}

impl IsolationRun {
    #[track_caller]
    fn assert_minimal_input(self, minimal_input: &str) -> Self {
        assert_eq!(self.minimal, minimal_input, "{}", self.cause);
        self
    }

    #[track_caller]
    fn assert_cause_contains(self, expected: &str) -> Self {
        let sentence = self.cause.to_string();
        assert!(
            sentence.contains(expected),
            "no `{expected}` in `{sentence}` of {:?}",
            self.minimal
        );
        assert!(
            self.explanation_call_count <= 30,
            "explaining `{sentence}` took {}",
            self.explanation_call_count
        );
        self
    }
}
