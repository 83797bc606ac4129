//! The event loop, which executes effects and draws frames. It blocks only to receive an event.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use super::app::App;
use super::clipboard::Clipboard;
use super::engine::Engine;
use super::event::{Effect, Event, StoreTask};
use super::terminal::{self, Terminal};
use super::theme::TerminalCapabilities;
use super::{Launch, chrome};
use crate::model::error::{Error, Result};
use crate::model::ids::SessionId;
use crate::platform;
use crate::store::Store;

/// The maximum delay before a signal is detected.
const TICK_INTERVAL: Duration = Duration::from_millis(400);
/// The interval between checks for store writes by other processes.
const STORE_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The maximum time by which queued events delay a frame.
const MAX_FRAME_DELAY: Duration = Duration::from_millis(8);

/// Runs the interface until the user quits. Returns the id of the last open session.
pub fn run_interface(
    store_path: &Path,
    launch: Launch,
    job_count: usize,
) -> Result<Option<SessionId>> {
    let interrupt_flag = platform::install_interrupt_handler()?;
    let (events, receiver) = channel();
    let (app, launch_effect) = App::new(
        launch,
        TerminalCapabilities::from_environment(),
        std::env::current_dir()?,
        Instant::now(),
    );
    let mut runtime = Runtime {
        terminal: Terminal::acquire_terminal(events.clone())?,
        engine: Engine::spawn_thread(store_path.to_owned(), job_count, events.clone()),
        reader: StoreWorker::spawn_thread(store_path, events.clone(), |result| {
            result.unwrap_or_else(|error| Event::ShowNotice(error.into()))
        }),
        writer: StoreWorker::spawn_thread(store_path, events.clone(), |result| {
            Event::TaskCompleted(result.map(Box::new))
        }),
        clipboard: Clipboard::spawn_thread(events.clone()),
        watcher: StoreWatcher::new(store_path),
        events,
        app,
    };
    let loop_result = runtime
        .execute_effect(launch_effect)
        .and_then(|_| runtime.run_event_loop(&receiver, interrupt_flag));
    let Runtime { terminal, engine, writer, clipboard, .. } = runtime;
    // Restores the terminal before waiting for pending writes and the target's teardown.
    drop(terminal);
    writer.join_thread();
    let engine_result = engine.join_thread();
    clipboard.wait_for_shutdown();
    loop_result?;
    let late_error = receiver.try_iter().find_map(|event| {
        if let Event::TaskCompleted(Err(error)) = event { Some(error) } else { None }
    });
    late_error.map_or(engine_result, Err)
}

struct Runtime {
    app: App,
    terminal: Terminal,
    engine: Engine,
    reader: StoreWorker,
    writer: StoreWorker,
    clipboard: Clipboard,
    watcher: StoreWatcher,
    events: Sender<Event>,
}

impl Runtime {
    fn run_event_loop(
        &mut self,
        receiver: &Receiver<Event>,
        interrupt_flag: &AtomicBool,
    ) -> Result<()> {
        loop {
            let first_event = receiver.recv_timeout(TICK_INTERVAL).ok();
            let now = Instant::now();
            // Detects a hangup that sent no signal: stdin is no longer a terminal.
            let should_exit = interrupt_flag.load(Ordering::Relaxed)
                || first_event.is_none() && !std::io::stdin().is_terminal();
            let has_store_changed = self.reader.is_idle() && self.watcher.has_changed(now);
            let polled_events = [
                Some(Event::Clock(now)),
                first_event,
                should_exit.then_some(Event::Interrupt),
                has_store_changed.then_some(Event::StoreChanged),
            ];
            let queued_events = std::iter::from_fn(|| {
                (now.elapsed() < MAX_FRAME_DELAY).then(|| receiver.try_recv().ok()).flatten()
            });
            for event in polled_events.into_iter().flatten().chain(queued_events) {
                for effect in self.app.apply_event(event) {
                    if !self.execute_effect(effect)? {
                        return Ok(());
                    }
                }
            }
            if !self.terminal.is_acquired() {
                return Err(Error::new("the interface stopped on an internal error")
                    .with_help("`sortie resume` continues the session"));
            }
            if std::mem::take(&mut self.app.needs_redraw) {
                self.terminal.draw_frame(|frame| chrome::draw_frame(frame, &self.app))?;
            }
        }
    }

    /// Executes or dispatches `effect`. Returns false if the interface must exit.
    fn execute_effect(&mut self, effect: Effect) -> Result<bool> {
        match effect {
            Effect::Engine(command) => self.engine.send_command(command),
            Effect::RunInBackground(task) => self.reader.send_task(task),
            Effect::RunBlocking(task) => self.writer.send_task(task),
            Effect::Copy { label, text } => self.clipboard.copy_text(label, text),
            Effect::WriteToTerminal(sequence) => self.terminal.write_sequence(&sequence)?,
            Effect::Edit { text, extension } => {
                let edit_result = self.terminal.run_with_restored_terminal(|| {
                    terminal::edit_text_in_external_editor(&text, extension)
                })?;
                _ = self.events.send(Event::TaskCompleted(
                    edit_result.map(|text| Event::TextEdited(text).into()),
                ));
            }
            Effect::Suspend => {
                self.terminal.run_with_restored_terminal(platform::suspend_process)??
            }
            Effect::Redraw => self.terminal.clear_screen()?,
            Effect::Quit => return Ok(false),
            Effect::Fail(error) => return Err(error),
        }
        Ok(true)
    }
}

/// A thread that runs store tasks in FIFO order.
struct StoreWorker {
    queue: Sender<StoreTask>,
    pending_task_count: Arc<AtomicUsize>,
    thread: JoinHandle<()>,
}

impl StoreWorker {
    fn spawn_thread(
        path: &Path,
        events: Sender<Event>,
        to_event: fn(Result<Event>) -> Event,
    ) -> Self {
        let (queue, receiver) = channel::<StoreTask>();
        let pending_task_count = Arc::new(AtomicUsize::new(0));
        let (path, thread_pending_count) = (path.to_owned(), pending_task_count.clone());
        let thread = std::thread::spawn(move || {
            let mut cached_store: Option<Store> = None;
            for task in receiver {
                // An empty in-memory store is used until the first session creates the file.
                let store =
                    cached_store.take().filter(|store| store.path().is_some() || !path.exists());
                let store = store.map_or_else(|| Store::open_store(&path), Ok);
                _ = events.send(to_event(store.and_then(|store| task(cached_store.insert(store)))));
                thread_pending_count.fetch_sub(1, Ordering::Relaxed);
            }
        });
        Self { queue, pending_task_count, thread }
    }

    fn send_task(&self, task: StoreTask) {
        self.pending_task_count.fetch_add(1, Ordering::Relaxed);
        _ = self.queue.send(task);
    }

    fn is_idle(&self) -> bool {
        self.pending_task_count.load(Ordering::Relaxed) == 0
    }

    fn join_thread(self) {
        drop(self.queue);
        _ = self.thread.join();
    }
}

/// Detects commits by any process from the modification time of the store's write-ahead log.
struct StoreWatcher {
    wal_path: PathBuf,
    last_poll_time: Instant,
    modification_time: Option<SystemTime>,
}

impl StoreWatcher {
    fn new(store_path: &Path) -> Self {
        let mut wal_path = store_path.as_os_str().to_owned();
        wal_path.push("-wal");
        Self { wal_path: wal_path.into(), last_poll_time: Instant::now(), modification_time: None }
    }

    fn has_changed(&mut self, now: Instant) -> bool {
        if now - self.last_poll_time < STORE_POLL_INTERVAL {
            return false;
        }
        self.last_poll_time = now;
        let modification_time =
            self.wal_path.metadata().and_then(|metadata| metadata.modified()).ok();
        std::mem::replace(&mut self.modification_time, modification_time) != modification_time
    }
}
