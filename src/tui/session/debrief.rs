//! The forms that end a manual session: time correction and debrief.

use itertools::Itertools;

use crate::evidence::PartitionState;
use crate::model::error::Error;
use crate::model::session::Activity;
use crate::report::format::{format_count, format_time_spent};
use crate::session::get_tester_name;
use crate::store::{Note, NoteKind};
use crate::tui::engine::{Command, SessionView};
use crate::tui::event::Event;
use crate::tui::plan_editor;
use crate::tui::screen::ScreenContext;
use crate::tui::theme::{ERROR, WARNING};
use crate::tui::timer::{IDLE_TIMEOUT, TimerCommand};
use crate::tui::widgets::{Entry, Form};

const ACTIVITIES: [(&str, Activity); 3] = [
    ("Setup", Activity::Setup),
    ("Testing", Activity::Testing),
    ("Bug investigation", Activity::Investigating),
];

/// The label and hint of each debrief question.
const DEBRIEF_QUESTIONS: [(&str, &str); 3] = [
    ("Results", "What did you find out? Enter with no answer skips the rest."),
    ("Obstacles", "What slowed you down or blocked you?"),
    ("Next", "What should the next session look at?"),
];

/// The maximum number of minutes that can be entered for an activity (one week).
const MAX_MINUTES: f64 = 7.0 * 24.0 * 60.0;

pub fn open_time_form(context: &mut ScreenContext) {
    let recorded_time = context.shared.timer.time_spent();
    let format_minutes =
        move |activity| format!("{:.1}", *{ recorded_time }.get_ms_mut(activity) as f64 / 60_000.0);
    let mut form = Form::new("Minutes spent", move |values, context| {
        let mut time_spent = recorded_time;
        for (label, activity) in ACTIVITIES
            .into_iter()
            .filter(|&(label, activity)| values.get_raw_text(label) != format_minutes(activity))
        {
            let entered_minutes =
                values.get_text(label).map_or(Some(0.0), |text| text.parse().ok());
            let entered_minutes =
                entered_minutes.filter(|minutes| (0.0..=MAX_MINUTES).contains(minutes));
            *time_spent.get_ms_mut(activity) = (entered_minutes
                .ok_or_else(|| Error::new(format!("{label}: enter minutes, such as 12 or 2.5")))?
                * 60_000.0) as u64;
        }
        context.send_event(Event::Timer(TimerCommand::Correct(time_spent)));
        context.show_message(format!("The time is now {}", format_time_spent(time_spent)));
        Ok(())
    });
    for (label, activity) in ACTIVITIES {
        form = form.with_text_field(label, format_minutes(activity)).with_hint(format!(
            "A wait of over {} minutes between keys is not counted.",
            IDLE_TIMEOUT.as_secs() / 60
        ));
    }
    context.open_dialog(form.with_steps());
}

pub fn open_debrief_form(view: &SessionView, context: &mut ScreenContext) {
    let join_partition_names = |states: &[PartitionState]| {
        view.partition_statuses
            .iter()
            .filter(|status| states.contains(&status.state))
            .map(|status| &status.name)
            .join(", ")
    };
    let (unsampled_names, below_goal_names, failing_names) = (
        join_partition_names(&[PartitionState::Untested, PartitionState::Stale]),
        join_partition_names(&[PartitionState::Thin]),
        join_partition_names(&[PartitionState::Failing]),
    );
    let case_summary = format!(
        "{}; {}",
        view.progress.verdicts,
        format_count(view.progress.finding_count as u64, "finding")
    );
    let mut intro = vec![
        Entry::new_property("Cases", case_summary),
        Entry::new_property("Teardown", view.plan.metadata.instructions.teardown.join("\n")),
        Entry::Property("Failing".into(), failing_names, ERROR),
        Entry::Property("No samples".into(), unsampled_names, WARNING),
        Entry::new_property("Time", format_time_spent(context.shared.timer.time_spent())),
        Entry::new_property("Below goal", below_goal_names),
    ];
    intro.retain(|entry| !entry.get_searchable_text().is_empty());
    let session = view.info.id.clone();
    let form = Form::new("Close the session", move |values, context| {
        let text = DEBRIEF_QUESTIONS
            .iter()
            .filter_map(|(label, _)| Some(format!("{label}: {}", values.get_text(label)?)))
            .join("\n");
        let note = (!text.is_empty())
            .then(|| Note::new(&session, NoteKind::Debrief, text, get_tester_name()))
            .transpose()?;
        context.send_command(Command::Close(note));
        Ok(())
    });
    let add_question = |form: Form, (label, hint)| form.with_text_field(label, "").with_hint(hint);
    let form = DEBRIEF_QUESTIONS
        .into_iter()
        .fold(form.with_discard_protection().with_skippable_steps(), add_question);
    let plan = view.plan.clone();
    context.run_blocking_task(move |_| {
        if !plan_editor::is_plan_saved(&plan) {
            let hint = "not saved; Esc, P and s keep it for reuse";
            intro.insert(1, Entry::Property("Plan".into(), hint.into(), WARNING));
        }
        Ok(Event::from_dialog(form.with_intro(intro)))
    });
}
