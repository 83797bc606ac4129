//! Determines which fields a target receives, and which fields its output checks read.

use std::collections::HashSet;

use super::table::TargetTable;
use super::template::Part;
use crate::expression::Expression;

/// The fields of a plan that a target receives or checks.
#[derive(Debug, Clone)]
pub struct FieldUsage {
    /// True for a worker, which receives every field without placeholders.
    sends_all_fields: bool,
    sent_fields: HashSet<String>,
    checked_fields: HashSet<String>,
    dollar_prefixed_fields: HashSet<String>,
}

impl FieldUsage {
    /// Returns true if the value of `field` reaches the target or one of its hooks.
    pub fn is_sent(&self, field: &str) -> bool {
        self.sends_all_fields || self.sent_fields.contains(field)
    }

    /// Returns true if `echo`, `check` or `reference` reads the value of `field`.
    pub fn is_checked(&self, field: &str) -> bool {
        self.checked_fields.contains(field)
    }

    /// Returns true if the table contains `${field}`, a likely typo for the placeholder `{field}`.
    pub fn is_dollar_prefixed(&self, field: &str) -> bool {
        self.dollar_prefixed_fields.contains(field)
    }
}

impl TargetTable {
    /// Determines the usage of every field name that the table mentions.
    pub fn analyze_field_usage(&self) -> FieldUsage {
        let mut checked_fields = self.collect_placeholder_names(|key| key.starts_with("reference"));
        let check = self.check.as_deref().and_then(|source| Expression::parse(source).ok());
        checked_fields
            .extend(check.iter().flat_map(Expression::variables).chain(&self.echo).cloned());
        FieldUsage {
            sends_all_fields: self.worker.is_some(),
            sent_fields: self.collect_placeholder_names(|key| !key.starts_with("reference")),
            checked_fields,
            dollar_prefixed_fields: self.collect_dollar_prefixed_names(),
        }
    }

    /// Returns the field names in placeholders under the keys for which `is_selected` is true. All
    /// entries of `files` are written if any placeholder refers to a file, and otherwise none is.
    fn collect_placeholder_names(&self, is_selected: fn(&str) -> bool) -> HashSet<String> {
        let (files, mut templates): (Vec<_>, Vec<_>) =
            self.parse_templates().into_iter().partition(|(key, _)| key.starts_with("files."));
        templates.retain(|(key, _)| is_selected(key));
        if templates
            .iter()
            .flat_map(|(_, template)| template.parts())
            .any(|part| matches!(part, Part::File(_)))
        {
            templates.extend(files);
        }
        let to_field_name = |part: &Part| match part {
            Part::Field(name) => Some(name.clone()),
            Part::File(name) if !self.files.contains_key(name) => Some(name.clone()),
            _ => None,
        };
        templates
            .iter()
            .flat_map(|(_, template)| template.parts())
            .filter_map(to_field_name)
            .collect()
    }

    /// Returns each `name` that occurs as `${name}` in an argument or a data string.
    fn collect_dollar_prefixed_names(&self) -> HashSet<String> {
        let arguments = self.iter_commands().flat_map(|(_, argv)| argv).map(String::as_str);
        let data_strings = self.list_data_strings().into_iter().map(|(_, text)| text);
        let suffixes = arguments.chain(data_strings).flat_map(|text| text.split("${").skip(1));
        suffixes.filter_map(|suffix| Some(suffix.split_once('}')?.0.to_owned())).collect()
    }
}
