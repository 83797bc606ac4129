//! The Session screen of a manual session: the key bindings that act on the current case.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use super::case_panel::CasePanel;
use super::{debrief, dialogs, panels};
use crate::model::case::Case;
use crate::model::finding::Finding;
use crate::model::ids::SessionId;
use crate::model::observation::{Observation, Observed};
use crate::model::value::Value;
use crate::textfile::normalize_line_endings;
use crate::tui::engine::{Command, SessionView};
use crate::tui::event::Event;
use crate::tui::keys::{Binding, KeyHelp, Movement, bind_keys};
use crate::tui::screen::{Screen, ScreenContext, SharedState};
use crate::tui::widgets::{Cursor, Form};
use crate::tui::{clipboard, details, findings, plan_editor, timer};
use crate::unicode::{Difference, find_difference};

/// The value that the application stored for `field`, and its difference from the sent value.
pub struct StoredValueComparison {
    pub field: String,
    pub stored_value: Value,
    pub difference: Option<Difference>,
}

#[derive(Default)]
pub struct ManualScreen {
    /// The session id, index and content of the case to which the other fields apply.
    case: Option<(SessionId, u64, Case)>,
    field_cursor: Cursor,
    comparison: Option<StoredValueComparison>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Answer(Observed),
    DescribeFailure,
    Copy,
    AutoCopy,
    NextField,
    WriteToFile,
    Compare,
    Decode,
    Undo,
    ListCases,
    SetExpectation,
    TypeValue,
    PinPartition,
    Isolate,
    StopIsolating,
    CopyReport,
    EditPlan,
    ShowInstructions,
    Pause,
    CorrectTime,
    Close,
}

impl ManualScreen {
    /// Resets the screen, and auto-copies the value, if the session's current case has changed.
    pub fn sync_current_case(&mut self, context: &mut ScreenContext) {
        let session = context.shared.session.as_ref();
        let case =
            session.and_then(|view| Some((view.info.id.clone(), view.current_record.clone()?)));
        let case = case.map(|(session, record)| (session, record.index, record.case));
        if case != self.case {
            (self.case, self.field_cursor, self.comparison) = (case, Cursor::default(), None);
            self.auto_copy_value(context);
        }
    }

    /// Returns the name and value of the selected field.
    fn get_selected_field(&self) -> Option<(&str, &Value)> {
        self.field_cursor
            .get_selected_item(&details::list_field_values(&self.case.as_ref()?.2))
            .copied()
    }

    fn count_fields(&self) -> usize {
        self.case.as_ref().map_or(0, |(.., case)| details::list_field_values(case).len())
    }

    fn copy_selected_value(&self, context: &mut ScreenContext) {
        let Some((name, value)) = self.get_selected_field() else { return };
        match clipboard::to_pastable_text(value.bytes()) {
            Err(reason) if !value.bytes().is_empty() => {
                context.report_copy_failure(&format!("{reason}; w writes it to a file"))
            }
            _ => context.copy_bytes_to_clipboard(name, value.bytes()),
        }
    }

    fn auto_copy_value(&self, context: &mut ScreenContext) {
        if context.shared.session.as_ref().is_some_and(|view| view.auto_copy) {
            self.copy_selected_value(context);
        }
    }

    /// Returns the help of the verdict keys, which the case panel shows on its border.
    fn list_verdict_keys() -> Vec<KeyHelp> {
        let verdicts = Self::KEYS.iter().filter_map(|binding| match binding.action {
            Action::Answer(Observed::Skipped) => Some(KeyHelp { hint: "skip", ..binding.help }),
            Action::Answer(observed) => Some(KeyHelp { hint: observed.into(), ..binding.help }),
            _ => None,
        });
        verdicts.collect()
    }

    /// Builds an observation from `observed`, including the stored value if it differs from the
    /// sent value.
    fn build_observation(&self, observed: Observed) -> Observation {
        let mismatch = self
            .comparison
            .as_ref()
            .and_then(|comparison| Some((comparison, comparison.difference.as_ref()?)));
        mismatch.map_or(observed.into(), |(comparison, difference)| Observation {
            message: format!("{} as stored: {difference}", comparison.field),
            output: Some(comparison.stored_value.clone()),
            ..observed.into()
        })
    }

    fn handle_field_action(&self, action: Action, context: &mut ScreenContext) {
        let Some(((name, value), (_, index, _))) =
            self.get_selected_field().zip(self.case.as_ref())
        else {
            return;
        };
        match action {
            Action::Decode => context.send_event(Event::Inspect(value.clone())),
            Action::WriteToFile => dialogs::open_write_value_form(
                format!("case-{index}-{name}.txt"),
                value.clone(),
                context,
            ),
            Action::TypeValue => dialogs::open_value_form(name, context),
            _ => self.copy_selected_value(context),
        }
    }
}

fn find_latest_finding(view: &SessionView) -> Option<&Finding> {
    let latest_id = view.recent_records.iter().find_map(|record| record.finding.as_ref());
    view.iter_failed_findings()
        .find(|finding| Some(&finding.id) == latest_id)
        .or_else(|| view.iter_failed_findings().next_back())
}

impl Screen for ManualScreen {
    type Action = Action;
    const TITLE: &'static str = "Session, manual";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys("a", Action::Answer(Observed::Accepted), "", "It was accepted"),
        bind_keys("r", Action::Answer(Observed::Rejected), "", "It was rejected cleanly"),
        bind_keys(
            "b",
            Action::Answer(Observed::Broke),
            "",
            "It broke: a crash, a hang or a wrong result",
        ),
        bind_keys(
            "x",
            Action::Answer(Observed::Blocked),
            "",
            "Blocked: a setup problem prevented the test",
        ),
        bind_keys("s", Action::Answer(Observed::Skipped), "", "Skip the case"),
        bind_keys(
            "B",
            Action::DescribeFailure,
            "",
            "It broke: describe the failure for the bug report",
        ),
        bind_keys("y", Action::Copy, "copy", "Copy the exact value"),
        bind_keys(
            "i",
            Action::Isolate,
            "minimize",
            "Minimize the latest failure and find its cause",
        ),
        bind_keys("Esc", Action::StopIsolating, "stop", "Stop minimizing"),
        bind_keys("Tab", Action::NextField, "next field", "Go to the next field and copy it"),
        bind_keys("u", Action::Undo, "undo", "Undo the last verdict"),
        bind_keys(
            "v",
            Action::Compare,
            "compare",
            "Compare with what was stored; pasting here does the same",
        ),
        bind_keys("Y", Action::AutoCopy, "auto-copy", "Toggle automatic copying of each new case"),
        bind_keys("t", Action::TypeValue, "own value", "Type or paste a value of your own"),
        bind_keys("c", Action::ListCases, "correct", "List the cases, and correct a verdict"),
        bind_keys("e", Action::SetExpectation, "", "Correct the expectation"),
        bind_keys("f", Action::PinPartition, "", "Choose the partition to work on"),
        bind_keys("P", Action::EditPlan, "plan", "Add or change partitions, or save the plan"),
        bind_keys("R", Action::CopyReport, "", "Copy the latest finding as a Markdown bug report"),
        bind_keys("d", Action::Decode, "", "Decode the value"),
        bind_keys(
            "w",
            Action::WriteToFile,
            "",
            "Write the value to a file, for one that cannot be pasted",
        ),
        bind_keys(
            "S",
            Action::ShowInstructions,
            "",
            "Read the charter, and the setup and teardown steps",
        ),
        bind_keys("p", Action::Pause, "", "Pause or resume the timer"),
        bind_keys("T", Action::CorrectTime, "", "Correct the time"),
        bind_keys("C", Action::Close, "close", "Close the session, with a debrief"),
    ];

    fn is_enabled(&self, action: Action, shared: &SharedState) -> bool {
        let Some(view) = &shared.session else { return false };
        match action {
            Action::Answer(_) | Action::DescribeFailure => self.case.is_some(),
            Action::Copy | Action::WriteToFile | Action::Compare | Action::Decode => {
                self.count_fields() > 0
            }
            Action::NextField => self.count_fields() > 1,
            Action::Isolate => {
                !view.is_isolating()
                    && view.iter_failed_findings().any(|finding| !finding.details.is_investigated)
            }
            Action::StopIsolating => view.is_isolating() && self.comparison.is_none(),
            Action::CopyReport => view.iter_failed_findings().next().is_some(),
            Action::Undo | Action::ListCases => !view.recent_records.is_empty(),
            _ => true,
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let shared = context.shared;
        let Some(view) = shared.session.as_deref() else { return };
        match action {
            Action::Answer(observed) => {
                dialogs::record_observation(self.build_observation(observed), context)
            }
            Action::DescribeFailure => {
                dialogs::open_failure_form(self.build_observation(Observed::Broke), context)
            }
            Action::TypeValue if self.get_selected_field().is_none() => {
                dialogs::open_value_form("", context)
            }
            Action::Copy | Action::WriteToFile | Action::Decode | Action::TypeValue => {
                self.handle_field_action(action, context)
            }
            Action::AutoCopy if view.auto_copy => context.send_command(Command::SetAutoCopy(false)),
            Action::AutoCopy => {
                context.send_command(Command::SetAutoCopy(true));
                self.copy_selected_value(context);
            }
            Action::NextField => {
                self.field_cursor.0 = (self.field_cursor.0 + 1) % self.count_fields().max(1);
                self.copy_selected_value(context);
            }
            Action::Compare => {
                let form = Form::new("Compare with what was sent", |values, context| {
                    context.send_event(Event::StoredValuePasted(values.get_raw_text("Stored")));
                    Ok(())
                });
                context.open_dialog(
                    form.with_text_area("Stored", "", 3)
                        .with_hint("Paste what the application shows or has stored."),
                );
            }
            Action::Undo => context.send_command(Command::Undo),
            Action::ListCases => dialogs::open_case_list(view, context),
            Action::SetExpectation => dialogs::open_expectation_menu(view, context),
            Action::PinPartition => dialogs::open_partition_menu(view, context),
            Action::Isolate => context.send_command(Command::Isolate(None)),
            Action::StopIsolating => context.send_command(Command::StopIsolating),
            Action::CopyReport => {
                if let Some(finding) = find_latest_finding(view) {
                    findings::copy_report(finding.clone(), context);
                }
            }
            Action::EditPlan => plan_editor::open_plan_menu(view, context),
            Action::ShowInstructions => dialogs::open_instructions(view, context),
            Action::Pause => {
                let should_pause = !shared.timer.is_paused();
                context.send_event(Event::Timer(timer::TimerCommand::Pause(should_pause)));
                context.show_message(if should_pause {
                    "The timer is paused until p or the next verdict"
                } else {
                    "The timer is running"
                });
            }
            Action::CorrectTime => debrief::open_time_form(context),
            Action::Close => debrief::open_debrief_form(view, context),
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let Some(view) = shared.session.as_deref() else { return };
        let case_panel = CasePanel {
            view,
            capabilities: shared.capabilities,
            field_cursor: self.field_cursor,
            comparison: self.comparison.as_ref(),
            verdict_keys: Self::list_verdict_keys(),
        };
        if area.width >= panels::MIN_WIDE_LAYOUT_WIDTH {
            let [left_area, right_area] =
                Layout::horizontal([Constraint::Fill(3), Constraint::Fill(2)]).areas(area);
            let [top_area, bottom_area] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length(area.height / 3)])
                    .areas(left_area);
            case_panel.draw_case(frame, top_area);
            panels::draw_recent_cases(frame, bottom_area, view, shared);
            panels::draw_side_column(frame, right_area, view, shared);
        } else {
            let bottom_height = if area.height < 16 {
                3
            } else {
                (area.height * 2 / 5).min(view.partition_statuses.len().max(6) as u16 + 2)
            };
            let [top_area, bottom_area] =
                Layout::vertical([Constraint::Fill(1), Constraint::Length(bottom_height)])
                    .areas(area);
            case_panel.draw_case(frame, top_area);
            panels::draw_bottom_row(frame, bottom_area, view, shared);
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.field_cursor.apply_movement(movement, self.count_fields(), context.shared);
        self.auto_copy_value(context);
    }

    fn handle_back_key(&mut self, _context: &mut ScreenContext) -> bool {
        self.comparison = None;
        true
    }

    fn handle_paste(&mut self, stored_text: String, context: &mut ScreenContext) {
        let Some((field, sent_value)) = self.get_selected_field() else {
            return context.show_warning("There is no value to compare with");
        };
        // Pasting does not preserve line endings, so those of `sent_value` are normalized too.
        let sent_value = sent_value.as_str().map_or_else(
            || sent_value.bytes().to_vec(),
            |sent_value| normalize_line_endings(sent_value).into_bytes(),
        );
        let difference = find_difference(sent_value, &stored_text);
        match difference {
            Some(_) => context.show_warning("It differs: b records that it broke, and how"),
            None => context.show_message("It is the same as what was sent"),
        }
        self.comparison = Some(StoredValueComparison {
            field: field.to_owned(),
            stored_value: Value::text(stored_text),
            difference,
        });
    }
}
