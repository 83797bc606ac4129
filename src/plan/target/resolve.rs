//! Converts a `[target]` table to a [`TargetSpec`]: selects the kind and applies the defaults.

use std::time::Duration;

use super::definition::encode_definition;
use super::spec::{
    CommandLine, DEFAULT_SETUP_TIMEOUT, Hook, HttpBody, HttpSpec, TargetKind, TargetSettings,
    TargetSpec, WorkerSpec,
};
use super::table::{HookCommands, HttpTable, StringMap, TargetTable};
use super::template::{NamedTemplates, Template};
use super::validate::{KeyedResult, reject_key};
use crate::expression::Expression;
use crate::model::error::Result;
use crate::platform;

const DEFAULT_CASE_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_WORKER_STARTUP_TIMEOUT: Duration = Duration::from_secs(5);

impl TargetTable {
    /// Validates the table against the plan's `field_names`, and returns the resolved target.
    pub fn resolve_spec(&self, field_names: &[&str]) -> KeyedResult<TargetSpec> {
        let kind = self.resolve_kind()?;
        self.validate_values(field_names)?;
        self.build_spec(kind).map_err(|error| (String::new(), error))
    }

    fn resolve_kind(&self) -> KeyedResult<TargetKind> {
        let help = "set exactly one of `command`, `worker` and `http`";
        let conflict_message = "the target has two kinds";
        match (&self.command, &self.worker, &self.http) {
            (Some(argv), None, None) => {
                Ok(TargetKind::Command(CommandLine::new(argv, self.stdin.as_deref())))
            }
            (None, Some(argv), None) => Ok(TargetKind::Worker(WorkerSpec {
                command_line: CommandLine::new(argv, None),
                startup_timeout: (self.setup_timeout)
                    .map_or(DEFAULT_WORKER_STARTUP_TIMEOUT, |timeout| timeout.0),
            })),
            (None, None, Some(http)) => resolve_http(http).map(TargetKind::Http),
            (None, None, None) => reject_key(
                "",
                "the target has nothing to run",
                format!("{help}, or omit [target] for a manual session"),
            ),
            (Some(_), Some(_), _) => reject_key("worker", conflict_message, help),
            (_, _, Some(_)) => reject_key("http", conflict_message, help),
        }
    }

    fn build_spec(&self, kind: TargetKind) -> Result<TargetSpec> {
        Ok(TargetSpec {
            kind,
            settings: self.resolve_settings()?,
            field_usage: self.analyze_field_usage(),
            description: self.format_description(),
            definition: encode_definition(self),
        })
    }

    fn resolve_settings(&self) -> Result<TargetSettings> {
        let resolve_hook = |key, commands: &Option<HookCommands>| Hook {
            key,
            commands: (commands.iter().flat_map(HookCommands::as_slice))
                .map(|argv| CommandLine::new(argv, None))
                .collect(),
            timeout: self.setup_timeout.map_or(DEFAULT_SETUP_TIMEOUT, |timeout| timeout.0),
        };
        let reference_stdin = self.reference_stdin.as_deref().or(self.stdin.as_deref());
        let parse_rule = |(observed, source)| Ok((observed, Expression::parse(source)?));
        Ok(TargetSettings {
            env: parse_named_templates(&self.env),
            files: parse_named_templates(&self.files),
            echo: self.echo.clone(),
            trims_newline: self.newline,
            check: self.check.as_deref().map(Expression::parse).transpose()?,
            reference: self.reference.as_ref().map(|argv| CommandLine::new(argv, reference_stdin)),
            rules: self.rules.iter().map(parse_rule).collect::<Result<_>>()?,
            setup: resolve_hook("setup", &self.setup),
            teardown: resolve_hook("teardown", &self.teardown),
            case_setup: resolve_hook("case_setup", &self.case_setup),
            case_teardown: resolve_hook("case_teardown", &self.case_teardown),
            required_secrets: self.list_secret_names(),
            optional_secrets: self.secrets.clone(),
            timeout: self.timeout.map_or(DEFAULT_CASE_TIMEOUT, |timeout| timeout.0),
            rate: self.rate,
        })
    }
}

impl TargetSpec {
    /// Returns a command target that runs `script` in the shell. It belongs to no plan, so there are
    /// no fields to validate it against.
    pub fn from_shell_script(script: &str) -> Result<Self> {
        let argv = platform::build_shell_argv(script);
        let kind = TargetKind::Command(CommandLine::new(&argv, None));
        TargetTable { command: Some(argv), ..TargetTable::default() }.build_spec(kind)
    }
}

fn resolve_http(http: &HttpTable) -> KeyedResult<HttpSpec> {
    let body = match (&http.json, &http.form, &http.body) {
        (None, None, None) => HttpBody::None,
        (Some(json), None, None) => HttpBody::Json(Box::new(json.clone())),
        (None, Some(form), None) => HttpBody::Form(parse_named_templates(form)),
        (None, None, Some(body)) => HttpBody::Raw(Template::parse(body)),
        _ => {
            let help = "set at most one of `json`, `form` and `body`";
            return reject_key("http", "the request has two bodies", help);
        }
    };
    Ok(HttpSpec {
        method: http.resolve_method(),
        url: Template::parse(&http.url),
        query: parse_named_templates(&http.query),
        headers: parse_named_templates(&http.headers),
        body,
        output_pointer: http.output.clone(),
        max_redirects: http.redirects.unwrap_or(0),
    })
}

fn parse_named_templates(map: &StringMap) -> NamedTemplates {
    map.iter().map(|(name, text)| (name.clone(), Template::parse(text))).collect()
}
