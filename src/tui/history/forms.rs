//! The History screen's forms: session filter, comment, review, void and charter.

use strum::VariantArray;

use super::pages::find_reviewer;
use super::{PageId, replace_page};
use crate::model::error::Result;
use crate::model::ids::{SessionId, shorten_id};
use crate::model::observation::Verdict;
use crate::report::format::format_day;
use crate::report::{SessionFilter, parse_day_end, parse_day_start};
use crate::session::get_tester_name;
use crate::store::{Charter, Note, NoteKind, ReviewAction, Store};
use crate::tui::event::Event;
use crate::tui::widgets::Form;

const DATE_HINT: &str = "A day such as 2027-01-31, today, yesterday, or 7d for seven days ago.";

pub fn build_filter_form(current_filter: &SessionFilter) -> Form {
    let form = Form::new("Show only the sessions with", |values, context| {
        let filter = SessionFilter {
            plan: values.get_text("Plan"),
            tester: values.get_text("Tester"),
            area: values.get_text("Area"),
            build: values.get_text("Build"),
            since: values.get_text("From").as_deref().map(parse_day_start).transpose()?,
            until: values.get_text("To").as_deref().map(parse_day_end).transpose()?,
            verdict: values
                .get_choice_index("Verdict")
                .checked_sub(1)
                .map(|index| Verdict::VARIANTS[index]),
            unreviewed: values.get_choice_index("Review") == 1,
        };
        replace_page(PageId::Sessions(filter), context);
        Ok(())
    });
    let format_optional_text = |text: &Option<String>| text.clone().unwrap_or_default();
    let verdicts = ["any"].into_iter().chain(Verdict::VARIANTS.iter().map(Into::into));
    form.with_text_field("Tester", format_optional_text(&current_filter.tester))
        .with_text_field("Plan", format_optional_text(&current_filter.plan))
        .with_text_field("Area", format_optional_text(&current_filter.area))
        .with_text_field("Build", format_optional_text(&current_filter.build))
        .with_text_field("From", current_filter.since.map(format_day).unwrap_or_default())
        .with_hint(DATE_HINT)
        .with_text_field("To", current_filter.format_last_day().unwrap_or_default())
        .with_hint(DATE_HINT)
        .with_choice(
            "Verdict",
            verdicts,
            current_filter.verdict.map_or(0, |verdict| verdict as usize + 1),
        )
        .with_choice("Review", ["any", "not reviewed"], current_filter.unreviewed.into())
}

pub fn build_comment_form(session_id: SessionId) -> Form {
    let form = Form::new(
        format!("Comment on session {}", shorten_id(&session_id)),
        move |values, context| {
            let note = Note::new(
                &session_id,
                NoteKind::Comment,
                values.require_text("Comment")?,
                get_tester_name(),
            )?;
            context.run_blocking_task(move |store| {
                store.save_note(&note).map(|()| Event::from_store_write("The comment is saved"))
            });
            Ok(())
        },
    );
    form.with_text_area("Comment", "", 4).with_discard_protection()
}

/// Marks the session `session_id` as reviewed, or as unreviewed if it already has a reviewer.
pub fn toggle_review(store: &Store, session_id: &SessionId) -> Result<Event> {
    let (action, outcome) = if find_reviewer(store, session_id)?.is_some() {
        (ReviewAction::Unreviewed, "waits for review")
    } else {
        (ReviewAction::Reviewed, "is reviewed")
    };
    store.record_review_event(session_id, action, &get_tester_name(), None)?;
    Ok(Event::from_store_write(format!("Session {} {outcome}", shorten_id(session_id))))
}

/// Returns an event that opens the form to void the session `session_id`, or to restore it if it is
/// voided.
pub fn open_void_form(store: &Store, session_id: SessionId) -> Result<Event> {
    let (action, verb, hint) = match store.get_session(&session_id)?.voided {
        None => (
            ReviewAction::Voided,
            "Void",
            "Its passes no longer count as evidence. Its record and findings are kept.",
        ),
        Some(_) => (ReviewAction::Restored, "Restore", "Its passes count as evidence again."),
    };
    let form =
        Form::new(format!("{verb} session {}", shorten_id(&session_id)), move |values, context| {
            let (session_id, reason) = (session_id.clone(), values.require_text("Reason")?);
            context.run_blocking_task(move |store| {
                store.record_review_event(
                    &session_id,
                    action,
                    &get_tester_name(),
                    Some(&reason),
                )?;
                Ok(Event::from_store_write(format!(
                    "Session {} is {action}",
                    shorten_id(&session_id)
                )))
            });
            Ok(())
        });
    Ok(Event::from_dialog(form.with_text_field("Reason", "").with_hint(hint)))
}

pub fn build_charter_form() -> Form {
    let form = Form::new("Queue a charter", |values, context| {
        let charter = Charter::new(&values.require_text("Charter")?, &get_tester_name())?;
        let charter =
            Charter { plan: values.get_text("Plan"), tester: values.get_text("For"), ..charter };
        context.run_blocking_task(move |store| {
            store.queue_charter(&charter).map(|()| Event::from_store_write("The charter is queued"))
        });
        Ok(())
    });
    form.with_text_field("Charter", "")
        .with_hint("The goal of the session.")
        .with_text_field("Plan", "")
        .with_hint("The plan file to open, if there is one.")
        .with_text_field("For", "")
        .with_hint("The assigned tester; empty for anyone.")
}
