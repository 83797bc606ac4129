//! Tests that every generated value is a member of its partition.

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::select;

use super::{create_seeded_config, parse_domain, sample_values, try_parse_domain};
use crate::generate::{Domain, Shape};

#[track_caller]
fn assert_generates_members(domain: &Domain, partition_toml: &str) {
    let simple_values = [
        domain.find_simplest_value(),
        domain.generate_simple_value(0),
        domain.generate_simple_value(977),
        domain.generate_simple_value(u64::MAX),
    ];
    for value in sample_values(domain, 12).into_iter().chain(simple_values.map(Result::unwrap)) {
        assert!(domain.contains(&value), "{partition_toml}: {value:?}");
        match domain.get_shape() {
            Shape::Text { chars, length, unit } => {
                assert!(
                    length.contains(&unit.measure(value.bytes())),
                    "{partition_toml}: {value:?}"
                );
                assert!(
                    value.as_str().is_none_or(|text| text.chars().all(|c| chars.contains(c))),
                    "{partition_toml}"
                );
            }
            Shape::Ordered { .. } => {
                assert_eq!(
                    domain.get_value_by_rank(domain.find_rank(&value).unwrap()),
                    Some(value),
                    "{partition_toml}"
                )
            }
            Shape::Listed => {}
        }
    }
    assert!(!domain.list_boundary_values().is_empty(), "{partition_toml}");
}

fn generate_text_partitions() -> impl Strategy<Value = String> {
    let characters = select(
        &[
            "scripts = ['Latin', 'Hebrew', 'Deseret'],",
            "scripts = ['Devanagari', 'Thaana', 'Hangul Jamo'],",
            "scripts = ['Inherited', 'Nko'], chars = '[a\\r\\n]',",
            r"chars = '[中😀\u0301\u200D\x{1F1E6}-\x{1F1E8}\u0600א]',",
            "chars = '[가-갛é\u{212B}]',",
            "chars = '[𐐀𐤀]',",
        ][..],
    );
    let style = select(&["", "", "style = 'stacked',", "style = 'mixed-direction',"][..]);
    let form = select(&["", "", "form = 'nfc',", "form = 'nfd',"][..]);
    let mix = select(&["rotate", "uniform", "single"][..]);
    let source_keys =
        (characters, style, form, mix).prop_map(|(character_keys, style_key, form_key, mix)| {
            format!("{character_keys} {style_key} {form_key} mix = '{mix}',")
        });
    let source_keys = prop_oneof![6 => source_keys, 1 => Just("style = 'emoji',".to_owned())];
    let unit = select(<crate::unicode::Unit as strum::VariantArray>::VARIANTS);
    (source_keys, unit, 0..12usize, 0..12usize, any::<bool>(), prop::bool::weighted(0.8)).prop_map(
        |(source_keys, unit, min, extra_length, combining, astral)| {
            let flags = format!(
                "combining = {}, astral = {astral}",
                combining || source_keys.contains("stacked")
            );
            format!(
                "text = {{ {source_keys} unit = '{unit}', length = '{min}..{}', {flags} }}",
                min + extra_length
            )
        },
    )
}

proptest! {
    #![proptest_config(create_seeded_config(100))]

    #[test]
    fn generated_text_is_a_member_of_its_partition(partition_toml in generate_text_partitions()) {
        let domain = try_parse_domain(&partition_toml);
        prop_assume!(domain.is_ok());
        assert_generates_members(&domain.unwrap(), &partition_toml);
    }

    #[test]
    fn generated_numbers_are_members_of_their_partition(min in -99_999i64..99_999, width in 0i64..99_999, step in 1i64..500, decimal_places in 0u32..4) {
        let [min, max, step] = [min, min + width, step].map(|units| rust_decimal::Decimal::new(units, decimal_places));
        let partition_toml = format!("number = {{ min = '{min}', max = '{max}', step = '{step}' }}");
        assert_generates_members(&parse_domain(&partition_toml), &partition_toml);
        for value in sample_values(&parse_domain(&partition_toml), 12) {
            let number: rust_decimal::Decimal = value.as_str().unwrap().parse().unwrap();
            prop_assert!((min..=max).contains(&number) && ((number - min) % step).is_zero());
        }
    }

    #[test]
    fn generated_dates_are_members_of_their_partition(
        year in 1..9900, year_count in 1..90, day in 1..=31,
        partition_toml in select(&[
            "", "step = '1 month'", "step = '7d'", "step = '90m'", "step = '250ms'", "format = '%d/%m/%y'", "format = '%B %Y'",
            "format = '%Y'", "format = '%G-W%V-%u'", "format = '%Y%j'", "format = '%s'", "format = '%a, %e %b %Y %I:%M %p'",
            "format = '%+'", "format = '%m/%y', step = '3 months'",
        ][..]),
    ) {
        prop_assume!(year > 1970 || !partition_toml.contains("%s"));
        let partition_toml = format!("date = {{ min = {year:04}-01-{day:02}, max = {:04}-06-15, {partition_toml} }}", year + year_count);
        assert_generates_members(&parse_domain(&partition_toml), &partition_toml);
    }

    #[test]
    fn any_date_format_is_rejected_or_round_trips(
        format in "(%[-_]?[YymdejHIMSpsbzGVuf%#é]|%F|[/ 1é]){1,5}",
    ) {
        let partition_toml = format!("date = {{ min = 2023-12-30, max = 2024-03-02, format = '{format}' }}");
        if let Ok(domain) = try_parse_domain(&partition_toml) {
            prop_assert!(sample_values(&domain, 8).iter().all(|date| domain.contains(date)), "{}", format);
        }
    }

    #[test]
    fn generated_malformed_text_is_a_member_of_its_partition(
        kind in select(&["'surrogate'", "'overlong'", "'cut'", "'stray'", ""][..]),
        chars in select(&["[a-z]", "[é中😀]", "[😀]"][..]),
        min in 0..9, extra_length in 4..9,
    ) {
        let partition_toml = format!("malformed = {{ kinds = [{kind}], chars = '{chars}', length = '{min}..{}' }}", min + extra_length);
        assert_generates_members(&parse_domain(&partition_toml), &partition_toml);
    }
}

#[test]
fn simple_values_are_distinct_and_alphanumeric() {
    let partitions = [
        "text = {}",
        "text = { scripts = ['ascii'], length = '2..3' }",
        "text = { scripts = ['Han'], length = '4..12', unit = 'bytes' }",
        "number = { min = 0, max = 1000 }",
        "date = { min = 2000-01-01, max = 2009-12-31, format = '%Y%m%d' }",
        r"pattern = '.{1,20}x(com|org)'",
        "text = { chars = '[a-zA-Z0-9]', length = '8..20' }, where = 'value.matches(\"[A-Z]\")'",
    ];
    for partition_toml in partitions {
        let domain = parse_domain(partition_toml);
        let values =
            (0..600).map(|nonce| domain.generate_simple_value(nonce).unwrap()).collect_vec();
        assert!(values.iter().all_unique(), "{partition_toml}");
        assert!(
            values.iter().all(|value| value.as_str().unwrap().chars().all(char::is_alphanumeric)),
            "{partition_toml}"
        );
    }
}
