//! `sortie combine`: generates or audits a covering array for a plan or a PICT model.

mod level_parser;
mod pict_args;
mod print;
mod row_formatter;
mod rows_file;
mod source;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::json;

use super::generate::RowFormat;
use super::{Exit, Globals, output};
use crate::design::covering::{self, CoveringArray, Effort, Model, TupleCoverage};
use crate::design::pict::{Flags, Order};
use crate::model::error::{Error, Result};
use crate::model::seed::Seed;
use crate::model::value::Values;
use crate::unicode::display;
use pict_args::PictArgs;
use row_formatter::RowFormatter;
use source::ModelSource;

/// The maximum number of items that [`print_list`] prints.
const MAX_LISTED_ITEMS: usize = 50;

/// Print a small set of rows that covers every pair of values, from a plan or a PICT model
#[derive(Debug, clap::Args)]
#[command(
    override_usage = "sortie combine [OPTIONS] <PLAN|MODEL> [PICT OPTIONS]",
    after_help = "PICT options, after the model:
  /o:N|max  Strength                      /e:FILE  Seeding rows
  /d:C      Value separator [default: ,]  /r[:N]   Seed; random without N
  /a:C      Alias separator [default: |]  /c       Case-sensitive model
  /n:C      Negative prefix [default: ~]  /s       Statistics instead of rows
  /f:json   PICT's JSON

Examples:
  sortie combine plan.toml
  sortie combine model.txt /o:3 --format csv
  sortie combine model.txt --audit tests.csv"
)]
pub struct Args {
    /// A plan if its name ends in .toml, else a model in PICT's language
    #[arg(value_name = "PLAN|MODEL")]
    file: PathBuf,
    #[command(flatten)]
    pict: PictArgs,
    /// How many parameters at a time to combine, from 1 to 6 [default: 2, or the plan's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    strength: Option<u8>,
    /// How long to search for fewer rows
    #[arg(long, value_enum, default_value_t)]
    effort: Effort,
    /// Select a different table with the same coverage [default: 0, or random with --values]
    #[arg(long)]
    seed: Option<Seed>,
    /// Measure the coverage of the tests in this CSV or TSV file, and print only the missing rows
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Fill each cell with a generated value instead of the partition name (plans only)
    #[arg(long)]
    values: bool,
    /// Use an output format of `gen` instead of tab-separated text
    #[arg(long, value_enum, conflicts_with = "json")]
    format: Option<RowFormat>,
}

impl Args {
    /// Parses the PICT options and merges in the equivalent long flags. Fails if an option is
    /// passed in both forms.
    fn resolve_flags(&self) -> Result<Flags> {
        let mut flags = Flags::parse(&self.pict.0)?;
        let make_conflict_error = |long_flag, pict_option| {
            Error::new(format!("pass either {long_flag} or {pict_option}, not both"))
        };
        if self.strength.is_some() && flags.order.is_some() {
            return Err(make_conflict_error("--strength", "/o"));
        }
        if self.seed.is_some() && flags.seed.is_some() {
            return Err(make_conflict_error("--seed", "/r"));
        }
        if self.format.is_some() && flags.is_json {
            return Err(make_conflict_error("--format", "/f:json"));
        }
        flags.order = flags.order.or(self.strength.map(|strength| Order::Fixed(strength.into())));
        flags.seed = flags.seed.or(self.seed);
        if self.values && flags.seed.is_none() {
            flags.seed = Some(Seed::generate_random()?);
        }
        Ok(flags)
    }
}

/// Returns a usage hint if `argument` is a PICT option and not an existing file.
pub fn suggest_option_position(argument: &OsStr) -> Option<String> {
    let argument = argument
        .to_str()
        .filter(|text| Flags::parse(&[text]).is_ok() && !Path::new(text).is_file())?;
    Some(format!("PICT's options follow the model: sortie combine MODEL {}", display(argument)))
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    let start_time = Instant::now();
    if let Some(help) = suggest_option_position(args.file.as_os_str()) {
        return Err(Error::new("expected a model file, found a PICT option").with_help(help));
    }
    let flags = args.resolve_flags()?;
    let (source, mut model) = ModelSource::load_model(&args.file, &flags, args.values)?;
    if let Some(path) = &flags.seed_rows_path {
        model.required_rows.extend(rows_file::read_seed_rows(path, &source, &model)?);
    }
    let seed = flags.seed.unwrap_or(Seed::from(0));
    let (array, audit_coverage) = match &args.audit {
        Some(path) => {
            let (array, audit_coverage) = audit_tests(path, &source, &model, args.effort, seed)?;
            (array, Some(audit_coverage))
        }
        None => (covering::generate_array(&model, args.effort, seed.key)?, None),
    };
    if flags.seed.is_some() {
        output::print_stderr(format_args!("Used seed: {seed}"));
    }
    let impossible_values = array.infeasible_levels.iter().map(|&cell| model.format_cells(&[cell]));
    print_list(
        "warning: the constraints allow no row with these values:",
        array.infeasible_levels.len(),
        impossible_values,
    );

    let formatter = RowFormatter::new(&source, &model, !flags.is_json || globals.json)?;
    let rows = formatter.format_rows(&array.rows, seed);
    if globals.json {
        print_report(&model, &array, rows.collect::<Result<_>>()?, seed, audit_coverage)?;
    } else if flags.shows_statistics {
        let combination_count = covering::measure_coverage::<usize>(&model, &[])?.feasible_count;
        print::print_statistics(combination_count, array.rows.len(), start_time.elapsed())?;
    } else if let Some(format) = args.format {
        print::print_rows_in_format(format, &model, rows)?;
    } else if flags.is_json {
        print::print_pict_json(rows)?;
    } else {
        print::print_tsv(&model, rows)?;
    }
    Ok(Exit::Success)
}

/// Prints the coverage of the tests in the file at `path`. Returns the rows that complete the
/// coverage, and the coverage with line numbers in `invalid_test_indexes`.
fn audit_tests(
    path: &Path,
    source: &ModelSource,
    model: &Model,
    effort: Effort,
    seed: Seed,
) -> Result<(CoveringArray, TupleCoverage)> {
    let (line_numbers, tests) = rows_file::read_tests(path, source, model)?;
    let mut coverage = covering::measure_coverage(model, &tests)?;
    coverage
        .invalid_test_indexes
        .iter_mut()
        .for_each(|test_index| *test_index = line_numbers[*test_index]);
    let array = covering::extend_array(model, &tests, effort, seed.key)?;
    let TupleCoverage {
        covered_count,
        feasible_count,
        missing_tuples,
        invalid_test_indexes: invalid_lines,
    } = &coverage;
    print_list(
        "warning: these tests violate a constraint or contain two invalid values, and are ignored:",
        invalid_lines.len(),
        invalid_lines.iter().map(|line_number| format!("line {line_number}")),
    );
    print_list(
        "Missing:",
        feasible_count - covered_count,
        missing_tuples.iter().map(|cells| model.format_cells(cells)),
    );
    // Round down, so that 100.0% is printed only for complete coverage.
    let per_mille =
        (*covered_count as u64 * 1000).checked_div(*feasible_count as u64).unwrap_or(1000);
    output::print_stderr(format_args!(
        "Tests: {}. Combinations covered: {covered_count} of {feasible_count} ({}.{}%). Rows to add: {}.",
        tests.len(),
        per_mille / 10,
        per_mille % 10,
        array.rows.len()
    ));
    Ok((array, coverage))
}

fn print_report(
    model: &Model,
    array: &CoveringArray,
    rows: Vec<Values>,
    seed: Seed,
    audit_coverage: Option<TupleCoverage>,
) -> Result<()> {
    let build_cells_json = |cells: &[(usize, usize)]| -> serde_json::Map<_, _> {
        let parameters = cells.iter().map(|&(parameter_index, level_index)| {
            (&model.parameters[parameter_index], level_index)
        });
        parameters
            .map(|(parameter, level_index)| {
                (parameter.name.clone(), json!(parameter.values[level_index].name))
            })
            .collect()
    };
    let infeasible_cells: Vec<_> =
        array.infeasible_levels.iter().map(|&cell| build_cells_json(&[cell])).collect();
    let mut report = json!({ "strength": model.strength, "seed": seed, "rows": rows, "impossible": infeasible_cells });
    if let Some(TupleCoverage {
        covered_count,
        feasible_count,
        missing_tuples,
        invalid_test_indexes: invalid_lines,
    }) = audit_coverage
    {
        report["covered"] = covered_count.into();
        report["total"] = feasible_count.into();
        report["missing"] = missing_tuples.iter().map(|cells| build_cells_json(cells)).collect();
        report["invalid_lines"] = invalid_lines.into();
    }
    output::print_json(&report)
}

/// Prints `heading` and the first `MAX_LISTED_ITEMS` of `items` to stderr. Prints nothing if
/// `item_count` is 0.
fn print_list(heading: &str, item_count: usize, items: impl Iterator<Item = String>) {
    if item_count > 0 {
        output::print_stderr(heading);
    }
    items
        .take(MAX_LISTED_ITEMS)
        .for_each(|item| output::print_stderr(format_args!("  {}", display(item))));
    if item_count > MAX_LISTED_ITEMS {
        output::print_stderr(format_args!("  and {} more", item_count - MAX_LISTED_ITEMS));
    }
}

fn print_warning(message: impl std::fmt::Display) {
    output::print_stderr(format_args!("warning: {message}"));
}
