//! `sortie import`: merges bundles into the store.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::{Exit, Globals, output};
use crate::model::error::{Error, Result};
use crate::report::format::format_count;
use crate::store::ImportCounts;

/// Merge bundles into the store in one transaction
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie import sessions/*.jsonl\n  gunzip < everything.jsonl.gz | sortie import -"
)]
pub struct Args {
    /// Bundles that `sortie export` wrote; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    bundles: Vec<PathBuf>,
}

pub fn run_command(args: Args, globals: &Globals) -> Result<Exit> {
    for path in args.bundles.iter().filter(|path| *path != Path::new("-")) {
        path.metadata().map_err(|error| Error::from_file_operation("read", path, error))?;
    }
    let import_counts = globals
        .create_store()?
        .import_bundles(args.bundles.iter().map(|path| open_bundle(path)))?;
    if globals.json {
        output::print_json(&import_counts)?
    } else {
        output::print_stderr(format_import_summary(import_counts))
    }
    Ok(Exit::Success)
}

fn open_bundle(path: &Path) -> Result<(String, impl BufRead + Send + use<>)> {
    let (name, input): (String, Box<dyn Read + Send>) = if path == Path::new("-") {
        ("standard input".into(), Box::new(io::stdin()))
    } else {
        let file =
            File::open(path).map_err(|error| Error::from_file_operation("read", path, error))?;
        (path.display().to_string(), Box::new(file))
    };
    Ok((name, BufReader::with_capacity(1 << 16, input)))
}

fn format_import_summary(
    ImportCounts {
        added_count,
        updated_count,
        unchanged_count,
        case_count,
        has_changes,
    }: ImportCounts,
) -> String {
    match (has_changes, added_count + updated_count) {
        (false, _) => "nothing new: the store already contains this data".into(),
        (true, 0) => "no new cases; notes, reviews, findings and charters are up to date".into(),
        (true, session_count) => format!(
            "imported {} with {}: {added_count} new, {updated_count} updated, {unchanged_count} unchanged",
            format_count(session_count, "session"),
            format_count(case_count, "case")
        ),
    }
}
