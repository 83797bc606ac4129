//! The Session screen when no session is open: starts or resumes a session, or opens a plan file.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::Launch;
use super::engine::Command;
use super::event::Event;
use super::keys::{Binding, Movement, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::theme::{ACCENT, DIM};
use super::widgets::{
    Cursor, Entry, Form, FormValues, TextFilter, draw_entries, draw_panel, draw_placeholder,
    pad_text_to_width,
};
use crate::evidence::compute_sample_size_for_rate;
use crate::model::error::{Error, Result};
use crate::model::ids::shorten_id;
use crate::model::job::{Options, Task};
use crate::model::session::{SessionInfo, SessionKind};
use crate::plan::Plan;
use crate::plan::edit::set_field;
use crate::plan::presets::FIELD_PRESETS;
use crate::report::format::{self, format_count, format_duration, format_timestamp};
use crate::session::get_tester_name;
use crate::store::{Charter, Store};

/// The maximum number of unfinished sessions listed. The History screen lists all sessions.
const MAX_RESUMABLE_SESSIONS: usize = 8;
/// The directories searched for plans, relative to the working directory.
const PLAN_DIRECTORIES: [&str; 4] = ["", "sessions", "plans", "tests"];
/// The maximum number of TOML files read per directory when searching for plans.
const MAX_FILES_PER_DIRECTORY: usize = 100;

const INTRODUCTION: &str = "sortie generates fresh test values. You try each in the application, and \
    record the result with one key. It stores results, minimizes each failure to its cause, and \
    shows how much has been tested.";

/// A row of the start list.
#[derive(Clone)]
enum StartOption {
    NewSession,
    Resume(Box<SessionInfo>),
    Open(PathBuf, Result<Box<Plan>>),
    /// A queued charter, and its plan if the charter specifies a plan file.
    Queued(Box<Charter>, Option<Result<Box<Plan>>>),
}

/// The start options found in the store and on disk, and the latest build label.
#[derive(Default)]
pub struct HomeData {
    options: Vec<StartOption>,
    last_build: Option<String>,
}

#[derive(Default)]
pub struct HomeScreen {
    data: HomeData,
    cursor: Cursor,
    filter: TextFilter,
}

impl HomeScreen {
    pub fn set_data(&mut self, data: HomeData) {
        self.data = data;
    }

    fn list_visible_options(&self) -> Vec<&StartOption> {
        self.data
            .options
            .iter()
            .filter(|option| self.filter.matches(option.format_columns()))
            .collect()
    }
}

impl StartOption {
    /// Returns the three columns of the option's row: action, name and description.
    fn format_columns(&self) -> [String; 3] {
        match self {
            Self::NewSession => {
                ["New".into(), "Start from a charter and preset fields".into(), String::new()]
            }
            Self::Resume(info) => [
                "Resume".into(),
                info.plan.clone(),
                format!(
                    "build {} · {}",
                    format::format_session_build(info),
                    format_timestamp(info.updated_at)
                ),
            ],
            Self::Queued(charter, _) => {
                ["Queued".into(), charter.text.clone(), format!("from {}", charter.author)]
            }
            Self::Open(path, plan) => {
                let description = plan
                    .as_ref()
                    .map_or(Some("has an error".into()), |plan| plan.metadata.charter.clone());
                [
                    "Open".into(),
                    path.to_string_lossy().into_owned(),
                    description.unwrap_or_default(),
                ]
            }
        }
    }

    fn build_details(&self) -> Vec<Entry> {
        let build_charter_entry = |charter: &Option<String>| {
            Entry::new_property("Charter", charter.as_deref().unwrap_or("none"))
        };
        match self {
            Self::NewSession => vec![
                Entry::Text(INTRODUCTION.into()),
                Entry::Heading("With no session".into()),
                Entry::Key("2", "Generate test data"),
                Entry::Key("3", "Decode any text"),
            ],
            Self::Resume(info) => {
                let (id, time_spent) =
                    (shorten_id(&info.id), format_duration(info.time.compute_total_ms()));
                let description = format!("{id} by {}, {time_spent} so far", info.tester);
                vec![
                    build_charter_entry(&info.charter),
                    Entry::new_property("Session", description),
                ]
            }
            Self::Queued(queued_charter, plan) => {
                let plans = queued_charter.plan.iter().zip(plan);
                let description =
                    plans.flat_map(|(path, plan)| build_plan_details(path.as_ref(), plan));
                [Entry::new_property("Charter", &queued_charter.text)]
                    .into_iter()
                    .chain(description)
                    .collect()
            }
            Self::Open(path, plan) => {
                let charter = plan.iter().map(|plan| build_charter_entry(&plan.metadata.charter));
                charter.chain(build_plan_details(path, plan)).collect()
            }
        }
    }
}

fn build_plan_details(path: &Path, plan: &Result<Box<Plan>>) -> Vec<Entry> {
    match plan {
        Ok(plan) => {
            let target = plan
                .target
                .as_ref()
                .map_or("none (manual)", |target_config| target_config.description());
            let fields = plan.fields.iter().map(|field| &field.name).join(", ");
            let partition_count_text = format_count(plan.partitions.len() as u64, "partition");
            vec![
                Entry::new_property("Target", target),
                Entry::new_property("Fields", format!("{fields}; {partition_count_text}")),
            ]
        }
        Err(error) => {
            vec![Entry::Text(format!("{error}\n`sortie check {}` shows where.", path.display()))]
        }
    }
}

fn load_home_data(store: &Store, directory: &Path) -> Result<HomeData> {
    let local_sessions =
        store.list_sessions()?.into_iter().filter(|info| !info.imported).collect_vec();
    let unfinished_sessions = local_sessions.iter().filter(|info| {
        info.end_reason.is_none() && matches!(info.kind, SessionKind::Manual | SessionKind::Run)
    });
    let resume_options = unfinished_sessions
        .take(MAX_RESUMABLE_SESSIONS)
        .map(|info| StartOption::Resume(Box::new(info.clone())));
    let plans = PLAN_DIRECTORIES.iter().flat_map(|name| {
        let files = std::fs::read_dir(directory.join(name))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        files
            .filter(|path| {
                path.extension().is_some_and(|extension| extension == "toml") && path.is_file()
            })
            .sorted()
            .take(MAX_FILES_PER_DIRECTORY)
    });
    let is_plan = |path: &PathBuf| {
        crate::textfile::read_text(path)
            .is_ok_and(|text| text.contains("[fields") || text.contains("\nfields."))
    };
    let load_plan_option = |path: PathBuf| {
        StartOption::Open(
            path.strip_prefix(directory).unwrap_or(&path).to_owned(),
            Plan::load(&path).map(Box::new),
        )
    };
    let pending_charters = store
        .list_charters()?
        .into_iter()
        .filter(|charter| charter.is_available_to(&get_tester_name()));
    let queued_options = pending_charters.map(|charter| {
        let plan =
            charter.plan.as_ref().map(|path| Plan::load(&directory.join(path)).map(Box::new));
        StartOption::Queued(charter.into(), plan)
    });
    Ok(HomeData {
        options: resume_options
            .chain(queued_options)
            .chain(plans.filter(is_plan).map(load_plan_option))
            .chain([StartOption::NewSession])
            .collect(),
        last_build: local_sessions
            .iter()
            .find(|info| info.has_build_label())
            .map(|info| info.build.clone()),
    })
}

fn start_session(
    plan: Box<Plan>,
    charter: Option<String>,
    build: Option<String>,
    context: &mut ScreenContext,
) {
    let options = Box::new(Options { charter, build, ..Options::default() });
    context.send_command(Command::Open(Launch::Start { plan, task: Task::Explore, options }));
}

/// Starts a session of `plan`. If `plan` specifies no build, first prompts for a build label, with
/// `build` as the default.
fn open_plan(
    plan: Result<Box<Plan>>,
    charter: Option<String>,
    build: &str,
    context: &mut ScreenContext,
) {
    match plan {
        Ok(plan) if plan.build.is_some() => start_session(plan, charter, None, context),
        Ok(plan) => {
            let form = Form::new(format!("Open {}", plan.metadata.name), move |values, context| {
                start_session(plan.clone(), charter.clone(), values.get_text("Build"), context);
                Ok(())
            });
            context.open_dialog(form.with_text_field("Build", build).with_hint(BUILD_HINT));
        }
        Err(error) => context.send_event(Event::ShowNotice(error.into())),
    }
}

const BUILD_HINT: &str = "The version under test. Sessions on one build share their evidence.";
const FAILURE_RATES: [f64; 3] = [0.1, 0.05, 0.01];

fn build_new_session_form(charter: &str, build: &str) -> Form {
    let form = Form::new("New session", |values, context| {
        start_session(
            build_plan_from_form(values, &context.shared.directory)?.into(),
            None,
            values.get_text("Build"),
            context,
        );
        Ok(())
    });
    let goals = FAILURE_RATES.map(|rate| {
        format!(
            "{} ({})",
            format::format_percent(rate),
            compute_sample_size_for_rate(rate, None, 0.95)
        )
    });
    form.with_steps()
        .with_text_field("Charter", charter)
        .with_hint("The goal of the session, such as: names on the sign-up form.")
        .with_text_field("Build", build)
        .with_hint(BUILD_HINT)
        .with_checkboxes("Fields", FIELD_PRESETS.iter().enumerate().map(|(index, field)| (field.name.to_owned(), index == 0)))
        .with_hint("Left and Right move, and Space toggles. P changes the partitions later.")
        .with_text_field("Minutes", "60")
        .with_hint("The planned length of the session.")
        .with_choice("Goal", goals, 0)
        .with_hint("The failure rate to rule out at 95% confidence, with the samples required per partition.")
}

fn build_plan_from_form(values: &FormValues, directory: &Path) -> Result<Plan> {
    let charter = values.get_text("Charter");
    let words = charter
        .iter()
        .flat_map(|charter| charter.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty());
    let name = Some(words.take(8).join("-").to_lowercase())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "exploring".into());
    let minutes =
        values.get_text("Minutes").map(|text| text.parse::<std::num::NonZeroU16>()).transpose();
    let minutes =
        minutes.map_err(|_| Error::new("Minutes: enter a whole number, or leave it empty"))?;
    let mut header = toml::Table::from_iter([("name".into(), name.clone().into())]);
    header.extend(charter.map(|charter| ("charter".into(), charter.into())));
    header.extend(minutes.map(|minutes| ("minutes".into(), i64::from(minutes.get()).into())));
    let text = format!(
        "{header}\n[goal]\nfailure_rate = {}\n",
        FAILURE_RATES[values.get_choice_index("Goal")]
    );
    let checked_fields = values.list_checked_options("Fields");
    if checked_fields.is_empty() {
        return Err(Error::new("select at least one field"));
    }
    let mut fields = FIELD_PRESETS.iter().filter(|field| checked_fields.contains(&field.name));
    Plan::parse(
        &fields.try_fold(text, |text, field| set_field(&text, field.name, field.body))?,
        &format!("{name}.toml"),
        directory,
    )
}

#[derive(Clone, Copy)]
pub enum Action {
    Choose,
    NewSession,
}

impl Screen for HomeScreen {
    type Action = Action;
    const TITLE: &'static str = "Session, with none open";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys(
            "Enter",
            Action::Choose,
            "start",
            "Resume the session, or open the plan, under the cursor",
        ),
        bind_keys("s", Action::NewSession, "new session", "Start from a charter and preset fields"),
    ];

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let build = self.data.last_build.as_deref().unwrap_or_default();
        let selected_option = self
            .cursor
            .get_selected_item(&self.list_visible_options())
            .map(|&option| option.clone());
        match (action, selected_option) {
            (Action::NewSession, _) | (_, Some(StartOption::NewSession)) => {
                context.open_dialog(build_new_session_form("", build))
            }
            (_, Some(StartOption::Resume(info))) => {
                context.send_command(Command::Open(Launch::Resume(info.id)))
            }
            (_, Some(StartOption::Open(_, plan))) => open_plan(plan, None, build, context),
            (_, Some(StartOption::Queued(charter, Some(plan)))) => {
                open_plan(plan, Some(charter.text), build, context)
            }
            (_, Some(StartOption::Queued(charter, None))) => {
                context.open_dialog(build_new_session_form(&charter.text, build))
            }
            (_, None) => {}
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let (visible_options, capabilities) = (self.list_visible_options(), shared.capabilities);
        let list_height =
            (visible_options.len().clamp(3, 99) as u16 + 2).min(area.height.saturating_sub(5));
        let [top_area, bottom_area] =
            Layout::vertical([Constraint::Length(list_height), Constraint::Fill(1)]).areas(area);
        let (list_area, details_area) = (
            draw_panel(frame, top_area, "Start testing", ""),
            draw_panel(frame, bottom_area, "", ""),
        );
        let Some(option) = self.cursor.get_selected_item(&visible_options) else {
            return draw_placeholder(
                frame,
                list_area,
                if self.data.options.is_empty() { "" } else { "Nothing matches" },
            );
        };
        let width = usize::from(list_area.width).saturating_sub(Cursor::GUTTER_WIDTH + 8);
        self.cursor.draw_rows(frame, list_area, visible_options.len(), |index| {
            let [verb, name, description] = visible_options[index].format_columns();
            let name = Span::raw(capabilities.escape_prose(&name, width));
            let description = Span::styled(
                capabilities
                    .escape_prose(&format!("  {description}"), width.saturating_sub(name.width())),
                DIM,
            );
            Line::from(vec![Span::styled(pad_text_to_width(&verb, 8), ACCENT), name, description])
        });
        draw_entries(frame, details_area, &option.build_details(), capabilities);
    }

    fn refresh_data(&mut self, context: &mut ScreenContext) {
        let directory = context.shared.directory.clone();
        context.run_blocking_task(move |store| load_home_data(store, &directory).map(Event::Home));
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.cursor.apply_movement(movement, self.list_visible_options().len(), context.shared);
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(&self.filter)
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        (self.filter, self.cursor) = (filter, Cursor::default());
    }
}
