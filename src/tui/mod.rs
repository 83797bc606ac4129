//! The terminal interface.
//!
//! `App::apply_event` applies an event to the state and returns a list of effects. Drawing only
//! reads the state. The runtime executes the effects, on worker threads if they may block.

mod app;
mod chrome;
mod clipboard;
mod confidence;
mod decode;
mod details;
mod engine;
mod event;
mod findings;
mod generate;
mod help;
mod history;
mod home;
mod keys;
mod notes;
mod plan_editor;
mod runtime;
mod screen;
mod session;
mod terminal;
mod theme;
mod timer;
mod widgets;

use crate::model::ids::SessionId;
use crate::model::job::{Options, Task};
use crate::plan::Plan;
pub use runtime::run_interface;

/// The initial content of the interface.
#[derive(Debug)]
pub enum Launch {
    /// Shows the list of sessions and plans.
    Home,
    /// Starts a new session.
    Start { plan: Box<Plan>, task: Task, options: Box<Options> },
    /// Resumes the session with this id.
    Resume(SessionId),
}
