//! `sortie gen`: generates test data without a target or a store.

mod format;
mod names;
mod records;
mod selection;
mod workbook;

use std::path::PathBuf;

use itertools::Itertools;
use strum::VariantArray;

use super::destination::{Content, Destination};
use super::text_flags::TextFlags;
use super::{Exit, Globals, output};
use crate::generate::{self, DEFAULT_FIELD_NAME};
use crate::model::error::{Error, Result};
use crate::model::seed::Seed;
use crate::model::string_enum;
use crate::model::value::{Value, Values};
use crate::plan::Plan;
pub use format::{RowFormat, RowWriter};
use names::Section;
use records::RecordGenerator;
use selection::PartitionSelection;

/// Generate seeded test data: strings, or the records of a plan
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie gen -n 5 --script Greek,Han --length 1..20
  sortie gen --style counterstring --length 256
  sortie gen --only boundary --script ascii --length 1..40 --format jsonl
  sortie gen signup.toml -n 1000 -o people.csv
  sortie gen signup.toml -n 20 --partition age.minor --seed 7
  sortie gen --list groups")]
pub struct Args {
    /// A plan file. Each row is then a valid record, with a generated value in every field
    #[arg(conflicts_with = "TextFlags")]
    plan: Option<PathBuf>,
    /// The number of rows to write [default: 1, or all with --only]
    #[arg(short = 'n', value_name = "N")]
    row_count: Option<u64>,
    /// The seed, to reproduce earlier data [default: a new seed, printed on stderr]
    #[arg(long, value_name = "N[@START]")]
    seed: Option<Seed>,
    /// The output format [default: from the extension of -o, else lines for one field and jsonl for
    /// several]
    #[arg(long)]
    format: Option<RowFormat>,
    /// Write to a file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Take a field's values from these partitions, accepted or not
    #[arg(long, value_name = "FIELD.PARTITION,…", value_delimiter = ',', requires = "plan")]
    partition: Vec<String>,
    /// Write the cases of these origins [default: random]
    #[arg(long, value_name = "ORIGIN,…", value_delimiter = ',')]
    only: Vec<OriginFilter>,
    /// List the names that --script accepts, and the catalogue of problem values
    #[arg(long, value_name = "SECTION", num_args = 0..=1, conflicts_with_all = ["plan", "TextFlags", "row_count", "output", "format", "only"])]
    list: Option<Option<Section>>,
    #[command(flatten)]
    text: TextFlags,
}

string_enum! {
    /// The case origins that can be generated without a target.
    #[derive(clap::ValueEnum)]
    enum OriginFilter {
        /// Random samples (the default)
        Random,
        /// The known-good case
        Baseline,
        /// The boundary values of each partition, and the known problem values that it contains
        Boundary,
        /// The plan's static values
        Static,
    }
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    match (args.list, &args.plan) {
        (Some(Some(section)), _) => names::print_sections(&[section], globals.json)?,
        (Some(None), _) => names::print_sections(Section::VARIANTS, globals.json)?,
        (None, Some(path)) => args.write_records(&Plan::load(path)?, globals)?,
        (None, None) => args.write_text(globals)?,
    }
    Ok(Exit::Success)
}

impl Args {
    fn write_text(&self, globals: &Globals) -> Result<()> {
        let domain = self.text.to_spec().unwrap_or_default().domain()?;
        let field: std::sync::Arc<str> = DEFAULT_FIELD_NAME.into();
        let build_row = |value: Value| Values::from_iter([(field.clone(), Some(value))]);
        if self.is_random()? {
            let seed = self.resolve_seed()?;
            let mut sampler = domain.dealer(seed.key, generate::DEFAULT_PARTITION_NAME);
            return self.write_rows(
                None,
                (seed.start..).map(|case_index| Ok(build_row(sampler.draw(case_index)?.value))),
                globals,
            );
        }
        let mut values = Vec::new();
        for origin in self.only.iter().unique() {
            match origin {
                OriginFilter::Baseline => values.push(domain.find_simplest_value()?),
                OriginFilter::Boundary => values.extend(
                    domain.list_boundary_values().into_iter().chain(domain.list_problem_values()),
                ),
                OriginFilter::Random | OriginFilter::Static => {}
            }
        }
        self.write_rows(None, values.into_iter().map(build_row).map(Ok), globals)
    }

    fn write_records(&self, plan: &Plan, globals: &Globals) -> Result<()> {
        let selection = PartitionSelection::new(plan, &self.partition)?;
        if self.is_random()? {
            let seed = self.resolve_seed()?;
            let mut generator = RecordGenerator::new(&selection, seed.key)?;
            return self.write_rows(
                Some(plan),
                (seed.start..).map(|row_index| generator.generate_row(row_index)),
                globals,
            );
        }
        let baseline =
            self.only.contains(&OriginFilter::Baseline).then(|| Ok(plan.baseline.values().clone()));
        let reachable_indexes = selection
            .list_focus_partitions()
            .into_iter()
            .filter(|&partition_index| plan.baseline.is_reachable(partition_index));
        let fixed_values = reachable_indexes.flat_map(|partition_index| {
            let (partition, mut values) = (&plan.partitions[partition_index], Vec::new());
            if self.only.contains(&OriginFilter::Boundary) {
                values.extend(
                    partition
                        .domain
                        .list_boundary_values()
                        .into_iter()
                        .chain(partition.domain.list_problem_values()),
                );
            }
            if self.only.contains(&OriginFilter::Static) {
                values.extend(partition.static_values.iter().cloned());
            }
            values.into_iter().map(move |value| (partition_index, value))
        });
        let rows = fixed_values.zip(0..).map(|((partition_index, value), nonce)| {
            plan.as_case_builder().build_focus_values(partition_index, value, nonce)
        });
        self.write_rows(Some(plan), baseline.into_iter().chain(rows), globals)
    }

    fn is_random(&self) -> Result<bool> {
        let is_random = self.only.iter().all(|origin| *origin == OriginFilter::Random);
        if !is_random && self.only.contains(&OriginFilter::Random) {
            return Err(Error::new("--only cannot combine `random` with other origins")
                .with_help("run `sortie gen` separately for `random`"));
        }
        Ok(is_random)
    }

    fn resolve_seed(&self) -> Result<Seed> {
        self.seed.map_or_else(
            || {
                Seed::generate_random()
                    .inspect(|seed| output::print_stderr(format_args!("seed {seed}")))
            },
            Ok,
        )
    }

    fn write_rows(
        &self,
        plan: Option<&Plan>,
        rows: impl Iterator<Item = Result<Values>>,
        globals: &Globals,
    ) -> Result<()> {
        let fields = plan.map_or(vec![DEFAULT_FIELD_NAME], |plan| {
            plan.fields.iter().map(|field| field.name.as_str()).collect()
        });
        let default_format = if fields.len() == 1 { RowFormat::Lines } else { RowFormat::Jsonl };
        let infer_format = || {
            globals
                .json
                .then_some(RowFormat::Jsonl)
                .or_else(|| RowFormat::from_extension(self.output.as_deref()?))
        };
        let format = self.format.or_else(infer_format).unwrap_or(default_format);
        if format == RowFormat::Xlsx
            && self.row_count.is_some_and(|count| count > workbook::MAX_ROWS)
        {
            return Err(Error::new(format!(
                "a workbook supports at most {} rows",
                workbook::MAX_ROWS
            ))
            .with_help("use --format csv"));
        }
        let max_rows = self.row_count.unwrap_or(if self.is_random()? { 1 } else { u64::MAX });
        let destination =
            self.output.as_ref().map(|path| Destination::new(path, Content::Data(plan)));
        let destination = destination.transpose()?;
        let file = destination.as_ref().map(Destination::open_file).transpose()?;
        let mut writer = RowWriter::open_output(format, &fields, file)?;
        (0..max_rows).zip(rows).try_for_each(|(_, row)| writer.write_row(&row?))?;
        writer.finish_output()?;
        destination.map_or(Ok(()), Destination::finish_writing)
    }
}
