//! Tests of the frequency of each script, character and style. All samples are seeded.

use itertools::Itertools;

use super::{assert_rejected, parse_domain, sample_strings, sample_values};
use crate::generate::{Form, Population};
use crate::unicode::{self, CharSet, Unit, is_mark, iter_graphemes, iter_segments, script};

const FIVE_SCRIPTS: &str = "scripts = ['Latin', 'Cyrillic', 'Han', 'Arabic', 'Deseret']";

/// Returns Pearson's chi-squared statistic of `counts` against a uniform distribution over
/// `cell_count` cells, in standard deviations above its mean.
fn compute_chi_squared_z_score(counts: impl IntoIterator<Item = usize>, cell_count: usize) -> f64 {
    let counts = counts.into_iter().pad_using(cell_count, |_| 0).collect_vec();
    assert_eq!(counts.len(), cell_count);
    let expected_count = counts.iter().sum::<usize>() as f64 / cell_count as f64;
    let chi_squared: f64 =
        counts.iter().map(|&count| (count as f64 - expected_count).powi(2) / expected_count).sum();
    (chi_squared - (cell_count - 1) as f64) / (2.0 * (cell_count - 1) as f64).sqrt()
}

#[test]
fn a_rotate_mix_selects_scripts_uniformly_without_close_repeats() {
    let texts = sample_strings(&format!("text = {{ {FIVE_SCRIPTS}, length = 20 }}"), 2000);
    for text in &texts {
        assert!(
            text.chars().map(script).tuple_windows().all(|(a, b, c)| a != b && b != c && a != c)
        );
    }
    for position in [0, 1, 2, 19] {
        let scripts = texts.iter().filter_map(|text| text.chars().nth(position)).counts_by(script);
        assert!(compute_chi_squared_z_score(scripts.into_values(), 5) < 4.0, "at {position}");
    }
    let deseret_counts = texts.concat().chars().filter(|&c| script(c) == "Deseret").counts();
    assert!(compute_chi_squared_z_score(deseret_counts.into_values(), 80) < 4.0);
}

#[test]
fn a_uniform_mix_weights_scripts_by_size() {
    let text = &sample_strings(
        &format!("text = {{ {FIVE_SCRIPTS}, length = 20000, mix = 'uniform' }}"),
        1,
    )[0];
    assert!((19_200..19_600).contains(&text.chars().filter(|&c| script(c) == "Han").count()));
}

#[test]
fn a_single_mix_uses_one_script_per_string() {
    for characters in [FIVE_SCRIPTS, r"chars = '[a-zа-яα-ω一-龥א-ת]'"] {
        let texts = sample_strings(&format!("text = {{ {characters}, mix = 'single' }}"), 500);
        let scripts =
            texts.iter().counts_by(|text| text.chars().map(script).all_equal_value().unwrap());
        assert!(compute_chi_squared_z_score(scripts.into_values(), 5) < 4.0);
    }
}

#[test]
fn adjacent_characters_of_a_class_are_independent() {
    let text = sample_strings("text = { chars = '[a-e0-4]', length = 50 }", 400).concat();
    assert!(
        compute_chi_squared_z_score(text.chars().tuples::<(_, _)>().counts().into_values(), 100)
            < 4.0
    );
}

#[test]
fn default_text_covers_every_script_and_is_printable() {
    let texts = sample_strings("text = {}", 1000);
    assert_eq!(texts.iter().map(|text| text.chars().count()).minmax().into_option(), Some((1, 64)));
    let chars: CharSet = texts.concat().chars().collect();
    assert!(chars.difference(&CharSet::printable()).is_empty());
    let scripts =
        unicode::list_named_sets().iter().filter(|set| set.kind == unicode::SetKind::Script);
    assert_eq!(chars.iter().map(script).unique().count(), scripts.count());
}

#[test]
fn unprintable_characters_are_generated_only_when_requested() {
    let has_unprintable_char = |partition_toml: &str| {
        sample_strings(&format!("text = {{ {partition_toml} }}"), 50)
            .concat()
            .chars()
            .any(|c| !CharSet::printable().contains(c))
    };
    for partition_toml in
        ["scripts = ['Common']", "scripts = ['Basic Latin']", "chars = '[^a]'", r"chars = '[\S]'"]
    {
        assert!(!has_unprintable_char(partition_toml), "{partition_toml}");
    }
    for partition_toml in
        ["scripts = ['Cc']", "scripts = ['Private Use Area']", r"chars = '[\x00-\x7F]'"]
    {
        assert!(has_unprintable_char(partition_toml), "{partition_toml}");
    }
}

#[test]
fn each_disabled_flag_excludes_its_characters() {
    let flags = [
        ("combining", is_mark as fn(char) -> bool),
        ("astral", |c| c > '\u{FFFF}'),
        ("netbios", |c| r#"\/:*?"<>|"#.contains(c)),
    ];
    for (flag, is_excluded) in flags {
        let has_excluded_char = |is_enabled: bool| {
            let partition_toml = format!(
                "text = {{ scripts = ['ascii', 'Thai', 'Deseret'], {flag} = {is_enabled} }}"
            );
            sample_strings(&partition_toml, 50).concat().contains(is_excluded)
        };
        assert!(has_excluded_char(true) && !has_excluded_char(false), "{flag}");
    }
}

#[test]
fn single_characters_are_sampled_without_replacement() {
    let domain = parse_domain("text = { chars = '[a-zé]', length = 1 }");
    assert_eq!(
        (domain.deck_size(), domain.compute_population()),
        (Some(27), Population::Exact(27))
    );
    assert!(sample_values(&domain, 27).iter().all_unique());
    assert_eq!(parse_domain("text = { chars = '[a-z]', length = '1..2' }").deck_size(), None);
}

#[test]
fn the_emoji_style_generates_every_kind_of_sequence() {
    let text =
        &sample_strings("text = { style = 'emoji', length = 300, unit = 'graphemes' }", 1)[0];
    assert_eq!(iter_graphemes(text.as_bytes()).count(), 300);
    for component in ['\u{200D}', '\u{FE0F}', '\u{20E3}', '\u{1F3FD}', '\u{1F1E6}', '\u{E007F}'] {
        assert!(text.contains(component), "{}", unicode::describe_char(component));
    }
    let domain = parse_domain("text = { style = 'emoji' }");
    for ill_formed_text in ["\u{200D}", "😀\u{200D}", "1", "\u{1F1E6}", "🍕\u{1F3FD}"] {
        assert!(!domain.contains(&crate::Value::text(ill_formed_text)), "{ill_formed_text:?}");
    }
}

#[test]
fn stacked_text_is_mostly_marks_and_includes_runs_of_over_30() {
    let text =
        &sample_strings("text = { scripts = ['Greek'], style = 'stacked', length = 2000 }", 1)[0];
    assert!(!text.starts_with(is_mark) && text.matches(is_mark).count() > 1500);
    assert!(text.split(|c| !is_mark(c)).any(|stack| stack.chars().count() > 30));
}

#[test]
fn mixed_direction_has_both_directions_in_every_string() {
    for text in sample_strings(
        "text = { scripts = ['Latin', 'Hebrew'], style = 'mixed-direction', length = '2..20' }",
        200,
    ) {
        assert_eq!(text.chars().map(script).unique().count(), 2, "{text}");
    }
}

#[test]
fn text_is_in_the_requested_normalization_form_and_not_the_other() {
    for (name, form, other_form) in [("nfc", Form::Nfc, Form::Nfd), ("nfd", Form::Nfd, Form::Nfc)] {
        let partition_toml = format!(
            "text = {{ scripts = ['Latin', 'Hangul', 'Inherited'], form = '{name}', length = 30 }}"
        );
        for text in sample_strings(&partition_toml, 50) {
            assert!(
                form.normalize_text(&text) == text && other_form.normalize_text(&text) != text,
                "{text}"
            );
        }
    }
}

#[test]
fn the_every_style_generates_distinct_permutations_of_the_set() {
    let texts = sample_strings("text = { scripts = ['Ogham', 'Runic'], style = 'every' }", 3);
    let set = CharSet::parse(r"[\p{Ogham}\p{Runic}]").unwrap();
    assert!(
        texts.iter().all_unique() && texts.iter().all(|text| text.chars().sorted().eq(set.iter()))
    );
}

#[test]
fn a_counterstring_encodes_the_position_of_each_asterisk() {
    assert_eq!(sample_strings("text = { style = 'counterstring', length = 7 }", 1), ["*3*5*7*"]);
    for text in sample_strings("text = { style = 'counterstring', length = '1..1200' }", 40) {
        let asterisk_positions = text.match_indices('*').map(|(offset, _)| offset + 1);
        assert!(
            asterisk_positions
                .zip(text.split('*'))
                .all(|(position, label)| position == 1 || label == position.to_string())
        );
        assert!(text.ends_with('*'));
    }
}

#[test]
fn malformed_text_has_one_utf8_error_of_a_uniformly_chosen_kind() {
    let utf8_errors = sample_values(&parse_domain("malformed = { length = '4..20' }"), 1000)
        .into_iter()
        .counts_by(|value| {
            let utf8_error = iter_segments(value.bytes())
                .filter_map(|segment| segment.scalar.err())
                .exactly_one()
                .ok()
                .unwrap();
            std::mem::discriminant(&utf8_error)
        });
    assert!(compute_chi_squared_z_score(utf8_errors.into_values(), 4) < 4.0);
}

#[test]
fn a_length_of_100_000_is_generated_exactly() {
    for unit in [Unit::CodePoints, Unit::Bytes] {
        let text = &sample_strings(
            &format!("text = {{ {FIVE_SCRIPTS}, length = 100000, unit = '{unit}' }}"),
            1,
        )[0];
        assert_eq!(unit.measure(text.as_bytes()), 100_000);
    }
}

#[test]
fn an_unsatisfiable_text_spec_is_rejected() {
    assert_rejected(
        "text = { chars = '[中]', length = 4, unit = 'bytes' }",
        "length of 4 in bytes",
    );
    assert_rejected(
        r"text = { chars = '[\u0301]', length = 2, unit = 'graphemes' }",
        "length of 2",
    );
    assert_rejected(
        "text = { scripts = ['Deseret'], astral = false }",
        "the character set is empty",
    );
    assert_rejected(
        "text = { scripts = ['Latin'], style = 'mixed-direction' }",
        "needs both left-to-right and right-to-left",
    );
    assert_rejected("text = { style = 'every', length = 3 }", "conflicts with `length`");
    assert_rejected("malformed = { kinds = ['surrogate'], length = 2 }", "length of 2");
}
