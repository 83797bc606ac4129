//! Writes plan text from command-line arguments, so that it is validated and stored like a file.

use serde::Serialize;
use toml::Table;

use super::edit::set_root_table;
use super::presets::BUILTIN_PLAN;
use super::syntax::Outside;
use super::target::TargetTable;
use crate::generate::TextSpec;
use crate::model::error::{Error, Result};
use crate::model::observation::Expected;

/// Returns the text of a plan with the single field `value`, named after the command of `target`.
/// The field has one partition for `text_spec`, or else those of [`BUILTIN_PLAN`].
pub fn write_plan_text(
    text_spec: Option<&TextSpec>,
    target: &TargetTable,
    expected: Expected,
) -> Result<String> {
    let mut partitions = match text_spec {
        Some(spec) => build_entry("text", &build_entry("text", spec)?)?,
        None => {
            let builtin_plan = BUILTIN_PLAN.parse::<Table>().map_err(Error::new)?;
            to_table(&builtin_plan["fields"]["value"]["partitions"])?
        }
    };
    for partition in partitions.iter_mut().filter_map(|(_, partition)| partition.as_table_mut()) {
        partition.extend(build_entry("expect", &expected)?);
    }
    let mut field = build_entry("partitions", &partitions)?;
    // An explicit character set means that other characters are out of scope.
    if text_spec.is_some() {
        field.extend(build_entry("outside", &Outside::Lengths)?);
    }
    let mut plan = build_entry("name", &derive_plan_name(target))?;
    plan.extend(build_entry("target", target)?);
    plan.extend(build_entry("fields", &build_entry("value", &field)?)?);
    Ok(plan.to_string())
}

/// Returns the plan `text` with `target` as its target, and without the old target's `build`.
pub fn replace_target(text: &str, target: &TargetTable) -> Result<String> {
    let text = set_root_table(text, "build", None)?;
    set_root_table(&text, "target", Some(&to_table(target)?.to_string()))
}

/// Removes the source span from `error`, since the user has not seen the generated text.
pub fn remove_span(error: Error) -> Error {
    error.get_help().into_iter().fold(Error::new(&error), Error::with_help)
}

fn derive_plan_name(target: &TargetTable) -> String {
    let argv = target.command.as_ref().or(target.worker.as_ref()).into_iter().flatten();
    let command_line = shlex::try_join(argv.map(String::as_str)).ok();
    command_line.filter(|line| !line.is_empty()).unwrap_or_else(|| target.format_description())
}

fn to_table(value: &impl Serialize) -> Result<Table> {
    Table::try_from(value).map_err(Error::new)
}

/// Returns a table with the single entry `key = value`.
fn build_entry(key: &str, value: &impl Serialize) -> Result<Table> {
    Ok(Table::from_iter([(key.to_owned(), toml::Value::try_from(value).map_err(Error::new)?)]))
}
