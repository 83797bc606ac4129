//! Starts a command line with the values of a case, and runs it to completion.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::crash::classify_exit;
use super::environment::ProcessEnvironment;
use super::renderer::TemplateRenderer;
use super::reply::{CallResult, Reply, compute_output_limit};
use super::timeout::{CancelCheck, Countdown};
use crate::model::symptom::Symptom;
use crate::plan::target::spec::CommandLine;
use crate::platform::{Process, encode_argument};

/// The program name that refers to the running executable.
const SELF_PROGRAM_NAME: &str = "sortie";

/// The timeout for a program's descendants to finish writing after the program exits.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(100);

/// Runs `command_line` for one case, and kills all its descendants afterwards.
pub fn run_program(
    command_line: &CommandLine,
    environment: &ProcessEnvironment,
    renderer: &TemplateRenderer,
    timeout: Duration,
    is_cancelled: CancelCheck,
) -> CallResult<Reply> {
    let stdin_bytes = command_line
        .stdin
        .as_ref()
        .map(|template| renderer.render_template(template))
        .transpose()?;
    let stdin = if stdin_bytes.is_some() { Stdio::piped() } else { Stdio::null() };
    let streams = [stdin, Stdio::piped(), Stdio::piped()];
    let mut process = spawn_program(command_line, environment, renderer, streams)?;
    process.queue_stdin(&stdin_bytes.unwrap_or_default());
    process.close_stdin();
    let output_limit = compute_output_limit(renderer.values);
    let mut countdown = Countdown::new(timeout);
    while !process.has_exited() {
        let poll_timeout = countdown.compute_poll_timeout();
        let poll_timeout =
            poll_timeout.ok_or_else(|| Reply::from_timeout(timeout, &process.stderr))?;
        poll_process(&mut process, poll_timeout, output_limit, is_cancelled)?;
    }
    drain_output(&mut process, output_limit, is_cancelled)?;
    let exit_status = process.terminate_process_tree().clone();
    let stdout = std::mem::take(&mut process.stdout);
    Ok(classify_exit(&exit_status, stdout, &process.stderr, renderer.values))
}

/// Starts `command_line`. `streams` are its standard input, output and error.
pub fn spawn_program(
    command_line: &CommandLine,
    environment: &ProcessEnvironment,
    renderer: &TemplateRenderer,
    streams: [Stdio; 3],
) -> CallResult<Process> {
    let [stdin, stdout, stderr] = streams;
    let mut command = build_command(command_line, environment, renderer)?;
    Process::spawn(command.stdin(stdin).stdout(stdout).stderr(stderr)).map_err(|error| {
        classify_spawn_error(
            &error,
            command_line.get_program_name(),
            &environment.working_directory,
        )
    })
}

/// Reads the output that remains after `process` has exited. A descendant may keep the pipes open,
/// so this stops after `DRAIN_TIMEOUT`.
pub fn drain_output(
    process: &mut Process,
    output_limit: usize,
    is_cancelled: CancelCheck,
) -> CallResult<()> {
    let mut countdown = Countdown::new(DRAIN_TIMEOUT);
    while !process.has_closed_outputs() {
        let poll_timeout = countdown.compute_poll_timeout();
        poll_process(process, poll_timeout.unwrap_or_default(), output_limit, is_cancelled)?;
        if poll_timeout.is_none() {
            break;
        }
    }
    Ok(())
}

fn build_command(
    command_line: &CommandLine,
    environment: &ProcessEnvironment,
    renderer: &TemplateRenderer,
) -> CallResult<Command> {
    let render_os_string = |template, channel| match renderer.render_template(template)? {
        bytes if bytes.contains(&0) => {
            Err(Reply::from_skip_reason(format!("{channel} cannot contain NUL")))
        }
        bytes => Ok(encode_argument(bytes)),
    };
    let mut argv = Vec::new();
    for template in &command_line.argv_templates {
        let argument = render_os_string(template, "an argument")?;
        let is_absent_option = renderer.uses_absent_field(template) && template.is_option();
        argv.extend((!is_absent_option).then_some(argument));
    }
    let ProcessEnvironment { working_directory, variables, job_number } = environment;
    let program = argv.first().map_or(Path::new(""), Path::new);
    let mut command = Command::new(resolve_program_path(program, working_directory)?);
    command.args(argv.iter().skip(1)).current_dir(working_directory);
    command.envs(job_number.map(|job_number| ("SORTIE_JOB", job_number.to_string())));
    for (name, template) in variables {
        // A session hook has no case, so variables that depend on one are unset.
        let lacks_case = job_number.is_none() && template.has_case_placeholders();
        if lacks_case || renderer.uses_absent_field(template) {
            command.env_remove(name);
        } else {
            command.env(name, render_os_string(template, "an environment variable")?);
        }
    }
    Ok(command)
}

/// Resolves the path `program` against `working_directory`. A name without a directory is returned
/// unchanged, for the `PATH` search.
fn resolve_program_path(program: &Path, working_directory: &Path) -> CallResult<PathBuf> {
    if program.as_os_str() == SELF_PROGRAM_NAME {
        std::env::current_exe().map_err(|error| Reply::new_blocked(Symptom::CannotStart, error))
    } else if program.components().count() > 1 {
        Ok(working_directory.join(program))
    } else {
        Ok(program.into())
    }
}

fn classify_spawn_error(error: &io::Error, program_name: &str, working_directory: &Path) -> Reply {
    let hint = match error.kind() {
        ErrorKind::ArgumentListTooLong => {
            return Reply::from_skip_reason(
                "the value is too long for an argument or the environment",
            );
        }
        ErrorKind::NotFound if program_name.contains(' ') => {
            "; specify the program and each argument as a separate string"
        }
        ErrorKind::NotFound if program_name.contains('/') => "; paths are relative to the plan",
        ErrorKind::NotFound if working_directory.join(program_name).is_file() => {
            "; add the prefix ./ to a program that is not on the PATH"
        }
        _ => "",
    };
    Reply::new_blocked(Symptom::CannotStart, format!("cannot start {program_name}: {error}{hint}"))
}

/// Polls `process` once. Fails on cancellation, or if the output exceeds `output_limit` bytes.
fn poll_process(
    process: &mut Process,
    timeout: Duration,
    output_limit: usize,
    is_cancelled: CancelCheck,
) -> CallResult<()> {
    process.poll_io(timeout);
    if is_cancelled() {
        Err(Reply::new_cancelled())
    } else if process.stdout.len() + process.stderr.len() > output_limit {
        Err(Reply::from_exceeded_output_limit(output_limit))
    } else {
        Ok(())
    }
}
