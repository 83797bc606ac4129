//! Routes each key or paste to the filter editor, the focused pane or the global bindings.

use super::App;
use crate::tui::engine::Command;
use crate::tui::event::{Effect, Event, UserInput};
use crate::tui::keys::{GLOBAL_BINDINGS, GlobalAction, Key, KeyHelp, Tab};
use crate::tui::screen::Request;
use crate::tui::widgets::{Editor, TextFilter};
use crate::tui::{Launch, help, notes};

impl App {
    /// Returns the help of each global binding that is enabled.
    pub fn list_global_keys(&self) -> Vec<KeyHelp> {
        GLOBAL_BINDINGS
            .iter()
            .filter(|binding| self.is_global_action_enabled(binding.action))
            .map(|binding| binding.help)
            .collect()
    }

    fn is_global_action_enabled(&self, action: GlobalAction) -> bool {
        match action {
            GlobalAction::Filter => self.get_focused_pane().get_active_filter().is_some(),
            GlobalAction::Home => self.shared.session.is_some(),
            _ => true,
        }
    }

    /// Queues `input`. While a task is pending, a quit key takes effect immediately, unless it is a
    /// character that could be text input or would discard queued input.
    pub(super) fn queue_input(&mut self, input: UserInput) {
        let is_typing = self.filter_editor.is_some() || self.get_focused_pane().accepts_text();
        let is_immediate_quit = |key: &Key| {
            is_quit(key) && (key.to_char().is_none() || !is_typing && self.type_ahead.is_empty())
        };
        match input {
            UserInput::Key(key) if self.is_waiting() && is_immediate_quit(&key) => {
                self.request_exit()
            }
            input => self.type_ahead.push_back(input),
        }
    }

    /// Discards queued input after a task fails. Quit keys are kept if no dialog is open.
    pub(super) fn drop_type_ahead(&mut self) {
        let is_quit_input =
            |input: &UserInput| matches!(input, UserInput::Key(key) if is_quit(key));
        self.type_ahead.retain(|input| self.dialogs.is_empty() && is_quit_input(input));
    }

    pub(super) fn handle_input(&mut self, input: UserInput) {
        (self.notice, self.copy_notice) = (None, None);
        self.shared.timer.record_elapsed_time(self.classify_activity());
        match input {
            UserInput::Key(key) => self.handle_key(&key),
            UserInput::Paste(text) if self.filter_editor.is_some() => {
                self.edit_filter(|editor| editor.insert(text.trim().as_bytes()));
            }
            UserInput::Paste(text) => _ = self.send_request_to_focused_pane(Request::Paste(text)),
        }
    }

    fn handle_key(&mut self, key: &Key) {
        let is_handled = if self.filter_editor.is_some() {
            self.handle_filter_key(key)
        } else {
            self.with_focused_pane(|pane, context| {
                pane.handle_key(key, context)
                    || pane.accepts_text() && pane.handle_request(Request::TypedKey(key), context)
            })
        };
        match find_global_action(key).filter(|&action| self.is_global_action_enabled(action)) {
            _ if is_handled => {}
            Some(action) => self.handle_global_action(action),
            None if self.send_request_to_focused_pane(Request::TypedKey(key)) => {}
            None if key.strip_alt_prefix().is_some() => self.handle_escape_sequence(key),
            None => self.handle_event(Event::from_message(format!(
                "{} has no action here; ? lists the keys",
                key.name()
            ))),
        }
    }

    /// Handles Alt+key as Esc followed by the key, because terminals encode both identically. The
    /// second key is queued only if an accidental Alt press cannot record a verdict.
    fn handle_escape_sequence(&mut self, key: &Key) {
        let closes_dialog = !self.dialogs.is_empty() && !self.get_focused_pane().accepts_text();
        self.handle_key(&"Esc".into());
        if let Some(next_key) = key
            .strip_alt_prefix()
            .filter(|next_key| closes_dialog || find_global_action(next_key).is_some())
        {
            self.type_ahead.push_front(UserInput::Key(next_key));
        }
    }

    fn handle_filter_key(&mut self, key: &Key) -> bool {
        if key.name() == "Enter" {
            return self.filter_editor.take().is_some();
        }
        self.edit_filter(|editor| editor.handle_key(key)).unwrap_or_default()
    }

    fn edit_filter<T>(&mut self, apply_edit: impl FnOnce(&mut Editor) -> T) -> Option<T> {
        let editor = self.filter_editor.as_mut()?;
        let (previous_text, result) = (editor.to_text(), apply_edit(editor));
        let text = editor.to_text();
        if text != previous_text {
            self.send_request_to_focused_pane(Request::SetFilter(TextFilter::new(text)));
        }
        Some(result)
    }

    fn handle_global_action(&mut self, action: GlobalAction) {
        match action {
            GlobalAction::ShowTab(tab) => self.show_tab(tab),
            GlobalAction::MoveCursor(movement) => {
                _ = self.send_request_to_focused_pane(Request::MoveCursor(movement))
            }
            GlobalAction::Filter => {
                self.filter_editor = self
                    .get_focused_pane()
                    .get_active_filter()
                    .map(|filter| Editor::new(filter.text()))
            }
            GlobalAction::Back => self.handle_back_key(),
            GlobalAction::NewNote => {
                self.with_screens(|_, context| notes::open_new_note_form(context))
            }
            GlobalAction::ListNotes => {
                self.with_screens(|_, context| notes::open_note_list(context))
            }
            GlobalAction::Home => self.effects.push(Effect::Engine(Command::Open(Launch::Home))),
            GlobalAction::ToggleAscii => self.shared.capabilities.is_ascii_only ^= true,
            GlobalAction::Help if self.get_focused_pane().get_title() == help::TITLE => {
                self.handle_event(Event::CloseDialog)
            }
            GlobalAction::Help => {
                let pane = self.get_focused_pane();
                self.handle_event(Event::from_dialog(help::HelpDialog::new(
                    pane.get_title(),
                    &pane.list_enabled_keys(&self.shared),
                    &self.list_global_keys(),
                )));
            }
            GlobalAction::Suspend => self.effects.push(Effect::Suspend),
            GlobalAction::Redraw => self.effects.push(Effect::Redraw),
            GlobalAction::Quit => self.request_exit(),
        }
    }

    fn handle_back_key(&mut self) {
        let is_filtered = self
            .get_focused_pane()
            .get_active_filter()
            .is_some_and(|filter| !filter.text().is_empty());
        if self.filter_editor.take().is_some() || is_filtered {
            self.send_request_to_focused_pane(Request::SetFilter(TextFilter::default()));
        } else if !self.send_request_to_focused_pane(Request::Back) && self.dialogs.pop().is_none()
        {
            self.show_tab(Tab::Session);
        }
    }
}

fn find_global_action(key: &Key) -> Option<GlobalAction> {
    GLOBAL_BINDINGS.iter().find(|binding| binding.matches_key(key)).map(|binding| binding.action)
}

fn is_quit(key: &Key) -> bool {
    find_global_action(key) == Some(GlobalAction::Quit)
}
