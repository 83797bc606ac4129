//! Lists the command lines and templates of a `[target]` table, each with its dotted key.

use itertools::Itertools;

use super::table::{HookCommands, TargetTable};
use super::template::Template;

impl TargetTable {
    /// Iterates over every command line, with its key.
    pub(super) fn iter_commands(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
        let programs =
            [("command", &self.command), ("worker", &self.worker), ("reference", &self.reference)];
        let hooks = [
            ("setup", &self.setup),
            ("case_setup", &self.case_setup),
            ("case_teardown", &self.case_teardown),
            ("teardown", &self.teardown),
        ];
        let hook_commands = hooks.into_iter().flat_map(|(key, hook)| {
            hook.iter().flat_map(HookCommands::as_slice).map(move |argv| (key, argv))
        });
        let programs = programs.into_iter().filter_map(|(key, argv)| Some((key, argv.as_ref()?)));
        programs.chain(hook_commands)
    }

    /// Returns every string that may have placeholders and is not in a command line, with its key.
    pub(super) fn list_data_strings(&self) -> Vec<(String, &str)> {
        let mut scalars = vec![("stdin", &self.stdin), ("reference_stdin", &self.reference_stdin)];
        let mut maps = vec![("env", &self.env), ("files", &self.files)];
        let mut strings = Vec::new();
        if let Some(http) = &self.http {
            strings.push(("http.url".to_owned(), http.url.as_str()));
            scalars.push(("http.body", &http.body));
            maps.extend([("http.query", &http.query), ("http.headers", &http.headers)]);
            maps.extend(http.form.iter().map(|form| ("http.form", form)));
            let json_strings = http.json.iter().flat_map(list_json_strings);
            strings.extend(json_strings.map(|text| ("http.json".into(), text)));
        }
        for (key, text) in scalars {
            strings.extend(text.as_deref().map(|text| (key.to_owned(), text)));
        }
        for (key, map) in maps {
            strings.extend(map.iter().map(|(name, text)| (format!("{key}.{name}"), text.as_str())));
        }
        strings
    }

    /// Parses every argument and data string as a template, and returns each with its key.
    pub(super) fn parse_templates(&self) -> Vec<(String, Template)> {
        let arguments = self.iter_commands().flat_map(|(key, argv)| {
            Template::parse_arguments(argv)
                .into_iter()
                .map(move |template| (key.to_owned(), template))
        });
        let data_strings = self.list_data_strings().into_iter();
        arguments.chain(data_strings.map(|(key, text)| (key, Template::parse(text)))).collect()
    }

    /// Returns the sorted names of the environment variables that are used as `${NAME}`.
    pub(super) fn list_secret_names(&self) -> Vec<String> {
        let templates = self.parse_templates();
        let names = templates.iter().flat_map(|(_, template)| template.iter_secret_names());
        names.sorted().dedup().map(String::from).collect()
    }
}

/// Returns every string in `json`, including the names of object members.
fn list_json_strings(json: &serde_json::Value) -> Vec<&str> {
    match json {
        serde_json::Value::String(text) => vec![text],
        serde_json::Value::Array(items) => items.iter().flat_map(list_json_strings).collect(),
        serde_json::Value::Object(members) => members
            .iter()
            .flat_map(|(name, member)| [name.as_str()].into_iter().chain(list_json_strings(member)))
            .collect(),
        _ => Vec::new(),
    }
}
