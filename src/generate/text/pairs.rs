//! Selects problem fragments from a character set: interacting pairs, class representatives and
//! digraphs.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use icu_normalizer::properties::{CanonicalCombiningClassMap, CanonicalDecomposition, Decomposed};
use itertools::Itertools;

use super::form::LAST_DECOMPOSABLE;
use super::padder::iter_chars_simplest_first;
use crate::generate::spec::Form;
use crate::unicode::{CharSet, NamedSet, SetKind, list_named_sets};

const HANGUL: RangeInclusive<char> = '\u{AC00}'..='\u{D7A3}';

/// All pairs that NFC composes into one character. Only two of the Hangul pairs are included.
static COMPOSING_PAIRS: LazyLock<Vec<[char; 2]>> = LazyLock::new(|| {
    let decompose_pair = |c| match CanonicalDecomposition::new().decompose(c) {
        Decomposed::Expansion(base, mark) => Some([base, mark]),
        _ => None,
    };
    let pairs = ('\0'..=LAST_DECOMPOSABLE)
        .filter(|c| !HANGUL.contains(c))
        .filter_map(decompose_pair)
        .chain([['\u{1100}', '\u{1161}'], ['\u{AC00}', '\u{11A8}']]);
    pairs
        .filter(|pair| Form::Nfc.normalize_text(&String::from_iter(pair)).chars().count() == 1)
        .collect()
});

/// Returns one composing pair per mark in `set`, then a base with one mark, then a base with two
/// marks in non-canonical order.
pub(super) fn list_interacting_pairs(set: &CharSet) -> Vec<String> {
    let composing_pairs =
        COMPOSING_PAIRS.iter().filter(|pair| pair.iter().all(|&c| set.contains(c)));
    let mut pairs: Vec<String> =
        composing_pairs.unique_by(|[_, mark]| mark).map(String::from_iter).collect();
    let get_combining_class = |mark: &char| CanonicalCombiningClassMap::new().get_u8(*mark);
    let marks = CharSet::named("combining").unwrap_or_default().intersection(set);
    let non_starters = marks.iter().filter(|mark| get_combining_class(mark) > 0);
    let get_base_char = || iter_chars_simplest_first(set).take(1);
    pairs.extend(marks.iter().next().map(|mark| get_base_char().chain([mark]).collect()));
    let extreme_chars = non_starters.minmax_by_key(get_combining_class).into_option();
    pairs.extend(extreme_chars.map(|(low_class_mark, high_class_mark)| {
        get_base_char().chain([high_class_mark, low_class_mark]).collect()
    }));
    pairs
}

/// Returns members of `set` that NFC or NFD changes, then the first and last member in each
/// commonly mishandled class and each general category.
pub(super) fn list_class_representatives(set: &CharSet) -> Vec<String> {
    static CLASSES: LazyLock<Vec<CharSet>> = LazyLock::new(|| {
        let special_class_names =
            ["case-length", "sjis-5c", "right-to-left", "invisible", "whitespace", "noncharacters"];
        let categories =
            list_named_sets().iter().filter(|named_set| named_set.kind == SetKind::Category);
        special_class_names
            .into_iter()
            .flat_map(CharSet::named)
            .chain(categories.map(NamedSet::to_char_set))
            .collect()
    });
    let subsets = CLASSES.iter().map(|class| class.intersection(set));
    let endpoints =
        subsets.flat_map(|subset| [subset.iter().next(), subset.iter().next_back()]).flatten();
    let find_changed_char = |form: Form| {
        let mut chars = set.iter().take_while(|&c| c <= LAST_DECOMPOSABLE);
        chars.find(|c| !form.is_normalized(c.encode_utf8(&mut [0; 4])))
    };
    let changed_chars = [Form::Nfc, Form::Nfd].into_iter().filter_map(find_changed_char);
    changed_chars.chain(endpoints).unique().map(String::from).collect()
}

/// Returns each ASCII punctuation and whitespace character of `set` doubled, then all their ordered
/// pairs. Most syntax consists of such digraphs.
pub(super) fn list_digraphs(set: &CharSet) -> Vec<String> {
    /// Maximum size of a set in which all characters are paired.
    const MAX_EXHAUSTIVE_SET_SIZE: u32 = 16;
    let is_syntax_char = |c: &char| c.is_ascii_punctuation() || c.is_ascii_whitespace();
    let syntax_chars: Vec<char> = match set.len() {
        ..=MAX_EXHAUSTIVE_SET_SIZE => set.iter().collect(),
        _ => set.iter().take_while(char::is_ascii).filter(is_syntax_char).collect(),
    };
    let doubled_chars = syntax_chars.iter().map(|&c| [c, c]);
    let bidirectional_pairs =
        syntax_chars.iter().tuple_combinations().map(|(&a, &b)| String::from_iter([a, b, a]));
    doubled_chars.map(String::from_iter).chain(bidirectional_pairs).collect()
}
