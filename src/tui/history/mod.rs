//! The History screen: the list of sessions, and the pages that its rows link to.

mod forms;
mod pages;
mod table_view;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Line;

use super::Launch;
use super::engine::Command;
use super::event::Event;
use super::keys::{Binding, Movement, Tab, bind_keys};
use super::screen::{Screen, ScreenContext, SharedState};
use super::theme::BOLD;
use super::widgets::{
    Menu, MenuItem, TextFilter, TextViewer, build_entry_lines, compute_inner_area, draw_entries,
    draw_lines, draw_panel,
};
use crate::model::ids::{SessionId, shorten_id};
use crate::report::Link;
use pages::CASES_PER_PAGE;

pub(super) use pages::{Page, PageId, build_tables};
pub(super) use table_view::TableView;

/// A page loaded from the store, and the operation to apply to the page stack.
pub enum PageUpdate {
    /// Updates the current page. Ignored if the user has navigated to another page.
    Refresh(Page),
    /// Replaces the current page.
    Replace(Page),
    /// Pushes a page. Esc pops it and returns to the given tab.
    Push(Page, Tab),
}

struct StackEntry {
    page: Page,
    table_view: TableView,
    source_tab: Tab,
}

#[derive(Default)]
pub struct HistoryScreen {
    /// The session list, followed by the pages opened from it.
    page_stack: Vec<StackEntry>,
    /// The first session of a comparison, stored until the second session is selected.
    marked_session: Option<SessionId>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Open,
    Back,
    OpenOtherLink,
    ViewRow,
    SwitchTable(bool),
    PageCases(bool),
    FilterSessions,
    Compare,
    Comment,
    Review,
    Void,
    Resume,
    QueueCharter,
}

/// Opens the target of `link`. Esc returns to `source_tab`.
fn open_link(link: Link, source_tab: Tab, context: &mut ScreenContext) {
    context.run_blocking_task(move |store| {
        pages::resolve_link(store, link, |page| build_push_event(page, source_tab))
    });
}

/// Replaces the current page with the page `page_id`.
fn replace_page(page_id: PageId, context: &mut ScreenContext) {
    context.run_blocking_task(|store| {
        Ok(Event::History(PageUpdate::Replace(Page::load_contents(store, page_id)?)))
    });
}

/// Returns an event that pushes `page` and shows the History tab. Esc returns to `source_tab`.
pub(super) fn build_push_event(page: Page, source_tab: Tab) -> Event {
    Event::Batch(vec![
        Event::History(PageUpdate::Push(page, source_tab)),
        Event::ShowTab(Tab::History),
    ])
}

/// Opens the first link of the selected row, or shows the full row if it has no link.
pub(super) fn open_row(table_view: &TableView, source_tab: Tab, context: &mut ScreenContext) {
    match table_view.list_selected_links().into_iter().next() {
        Some(link) => open_link(link, source_tab, context),
        None => view_row(table_view, context),
    }
}

pub(super) fn view_row(table_view: &TableView, context: &mut ScreenContext) {
    let entries = table_view.build_selected_entries();
    if !entries.is_empty() {
        context.open_dialog(TextViewer::new("Full row", entries));
    }
}

impl HistoryScreen {
    pub fn apply_update(&mut self, update: PageUpdate) {
        let (mut page, previous_entry, source_tab) = match update {
            PageUpdate::Refresh(page) if self.get_page_id() != page.id => return,
            PageUpdate::Refresh(page) | PageUpdate::Replace(page) => {
                (page, self.page_stack.pop(), Tab::History)
            }
            PageUpdate::Push(page, source_tab) => (page, None, source_tab),
        };
        let (mut table_view, source_tab) = previous_entry
            .map_or((TableView::default(), source_tab), |entry| {
                (entry.table_view, entry.source_tab)
            });
        table_view.set_tables(std::mem::take(&mut page.tables));
        self.page_stack.push(StackEntry { page, table_view, source_tab });
    }

    fn get_page_id(&self) -> PageId {
        self.page_stack.last().map(|entry| entry.page.id.clone()).unwrap_or_default()
    }

    /// Returns the session of the current page, or else the session linked from the selected row.
    fn find_selected_session(&self) -> Option<SessionId> {
        let entry = self.page_stack.last()?;
        match &entry.page.id {
            PageId::Session(id, _) => Some(id.clone()),
            _ => entry.table_view.list_selected_links().into_iter().find_map(|link| match link {
                Link::Session(id) => Some(id),
                _ => None,
            }),
        }
    }

    fn mark_or_compare_session(&mut self, session: SessionId, context: &mut ScreenContext) {
        match self.marked_session.take() {
            Some(marked_session) if marked_session == session => {
                context.show_message("The mark is cleared")
            }
            Some(marked_session) => context.run_blocking_task(move |store| {
                Ok(build_push_event(
                    Page::load_contents(
                        store,
                        PageId::Diff {
                            from: marked_session.to_string(),
                            to: session.to_string(),
                            plan: None,
                        },
                    )?,
                    Tab::History,
                ))
            }),
            None => {
                context.show_message(format!(
                    "Session {} is marked: press d on the one to compare it with",
                    shorten_id(&session)
                ));
                self.marked_session = Some(session);
            }
        }
    }
}

impl Screen for HistoryScreen {
    type Action = Action;
    const TITLE: &'static str = "History";
    const KEYS: &'static [Binding<Action>] = &[
        bind_keys(
            "Enter",
            Action::Open,
            "open",
            "Open the row: its session, case, finding or build",
        ),
        bind_keys("Esc", Action::Back, "back", "Go back a page, or show every session again"),
        bind_keys("Tab l Right", Action::SwitchTable(true), "next table", "Show the next table"),
        bind_keys("Shift-Tab h Left", Action::SwitchTable(false), "", "Show the previous table"),
        bind_keys(
            "f",
            Action::FilterSessions,
            "choose",
            "Filter sessions by tester, plan, area, build, date or verdict",
        ),
        bind_keys("]", Action::PageCases(true), "more", "Show the session's next cases"),
        bind_keys("[", Action::PageCases(false), "", "Show the session's previous cases"),
        bind_keys("c", Action::Comment, "comment", "Comment on the session"),
        bind_keys("v", Action::Review, "reviewed", "Mark the session as reviewed or unreviewed"),
        bind_keys("d", Action::Compare, "diff", "Mark the session; on a second, show what changed"),
        bind_keys("o", Action::OpenOtherLink, "", "Open another link of the row"),
        bind_keys("Space", Action::ViewRow, "", "Show the full row"),
        bind_keys("V", Action::Void, "", "Void the session, or restore it"),
        bind_keys("r", Action::Resume, "", "Resume the session"),
        bind_keys("C", Action::QueueCharter, "", "Queue a charter for the testers"),
    ];

    fn is_enabled(&self, action: Action, _shared: &SharedState) -> bool {
        let Some(StackEntry { page, table_view, .. }) = self.page_stack.last() else {
            return false;
        };
        match action {
            Action::Open | Action::ViewRow => !table_view.build_selected_entries().is_empty(),
            Action::Back => page.id != PageId::default() && table_view.filter().text().is_empty(),
            Action::OpenOtherLink => table_view.list_selected_links().len() > 1,
            Action::SwitchTable(_) => table_view.has_multiple_tables(),
            Action::PageCases(true) => page.has_more_cases,
            Action::PageCases(false) => matches!(page.id, PageId::Session(_, 1..)),
            Action::FilterSessions | Action::QueueCharter => matches!(page.id, PageId::Sessions(_)),
            Action::Compare | Action::Comment | Action::Review | Action::Void | Action::Resume => {
                self.find_selected_session().is_some()
            }
        }
    }

    fn handle_action(&mut self, action: Action, context: &mut ScreenContext) {
        let (page_id, session) = (self.get_page_id(), self.find_selected_session());
        let Some(StackEntry { table_view, .. }) = self.page_stack.last_mut() else { return };
        match (action, page_id, session) {
            (Action::Open, ..) => open_row(table_view, Tab::History, context),
            (Action::Back, PageId::Sessions(_), _) => replace_page(PageId::default(), context),
            (Action::Back, ..) => match self.page_stack.pop().map(|entry| entry.source_tab) {
                Some(Tab::History) | None => self.refresh_data(context),
                Some(source_tab) => context.send_event(Event::ShowTab(source_tab)),
            },
            (Action::ViewRow, ..) => view_row(table_view, context),
            (Action::OpenOtherLink, ..) => {
                let build_item = |link: Link| {
                    MenuItem::new(pages::format_link(&link), |context| {
                        open_link(link, Tab::History, context)
                    })
                };
                context.open_dialog(Menu::new(
                    "Open",
                    table_view.list_selected_links().into_iter().map(build_item),
                ));
            }
            (Action::SwitchTable(is_next), ..) => table_view.switch_table(is_next),
            (Action::QueueCharter, ..) => context.open_dialog(forms::build_charter_form()),
            (Action::FilterSessions, PageId::Sessions(filter), _) => {
                context.open_dialog(forms::build_filter_form(&filter))
            }
            (Action::PageCases(is_next), PageId::Session(id, start_index), _) => {
                let start_index = if is_next {
                    start_index + CASES_PER_PAGE
                } else {
                    start_index.saturating_sub(CASES_PER_PAGE)
                };
                replace_page(PageId::Session(id, start_index), context);
            }
            (Action::Compare, _, Some(id)) => self.mark_or_compare_session(id, context),
            (Action::Comment, _, Some(id)) => context.open_dialog(forms::build_comment_form(id)),
            (Action::Review, _, Some(id)) => {
                context.run_blocking_task(move |store| forms::toggle_review(store, &id))
            }
            (Action::Void, _, Some(id)) => {
                context.run_blocking_task(|store| forms::open_void_form(store, id))
            }
            (Action::Resume, _, Some(id)) => {
                context.send_command(Command::Open(Launch::Resume(id)))
            }
            _ => {}
        }
    }

    fn draw_content(&self, frame: &mut Frame, area: Rect, shared: &SharedState) {
        let Some(StackEntry { page, table_view, .. }) = self.page_stack.last() else { return };
        let property_lines = build_entry_lines(
            &page.properties,
            compute_inner_area(area).width.into(),
            shared.capabilities,
        );
        let header_height = match (page.title.is_empty(), property_lines.len().min(99) as u16) {
            (true, _) => 0,
            (false, 0) => 1,
            (false, line_count) => (line_count + 2).min(area.height / 2),
        };
        let [top_area, table_area] =
            Layout::vertical([Constraint::Length(header_height), Constraint::Fill(1)]).areas(area);
        let title = shared
            .capabilities
            .escape_prose(&page.title, usize::from(area.width).saturating_sub(6));
        if property_lines.is_empty() {
            draw_lines(frame, top_area, [Line::styled(format!("  {title}"), BOLD)]);
        } else {
            let inner_area = draw_panel(frame, top_area, title, "");
            draw_entries(frame, inner_area, &page.properties, shared.capabilities);
        }
        let empty_message = match &page.id {
            PageId::Sessions(_) if page.id != PageId::default() => {
                "No session matches. f changes the filter."
            }
            PageId::Sessions(_) => {
                "No sessions yet.\nEach is listed here with its cases, notes and time."
            }
            PageId::Diff { .. } => "Nothing changed",
            _ => "Nothing was recorded",
        };
        table_view.draw_selected_table(frame, table_area, shared, empty_message);
    }

    fn refresh_data(&mut self, context: &mut ScreenContext) {
        let page_id = self.get_page_id();
        // A diff is not refreshed, because it may read two entire sessions.
        if matches!(page_id, PageId::Diff { .. }) {
            return;
        }
        let load_page = |store: &_| {
            Ok(Event::History(PageUpdate::Refresh(Page::load_contents(store, page_id)?)))
        };
        if self.page_stack.is_empty() {
            context.run_blocking_task(load_page)
        } else {
            context.run_background_task(load_page)
        }
    }

    fn move_cursor(&mut self, movement: Movement, context: &mut ScreenContext) {
        self.page_stack
            .last_mut()
            .into_iter()
            .for_each(|entry| entry.table_view.move_cursor(movement, context.shared));
    }

    fn get_filter(&self) -> Option<&TextFilter> {
        self.page_stack.last().map(|entry| entry.table_view.filter())
    }

    fn set_filter(&mut self, filter: TextFilter, _context: &mut ScreenContext) {
        if let Some(entry) = self.page_stack.last_mut() {
            entry.table_view.set_filter(filter);
        }
    }
}
