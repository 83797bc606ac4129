//! Tests of the maximum call count for each fault type, and of unreliable oracles.

use super::*;
use crate::model::bisect::count_bisection_probes;
use crate::unicode::Unit;

const ALPHABETS: [&str; 3] = ["[b-z]", r"[\p{Han}]", r"[b-z\p{Greek}\p{Han}\p{emoji}]"];
const LENGTHS: [usize; 7] = [2, 3, 8, 33, 64, 257, 1000];

fn compute_log2(n: usize) -> usize {
    count_bisection_probes(n as u128) as usize
}

/// Generates passing text of each length and alphabet, with two indexes into it: the first and last
/// for seed 0, and random ones otherwise.
fn generate_passing_texts() -> impl Iterator<Item = (Vec<char>, usize, usize)> {
    itertools::iproduct!(ALPHABETS, LENGTHS, 0..2).map(|(alphabet, length, seed)| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed + length as u64);
        let first_index = if seed == 0 { 0 } else { rng.random_range(0..length - 1) };
        let second_index =
            if seed == 0 { length - 1 } else { rng.random_range(first_index + 1..length) };
        (generate_random_chars(alphabet, length, seed), first_index, second_index)
    })
}

#[test]
fn one_code_point_is_minimized_in_log_n_plus_three_calls() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    for (mut text, _, index) in generate_passing_texts() {
        text[index] = '\u{2028}';
        let run = run_isolation(&domain, &String::from_iter(&text), |candidate| {
            candidate.contains('\u{2028}')
        });
        assert!(
            run.minimization_call_count <= compute_log2(text.len()) + 3,
            "{} of {}",
            run.minimization_call_count,
            text.len()
        );
        run.assert_minimal_input("\u{2028}")
            .assert_cause_contains("contains U+2028 LINE SEPARATOR");
    }
}

#[test]
fn adjacent_pair_is_minimized_in_log_n_plus_four_calls() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    for (mut text, index, _) in generate_passing_texts() {
        text[index..index + 2].copy_from_slice(&['\r', '\n']);
        let run = run_isolation(&domain, &String::from_iter(&text), |candidate| {
            candidate.contains("\r\n")
        });
        assert!(
            run.minimization_call_count <= compute_log2(text.len()) + 4,
            "{} of {}",
            run.minimization_call_count,
            text.len()
        );
        run.assert_minimal_input("\r\n").assert_cause_contains("the sequence U+000D");
    }
}

#[test]
fn separated_pair_is_minimized_in_twice_log_n_plus_six_calls() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    for (mut text, first_index, second_index) in generate_passing_texts() {
        (text[first_index], text[second_index]) = ('<', '&');
        let run = run_isolation(&domain, &String::from_iter(&text), |candidate| {
            candidate.contains('<') && candidate.contains('&')
        });
        assert!(
            run.minimization_call_count <= 2 * compute_log2(text.len()) + 6,
            "{} of {}",
            run.minimization_call_count,
            text.len()
        );
        run.assert_minimal_input("<&")
            .assert_cause_contains("both U+003C LESS-THAN SIGN and U+0026 AMPERSAND anywhere");
    }
}

#[test]
fn length_limit_in_any_unit_is_minimized_in_log_bytes_plus_ten_calls() {
    let domain = create_text_domain(ALL_CHARS, "1..5000");
    let units = [Unit::Bytes, Unit::CodePoints, Unit::Utf16, Unit::Graphemes];
    let long_texts = generate_passing_texts()
        .filter(|(_, first_index, second_index)| *first_index > 0 && *second_index > 4);
    for ((text, _, limit), unit) in long_texts.zip(units.into_iter().cycle()) {
        let text = String::from_iter(text);
        let run =
            run_isolation(&domain, &text, |candidate| unit.measure(candidate.as_bytes()) >= limit);
        assert!(
            run.minimization_call_count <= compute_log2(text.len()) + 10,
            "{} of {}",
            run.minimization_call_count,
            text.len()
        );
        run.assert_minimal_input(&"a".repeat(limit))
            .assert_cause_contains(&format!("length of {} or more", unit.format_length(limit)));
    }
}

#[test]
fn input_of_100000_characters_is_minimized_in_twenty_calls() {
    let mut text = generate_random_chars(r"[\p{Han}]", 100_000, 1);
    text[77_777] = '\0';
    let run = run_isolation(
        &create_text_domain(ALL_CHARS, "1..100000"),
        &String::from_iter(text),
        |candidate| candidate.contains('\0'),
    );
    assert!(run.minimization_call_count <= 20);
    run.assert_minimal_input("\0");
}

#[test]
fn first_estimate_is_close_to_the_actual_call_count() {
    let domain = create_text_domain(ALL_CHARS, "1..1000");
    let mut text = generate_random_chars("[b-z]", 1000, 1);
    text[600] = '\u{130}';
    let mut oracle =
        MockOracle::from_predicate(Some(&domain), |candidate| candidate.contains('\u{130}'));
    block_on(isolate_failure(&Value::text(String::from_iter(text)), &domain, &mut oracle));
    assert_eq!(oracle.estimates.len(), oracle.candidates.len());
    assert!(
        (oracle.estimates[0] as usize).abs_diff(oracle.candidates.len()) <= 4,
        "{:?}",
        oracle.estimates
    );
}

#[test]
fn random_outcomes_yield_a_minimal_input_that_failed() {
    use ProbeOutcome::{Fails, FailsOtherwise, Passes, Unknown};
    let domains = ["0..300", "1..300", "5..40"].map(|length| create_text_domain(ALL_CHARS, length));
    for seed in 0..60 {
        let domain = &domains[seed as usize % 3];
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let initial_value =
            generate_random_chars(ALPHABETS[seed as usize / 3 % 3], rng.random_range(5..=40), seed);
        let initial_value = Value::text(String::from_iter(initial_value));
        let (mut failed_values, failure_rate) =
            (vec![initial_value.clone()], rng.random_range(0.05..0.9));
        let mut oracle = MockOracle::new(Some(domain), |value| {
            if rng.random_bool(failure_rate) {
                failed_values.push(value.clone());
                return Fails;
            }
            [Passes, Passes, Passes, Unknown, FailsOtherwise][rng.random_range(0..5)]
        });
        let result = block_on(isolate_failure(&initial_value, domain, &mut oracle));
        assert!(oracle.candidates.len() <= 450);
        drop(oracle);
        assert!(failed_values.contains(&result.minimal), "seed {seed}: {result:?}");
    }
}

#[test]
fn unknown_outcomes_leave_the_input_unchanged_and_the_cause_undetermined() {
    let domain = create_text_domain(ALL_CHARS, "1..64");
    for initial_value in ["x<y>z\u{E9}", "<", "aaaa"].map(Value::text) {
        let mut oracle = MockOracle::new(Some(&domain), |_| ProbeOutcome::Unknown);
        let result = block_on(isolate_failure(&initial_value, &domain, &mut oracle));
        assert_eq!(result, IsolationResult { minimal: initial_value, cause: Cause::Undetermined });
    }
}

#[test]
fn row_is_minimized_to_the_fields_that_cause_the_failure() {
    struct RowOracle(Vec<Vec<usize>>);
    impl Oracle<[usize]> for RowOracle {
        async fn test_candidate(&mut self, retained_field_indexes: &[usize]) -> ProbeOutcome {
            assert!(!self.0.iter().any(|candidate| candidate == retained_field_indexes));
            self.0.push(retained_field_indexes.to_vec());
            to_outcome(retained_field_indexes.contains(&3) && retained_field_indexes.contains(&17))
        }
    }
    let mut oracle = RowOracle(Vec::new());
    assert_eq!(block_on(minimize_fields(&Vec::from_iter(0..20), &mut oracle)), [3, 17]);
    assert!(oracle.0.len() <= 20, "{}", oracle.0.len());
}

#[test]
fn progress_reports_the_current_minimal_input_and_phase() {
    #[derive(Default)]
    struct ProgressRecorder(Vec<(usize, bool)>);
    impl Oracle for ProgressRecorder {
        async fn test_candidate(&mut self, candidate: &Value) -> ProbeOutcome {
            to_outcome(candidate.bytes().contains(&b'<'))
        }

        fn report_progress(&mut self, progress: SearchProgress<'_>) {
            self.0.push((progress.minimal_input.bytes().len(), progress.is_explaining));
        }
    }
    let mut recorder = ProgressRecorder::default();
    block_on(isolate_failure(
        &Value::text("bc<defgh"),
        &create_text_domain("[ -~]", "1..9"),
        &mut recorder,
    ));
    recorder.0.dedup();
    assert_eq!(recorder.0, [(8, false), (4, false), (3, false), (1, false), (1, true)]);
}

#[test]
fn untestable_length_is_not_reported_as_a_range_boundary() {
    let domain = create_text_domain("[a-z]", "1..200");
    let mut oracle = MockOracle::new(Some(&domain), |value| match value.bytes().len() {
        75..=79 => ProbeOutcome::Unknown,
        length => to_outcome((70..75).contains(&length)),
    });
    let result = block_on(isolate_failure(&Value::text("b".repeat(70)), &domain, &mut oracle));
    assert_eq!(result.cause, Cause::Undetermined);
}
