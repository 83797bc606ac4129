//! Styles, and the escaping of untrusted text for terminal output.
//!
//! Only the terminal's palette and default background are used, so light and dark themes both work.
//! Colour is never the only indicator.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::Span;

use crate::evidence::PartitionState;
use crate::model::observation::Verdict;
use crate::model::value::{Kind, Value};
use crate::report::{self, Tone};
use crate::unicode::{
    escape_and_truncate, escape_message, escape_to_ascii_and_truncate, measure_width,
};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const DIM: Style = PLAIN.add_modifier(Modifier::DIM);
pub const ACCENT: Style = PLAIN.fg(Color::Cyan);
pub const HEADING: Style = ACCENT.add_modifier(Modifier::BOLD);
pub const SELECTED: Style = PLAIN.add_modifier(Modifier::REVERSED);
pub const SUCCESS: Style = PLAIN.fg(Color::Green);
pub const WARNING: Style = PLAIN.fg(Color::Yellow);
pub const ERROR: Style = PLAIN.fg(Color::Red);

pub fn get_verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => SUCCESS,
        Verdict::Fail => ERROR,
        Verdict::Blocked => WARNING,
        Verdict::Skipped => DIM,
    }
}

/// Returns the style of `state` in a session in progress, where an insufficient sample count
/// (`PartitionState::Thin`) is not a warning.
pub fn get_state_style(state: PartitionState) -> Style {
    match state {
        PartitionState::Failing => ERROR,
        PartitionState::Untested => DIM,
        PartitionState::Stale => WARNING,
        PartitionState::Thin => PLAIN,
        PartitionState::Met => SUCCESS,
    }
}

pub fn get_tone_style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Success => SUCCESS,
        Tone::Warning => WARNING,
        Tone::Failure => ERROR,
        Tone::Muted => DIM,
    }
}

/// Returns the style that `cell` has in report tables.
pub fn get_cell_style(cell: impl Into<report::Cell>) -> Style {
    get_tone_style(cell.into().tone)
}

/// The output features that the terminal supports.
#[derive(Debug, Clone, Copy, Default)]
pub struct TerminalCapabilities {
    pub is_ascii_only: bool,
    pub is_monochrome: bool,
}

impl TerminalCapabilities {
    pub fn from_environment() -> Self {
        let read_variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        Self {
            is_ascii_only: read_variable("SORTIE_ASCII").is_some_and(|value| value != "0"),
            is_monochrome: read_variable("NO_COLOR").is_some(),
        }
    }

    /// Escapes the untrusted bytes `text` losslessly, and truncates the result to one line of
    /// `width` columns.
    pub fn escape_bytes(self, text: impl AsRef<[u8]>, width: usize) -> String {
        if self.is_ascii_only {
            escape_to_ascii_and_truncate(text, width)
        } else {
            escape_and_truncate(text, width)
        }
    }

    /// Escapes the sentence `text`, and truncates it to `width` columns. Backslashes are preserved,
    /// because `text` may quote an escaped value.
    pub fn escape_prose(self, text: &str, width: usize) -> String {
        let escaped_text = escape_message(text, width);
        if !self.is_ascii_only || escaped_text.is_ascii() {
            return escaped_text;
        }
        let escape_char = |c: char| match c {
            '…' | '·' => c.to_string(),
            _ if c.is_ascii() => c.to_string(),
            _ => self.escape_bytes(c.to_string(), usize::MAX),
        };
        escape_message(escaped_text.chars().map(escape_char).collect::<String>(), width)
    }

    /// Formats `value` in at most `width` columns. Text is quoted to show leading and trailing
    /// spaces.
    pub fn format_value(self, value: &Value, width: usize, style: Style) -> Vec<Span<'static>> {
        if value.kind() != Kind::Text {
            return vec![Span::styled(self.escape_bytes(value.bytes(), width), style)];
        }
        let quote = Span::styled("\"", DIM);
        vec![
            quote.clone(),
            Span::styled(self.escape_bytes(value.bytes(), width.saturating_sub(2)), style),
            quote,
        ]
    }

    /// Splits the grapheme clusters in `buffer`, and replaces the colours and characters that the
    /// terminal does not support.
    pub fn postprocess_buffer(self, buffer: &mut Buffer) {
        buffer.content.chunks_mut(usize::from(buffer.area.width).max(1)).for_each(split_clusters);
        for cell in &mut buffer.content {
            if self.is_monochrome {
                cell.set_fg(Color::Reset).set_bg(Color::Reset);
            }
            if let Some(character) =
                cell.symbol().chars().find(|c| self.is_ascii_only && !c.is_ascii())
            {
                cell.set_char(to_ascii_fallback(character));
            }
        }
    }
}

/// Moves each spacing character of a cluster to a separate cell, as terminals do. Ratatui treats
/// the cluster as one wide character, and would erase only its first cell.
fn split_clusters(row: &mut [Cell]) {
    for index in 0..row.len() {
        let symbol = row[index].symbol();
        let is_spacing = |&(_, c): &(usize, char)| measure_width(c.encode_utf8(&mut [0; 4])) > 0;
        let Some((second_offset, _)) = symbol.char_indices().skip(1).find(is_spacing) else {
            continue;
        };
        let (first_char, remaining_chars) =
            (symbol[..second_offset].to_owned(), symbol[second_offset..].to_owned());
        let styled_cell = row[index].set_symbol(&first_char).clone();
        if let Some(next_cell) = row.get_mut(index + measure_width(&first_char).max(1)) {
            *next_cell = styled_cell;
            next_cell.set_symbol(&remaining_chars);
        }
    }
}

/// Returns the ASCII replacement for a `character` that the interface draws.
fn to_ascii_fallback(character: char) -> char {
    match character {
        '─' | '·' | '–' | '—' => '-',
        '│' | '┃' => '|',
        '━' => '=',
        '▸' | '›' | '→' => '>',
        '‹' | '←' | '≤' => '<',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '…' | '░' => '.',
        '±' => '~',
        '\u{2500}'..='\u{257F}' => '+',
        '\u{2580}'..='\u{259F}' => '#',
        _ => '*',
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_prose_escapes_controls_and_preserves_existing_escapes() {
        assert_eq!(
            TerminalCapabilities::default().escape_prose("\x1b[2J \\u{202E}", 80),
            r"\u{1B}[2J \u{202E}"
        );
    }

    #[test]
    fn spacing_mark_is_moved_to_a_separate_cell() {
        let mut buffer = Buffer::with_lines(["\u{915}\u{93E}\u{901}!"]);
        TerminalCapabilities::default().postprocess_buffer(&mut buffer);
        let cells: Vec<&str> = buffer.content.iter().map(Cell::symbol).collect();
        assert_eq!(cells, ["\u{915}", "\u{93E}\u{901}", "!"]);
    }

    #[test]
    fn escape_prose_truncates_by_display_width() {
        assert_eq!(
            [0, 1, 4, 6].map(|width| TerminalCapabilities::default().escape_prose("漢漢漢", width)),
            ["", "…", "漢…", "漢漢漢"]
        );
    }
}
