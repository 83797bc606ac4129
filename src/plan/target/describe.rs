//! Describes a target to a user who must decide whether to run it.

use itertools::Itertools;

use super::table::TargetTable;

impl TargetTable {
    /// Formats the target's commands, request, inputs and secret names, one item per line.
    pub fn format_description(&self) -> String {
        let commands = self.iter_commands().map(|(key, argv)| {
            let command_line = shlex::try_join(argv.iter().map(String::as_str));
            format!("{key}: {}", command_line.unwrap_or_else(|_| format!("{argv:?}")))
        });
        let request =
            self.http.iter().map(|http| format!("http: {} {}", http.resolve_method(), http.url));
        // Standard input and the environment can change a command's behavior, so they are listed
        // too.
        let inputs = self
            .list_data_strings()
            .into_iter()
            .filter(|(key, _)| !key.starts_with("http"))
            .map(|(key, text)| format!("{key}: {text:?}"));
        let secrets = self.list_secret_names().into_iter().map(|name| format!("secret: {name}"));
        commands.chain(request).chain(inputs).chain(secrets).join("\n")
    }
}
