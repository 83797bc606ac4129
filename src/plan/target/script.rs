//! Finds the arguments of a command line that an interpreter runs as code.

/// A family of interpreters, and the arguments by which they receive a script.
#[derive(Debug, PartialEq, Eq)]
pub struct Interpreter {
    /// Program names, without a version or `.exe`.
    names: &'static [&'static str],
    /// Letters of the short options that introduce a script, alone or last in a cluster.
    script_letters: &'static str,
    /// Whole arguments that introduce a script.
    script_options: &'static [&'static str],
    /// Options that take operands, each with its operand count.
    option_arities: &'static [(&'static str, usize)],
    positional: Positional,
    /// An example of passing a value safely. `FIELD` is replaced by the field name.
    pub safe_usage: &'static str,
}

/// The meaning of an interpreter's first positional argument.
#[derive(Debug, PartialEq, Eq)]
enum Positional {
    /// A script file, which receives all later arguments.
    File,
    /// The script itself, unless an option provided one.
    Script,
    /// A host or a database file. All later arguments are code.
    Host,
    /// Any other operand, such as a database name. Options may follow it.
    Data,
}

const SHELL: Interpreter = Interpreter {
    names: &["sh", "bash", "dash", "zsh", "ksh", "mksh", "ash", "fish", "csh", "tcsh"],
    script_letters: "c",
    script_options: &["--command"],
    option_arities: &[("-o", 1), ("-O", 1), ("--rcfile", 1)],
    positional: Positional::File,
    safe_usage: r#"sh -c '… "$1"' sh {FIELD}"#,
};

const INTERPRETERS: &[Interpreter] = &[
    SHELL,
    Interpreter {
        names: &["su", "runuser", "flock"],
        option_arities: &[],
        positional: Positional::Data,
        ..SHELL
    },
    Interpreter {
        names: &["python", "pypy", "py"],
        script_options: &[],
        option_arities: &[("-X", 1), ("-W", 1)],
        safe_usage: "python3 -c '… sys.argv[1]' {FIELD}",
        ..SHELL
    },
    Interpreter {
        names: &["node", "nodejs", "bun", "deno", "tsx"],
        script_letters: "ep",
        script_options: &["--eval", "--print", "eval"],
        option_arities: &[("-r", 1), ("--require", 1), ("--import", 1), ("--input-type", 1)],
        positional: Positional::File,
        safe_usage: "node -e '… process.argv[1]' -- {FIELD}",
    },
    Interpreter {
        names: &["perl", "ruby", "lua", "luajit", "julia", "rscript", "osascript", "groovy"],
        script_letters: "eE",
        script_options: &["--eval"],
        option_arities: &[("-I", 1), ("-r", 1)],
        positional: Positional::File,
        safe_usage: "perl -e '… $ARGV[0]' -- {FIELD}",
    },
    Interpreter {
        names: &["php"],
        script_letters: "r",
        script_options: &[],
        option_arities: &[("-d", 1), ("-c", 1)],
        positional: Positional::File,
        safe_usage: "php -r '… $argv[1]' -- {FIELD}",
    },
    Interpreter {
        names: &["pwsh", "powershell", "cmd"],
        script_letters: "",
        script_options: &["-c", "-command", "-Command", "/c", "/C"],
        option_arities: &[],
        positional: Positional::Data,
        safe_usage: r#"env = { VALUE = "{FIELD}" }, read as $env:VALUE"#,
    },
    Interpreter {
        names: &["awk", "gawk", "mawk", "nawk"],
        script_letters: "e",
        script_options: &["--source"],
        option_arities: &[("-v", 1), ("-F", 1)],
        positional: Positional::Script,
        safe_usage: "awk 'BEGIN { … ARGV[1] }' {FIELD}",
    },
    Interpreter {
        names: &["jq", "gojq", "jaq"],
        script_letters: "",
        script_options: &[],
        option_arities: &[
            ("--arg", 2),
            ("--argjson", 2),
            ("--rawfile", 2),
            ("--slurpfile", 2),
            ("--indent", 1),
        ],
        positional: Positional::Script,
        safe_usage: "jq --arg v {FIELD} '… $v'",
    },
    Interpreter {
        names: &["sed", "gsed"],
        script_letters: "e",
        script_options: &["--expression"],
        option_arities: &[],
        positional: Positional::Script,
        safe_usage: r#"stdin = "{FIELD}""#,
    },
    Interpreter {
        names: &["psql", "mysql", "mariadb"],
        script_letters: "ce",
        script_options: &["--command", "--execute"],
        option_arities: &[],
        positional: Positional::Data,
        safe_usage: "psql -v v={FIELD} -f query.sql, read as :'v'",
    },
    Interpreter {
        names: &["sqlite", "duckdb"],
        script_letters: "",
        script_options: &[],
        option_arities: &[],
        positional: Positional::Host,
        safe_usage: "a worker that binds {FIELD} as a parameter",
    },
    Interpreter {
        names: &["ssh"],
        script_letters: "",
        script_options: &[],
        option_arities: &[("-p", 1), ("-i", 1), ("-o", 1), ("-l", 1), ("-F", 1), ("-J", 1)],
        positional: Positional::Host,
        safe_usage: r#"stdin = "{FIELD}""#,
    },
];

/// Returns, for each element of `argv`, the interpreter that would run it as code, if any.
///
/// An interpreter is recognized at any index, because `env`, `timeout` or `docker exec` may precede it.
pub fn find_script_arguments(argv: &[String]) -> Vec<Option<&'static Interpreter>> {
    let mut interpreters = vec![None; argv.len()];
    for (index, argument) in argv.iter().enumerate() {
        if interpreters[index].is_none()
            && let Some(interpreter) = Interpreter::from_program(argument)
        {
            for script_index in interpreter.find_script_indexes(&argv[index + 1..]) {
                interpreters[index + 1 + script_index].get_or_insert(interpreter);
            }
        }
    }
    interpreters
}

pub fn is_shell(program: &str) -> bool {
    Interpreter::from_program(program) == Some(&SHELL)
}

impl Interpreter {
    fn from_program(program: &str) -> Option<&'static Self> {
        // `--shell=/bin/sh` and `SHELL=/bin/sh` do not invoke an interpreter.
        if program.contains('=') {
            return None;
        }
        let name = program.rsplit(['/', '\\']).next()?.to_lowercase();
        let name = name.trim_end_matches(".exe");
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        INTERPRETERS.iter().find(|interpreter| interpreter.names.contains(&name))
    }

    /// Returns the indexes of the scripts in `arguments`, which follow the program name.
    fn find_script_indexes(&self, arguments: &[String]) -> Vec<usize> {
        let mut script_indexes = Vec::new();
        let mut expects_script = false;
        let mut has_script_file = false;
        let mut index = 0;
        while let Some(argument) = arguments.get(index) {
            let is_option = argument.starts_with('-');
            if self.is_script_option(argument) {
                expects_script = true;
            } else if let Some(operand_count) = self.get_operand_count(argument) {
                index += operand_count;
            } else if is_option && self.has_inline_script(argument) {
                script_indexes.push(index);
            } else if is_option {
                has_script_file |= argument == "-f";
            } else if std::mem::take(&mut expects_script) {
                script_indexes.push(index);
            } else {
                match self.positional {
                    Positional::Data => {}
                    Positional::Host => return (index + 1..arguments.len()).collect(),
                    Positional::Script if script_indexes.is_empty() && !has_script_file => {
                        return vec![index];
                    }
                    Positional::Script | Positional::File => break,
                }
            }
            index += 1;
        }
        script_indexes
    }

    /// Returns true if the next positional argument after `argument` is a script, as after `-c`.
    fn is_script_option(&self, argument: &str) -> bool {
        let is_script_letter = |letter| self.script_letters.contains(letter);
        self.script_options.contains(&argument)
            || parse_option_cluster(argument).is_some_and(|letters| {
                match self.names == SHELL.names {
                    // A shell accepts `c` at any position in a cluster.
                    true => letters.contains(is_script_letter),
                    false => letters.ends_with(is_script_letter),
                }
            })
    }

    /// Returns the number of operands that `argument` takes, such as 1 for `-o` and for `-euo`.
    fn get_operand_count(&self, argument: &str) -> Option<usize> {
        let is_cluster_with_operand = self.names == SHELL.names
            && parse_option_cluster(argument).is_some_and(|letters| letters.ends_with('o'));
        let mut arities = self.option_arities.iter();
        let entry = arities.find(|(option, _)| argument == *option || is_cluster_with_operand);
        entry.map(|(_, operand_count)| *operand_count)
    }

    /// Returns true if `option` contains the script, as in `-cprint(1)` and `--eval=1`.
    fn has_inline_script(&self, option: &str) -> bool {
        option.split_once('=').is_some_and(|(name, _)| self.script_options.contains(&name))
            || option.chars().nth(1).is_some_and(|letter| self.script_letters.contains(letter))
                && parse_option_cluster(option).is_none()
    }
}

/// Returns the letters of a cluster of short options, such as `euo` for `-euo`.
fn parse_option_cluster(argument: &str) -> Option<&str> {
    argument.strip_prefix('-').filter(|letters| letters.chars().all(|c| c.is_ascii_alphanumeric()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_arguments_that_run_as_code_are_scripts() {
        for line in [
            "sh -c CODE sh data",
            "/bin/bash -o pipefail -c CODE",
            "bash -euo pipefail -c CODE name data",
            "bash -ce CODE",
            "sh -c -- CODE",
            "env A=1 timeout 5 python3.12 -I -X utf8 -c CODE data",
            "python3 -cCODE() data",
            "python3 tool.py -c data",
            "python3 -m tool -c data",
            "node --eval=CODE -- data",
            "node -pe CODE",
            "perl -CS -ne CODE -e CODE data",
            "awk -F , -v x=data CODE data",
            "awk -f tool.awk data",
            "jq -r --arg v data CODE data",
            "sed -n -e CODE data",
            "ssh -p 22 host CODE CODE",
            "psql db -c CODE",
            "sqlite3 -bail app.db CODE",
            "useradd --shell=/bin/sh -c data",
            "grep -c data",
        ] {
            let argv = shlex::split(line).unwrap();
            let actual: Vec<bool> =
                find_script_arguments(&argv).iter().map(Option::is_some).collect();
            let expected: Vec<bool> =
                argv.iter().map(|argument| argument.contains("CODE")).collect();
            assert_eq!(actual, expected, "{line}");
        }
    }
}
