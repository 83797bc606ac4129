//! Measures recording, read commands, export and import on stores of 500,000 and 5,000,000 cases.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use sortie::model::case::{CaseResult, Record};
use sortie::model::job::{Options, Task};
use sortie::model::observation::{Observed, Verdict};
use sortie::model::session::EndReason;
use sortie::plan::Plan;
use sortie::report::format::format_integer;
use sortie::session::{CaseGenerator, Session};
use sortie::store::{Change, Store, get_timestamp};

use crate::measure::{Row, SORTIE, measure_median_time, run_command_silently};

const CASE_COUNTS: [u64; 2] = [500_000, 5_000_000];
const SESSION_COUNT: u64 = 40;
const BUILD_COUNT: u64 = 4;

/// The number of cases per transaction: about the number that a fast worker completes between two
/// commits.
const BATCH_SIZE: usize = 20_000;

/// Text samples have sequential sample ids, and samples of a countable partition have scattered
/// ones, so both are measured.
const PARTITION_KINDS: [(&str, &str); 2] = [
    ("text", "{ text = { length = '1..40' } }"),
    ("countable", "{ number = { min = 1, max = 1000000000000 } }"),
];

/// Records `case_count` passing cases, and returns the time spent in `Store::record_changes`.
fn populate_store(path: &Path, partition: &str, case_count: u64) -> Duration {
    let text = format!(
        "[target]\ncommand = ['cat']\nstdin = '{{value}}'\n[fields.value.partitions]\nany = {partition}"
    );
    let plan = Plan::parse(&text, "bench.toml", Path::new(".")).unwrap();
    let mut elapsed_time = Duration::ZERO;
    for session_index in 0..SESSION_COUNT {
        let build = Some((session_index * BUILD_COUNT / SESSION_COUNT).to_string());
        let options = Options { build, seed: Some(session_index.into()), ..Options::default() };
        let generator = CaseGenerator::new(Arc::new(plan.clone()), session_index.into(), &options);
        let session = Session::start_session(
            Store::open_or_create_store(path).unwrap(),
            plan.clone(),
            Task::Explore,
            options,
        )
        .unwrap();
        let mut make_passing_case = |index: u64| {
            let result =
                Some(CaseResult { observation: Observed::Accepted.into(), verdict: Verdict::Pass });
            Change::Case(Record {
                index,
                case: generator.generate_random_case(0, index).unwrap(),
                result,
                finding: None,
                timestamp: get_timestamp(),
            })
        };
        let mut changes = (0..case_count / SESSION_COUNT)
            .map(&mut make_passing_case)
            .chain([Change::End(Some(EndReason::Complete))])
            .peekable();
        while changes.peek().is_some() {
            let batch: Vec<Change> = changes.by_ref().take(BATCH_SIZE).collect();
            elapsed_time += measure_median_time(1, || {
                session.store().record_changes(&session.info().id, &batch).unwrap()
            });
        }
    }
    elapsed_time
}

fn build_sortie_command(store: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(SORTIE);
    command.args(arguments).env("SORTIE_STORE", store).current_dir(store.parent().unwrap());
    command
}

/// Runs `command`, and returns its duration and its peak resident memory (`VmHWM`) in MiB.
fn measure_time_and_memory(mut command: Command) -> (Duration, u64) {
    let start_time = Instant::now();
    let (mut child, mut peak_kib) = (command.stderr(Stdio::null()).spawn().unwrap(), 0);
    while child.try_wait().unwrap().is_none() {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let reported_kib = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok()
        });
        peak_kib = reported_kib.unwrap_or(peak_kib);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success(), "{command:?}");
    (start_time.elapsed(), peak_kib / 1024)
}

fn measure_store(kind: &str, partition: &str, case_count: u64) -> Vec<Row> {
    let directory = tempfile::tempdir().unwrap();
    let (store, imported_store) = (directory.path().join("a.db"), directory.path().join("b.db"));
    let make_row = |job: &str, sortie: String, target: &str, meets_target: bool| Row {
        job: format!("{job}, {} {kind} cases", format_integer(case_count)),
        sortie,
        peer: String::new(),
        target: target.into(),
        meets_target,
    };
    let make_throughput_row = |job: &str, time: Duration, memory: Option<u64>| {
        let rate = (case_count as f64 / time.as_secs_f64()) as u64;
        let measurement = format!(
            "{}/s{}",
            format_integer(rate),
            memory.map(|peak_mib| format!(", {peak_mib} MiB")).unwrap_or_default()
        );
        let target = if memory.is_some() { "100,000/s, under 100 MiB" } else { "100,000/s" };
        make_row(
            job,
            measurement,
            target,
            rate >= 100_000 && memory.is_none_or(|peak_mib| (1..100).contains(&peak_mib)),
        )
    };
    let mut rows =
        vec![make_throughput_row("Record", populate_store(&store, partition, case_count), None)];
    for (subcommand, limit_ms) in [("status", 50), ("sessions", 50), ("report", 1000)] {
        let elapsed_ms = measure_median_time(5, || {
            run_command_silently(&mut build_sortie_command(&store, &[subcommand]))
        })
        .as_millis();
        rows.push(make_row(
            &format!("`{subcommand}`"),
            format!("{elapsed_ms} ms"),
            &format!("{limit_ms} ms"),
            elapsed_ms <= limit_ms,
        ));
    }
    let (time, memory) =
        measure_time_and_memory(build_sortie_command(&store, &["export", "--all", "-o", "bundle"]));
    rows.push(make_throughput_row("`export`", time, Some(memory)));
    let (time, memory) =
        measure_time_and_memory(build_sortie_command(&imported_store, &["import", "bundle"]));
    rows.push(make_throughput_row("`import`", time, Some(memory)));
    rows
}

pub fn run_benchmarks() -> Vec<Row> {
    CASE_COUNTS
        .iter()
        .flat_map(|&case_count| {
            PARTITION_KINDS
                .iter()
                .flat_map(move |(kind, partition)| measure_store(kind, partition, case_count))
        })
        .collect()
}
