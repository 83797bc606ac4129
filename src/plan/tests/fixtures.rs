//! The sample plan of the tests, and functions that parse it and format its values.

use std::path::Path;

use itertools::Itertools;

use crate::model::error::Result;
use crate::model::value::Values;
use crate::plan::Plan;

pub const SIGNUP: &str = r#"
name = "signup"
build = { file = "bin/signup" }
constraints = ['os != "Solaris" || client == "web"']

[target]
command = ["bin/signup", "--age", "{age}"]
stdin = "{name}"
echo = "name"
timeout = "5s"

[fields.name.partitions]
any_script = { text = { scripts = ["Latin", "Han"], length = "1..40" }, static = ["O'Brien"] }
too_long   = { text = { chars = "[a-z]", length = "41..200" }, expect = "reject" }

[fields.age.partitions]
adult = { number = { min = 18, max = 120 }, example = 30 }
minor = { number = { min = 0, max = 17 }, refusal = { code = 2 } }

[fields.os]
choices = ["Windows", "Linux", "Solaris"]

[fields.client]
choices = ["gui", "web"]

[fields.browser]
choices = ["Firefox", "Edge"]
when = 'client == "web"'
example = "Edge"
"#;

pub fn parse_plan(text: &str) -> Result<Plan> {
    Plan::parse(text, "plan.toml", Path::new(""))
}

/// Parses [`SIGNUP`] with the first occurrence of `old_text` replaced by `new_text`.
pub fn parse_edited_signup(old_text: &str, new_text: &str) -> Result<Plan> {
    assert!(SIGNUP.contains(old_text), "{old_text}");
    parse_plan(&SIGNUP.replacen(old_text, new_text, 1))
}

pub fn get_partition_index(plan: &Plan, name: &str) -> usize {
    plan.partitions.find_index(name).unwrap()
}

/// Joins `values` with spaces, with `-` for an absent field.
pub fn format_values(values: &Values) -> String {
    values.iter().map(|(_, value)| value.map_or("-", |value| value.as_str().unwrap())).join(" ")
}
