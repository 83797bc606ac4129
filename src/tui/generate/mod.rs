//! The Generate screen: selects character sets, and previews the values generated from a seed.

mod render;
mod settings;

use ratatui::Frame;
use ratatui::layout::Rect;

use super::event::Event;
use super::keys::{Binding, Movement, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::widgets::{Cursor, Form, TextFilter};
use super::{plan_editor, session};
use crate::evidence::compute_required_sample_count;
use crate::generate::{Length, TextSpec};
use crate::model::error::{Error, Result};
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::plan::{Goal, SampleSizeRule};
use settings::{Setting, Settings, SettingsRow};

/// The maximum number of previewed values. Generation stops earlier if their total size exceeds
/// [`MAX_PREVIEW_BYTES`].
const MAX_PREVIEW_VALUES: u64 = 50;
const MAX_PREVIEW_BYTES: usize = 1 << 18;

/// The first values generated from the settings, and their population size.
#[derive(Default)]
pub struct Preview {
    values: Vec<Value>,
    population: String,
    finite_population_size: Option<u128>,
}

impl Preview {
    fn generate_values(spec: &TextSpec, seed: Seed) -> Result<Self> {
        let domain = spec.domain()?;
        let (mut sampler, mut values, mut byte_count) =
            (domain.dealer(seed.key, crate::generate::DEFAULT_PARTITION_NAME), Vec::new(), 0);
        for draw_index in seed.start..seed.start + MAX_PREVIEW_VALUES {
            let value = sampler.draw(draw_index)?.value;
            byte_count += value.bytes().len();
            values.push(value);
            if byte_count > MAX_PREVIEW_BYTES {
                break;
            }
        }
        Ok(Self {
            values,
            population: domain.compute_population().to_string(),
            finite_population_size: domain.deck_size(),
        })
    }
}

pub enum GenerateMessage {
    Previewed(Result<Preview>),
    Length(Length),
    Seed(Seed),
    Chars(Option<String>),
    Goal(Goal),
}

pub struct GenerateScreen {
    /// The generation settings, or `None` until the screen is first shown.
    settings: Option<Settings>,
    preview: Result<Preview>,
    goal: Goal,
    row_cursor: Cursor,
    value_cursor: Cursor,
    /// True if the value list has the focus, and false if the settings list has it.
    is_preview_focused: bool,
    filter: TextFilter,
}

impl Default for GenerateScreen {
    fn default() -> Self {
        let (settings, row_cursor, value_cursor, is_preview_focused, filter) = Default::default();
        let goal = Goal { sample_size_rule: SampleSizeRule::FailureRate(0.1), ..Goal::default() };
        Self {
            settings,
            preview: Ok(Preview::default()),
            goal,
            row_cursor,
            value_cursor,
            is_preview_focused,
            filter,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Change,
    Expand,
    Collapse,
    SwitchPane,
    Reseed,
    Copy,
    AddCase,
    Decode,
    ComputeSampleSize,
    AddPartition,
    CopyCommand,
}

impl GenerateScreen {
    pub fn handle_message(&mut self, message: GenerateMessage, context: &mut ScreenContext) {
        let Some(settings) = &mut self.settings else { return };
        match message {
            GenerateMessage::Previewed(preview) => return self.preview = preview,
            GenerateMessage::Goal(goal) => return self.goal = goal,
            GenerateMessage::Length(length) => settings.spec.length = Some(length),
            GenerateMessage::Seed(seed) => settings.seed = seed,
            GenerateMessage::Chars(chars) => settings.spec.chars = chars,
        }
        self.regenerate_preview(context);
    }

    fn regenerate_preview(&self, context: &mut ScreenContext) {
        if let Some((spec, seed)) =
            self.settings.as_ref().map(|settings| (settings.spec.clone(), settings.seed))
        {
            context.run_blocking_task(move |_| {
                Ok(Event::Generate(GenerateMessage::Previewed(Preview::generate_values(
                    &spec, seed,
                ))))
            });
        }
    }

    fn list_rows(&self) -> Vec<SettingsRow> {
        self.settings.as_ref().map(|settings| settings.list_rows(&self.filter)).unwrap_or_default()
    }

    fn get_preview_values(&self) -> &[Value] {
        self.preview.as_ref().map_or(&[], |preview| &preview.values)
    }

    /// Returns the selected value, and the seed that generates it as the first value.
    fn get_selected_value(&self) -> Option<(Value, Seed)> {
        let (index, seed) = (
            self.value_cursor.clamp_index(self.get_preview_values().len())?,
            self.settings.as_ref()?.seed,
        );
        Some((
            self.get_preview_values()[index].clone(),
            Seed { start: seed.start + index as u64, ..seed },
        ))
    }

    fn compute_sample_size(&self) -> u64 {
        compute_required_sample_count(
            &self.goal,
            self.preview.as_ref().ok().and_then(|preview| preview.finite_population_size),
        )
    }

    fn handle_row_action(&mut self, action: Action, context: &mut ScreenContext) {
        let rows = self.list_rows();
        let Some((&row, settings)) =
            self.row_cursor.get_selected_item(&rows).zip(self.settings.as_mut())
        else {
            return;
        };
        match (action, row) {
            (
                Action::Change,
                SettingsRow::Setting(setting @ (Setting::Length | Setting::Seed | Setting::Chars)),
            ) => context.open_dialog(build_setting_form(setting, settings)),
            (Action::Change, SettingsRow::Group(index))
                if !settings.groups[index].is_set && settings.format_checkbox(row) == "[ ]" =>
            {
                settings.expanded_group_indexes.insert(index);
            }
            (Action::Change, _) => {
                settings.toggle_row(row);
                self.regenerate_preview(context);
            }
            (Action::Expand, SettingsRow::Group(index)) => {
                _ = settings.expanded_group_indexes.insert(index)
            }
            (Action::Collapse, SettingsRow::Group(index) | SettingsRow::Member(index, _)) => {
                settings.expanded_group_indexes.remove(&index);
                self.row_cursor.0 = rows
                    .iter()
                    .position(|row| *row == SettingsRow::Group(index))
                    .unwrap_or(self.row_cursor.0);
            }
            _ => {}
        }
    }
}

/// Builds the form for a `setting` whose value is entered as text.
fn build_setting_form(setting: Setting, settings: &Settings) -> Form {
    let (label, current_value) = settings.format_setting(setting);
    let form = Form::new("Generate", move |values, context| {
        let input = values.get_text(label);
        context.send_event(Event::Generate(match setting {
            Setting::Length => GenerateMessage::Length(input.unwrap_or_default().parse()?),
            Setting::Seed => GenerateMessage::Seed(
                input.map_or_else(Seed::generate_random, |seed| seed.parse())?,
            ),
            _ => GenerateMessage::Chars(input),
        }));
        Ok(())
    });
    match setting {
        Setting::Length => form
            .with_text_field(label, current_value)
            .with_hint("Code points: a number, or a range such as 1..40."),
        Setting::Seed => form
            .with_text_field(label, current_value)
            .with_hint("N, or N@START to begin at a later value. Empty for a random seed."),
        _ => form
            .with_text_field(label, settings.spec.chars.clone().unwrap_or_default())
            .with_hint(r"Characters in addition to the checked sets, such as [a-z\p{Hebrew}]."),
    }
}

fn build_sample_size_form(goal: Goal) -> Form {
    let form = Form::new("Sample size", move |values, context| {
        let parse_fraction = |label, min_percent: f64| {
            let input =
                values.get_text(label).and_then(|text| text.trim_end_matches('%').parse().ok());
            let percent: Option<f64> =
                input.filter(|percent| (min_percent..100.0).contains(percent));
            percent.map(|percent| percent / 100.0).ok_or_else(|| {
                Error::new(format!("{label}: enter a percentage from {min_percent} to below 100"))
            })
        };
        let sample_size_rule = [SampleSizeRule::FailureRate, SampleSizeRule::Margin]
            [values.get_choice_index("Aim")](parse_fraction(
            "Percent", 1e-6,
        )?);
        context.send_event(Event::Generate(GenerateMessage::Goal(Goal {
            confidence: parse_fraction("Confidence", 50.0)?,
            sample_size_rule,
            ..goal
        })));
        Ok(())
    });
    let (SampleSizeRule::FailureRate(fraction) | SampleSizeRule::Margin(fraction)) =
        goal.sample_size_rule;
    form.with_text_field(
        "Percent",
        crate::report::format::format_percent(fraction).trim_end_matches('%'),
    )
    .with_hint("The failure rate to rule out, or the margin of a survey.")
    .with_choice(
        "Aim",
        ["failure rate", "margin"],
        usize::from(matches!(goal.sample_size_rule, SampleSizeRule::Margin(_))),
    )
    .with_hint("Sampling can miss a single failing value: use boundaries or a sweep.")
    .with_text_field(
        "Confidence",
        crate::report::format::format_percent(goal.confidence).trim_end_matches('%'),
    )
}

impl Screen for GenerateScreen {
    type Action = Action;
    const TITLE: &'static str = "Generate";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys("Space Enter", Action::Change, "change", "Toggle the set, or change the setting"),
        bind_keys("l Right", Action::Expand, "expand", "Show the scripts of a group"),
        bind_keys("h Left", Action::Collapse, "", "Hide the scripts of a group"),
        bind_keys(
            "Tab Shift-Tab",
            Action::SwitchPane,
            "pane",
            "Switch between the settings and the values",
        ),
        bind_keys("y", Action::Copy, "copy", "Copy the value"),
        bind_keys(
            "t Enter",
            Action::AddCase,
            "try",
            "Add the value to the session as a case, with its seed",
        ),
        bind_keys("r", Action::Reseed, "reseed", "Use a new random seed"),
        bind_keys("d", Action::Decode, "decode", "Decode the value"),
        bind_keys("s", Action::ComputeSampleSize, "size", "Calculate a sample size"),
        bind_keys(
            "P",
            Action::AddPartition,
            "",
            "Add these settings to the session's plan as a partition",
        ),
        bind_keys(
            "c",
            Action::CopyCommand,
            "",
            "Copy the `sortie gen` command that prints these values",
        ),
    ];

    fn is_enabled(&self, action: Action, _shared: &SharedState) -> bool {
        let row = self
            .row_cursor
            .get_selected_item(&self.list_rows())
            .copied()
            .filter(|_| !self.is_preview_focused);
        match action {
            Action::Change => row.is_some(),
            Action::Expand => matches!(row, Some(SettingsRow::Group(_))),
            Action::Collapse => {
                matches!(row, Some(SettingsRow::Group(_) | SettingsRow::Member(..)))
            }
            Action::Copy | Action::AddCase | Action::Decode => {
                !self.get_preview_values().is_empty()
            }
            _ => true,
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let Some(settings) = &self.settings else { return };
        match (action, self.get_selected_value()) {
            (Action::Change | Action::Expand | Action::Collapse, _) => {
                self.handle_row_action(action, context)
            }
            (Action::SwitchPane, _) => self.is_preview_focused ^= true,
            (Action::Reseed, _) => context.run_blocking_task(|_| {
                Ok(Event::Generate(GenerateMessage::Seed(Seed::generate_random()?)))
            }),
            (Action::ComputeSampleSize, _) => {
                context.open_dialog(build_sample_size_form(self.goal))
            }
            (Action::CopyCommand, _) => {
                context.copy_bytes_to_clipboard("the command", settings.format_command().as_bytes())
            }
            (Action::AddPartition, _) => match toml::Value::try_from(&settings.spec) {
                Ok(table) => {
                    plan_editor::open_add_partition_form(format!("text = {table}"), context)
                }
                Err(error) => context.show_warning(error.to_string()),
            },
            (Action::Copy, Some((value, _))) => {
                context.copy_bytes_to_clipboard("the value", value.bytes())
            }
            (Action::AddCase, Some((value, seed))) => {
                session::add_value_to_session(value, Some(seed), context)
            }
            (Action::Decode, Some((value, _))) => context.send_event(Event::Inspect(value)),
            (_, None) => {}
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        render::draw_screen(self, frame, area, shared.capabilities);
    }

    fn refresh_data(&mut self, context: &mut ScreenContext) {
        if self.settings.is_none() {
            let Some(seed) = context.shared.session.as_ref().map(|view| view.info.seed.key) else {
                self.settings = Some(Settings::new(0.into()));
                return self.handle_action(Action::Reseed, context);
            };
            self.settings = Some(Settings::new(seed.into()));
            self.regenerate_preview(context);
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        if self.is_preview_focused {
            self.value_cursor.apply_movement(
                movement,
                self.get_preview_values().len(),
                context.shared,
            )
        } else {
            self.row_cursor.apply_movement(movement, self.list_rows().len(), context.shared)
        }
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        (self.filter, self.row_cursor, self.is_preview_focused) =
            (filter, Cursor::default(), false);
    }
}
