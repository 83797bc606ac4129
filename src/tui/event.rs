//! The events that the interface handles, and the effects that it requests.

use std::time::Instant;

use ratatui::layout::Size;
use ratatui::style::Style;

use super::engine::{Command, SessionView};
use super::keys::{Key, Tab};
use super::screen::{Pane, Screen};
use super::{confidence, decode, findings, generate, history, home, theme, timer};
use crate::model::error::{Error, Result};
use crate::model::value::Value;
use crate::store::{Note, Store};

/// A feedback message, displayed until the next key press.
#[derive(Debug, Clone)]
pub struct Notice {
    pub text: String,
    pub style: Style,
}

impl Notice {
    pub fn new(style: Style, text: impl Into<String>) -> Self {
        Self { text: text.into(), style }
    }
}

impl From<Error> for Notice {
    fn from(error: Error) -> Self {
        let help = error.get_help().map(|help| format!("; {help}")).unwrap_or_default();
        Self::new(theme::ERROR, format!("{error}{help}"))
    }
}

/// A key press or a paste.
#[derive(Debug, Clone)]
pub enum UserInput {
    Key(Key),
    Paste(String),
}

/// An input to `App::apply_event`.
pub enum Event {
    Input(UserInput),
    Resize(Size),
    /// Sets the current time.
    Clock(Instant),
    /// The process received a termination signal or lost its terminal.
    Interrupt,
    /// The current process or another process has written to the store.
    StoreChanged,
    /// The result of a blocking task.
    TaskCompleted(Result<Box<Event>>),
    /// Several events, handled in order.
    Batch(Vec<Event>),
    /// The current view of the open session, or `None` if no session is open.
    Session(Option<Box<SessionView>>),
    Notes(Vec<Note>),
    /// The user has edited a finding.
    FindingsChanged,
    /// The text that the application stored for the selected field, as pasted by the tester.
    StoredValuePasted(String),
    /// Requests a copy of `text` that was built on another thread.
    Copy {
        label: String,
        text: String,
    },
    /// The result of a clipboard copy.
    Copied(Notice),
    /// An OSC 52 sequence to write, because the clipboard is accessible only through the terminal.
    WriteToTerminal(String),
    /// The text returned by the external editor.
    TextEdited(String),
    ShowNotice(Notice),
    ShowTab(Tab),
    OpenDialog(Box<dyn Pane + Send>),
    /// Closes the topmost dialog.
    CloseDialog,
    /// Closes the topmost dialog after its pending tasks succeed, so that an error loses no text.
    CloseDialogOnSuccess,
    Timer(timer::TimerCommand),
    /// Shows a value on the Decode screen.
    Inspect(Value),
    Home(home::HomeData),
    Generate(generate::GenerateMessage),
    Decode(decode::DecodeMessage),
    Findings(findings::FindingsUpdate),
    History(history::PageUpdate),
    Confidence(confidence::ConfidenceUpdate),
}

impl Event {
    /// Returns an event that opens `dialog` over the screen.
    pub fn from_dialog(dialog: impl Screen + Send + 'static) -> Self {
        Self::OpenDialog(Box::new(dialog))
    }

    /// Returns an event that shows `text` as an informational notice.
    pub fn from_message(text: impl Into<String>) -> Self {
        Self::ShowNotice(Notice::new(theme::PLAIN, text))
    }

    /// Returns an event that reports a store change and shows `text`.
    pub fn from_store_write(text: impl Into<String>) -> Self {
        Self::Batch(vec![Self::StoreChanged, Self::from_message(text)])
    }
}

/// A task for a worker thread that has a connection to the store.
pub type StoreTask = Box<dyn FnOnce(&Store) -> Result<Event> + Send>;

/// A side effect for the runtime to execute.
pub enum Effect {
    /// Sends a command to the engine. Each command except a signal produces
    /// [`Event::TaskCompleted`].
    Engine(Command),
    /// Runs a task that does not block input.
    RunInBackground(StoreTask),
    /// Runs a task that blocks input until [`Event::TaskCompleted`].
    RunBlocking(StoreTask),
    /// Copies `text` to the clipboard. `label` identifies it in the notice.
    Copy {
        label: String,
        text: String,
    },
    WriteToTerminal(String),
    /// Opens `text` in the external editor, in a file with `extension`.
    Edit {
        text: String,
        extension: &'static str,
    },
    Suspend,
    Redraw,
    Quit,
    /// Exits with an error, because the launch failed.
    Fail(Error),
}
