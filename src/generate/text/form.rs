//! Unicode normalization, and the sets of characters that combine with adjacent characters.

use std::borrow::Cow;
use std::sync::LazyLock;

use icu_normalizer::{ComposingNormalizer, DecomposingNormalizer};
use icu_properties::CodePointMapData;
use icu_properties::props::GraphemeClusterBreak as Break;

use crate::generate::spec::Form;
use crate::unicode::CharSet;

/// An upper bound on the code points that have a decomposition.
pub(in crate::generate) const LAST_DECOMPOSABLE: char = '\u{2FFFF}';

impl Form {
    pub(in crate::generate) fn normalize_text(self, text: &str) -> Cow<'_, str> {
        match self {
            Self::Nfc => ComposingNormalizer::new_nfc().normalize(text),
            Self::Nfd => DecomposingNormalizer::new_nfd().normalize(text),
        }
    }

    pub(super) fn is_normalized(self, text: &str) -> bool {
        self.normalize_text(text) == text
    }

    /// Returns the characters that result from normalizing each member of `set`. For example, NFD
    /// replaces é with e and U+0301.
    pub(super) fn normalize_set(self, set: &CharSet) -> CharSet {
        let (mut removed_chars, mut added_chars) = (Vec::new(), Vec::new());
        for c in set.iter().take_while(|&c| c <= LAST_DECOMPOSABLE) {
            let mut buffer = [0; 4];
            let normalized_text = self.normalize_text(c.encode_utf8(&mut buffer));
            if normalized_text.chars().ne([c]) {
                removed_chars.push(c);
                added_chars.extend(normalized_text.chars());
            }
        }
        set.difference(&removed_chars.into_iter().collect())
            .union(&added_chars.into_iter().collect())
    }
}

/// The characters that can form one grapheme when repeated, or compose with the preceding
/// character.
pub(super) static JOINING_CHARS: LazyLock<CharSet> = LazyLock::new(|| {
    const JOINING_CLASSES: [Break; 8] = [
        Break::Extend,
        Break::ZWJ,
        Break::SpacingMark,
        Break::Prepend,
        Break::RegionalIndicator,
        Break::L,
        Break::V,
        Break::T,
    ];
    let ranges = CodePointMapData::<Break>::new().iter_ranges();
    CharSet::from_ranges(
        ranges.filter(|entry| JOINING_CLASSES.contains(&entry.value)).map(|entry| entry.range),
    )
});

/// The Hangul leading consonants. Consecutive ones form one grapheme, but normalization does not
/// change them.
pub(super) static LEADING_JAMO: LazyLock<CharSet> = LazyLock::new(|| {
    JOINING_CHARS.iter().filter(|&c| CodePointMapData::<Break>::new().get(c) == Break::L).collect()
});
