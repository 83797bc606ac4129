//! Builds the notices that follow engine commands.

use crate::model::case::Record;
use crate::model::error::Result;
use crate::model::observation::{Observed, Verdict};
use crate::model::provenance::Origin;
use crate::session::Session;
use crate::tui::event::{Event, Notice};
use crate::tui::keys::Tab;
use crate::tui::{details, theme};

pub fn build_session_screen_event(message: String) -> Event {
    Event::Batch(vec![Event::ShowTab(Tab::Session), Event::from_message(message)])
}

/// Returns the notice for the verdict just recorded in `record`: a known cause, the result of a
/// completed minimization, or the verdict.
pub fn build_answer_notice(session: &Session, record: Record) -> Result<Notice> {
    if let Some(id) =
        record.finding.as_ref().filter(|_| record.case.get_origin() != Origin::Isolate)
        && let Ok(details) = session.store().get_finding(id).map(|finding| finding.details)
        && details.is_investigated
    {
        return Ok(Notice::new(
            theme::ERROR,
            format!("Case {} failed, by a known cause: {}", record.index, details.explanation),
        ));
    }
    let is_minimizing = session
        .get_current_case()
        .is_some_and(|next_record| next_record.case.get_origin() == Origin::Isolate);
    let Some(minimized_index) =
        record.case.provenance.get_minimized_index().filter(|_| !is_minimizing)
    else {
        return Ok(build_verdict_notice(&record));
    };
    let finding = session.store().get_case(&session.info().id, minimized_index)?.finding;
    let cause =
        session.store().get_finding(finding.as_deref().unwrap_or_default())?.details.explanation;
    Ok(Notice::new(theme::HEADING, format!("Minimized: {cause}. R copies the bug report")))
}

/// Returns a notice with the verdict of `record` and, for a failure, the keys to press next.
pub fn build_verdict_notice(record: &Record) -> Notice {
    let (case_index, expectation_text) =
        (record.index, details::format_expectation(&record.case.expectation));
    let Some(result) = &record.result else {
        return Notice::new(theme::PLAIN, format!("Case {case_index} {expectation_text}"));
    };
    let observed = result.observation.observed;
    let text = match result.verdict {
        Verdict::Pass => format!("Case {case_index} passed: {observed}"),
        Verdict::Fail | Verdict::Blocked if record.case.is_baseline() => {
            "The baseline must pass: fix the setup and retry, or press s to skip it".into()
        }
        Verdict::Fail if record.case.get_origin() == Origin::Isolate => {
            format!("Case {case_index} failed too: {observed}")
        }
        Verdict::Fail if observed != Observed::Broke => {
            format!(
                "Case {case_index} failed: it {expectation_text}. i minimizes, u undoes, e corrects"
            )
        }
        Verdict::Fail => format!("Case {case_index} failed: {observed}. i minimizes, u undoes"),
        Verdict::Blocked | Verdict::Skipped => format!("Case {case_index} {observed}"),
    };
    Notice::new(
        if result.verdict == Verdict::Skipped {
            theme::PLAIN
        } else {
            theme::get_verdict_style(result.verdict)
        },
        text,
    )
}
