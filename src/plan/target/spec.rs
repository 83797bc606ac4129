//! The resolved target: exactly one kind, with defaults applied and all templates and expressions parsed.

use std::time::Duration;

use super::field_usage::FieldUsage;
use super::template::{NamedTemplates, Template};
use crate::expression::Expression;
use crate::model::observation::Observed;

/// The default timeout of a setup, teardown or build label command.
pub const DEFAULT_SETUP_TIMEOUT: Duration = Duration::from_secs(60);

/// A valid target. It is created only by resolving a table, and only its timeout can be changed.
#[derive(Debug, Clone)]
pub struct TargetSpec {
    pub(super) kind: TargetKind,
    pub(super) settings: TargetSettings,
    pub(super) field_usage: FieldUsage,
    pub(super) description: String,
    pub(super) definition: String,
}

/// The mechanism that sends a case to the program under test.
#[derive(Debug, Clone)]
pub enum TargetKind {
    Command(CommandLine),
    Worker(WorkerSpec),
    Http(HttpSpec),
}

/// The settings that apply to every kind of target.
#[derive(Debug, Clone)]
pub struct TargetSettings {
    /// Environment variables for every program that the target starts.
    pub env: NamedTemplates,
    /// The contents of temporary files, by file name.
    pub files: NamedTemplates,
    /// The field that the output must equal.
    pub echo: Option<String>,
    /// Whether one trailing line feed is removed from the output.
    pub trims_newline: bool,
    pub check: Option<Expression>,
    pub reference: Option<CommandLine>,
    /// Each outcome with its condition, in evaluation order.
    pub rules: Vec<(Observed, Expression)>,
    pub setup: Hook,
    pub teardown: Hook,
    pub case_setup: Hook,
    pub case_teardown: Hook,
    /// The environment variables that are used as `${NAME}`, sorted. Each must be set.
    pub required_secrets: Vec<String>,
    /// The environment variables whose values are only redacted. They may be unset.
    pub optional_secrets: Vec<String>,
    /// The timeout of one case.
    pub timeout: Duration,
    /// The maximum number of cases started per second, over all jobs.
    pub rate: Option<f64>,
}

/// A program with its arguments and standard input.
#[derive(Debug, Clone)]
pub struct CommandLine {
    /// The program and its arguments, as written.
    pub argv: Vec<String>,
    /// The template of each element of `argv`.
    pub argv_templates: Vec<Template>,
    pub stdin: Option<Template>,
}

/// Setup or teardown commands.
#[derive(Debug, Clone)]
pub struct Hook {
    /// The plan key, such as `case_setup`.
    pub key: &'static str,
    /// The commands in execution order. Empty if the plan does not set `key`.
    pub commands: Vec<CommandLine>,
    /// The timeout of each command.
    pub timeout: Duration,
}

/// A long-lived program that exchanges lines of JSON with sortie.
#[derive(Debug, Clone)]
pub struct WorkerSpec {
    pub command_line: CommandLine,
    /// The time that is added to the timeout of the first case of each process.
    pub startup_timeout: Duration,
}

/// An HTTP request with placeholders, and the settings for reading its response.
#[derive(Debug, Clone)]
pub struct HttpSpec {
    /// The method, in upper case.
    pub method: String,
    pub url: Template,
    pub query: NamedTemplates,
    pub headers: NamedTemplates,
    pub body: HttpBody,
    /// A JSON pointer to the output in the response. Without it, the whole body is the output.
    pub output_pointer: Option<String>,
    pub max_redirects: u32,
}

/// The body of an HTTP request.
#[derive(Debug, Clone)]
pub enum HttpBody {
    None,
    /// A document in which each string and member name is a template.
    Json(Box<serde_json::Value>),
    Form(NamedTemplates),
    Raw(Template),
}

impl TargetSpec {
    pub fn kind(&self) -> &TargetKind {
        &self.kind
    }

    pub fn settings(&self) -> &TargetSettings {
        &self.settings
    }

    pub fn field_usage(&self) -> &FieldUsage {
        &self.field_usage
    }

    /// Returns all commands, requests and environment variables of the target, one per line.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// Returns the target's part of the evidence definition. It excludes timeouts, `rate` and
    /// `secrets`.
    pub fn definition(&self) -> &str {
        &self.definition
    }

    /// Overrides the timeout of one case.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.settings.timeout = timeout;
    }

    /// Returns true if `echo`, `check` or `reference` checks the output of an accepted case.
    pub fn checks_output(&self) -> bool {
        let settings = &self.settings;
        settings.echo.is_some() || settings.check.is_some() || settings.reference.is_some()
    }

    /// Iterates over the command lines of the program under test, the reference and the hooks.
    pub fn iter_command_lines(&self) -> impl Iterator<Item = &CommandLine> {
        let TargetSettings { reference, setup, case_setup, case_teardown, teardown, .. } =
            &self.settings;
        let hooks = [setup, case_setup, case_teardown, teardown];
        let hook_commands = hooks.into_iter().flat_map(|hook| &hook.commands);
        self.kind.as_command_line().into_iter().chain(reference).chain(hook_commands)
    }
}

impl TargetKind {
    /// Returns the command line of the program under test, if sortie starts that program.
    pub fn as_command_line(&self) -> Option<&CommandLine> {
        match self {
            Self::Command(command_line) => Some(command_line),
            Self::Worker(worker) => Some(&worker.command_line),
            Self::Http(_) => None,
        }
    }
}

impl CommandLine {
    pub fn new(argv: &[String], stdin: Option<&str>) -> Self {
        Self {
            argv: argv.to_vec(),
            argv_templates: Template::parse_arguments(argv),
            stdin: stdin.map(Template::parse),
        }
    }

    /// Returns the program as written in the plan.
    pub fn get_program_name(&self) -> &str {
        self.argv.first().map_or("", String::as_str)
    }
}
