//! `sortie completions` and `sortie man`: shell completion scripts and man pages.

use std::io::Write;
use std::path::PathBuf;

use super::exit::Exit;
use super::output;
use crate::model::error::{Error, Result};

/// Print the completion script for a shell
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie completions bash > ~/.local/share/bash-completion/completions/sortie"
)]
pub struct CompletionsArgs {
    /// The shell to generate the script for
    shell: clap_complete::Shell,
}

/// Print the man page, or write a page for every command
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  sortie man | man -l -\n  sortie man -o ~/.local/share/man/man1"
)]
pub struct ManArgs {
    /// The directory to write the pages to
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
}

pub fn print_completions(args: CompletionsArgs, mut parser: clap::Command) -> Result<Exit> {
    // Buffer the script, because `clap_complete::generate` panics on a write error such as a closed
    // pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut parser, "sortie", &mut script);
    let mut writer = output::open_stdout();
    writer.write_all(&script)?;
    writer.flush()?;
    Ok(Exit::Success)
}

pub fn write_man_pages(args: ManArgs, parser: clap::Command) -> Result<Exit> {
    if let Some(output_directory) = args.output {
        std::fs::create_dir_all(&output_directory)
            .and_then(|()| clap_mangen::generate_to(parser, &output_directory))
            .map_err(|error| Error::from_file_operation("write to", &output_directory, error))?;
    } else {
        let mut writer = output::open_stdout();
        clap_mangen::Man::new(parser).render(&mut writer)?;
        writer.flush()?;
    }
    Ok(Exit::Success)
}
