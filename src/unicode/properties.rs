//! Looks up the properties of a character, and the set of characters that have a property.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use icu_properties::props::{
    BidiClass, BinaryProperty, Block, CanonicalCombiningClass, EastAsianWidth, EnumeratedProperty,
    GeneralCategory, GeneralCategoryGroup, GraphemeClusterBreak, LineBreak,
    NamedEnumeratedProperty, ParseableEnumeratedProperty, Script, WordBreak,
};
use icu_properties::script::ScriptWithExtensions;
use icu_properties::{CodePointMapData, CodePointSetData, PropertyParser};
use itertools::Itertools;
use unicode_blocks::UnicodeBlock;

use super::{CharSet, escape_and_truncate};
use crate::model::error::{Error, Result};

/// Returns the two-letter general category of `c`, such as `Lu`.
pub fn category(c: char) -> &'static str {
    GeneralCategory::for_char(c).short_name()
}

/// Returns the script of `c`, such as `Latin`, `Old_Italic` or `Common`, or `Unknown` if it has
/// none.
pub fn script(c: char) -> &'static str {
    Script::for_char(c).long_name()
}

/// Returns the name of the block of `c`, such as `Basic Latin`, or `No_Block` if it is in none.
pub fn get_block_name(c: char) -> &'static str {
    let candidate = BLOCKS.get(BLOCKS.partition_point(|block| block.end() < c.into()));
    candidate.filter(|block| block.contains(c)).map_or("No_Block", UnicodeBlock::name)
}

/// Returns whether `c` is a combining mark (general category `M`).
pub fn is_mark(c: char) -> bool {
    GeneralCategoryGroup::Mark.contains(GeneralCategory::for_char(c))
}

/// Maps each value of the property `P` to its characters, in one pass over ICU's table.
fn group_by_property_value<P: EnumeratedProperty + Ord>() -> BTreeMap<P, CharSet> {
    let ranges = CodePointMapData::<P>::new().iter_ranges();
    let mut values = BTreeMap::<P, Vec<_>>::new();
    for run in ranges {
        values.entry(run.value).or_default().push(run.range);
    }
    values.into_iter().map(|(value, ranges)| (value, CharSet::from_ranges(ranges))).collect()
}

/// The blocks of scalar values, in ascending order. ICU provides the start of each block and
/// `unicode_blocks` its name. That crate searches linearly, so it is queried once per block.
pub(super) static BLOCKS: LazyLock<Vec<UnicodeBlock>> = LazyLock::new(|| {
    let block_starts = CodePointMapData::<Block>::new().iter_ranges().map(|run| *run.range.start());
    block_starts
        .filter_map(|start| unicode_blocks::find_unicode_block(char::from_u32(start)?))
        .dedup_by(|a, b| a.start() == b.start())
        .collect()
});
pub(super) static SCRIPTS: LazyLock<BTreeMap<Script, CharSet>> =
    LazyLock::new(group_by_property_value);
pub(super) static CATEGORIES: LazyLock<BTreeMap<GeneralCategory, CharSet>> =
    LazyLock::new(group_by_property_value);

pub(super) fn collect_category_chars(group: GeneralCategoryGroup) -> CharSet {
    CATEGORIES
        .iter()
        .filter(|(category, _)| group.contains(**category))
        .map(|(_, set)| set.clone())
        .collect()
}

pub(super) fn collect_chars_with_property<P: BinaryProperty>() -> CharSet {
    CharSet::from_ranges(CodePointSetData::new::<P>().iter_ranges())
}

/// Returns the characters that have the binary property `name`, such as `White_Space` or `white
/// space`.
pub(super) fn find_binary_property(name: &str) -> Option<CharSet> {
    let capitalized_name = name
        .split([' ', '_', '-'])
        .map(|word| {
            let mut word = word.to_ascii_lowercase();
            if let Some(first_letter) = word.get_mut(..1) {
                first_letter.make_ascii_uppercase();
            }
            word
        })
        .join("_");
    let set = [name, &capitalized_name]
        .into_iter()
        .find_map(|candidate| CodePointSetData::new_for_ecma262(candidate.as_bytes()))?;
    Some(CharSet::from_ranges(set.iter_ranges()))
}

type PropertyLookup = fn(&str) -> Option<CharSet>;

/// The properties of `\p{NAME=VALUE}`: long name, short name and lookup function.
const ENUMERATED_PROPERTIES: [(&str, &str, PropertyLookup); 10] = [
    ("General_Category", "gc", |value| {
        PropertyParser::new().get_loose(value).map(collect_category_chars)
    }),
    ("Script", "sc", collect_chars_with_property_value::<Script>),
    ("Script_Extensions", "scx", |value| {
        let script = PropertyParser::new().get_loose(value)?;
        Some(CharSet::from_ranges(ScriptWithExtensions::new().get_script_extensions_ranges(script)))
    }),
    ("Block", "blk", collect_chars_with_property_value::<Block>),
    ("Bidi_Class", "bc", collect_chars_with_property_value::<BidiClass>),
    (
        "Canonical_Combining_Class",
        "ccc",
        collect_chars_with_property_value::<CanonicalCombiningClass>,
    ),
    ("East_Asian_Width", "ea", collect_chars_with_property_value::<EastAsianWidth>),
    ("Grapheme_Cluster_Break", "gcb", collect_chars_with_property_value::<GraphemeClusterBreak>),
    ("Line_Break", "lb", collect_chars_with_property_value::<LineBreak>),
    ("Word_Break", "wb", collect_chars_with_property_value::<WordBreak>),
];

fn collect_chars_with_property_value<P>(value: &str) -> Option<CharSet>
where
    P: EnumeratedProperty + ParseableEnumeratedProperty,
{
    let value = PropertyParser::<P>::new().get_loose(value)?;
    Some(CharSet::from_ranges(CodePointMapData::<P>::new().iter_ranges_for_value(value)))
}

/// Returns the characters whose `property` is `value`. Fails if either is unknown.
pub(super) fn resolve_property_value(property: &str, value: &str) -> Result<CharSet> {
    let (long_name, _, find_chars) = ENUMERATED_PROPERTIES
        .iter()
        .find(|(long_name, short_name, _)| {
            is_same_name(long_name, property) || is_same_name(short_name, property)
        })
        .ok_or_else(|| {
            Error::from_unknown_name(
                "property",
                &escape_and_truncate(property, 60),
                ENUMERATED_PROPERTIES.map(|row| row.0),
            )
        })?;
    find_chars(value).ok_or_else(|| {
        Error::new(format!("{long_name} has no value `{}`", escape_and_truncate(value, 60)))
    })
}

/// Returns whether `a` and `b` are equal ignoring case, spaces, hyphens and underscores (UAX #44,
/// LM3).
pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    fn normalize_name(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !b" _-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    normalize_name(a).eq(normalize_name(b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_block_table_matches_a_linear_search() {
        // Every block starts on a multiple of 16.
        for c in (0..=char::MAX.into())
            .step_by(16)
            .flat_map(|code_point| [code_point, code_point + 15])
            .filter_map(char::from_u32)
        {
            let expected = unicode_blocks::find_unicode_block(c);
            assert_eq!(
                get_block_name(c),
                expected.map_or("No_Block", |block| block.name()),
                "{c:?}"
            );
        }
    }
}
