//! Declares the commands, parses the command line and dispatches to one command.

use clap::{CommandFactory, Parser, Subcommand};

use super::*;

/// A terminal session recorder for testers. With no command, it opens the TUI
#[derive(Parser)]
#[command(name = "sortie", version, max_term_width = 100, after_help = exit::format_exit_codes())]
struct Cli {
    #[command(flatten)]
    globals: Globals,
    #[command(subcommand)]
    command: Option<Command>,
}

// The help text of each command is the doc comment of its `Args` type.
#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Check(check::Args),
    Open(open::Args),
    Resume(open::ResumeArgs),
    Run(run::Args),
    Replay(replay::Args),
    Isolate(isolate::Args),
    Sweep(sweep::Args),
    Longest(longest::Args),
    Gen(generate::Args),
    Decode(decode::Args),
    Convert(convert::Args),
    Size(size::Args),
    Sessions(sessions::Args),
    Show(show::Args),
    Cases(cases::Args),
    Findings(findings::Args),
    Note(note::Args),
    Notes(notes::Args),
    Status(status::Args),
    Diff(diff::Args),
    Report(report::Args),
    Review(review::Args),
    Void(void::Args),
    Charter(charter::Args),
    Export(export::Args),
    Import(import::Args),
    Combine(combine::Args),
    Conditions(conditions::Args),
    Paths(paths::Args),
    Harness(harness::Args),
    Mutate(mutate::Args),
    Completions(shell_support::CompletionsArgs),
    Man(shell_support::ManArgs),
    DemoService(demo::service::Args),
}

fn dispatch_command(command: Command, globals: &Globals) -> Result<Exit> {
    match command {
        Command::Demo(args) => demo::run_command(args, globals),
        Command::Init(args) => init::run_command(args, globals),
        Command::Check(args) => check::run_command(args, globals),
        Command::Open(args) => open::run_command(args, globals),
        Command::Resume(args) => open::resume_session(args, globals),
        Command::Run(args) => run::run_command(args, globals),
        Command::Replay(args) => replay::run_command(args, globals),
        Command::Isolate(args) => isolate::run_command(args, globals),
        Command::Sweep(args) => sweep::run_command(args, globals),
        Command::Longest(args) => longest::run_command(args, globals),
        Command::Gen(args) => generate::run_command(args, globals),
        Command::Decode(args) => decode::run_command(args, globals),
        Command::Convert(args) => convert::run_command(args, globals),
        Command::Size(args) => size::run_command(args, globals),
        Command::Sessions(args) => sessions::run_command(args, globals),
        Command::Show(args) => show::run_command(args, globals),
        Command::Cases(args) => cases::run_command(args, globals),
        Command::Findings(args) => findings::run_command(args, globals),
        Command::Note(args) => note::run_command(args, globals),
        Command::Notes(args) => notes::run_command(args, globals),
        Command::Status(args) => status::run_command(args, globals),
        Command::Diff(args) => diff::run_command(args, globals),
        Command::Report(args) => report::run_command(args, globals),
        Command::Review(args) => review::run_command(args, globals),
        Command::Void(args) => void::run_command(args, globals),
        Command::Charter(args) => charter::run_command(args, globals),
        Command::Export(args) => export::run_command(args, globals),
        Command::Import(args) => import::run_command(args, globals),
        Command::Combine(args) => combine::run_command(args, globals),
        Command::Conditions(args) => conditions::run_command(args, globals),
        Command::Paths(args) => paths::run_command(args, globals),
        Command::Harness(args) => harness::run_command(args, globals),
        Command::Mutate(args) => mutate::run_command(args, globals),
        Command::Completions(args) => shell_support::print_completions(args, Cli::command()),
        Command::Man(args) => shell_support::write_man_pages(args, Cli::command()),
        Command::DemoService(args) => demo::service::run_command(args, globals),
    }
}

/// Runs the command that the process arguments specify, or the TUI if there is none.
pub fn run_command_line() -> Result<Exit> {
    let arguments: Vec<_> = std::env::args_os().collect();
    let Cli { globals, command } = Cli::try_parse_from(&arguments).unwrap_or_else(|error| {
        if !error.use_stderr() {
            error.exit();
        }
        hints::add_parse_hint(error, &Cli::command(), &arguments).exit()
    });
    match command {
        Some(command) => dispatch_command(command, &globals)
            .map_err(|error| hints::add_command_hint(error, &Cli::command(), &arguments)),
        None => open::open_home_screen(&globals),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_well_formed_and_has_an_example() {
        Cli::command().debug_assert();
        for command in Cli::command().get_subcommands().filter(|command| !command.is_hide_set()) {
            let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            let name = command.get_name();
            assert!(help.contains(&format!("sortie {name}")), "{name}");
        }
    }
}
