//! The Confidence screen: a plan's builds over time, and the status of the selected build.

mod chart;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::event::Event;
use super::history::{self, Page, PageId, TableView, build_tables};
use super::keys::{Binding, Movement, Tab, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::theme::{self, DIM};
use super::widgets::{
    Menu, MenuItem, TextFilter, draw_lines, draw_panel, draw_placeholder, wrap_text,
};
use crate::evidence::BOUND_CAVEAT;
use crate::model::error::Result;
use crate::report::format::{format_build_label, format_state_counts};
use crate::report::{Overview, PlanStatus, ReportSubject, Table, Trend, tables};
use crate::store::Store;

/// A plan name and a build. `None` selects the newest build.
type Selection = (String, Option<String>);

/// The result of loading a selection from the store.
pub struct ConfidenceUpdate {
    selection: Option<Selection>,
    /// True if the user requested this selection. Otherwise the update is a refresh, and
    /// `selection` may be outdated.
    is_user_selection: bool,
    data: Option<(ConfidenceData, Vec<Table>)>,
}

struct ConfidenceData {
    status: PlanStatus,
    trend: Trend,
    /// The status of every plan on its newest build.
    overview: Overview,
}

#[derive(Default)]
pub struct ConfidenceScreen {
    selection: Option<Selection>,
    data: Option<ConfidenceData>,
    table_view: TableView,
}

#[derive(Clone, Copy)]
pub enum Action {
    SelectBuild(bool),
    SwitchTable(bool),
    Open,
    ViewRow,
    Compare,
    SelectPlan,
}

/// Loads the data of `requested_selection`. Falls back to the plan with the worst state if
/// `requested_selection` is `None` or names an unknown plan.
fn load_data(
    store: &Store,
    requested_selection: Option<Selection>,
) -> Result<Option<(ConfidenceData, Vec<Table>)>> {
    let overview = Overview::from_subjects(store, &ReportSubject::load_all_subjects(store, None)?)?;
    let requested_selection = requested_selection
        .filter(|(plan, _)| overview.plans.iter().any(|status| status.plan == *plan));
    let Some((plan, build)) =
        requested_selection.or_else(|| Some((overview.plans.first()?.plan.clone(), None)))
    else {
        return Ok(None);
    };
    let subject = ReportSubject::from_stored_plan(store, &plan, build.as_deref())?;
    let (status, trend) =
        (PlanStatus::from_subject(store, &subject)?, Trend::from_subject(store, &subject)?);
    let mut tables = build_tables(store, &status)?;
    tables.extend([
        tables::build_static_set_table(&trend).remove_columns(&["plan"]),
        tables::build_area_table(&overview),
    ]);
    Ok(Some((ConfidenceData { status, trend, overview }, tables)))
}

fn select_build(selection: Selection, context: &mut ScreenContext) {
    context.run_blocking_task(move |store| {
        let data = store.run_read_transaction(|| load_data(store, Some(selection.clone())))?;
        Ok(Event::Confidence(ConfidenceUpdate {
            selection: Some(selection),
            is_user_selection: true,
            data,
        }))
    });
}

impl ConfidenceData {
    /// Returns the index of the selected build in `trend.builds`, or `trend.builds.len()` if the
    /// build is absent.
    fn find_build_index(&self) -> usize {
        let builds = &self.trend.builds;
        builds
            .iter()
            .position(|point| Some(&point.build) == self.status.build.as_ref())
            .unwrap_or(builds.len())
    }

    /// Returns the next build if `is_next`, and otherwise the previous build.
    fn find_adjacent_build(&self, is_next: bool) -> Option<String> {
        let index = self.find_build_index().checked_add_signed(if is_next { 1 } else { -1 })?;
        self.trend.builds.get(index).map(|point| point.build.clone())
    }
}

impl ConfidenceScreen {
    pub fn apply_update(
        &mut self,
        ConfidenceUpdate { selection, is_user_selection, data }: ConfidenceUpdate,
    ) {
        if is_user_selection || selection == self.selection {
            let (data, tables) = data.unzip();
            (self.selection, self.data) = (selection, data);
            self.table_view.set_tables(tables.unwrap_or_default());
        }
    }
}

impl Screen for ConfidenceScreen {
    type Action = Action;
    const TITLE: &'static str = "Confidence";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys("h Left", Action::SelectBuild(false), "earlier", "Go to the previous build"),
        bind_keys("l Right", Action::SelectBuild(true), "later", "Go to the next build"),
        bind_keys("p", Action::SelectPlan, "plan", "Choose another plan"),
        bind_keys("Tab", Action::SwitchTable(true), "next table", "Show the next table"),
        bind_keys("Shift-Tab", Action::SwitchTable(false), "", "Show the previous table"),
        bind_keys("Enter", Action::Open, "open", "Open the sessions or the finding of the row"),
        bind_keys("d", Action::Compare, "diff", "Show what changed since the previous build"),
        bind_keys("Space", Action::ViewRow, "", "Show the full row"),
    ];

    fn is_enabled(&self, action: Action, _shared: &SharedState) -> bool {
        self.data.as_ref().is_some_and(|data| match action {
            Action::SelectBuild(is_next) => data.find_adjacent_build(is_next).is_some(),
            Action::Compare => data.find_adjacent_build(false).is_some(),
            Action::SelectPlan => data.overview.plans.len() > 1,
            Action::SwitchTable(_) => self.table_view.has_multiple_tables(),
            Action::Open | Action::ViewRow => true,
        })
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let Some(data) = &self.data else { return };
        let plan = data.status.plan.clone();
        match action {
            Action::SelectBuild(is_next) => {
                select_build((plan, data.find_adjacent_build(is_next)), context)
            }
            Action::SwitchTable(is_next) => self.table_view.switch_table(is_next),
            Action::Open => history::open_row(&self.table_view, Tab::Confidence, context),
            Action::ViewRow => history::view_row(&self.table_view, context),
            Action::Compare => {
                let Some((from_build, to_build)) =
                    data.find_adjacent_build(false).zip(data.status.build.clone())
                else {
                    return;
                };
                let page_id = PageId::Diff { from: from_build, to: to_build, plan: Some(plan) };
                context.run_blocking_task(|store| {
                    Ok(history::build_push_event(
                        Page::load_contents(store, page_id)?,
                        Tab::Confidence,
                    ))
                });
            }
            Action::SelectPlan => {
                let build_item = |status: &PlanStatus| {
                    let (plan, text) = (
                        status.plan.clone(),
                        format!("{}: {}", status.plan, format_state_counts(&status.count_states())),
                    );
                    MenuItem::new(text, |context| select_build((plan, None), context))
                        .with_tag(status.state, theme::get_cell_style(status.state))
                };
                context.open_dialog(Menu::new(
                    "Plans, worst first",
                    data.overview.plans.iter().map(build_item),
                ));
            }
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let Some(data @ ConfidenceData { status, trend, .. }) = &self.data else {
            let inner_area = draw_panel(frame, area, "Confidence", "");
            return draw_placeholder(
                frame,
                inner_area,
                "No evidence yet.\nEach tested build is shown here as a column.",
            );
        };
        let caveat = wrap_text(BOUND_CAVEAT, usize::from(area.width).saturating_sub(1));
        let bar_height = (area.height.saturating_sub(18) / 5).clamp(1, 4);
        // If `area.height` is below 18 rows, the chart height is reduced to leave space for the
        // table.
        let chart_height =
            if area.height < 18 { 4 } else { chart::compute_chart_height(bar_height) + 2 };
        let constraints = [
            Constraint::Length(chart_height),
            Constraint::Fill(1),
            Constraint::Length(caveat.len() as u16),
        ];
        let [top_area, middle_area, footer_area] = Layout::vertical(constraints).areas(area);
        let build = format_build_label(status.build.as_deref().unwrap_or_default());
        let title = Line::from(vec![
            Span::raw(format!(
                "{} on {}: ",
                shared.capabilities.escape_prose(&status.plan, 24),
                shared.capabilities.escape_prose(build, 16)
            )),
            Span::styled(status.state.to_string(), theme::get_cell_style(status.state)),
        ]);
        let inner_area = draw_panel(
            frame,
            top_area,
            title,
            Line::styled(format!("goal: {}", status.format_goal()), DIM),
        );
        chart::draw_chart(
            frame,
            inner_area,
            &trend.builds,
            data.find_build_index(),
            bar_height,
            shared.capabilities,
        );
        self.table_view.draw_selected_table(
            frame,
            middle_area,
            shared,
            "The plan has no partitions",
        );
        draw_lines(
            frame,
            footer_area,
            caveat.into_iter().map(|line| Line::styled(format!(" {line}"), DIM)),
        );
    }

    fn refresh_data(&mut self, context: &mut ScreenContext) {
        let session_selection = context
            .shared
            .session
            .as_ref()
            .map(|view| (view.info.plan.clone(), Some(view.info.build.clone())));
        let (selection, requested_selection) =
            (self.selection.clone(), self.selection.clone().or(session_selection));
        let load_update = move |store: &Store| {
            Ok(Event::Confidence(ConfidenceUpdate {
                selection,
                is_user_selection: false,
                data: store.run_read_transaction(|| load_data(store, requested_selection))?,
            }))
        };
        if self.data.is_none() {
            context.run_blocking_task(load_update)
        } else {
            context.run_background_task(load_update)
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.table_view.move_cursor(movement, context.shared);
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        Some(self.table_view.filter())
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        self.table_view.set_filter(filter);
    }
}
