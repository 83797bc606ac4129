//! `sortie paths`: lists the test requirements of a graph and generates paths that tour them.

use std::io::Write;
use std::path::PathBuf;

use serde::Serialize;

use super::{Exit, Globals, output};
use crate::design::paths::{Criterion, Graph, Path, PathCoverage, PathDesign, RequirementState};
use crate::model::error::{Error, Result};
use crate::textfile;
use crate::unicode::display;

/// The maximum number of warnings about node names that differ only in case.
const MAX_NAME_WARNINGS: usize = 20;

/// List the requirements of a workflow or control-flow graph, and paths that tour them
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  sortie paths checkout.dot --criterion prime
  sortie paths checkout.dot --infeasible 'declined -> payment -> declined'
  sortie paths checkout.dot --audit walked.txt --dot | dot -Tsvg > coverage.svg")]
pub struct Args {
    /// A DOT graph with the node attributes initial=true, final=true, def="x,y" and use="x"
    graph: PathBuf,
    /// The coverage criterion
    #[arg(long, value_enum, ignore_case = true, default_value_t = Criterion::Edge)]
    criterion: Criterion,
    /// A subpath that cannot be executed, such as 'a -> b -> c'; may be repeated
    #[arg(long, value_name = "PATH")]
    infeasible: Vec<String>,
    /// Measure the coverage of the paths in FILE, one per line, and list those still needed; exit 1
    /// if there are any
    #[arg(long, value_name = "FILE")]
    audit: Option<PathBuf>,
    /// Write the graph as DOT, coloured by coverage
    #[arg(long)]
    dot: bool,
}

/// The JSON output. `requirements`, `states` and `variables` are parallel arrays, as are `paths`,
/// `actions` and `tours`.
#[derive(Serialize)]
struct PathsReport<'a> {
    criterion: Criterion,
    requirements: Vec<Vec<&'a str>>,
    states: &'a [RequirementState],
    variables: Vec<&'a [String]>,
    paths: Vec<Vec<&'a str>>,
    actions: Vec<Vec<&'a str>>,
    tours: Vec<Vec<usize>>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    if args.dot && globals.json {
        return Err(Error::new("--dot and --json cannot be used together")
            .with_help("remove --dot or --json"));
    }
    let mut graph =
        Graph::parse(&textfile::read_text(&args.graph)?, &args.graph.to_string_lossy())?;
    for names in graph.find_case_variants().take(MAX_NAME_WARNINGS) {
        let names = display(names.join(", "));
        output::print_stderr(format_args!(
            "warning: these nodes differ only in letter case: {names}"
        ));
    }
    args.infeasible.iter().try_for_each(|subpath| graph.mark_subpaths_infeasible(subpath))?;
    let design = PathDesign::new(graph, args.criterion)?;
    let audited_paths =
        args.audit.as_deref().map(|file| read_audited_paths(design.graph(), file)).transpose()?;
    let initial_coverage = design.measure_coverage(audited_paths.iter().flatten());
    if initial_coverage.count_feasible_requirements() == 0 {
        return Err(Error::new("no path from an initial to a final node tours any requirement")
            .with_help("check `initial`, `final`, `infeasible` and the direction of the edges"));
    }
    let paths = design.generate_missing_paths(&initial_coverage)?;
    let coverage =
        if audited_paths.is_some() { initial_coverage } else { design.measure_coverage(&paths) };
    let output_result = if args.dot {
        output::print_stdout(design.render_dot(&coverage))
    } else if globals.json {
        output::print_json(&build_report(&design, args.criterion, &coverage, &paths))
    } else {
        print_paths(&design, &coverage, &paths, audited_paths.is_some())
    };
    output_result.or_else(|error| if error.is_closed_pipe() { Ok(()) } else { Err(error) })?;
    print_summary(args.criterion, &coverage, audited_paths.as_ref().unwrap_or(&paths).len());
    Ok(if coverage.count_requirements_in_state(RequirementState::Missing) > 0 {
        Exit::Failures
    } else {
        Exit::Success
    })
}

fn read_audited_paths(graph: &Graph, file: &std::path::Path) -> Result<Vec<Path>> {
    let audited_paths = graph
        .parse_paths(&textfile::read_text(file)?)
        .map_err(|error| error.with_context(file.display()))?;
    match audited_paths.iter().filter(|path| !graph.ends_at_final_node(path)).count() {
        0 => {}
        incomplete_path_count => output::print_stderr(format_args!(
            "paths that end before a final node, whose coverage is measured up to their last node: {incomplete_path_count}"
        )),
    }
    Ok(audited_paths)
}

fn build_report<'a>(
    design: &'a PathDesign,
    criterion: Criterion,
    coverage: &'a PathCoverage,
    paths: &'a [Path],
) -> PathsReport<'a> {
    let (graph, requirements) = (design.graph(), design.requirements());
    PathsReport {
        criterion,
        requirements: requirements
            .iter()
            .map(|requirement| graph.iter_node_names(&requirement.path).collect())
            .collect(),
        states: &coverage.0,
        variables: requirements.iter().map(|requirement| &requirement.variables[..]).collect(),
        paths: paths.iter().map(|path| graph.iter_node_names(path).collect()).collect(),
        actions: paths.iter().map(|path| graph.iter_actions(path).collect()).collect(),
        tours: paths.iter().map(|path| design.find_toured_requirements(path)).collect(),
    }
}

fn print_paths(
    design: &PathDesign,
    coverage: &PathCoverage,
    paths: &[Path],
    is_audit: bool,
) -> Result<()> {
    let (graph, mut writer) = (design.graph(), output::open_stdout());
    writeln!(writer, "Requirements")?;
    for (requirement, state) in design.requirements().iter().zip(&coverage.0) {
        let variables = match &requirement.variables[..] {
            [] => String::new(),
            names => format!("  ({})", names.join(", ")),
        };
        writeln!(
            writer,
            "  {state:<11}  {}",
            display(graph.format_path(&requirement.path) + &variables)
        )?;
    }
    if !paths.is_empty() {
        writeln!(writer, "\n{}", if is_audit { "Paths still needed" } else { "Paths" })?;
    }
    for path in paths {
        writeln!(writer, "  {}", display(graph.format_path_with_actions(path)))?;
    }
    Ok(writer.flush()?)
}

fn print_summary(criterion: Criterion, coverage: &PathCoverage, path_count: usize) {
    let (toured_count, feasible_count) = (
        coverage.count_requirements_in_state(RequirementState::Toured),
        coverage.count_feasible_requirements(),
    );
    let subject =
        if path_count == 1 { "1 path tours".into() } else { format!("{path_count} paths tour") };
    let exclusion_notes =
        [RequirementState::Unreachable, RequirementState::Infeasible].map(|state| {
            match coverage.count_requirements_in_state(state) {
                0 => String::new(),
                requirement_count => format!("; {requirement_count} more {state}"),
            }
        });
    output::print_stderr(format_args!(
        "{criterion}: {subject} {toured_count} of {feasible_count} requirements{}",
        exclusion_notes.concat()
    ));
}
