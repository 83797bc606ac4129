//! The traits that screens and dialogs implement, and the context that they receive.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::Rect;

use super::clipboard;
use super::engine::{Command, SessionView};
use super::event::{Effect, Event, Notice};
use super::keys::{Binding, Key, KeyHelp, Movement};
use super::theme::{self, TerminalCapabilities};
use super::timer::Timer;
use super::widgets::TextFilter;
use crate::model::error::{Error, Result};
use crate::store::{Note, Store};

/// The state that every screen can read.
pub struct SharedState {
    pub capabilities: TerminalCapabilities,
    /// The area in which screens and dialogs are drawn.
    pub body: Rect,
    /// The base directory for finding plans and saving files.
    pub directory: PathBuf,
    pub session: Option<Box<SessionView>>,
    /// The notes of the open session, oldest first.
    pub notes: Vec<Note>,
    pub timer: Timer,
}

/// Lets a screen read shared state, and queue events and effects, while it handles an event.
pub struct ScreenContext<'a> {
    pub shared: &'a SharedState,
    pub events: &'a mut Vec<Event>,
    pub effects: &'a mut Vec<Effect>,
}

impl<'a> ScreenContext<'a> {
    /// Returns the open session if it is manual. Otherwise shows a warning and returns `None`.
    pub fn require_manual_session(&mut self) -> Option<&'a SessionView> {
        let view = self.shared.session.as_deref().filter(|view| view.is_manual());
        if view.is_none() {
            self.show_warning("This requires a manual session: start or resume one on screen 1");
        }
        view
    }

    /// Queues `event` to be handled after the current event.
    pub fn send_event(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn show_message(&mut self, text: impl Into<String>) {
        self.send_event(Event::from_message(text));
    }

    pub fn show_warning(&mut self, text: impl Into<String>) {
        self.send_event(Event::ShowNotice(Notice::new(theme::WARNING, text)));
    }

    /// Opens `dialog` over the screen.
    pub fn open_dialog(&mut self, dialog: impl Screen + Send + 'static) {
        self.send_event(Event::from_dialog(dialog));
    }

    pub fn send_command(&mut self, command: Command) {
        self.effects.push(Effect::Engine(command));
    }

    /// Runs `task` on the reader thread. The event that `task` returns is then handled, or its
    /// error is shown.
    pub fn run_background_task(
        &mut self,
        task: impl FnOnce(&Store) -> Result<Event> + Send + 'static,
    ) {
        self.effects.push(Effect::RunInBackground(Box::new(task)));
    }

    /// Runs `task` on the writer thread, and queues input until it completes. Use it for tasks that
    /// later keys depend on, such as writes.
    pub fn run_blocking_task(
        &mut self,
        task: impl FnOnce(&Store) -> Result<Event> + Send + 'static,
    ) {
        self.effects.push(Effect::RunBlocking(Box::new(task)));
    }

    /// Writes `bytes` to the file `name`, and then shows `success_message`. Fails if the file
    /// exists, unless `should_overwrite` is true.
    pub fn save_file(
        &mut self,
        name: String,
        bytes: Vec<u8>,
        should_overwrite: bool,
        success_message: String,
    ) {
        let path = self.shared.directory.join(&name);
        self.run_blocking_task(move |_| {
            let file = if should_overwrite { File::create(path) } else { File::create_new(path) };
            let result = file.and_then(|mut file| file.write_all(&bytes));
            result.map_err(|error| Error::from_file_operation("write", name.as_ref(), error))?;
            Ok(Event::from_message(success_message))
        });
    }

    /// Copies `bytes` unchanged, or reports why they cannot be pasted. `label` identifies them in
    /// the notice.
    pub fn copy_bytes_to_clipboard(&mut self, label: &str, bytes: &[u8]) {
        match clipboard::to_pastable_text(bytes) {
            Ok(text) => {
                self.effects.push(Effect::Copy { label: label.to_owned(), text: text.to_owned() })
            }
            Err(reason) => self.report_copy_failure(reason),
        }
    }

    pub fn report_copy_failure(&mut self, reason: &str) {
        self.send_event(Event::Copied(Notice::new(
            theme::WARNING,
            format!("Not copied: {reason}"),
        )));
    }
}

/// A screen or dialog: its key bindings, event handlers and rendering.
pub trait Screen {
    type Action: Copy + 'static;
    /// The heading in the help dialog and in the manual.
    const TITLE: &'static str;
    /// The key bindings, which take precedence over the global bindings.
    const KEYS: &'static [Binding<Self::Action>];

    /// Returns true if `action` is available. The key of a disabled action is neither handled nor
    /// shown.
    fn is_enabled(&self, _action: Self::Action, _shared: &SharedState) -> bool {
        true
    }

    fn handle_action(&mut self, action: Self::Action, context: &mut ScreenContext);

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState);

    /// Reloads data. Called when the screen becomes active, and on each store change while it is
    /// active.
    fn refresh_data(&mut self, _context: &mut ScreenContext) {}

    /// Moves the screen's cursor, if it has one.
    fn move_cursor(&mut self, _movement: Movement, _context: &mut ScreenContext) {}

    /// Handles Esc. Returns false to let `App` close the dialog or show the Session screen.
    fn handle_back_key(&mut self, _context: &mut ScreenContext) -> bool {
        false
    }

    /// Returns the current filter, or `None` if the screen does not support `/`.
    fn get_filter(&self) -> Option<&TextFilter> {
        None
    }

    fn set_filter(&mut self, _filter: TextFilter, _context: &mut ScreenContext) {}

    /// Returns true if keys go to [`Screen::handle_typed_key`] before the global bindings.
    fn is_typing(&self) -> bool {
        false
    }

    /// Handles a key that has no binding. Returns true if the key was consumed.
    fn handle_typed_key(&mut self, _key: &Key, _context: &mut ScreenContext) -> bool {
        false
    }

    fn handle_paste(&mut self, _text: String, context: &mut ScreenContext) {
        context.show_warning("This screen does not accept pasted text");
    }

    /// Receives the text returned by the external editor.
    fn handle_edited_text(&mut self, _text: String, _context: &mut ScreenContext) {}

    /// Saves unsaved input, because the process is about to exit.
    fn save_input_before_exit(&mut self, _context: &mut ScreenContext) {}
}

/// The dyn-compatible interface of a [`Screen`], used by `App`.
pub trait Pane {
    fn get_title(&self) -> &'static str;
    /// Returns the help of each enabled binding.
    fn list_enabled_keys(&self, shared: &SharedState) -> Vec<KeyHelp>;
    /// Executes the enabled action bound to `key`. Returns false if there is none.
    fn handle_key(&mut self, key: &Key, context: &mut ScreenContext) -> bool;
    fn draw_pane(&self, frame: &mut Frame, area: Rect, shared: &SharedState);
    fn get_active_filter(&self) -> Option<&TextFilter>;
    fn accepts_text(&self) -> bool;
    /// Dispatches `request` to the screen. Returns true if it was handled.
    fn handle_request(&mut self, request: Request, context: &mut ScreenContext) -> bool;
}

/// A call from `App` to a screen. Each variant corresponds to one method of [`Screen`].
pub enum Request<'a> {
    Refresh,
    MoveCursor(Movement),
    Back,
    SetFilter(TextFilter),
    TypedKey(&'a Key),
    Paste(String),
    EditedText(String),
    SaveBeforeExit,
}

impl<S: Screen> Pane for S {
    fn get_title(&self) -> &'static str {
        S::TITLE
    }

    fn list_enabled_keys(&self, shared: &SharedState) -> Vec<KeyHelp> {
        let enabled_bindings =
            S::KEYS.iter().filter(|binding| self.is_enabled(binding.action, shared));
        enabled_bindings.map(|binding| binding.help).unique_by(KeyHelp::get_primary_key).collect()
    }

    fn handle_key(&mut self, key: &Key, context: &mut ScreenContext) -> bool {
        let binding = S::KEYS.iter().find(|binding| {
            binding.matches_key(key) && self.is_enabled(binding.action, context.shared)
        });
        binding.map(|binding| self.handle_action(binding.action, context)).is_some()
    }

    fn draw_pane(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        self.draw_content(frame, area, shared);
    }

    fn get_active_filter(&self) -> Option<&TextFilter> {
        self.get_filter()
    }

    fn accepts_text(&self) -> bool {
        self.is_typing()
    }

    fn handle_request(&mut self, request: Request, context: &mut ScreenContext) -> bool {
        match request {
            Request::Back => return self.handle_back_key(context),
            Request::TypedKey(key) => return self.handle_typed_key(key, context),
            Request::Refresh => self.refresh_data(context),
            Request::MoveCursor(movement) => self.move_cursor(movement, context),
            Request::SetFilter(filter) => self.set_filter(filter, context),
            Request::Paste(text) => self.handle_paste(text, context),
            Request::EditedText(text) => self.handle_edited_text(text, context),
            Request::SaveBeforeExit => self.save_input_before_exit(context),
        }
        true
    }
}
