//! Adds hints to errors that a missing `--` or a misplaced option causes.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use clap::Command;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::combine;
use crate::model::error::Error;
use crate::platform::is_executable;
use crate::unicode::escape_and_truncate;

/// The maximum number of arguments that are tried as the start of the target command. Each attempt
/// parses the whole command line.
const MAX_ARGUMENTS: usize = 64;

/// Adds a hint to a parse `error` if one applies to `arguments`.
pub fn add_parse_hint(
    mut error: clap::Error,
    parser: &Command,
    arguments: &[OsString],
) -> clap::Error {
    let may_be_program = |argument: &OsStr| is_program(argument) || !Path::new(argument).exists();
    let find_misplaced_option = || {
        let is_combine = arguments.iter().any(|argument| argument == "combine");
        let is_applicable = is_combine && error.kind() == ErrorKind::UnknownArgument;
        let leading_arguments =
            arguments.iter().skip(1).take_while(|argument| !Path::new(argument).is_file());
        leading_arguments
            .filter(|_| is_applicable)
            .find_map(|argument| combine::suggest_option_position(argument))
    };
    if let Some(hint) =
        suggest_separator(parser, arguments, may_be_program).or_else(find_misplaced_option)
    {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![hint.into()]));
    }
    error
}

/// Adds a hint to a command's `error` if a program name in `arguments` was parsed as a plan path.
pub fn add_command_hint(error: Error, parser: &Command, arguments: &[OsString]) -> Error {
    match suggest_separator(parser, arguments, is_program) {
        Some(hint) => {
            let existing_help =
                error.get_help().map(|help| format!("{help}\n")).unwrap_or_default();
            error.with_help(existing_help + &hint)
        }
        None => error,
    }
}

/// Returns a hint if `arguments` parse after `--` is inserted before an argument for which
/// `is_candidate` is true.
fn suggest_separator(
    parser: &Command,
    arguments: &[OsString],
    is_candidate: impl Fn(&OsStr) -> bool,
) -> Option<String> {
    let starts_target_command = |&index: &usize| {
        let (preceding_arguments, remaining_arguments) = arguments.split_at(index);
        let candidate = preceding_arguments
            .iter()
            .cloned()
            .chain(["--".into()])
            .chain(remaining_arguments.iter().cloned());
        let argument = arguments[index].to_string_lossy().to_lowercase();
        let has_target_command = |matches: clap::ArgMatches| {
            matches.subcommand().is_some_and(|(_, command)| command.ids().any(|id| id == "command"))
        };
        !(argument.starts_with('-') || argument.ends_with(".toml"))
            && is_candidate(&arguments[index])
            && parser.clone().try_get_matches_from(candidate).is_ok_and(has_target_command)
    };
    if arguments.iter().any(|argument| argument == "--") {
        return None;
    }
    let index = (2..arguments.len().min(MAX_ARGUMENTS)).find(starts_target_command)?;
    let argument = escape_and_truncate(arguments[index].as_encoded_bytes(), 60);
    Some(format!("if `{argument}` is the command to test, put `--` before it: -- {argument} …"))
}

fn is_program(argument: &OsStr) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    match Path::new(argument) {
        file if file.is_file() => is_executable(file),
        name => std::env::split_paths(&path).any(|directory| is_executable(&directory.join(name))),
    }
}
