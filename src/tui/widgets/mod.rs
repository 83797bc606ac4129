//! The widgets that screens share.

mod editor;
mod entries;
mod form;
mod list;
mod menu;
mod panel;
mod table;
mod text;
mod viewer;

pub use editor::Editor;
pub use entries::{Entry, build_entry_lines, draw_entries, draw_first_lines};
pub use form::{Form, FormValues};
pub use list::{Cursor, TextFilter};
pub use menu::{Menu, MenuItem};
pub use panel::{
    compute_dialog_area, compute_inner_area, draw_dialog, draw_lines, draw_panel, draw_placeholder,
};
pub use table::{TableColumn, compute_table_body, draw_table};
pub use text::{build_hint_line, build_progress_bar, pad_text_to_width, wrap_text};
pub use viewer::TextViewer;
