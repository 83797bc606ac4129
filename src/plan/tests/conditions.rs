//! A plan's `conditions`, in combination with constraints, unique fields and covering arrays.

use itertools::Itertools;

use super::fixtures::parse_plan;
use crate::expression::Expression;
use crate::model::case::Case;
use crate::model::observation::Expected::{Accept, Either, Reject};
use crate::model::value::{Value, Values};
use crate::plan::{Plan, Snapshot};

/// Returns whether a condition case detects the mutant of `conditions` that has `new_text` instead
/// of `old_text`.
fn kills_mutant(plan: &Plan, old_text: &str, new_text: &str) -> bool {
    let source = plan.conditions.expression().unwrap().source();
    assert!(source.contains(old_text));
    let mutant = Expression::parse(&source.replacen(old_text, new_text, 1)).unwrap();
    let is_detected_by = |case: &Case| match case.expectation.expected {
        Either => false,
        expected => mutant.holds(&case.input.values).unwrap_or(false) != (expected == Accept),
    };
    plan.as_case_builder().build_condition_cases(7).unwrap().iter().any(is_detected_by)
}

const LOAN: &str = r#"
conditions = 'amount <= 50.5 && (age >= 21 || plan == "gold")'
fields.amount.partitions.any.number = { min = 0.5, max = 1000, step = 0.5 }
fields.age.partitions.any.number = { min = 0, max = 99 }
fields.plan.choices = ["basic", "gold"]
fields.note.partitions.any.text = { chars = "[a-z]" }
"#;

#[test]
fn conditions_determine_the_baseline_and_every_expectation() {
    let plan = parse_plan(LOAN).unwrap();
    let baseline = plan.baseline.values();
    assert!(plan.conditions.expression().unwrap().holds(baseline).unwrap());
    let compute_expected_outcome = |amount| {
        let values =
            plan.as_case_builder().build_focus_values(0, Value::number(amount), 0).unwrap();
        plan.as_classifier().classify_focus_values(0, &values).expected
    };
    assert_eq!(
        [compute_expected_outcome("50.5"), compute_expected_outcome("51.0")],
        [Accept, Reject]
    );
}

#[test]
fn condition_cases_use_the_step_of_each_field() {
    let plan = parse_plan(LOAN).unwrap();
    let cases = plan.as_case_builder().build_condition_cases(0).unwrap();
    let list_column = |name| {
        cases
            .iter()
            .map(|case| case.input.values.get(name).unwrap().as_str().unwrap())
            .collect_vec()
    };
    assert!(["50.0", "50.5", "51.0"].iter().all(|value| list_column("amount").contains(value)));
    assert!(["20", "21", "22"].iter().all(|value| list_column("age").contains(value)));
    assert!(cases.len() <= 7 && list_column("note").iter().all(|value| *value == "a"));
    for Case { input, expectation, .. } in &cases {
        let is_true = plan.conditions.expression().unwrap().holds(&input.values).unwrap();
        assert_eq!(expectation.expected, if is_true { Accept } else { Reject });
    }
}

const REGIONS: &str = r#"
constraints = ['region != "eu" || currency == "EUR"', 'region != "us" || currency == "USD"']
fields.region.choices = ["us", "eu"]
fields.currency.choices = ["USD", "EUR"]
fields.amount.partitions.any.number = { min = 1, max = 10000 }
fields.vat.when = 'region == "eu"'
fields.vat.partitions.any.number = { min = 0, max = 30 }
"#;

#[test]
fn condition_cases_kill_every_mutant_and_satisfy_constraints_and_when() {
    let plan = parse_plan(&format!(
        r#"conditions = 'region == "eu" && amount <= 750 && vat > 5 || currency == "USD" && amount < 5000'{REGIONS}"#
    )).unwrap();
    for (old_text, replacements) in [
        ("<= 750", ["< 750", "<= 751", "== 750"]),
        ("> 5", [">= 5", "> 6", "!= 5"]),
        ("< 5000", ["<= 5000", "< 4999", "!= 5000"]),
    ] {
        replacements
            .iter()
            .for_each(|new_text| assert!(kills_mutant(&plan, old_text, new_text), "{new_text}"));
    }
    for case in plan.as_case_builder().build_condition_cases(0).unwrap() {
        let cells = plan.as_inputs().find_cells(&case.input.values).unwrap();
        assert!(
            plan.constraints.is_satisfied_by(&cells.iter().map(|(_, level)| *level).collect_vec()),
            "{case:?}"
        );
    }
}

#[test]
fn a_new_plan_is_rejected_unless_its_baseline_satisfies_conditions_and_constraints() {
    for source in [r#"currency == "EUR" && amount <= 750"#, "vat == 19 || amount == 0"] {
        let plan = parse_plan(&format!("conditions = '{source}'{REGIONS}")).unwrap();
        assert_eq!(
            plan.as_classifier().classify_values(plan.baseline.values()).expected,
            Accept,
            "{source}"
        );
    }
    let text = format!(r#"conditions = 'currency == "EUR" && region == "us"'{REGIONS}"#);
    assert!(parse_plan(&text).unwrap_err().to_string().contains("no accepted values"));
    assert!(Plan::from_snapshot(&Snapshot { text, ..Snapshot::default() }).is_ok());
}

#[test]
fn a_stored_plan_opens_although_one_condition_can_never_be_evaluated() {
    let text = format!("conditions = 'amount > 5 || region.code == 1'{REGIONS}");
    assert!(Plan::from_snapshot(&Snapshot { text, ..Snapshot::default() }).is_ok());
}

#[test]
fn the_baseline_avoids_the_boundaries_of_conditions() {
    let get_baseline_amount = |source: &str| {
        let plan = parse_plan(&format!("conditions = '{source}'{REGIONS}")).unwrap();
        plan.baseline.values().get("amount").unwrap().as_str().unwrap().to_owned()
    };
    assert_eq!(get_baseline_amount("amount >= 21"), "22");
    assert_eq!(get_baseline_amount("amount > 20"), "22");
    assert_eq!(get_baseline_amount("amount >= 21 && amount <= 21"), "21");
}

#[test]
fn a_misspelled_choice_in_conditions_is_an_error() {
    for source in [r#"region == "EU""#, r#"region != "eur""#, r#"region in ["us", "Eu"]"#] {
        let error = parse_plan(&format!("conditions = '{source}'{REGIONS}")).unwrap_err();
        assert!(error.get_help().unwrap().contains("eu"), "{source}");
    }
    assert!(parse_plan(&format!(r#"conditions = 'region in ["us", "ca"]'{REGIONS}"#)).is_ok());
}

const USERS: &str = r#"
conditions = 'size(user) <= 12 && id <= 5000 && age >= 18'
fields.user = { unique = true, partitions.any.text = { chars = "[a-z]", length = "8..20" } }
fields.id = { unique = true, partitions.any.number = { min = 1, max = 1000000000 } }
fields.age.partitions.any.number = { min = 1, max = 99 }
"#;

#[test]
fn unique_baseline_values_are_distinct_and_satisfy_conditions() {
    let plan = parse_plan(USERS).unwrap();
    let nonces = (0..200).map(|index| 0xDEAD_BEEF_0BAD_F00D + index);
    let baselines = nonces
        .map(|nonce| plan.as_case_builder().build_baseline_values(nonce).unwrap())
        .collect_vec();
    assert!(baselines.iter().all(|values| plan.conditions.is_satisfied_by(values)));
    for field in ["user", "id"] {
        assert!(baselines.iter().map(|values| values.get(field)).all_unique(), "{field}");
    }
}

#[test]
fn condition_cases_get_equivalent_new_unique_values_when_rebuilt() {
    let plan = parse_plan(USERS).unwrap();
    let cases = plan.as_case_builder().build_condition_cases(1 << 60).unwrap();
    assert!(cases.iter().map(|case| case.input.values.get("user")).all_unique());
    assert!(kills_mutant(&plan, "<= 12", "< 12") && kills_mutant(&plan, "<= 5000", "<= 5001"));
    for case in &cases {
        let rebuilt_case = plan.as_case_builder().rebuild_stored_case(case, 1 << 62).unwrap();
        assert_ne!(rebuilt_case.input.values.get("user"), case.input.values.get("user"));
        assert_eq!(
            plan.as_classifier().classify_values(&rebuilt_case.input.values),
            case.expectation
        );
    }
}

#[test]
fn combination_values_vary_and_satisfy_conditions() {
    let plan = parse_plan(&LOAN.replace("max = 1000,", "max = 1000000,")).unwrap();
    let rows = (0..50)
        .map(|nonce| plan.as_case_builder().sample_row_values(&[0, 0, 0, 0], 3, nonce).unwrap())
        .collect_vec();
    assert!(rows.iter().all(|values| plan.conditions.is_satisfied_by(values)));
    assert!(rows.iter().map(|values| values.get("amount")).unique().count() > 25);
}

#[test]
fn a_specific_rejection_is_required_only_if_no_other_condition_fails() {
    let plan = parse_plan(
        "conditions = 'amount <= 500 && age >= 18'
         fields.amount.partitions.any.number = { min = 1, max = 1000 }
         fields.age.partitions.adult.number = { min = 18, max = 99 }
         fields.age.partitions.child = { number = { min = 0, max = 17 }, refusal.code = 2 }",
    )
    .unwrap();
    let compute_expected_outcome = |amount: u32| {
        let values = [("amount", amount), ("age", 5)]
            .map(|(name, value)| (name, Some(Value::number(value))));
        let expectation = plan.as_classifier().classify_values(&Values::from_iter(values));
        (expectation.expected, expectation.rejection.is_some())
    };
    assert_eq!(
        [compute_expected_outcome(500), compute_expected_outcome(501)],
        [(Reject, true), (Reject, false)]
    );
}
