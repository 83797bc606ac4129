//! Compares `combine` with the native PICT at `PICT`, on the models in the directory `MODELS`.
//!
//! `reference.tsv` in `MODELS` lists each model and strength, with the best published size. Times
//! are user plus system CPU time of the whole process. The two programs alternate, so that both run
//! under the same machine load. With `HIGH_EFFORT` set, the real models are also run at `--effort
//! high`, for up to a minute each.

use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use crate::measure::{Row, SORTIE};

/// One line of `reference.tsv`.
struct Job {
    name: String,
    file: PathBuf,
    strength: String,
    /// False if PICT takes more than a minute.
    pict_finishes: bool,
    best_published_row_count: Option<usize>,
}

#[derive(Clone, Copy)]
struct Measurement {
    row_count: usize,
    seconds: f64,
}

impl Job {
    fn load_jobs(directory: &Path) -> Vec<Self> {
        let table = std::fs::read_to_string(directory.join("reference.tsv")).unwrap();
        let parse_job = |line: &str| {
            let cells: Vec<&str> = line.split('\t').collect();
            Self {
                name: cells[0].into(),
                file: directory.join(format!("{}.pict", cells[0])),
                strength: cells[1].into(),
                pict_finishes: !cells[2].is_empty(),
                best_published_row_count: cells[6].parse().ok(),
            }
        };
        table.lines().skip(1).map(parse_job).collect()
    }

    /// Returns false for a synthetic model, whose name starts with a parameter size.
    fn is_real_model(&self) -> bool {
        !self.name.starts_with(|c: char| c.is_ascii_digit())
    }

    /// Returns the row count and the median time of each command. A slow command runs only once.
    fn measure_commands<const N: usize>(&self, commands: [Command; N]) -> [Measurement; N] {
        const REPETITION_COUNT: usize = 15;
        const SLOW_SECONDS: f64 = 0.5;
        let mut runs = commands.map(|command| (command, Vec::<Measurement>::new()));
        for (command, _) in &mut runs {
            command.arg(&self.file).arg(format!("/o:{}", self.strength));
        }
        for _ in 0..REPETITION_COUNT {
            for (command, runs) in &mut runs {
                if runs.first().is_none_or(|first_run| first_run.seconds < SLOW_SECONDS) {
                    runs.push(measure_command_once(command));
                }
            }
        }
        runs.map(|(command, mut runs)| {
            runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
            let run = runs[runs.len() / 2];
            eprintln!("{:6} rows {:9.4} s  {command:?}", run.row_count, run.seconds);
            run
        })
    }
}

fn build_sortie_command(effort: &str) -> Command {
    let mut command = Command::new(SORTIE);
    command.args(["combine", "--effort", effort]);
    command
}

fn measure_command_once(command: &mut Command) -> Measurement {
    let read_cpu_microseconds = || {
        let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (usage.user_time() + usage.system_time()).num_microseconds()
    };
    let start_microseconds = read_cpu_microseconds();
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    let row_count = output.stdout.iter().filter(|&&byte| byte == b'\n').count() - 1;
    Measurement { row_count, seconds: (read_cpu_microseconds() - start_microseconds) as f64 / 1e6 }
}

pub fn run_benchmarks() -> Vec<Row> {
    let Some(directory) = std::env::var_os("MODELS") else {
        eprintln!("combine: skipped because MODELS is not set to the model directory");
        return Vec::new();
    };
    let jobs = Job::load_jobs(Path::new(&directory));
    let mut rows: Vec<Row> =
        jobs.iter().filter(|job| !job.pict_finishes).map(measure_sortie_only).collect();
    match std::env::var_os("PICT") {
        Some(pict) => rows.extend(compare_jobs_with_pict(&jobs, Path::new(&pict))),
        None => eprintln!("combine: comparison skipped because PICT is not set to the PICT binary"),
    }
    if std::env::var_os("HIGH_EFFORT").is_some() {
        rows.push(measure_high_effort_jobs(&jobs));
    }
    rows
}

fn measure_sortie_only(job: &Job) -> Row {
    let [Measurement { row_count, seconds }] =
        job.measure_commands([build_sortie_command("normal")]);
    Row {
        job: format!("combine: {} at strength {}", job.name, job.strength),
        sortie: format!("{row_count} rows in {seconds:.1} s"),
        peer: String::new(),
        target: "10 s".into(),
        meets_target: seconds <= 10.0,
    }
}

fn compare_jobs_with_pict(jobs: &[Job], pict: &Path) -> [Row; 3] {
    let measure_both_programs = |job: &Job| {
        job.measure_commands([build_sortie_command("normal"), Command::new(pict)]).into()
    };
    let runs: Vec<(Measurement, Measurement)> =
        jobs.iter().filter(|job| job.pict_finishes).map(measure_both_programs).collect();
    let size_ratios: Vec<f64> =
        runs.iter().map(|(sortie, pict)| sortie.row_count as f64 / pict.row_count as f64).collect();
    let compute_time_ratio =
        |(sortie, pict): &(Measurement, Measurement)| sortie.seconds / pict.seconds;
    let slow_time_ratios: Vec<f64> =
        runs.iter().filter(|(_, pict)| pict.seconds > 0.05).map(compute_time_ratio).collect();
    let compute_geometric_mean = |ratios: &[f64]| {
        (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
    };
    let find_maximum = |ratios: &[f64]| ratios.iter().copied().fold(0.0, f64::max);
    let make_row =
        |label: &str, ratios: &[f64], summarize: &dyn Fn(&[f64]) -> f64, target: f64| Row {
            job: format!("combine: {label} ({} runs)", ratios.len()),
            sortie: format!("{:.3}x", summarize(ratios)),
            peer: "PICT 1x".into(),
            target: format!("{target}x"),
            meets_target: summarize(ratios) <= target,
        };
    [
        make_row("rows, geometric mean", &size_ratios, &compute_geometric_mean, 0.85),
        make_row("rows, worst", &size_ratios, &find_maximum, 1.0),
        make_row(
            "CPU time, worst where PICT needs over 50 ms",
            &slow_time_ratios,
            &find_maximum,
            0.5,
        ),
    ]
}

fn measure_high_effort_jobs(jobs: &[Job]) -> Row {
    let measure_job = |job: &Job| {
        job.best_published_row_count.map(|best_row_count| {
            (job.measure_commands([build_sortie_command("high")])[0], best_row_count)
        })
    };
    let runs: Vec<(Measurement, usize)> =
        jobs.iter().filter(|job| job.is_real_model()).filter_map(measure_job).collect();
    let total_row_count: usize = runs.iter().map(|(run, _)| run.row_count).sum();
    let best_row_count: usize = runs.iter().map(|(_, best_row_count)| best_row_count).sum();
    let max_seconds = runs.iter().map(|(run, _)| run.seconds).fold(0.0, f64::max);
    Row {
        job: format!("combine --effort high: rows of the real models ({} runs)", runs.len()),
        sortie: format!("{total_row_count}, in at most {max_seconds:.0} s each"),
        peer: format!("best published {best_row_count}"),
        target: "within 3%".into(),
        meets_target: total_row_count * 100 <= best_row_count * 103,
    }
}
