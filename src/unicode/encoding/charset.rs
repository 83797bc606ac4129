//! The table of charsets: the UTFs, and the legacy encodings of `encoding_rs`.

use encoding_rs as legacy;
use itertools::Itertools;

use crate::unicode::CharSet;
use crate::unicode::properties::is_same_name;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Charset {
    #[default]
    Utf8,
    Utf7,
    Utf16(ByteOrder),
    Utf32(ByteOrder),
    Ascii,
    /// A part of ISO 8859 that `encoding_rs` implements only through its Windows superset.
    Iso(&'static str, &'static legacy::Encoding),
    Legacy(&'static legacy::Encoding),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ByteOrder {
    BigEndian,
    LittleEndian,
    /// The byte order is read from the byte order mark when decoding, and is little-endian when
    /// encoding.
    FromBom,
}

const UNICODE_CHARSETS: [Charset; 8] = [
    Charset::Utf8,
    Charset::Utf16(ByteOrder::BigEndian),
    Charset::Utf16(ByteOrder::LittleEndian),
    Charset::Utf16(ByteOrder::FromBom),
    Charset::Utf32(ByteOrder::BigEndian),
    Charset::Utf32(ByteOrder::LittleEndian),
    Charset::Utf32(ByteOrder::FromBom),
    Charset::Utf7,
];

static ISO_CHARSETS: [Charset; 3] = [
    Charset::Iso("ISO-8859-1", &legacy::WINDOWS_1252_INIT),
    Charset::Iso("ISO-8859-9", &legacy::WINDOWS_1254_INIT),
    Charset::Iso("ISO-8859-11", &legacy::WINDOWS_874_INIT),
];

const LEGACY_NAMES: &str = "ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-5 ISO-8859-6 ISO-8859-7 ISO-8859-8 \
    ISO-8859-10 ISO-8859-13 ISO-8859-14 ISO-8859-15 ISO-8859-16 windows-874 windows-1250 \
    windows-1251 windows-1252 windows-1253 windows-1254 windows-1255 windows-1256 windows-1257 \
    windows-1258 IBM866 KOI8-R KOI8-U macintosh x-mac-cyrillic Shift_JIS EUC-JP ISO-2022-JP EUC-KR \
    GBK gb18030 Big5";

/// Aliases for common charset names that the WHATWG Encoding Standard lacks, or maps to a superset.
const ALIASES: [(&str, &str); 11] = [
    ("ascii", "US-ASCII"),
    ("ansi_x3.4-1968", "US-ASCII"),
    ("latin1", "ISO-8859-1"),
    ("latin9", "ISO-8859-15"),
    ("cp874", "windows-874"),
    ("cp932", "Shift_JIS"),
    ("cp936", "GBK"),
    ("cp949", "EUC-KR"),
    ("cp950", "Big5"),
    ("mac-roman", "macintosh"),
    ("wtf-8", "UTF-8"),
];

impl Charset {
    pub fn iter_charsets() -> impl Iterator<Item = Self> {
        let code_pages =
            LEGACY_NAMES.split(' ').filter_map(|name| legacy::Encoding::for_label(name.as_bytes()));
        UNICODE_CHARSETS
            .into_iter()
            .chain([Self::Ascii])
            .chain(ISO_CHARSETS)
            .chain(code_pages.map(Self::Legacy))
    }

    pub fn find_by_name(name: &str) -> Option<Self> {
        let alias = ALIASES.iter().find(|(alias, _)| is_same_name(alias, name));
        let name = alias.map_or(name, |(_, name)| name);
        Self::iter_charsets().find(|charset| is_same_name(charset.get_name(), name)).or_else(|| {
            let code_page = legacy::Encoding::for_label_no_replacement(name.as_bytes())?;
            let has_page_number = code_page.name().rsplit('-').next().is_some_and(|page_number| name.ends_with(page_number));
            let iso_charset = ISO_CHARSETS
                .into_iter()
                .find(|iso_charset| matches!(iso_charset, Self::Iso(_, superset) if *superset == code_page));
            iso_charset.filter(|_| !has_page_number)
                .or_else(|| Self::iter_charsets().find(|charset| charset.get_name() == code_page.name()))
        })
    }

    pub fn get_name(self) -> &'static str {
        match self {
            Self::Utf8 => "UTF-8",
            Self::Utf7 => "UTF-7",
            Self::Utf16(ByteOrder::BigEndian) => "UTF-16BE",
            Self::Utf16(ByteOrder::LittleEndian) => "UTF-16LE",
            Self::Utf16(ByteOrder::FromBom) => "UTF-16",
            Self::Utf32(ByteOrder::BigEndian) => "UTF-32BE",
            Self::Utf32(ByteOrder::LittleEndian) => "UTF-32LE",
            Self::Utf32(ByteOrder::FromBom) => "UTF-32",
            Self::Ascii => "US-ASCII",
            Self::Iso(name, _) => name,
            Self::Legacy(code_page) => code_page.name(),
        }
    }

    /// Returns whether this charset encodes an ASCII character in more than one byte.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Utf16(_) | Self::Utf32(_))
    }

    /// Returns whether this charset is a stateless table of one- and two-byte characters.
    pub fn is_code_page(self) -> bool {
        match self {
            Self::Iso(..) => true,
            Self::Legacy(code_page) => {
                code_page != legacy::GB18030 && code_page != legacy::ISO_2022_JP
            }
            _ => false,
        }
    }

    /// Decodes `bytes` to exactly one character. Returns `None` for the UTFs.
    pub fn decode_char(self, bytes: &[u8]) -> Option<char> {
        match (self, bytes) {
            (Self::Ascii, &[byte @ ..0x80]) | (Self::Iso(..), &[byte @ ..0xA0]) => {
                Some(byte.into())
            }
            (Self::Iso(_, code_page) | Self::Legacy(code_page), _) => {
                let text = code_page.decode_without_bom_handling_and_without_replacement(bytes)?;
                text.chars().exactly_one().ok()
            }
            _ => None,
        }
    }

    /// Encodes `c` in a charset that is not a UTF. Returns `None` unless the bytes decode back to
    /// `c`.
    ///
    /// `encoding_rs` substitutes some characters, such as `\` for `¥` in Shift_JIS.
    pub fn encode_char(self, c: char) -> Option<Vec<u8>> {
        let bytes = match self {
            Self::Iso(..) if c < '\u{A0}' => vec![u8::try_from(c).ok()?],
            Self::Iso(_, code_page) | Self::Legacy(code_page) => {
                code_page.encode(c.encode_utf8(&mut [0; 4])).0.into_owned()
            }
            _ => vec![u8::try_from(c).ok()?],
        };
        (self.decode_char(&bytes) == Some(c)).then_some(bytes)
    }

    /// Returns the characters of a code page that round-trip and whose bytes satisfy
    /// `should_include`.
    pub fn collect_repertoire(self, should_include: fn(&[u8]) -> bool) -> CharSet {
        let is_double_byte = matches!(self, Self::Legacy(code_page) if !code_page.is_single_byte());
        let pairs = (0x81..=0xFE).filter(|_| is_double_byte).cartesian_product(0x40..=0xFE);
        (0..=0xFF)
            .map(|byte| vec![byte])
            .chain(pairs.map(|(lead_byte, trail_byte)| vec![lead_byte, trail_byte]))
            .filter(|bytes| should_include(bytes))
            .filter_map(|bytes| {
                self.decode_char(&bytes).filter(|&c| self.encode_char(c) == Some(bytes))
            })
            .collect()
    }
}
