//! A dialog that shows scrollable, read-only text.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::{
    Cursor, Entry, build_entry_lines, compute_dialog_area, compute_inner_area, draw_dialog,
    draw_lines,
};
use crate::tui::event::Event;
use crate::tui::keys::{Binding, Movement, bind_keys};
use crate::tui::screen::{Screen, ScreenContext, SharedState};

pub struct TextViewer {
    title: String,
    entries: Vec<Entry>,
    /// The index of the first visible line.
    scroll_position: Cursor,
}

impl TextViewer {
    pub fn new(title: impl Into<String>, entries: Vec<Entry>) -> Self {
        Self { title: title.into(), entries, scroll_position: Cursor::default() }
    }

    /// Returns the dialog's rectangle, its lines, and the number of scroll positions.
    fn compute_layout(
        &self,
        area: Rect,
        shared: &SharedState,
    ) -> (Rect, Vec<Line<'static>>, usize) {
        let lines = build_entry_lines(
            &self.entries,
            compute_inner_area(compute_dialog_area(area, 1)).width.into(),
            shared.capabilities,
        );
        let area = compute_dialog_area(area, lines.len());
        let scroll_position_count =
            lines.len().saturating_sub(compute_inner_area(area).height.into()) + 1;
        (area, lines, scroll_position_count)
    }
}

impl Screen for TextViewer {
    type Action = ();
    const TITLE: &'static str = "Text to read";
    const KEYS: &'static [Binding<()>] = &[bind_keys("Enter", (), "close", "Close it")];

    fn handle_action(&mut self, (): (), context: &mut ScreenContext) {
        context.send_event(Event::CloseDialog);
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let (area, text, scroll_position_count) = self.compute_layout(area, shared);
        let first_line_index = self.scroll_position.clamp_index(scroll_position_count).unwrap_or(0);
        let scroll_hint = match (first_line_index > 0, first_line_index + 1 < scroll_position_count)
        {
            (false, false) => "",
            (false, true) => "more ↓",
            (true, true) => "more ↑↓",
            (true, false) => "more ↑",
        };
        let inner_area = draw_dialog(
            frame,
            area,
            shared.capabilities.escape_prose(&self.title, compute_inner_area(area).width.into()),
            scroll_hint.into(),
        );
        draw_lines(frame, inner_area, text.into_iter().skip(first_line_index));
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        let (.., scroll_position_count) = self.compute_layout(context.shared.body, context.shared);
        self.scroll_position.apply_movement(movement, scroll_position_count, context.shared);
    }
}
