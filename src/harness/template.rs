//! Loads and renders harness templates: built-in ones for each language, or a user's file.

use std::path::Path;

use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior, Value as Item};

use crate::model::error::{Error, Result};
use crate::textfile;
use crate::unicode::Language;

/// A Jinja template, with the name used in error messages.
#[derive(Debug, Clone)]
pub struct Template {
    name: String,
    text: String,
}

impl Template {
    /// Returns the built-in template for `language`.
    pub fn from_language(language: Language) -> Result<Self> {
        let text = match language {
            Language::Rust => include_str!("templates/rust.jinja"),
            Language::Python => include_str!("templates/python.jinja"),
            Language::Javascript => include_str!("templates/javascript.jinja"),
            Language::Java => include_str!("templates/java.jinja"),
            Language::C => include_str!("templates/c.jinja"),
            Language::Cpp => include_str!("templates/cpp.jinja"),
            Language::Shell => {
                return Err(Error::new("there is no built-in harness for the shell")
                    .with_help("use `sortie run` to test a command directly, or pass --template"));
            }
        };
        Ok(Self { name: format!("the {language} template"), text: text.into() })
    }

    /// Loads the template at `path`.
    pub fn from_file(path: &Path) -> Result<Self> {
        Ok(Self { name: path.display().to_string(), text: textfile::read_text(path)? })
    }

    /// Returns the template's source text.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn render_source(&self, context: Item) -> Result<String> {
        self.try_render_source(context).map_err(|template_error| {
            let detail =
                template_error.detail().map(|detail| format!(": {detail}")).unwrap_or_default();
            let error = Error::new(format!(
                "cannot render {}: {}{detail}",
                self.name,
                template_error.kind()
            ));
            match template_error.range() {
                Some(span) => error.with_location(&self.name, &self.text, span),
                None => error,
            }
        })
    }

    fn try_render_source(&self, context: Item) -> Result<String, minijinja::Error> {
        let mut syntax = SyntaxConfig::builder();
        syntax.trim_blocks(true).lstrip_blocks(true).keep_trailing_newline(true);
        let mut environment = Environment::new();
        environment.set_syntax(syntax.build()?);
        environment.set_debug(true);
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.render_named_str(&self.name, &self.text, context)
    }
}
