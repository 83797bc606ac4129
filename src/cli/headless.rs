//! Runs a session without the TUI, with a progress bar, and prints its outcome.

use std::sync::atomic::Ordering;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, Globals, outcome, output};
use crate::model::error::Result;
use crate::model::ids::shorten_id;
use crate::platform;
use crate::session::query::Summary;
use crate::session::{Phase, RunControl, Session};
use crate::unicode::escape_and_truncate;

/// Creates a progress bar on stderr. It is hidden unless stderr is a terminal.
pub fn create_progress_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24} {pos}/{len}  {eta} left  {wide_msg}");
    ProgressBar::no_length().with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// Runs `session` until it ends or is interrupted.
pub fn run_session(session: &mut Session, job_count: usize) -> Result<Summary> {
    let interrupt_flag = platform::install_interrupt_handler()?;
    let progress_bar = create_progress_bar();
    let result = session.run_session(job_count, |session| {
        let progress = session.get_progress();
        let phase = match progress.phase {
            Phase::Running => "",
            Phase::Rechecking => "; rechecking findings",
            Phase::Sweeping => "; sweeping",
            Phase::Confirming | Phase::Minimizing(_) => "; minimizing a failure",
        };
        progress_bar.set_length(progress.planned_count);
        progress_bar.set_position(progress.completed_count);
        progress_bar.set_message(format!("{}{phase}", progress.verdicts));
        if interrupt_flag.load(Ordering::Relaxed) { RunControl::Stop } else { RunControl::Continue }
    });
    progress_bar.finish_and_clear();
    result?;
    Summary::load_summary(session.store(), &session.info().id)
}

/// Prints the id, seed, plan name and unsent-field warnings of `session`. Must be called before the
/// run, so that the seed is logged even if the run aborts.
pub fn print_session_header(session: &Session) {
    let info = session.info();
    output::print_stderr(format_args!(
        "session {}, seed {}: {}",
        shorten_id(&info.id),
        info.seed,
        escape_and_truncate(&info.plan, 60)
    ));
    for warning in session.plan().as_linter().list_unsent_warnings() {
        output::print_stderr(format_args!(
            "warning: {}",
            output::escape_controls(&warning.message)
        ));
    }
}

/// Runs `session` and reports its outcome.
pub fn run_and_report_session(
    mut session: Session,
    job_count: usize,
    globals: &Globals,
) -> Result<Exit> {
    print_session_header(&session);
    let summary = run_session(&mut session, job_count)?;
    outcome::print_outcome(session.store(), &summary, globals)?;
    Ok(outcome::compute_exit_code(&summary))
}
