//! Formats the cells of one decoder row, which describes one segment of a text.

use std::fmt::Write;

use itertools::Itertools;

use super::flag::{Flag, find_confusable};
use crate::unicode::encoding::{write_hex, write_utf7};
use crate::unicode::segment::{encode_utf16, push_wtf8};
use crate::unicode::{Segment, category, display, get_block_name, name, script};

/// A column of the decoder. Its string form is its JSON key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Column {
    /// The byte offset in the input.
    Offset,
    /// The 1-based number of the grapheme cluster.
    Grapheme,
    /// The input bytes.
    Bytes,
    /// The character, escaped for a terminal.
    Shown,
    CodePoint,
    Name,
    Category,
    Script,
    Block,
    Decimal,
    Utf8,
    Utf16be,
    Utf16le,
    /// The UTF-32 encoding, in big-endian byte order.
    Utf32,
    Utf7,
    Flags,
    /// The text that a confusable character resembles.
    LooksLike,
}

impl Column {
    /// Returns the table heading of this column.
    pub fn get_heading(self) -> &'static str {
        self.get_layout().0
    }

    /// Returns the default width of this column in terminal cells, which fits nearly all values.
    pub fn get_default_width(self) -> usize {
        self.get_layout().1
    }

    fn get_layout(self) -> (&'static str, usize) {
        match self {
            Self::Offset => ("Offset", 9),
            Self::Grapheme => ("Grapheme", 9),
            Self::Bytes => ("Bytes", 11),
            Self::Shown => ("Char", 9),
            Self::CodePoint => ("Code point", 10),
            Self::Name => ("Name", 44),
            Self::Category => ("Cat", 3),
            Self::Script => ("Script", 10),
            Self::Block => ("Block", 34),
            Self::Decimal => ("Decimal", 7),
            Self::Utf8 => ("UTF-8", 11),
            Self::Utf16be => ("UTF-16BE", 11),
            Self::Utf16le => ("UTF-16LE", 11),
            Self::Utf32 => ("UTF-32", 11),
            Self::Utf7 => ("UTF-7", 8),
            Self::Flags => ("Flags", 14),
            Self::LooksLike => ("Looks like", 10),
        }
    }
}

/// One segment of a text, with its position.
#[derive(Debug, Clone, Copy)]
pub struct Row<'a> {
    pub segment: Segment<'a>,
    /// The 1-based number of the grapheme cluster that contains `segment`.
    pub grapheme_number: usize,
    /// Whether the source charset of `segment` is UTF-8.
    pub is_utf8: bool,
}

impl Row<'_> {
    /// Returns the cell for `column`, escaped for a terminal. It is empty if `column` does not
    /// apply.
    pub fn format_cell(&self, column: Column) -> String {
        let mut cell = String::new();
        self.format_cell_into_buffer(column, &mut cell);
        cell
    }

    /// Overwrites `cell` with the result of [`Self::format_cell`], reusing its allocation.
    pub(super) fn format_cell_into_buffer(&self, column: Column, cell: &mut String) {
        cell.clear();
        self.write_cell(column, cell);
        if column == Column::Utf7 && self.segment.scalar.is_ok_and(char::is_control) {
            *cell = display(&*cell);
        }
    }

    /// Appends the raw content of `column`, or returns `None` if `column` does not apply. A lone
    /// surrogate has a code point and encodings.
    pub(super) fn write_cell(&self, column: Column, output: &mut String) -> Option<()> {
        let Segment { offset, bytes, scalar } = self.segment;
        let code_point = self.segment.to_code_point();
        let mut units = [0; 2];
        let units = code_point.map(|code_point| encode_utf16(code_point, &mut units));
        match column {
            Column::Offset => write!(output, "{offset}").ok()?,
            Column::Grapheme => write!(output, "{}", self.grapheme_number).ok()?,
            Column::Bytes => write_hex(bytes.iter().copied(), output),
            Column::Shown => output.push_str(&self.format_escaped_segment()),
            Column::CodePoint => write!(output, "U+{:04X}", code_point?).ok()?,
            Column::Name => output.push_str(&scalar.map_or_else(|error| error.to_string(), name)),
            Column::Category => {
                output.push_str(scalar.map(category).ok().or(code_point.map(|_| "Cs"))?)
            }
            Column::Script => output.push_str(script(scalar.ok()?)),
            Column::Block => output.push_str(get_block_name(scalar.ok()?)),
            Column::Decimal => write!(output, "{}", code_point?).ok()?,
            Column::Utf8 => write_hex(self.to_utf8()?, output),
            Column::Utf16be => write_hex(units?.iter().flat_map(|unit| unit.to_be_bytes()), output),
            Column::Utf16le => write_hex(units?.iter().flat_map(|unit| unit.to_le_bytes()), output),
            Column::Utf32 => write_hex(code_point?.to_be_bytes(), output),
            Column::Utf7 => write_utf7(units?, output),
            Column::Flags => {
                write!(output, "{}", Flag::iter_for_scalar(scalar).format(",")).ok()?
            }
            Column::LooksLike => output.push_str(&display(find_confusable(scalar.ok()?)?)),
        }
        Some(())
    }

    fn to_utf8(self) -> Option<Vec<u8>> {
        let Some(code_point) = self.segment.to_code_point() else {
            return self.is_utf8.then(|| self.segment.bytes.to_vec());
        };
        let mut bytes = Vec::new();
        push_wtf8(code_point, &mut bytes);
        Some(bytes)
    }

    fn format_escaped_segment(&self) -> String {
        let escape_bytes =
            || self.segment.bytes.iter().map(|byte| format!(r"\x{byte:02X}")).collect();
        self.to_utf8().map_or_else(escape_bytes, display)
    }
}
