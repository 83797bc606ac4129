//! Defines the flags that are shared by the commands that record a session.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use crate::generate::TextSpec;
use crate::model::provenance::Origin;

use crate::model::error::{Error, Result};
use crate::model::job::{Options, Shard};
use crate::model::observation::Expected;
use crate::model::seed::Seed;
use crate::plan::{Plan, TargetTable};

/// Returns a parser for the variant names of the enum `T`, which also lists them in the help.
pub fn build_enum_parser<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + std::str::FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

pub fn parse_duration(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration
        .filter(|duration| !duration.is_zero() && duration.as_secs() <= 366 * 24 * 3600)
        .ok_or_else(|| {
            Error::new("expected a positive duration of at most one year, such as 500ms, 5s or 10m")
        })
}

/// The flags that select the cases to generate.
#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Cases")]
pub struct CaseFlags {
    /// N, or N@START to begin at case START [default: continue from the plan's last session]
    #[arg(long)]
    pub seed: Option<Seed>,
    /// Random samples per partition [default: as many as the goal requires]
    #[arg(short = 'n', long, value_name = "N")]
    pub samples: Option<u64>,
    /// Generate only cases of these origins; `replay` is the recheck of findings
    #[arg(long, value_name = "ORIGIN,…", value_delimiter = ',', ignore_case = true, value_parser = build_enum_parser::<Origin>())]
    pub only: Vec<Origin>,
}

impl CaseFlags {
    pub fn into_options(self) -> Options {
        Options {
            seed: self.seed,
            sample_count: self.samples,
            origins: self.only,
            ..Options::default()
        }
    }
}

/// The flag that sets the number of concurrent cases.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct JobsFlag {
    /// The number of concurrent cases; leave it at 1 if the target is stateful
    #[arg(short, long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=crate::target::MAX_JOBS as i64))]
    jobs: u16,
}

impl JobsFlag {
    pub fn get_job_count(&self) -> usize {
        self.jobs.into()
    }
}

/// The flags that set the concurrency, case timeout and build label.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct ExecutionFlags {
    #[command(flatten)]
    pub jobs: JobsFlag,
    /// The timeout for one case, such as 500ms or 5s
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// The build under test; evidence is combined across the sessions of one build
    #[arg(long, value_name = "LABEL")]
    build: Option<String>,
}

impl ExecutionFlags {
    /// Returns `options` with the values of these flags applied.
    pub fn apply_to_options(&self, options: Options) -> Options {
        Options { build: self.build.clone(), timeout: self.timeout, ..options }
    }
}

/// The flags that set the charter and stop conditions of a new session.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct SessionFlags {
    #[command(flatten)]
    execution: ExecutionFlags,
    /// The goal of the session; overrides the plan's charter
    #[arg(long, value_name = "TEXT")]
    charter: Option<String>,
    /// Stop generating cases after this duration, such as 90s or 10m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    time: Option<Duration>,
    /// Stop at the first failure that is not a known one
    #[arg(long)]
    fail_fast: bool,
    /// Record new failures without minimizing them
    #[arg(long)]
    no_isolate: bool,
}

impl SessionFlags {
    pub fn get_job_count(&self) -> usize {
        self.execution.jobs.get_job_count()
    }

    /// Returns `options` with the values of these flags applied.
    pub fn apply_to_options(&self, options: Options) -> Options {
        Options {
            charter: self.charter.clone(),
            time_limit: self.time,
            stop_at_first_failure: self.fail_fast,
            no_isolation: self.no_isolate,
            ..self.execution.apply_to_options(options)
        }
    }
}

/// The flag that selects one shard of a distributed run.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Cases")]
pub struct ShardFlag {
    /// Run shard K of N; use the same seed and build for every shard
    #[arg(long, value_name = "K/N", requires = "seed")]
    pub shard: Option<Shard>,
}

/// The target command after `--`, and its flags.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "A command as the target")]
pub struct CommandFlags {
    /// The command must print the value back, byte for byte
    #[arg(long, requires = "command")]
    echo: bool,
    /// The command prints one line break after the value
    #[arg(long, requires = "echo")]
    newline: bool,
    /// The expected result for every value [default: accept]
    #[arg(long, requires = "command", ignore_case = true, value_parser = build_enum_parser::<Expected>())]
    expect: Option<Expected>,
    /// The command to test; it receives the value on standard input, or in place of a `{value}`
    /// argument
    #[arg(last = true, value_name = "CMD")]
    command: Vec<String>,
}

impl CommandFlags {
    /// The argument ids that conflict with a plan argument. All are listed, because clap skips a
    /// `requires` check if the required argument conflicts with another, and the flag would be
    /// silently ignored.
    pub const ARGUMENT_IDS: [&str; 4] = ["command", "echo", "newline", "expect"];

    pub fn build_target(&self) -> Option<TargetTable> {
        let build_spec = || TargetTable {
            newline: self.newline,
            ..TargetTable::from_command(self.command.clone(), self.echo)
        };
        (!self.command.is_empty()).then(build_spec)
    }

    /// Builds a single-field plan that sends `text` to the command, or all of Unicode if `text` is
    /// `None`.
    pub fn build_plan(&self, text: Option<&TextSpec>) -> Result<Plan> {
        let target = self.build_target().ok_or_else(|| {
            Error::new("no target is specified")
                .with_help("pass a plan file, or a command after `--`")
        })?;
        Plan::from_command_line(
            text,
            &target,
            self.expect.unwrap_or_default(),
            &std::env::current_dir()?,
        )
    }
}
