//! Compares string generation with rand_regex, and measures the startup time of `sortie gen`.

use std::hint::black_box;
use std::process::Command;
use std::time::Duration;

use rand::distr::Distribution;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use sortie::generate::{Length, TextSpec};

use crate::measure::{Row, SORTIE, measure_median_time, run_command_silently};

const SCRIPTS: [&str; 5] = ["Latin", "Cyrillic", "Han", "Arabic", "Deseret"];
const CHARACTERS_PER_RUN: usize = 2_000_000;
const RUN_COUNT: usize = 31;

pub fn run_benchmarks() -> Vec<Row> {
    vec![measure_throughput(20, "20"), measure_throughput(100_000, "100,000"), measure_startup()]
}

/// Measures throughput for strings of `length` characters. Both generators use ChaCha8 and allocate
/// each string separately.
fn measure_throughput(length: usize, length_label: &str) -> Row {
    let string_count = CHARACTERS_PER_RUN / length;
    let spec = TextSpec {
        scripts: SCRIPTS.map(String::from).into(),
        length: Some(Length::new(length, length).unwrap()),
        ..TextSpec::default()
    };
    let (mut sampler, mut indexes) = (spec.domain().unwrap().dealer(1, "value.text"), 0..);
    let sortie_time = measure_median_time(RUN_COUNT, || {
        for index in indexes.by_ref().take(string_count) {
            black_box(sampler.draw(index).unwrap());
        }
    });

    let class = SCRIPTS.map(|script| format!(r"\p{{{script}}}")).concat();
    let pattern = rand_regex::Regex::compile(&format!("[{class}]{{{length}}}"), 0).unwrap();
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let peer_time = measure_median_time(RUN_COUNT, || {
        for _ in 0..string_count {
            black_box::<String>(pattern.sample(&mut rng));
        }
    });

    let compute_rate = |time: Duration| CHARACTERS_PER_RUN as f64 / time.as_secs_f64() / 1e6;
    let ratio = compute_rate(sortie_time) / compute_rate(peer_time);
    Row {
        job: format!("Generate strings of {length_label} characters in five scripts"),
        sortie: format!("{:.0} M characters/s ({ratio:.1}x)", compute_rate(sortie_time)),
        peer: format!("rand_regex: {:.0} M characters/s", compute_rate(peer_time)),
        target: "2x".into(),
        meets_target: ratio >= 2.0,
    }
}

fn measure_startup() -> Row {
    let time = measure_median_time(51, || run_command_silently(Command::new(SORTIE).arg("gen")));
    Row {
        job: "`sortie gen`, one string of every script".into(),
        sortie: format!("{:.1} ms", time.as_secs_f64() * 1e3),
        peer: String::new(),
        target: "10 ms".into(),
        meets_target: time < Duration::from_millis(10),
    }
}
