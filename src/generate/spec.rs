//! Partition specifications as they are written in a plan.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::date::DateTimeLiteral;
use super::length::Length;
use super::number::Decimal;
use crate::model::string_enum;
use crate::model::value::Value;
use crate::unicode::Unit;

/// The specification of a partition of any kind.
#[derive(Debug, Clone, PartialEq)]
pub enum Spec {
    /// Strings of selected characters.
    Text(TextSpec),
    /// Evenly spaced exact decimals.
    Number(NumberSpec),
    /// Evenly spaced dates or times.
    Date(DateSpec),
    /// The strings that a regular expression matches as a whole.
    Pattern(String),
    /// An explicit list of values.
    List(Vec<Value>),
    /// Text that is not valid UTF-8.
    Malformed(MalformedSpec),
}

/// Strings of selected characters. The default is 1 to 64 printable characters from all scripts.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextSpec {
    /// Scripts, blocks, categories, groups or special sets, as listed by `sortie gen --list`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scripts: Vec<String>,
    /// A character class, such as `[a-z\p{Hebrew}\x{80}-\x{FF}]`, used in addition to `scripts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chars: Option<String>,
    /// A length or an inclusive range of lengths. The default is "1..64".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<Length>,
    /// The unit of `length`. The default is code points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<Unit>,
    /// How scripts are combined in a string. The default is `rotate` for several scripts, otherwise
    /// `uniform`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mix: Option<Mix>,
    /// The structure of generated strings, such as emoji sequences or counterstrings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub style: Option<Style>,
    /// The Unicode normalization form of every string.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form: Option<Form>,
    /// `false` excludes combining marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub combining: Option<bool>,
    /// `false` excludes code points above U+FFFF, which UTF-16 encodes as surrogate pairs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub astral: Option<bool>,
    /// `false` excludes the characters that are reserved in NetBIOS names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub netbios: Option<bool>,
}

string_enum! {
    /// How scripts are combined in a string.
    #[derive(JsonSchema, clap::ValueEnum)]
    pub enum Mix {
        /// Scripts alternate: none repeats until half of the others have been used.
        Rotate,
        /// Every code point is equally likely, so large scripts dominate.
        Uniform,
        /// Each string uses one script.
        Single,
    }
}

string_enum! {
    /// The structure of generated strings, such as emoji sequences or counterstrings.
    #[derive(JsonSchema, clap::ValueEnum)]
    pub enum Style {
        /// Well-formed emoji: single code points, skin tones, flags, keycaps and ZWJ sequences.
        Emoji,
        /// Each base character is followed by a run of combining marks.
        Stacked,
        /// Left-to-right and right-to-left runs alternate.
        MixedDirection,
        /// Every character of the set once, shuffled.
        Every,
        /// `*3*5*7*`: each number is the position of the asterisk after it.
        Counterstring,
    }
}

string_enum! {
    /// A Unicode normalization form.
    #[derive(JsonSchema, clap::ValueEnum)]
    pub enum Form {
        /// Composed: é is one code point.
        Nfc,
        /// Decomposed: é is e and a combining accent.
        Nfd,
    }
}

/// The exact decimals `min`, `min + step` and so on, up to `max`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NumberSpec {
    /// The minimum value.
    pub min: Decimal,
    /// The inclusive upper bound.
    pub max: Decimal,
    /// The difference between consecutive values. The default is 1 in the last decimal place of
    /// `min` and `max`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Decimal>,
}

/// The dates or times `min`, `min + step` and so on, up to `max`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DateSpec {
    /// The earliest value, such as 2024-02-29, 2024-02-29T13:30:00 or 13:30:00.
    pub min: DateTimeLiteral,
    /// The inclusive upper bound.
    pub max: DateTimeLiteral,
    /// A chrono format, such as "%d/%m/%Y". The default is ISO 8601.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    /// The interval between consecutive values, such as "15m", "7d" or "3 months". The default is
    /// the resolution of `format`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
}

/// Text that contains one invalid UTF-8 byte sequence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MalformedSpec {
    /// The kinds of invalid sequence. The default is all kinds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<Utf8ErrorKind>,
    /// A character class for the text around the invalid sequence. The default is `[a-z]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chars: Option<String>,
    /// The length in bytes, including the invalid sequence. The default is "1..64".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length: Option<Length>,
}

string_enum! {
    /// A kind of invalid UTF-8.
    #[derive(JsonSchema)]
    pub enum Utf8ErrorKind {
        /// Half of a surrogate pair, encoded in three bytes as in WTF-8.
        Surrogate,
        /// A character encoded in more bytes than necessary.
        Overlong,
        /// A truncated multibyte character.
        Cut,
        /// A continuation byte without a lead byte, or a byte that never occurs in UTF-8.
        Stray,
    }
}
