//! Pins the evidence definition of every `[target]` key.
//!
//! Existing stores contain these hashes. If a test here fails, fix the encoding, not the test.

use std::path::Path;

use sortie::plan::Plan;
use sortie::plan::target::TargetTable;

/// A complete `[target]` table of each target kind, with its definition hash.
const KIND_HASHES: &[(&str, &str)] = &[
    ("command = ['true', '{v}']", "4e601fa9d8da638a4ecbd6850278bd59"),
    ("worker = ['true']", "061b3353720c5c935dae024c3c6b0a67"),
    ("http.url = '${SORTIE_UNSET}/{v}'", "375b6d059780159714e4e4971d4e0e08"),
];

/// Keys that are added to `command = ['true']`, with the resulting hash.
const SHARED_KEY_HASHES: &[(&str, &str)] = &[
    ("stdin = \"{v}\\né\"", "224c4bdeffe70a33531bce6da8e3d768"),
    ("env = { B = '2', A = '{v}' }", "1ee5124b5ed679b72913699b186befe8"),
    ("env = {}", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("files = { 'b.txt' = '{v}', a = '' }", "4d235978eb84dad0d462bd2f96f26468"),
    ("files = {}", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("echo = 'v'", "20f711454a39f5aa3f6206c4a215876e"),
    ("newline = true", "b725e5c95e53e9bc7778e623cad6f15e"),
    ("newline = false", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("check = 'output  == v'", "e185d882ddd784f9c2a996cbce3e57d7"),
    ("reference = ['cat']", "aa441efd76cef51a12305eb39c8e75b6"),
    ("reference = ['cat']\nreference_stdin = '{v}'", "4dee35ad4030641241c296b2d619f7d9"),
    ("rules.blocked = 'code == 1'", "2ee60b185c13101af6005689e58b4850"),
    ("rules.broke = 'code == 1'", "3f854ef9ca394d6276526f477956cf45"),
    ("rules.rejected = 'code == 1'", "4c3d9e0190dda70856c8c670c0ceff65"),
    ("rules.accepted = 'code == 1'", "290bc8b4d38bbcbdf1496da584db9160"),
    ("rules = {}", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("setup = ['true']", "b648539a28b4495e7b5a49630326db13"),
    ("setup = [['true']]", "1a472e96dd6aac72d4e7686b766ee558"),
    ("setup = []", "5e4e18ce436329a8f7fe9a1cdad7d422"),
    ("teardown = [['true'], ['echo']]", "0f3268283e012c93f720db084c50fceb"),
    ("case_setup = ['true', '{v}']", "f3d8936f3bb976c7d37179d9a10d2b6d"),
    ("case_teardown = ['true']", "4667b5781dd9555a76d0b99bc3ea622b"),
    ("secrets = ['KEY']", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("timeout = '3s'", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("setup_timeout = '3s'", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
    ("rate = 1000", "93101c7d4c21a4ac88dee1b69c2fbc7d"),
];

/// Keys that are added to the HTTP table of `KIND_HASHES`, with the resulting hash.
const HTTP_KEY_HASHES: &[(&str, &str)] = &[
    ("http.method = 'get'", "e6707e8b7519bb6f4da4ff5ad109e822"),
    ("http.query = { b = '{v}', a = '1' }", "b488992f8d7f2dbcb910484bfd0a8d59"),
    ("http.query = {}", "375b6d059780159714e4e4971d4e0e08"),
    ("http.headers = { x-b = '{v}', X-A = '1' }", "b13c98e055d64cb67d93ebeca88ec461"),
    ("http.headers = {}", "375b6d059780159714e4e4971d4e0e08"),
    (
        "http.json = { b = [1.50, 1e21, -2, true], a = { d = '{v}', c = {} } }",
        "24c14ad6f37212e6ad9a10663c8b7067",
    ),
    ("http.json = {}", "5d96efbdef3e314fa1ab1f0873ea959f"),
    ("http.json = nan", "9225eef19cc8ccce77e45fd3a0713708"),
    ("http.form = { b = '{v}', a = '1' }", "6fee5ecb6f79f9c0d6f38aaf93bc0c50"),
    ("http.form = {}", "390355336309e3998fca3663f4509daf"),
    ("http.body = '{v}'", "5600eb4990f4875cf11a738aad1f3d7a"),
    ("http.output = '/a'", "eeb99df1e003df807c63f52cd38d155d"),
    ("http.redirects = 0", "8cf53c1450878b0440bdf23b0c0cec71"),
];

#[track_caller]
fn assert_hashes(base_table: &str, expected_hashes: &[(&str, &str)]) {
    for (keys, expected) in expected_hashes {
        let text = format!("fields.v.choices = ['a']\n[target]\n{base_table}\n{keys}");
        let plan = Plan::parse(&text, "plan.toml", Path::new(".")).unwrap();
        assert_eq!(plan.compute_definition_hash(0), *expected, "{keys}");
    }
}

#[test]
fn the_definition_hash_of_every_key_is_frozen() {
    assert_hashes("", KIND_HASHES);
    assert_hashes("command = ['true']", SHARED_KEY_HASHES);
    assert_hashes("http.url = '${SORTIE_UNSET}/{v}'", HTTP_KEY_HASHES);
}

#[test]
fn the_definition_is_compact_json_with_sorted_keys() {
    let text = "setup = [['a']]\nnewline = true\ntimeout = '1s'\nrules.broke = 'code == 1'\n\
                http = { url = '${URL}', method = 'put', json = { b = 1.50, a = '{v}' } }";
    let spec = toml::from_str::<TargetTable>(text).unwrap().resolve_spec(&["v"]).unwrap();
    let expected = concat!(
        r#"{"http":{"json":{"a":"{v}","b":1.5},"method":"put","url":"${URL}"},"#,
        r#""newline":true,"rules":{"broke":"code == 1"},"setup":[["a"]]}"#
    );
    assert_eq!(spec.definition(), expected);
}
