//! Substitutes the values of one case into templates.

use std::cell::OnceCell;
use std::path::Path;

use tempfile::TempDir;

use super::reply::{CallResult, Reply};
use super::secrets::Secrets;
use crate::model::symptom::Symptom;
use crate::model::value::Values;
use crate::plan::target::template::{Part, Template};

/// The origin of a rendered segment, which determines its encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SegmentSource {
    Plan,
    Value,
    Secret,
}

/// Renders templates for one case. Dropping it deletes the temporary files of that case.
#[derive(Debug)]
pub struct TemplateRenderer<'a> {
    pub values: &'a Values,
    secrets: &'a Secrets,
    files: &'a [(String, Template)],
    temp_directory: OnceCell<TempDir>,
}

impl<'a> TemplateRenderer<'a> {
    pub fn new(values: &'a Values, secrets: &'a Secrets, files: &'a [(String, Template)]) -> Self {
        Self { values, secrets, files, temp_directory: OnceCell::new() }
    }

    /// Returns true if `template` has a placeholder for a field that is absent in this case.
    pub fn uses_absent_field(&self, template: &Template) -> bool {
        self.values.iter().any(|(name, value)| value.is_none() && template.uses_field(name))
    }

    /// Renders `template` without encoding. An absent field renders as the empty string.
    pub fn render_template(&self, template: &Template) -> CallResult<Vec<u8>> {
        self.render_template_with(template, |_, bytes, output| output.extend_from_slice(bytes))
    }

    /// Renders `template`, and calls `encode_segment` to append each segment to the output.
    pub fn render_template_with(
        &self,
        template: &Template,
        mut encode_segment: impl FnMut(SegmentSource, &[u8], &mut Vec<u8>),
    ) -> CallResult<Vec<u8>> {
        use SegmentSource::{Plan, Secret, Value};
        let mut output = Vec::new();
        let mut append_segment = |source, bytes: &[u8]| encode_segment(source, bytes, &mut output);
        let find_field =
            |name: &str| self.values.iter().find(|(field_name, _)| *field_name == name);
        for part in template.parts() {
            match part {
                Part::Literal(text) => append_segment(Plan, text.as_bytes()),
                Part::Secret(name) => {
                    append_segment(Secret, self.secrets.get_value(name).as_bytes())
                }
                Part::Field(name) => match find_field(name) {
                    Some((_, value)) => {
                        append_segment(Value, value.map_or(b"", |value| value.bytes()))
                    }
                    None => append_segment(Plan, format!("{{{name}}}").as_bytes()),
                },
                Part::Escaped(name) => match find_field(name) {
                    Some(_) => append_segment(Plan, format!("{{{name}}}").as_bytes()),
                    None => append_segment(Plan, format!("{{{{{name}}}}}").as_bytes()),
                },
                Part::File(name) => {
                    let path = self.get_or_create_directory()?.join(name);
                    append_segment(Plan, path.as_os_str().as_encoded_bytes());
                    self.write_field_file(name, &path)?;
                }
            }
        }
        Ok(output)
    }

    /// Returns the temporary directory. The first call creates it and writes every entry of
    /// `files`, so that the entries can refer to each other.
    fn get_or_create_directory(&self) -> CallResult<&Path> {
        if let Some(directory) = self.temp_directory.get() {
            return Ok(directory.path());
        }
        let new_directory = TempDir::with_prefix("sortie-").map_err(classify_write_error)?;
        let directory = self.temp_directory.get_or_init(|| new_directory).path();
        for (name, template) in self.files {
            let content = self.render_template(template)?;
            std::fs::write(directory.join(name), content).map_err(classify_write_error)?;
        }
        Ok(directory)
    }

    /// Writes the value of the field `name` to `path`, unless `files` has an entry with that name.
    fn write_field_file(&self, name: &str, path: &Path) -> CallResult<()> {
        if path.exists() || self.files.iter().any(|(file_name, _)| file_name == name) {
            return Ok(());
        }
        let content = self.values.get(name).map_or(&[][..], |value| value.bytes());
        std::fs::write(path, content).map_err(classify_write_error)
    }
}

fn classify_write_error(error: std::io::Error) -> Reply {
    Reply::new_blocked(Symptom::NoTemporaryFile, format!("cannot write a temporary file: {error}"))
}
