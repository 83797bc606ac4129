//! The frozen encoding of the target's part of the evidence definition hash.
//!
//! Stores contain hashes of this encoding, so any change to the encoding of an existing table makes
//! its evidence stale. The keys below are string literals, independent of field names and serde
//! attributes. A new key must be omitted when the plan does not set it. Each struct is destructured
//! without `..`, so a new field does not compile until it is encoded or ignored here.

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::table::{HookCommands, HttpTable, RuleTable, StringMap, TargetTable};

/// Encodes the keys of `table` that affect verdicts as compact JSON with sorted object keys.
///
/// Values are encoded as written: a key that is set to its default can differ from an absent key.
pub fn encode_definition(table: &TargetTable) -> String {
    let TargetTable {
        command,
        worker,
        http,
        stdin,
        env,
        files,
        echo,
        newline,
        check,
        reference,
        reference_stdin,
        rules,
        setup,
        teardown,
        case_setup,
        case_teardown,
        secrets: _,
        timeout: _,
        setup_timeout: _,
        rate: _,
    } = table;
    let mut definition = encode_object([
        ("command", encode_optional_value(command)),
        ("worker", encode_optional_value(worker)),
        ("http", http.as_ref().map(encode_http)),
        ("stdin", encode_optional_value(stdin)),
        ("env", encode_map(env)),
        ("files", encode_map(files)),
        ("echo", encode_optional_value(echo)),
        ("newline", newline.then_some(Json::Bool(true))),
        ("check", encode_optional_value(check)),
        ("reference", encode_optional_value(reference)),
        ("reference_stdin", encode_optional_value(reference_stdin)),
        ("rules", encode_rules(rules)),
        ("setup", setup.as_ref().map(encode_hook)),
        ("teardown", teardown.as_ref().map(encode_hook)),
        ("case_setup", case_setup.as_ref().map(encode_hook)),
        ("case_teardown", case_teardown.as_ref().map(encode_hook)),
    ]);
    definition.sort_all_objects();
    definition.to_string()
}

fn encode_http(http: &HttpTable) -> Json {
    let HttpTable { method, url, query, headers, json, form, body, output, redirects } = http;
    encode_object([
        ("method", encode_optional_value(method)),
        ("url", Some(json!(url))),
        ("query", encode_map(query)),
        ("headers", encode_map(headers)),
        ("json", encode_optional_value(json)),
        ("form", encode_optional_value(form)),
        ("body", encode_optional_value(body)),
        ("output", encode_optional_value(output)),
        ("redirects", encode_optional_value(redirects)),
    ])
}

/// Encodes `rules` as a JSON object. Returns `None` if no rule is set.
fn encode_rules(rules: &RuleTable) -> Option<Json> {
    let RuleTable { blocked, broke, rejected, accepted } = rules;
    let object = encode_object([
        ("blocked", encode_optional_value(blocked)),
        ("broke", encode_optional_value(broke)),
        ("rejected", encode_optional_value(rejected)),
        ("accepted", encode_optional_value(accepted)),
    ]);
    (object != json!({})).then_some(object)
}

fn encode_hook(hook: &HookCommands) -> Json {
    match hook {
        HookCommands::Single(argv) => json!(argv),
        HookCommands::List(commands) => json!(commands),
    }
}

/// Encodes `map` as a JSON object. Returns `None` if `map` is empty.
fn encode_map(map: &StringMap) -> Option<Json> {
    (!map.is_empty()).then(|| json!(map))
}

/// Encodes a string, a number, a collection of them, or a JSON value.
fn encode_optional_value(value: &Option<impl Serialize>) -> Option<Json> {
    value.as_ref().map(|value| json!(value))
}

/// Returns an object of the `members` that have a value.
fn encode_object(members: impl IntoIterator<Item = (&'static str, Option<Json>)>) -> Json {
    members.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
}
