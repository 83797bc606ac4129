//! One worker process: writes its requests, parses its responses and detects its failure.

use std::collections::VecDeque;
use std::fmt::Display;
use std::process::Stdio;
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::protocol::{decode_response, encode_request};
use crate::model::case::Input;
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::model::value::Values;
use crate::plan::target::spec::CommandLine;
use crate::platform::{ExitStatus, Process};
use crate::target::crash::classify_exit;
use crate::target::job::Job;
use crate::target::program::{drain_output, spawn_program};
use crate::target::renderer::TemplateRenderer;
use crate::target::reply::{CallResult, Reply, compute_output_limit};
use crate::target::sanitize::take_last_lines;
use crate::target::timeout::{CancelCheck, Countdown};

/// The timeout for a worker to exit after its standard input or output is closed.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);

/// The number of bytes that are retained from the end of standard error, to explain a crash.
const STDERR_TAIL_BYTES: usize = 32 << 10;

pub struct WorkerProcess<'a> {
    job: &'a Job,
    process: Process,
    /// The spawn time. `None` after the first response.
    starting_since: Option<Instant>,
    /// The ids of the requests that have no response yet, oldest first.
    pending_ids: VecDeque<u64>,
    /// The timeout of the oldest pending request.
    countdown: Countdown,
    /// The largest output limit of any request so far, which bounds the length of a line.
    output_limit: usize,
    /// The number of bytes at the start of the unparsed output that contain no line feed.
    scanned_length: usize,
}

/// The reason why a worker process is no longer usable.
pub struct WorkerFailure {
    pub reply: Box<Reply>,
    /// True if the process exited with code 0 after a response, as when a worker limits its case
    /// count.
    pub is_clean_exit: bool,
}

impl From<Reply> for WorkerFailure {
    fn from(reply: Reply) -> Self {
        Self { reply: reply.into(), is_clean_exit: false }
    }
}

impl<'a> WorkerProcess<'a> {
    pub fn spawn(command_line: &CommandLine, job: &'a Job) -> CallResult<Self> {
        let no_values = Values::default();
        let renderer = TemplateRenderer::new(&no_values, &job.executor.secrets, &[]);
        let streams = [Stdio::piped(), Stdio::piped(), Stdio::piped()];
        Ok(Self {
            job,
            process: spawn_program(command_line, &job.environment, &renderer, streams)?,
            starting_since: Some(Instant::now()),
            pending_ids: VecDeque::new(),
            countdown: Countdown::new(Duration::ZERO),
            output_limit: 0,
            scanned_length: 0,
        })
    }

    pub fn starting_since(&self) -> Option<Instant> {
        self.starting_since
    }

    /// Queues a request. Before the first response, `startup_timeout` is added to its timeout.
    pub fn queue_request(&mut self, id: u64, input: &Input, startup_timeout: Duration) {
        if self.pending_ids.is_empty() {
            let startup_allowance = self.starting_since.map_or(Duration::ZERO, |_| startup_timeout);
            self.countdown = Countdown::new(self.job.executor.settings.timeout + startup_allowance);
        }
        self.pending_ids.push_back(id);
        self.output_limit = self.output_limit.max(compute_output_limit(&input.values));
        self.process.queue_stdin(&encode_request(id, input));
    }

    /// Polls the process once, and appends each complete response, with its id, to `responses`.
    pub fn poll_responses(
        &mut self,
        responses: &mut Vec<(u64, Observation)>,
    ) -> Result<(), WorkerFailure> {
        let job = self.job;
        let is_cancelled = || job.is_cancelled();
        let poll_timeout = self.countdown.compute_poll_timeout();
        self.poll_io(poll_timeout.unwrap_or_default());
        let has_ended = self.process.has_exited() || self.process.has_closed_stdout();
        if has_ended {
            self.wait_for_exit(&is_cancelled);
            drain_output(&mut self.process, self.output_limit, &is_cancelled)?;
            self.process.stdout.push(b'\n');
        }
        self.parse_responses(responses)?;
        if is_cancelled() {
            Err(Reply::new_cancelled().into())
        } else if has_ended {
            Err(self.diagnose_exit())
        } else if self.process.stdout.len() > self.output_limit {
            Err(Reply::from_exceeded_output_limit(self.output_limit).into())
        } else if poll_timeout.is_none() && self.countdown.compute_poll_timeout().is_none() {
            let mut reply =
                Reply::from_timeout(job.executor.settings.timeout, &self.process.stderr);
            if self.starting_since.is_some() {
                reply.observation_mut().message +=
                    "a worker must end each response with a line break, and flush it";
            }
            Err(reply.into())
        } else {
            Ok(())
        }
    }

    /// Closes standard input, and waits up to `EXIT_TIMEOUT` for the process to exit.
    pub fn wait_for_exit(&mut self, is_cancelled: CancelCheck) {
        self.process.close_stdin();
        let mut countdown = Countdown::new(EXIT_TIMEOUT);
        while !self.process.has_exited()
            && !is_cancelled()
            && self.process.stdout.len() <= self.output_limit
        {
            let Some(poll_timeout) = countdown.compute_poll_timeout() else { break };
            self.poll_io(poll_timeout);
        }
    }

    fn poll_io(&mut self, timeout: Duration) {
        self.process.poll_io(timeout);
        let stderr = &mut self.process.stderr;
        if stderr.len() > 2 * STDERR_TAIL_BYTES {
            *stderr = take_last_lines(stderr, STDERR_TAIL_BYTES).to_vec();
        }
    }

    /// Consumes the complete lines of standard output, and appends their responses to `responses`.
    fn parse_responses(&mut self, responses: &mut Vec<(u64, Observation)>) -> CallResult<()> {
        let stdout = &mut self.process.stdout;
        let last_line_feed = stdout[self.scanned_length..].rfind_byte(b'\n');
        let end = last_line_feed.map_or(0, |index| self.scanned_length + index + 1);
        let oldest_id = self.pending_ids.front().copied();
        for line in stdout[..end].lines().filter(|line| !line.trim_ascii().is_empty()) {
            let (id, observation) =
                decode_response(line).map_err(|error| make_protocol_error(error, line))?;
            let index = (self.pending_ids.iter().position(|&pending_id| pending_id == id))
                .ok_or_else(|| make_protocol_error("no case in flight has this id", line))?;
            self.pending_ids.remove(index);
            self.starting_since = None;
            responses.push((id, observation));
        }
        stdout.drain(..end);
        self.scanned_length = stdout.len();
        if self.pending_ids.front().copied() != oldest_id {
            self.countdown = Countdown::new(self.job.executor.settings.timeout);
        }
        Ok(())
    }

    /// Returns the failure of a process that has exited or closed its standard output.
    fn diagnose_exit(&mut self) -> WorkerFailure {
        if !self.process.has_exited() {
            let stderr = self.process.stderr.to_str_lossy();
            return Reply::new_broke(Symptom::WorkerOutputClosed, stderr).into();
        }
        let exit_status = self.process.terminate_process_tree().clone();
        let Observation { observed, symptom, message, .. } =
            classify_exit(&exit_status, Vec::new(), &self.process.stderr, &Values::default())
                .into_observation();
        let symptom = match (observed, &exit_status) {
            (Observed::Accepted | Observed::Rejected, &ExitStatus::Code(code)) => {
                Symptom::WorkerExited(code.into())
            }
            _ => symptom,
        };
        WorkerFailure {
            reply: Reply::new_broke(symptom, message).into(),
            is_clean_exit: exit_status.is_success() && self.starting_since.is_none(),
        }
    }
}

fn make_protocol_error(reason: impl Display, line: &[u8]) -> Reply {
    let help_text =
        "write only responses to standard output, and everything else to standard error";
    let message = format!("{reason}; {help_text}\n{}", line.to_str_lossy());
    Reply::new_broke(Symptom::WorkerProtocolError, message)
}
