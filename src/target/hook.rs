//! Runs setup and teardown commands.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::Stdio;
use std::time::Duration;

use super::crash::classify_exit;
use super::environment::ProcessEnvironment;
use super::program::spawn_program;
use super::renderer::TemplateRenderer;
use super::reply::{CallResult, Reply, compute_output_limit};
use super::sanitize::take_last_lines;
use super::timeout::{CancelCheck, Countdown};
use crate::model::observation::{Observation, Observed};
use crate::model::symptom::Symptom;
use crate::plan::target::spec::{CommandLine, Hook};
use crate::platform::Process;

/// The maximum number of bytes that are quoted from the end of a failed command's output.
const MAX_QUOTED_BYTES: u64 = 16 << 10;

/// Runs the commands of `hook` in order. Stops at the first failure, and returns a blocked reply.
///
/// Each finished command is appended to `processes`. Its background processes, such as a server,
/// run until that element is dropped.
pub fn run_hook(
    hook: &Hook,
    environment: &ProcessEnvironment,
    renderer: &TemplateRenderer,
    processes: &mut Vec<Process>,
    is_cancelled: CancelCheck,
) -> CallResult<()> {
    for command_line in &hook.commands {
        let result =
            run_hook_command(command_line, hook.timeout, environment, renderer, is_cancelled);
        processes.push(result.map_err(|reply| {
            let Observation { observed, symptom, message, .. } = reply.observation();
            if *observed == Observed::Skipped {
                return reply;
            }
            let (key, program_name) = (hook.key, command_line.get_program_name());
            let message = format!("{key} failed at {program_name}: {symptom}\n{message}");
            Reply::new_blocked(format!("{key} failed").into(), message.trim_end())
        })?);
    }
    Ok(())
}

fn run_hook_command(
    command_line: &CommandLine,
    timeout: Duration,
    environment: &ProcessEnvironment,
    renderer: &TemplateRenderer,
    is_cancelled: CancelCheck,
) -> CallResult<Process> {
    let to_blocked_reply = |error| Reply::new_blocked(Symptom::NoTemporaryFile, error);
    // Output goes to a file, because a background server would fill a pipe and then block.
    let log_file = tempfile::tempfile().map_err(to_blocked_reply)?;
    let open_stream = || log_file.try_clone().map(Stdio::from).map_err(to_blocked_reply);
    let streams = [Stdio::null(), open_stream()?, open_stream()?];
    let mut process = spawn_program(command_line, environment, renderer, streams)?;
    let read_log = || read_tail(&log_file).unwrap_or_default();
    let output_limit = compute_output_limit(renderer.values);
    let mut countdown = Countdown::new(timeout);
    while !process.has_exited() {
        let poll_timeout = countdown.compute_poll_timeout();
        process.poll_io(poll_timeout.ok_or_else(|| Reply::from_timeout(timeout, &read_log()))?);
        if is_cancelled() {
            return Err(Reply::new_cancelled());
        }
        if log_file.metadata().is_ok_and(|metadata| metadata.len() > output_limit as u64) {
            return Err(Reply::from_exceeded_output_limit(output_limit));
        }
    }
    match process.has_succeeded() {
        true => Ok(process),
        false => Err(classify_exit(
            process.terminate_process_tree(),
            Vec::new(),
            &read_log(),
            renderer.values,
        )),
    }
}

/// Returns the complete lines in the last `MAX_QUOTED_BYTES` of `log_file`.
fn read_tail(mut log_file: &File) -> io::Result<Vec<u8>> {
    let offset = log_file.metadata()?.len().saturating_sub(2 * MAX_QUOTED_BYTES);
    log_file.seek(SeekFrom::Start(offset))?;
    let mut tail = Vec::new();
    log_file.take(2 * MAX_QUOTED_BYTES).read_to_end(&mut tail)?;
    Ok(take_last_lines(&tail, MAX_QUOTED_BYTES as usize).to_vec())
}
