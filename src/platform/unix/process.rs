//! A child in its own process group, whose pipes and exit are monitored by one `poll` call.

use std::ffi::OsString;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command};
use std::sync::Arc;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::orphans::{ProcessTag, get_tag_variable};
use super::signals::format_signal;
use super::watchdog::Watchdog;
use crate::platform::exit_status::ExitStatus;

/// Interval between checks for the child's exit on systems that have no pidfd.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Converts `bytes`, unchanged, to an argument or to the value of an environment variable.
pub fn encode_argument(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// A running child process. Dropping it kills the child and all its descendants.
#[derive(Debug)]
pub struct Process {
    child: Child,
    tag: ProcessTag,
    watchdog: Arc<Watchdog>,
    /// A descriptor that becomes readable when the child exits.
    pidfd: Option<OwnedFd>,
    has_exited: bool,
    has_succeeded: bool,
    /// The exit status, or `None` until the child has been reaped.
    exit_status: Option<ExitStatus>,
    stdin_pipe: Option<ChildStdin>,
    stdin_buffer: Vec<u8>,
    /// The number of bytes at the start of `stdin_buffer` that have been written.
    stdin_offset: usize,
    should_close_stdin: bool,
    stdout_pipe: Option<OwnedFd>,
    stderr_pipe: Option<OwnedFd>,
    /// The bytes read from standard output. The caller may drain them.
    pub stdout: Vec<u8>,
    /// The bytes read from standard error. The caller may drain them.
    pub stderr: Vec<u8>,
}

impl Process {
    /// Starts `command`, and takes ownership of its piped streams.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let (watchdog, tag) = (Watchdog::get_or_start_instance()?, ProcessTag::new());
        let mut child =
            command.env(get_tag_variable(), tag.to_variable_value()).process_group(0).spawn()?;
        watchdog.register_group(child.id());
        let process = Self {
            pidfd: open_pidfd(&child),
            stdin_pipe: child.stdin.take(),
            stdout_pipe: child.stdout.take().map(Into::into),
            stderr_pipe: child.stderr.take().map(Into::into),
            child,
            tag,
            watchdog,
            has_exited: false,
            has_succeeded: false,
            exit_status: None,
            stdin_buffer: Vec::new(),
            stdin_offset: 0,
            should_close_stdin: false,
            stdout: Vec::new(),
            stderr: Vec::new(),
        };
        if let Some(pipe) = &process.stdin_pipe {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(process)
    }

    /// Queues `bytes` for standard input. Writing never blocks, even if the child does not read.
    pub fn queue_stdin(&mut self, bytes: &[u8]) {
        self.stdin_buffer.extend_from_slice(bytes);
    }

    /// Closes standard input after all queued bytes have been written.
    pub fn close_stdin(&mut self) {
        self.should_close_stdin = true;
    }

    pub fn has_exited(&self) -> bool {
        self.has_exited
    }

    /// Returns true if the child has exited with code 0.
    pub fn has_succeeded(&self) -> bool {
        self.has_succeeded
    }

    pub fn has_closed_stdout(&self) -> bool {
        self.stdout_pipe.is_none()
    }

    /// Returns true if both standard output and standard error are at end of file.
    pub fn has_closed_outputs(&self) -> bool {
        self.stdout_pipe.is_none() && self.stderr_pipe.is_none()
    }

    /// Writes queued input, waits up to `timeout` for an event, and reads the available output.
    pub fn poll_io(&mut self, timeout: Duration) {
        self.write_stdin();
        let [is_stdout_ready, is_stderr_ready, is_pidfd_ready, _] = self.poll_descriptors(timeout);
        if is_stdout_ready {
            read_pipe(&mut self.stdout_pipe, &mut self.stdout);
        }
        if is_stderr_ready {
            read_pipe(&mut self.stderr_pipe, &mut self.stderr);
        }
        if !self.has_exited && (is_pidfd_ready || self.pidfd.is_none()) {
            // NOWAIT leaves a zombie, so the process group id cannot be reused before
            // `terminate_process_tree`.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options);
            self.has_exited = !matches!(status, Ok(None));
            self.has_succeeded =
                matches!(status, Ok(Some(status)) if status.exit_status() == Some(0));
        }
    }

    fn write_stdin(&mut self) {
        if let Some(pipe) = self.stdin_pipe.as_ref().filter(|_| !self.stdin_buffer.is_empty()) {
            match rustix::io::write(pipe, &self.stdin_buffer[self.stdin_offset..]) {
                Ok(byte_count) => self.stdin_offset += byte_count,
                Err(Errno::AGAIN | Errno::INTR) => {}
                Err(_) => self.stdin_pipe = None,
            }
        }
        if self.stdin_pipe.is_none() {
            self.stdin_buffer.clear();
            self.stdin_offset = 0;
        } else if self.stdin_offset > self.stdin_buffer.len() / 2 {
            self.stdin_buffer.drain(..self.stdin_offset);
            self.stdin_offset = 0;
        }
        if self.stdin_buffer.is_empty() && self.should_close_stdin {
            self.stdin_pipe = None;
        }
    }

    /// Returns the readiness of stdout, stderr, the pidfd and stdin, in that order.
    fn poll_descriptors(&self, timeout: Duration) -> [bool; 4] {
        let stdin_pipe = self.stdin_pipe.as_ref().filter(|_| !self.stdin_buffer.is_empty());
        let pidfd = self.pidfd.as_ref().filter(|_| !self.has_exited);
        let interests = [
            self.stdout_pipe.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            self.stderr_pipe.as_ref().map(|pipe| (pipe.as_fd(), PollFlags::IN)),
            pidfd.map(|pidfd| (pidfd.as_fd(), PollFlags::IN)),
            stdin_pipe.map(|pipe| (pipe.as_fd(), PollFlags::OUT)),
        ];
        let mut fds: Vec<PollFd> = interests
            .iter()
            .flatten()
            .map(|&(fd, event)| PollFd::from_borrowed_fd(fd, event))
            .collect();
        let timeout = if self.pidfd.is_some() { timeout } else { timeout.min(POLL_INTERVAL) };
        // After EINTR no descriptor is ready, and the caller polls again.
        let _ = poll(&mut fds, Some(&Timespec::try_from(timeout).unwrap_or_default()));
        let mut readiness = fds.iter().map(|fd| !fd.revents().is_empty());
        interests.map(|interest| interest.is_some() && readiness.next() == Some(true))
    }

    /// Kills the child and its descendants, if they are running, and returns the child's status.
    pub fn terminate_process_tree(&mut self) -> &ExitStatus {
        let exit_status = self.exit_status.take().unwrap_or_else(|| self.kill_and_reap_child());
        self.exit_status.insert(exit_status)
    }

    fn kill_and_reap_child(&mut self) -> ExitStatus {
        let pid = Pid::from_child(&self.child);
        // These calls fail only if no process remains. The child may have left its process group.
        let _ = kill_process_group(pid, Signal::KILL);
        if !self.has_exited {
            let _ = self.child.kill();
        }
        self.watchdog.unregister_group(self.child.id());
        let status = self.child.wait().ok();
        self.tag.kill_tagged_processes(pid);
        self.has_exited = true;
        match status.and_then(|status| status.code()) {
            Some(code) => ExitStatus::Code(code),
            None => {
                let signal = status.and_then(|status| status.signal());
                ExitStatus::Killed(format_signal(signal.unwrap_or(Signal::KILL.as_raw())))
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.terminate_process_tree();
    }
}

/// Appends one read from a ready `pipe` to `output`, and closes `pipe` at end of file.
fn read_pipe(pipe: &mut Option<OwnedFd>, output: &mut Vec<u8>) {
    let mut buffer = [MaybeUninit::uninit(); 1 << 16];
    match pipe.as_ref().map(|pipe| rustix::io::read(pipe, &mut buffer)) {
        Some(Ok((bytes, _))) if !bytes.is_empty() => output.extend_from_slice(bytes),
        Some(Err(Errno::INTR)) => {}
        _ => *pipe = None,
    }
}

#[cfg(target_os = "linux")]
fn open_pidfd(child: &Child) -> Option<OwnedFd> {
    rustix::process::pidfd_open(Pid::from_child(child), rustix::process::PidfdFlags::empty()).ok()
}

#[cfg(not(target_os = "linux"))]
fn open_pidfd(_: &Child) -> Option<OwnedFd> {
    None
}
