//! Generates and validates emoji sequences according to the grammar of UTS #51.

use std::ops::RangeInclusive;

use icu_properties::CodePointSetData;
use icu_properties::props::{
    BinaryProperty, Emoji, EmojiComponent, EmojiModifierBase, EmojiPresentation,
};

use crate::generate::stream::RandomStream;
use crate::unicode::{CharSet, iter_graphemes};

const ZERO_WIDTH_JOINER: char = '\u{200D}';
const EMOJI_PRESENTATION_SELECTOR: char = '\u{FE0F}';
const KEYCAP_SUFFIX: &str = "\u{FE0F}\u{20E3}";
const KEYCAP_BASES: &[u8] = b"0123456789#*";
const SKIN_TONES: [char; 5] = ['\u{1F3FB}', '\u{1F3FC}', '\u{1F3FD}', '\u{1F3FE}', '\u{1F3FF}'];
const REGIONAL_INDICATORS: RangeInclusive<char> = '\u{1F1E6}'..='\u{1F1FF}';
const TAGS: RangeInclusive<char> = '\u{E0020}'..='\u{E007E}';
const CANCEL_TAG: char = '\u{E007F}';

const COUNTRY_CODES: [&[u8; 2]; 24] = [
    b"AR", b"AU", b"BR", b"CA", b"CH", b"CN", b"DE", b"EG", b"ES", b"FR", b"GB", b"GR", b"ID",
    b"IN", b"IT", b"JP", b"KE", b"KR", b"MX", b"NG", b"NP", b"SE", b"US", b"ZA",
];
const SUBDIVISION_CODES: [&str; 3] = ["gbeng", "gbsct", "gbwls"];
const PERSON_BASES: [char; 3] = ['🧑', '👩', '👨'];
/// Emoji that denote a profession, an accessory or a hair style when joined to a person with a ZWJ.
const PERSON_ATTRIBUTES: [char; 16] = [
    '🌾', '🍳', '🎓', '🎤', '🎨', '🏫', '🏭', '💻', '💼', '🔧', '🔬', '🚀', '🚒', '🦯', '🦰', '🦱',
];
/// Emoji that can be joined to a gender sign with a ZWJ.
const GENDERED_BASES: [char; 8] = ['🏃', '🏊', '👮', '👷', '💁', '🙋', '🤷', '🧙'];
/// ZWJ sequences, stored without joiners and variation selectors.
const ZWJ_SEQUENCES: [&str; 10] =
    ["👨👩👧", "👨👩👧👦", "👩👩👦", "👨👨👧👧", "👩👧", "👩❤💋👨", "🏳🌈", "🏴☠", "🐻❄", "❤🔥"];

#[derive(Debug)]
pub(super) struct EmojiSequences {
    /// Emoji of one code point. Some have text presentation unless U+FE0F follows.
    pictographs: CharSet,
    /// The subset of `pictographs` that has emoji presentation by default.
    pub presentation_chars: CharSet,
    modifier_bases: CharSet,
}

fn collect_property_chars<P: BinaryProperty>() -> CharSet {
    CharSet::from_ranges(CodePointSetData::new::<P>().iter_ranges())
}

impl EmojiSequences {
    pub fn new() -> Self {
        let pictographs = collect_property_chars::<Emoji>()
            .difference(&collect_property_chars::<EmojiComponent>());
        let presentation_chars =
            pictographs.intersection(&collect_property_chars::<EmojiPresentation>());
        Self {
            pictographs,
            presentation_chars,
            modifier_bases: collect_property_chars::<EmojiModifierBase>(),
        }
    }

    /// Returns all characters that a sequence can contain.
    pub fn collect_chars() -> CharSet {
        collect_property_chars::<Emoji>().union(&collect_property_chars::<EmojiComponent>())
    }

    /// Appends one random sequence to `text`. Half of the sequences are single emoji.
    pub fn push_sequence(&self, stream: &mut RandomStream, text: &mut String) -> Option<()> {
        let offset_char = |base: u32, byte: u8| char::from_u32(base + u32::from(byte));
        match stream.sample_integer_below(16) {
            0 | 1 => text.extend([
                self.modifier_bases.nth(stream.sample_integer_below(self.modifier_bases.len()))?,
                *stream.choose_item(&SKIN_TONES)?,
            ]),
            2 => text.extend(
                stream
                    .choose_item(&COUNTRY_CODES)?
                    .iter()
                    .filter_map(|byte| offset_char(0x1_F1E6, byte - b'A')),
            ),
            3 if stream.sample_bernoulli(2) => {
                text.push('🏴');
                text.extend(
                    stream
                        .choose_item(&SUBDIVISION_CODES)?
                        .bytes()
                        .filter_map(|byte| offset_char(0xE_0000, byte)),
                );
                text.push(CANCEL_TAG);
            }
            3 => text.extend(
                [char::from(*stream.choose_item(KEYCAP_BASES)?)]
                    .into_iter()
                    .chain(KEYCAP_SUFFIX.chars()),
            ),
            4 | 5 => text.extend([
                *stream.choose_item(&PERSON_BASES)?,
                *stream.choose_item(&SKIN_TONES)?,
                ZERO_WIDTH_JOINER,
                *stream.choose_item(&PERSON_ATTRIBUTES)?,
            ]),
            6 => self.push_zwj_sequence(
                [*stream.choose_item(&GENDERED_BASES)?, *stream.choose_item(&['♀', '♂'])?],
                text,
            ),
            7 => self.push_zwj_sequence(stream.choose_item(&ZWJ_SEQUENCES)?.chars(), text),
            _ => self.push_zwj_sequence(
                self.pictographs.nth(stream.sample_integer_below(self.pictographs.len())),
                text,
            ),
        }
        Some(())
    }

    fn push_zwj_sequence(&self, pictographs: impl IntoIterator<Item = char>, text: &mut String) {
        for (index, pictograph) in pictographs.into_iter().enumerate() {
            text.extend((index > 0).then_some(ZERO_WIDTH_JOINER));
            text.push(pictograph);
            text.extend(
                (!self.presentation_chars.contains(pictograph))
                    .then_some(EMOJI_PRESENTATION_SELECTOR),
            );
        }
    }

    pub fn is_well_formed(&self, text: &str) -> bool {
        iter_graphemes(text.as_bytes()).all(|grapheme| {
            str::from_utf8(grapheme).is_ok_and(|text| {
                text.split(ZERO_WIDTH_JOINER).all(|part| self.is_valid_element(part))
            })
        })
    }

    fn is_valid_element(&self, element: &str) -> bool {
        let chars: Vec<char> = element.chars().collect();
        match *chars {
            [first_char, second_char] if REGIONAL_INDICATORS.contains(&first_char) => {
                REGIONAL_INDICATORS.contains(&second_char)
            }
            [key, ..] if key.is_ascii() => {
                KEYCAP_BASES.contains(&(key as u8)) && &element[1..] == KEYCAP_SUFFIX
            }
            [base, tone] if SKIN_TONES.contains(&tone) => self.modifier_bases.contains(base),
            [pictograph] | [pictograph, EMOJI_PRESENTATION_SELECTOR] => {
                self.pictographs.contains(pictograph) || PERSON_ATTRIBUTES.contains(&pictograph)
            }
            ['🏴', ref tags @ .., CANCEL_TAG] => {
                !tags.is_empty() && tags.iter().all(|tag| TAGS.contains(tag))
            }
            _ => false,
        }
    }
}
