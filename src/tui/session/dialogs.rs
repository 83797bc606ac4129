//! The dialogs of the Session screen.

use itertools::Itertools;
use strum::VariantArray;

use crate::model::case::{Record, Step};
use crate::model::observation::{Expected, Observation, Observed, Verdict};
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::report::format;
use crate::tui::engine::{Command, SessionView};
use crate::tui::event::Event;
use crate::tui::screen::ScreenContext;
use crate::tui::theme::{self, DIM};
use crate::tui::widgets::{Entry, Form, Menu, MenuItem, TextViewer};
use crate::tui::{details, plan_editor, timer};
use crate::unicode::Encoding;

/// The maximum number of recent cases listed. The History screen lists all cases.
const MAX_LISTED_CASES: usize = 2_000;

/// Opens a form for the failure message, and records `observation` with that message.
pub fn open_failure_form(observation: Observation, context: &mut ScreenContext) {
    let initial_message = observation.message.clone();
    let form = Form::new("It broke", move |values, context| {
        record_observation(
            Observation {
                message: values.get_text("How").unwrap_or_default(),
                ..observation.clone()
            },
            context,
        );
        Ok(())
    });
    context.open_dialog(
        form.with_text_area("How", initial_message, 3)
            .with_hint("What you saw. It goes into the bug report."),
    );
}

/// Records `observation` for the current case. If the case is a path and the outcome is
/// `Observed::Rejected` or `Observed::Broke`, first prompts for the failing step.
pub fn record_observation(observation: Observation, context: &mut ScreenContext) {
    context.send_event(Event::Timer(timer::TimerCommand::Pause(false)));
    let current_record =
        context.shared.session.as_ref().and_then(|view| view.current_record.as_ref());
    let steps = current_record.map_or(&[][..], |record| &record.case.input.steps);
    if steps.is_empty() || !matches!(observation.observed, Observed::Rejected | Observed::Broke) {
        return context.send_command(Command::RecordObservation(observation));
    }
    let build_item = |(step_number, step): (u32, &Step)| {
        let observation = Observation { step: Some(step_number), ..observation.clone() };
        let text = format!("{} (to {})", step.action, step.to);
        MenuItem::new(text, |context| context.send_command(Command::RecordObservation(observation)))
            .with_tag(format!("{step_number}."), DIM)
    };
    let menu = Menu::new("At which step?", (1..).zip(steps).map(build_item));
    context.open_dialog(menu);
}

/// Opens the form for a custom value, with the field `name` preselected.
pub fn open_value_form(name: &str, context: &mut ScreenContext) {
    let Some(view) = &context.shared.session else { return };
    let fields = view.plan.fields.iter().map(|field| &field.name).collect_vec();
    let form = Form::new("A value of your own", |values, context| {
        let input = values.get_raw_text("Value").into_bytes();
        let bytes = if values.get_choice_index("Read") == 0 {
            input
        } else {
            "escapes".parse::<Encoding>()?.decode(&input)?
        };
        context.send_command(Command::AddCase {
            field_index: values.get_choice_index("Field"),
            value: Value::text(bytes),
            seed: None,
        });
        Ok(())
    });
    let form = form
        .with_text_area("Value", "", 2)
        .with_hint("Type or paste it. It is the next case, and is not a random sample.");
    let form = form.with_choice(
        "Field",
        &fields,
        fields.iter().position(|field| *field == name).unwrap_or(0),
    );
    context.open_dialog(
        form.with_choice("Read", ["as typed", "as escapes"], 0)
            .with_hint(r"Escapes such as \n and \u{202E} enter characters that have no key."),
    );
}

/// Adds `value` to the manual session as a case. Prompts for the field if the plan has more than
/// one field.
pub fn add_value_to_session(value: Value, seed: Option<Seed>, context: &mut ScreenContext) {
    let Some(view) = context.require_manual_session() else { return };
    if view.plan.fields.len() == 1 {
        return context.send_command(Command::AddCase { field_index: 0, value, seed });
    }
    let build_item = |(field_index, definition): (usize, &crate::plan::Field)| {
        let value = value.clone();
        MenuItem::new(&definition.name, move |context| {
            context.send_command(Command::AddCase { field_index, value, seed })
        })
    };
    context.open_dialog(Menu::new(
        "Try it in which field?",
        view.plan.fields.iter().enumerate().map(build_item),
    ));
}

/// Opens a form that writes the exact bytes of `value` to a new file, by default `name`.
pub fn open_write_value_form(name: String, value: Value, context: &mut ScreenContext) {
    let form = Form::new("Write the value to a file", move |values, context| {
        let (name, bytes) = (values.require_text("File")?, value.bytes().to_vec());
        let success_message =
            format!("Wrote {} to {name}", format::format_count(bytes.len() as u64, "byte"));
        context.save_file(name, bytes, false, success_message);
        Ok(())
    });
    context.open_dialog(form.with_text_field("File", name.replace('/', "-")));
}

/// Opens a menu of the session's cases. Selecting a case corrects it in a manual session, and shows
/// its details in an automated session.
pub fn open_case_list(view: &SessionView, context: &mut ScreenContext) {
    let (id, is_manual) = (view.info.id.clone(), view.is_manual());
    context.run_blocking_task(move |store| {
        let build_item = |record: Record| {
            let (verdict, properties) =
                (record.get_verdict()?, details::build_case_entries(&record));
            let text =
                format!("{:>3}  {}", record.index, format::format_case_input(&record.case, 60));
            let on_select = move |context: &mut ScreenContext| {
                if is_manual {
                    open_correction_menu(&record, context)
                } else {
                    context.open_dialog(TextViewer::new(
                        format!("Case {}", record.index),
                        details::build_case_entries(&record),
                    ))
                }
            };
            Some(
                MenuItem::new(text, on_select)
                    .with_tag(verdict, theme::get_verdict_style(verdict))
                    .with_details(properties),
            )
        };
        let title = if is_manual { "Cases: Enter corrects one" } else { "Latest cases" };
        Ok(Event::from_dialog(Menu::new(
            title,
            store.list_latest_cases(&id, MAX_LISTED_CASES)?.into_iter().filter_map(build_item),
        )))
    });
}

fn open_correction_menu(record: &Record, context: &mut ScreenContext) {
    let (case_index, previous_observation) = (record.index, record.get_observation().cloned());
    let build_item = |(key, &observed): (&str, &Observed)| {
        let observation =
            Observation { observed, ..previous_observation.clone().unwrap_or(observed.into()) };
        let text = if observed == Observed::Broke {
            "It broke".into()
        } else {
            format!("It was {observed}")
        };
        MenuItem::new(text, move |context| {
            context.send_command(Command::CorrectObservation(case_index, observation))
        })
        .with_shortcut(key)
    };
    let verdicts = ["a", "r", "b", "x", "s"].into_iter().zip(Observed::VARIANTS).map(build_item);
    context.open_dialog(Menu::new(
        format!("Correct case {case_index}"),
        verdicts.chain(build_expectation_items(record)),
    ));
}

fn build_expectation_items(record: &Record) -> impl Iterator<Item = MenuItem> {
    let case_index = record.index;
    Expected::VARIANTS
        .iter()
        .filter(|&&candidate| candidate != record.case.expectation.expected)
        .map(move |&expected| {
            let text = format!(
                "Case {case_index} {}: {}",
                details::format_expectation(&expected.into()),
                format::format_case_input(&record.case, 60)
            );
            MenuItem::new(text, move |context| {
                context.send_command(Command::SetExpectation(case_index, expected))
            })
        })
}

/// Opens a menu that changes the expectation of the current case, the previous case or their
/// partitions.
pub fn open_expectation_menu(view: &SessionView, context: &mut ScreenContext) {
    let mut records = view.current_record.iter().chain(view.recent_records.first()).collect_vec();
    // A case that just failed is listed first, as its expectation is the most likely to be wrong.
    records.sort_by_key(|record| record.get_verdict() != Some(Verdict::Fail));
    let partitions =
        records.iter().filter_map(|record| record.case.focus.clone()).unique().map(|partition| {
            MenuItem::new(format!("Change what all of {partition} expects"), move |context| {
                plan_editor::open_edit_partition_form(&partition, context)
            })
        });
    let items = records.iter().flat_map(|record| build_expectation_items(record)).chain(partitions);
    context.open_dialog(Menu::new("What should have been expected?", items));
}

pub fn open_partition_menu(view: &SessionView, context: &mut ScreenContext) {
    let all_item = MenuItem::new("All partitions, in turn", |context| {
        context.send_command(Command::PinPartition(None))
    })
    .with_tag("", DIM);
    let partitions = view.partition_statuses.iter().enumerate().map(|(index, status)| {
        let text = format!("{} ({} of {})", status.name, status.counts.samples, status.goal);
        MenuItem::new(text, move |context| context.send_command(Command::PinPartition(Some(index))))
            .with_tag(status.state, theme::get_state_style(status.state))
    });
    context.open_dialog(
        Menu::new("Work on", [all_item].into_iter().chain(partitions))
            .with_cursor_at(view.pinned_partition_index.map_or(0, |index| index + 1)),
    );
}

pub fn open_instructions(view: &SessionView, context: &mut ScreenContext) {
    let instructions = &view.plan.metadata.instructions;
    let mut entries = vec![
        Entry::new_property("Charter", view.info.charter.as_deref().unwrap_or("none")),
        Entry::new_property("Build", format::format_session_build(&view.info)),
        Entry::new_property("Session", format!("{}, seed {}", view.info.id, view.info.seed)),
    ];
    let sections = [
        ("Setup", &instructions.setup),
        ("Before a case", &instructions.case_setup),
        ("After a case", &instructions.case_teardown),
        ("Teardown", &instructions.teardown),
    ];
    for (label, steps) in sections.into_iter().filter(|(_, steps)| !steps.is_empty()) {
        entries.push(Entry::new_property(
            label,
            (1..).zip(steps).map(|(step_number, step)| format!("{step_number}. {step}")).join("\n"),
        ));
    }
    entries.extend(
        view.current_record.iter().flat_map(|record| details::build_step_entries(&record.case)),
    );
    context.open_dialog(TextViewer::new("Instructions", entries));
}
