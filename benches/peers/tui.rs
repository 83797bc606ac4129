//! Measures the TUI in a pseudo-terminal, with five million stored cases and a run in progress.

#[allow(dead_code)]
#[path = "../../tests/features/terminal.rs"]
mod terminal;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::measure::{Row, SORTIE, run_command_silently};
use terminal::Terminal;

const CASE_COUNT: u64 = 5_000_000;
const TERMINAL_SIZE: (u16, u16) = (120, 40);
const KEY_COUNT: u32 = 500;
/// The interval between key presses, chosen so that they arrive at every phase of the commit cycle.
const KEY_INTERVAL: Duration = Duration::from_millis(13);
const IDLE_DURATION: Duration = Duration::from_secs(10);

const FIELDS: &str = r#"
fields.name.partitions.any = { text = { chars = "[a-z]", length = "1..20" } }
fields.age.choices = ["30"]
"#;

fn build_sortie_command(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(SORTIE);
    command
        .args(arguments.split(' '))
        .current_dir(directory)
        .env("SORTIE_STORE", directory.join("sortie.db"));
    command
}

fn make_row(job: &str, time: Duration, target_ms: u64) -> Row {
    Row {
        job: format!("TUI: {job}"),
        sortie: format!("{:.1} ms", time.as_secs_f64() * 1e3),
        peer: String::new(),
        target: format!("{target_ms} ms"),
        meets_target: time <= Duration::from_millis(target_ms),
    }
}

fn compute_percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// Returns the 99th percentile of the time from a key press until its expected text is displayed.
fn measure_latency(
    terminal: &mut Terminal,
    make_step: impl Fn(u32) -> (&'static str, String),
) -> Duration {
    let measure_step = |(keys, expected_text): (&str, String)| {
        std::thread::sleep(KEY_INTERVAL);
        let start_time = Instant::now();
        terminal.send_keys(keys).wait_for_text(&expected_text);
        start_time.elapsed()
    };
    compute_percentile((1..=KEY_COUNT).map(make_step).map(measure_step).collect(), 99)
}

fn measure_startup(directory: &Path) -> Vec<Row> {
    let measure_launch = |_| {
        let start_time = Instant::now();
        let mut terminal =
            Terminal::start(build_sortie_command(directory, "open manual.toml"), TERMINAL_SIZE);
        terminal.wait_for_text("1 Session");
        let frame_time = start_time.elapsed();
        terminal.wait_for_text("Case 0 ");
        (frame_time, start_time.elapsed())
    };
    let (frame_times, case_times) = (0..21).map(measure_launch).unzip();
    vec![
        make_row("first frame, median", compute_percentile(frame_times, 50), 50),
        make_row("first case of a new session, median", compute_percentile(case_times, 50), 50),
    ]
}

fn measure_verdict_latency(directory: &Path) -> Duration {
    let mut terminal = Terminal::start(
        build_sortie_command(directory, "open manual.toml --only random"),
        TERMINAL_SIZE,
    );
    measure_latency(terminal.wait_for_text("Case 0 "), |key_number| {
        ("a", format!("╭ Case {key_number} "))
    })
}

fn measure_latency_during_run(directory: &Path) -> Vec<Row> {
    let mut terminal = Terminal::start(
        build_sortie_command(directory, "open run.toml --only random -n 100000000"),
        TERMINAL_SIZE,
    );
    terminal.wait_for_text(" left");
    let screens =
        [("1", "Partitions"), ("2", "Settings"), ("3", "Code points"), ("4", "Findings of")];
    let switch_latency = measure_latency(&mut terminal, |key_number| {
        (screens[key_number as usize % 4].0, screens[key_number as usize % 4].1.into())
    });
    terminal.send_keys("3").paste_text(&"aé漢😀".repeat(25_000)).wait_for_text("1 of 100,000");
    let scroll_latency = measure_latency(&mut terminal, |key_number| {
        ("j", format!(" {} of 100,000", key_number + 1))
    });
    terminal.send_keys("q").wait_for_exit();
    vec![
        make_row("key to another screen during a run, p99", switch_latency, 16),
        make_row("scrolling 100,000 characters during a run, p99", scroll_latency, 16),
    ]
}

/// Measures the CPU usage of an idle TUI, from the Linux `schedstat` file of each thread.
fn measure_idle_cpu(directory: &Path) -> Option<Row> {
    let mut terminal =
        Terminal::start(build_sortie_command(directory, "open manual.toml"), TERMINAL_SIZE);
    let task_directory = format!("/proc/{}/task", terminal.wait_for_text("Case 0 ").get_pid());
    let read_cpu_nanoseconds = || -> Option<u64> {
        let files = std::fs::read_dir(&task_directory)
            .ok()?
            .flatten()
            .map(|thread| thread.path().join("schedstat"));
        files
            .map(|file| std::fs::read_to_string(file).ok()?.split(' ').next()?.parse::<u64>().ok())
            .sum()
    };
    std::thread::sleep(Duration::from_secs(2));
    let start_nanoseconds = read_cpu_nanoseconds()?;
    std::thread::sleep(IDLE_DURATION);
    let percent = (read_cpu_nanoseconds()? - start_nanoseconds) as f64
        / IDLE_DURATION.as_nanos() as f64
        * 100.0;
    let (job, sortie) = ("TUI: CPU while idle".into(), format!("{percent:.2}% of a core"));
    Some(Row {
        job,
        sortie,
        peer: String::new(),
        target: "0.1%".into(),
        meets_target: percent <= 0.1,
    })
}

pub fn run_benchmarks() -> Vec<Row> {
    let temporary_directory = tempfile::tempdir().unwrap();
    let directory = temporary_directory.path();
    let run_plan = format!("build = 'v1'\ntarget.worker = [{SORTIE:?}, 'demo-service']{FIELDS}");
    std::fs::write(directory.join("run.toml"), run_plan).unwrap();
    std::fs::write(directory.join("manual.toml"), format!("build = 'v1'{FIELDS}")).unwrap();
    run_command_silently(&mut build_sortie_command(
        directory,
        &format!("run run.toml --only random -n {CASE_COUNT}"),
    ));

    let mut rows = measure_startup(directory);
    rows.push(make_row(
        "verdict to the next case, committed, p99",
        measure_verdict_latency(directory),
        16,
    ));
    rows.extend(measure_idle_cpu(directory));
    rows.extend(measure_latency_during_run(directory));
    let mut background_run =
        build_sortie_command(directory, "run run.toml --only random -n 100000000");
    let mut background_run =
        background_run.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    rows.push(make_row(
        "verdict to the next case while another process runs at full speed, p99",
        measure_verdict_latency(directory),
        16,
    ));
    background_run.kill().unwrap();
    background_run.wait().unwrap();
    rows
}
