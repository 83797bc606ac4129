//! Copies text by the most reliable available method, and reports which method was used.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;

use super::event::{Event, Notice};
use super::theme::{SUCCESS, WARNING};

/// The maximum length, in bytes, of an OSC 52 sequence that terminals accept without truncation.
const SAFE_SEQUENCE_BYTES: usize = 4096;

/// The maximum time that an unresponsive clipboard delays the exit.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns `bytes` as clipboard text, or the reason why they cannot be pasted.
pub fn to_pastable_text(bytes: &[u8]) -> Result<&str, &'static str> {
    match std::str::from_utf8(bytes) {
        Ok("") => Err("the value is empty, so leave the field blank"),
        Ok(text) if text.contains('\0') => Err("a value that contains NUL cannot be pasted"),
        Ok(text) => Ok(text),
        Err(_) => Err("ill-formed UTF-8 cannot be pasted"),
    }
}

/// A thread that copies text. It keeps the system clipboard open, because an X11 selection is lost
/// when its owner exits.
pub struct Clipboard {
    queue: Sender<(String, String)>,
    /// Disconnected when the clipboard thread exits.
    exit_receiver: Receiver<()>,
}

impl Clipboard {
    pub fn spawn_thread(events: Sender<Event>) -> Self {
        let (queue, requests) = channel::<(String, String)>();
        let (exit_sender, exit_receiver) = channel();
        std::thread::spawn(move || {
            let mut system_clipboard = None;
            for (label, text) in requests {
                let notice = if copy_text_to_system_clipboard(&mut system_clipboard, &text) {
                    Notice::new(SUCCESS, format!("Copied {label} to the system clipboard"))
                } else if copy_text_through_tmux(&text) {
                    Notice::new(SUCCESS, format!("Copied {label} through tmux"))
                } else {
                    let sequence = format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(&text));
                    let message = format!("Copied {label} through the terminal (OSC 52)");
                    let is_long = sequence.len() > SAFE_SEQUENCE_BYTES;
                    _ = events.send(Event::WriteToTerminal(sequence));
                    if is_long {
                        Notice::new(
                            WARNING,
                            format!("{message}; some terminals truncate text this long"),
                        )
                    } else {
                        Notice::new(SUCCESS, message)
                    }
                };
                _ = events.send(Event::Copied(notice));
            }
            drop((system_clipboard, exit_sender));
        });
        Self { queue, exit_receiver }
    }

    pub fn copy_text(&self, label: String, text: String) {
        _ = self.queue.send((label, text));
    }

    /// Waits up to `SHUTDOWN_TIMEOUT` for the last copy to complete, and for X11's clipboard
    /// manager, if any, to take ownership of the text.
    pub fn wait_for_shutdown(self) {
        drop(self.queue);
        _ = self.exit_receiver.recv_timeout(SHUTDOWN_TIMEOUT);
    }
}

fn is_variable_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// Returns true if `text` was copied. Always fails over SSH, where the tester pastes from the
/// client's clipboard.
fn copy_text_to_system_clipboard(
    system_clipboard: &mut Option<arboard::Clipboard>,
    text: &str,
) -> bool {
    if system_clipboard.is_none()
        && !is_variable_set("SSH_CONNECTION")
        && !is_variable_set("SSH_TTY")
    {
        *system_clipboard = arboard::Clipboard::new().ok();
    }
    system_clipboard
        .as_mut()
        .is_some_and(|system_clipboard| system_clipboard.set_text(text).is_ok())
}

/// Returns true if `text` was loaded into a tmux buffer. By default tmux ignores OSC 52 from a
/// program, but forwards its own buffers.
fn copy_text_through_tmux(text: &str) -> bool {
    let load_buffer = || {
        let mut tmux = Command::new("tmux");
        tmux.args(["load-buffer", "-w", "-"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut child = tmux.spawn().ok()?;
        let write_result = child.stdin.take()?.write_all(text.as_bytes());
        Some(child.wait().ok()?.success() && write_result.is_ok())
    };
    is_variable_set("TMUX") && load_buffer() == Some(true)
}
