//! Tests of the validation and resolution of a `[target]` table.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sortie::plan::target::TargetTable;
use sortie::plan::target::template::{Part, Template};

fn parse_table(table: &str) -> TargetTable {
    toml::from_str(table).unwrap()
}

#[test]
fn an_invalid_table_is_rejected_with_its_key_and_a_hint() {
    for (table, key, expected) in [
        ("timeout = '1s'", "", "exactly one of"),
        ("command = []", "command", "names no program"),
        ("command = ['a']\nworker = ['b']", "worker", "two kinds"),
        ("worker = ['a']\nhttp.url = 'http://a.test'", "http", "two kinds"),
        ("worker = ['a']\nstdin = ''", "stdin", "requires `command`"),
        ("command = ['a']\nreference_stdin = ''", "reference_stdin", "requires `reference`"),
        ("http = { url = 'http://a.test', form = {}, body = '' }", "http", "two bodies"),
        ("command = ['{name}']", "command", "run as a program"),
        ("command = ['a', '--name={nmae}']", "command", "did you mean `name`?"),
        ("command = ['a', '{file:nmae}']", "command", "did you mean `name`?"),
        ("command = ['sh', '-c', 'echo {name}']", "command", r#""$1"' sh {name}"#),
        ("command = ['env', 'python3', '-c', 'f(\"{name}\")']", "command", "sys.argv[1]"),
        ("command = ['a']\ncase_setup = ['node', '-e', '{name}']", "case_setup", "process.argv[1]"),
        ("command = ['sh']\nstdin = 'echo {name}'", "stdin", "would run as code"),
        ("command = ['a']\nsetup = ['b', '{name}']", "setup", "has no value there"),
        ("worker = ['a']\nenv = { A = '{name}' }", "env.A", "has no value there"),
        ("command = ['a']\necho = 'nam'", "echo", "did you mean `name`?"),
        ("command = ['a']\ncheck = 'outptu == name'", "check", "did you mean `output`?"),
        ("command = ['a']\nrules.broke = 'cod == 1'", "rules.broke", "did you mean `code`?"),
        ("command = ['a']\nfiles = { '../x' = '' }", "files", "not a valid temporary file name"),
        ("command = ['a']\nrate = 0", "rate", "cases per second"),
        ("command = ['a']\ntimeout = '0s'", "timeout", "above zero"),
        ("http.url = 'localhost/a'", "http.url", "no scheme"),
        ("http.url = 'http://{name}.test/'", "http.url", "choose the host"),
        ("http.url = '${BASE}{name}'", "http.url", "choose the host"),
        ("http.url = 'http://a.test/#{name}'", "http.url", "never sent"),
        ("http = { url = 'http://a.test', json = { a = ['{nam}'] } }", "http.json", "`name`?"),
    ] {
        let (actual_key, error) = parse_table(table).resolve_spec(&["name"]).unwrap_err();
        let message = format!("{error} {}", error.get_help().unwrap_or_default());
        assert!(
            actual_key == key && message.contains(expected),
            "{table}\n{actual_key}: {message}"
        );
    }
}

#[test]
fn braces_and_dollars_of_other_languages_need_no_escape() {
    for line in [
        r#"bash -c 'v=$(cat); { echo "${v%.}" "${HOME}" "${value}"; }'"#,
        r#"python3 -c 'print(f"{x}", {"a": {b}})'"#,
        "jq -c {name}",
        "awk {print}",
        r"grep -P '\p{Han}{2}'",
        "curl -w %{http_code}",
        "find . -exec echo {} ;",
    ] {
        let table = TargetTable::from_command(shlex::split(line).unwrap(), false);
        let spec = table.resolve_spec(&["value"]).expect(line);
        assert!(spec.settings().required_secrets.is_empty(), "{line}");
        assert_eq!(table.stdin.as_deref(), Some("{value}"), "{line}");
    }
}

#[test]
fn a_value_sent_as_an_argument_is_not_also_sent_on_standard_input() {
    for argument in ["{value}", "--name={value}", "{file:value}"] {
        assert_eq!(
            TargetTable::from_command(vec!["tool".into(), argument.into()], true).stdin,
            None
        );
    }
}

#[test]
fn any_valid_field_name_is_a_placeholder() {
    let fields = ["first name", "2fa", "unused"];
    let table = parse_table("command = ['a', '{first name}', '--code={2fa}', 'x{3}', '{ a }']");
    let spec = table.resolve_spec(&fields).unwrap();
    assert_eq!(fields.map(|field| spec.field_usage().is_sent(field)), [true, true, false]);
    assert!(parse_table("command = ['a', '{frist name}']").resolve_spec(&fields).is_err());
}

#[test]
fn the_definition_depends_on_checks_but_not_on_timing_or_key_order() {
    let get_definition = |extra_keys: &str| {
        let table = parse_table(&format!("command = ['a']\n{extra_keys}"));
        table.resolve_spec(&["name"]).unwrap().definition().to_owned()
    };
    assert_eq!(get_definition(""), get_definition("timeout = '1s'\nrate = 5"));
    assert_eq!(
        get_definition("env = { A = '1', B = '2' }"),
        get_definition("env = { B = '2', A = '1' }")
    );
    assert_ne!(get_definition(""), get_definition("echo = 'name'"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_parts_of_a_script_reproduce_its_text(script in "([{}$aé ]|file:){0,16}") {
        let argv = ["sh".into(), "-c".into(), script.clone()];
        let reconstructed: String = Template::parse_arguments(&argv)[2].parts().iter().map(|part| match part {
            Part::Literal(text) => text.clone(),
            Part::Field(name) => format!("{{{name}}}"),
            Part::Escaped(name) => format!("{{{{{name}}}}}"),
            Part::File(name) => format!("{{file:{name}}}"),
            Part::Secret(_) => "no secret is read in a script".into(),
        }).collect();
        prop_assert_eq!(reconstructed, script);
    }
}
