//! A text input that stores exact bytes and draws them escaped.

use bstr::ByteSlice;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use crate::tui::keys::Key;
use crate::tui::theme::TerminalCapabilities;
use crate::unicode::measure_width;

#[derive(Debug, Clone, Default)]
pub struct Editor {
    bytes: Vec<u8>,
    /// The cursor position, as an offset into `bytes`.
    cursor_offset: usize,
}

impl Editor {
    /// Creates an editor that contains `text`, with the cursor at the end.
    pub fn new(text: impl Into<Vec<u8>>) -> Self {
        let bytes = text.into();
        Self { cursor_offset: bytes.len(), bytes }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn to_text(&self) -> String {
        self.bytes.to_str_lossy().into_owned()
    }

    pub fn insert(&mut self, text: &[u8]) {
        self.bytes.splice(self.cursor_offset..self.cursor_offset, text.iter().copied());
        self.cursor_offset += text.len();
    }

    /// Inserts the character of `key`, or applies its readline command. Returns false if `key` has
    /// neither.
    pub fn handle_key(&mut self, key: &Key) -> bool {
        let (bytes_before_cursor, bytes_after_cursor) = self.bytes.split_at(self.cursor_offset);
        let (previous_offset, next_offset) = (
            self.cursor_offset - bstr::decode_last_utf8(bytes_before_cursor).1,
            self.cursor_offset + bstr::decode_utf8(bytes_after_cursor).1,
        );
        let word_start = bytes_before_cursor
            .trim_ascii_end()
            .rfind_byteset(" \n/")
            .map_or(0, |space_offset| space_offset + 1)
            .min(previous_offset);
        let next_word_distance = bytes_after_cursor
            .get(1..)
            .and_then(|remaining_bytes| remaining_bytes.find_byteset(" \n"))
            .map_or(bytes_after_cursor.len(), |space_offset| space_offset + 1);
        match key.name() {
            "Left" | "Ctrl-b" => self.cursor_offset = previous_offset,
            "Right" | "Ctrl-f" => self.cursor_offset = next_offset,
            "Ctrl-Left" | "Alt-b" => self.cursor_offset = word_start,
            "Ctrl-Right" | "Alt-f" => self.cursor_offset += next_word_distance,
            "Home" | "Ctrl-a" => self.cursor_offset = 0,
            "End" | "Ctrl-e" => self.cursor_offset = self.bytes.len(),
            "Backspace" => self.remove_range(previous_offset..self.cursor_offset),
            "Delete" | "Ctrl-d" => self.remove_range(self.cursor_offset..next_offset),
            "Ctrl-w" | "Alt-Backspace" => self.remove_range(word_start..self.cursor_offset),
            "Ctrl-u" => self.remove_range(0..self.cursor_offset),
            "Ctrl-k" => self.remove_range(self.cursor_offset..self.bytes.len()),
            "Alt-Enter" => self.insert(b"\n"),
            _ => {
                return key
                    .to_char()
                    .map(|c| self.insert(c.encode_utf8(&mut [0; 4]).as_bytes()))
                    .is_some();
            }
        }
        true
    }

    fn remove_range(&mut self, range: std::ops::Range<usize>) {
        self.cursor_offset = range.start;
        self.bytes.drain(range);
    }

    /// Draws the text around the cursor. If `area` has several rows, a line feed starts a new line.
    pub fn draw_text(
        &self,
        frame: &mut Frame,
        area: Rect,
        capabilities: TerminalCapabilities,
        is_focused: bool,
    ) {
        let (width, height) = (usize::from(area.width), usize::from(area.height));
        if width < 2 || height == 0 {
            return;
        }
        let cursor_offset = if is_focused { self.cursor_offset } else { 0 };
        let (rows, (row_index, column_index)) = if height == 1 {
            self.layout_single_row(cursor_offset, width, capabilities)
        } else {
            self.layout_rows(cursor_offset, width, height, capabilities)
        };
        let first_row_index = (row_index + 1).saturating_sub(height);
        super::draw_lines(frame, area, rows.into_iter().skip(first_row_index).map(Line::raw));
        if is_focused {
            frame.set_cursor_position((
                area.x + column_index.min(width - 1) as u16,
                area.y + (row_index - first_row_index) as u16,
            ));
        }
    }

    /// Returns the byte offset `char_count` characters before `cursor_offset`, or 0 if there are
    /// fewer.
    fn find_offset_before(&self, cursor_offset: usize, char_count: usize) -> usize {
        self.bytes[..cursor_offset]
            .char_indices()
            .rev()
            .take(char_count)
            .last()
            .map_or(cursor_offset, |(start_offset, ..)| start_offset)
    }

    fn layout_single_row(
        &self,
        cursor_offset: usize,
        width: usize,
        capabilities: TerminalCapabilities,
    ) -> (Vec<String>, (usize, usize)) {
        let mut start_offset = self.find_offset_before(cursor_offset, width);
        let measure_column = |start_offset: usize| {
            measure_width(
                &capabilities.escape_bytes(&self.bytes[start_offset..cursor_offset], usize::MAX),
            )
        };
        while measure_column(start_offset) + 1 >= width && start_offset < cursor_offset {
            start_offset += bstr::decode_utf8(&self.bytes[start_offset..cursor_offset]).1;
        }
        (
            vec![capabilities.escape_bytes(&self.bytes[start_offset..], width)],
            (0, measure_column(start_offset)),
        )
    }

    fn layout_rows(
        &self,
        cursor_offset: usize,
        width: usize,
        height: usize,
        capabilities: TerminalCapabilities,
    ) -> (Vec<String>, (usize, usize)) {
        // Only text near the cursor is laid out. `start_offset` is aligned to a multiple of
        // `window_bytes`, so that line wrapping rarely shifts.
        let window_bytes = width * height * 8;
        let start_offset = self
            .find_offset_before((cursor_offset / window_bytes).saturating_sub(1) * window_bytes, 1);
        let wrap_text_until = |end_offset: usize| -> Vec<String> {
            let lines = self.bytes[start_offset..end_offset].split(|&byte| byte == b'\n');
            lines
                .flat_map(|line| {
                    super::wrap_text(&capabilities.escape_bytes(line, usize::MAX), width - 1)
                })
                .collect()
        };
        let leading_rows = wrap_text_until(cursor_offset);
        let cursor =
            (leading_rows.len() - 1, leading_rows.last().map_or(0, |line| measure_width(line)));
        (wrap_text_until(self.bytes.len().min(cursor_offset + window_bytes)), cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply_keys(text: &[u8], keys: &str) -> Vec<u8> {
        let mut editor = Editor::new(text);
        assert!(keys.split(' ').all(|key| editor.handle_key(&key.into())));
        editor.bytes
    }

    #[test]
    fn editing_operates_on_whole_characters() {
        assert_eq!(apply_keys("a漢😀".as_bytes(), "Left Backspace é Delete"), "aé".as_bytes());
    }

    #[test]
    fn deleting_a_word_removes_its_trailing_spaces() {
        assert_eq!(apply_keys(b"one two  ", "Ctrl-w"), b"one ");
    }

    #[test]
    fn ill_formed_bytes_are_preserved_by_adjacent_edits() {
        assert_eq!(apply_keys(b"\xFFa", "Backspace Home x"), b"x\xFF");
    }

    #[test]
    fn editing_keys_do_not_change_empty_text() {
        assert_eq!(apply_keys(b"", "Left Right Backspace Delete Ctrl-w Alt-f Alt-b Ctrl-k"), b"");
    }
}
