//! Runs a single search as a session and prints its result, for `isolate`, `sweep` and `longest`.

use serde_json::{Value as Json, json};

use super::run_flags::SessionFlags;
use super::text_flags::TextFlags;
use super::{Exit, Globals, headless, outcome, output};
use crate::generate::{Length, TextSpec};
use crate::model::error::Result;
use crate::model::job::{Options, SearchTask, Task};
use crate::plan::Plan;
use crate::session::Session;
use crate::session::query::Summary;
use crate::store::SessionAttribute;

/// The session and result of a finished search.
pub struct SearchRun {
    pub session: Session,
    pub summary: Summary,
    pub result: Option<SessionAttribute>,
    pub call_count: u64,
    pub exit: Exit,
}

/// Builds the text specification for `flags`. The character set defaults to all scalar values, and
/// the length to `length`.
pub fn build_text_spec(flags: &TextFlags, length: Length) -> TextSpec {
    let mut spec = flags.to_spec().unwrap_or_default();
    if spec.scripts.is_empty() && spec.chars.is_none() {
        spec.scripts.push("any".into());
    }
    TextSpec { length: spec.length.or(Some(length)), ..spec }
}

/// Runs and records `search` as a session. Cases run sequentially, because each depends on the
/// previous result.
pub fn run_search(
    plan: Plan,
    search: SearchTask,
    flags: &SessionFlags,
    globals: &Globals,
) -> Result<SearchRun> {
    let options = flags.apply_to_options(Options::default());
    let mut session =
        Session::start_session(globals.create_store()?, plan, Task::Search(search), options)?;
    let summary = headless::run_session(&mut session, 1)?;
    let result = summary.attributes.iter().find(|(name, _)| name == SearchTask::RESULT_ATTRIBUTE);
    let result = result.map(|(_, result)| result.clone());
    // Skipped cases are not sent to the target.
    let call_count = summary.verdicts.count_all_cases() - summary.verdicts.skipped;
    let exit = outcome::compute_exit_code(&summary);
    Ok(SearchRun { session, summary, result, call_count, exit })
}

impl SearchRun {
    /// Prints `text`, or with `--json` the result merged with `extra_keys`. Prints the abort
    /// reason, if any, to stderr, and returns the exit code.
    pub fn print_result(&self, extra_keys: Json, text: &str, globals: &Globals) -> Result<Exit> {
        if globals.json {
            let session = outcome::build_json(self.session.store(), &self.summary)?;
            let common_keys = json!({
                "calls": self.call_count, "session": session["session"], "findings": session["findings"],
            });
            let parts =
                self.result.iter().map(|result| &result.data).chain([&extra_keys, &common_keys]);
            let keys = parts.filter_map(Json::as_object).flatten();
            output::print_json(&keys.collect::<indexmap::IndexMap<_, _>>())?;
        } else if !text.is_empty() {
            output::print_stdout(text)?;
        }
        Ok(self.summary.get_abort_reason().map_or(self.exit, outcome::report_could_not_test))
    }
}
