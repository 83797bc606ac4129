//! A menu dialog that shows the details of the selected item.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders};

use super::{
    Cursor, Entry, TextFilter, compute_dialog_area, compute_inner_area, draw_dialog, draw_entries,
    draw_placeholder, pad_text_to_width,
};
use crate::tui::event::Event;
use crate::tui::keys::{Binding, Key, Movement, bind_keys};
use crate::tui::screen::{Screen, ScreenContext, SharedState};
use crate::tui::theme::{DIM, HEADING, PLAIN};
use crate::unicode::measure_width;

/// The maximum height of the details area, including its separator line.
const MAX_DETAIL_LINES: usize = 8;

/// A selectable row of a [`Menu`].
pub struct MenuItem {
    /// A short label before `text`. A label that equals a key name is the item's shortcut.
    tag: (String, Style),
    text: String,
    details: Vec<Entry>,
    on_select: Box<dyn FnOnce(&mut ScreenContext) + Send>,
}

impl MenuItem {
    pub fn new(
        text: impl Into<String>,
        on_select: impl FnOnce(&mut ScreenContext) + Send + 'static,
    ) -> Self {
        Self {
            tag: (String::new(), PLAIN),
            text: text.into(),
            details: Vec::new(),
            on_select: Box::new(on_select),
        }
    }

    #[must_use]
    pub fn with_tag(self, tag: impl ToString, style: Style) -> Self {
        Self { tag: (tag.to_string(), style), ..self }
    }

    /// Sets `key` as the item's shortcut.
    #[must_use]
    pub fn with_shortcut(self, key: &str) -> Self {
        self.with_tag(key, HEADING)
    }

    #[must_use]
    pub fn with_details(self, details: Vec<Entry>) -> Self {
        Self { details, ..self }
    }
}

pub struct Menu {
    title: String,
    items: Vec<MenuItem>,
    /// The indexes of the items that match `filter`.
    visible_indexes: Vec<usize>,
    cursor: Cursor,
    filter: TextFilter,
}

impl Menu {
    pub fn new(title: impl Into<String>, items: impl IntoIterator<Item = MenuItem>) -> Self {
        let items: Vec<MenuItem> = items.into_iter().collect();
        let (cursor, filter) = Default::default();
        Self {
            title: title.into(),
            visible_indexes: (0..items.len()).collect(),
            items,
            cursor,
            filter,
        }
    }

    /// Sets the initial cursor position to `index`.
    #[must_use]
    pub fn with_cursor_at(self, index: usize) -> Self {
        Self { cursor: Cursor(index), ..self }
    }

    fn select_item(&mut self, index: usize, context: &mut ScreenContext) {
        self.visible_indexes.clear();
        context.send_event(Event::CloseDialog);
        (self.items.swap_remove(index).on_select)(context);
    }
}

impl Screen for Menu {
    type Action = ();
    const TITLE: &'static str = "Menus";
    const KEYS: &'static [Binding<()>] =
        &[bind_keys("Enter", (), "choose", "Choose the item under the cursor")];

    fn handle_action(&mut self, (): (), context: &mut ScreenContext) {
        if let Some(&index) = self.cursor.get_selected_item(&self.visible_indexes) {
            self.select_item(index, context);
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        // The details area needs one line per entry, one for the separator, and two for wrapped
        // entries.
        let max_entry_count = self
            .items
            .iter()
            .map(|item| item.details.len())
            .max()
            .filter(|&entry_count| entry_count > 0);
        let preferred_height =
            max_entry_count.map_or(0, |entry_count| (entry_count + 3).min(MAX_DETAIL_LINES) as u16);
        let details_height = preferred_height.min(area.height * 2 / 5);
        let area = compute_dialog_area(area, self.items.len().max(1) + usize::from(details_height));
        let (capabilities, width) =
            (shared.capabilities, usize::from(compute_inner_area(area).width));
        let inner_area = draw_dialog(
            frame,
            area,
            capabilities.escape_prose(&self.title, width),
            self.cursor.format_position(self.visible_indexes.len()),
        );
        let [list_area, details_area] =
            Layout::vertical([Constraint::Fill(1), Constraint::Length(details_height)])
                .areas(inner_area);
        let Some(&index) = self.cursor.get_selected_item(&self.visible_indexes) else {
            return draw_placeholder(frame, inner_area, "Nothing matches");
        };
        let max_tag_width = self
            .items
            .iter()
            .map(|item| measure_width(&item.tag.0))
            .max()
            .filter(|&tag_width| tag_width > 0);
        let indent = max_tag_width.map_or(0, |tag_width| tag_width + 2);
        self.cursor.draw_rows(frame, list_area, self.visible_indexes.len(), |row_index| {
            let MenuItem { tag: (tag, style), text, .. } =
                &self.items[self.visible_indexes[row_index]];
            let text = capabilities
                .escape_prose(text, width.saturating_sub(indent + Cursor::GUTTER_WIDTH));
            Line::from(vec![Span::styled(pad_text_to_width(tag, indent), *style), Span::raw(text)])
        });
        let separator = Block::new().borders(Borders::TOP).border_style(DIM);
        draw_entries(
            frame,
            separator.inner(details_area),
            &self.items[index].details,
            capabilities,
        );
        frame.render_widget(separator, details_area);
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.cursor.apply_movement(movement, self.visible_indexes.len(), context.shared);
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        let matches_filter = |item: &MenuItem| {
            filter.matches(
                [&*item.tag.0, &item.text]
                    .into_iter()
                    .chain(item.details.iter().map(Entry::get_searchable_text)),
            )
        };
        self.visible_indexes =
            (0..self.items.len()).filter(|&index| matches_filter(&self.items[index])).collect();
        (self.filter, self.cursor) = (filter, Cursor::default());
    }

    fn handle_typed_key(&mut self, key: &Key, context: &mut ScreenContext) -> bool {
        let index = self.items.iter().position(|item| item.tag.0 == key.name());
        index.map(|index| self.select_item(index, context)).is_some()
    }
}
