//! Collects PICT options from the command line, where they may be mixed with sortie's flags.

use clap::{Arg, ArgMatches, Command};

use crate::design::pict::OPTION_LETTERS;

/// One positional argument per PICT option. A single variadic argument that accepts `-o:3` would
/// also consume every subsequent `--flag`.
const ARGUMENT_IDS: [&str; OPTION_LETTERS.len()] = [
    "pict1", "pict2", "pict3", "pict4", "pict5", "pict6", "pict7", "pict8", "pict9", "pict10",
    "pict11", "pict12",
];

#[derive(Debug)]
pub struct PictArgs(pub Vec<String>);

impl clap::FromArgMatches for PictArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(
            ARGUMENT_IDS.iter().filter_map(|id| matches.get_one::<String>(id)).cloned().collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|args| *self = args)
    }
}

impl clap::Args for PictArgs {
    fn augment_args(command: Command) -> Command {
        command.args(ARGUMENT_IDS.map(|id| Arg::new(id).allow_hyphen_values(true).hide(true)))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
