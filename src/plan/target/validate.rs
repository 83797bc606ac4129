//! Rejects a `[target]` table whose values are invalid or unsafe.

use std::fmt::Display;

use super::script::is_shell;
use super::table::{HttpTable, TargetTable};
use super::template::{Part, Template, is_identifier};
use crate::expression::Expression;
use crate::model::error::Error;

/// The maximum timeout and interval between cases: one week. It also prevents deadline overflow.
const MAX_SECONDS: u64 = 7 * 24 * 60 * 60;

/// A result whose error has the dotted key in `[target]` that caused it, such as `http.url`. The
/// key is empty for the table itself.
pub type KeyedResult<T = ()> = Result<T, (String, Error)>;

/// Returns an error with `message` and `help`, attributed to the table's `key`.
pub fn reject_key<T>(key: &str, message: impl Display, help: impl Display) -> KeyedResult<T> {
    Err((key.into(), Error::new(message).with_help(help)))
}

impl TargetTable {
    /// Validates a table that has exactly one kind against the plan's `field_names`.
    pub(super) fn validate_values(&self, field_names: &[&str]) -> KeyedResult {
        self.validate_stdin_keys()?;
        self.validate_limits()?;
        self.validate_names()?;
        self.validate_commands(field_names)?;
        self.validate_shell_stdin(field_names)?;
        self.validate_expressions(field_names)?;
        if let Some(http) = &self.http {
            http.validate_request(field_names)?;
        }
        for (key, template) in self.parse_templates() {
            self.validate_template(&key, &template, field_names)?;
        }
        match &self.echo {
            Some(field) if !field_names.contains(&field.as_str()) => {
                Err(("echo".into(), Error::from_unknown_name("field", field, field_names)))
            }
            _ => Ok(()),
        }
    }

    fn validate_stdin_keys(&self) -> KeyedResult {
        if self.stdin.is_some() && self.command.is_none() {
            let help = "for the input of a reference, set `reference_stdin`";
            return reject_key("stdin", "`stdin` requires `command`", help);
        }
        if self.reference_stdin.is_some() && self.reference.is_none() {
            let message = "`reference_stdin` requires `reference`";
            return reject_key("reference_stdin", message, "add `reference`");
        }
        Ok(())
    }

    fn validate_limits(&self) -> KeyedResult {
        for (key, timeout) in [("timeout", self.timeout), ("setup_timeout", self.setup_timeout)] {
            if timeout
                .is_some_and(|duration| duration.0.is_zero() || duration.0.as_secs() > MAX_SECONDS)
            {
                let message = format!("`{key}` must be above zero and at most one week");
                return reject_key(key, message, r#"write a duration such as "5s""#);
            }
        }
        match self.rate {
            Some(rate) if !(rate.is_finite() && rate * MAX_SECONDS as f64 >= 1.0) => reject_key(
                "rate",
                "`rate` must be at least one case per week",
                "the unit is cases per second: 0.5 is one case every two seconds",
            ),
            _ => Ok(()),
        }
    }

    fn validate_names(&self) -> KeyedResult {
        if let Some(name) = self
            .env
            .keys()
            .find(|variable_name| variable_name.is_empty() || variable_name.contains(['=', '\0']))
        {
            let message = format!("{name:?} is not a valid environment variable name");
            return reject_key("env", message, "use letters, digits and `_`");
        }
        let is_valid_file_name = |name: &str| {
            Template::parse(&format!("{{file:{name}}}")).parts() == [Part::File(name.into())]
        };
        match self.files.keys().find(|name| !is_valid_file_name(name)) {
            Some(name) => reject_key(
                "files",
                format!("{name:?} is not a valid temporary file name"),
                "start with a letter, followed by letters, digits, `_`, `-` and `.`",
            ),
            None => Ok(()),
        }
    }

    fn validate_commands(&self, field_names: &[&str]) -> KeyedResult {
        for (key, argv) in self.iter_commands() {
            let Some(program) = argv.first().filter(|program| !program.is_empty()) else {
                let help = r#"write the program and its arguments: ["bin/tool", "--flag"]"#;
                return reject_key(key, format!("`{key}` names no program"), help);
            };
            if argv.iter().any(|argument| argument.contains('\0')) {
                return reject_key(key, "an argument cannot contain NUL", "send it on `stdin`");
            }
            let program = Template::parse(program);
            if program.as_single_field().is_some_and(|name| field_names.contains(&name)) {
                let help = "name the program, and pass the value as an argument";
                return reject_key(key, "a value would be run as a program", help);
            }
        }
        Ok(())
    }

    /// Rejects field values on the standard input of a shell without arguments, which executes it.
    fn validate_shell_stdin(&self, field_names: &[&str]) -> KeyedResult {
        let (Some([program]), Some(stdin)) = (self.command.as_deref(), &self.stdin) else {
            return Ok(());
        };
        let stdin = Template::parse(stdin);
        match field_names.iter().find(|field| stdin.uses_field(field)) {
            Some(field) if is_shell(program) => reject_key(
                "stdin",
                format!("`{{{field}}}` would run as code, because {program} executes `stdin`"),
                format!("pass a script to {program}, as a file or with -c"),
            ),
            _ => Ok(()),
        }
    }

    fn validate_expressions(&self, field_names: &[&str]) -> KeyedResult {
        let validate_expression = |key: String, source: &str, variables: &[&str]| {
            let expression = Expression::parse(source);
            expression
                .and_then(|expression| expression.check_variables(variables))
                .map_err(|error| (key, error))
        };
        for (observed, source) in self.rules.iter() {
            let key = format!("rules.{observed}");
            validate_expression(key, source, &["code", "output", "message"])?;
        }
        match &self.check {
            Some(_) if field_names.contains(&"output") => reject_key(
                "check",
                "`output` is both a field and the target's output",
                "rename the field",
            ),
            Some(source) => {
                validate_expression("check".into(), source, &[field_names, &["output"]].concat())
            }
            None => Ok(()),
        }
    }

    fn validate_template(
        &self,
        key: &str,
        template: &Template,
        field_names: &[&str],
    ) -> KeyedResult {
        let is_session_scoped = matches!(key, "setup" | "teardown" | "worker")
            || (self.worker.is_some() && key.starts_with("env."));
        let mut preceding_text = "";
        for part in template.parts() {
            let name = match part {
                Part::Field(name) if field_names.contains(&name.as_str()) => name.clone(),
                Part::File(name) => {
                    self.validate_file_placeholder(key, name, field_names)?;
                    format!("file:{name}")
                }
                Part::Field(name)
                    if template.interpreter.is_none()
                        && is_misspelled_field(name, preceding_text, field_names) =>
                {
                    return Err((key.into(), make_unknown_field_error(name, field_names)));
                }
                Part::Literal(text) => {
                    preceding_text = text;
                    continue;
                }
                _ => continue,
            };
            if let Some(interpreter) = template.interpreter {
                return reject_key(
                    key,
                    format!("`{{{name}}}` is inside a script, where a value would run as code"),
                    format!(
                        "pass it separately from the script, as in: {}\nif the braces are part of the script, write `{{{{{name}}}}}`",
                        interpreter.safe_usage.replace("FIELD", &name)
                    ),
                );
            }
            if is_session_scoped {
                return reject_key(
                    key,
                    format!("`{key}` is shared by all cases, so `{{{name}}}` has no value there"),
                    "a worker reads values from its input, and `case_setup` runs for each case",
                );
            }
            preceding_text = "";
        }
        Ok(())
    }

    fn validate_file_placeholder(
        &self,
        key: &str,
        name: &str,
        field_names: &[&str],
    ) -> KeyedResult {
        let known_names = self.files.keys().map(String::as_str).chain(field_names.iter().copied());
        if key.starts_with("http") {
            reject_key(key, "a request cannot contain a temporary file", "write `{field}`")
        } else if known_names.clone().any(|known_name| known_name == name) {
            Ok(())
        } else {
            Err((key.into(), Error::from_unknown_name("file or field", name, known_names)))
        }
    }
}

fn make_unknown_field_error(name: &str, field_names: &[&str]) -> Error {
    let error = Error::from_unknown_name("field", name, field_names);
    let suggestion = error.get_help().map(|help_text| format!("{help_text}\n")).unwrap_or_default();
    error
        .with_help(format!("{suggestion}for the literal text `{{{name}}}`, write `{{{{{name}}}}}`"))
}

/// Returns true if `{name}`, which is not a field and follows `preceding_text`, was meant as one.
fn is_misspelled_field(name: &str, preceding_text: &str, field_names: &[&str]) -> bool {
    let is_similar = |field: &&str| strsim::osa_distance(name.trim(), field) <= field.len() / 3;
    !is_foreign_brace_prefix(preceding_text)
        && (is_identifier(name) || field_names.iter().any(is_similar))
}

/// Returns true if braces after `text` are another syntax: `%{x}`, `@{u}`, `\p{Han}`, `\end{x}`.
fn is_foreign_brace_prefix(text: &str) -> bool {
    text.ends_with(['%', '@', '#', '^', '$'])
        || text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).ends_with('\\')
}

impl HttpTable {
    fn validate_request(&self, field_names: &[&str]) -> KeyedResult {
        let method = self.resolve_method();
        if method.parse::<ureq::http::Method>().is_err() {
            let message = format!("{method:?} is not an HTTP method");
            return reject_key("http.method", message, "specify a method such as GET, POST or PUT");
        }
        let is_invalid_header = |name: &&String| name.parse::<ureq::http::HeaderName>().is_err();
        if let Some(name) = self.headers.keys().find(is_invalid_header) {
            let message = format!("{name:?} is not a valid header name");
            return reject_key("http.headers", message, "use letters, digits and `-`");
        }
        if self.output.as_ref().is_some_and(|path| !path.is_empty() && !path.starts_with('/')) {
            let help = r#"specify a JSON pointer such as "/user/name""#;
            return reject_key("http.output", "`output` is not a JSON pointer", help);
        }
        self.validate_url(field_names)
    }

    /// Validates the URL. A field must not determine the host, because random text would name
    /// third-party servers.
    fn validate_url(&self, field_names: &[&str]) -> KeyedResult {
        let lowercase_url = self.url.to_lowercase();
        let scheme =
            ["http://", "https://"].into_iter().find(|prefix| lowercase_url.starts_with(prefix));
        let after_scheme = match scheme {
            Some(scheme) => self.url.get(scheme.len()..).unwrap_or_default(),
            None if self.url.starts_with("${") => &self.url,
            None => {
                let help = "start the URL with http:// or https://, or with a `${NAME}` that contains the scheme";
                return reject_key("http.url", "the URL has no scheme", help);
            }
        };
        if after_scheme.contains('#') {
            let help = "remove the fragment, or encode `#` as %23";
            return reject_key("http.url", "the URL fragment after `#` is never sent", help);
        }
        let host = Template::parse(after_scheme.split(['/', '?']).next().unwrap_or_default());
        match field_names.iter().find(|field| host.uses_field(field)) {
            Some(field) => reject_key(
                "http.url",
                format!("`{{{field}}}` would choose the host of the request"),
                "use fields only in the path or the query, after a `/`",
            ),
            None => Ok(()),
        }
    }
}
