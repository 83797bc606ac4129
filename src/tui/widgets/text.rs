//! Lays out escaped text to a width in columns.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::tui::keys::KeyHelp;
use crate::tui::theme::{DIM, HEADING};
use crate::unicode::measure_width;

/// Pads `text` with trailing spaces to `width` columns.
pub fn pad_text_to_width(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(measure_width(text))))
}

/// Wraps `text` to lines of at most `width` columns, breaking after a space where possible. No
/// character is dropped, so a value keeps its spaces.
pub fn wrap_text(text: &str, width: usize) -> Vec<String> {
    let (mut lines, mut line, mut line_width) = (Vec::new(), String::new(), 0);
    for c in text.chars() {
        let char_width = measure_width(c.encode_utf8(&mut [0; 4]));
        if line_width + char_width > width && line_width > 0 {
            let word_start = line
                .rfind(' ')
                .map(|space_offset| space_offset + 1)
                .filter(|&word_start| measure_width(&line[word_start..]) < width / 2);
            let remaining_text = line.split_off(word_start.unwrap_or(line.len()));
            lines.push(std::mem::replace(&mut line, remaining_text));
            line_width = measure_width(&line);
        }
        line.push(c);
        line_width += char_width;
    }
    lines.push(line);
    lines
}

/// Returns a progress bar of `width` columns that is full only if `completed_count` has reached
/// `total_count`.
pub fn build_progress_bar(
    completed_count: u64,
    total_count: u64,
    width: usize,
    style: Style,
) -> [Span<'static>; 2] {
    let scaled_width = u128::from(completed_count.min(total_count)) * width as u128
        / u128::from(total_count.max(1));
    let filled_width = (scaled_width as usize).max(usize::from(completed_count > 0)).min(width);
    [
        Span::styled("━".repeat(filled_width), style),
        Span::styled("─".repeat(width - filled_width), DIM),
    ]
}

/// Returns a line with as many hints from `key_helps` as fit in `width` columns.
pub fn build_hint_line(key_helps: &[KeyHelp], width: usize) -> Line<'static> {
    let mut line = Line::default();
    for key_help in key_helps.iter().filter(|key_help| !key_help.hint.is_empty()) {
        let gap = if line.spans.is_empty() { "" } else { "  " };
        let key = format!("{gap}{}", key_help.get_primary_key());
        if line.width() + key.len() + 1 + key_help.hint.len() > width {
            break;
        }
        line.spans.extend([Span::styled(key, HEADING), Span::raw(format!(" {}", key_help.hint))]);
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_breaks_at_spaces_and_preserves_every_character() {
        assert_eq!(wrap_text("one two three four", 10), ["one two ", "three four"]);
        assert_eq!(wrap_text("漢漢漢e\u{301}", 5), ["漢漢", "漢e\u{301}"]);
        assert_eq!(wrap_text("ab", 0), ["a", "b"]);
    }

    #[test]
    fn progress_bar_is_visible_above_zero_and_full_only_at_the_total() {
        let measure_filled_width =
            |completed_count| build_progress_bar(completed_count, 100, 10, DIM)[0].width();
        assert_eq!([0, 1, 99, 100, 200].map(measure_filled_width), [0, 1, 9, 10, 10]);
    }
}
