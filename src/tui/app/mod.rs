//! The application state of the terminal interface, and its transition for each event.

mod input;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ratatui::layout::Rect;

use super::engine::{Command, SessionView};
use super::event::{Effect, Event, Notice, UserInput};
use super::keys::Tab;
use super::screen::{Pane, Request, ScreenContext, SharedState};
use super::theme::TerminalCapabilities;
use super::timer::Timer;
use super::widgets::Editor;
use super::{
    Launch, chrome, confidence, decode, findings, generate, history, home, notes, session,
};
use crate::model::error::Result;
use crate::model::session::Activity;

/// The state of every screen, which is retained while another screen is active.
#[derive(Default)]
struct Screens {
    home: home::HomeScreen,
    manual: session::ManualScreen,
    run: session::RunScreen,
    generate: generate::GenerateScreen,
    decode: decode::DecodeScreen,
    findings: findings::FindingsScreen,
    history: history::HistoryScreen,
    confidence: confidence::ConfidenceScreen,
}

/// Borrows the screen of the active tab. The tokens after the semicolon are `&` or `&mut`.
macro_rules! select_screen {
    ($app:ident; $($borrow:tt)+) => {
        match ($app.tab, &$app.shared.session) {
            (Tab::Session, None) => $($borrow)+ $app.screens.home as $($borrow)+ dyn Pane,
            (Tab::Session, Some(view)) if view.is_manual() => $($borrow)+ $app.screens.manual,
            (Tab::Session, Some(_)) => $($borrow)+ $app.screens.run,
            (Tab::Generate, _) => $($borrow)+ $app.screens.generate,
            (Tab::Decode, _) => $($borrow)+ $app.screens.decode,
            (Tab::Findings, _) => $($borrow)+ $app.screens.findings,
            (Tab::History, _) => $($borrow)+ $app.screens.history,
            (Tab::Confidence, _) => $($borrow)+ $app.screens.confidence,
        }
    };
}

pub struct App {
    pub shared: SharedState,
    pub tab: Tab,
    pub dialogs: Vec<Box<dyn Pane + Send>>,
    /// The editor of the focused pane's filter, while the filter is being edited.
    pub filter_editor: Option<Editor>,
    pub notice: Option<Notice>,
    pub copy_notice: Option<Notice>,
    /// True until the `Launch` from the command line has been opened.
    pub is_launching: bool,
    /// True if the state has changed since the last frame.
    pub needs_redraw: bool,
    screens: Screens,
    /// The number of blocking tasks in progress. Input is queued until the count is zero, so that
    /// each key is handled after the effects of the previous key.
    pending_task_count: usize,
    /// The time of the last `Event::Clock`. `last_idle_time` is the last such time at which no task
    /// was pending.
    now: Instant,
    last_idle_time: Instant,
    type_ahead: VecDeque<UserInput>,
    /// The index of the dialog to close when all pending tasks have succeeded.
    closing_dialog_index: Option<usize>,
    events: Vec<Event>,
    effects: Vec<Effect>,
}

impl App {
    /// Returns the initial state, and the effect that opens `launch`.
    pub fn new(
        launch: Launch,
        capabilities: TerminalCapabilities,
        directory: PathBuf,
        now: Instant,
    ) -> (Self, Effect) {
        let (body, timer) = (Rect::default(), Timer::new(now));
        let app = Self {
            shared: SharedState {
                capabilities,
                body,
                directory,
                session: None,
                notes: Vec::new(),
                timer,
            },
            tab: Tab::Session,
            dialogs: Vec::new(),
            filter_editor: None,
            notice: None,
            copy_notice: None,
            is_launching: true,
            needs_redraw: true,
            screens: Screens::default(),
            pending_task_count: 1,
            now,
            last_idle_time: now,
            type_ahead: VecDeque::new(),
            closing_dialog_index: None,
            events: Vec::new(),
            effects: Vec::new(),
        };
        (app, Effect::Engine(Command::Open(launch)))
    }

    /// Applies `event` to the state, and returns the effects to execute.
    pub fn apply_event(&mut self, event: Event) -> Vec<Effect> {
        self.handle_event(event);
        while !self.is_waiting()
            && !self.effects.iter().any(|effect| matches!(effect, Effect::Quit))
        {
            let Some(input) = self.type_ahead.pop_front() else { break };
            self.handle_input(input);
            self.handle_queued_events();
        }
        self.pending_task_count +=
            self.effects.iter().filter(|effect| is_blocking_effect(effect)).count();
        std::mem::take(&mut self.effects)
    }

    /// Returns true if tasks have blocked input for more than 500 ms.
    pub fn is_slow(&self) -> bool {
        self.is_waiting() && self.now - self.last_idle_time > Duration::from_millis(500)
    }

    fn is_waiting(&self) -> bool {
        self.pending_task_count > 0 || self.effects.iter().any(is_blocking_effect)
    }

    pub fn get_active_screen(&self) -> &dyn Pane {
        select_screen!(self; &)
    }

    /// Returns the topmost dialog, or the active screen if no dialog is open.
    pub fn get_focused_pane(&self) -> &dyn Pane {
        self.dialogs.last().map_or_else(|| self.get_active_screen(), |dialog| &**dialog)
    }

    fn handle_event(&mut self, event: Event) {
        self.needs_redraw |= !matches!(event, Event::Clock(_));
        match event {
            Event::Input(input) => self.queue_input(input),
            Event::Resize(size) => self.shared.body = chrome::compute_body_area(size.into()),
            Event::Clock(now) => self.advance_clock(now),
            Event::Interrupt => self.request_exit(),
            Event::StoreChanged => self.refresh_screen(),
            Event::TaskCompleted(result) => self.complete_task(result),
            Event::Batch(events) => self.events.extend(events),
            Event::Session(view) => self.set_session(view),
            Event::Notes(notes) => self.shared.notes = notes,
            Event::FindingsChanged => {
                self.refresh_screen();
                self.effects.push(Effect::Engine(Command::RefreshView));
            }
            Event::StoredValuePasted(text) => self.with_screens(|screens, context| {
                _ = screens.manual.handle_request(Request::Paste(text), context)
            }),
            Event::Copy { label, text } => self.effects.push(Effect::Copy { label, text }),
            Event::Copied(notice) => self.copy_notice = Some(notice),
            Event::WriteToTerminal(sequence) => {
                self.effects.push(Effect::WriteToTerminal(sequence))
            }
            Event::TextEdited(text) => {
                _ = self.send_request_to_focused_pane(Request::EditedText(text))
            }
            Event::ShowNotice(notice) => self.notice = Some(notice),
            Event::ShowTab(tab) => self.show_tab(tab),
            Event::OpenDialog(dialog) => {
                self.filter_editor = None;
                self.dialogs.push(dialog);
            }
            Event::CloseDialog => _ = self.dialogs.pop(),
            Event::CloseDialogOnSuccess if self.is_waiting() => {
                self.closing_dialog_index = self.dialogs.len().checked_sub(1)
            }
            Event::CloseDialogOnSuccess => _ = self.dialogs.pop(),
            Event::Timer(command) => self.shared.timer.apply_command(command),
            Event::Inspect(value) => {
                self.with_screens(|screens, context| screens.decode.inspect_value(value, context));
                self.show_tab(Tab::Decode);
            }
            Event::Home(data) => self.screens.home.set_data(data),
            Event::Generate(message) => self
                .with_screens(|screens, context| screens.generate.handle_message(message, context)),
            Event::Decode(message) => self
                .with_screens(|screens, context| screens.decode.handle_message(message, context)),
            Event::Findings(data) => self.screens.findings.apply_update(data),
            Event::History(data) => self.screens.history.apply_update(data),
            Event::Confidence(data) => self.screens.confidence.apply_update(data),
        }
        self.handle_queued_events();
    }

    fn handle_queued_events(&mut self) {
        std::mem::take(&mut self.events).into_iter().for_each(|event| self.handle_event(event));
    }

    fn with_screens<T>(
        &mut self,
        run_operation: impl FnOnce(&mut Screens, &mut ScreenContext) -> T,
    ) -> T {
        let mut context = ScreenContext {
            shared: &self.shared,
            events: &mut self.events,
            effects: &mut self.effects,
        };
        run_operation(&mut self.screens, &mut context)
    }

    fn with_focused_pane<T>(
        &mut self,
        run_operation: impl FnOnce(&mut dyn Pane, &mut ScreenContext) -> T,
    ) -> T {
        let mut context = ScreenContext {
            shared: &self.shared,
            events: &mut self.events,
            effects: &mut self.effects,
        };
        match self.dialogs.last_mut() {
            Some(dialog) => run_operation(&mut **dialog, &mut context),
            None => run_operation(select_screen!(self; &mut), &mut context),
        }
    }

    fn send_request_to_focused_pane(&mut self, request: Request) -> bool {
        self.with_focused_pane(|pane, context| pane.handle_request(request, context))
    }

    fn show_tab(&mut self, tab: Tab) {
        (self.tab, self.filter_editor, self.closing_dialog_index) = (tab, None, None);
        self.dialogs.clear();
        self.refresh_screen();
    }

    fn refresh_screen(&mut self) {
        let mut context = ScreenContext {
            shared: &self.shared,
            events: &mut self.events,
            effects: &mut self.effects,
        };
        select_screen!(self; &mut).handle_request(Request::Refresh, &mut context);
        notes::load_notes(&mut context);
    }

    fn complete_task(&mut self, result: Result<Box<Event>>) {
        self.pending_task_count = self.pending_task_count.saturating_sub(1);
        let was_launching = std::mem::take(&mut self.is_launching);
        match result {
            Err(error) if was_launching => self.effects.push(Effect::Fail(error)),
            Err(error) => {
                self.drop_type_ahead();
                (self.closing_dialog_index, self.notice) = (None, Some(error.into()));
            }
            Ok(event) => {
                if let Some(index) =
                    self.closing_dialog_index.take_if(|_| self.pending_task_count == 0)
                {
                    self.dialogs.truncate(index);
                }
                self.handle_event(*event);
            }
        }
    }

    fn set_session(&mut self, view: Option<Box<SessionView>>) {
        let get_id =
            |view: &Option<Box<SessionView>>| view.as_ref().map(|view| view.info.id.clone());
        let is_same_session = view.is_some() && get_id(&view) == get_id(&self.shared.session);
        if !is_same_session {
            self.save_time();
            self.shared.timer.reset_session_time(view.as_deref());
            self.shared.notes.clear();
        }
        self.shared.session = view;
        self.with_screens(|screens, context| screens.manual.sync_current_case(context));
        if !is_same_session {
            self.show_tab(Tab::Session);
        }
    }

    /// Returns the activity to which the time since the last key press is attributed.
    fn classify_activity(&self) -> Activity {
        match (self.tab, &self.shared.session) {
            (Tab::Decode | Tab::Findings, _) => Activity::Investigating,
            (Tab::Generate, _) | (_, None) => Activity::Setup,
            (_, Some(view)) => view.classify_activity(),
        }
    }

    fn advance_clock(&mut self, now: Instant) {
        let previous_display_state = (self.shared.timer.compute_display(), self.is_slow());
        self.shared.timer.set_clock(now);
        (self.now, self.last_idle_time) =
            (now, if self.is_waiting() { self.last_idle_time } else { now });
        self.needs_redraw |=
            (self.shared.timer.compute_display(), self.is_slow()) != previous_display_state;
        if self.shared.timer.is_save_due() {
            self.save_time();
        }
    }

    fn save_time(&mut self) {
        if let Some((view, time)) =
            self.shared.session.as_ref().zip(self.shared.timer.take_unsaved_time())
        {
            let id = view.info.id.clone();
            self.with_screens(|_, context| {
                context.run_blocking_task(move |store| {
                    store.set_time(&id, time).map(|()| Event::StoreChanged)
                })
            });
        }
    }

    fn request_exit(&mut self) {
        while !self.dialogs.is_empty() {
            // The dialog at `closing_dialog_index` has already submitted its text.
            if self.closing_dialog_index != Some(self.dialogs.len() - 1) {
                self.send_request_to_focused_pane(Request::SaveBeforeExit);
            }
            self.dialogs.pop();
        }
        self.shared.timer.record_elapsed_time(self.classify_activity());
        self.save_time();
        self.effects.push(Effect::Quit);
    }
}

fn is_blocking_effect(effect: &Effect) -> bool {
    match effect {
        Effect::Engine(command) => !matches!(command, Command::Signal(_)),
        effect => matches!(effect, Effect::RunBlocking(_) | Effect::Edit { .. }),
    }
}
