//! Tests of `sortie demo`.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn the_demo_finds_each_injected_fault_and_creates_no_files() {
    let sandbox = Sandbox::default();
    let outcome = sandbox.run_sortie("demo --json --seed 1").assert_exit_code(0).parse_json();
    let findings = outcome["findings"].as_array().unwrap();
    let minimal_inputs: Vec<_> = findings.iter().map(|finding| &finding["minimal"]).collect();
    let has_name_of_length = |byte_count: usize| {
        minimal_inputs.iter().any(|input| input["name"].as_str().unwrap().len() == byte_count)
    };
    assert!(minimal_inputs.iter().any(|input| input["age"] == 17), "{outcome}");
    assert!(
        minimal_inputs
            .iter()
            .any(|input| (&input["os"], &input["client"]) == (&json!("Windows"), &json!("gui"))),
        "{outcome}"
    );
    assert!(has_name_of_length(4) && has_name_of_length(65), "{outcome}");
    assert_eq!(findings.len(), 4, "{outcome}");
    assert_eq!(std::fs::read_dir(sandbox.path()).unwrap().count(), 0);
}
