//! `sortie check`: validates a plan and previews its partitions.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::{Exit, Globals, output};
use crate::design::paths::PathDesign;
use crate::evidence::compute_required_sample_count;
use crate::model::error::Result;
use crate::model::observation::Expected;
use crate::model::seed::Seed;
use crate::model::value::{Kind, Value, Values};
use crate::plan::{Plan, SampleSizeRule, Warning};
use crate::report::format::{self, format_count, format_percent};
use crate::report::{Cell, Table};
use crate::unicode::{display, escape_and_truncate};

/// The maximum width of a previewed value, in terminal columns.
const MAX_VALUE_WIDTH: usize = 20;

/// Validate a plan and preview its partitions, without running anything
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie check plan.toml
  sortie check plan.toml --strict --json")]
pub struct Args {
    /// The plan file
    plan: PathBuf,
    /// The number of values to show per partition
    #[arg(short = 'n', value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u64).range(..=1000))]
    value_count: u64,
    /// Show the first values that a run with this seed generates
    #[arg(long, default_value = "0")]
    seed: Seed,
    /// Exit 1 if there is a gap, an overlap or another warning
    #[arg(long)]
    strict: bool,
}

#[derive(Serialize)]
struct Preview<'a> {
    plan: &'a str,
    baseline: Values,
    partitions: Vec<PartitionPreview<'a>>,
    /// The number of random samples that the goal requires, summed over all partitions.
    #[serde(rename = "samples")]
    sample_count: u64,
    #[serde(rename = "condition_cases")]
    condition_case_count: Option<usize>,
    #[serde(rename = "paths")]
    path_count: Option<usize>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct PartitionPreview<'a> {
    name: &'a str,
    expected: Expected,
    /// `None` if the population size cannot be computed exactly.
    population: Option<u128>,
    #[serde(rename = "population_in_words")]
    population_text: String,
    #[serde(rename = "samples")]
    sample_count: u64,
    #[serde(rename = "static")]
    static_count: usize,
    values: Vec<Value>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let plan = Plan::load(&args.plan)?;
    let partitions: Vec<PartitionPreview> = (0..plan.partitions.len())
        .map(|index| build_partition_preview(&plan, index, &args))
        .try_collect()?;
    let cases =
        plan.conditions.expression().map(|_| plan.as_case_builder().build_condition_cases(0));
    let paths = plan.graph.as_ref().map(|graph_spec| {
        PathDesign::new(graph_spec.graph.clone(), graph_spec.criterion)?.generate_paths()
    });
    let preview = Preview {
        plan: &plan.metadata.name,
        baseline: plan.baseline.values().clone(),
        sample_count: partitions.iter().map(|partition| partition.sample_count).sum(),
        partitions,
        condition_case_count: cases.transpose()?.map(|cases| cases.len()),
        path_count: paths.transpose()?.map(|paths| paths.len()),
        warnings: plan.as_linter().list_warnings(),
    };
    if globals.json {
        output::print_json(&preview)?;
    } else {
        output::print_stdout(format_preview(&plan, &preview))?;
    }
    Ok(if args.strict && !preview.warnings.is_empty() { Exit::Failures } else { Exit::Success })
}

fn build_partition_preview<'a>(
    plan: &'a Plan,
    partition_index: usize,
    args: &Args,
) -> Result<PartitionPreview<'a>> {
    let partition = &plan.partitions[partition_index];
    let (domain, population_size) = (&partition.domain, partition.domain.deck_size());
    let value_count = population_size.map_or(args.value_count, |population_size| {
        population_size.min(args.value_count.into()) as u64
    });
    let mut sampler = domain.dealer(args.seed.key, &partition.name);
    let draw_value = |index| sampler.draw(args.seed.start + index).map(|sample| sample.value);
    let values = (0..value_count).map(draw_value).collect::<Result<_>>();
    let is_sampled = plan.baseline.is_reachable(partition_index) && !partition.is_static_only();
    Ok(PartitionPreview {
        name: &partition.name,
        expected: partition.expectation.expected,
        population: domain.compute_population().to_exact_count(),
        population_text: domain.compute_population().to_string(),
        sample_count: if is_sampled {
            compute_required_sample_count(&plan.goal, population_size)
        } else {
            0
        },
        static_count: partition.static_values.len(),
        values: values.map_err(|error| error.with_context(&partition.name))?,
    })
}

fn format_preview(plan: &Plan, preview: &Preview) -> String {
    let format_entry = |(name, value): (&str, Option<&Value>)| {
        Some(format!("{} = {}", display(name), format::format_value(value?, MAX_VALUE_WIDTH)))
    };
    let goal_text = match plan.goal.sample_size_rule {
        SampleSizeRule::FailureRate(rate) => format!("under {} failing", format_percent(rate)),
        SampleSizeRule::Margin(margin) => format!("a margin of {}", format_percent(margin)),
    };
    let target = plan.target.as_ref().map_or("none (manual testing)".into(), |target| {
        display(target.description().lines().next().unwrap_or_default())
    });
    let mut lines = vec![
        format!("Plan      {}", display(&plan.metadata.name)),
        format!("Target    {target}"),
        format!("Baseline  {}", preview.baseline.iter().filter_map(format_entry).join(", ")),
        format!(
            "Goal      {goal_text} in each partition, at {} confidence: {}",
            format_percent(plan.goal.confidence),
            format_count(preview.sample_count, "sample")
        ),
    ];
    lines.extend(
        preview
            .condition_case_count
            .map(|case_count| format!("Rule      {}", format_count(case_count as u64, "case"))),
    );
    lines.extend(
        preview
            .path_count
            .map(|path_count| format!("Graph     {}", format_count(path_count as u64, "path"))),
    );
    lines.extend([String::new(), build_table(&preview.partitions).to_string(), String::new()]);
    lines.extend(
        preview.warnings.iter().map(|warning| {
            format!("{}: {}", warning.kind, output::escape_controls(&warning.message))
        }),
    );
    lines.push(match preview.warnings.len() {
        0 => "The plan is valid.".into(),
        warning_count => {
            format!("The plan is valid, with {}.", format_count(warning_count as u64, "warning"))
        }
    });
    lines.join("\n")
}

fn format_value(value: &Value) -> String {
    let escaped_text = escape_and_truncate(value.bytes(), MAX_VALUE_WIDTH);
    if value.kind() == Kind::Text { format!("\"{escaped_text}\"") } else { escaped_text }
}

fn build_table(partitions: &[PartitionPreview]) -> Table {
    let build_row = |partition: &PartitionPreview| {
        [
            partition.name.into(),
            Cell::from_escaped(partition.expected),
            Cell::from_escaped(&partition.population_text),
            partition.sample_count.into(),
            if partition.static_count == 0 {
                Cell::default()
            } else {
                (partition.static_count as u64).into()
            },
            Cell::from_escaped(partition.values.iter().map(format_value).join(", ")),
        ]
    };
    let headings = ["partition", "expect", "population", "samples", "static", "values"];
    Table::new("Partitions", headings, partitions.iter().map(build_row)).remove_columns(&[])
}
