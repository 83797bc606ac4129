//! Seeded output that must never change: recorded sessions are verified against it.

use super::{format_values, parse_domain};

/// Returns cases 0, 1 and 2^40 for seed 7.
fn sample_golden_cases(partition_toml: &str) -> Vec<String> {
    let mut sampler = parse_domain(partition_toml).dealer(7, "field.partition");
    format_values([0, 1, 1 << 40].map(|case_index| sampler.draw(case_index).unwrap().value))
}

#[test]
fn seeded_output_of_every_partition_kind_is_stable() {
    let partitions = [
        "text = { chars = '[a-z]', length = '1..8' }",
        "text = { chars = '[0-9]', length = 70 }",
        "text = { chars = '[α-ω]', length = 1 }",
        "text = { scripts = ['Deseret', 'Runic', 'Ogham'], length = 6 }",
        "text = { scripts = ['Deseret', 'Runic', 'Ogham'], length = 6, mix = 'single' }",
        "text = { chars = '[a-cé中😀]', length = 11, unit = 'bytes' }",
        "text = { chars = '[a-cé]', length = 4, unit = 'graphemes', form = 'nfd' }",
        "text = { chars = '[a-z]', length = 6, style = 'stacked' }",
        "text = { chars = '[a-zא-ת ]', length = 8, style = 'mixed-direction' }",
        "text = { chars = '[a-h]', style = 'every' }",
        "text = { length = '1..20', style = 'counterstring' }",
        "number = { min = 1, max = 6 }",
        "number = { min = 1, max = 1638, step = 0.5 }",
        "number = { min = '-9999999999999999999999999999', max = '9999999999999999999999999999' }",
        "date = { min = 1900-01-01, max = 2099-12-31 }",
        "date = { min = 00:00:00, max = 23:59:59, format = '%I:%M %p' }",
        "list = ['red', 'green', 'blue']",
        r"pattern = '[A-Z]{2}\d{4}'",
        r"pattern = '[a-z]+@example\.(com|org)'",
        "malformed = { length = '4..8' }",
        "number = { min = 0, max = 1000000000000 }, where = 'value % 1000003 == 17'",
        "text = { chars = '[a-z]', length = 8 }, where = 'value.startsWith(\"abc\")'",
    ];
    let lines = partitions.map(|partition_toml| {
        format!("{partition_toml}\n    {:?}\n", sample_golden_cases(partition_toml))
    });
    insta::assert_snapshot!("every_kind", lines.concat());
}

/// These character sets depend on the Unicode version. Only a Unicode upgrade may change this
/// snapshot.
#[test]
fn seeded_output_of_emoji_and_all_scripts_is_stable() {
    let partitions = [
        "text = {}",
        "text = { length = 8, mix = 'single' }",
        "text = { length = 8, mix = 'uniform' }",
        "text = { scripts = ['Latin', 'Han'], length = 8 }",
        "text = { style = 'emoji', length = 8, unit = 'graphemes' }",
        "text = { style = 'emoji', length = '1..12' }",
        "pattern = '.{6}'",
    ];
    // Uses `escape_default`, because the output of `Debug` depends on the compiler's Unicode
    // version.
    let lines = partitions.map(|partition_toml| {
        let cases = sample_golden_cases(partition_toml)
            .into_iter()
            .map(|text| format!("    {}\n", text.escape_default()));
        format!("{partition_toml}\n{}", cases.collect::<String>())
    });
    let version = crate::unicode::VERSION;
    insta::assert_snapshot!("all_of_unicode", format!("Unicode {version}\n{}", lines.concat()));
}

#[test]
fn seeded_lengths_of_a_large_range_are_stable() {
    let lengths = super::sample_strings("text = { chars = '[a]', length = '1..10000' }", 8)
        .iter()
        .map(String::len)
        .collect::<Vec<_>>();
    insta::assert_snapshot!("wide_lengths", format!("{lengths:?}"));
}

#[test]
fn a_case_does_not_depend_on_the_sampling_order() {
    let domain = parse_domain("text = { scripts = ['european'] }");
    let sequential_values = super::sample_values(&domain, 50);
    let mut sampler = domain.dealer(7, "field.partition");
    for case_index in [49, 3, 4, 0, 17, 17, 48] {
        assert_eq!(sampler.draw(case_index).unwrap().value, sequential_values[case_index as usize]);
    }
}

#[test]
fn changing_the_seed_or_the_partition_name_changes_the_sequence() {
    let domain = parse_domain("text = { length = 20 }");
    let draw_first_case = |seed, name| domain.dealer(seed, name).draw(0).unwrap();
    assert_ne!(draw_first_case(7, "a.b"), draw_first_case(8, "a.b"));
    assert_ne!(draw_first_case(7, "a.b"), draw_first_case(7, "a.c"));
}

#[test]
fn equivalent_specs_have_equal_definitions() {
    let equivalent_pairs = [
        (
            "text = { scripts = ['Latin', 'Han'] }",
            "text = { scripts = ['hani', 'LATN', 'Han'], length = '1..64', mix = 'rotate', astral = true }",
        ),
        (
            "text = { chars = '[a-c]', length = 3 }",
            "text = { chars = '[cba]', length = '3..3', mix = 'uniform', unit = 'code-points' }",
        ),
        ("number = { min = 1, max = 10 }", "number = { min = '1.0', max = 10.5, step = 1 }"),
        (
            "date = { min = 2024-01-01, max = 2024-03-01 }",
            "date = { min = '2024-01-01', max = '2024-03-01', format = '%Y-%m-%d', step = '1d' }",
        ),
        (r"pattern = '^(a)\d+$'", "pattern = 'a[0-9]{1,}'"),
        ("list = ['a'], where = 'value!=\"b\"'", "list = ['a', 'a'], where = \"(value != 'b')\""),
    ];
    let definitions = equivalent_pairs.map(|(first_toml, second_toml)| {
        assert_eq!(parse_domain(first_toml).definition(), parse_domain(second_toml).definition());
        parse_domain(first_toml).definition().to_owned()
    });
    assert!(itertools::Itertools::all_unique(&mut definitions.iter()));
    assert_ne!(
        parse_domain("text = { scripts = ['Latin', 'Han'], mix = 'single' }").definition(),
        definitions[0]
    );
}
