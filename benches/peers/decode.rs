//! Compares `sortie decode` with `uniname`, from Debian's uniutils.

use std::process::Command;

use sortie::unicode::CharSet;

use crate::measure::{Row, SORTIE, measure_median_time, run_command_silently};

const INPUT_BYTE_COUNT: usize = 10_000_000;
const SCRIPTS: [&str; 5] = ["Latin", "Cyrillic", "Han", "Arabic", "Deseret"];

/// Generates text that cycles through `SCRIPTS`. The prime stride visits every character of each.
fn generate_mixed_text() -> String {
    let sets = SCRIPTS.map(|name| CharSet::named(name).unwrap());
    let mut text = String::new();
    for index in 0u64.. {
        text.extend(
            sets.iter().map(|set| set.nth((index * 7919 % u64::from(set.len())) as u32).unwrap()),
        );
        if text.len() >= INPUT_BYTE_COUNT {
            break;
        }
    }
    text
}

fn measure_decode_table(job: &str, text: &str) -> Row {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    let sortie_time = measure_median_time(5, || {
        run_command_silently(Command::new(SORTIE).args(["decode", "--file"]).arg(file.path()))
    });
    let peer_time =
        measure_median_time(1, || run_command_silently(Command::new("uniname").arg(file.path())));
    let ratio = peer_time.div_duration_f64(sortie_time);
    Row {
        job: job.into(),
        sortie: format!("{} ms ({ratio:.1}x)", sortie_time.as_millis()),
        peer: format!("uniname: {:.1} s", peer_time.as_secs_f64()),
        target: "10x".into(),
        meets_target: ratio >= 10.0,
    }
}

pub fn run_benchmarks() -> Vec<Row> {
    let single_string_time = measure_median_time(41, || {
        run_command_silently(Command::new(SORTIE).args(["decode", "naïve Ꮍ😀"]))
    });
    let prose = "Zwölf Boxkämpfer jagen Viktor quer über den großen Sylter Deich.\n";
    vec![
        measure_decode_table("Decode 10 MB in five scripts to a table", &generate_mixed_text()),
        measure_decode_table(
            "Decode 10 MB of Latin prose to a table",
            &prose.repeat(INPUT_BYTE_COUNT / prose.len()),
        ),
        Row {
            job: "Decode one string, from process start".into(),
            sortie: format!("{:.1} ms", single_string_time.as_secs_f64() * 1e3),
            peer: String::new(),
            target: "10 ms".into(),
            meets_target: single_string_time.as_millis() < 10,
        },
    ]
}
