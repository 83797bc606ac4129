//! A duration that is written as text in a plan.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A duration with its unit, such as "5s" or "250ms".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", rename = "Span")]
pub struct DurationSpec(pub Duration);

impl TryFrom<String> for DurationSpec {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        humantime::parse_duration(&text)
            .map(Self)
            .map_err(|error| format!(r#"`{text}` is not a duration such as "5s": {error}"#))
    }
}

impl From<DurationSpec> for String {
    fn from(duration: DurationSpec) -> Self {
        humantime::format_duration(duration.0).to_string()
    }
}
