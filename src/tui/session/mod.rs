//! The Session screens for manual and automated sessions.

mod case_panel;
mod debrief;
mod dialogs;
mod manual;
mod panels;
mod run;

pub use dialogs::add_value_to_session;
pub use manual::ManualScreen;
pub use run::RunScreen;
