//! The command-line interface: parses arguments, runs one command and converts its result to an
//! exit code.

mod cases;
mod charter;
mod check;
mod combine;
mod commands;
mod conditions;
mod convert;
mod decode;
mod demo;
mod destination;
mod diff;
mod exit;
mod export;
mod findings;
mod generate;
mod harness;
mod headless;
mod hints;
mod import;
mod init;
mod isolate;
mod longest;
mod mutate;
mod note;
mod notes;
mod open;
mod outcome;
mod output;
mod paths;
mod replay;
mod report;
mod review;
mod run;
mod run_flags;
mod search;
mod sessions;
mod shell_support;
mod show;
mod size;
mod status;
mod sweep;
mod text_flags;
mod text_input;
mod void;

use std::path::PathBuf;
use std::process::ExitCode;

use crate::model::error::{ErrorKind, Result};
use crate::store::{self, Store};
use exit::Exit;

/// The flags that every command takes.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The store to use [default: the nearest sessions/sortie.db]
    #[arg(long, global = true, env = "SORTIE_STORE", value_name = "FILE")]
    store: Option<PathBuf>,
    /// Report in JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Globals {
    fn locate_store(&self) -> Result<PathBuf> {
        store::locate_store(self.store.as_deref())
    }

    /// Opens the store without creating a database file.
    fn open_store(&self) -> Result<Store> {
        Store::open_store(&self.locate_store()?)
    }

    /// Opens the store, and creates it if it does not exist.
    fn create_store(&self) -> Result<Store> {
        Store::open_or_create_store(&self.locate_store()?)
    }
}

/// Runs the command that the process arguments specify, prints any error, and returns the exit
/// code.
pub fn main() -> ExitCode {
    let exit = match commands::run_command_line() {
        Ok(exit) => exit,
        Err(error) if error.is_closed_pipe() => Exit::Success,
        Err(error) => {
            let exit = if error.kind() == ErrorKind::SetupFailed {
                Exit::CouldNotTest
            } else {
                Exit::UsageError
            };
            output::print_error(error);
            exit
        }
    };
    ExitCode::from(exit as u8)
}
