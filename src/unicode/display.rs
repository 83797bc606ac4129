//! Escapes untrusted text for display in a terminal.
//!
//! A character is printed unescaped only if it is visible and has the same width in all terminals.
//! Any other becomes an escape: `\n`, `\r`, `\t`, `\u{202E}`, or `\xED` for an ill-formed byte.

use std::fmt::Write;
use std::sync::LazyLock;

use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, EmojiComponent, EnumeratedProperty, GeneralCategory,
    GeneralCategoryGroup, GraphemeClusterBreak,
};
use regex_syntax::hir::{Class, HirKind};
use unicode_width::UnicodeWidthChar;

use super::{CharSet, Segment, is_mark, iter_segments};

/// Maximum number of unescaped combining marks per base character. More marks would overlap
/// adjacent lines.
const MAX_MARKS: usize = 3;
/// The base character that is inserted before a combining mark that has none.
const DOTTED_CIRCLE: char = '\u{25CC}';

/// Escapes `text` to a single line that cannot move the cursor, or reorder or misalign the line.
///
/// Backslashes are doubled only where they could be mistaken for the start of an escape.
///
/// ```
/// use sortie::unicode::display;
///
/// assert_eq!(display("a\u{202E}b\n"), r"a\u{202E}b\n");
/// assert_eq!(display(b"\xFF C:\\Users\\new"), r"\xFF C:\Users\\new");
/// ```
pub fn display(text: impl AsRef<[u8]>) -> String {
    EscapeStyle::Unicode.escape_text(text.as_ref(), usize::MAX)
}

/// Escapes `text` like [`display`], and truncates it to `max_width` columns with a trailing `…`.
/// The cost depends only on `max_width`.
pub fn escape_and_truncate(text: impl AsRef<[u8]>, max_width: usize) -> String {
    EscapeStyle::Unicode.escape_text(text.as_ref(), max_width)
}

/// Escapes and truncates a message like [`escape_and_truncate`], but does not double backslashes,
/// because `text` may already contain escapes.
pub fn escape_message(text: impl AsRef<[u8]>, max_width: usize) -> String {
    EscapeStyle::Message.escape_text(text.as_ref(), max_width)
}

/// Serializes `data` as JSON, and applies [`escape_message`].
pub fn format_escaped_json(data: &impl serde::Serialize, max_width: usize) -> String {
    escape_message(serde_json::to_string(data).unwrap_or_default(), max_width)
}

/// Escapes `text` like [`display`], and also escapes every non-ASCII character.
pub fn escape_to_ascii(text: impl AsRef<[u8]>) -> String {
    EscapeStyle::Ascii.escape_text(text.as_ref(), usize::MAX)
}

/// Applies [`escape_to_ascii`], and truncates to `max_width` columns with a trailing `...`.
pub fn escape_to_ascii_and_truncate(text: impl AsRef<[u8]>, max_width: usize) -> String {
    EscapeStyle::Ascii.escape_text(text.as_ref(), max_width)
}

/// Returns the width of `escaped_text`, in terminal columns. Terminals sum the widths of characters
/// and form no ligatures.
pub fn measure_width(escaped_text: &str) -> usize {
    escaped_text.chars().map(|c| c.width().unwrap_or(0)).sum()
}

#[derive(Clone, Copy, PartialEq)]
enum EscapeStyle {
    Unicode,
    Message,
    Ascii,
}

impl EscapeStyle {
    fn escape_text(self, text: &[u8], max_width: usize) -> String {
        // One column takes at most a base character and `MAX_MARKS` marks, of four bytes each.
        let max_bytes = max_width.saturating_add(2).saturating_mul(4 * (1 + MAX_MARKS));
        let text = &text[..text.len().min(max_bytes)];
        let ellipsis = if self == Self::Ascii { &"..."[..max_width.min(3)] } else { "…" };
        let max_prefix_width = max_width.checked_sub(measure_width(ellipsis));
        let mut writer = EscapeWriter {
            style: self,
            line: String::new(),
            mark_capacity: 0,
            backslash_run_end: 0,
            is_run_doubled: false,
        };
        let (mut width, mut prefix_length) = (0, 0);
        for segment in iter_segments(text) {
            let start = writer.line.len();
            writer.write_segment(segment, text);
            width += measure_width(&writer.line[start..]);
            if width > max_width {
                writer.line.truncate(prefix_length);
                writer.line.extend(max_prefix_width.map(|_| ellipsis));
                break;
            }
            if Some(width) <= max_prefix_width {
                prefix_length = writer.line.len();
            }
        }
        writer.line
    }

    fn can_print_char(self, c: char) -> bool {
        matches!(c, ' '..='~') || (self != Self::Ascii && is_terminal_safe(c))
    }

    /// Returns whether a backslash before `text` would be ambiguous: the escaped form of `text`
    /// starts with an escape, or with the characters that follow `\` in an escape.
    fn has_escape_prefix(self, text: &[u8]) -> bool {
        match text {
            _ if self == Self::Message => false,
            [b'n' | b'r' | b't', ..] | [b'u', b'{', ..] => true,
            [b'x', high_digit, low_digit, ..]
                if high_digit.is_ascii_hexdigit() && low_digit.is_ascii_hexdigit() =>
            {
                true
            }
            _ => iter_segments(text).next().is_some_and(|next_segment| {
                !next_segment.scalar.is_ok_and(|c| self.can_print_char(c))
            }),
        }
    }
}

struct EscapeWriter {
    style: EscapeStyle,
    line: String,
    /// One more than the number of combining marks that may still follow the last base character,
    /// or 0 if there is no base character.
    mark_capacity: usize,
    /// The end offset of the latest run of backslashes.
    backslash_run_end: usize,
    is_run_doubled: bool,
}

impl EscapeWriter {
    fn write_segment(&mut self, segment: Segment<'_>, text: &[u8]) {
        match segment.scalar {
            Ok('\\') => self.write_backslash(segment.offset, text),
            Ok(c) if !self.style.can_print_char(c) => self.write_escaped_segment(segment),
            Ok(c) if !c.is_ascii() && is_mark(c) => self.write_mark(c, segment),
            Ok(c) => {
                self.line.push(c);
                self.mark_capacity = if c == ' ' { 0 } else { 1 + MAX_MARKS };
            }
            Err(_) => self.write_escaped_segment(segment),
        }
    }

    fn write_backslash(&mut self, offset: usize, text: &[u8]) {
        if offset >= self.backslash_run_end {
            self.backslash_run_end =
                offset + text[offset..].iter().take_while(|&&byte| byte == b'\\').count();
            self.is_run_doubled = self.style.has_escape_prefix(&text[self.backslash_run_end..]);
        }
        self.line.push_str(if self.is_run_doubled { r"\\" } else { r"\" });
        self.mark_capacity = 0;
    }

    fn write_mark(&mut self, c: char, segment: Segment<'_>) {
        if self.mark_capacity == 0 {
            self.line.push(DOTTED_CIRCLE);
            self.mark_capacity = 1 + MAX_MARKS;
        }
        if self.mark_capacity > 1 {
            self.line.push(c);
            self.mark_capacity -= 1;
        } else {
            push_escape(&mut self.line, segment);
        }
    }

    fn write_escaped_segment(&mut self, segment: Segment<'_>) {
        push_escape(&mut self.line, segment);
        self.mark_capacity = 0;
    }
}

fn push_escape(line: &mut String, segment: Segment<'_>) {
    // Writing to a string cannot fail.
    let _ = match segment.scalar {
        Ok('\n') => line.write_str(r"\n"),
        Ok('\r') => line.write_str(r"\r"),
        Ok('\t') => line.write_str(r"\t"),
        Ok(c) => write!(line, r"\u{{{:X}}}", u32::from(c)),
        Err(_) => segment.bytes.iter().try_for_each(|byte| write!(line, r"\x{byte:02X}")),
    };
}

/// Returns whether the non-ASCII character `c` is visible and has the same width in every terminal.
pub(super) fn is_terminal_safe(c: char) -> bool {
    use GraphemeClusterBreak as Break;
    let category = GeneralCategory::for_char(c);
    let has_no_width =
        matches!(category, GeneralCategory::NonspacingMark | GeneralCategory::EnclosingMark);
    let joins_adjacent_character = EmojiComponent::for_char(c)
        || matches!(Break::for_char(c), Break::Prepend | Break::L | Break::V | Break::T);
    !GeneralCategoryGroup::Other.union(GeneralCategoryGroup::Separator).contains(category)
        && !is_blank(c)
        && !joins_adjacent_character
        && has_no_width == (c.width() == Some(0))
        && !has_disputed_width(c)
        && UNICODE_14_CHARS.contains(c)
}

/// Returns whether `c` has no visible glyph, regardless of its general category.
pub(super) fn is_blank(c: char) -> bool {
    DefaultIgnorableCodePoint::for_char(c) || matches!(c, '\u{2800}' | '\u{FFFC}' | '\u{1D159}')
}

fn has_disputed_width(c: char) -> bool {
    matches!(
        c,
        // These characters have width 2 since Unicode 16, and width 1 in earlier versions.
        '\u{2630}'..='\u{2637}' | '\u{268A}'..='\u{268F}' | '\u{4DC0}'..='\u{4DFF}'
        | '\u{1D300}'..='\u{1D356}' | '\u{1D360}'..='\u{1D376}'
        // These characters are wide in only some width tables.
        | '\u{17A4}' | '\u{17D8}' | '\u{2E3A}' | '\u{2E3B}' | '\u{3248}'..='\u{324F}'
        // Some width tables assign width 0 to the letter that follows these characters.
        | '\u{17D2}' | '\u{2D7F}'
        // Ratatui measures these characters as two columns, and terminals as one.
        | '\u{FF9E}' | '\u{FF9F}'
        // This character was a nonspacing mark before Unicode 16.
        | '\u{1171E}'
    )
}

/// The characters of Unicode 14, which the width tables of long-term-support systems include.
///
/// ICU has no Age property. Ages are stable, so the older data of `regex-syntax` is sufficient.
static UNICODE_14_CHARS: LazyLock<CharSet> = LazyLock::new(|| {
    match regex_syntax::parse(r"\p{Age=14.0}").map(|pattern| pattern.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => CharSet::from_ranges(
            class.iter().map(|range| range.start().into()..=range.end().into()),
        ),
        _ => CharSet::default(),
    }
});
