//! The thread that owns the open session. It executes commands and sends views of the session.

mod feedback;
mod view;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Launch;
use super::event::Event;
use crate::model::error::{Error, Result};
use crate::model::ids::{FindingId, SessionId, shorten_id};
use crate::model::observation::{Expected, Observation};
use crate::model::seed::Seed;
use crate::model::value::Value;
use crate::plan::Plan;
use crate::session::{Exploration, ManualSession, RunControl, Session};
use crate::store::{Note, Store};
use feedback::{build_answer_notice, build_session_screen_event, build_verdict_notice};
pub use view::SessionView;
use view::ViewContext;

/// The interval between views of a running session.
const VIEW_INTERVAL: Duration = Duration::from_millis(120);

/// A request to the engine thread. Most variants call one method of [`Session`].
pub enum Command {
    Open(Launch),
    /// Starts a successor session with the edited plan that the closure returns.
    ReplacePlan(Box<dyn FnOnce() -> Result<Plan> + Send>),
    RecordObservation(Observation),
    Undo,
    CorrectObservation(u64, Observation),
    SetExpectation(u64, Expected),
    PinPartition(Option<usize>),
    SetAutoCopy(bool),
    AddCase {
        field_index: usize,
        value: Value,
        seed: Option<Seed>,
    },
    /// Minimizes the latest failure of the given finding or, with `None`, the latest failure that
    /// is not minimized.
    Isolate(Option<FindingId>),
    StopIsolating,
    Recheck(FindingId),
    /// Ends the session, and saves the debrief note if there is one.
    Close(Option<Note>),
    /// Sends a new view of the session, after its findings have been edited.
    RefreshView,
    /// Pauses, resumes or stops a run.
    Signal(RunControl),
}

/// A handle to the engine thread.
pub struct Engine {
    commands: Sender<Command>,
    thread: JoinHandle<Option<SessionId>>,
}

impl Engine {
    pub fn spawn_thread(store_path: PathBuf, job_count: usize, events: Sender<Event>) -> Self {
        let (commands, receiver) = channel();
        let thread = std::thread::spawn(move || {
            EngineWorker {
                store_path,
                job_count,
                events,
                receiver,
                open_session: None,
                last_session_id: None,
            }
            .run_command_loop()
        });
        Self { commands, thread }
    }

    pub fn send_command(&self, command: Command) {
        _ = self.commands.send(command);
    }

    /// Waits for queued commands, stops any run, and returns the id of the last open session.
    pub fn join_thread(self) -> Result<Option<SessionId>> {
        drop(self.commands);
        self.thread.join().map_err(|_| Error::new("the session stopped on an internal error"))
    }
}

struct OpenSession {
    session: Session,
    view_context: ViewContext,
}

struct EngineWorker {
    store_path: PathBuf,
    job_count: usize,
    events: Sender<Event>,
    receiver: Receiver<Command>,
    open_session: Option<OpenSession>,
    /// The id of the most recently opened session.
    last_session_id: Option<SessionId>,
}

impl EngineWorker {
    fn run_command_loop(mut self) -> Option<SessionId> {
        let mut next_command = None;
        while let Some(command) = next_command.take().or_else(|| self.receiver.recv().ok()) {
            // A `Command::Signal` received outside a run is ignored, because its run has already
            // ended.
            if !matches!(command, Command::Signal(_)) {
                let result = self.execute_command(command).and_then(|feedback| {
                    Ok(Event::Batch(
                        [self.build_view_event()?].into_iter().chain(feedback).collect(),
                    )
                    .into())
                });
                _ = self.events.send(Event::TaskCompleted(result));
                next_command = self.run_session();
            }
        }
        self.last_session_id
    }

    fn build_view_event(&self) -> Result<Event> {
        self.open_session.as_ref().map_or(Ok(Event::Session(None)), |open_session| {
            open_session.view_context.build_view_event(&open_session.session)
        })
    }

    /// Executes `command`, and returns its feedback event, if any.
    fn execute_command(&mut self, command: Command) -> Result<Option<Event>> {
        let message = match command {
            Command::Open(launch) => return self.launch_session(launch).map(|()| None),
            Command::RefreshView | Command::Signal(_) => return Ok(None),
            Command::RecordObservation(observation) => {
                let record = self.get_manual_session()?.answer_current_case(observation)?;
                return build_answer_notice(self.require_session()?, record)
                    .map(|notice| Some(Event::ShowNotice(notice)));
            }
            Command::ReplacePlan(load_plan) => {
                let store = Store::open_or_create_store(&self.store_path)?;
                let session =
                    self.get_exploration()?.start_successor_session(store, load_plan()?)?;
                self.set_open_session(session, true);
                "Continuing with the edited plan; unchanged partitions keep their evidence".into()
            }
            Command::Undo => {
                self.get_manual_session()?.undo_verdict()?;
                "Undid the last verdict".into()
            }
            Command::CorrectObservation(case_index, observation) => {
                self.get_manual_session()?.correct_observation(case_index, observation)?;
                return self.report_verdict(case_index);
            }
            Command::SetExpectation(case_index, expected) => {
                self.get_manual_session()?.correct_expectation(case_index, expected)?;
                return self.report_verdict(case_index);
            }
            Command::PinPartition(partition_index) => {
                self.get_exploration()?.pin_partition(partition_index)?;
                let session = self.require_session()?;
                let pinned_name = session
                    .get_pinned_partition()
                    .map(|partition_index| &session.plan().partitions[partition_index].name);
                pinned_name.map_or("Cycling through all partitions".into(), |name| {
                    format!("Pinned to {name}")
                })
            }
            Command::SetAutoCopy(is_enabled) => {
                self.get_manual_session()?.set_auto_copy(is_enabled)?;
                if is_enabled {
                    "Each new case is copied automatically"
                } else {
                    "Cases are copied only on y"
                }
                .into()
            }
            Command::AddCase { field_index, value, seed } => {
                self.get_exploration()?.add_typed_case(field_index, value, seed)?;
                let message = seed.map_or("Added your value".into(), |seed| {
                    format!("Added the value of seed {seed}")
                });
                return Ok(Some(build_session_screen_event(message)));
            }
            Command::Isolate(finding_id) => {
                let case_index = self.get_exploration()?.start_minimization(finding_id.as_ref())?;
                return Ok(Some(build_session_screen_event(format!(
                    "Minimizing case {case_index}: record each attempt with the same keys"
                ))));
            }
            Command::Recheck(finding_id) => {
                self.get_exploration()?.recheck_finding(&finding_id)?;
                return Ok(Some(build_session_screen_event(
                    "If the case still fails, i minimizes it".into(),
                )));
            }
            Command::StopIsolating => {
                self.get_exploration()?.return_to_planned_cases()?;
                "Stopped minimizing; i starts again".into()
            }
            Command::Close(debrief) => {
                let session = self.require_session()?;
                debrief.iter().try_for_each(|note| session.store().save_note(note))?;
                session.close_session()?;
                let message = format!(
                    "Closed session {}: {}",
                    shorten_id(&session.info().id),
                    session.get_progress().verdicts
                );
                self.open_session = None;
                message
            }
        };
        Ok(Some(Event::from_message(message)))
    }

    fn require_session(&mut self) -> Result<&mut Session> {
        self.open_session
            .as_mut()
            .map(|open_session| &mut open_session.session)
            .ok_or_else(|| Error::new("no session is open"))
    }

    fn get_manual_session(&mut self) -> Result<ManualSession<'_>> {
        self.require_session()?.as_manual().ok_or_else(|| {
            Error::new("this command requires a manual session, but the plan has a target")
        })
    }

    fn get_exploration(&mut self) -> Result<Exploration<'_>> {
        let exploration = self.require_session()?.as_exploration();
        exploration.ok_or_else(|| {
            Error::new(
                "this command requires an exploratory session; this one runs a fixed list of cases",
            )
        })
    }

    fn report_verdict(&mut self, case_index: u64) -> Result<Option<Event>> {
        let session = self.require_session()?;
        Ok(Some(Event::ShowNotice(build_verdict_notice(
            &session.store().get_case(&session.info().id, case_index)?,
        ))))
    }

    fn launch_session(&mut self, launch: Launch) -> Result<()> {
        let session = match launch {
            Launch::Home => {
                self.open_session = None;
                return Ok(());
            }
            Launch::Start { plan, task, options } => Session::start_session(
                Store::open_or_create_store(&self.store_path)?,
                *plan,
                task,
                *options,
            )?,
            Launch::Resume(id) => {
                Session::resume_session(Store::open_store(&self.store_path)?, &id)?
            }
        };
        self.set_open_session(session, false);
        Ok(())
    }

    fn set_open_session(&mut self, session: Session, is_successor: bool) {
        let signal = if session.is_manual() { RunControl::Stop } else { RunControl::Continue };
        let view_context =
            ViewContext { plan: Arc::new(session.plan().clone()), is_successor, signal };
        self.last_session_id = Some(session.info().id.clone());
        self.open_session = Some(OpenSession { session, view_context });
    }

    /// Runs the open session against its target until it ends or is stopped. Returns the command
    /// that interrupted the run, if any.
    fn run_session(&mut self) -> Option<Command> {
        let OpenSession { session, view_context } = self
            .open_session
            .as_mut()
            .filter(|open_session| open_session.view_context.signal == RunControl::Continue)?;
        let send_view = |view_event: Result<Event>| {
            _ = self.events.send(view_event.unwrap_or_else(|error| Event::ShowNotice(error.into())))
        };
        let (mut interrupting_command, mut last_view_time) = (None, Instant::now());
        let result = session.run_session(self.job_count, |session| {
            let previous_signal = view_context.signal;
            match self.receiver.try_recv() {
                Ok(Command::Signal(signal)) => view_context.signal = signal,
                Ok(Command::RefreshView) => {
                    _ = self.events.send(Event::TaskCompleted(
                        view_context.build_view_event(session).map(Box::new),
                    ))
                }
                Ok(command) => {
                    (interrupting_command, view_context.signal) = (Some(command), RunControl::Stop)
                }
                Err(TryRecvError::Disconnected) => view_context.signal = RunControl::Stop,
                Err(TryRecvError::Empty) => {}
            }
            // A paused run only collects in-flight results, so views are sent less often.
            let interval = if view_context.signal == RunControl::Pause {
                VIEW_INTERVAL * 8
            } else {
                VIEW_INTERVAL
            };
            if view_context.signal != RunControl::Stop
                && (view_context.signal != previous_signal || last_view_time.elapsed() >= interval)
            {
                send_view(view_context.build_view_event(session));
                last_view_time = Instant::now();
            }
            view_context.signal
        });
        view_context.signal = RunControl::Stop;
        send_view(view_context.build_view_event(session));
        if let Err(error) = result {
            send_view(Err(error));
        }
        interrupting_command
    }
}
