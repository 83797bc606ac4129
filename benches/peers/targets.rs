//! Compares complete runs against a command and a worker with `xargs` and Hypothesis.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::measure::{Row, SORTIE, measure_median_time, run_command_silently};

const COMMAND_CASE_COUNT: usize = 3_000;
const WORKER_CASE_COUNT: usize = 300_000;
const LONG_RUN_CASE_COUNT: usize = 5_000_000;

pub fn run_benchmarks() -> Vec<Row> {
    vec![
        measure_command_target(1),
        measure_command_target(2),
        measure_worker_target(),
        measure_memory_growth(),
    ]
}

/// Creates a directory with a plan for `target`, whose only field is text of 1 to 20 characters.
fn create_plan_directory(target: &str) -> TempDir {
    let directory = TempDir::new().unwrap();
    let field = r#"fields.value.partitions.any.text = { length = "1..20" }"#;
    fs::write(directory.path().join("plan.toml"), format!("{field}\n[target]\n{target}")).unwrap();
    directory
}

fn get_python_program() -> String {
    std::env::var("PYTHON").unwrap_or_else(|_| "python3".into())
}

fn create_worker_plan_directory() -> TempDir {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/targets_worker.py");
    create_plan_directory(&format!(
        "worker = [{:?}, {script:?}]\necho = 'value'",
        get_python_program()
    ))
}

/// Deletes the store in `directory`, and builds a command that runs `case_count` random cases.
fn prepare_run_command(directory: &TempDir, case_count: usize, job_count: usize) -> Command {
    let store = directory.path().join("store");
    if store.exists() {
        fs::remove_dir_all(&store).unwrap();
    }
    let mut command = Command::new(SORTIE);
    command.current_dir(directory.path()).env("SORTIE_STORE", store.join("sortie.db"));
    command.args(["run", "plan.toml", "--only", "random", "--seed", "1"]);
    command.args(["-n", &case_count.to_string(), "--jobs", &job_count.to_string()]);
    command
}

fn compute_rate(case_count: usize, time: Duration) -> f64 {
    case_count as f64 / time.as_secs_f64()
}

fn make_comparison_row(
    job: String,
    sortie_rate: f64,
    peer: &str,
    peer_rate: f64,
    target_ratio: f64,
) -> Row {
    Row {
        job,
        sortie: format!("{sortie_rate:.0} cases/s ({:.2}x)", sortie_rate / peer_rate),
        peer: format!("{peer}: {peer_rate:.0} cases/s"),
        target: format!("{target_ratio}x"),
        meets_target: sortie_rate >= target_ratio * peer_rate,
    }
}

fn measure_command_target(job_count: usize) -> Row {
    let directory = create_plan_directory("command = ['true', '{value}']");
    let sortie_time = measure_median_time(3, || {
        run_command_silently(&mut prepare_run_command(&directory, COMMAND_CASE_COUNT, job_count))
    });
    let input_path = directory.path().join("words");
    fs::write(&input_path, "word\n".repeat(COMMAND_CASE_COUNT)).unwrap();
    let peer_time = measure_median_time(3, || {
        let arguments = ["-n", "1", "-P", &job_count.to_string(), "true"];
        run_command_silently(
            Command::new("xargs").args(arguments).stdin(File::open(&input_path).unwrap()),
        );
    });
    let job = format!("Run and record `true` as a command, --jobs {job_count}");
    make_comparison_row(
        job,
        compute_rate(COMMAND_CASE_COUNT, sortie_time),
        "xargs",
        compute_rate(COMMAND_CASE_COUNT, peer_time),
        0.9,
    )
}

fn measure_worker_target() -> Row {
    let directory = create_worker_plan_directory();
    let sortie_time = measure_median_time(3, || {
        run_command_silently(&mut prepare_run_command(&directory, WORKER_CASE_COUNT, 1))
    });
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/targets_hypothesis.py");
    let peer_output = Command::new(get_python_program())
        .arg(script)
        .current_dir(directory.path())
        .output()
        .unwrap();
    assert!(peer_output.status.success(), "set PYTHON to a Python that has Hypothesis");
    let peer_rate = String::from_utf8_lossy(&peer_output.stdout).trim().parse().unwrap();
    let job = "Run and record cases through a Python worker".into();
    make_comparison_row(
        job,
        compute_rate(WORKER_CASE_COUNT, sortie_time),
        "Hypothesis, in one process",
        peer_rate,
        20.0,
    )
}

/// Returns the peak resident memory (`VmHWM`) of the sortie process, in MiB, over `case_count`
/// cases.
fn measure_peak_memory(case_count: usize) -> f64 {
    let directory = create_worker_plan_directory();
    let mut command = prepare_run_command(&directory, case_count, 1);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let mut peak_kib = 0.0;
    while child.try_wait().unwrap().is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
        peak_kib = line
            .and_then(|line| line.trim_end_matches("kB").trim().parse().ok())
            .unwrap_or(peak_kib);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(child.wait().unwrap().success());
    peak_kib / 1024.0
}

fn measure_memory_growth() -> Row {
    let short_run_mib = measure_peak_memory(LONG_RUN_CASE_COUNT / 10);
    let start_time = Instant::now();
    let long_run_mib = measure_peak_memory(LONG_RUN_CASE_COUNT);
    Row {
        job: "Peak memory over 5 million cases".into(),
        sortie: format!(
            "{long_run_mib:.0} MiB in {:.0?} ({short_run_mib:.0} MiB over a tenth as many)",
            start_time.elapsed()
        ),
        peer: String::new(),
        target: "flat: at most 1.2x".into(),
        meets_target: long_run_mib <= 1.2 * short_run_mib,
    }
}
