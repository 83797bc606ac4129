//! The Decode screen: a live table of the code points in typed or pasted text.

mod table;

use std::sync::Arc;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::event::Event;
use super::keys::{Binding, Key, Movement, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::session;
use super::theme::{ACCENT, DIM, HEADING};
use super::widgets::{
    Cursor, Editor, Entry, Menu, MenuItem, TextFilter, TextViewer, draw_first_lines, draw_panel,
    draw_placeholder,
};
use crate::model::error::Result;
use crate::model::value::Value;
use crate::unicode::{Encoding, Language, format_literal};
use table::{CodePointTable, FIXED_COLUMNS, SCROLLING_COLUMNS};

/// A function that converts the decoded text to a clipboard format.
type TextFormatter = Box<dyn FnOnce(&[u8]) -> Result<Vec<u8>> + Send>;

pub enum DecodeMessage {
    Decoded(Result<Arc<CodePointTable>>),
    SetEncoding(Encoding),
}

#[derive(Default)]
pub struct DecodeScreen {
    editor: Editor,
    is_typing: bool,
    encoding: Encoding,
    filter: TextFilter,
    table: Arc<CodePointTable>,
    /// The error from decoding the text with `encoding`.
    decode_error: Option<String>,
    /// True while a table is being built. `is_outdated` is true if the input has changed since that
    /// build started.
    is_decoding: bool,
    is_outdated: bool,
    cursor: Cursor,
    first_column_index: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    StartTyping,
    StopTyping,
    ScrollLeft,
    ScrollRight,
    ViewRow,
    Copy,
    SetEncoding,
    AddCase,
    Clear,
}

impl DecodeScreen {
    pub fn inspect_value(&mut self, value: Value, context: &mut ScreenContext) {
        *self = Self {
            editor: Editor::new(value.into_bytes()),
            is_decoding: self.is_decoding,
            ..Self::default()
        };
        self.rebuild_table(context);
    }

    pub fn handle_message(&mut self, message: DecodeMessage, context: &mut ScreenContext) {
        match message {
            DecodeMessage::SetEncoding(encoding) => {
                (self.encoding, self.is_outdated) = (encoding, true)
            }
            DecodeMessage::Decoded(table) => {
                (self.is_decoding, self.decode_error) =
                    (false, table.as_ref().err().map(ToString::to_string));
                self.table = table.unwrap_or_default();
            }
        }
        if self.is_outdated {
            self.rebuild_table(context);
        }
    }

    /// Rebuilds the table in the background. Changes made during a rebuild are coalesced into one
    /// further rebuild.
    fn rebuild_table(&mut self, context: &mut ScreenContext) {
        self.is_outdated = std::mem::replace(&mut self.is_decoding, true);
        if !self.is_outdated {
            let (input, encoding, filter) =
                (self.editor.bytes().to_vec(), self.encoding, self.filter.clone());
            context.run_background_task(move |_| {
                Ok(Event::Decode(DecodeMessage::Decoded(
                    CodePointTable::new(&input, encoding, &filter).map(Arc::new),
                )))
            });
        }
    }

    fn build_copy_menu(&self) -> Menu {
        let build_item = |name: String, format_text: TextFormatter| {
            let table = self.table.clone();
            MenuItem::new(name.clone(), move |context| match format_text(&table.text) {
                Ok(bytes) => {
                    context.copy_bytes_to_clipboard(&format!("the input as {name}"), &bytes)
                }
                Err(error) => context.send_event(Event::ShowNotice(error.into())),
            })
        };
        let text_item = build_item("text".into(), Box::new(|text| Ok(text.to_vec())));
        let notations =
            Encoding::iter_all().filter(|encoding| encoding.is_notation()).map(|encoding| {
                build_item(encoding.to_string(), Box::new(move |text| encoding.encode(text)))
            });
        let literals = <Language as strum::VariantArray>::VARIANTS.iter().map(|&language| {
            build_item(
                format!("a {language} literal"),
                Box::new(move |text| format_literal(language, text).map(String::into_bytes)),
            )
        });
        Menu::new("Copy as", [text_item].into_iter().chain(literals).chain(notations))
    }
}

impl Screen for DecodeScreen {
    type Action = Action;
    const TITLE: &'static str = "Decode";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys("i", Action::StartTyping, "type", "Type, or edit the text; pasting replaces it"),
        bind_keys("Enter", Action::StopTyping, "done", "Stop typing"),
        bind_keys("l Right", Action::ScrollRight, "more columns", "Show the next columns"),
        bind_keys("h Left", Action::ScrollLeft, "", "Show the previous columns"),
        bind_keys(
            "Enter",
            Action::ViewRow,
            "details",
            "Show every column of the row, and the summary",
        ),
        bind_keys("y", Action::Copy, "copy as", "Copy the text, or a literal or an encoding of it"),
        bind_keys(
            "e",
            Action::SetEncoding,
            "read as",
            "Read the text as hex, base64, escapes or another notation",
        ),
        bind_keys("t", Action::AddCase, "try", "Add the text to the session as a case"),
        bind_keys("x", Action::Clear, "clear", "Clear the text"),
    ];

    fn is_enabled(&self, action: Action, _shared: &SharedState) -> bool {
        match action {
            _ if self.is_typing => action == Action::StopTyping,
            Action::StopTyping => false,
            Action::StartTyping => true,
            _ => !self.editor.bytes().is_empty(),
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        match action {
            Action::StartTyping | Action::StopTyping => {
                self.is_typing = action == Action::StartTyping
            }
            Action::ScrollLeft => {
                self.first_column_index = self.first_column_index.saturating_sub(1)
            }
            Action::ScrollRight => {
                self.first_column_index =
                    (self.first_column_index + 1).min(SCROLLING_COLUMNS.len() - 1)
            }
            Action::ViewRow => {
                let row = self
                    .cursor
                    .clamp_index(self.table.rows.len())
                    .and_then(|index| self.table.get_row(index));
                let cells = row.iter().flat_map(|row| {
                    FIXED_COLUMNS.iter().chain(&SCROLLING_COLUMNS).map(|&column| {
                        Entry::new_property(column.get_heading(), row.format_cell(column))
                    })
                });
                let summary_entries = [Entry::Heading("Text summary".into())]
                    .into_iter()
                    .chain(self.table.summary.iter().cloned());
                context.open_dialog(TextViewer::new(
                    "Code point",
                    cells.chain(summary_entries).collect(),
                ));
            }
            Action::Copy => context.open_dialog(self.build_copy_menu()),
            Action::SetEncoding => {
                let build_item = |name: String, encoding| {
                    MenuItem::new(name, move |context| {
                        context.send_event(Event::Decode(DecodeMessage::SetEncoding(encoding)))
                    })
                };
                let notations = Encoding::iter_all()
                    .filter(|encoding| encoding.is_notation())
                    .map(|encoding| build_item(encoding.to_string(), encoding));
                context.open_dialog(Menu::new(
                    "Read the text as",
                    [build_item("text".into(), Encoding::default())].into_iter().chain(notations),
                ));
            }
            Action::AddCase => {
                session::add_value_to_session(Value::text(self.table.text.clone()), None, context)
            }
            Action::Clear => self.inspect_value(Value::text(""), context),
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let (capabilities, is_empty) = (shared.capabilities, self.editor.bytes().is_empty());
        let summary_height =
            if is_empty { 0 } else { (area.height.saturating_sub(8) / 3).clamp(1, 4) };
        let [top_area, bottom_area] =
            Layout::vertical([Constraint::Length(3 + summary_height), Constraint::Fill(1)])
                .areas(area);
        let encoding_label = if self.encoding == Encoding::default() {
            String::new()
        } else {
            format!("read as {}", self.encoding)
        };
        let title =
            if self.is_typing { Line::styled("Text: typing", HEADING) } else { Line::raw("Text") };
        let inner_area = draw_panel(frame, top_area, title, Line::styled(encoding_label, ACCENT));
        let [text_area, summary_area] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(inner_area);
        self.editor.draw_text(frame, text_area, capabilities, self.is_typing);
        draw_first_lines(frame, summary_area, &self.table.summary, capabilities);
        let table_area = draw_panel(
            frame,
            bottom_area,
            "Code points",
            Line::styled(self.cursor.format_position(self.table.rows.len()), DIM),
        );
        match &self.decode_error {
            _ if is_empty => draw_placeholder(
                frame,
                table_area,
                "Paste text, or press i and type.\nEach character is shown with its name and its bytes in every encoding.",
            ),
            Some(error) => {
                draw_placeholder(frame, table_area, &capabilities.escape_prose(error, 200))
            }
            None if self.table.rows.is_empty() && !self.is_decoding => {
                draw_placeholder(frame, table_area, "Nothing matches")
            }
            None => self.table.draw_rows(
                frame,
                table_area,
                self.cursor,
                self.first_column_index,
                capabilities,
            ),
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.cursor.apply_movement(movement, self.table.rows.len(), context.shared);
    }

    fn handle_back_key(&mut self, _context: &mut ScreenContext) -> bool {
        std::mem::take(&mut self.is_typing)
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        (!self.editor.bytes().is_empty()).then_some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, context: &mut ScreenContext) {
        (self.filter, self.cursor) = (filter, Cursor::default());
        self.rebuild_table(context);
    }

    fn is_typing(&self) -> bool {
        self.is_typing
    }

    /// Edits the text. A character with no key binding starts typing mode.
    fn handle_typed_key(&mut self, key: &Key, context: &mut ScreenContext) -> bool {
        self.is_typing |= key.to_char().is_some();
        let is_handled = self.is_typing && self.editor.handle_key(key);
        if is_handled {
            self.rebuild_table(context);
        }
        is_handled
    }

    fn handle_paste(&mut self, text: String, context: &mut ScreenContext) {
        if !self.is_typing {
            (self.editor, self.cursor) = Default::default();
        }
        self.editor.insert(text.as_bytes());
        self.rebuild_table(context);
    }
}
