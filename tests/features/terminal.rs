//! Runs the `sortie` binary in a pseudo-terminal, and emulates its screen.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use base64::Engine;
use bstr::ByteSlice;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

pub const ENTER: &str = "\r";
pub const TAB: &str = "\t";
pub const DOWN: &str = "\x1b[B";
pub const RIGHT: &str = "\x1b[C";
/// Esc in the kitty keyboard protocol. Unlike `\x1b`, it cannot be parsed as an Alt prefix.
pub const ESC: &str = "\x1b[27u";

/// The timeout of each wait. It is long enough to expire only in a failing test.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Variables that are unset so that a test cannot use the user's clipboard, editor or settings.
const USER_ENVIRONMENT_VARIABLES: [&str; 6] =
    ["DISPLAY", "WAYLAND_DISPLAY", "TMUX", "VISUAL", "EDITOR", "SORTIE_ASCII"];

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    input_writer: Box<dyn Write + Send>,
    output_receiver: Receiver<Vec<u8>>,
    parser: vt100::Parser,
    /// Every byte that the program has written.
    pub raw_output: Vec<u8>,
}

fn to_pty_size((column_count, row_count): (u16, u16)) -> PtySize {
    PtySize { rows: row_count, cols: column_count, ..PtySize::default() }
}

impl Terminal {
    /// Starts `command` in a pseudo-terminal. `size` is `(columns, rows)`.
    pub fn start(command: Command, size: (u16, u16)) -> Self {
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        command.get_current_dir().into_iter().for_each(|directory| builder.cwd(directory));
        USER_ENVIRONMENT_VARIABLES.iter().for_each(|name| builder.env_remove(name));
        builder.env("SSH_TTY", "/dev/pts/0");
        builder.env("TERM", "xterm-256color");
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => builder.env(name, value),
                None => builder.env_remove(name),
            }
        }
        let pty = native_pty_system().openpty(to_pty_size(size)).unwrap();
        let child = pty.slave.spawn_command(builder).unwrap();
        let (mut reader, (sender, output_receiver)) =
            (pty.master.try_clone_reader().unwrap(), channel());
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(byte_count @ 1..) = reader.read(&mut buffer) {
                _ = sender.send(buffer[..byte_count].to_vec());
            }
        });
        let (input_writer, parser) = (pty.master.take_writer().unwrap(), create_emulator(size));
        Self {
            child,
            master: pty.master,
            input_writer,
            output_receiver,
            parser,
            raw_output: Vec::new(),
        }
    }

    pub fn send_keys(&mut self, keys: &str) -> &mut Self {
        self.input_writer.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn paste_text(&mut self, text: &str) -> &mut Self {
        self.send_keys(&format!("\x1b[200~{text}\x1b[201~"))
    }

    pub fn resize(&mut self, size: (u16, u16)) -> &mut Self {
        self.parser = create_emulator(size);
        self.master.resize(to_pty_size(size)).unwrap();
        self
    }

    pub fn get_screen(&self) -> &vt100::Screen {
        self.parser.screen()
    }

    /// Returns the rows of the screen, without trailing spaces.
    pub fn get_screen_text(&self) -> String {
        let rows = self.get_screen().rows(0, u16::MAX);
        rows.map(|row| format!("{}\n", row.trim_end())).collect()
    }

    /// Reads output until a frame is complete and `predicate` is true. `description` is used in the
    /// panic message.
    #[track_caller]
    pub fn wait_until(
        &mut self,
        description: &str,
        predicate: impl Fn(&Self) -> bool,
    ) -> &mut Self {
        let deadline = Instant::now() + TIMEOUT;
        while self.is_mid_frame() || !predicate(self) {
            assert!(
                self.read_output(deadline),
                "the program exited while waiting for {description}:\n{}",
                self.get_screen_text()
            );
        }
        self
    }

    /// Waits until the screen contains `text`.
    #[track_caller]
    pub fn wait_for_text(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("`{text}` to appear"), |terminal| {
            terminal.get_screen_text().contains(text)
        })
    }

    /// Waits until the screen does not contain `text`.
    #[track_caller]
    pub fn wait_for_text_absent(&mut self, text: &str) -> &mut Self {
        self.wait_until(&format!("`{text}` to disappear"), |terminal| {
            !terminal.get_screen_text().contains(text)
        })
    }

    /// Returns the text of every OSC 52 clipboard sequence in `raw_output`.
    pub fn list_copied_texts(&self) -> Vec<String> {
        let payloads = self
            .raw_output
            .split_str("\x1b]52;c;")
            .skip(1)
            .filter_map(|sequence| Some(sequence.split_once_str("\x07")?.0));
        payloads
            .map(|payload| {
                String::from_utf8(base64::prelude::BASE64_STANDARD.decode(payload).unwrap())
                    .unwrap()
            })
            .collect()
    }

    /// Sends `keys`, and returns the next text that is copied to the clipboard.
    #[track_caller]
    pub fn copy_with_keys(&mut self, keys: &str) -> String {
        let previous_count = self.list_copied_texts().len();
        self.send_keys(keys)
            .wait_until("a clipboard copy", |terminal| {
                terminal.list_copied_texts().len() > previous_count
            })
            .list_copied_texts()
            .remove(previous_count)
    }

    pub fn get_pid(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    pub fn send_signal(&mut self, signal: rustix::process::Signal) -> &mut Self {
        let pid = rustix::process::Pid::from_raw(self.get_pid().try_into().unwrap()).unwrap();
        rustix::process::kill_process(pid, signal).unwrap();
        self
    }

    /// Waits for the program to exit, and returns its exit code.
    #[track_caller]
    pub fn wait_for_exit(&mut self) -> u32 {
        let deadline = Instant::now() + TIMEOUT;
        while self.read_output(deadline) {}
        self.child.wait().unwrap().exit_code()
    }

    /// Returns true if the terminal is in canonical mode on the main screen, with the cursor
    /// visible and bracketed paste off.
    pub fn is_restored(&self) -> bool {
        let modes = format!("{:?}", self.master.get_termios().unwrap().local_flags);
        let screen = self.get_screen();
        modes.contains("ICANON")
            && !screen.alternate_screen()
            && !screen.bracketed_paste()
            && !screen.hide_cursor()
    }

    /// Reads one chunk of output. Returns false at end of file, and panics after `deadline`.
    #[track_caller]
    fn read_output(&mut self, deadline: Instant) -> bool {
        match self.output_receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            Ok(bytes) => {
                self.parser.process(&bytes);
                self.raw_output.extend(bytes);
                true
            }
            Err(RecvTimeoutError::Disconnected) => false,
            Err(RecvTimeoutError::Timeout) => {
                panic!("timed out after {TIMEOUT:?}:\n{}", self.get_screen_text())
            }
        }
    }

    /// Returns true if `raw_output` ends inside a synchronized update. The TUI wraps each frame in
    /// a synchronized update.
    fn is_mid_frame(&self) -> bool {
        self.raw_output
            .rfind("\x1b[?2026")
            .is_some_and(|index| self.raw_output.get(index + 7) != Some(&b'l'))
    }
}

fn create_emulator((column_count, row_count): (u16, u16)) -> vt100::Parser {
    vt100::Parser::new(
        row_count.max(1).try_into().unwrap(),
        column_count.max(1).try_into().unwrap(),
        0,
    )
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            self.send_signal(rustix::process::Signal::KILL);
            _ = self.child.wait();
        }
    }
}
