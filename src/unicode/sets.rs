//! The named character sets: scripts, groups, blocks, categories, code pages and special sets.

use std::sync::LazyLock;

use icu_casemap::CaseMapper;
use icu_properties::PropertyParser;
use icu_properties::props::{
    BidiClass, BidiControl, ChangesWhenCasemapped, DefaultIgnorableCodePoint, Emoji,
    EmojiComponent, GeneralCategory, GeneralCategoryGroup as Categories, NamedEnumeratedProperty,
    NoncharacterCodePoint, Script, WhiteSpace,
};
use itertools::Itertools;
use serde::Serialize;

use super::encoding::Charset;
use super::groups::SCRIPT_GROUPS;
use super::properties::{
    BLOCKS, CATEGORIES, SCRIPTS, collect_category_chars, collect_chars_with_property, is_same_name,
};
use super::{CharSet, escape_and_truncate};
use crate::model::error::{Error, Result};
use crate::model::string_enum;

string_enum! {
    /// The kind of a named set. If two sets have the same name, the earlier kind takes precedence.
    pub enum SetKind {
        /// A Unicode script.
        Script,
        /// A group of scripts, or the `symbols` or `emoji` set.
        Group,
        /// A set that commonly triggers defects.
        Special,
        /// A general category, or a major class such as `L`.
        Category,
        /// A Unicode block.
        Block,
        /// The repertoire of a legacy encoding.
        CodePage,
    }
}

/// A character set that can be looked up by name.
#[derive(Debug, Clone, Serialize)]
pub struct NamedSet {
    pub kind: SetKind,
    /// The canonical name.
    pub name: &'static str,
    /// The ISO 15924 code, or the abbreviation of the general category.
    pub code: Option<&'static str>,
    /// A description of the contents, for a set whose name is not self-explanatory.
    #[serde(rename = "about")]
    pub description: Option<&'static str>,
    /// The scripts of a group.
    pub members: Vec<&'static str>,
    #[serde(skip)]
    source: SetSource,
}

#[derive(Debug, Clone, Copy)]
enum SetSource {
    Script(Script),
    Members,
    Categories(Categories),
    Range(u32, u32),
    CodePage(Charset),
    Computed(fn() -> CharSet),
}

impl NamedSet {
    /// Returns the set whose name or code is `name`, ignoring case, spaces, `-` and `_`.
    ///
    /// A kind prefix, as in `block:Arabic`, selects among sets that have the same name.
    pub fn find_by_name(name: &str) -> Result<&'static Self> {
        let (kind, unqualified_name) = name
            .split_once([':', '='])
            .and_then(|(kind, unqualified_name)| {
                Some((Some(kind.parse::<SetKind>().ok()?), unqualified_name))
            })
            .unwrap_or((None, name));
        let iter_candidates =
            || list_named_sets().iter().filter(|set| kind.is_none_or(|kind| set.kind == kind));
        let find_set = |name: &str| {
            iter_candidates().find(|set| {
                set.code.into_iter().chain([set.name]).any(|alias| is_same_name(alias, name))
            })
        };
        find_set(unqualified_name)
            .or_else(|| find_set(Charset::find_by_name(unqualified_name)?.get_name()))
            .ok_or_else(|| {
                let names = iter_candidates().map(|set| set.name);
                let error = Error::from_unknown_name(
                    "script or set",
                    &escape_and_truncate(name, 60),
                    names,
                );
                match error.get_help() {
                    Some(_) => error,
                    None => error.with_help("`sortie gen --list` shows every name"),
                }
            })
    }

    /// Returns the characters of this set. A script, block or code page is reduced by
    /// [`CharSet::to_printable_subset`].
    pub fn to_char_set(&self) -> CharSet {
        match self.kind {
            SetKind::Script | SetKind::Block | SetKind::CodePage => {
                self.collect_code_points().to_printable_subset()
            }
            SetKind::Group | SetKind::Special | SetKind::Category => self.collect_code_points(),
        }
    }

    /// Returns the sets that a generator alternates between: the scripts of a group, or else this
    /// set.
    pub fn list_component_sets(&'static self) -> Vec<&'static Self> {
        if self.members.is_empty() {
            return vec![self];
        }
        self.members.iter().filter_map(|member| Self::find_by_name(member).ok()).collect()
    }

    pub(super) fn collect_code_points(&self) -> CharSet {
        match self.source {
            SetSource::Script(script) => SCRIPTS.get(&script).cloned().unwrap_or_default(),
            SetSource::Members => {
                self.members.iter().flat_map(|name| CharSet::named(name)).collect()
            }
            SetSource::Categories(group) => collect_category_chars(group),
            SetSource::Range(first_code_point, last_code_point) => {
                CharSet::from_ranges([first_code_point..=last_code_point])
            }
            SetSource::CodePage(code_page) => code_page.collect_repertoire(|_| true),
            SetSource::Computed(compute_set) => compute_set(),
        }
    }

    fn new(kind: SetKind, name: &'static str, source: SetSource) -> Self {
        Self { kind, name, code: None, description: None, members: Vec::new(), source }
    }
}

impl CharSet {
    /// Returns the characters of the set whose name or code is `name`, ignoring case, spaces, `-`
    /// and `_`.
    pub fn named(name: &str) -> Result<Self> {
        Ok(NamedSet::find_by_name(name)?.to_char_set())
    }

    /// Returns all scalar values except controls, private use, noncharacters and unassigned code
    /// points.
    pub fn printable() -> Self {
        static PRINTABLE: LazyLock<CharSet> = LazyLock::new(|| {
            let excluded_categories = Categories::Control.union(Categories::PrivateUse);
            collect_category_chars(excluded_categories.union(Categories::Unassigned)).complement()
        });
        PRINTABLE.clone()
    }

    /// Returns the printable members, or the whole set if no member is printable, because such a
    /// set is only selected explicitly.
    #[must_use]
    pub(crate) fn to_printable_subset(&self) -> Self {
        let subset = self.intersection(&Self::printable());
        if subset.is_empty() { self.clone() } else { subset }
    }
}

/// Returns every named set, grouped by kind. Scripts are sorted by name, and blocks by code point.
pub fn list_named_sets() -> &'static [NamedSet] {
    static SETS: LazyLock<Vec<NamedSet>> = LazyLock::new(|| {
        let code_pages =
            Charset::iter_charsets().filter(|charset| charset.is_code_page()).map(|code_page| {
                NamedSet::new(
                    SetKind::CodePage,
                    code_page.get_name(),
                    SetSource::CodePage(code_page),
                )
            });
        iter_scripts()
            .chain(iter_groups())
            .chain(iter_computed_sets())
            .chain(iter_categories())
            .chain(iter_blocks())
            .chain(code_pages)
            .collect()
    });
    &SETS
}

fn iter_scripts() -> impl Iterator<Item = NamedSet> {
    let scripts = SCRIPTS.keys().filter(|&&script| script != Script::Unknown);
    scripts.sorted_by_key(|script| script.long_name()).map(|&script| NamedSet {
        code: Some(script.short_name()),
        ..NamedSet::new(SetKind::Script, script.long_name(), SetSource::Script(script))
    })
}

fn iter_groups() -> impl Iterator<Item = NamedSet> {
    SCRIPT_GROUPS.iter().map(|group| NamedSet {
        code: group.code,
        members: group.scripts.split(' ').collect(),
        ..NamedSet::new(SetKind::Group, group.name, SetSource::Members)
    })
}

fn iter_categories() -> impl Iterator<Item = NamedSet> {
    let category_groups = [
        ("Letter", "L"),
        ("Cased_Letter", "LC"),
        ("Mark", "M"),
        ("Number", "N"),
        ("Punctuation", "P"),
        ("Symbol", "S"),
        ("Separator", "Z"),
        ("Other", "C"),
    ];
    let categories = CATEGORIES
        .keys()
        .filter(|&&category| category != GeneralCategory::Surrogate)
        .map(|category| (category.long_name(), category.short_name()));
    categories.chain(category_groups).sorted_by_key(|(_, code)| *code).filter_map(|(name, code)| {
        let source = SetSource::Categories(PropertyParser::new().get_strict(code)?);
        Some(NamedSet { code: Some(code), ..NamedSet::new(SetKind::Category, name, source) })
    })
}

fn iter_blocks() -> impl Iterator<Item = NamedSet> {
    BLOCKS.iter().map(|block| {
        NamedSet::new(SetKind::Block, block.name(), SetSource::Range(block.start(), block.end()))
    })
}

/// The name, the ISO 15924 code, the description and the function that computes the members.
type ComputedSet = (&'static str, Option<&'static str>, &'static str, fn() -> CharSet);

const COMPUTED_GROUPS: [ComputedSet; 2] = [
    ("symbols", Some("Zsym"), "symbols of the Common script, except emoji", || {
        let common_script_chars = SCRIPTS.get(&Script::Common).cloned().unwrap_or_default();
        collect_category_chars(Categories::Symbol)
            .intersection(&common_script_chars)
            .difference(&collect_chars_with_property::<Emoji>())
    }),
    ("emoji", Some("Zsye"), "emoji of one code point", || {
        collect_chars_with_property::<Emoji>()
            .difference(&collect_chars_with_property::<EmojiComponent>())
    }),
];

const SPECIAL_SETS: [ComputedSet; 18] = [
    (
        "printable",
        None,
        "all but controls, private use, noncharacters and unassigned",
        CharSet::printable,
    ),
    ("any", None, "every scalar value", CharSet::all),
    ("assigned", None, "all but noncharacters and unassigned", || {
        collect_category_chars(Categories::Unassigned).complement()
    }),
    ("ascii", None, "U+0020 to U+007E", || CharSet::from_ranges([0x20..=0x7E])),
    ("latin1", None, "the printable characters of ISO 8859-1", || {
        CharSet::from_ranges([0x20..=0x7E, 0xA0..=0xFF])
    }),
    ("bmp", None, "printable, and one UTF-16 unit long", || {
        CharSet::from_ranges([0..=0xFFFF]).to_printable_subset()
    }),
    ("astral", None, "printable, and a surrogate pair in UTF-16", || {
        CharSet::from_ranges([0x1_0000..=0x10_FFFF]).to_printable_subset()
    }),
    ("combining", None, "combining marks", || collect_category_chars(Categories::Mark)),
    ("controls", None, "the C0 and C1 controls", || collect_category_chars(Categories::Control)),
    (
        "noncharacters",
        None,
        "the 66 code points that are never assigned",
        collect_chars_with_property::<NoncharacterCodePoint>,
    ),
    (
        "whitespace",
        None,
        "spaces, tabs and line breaks of every kind",
        collect_chars_with_property::<WhiteSpace>,
    ),
    ("invisible", None, "assigned characters with no visible glyph", || {
        collect_chars_with_property::<DefaultIgnorableCodePoint>().to_printable_subset()
    }),
    (
        "bidi-controls",
        None,
        "marks, embeddings, overrides and isolates",
        collect_chars_with_property::<BidiControl>,
    ),
    ("right-to-left", None, "characters that are written from right to left", || {
        let runs = icu_properties::CodePointMapData::<BidiClass>::new().iter_ranges();
        let rtl_runs = runs
            .filter(|run| [BidiClass::RightToLeft, BidiClass::ArabicLetter].contains(&run.value));
        CharSet::from_ranges(rtl_runs.map(|run| run.range)).to_printable_subset()
    }),
    ("netbios-reserved", None, r#"\ / : * ? " < > |, which no NetBIOS name may contain"#, || {
        r#"\/:*?"<>|"#.chars().collect()
    }),
    ("sjis-5c", None, "their second byte in Shift_JIS is 0x5C, a backslash", || {
        Charset::Legacy(encoding_rs::SHIFT_JIS)
            .collect_repertoire(|bytes| matches!(bytes, [_, b'\\']))
    }),
    (
        "case-length",
        None,
        "another letter case has more code points, or another UTF-8 length",
        || {
            collect_chars_with_property::<ChangesWhenCasemapped>()
                .iter()
                .filter(|&c| has_case_mapping_of_other_length(c))
                .collect()
        },
    ),
    (
        "math",
        Some("Zmth"),
        "mathematical symbols and letters",
        collect_chars_with_property::<icu_properties::props::Math>,
    ),
];

fn iter_computed_sets() -> impl Iterator<Item = NamedSet> {
    let build_set = |kind, (name, script_code, description, definition): ComputedSet| NamedSet {
        code: script_code,
        description: Some(description),
        ..NamedSet::new(kind, name, SetSource::Computed(definition))
    };
    let groups = COMPUTED_GROUPS.map(|definition| build_set(SetKind::Group, definition));
    groups.into_iter().chain(SPECIAL_SETS.map(|definition| build_set(SetKind::Special, definition)))
}

fn has_case_mapping_of_other_length(c: char) -> bool {
    let (text, mapper, root_locale) = (c.to_string(), CaseMapper::new(), "und".parse());
    let Ok(root_locale) = root_locale else { return false };
    [
        mapper.uppercase_to_string(&text, &root_locale),
        mapper.lowercase_to_string(&text, &root_locale),
    ]
    .iter()
    .any(|mapped_text| mapped_text.len() != text.len() || mapped_text.chars().count() != 1)
}
