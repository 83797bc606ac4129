//! The keys of the `[target]` table, as written. Their doc comments are the JSON Schema descriptions.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::duration::DurationSpec;
use super::template::Template;
use crate::model::observation::Observed;

/// The only field of a run that has no plan.
const AD_HOC_FIELD: &str = "value";

/// Strings by name, in source order.
pub type StringMap = IndexMap<String, String>;

/// The program under test: one of `command`, `worker` and `http`.
///
/// In its strings, `{field}` is the field's value and `${NAME}` is a secret from the environment.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = r#"a table such as { command = ["cat"] }"#)]
#[schemars(rename = "TargetSpec")]
pub struct TargetTable {
    /// A program and its arguments, started for each case. No shell is involved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
    /// A long-lived program that reads cases and writes responses as lines of JSON.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker: Option<Vec<String>>,
    /// A request to send for each case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http: Option<HttpTable>,
    /// The standard input of the command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    /// Environment variables for every program that the target starts.
    #[serde(skip_serializing_if = "StringMap::is_empty")]
    pub env: StringMap,
    /// Temporary files by name, with their contents. `{file:NAME}` is the path of one.
    #[serde(skip_serializing_if = "StringMap::is_empty")]
    pub files: StringMap,
    /// The field that the output must equal, byte for byte.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub echo: Option<String>,
    /// Removes one trailing line break from the output before it is checked.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub newline: bool,
    /// An expression over the fields and `output` that must be true for an accepted case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
    /// A trusted command that receives the same case, and whose response the target must match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<Vec<String>>,
    /// The standard input of the reference. The default is `stdin`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_stdin: Option<String>,
    /// Rules that classify a response. They take precedence over the built-in classification.
    #[serde(skip_serializing_if = "RuleTable::is_empty")]
    pub rules: RuleTable,
    /// Commands that run once, before the first case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<HookCommands>,
    /// Commands that run once, after the last case, regardless of how the session ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teardown: Option<HookCommands>,
    /// Commands that run before each case. If a command fails, the case is blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_setup: Option<HookCommands>,
    /// Commands that run after each case.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub case_teardown: Option<HookCommands>,
    /// Environment variables whose values are redacted, in addition to those used as `${NAME}`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// The timeout of a case, such as "500ms". The default is "10s".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<DurationSpec>,
    /// The timeout of a setup or teardown command ("60s"), and of a worker's startup ("5s").
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup_timeout: Option<DurationSpec>,
    /// The maximum number of cases started per second, over all jobs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rate: Option<f64>,
}

/// An HTTP request. Each value is encoded for its position in the request.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { url = "http://localhost/" }"#)]
#[schemars(rename = "HttpSpec")]
pub struct HttpTable {
    /// The HTTP method. The default is POST with a body and GET without a body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    /// The request URL. Placeholders are allowed in the path and the query.
    pub url: String,
    /// Query parameters. A parameter that uses an absent field is omitted.
    #[serde(default, skip_serializing_if = "StringMap::is_empty")]
    pub query: StringMap,
    /// Request headers. A header that uses an absent field is omitted.
    #[serde(default, skip_serializing_if = "StringMap::is_empty")]
    pub headers: StringMap,
    /// A JSON body. A string that is only "{field}" takes the type of the value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub json: Option<serde_json::Value>,
    /// A URL-encoded form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub form: Option<StringMap>,
    /// A raw body, in which values are not encoded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// The part of a JSON response that is the output, as a pointer such as "/user/name".
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The maximum number of redirects to follow. The default is 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub redirects: Option<u32>,
}

/// Expressions over `code`, `output` and `message`. The first that is true sets the outcome.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { rejected = 'code == 1' }")]
#[schemars(rename = "Rules")]
pub struct RuleTable {
    /// True if the environment prevented the test. Evaluated first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<String>,
    /// True if the target crashed or produced wrong output. Evaluated second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broke: Option<String>,
    /// True if the target rejected the case. Evaluated third.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rejected: Option<String>,
    /// True if the target accepted the case. Evaluated last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted: Option<String>,
}

/// One command, or a list of commands to run in order.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = r#"expected a command such as ["make", "db"], or a list of them"#)]
#[schemars(rename = "Steps")]
pub enum HookCommands {
    List(Vec<Vec<String>>),
    Single(Vec<String>),
}

impl TargetTable {
    /// Returns the target of a run that has no plan. The value is sent on standard input, unless an
    /// element of `argv` has a placeholder for it.
    pub fn from_command(argv: Vec<String>, echo: bool) -> Self {
        let is_sent_as_argument = Template::parse_arguments(&argv)
            .iter()
            .any(|template| template.uses_field(AD_HOC_FIELD));
        Self {
            command: Some(argv),
            stdin: (!is_sent_as_argument).then(|| format!("{{{AD_HOC_FIELD}}}")),
            echo: echo.then(|| AD_HOC_FIELD.into()),
            ..Self::default()
        }
    }
}

impl HttpTable {
    /// Returns `method` or its default, in upper case.
    pub(super) fn resolve_method(&self) -> String {
        let has_body = self.json.is_some() || self.form.is_some() || self.body.is_some();
        self.method.as_deref().unwrap_or(if has_body { "POST" } else { "GET" }).to_uppercase()
    }
}

impl RuleTable {
    /// Iterates over the outcome and source of each rule, in evaluation order.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Observed, &str)> {
        [
            (Observed::Blocked, &self.blocked),
            (Observed::Broke, &self.broke),
            (Observed::Rejected, &self.rejected),
            (Observed::Accepted, &self.accepted),
        ]
        .into_iter()
        .filter_map(|(observed, source)| Some((observed, source.as_deref()?)))
    }

    fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }
}

impl HookCommands {
    /// Returns the commands in execution order.
    pub(super) fn as_slice(&self) -> &[Vec<String>] {
        match self {
            Self::List(commands) => commands,
            Self::Single(command) => std::slice::from_ref(command),
        }
    }
}
