//! Enables raw mode, reads terminal input, and restores the terminal on every exit path.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Once};
use std::thread::JoinHandle;
use std::time::Duration;

use crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, KeyEventKind};
use crossterm::style::Print;
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::Frame;
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Size;

use super::event::{Event, UserInput};
use crate::model::error::{Error, Result};
use crate::platform::{DEFAULT_EDITOR, build_editor_command};
use crate::textfile;

/// ECMA-48's BDSM. In explicit mode a terminal does not reorder right-to-left text across borders.
const EXPLICIT_BIDI: &str = "\x1b[8l";
const IMPLICIT_BIDI: &str = "\x1b[8h";

/// The maximum time before the input thread detects a stop request. crossterm sleeps for whole
/// milliseconds and busy-waits for the remainder, so the timeout is just above a whole number of
/// milliseconds.
const INPUT_POLL_TIMEOUT: Duration = Duration::from_micros(250_050);

static IS_ACQUIRED: AtomicBool = AtomicBool::new(false);

type RatatuiTerminal = ratatui::Terminal<CrosstermBackend<FrameBuffer>>;

/// The terminal, in raw mode on its alternate screen until the `Terminal` is dropped.
pub struct Terminal {
    inner: RatatuiTerminal,
    events: Sender<Event>,
    reader: Option<InputReader>,
}

impl Terminal {
    /// Acquires the terminal, and sends its input to `events`. No query is sent to the terminal.
    pub fn acquire_terminal(events: Sender<Event>) -> Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let previous_hook = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic_info| {
                restore_terminal();
                previous_hook(panic_info);
            }));
        });
        let mut terminal = Self { inner: create_ratatui_terminal()?, events, reader: None };
        terminal.enter_raw_mode()?;
        Ok(terminal)
    }

    /// Returns false after a panic on any thread, which restores the terminal.
    pub fn is_acquired(&self) -> bool {
        IS_ACQUIRED.load(Ordering::Relaxed)
    }

    pub fn draw_frame(&mut self, draw_widgets: impl FnOnce(&mut Frame)) -> Result<()> {
        queue!(self.inner.backend_mut(), BeginSynchronizedUpdate)?;
        self.inner.draw(draw_widgets)?;
        Ok(execute!(self.inner.backend_mut(), EndSynchronizedUpdate)?)
    }

    pub fn write_sequence(&mut self, sequence: &str) -> Result<()> {
        Ok(execute!(io::stdout(), Print(sequence))?)
    }

    /// Clears the screen and the diff buffer, so that the next frame is drawn in full.
    pub fn clear_screen(&mut self) -> Result<()> {
        self.inner = create_ratatui_terminal()?;
        execute!(io::stdout(), Clear(ClearType::All))?;
        _ = self.events.send(Event::Resize(self.inner.size()?));
        Ok(())
    }

    /// Restores the terminal while `run_operation` runs, and then acquires the terminal again.
    pub fn run_with_restored_terminal<T>(
        &mut self,
        run_operation: impl FnOnce() -> T,
    ) -> Result<T> {
        if let Some(reader) = self.reader.take() {
            reader.stop_flag.store(true, Ordering::Relaxed);
            _ = reader.thread.join();
        }
        restore_terminal();
        let result = run_operation();
        self.enter_raw_mode()?;
        Ok(result)
    }

    fn enter_raw_mode(&mut self) -> Result<()> {
        IS_ACQUIRED.store(true, Ordering::Relaxed);
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Print(EXPLICIT_BIDI))?;
        // The first poll installs the resize handler, which must happen before the size is read.
        event::poll(Duration::ZERO)?;
        self.clear_screen()?;
        self.reader = Some(InputReader::spawn_thread(self.events.clone()));
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(reader) = &self.reader {
            reader.stop_flag.store(true, Ordering::Relaxed);
        }
        restore_terminal();
    }
}

fn create_ratatui_terminal() -> Result<RatatuiTerminal> {
    Ok(ratatui::Terminal::new(CrosstermBackend::new(FrameBuffer(Vec::new())))?)
}

/// Buffers one frame for standard output. Write errors are ignored, because they indicate a hangup,
/// which terminates the interface.
struct FrameBuffer(Vec<u8>);

impl Write for FrameBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        _ = stdout.write_all(&std::mem::take(&mut self.0)).and_then(|()| stdout.flush());
        Ok(())
    }
}

/// Restores the terminal if it is acquired. Errors are ignored, because a terminal that has hung up
/// cannot be restored.
fn restore_terminal() {
    if IS_ACQUIRED.swap(false, Ordering::Relaxed) {
        _ = execute!(
            io::stdout(),
            EndSynchronizedUpdate,
            Print(IMPLICIT_BIDI),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = terminal::disable_raw_mode();
    }
}

/// The thread that reads the keyboard.
struct InputReader {
    stop_flag: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl InputReader {
    fn spawn_thread(events: Sender<Event>) -> Self {
        let stop_flag = Arc::new(AtomicBool::new(false));
        let thread_stop_flag = stop_flag.clone();
        let thread = std::thread::spawn(move || {
            while !thread_stop_flag.load(Ordering::Relaxed) {
                match poll_event() {
                    Ok(event) => event.into_iter().for_each(|event| _ = events.send(event)),
                    Err(_) => {
                        _ = events.send(Event::Interrupt);
                        return;
                    }
                }
            }
        });
        Self { stop_flag, thread }
    }
}

fn poll_event() -> io::Result<Option<Event>> {
    if !event::poll(INPUT_POLL_TIMEOUT)? {
        return Ok(None);
    }
    Ok(match event::read()? {
        event::Event::Key(key) if key.kind != KeyEventKind::Release => {
            Some(Event::Input(UserInput::Key(key.into())))
        }
        event::Event::Paste(text) => {
            // Terminals paste a line break as a carriage return.
            Some(Event::Input(UserInput::Paste(textfile::normalize_line_endings(&text))))
        }
        event::Event::Resize(width, height) => Some(Event::Resize(Size { width, height })),
        _ => None,
    })
}

/// Opens `text` in `$VISUAL` or `$EDITOR`, in a file with `extension`, and returns the result.
pub fn edit_text_in_external_editor(text: &str, extension: &str) -> Result<String> {
    let mut editors = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor =
        editors.find(|editor| !editor.trim().is_empty()).unwrap_or_else(|| DEFAULT_EDITOR.into());
    let mut file =
        tempfile::Builder::new().prefix("sortie-").suffix(&format!(".{extension}")).tempfile()?;
    file.write_all(text.as_bytes())?;
    let status = build_editor_command(&editor, file.path()).status()?;
    if !status.success() {
        return Err(Error::new(format!(
            "`{editor}` ended with {status}, so the text is unchanged"
        )));
    }
    textfile::read_text(file.path())
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// The environment variable that is set in the child test process that runs on the
    /// pseudo-terminal.
    const CHILD_VARIABLE: &str = "SORTIE_TEST_INSIDE";

    fn panic_with_acquired_terminal() {
        let mut terminal = Terminal::acquire_terminal(std::sync::mpsc::channel().0).unwrap();
        terminal.draw_frame(|frame| frame.render_widget("a frame", frame.area())).unwrap();
        assert!(terminal::is_raw_mode_enabled().unwrap());
        assert!(std::thread::spawn(|| panic!("the panic message")).join().is_err());
        assert!(!terminal.is_acquired());
        // Dropping `terminal` would also restore it, and mask a defect in the panic hook.
        std::mem::forget(terminal);
    }

    #[test]
    fn a_panic_on_any_thread_restores_the_terminal_before_its_message_is_printed() {
        if std::env::var_os(CHILD_VARIABLE).is_some() {
            return panic_with_acquired_terminal();
        }
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["--nocapture", "a_panic_on_any_thread_restores_the_terminal"]);
        command.env(CHILD_VARIABLE, "1");
        command.env("RUST_BACKTRACE", "0");
        let pty = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut child = pty.slave.spawn_command(command).unwrap();
        drop(pty.slave);
        let mut output = Vec::new();
        pty.master.try_clone_reader().unwrap().read_to_end(&mut output).unwrap();

        let mut parser = vt100::Parser::default();
        parser.process(&output);
        let (screen, text) = (parser.screen(), parser.screen().contents());
        assert!(child.wait().unwrap().success(), "{text}");
        assert!(text.contains("the panic message") && !text.contains("a frame"), "{text}");
        assert!(!screen.alternate_screen() && !screen.bracketed_paste() && !screen.hide_cursor());
        assert!(format!("{:?}", pty.master.get_termios().unwrap().local_flags).contains("ICANON"));
    }
}
