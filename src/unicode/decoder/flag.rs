//! Flags characters whose appearance is misleading.

use icu_properties::props::{
    BidiClass, BidiControl, BinaryProperty, EnumeratedProperty, GeneralCategory,
    GeneralCategoryGroup as Categories, Script,
};
use itertools::Itertools;
use strum::VariantArray;

use crate::model::string_enum;
use crate::unicode::DecodeError;
use crate::unicode::display::is_blank;

string_enum! {
    /// A property that makes the appearance of a segment misleading.
    pub enum Flag {
        /// The character is invisible or white space, and is not U+0020.
        Invisible,
        /// The character controls the direction of the surrounding text.
        Bidi,
        /// The character is written from right to left.
        Rtl,
        /// The character resembles ASCII or a letter of another script (UTS #39).
        Confusable,
        /// The bytes do not decode to a character.
        IllFormed,
    }
}

impl Flag {
    /// Iterates over the flags that apply to `scalar`.
    pub fn iter_for_scalar(scalar: Result<char, DecodeError>) -> impl Iterator<Item = Self> {
        let is_applicable =
            move |flag: &Self| scalar.map_or(*flag == Self::IllFormed, |c| flag.applies_to(c));
        Self::VARIANTS.iter().copied().filter(is_applicable)
    }

    /// Returns whether the character `c` has this flag.
    pub fn applies_to(self, c: char) -> bool {
        let category = GeneralCategory::for_char(c);
        match self {
            Self::Invisible => {
                let invisible_categories =
                    Categories::Control.union(Categories::Format).union(Categories::Separator);
                c != ' ' && (invisible_categories.contains(category) || is_blank(c))
            }
            Self::Bidi => BidiControl::for_char(c),
            Self::Rtl => {
                category != GeneralCategory::Unassigned
                    && matches!(
                        BidiClass::for_char(c),
                        BidiClass::RightToLeft | BidiClass::ArabicLetter
                    )
            }
            Self::Confusable => find_confusable(c).is_some(),
            Self::IllFormed => false,
        }
    }
}

/// Returns the text that `c` is confusable with, if that is ASCII or a letter of another script.
pub fn find_confusable(c: char) -> Option<String> {
    let skeleton = find_skeleton(c)?;
    let is_other_script_letter = |other_char: char| {
        Script::for_char(other_char) != Script::for_char(c)
            && c.is_alphabetic()
            && other_char.is_alphabetic()
    };
    let is_confusable =
        skeleton.is_ascii() || skeleton.chars().exactly_one().is_ok_and(is_other_script_letter);
    (is_confusable && !skeleton.is_empty()).then_some(skeleton)
}

/// Returns the UTS #39 skeleton of `c`, or `None` if `c` is ASCII or is its own skeleton.
fn find_skeleton(c: char) -> Option<String> {
    if c.is_ascii() {
        return None;
    }
    let mut buffer = [0; 4];
    let text = &*c.encode_utf8(&mut buffer);
    // Most characters are their own skeleton, and this comparison does not allocate.
    let is_own_skeleton = unicode_security::skeleton(text).eq([c]);
    (!is_own_skeleton).then(|| unicode_security::skeleton(text).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skeleton_is_found_only_for_non_ascii_characters_that_differ_from_it() {
        assert_eq!(find_skeleton('а').as_deref(), Some("a"));
        assert_eq!(find_skeleton('\u{200B}').as_deref(), Some(""));
        assert_eq!(['ж', 'm', '0'].map(find_skeleton), [None, None, None]);
    }
}
