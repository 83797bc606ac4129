//! Key names, and the binding tables used for dispatch, hints, help and the manual.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// A key press, identified by its name in the binding tables: `a`, `Enter`, `Ctrl-z`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Key(String);

impl Key {
    pub fn name(&self) -> &str {
        &self.0
    }

    /// Returns the character key of an Alt combination, or `None` for any other key.
    pub fn strip_alt_prefix(&self) -> Option<Self> {
        self.0.strip_prefix("Alt-").map(Self::from).filter(|key| key.to_char().is_some())
    }

    /// Returns the character that the key inserts, if any.
    pub fn to_char(&self) -> Option<char> {
        if self.0 == "Space" { Some(' ') } else { self.0.parse().ok() }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl From<KeyEvent> for Key {
    fn from(KeyEvent { code, modifiers, .. }: KeyEvent) -> Self {
        let prefix = match modifiers {
            _ if modifiers.contains(KeyModifiers::CONTROL) => "Ctrl-",
            _ if modifiers.contains(KeyModifiers::ALT) => "Alt-",
            _ => "",
        };
        Self(match (prefix, code) {
            // Terminals report the line feed and backspace bytes as Ctrl-j and Ctrl-h.
            ("Ctrl-", KeyCode::Char('j')) => "Enter".into(),
            ("Ctrl-", KeyCode::Char('h')) => "Backspace".into(),
            (_, KeyCode::Char(' ')) => format!("{prefix}Space"),
            (_, KeyCode::Char(c)) => format!("{prefix}{c}"),
            (_, KeyCode::BackTab) => "Shift-Tab".into(),
            (_, KeyCode::F(number)) => format!("F{number}"),
            (_, code) => format!("{prefix}{code:?}"),
        })
    }
}

/// The help text of a key binding.
#[derive(Debug, Clone, Copy)]
pub struct KeyHelp {
    /// Space-separated key names.
    pub keys: &'static str,
    /// A short label for the hint line. Empty if the binding is listed only in the help dialog.
    pub hint: &'static str,
    pub description: &'static str,
}

impl KeyHelp {
    /// Returns the first key name, which the hint line shows.
    pub fn get_primary_key(&self) -> &'static str {
        self.keys.split(' ').next().unwrap_or_default()
    }
}

/// Maps one or more keys to an action.
#[derive(Debug, Clone, Copy)]
pub struct Binding<A> {
    pub help: KeyHelp,
    pub action: A,
}

impl<A> Binding<A> {
    pub fn matches_key(&self, key: &Key) -> bool {
        self.help.keys.split(' ').any(|name| name == key.name())
    }
}

/// Creates a binding from `keys` to `action`. Hints are shown in table order until the line is
/// full.
pub const fn bind_keys<A>(
    keys: &'static str,
    action: A,
    hint: &'static str,
    description: &'static str,
) -> Binding<A> {
    Binding { help: KeyHelp { keys, hint, description }, action }
}

/// A screen selected by a number key.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
pub enum Tab {
    Session,
    Generate,
    Decode,
    Findings,
    History,
    Confidence,
}

impl Tab {
    /// Returns the tab's label for a narrow terminal.
    pub fn to_short_name(self) -> &'static str {
        match self {
            Self::Generate => "Gen",
            Self::Confidence => "Conf",
            _ => self.into(),
        }
    }
}

/// A cursor movement in a list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Movement {
    Up,
    Down,
    PageUp,
    PageDown,
    First,
    Last,
}

/// The action of a key that the focused pane does not handle.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GlobalAction {
    ShowTab(Tab),
    MoveCursor(Movement),
    Filter,
    Back,
    NewNote,
    ListNotes,
    Home,
    ToggleAscii,
    Help,
    Suspend,
    Redraw,
    Quit,
}

pub const GLOBAL_BINDINGS: &[Binding<GlobalAction>] = &[
    bind_keys("1", GlobalAction::ShowTab(Tab::Session), "", "Session"),
    bind_keys("2", GlobalAction::ShowTab(Tab::Generate), "", "Generate"),
    bind_keys("3", GlobalAction::ShowTab(Tab::Decode), "", "Decode"),
    bind_keys("4", GlobalAction::ShowTab(Tab::Findings), "", "Findings"),
    bind_keys("5", GlobalAction::ShowTab(Tab::History), "", "History"),
    bind_keys("6", GlobalAction::ShowTab(Tab::Confidence), "", "Confidence"),
    bind_keys("j Down", GlobalAction::MoveCursor(Movement::Down), "down", "Move down"),
    bind_keys("k Up", GlobalAction::MoveCursor(Movement::Up), "", "Move up"),
    bind_keys(
        "PageDown Ctrl-d",
        GlobalAction::MoveCursor(Movement::PageDown),
        "",
        "Move down a page",
    ),
    bind_keys("PageUp Ctrl-u", GlobalAction::MoveCursor(Movement::PageUp), "", "Move up a page"),
    bind_keys("g Home", GlobalAction::MoveCursor(Movement::First), "", "Go to the top"),
    bind_keys("G End", GlobalAction::MoveCursor(Movement::Last), "", "Go to the bottom"),
    bind_keys("/", GlobalAction::Filter, "filter", "Filter the list"),
    bind_keys("Esc", GlobalAction::Back, "back", "Clear the filter, close the dialog or go back"),
    bind_keys("n", GlobalAction::NewNote, "note", "Write a note, bug, question or idea"),
    bind_keys("N", GlobalAction::ListNotes, "", "List, search and edit notes"),
    bind_keys("O", GlobalAction::Home, "", "Open another session; this one can be resumed"),
    bind_keys("A", GlobalAction::ToggleAscii, "", "Toggle ASCII-only drawing"),
    bind_keys("Ctrl-z", GlobalAction::Suspend, "", "Suspend to the shell"),
    bind_keys("Ctrl-l", GlobalAction::Redraw, "", "Redraw the screen"),
    bind_keys("? F1", GlobalAction::Help, "help", "List the keys"),
    bind_keys("q Ctrl-c", GlobalAction::Quit, "quit", "Quit; the session can be resumed"),
];
